"""Set the calls beside the planted events."""

from collections.abc import Callable, Sequence
from math import isfinite

from seqcna.model import Segment, Segments
from seqcna.model.gaps import named
from seqcna.model.tumour import Tumour

Pairs = list[tuple[Segment | None, Segment | None]]  # planted, found


def matches(event: Segment, call: Segment) -> bool:
    """The same sample and type, and each covers at least half of the other. `imbalance` names no type."""
    same_kind = event.sample == call.sample and call.type in (event.type, "imbalance")
    return same_kind and 2 * event.overlap(call) >= max(event.length, call.length)


def found_against_planted(
    planted: Sequence[Segment],
    calls: Segments,
    layout: Callable[[Pairs], list[str]] | None = None,
    match: Callable[[Segment, Segment], bool] = matches,
) -> str:
    """The `layout` makes the table's lines. By default each event has one, with its place and copies."""
    pairs: Pairs = []
    others = list(calls)
    for event in planted:
        call = next((call for call in others if match(event, call)), None)
        pairs.append((event, call))
        if call:
            others.remove(call)
    pairs += [(None, call) for call in others]
    lines = (layout or _plain_lines)(pairs)
    summary = f"Found {len(calls) - len(others)} of {len(planted)} planted events"
    return "\n".join([*lines, "", f"{summary}; other calls: {len(others)}."])


def fit_against_planted(purity: float, ploidy: float, tumour: Tumour | None) -> str:
    found = [f"{tumour.purity:.2f}", f"{tumour.ploidy:.2f}"] if tumour else ["none", "none"]
    rows = [["", "purity", "ploidy"], ["planted", f"{purity:.2f}", f"{ploidy:.2f}"], ["  found", *found]]
    return "\n".join(_aligned(rows, "<>>"))


def _plain_lines(pairs: Pairs) -> list[str]:
    rows = [["planted", "type", "kb", "copies", "found", "copies"]]
    for event, call in pairs:
        either = event or call
        assert either is not None
        planted = [_place(event), f"{event.copy_number:.1f}"] if event else ["nothing", ""]
        found = [_place(call), f"{call.copy_number:.1f}"] if call else ["missed", ""]
        rows.append([planted[0], either.type, f"{either.length / 1000:.1f}", planted[1], *found])
    return _aligned(rows, "<<>><>")


def family_lines(pairs: Pairs) -> list[str]:
    def cells(row: Segment) -> list[str]:
        return [row.sample, _place(row), row.type, _share(row), row.parent, row.inheritance, row.detector]

    titles = ["sample", "place", "type", "cells", "parent", "inheritance", "detector"]
    return _one_above_other(pairs, titles, cells, "<<<><<<")


def tumour_lines(pairs: Pairs) -> list[str]:
    """Copies are those of the tumour cells that have the event."""

    def cells(row: Segment) -> list[str]:
        copies = ("" if each is None else str(each) for each in (row.tumour_copies, row.major, row.minor))
        return [_place(row), f"{row.length / 1000:,.1f}", row.type, row.origin, _share(row), *copies]

    titles = ["place", "kb", "type", "origin", "cells", "copies", "major", "minor"]
    return _one_above_other(pairs, titles, cells, "<><<>>>>")


def target_lines(pairs: Pairs) -> list[str]:
    def cells(row: Segment) -> list[str]:
        return [row.sample, _place(row), row.type, str(row.n_markers), f"{row.copy_number:.1f}"]

    return _one_above_other(pairs, ["sample", "place", "type", "targets", "copies"], cells, "<<<>>")


def _one_above_other(
    pairs: Pairs, titles: list[str], cells: Callable[[Segment], list[str]], sides: str
) -> list[str]:
    rows, missed = [["", *titles]], ["  missed", *[""] * len(titles)]
    for event, call in pairs:
        rows += [["planted", *cells(event)]] if event else []
        rows.append(["  found" if event else "other", *cells(call)] if call else missed)
    return _aligned(rows, f"<{sides}")


def _share(row: Segment) -> str:
    return f"{row.cell_fraction:.0%}" if isfinite(row.cell_fraction) else ""


def _aligned(rows: list[list[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]


def _place(span: Segment) -> str:
    """1-based and inclusive, ready for a genome browser."""
    return named(span.region)
