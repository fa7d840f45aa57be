"""Fractional copies of each allele and each haplotype."""

import numpy as np

from seqcna.detectors.haplotypecn.states import ALLELE


def allele_copies(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Give allele copies: one at the AB centre, in steps of the larger distance to a homozygous centre.

    They may be below 0.
    """
    middle = centres[:, 1]
    step = np.maximum(np.abs(centres[:, 0] - middle), np.abs(centres[:, 2] - middle))
    return np.asarray(1 + (points - middle) / np.maximum(step, 1e-3))


def polar_copies(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The share of B placed between the genotypes' shares, and the total against theirs at that share.

    Unlike steps from the AB centre, this finds no copies of an absent allele where the genotypes differ in
    brightness, as they do on X.
    """
    total, totals = points.sum(0), centres.sum(0)
    aa, ab, bb = centres[1] / totals
    offset = points[1] / np.maximum(total, 1e-9) - ab
    lean = offset / np.maximum(np.where(offset < 0, ab - aa, bb - ab), 1e-3)
    usual = totals[1] + np.abs(lean).clip(max=1) * (np.where(offset < 0, totals[0], totals[2]) - totals[1])
    return np.array([1 - lean, 1 + lean]) * (total / usual)


def pooled(by_haplotype: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Copies of A and B along one call, from each haplotype's mean, which is far steadier than a marker."""
    known = np.isfinite(by_haplotype).all(0)
    if not known.any():
        return by_haplotype
    means = not_negative(by_haplotype[:, known].mean(1))
    b = means @ ALLELE.take(states, 1)
    return np.where(known, [means.sum() - b, b], np.nan)


def haplotype_copies(
    alleles: np.ndarray, states: np.ndarray, expected: np.ndarray, normal: int
) -> np.ndarray:
    """Give each haplotype the copies of its allele. `expected` has those that its state stands for.

    Where both carry one allele, what the total leaves over goes to the one that is aberrant, or else to both.
    """
    total = alleles.sum(0)
    if normal == 1:
        return np.array([total, total * 0])  # both are NaN where the signal is missing
    first, second = ALLELE.take(states, 1)
    aberrant = (expected != 1).astype(np.float32)
    shared = expected[0] + (total - expected.sum(0)) * (1 + aberrant[0] - aberrant[1]) / 2
    own = np.where(first == second, shared, np.where(first, alleles[1], alleles[0]))
    return np.array([own, total - own])


def not_negative(pairs: np.ndarray) -> np.ndarray:
    """Raise negative copies to 0, keeping the sum of the two rows as far as that allows."""
    return np.asarray(pairs.clip(0, np.maximum(pairs.sum(0), 0)))
