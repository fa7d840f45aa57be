"""A sample's figures of quality, and what they forbid."""

from dataclasses import dataclass

import numpy as np

from seqcna.alleles.noise import thinned
from seqcna.model import Sex

MAX_CONTAMINATION = 0.025
MAX_DYE_BIAS = 0.1
MAX_WAVINESS = 0.12
LOW_CALL_RATE, HOPELESS_CALL_RATE = 0.95, 0.7
HIGH_LRR_SD, HOPELESS_LRR_SD = 0.35, 0.7
HOPELESS_BAF_SD = 0.13
LEAST_HOMOZYGOTES = 200


@dataclass
class Quality:
    """The columns of qc.tsv. `dye_bias` is the heterozygotes' BAF less 0.5, before correction."""

    call_rate: float
    lrr_sd: float
    baf_sd: float
    dye_bias: float
    waviness: float
    contamination: float
    sex: Sex | None
    x_copies: float | None
    y_copies: float | None
    batch_samples: int = 0

    @property
    def flaw(self) -> str:
        """Why faint imbalance cannot be trusted; empty if it can."""
        checks = (
            (self.contamination > MAX_CONTAMINATION, f"contamination of about {self.contamination:.0%}"),
            (abs(self.dye_bias) > MAX_DYE_BIAS, f"strong dye bias ({self.dye_bias:+.2f})"),
            (self.waviness > MAX_WAVINESS, f"strong waves (SD {self.waviness:.2f})"),
        )
        return "; ".join(text for failed, text in checks if failed)

    def row(self, stated_sex: Sex | None) -> dict[str, str | int | float | None]:
        checks = (
            (self.flaw, self.flaw),
            (self.call_rate < LOW_CALL_RATE, "low call rate"),
            (self.lrr_sd > HIGH_LRR_SD, "noisy LRR"),
            (stated_sex and stated_sex != self.sex, f"stated as {stated_sex} but looks {self.sex}"),
        )
        figures = {
            name: round(each, 4) if isinstance(each, float) else each for name, each in vars(self).items()
        }
        return {**figures, "flags": "; ".join(text for failed, text in checks if failed)}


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
        inwards = np.abs(thinned(baf, 100_000) - side)
        homozygous = inwards < 0.25
        if homozygous.sum() < LEAST_HOMOZYGOTES:
            return 0.0
        shifts = inwards[homozygous]
        excess = np.quantile(shifts, 0.8) ** 2 - (0.6 * heterozygous_sd) ** 2
        estimate = 2 * max(float(excess), 0) ** 0.5
        if b_frequency is not None:
            other = np.abs(thinned(b_frequency, 100_000)[homozygous] - side)
            estimate = max(estimate, _least_slope(other, shifts))
        estimates.append(estimate)
    return min(estimates)


def _least_slope(x: np.ndarray, y: np.ndarray) -> float:
    """The regression slope, less two standard errors."""
    known = np.isfinite(x)
    if known.sum() < LEAST_HOMOZYGOTES or not x[known].std() > 0.01:
        return 0.0
    x, y = x[known] - x[known].mean(), y[known]
    return float(x @ y / (x @ x) - 2 * y.std() / np.sqrt(x @ x))
