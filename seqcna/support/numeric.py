"""Small array recipes that several layers use."""

import numpy as np

MAD_TO_SD = 1.4826
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def runs(flags: np.ndarray) -> np.ndarray:
    """Rows of (start, end) for each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def coverage(spans: np.ndarray, size: int) -> np.ndarray:
    """How many of the (start, end) rows cover each of `size` places."""
    steps = np.zeros(size + 1, np.int32)
    spans = np.clip(spans, 0, size).astype(np.int64).reshape(-1, 2)
    np.add.at(steps, spans[:, 0], 1)
    np.add.at(steps, spans[:, 1], -1)
    return np.cumsum(steps[:-1], dtype=np.int32)


def touches(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each row of (start, end) shares a base with one of `others`, which are sorted and disjoint."""
    return others[:, 1].searchsorted(spans[:, 0], "right") < others[:, 0].searchsorted(spans[:, 1])


def appended(earlier: np.ndarray | None, place: int, values: np.ndarray, filling: float) -> np.ndarray:
    """The `values` from `place` on, after any `earlier` ones and as much `filling` as it takes."""
    earlier = values[:0] if earlier is None else earlier[:place]
    return np.concatenate([earlier, np.full(place - earlier.size, filling, values.dtype), values])


def prefix_sums(values: np.ndarray) -> np.ndarray:
    """sums[end] - sums[start] is the sum of values[start:end]."""
    sums = np.zeros(values.size + 1)
    np.cumsum(values, dtype=np.float64, out=sums[1:])
    return sums


def smoothed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Convolution with an odd number of centred weights, taking zeros beyond the ends."""
    full = np.convolve(values, weights.astype(np.result_type(values, np.float32)))
    reach = weights.size // 2
    return full[reach : reach + values.size]


def gaussian(sigma: float) -> np.ndarray:
    """Gaussian weights out to three deviations, which add up to 1."""
    # Importing scipy.signal for its window would add over 0.3 CPU s, and a small call takes about 2.
    reach = int(3 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return weights / weights.sum()


def quotient(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """Divide where the denominator is positive, and give `otherwise` elsewhere."""
    result = np.full(numerator.shape, otherwise, np.result_type(numerator, np.float32))
    return np.divide(numerator, denominator, out=result, where=denominator > 0)


def robust_sd(deviations: np.ndarray) -> float:
    """The standard deviation, from the median absolute value of deviations from a known centre."""
    return MAD_TO_SD * median(np.abs(deviations)) if deviations.size else 0.0


def median(values: np.ndarray) -> float:
    """As numpy's, which selects three ranks at once and so misses its own vector instructions."""
    middle = values.size // 2
    ordered = np.partition(values, middle, axis=None)
    if np.isnan(ordered[middle:].max()):
        return np.nan
    return float(ordered[middle] if values.size % 2 else (ordered[:middle].max() + ordered[middle]) / 2)


def thinned(values: np.ndarray, most: int = 40_000) -> np.ndarray:
    """Evenly spaced values, enough for a quantile."""
    return values[:: values.size // most + 1]


def running_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Means over `reach` values on each side, taking zeros beyond the ends. Zeros stay exact."""
    width = 2 * reach + 1
    if width < 20:
        return smoothed(values, np.full(width, 1 / width))
    sums = np.pad(prefix_sums(values), reach, "edge")
    return ((sums[width:] - sums[:-width]) / width).astype(np.float32)


def name_hashes(names: np.ndarray) -> np.ndarray:
    """Hash fixed-width bytes to 64 bits. Words are taken from the last, so that padding changes nothing."""
    width = -(-names.itemsize // 8)
    words = np.ascontiguousarray(names, f"S{8 * width}").view(np.uint64).reshape(-1, width)
    keys = np.zeros(names.size, np.uint64)
    for word in words.T[::-1]:
        keys ^= word
        for _ in range(2):
            keys *= _MIXER
            keys ^= keys >> np.uint64(32)
    return keys
