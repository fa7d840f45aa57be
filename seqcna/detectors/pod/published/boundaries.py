"""Boundaries by cumulative sums that run outwards from inside a region."""

from dataclasses import replace

import numpy as np

from seqcna.detectors.pod.published.baselines import MarkerEvidence, deletion_level
from seqcna.detectors.pod.published.parameters import MIN_LOG2
from seqcna.detectors.pod.published.regions import AbnormalRegion
from seqcna.stats.missing import finite_median

MIN_SHIFT = 0.1  # of mirrored BAF above its baseline
FLANK, FLANK_PER_MARKER = 25, 5
MEDIAN_OF_FOLDED_NORMAL = 0.6745


def refine(region: AbnormalRegion, evidence: MarkerEvidence, arm: slice, smallest: int) -> AbnormalRegion:
    """Move a region's ends by log2 if that is far enough from the baseline, else by mirrored BAF, or not."""
    support, alleles = region.support, evidence.subject.alleles
    # A window's outermost informative markers are often noise, so the level comes from the middle.
    core = slice(support[support.size // 4], support[-1 - support.size // 4] + 1)
    if abs(level := finite_median(evidence.log2[core])) >= MIN_LOG2:
        rows = arm.start + np.flatnonzero(np.isfinite(evidence.log2[arm]))
        values, level = evidence.log2[rows] * np.sign(level), abs(level)
        if region.route == "HD":
            level = min(level, -2 * deletion_level(alleles))
    else:
        rows = arm.start + np.flatnonzero(evidence.mixed[arm] | (evidence.errors[arm] != 0))
        values = np.abs(alleles.baf[rows] - 0.5) - MEDIAN_OF_FOLDED_NORMAL * alleles.heterozygous_sd[rows]
        if (level := finite_median(values[(rows >= core.start) & (rows < core.stop)])) <= MIN_SHIFT:
            return region
    inset = min(smallest, (support.size - 1) // 2)
    first, left = np.searchsorted(rows, (region.start, support[inset])).tolist()
    last, right = (np.searchsorted(rows, (region.stop - 1, support[-1 - inset]), "right") - 1).tolist()
    if left > right:
        return region
    flank = min(FLANK_PER_MARKER * len(region), FLANK)
    before = _reach(values[left::-1], left - first, level, flank)
    after = _reach(values[right:], last - right, level, flank)
    return replace(region, start=int(rows[left - before]), stop=int(rows[right + after]) + 1)


def _reach(values: np.ndarray, edge: int, level: float, flank: int) -> int:
    """Where the sum peaks, for k = level / 2. `edge` is the index of the present boundary."""
    stop = edge + 1
    if finite_median(values[stop : stop + flank]) >= 2 * level:  # another event adjoins
        return edge
    while finite_median(values[stop : stop + flank]) >= level / 2:
        stop += flank
    # Clipping keeps a lone outlier from moving the peak.
    return int(np.cumsum(values[: stop + flank].clip(0, level) - level / 2).argmax())
