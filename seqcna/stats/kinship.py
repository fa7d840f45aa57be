"""Who is related to whom, from genotypes alone.

The KING-robust coefficient of a pair needs no allele frequencies, so neither ancestry nor the rest of the
batch changes it: 0.5 for one person, 0.25 for parent and child, and 0 or less for strangers.
"""

from collections.abc import Mapping

import numpy as np

from seqcna.model import NO_CALL, Markers
from seqcna.support.numeric import quotient, thinned

MOST_MARKERS = 20_000
THIRD_DEGREE, DUPLICATE = 2**-4.5, 0.4


def kinship_rows(markers: Markers) -> np.ndarray:
    return thinned(np.flatnonzero(markers.autosomal & markers.polymorphic), MOST_MARKERS)


def kinship(genotypes: np.ndarray) -> np.ndarray:
    """For samples in rows: (both heterozygous - 2 x opposite homozygotes) / the two's heterozygotes."""
    shared, totals = np.zeros((2, len(genotypes), len(genotypes)), np.float32)
    for start in range(0, genotypes.shape[1], 4096):
        part = genotypes[:, start : start + 4096]
        aa, ab, bb, called = (
            flags.astype(np.float32) for flags in (part == 0, part == 1, part == 2, part != NO_CALL)
        )
        opposite = aa @ bb.T
        shared += ab @ ab.T - 2 * (opposite + opposite.T)
        totals += ab @ called.T
    return quotient(shared, totals + totals.T, otherwise=0.5)  # with nothing to compare, assume the worst


def relative_groups(genotypes: Mapping[str, np.ndarray]) -> dict[frozenset[str], list[str]]:
    """Each set of relatives, with the samples that have just that set; a sample is its own relative.

    Cousins count; with few markers, only those as close as can be told from chance.
    """
    samples, matrix = list(genotypes), np.array(list(genotypes.values()))
    close = kinship(matrix) > np.clip(3 / np.sqrt(max(matrix.shape[1], 1)), THIRD_DEGREE, 0.1)
    groups: dict[frozenset[str], list[str]] = {}
    for sample, row in zip(samples, close, strict=True):
        relatives = frozenset([sample, *(samples[at] for at in np.flatnonzero(row))])
        groups.setdefault(relatives, []).append(sample)
    return groups
