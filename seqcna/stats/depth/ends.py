"""Where an event starts and ends, by likelihood."""

import math
from typing import NamedTuple

import numpy as np

from seqcna.model import Depth
from seqcna.support.kernels import kernel

MIN_RATIO = 0.02  # misplaced reads keep a full deletion from being empty
MASKED_COST = 0.02  # log likelihood per masked bin, so that a stray bin does not draw an end across a gap


class End(NamedTuple):
    """A bin boundary with its 95% interval. `log_choices` is the log of the number of likely places."""

    best: int
    low: int
    high: int
    log_choices: float = 0.0

    @classmethod
    def exactly(cls, boundary: int) -> "End":
        return cls(boundary, boundary, boundary)


def bin_scores(depth: Depth, start: int, end: int, ratio: float, against: float = 1.0) -> np.ndarray:
    """Poisson log likelihood ratios of two levels. A bin beyond both counts as if near the outer one."""
    return _scores(*_bins(depth, start, end), float(ratio), float(against))


def _bins(depth: Depth, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    return depth.observed[start:end].astype(np.float64), depth.expected[start:end].astype(np.float64)


@kernel
def _scores(observed: np.ndarray, expected: np.ndarray, ratio: float, against: float) -> np.ndarray:
    ratio, against = max(ratio, MIN_RATIO), max(against, MIN_RATIO)
    scores, step = np.empty(observed.size), math.log(ratio / against)
    for at in range(scores.size):
        ceiling = max(ratio, against) * expected[at]
        scores[at] = min(observed[at], ceiling + 4 * math.sqrt(ceiling) + 2) * step - expected[at] * (
            ratio - against
        )
    return scores


def likeliest_span(depth: Depth, start: int, end: int) -> tuple[int, int]:
    """Improve a span, estimating its level and its ends in turn."""
    for _ in range(4):
        reach = end - start + 5
        first = max(start - reach, 0)
        low, high = _best_run(*_bins(depth, first, end + reach), start - first, end - first)
        span = first + low, first + high
        if span == (start, end) or span[1] <= max(span[0], start) or span[0] >= end:
            break
        start, end = span
    return start, end


@kernel
def _best_run(observed: np.ndarray, expected: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The run that best fits the level between `start` and `end`."""
    found = wanted = 0.0
    for at in range(start, end):
        found, wanted = found + observed[at], wanted + expected[at]
    scores = _scores(observed, expected, found / wanted, 1.0)
    total, lowest, lowest_at, best, span = 0.0, 0.0, 0, 0.0, (0, 0)
    for at in range(scores.size):
        total += scores[at] - MASKED_COST * (expected[at] == 0)
        if total < lowest:
            lowest, lowest_at = total, at + 1
        if total - lowest > best:
            best, span = total - lowest, (lowest_at, at + 1)
    return span


@kernel
def _locate(gains: np.ndarray, expected: np.ndarray, inflation: float) -> tuple[int, int, int, float]:
    """How many bins to take in, given the gain in log likelihood of each, ordered outward from the event.

    An end is placed at the last bin that was seen; its interval reaches across masked bins.
    """
    sums, top = np.zeros(gains.size + 1), 0.0
    for at in range(gains.size):
        sums[at + 1] = sums[at] + gains[at] / inflation
        top = max(top, sums[at + 1])
    total = 0.0
    for at in range(sums.size):
        total += math.exp(sums[at] - top) * (at == 0 or expected[at - 1] > 0)
        sums[at] = total
    low = best = high = 0
    for running in sums:
        low += int(running < 0.025 * total)
        best += int(running < 0.5 * total)
        high += int(running < 0.975 * total)
    while high < expected.size and not expected[high] > 0:
        high += 1
    return best, low, high, math.log(total)


def end_toward(depth: Depth, inner: int, outer: int, ratio: float, against: float, inflation: float) -> End:
    """The end of an event that holds the boundary `inner` and does not pass `outer`."""
    step = 1 if outer >= inner else -1
    observed, expected = (
        values[::step].copy() for values in _bins(depth, min(inner, outer), max(inner, outer))
    )
    best, near, far, log_choices = _locate(
        _scores(observed, expected, float(ratio), float(against)), expected, inflation
    )
    low, high = sorted((inner + step * near, inner + step * far))
    return End(inner + step * best, low, high, log_choices)
