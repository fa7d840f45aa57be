"""Which level of a sample's total signal stands for two copies."""

import numpy as np

from seqcna.support.numeric import robust_sd

STEPS = 10  # of a mean shift, which settles in fewer


def from_depth_alone(ratios: np.ndarray) -> float:
    """Of the common levels among windows' depths, the one nearest to the median.

    The median alone falls between levels, and the commonest level of a tumour is often a gain or a loss.
    """
    if not ratios.any():
        return 0.0
    values = np.log(ratios[ratios > 0.1 * np.quantile(ratios[ratios > 0], 0.6)])  # without gaps
    width = max(robust_sd(np.diff(values)) / np.sqrt(2), 0.03)
    grid = np.linspace(np.quantile(values, 0.05), np.quantile(values, 0.95), 201)
    distances = np.subtract.outer(grid, values, dtype=np.float32) / np.float32(width)
    squares = np.minimum(distances**2, 100)  # or the exponential gives subnormal numbers, which are slow
    density = np.exp(np.float32(-0.5) * squares).sum(axis=1)
    padded = np.pad(density, 1)
    peaks = grid[(density >= padded[:-2]) & (density >= padded[2:]) & (density >= density.max() / 3)]
    peak = peaks[np.argmin(np.abs(peaks - np.median(values)))]
    return float(np.exp(values[np.abs(values - peak) <= 2.5 * width]).mean())


def from_balanced_blocks(levels: np.ndarray, reach: float) -> np.floating:
    """The lowest log2 that many blocks share within `reach`: balanced alleles mean two copies or four."""
    centre: np.floating = np.nanquantile(levels, 0.3, method="nearest")
    for _ in range(STEPS):
        centre = np.quantile(levels[np.abs(levels - centre) <= reach], 0.5, method="nearest")
    return centre


def refined(levels: np.ndarray, reach: float) -> float:
    """The commonest log2 near 0 among long stretches, which faint events pull less than they do a mean."""
    centre = 0.0
    for _ in range(STEPS):
        near = levels[np.abs(levels - centre) <= reach]
        centre = float(near.mean()) if near.size else centre
    return centre
