"""The likelihood of a BAF shift when the haplotype in excess flips at each switch error.

The forward pass gives each marker's likelihood given those before it. Its log ratios against balance add up
over any window, and without an event their exponential has mean 1, whatever the phase is worth.
"""

from typing import NamedTuple

import numpy as np

from seqcna.model import Alleles
from seqcna.stats.allele_levels import b_frequencies
from seqcna.stats.mosaic.bands import HETEROZYGOUS, T5_WIDTH, HaplotypeBands
from seqcna.support.kernels import kernel

LONGEST_BLOCK = 16  # markers, whose likelihoods are multiplied before a logarithm is taken
LEAST_SWITCH = 0.001
LONE_FLIP = 0.01  # chance that one heterozygote alone is on the wrong haplotype
BAND_REACH = 4  # scales of noise from 0.5
SPREAD_INFORMATION = 0.28  # variance of one heterozygote's score in `spread`


class Signed(NamedTuple):
    """`sign` is 1 or -1 as the allele that BAF leans to is on the first or second haplotype, or else 0."""

    bands: HaplotypeBands
    sign: np.ndarray
    switch: np.ndarray

    @classmethod
    def of(cls, alleles: Alleles, rows: slice, haplotype: np.ndarray, switch: np.ndarray) -> "Signed":
        frequency = b_frequencies(alleles, rows)
        bands = HaplotypeBands.of(alleles, rows, frequency, frequency)
        # The first haplotype gets the nearer allele, so a positive shift leans the way that BAF does.
        bands = bands._replace(first=np.ones_like(bands.first), second=bands.first / (2 - bands.first))
        sign = (haplotype[rows] >= 0) * np.where((alleles.baf[rows] > 0.5) == (haplotype[rows] == 0), 1, -1)
        rates = np.nan_to_num(switch[rows], nan=0.5).clip(LEAST_SWITCH, 0.5)
        return cls(bands, sign.astype(np.int8), rates.astype(np.float32))

    def at(self, where: slice | np.ndarray) -> "Signed":
        return Signed(self.bands.at(where), self.sign[where], self.switch[where])

    def only(self, kept: np.ndarray) -> "Signed":
        return self._replace(bands=self.bands._replace(present=self.bands.present * kept))

    def log_ratios(self, shifts: np.ndarray | list[float], block: int) -> np.ndarray:
        """Give log likelihood ratios against balance, as shifts by blocks of up to LONGEST_BLOCK markers."""
        balanced = self.bands.likelihoods([0.0])[0]
        pairs = (self.bands.likelihoods([shift, -shift]) for shift in shifts)
        ratios = [_forward(toward, away, balanced, self.sign, self.switch, block) for toward, away in pairs]
        return np.log(ratios)

    def leaning(self, shift: float) -> np.ndarray:
        """The probability at each marker that the allele that BAF leans to is the one in excess."""
        toward, away = self.bands.likelihoods([shift, -shift])
        return _leaning(toward, away, self.sign, self.switch)

    def spread(self) -> np.ndarray:
        """Rows of the score for added variance in BAF, in squared scales of noise, and of its variance."""
        distance = self.bands.distance
        square = (0.5 - distance) ** 2 / self.bands.mixed
        # A wide band, as of few reads, has tails past the cut. Without them, noise would pass for a shift.
        in_tail = (square < BAND_REACH**2) & (distance**2 > self.bands.pure)
        used = self.bands.present * ((distance > HETEROZYGOUS) | in_tail)
        score = (21 * square - 15) / (5 + square) ** 2  # f'' / 2f of Student's t with 5 degrees of freedom
        return np.array([np.nan_to_num(score) * used, SPREAD_INFORMATION * used])

    def simulated(self, shift: float, rng: np.random.Generator) -> "Signed":
        """These markers as the heterozygotes of an event, with switch errors at their stated rates."""
        count, phased = self.sign.size, self.sign != 0
        side = np.cumprod(np.where(phased & (rng.random(count) < self.switch), -1, 1))
        lean = shift + rng.standard_normal(count) * np.sqrt(self.bands.mixed) / T5_WIDTH
        bands = self.bands._replace(distance=np.fmax(0.5 - np.abs(lean), 0).astype(np.float32))
        return Signed(bands, (phased * side * np.sign(lean)).astype(np.int8), self.switch)

    def concordance(self) -> float:
        """hapLOH's share of a block's neighbouring heterozygotes whose BAFs lean to the same haplotype."""
        used = (self.sign != 0) & (self.bands.present > 0) & (self.bands.distance < 0.5)
        blocks = np.cumsum((self.sign != 0) & (self.switch == 0.5))[used]
        agreeing = (np.diff(self.sign[used]) == 0)[np.diff(blocks) == 0]
        return float(agreeing.mean()) if agreeing.size else np.nan


@kernel
def _by_haplotype(toward: float, away: float, sign: int) -> tuple[float, float]:
    """The likelihood with the first haplotype in excess, and with the second."""
    middle, half = (toward + away) / 2, sign * (0.5 - LONE_FLIP) * (toward - away)
    return middle + half, middle - half


@kernel
def _forward(
    toward: np.ndarray,
    away: np.ndarray,
    balanced: np.ndarray,
    sign: np.ndarray,
    switch: np.ndarray,
    block: int,
) -> np.ndarray:
    result = np.empty((sign.size + block - 1) // block)
    one = two = 0.5
    for index in range(result.size):
        null = 1.0
        for i in range(index * block, min(index * block + block, sign.size)):
            first, second = _by_haplotype(toward[i], away[i], sign[i])
            moved = abs(sign[i]) * switch[i] * (two - one)
            one, two = (one + moved) * first, (two - moved) * second
            null *= balanced[i]
        total = one + two
        result[index], one, two = total / null, one / total, two / total
    return result


@kernel
def _leaning(toward: np.ndarray, away: np.ndarray, sign: np.ndarray, switch: np.ndarray) -> np.ndarray:
    result = np.empty(sign.size)
    chance = 0.5  # that the first haplotype is in excess
    for i in range(sign.size):
        result[i] = chance = chance + abs(sign[i]) * switch[i] * (1 - 2 * chance)
        first, second = _by_haplotype(toward[i], away[i], sign[i])
        chance = chance * first / (chance * first + (1 - chance) * second)
    chance = 0.5
    for i in range(sign.size - 1, -1, -1):
        others = result[i] * chance / (result[i] * chance + (1 - result[i]) * (1 - chance))
        prior = 0.5 + sign[i] * (1 - 2 * LONE_FLIP) * (others - 0.5)
        result[i] = prior * toward[i] / (prior * toward[i] + (1 - prior) * away[i])
        first, second = _by_haplotype(toward[i], away[i], sign[i])
        chance = chance * first / (chance * first + (1 - chance) * second)
        chance += abs(sign[i]) * switch[i] * (1 - 2 * chance)
    return result
