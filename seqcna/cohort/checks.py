"""Figures by which to judge each site. None of them changes a genotype."""

import math
from collections.abc import Collection

import numpy as np

from seqcna.model import Pedigree
from seqcna.model.genotypes import UNKNOWN, Genotypes
from seqcna.stats.origin import givers

LEAST_PEOPLE = 5  # for Hardy-Weinberg's rule to be tested


def site_checks(
    genotypes: Genotypes, pedigree: Pedigree, unrelated: Collection[str]
) -> dict[str, np.ndarray]:
    """The columns of sites.tsv. NaN is missing."""
    columns = [index for index, sample in enumerate(genotypes.samples) if sample in unrelated]
    is_known, changes = genotypes.copies != UNKNOWN, genotypes.changes
    people = is_known[:, columns].sum(axis=1)
    is_tested = is_known & (genotypes.normal_copies == 2) & ~genotypes.alleles[1]
    trios, errors = _mendel(genotypes, pedigree)
    with np.errstate(invalid="ignore"):
        return {
            "call_rate": is_known.sum(axis=1) / (genotypes.normal_copies > 0).sum(axis=1),
            "unrelated": people,
            "loss_frequency": (changes[:, columns] < 0).sum(axis=1) / people,
            "gain_frequency": (changes[:, columns] > 0).sum(axis=1) / people,
            "hardy_weinberg_p": np.array(
                [
                    hardy_weinberg(copies[tested])
                    for copies, tested in zip(
                        genotypes.copies[:, columns], is_tested[:, columns], strict=True
                    )
                ]
            ),
            "trios": trios,
            "mendelian_errors": errors,
        }


def _mendel(genotypes: Genotypes, pedigree: Pedigree) -> tuple[np.ndarray, np.ndarray]:
    """The children who could be checked at each site, and those whose copies their parents cannot give."""
    column = {sample: index for index, sample in enumerate(genotypes.samples)}
    copies = genotypes.copies.astype(int)
    normal = genotypes.normal_copies.astype(int)
    changes = genotypes.changes
    trios, errors = np.zeros((2, len(genotypes.sites)), int)
    # A haplotype has no copy, or several, only if somebody shows such an allele.
    fewest = np.where((changes < 0).any(axis=1), 0, 1)
    most = np.where((changes > 0).any(axis=1), copies.max(initial=1), 1)
    for child, at in column.items():
        parents = {role: column[name] for role, name in pedigree.parents(child).items() if name in column}
        if len(parents) < 2:
            continue
        low, high = np.zeros((2, trios.size), int)
        is_checked = (copies[:, at] != UNKNOWN) & (normal[:, at] <= 2)
        roles = [
            givers(genotypes.genome, site.chrom, own)
            for site, own in zip(genotypes.sites, normal[:, at].tolist(), strict=True)
        ]
        for role, parent in parents.items():
            gives, own = np.array([role in each for each in roles], bool), copies[:, parent]
            is_single = normal[:, parent] == 1
            low += gives * np.where(is_single, own, np.maximum(fewest, own - most))
            high += gives * np.where(is_single, own, np.minimum(most, own - fewest))
            is_checked &= ~gives | (own != UNKNOWN)
        trios += is_checked
        errors += is_checked & ((copies[:, at] < low) | (copies[:, at] > high))
    return trios, errors


def hardy_weinberg(copies: np.ndarray) -> float:
    """The p-value of diploids' copy numbers: exact for two alleles, and else by chi-square."""
    if copies.size < LEAST_PEOPLE:
        return math.nan
    if copies.max() <= 2 or (copies.min() >= 2 and copies.max() <= 4):
        doses = np.abs(copies - 2)
        return _exact(int((doses == 1).sum()), int(doses.sum()), copies.size)
    return _multiallelic(np.bincount(copies))


def _exact(heterozygotes: int, alleles: int, people: int) -> float:
    """Wigginton et al. 2005: the chance of all counts of heterozygotes that are no likelier than this."""
    rare = min(alleles, 2 * people - alleles)
    counts = np.arange(rare % 2, rare + 1, 2)
    rare_pairs = (rare - counts[:-1]) / 2
    steps = 4 * rare_pairs * (people - counts[:-1] - rare_pairs) / ((counts[:-1] + 2) * (counts[:-1] + 1))
    logs = np.r_[0, np.cumsum(np.log(steps))]
    chances = np.exp(logs - logs.max())
    return float(chances[logs <= logs[heterozygotes // 2] + 1e-9].sum() / chances.sum())


def _multiallelic(people: np.ndarray) -> float:
    """The haplotypes' frequencies are fitted by EM. NaN where they leave no freedom."""
    from scipy.special import chdtrc

    shares = np.full(people.size, 1 / people.size)
    for _ in range(200):
        weights = people / np.maximum(np.convolve(shares, shares)[: people.size], 1e-300)
        shares *= np.correlate(np.pad(weights, (0, people.size - 1)), shares, "valid") / people.sum()
    expected = people.sum() * np.convolve(shares, shares)
    freedom = np.count_nonzero(expected > 0.5) - np.count_nonzero(2 * people.sum() * shares > 0.5)
    seen = np.flatnonzero(people)
    deviance = 2 * people[seen] @ np.log(people[seen] / expected[seen])
    return float(chdtrc(freedom, max(deviance, 0))) if freedom > 0 else math.nan
