"""Fit HaplotypeCN to a cohort, and read off each sample's calls and phased alleles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from seqcna.detectors.haplotypecn.copies import (
    allele_copies,
    haplotype_copies,
    not_negative,
    polar_copies,
    pooled,
)
from seqcna.detectors.haplotypecn.iteration import Part, fit_default, fit_published
from seqcna.detectors.haplotypecn.mosaics import Mosaics, find_mosaics
from seqcna.detectors.haplotypecn.signals import derived, intensities
from seqcna.detectors.haplotypecn.states import ALLELE, COPIES, TOTAL
from seqcna.model import Alleles, Cohort, Detection, InputError, Segment, Segments, Sex
from seqcna.stats.allele_levels import measured
from seqcna.stats.chain import split_at_gaps, state_runs
from seqcna.stats.quality import quality_of_odds
from seqcna.support.threads import ordered_map

DETECTOR = "haplotypecn"
MIN_SAMPLES = 10
WORKING_BYTES = 2_000_000_000  # for the chromosomes in hand, which limits the threads
BYTES_PER_POINT, BYTES_PER_MARKER = 32, 2_000
_SEXES: tuple[Sex | None, ...] = ("male", "female", None)
# By whether the marker is a SNP, haplotype and state. An intensity-only probe has no allele, written N.
_LABELS = np.array(
    [
        [
            [letters[allele] * copies or "-" for allele, copies in zip(*each, strict=True)]
            for each in zip(ALLELE.tolist(), COPIES.tolist(), strict=True)
        ]
        for letters in ("NN", "AB")
    ],
    "S2",
)


@dataclass(frozen=True, eq=False)
class Fit:
    """It keeps one byte for each sample and marker."""

    cohort: Cohort
    published: bool
    parts: list[Part] = field(repr=False)
    mosaics: Mapping[str, Mosaics] = field(repr=False)


def fit(cohort: Cohort, published: bool = False, threads: int = 1) -> Fit:
    """Learn from the whole cohort, and decode each of its samples."""
    if len(cohort.samples) < MIN_SAMPLES:
        raise InputError(
            f"haplotypecn learns clusters and haplotypes from the cohort, and needs at least {MIN_SAMPLES} "
            f"usable samples, not {len(cohort.samples)}; add samples of the same array, or use --detector hmm"
        )
    if cohort.markers.genome.ploidy.autosomes > 2:
        raise InputError(
            "haplotypecn models at most two haplotypes; with a higher --ploidy use --detector hmm"
        )

    if published and any(cohort.load(sample).counts is None for sample in cohort.samples):
        load = cohort.load  # measured and derived signals cannot share clusters
        cohort = replace(cohort, load=lambda sample: replace(load(sample), counts=None))

    def survey(sample: str) -> tuple[Sex | None, Mosaics]:
        alleles = cohort.load(sample)
        return alleles.sex, Mosaics([], []) if published else find_mosaics(alleles)

    surveyed = dict(zip(cohort.samples, ordered_map(survey, cohort.samples, threads), strict=True))
    mosaics = {sample: each[1] for sample, each in surveyed.items()}
    jobs = list(_stretches(cohort, {sample: each[0] for sample, each in surveyed.items()}, published))

    def work(job: tuple[str, slice, dict[str, int]]) -> Part:
        return fit_published(cohort, *job) if published else fit_default(cohort, *job, mosaics)

    longest = max((rows.stop - rows.start for _, rows, _ in jobs), default=1)
    room = WORKING_BYTES // (longest * (BYTES_PER_POINT * len(cohort.samples) + BYTES_PER_MARKER))
    return Fit(cohort, published, list(ordered_map(work, jobs, max(min(threads, room), 1))), mosaics)


def _stretches(
    cohort: Cohort, sexes: Mapping[str, Sex | None], needs_snps: bool
) -> Iterator[tuple[str, slice, dict[str, int]]]:
    """Rows along which nobody's normal copy number changes, with that number for all who have copies."""
    markers = cohort.markers
    normal = {sex: markers.normal_copies(sex) for sex in _SEXES}
    for chrom, rows in markers.rows.items():
        for first, last, _ in state_runs(normal[markers.genome.ploidy.heterogametic][rows]):
            stretch = slice(rows.start + first, rows.start + last)
            copies = {sample: int(normal[sex][stretch.start]) for sample, sex in sexes.items()}
            if any(copies.values()) and (markers.polymorphic[stretch].any() or not needs_snps):
                yield chrom, stretch, {sample: count for sample, count in copies.items() if count}


def detect(fit: Fit, sample: str) -> Detection:
    """Give a sample's calls and haplotypes, which are empty where nothing was decoded, as on a woman's Y."""
    alleles = fit.cohort.load(sample)
    markers, mosaics = alleles.markers, fit.mosaics[sample]
    labels = np.zeros((2, len(markers)), "S2")
    by_allele, by_haplotype = np.full((2, 2, len(markers)), np.nan, np.float32)
    background = np.ones((2, len(markers)), np.float32)
    for rows, first, second in mosaics.runs:
        background[0, rows], background[1, rows] = first, second
    calls: list[Segment] = []
    for part in fit.parts:
        points = (intensities if fit.published else derived)(alleles, part.rows)
        snps = markers.polymorphic[part.rows]
        own = (allele_copies if fit.published else polar_copies)(points, part.centres)
        own[0, ~snps], own[1, ~snps] = 2 * points[0, ~snps] / part.centres[:, 0, ~snps].sum(0), 0
        by_allele[:, part.rows] = not_negative(own)
        if sample in part.samples:
            states, regions, _ = part.samples[sample]
            copies = COPIES.take(states, 1)
            expected = np.where(copies == 1, background[:, part.rows], copies)
            normal = int(alleles.normal_copies[part.rows[0]])
            by_haplotype[:, part.rows] = haplotype_copies(own, states, expected, normal)
            labels[:, part.rows] = _LABELS[snps.astype(int), :, states].T
            calls.extend(_calls(alleles, part, by_haplotype, fit.published))
            if not fit.published:
                for first, last in regions.tolist():
                    inside = part.rows[first:last]
                    by_allele[:, inside] = pooled(by_haplotype[:, inside], states[first:last])
    for call in mosaics.calls:
        rows = markers.between(call.chrom, call.start, call.end)
        calls.append(_with_copies(replace(call, detector=DETECTOR), by_haplotype[:, rows]))
    names = "haplotype1", "haplotype2", "haplotype1_copies", "haplotype2_copies", "a_copies", "b_copies"
    table = dict(zip(names, (*labels, *not_negative(by_haplotype), *by_allele), strict=True))
    return Detection(Segments(calls).sorted(markers.rows), table=table)


def _with_copies(call: Segment, by_haplotype: np.ndarray) -> Segment:
    """Means over the markers that have a signal. They are clipped last, or noise would add copies."""
    known = by_haplotype[:, np.isfinite(by_haplotype).all(0)]
    if not known.size:
        return call
    first, second = not_negative(known.mean(1, dtype=float)).tolist()
    return replace(call, copy_number=first + second, haplotype1_copies=first, haplotype2_copies=second)


def _calls(alleles: Alleles, part: Part, by_haplotype: np.ndarray, published: bool) -> Iterator[Segment]:
    states, found, odds = part.samples[alleles.sample]
    positions, normal = alleles.markers.positions[part.rows], int(alleles.normal_copies[part.rows[0]])
    for region, log_odds in zip(found.tolist(), odds.tolist(), strict=True):
        for first, last in [region] if published else split_at_gaps(positions, *region):
            rows = slice(int(part.rows[first]), int(part.rows[last - 1]) + 1)
            total = int(TOTAL[states[first]])
            call = replace(
                measured(alleles, part.chrom, rows, DETECTOR),
                type="loss" if total < normal else "gain",
                copy_number=float(total),
                n_markers=last - first,
                quality=quality_of_odds(log_odds),
            )
            call = _with_copies(call, by_haplotype[:, rows])
            # The paper reports only above three copies or below one, and here in proportion for a single X.
            change = (call.copy_number - normal) * np.sign(total - normal)
            if last - first > 1 and (change > normal / 2 or not published):
                yield call
