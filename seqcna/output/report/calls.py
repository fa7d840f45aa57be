"""The calls and the rejected candidates as columns, within a budget. assets/calls.js reads them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from seqcna.model import Segment, Segments
from seqcna.output.report.encoding import cell, first_that_fit

Columns = dict[str, list[object] | None]
_OF_REJECTED = ("chrom", "start", "end", "type", "copy_number", "quality", "filter")
# Why a candidate was dropped, by its `filter`. docs/output.md has the exact rules.
FILTERS = {
    "low_quality": "too little evidence",
    "small_change": "too small a change in depth",
    "too_short": "too short, without junction reads",
    "mappability": "mostly in repeats",
    "median_filter": "does not stand out from its flanks",
    "unknown_baseline": "the normals do not show what depth two copies have",
    "no_reads": "reads are missing from the file",
    "unknown_ploidy": "may be the normal state of this contig",
    "controls_disagree": "not found against every control",
    "few_markers": "too few markers",
    "not_germline": "fits no whole number of copies",
    "flawed_sample": "the sample's contamination or noise could explain it",
    "parent_event": "a parent has lost heterozygosity here",
    "parental_change": "a parent's own change explains it",
}


def best_first(calls: Sequence[Segment]) -> list[int]:
    """Their indices."""
    return sorted(range(len(calls)), key=lambda index: _badness(calls[index]))


def _badness(call: Segment) -> float:
    return math.inf if math.isnan(call.quality) else -call.quality


def call_columns(calls: Sequence[Segment], budget: float) -> Columns:
    """Of the first calls that fit: the cells of calls.tsv, and what only a Segment can tell."""
    rows = (
        {
            **{name: cell(value) for name, value in call.cells().items() if name != "filter"},
            "@carrier_copies": call.carrier_copies,
            "@is_mosaic": int(call.is_mosaic),
            "@known": [list(map(cell, known)) for known in call.known if known.names],
        }
        for call in calls
    )
    return _columns(rows, budget)


def unexplained(rejected: Segments, calls: Segments) -> list[Segment]:
    """Without those that only say that one detector dropped what another called."""
    by_contig = defaultdict(list)
    for call in calls:
        by_contig[call.chrom].append(call)
    spans = {chrom: np.array([(call.start, call.end) for call in own]) for chrom, own in by_contig.items()}

    def is_called(row: Segment) -> bool:
        if row.chrom not in spans:
            return False
        shared = np.diff(spans[row.chrom].clip(row.start, row.end)).ravel()
        covering = (by_contig[row.chrom][index] for index in np.flatnonzero(2 * shared >= row.length))
        return any(2 * row.length >= call.length or _is_piece(row, call) for call in covering)

    return [row for row in rejected if not is_called(row)]


def _is_piece(row: Segment, call: Segment) -> bool:
    """Unknown copies do not set a candidate apart."""
    return row.type == call.type and not abs(row.copy_number - call.copy_number) >= 0.5


def rejected_columns(rejected: Sequence[Segment], budget: float) -> Columns:
    rows = (rejected[index] for index in best_first(rejected))
    return _columns(({name: cell(getattr(row, name)) for name in _OF_REJECTED} for row in rows), budget)


def _columns(rows: Iterator[dict[str, object]], budget: float) -> Columns:
    """A column without any value is null."""
    if (first := next(rows, None)) is None:
        return {}
    kept = first_that_fit((list(row.values()) for row in chain([first], rows)), budget)
    columns = zip(first, zip(*kept, strict=True), strict=False)
    return {name: list(cells) if any(each is not None for each in cells) else None for name, cells in columns}
