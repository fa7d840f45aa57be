"""A person's thresholds and rates from normal arms, and the local baselines of the second pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqcna.detectors.pod.published.arms import Arm, normal_cluster
from seqcna.detectors.pod.published.informative import AA, AB, BB, Subject
from seqcna.detectors.pod.published.parameters import PublishedPodParameters
from seqcna.model import Alleles, InputError
from seqcna.stats.missing import finite_median

MIN_HETEROZYGOTES = 100  # for a mean and an SD
MIN_NORMAL_SHARE = 0.25  # of an arm that serves as its own baseline
ERROR_SDS, CRYPTIC_SDS = 5, 2
MEDIAN_SAMPLE = 4000  # markers, evenly spread


def deletion_level(alleles: Alleles) -> float:
    """Log2 below which no copy is left: -1.5 on an array, and lower where one copy already gives -1."""
    return min(-1.5, -2.5 * alleles.log2_scale)


def window_sums(values: np.ndarray, window: int) -> np.ndarray:
    """Sum a window at each start; there is a single one if the values do not fill a window."""
    totals = np.zeros(values.size + 1, np.int32)
    np.cumsum(values, dtype=np.int32, out=totals[1:])
    width = min(window, values.size)
    return totals[width:] - totals[: totals.size - width]


@dataclass(frozen=True, eq=False)
class MarkerEvidence:
    """One pass's view of a person, per marker.

    log2: less the baseline; absent: log2 says that no copy is left; mixed: BAF is not homozygous
    deviation: BAF in SDs off the heterozygous mean
    signs: of informative markers; errors: the signs of those that amount to a Mendelian error
    """

    subject: Subject
    log2: np.ndarray
    absent: np.ndarray
    mixed: np.ndarray
    deviation: np.ndarray
    signs: np.ndarray
    errors: np.ndarray


class Baselines:
    """`normal` flags the markers of the normal autosomal arms."""

    def __init__(self, subject: Subject, arms: Sequence[Arm], parameters: PublishedPodParameters) -> None:
        self.subject, self.arms, self.parameters = subject, arms, parameters
        alleles = subject.alleles
        self.absent = alleles.log2 < deletion_level(alleles)
        usable = alleles.markers.polymorphic & ~self.absent
        self.scores = np.where(usable, (alleles.baf - 0.5) / alleles.heterozygous_sd, np.float32("nan"))
        self.heterozygous = (alleles.genotype == AB) & np.isfinite(self.scores)
        purity = np.minimum(alleles.baf, 1 - alleles.baf) / alleles.homozygous_sd
        called = (alleles.genotype == AA) | (alleles.genotype == BB)
        self.mixed = ~called & (purity > parameters.homozygous_sds) & np.isfinite(self.scores)
        self.normal = self._normal_arms()
        self.overall = self._levels(slice(None), self.normal)

    def _flags(self, arms: Sequence[slice]) -> np.ndarray:
        flags = np.zeros(self.scores.size, bool)
        for rows in arms:
            flags[rows] = True
        return flags

    def _normal_arms(self) -> np.ndarray:
        """Pick the normal arms, first by the SD of heterozygous BAF, then by the scan statistic."""
        arms = [arm.rows for arm in self.arms if arm.autosomal]
        arms = [rows for rows in arms if np.count_nonzero(self.heterozygous[rows]) >= MIN_HETEROZYGOTES]
        if not arms:
            raise InputError(
                f"{self.subject.alleles.sample} has no autosomal arm with {MIN_HETEROZYGOTES} heterozygous "
                "markers, so its normal BAF is unknown; give genome-wide data"
            )
        spreads = np.array([self.scores[rows][self.heterozygous[rows]].std(dtype=float) for rows in arms])
        arms = [rows for rows, kept in zip(arms, normal_cluster(spreads), strict=True) if kept]
        mean, sd, _ = self._levels(slice(None), self._flags(arms))
        informative = (
            self.subject.signs((self.scores - mean) / sd, self.parameters.heterozygous_sds, self.mixed) != 0
        )
        scans = np.array(
            [window_sums(informative[rows], self.parameters.window).max() for rows in arms], float
        )
        return self._flags([rows for rows, kept in zip(arms, normal_cluster(scans), strict=True) if kept])

    def _levels(self, rows: slice, normal: np.ndarray) -> tuple[float, float, float]:
        """Mean and SD of the heterozygotes' scores, and the median log2."""
        scores = self.scores[rows].compress(self.heterozygous[rows] & normal[rows])
        step = max(normal[rows].size // MEDIAN_SAMPLE, 1)
        log2 = finite_median(self.subject.alleles.log2[rows][::step][normal[rows][::step]])
        return float(scores.mean()), max(float(scores.std()), 1e-6), log2

    def _local(self, arm: Arm, normal: np.ndarray) -> tuple[float, float, float]:
        """Take baselines from the arm itself, or else the chromosome's other arm, or else the autosomes."""
        for _, rows, _ in [arm, *(other for other in self.arms if other.chrom == arm.chrom and other != arm)]:
            enough = np.count_nonzero(self.heterozygous[rows] & normal[rows]) >= MIN_HETEROZYGOTES
            if enough and normal[rows].mean() >= MIN_NORMAL_SHARE:
                return self._levels(rows, normal)
        return self.overall

    def evidence(self, normal: np.ndarray | None = None) -> MarkerEvidence:
        """Score the markers against the autosomes or, given those still `normal`, against each arm."""
        deviation, log2 = (np.full(self.scores.size, np.nan, np.float32) for _ in range(2))
        for arm in self.arms:
            mean, sd, level = self.overall if normal is None else self._local(arm, normal)
            deviation[arm.rows] = (self.scores[arm.rows] - mean) / sd
            log2[arm.rows] = self.subject.alleles.log2[arm.rows] - level
        signs = self.subject.signs(deviation, self.parameters.heterozygous_sds, self.mixed)
        # With noisy data even a homozygote lies within 5 SD, but its genotype still shows the error.
        genotype = self.subject.alleles.genotype
        errors = signs * ((np.abs(deviation) > ERROR_SDS) | (genotype == AA) | (genotype == BB))
        return MarkerEvidence(self.subject, log2, self.absent, self.mixed, deviation, signs, errors)
