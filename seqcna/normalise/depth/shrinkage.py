"""Shrinking the normals' summed depth toward what GC and mappability predict, scale by scale.

The ratio is split into bands of doubling width. Each band keeps signal / (signal + noise) of itself,
a Wiener filter whose signal is measured from the pool. So few normals give a smooth effect, and many a
sharp one.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from seqcna.support.numeric import quotient

BANDS = 11  # the last holds all that is wider than about 2,000 bins
SURE = 16  # squared z beyond which a deviation is kept, whatever is typical of its band
SAMPLE_BINS = 100_000  # per stretch, for speed


def _blurred(values: np.ndarray, band: int) -> np.ndarray:
    step = 1 << band
    result = 2 * values
    result[step:] += values[:-step]
    result[:-step] += values[step:]
    result /= 4
    return result


@cache
def _noise_gains() -> np.ndarray:
    """The variance of each band of white noise with variance 1."""
    response = np.zeros(4 << BANDS)
    response[response.size // 2] = 1
    gains = []
    for band in range(BANDS):
        smoother = _blurred(response, band) if band < BANDS - 1 else np.zeros_like(response)
        gains.append(np.square(response - smoother).sum())
        response = smoother
    return np.array(gains)


def _bands(observed: np.ndarray, expected: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each band of observed / expected - 1, with the local expected count that sets its noise."""
    excess = observed - expected
    finer = quotient(excess, expected)
    for band in range(BANDS - 1):
        present = expected > 0
        excess, expected = _blurred(excess, band), _blurred(expected, band)
        coarser = quotient(excess, expected)
        yield (finer - coarser) * present, expected
        finer = coarser
    yield finer, expected


def fit_signal(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The variance of the shared effect in each band, from observed and expected counts."""
    totals = np.zeros((2, BANDS))
    for observed, expected in pairs:
        usable = np.flatnonzero(expected)
        if not usable.size:
            continue
        first = usable[max(usable.size - SAMPLE_BINS, 0) // 2]
        observed, expected = (values[first : first + SAMPLE_BINS] for values in (observed, expected))
        good = expected >= 0.5 * np.median(expected[expected > 0])
        for band, (detail, count) in enumerate(_bands(observed, expected)):
            squares = np.square(detail[good])
            bounded = np.minimum(squares, SURE * squares.mean())
            totals[:, band] += (bounded - _noise_gains()[band] / count[good]).sum(), squares.size
    return np.maximum(totals[0], 0) / np.maximum(totals[1], 1)


def prior_variance(signal: np.ndarray) -> float:
    """The effect's variance at the scale of small events, as that of white noise in each bin."""
    return max(float((signal / _noise_gains())[:6].max()), 1e-3)


def shrunk_effect(observed: np.ndarray, expected: np.ndarray, signal: np.ndarray) -> np.ndarray:
    effect = np.ones(observed.size, np.float32)
    for band, (detail, count) in enumerate(_bands(observed, expected)):
        precision = count / np.float32(_noise_gains()[band])
        size = np.abs(detail)  # a high count brings its own variance
        strength = np.maximum(np.float32(signal[band]), size * size - quotient(SURE * (1 + size), precision))
        strength *= precision
        effect += detail * strength / (strength + 1)
    return effect
