"""The losses that the targets of an exome or a panel would show."""

import math

import numpy as np

from seqcna.model import Region
from seqcna.stats.depth.noise import Noise
from seqcna.stats.targets import prior
from seqcna.stats.targets.scan import Contig
from seqcna.support.numeric import prefix_sums


class TargetGauge:
    """For the loss of one copy in a `share` of the cells, which is called from that `probability` on."""

    def __init__(
        self, chrom: str, contig: Contig, noise: Noise, probability: float, share: float = 1.0
    ) -> None:
        self.region = Region(chrom, int(contig.spans[0, 0]), int(contig.spans[-1, 1]))
        self._contig, self._noise, self._needed = contig, noise, math.log(probability / (1 - probability))
        self._middles, self._gaps = contig.spans.mean(axis=1), prior.gaps(contig.spans)
        signal = contig.signal
        lost = signal.expected * (1 - share / contig.normal_copies)
        scores = signal.trend.scores(lost, signal.expected) / signal.scales
        self._evidence = prefix_sums((signal.degrees + 1) / 2 * np.log1p(scores**2 / signal.degrees))
        self._precision = prefix_sums(signal.precision)

    def finds(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        first, last = self._middles.searchsorted(starts), self._middles.searchsorted(ends)
        found = first < last
        found[found] = self._are_called(first[found], last[found])
        return found

    def singles(self) -> np.ndarray:
        """Flags the targets whose loss would be called alone."""
        first = np.arange(self._middles.size)
        return self._are_called(first, first + 1)

    def _are_called(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """For runs of callable targets, at just the right depth. Neighbours share a part of their error."""
        count = last - first
        shared = self._noise.at(count) * (count > 1) * (self._precision[last] - self._precision[first])
        evidence = (self._evidence[last] - self._evidence[first]) / (1 + shared) - 1
        chances = prior.log_span_weights(self._contig.spans, self._gaps, first, last)
        return evidence + self._contig.log_rate + chances >= self._needed
