"""Six allelic states for a haplotype, 36 for a pair, and the eleven emission models that they share.

A haplotype's state is 2 x copies + allele, with copies 0, 1 or 2 (for any gain) and allele 0 for A, 1 for B.
A pair's state is 6 x the first's + the second's. A man's single X or Y is a pair whose second is lost.
"""

import numpy as np

NORMAL_LENGTH, ABERRANT_LENGTH = 1e8, 1e5  # the paper's D, in bases
_HAPLOTYPES = np.array(np.divmod(np.arange(36), 6))
COPIES, ALLELE = (each.astype(np.int8) for each in np.divmod(_HAPLOTYPES, 2))  # haplotypes by states
TOTAL = COPIES.sum(0, dtype=np.int8)

# Copies of A and B in the paper's M0 to M10.
MODELS = ((3, 0), (2, 0), (2, 1), (2, 2), (1, 0), (1, 1), (1, 2), (0, 0), (0, 1), (0, 2), (0, 3))
AA, AB, BB, ONLY_A, ONLY_B = 1, 5, 9, 4, 8
GENOTYPES = [AA, AB, BB]
NORMAL_MODELS = {2: GENOTYPES, 1: [ONLY_A, ONLY_B]}
_B_COPIES = (COPIES * ALLELE).sum(0)
MODEL = np.array(
    [MODELS.index((min(a, 3), min(b, 3))) for a, b in zip(TOTAL - _B_COPIES, _B_COPIES, strict=True)], np.int8
)
# Tables of densities have a twelfth row, since AB and BA differ where only some cells have a change.
BA = len(MODELS)
DENSITY_ROW = np.where((MODEL == AB) & (ALLELE[0] == 1), BA, MODEL)


def pair(
    copies1: np.ndarray | int, allele1: np.ndarray, copies2: np.ndarray | int, allele2: np.ndarray
) -> np.ndarray:
    return np.asarray(6 * (2 * copies1 + allele1) + 2 * copies2 + allele2, np.uint8)


def as_normal(states: np.ndarray, normal: int) -> np.ndarray:
    """The same alleles at normal copies. A lost haplotype's allele was never seen: it takes the other's."""
    first, second = ALLELE
    first = np.where(COPIES[0] == 0, second, first)
    second = np.where(COPIES[1] == 0, first, second)
    return pair(1, first, normal - 1, second)[states]


def seed_models(genotype: np.ndarray, normal: int) -> np.ndarray:
    """The model of each called genotype, and -1 for no call."""
    return np.array([*GENOTYPES, -1] if normal == 2 else [ONLY_A, -1, ONLY_B, -1], np.int8)[genotype]


def copy_transitions(steps: np.ndarray) -> np.ndarray:
    """Log probabilities, as steps by copies before by copies after. Loss and gain never touch."""
    table = np.full((steps.size, 3, 3), -np.inf, np.float32)
    table[:, 1, 1] = -steps / NORMAL_LENGTH
    table[:, 1, 0] = table[:, 1, 2] = np.log(-np.expm1(-steps / NORMAL_LENGTH) / 2)
    table[:, 0, 0] = table[:, 2, 2] = -steps / ABERRANT_LENGTH
    table[:, 0, 1] = table[:, 2, 1] = np.log(-np.expm1(-steps / ABERRANT_LENGTH))
    return table
