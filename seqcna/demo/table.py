"""Set the calls beside the planted events."""

from seqcna.demo.sample import Event, Sample
from seqcna.model import Segment, Segments


def matches(event: Event, call: Segment) -> bool:
    """The same type, and each covers at least half of the other."""
    shared = min(event.end, call.end) - max(event.start, call.start)
    same_kind = (event.chrom, event.type) == (call.chrom, call.type)
    return same_kind and 2 * shared >= max(event.end - event.start, call.length)


def found_against_planted(sample: Sample, calls: Segments) -> str:
    rows = [["planted", "type", "kb", "copies", "found", "copies"]]
    others = list(calls)
    for event in sample.events:
        call = next((call for call in others if matches(event, call)), None)
        found = [_place(call), f"{call.copy_number:.1f}"] if call else ["missed", ""]
        rows.append([_place(event), *_kind(event), f"{sample.copy_number(event):.1f}", *found])
        if call:
            others.remove(call)
    rows += [["nothing", *_kind(call), "", _place(call), f"{call.copy_number:.1f}"] for call in others]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip("<<>><>", widths, strict=True))
    lines = [layout.format(*row).rstrip() for row in rows]
    summary = f"Found {len(calls) - len(others)} of {len(sample.events)} planted events"
    return "\n".join([*lines, "", f"{summary}; other calls: {len(others)}."])


def _place(span: Event | Segment) -> str:
    """1-based and inclusive, ready for a genome browser."""
    return f"{span.chrom}:{span.start + 1:,}-{span.end:,}"


def _kind(span: Event | Segment) -> tuple[str, str]:
    return span.type, f"{(span.end - span.start) / 1000:.1f}"
