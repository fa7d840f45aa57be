"""Set the calls beside the planted events."""

from collections.abc import Sequence
from math import isfinite

from seqcna.model import Segment, Segments


def matches(event: Segment, call: Segment) -> bool:
    """The same sample and type, and each covers at least half of the other. `imbalance` names no type."""
    same_kind = event.sample == call.sample and call.type in (event.type, "imbalance")
    return same_kind and 2 * event.overlap(call) >= max(event.length, call.length)


def found_against_planted(planted: Sequence[Segment], calls: Segments, family: bool = False) -> str:
    """A `family` table also has the sample, the cell fraction and the origin."""
    pairs: list[tuple[Segment | None, Segment | None]] = []
    others = list(calls)
    for event in planted:
        call = next((call for call in others if matches(event, call)), None)
        pairs.append((event, call))
        if call:
            others.remove(call)
    pairs += [(None, call) for call in others]
    lines = _family_lines(pairs) if family else _plain_lines(pairs)
    summary = f"Found {len(calls) - len(others)} of {len(planted)} planted events"
    return "\n".join([*lines, "", f"{summary}; other calls: {len(others)}."])


def _plain_lines(pairs: list[tuple[Segment | None, Segment | None]]) -> list[str]:
    rows = [["planted", "type", "kb", "copies", "found", "copies"]]
    for event, call in pairs:
        either = event or call
        assert either is not None
        planted = [_place(event), f"{event.copy_number:.1f}"] if event else ["nothing", ""]
        found = [_place(call), f"{call.copy_number:.1f}"] if call else ["missed", ""]
        rows.append([planted[0], either.type, f"{either.length / 1000:.1f}", planted[1], *found])
    return _aligned(rows, "<<>><>")


def _family_lines(pairs: list[tuple[Segment | None, Segment | None]]) -> list[str]:
    rows = [["", "sample", "place", "type", "cells", "parent", "inheritance", "detector"]]
    for event, call in pairs:
        rows += [["planted", *_described(event)]] if event else []
        rows.append(["  found" if event else "other", *_described(call)] if call else ["  missed", *[""] * 7])
    return _aligned(rows, "<<<<><<<")


def _described(row: Segment) -> list[str]:
    cells = f"{row.cell_fraction:.0%}" if isfinite(row.cell_fraction) else ""
    return [row.sample, _place(row), row.type, cells, row.parent, row.inheritance, row.detector]


def _aligned(rows: list[list[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]


def _place(span: Segment) -> str:
    """1-based and inclusive, ready for a genome browser."""
    return f"{span.chrom}:{span.start + 1:,}-{span.end:,}"
