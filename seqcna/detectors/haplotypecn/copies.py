"""Fractional copies of each allele and each haplotype."""

import numpy as np

from seqcna.detectors.haplotypecn.states import ALLELE


def allele_copies(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """One copy at the AB centre, in steps of the larger distance to a homozygous centre. May be below 0."""
    middle = centres[:, 1]
    step = np.maximum(np.abs(centres[:, 0] - middle), np.abs(centres[:, 2] - middle))
    return np.asarray(1 + (points - middle) / np.maximum(step, 1e-3))


def haplotype_copies(
    alleles: np.ndarray, states: np.ndarray, expected: np.ndarray, normal: int
) -> np.ndarray:
    """Each haplotype has the copies of its allele. `expected` has the copies that its state stands for.

    Where both carry one allele, what the total leaves over goes to the one that is aberrant, or else to both.
    """
    total = alleles.sum(0)
    if normal == 1:
        return np.array([total, total * 0])
    first, second = ALLELE.take(states, 1)
    aberrant = (expected != 1).astype(np.float32)
    shared = expected[0] + (total - expected.sum(0)) * (1 + aberrant[0] - aberrant[1]) / 2
    own = np.where(first == second, shared, np.where(first, alleles[1], alleles[0]))
    return np.array([own, total - own])


def not_negative(pairs: np.ndarray) -> np.ndarray:
    """Two rows with the same sum, as far as that allows."""
    return np.asarray(pairs.clip(0, np.maximum(pairs.sum(0), 0)))
