"""Summing normals into each bin's effect and variance, one at a time."""

from collections.abc import Iterator, Mapping

import numpy as np

from seqcna.model import Region
from seqcna.model.depth import block_sums
from seqcna.normalise.depth.shrinkage import fit_signal, prior_variance, shrunk_effect
from seqcna.normalise.depth.territory import Stretch
from seqcna.support.numeric import quotient, running_mean

SPREAD_BASES = 1000  # over which normals are compared with each other: the shortest events that matter
MIN_EFFECT = 0.2  # where normals have less of the predicted depth, the reads say little about copies
BIAS_FRAGMENTS = 20  # a sharp bias is averaged over at least this many
MAX_STORED = 6e4  # near the largest float16


class _Ledger:
    """One stretch: sums per bin, and per window those that give the chi-square between normals."""

    def __init__(self, stretch: Stretch) -> None:
        self.stretch, bins = stretch, len(stretch.bins)
        self.window = max(SPREAD_BASES // stretch.bins.size, 1)
        self.observed, self.expected = np.zeros((2, bins), np.float32)
        self.readers = np.zeros(bins, np.int16)
        self.squares, self.found, self.wanted = np.zeros((3, -(-bins // self.window)))
        self.members = np.zeros(self.squares.size, np.int32)

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        present = self.expected > 1e-3  # taking a member out again leaves rounding errors
        return np.maximum(self.observed, 0) * present, self.expected * present


class Tally:
    """Memory does not grow with the number of normals."""

    def __init__(self) -> None:
        self._ledgers: dict[Region, _Ledger] = {}

    def add(
        self,
        stretch: Stretch,
        was_read: np.ndarray,
        observed: np.ndarray,
        expected: np.ndarray,
        waves: np.ndarray,
        sign: int,
    ) -> None:
        """`expected` allows for the normal's own copies, and `waves` is its long pattern per bin.

        A `sign` of -1 takes it out again.
        """
        if stretch.region not in self._ledgers:
            self._ledgers[stretch.region] = _Ledger(stretch)
        ledger = self._ledgers[stretch.region]
        ledger.readers += np.int16(sign) * was_read
        ledger.observed += sign * observed
        ledger.expected += sign * expected
        found, wanted = (
            block_sums(values, ledger.window).astype(np.float64) for values in (observed, expected * waves)
        )
        ledger.squares += sign * quotient(found**2, wanted)
        ledger.found += sign * found
        ledger.wanted += sign * wanted
        ledger.members += sign * (wanted > 0)

    def columns(
        self, biased: Mapping[Region, np.ndarray], consume: bool
    ) -> Iterator[tuple[Stretch, np.ndarray, np.ndarray]]:
        """Each stretch that some normal covers, with its effect and variance. `consume` frees memory.

        `biased` flags the bins of sites whose level is far from the prediction, which are not smoothed away.
        """
        regions = [region for region, ledger in self._ledgers.items() if ledger.readers.any()]
        totals = ((self._ledgers[region].totals(), ~biased[region]) for region in regions)
        signal = fit_signal((observed * plain, expected * plain) for (observed, expected), plain in totals)
        for region in regions:
            ledger = self._ledgers.pop(region) if consume else self._ledgers[region]
            yield ledger.stretch, *_columns(ledger, biased[region], signal)


def _columns(ledger: _Ledger, biased: np.ndarray, signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where no normal has a copy, the effect is that of the surroundings, with the variance of the prior."""
    observed, expected = ledger.totals()
    effect = shrunk_effect(observed * ~biased, expected * ~biased, signal)
    if (biased := biased & (expected > 0)).any():
        reach = min(int(BIAS_FRAGMENTS / np.median(expected[expected > 0]) / 2), 500)
        local = quotient(running_mean(observed * biased, reach), running_mean(expected * biased, reach))
        effect = np.where(biased, local, effect)
    effect *= (effect >= MIN_EFFECT) & (ledger.readers > 0)
    information = expected * effect + ~biased / np.float32(prior_variance(signal))
    variance = quotient(np.ones_like(effect), information) + _excess_variance(ledger)
    return np.minimum(effect, MAX_STORED), np.minimum(variance, MAX_STORED)


def _excess_variance(ledger: _Ledger) -> np.ndarray:
    """Per bin, where normals differ from each other clearly more than they usually do."""
    members, found, bins = ledger.members, ledger.found, ledger.observed.size
    judged = (members > 1) & (found > members)
    if not judged.any():
        return np.zeros(bins, np.float32)
    freedom = np.maximum(members - 1, 1)
    spread = (quotient(ledger.squares * ledger.wanted, found) - found) / freedom
    excess = excess_spread(spread, freedom, judged)
    by_window = ledger.window * quotient(excess * members, found)
    return np.repeat(by_window, ledger.window)[:bins].astype(np.float32)


def excess_spread(spread: np.ndarray, freedom: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """By how much chi-squares per degree of freedom exceed the usual one, where that is by four SDs."""
    usual = max(float(np.minimum(spread[judged], 10 * np.median(spread[judged])).mean()), 1)
    return judged * np.maximum(spread - usual * (1 + 4 * np.sqrt(2 / freedom)), 0)
