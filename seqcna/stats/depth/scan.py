"""Small events: windows of many widths, free of any coarser grid."""

from dataclasses import replace
from functools import cache

import numpy as np

from seqcna.model import Depth
from seqcna.model.depth import level_weight
from seqcna.stats.depth.ends import MIN_RATIO, end_toward, likeliest_span
from seqcna.stats.depth.events import Candidate, ratio_error
from seqcna.stats.depth.noise import Noise, z_score
from seqcna.stats.depth.prior import Prior, log_prior
from seqcna.support.kernels import kernel
from seqcna.support.numeric import prefix_sums

CANDIDATE_Z = 4.0  # a weaker window cannot outweigh the prior
NARROW_WIDTH, NARROW_Z = 3, 6.0  # a window of fewer bins has no neighbours to vouch for it
INNER_Z = 4.5  # a candidate with such a window inside is more than one event
SHOULDER_BASES = 300  # beside an event, where fragments cross its ends
STEPS = 8  # positions per window width
ROUNDS = 4  # of masking and looking again, each one step deeper into nested events
HOLDER_LOG_ODDS = 2  # an event this likely is the background of those inside it
Measured = tuple[Candidate, float, float]  # with its observed and expected fragments
MIN_LEVEL = 0.1  # nothing can be found inside a full deletion


def shoulder(depth: Depth) -> int:
    """The bins beside an event that it disturbs. No window is narrower."""
    return -(-SHOULDER_BASES // depth.bins.size)


@kernel
def best_windows(
    observed: np.ndarray, expected: np.ndarray, width: int, variance: float, threshold: float
) -> list[tuple[int, float]]:
    """From prefix sums, the start and |z| of windows that pass the threshold and beat their neighbours."""
    found = [(0, 0.0)][:0]
    shape, last = 1 / max(variance, 1e-9), observed.size - 1 - width
    stride = max(width // STEPS, 1)
    before, before_start, rising = 0.0, 0, False
    for step in range(0, last + stride, stride):
        start = min(step, last)
        count, mean = observed[start + width] - observed[start], expected[start + width] - expected[start]
        z = 0.0
        lower = min(count, mean)  # |z| is at most the difference over the SD at the lower of the two
        if (count - mean) ** 2 > threshold**2 * lower * (1 + variance * lower):
            gain = count * np.log(max(count, 1e-30) / mean)
            z = np.sqrt(2 * max(gain - (count + shape) * np.log1p((count - mean) / (shape + mean)), 0.0))
        if rising and z <= before and before >= threshold:
            found.append((before_start, before))
        before, before_start, rising = z, start, z > before
    if rising and before >= threshold:
        found.append((before_start, before))
    return found


def _hits(depth: Depth, noise: Noise, max_width: int, threshold: float) -> list[tuple[int, int]]:
    """Spans that depart from the expectation, the strongest first. Widths count usable bins."""
    usable = np.flatnonzero(depth.expected > 0)
    observed, expected = prefix_sums(depth.observed[usable]), prefix_sums(depth.expected[usable])
    widths = _widths(shoulder(depth))
    widths = widths[: np.searchsorted(widths, min(max_width, usable.size), "right")]
    hits = _all_windows(observed, expected, widths, noise.at(widths), threshold)
    hits = hits[np.lexsort(hits.T[::-1])]
    firsts, lasts = (usable[column.astype(np.intp)] for column in hits.T[1:])
    return list(zip(firsts.tolist(), (lasts + 1).tolist(), strict=True))


@cache
def _widths(narrowest: int) -> np.ndarray:
    return np.unique(np.rint(narrowest * 1.25 ** np.arange(60)).astype(np.int64))


@kernel
def _all_windows(
    observed: np.ndarray, expected: np.ndarray, widths: np.ndarray, variances: np.ndarray, threshold: float
) -> np.ndarray:
    """Rows of -|z|, and the first and last of the usable bins."""
    found = [0.0][:0]
    for index, width in enumerate(widths):
        least = NARROW_Z if width < NARROW_WIDTH else threshold
        for first, z in best_windows(observed, expected, width, variances[index], least):
            found.extend((-z, float(first), float(first + width - 1)))
    return np.array(found).reshape(-1, 3)


def find_events(depth: Depth, noise: Noise, prior: Prior, max_width: int) -> list[Candidate]:
    """Candidates with their odds. Each is masked once found, so a later one may hold earlier ones."""
    rest = replace(depth, observed=depth.observed.copy(), expected=depth.expected.copy())
    found: list[Measured] = []
    margin = shoulder(depth)
    for _ in range(ROUNDS):
        taken = bytearray(len(rest))
        for start, end in _hits(rest, noise, max_width, CANDIDATE_Z):
            if taken.find(1, start, end) >= 0:
                continue
            start, end = _single_span(rest, *likeliest_span(rest, start, end), noise)
            found.append((_event(rest, start, end, noise), *rest.sums(start, end)))
            start, end = max(start - margin, 0), min(end + margin, len(rest))
            rest.observed[start:end] = rest.expected[start:end] = 0
            taken[start:end] = b"\1" * (end - start)
        if 1 not in taken:
            break
    return _with_odds(_joined(found, depth, noise), noise, prior, depth.bins.size)


def _ratio(depth: Depth, start: int, end: int) -> float:
    observed, expected = depth.sums(start, end)
    return observed / expected


def _single_span(depth: Depth, start: int, end: int, noise: Noise) -> tuple[int, int]:
    """Narrow a span that holds several levels down to one of them. Later rounds find the rest."""
    margin = shoulder(depth)
    while end - start > 4 * margin:
        ratio, whole = _ratio(depth, start, end), depth.part(start, end)
        level = whole.at_level(max(ratio, MIN_LEVEL))
        inner = _hits(
            level.without([(0, margin), (len(level) - margin, len(level))]),
            noise,
            len(level) // 2,
            INNER_Z,
        )
        if not inner or max(ratio, inner_ratio := _ratio(whole, *inner[0])) < MIN_LEVEL:
            break
        low, high = likeliest_span(level, *inner[0])
        if (inner_ratio > ratio) == (ratio > 1):  # further from normal than the rest
            return start + low, start + high
        flanks = (0, low), (high, len(whole))
        side = whole.part(*max(flanks, key=lambda span: abs(z_score(*whole.sums(*span), 0))))
        if not side.expected.any():
            break
        offset = depth.bins.boundary(side.region.start)
        start, end = (offset + boundary for boundary in likeliest_span(side, 0, len(side)))
    return start, end


def _event(depth: Depth, start: int, end: int, noise: Noise) -> Candidate:
    usable = start + np.flatnonzero(depth.expected[start:end] > 0)
    middle, ratio = int(usable[usable.size // 2]), _ratio(depth, start, end)
    reach, inflation = min(usable.size + 10, 200), float(noise.inflation(5))
    # An end is sought near where it is: between levels, far boundaries may fit better but mean another event.
    left, right = min(start + reach, middle), max(end - reach, middle + 1)
    first = end_toward(depth, left, max(start - reach // 2, 0), ratio, 1, inflation)
    last = end_toward(depth, right, min(end + reach // 2, len(depth)), ratio, 1, inflation)
    return Candidate(first, last, ratio, width=usable.size)


def _joined(found: list[Measured], depth: Depth, noise: Noise) -> list[Measured]:
    """Candidates in order of start, those that touch and have one level made one."""
    joined: list[Measured] = []
    for event, observed, expected in sorted(found, key=lambda row: (row[0].start, -row[0].end)):
        if joined and joined[-1][0].end < event.end:
            left, left_observed, left_expected = joined[-1]
            gap = np.count_nonzero(depth.expected[left.end : event.start])
            error = np.hypot(
                ratio_error(left.ratio, left_expected, float(noise.at(left.width))),
                ratio_error(event.ratio, expected, float(noise.at(event.width))),
            )
            same_way = (left.ratio > 1) == (event.ratio > 1)
            alike = same_way and abs(left.ratio - event.ratio) < CANDIDATE_Z * error
            if (
                alike
                and gap <= max(2 * SHOULDER_BASES // depth.bins.size, 1)
                and event.start - left.end <= left.width
            ):
                joined.pop()
                observed, expected = observed + left_observed, expected + left_expected
                event = Candidate(left.first, event.last, observed / expected, width=left.width + event.width)
        joined.append((event, observed, expected))
    return joined


def _with_odds(found: list[Measured], noise: Noise, prior: Prior, bin_size: int) -> list[Candidate]:
    """Judge each candidate against the likely event that holds it, or else against normal."""
    events: list[Candidate] = []
    holders: list[Candidate] = []
    for event, _, expected in found:
        holders = [holder for holder in holders if holder.holds(event)]
        background = holders[-1].ratio if holders else 1.0
        events.append(weighed(event, expected, background, noise, prior, bin_size))
        if events[-1].log_odds > HOLDER_LOG_ODDS:
            holders.append(events[-1])
    return events


def weighed(
    event: Candidate, expected: float, background: float, noise: Noise, prior: Prior, bin_size: int
) -> Candidate:
    """With its error, and its odds against the level `background`."""
    background, variance = max(background, MIN_RATIO), float(noise.at(event.width))
    fragments = expected * float(level_weight(background))
    log_odds = prior.log_bayes_factor(fragments * event.ratio, fragments * background, variance)
    log_odds += log_prior(event.width, bin_size) + event.first.log_choices + event.last.log_choices
    error = ratio_error(event.ratio, expected, variance)
    return replace(event, background=background, log_odds=log_odds, error=error)
