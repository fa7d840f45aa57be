"""The targets that each call covers."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from seqcna.model import SampleResult, Segment, Segments
from seqcna.model.targets import Targets

MOST_NAMED = 100  # a spreadsheet's cell holds 32,767 characters


def with_targets(result: SampleResult, targets: Targets) -> SampleResult:
    def named(rows: Iterable[Segment]) -> Segments:
        return Segments(_named(row, targets) for row in rows)

    detections = {name: replace(own, segments=named(own.segments)) for name, own in result.detections.items()}
    return replace(result, calls=named(result.calls), rejected=named(result.rejected), detections=detections)


def _named(row: Segment, targets: Targets) -> Segment:
    """Callable or not. A call without a change in copies rests on SNPs, and keeps their number."""
    spans, names = targets.spans[row.chrom], targets.names[row.chrom]
    first, last = int(np.searchsorted(spans[:, 1], row.start, "right")), np.searchsorted(spans[:, 0], row.end)
    bins = first + np.flatnonzero(targets.is_target[row.chrom][first:last])
    named = list(dict.fromkeys(filter(None, (names[index] for index in bins.tolist()))))
    if len(named) > MOST_NAMED:
        named = [named[0], "...", named[-1]]
    count = bins.size if row.type in ("loss", "gain") else row.n_markers
    return replace(row, n_markers=count, targets=",".join(named))
