"""A library's GC and mappability curves, and the noise that is left in partly mappable bins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqcna.model.depth import block_sums
from seqcna.normalise.depth.coverage import Coverage
from seqcna.normalise.depth.territory import Stretch
from seqcna.support.numeric import gaussian, quotient, smoothed

CLASSES = 101  # percentages
BLOCK = 200  # bins that share a free level in the fit, so that CNVs and waves do not bend the curves
MAX_BLOCKS = 10_000  # for speed; they give each common class a million fragments
ROUNDS = 6  # of backfitting, which has settled by then
PRIOR_FRAGMENTS = 1000  # they give a class to 3%; one with fewer follows its neighbours
# Assumed: a thinly supported curve errs by half of its log; 3,000 fragments give 2%.
CURVE_DOUBT, SURE_FRAGMENTS = 0.5, 3000
MAX_SHIFT = 100  # bases: half of the longest k of tracks for short reads
SHIFT_BINS, LEAST_SHIFT_BINS = 200_000, 200  # bins to look at, and partly mappable ones needed
NOISE_WINDOW = 5  # bins over which mapping errors go together: a fragment's length


@dataclass(frozen=True, eq=False)
class Bias:
    """Relative depth by GC and by mappability, and the extra relative variance of each class."""

    window: np.ndarray
    shifted_window: np.ndarray
    gc: np.ndarray
    mappability: np.ndarray
    gc_variance: np.ndarray
    mappability_variance: np.ndarray

    def along(self, stretch: Stretch) -> "Curves":
        return Curves(self, *_classes(stretch, self.window, self.shifted_window))


@dataclass(frozen=True, eq=False)
class Curves:
    """A library's bias in each bin of a stretch, looked up when asked for."""

    bias: Bias
    gc: np.ndarray
    mappable: np.ndarray

    @property
    def depth(self) -> np.ndarray:
        return self.bias.gc[self.gc] * self.bias.mappability[self.mappable]

    @property
    def variance(self) -> np.ndarray:
        return self.bias.gc_variance[self.gc] + self.bias.mappability_variance[self.mappable]


def _window(length: float, shift: float = 0.0) -> np.ndarray:
    """The share of a fragment of `length` bins in each bin around its middle, `shift` bins earlier."""
    reach = int(length / 2 + shift + 1)
    window = np.clip(length / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1) - shift), 0, 1)
    return window / window.sum()


def _score_shift(coverages: Sequence[Coverage], length: float) -> float:
    """The bins by which a track's scores precede the depth that they describe.

    A k-mer's score stands at its first base, and a track does not say its k. Other tracks are centred.
    """
    part = max(coverages, key=lambda each: each.observed.size)
    mappable, usable = part.stretch.mappable[:SHIFT_BINS], part.usable[:SHIFT_BINS]
    if length < 1 or np.count_nonzero(usable & (mappable < 100)) < LEAST_SHIFT_BINS:
        return 0.0
    observed = part.observed[:SHIFT_BINS][usable]
    observed = np.minimum(observed, 3 * observed.mean() + 5)
    shifts = np.linspace(0, MAX_SHIFT / part.stretch.bins.size, 5)
    fits = [
        np.corrcoef(observed, smoothed(mappable, _window(length, shift))[usable])[0, 1] for shift in shifts
    ]
    return float(shifts[np.argmax(fits)])


def _classes(
    stretch: Stretch, window: np.ndarray, shifted_window: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The GC and mappable percentages of a fragment that is centred in each bin."""
    mappable = np.rint(smoothed(stretch.mappable, shifted_window)).astype(np.uint8)
    if stretch.gc is None:
        return np.zeros_like(mappable), mappable
    known = stretch.gc <= 100
    gc = quotient(smoothed(stretch.gc * known, window), smoothed(known, window))
    return np.rint(gc).astype(np.uint8), mappable


def fit_bias(coverages: Sequence[Coverage], shapes: Sequence[np.ndarray], fragment_length: int) -> Bias:
    """A Poisson fit of observed = shape x block level x GC curve x mappability curve, by backfitting."""
    length = fragment_length / coverages[0].stretch.bins.size
    windows = _window(length), _window(length, _score_shift(coverages, length))
    observed, shape, gc, mappable = _sample(coverages, shapes, windows)
    curves = np.ones((2, CLASSES), np.float32)
    expected = shape.copy()
    for _ in range(ROUNDS):
        expected *= np.repeat(quotient(block_sums(observed, BLOCK), block_sums(expected, BLOCK)), BLOCK)
        bounded = np.minimum(observed, 3 * expected + 5)  # amplifications
        for curve, classes, sigma in zip(curves, (gc, mappable), (1.5, 4), strict=True):
            step = _step(
                np.bincount(classes, bounded, CLASSES), np.bincount(classes, expected, CLASSES), sigma
            )
            curve *= step
            expected *= step[classes]
    for curve, classes in zip(curves, (gc, mappable), strict=True):
        curve /= np.average(curve, weights=np.bincount(classes, shape, CLASSES))
    # Where the curve is far from 1 and rests on few fragments, it is in doubt by a share of its log.
    support = np.bincount(gc, expected, CLASSES)
    doubt = (CURVE_DOUBT * np.log(curves[0])) ** 2 * SURE_FRAGMENTS / (SURE_FRAGMENTS + support)
    variances = (NOISE_WINDOW * doubt).astype(np.float32), _extra_variance(observed, expected, mappable)
    return Bias(*windows, curves[0], curves[1], *variances)


def _sample(
    coverages: Sequence[Coverage], shapes: Sequence[np.ndarray], windows: tuple[np.ndarray, np.ndarray]
) -> list[np.ndarray]:
    """Observed, shape and classes in evenly spread whole blocks."""
    stride = sum(shape.size for shape in shapes) // (BLOCK * MAX_BLOCKS) + 1
    columns: list[list[np.ndarray]] = [[], [], [], []]
    for part, shape in zip(coverages, shapes, strict=True):
        arrays = (part.observed * (shape > 0), shape, *_classes(part.stretch, *windows))
        for column, values in zip(columns, arrays, strict=True):
            column.append(np.pad(values, (0, -values.size % BLOCK)).reshape(-1, BLOCK)[::stride].flatten())
    observed, shape, gc, mappable = map(np.concatenate, columns)
    return [observed, shape, gc.astype(np.intp), mappable.astype(np.intp)]


def _step(observed: np.ndarray, expected: np.ndarray, sigma: float) -> np.ndarray:
    """A correction by class: a parabola in logs, to carry the trend into rare classes; then local means."""
    offset = (np.arange(CLASSES) - np.average(np.arange(CLASSES), weights=expected + 1e-9)) / 20
    terms = np.array([np.ones(CLASSES), offset, offset**2])
    information = (terms * expected) @ terms.T + PRIOR_FRAGMENTS * np.eye(3)
    ratio = np.exp((np.linalg.solve(information, terms @ (observed - expected)) @ terms).clip(-1, 1))
    observed, trend, ratio = observed / ratio, ratio, np.ones(CLASSES)
    for width in (6 * sigma, sigma):
        weights = gaussian(width) * sigma * np.sqrt(2 * np.pi)
        ratio = (smoothed(observed, weights) + PRIOR_FRAGMENTS * ratio) / (
            smoothed(expected, weights) + PRIOR_FRAGMENTS
        )
    return (trend * ratio).astype(np.float32)


def _extra_variance(observed: np.ndarray, expected: np.ndarray, mappable: np.ndarray) -> np.ndarray:
    """By tenths of mappability: the variance beyond that of the commonest class, per bin."""
    found, wanted = block_sums(observed, NOISE_WINDOW), block_sums(expected, NOISE_WINDOW)
    tenths = (block_sums(mappable, NOISE_WINDOW) // (10 * NOISE_WINDOW)).astype(np.intp)
    excess = np.minimum((found - wanted) ** 2, wanted**2 + 25 * wanted) - wanted
    squares = np.bincount(tenths, wanted**2, 11)
    variance = quotient(np.bincount(tenths, excess, 11), squares)
    error = quotient(np.sqrt(np.bincount(tenths, excess**2, 11)), squares)
    extra = np.maximum(variance - error - variance[squares.argmax()], 0)
    return (NOISE_WINDOW * extra[np.arange(CLASSES) // 10]).astype(np.float32)
