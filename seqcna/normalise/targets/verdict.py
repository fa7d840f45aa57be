"""Whether a library on targets can be trusted, and whether it has normals enough."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from seqcna.model import Depth, InputError, UsageError
from seqcna.normalise.depth.territory import listed, spelled
from seqcna.normalise.depth.verdict import NOISIER, NOISY, SHALLOWER
from seqcna.normalise.targets.baseline import FITTED_COUNT, LEAST_FITTED, LEAST_REST, TargetBaseline
from seqcna.normalise.targets.layout import Layout
from seqcna.stats.depth.events import MAX_EMPTY_LENGTH
from seqcna.stats.depth.scan import MIN_LEVEL
from seqcna.stats.targets.scatter import LEAST_EXCESS, Trend

LEAST_NORMALS = 3  # with two, nothing tells whose a difference is
POOR_SD = 0.25  # of a typical target: a lost copy is then only two SDs off
HOPELESS_SD = 0.35
LEAST_MISSING = 30  # targets in a row
FEW_NORMALS = 10
LOPSIDED = 0.25  # log depth; a third copy makes 0.4
ORDINARY = Trend(counting=4, excess=0.02)  # between two real exomes, with both mates counted


class Quality(NamedTuple):
    """`reads` is the typical target's, and `level` the log depth against the normals'."""

    trend: Trend
    reads: float
    level: float

    @classmethod
    def of(cls, baseline: TargetBaseline) -> "Quality":
        counts = baseline.expected[baseline.on_target & (baseline.expected >= 1)]
        return cls(baseline.trends[0], float(np.median(counts)) if counts.size else 0, baseline.level)

    @property
    def noise(self) -> float:
        """The SD of the typical target's relative depth."""
        return math.sqrt(float(self.trend.variance(np.array(self.reads))))

    def noise_ratio(self, usual: Trend) -> float:
        """Against the usual normal, if that were as deep."""
        return self.noise / self._replace(trend=usual).noise

    def flaws(self, usual: Trend) -> list[str]:
        flaws = []
        if self.level < -math.log(SHALLOWER):
            flaws.append(f"shallow ({math.exp(self.level):.0%} of the normals' reads)")
        if (ratio := self.noise_ratio(usual)) > NOISIER:
            flaws.append(f"{ratio:.1f} times the normals' noise")
        return flaws


def usual_trend(qualities: Sequence[Quality]) -> Trend:
    if not qualities:
        return ORDINARY
    counting = float(np.median([each.trend.counting for each in qualities]))
    excesses = [each.noise**2 - counting / max(each.reads, 1) for each in qualities]
    return Trend(counting, max(float(np.quantile(excesses, 0.5, method="lower")), LEAST_EXCESS))


def flawed_normals(qualities: Mapping[int, Quality]) -> dict[int, str]:
    usual = usual_trend(list(qualities.values()))
    return {row: " and ".join(flaws) for row, each in qualities.items() if (flaws := each.flaws(usual))}


def lopsided_normals(logs: np.ndarray, layout: Layout) -> dict[int, str]:
    """On a small panel, the few with a change of a whole gene, which leaves their own level in doubt."""
    bins = np.flatnonzero(layout.on_target & layout.only_on["autosome"])
    genes = [
        own
        for own in np.split(bins, np.flatnonzero(np.diff(layout.loci[bins])) + 1)
        if own.size >= LEAST_REST * bins.size
    ]
    if not (layout.is_small and bins.size and len(genes) > 1):
        return {}
    rows = np.flatnonzero(np.ptp([np.median(logs[:, own], axis=1) for own in genes], axis=0) > LOPSIDED)
    are_few = rows.size <= min(len(logs) / 4, len(logs) - LEAST_NORMALS - 1)
    return dict.fromkeys(rows.tolist(), "a large part of its panel has other copies") if are_few else {}


def require_callable(sample: str, quality: Quality, usual: Trend) -> None:
    flaws = quality.flaws(usual)
    if quality.noise > HOPELESS_SD or (quality.noise > POOR_SD and quality.noise_ratio(usual) > NOISY):
        raise InputError(
            f"{sample} is too poor to call: {' and '.join(flaws) or 'too few reads'}, so that a typical "
            f"target's depth is off by {quality.noise:.0%}; sequence it again, or give normals that were "
            "captured in the same way"
        )


def require_whole(sample: str, depths: Sequence[Depth], layout: Layout) -> None:
    if missing := missing_parts(depths, layout):
        raise InputError(
            f"{sample} has {missing}, so part of the file is missing; make it again, "
            "or leave that part out with --exclude"
        )


def require_reads(sample: str, observed: np.ndarray, layout: Layout) -> None:
    filled = np.count_nonzero((observed >= FITTED_COUNT) & layout.on_target & layout.is_kept)
    if filled < LEAST_FITTED:
        raise InputError(
            f"{sample} has {FITTED_COUNT} reads or more at only {filled} targets, too few to tell anything; "
            "check the file and the targets, and give raw counts"
        )


def require_normals(count: int, error: type[InputError | UsageError] = InputError) -> None:
    if count < LEAST_NORMALS:
        raise error(
            f"targets need at least {LEAST_NORMALS} sound, unrelated normals that were captured in the same "
            f"way, and there {'is' if count == 1 else 'are'} {count}; give them with --normal or --pool "
            f"(best {FEW_NORMALS} or more), or call a whole batch with --cohort"
        )


def missing_parts(depths: Sequence[Depth], layout: Layout) -> str:
    """The empty runs of bins that no cell would survive without, since they are long. Anyone may lack Y."""
    places = []
    for depth in (each for each in depths if layout.genome.role(each.region.chrom) != "Y"):
        bins = np.flatnonzero(depth.expected > 0)
        is_filled = depth.observed[bins] >= MIN_LEVEL * depth.expected[bins]
        filled = np.r_[-1, np.flatnonzero(is_filled), bins.size]
        for at in np.flatnonzero(np.diff(filled) > LEAST_MISSING).tolist():
            empty = depth.bins.part(bins[filled[at] + 1], bins[filled[at + 1] - 1] + 1).region
            if empty.end - empty.start > MAX_EMPTY_LENGTH:
                places.append(spelled(empty))
    return f"no reads on {listed(places)}" if places else ""
