"""Which targets an event is likely to cover, and at what relative depth.

Events start anywhere, and their lengths l have a density in proportion to (l + TYPICAL_LENGTH)^-2. An event
covers a given run of targets if its ends fall in the gaps at each side, so long introns make likely ends.
"""

import math
from functools import lru_cache

import numpy as np

from seqcna.stats.depth.ends import MIN_RATIO
from seqcna.stats.depth.prior import MAX_ENRICHMENT, PRIOR_EVENTS

TYPICAL_LENGTH = 10_000  # bases: the median. Assumed
LEAST_GAP = 10_000  # bases; the many events of under a kilobase hit an exon however short its introns are
OPEN_GAP = 10_000_000  # bases, before a contig's first target and after its last
# Rare events in a person for each target: some twenty in an exome. Assumed
USUAL_RATE = 1e-4
PRIVATE_SHARE = 0.9  # of the variants that a single normal has. Assumed
# Of events: of two copies; mosaics and amplifications; and, at one target, those that take only part of it.
DOUBLE_SHARE, MOSAIC_SHARE, PARTIAL_SHARE = 0.1, 0.03, 0.3
LEAST_CHANGE = 0.15
STATE_SD = 0.05  # of log depth: capture is not quite linear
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
    """New events for each target. As Good and Turing saw, those seen in just one normal foretell them.

    Normals may have been chosen for having none, so they cannot lower a patient's rate.
    """
    return max((private_events + PRIOR_EVENTS) / (targets_seen + PRIOR_EVENTS / USUAL_RATE), USUAL_RATE)


def log_enrichment(sure_events: int, usual_events: float) -> float:
    """Only upwards: a shallow library has few sure events because it cannot show them."""
    return math.log(np.clip((sure_events + PRIOR_EVENTS) / (usual_events + PRIOR_EVENTS), 1, MAX_ENRICHMENT))


def ratio_chances(
    normal_copies: int, sign: int, targets: int, shared_variance: float, degrees: float
) -> tuple[np.ndarray, np.ndarray]:
    """The chance of each of RATIOS without an event; and, given one, of it as a loss (-1) or gain (1)."""
    shared_sd = round(math.sqrt(shared_variance) / LEAST_SD) * LEAST_SD
    return _chances(normal_copies, sign, PARTIAL_SHARE * (targets == 1), shared_sd, degrees)


@lru_cache(1000)
def _chances(
    normal: int, sign: int, partial_share: float, shared_sd: float, degrees: float
) -> tuple[np.ndarray, np.ndarray]:
    sd, change, widths = math.hypot(shared_sd, STATE_SD), sign * (RATIOS - 1), np.diff(_EDGES).clip(max=0.3)
    one, two = (_around(max(1 + sign * step / normal, MIN_RATIO), sd, degrees) for step in (1, 2))
    partial = widths * RATIOS * (change * normal > 0.5) * (change * normal < 1)
    others = widths * np.minimum(RATIOS, 1 / RATIOS) * (change > LEAST_CHANGE)
    whole = (1 - partial_share) * one + partial_share * partial / partial.sum()
    changed = (
        (1 - DOUBLE_SHARE - MOSAIC_SHARE) * whole + DOUBLE_SHARE * two + MOSAIC_SHARE * others / others.sum()
    )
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
