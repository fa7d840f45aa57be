"""How a pool's normals differ over long ranges: their patterns, and the places where those fail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seqcna.model import Region
from seqcna.model.depth import block_sums
from seqcna.normalise.depth import patterns
from seqcna.normalise.depth.normals import joined, patterns_by_region, predicted_from
from seqcna.normalise.depth.tally import excess_spread
from seqcna.normalise.depth.territory import Stretch, Territory
from seqcna.support.numeric import coverage, robust_sd, running_mean, runs

WILD_LOG, WILD_BASES = 0.7, 500_000  # twofold, which no wave of the healthy genomes reaches in most of them
DOUBT_BASES = 1_000_000  # the scale at which the healthy genomes' waves were called
Logs = dict[Region, np.ndarray]
BlockSums = Mapping[Region, tuple[np.ndarray, np.ndarray]]  # observed and expected fragments


@dataclass(eq=False)
class Spread:
    """By `block` of bins, for normals that are divided by their own copies."""

    territory: Territory
    block: int
    _logs: dict[str, Logs] = field(default_factory=dict)  # of donors
    _counting: dict[str, Logs] = field(default_factory=dict)  # the variance that counting gives those
    _wild: dict[Region, np.ndarray] = field(default_factory=dict)  # the normals far off, and those with reads

    @property
    def _block_bases(self) -> int:
        return self.block * self.territory.bin_size

    def add_donor(self, sample: str, logs: Logs, sums: BlockSums) -> None:
        self._logs[sample] = logs
        self._counting[sample] = {region: 1 / (found + 1) for region, (found, _) in sums.items()}

    def count_wild(self, sums: BlockSums, sign: int) -> None:
        """Add a normal, or with a `sign` of -1 take it out."""
        for region, (found, wanted) in sums.items():
            read = (found > 0.05 * wanted) & (wanted > 0)
            is_far = np.abs(np.log((found + 0.5) / (wanted + 0.5))) > WILD_LOG + 3 / np.sqrt(wanted + 1)
            self._wild[region] = self._wild.get(region, 0) + sign * np.array(
                [read & is_far, read], np.float32
            )

    def wild_spans(self, stretch: Stretch, untold: np.ndarray) -> np.ndarray:
        """Rows of (start, end) where, for a long way, most normals are far off or cannot be genotyped."""
        far, read = self._wild[stretch.region]
        share = block_sums(coverage(untold, len(stretch.bins)) > 0, self.block) / self.block
        reach = WILD_BASES // self._block_bases // 2
        is_wild = running_mean(np.maximum(far, share * read), reach) > running_mean(read, reach) / 2
        return stretch.in_bases(np.minimum(runs(is_wild) * self.block, len(stretch.bins)))

    @cached_property
    def _residuals(self) -> dict[str, Logs]:
        """What the other donors' patterns leave of each donor."""
        residuals = {}
        for sample, logs in self._logs.items():
            others = [each for name, each in self._logs.items() if name != sample]
            waves = predicted_from(logs, others, self._block_bases)
            centre = np.nanmedian(np.concatenate([logs[region] - waves[region] for region in logs]))
            residuals[sample] = {region: logs[region] - waves[region] - centre for region in logs}
        return residuals

    def columns(self, samples: Sequence[str]) -> dict[Region, dict[str, np.ndarray]]:
        """The patterns, and where they fail: as a variance of blocks, and a doubt of long stretches."""
        donors = [sample for sample in samples if sample in self._logs]
        sizes = {
            stretch.region: len(block_sums(stretch.mappable, self.block))
            for stretch in self.territory.stretches
        }
        columns = {region: {"variance": np.zeros(size, np.float32)} for region, size in sizes.items()}
        if not donors:
            return columns
        shared = patterns_by_region([self._logs[each] for each in donors], sizes, self._block_bases)
        for region, rows in shared.items():
            columns[region]["patterns"] = rows
        if len(donors) < 2:
            return columns
        residuals = np.array([joined(self._residuals[each], sizes) for each in donors])
        counting = np.array([joined(self._counting[each], sizes) for each in donors])
        edges = np.cumsum(list(sizes.values()))[:-1]
        variance, doubt = _unexplained(
            residuals, counting, edges, max(DOUBT_BASES // self._block_bases // 2, 1)
        )
        for region, *own in zip(sizes, np.split(variance, edges), np.split(doubt, edges), strict=True):
            columns[region] |= {"variance": self.block * own[0], "doubt": own[1]}
        return columns


def _unexplained(
    residuals: np.ndarray, counting: np.ndarray, edges: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """From normals' residuals: each block's excess variance, and the relative SD of long stretches."""
    known = np.isfinite(residuals)
    people = known.sum(axis=0)
    squares, long_squares, typical = np.zeros((3, residuals.shape[1]))
    for row, floor, own in zip(residuals, counting, known, strict=True):
        if not own.any():
            continue
        pieces = zip(np.split(row, edges), np.split(own, edges), strict=True)
        smooth = np.concatenate([patterns.local_mean(values, present, reach) for values, present in pieces])
        variance = floor + max(robust_sd((row - smooth)[own]) ** 2 - float(np.median(floor[own])), 0)
        squares[own] += ((row - smooth) ** 2 / variance)[own]
        typical[own] += variance[own]
        long_squares[own] += (smooth[own] / max(robust_sd(smooth[own]), 1e-4)) ** 2
    judged, freedom = people > 1, np.maximum(people, 1)
    if not judged.any():
        return np.zeros(people.size), np.ones(people.size)
    excess = excess_spread(squares / freedom, freedom, judged) * typical / freedom
    return excess, np.sqrt(np.where(judged, long_squares / freedom, 1))
