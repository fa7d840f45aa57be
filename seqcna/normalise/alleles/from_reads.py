"""From the reads of each allele to normalised samples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqcna.model import NO_CALL, Alleles, Cohort, InputError, Karyotype, Markers, StatedSex
from seqcna.normalise.alleles import read_depth, read_shares, whole_genome
from seqcna.normalise.alleles.batch import Single, as_cohort, correct_batch, set_aside
from seqcna.normalise.alleles.matched import match_pairs
from seqcna.normalise.alleles.noise import clipped_sd, measure_waves, overall_sd
from seqcna.normalise.alleles.quality import Quality, waviness
from seqcna.normalise.alleles.read_depth import SiteLayout
from seqcna.support.kernels import kernel
from seqcna.support.numeric import thinned
from seqcna.support.store import Store
from seqcna.support.threads import ordered_map

SHARED_READS = 400  # bases within which two sites are often read from one fragment


class ReadSignals(NamedTuple):
    """One sample, with a row per marker.

    counts: reads of REF and ALT; negative where the site was not looked at
    log2, log2_sd: depth against two copies around each site; without them, the sum of `counts` serves
    phase: as in Alleles
    karyotype: as whole-genome depth shows it
    """

    counts: np.ndarray
    log2: np.ndarray | None = None
    log2_sd: np.ndarray | None = None
    phase: np.ndarray | None = None
    karyotype: Karyotype | None = None


@dataclass(kw_only=True)
class ReadQuality(Quality):
    """`dye_bias` holds the reference bias."""

    allele_depth: float = 0.0
    overdispersion: float = 0.0

    of_reads = True
    bias_name = "reference"
    high_lrr_sd = 0.7  # counting alone gives 0.45 at tenfold depth

    def refine_contamination(self, baf: np.ndarray, b_frequency: np.ndarray) -> None:
        """The estimate from counts stands: in shares, shallow heterozygotes would pass for foreign DNA."""

    def measure_contamination(self, alleles: Alleles, rows: np.ndarray) -> float:
        assert alleles.counts is not None
        counts = np.nan_to_num(alleles.counts[rows])
        return read_shares.measure_errors(counts.min(axis=1), counts.sum(axis=1)).contamination


def thinned_sites(positions: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """Flags for sites of one contig, in order, that share no reads. The higher `preference` wins."""
    keep = np.zeros(positions.size, bool)
    _thin(positions.astype(np.int64), np.nan_to_num(preference.astype(np.float64)), keep)
    return keep


@kernel
def _thin(positions: np.ndarray, preference: np.ndarray, keep: np.ndarray) -> None:
    last = -1
    for site in range(positions.size):
        if last >= 0 and positions[site] - positions[last] < SHARED_READS:
            if preference[site] <= preference[last]:
                continue
            keep[last] = False
        keep[site], last = True, site


def cohort_from_reads(
    markers: Markers,
    samples: Sequence[str],
    load: Callable[[str], ReadSignals],
    scratch: Path,
    stated_sex: Mapping[str, StatedSex],
    threads: int,
    pairs: Mapping[str, str] | None = None,
) -> Cohort:
    """Correct each sample alone, then by the rest. A sample fails alone. The cohort reads from `scratch`."""
    if not len(markers):
        raise InputError("no SNP site is left to count alleles at; check the regions and masks")
    layout, store = SiteLayout(markers), Store(scratch, tuple(samples))
    given_depth = set()

    def alone(sample: str) -> Quality | InputError:
        try:
            signals = load(sample)
            if signals.log2 is not None:
                given_depth.add(sample)
            return set_aside(store, _normalise(layout, sample, signals, stated_sex.get(sample, StatedSex())))
        except InputError as error:
            return error

    outcomes = dict(zip(samples, ordered_map(alone, samples, threads), strict=True))
    qualities = {sample: outcome for sample, outcome in outcomes.items() if isinstance(outcome, Quality)}
    failures = {sample: str(outcome) for sample, outcome in outcomes.items() if sample not in qualities}
    # Depth that is given has had its own normals.
    raw = {sample: quality for sample, quality in qualities.items() if sample not in given_depth}
    correct_batch(store, markers, raw, threads)
    failures |= match_pairs(store, qualities, pairs or {}, given_depth, threads)
    return as_cohort(store, markers, qualities, failures)


def _normalise(layout: SiteLayout, sample: str, signals: ReadSignals, stated_sex: StatedSex) -> Single:
    reference, alt = signals.counts.T.astype(np.float32)
    seen = (reference >= 0) & (alt >= 0)
    listed = seen & (reference + alt > 0)
    only_variants = signals.log2 is None and read_depth.lists_only_variants(alt, (reference + alt) * listed)
    if only_variants:  # merging may have filled the gaps with zeros, which are no deletions
        seen = listed.copy()
    seen &= ~read_depth.piled_up((reference + alt) * seen)
    depth, alt = (reference + alt) * seen, alt * seen
    if not (depth >= read_shares.LEAST_DEPTH).any():
        cause = f"{sample} has no site with {read_shares.LEAST_DEPTH} reads or more"
        raise InputError(f"{cause}; give deeper data, or sites that it covers")
    minor = np.minimum(alt, depth - alt)
    usable = layout.autosomal & layout.markers.polymorphic
    errors = read_shares.measure_errors(minor[usable], depth[usable])
    genotype = read_shares.call_genotypes(alt, depth, errors.rate)
    genotype[~layout.markers.polymorphic] = NO_CALL
    if signals.log2 is None:
        stray = read_depth.stray_on_y(layout, genotype)
        seen[stray], genotype[stray] = False, NO_CALL
    called, mixed = genotype != NO_CALL, genotype == 1
    share = np.where(called, alt / np.maximum(depth, 1), np.float32(np.nan))
    baf, _ = read_shares.without_bias(share, depth, mixed & layout.autosomal)
    rough_sd = read_shares.heterozygous_sd(depth, read_shares.USUAL_CORRELATION)
    normal = read_depth.balanced_sites(layout, (baf - 0.5) / rough_sd, mixed, called)
    baf, bias = read_shares.without_bias(share, depth, mixed & normal)
    correlation = read_shares.fit_correlation(baf[mixed & normal], depth[mixed & normal])
    split, correlation = read_shares.fit_split(alt[mixed & normal], depth[mixed & normal], correlation)
    state = whole_genome.judge(layout.markers, genotype, normal, split)
    mixed_sd = read_shares.heterozygous_sd(depth, correlation)
    errors = read_shares.measure_errors(minor[normal & usable], depth[normal & usable])

    if signals.log2 is None:
        log2 = read_depth.own_log2(layout, np.where(seen, depth, np.float32(np.nan)), genotype, normal)
        log2 += np.float32(np.log2(state.copies / 2))
    else:
        log2 = np.where(np.isfinite(signals.log2), signals.log2, np.nan).astype(np.float32)
    normal = read_depth.at_usual_level(layout, log2, normal)
    karyotype = signals.karyotype
    if karyotype is None or karyotype.sex is None:
        karyotype = read_depth.karyotype(layout, log2, genotype, stated_sex)
    if (
        not layout.has_autosomes
        and signals.log2 is None
        and karyotype.sex == layout.markers.genome.ploidy.heterogametic
    ):
        log2 -= 1  # the level was taken from a single X
    usual_depth = float(np.median(depth[called]))
    log2_sd = _log2_sd(log2, signals.log2_sd, normal, usual_depth)
    sd = overall_sd(log2_sd)
    wave_sd, wave_length = measure_waves(layout.markers, log2, normal, sd)
    callable_sites = np.count_nonzero(seen & normal & layout.markers.polymorphic)
    quality = ReadQuality(
        call_rate=float(np.count_nonzero(called & normal) / (callable_sites or 1)),
        lrr_sd=sd,
        baf_sd=float(np.median(mixed_sd[called])),
        dye_bias=bias,
        waviness=waviness(wave_sd, wave_length),
        contamination=errors.contamination,
        karyotype=karyotype,
        whole_genome=state,
        markers=int(np.count_nonzero(called)),
        allele_depth=usual_depth,
        overdispersion=correlation,
    )
    if only_variants:  # without these, no disomy and no wrong parent would give a Mendelian error
        genotype[read_depth.between_variants(layout, listed)] = 0
    phase = None if signals.phase is None else np.where(mixed, signals.phase, -1).astype(np.int8)
    alleles = Alleles(
        sample=sample,
        markers=layout.markers,
        genotype=genotype,
        baf=baf,
        heterozygous_sd=mixed_sd,
        homozygous_sd=read_shares.homozygous_sd(depth, errors.rate),
        log2=log2,
        log2_sd=log2_sd,
        b_frequency=layout.b_frequency,
        wave_sd=wave_sd,
        wave_length=wave_length,
        sex=karyotype.sex,
        flaw=quality.flaw,
        phase=phase,
        counts=np.where(seen[:, None], signals.counts, np.nan).astype(np.float32),
    )
    return Single(alleles, quality, normal)


def _log2_sd(log2: np.ndarray, given: np.ndarray | None, normal: np.ndarray, depth: float) -> np.ndarray:
    """What is given; elsewhere the scatter between neighbours, which cannot be less than counting gives."""
    steps = np.diff(log2[normal & np.isfinite(log2)])
    sd = np.float32(max(clipped_sd(thinned(steps)) / 2**0.5, depth**-0.5 / np.log(2)))
    if given is None:
        return np.full(log2.size, sd)
    return np.where(np.isfinite(given) & (given > 0), given, sd).astype(np.float32)
