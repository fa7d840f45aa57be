"""Abnormal regions, and the rules for those that overlap."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from seqcna.detectors.pod.published.baselines import MarkerEvidence
from seqcna.detectors.pod.published.parameters import MIN_LOG2
from seqcna.model import Alleles
from seqcna.stats.missing import finite_median

MAX_STREAKS = 2  # of Mendelian errors, that can stand in for a region found by windows


@dataclass(frozen=True, eq=False)
class AbnormalRegion:
    """Marker rows from start to stop, the detector that found them, and the rows that it relied on."""

    start: int
    stop: int
    route: str
    sign: int
    support: np.ndarray
    p_value: float

    @classmethod
    def around(cls, support: np.ndarray, route: str, sign: int, p_value: float) -> "AbnormalRegion":
        return cls(int(support[0]), int(support[-1]) + 1, route, sign, support, p_value)

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)

    def __len__(self) -> int:
        return self.stop - self.start

    def shared(self, other: "AbnormalRegion") -> int:
        return max(min(self.stop, other.stop) - max(self.start, other.start), 0)

    def joined(self, other: "AbnormalRegion") -> "AbnormalRegion":
        start, stop = min(self.start, other.start), max(self.stop, other.stop)
        support, p_value = np.union1d(self.support, other.support), min(self.p_value, other.p_value)
        return AbnormalRegion(start, stop, self.route, self.sign or other.sign, support, p_value)


def median_error(alleles: Alleles, rows: slice) -> float:
    """Standard error of the median log2."""
    return finite_median(alleles.log2_sd[rows]) * math.sqrt(math.pi / 2 / (rows.stop - rows.start))


def alike(first: AbnormalRegion, second: AbnormalRegion, evidence: MarkerEvidence) -> bool:
    """Whether parental contribution and copy number allow the two to be one event."""
    error = math.hypot(*(median_error(evidence.subject.alleles, each.rows) for each in (first, second)))
    step = finite_median(evidence.log2[first.rows]) - finite_median(evidence.log2[second.rows])
    return first.sign * second.sign >= 0 and abs(step) < MIN_LOG2 + 3 * error


def without_echoes(
    streaks: list[AbnormalRegion], larger: list[AbnormalRegion], evidence: MarkerEvidence
) -> list[AbnormalRegion]:
    """A strong, long event is full of streaks. Drop those that it would absorb, before they are refined."""
    log2, sd = evidence.log2, evidence.subject.alleles.log2_sd
    for region in larger:
        inside = [each for each in streaks if each.route != "HD" and region.shared(each) == len(each)]
        if len(inside) <= MAX_STREAKS:
            continue
        span = np.array([(each.start, each.stop) for each in inside]) - region.start
        steps = np.nan_to_num(log2[region.rows] - finite_median(log2[region.rows]))
        sums, sizes = np.append(0, steps.cumsum(dtype=float))[span], span[:, 1] - span[:, 0]
        like = (
            np.abs(sums[:, 1] - sums[:, 0]) / sizes
            < MIN_LOG2 + 3 * finite_median(sd[region.rows]) / sizes**0.5
        )
        echoes = {each for each, flag in zip(inside, like, strict=True) if flag and each.sign != -region.sign}
        if sum(each.route == "MI1" for each in inside) <= MAX_STREAKS:  # these may yet replace the region
            echoes = {each for each in echoes if each.route != "MI1"}
        streaks = [each for each in streaks if each not in echoes]
    return streaks


def _explained_by_streaks(region: AbnormalRegion, streaks: list[AbnormalRegion], smallest: int) -> bool:
    inside = [streak for streak in streaks if streak.shared(region) and streak.sign == region.sign]
    rest = region.support
    for streak in inside:
        rest = rest[(rest < streak.start) | (rest >= streak.stop)]
    return 1 <= len(inside) <= MAX_STREAKS and rest.size <= smallest


def _combine(regions: Iterable[AbnormalRegion], evidence: MarkerEvidence) -> list[AbnormalRegion]:
    """Longer regions absorb like ones. An unlike one stays whole if nested, and is otherwise spliced on."""
    kept: list[AbnormalRegion] = []
    for region in sorted(regions, key=len, reverse=True):
        touched = [other for other in kept if other.shared(region)]
        if like := [other for other in touched if alike(other, region, evidence)]:
            merged = like[0].joined(region)
            for other in like[1:]:
                merged = merged.joined(other)
            kept = [merged, *(other for other in kept if other not in like)]
            continue
        for other in touched:
            if region.start < other.start < region.stop:
                region = replace(region, stop=other.start)
            elif region.start < other.stop < region.stop:
                region = replace(region, start=other.stop)
        kept.append(region)
    return kept


def resolve_overlaps(
    regions: list[AbnormalRegion], evidence: MarkerEvidence, smallest: int
) -> list[AbnormalRegion]:
    """Resolve one arm's overlaps. Homozygous deletions stand, and break up no region around them."""
    deletions = _combine((region for region in regions if region.route == "HD"), evidence)
    streaks = [region for region in regions if region.route == "MI1"]
    by_windows = (region for region in regions if region.route == "POD")
    replaced = [region for region in by_windows if _explained_by_streaks(region, streaks, smallest)]
    others = [
        # A streak that stands in for a region keeps that region's significance.
        replace(region, p_value=min(each.p_value for each in (region, *replaced) if each.shared(region)))
        for region in regions
        if region not in replaced
        and 2 * sum(map(region.shared, deletions)) <= len(region)
        and not (region.route == "PODcr" and any(2 * region.shared(each) > len(region) for each in streaks))
    ]
    return sorted(deletions + _combine(others, evidence), key=lambda region: (region.start, -region.stop))
