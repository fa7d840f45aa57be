"""What the log2 and the unphased BAF of a run of markers say about its copies."""

import math
from typing import NamedTuple

import numpy as np

from seqcna.model import Alleles, Markers, Segment

LEVEL_DOUBT = 0.25  # relative error of the log2 that a BAF shift predicts
RAREST_ALLELE = 0.02  # a sample need not come from the population that gave the frequencies
# Of called markers. Wrong calls give under a hundredth, and an array of rare variants a twentieth.
LEAST_HETEROZYGOSITY, LEAST_CALLED = 0.01, 500
BALANCED_Z = 4.0
TYPE_MARGIN = 4.0  # chi-square by which the best type must beat the next


class Shift(NamedTuple):
    """Distance of the heterozygous bands from 0.5, NaN with no heterozygotes, and its z against none."""

    size: float
    z: float


class OneCopyChange(NamedTuple):
    """The loss, swap or gain of one copy in some cells. `copies` is the mean over all cells."""

    type: str
    copies: float
    cell_fraction: float


def stated_frequencies(markers: Markers) -> np.ndarray:
    """Give the markers' own frequencies of B as float32, and 0.5 where they have none."""
    known = np.full(len(markers), np.nan) if markers.b_frequency is None else markers.b_frequency
    return np.nan_to_num(known, nan=0.5).astype(np.float32)


def b_frequencies(alleles: Alleles, rows: slice | np.ndarray) -> np.ndarray:
    """Give the population's frequencies of B as float32: 0.5 where unknown, and never quite 0 or 1."""
    frequency = np.nan_to_num(alleles.b_frequency[rows].astype(np.float32), copy=False, nan=0.5)
    return frequency.clip(RAREST_ALLELE, 1 - RAREST_ALLELE)


def heterozygous(alleles: Alleles, rows: slice) -> np.ndarray:
    """Flag heterozygotes by BAF, since genotype calls fail where the alleles are out of balance."""
    margin = np.clip(5 * alleles.homozygous_sd[rows], 0.08, 0.2)
    clear = np.abs(alleles.baf[rows] - 0.5) < 0.5 - margin
    return clear & alleles.markers.polymorphic[rows] & (alleles.heterozygous_sd[rows] > 0)


def lacks_heterozygotes(genotype: np.ndarray) -> bool:
    called = np.count_nonzero(genotype >= 0)
    return bool(called >= LEAST_CALLED and np.count_nonzero(genotype == 1) < LEAST_HETEROZYGOSITY * called)


def baf_shift(alleles: Alleles, rows: slice) -> Shift:
    """Estimate how far the heterozygous bands lie from 0.5, without phase."""
    used = heterozygous(alleles, rows)
    if not used.any():
        return Shift(math.nan, 0.0)
    distance, sd = np.abs(alleles.baf[rows][used] - 0.5), alleles.heterozygous_sd[rows][used]
    distance = np.minimum(distance, np.median(distance) + 3 * sd)
    size = math.sqrt(max(np.average(distance**2 - sd**2, weights=sd**-2.0), 0))
    # Without a shift, distance / sd is half-normal.
    excess = float(np.mean(distance / sd)) - math.sqrt(2 / math.pi)
    return Shift(size, excess * math.sqrt(used.sum() / (1 - 2 / math.pi)))


def lacks_both_copies(alleles: Alleles, rows: slice, copies: float) -> bool:
    """Whether heterozygotes stay balanced, where so many `copies` by the loss of one would split them."""
    mixed = heterozygous(alleles, rows)
    # Paralogues leave a few false heterozygotes in a real deletion.
    if copies >= 2 or not mixed.any() or mixed.mean() < heterozygous(alleles, slice(None)).mean() / 2:
        return False
    expected, sd = 1 / max(copies, 1) - 0.5, float(np.median(alleles.heterozygous_sd[rows][mixed]))
    # Without phase, only the squared shift is measured. This is its error if one copy is lost.
    error = sd * math.sqrt((2 * sd**2 + 4 * expected**2) / mixed.sum())
    seen = baf_shift(alleles, rows).size
    return seen < expected / 2 and expected**2 - seen**2 > BALANCED_Z * error


def measured(alleles: Alleles, chrom: str, rows: slice, detector: str) -> Segment:
    """A neutral segment that carries the evidence. Its log2 is against this sample's normal copy number."""
    normal = int(alleles.normal_copies[rows.start])
    return Segment(
        alleles.sample,
        chrom,
        *alleles.markers.span(rows),
        "neutral",
        log2=alleles.mean_log2(rows)[0] - float(alleles.expected_log2(normal)),
        baf_shift=baf_shift(alleles, rows).size,
        n_markers=rows.stop - rows.start,
        detector=detector,
        normal_copies=normal,
    )


def one_copy_changes(shift: float) -> list[OneCopyChange]:
    """The loss, the copy-neutral LOH and the gain that give this shift, in that order."""
    lost, gained = 4 * shift / (1 + 2 * shift), 4 * shift / max(1 - 2 * shift, 1e-3)
    return [
        OneCopyChange("loss", 2 - lost, lost),
        OneCopyChange("cnloh", 2.0, 2 * shift),
        OneCopyChange("gain", 2 + gained, min(gained, 1.0)),
    ]


def log2_misfits(alleles: Alleles, rows: slice, shift: float) -> np.ndarray:
    """Chi-square of the mean log2 under each of `one_copy_changes`; 0 where log2 is missing."""
    log2, error = alleles.mean_log2(rows)
    levels = alleles.expected_log2(np.array([change.copies for change in one_copy_changes(shift)]))
    # A shift near 0.5 would need a boundless gain, which says nothing about the doubt of the other levels.
    doubt = LEVEL_DOUBT * min(np.abs(levels).max(), alleles.log2_scale) / 2
    return np.nan_to_num((log2 - levels) ** 2 / (error**2 + doubt**2 + 1e-9))


def explain_shift(alleles: Alleles, rows: slice, shift: float) -> OneCopyChange:
    """The one of `one_copy_changes` that fits log2 clearly best, or else an imbalance."""
    misfit = log2_misfits(alleles, rows, shift)
    best, second = np.argsort(misfit)[:2]
    clear = misfit[second] - misfit[best] >= TYPE_MARGIN
    return one_copy_changes(shift)[best] if clear else OneCopyChange("imbalance", math.nan, math.nan)
