"""PennCNV's rawcnv lines, which downstream tools read."""

import math
import re
from pathlib import Path

from seqcna.model import Markers, Segment, Segments, canonical
from seqcna.output.tables import open_text, percent_encoded

_STATES = (1, 2, 3, 5, 6)  # by copies; state 4 is copy-neutral LOH
_BLANK = re.compile(r"[\s\x00-\x1f]")


def append_rawcnv(path: Path, calls: Segments, markers: Markers) -> None:
    """The format knows only whole copies at markers, so it gets the calls that round to a change."""
    with open_text(path, append=True) as lines:
        for call in sorted(calls, key=lambda row: markers.between(row.chrom, row.start, row.end).start):
            rows = markers.between(call.chrom, call.start, call.end)
            if call.type in ("loss", "gain") and _is_whole_change(call) and rows.start < rows.stop:
                lines.write(_line(call, markers, rows))


def _is_whole_change(call: Segment) -> bool:
    return math.isfinite(call.copy_number) and round(call.copy_number) != call.normal_copies


def _line(call: Segment, markers: Markers, rows: slice) -> str:
    copies = min(round(call.copy_number), 4)
    names = (markers.names[row].decode(errors="replace") for row in (rows.start, rows.stop - 1))
    chrom, sample, first, last = (
        percent_encoded(text, _BLANK) for text in (canonical(call.chrom), call.sample, *names)
    )
    place = f"chr{chrom}:{call.start + 1}-{call.end}"
    confidence = call.quality * math.log(10) / 10  # a natural log of odds
    return (
        f"{place:<29} numsnp={rows.stop - rows.start:<6} length={call.length:<11,} "
        f"state{_STATES[copies]},cn={copies} {sample} startsnp={first} endsnp={last} conf={confidence:.3f}\n"
    )
