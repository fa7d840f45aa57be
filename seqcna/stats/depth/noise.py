"""Overdispersion by window width, measured on the sample itself.

A window that expects E fragments has variance E + t E^2, where t depends on the width alone.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from seqcna.model import Depth
from seqcna.model.depth import block_sums
from seqcna.support.numeric import median, robust_sd

MIN_WINDOWS, FEW_WINDOWS = 16, 300  # to measure a variance at all, and to 8%
MAX_WINDOWS = 20_000  # per stretch and width, for speed
FALLBACK_VARIANCE = 0.01  # for a run too small to measure
TAIL, TAIL_Z = 0.002, 3.2  # a normal's quantile is 2.88; the rest is room for chance and for missed events
TREND_OCTAVES = 3  # fewer give too noisy a slope
Estimator = Literal["contrast", "median", "mean"]


@dataclass(frozen=True, eq=False)
class Noise:
    """`variances` are t at each of `widths`, in bins. `depth` is a typical bin's expectation."""

    widths: np.ndarray
    variances: np.ndarray
    depth: float
    _known: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def at(self, width: float | np.ndarray) -> np.ndarray:
        """Beyond the widest measured window, t falls at half the rate of independent noise."""
        if isinstance(width, int):  # a search asks for the same few widths again and again
            if width not in self._known:
                self._known[width] = self.at(float(width))
            return self._known[width]
        inner = np.minimum(np.maximum(width, self.widths[0]), self.widths[-1])
        return np.interp(np.log(inner), *self._curve) / inner * np.sqrt(inner / np.maximum(width, inner))

    @cached_property
    def _curve(self) -> tuple[np.ndarray, np.ndarray]:
        return np.log(self.widths), self.variances * self.widths

    def inflation(self, width: float | np.ndarray) -> np.ndarray:
        """A typical window's variance over its mean."""
        return 1 + self.at(width) * self.depth * width

    def with_longer_waves(self, bins: int) -> "Noise":
        """The noise of a window against the whole genome of `bins`, given that against its neighbour.

        A contrast sees only the waves of its own octave, as twice their variance. Those of all longer
        octaves add to it. Unmeasured ones fall off as the last measured do: in real libraries, hardly at all.
        """
        steps = min(self.widths.size - 1, TREND_OCTAVES)
        trend = (self.variances[-1] / max(self.variances[-1 - steps], 1e-12)) ** (1 / max(steps, 1))
        further = np.arange(1, max(int(math.log2(bins / self.widths[-1])), 0) + 1)
        contrasts = np.r_[self.variances, self.variances[-1] * np.clip(trend, 0.5, 1) ** further]
        variances = (np.cumsum(contrasts[::-1])[::-1] + contrasts[-1]) / 2
        return Noise(np.r_[self.widths, self.widths[-1] * 2**further], variances, self.depth)

    def envelope(self) -> "Noise":
        """No width is taken as quieter than a wider one."""
        return Noise(self.widths, np.maximum.accumulate(self.variances[::-1])[::-1], self.depth)


def log_likelihood_ratio(
    observed: float, expected: float, variance: float, ratio: float | np.ndarray
) -> np.ndarray:
    """Negative binomial, of mean `ratio` x expected against expected. `variance` is t."""
    shape = 1 / max(variance, 1e-9)
    return observed * np.log(ratio) - (observed + shape) * np.log1p(
        (ratio - 1) * expected / (shape + expected)
    )


def z_score(observed: float, expected: float, variance: float) -> float:
    if expected <= 0:
        return 0.0
    best = float(log_likelihood_ratio(observed, expected, variance, max(observed / expected, 1e-9)))
    return math.copysign(math.sqrt(2 * max(best, 0)), observed - expected)


def fit_noise(depths: Iterable[Depth], max_width: int, estimator: Estimator) -> Noise:
    """`contrast` compares neighbouring windows, and holds whatever their level. `median` allows for a few
    events among the windows. `mean` feels the tails, and needs events masked."""
    widths = 2 ** np.arange(max(max_width, 1).bit_length())
    gathered: list[list[np.ndarray]] = [[] for _ in widths]
    for depth in depths:
        for level, windows in zip(gathered, _windows(depth, widths.size), strict=False):
            level.append(windows)
    levels = [np.concatenate(level, axis=1) for level in gathered if level]
    variances = []
    for windows in levels:
        if windows.shape[1] < MIN_WINDOWS:
            break
        crowded = estimator == "median" and windows.shape[1] < FEW_WINDOWS  # one event may fill many of them
        variances.append(_variance(windows, "contrast" if crowded else estimator))
    depth_per_bin = float(np.median(levels[0][1])) if levels else 1.0
    return Noise(widths[: len(variances) or 1], np.array(variances or [FALLBACK_VARIANCE]), depth_per_bin)


def _windows(depth: Depth, levels: int) -> Iterator[np.ndarray]:
    """At doubling widths of usable bins: observed and expected in some windows, then in their neighbours."""
    usable = depth.expected > 0
    observed, expected = depth.observed[usable], depth.expected[usable]
    for _ in range(levels):
        if observed.size < 2:
            return
        stride = observed.size // MAX_WINDOWS + 1
        yield np.array(
            [values[side][::stride] for side in (np.s_[:-1], np.s_[1:]) for values in (observed, expected)]
        )
        even = observed.size - observed.size % 2
        observed, expected = block_sums(observed[:even], 2), block_sums(expected[:even], 2)


def _variance(windows: np.ndarray, estimator: Estimator) -> float:
    observed, expected, next_observed, next_expected = windows.astype(np.float64)
    if estimator == "contrast":
        level = (observed + next_observed) / (expected + next_expected)
        keep = level > 0.1
        if not keep.any():
            return FALLBACK_VARIANCE
        deviation = (observed / expected - next_observed / next_expected)[keep] / level[keep] / math.sqrt(2)
        poisson = (1 / expected + 1 / next_expected)[keep] / level[keep] / 2
    else:  # on the square-root scale, where skew is slight
        deviation = 2 * (np.sqrt(observed + 3 / 8) - np.sqrt(expected + 1 / 8)) / np.sqrt(expected)
        poisson = 1 / expected
    variance, typical = 0.0, median(poisson)
    for _ in range(3):
        scores = deviation / np.sqrt(poisson + variance)
        spread = robust_sd(scores) ** 2
        if estimator == "mean":
            spread = float(np.minimum(scores**2, 16 * max(spread, 1)).mean())
        # One standard error is added, so that a few lucky windows do not pass for a quiet sample.
        variance = max((variance + typical) * spread * (1 + math.sqrt(2 / scores.size)) - typical, 0)
    if estimator == "mean" and deviation.size * TAIL >= 10:
        far = np.abs(np.quantile(deviation / np.sqrt(poisson + variance), [TAIL, 1 - TAIL])).max()
        # Real libraries have heavy tails. Calls are made twice as far out, where they weigh twice as much.
        variance += (variance + typical) * max(float(far / TAIL_Z) ** 4 - 1, 0)
    return variance
