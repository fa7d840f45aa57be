"""The losses that a genome's depth would show."""

import math
from typing import NamedTuple

import numpy as np

from seqcna.model import Bins
from seqcna.stats.depth.ends import MIN_RATIO
from seqcna.stats.depth.noise import Noise
from seqcna.stats.depth.prior import loss_log_odds
from seqcna.stats.depth.scan import NARROW_WIDTH
from seqcna.support.numeric import prefix_sums

WIDEST = 300_000  # bins; a wider loss is judged as one of so many
FRAGMENT_BOUNDS, HALVINGS = (1.0, 1e9), 12  # which leave 0.5%


class Demands(NamedTuple):
    """What a call needs: `fragments` to be expected, by its number of callable bins; and a length."""

    fragments: np.ndarray
    min_length: int

    @classmethod
    def of(cls, noise: Noise, bin_size: int, ratio: float, probability: float, min_length: int) -> "Demands":
        """For a loss that leaves `ratio` of the depth, and is called from that `probability` on."""
        needed, ratio = math.log(probability / (1 - probability)), max(ratio, MIN_RATIO)

        def log_fragments(width: int) -> float:
            low, high = map(math.log, FRAGMENT_BOUNDS)
            for _ in range(HALVINGS):
                middle = (low + high) / 2
                is_called = loss_log_odds(math.exp(middle), width, noise, bin_size, ratio) >= needed
                low, high = (low, middle) if is_called else (middle, high)
            return high

        widths = np.unique(np.rint(np.geomspace(NARROW_WIDTH, WIDEST, 60)).astype(int))
        logs = np.interp(
            np.arange(WIDEST + 1), widths, list(map(log_fragments, widths.tolist())), left=np.inf
        )
        return cls(np.exp(logs), min_length)


class DepthGauge:
    def __init__(self, bins: Bins, expected: np.ndarray, demands: Demands) -> None:
        self.region, self._bins, self._demands = bins.region, bins, demands
        self._expected = prefix_sums(expected)
        self._callable = np.cumsum(np.append(False, expected > 0), dtype=np.int32)

    def finds(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        first, last = self._boundaries(starts), self._boundaries(ends)
        needed = self._demands.fragments.take(self._callable[last] - self._callable[first], mode="clip")
        is_deep = self._expected[last] - self._expected[first] >= needed
        return is_deep & (ends - starts >= self._demands.min_length)

    def _boundaries(self, positions: np.ndarray) -> np.ndarray:
        bins = self._bins
        if bins.targets is not None:
            return bins.middles.searchsorted(positions)
        return ((positions - bins.region.start) / bins.size + 0.5).astype(np.intp).clip(0, len(bins))
