"""The counts that a library would have at each target if it had the reference's copies."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqcna.model import Counts, InputError, Karyotype, StatedSex
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.karyotype import OTHER_SEX
from seqcna.model.ploidy import Role
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.verdict import UNITS_PER_FRAGMENT
from seqcna.normalise.targets.layout import Layout
from seqcna.stats import two_copy_level
from seqcna.stats.targets.medians import EMPTY_SHARE, usual_log
from seqcna.stats.targets.regression import LEVEL_REACH, Mixture, fit_mixture, local_level
from seqcna.stats.targets.scatter import Trend, fit_trend
from seqcna.stats.targets.signal import TargetSignal
from seqcna.support.numeric import running_mean, thinned

MOST_FITTED = 20_000  # bins; the mixture then errs by under 1% of the noise
LEAST_FITTED, LEAST_OFF_TARGET = 10, 50  # bins
FITTED_COUNT = 8  # in a bin that expects fewer, the logarithm is too coarse to fit
USUAL_EXCESS = 0.01  # relative variance beyond counting, for first weights
TARGETS_PER_COVARIATE = 40
GC_KNOTS = np.array([35, 45, 55, 65])  # percent
LEVEL_WINDOWS = 300
LEAST_REST, REST_TOLERANCE = 0.25, 0.1  # a share of the targets, and log depth
# Capture saturates, so one X gives a little more than half of two; Y's few targets are rougher still.
WHOLE_TOLERANCE: dict[Role, float] = {"X": 0.12, "Y": 0.2}


class Others(NamedTuple):
    """The rows `members` of `logs` are normals' log depths against `reference`.

    `counting` is the variance of their counts over its mean, if that is known yet.
    """

    reference: np.ndarray
    logs: np.ndarray
    members: np.ndarray
    gc: np.ndarray
    counting: float = 1.0


@dataclass(frozen=True, eq=False)
class TargetBaseline:
    """Flat arrays. `expected` is at the normal copies, and 0 where nothing can be expected.

    level: log depth against the reference
    normal_shares: normal copies over an autosome's; `sex_factors` are the same, at the library's own level
    shares, likeness: of each row of the normals, on target
    trends: on target, and between targets if those bins have enough reads
    """

    observed: np.ndarray = field(repr=False)
    expected: np.ndarray = field(repr=False)
    level: float
    copies: Copies
    normal_shares: np.ndarray = field(repr=False)
    sex_factors: np.ndarray = field(repr=False)
    shares: np.ndarray = field(repr=False)
    likeness: np.ndarray = field(repr=False)
    trends: tuple[Trend, Trend | None]
    on_target: np.ndarray = field(repr=False)

    @cached_property
    def variance(self) -> np.ndarray:
        """Of each bin's relative depth, by its depth alone."""
        on, off = self.trends
        return np.where(
            self.on_target, on.variance(self.expected), off.variance(self.expected) if off else np.inf
        )

    def scores(self, expected: np.ndarray) -> np.ndarray:
        on, off = self.trends
        return np.where(
            self.on_target,
            on.scores(self.observed, expected),
            off.scores(self.observed, expected) if off else np.nan,
        )

    def signal(self, scales: np.ndarray, degrees: float) -> TargetSignal:
        """The bins between targets keep their own variance through their scales."""
        trend = self.trends[0]
        scales = scales * np.sqrt(self.variance / trend.variance(self.expected))
        return TargetSignal(self.observed, self.expected, scales, trend, degrees)


def flat_counts(counts: Counts, layout: Layout) -> np.ndarray:
    """NaN where the file has no value. Aligned bases become about as many as the reads that hold them."""
    flat = layout.flattened(counts, counts.bins, np.nan)
    return flat * np.float32(2 / UNITS_PER_FRAGMENT["depth"]) if counts.unit == "depth" else flat


def log_counts(observed: np.ndarray) -> np.ndarray:
    """Half a read takes out the first-order bias of a count's logarithm."""
    return np.log(observed + np.float32(0.5))


def fit_baseline(
    sample: str,
    observed: np.ndarray,
    layout: Layout,
    others: Others,
    sex: StatedSex,
    usual_ratio: float = 1.0,
    changed: np.ndarray | None = None,
) -> TargetBaseline:
    """Raises InputError without reads.

    `usual_ratio` is that of most autosomes to their normal copies. No fit uses the bins flagged as `changed`.
    """
    own = log_counts(observed) - others.reference
    usable = np.isfinite(own) & layout.is_kept
    has_autosomes = int((usable & layout.on_target & layout.only_on["autosome"]).sum()) >= LEAST_FITTED
    typical = usable & (layout.only_on["autosome"] if has_autosomes else ~layout.only_on["Y"])
    if changed is not None:
        typical &= ~changed
    on, off = (_Group.of(own, others, layout, typical, layout.on_target == kind) for kind in (True, False))
    if on.fitted.size < LEAST_FITTED:
        raise InputError(
            f"{sample} and the normals have reads at only {on.fitted.size} common targets; "
            "give normals that were captured in the same way"
        )
    predicted = np.full(own.size, np.nan, np.float32)
    mixture = on.predict(predicted)
    ratios = _window_ratios((own - predicted)[on.fitted])
    predicted += np.float32(np.log(max(two_copy_level.from_depth_alone(ratios), 1e-6) / usual_ratio))
    if layout.is_small and (has_autosomes or sex.sex == OTHER_SEX[layout.genome.ploidy.heterogametic]):
        predicted += np.float32(_simpler_level((own - predicted)[on.fitted], layout.genome.ploidy.autosomes))
    has_off_target = off.fitted.size >= LEAST_OFF_TARGET
    if has_off_target:
        off.predict(predicted)
        predicted[~layout.on_target] += _offset(own - predicted, on.fitted, off.fitted)
    expected = np.nan_to_num(np.exp(predicted + others.reference) - np.float32(0.5)).clip(0) * usable
    copies, normal_shares, factors = _sex(observed, expected, layout, sex, has_autosomes)

    def trend(rows: np.ndarray) -> Trend:
        return _trend((own - predicted)[rows], expected[rows], others.counting)

    shares, likeness = np.zeros((2, len(others.logs)), np.float32)
    shares[others.members], likeness[others.members] = mixture.shares, mixture.likeness
    return TargetBaseline(
        np.nan_to_num(observed),
        expected * factors,
        on.level,
        copies,
        normal_shares,
        factors,
        shares,
        likeness,
        (trend(on.fitted), trend(off.fitted) if has_off_target else None),
        layout.on_target,
    )


@dataclass(frozen=True, eq=False)
class _Group:
    """The bins on target, or those between targets. Each kind has its own depth and patterns."""

    own: np.ndarray
    others: Others
    layout: Layout
    flags: np.ndarray
    fitted: np.ndarray
    level: float

    @classmethod
    def of(
        cls, own: np.ndarray, others: Others, layout: Layout, typical: np.ndarray, flags: np.ndarray
    ) -> "_Group":
        rows = np.flatnonzero(typical & flags & (others.reference >= np.log(FITTED_COUNT / 2)))
        level = float(usual_log(thinned(own[rows])[:, None])[0]) if rows.size else 0.0
        is_deep = others.reference[rows] + level >= np.log(FITTED_COUNT)
        rows = rows[is_deep & (own[rows] - level > np.log(EMPTY_SHARE))]
        return cls(own, others, layout, flags, thinned(rows, MOST_FITTED), level)

    def predict(self, predicted: np.ndarray) -> Mixture:
        """Fill this group's part of `predicted`."""
        others, rows, covariates = self.others, self.fitted, self._covariates()
        precision = 1 / (np.exp(-others.reference[rows] - np.float32(self.level)) + np.float32(USUAL_EXCESS))
        mixture = fit_mixture(
            self.own[rows], others.logs.take(rows, axis=1)[others.members], covariates[:, rows], precision
        )
        shares = np.zeros(len(others.logs), np.float32)
        shares[others.members] = mixture.shares
        predicted[self.flags] = (shares @ others.logs + mixture.slopes @ covariates)[self.flags]
        predicted[rows] -= mixture.absorbed
        return mixture

    def _covariates(self) -> np.ndarray:
        """1; a broken line in GC content; length; and the usual depth. As many as the bins can bear."""
        gc, rows = self.others.gc, self.fitted
        values = [np.log(np.diff(self.layout.spans).ravel()), np.nan_to_num(self.others.reference)]
        if (known := gc[rows][gc[rows] != UNKNOWN_GC]).size:
            percent = np.where(gc == UNKNOWN_GC, np.median(known), gc).clip(
                *np.quantile(known, [0.002, 0.998])
            )
            bends = [
                np.maximum(percent - knot, 0)
                for knot in GC_KNOTS
                if min(np.sum(known < knot), np.sum(known > knot)) >= TARGETS_PER_COVARIATE
            ]
            around = running_mean(percent - percent[rows].mean(), LEVEL_REACH)
            values = [each / 10 for each in (percent, *bends, around)] + values
        covariates = np.ones((1 + min(len(values), rows.size // TARGETS_PER_COVARIATE), gc.size), np.float32)
        for covariate, own in zip(covariates[1:], values, strict=False):
            covariate[:] = own.clip(own[rows].min(), own[rows].max()) - own[rows].mean()
        return covariates


def _window_ratios(residuals: np.ndarray) -> np.ndarray:
    size = residuals.size // LEVEL_WINDOWS + 1
    return np.exp(np.median(residuals[: residuals.size // size * size].reshape(-1, size), axis=1))


def _simpler_level(residuals: np.ndarray, ploidy: int) -> float:
    """What to add to the log level if most of a small panel changed by one copy, and the rest by none.

    Otherwise the rest would have gained two copies, or have lost one in only some cells.
    """
    if ploidy == 1:
        return 0.0
    for step in (-1, 1):
        rest = np.log(ploidy / (ploidy + step))
        near = np.abs(residuals - rest) < abs(rest) / 2
        if near.mean() >= LEAST_REST and abs(np.median(residuals[near]) - rest) < REST_TOLERANCE:
            return float(rest)
    return 0.0


def _trend(residuals: np.ndarray, expected: np.ndarray, counting: float) -> Trend:
    level = local_level(residuals)
    return fit_trend(residuals - level, expected * np.exp(level) + 0.5, counting)


def _offset(residuals: np.ndarray, on: np.ndarray, off: np.ndarray) -> float:
    """What brings the bins between targets to the level of the targets around them, whatever its copies."""
    around = np.interp(off, on, local_level(residuals[on]))
    following, spacing = on[np.searchsorted(on, off).clip(max=on.size - 1)], on[-1] / on.size
    is_near = np.abs(following - off) <= LEVEL_REACH * spacing
    return float(np.median((residuals[off] - around)[is_near if is_near.any() else slice(None)]))


def _sex(
    observed: np.ndarray, expected: np.ndarray, layout: Layout, stated: StatedSex, has_autosomes: bool
) -> tuple[Copies, np.ndarray, np.ndarray]:
    """The sample's copies, and the `normal_shares` and `sex_factors` of its baseline."""
    genome, ploidy = layout.genome, layout.genome.ploidy.autosomes
    ratios: dict[Role, float] = {}
    for role in WHOLE_TOLERANCE if has_autosomes else ():
        if (rows := layout.spread(layout.only_on[role] & (expected >= FITTED_COUNT))).size:
            ratios[role] = float(np.median(observed[rows] / expected[rows]))
    x, y = (ploidy * ratios[role] if role in ratios else None for role in WHOLE_TOLERANCE)
    copies = Copies(genome, 1, Karyotype.decide(genome, x, y, stated))
    factors = np.ones(observed.size, np.float32)
    for stretch, part in layout.parts():
        factors[part] = layout.normal_shares[copies.sex_on(stretch.region.chrom)][part]
    shares = factors.copy()
    if not has_autosomes:  # the level was taken from X itself
        factors /= np.median(factors[layout.only_on["X"]]) if layout.only_on["X"].any() else 1
    for role, ratio in ratios.items():
        flags = layout.only_on[role]
        if (normal := float(np.median(factors[flags]))) and abs(ratio / normal - 1) < WHOLE_TOLERANCE[role]:
            factors[flags] *= ratio / normal
    return copies, shares, factors
