"""Which parent's copy an event changed, from the child's BAF and the parents' genotypes."""

import math
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from seqcna.model import NO_CALL, Alleles, Genome, Segment
from seqcna.stats.allele_levels import RAREST_ALLELE, heterozygous
from seqcna.stats.depth.prior import RARE_LENGTH

OTHER = {"father": "mother", "mother": "father"}
ROLE_OF_SEX = {"male": "father", "female": "mother"}
ORIGIN = math.log(100)  # log likelihood ratio that names a parent
GENOTYPE_ERROR = 0.003


class Origin(NamedTuple):
    """Whose copy was lost, gained or doubled, and whose alleles are in excess; empty if unknown."""

    parent: str = ""
    excess_parent: str = ""


def parent_of_origin(call: Segment, child: Alleles, parents: Mapping[str, Alleles]) -> Origin:
    """From the child's BAF and the parents' genotypes in the call, or from who gives this sex chromosome."""
    genome = child.markers.genome
    if len(roles := donors(call, genome)) == 1:
        return completed(call, parent=roles[0])
    rows = child.markers.between(call.chrom, call.start, call.end)
    used = np.isfinite(child.baf[rows] + child.heterozygous_sd[rows]) & child.markers.polymorphic[rows]
    indices = rows.start + np.flatnonzero(used)
    shares = {role: _haplotype_shares(call, role, genome) for role in OTHER}
    if not (shares["father"] and shares["mother"] and indices.size and genome.ploidy.autosomes == 2):
        return Origin()
    father, mother = (_gametes(parents.get(role), child, indices) for role in OTHER)
    paternal = _baf_likelihood(child, indices, shares["father"], father, mother)
    evidence = np.log(paternal / _baf_likelihood(child, indices, shares["mother"], mother, father)).sum()
    favoured = "father" if evidence > ORIGIN else "mother" if evidence < -ORIGIN else ""
    return completed(call, excess=favoured) if call.normal_copies == 2 else completed(call, parent=favoured)


def completed(call: Segment, parent: str = "", excess: str = "") -> Origin:
    """The origin, given either the parent whose copy changed or the one in excess."""
    if call.type == "imbalance":
        return Origin(parent, excess)
    known = parent or excess
    implied = OTHER.get(known, "") if call.type == "loss" else known
    in_excess = implied if call.normal_copies == 2 else ""
    return Origin(parent or implied, excess or in_excess)


def germline_genotypes(person: Alleles, rows: slice) -> np.ndarray:
    """Give the genotypes without homozygotes that BAF denies, as a mosaic or a gain makes false ones."""
    called = person.genotype[rows]
    doubtful = heterozygous(person, rows) & (called != 1)
    return np.where(doubtful, np.int8(NO_CALL), called)


def givers(genome: Genome, chrom: str, normal_copies: int) -> tuple[str, ...]:
    """The roles that give a copy to a child who normally has so many here."""
    role, with_y = genome.role(chrom), ROLE_OF_SEX[genome.ploidy.heterogametic]
    if role == "Y" and normal_copies < max(genome.ploidy.autosomes, 2):
        return (with_y,)
    return (OTHER[with_y],) if role == "X" and normal_copies == 1 else tuple(OTHER)


def donors(call: Segment, genome: Genome) -> tuple[str, ...]:
    """The roles whose copy the event can have changed. The second X of an XXY man may be his father's."""
    if call.type == "gain" and call.length > RARE_LENGTH and genome.role(call.chrom) == "X":
        return tuple(OTHER)
    return givers(genome, call.chrom, call.normal_copies)


def _haplotype_shares(call: Segment, favoured: str, genome: Genome) -> tuple[float, float] | None:
    """Shares of all copies: the favoured parent's haplotype, and an extra copy that may be its homologue."""
    if call.normal_copies == 1:
        if not call.copy_number > 1:
            return None
        usual = 1 / call.copy_number
        return (
            (1 - usual, 0.0) if favoured == ROLE_OF_SEX[genome.ploidy.heterogametic] else (usual, 1 - usual)
        )
    if call.carrier_copies == (0,):  # both parents' copies are lost alike
        return None
    if call.type == "loss":
        return (min(1 / call.copy_number, 1.0), 0.0) if call.copy_number >= 0.5 else None
    if call.type == "gain" and call.copy_number > 2:
        return 1 / call.copy_number, 1 - 2 / call.copy_number
    if call.type == "cnloh" and call.cell_fraction > 0:
        return (1 + call.cell_fraction) / 2, 0.0
    return (0.5 + call.baf_shift, 0.0) if call.baf_shift > 0 else None


def _gametes(parent: Alleles | None, child: Alleles, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probability that a haplotype of this parent carries B, and that the parent is heterozygous."""
    frequency = np.nan_to_num(child.b_frequency[indices].astype(float), nan=0.5).clip(
        RAREST_ALLELE, 1 - RAREST_ALLELE
    )
    genotype = np.full(indices.size, NO_CALL) if parent is None else parent.genotype[indices]
    unknown = genotype == NO_CALL
    return (
        np.where(unknown, frequency, (genotype / 2).clip(GENOTYPE_ERROR, 1 - GENOTYPE_ERROR)),
        np.where(unknown, 2 * frequency * (1 - frequency), genotype == 1),
    )


def _baf_likelihood(
    child: Alleles,
    indices: np.ndarray,
    shares: tuple[float, float],
    favoured: tuple[np.ndarray, np.ndarray],
    other: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    main, extra = shares
    baf, mixed_sd, pure_sd = child.baf[indices], child.heterozygous_sd[indices], child.homozygous_sd[indices]
    # The extra copy is the other homologue half of the time, which shows only in a heterozygous parent.
    unlike = favoured[1] / 4
    total = np.full(indices.size, 1e-3)
    for first, second, third in product((0, 1), repeat=3):
        chance = unlike if first != second else (favoured[0] if first else 1 - favoured[0]) - unlike
        mean = main * first + extra * second + (1 - main - extra) * third
        variance = pure_sd**2 + 4 * mean * (1 - mean) * (mixed_sd**2 - pure_sd**2) + 1e-5
        density = (1 + (baf - mean) ** 2 / (7 * variance)) ** -4 / np.sqrt(variance)  # Student's t
        total += chance * (other[0] if third else 1 - other[0]) * np.nan_to_num(density)
    return total
