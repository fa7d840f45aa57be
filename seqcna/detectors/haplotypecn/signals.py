"""A sample's two allele signals, and sums of them by emission model."""

import numpy as np

from seqcna.model import Alleles
from seqcna.support.kernels import kernel

MOST_COPIES = 16  # a wilder value would rule any mean


def plane(level: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Rows of A and B, from log2(copies / 2) and the share of B."""
    total = np.exp2(np.minimum(level + 1, np.float32(np.log2(MOST_COPIES))))
    return np.array([total * (1 - share), total * share], np.float32)


def derived(alleles: Alleles, rows: np.ndarray | slice) -> np.ndarray:
    """A and B in copies, from BAF and log2. An intensity-only probe is all A."""
    share = np.where(alleles.markers.polymorphic[rows], alleles.baf[rows], 0)
    return plane(alleles.log2[rows] / np.float32(alleles.log2_scale), share)


def intensities(alleles: Alleles, rows: np.ndarray) -> np.ndarray:
    """A and B as measured, each scaled to a mean of one copy; derived if the input has no such columns."""
    if alleles.counts is None:
        return derived(alleles, rows)
    some = slice(None, None, 1 + len(alleles.markers) // 20_000)
    counts = alleles.counts[some]
    used = alleles.markers.polymorphic[some] & np.isfinite(counts).all(1)
    if (autosomal := used & alleles.markers.autosomal[some]).any():
        used = autosomal
    if not counts[used].any(0).all():
        return derived(alleles, rows)
    return np.ascontiguousarray((alleles.counts[rows] / counts[used].mean(0, dtype=float)).T, np.float32)


@kernel
def accumulate(models: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """Add rows of values to `sums`, which is rows by models by markers. Model -1 and NaNs add nothing."""
    for row in range(len(values)):
        for at in range(models.size):
            if models[at] >= 0 and np.isfinite(values[row, at]):
                sums[row, models[at], at] += values[row, at]
