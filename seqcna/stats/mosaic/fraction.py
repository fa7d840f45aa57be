"""The type and cell fraction of an event, from its phased BAF shift and its log2."""

import math
from dataclasses import replace

import numpy as np

from seqcna.model import Alleles, Segment
from seqcna.stats.allele_levels import log2_misfits, one_copy_changes
from seqcna.stats.mosaic.scan import WAVE_TAILS

SHIFT_DOUBT = 0.02  # relative error of a shift, since BAF is not quite linear in the allele's share
Z95 = 1.96
# Chi-square for odds of 20 to 1, as in the 95% interval: a wrong type also names the wrong parent.
CLEAR_TYPE = 2 * math.log(20)


def with_doubted_log2(alleles: Alleles, chrom: str) -> Alleles:
    """On a sex chromosome, count `sex_level_sd` as a wave that no length averages out."""
    if not alleles.sex_level_sd or alleles.markers.genome.role(chrom) == "autosome":
        return alleles
    wave_sd = math.hypot(alleles.wave_sd, alleles.sex_level_sd)
    return replace(alleles, wave_sd=wave_sd, wave_length=math.inf)


def with_wave_tails(alleles: Alleles) -> Alleles:
    """With waves so high that their long tails are within a normal error."""
    return replace(alleles, wave_sd=WAVE_TAILS * alleles.wave_sd)


def with_fraction(segment: Segment, alleles: Alleles, rows: slice, shift: float, error: float) -> Segment:
    """Fill in the type, the copy number, and the cell fraction with its 95% interval.

    If log2 allows several types, the fraction is the best one's and the interval covers them all.
    """
    misfit = log2_misfits(with_wave_tails(alleles), rows, shift)
    allowed = np.flatnonzero(misfit < misfit.min() + CLEAR_TYPE)
    kind, copies, fraction = one_copy_changes(shift)[int(misfit.argmin())]
    reach = Z95 * math.hypot(error, SHIFT_DOUBT * shift)
    low, high = one_copy_changes(max(shift - reach, 0)), one_copy_changes(min(shift + reach, 0.5))
    return replace(
        segment,
        type=kind if allowed.size == 1 else "imbalance",
        copy_number=copies if allowed.size == 1 else math.nan,
        cell_fraction=fraction,
        cell_fraction_low=min(low[index].cell_fraction for index in allowed),
        cell_fraction_high=max(high[index].cell_fraction for index in allowed),
        baf_shift=shift,
    )
