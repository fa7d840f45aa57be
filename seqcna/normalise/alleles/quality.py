"""A sample's figures of quality, and what they forbid."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from seqcna.model import Alleles, Karyotype
from seqcna.model.alleles import wave_variance
from seqcna.model.tumour import AlleleCopies
from seqcna.normalise.alleles.noise import measure_waves, overall_sd
from seqcna.normalise.alleles.whole_genome import WholeGenome
from seqcna.support.numeric import thinned

MAX_CONTAMINATION = 0.025
MAX_DYE_BIAS = 0.1
MAX_WAVINESS = 0.09
LOW_CALL_RATE, HOPELESS_CALL_RATE = 0.95, 0.7
HIGH_LRR_SD, HOPELESS_LRR_SD = 0.35, 0.7
HOPELESS_BAF_SD = 0.13
LEAST_HOMOZYGOTES = 200
OPEN_SHIFT, LEAST_LOG2 = 0.13, -1.5  # a tumour's markers show its noise where it lacks neither haplotype
LEAST_MARKERS = 50  # fewer say too little about noise


@dataclass(kw_only=True)
class Quality:
    """The columns of qc.tsv.

    `call_rate` is over the balanced autosomes, since split bands lose their calls in a sound sample.
    `dye_bias` is the heterozygotes' BAF less 0.5, before correction. `waviness` is what correction leaves.
    """

    call_rate: float
    lrr_sd: float
    baf_sd: float
    dye_bias: float
    waviness: float
    contamination: float
    karyotype: Karyotype
    markers: int
    batch_samples: int = 0
    whole_genome: WholeGenome = field(default_factory=WholeGenome)

    of_reads: ClassVar[bool] = False
    bias_name: ClassVar[str] = "dye"
    high_lrr_sd: ClassVar[float] = HIGH_LRR_SD

    def refine_contamination(self, baf: np.ndarray, b_frequency: np.ndarray) -> None:
        """With the frequencies that a batch gives."""
        self.contamination = contamination(baf, b_frequency, self.baf_sd)

    def measure_contamination(self, alleles: Alleles, rows: np.ndarray) -> float:
        """At `rows`, where no heterozygote looks like a homozygote."""
        frequency = alleles.b_frequency[rows]
        return contamination(alleles.baf[rows], np.where(frequency == 0.5, np.nan, frequency), self.baf_sd)

    def of_tumour(self, alleles: Alleles, copies: Sequence[AlleleCopies]) -> Self:
        """Without what the tumour's own changes put into the figures."""
        markers, expected = alleles.markers, np.full(len(alleles.markers), np.nan, np.float32)
        is_open = np.zeros(len(markers), bool)
        for row in copies:
            rows = markers.between(row.chrom, row.start, row.end)
            expected[rows], is_open[rows] = row.log2, row.baf_shift < OPEN_SHIFT
        usable = markers.autosomal & (expected > LEAST_LOG2 * alleles.log2_scale)
        waves = measure_waves(markers, alleles.log2 - expected, usable, overall_sd(alleles.log2_sd))
        homozygous = (alleles.genotype != 1) if alleles.is_matched else is_open
        foreign = self.measure_contamination(alleles, thinned(np.flatnonzero(usable & homozygous), 100_000))
        return replace(self, waviness=waviness(*waves), contamination=foreign, whole_genome=WholeGenome())

    @property
    def is_noisy(self) -> bool:
        return self.lrr_sd > self.high_lrr_sd

    @property
    def flaw(self) -> str:
        """Why faint imbalance cannot be trusted; empty if it can."""
        checks = (
            (self.contamination > MAX_CONTAMINATION, f"contamination of about {self.contamination:.0%}"),
            (abs(self.dye_bias) > MAX_DYE_BIAS, f"strong {self.bias_name} bias ({self.dye_bias:+.2f})"),
            (self.waviness > MAX_WAVINESS, f"strong waves (SD {self.waviness:.2f})"),
            # Either alone can come from a tumour's many changes.
            (self.call_rate < LOW_CALL_RATE and self.is_noisy, "poor signal"),
            (self.markers < LEAST_MARKERS, "too few markers to judge"),
        )
        return "; ".join(text for failed, text in checks if failed)

    @property
    def exemplary(self) -> bool:
        """Whether other samples may learn from this one."""
        # Slight contamination only adds noise, and takes the batch's frequencies to measure well.
        sound = not replace(self, contamination=0).flaw and self.contamination < 0.2
        return sound and not self.whole_genome.flag and self.call_rate >= 0.9 and not self.is_noisy

    @property
    def flags(self) -> list[str]:
        checks = (
            self.flaw,
            "low call rate" if self.call_rate < LOW_CALL_RATE else "",
            "noisy LRR" if self.is_noisy else "",
            self.whole_genome.flag,
            self.karyotype.doubt,
            self.karyotype.x_doubt,
        )
        return [text for text in checks if text]

    def row(self) -> dict[str, str | int | float | None]:
        figures: dict[str, str | int | float | None] = {}
        for name, value in vars(self).items():
            if not isinstance(value, WholeGenome):
                figures |= value.qc if isinstance(value, Karyotype) else {name: value}
        figures = {
            name: round(each, 4) if isinstance(each, float) else each for name, each in figures.items()
        }
        return {**figures, "flags": "; ".join(self.flags)}


def waviness(wave_sd: float, wave_length: float) -> float:
    """The SD that waves give to the mean log2 of a megabase."""
    return float(wave_variance(wave_sd, wave_length, 1e6) ** 0.5)


def hopeless(call_rate: float, lrr_sd: float, baf_sd: float) -> str:
    """Why an array gives no calls at all; empty if it does."""
    checks = (
        (call_rate < HOPELESS_CALL_RATE, f"call rate {call_rate:.2f} is under {HOPELESS_CALL_RATE}"),
        (lrr_sd > HOPELESS_LRR_SD, f"LRR SD {lrr_sd:.2f} is over {HOPELESS_LRR_SD}"),
        (baf_sd > HOPELESS_BAF_SD, f"BAF SD {baf_sd:.2f} is over {HOPELESS_BAF_SD}"),
    )
    return "; ".join(text for failed, text in checks if failed)


def contamination(baf: np.ndarray, b_frequency: np.ndarray | None, heterozygous_sd: float) -> float:
    """The share of foreign DNA, from the homozygotes among balanced markers.

    Foreign DNA moves a homozygote inwards by its share times the other allele's frequency, on average.
    Without frequencies only a shift beyond the noise shows: two in five move by half the share or more.
    Dye bias widens one side alone, so the lesser side counts.
    """
    estimates = []
    for side in (0, 1):
        inwards = np.abs(baf - side)
        homozygous = inwards < 0.25
        if homozygous.sum() < LEAST_HOMOZYGOTES:
            return 0.0
        shifts = inwards[homozygous]
        slope = None if b_frequency is None else _least_slope(np.abs(b_frequency[homozygous] - side), shifts)
        # Given a slope, the spread need only catch a shift of most homozygotes.
        excess = np.quantile(shifts, 0.8 if slope is None else 0.5) ** 2 - (0.6 * heterozygous_sd) ** 2
        estimates.append(max(2 * max(float(excess), 0) ** 0.5, slope or 0))
    return min(estimates)


def _least_slope(x: np.ndarray, y: np.ndarray) -> float | None:
    """The regression slope, less two standard errors; None if `x` says too little."""
    known = np.isfinite(x)
    if known.sum() < LEAST_HOMOZYGOTES or not x[known].std() > 0.01:
        return None
    x, y = x[known] - x[known].mean(), y[known]
    return float(x @ y / (x @ x) - 2 * y.std() / np.sqrt(x @ x))
