"""One normal as the pool sees it: its own small variants, and its long changes in copies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqcna.model import Bins, Counts, Depth, Region
from seqcna.model.depth import block_sums
from seqcna.normalise.depth import patterns
from seqcna.normalise.depth.baseline import Baseline, Expectation
from seqcna.normalise.depth.polymorphisms import Readings, Sighting
from seqcna.normalise.depth.profile import confirm_all
from seqcna.stats import two_copy_level
from seqcna.stats.depth.levels import MIN_BLOCKS
from seqcna.stats.depth.median_filter import running_median
from seqcna.stats.depth.noise import Noise
from seqcna.stats.depth.search import all_levels, first_look
from seqcna.stats.spans import span_sums

# Shorter variants are genotyped as sites, against the running median of twice this. Longer ones are rare.
LONGEST_SITE = 500_000
SIGHTED_LOG_ODDS = -3  # generous, since the other normals then judge the site
MIN_LEVEL_CHANGE = 0.1  # a slighter shift in one normal does the pool no harm


@dataclass(frozen=True, eq=False)
class Normal:
    """`block` is the pool's, in bins."""

    baseline: Baseline
    block: int

    @cached_property
    def parts(self) -> dict[Region, Expectation]:
        return {part.stretch.region: part for part in self.baseline.parts}

    @cached_property
    def blocks(self) -> dict[Region, tuple[np.ndarray, np.ndarray]]:
        """Observed and expected fragments, weighted."""
        return {
            region: (
                block_sums(part.observed * part.weight, self.block),
                block_sums(part.expected * part.weight, self.block),
            )
            for region, part in self.parts.items()
        }

    @cached_property
    def usual(self) -> float:
        """The fragments of a typical block."""
        expected = np.concatenate([expected for _, expected in self.blocks.values()])
        return float(np.median(expected[expected > 0]))

    def logs(self) -> dict[Region, np.ndarray]:
        return {region: patterns.log_ratios(*sums, self.usual) for region, sums in self.blocks.items()}

    def _flattened(self, factor: int) -> Iterator[tuple[Region, Depth]]:
        """Depth against the normal's own running median, whatever its waves and long changes."""
        for region, logs in self.logs().items():
            part, values = self.parts[region], logs.astype(np.float64)
            reach = max(LONGEST_SITE // (self.block * part.stretch.bins.size), 2)
            wave = np.exp(np.nan_to_num(running_median(values, np.argsort(values), 0, values.size, reach)))
            depth = part.weighted(1)
            yield region, depth.at_level(part.stretch.per_bin(wave, self.block)).coarser(factor)

    def sightings(self, counts: Counts, threads: int) -> tuple[dict[Region, list[Sighting]], Noise]:
        """Candidates in grid bins, and the noise by width in grid bins."""
        factor = self.baseline.factor
        depths = dict(self._flattened(factor))
        findings, noise = first_look(list(depths.values()), threads)
        sightings: dict[Region, list[Sighting]] = {}
        for region, found in zip(depths, confirm_all(findings, noise, counts, self.baseline), strict=True):
            levels = [each for each in found.levels if abs(each.ratio - 1) >= MIN_LEVEL_CHANGE]
            sightings[region] = [
                Sighting(
                    each.start * factor,
                    min(each.end * factor, len(self.parts[region].stretch.bins)),
                    each.junction_sign,
                )
                for each in [*levels, *found.small]
                if each.log_odds > SIGHTED_LOG_ODDS
                and (each.end - each.start) * found.depth.bins.size <= LONGEST_SITE
            ]
        return sightings, Noise(noise.widths * factor, noise.variances, noise.depth / factor)

    def readings(
        self, sites: Mapping[Region, np.ndarray], sightings: Mapping[Region, list[Sighting]], noise: Noise
    ) -> Readings:
        """At all the sites, in order."""
        depths, pieces = dict(self._flattened(1)), []
        for region, spans in sites.items():
            values = np.zeros((len(Readings._fields), len(spans)))
            observed, expected, variance, normal_copies, junction = values
            variance[:] = noise.at(spans[:, 1] - spans[:, 0])
            if (depth := depths.get(region)) and spans.size:
                observed[:], expected[:] = span_sums(depth.observed, spans), span_sums(depth.expected, spans)
                normal_copies[:] = self.baseline.copies.normal(depth.bins)[spans.sum(axis=1) // 2]
                middles = spans.mean(axis=1)
                for each in sightings[region]:
                    if each.junction:
                        junction[slice(*np.searchsorted(middles, (each.first, each.last)))] = each.junction
            pieces.append(values)
        return Readings(*np.concatenate(pieces, axis=1))

    def long_changes(
        self, others: Sequence[Mapping[Region, np.ndarray]], bin_size: int
    ) -> dict[Region, np.ndarray]:
        """Each block's relative copies, from the steps that the `others`' patterns do not explain."""
        own, block_bases = self.logs(), self.block * bin_size
        waves = predicted_from(own, others, block_bases)
        depths = {}
        for region, (observed, expected) in self.blocks.items():
            bins = Bins(Region(region.chrom, 0, observed.size * block_bases), block_bases)
            depths[region] = Depth(bins, observed, expected * np.exp(waves[region]))
        residuals = [(logs - waves[region])[np.isfinite(logs)] for region, logs in own.items()]
        level = two_copy_level.from_depth_alone(np.exp(np.concatenate(residuals)))
        depths = {region: depth.at_level(level) for region, depth in depths.items()}
        group = max(LONGEST_SITE // MIN_BLOCKS // block_bases, 1)
        ratios = {}
        for (region, depth), levels in zip(
            depths.items(), all_levels(list(depths.values()), group, 1), strict=True
        ):
            ratios[region] = np.ones(len(depth), np.float32)
            for each in levels:
                found, wanted = (values[each.start : each.end].sum() for values in self.blocks[region])
                change = each.ratio - 1
                # Another normal's change shows here in reverse, but not in this one's own depth.
                is_own = (found - wanted) * change > wanted * change**2 / 2
                is_called = is_own and abs(change) >= MIN_LEVEL_CHANGE and each.log_odds > 0
                ratios[region][each.start : each.end] = each.ratio if is_called else 1
        return ratios


def predicted_from(
    own: Mapping[Region, np.ndarray], others: Sequence[Mapping[Region, np.ndarray]], block_bases: int
) -> dict[Region, np.ndarray]:
    """What the patterns of other normals make of one normal's log depths."""
    if not others:
        return {region: np.zeros_like(logs) for region, logs in own.items()}
    rows = patterns_by_region(others, {region: logs.size for region, logs in own.items()}, block_bases)
    targets = [logs - rows[region][0] for region, logs in own.items()]
    fitted = patterns.predicted(targets, list(rows.values()), block_bases)
    return {region: rows[region][0] + logs for region, logs in zip(own, fitted, strict=True)}


def patterns_by_region(
    normals: Sequence[Mapping[Region, np.ndarray]], sizes: Mapping[Region, int], block_bases: int
) -> dict[Region, np.ndarray]:
    logs = np.array([joined(each, sizes) for each in normals])
    rows = np.split(patterns.leading(logs, block_bases), np.cumsum(list(sizes.values()))[:-1], axis=1)
    return dict(zip(sizes, rows, strict=True))


def joined(values: Mapping[Region, np.ndarray], sizes: Mapping[Region, int]) -> np.ndarray:
    """One normal's blocks end to end; NaN in the regions that it lacks."""
    return np.concatenate(
        [values.get(region, np.full(size, np.nan, np.float32)) for region, size in sizes.items()]
    )
