"""What can be corrected and measured in one array alone."""

from typing import NamedTuple

import numpy as np

from seqcna.alleles.noise import LEAST_SD, kept, measure_waves, neighbour_sd, thinned
from seqcna.alleles.quality import Quality, contamination, hopeless
from seqcna.arrays import bands, sex
from seqcna.arrays.bands import Bands, Blocks
from seqcna.arrays.signals import Signals
from seqcna.model import NO_CALL, Alleles, InputError, Markers, Sex
from seqcna.support.arrays import quotient

LEVEL_REACH = 0.08  # blocks whose LRR differs by less have the same copies


class Design:
    """What all samples of one array share."""

    def __init__(self, markers: Markers) -> None:
        self.markers = markers
        self.blocks = Blocks.of(markers)
        self.autosomal = markers.autosomal if markers.autosomal.any() else np.ones(len(markers), bool)
        self.x, self.y = sex.specific_rows(markers, "X"), sex.specific_rows(markers, "Y")
        self.intensity_only = np.flatnonzero(~markers.polymorphic)
        known = np.full(len(markers), np.nan) if markers.b_frequency is None else markers.b_frequency
        self.b_frequency = np.nan_to_num(known, nan=0.5).astype(np.float32)
        self.gc = None
        if markers.gc is not None and np.isfinite(markers.gc).any():
            self.gc = np.nan_to_num(markers.gc - np.nanmean(markers.gc)).astype(np.float32)


class Single(NamedTuple):
    """`normal` marks the autosomal blocks that are balanced at two copies, or the nearest to that."""

    alleles: Alleles
    quality: Quality
    normal: np.ndarray


def normalise_alone(design: Design, sample: str, signals: Signals, stated_sex: Sex | None) -> Single:
    """Raises InputError for a sample that is too poor to call."""
    markers = design.markers
    baf, lrr = _cleaned(design, sample, signals)
    centre, balanced = _balance(design, baf)
    baf = bands.without_dye_bias(baf, centre)
    genotype = bands.call_genotypes(baf) if signals.genotype is None else signals.genotype.copy()
    genotype[design.intensity_only] = NO_CALL
    steady = balanced & design.autosomal
    if not steady.any():
        steady = design.autosomal
    shares = thinned(baf[steady], 100_000)
    middle = bands.intermediate(shares)
    heterozygous_sd = max(bands.band_sd(shares[middle] - 0.5), LEAST_SD)
    lrr_sd = neighbour_sd(lrr[steady])
    # Split bands lose their calls in a sound sample, so only balanced markers can condemn one.
    usable = _share((genotype != NO_CALL) & np.isfinite(lrr), steady & markers.polymorphic)
    if reason := hopeless(usable, lrr_sd, heterozygous_sd):
        raise InputError(f"{sample} is too poor to call: {reason}; repeat the array")

    normal = _level_out(design, lrr, baf, steady, lrr_sd)
    x, y = _place_sex_chromosomes(design, lrr, baf, balanced, float(middle.mean()), heterozygous_sd)
    found_sex = sex.infer_sex(x, y) or stated_sex
    lrr_sd = neighbour_sd(lrr[normal])
    waves = measure_waves(markers, lrr, normal, lrr_sd)
    frequency = None if markers.b_frequency is None else markers.b_frequency[steady]
    quality = Quality(
        _share(genotype != NO_CALL, design.autosomal & markers.polymorphic),
        lrr_sd,
        heterozygous_sd,
        centre - 0.5,
        waves[0],
        contamination(baf[steady], frequency, heterozygous_sd) if balanced.any() else 0.0,
        found_sex,
        x.copies,
        y.copies,
    )
    sds = [np.full(len(markers), sd, np.float32) for sd in (heterozygous_sd, _homozygous_sd(shares), lrr_sd)]
    alleles = Alleles(
        sample, markers, genotype, baf, sds[0], sds[1], lrr, sds[2], design.b_frequency,
        sex.LOG2_SCALE, *waves, found_sex, quality.flaw,
    )  # fmt: skip
    return Single(alleles, quality, normal)


def _share(flags: np.ndarray, among: np.ndarray) -> float:
    return np.count_nonzero(flags & among) / np.count_nonzero(among) if among.any() else 1.0


def _cleaned(design: Design, sample: str, signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    if signals.baf is None or signals.lrr is None or not np.isfinite(signals.lrr[design.autosomal]).any():
        raise InputError(f"{sample} has no BAF and LRR; export B Allele Freq and Log R Ratio")
    baf, lrr = signals.baf.clip(0, 1).astype(np.float32, copy=False), signals.lrr.astype(np.float32)
    baf[design.intensity_only] = np.nan
    lrr[np.isinf(lrr)] = np.nan
    return baf, lrr


def _balance(design: Design, baf: np.ndarray) -> tuple[float, np.ndarray]:
    """The BAF of a balanced heterozygote, and the markers whose block has the narrowest band."""
    blocks = design.blocks
    middle = bands.intermediate(baf) & design.autosomal
    rough = bands.band_centre(thinned(baf)[thinned(middle)])
    measured = Bands.measure(baf, blocks, rough)
    among = measured.present & design.autosomal[blocks.starts]
    if not among.any():
        return rough, np.zeros(baf.size, bool)
    balanced = blocks.spread(measured.within(measured.narrowest(among)))
    return bands.band_centre(np.compress(middle & balanced, baf)), balanced


def _homozygous_sd(baf: np.ndarray) -> float:
    """Reports cut BAF off at 0 and 1, so the inner tail gives the SD."""
    inwards = np.minimum(baf, 1 - baf)
    inwards = inwards[inwards <= bands.HOMOZYGOUS_REACH]
    return max(float(np.quantile(inwards, 0.9)) / 1.2816, 2 * LEAST_SD) if inwards.size else bands.TYPICAL_SD


def _level_out(design: Design, lrr: np.ndarray, baf: np.ndarray, steady: np.ndarray, sd: float) -> np.ndarray:
    """Take dye, GC and the offset out of `lrr`, in place. Returns the balanced two-copy markers."""
    blocks = design.blocks
    present = steady & np.isfinite(lrr)
    counts = blocks.sums(present)

    def levels() -> np.ndarray:
        return quotient(blocks.sums(kept(lrr, present, 1 + 4 * sd)), counts)

    lrr -= np.median(thinned(lrr[present]))
    # The dyes differ in brightness, so LRR depends on BAF. Fit within blocks, where copies do not change.
    shift = kept(baf - np.float32(0.5), np.isfinite(baf), 0.5)
    terms = [shift, shift * shift]
    if design.intensity_only.size:
        terms.append((~design.markers.polymorphic).astype(np.float32))
    if design.gc is not None:
        terms += [design.gc, design.gc * design.gc]
    rows = thinned(np.flatnonzero(present), 60_000)
    block = np.searchsorted(blocks.starts, rows, "right") - 1
    means = [quotient(blocks.sums(term * present), counts) for term in terms]
    local = np.array([term[rows] - mean[block] for term, mean in zip(terms, means, strict=True)], np.float64)
    residual = (lrr[rows] - levels()[block]).clip(-5 * sd, 5 * sd)
    for term, slope in zip(terms, np.linalg.lstsq(local @ local.T, local @ residual, 1e-9)[0], strict=True):
        lrr -= np.float32(slope) * term

    # Balanced blocks may hold two copies or four: two is the lowest level that many share.
    level = levels()
    centre = np.quantile(level[counts > 0], 0.3, method="nearest")
    for _ in range(10):
        centre = np.median(level[(counts > 0) & (np.abs(level - centre) <= LEVEL_REACH)].repeat(2)[1:])
    lrr -= centre
    lrr -= (
        thinned(lrr[present & blocks.spread(np.abs(level - centre) <= LEVEL_REACH)], 200_000)
        .clip(-3 * sd, 3 * sd)
        .mean()
    )
    return steady & blocks.spread(np.abs(level - centre) <= 3 * LEVEL_REACH)


def _place_sex_chromosomes(
    design: Design, lrr: np.ndarray, baf: np.ndarray, balanced: np.ndarray, heterozygosity: float, sd: float
) -> tuple[sex.SexChromosome, sex.SexChromosome]:
    """Measure X and Y, and shift their `lrr` in place."""
    on_x = (baf[design.x], lrr[design.x], balanced[design.x], heterozygosity, sd)
    y = sex.measure_y(lrr[design.y], sex.measure_x(*on_x, has_y=False).level)
    x = sex.measure_x(*on_x, has_y=bool(y.copies))
    # Without a copy number for X, it has no heterozygotes and is as bright as two copies, or has few markers.
    lrr[design.x] += x.shift if x.copies else -x.level
    lrr[design.y] += y.shift
    return x, y
