"""What can be corrected and measured in one array alone."""

from dataclasses import replace

import numpy as np

from seqcna.arrays.signals import Signals
from seqcna.model import NO_CALL, Alleles, InputError, Karyotype, Markers, Sex
from seqcna.normalise.alleles import whole_genome
from seqcna.normalise.alleles.batch import Single
from seqcna.normalise.alleles.noise import LEAST_SD, kept, measure_waves, neighbour_sd
from seqcna.normalise.alleles.quality import LEAST_MARKERS, Quality, contamination, hopeless, waviness
from seqcna.normalise.arrays import bands
from seqcna.normalise.arrays import sex_chromosomes as sex
from seqcna.normalise.arrays.bands import BandWidths, Blocks
from seqcna.stats import two_copy_level
from seqcna.stats.allele_levels import stated_frequencies
from seqcna.stats.mosaic.y_copies import shared_rows
from seqcna.support.numeric import quotient, thinned

TWO_COPY_WIDENING = 1.4  # two copies give a wider band than four
LEVEL_REACH = 0.08  # blocks whose LRR differs by less have the same copies
WAVE_REACH = 2  # or by less than so many SDs of the waves
WAVE_LAGS = (1, 3)  # blocks; the next block shares most of a long wave


class Design:
    """What all samples of one array share."""

    def __init__(self, markers: Markers) -> None:
        self.markers = markers
        self.blocks = Blocks.of(markers)
        self.autosomal = markers.autosomal if markers.autosomal.any() else np.ones(len(markers), bool)
        self.x, self.y = np.flatnonzero(markers.only_on("X")), np.flatnonzero(markers.only_on("Y"))
        self.sexual, self.transposed = np.union1d(self.x, self.y), markers.transposed
        self.intensity_only = np.flatnonzero(~markers.polymorphic)
        self.b_frequency = stated_frequencies(markers)
        self.gc = None
        if markers.gc is not None and np.isfinite(markers.gc).any():
            self.gc = np.nan_to_num(markers.gc - np.nanmean(markers.gc)).astype(np.float32)


def normalise_alone(
    design: Design, sample: str, signals: Signals, stated_sex: Sex | None
) -> tuple[Single, sex.Levels]:
    """Y keeps the report's level. Raises InputError for a sample that is too poor to call."""
    markers = design.markers
    baf, lrr = _cleaned(design, sample, signals)
    # Where homozygotes are noisy, only their calls keep them out of the heterozygous band.
    homozygous = signals.genotype is not None and (signals.genotype & 1) == 0
    banded = np.where(homozygous, np.rint(baf), baf)
    centre, balanced, unsplit = _balance(design, banded)
    baf = bands.without_dye_bias(baf, centre)
    genotype = bands.call_genotypes(baf) if signals.genotype is None else signals.genotype.copy()
    genotype[design.intensity_only] = NO_CALL
    steady = balanced & design.autosomal if balanced.any() else design.autosomal
    rows = thinned(np.flatnonzero(steady), 100_000)
    middle = bands.intermediate(banded[rows])
    heterozygous_sd = max(bands.band_sd(baf[rows][middle] - 0.5), LEAST_SD)
    split = bands.band_split(baf[rows][middle] - 0.5) if middle.sum() >= LEAST_MARKERS else 0.0
    by_baf = bands.call_genotypes(baf if split else banded)
    state = whole_genome.judge(markers, by_baf, steady, split)
    if state.copies > 2:  # the report's calls are for two copies
        genotype, balanced = by_baf, balanced & design.autosomal
    lrr_sd = neighbour_sd(lrr[rows])
    call_rate = _share((genotype != NO_CALL) & np.isfinite(lrr), steady & markers.polymorphic)
    if len(markers) >= LEAST_MARKERS and (reason := hopeless(call_rate, lrr_sd, heterozygous_sd)):
        raise InputError(f"{sample} is too poor to call: {reason}; repeat the array")

    _remove_dye_and_gc(design, lrr, baf, steady, lrr_sd)
    normal = _centre(design.blocks, lrr, steady, steady | unsplit, lrr_sd)
    lrr_sd = neighbour_sd(np.compress(normal, lrr))
    waves = measure_waves(markers, lrr, normal, lrr_sd)
    lrr += np.float32(sex.LOG2_SCALE * np.log2(state.copies / 2))
    homozygous_sd = bands.homozygous_sd(baf[rows])
    frequency = None if markers.b_frequency is None else markers.b_frequency[rows]
    foreign = contamination(baf[rows], frequency, heterozygous_sd) if balanced.any() else 0.0
    autosomes = sex.Autosomes(float(middle.mean()), heterozygous_sd, homozygous_sd, waviness(*waves), foreign)
    on_x = bands.without_dye_bias(banded[design.x], centre)
    x = sex.measure_x(on_x, lrr[design.x], balanced[design.x], autosomes)
    if x.is_foreign:
        mixed = np.r_[(design.x, *shared_rows(markers))]
        baf[mixed], genotype[mixed] = np.nan, NO_CALL
    quality = Quality(
        call_rate=call_rate,
        lrr_sd=lrr_sd,
        baf_sd=heterozygous_sd,
        dye_bias=centre - 0.5,
        waviness=autosomes.waviness,
        contamination=foreign,
        karyotype=Karyotype(),
        whole_genome=state,
        markers=int(np.count_nonzero(np.isfinite(lrr))),
    )
    sds = [np.full(baf.size, sd, np.float32) for sd in (heterozygous_sd, homozygous_sd, lrr_sd)]
    counts = None if signals.a is None or signals.b is None else np.array([signals.a, signals.b]).T
    alleles = Alleles(
        sample=sample,
        markers=markers,
        genotype=genotype,
        baf=baf,
        heterozygous_sd=sds[0],
        homozygous_sd=sds[1],
        log2=lrr,
        log2_sd=sds[2],
        b_frequency=design.b_frequency,
        log2_scale=sex.LOG2_SCALE,
        wave_sd=waves[0],
        wave_length=waves[1],
        flaw=quality.flaw,
        phase=signals.phase,
        counts=counts,
    )
    quality.karyotype, levels = _place_x(design, alleles, x, autosomes, stated_sex)
    alleles = replace(alleles, sex=quality.karyotype.sex)
    return Single(alleles, quality, normal), levels


def _share(flags: np.ndarray, among: np.ndarray) -> float:
    return float(np.count_nonzero(flags & among) / np.count_nonzero(among)) if among.any() else 1.0


def _cleaned(design: Design, sample: str, signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    if signals.baf is None or signals.lrr is None or not np.isfinite(signals.lrr[design.autosomal]).any():
        raise InputError(f"{sample} has no BAF and LRR; export B Allele Freq and Log R Ratio")
    baf, lrr = signals.baf.clip(0, 1).astype(np.float32, copy=False), signals.lrr.astype(np.float32)
    baf[design.intensity_only] = np.nan
    lrr[np.isinf(lrr)] = np.nan
    return baf, lrr


def _balance(design: Design, baf: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """A balanced heterozygote's BAF; markers in the narrowest bands; autosomal ones in nearly as narrow."""
    blocks = design.blocks
    middle = bands.intermediate(baf) & design.autosomal
    rough = bands.band_centre(thinned(baf)[thinned(middle)])
    measured = BandWidths.measure(baf, blocks, rough)
    among = measured.present & design.autosomal[blocks.starts]
    if not among.any():
        return rough, np.zeros(baf.size, bool), design.autosomal
    width = measured.narrowest(among)
    balanced = blocks.spread(measured.within(width))
    unsplit = blocks.spread(measured.within(TWO_COPY_WIDENING * width) & among)
    return bands.band_centre(np.compress(middle & balanced, baf)), balanced, unsplit


def _remove_dye_and_gc(
    design: Design, lrr: np.ndarray, baf: np.ndarray, steady: np.ndarray, sd: float
) -> None:
    """In place. The dyes differ in brightness, so LRR depends on BAF."""
    shift = kept(baf - np.float32(0.5), np.isfinite(baf), 0.5)
    terms = [shift, shift * shift]
    if design.intensity_only.size:
        terms.append((~design.markers.polymorphic).astype(np.float32))
    if design.gc is not None:
        terms += [design.gc, design.gc * design.gc]
    # The fit is within blocks, where copies do not change.
    rows = thinned(np.flatnonzero(steady & np.isfinite(lrr)), 60_000)
    block = np.searchsorted(design.blocks.starts, rows, "right")
    counts = np.bincount(block).clip(1)
    own, *others = (each[rows] - (np.bincount(block, each[rows]) / counts)[block] for each in (lrr, *terms))
    local = np.array(others)
    slopes = np.linalg.lstsq(local @ local.T, local @ own.clip(-5 * sd, 5 * sd), 1e-9)[0]
    for term, slope in zip(terms, slopes, strict=True):
        lrr -= np.float32(slope) * term


def _centre(
    blocks: Blocks, lrr: np.ndarray, steady: np.ndarray, unsplit: np.ndarray, sd: float
) -> np.ndarray:
    """Put two copies at 0, in place, and return the markers that have them."""
    present = unsplit & np.isfinite(lrr)
    lrr -= np.median(thinned(np.compress(present, lrr)))
    level = quotient(blocks.sums(kept(lrr, present, 1 + 4 * sd)), blocks.sums(present), np.nan)
    # Waves move every block from those near it, and changes of copies move few.
    reach = max(LEVEL_REACH, *(WAVE_REACH * neighbour_sd(level, lag) for lag in WAVE_LAGS))
    centre = two_copy_level.from_balanced_blocks(level, reach)
    lrr -= centre
    near = blocks.spread(np.abs(level - centre) <= reach)
    chosen = steady if (near & steady).any() else unsplit
    lrr -= np.compress(near & chosen & present, lrr).clip(-3 * sd, 3 * sd).mean()
    return chosen & blocks.spread(np.abs(level - centre) <= 3 * reach)


def _place_x(
    design: Design, alleles: Alleles, x: sex.SexChromosome, autosomes: sex.Autosomes, stated: Sex | None
) -> tuple[Karyotype, sex.Levels]:
    """Measure Y, decide the sex, and shift X's `log2` in place."""
    genome, rows = design.markers.genome, design.y[~design.transposed[design.y]]
    if genome.ploidy.autosomes != 2:  # a report's X and Y have their levels for diploids
        return Karyotype(), sex.Levels(sex.SexChromosome(), None)
    measured = np.isfinite(alleles.log2[rows]).sum() >= sex.LEAST_Y_MARKERS
    levels = sex.Levels(x, sex.present_level(alleles.log2[rows], genome) if measured else None)
    y = sex.measure_y(alleles, rows, levels, autosomes)
    doubt = ""
    if x.copies is None and (found := sex.karyotype(genome, x, y, stated).sex):
        has_y = found == genome.ploidy.heterogametic
        placed = x._replace(copies=1 if has_y else 2)
        if has_y and y != 0 and design.x.size >= sex.LEAST_X_MARKERS:
            placed, doubt = sex.infer_x(alleles, levels)
        levels = levels._replace(x=placed)
        if placed.copies == 2 and has_y:
            x, y = placed, y and sex.copies_of_y(alleles, levels, autosomes)
        elif y and placed.is_inferred:
            x = placed
    alleles.log2[design.x] += levels.x.shift
    return replace(sex.karyotype(genome, x, y, stated), x_doubt=doubt), levels
