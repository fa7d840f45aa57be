"""Copies of X and Y, and their place on the autosomes' scale.

A report's LRR on X is relative to clusters of women or of both sexes, so its level says little, and
heterozygosity must say how many copies there are. On Y it is relative to men, or on the scale of their X.
"""

from typing import NamedTuple

import numpy as np

from seqcna.model import Alleles, Genome, Karyotype, Sex, StatedSex
from seqcna.model.alleles import YLevel
from seqcna.normalise.arrays.bands import HOMOZYGOUS_REACH, intermediate
from seqcna.stats.allele_levels import LEAST_HETEROZYGOSITY
from seqcna.stats.missing import finite_median
from seqcna.stats.mosaic.y_copies import fit_y, shared_copies, shows_y_haplotype
from seqcna.support.numeric import robust_sd

LOG2_SCALE = 0.6  # arrays compress: one copy gives an LRR near -0.6
TWO_X_LEVELS = (0.0, 0.25)  # the LRR of two copies, against clusters of women and of both sexes
LEAST_TWO_X_LEVEL = -0.1
ABSENT_Y_LEVEL, ABSENT_Y_LEVEL_WITH_TWO_X = -0.9, -0.7  # on some arrays a woman's Y is as bright as -0.85
# A dim Y is still there if it is brighter than the first, and has half the intermediate BAFs of pure noise.
DARK_Y_LEVEL, CLEAN_Y = -2.0, 0.35
# The LRR between one X and two. Three Illumina arrays give 0.40 to 0.47.
USUAL_RESPONSE, RESPONSES, RESPONSE_DOUBT = 0.44, (0.35, LOG2_SCALE), 0.25
# How far a normal Y lies from 0, and from a single X. Two Illumina arrays give -0.03 and -0.13.
ZERO_SD, LIKE_X_SD = 0.1, 0.15
Y_BLOCKS, ABSENT_BLOCK = 20, 1.2  # a block of Y whose LRR is so far below the others' has no copies
OUTLYING_BLOCK = 3  # SDs
HOMOZYGOUS_TAIL = 2  # SDs
LEAST_X_MARKERS, LEAST_Y_MARKERS = 50, 10


class Autosomes(NamedTuple):
    """What X and Y are compared with."""

    heterozygosity: float
    baf_sd: float
    homozygous_sd: float
    waviness: float
    contamination: float


class SexChromosome(NamedTuple):
    """`copies` is None if the data cannot tell. `level` is the LRR that they give in the report.

    `is_foreign`: its heterozygotes come from another person's DNA.
    `is_inferred`: neither they nor the level gave the copies, so other men's level may overrule them.
    """

    copies: float | None = None
    level: float = 0.0
    is_foreign: bool = False
    is_inferred: bool = False

    @property
    def shift(self) -> float:
        return LOG2_SCALE * float(np.log2(self.copies / 2)) - self.level if self.copies else 0.0


class Levels(NamedTuple):
    """X, and the report's LRR on Y if enough markers lie there."""

    x: SexChromosome
    y: float | None

    @property
    def single_x(self) -> float:
        """The LRR that one copy of X has, or would have."""
        return self.x.level - LOG2_SCALE * float(np.log2(self.x.copies or 1))

    @property
    def response(self) -> float:
        """To a second copy, as far as one sample shows it: two copies of X are never below 0."""
        return float(np.clip(-self.single_x, USUAL_RESPONSE, LOG2_SCALE))

    def y_level(self, waviness: float) -> YLevel:
        """Without other men, either zero may be the report's."""
        stretch, zeros = LOG2_SCALE / self.response, ((0, ZERO_SD), (self.single_x, LIKE_X_SD))
        readings = (((self.y or 0) - zero, float(np.hypot(sd, waviness))) for zero, sd in zeros)
        return YLevel(tuple((value * stretch, sd * stretch) for value, sd in readings), RESPONSE_DOUBT)


def present_level(lrr: np.ndarray, genome: Genome) -> float:
    """The median along Y, without long events."""
    lrr = lrr[np.isfinite(lrr)]
    if lrr.size < 2 * LEAST_Y_MARKERS:
        return finite_median(lrr)
    blocks = np.array_split(lrr, min(lrr.size // LEAST_Y_MARKERS, Y_BLOCKS))
    levels = np.array([np.median(block) for block in blocks])
    # An X-transposed region that could not be left out is bright without any Y.
    few_suffice = genome.build and genome.build.transposed and len(blocks) == Y_BLOCKS
    present = levels > np.quantile(levels, 0.8 if few_suffice else 0.5) - ABSENT_BLOCK
    distances = np.abs(levels - np.median(levels[present]))
    usual = present & (distances <= OUTLYING_BLOCK * robust_sd(distances[present]))
    return finite_median(np.concatenate([blocks[at] for at in np.flatnonzero(usual)]))


def measure_y(alleles: Alleles, rows: np.ndarray, levels: Levels, autosomes: Autosomes) -> float | None:
    """The copies of Y, whose own markers are `rows`."""
    if levels.y is None:
        return None
    median, baf = finite_median(alleles.log2[rows]), alleles.baf[rows][np.isfinite(alleles.baf[rows])]
    if (levels.x.copies or 0) > 1:
        present = median >= ABSENT_Y_LEVEL_WITH_TWO_X
    else:
        clean = baf.size >= LEAST_Y_MARKERS and intermediate(baf).mean() < CLEAN_Y
        present = median >= (DARK_Y_LEVEL if clean else ABSENT_Y_LEVEL) or shows_y_haplotype(alleles)
    return copies_of_y(alleles, levels, autosomes) if present else 0


def copies_of_y(alleles: Alleles, levels: Levels, autosomes: Autosomes) -> float:
    """Of a Y that is there."""
    fit = fit_y(alleles, levels.y_level(autosomes.waviness), levels.x.copies)
    return fit.copies if fit.is_changed else 1


def measure_x(baf: np.ndarray, lrr: np.ndarray, balanced: np.ndarray, autosomes: Autosomes) -> SexChromosome:
    measured = np.count_nonzero(np.isfinite(baf))
    if measured < LEAST_X_MARKERS:
        return SexChromosome(None, finite_median(lrr))
    level, middle, sd = finite_median(lrr), intermediate(baf), autosomes.baf_sd
    # Noise and foreign DNA move the homozygotes of a single X twice as far as those of the autosomes.
    reach = np.clip(2 * HOMOZYGOUS_TAIL * autosomes.homozygous_sd, HOMOZYGOUS_REACH, 2 * HOMOZYGOUS_REACH)
    least = max(0.3 * autosomes.heterozygosity, LEAST_HETEROZYGOSITY)
    if np.count_nonzero(np.abs(baf - 0.5) < 0.5 - reach) < least * measured:
        # Two identical copies look like one, but for their level.
        return SexChromosome(1 if level < LEAST_TWO_X_LEVEL else None, level)
    distance = float(np.median(np.abs(baf[middle] - 0.5)))
    # Beside a single X, foreign DNA has up to twice the share that it has on the autosomes.
    if level < LEAST_TWO_X_LEVEL and 0.5 - distance < 2 * autosomes.contamination:
        return SexChromosome(1, level, is_foreign=True)
    if balanced.mean() > 0.2:
        return SexChromosome(2, finite_median(lrr[balanced]))
    if distance < sd:  # X is a little noisier than the autosomes
        return SexChromosome(2, level)
    split = (distance**2 - (0.6745 * sd) ** 2) ** 0.5
    readings = [SexChromosome(copies, level) for copies in (1 / (0.5 + split), 1 / (0.5 - split), 2)]
    # Loss, gain or neither: whichever implies a usual reference. Loss is by far the commonest, and wins ties.
    low, high = TWO_X_LEVELS
    return min(readings, key=lambda reading: max(low + reading.shift, -reading.shift - high, 0.03))


def infer_x(alleles: Alleles, levels: Levels) -> tuple[SexChromosome, str]:
    """A man's X that has no heterozygotes and the level of two copies; and what is in doubt.

    Some reports put a single X there. The pseudoautosomal regions count X and Y together.
    """
    one, two = (levels.x._replace(copies=copies, is_inferred=True) for copies in (1, 2))
    if (together := shared_copies(alleles)) is None:
        return one, "" if levels.y is None else "one X assumed, though two identical ones would look the same"
    if together < 2.5 or (levels.y is not None and levels.y - levels.x.level > USUAL_RESPONSE / 2):
        return one, ""
    return two, "two identical X assumed, from three copies of the pseudoautosomal regions"


def karyotype(genome: Genome, x: SexChromosome, y: float | None, stated: Sex | None) -> Karyotype:
    is_heterozygous = (x.copies or 0) > 1 and not x.is_inferred
    return Karyotype.decide(genome, x.copies, y, StatedSex(stated), heterozygous_x=is_heterozygous or None)
