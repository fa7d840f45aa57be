"""A tumour's markers against those of its own normal, which shows the germline and each site's bias."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from seqcna.model import NO_CALL, Alleles, InputError, Karyotype
from seqcna.normalise.alleles import read_shares
from seqcna.normalise.alleles.noise import LEAST_SD, clipped_sd, measure_waves, overall_sd
from seqcna.normalise.alleles.quality import Quality, waviness
from seqcna.support.numeric import robust_sd, running_mean, thinned
from seqcna.support.store import Store
from seqcna.support.threads import ordered_map

# Sites where the normal is homozygous and the tumour is not, per heterozygote of the normal. Errors and
# somatic mutations give a few hundredths, a parent or sibling over 0.3, and a stranger over 0.5.
MOST_FOREIGN, FOREIGN_SHIFT, LEAST_HETEROZYGOTES = 0.15, 0.3, 50
SOUND_SDS, SOUND_SHIFT = 3, 0.12  # a heterozygote that is further from 0.5 by both is mostly misplaced reads
REACHES = (2, 16, 128)  # markers; the scales at which the two samples may share more or less of their bias
CLASSES = 12  # of the normal's log2, which in an exome spans a hundredfold range of depth


def match_pairs(
    store: Store,
    qualities: Mapping[str, Quality],
    pairs: Mapping[str, str],
    given_depth: Collection[str],
    threads: int,
) -> dict[str, str]:
    """Rewrite each tumour that was set aside, and update its quality. The result has those that failed.

    The log2 of the samples in `given_depth` has already been compared with normals.
    """

    def match(sample: str) -> str:
        tumour, normal, quality = store.load(sample), store.load(pairs[sample]), qualities[sample]
        try:
            require_same_person(tumour, normal)
        except InputError as error:
            return str(error)
        steady = store.get(sample, "normal")
        alleles = against_normal(tumour, normal, steady, quality.of_reads)
        if sample not in given_depth:
            log2, log2_sd = without_shared_bias(tumour, normal)
            log2 -= np.nan_to_num(
                np.nanmedian(thinned(log2[steady])) - np.nanmedian(thinned(tumour.log2[steady]))
            )
            quality.lrr_sd = overall_sd(log2_sd[np.isfinite(log2)])
            wave_sd, wave_length = measure_waves(tumour.markers, log2, steady, quality.lrr_sd)
            quality.waviness = waviness(wave_sd, wave_length)
            alleles = replace(
                alleles,
                own_log2=tumour.log2,
                log2=log2,
                log2_sd=log2_sd,
                wave_sd=wave_sd,
                wave_length=wave_length,
            )
        homozygous = np.flatnonzero(tumour.markers.autosomal & np.isin(normal.genotype, (0, 2)) & steady)
        quality.contamination = quality.measure_contamination(tumour, thinned(homozygous, 100_000))
        quality.karyotype = Karyotype(normal.sex, quality.karyotype.x, quality.karyotype.y)
        store.save(replace(alleles, flaw=quality.flaw), tumour)
        return ""

    tumours = [sample for sample, normal in pairs.items() if sample in qualities and normal in qualities]
    return {
        sample: fault
        for sample, fault in zip(tumours, ordered_map(match, tumours, threads), strict=True)
        if fault
    }


def require_same_person(tumour: Alleles, normal: Alleles) -> None:
    """A tumour loses alleles, and gains hardly any."""
    both = tumour.markers.autosomal & np.isfinite(tumour.baf)
    homozygous = both & (normal.genotype != NO_CALL) & (normal.genotype != 1) & np.isfinite(normal.baf)
    foreign = np.count_nonzero(homozygous & (np.abs(tumour.baf - normal.baf) > FOREIGN_SHIFT))
    heterozygotes = np.count_nonzero(both & (normal.genotype == 1))
    if foreign > MOST_FOREIGN * max(int(heterozygotes), LEAST_HETEROZYGOTES):
        raise InputError(
            f"{tumour.sample} has alleles that its normal {normal.sample} lacks, at {foreign:,} of "
            f"{np.count_nonzero(homozygous):,} homozygous sites, so the two are different people or are "
            "swapped; mend the pair"
        )


def against_normal(tumour: Alleles, normal: Alleles, balanced: np.ndarray, of_reads: bool) -> Alleles:
    """With the normal's genotypes and sex. `balanced` flags where the tumour's noise can be measured."""
    genotype = normal.genotype.copy()
    depth = np.nan_to_num(tumour.counts.sum(axis=1)) if of_reads and tumour.counts is not None else None
    own_sd = normal.heterozygous_sd
    if of_reads and normal.counts is not None:  # its stated noise holds the very artefacts that are sought
        own_sd = read_shares.heterozygous_sd(np.nan_to_num(normal.counts.sum(axis=1)), 0)
    shift = normal.baf - np.float32(0.5)
    reach = (SOUND_SDS * own_sd).clip(SOUND_SHIFT, FOREIGN_SHIFT)
    unsound = (genotype == 1) & ~(np.abs(shift) <= reach)
    genotype[unsound] = NO_CALL
    baf = np.where(unsound, np.float32(np.nan), tumour.baf)
    mixed = (genotype == 1) & np.isfinite(baf)
    # Which allele a tumour has in excess is chance, so what the two shifts share is the site's bias.
    rows = np.flatnonzero(mixed & balanced)
    shared = max(float(shift[rows] @ (baf[rows] - 0.5)), 0.0) / max(rows.size, LEAST_HETEROZYGOTES)
    variance = own_sd**2 + shared if of_reads else own_sd**2
    bias = np.where(mixed, shift * np.minimum(shared / variance, 1), 0)
    baf = (baf - bias * 4 * baf * (1 - baf)).clip(0, 1).astype(np.float32)
    sd = tumour.heterozygous_sd
    if depth is not None:
        sd = read_shares.heterozygous_sd(depth, read_shares.fit_correlation(baf[rows], depth[rows]))
    elif before := clipped_sd(tumour.baf[rows] - 0.5):
        sd = sd * np.float32(clipped_sd(baf[rows] - 0.5) / before)
    return replace(
        tumour,
        genotype=genotype,
        baf=baf,
        heterozygous_sd=sd,
        sex=normal.sex,
        phase=tumour.phase if normal.phase is None else normal.phase,
        is_matched=True,
    )


def without_shared_bias(tumour: Alleles, normal: Alleles) -> tuple[np.ndarray, np.ndarray]:
    """The tumour's log2 less what the normal's predicts, scale by scale; and the SD of what is left."""
    known = np.isfinite(tumour.log2 + normal.log2) & (normal.normal_copies > 0)
    rows = np.flatnonzero(known & ((normal.genotype != NO_CALL) | ~normal.markers.polymorphic))
    own = tumour.log2[rows].astype(np.float64)
    usual = (normal.log2 - normal.expected_log2(normal.normal_copies))[rows].astype(np.float64)
    if rows.size < 4 * REACHES[-1]:
        return tumour.log2, tumour.log2_sd
    left, rest, slope = own.copy(), usual, 0.0
    for reach in REACHES:
        own_smooth, smooth = running_mean(own, reach), running_mean(rest, reach)
        slope = _slope(own - own_smooth, rest - smooth)
        left -= slope * (rest - smooth)
        own, rest = own_smooth, smooth
    left -= slope * rest
    edges = np.quantile(thinned(usual), np.linspace(0, 1, CLASSES + 1)[1:-1])
    classes, ripple = np.searchsorted(edges, usual), left - running_mean(left, REACHES[1])
    log2, sd = np.full_like(tumour.log2, np.nan), tumour.log2_sd.copy()
    relative = sd[rows] / np.median(sd[rows])
    for each in np.unique(classes):
        inside = classes == each
        middle = np.median(ripple[inside])
        log2[rows[inside]] = left[inside] - middle
        spread = clipped_sd(thinned((ripple[inside] - middle) / relative[inside]))
        sd[rows[inside]] = max(spread, LEAST_SD) * relative[inside]
    return log2, sd


def _slope(own: np.ndarray, usual: np.ndarray) -> float:
    """Least squares, without the places where a step or an outlier in either sample would decide it."""
    own, usual = thinned(own), thinned(usual)
    kept, slope = np.abs(usual) <= 4 * robust_sd(usual), 0.0
    for _ in range(3):
        misses = own - slope * usual
        used = kept & (np.abs(misses) <= 4 * robust_sd(misses))
        squares = usual[used] @ usual[used]
        slope = float(own[used] @ usual[used] / squares) if squares > 0 else 0.0
    return slope
