"""Which targets an event is likely to cover, and at what relative depth.

Events start anywhere, and their lengths l have a density in proportion to (l + TYPICAL_LENGTH)^-2. An event
covers a given run of targets if its ends fall in the gaps at each side, so long introns make likely ends.
"""

import math
from functools import lru_cache

import numpy as np

from seqcna.stats.depth.ends import MIN_RATIO

TYPICAL_LENGTH = 10_000  # bases: the median. Assumed
LEAST_GAP = 3000  # bases; repeats and exon-sized events make ends in short introns commoner than their share
OPEN_GAP = 10_000_000  # bases, before a contig's first target and after its last
# Rare events in a person for each target: some twenty in an exome. A pool's own count soon outweighs it.
USUAL_RATE, PRIOR_EVENTS = 1e-4, 2
PRIVATE_SHARE = 0.9
MOSAIC_SHARE = 0.03  # of events, with those of many copies
STATE_SD = 0.05  # of log depth: capture is not quite linear, and an event may end inside a target
LEAST_SD = 0.005

_LOGS = np.r_[np.linspace(math.log(MIN_RATIO), -1.2, 12), np.arange(-55, 56) / 50, np.linspace(1.2, 6, 30)]
RATIOS = np.exp(_LOGS)
_EDGES = np.r_[-1e3, (_LOGS[1:] + _LOGS[:-1]) / 2, 1e3]


def gaps(spans: np.ndarray) -> np.ndarray:
    """The bases before each target, and after the last."""
    return np.r_[OPEN_GAP, spans[1:, 0] - spans[:-1, 1], OPEN_GAP].clip(LEAST_GAP, OPEN_GAP).astype(float)


def entry_weights(spans: np.ndarray) -> np.ndarray:
    """The sum of the weights of all runs that start at each target."""
    return np.log1p(gaps(spans)[:-1] / TYPICAL_LENGTH)


def log_span_weights(spans: np.ndarray, gaps: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The density of lengths, integrated over both gaps."""
    inner = (
        np.maximum(spans[last - 1, 1] - spans[first, 0], np.abs(last - first - 1) * LEAST_GAP)
        + TYPICAL_LENGTH
    )
    before, after = gaps[first], gaps[last]
    return np.log(np.log1p(before * after / (inner * (inner + before + after))))


def event_rate(private_events: int, targets_seen: int) -> float:
    """New events for each target. As Good and Turing saw, those seen in just one normal foretell them."""
    return (private_events + PRIOR_EVENTS) / (targets_seen + PRIOR_EVENTS / USUAL_RATE)


def ratio_chances(
    normal_copies: int, sign: int, shared_variance: float, degrees: float
) -> tuple[np.ndarray, np.ndarray]:
    """The chance of each of RATIOS without an event; and, given one, of it as a loss (-1) or gain (1)."""
    return _chances(normal_copies, sign, round(math.sqrt(shared_variance) / LEAST_SD) * LEAST_SD, degrees)


@lru_cache(1000)
def _chances(normal: int, sign: int, shared_sd: float, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    sd = math.hypot(shared_sd, STATE_SD)
    one, two = (_around(max(1 + sign * step / normal, MIN_RATIO), sd, degrees) for step in (1, 2))
    change = sign * (RATIOS - 1)
    others = (change > 0.15) * np.diff(_EDGES).clip(max=0.3) * np.minimum(RATIOS, 1 / RATIOS)
    changed = (1 - MOSAIC_SHARE) * (0.9 * one + 0.1 * two) + MOSAIC_SHARE * others / others.sum()
    return _around(1, max(shared_sd, LEAST_SD / 5), degrees), changed * (change > 0) / 2


def _around(ratio: float, sd: float, degrees: float) -> np.ndarray:
    """By Student's distribution. Each side is taken from its own tail, where no digits are lost."""
    from scipy.special import stdtr

    if ratio <= MIN_RATIO:  # misplaced reads may leave a tenth of the depth
        sd = 1.0
    scores = (_EDGES - math.log(ratio)) / sd
    beyond = stdtr(degrees, -np.abs(scores))
    return np.where(scores[1:] * scores[:-1] < 0, 1 - beyond[1:] - beyond[:-1], np.abs(np.diff(beyond)))


def site_log_odds(carriers: int, people: int) -> float:
    """Of an event that some normals have. A lone carrier's is mostly private, so less than one is counted."""
    return math.log(2 * (carriers - PRIVATE_SHARE) / (people - carriers + 1))
