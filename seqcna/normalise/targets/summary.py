"""What a library on targets can and cannot show."""

from collections.abc import Iterator

import numpy as np

from seqcna.model import Counts
from seqcna.model.results import Qc
from seqcna.model.targets import SkippedTarget
from seqcna.normalise.depth.baseline import fragment_length_of
from seqcna.normalise.depth.summary import library_qc
from seqcna.normalise.targets.baseline import TargetBaseline
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.levels import MOST_SD
from seqcna.normalise.targets.search import Search


def skipped_targets(
    flags: np.ndarray, observed: np.ndarray, baseline: TargetBaseline, search: Search, is_blind: bool
) -> Iterator[SkippedTarget]:
    layout = search.layout
    reasons = {
        "no normals": np.full(flags.size, is_blind),
        "masked": ~layout.is_kept,
        "no value": np.isnan(observed),
        "few reads": baseline.variance > MOST_SD**2,
        "normals vary": flags,
    }
    which, texts = np.argmax(list(reasons.values()), axis=0), list(reasons)
    for chrom, rows in layout.rows.items():
        bins, names = np.flatnonzero(flags[rows]), layout.targets.names[chrom]
        columns = bins.tolist(), layout.spans[rows][bins].tolist(), which[rows][bins].tolist()
        for index, (start, end), reason in zip(*columns, strict=True):
            yield SkippedTarget(chrom, start, end, names[index], texts[reason])


def reads_qc(counts: Counts, baseline: TargetBaseline, layout: Layout) -> Qc:
    on = layout.on_target
    reach = np.diff(layout.spans[on]).ravel() + fragment_length_of(counts)
    qc = dict(library_qc(counts, float(np.median(baseline.observed[on] / reach))))
    if not on.all():
        qc["off_target_share"] = float(baseline.observed[~on].sum() / baseline.observed.sum())
    return qc
