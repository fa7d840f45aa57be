"""Small events: windows of many widths, free of any coarser grid."""

from dataclasses import replace

import numpy as np

from seqcna.detectors.depth.ends import end_toward, likeliest_span
from seqcna.detectors.depth.events import Event, log_bayes_factor, log_prior
from seqcna.detectors.depth.noise import Noise, z_score
from seqcna.model import Depth
from seqcna.support.arrays import prefix_sums
from seqcna.support.kernels import kernel

CANDIDATE_Z = 4.0
INNER_Z = 4.5  # a candidate with such a window inside is more than one event
MIN_WIDTH = 3
SHOULDER = 3  # bins beside an event, whose fragments cross its ends
STEPS = 8  # positions per window width
ROUNDS = 4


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


def _hits(
    depth: Depth, start: int, end: int, noise: Noise, max_width: int, threshold: float, ratio: float = 1.0
) -> list[tuple[int, int]]:
    """Spans within [start, end) that depart from `ratio`, the strongest first. Widths count usable bins."""
    usable = start + np.flatnonzero(depth.expected[start:end] > 0)
    observed, expected = prefix_sums(depth.observed[usable]), prefix_sums(depth.expected[usable]) * ratio
    widths = np.unique(np.rint(MIN_WIDTH * 1.25 ** np.arange(60)).astype(np.int64))
    widths = widths[widths <= min(max_width, usable.size)]
    hits = [
        (-z, int(usable[first]), int(usable[first + width - 1]) + 1)
        for width, variance in zip(widths.tolist(), noise.at(widths).tolist(), strict=True)
        for first, z in best_windows(observed, expected, width, variance, threshold)
    ]
    return [(first, last) for _, first, last in sorted(hits)]


def find_events(depth: Depth, noise: Noise, max_width: int) -> list[Event]:
    """Candidates with their odds. Each is masked once found, so a later one may hold earlier ones."""
    rest = replace(depth, observed=depth.observed.copy(), expected=depth.expected.copy())
    found: list[tuple[Event, float, float]] = []
    for _ in range(ROUNDS):
        taken = bytearray(len(rest))
        for start, end in _hits(rest, 0, len(rest), noise, max_width, CANDIDATE_Z):
            if taken.find(1, start, end) >= 0:
                continue
            start, end = _single_span(rest, *likeliest_span(rest, start, end, 0, len(rest)), noise)
            found.append((_event(rest, start, end, noise), *rest.sums(start, end)))
            start, end = max(start - SHOULDER, 0), min(end + SHOULDER, len(rest))
            rest.observed[start:end] = rest.expected[start:end] = 0
            taken[start:end] = b"\1" * (end - start)
        if 1 not in taken:
            break
    return _with_odds(found, noise, depth.bin_size)


def _ratio(depth: Depth, start: int, end: int) -> float:
    observed, expected = depth.sums(start, end)
    return observed / expected


def _single_span(depth: Depth, start: int, end: int, noise: Noise) -> tuple[int, int]:
    """Narrow a span that holds several levels down to one of them. Later rounds find the rest."""
    while (ratio := _ratio(depth, start, end)) > 0 and end - start > 2 * (MIN_WIDTH + SHOULDER):
        inner = _hits(
            depth, start + SHOULDER, end - SHOULDER, noise, (end - start) // 2, INNER_Z, max(ratio, 0.1)
        )
        if not inner or ratio < 0.1 > _ratio(depth, *inner[0]):
            break
        low, high = _inner_span(depth, inner[0], start, end, ratio)
        if (_ratio(depth, *inner[0]) > ratio) == (ratio > 1):  # further from normal than the rest
            return low, high
        side = max((start, low), (high, end), key=lambda span: abs(z_score(*depth.sums(*span), 0)))
        if not depth.sums(*side)[1]:
            break
        start, end = likeliest_span(depth, *side, *side)
    return start, end


def _inner_span(depth: Depth, span: tuple[int, int], start: int, end: int, ratio: float) -> tuple[int, int]:
    """The likeliest span of an event inside another, whose level is `ratio`."""
    region = depth.region._replace(start=depth.position(start), end=depth.position(end))
    outer = Depth(region, depth.bin_size, depth.observed[start:end], depth.expected[start:end] * ratio)
    first, last = likeliest_span(outer, span[0] - start, span[1] - start, 0, end - start)
    return start + first, start + last


def _event(depth: Depth, start: int, end: int, noise: Noise) -> Event:
    usable = start + np.flatnonzero(depth.expected[start:end] > 0)
    middle, ratio = int(usable[usable.size // 2]), _ratio(depth, start, end)
    reach, inflation = min(usable.size + 10, 200), float(noise.inflation(5))
    # An end is sought near where it is: between levels, far boundaries may fit better but mean another event.
    left, right = min(start + reach, middle), max(end - reach, middle + 1)
    first = end_toward(depth, left, max(start - reach // 2, 0), ratio, 1, inflation)
    last = end_toward(depth, right, min(end + reach // 2, len(depth)), ratio, 1, inflation)
    return Event(first, last, ratio, width=usable.size)


def _with_odds(found: list[tuple[Event, float, float]], noise: Noise, bin_size: int) -> list[Event]:
    """Judge each candidate against the likely event that holds it, or else against normal."""
    events: list[Event] = []
    holders: list[Event] = []
    for event, observed, expected in sorted(found, key=lambda row: (row[0].start, -row[0].end)):
        holders = [holder for holder in holders if holder.holds(event)]
        background = max(holders[-1].ratio, 0.02) if holders else 1.0
        variance = float(noise.at(event.width))
        log_odds = log_bayes_factor(observed, expected * background, variance) + log_prior(
            event.width, bin_size
        )
        log_odds += event.first.log_choices + event.last.log_choices
        error = float(np.sqrt(max(event.ratio, 0.05) / expected + variance * event.ratio**2))
        events.append(replace(event, background=background, log_odds=log_odds, error=error))
        if log_odds > 2:
            holders.append(events[-1])
    return events
