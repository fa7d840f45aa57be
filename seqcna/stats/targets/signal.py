"""Counts at targets with their expectation and noise, and how likely each relative depth makes them."""

import math
from typing import NamedTuple

import numpy as np

from seqcna.stats.targets.scatter import Trend
from seqcna.support.kernels import kernel


class TargetSignal(NamedTuple):
    """The arrays have a value for each target. `scales` are those of its score's Student distribution."""

    observed: np.ndarray
    expected: np.ndarray
    scales: np.ndarray
    trend: Trend
    degrees: float

    def at(self, rows: np.ndarray | slice) -> "TargetSignal":
        return self._replace(
            observed=self.observed[rows], expected=self.expected[rows], scales=self.scales[rows]
        )

    @property
    def precision(self) -> np.ndarray:
        """Of observed over expected."""
        return 1 / (self.trend.variance(self.expected) * self.scales**2)

    def log_ratios(self, ratios: np.ndarray) -> np.ndarray:
        """Log likelihoods against a ratio of 1, with a row for each ratio."""
        observed, expected, scales = (values.astype(np.float64) for values in self[:3])
        return _log_ratios(observed, expected, scales, *self.trend, self.degrees, ratios)


@kernel
def _log_ratios(
    observed: np.ndarray,
    expected: np.ndarray,
    scales: np.ndarray,
    counting: float,
    excess: float,
    degrees: float,
    ratios: np.ndarray,
) -> np.ndarray:
    logs = np.empty((ratios.size, observed.size), np.float32)
    for at in range(observed.size):
        seen, width = _exponential(observed[at], counting, excess), excess * scales[at] ** 2 * degrees / 4
        normal = 1 + math.log(seen / _exponential(expected[at], counting, excess)) ** 2 / width
        for row in range(ratios.size):
            changed = (
                1 + math.log(seen / _exponential(ratios[row] * expected[at], counting, excess)) ** 2 / width
            )
            logs[row, at] = (degrees + 1) / 2 * math.log(normal / changed)
    return logs


@kernel
def _exponential(count: float, counting: float, excess: float) -> float:
    """Of the arcsinh in `stabilised`, so that a difference of two takes a single logarithm."""
    square = excess * (count / counting + 0.375)
    return math.sqrt(square) + math.sqrt(square + 1)
