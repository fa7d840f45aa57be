"""The prior of a trio's copy numbers."""

from collections import defaultdict
from functools import cache
from itertools import product
from math import prod

import numpy as np

MOST_COPIES = 4
# Where one haplotype of a family carries a CNV, another often does, as most CNVs are polymorphisms.
CARRIER_FREQUENCY = 0.02
VARIANTS = {0: CARRIER_FREQUENCY, 2: CARRIER_FREQUENCY, 3: CARRIER_FREQUENCY / 100}
HAPLOTYPES = {1: 1 - sum(VARIANTS.values()), **VARIANTS}


@cache
def trio_prior(
    normal_copies: tuple[int, ...], donors: tuple[str, ...], de_novo_rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of child, father and mother in each state, the normal one first, and each state's weight.

    The weights of the states in which a parent has lost one of two copies add up to about 1.
    `donors` are the roles that give the child a copy here.
    Someone with no normal copies is not observed, and has 0 in every state.
    """
    child, father, mother = normal_copies
    sides = (
        _parent(normal, child > 0 and role in donors, de_novo_rate).items()
        for role, normal in (("father", father), ("mother", mother))
    )
    weights: dict[tuple[int, ...], float] = defaultdict(float, {normal_copies: 0.0})
    for ((his, paternal), one), ((hers, maternal), other) in product(*sides):
        weights[min(paternal + maternal, MOST_COPIES), his, hers] += one * other
    return np.array(list(weights)), np.array(list(weights.values())) / (2 * CARRIER_FREQUENCY)


def _parent(normal: int, is_donor: bool, de_novo_rate: float) -> dict[tuple[int, int], float]:
    """Probability of a parent's own copies together with the copies passed on."""
    result: dict[tuple[int, int], float] = defaultdict(float)
    changes = {new: de_novo_rate * share for new, share in (VARIANTS | {1: CARRIER_FREQUENCY}).items()}
    for haplotypes in product(HAPLOTYPES, repeat=max(normal, 1)):
        own = min(sum(haplotypes), MOST_COPIES) if normal else 0
        chance = prod(HAPLOTYPES[each] for each in haplotypes)
        # All orders are enumerated, so the first haplotype is a fair draw.
        for passed, share in [(haplotypes[0], 1 - sum(changes.values())), *changes.items()]:
            result[own, passed if is_donor else 0] += chance * share
    return result
