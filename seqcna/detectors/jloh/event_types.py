"""Second looks at a type that one event's log2 suggested: other copy states, and the other events."""

import math
from dataclasses import replace

import numpy as np

from seqcna.detectors.jloh.states import CLONE_WIDTH
from seqcna.model import Alleles, Segment
from seqcna.stats.allele_levels import LEVEL_DOUBT, log2_misfits, one_copy_changes
from seqcna.stats.mosaic.fraction import with_wave_tails

NEUTRAL_REACH = 0.15  # of log2 in copy-neutral LOH, in units of log2_scale
NEW_CLONE = 2 * math.log(1000)  # chi-square for a type that needs a clone of its own


def checked_neutral(segment: Segment, alleles: Alleles, rows: slice) -> Segment:
    """Retype copy-neutral LOH whose log2 speaks for other copies.

    It has beaten changes of one copy, but AAA moves log2 only a third as far as those.
    """
    level, error = alleles.mean_log2(rows)
    if abs(level) > max(4 * error, NEUTRAL_REACH * alleles.log2_scale):
        return _with_lost_haplotype(segment, alleles.copies(level))
    share = 2 * segment.baf_shift / (1.5 - segment.baf_shift)  # of cells with AAA
    # AAA is the rarer state, so a log2 that is within its error of 0 does not speak for it.
    if level > max(float(alleles.expected_log2(2 + share)) / 2, error):
        return _untyped(segment, share)
    return segment


def _with_lost_haplotype(segment: Segment, copies: float) -> Segment:
    """Retype as LOH with other than two copies, as in AAA. Only normal cells keep the lost haplotype."""
    minor = 0.5 - segment.baf_shift
    reach = (segment.cell_fraction_high - segment.cell_fraction_low) / 2
    reach += 2 * LEVEL_DOUBT * abs(copies - 2) * minor
    low, fraction, high = (1 - copies * minor + np.array([-reach, 0, reach])).clip(0, 1).tolist()
    return replace(
        segment,
        type="gain" if copies > 2 else "loss",
        copy_number=copies,
        cell_fraction=fraction,
        cell_fraction_low=low,
        cell_fraction_high=high,
    )


def among_clones(segment: Segment, alleles: Alleles, rows: slice, typed: list[Segment]) -> Segment:
    """Withdraw a weakly supported type if it fits no longer event's clone, and another type does.

    A wave under a short event would otherwise double or halve its fraction, and invent a clone.
    """
    clones = [each.cell_fraction for each in typed if each.length > segment.length]

    def is_known(fraction: float) -> bool:
        return any(abs(fraction - each) < CLONE_WIDTH * each for each in clones)

    if segment.type == "imbalance" or is_known(segment.cell_fraction):
        return segment
    misfit = log2_misfits(with_wave_tails(alleles), rows, segment.baf_shift)
    changes = one_copy_changes(segment.baf_shift)
    if changes[misfit.argmin()].type != segment.type:  # more than one copy changed
        return segment
    for index in misfit.argsort()[1:]:
        if misfit[index] < misfit.min() + NEW_CLONE and is_known(fraction := changes[index].cell_fraction):
            return replace(_untyped(segment, fraction), cell_fraction=fraction)
    return segment


def _untyped(segment: Segment, fraction: float) -> Segment:
    """Withdraw the type, and widen the interval to another type's fraction at the same relative error."""
    factor = fraction / segment.cell_fraction
    return replace(
        segment,
        type="imbalance",
        copy_number=math.nan,
        cell_fraction_low=segment.cell_fraction_low * min(factor, 1),
        cell_fraction_high=min(segment.cell_fraction_high * max(factor, 1), 1),
    )
