"""A sample's depth and junction reads at CNV sites, against their flanks."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from seqcna.model import Counts, Depth, Region, StatedSex
from seqcna.model.depth import block_sums
from seqcna.model.genotypes import CnvSite
from seqcna.model.junctions import END, GAIN, KIND, START
from seqcna.normalise import measurement as rows
from seqcna.normalise.depth import verdict
from seqcna.normalise.depth.baseline import Baseline, Expectation, fit_baseline
from seqcna.normalise.depth.excerpt import FLANK_BASES, excerpt
from seqcna.normalise.depth.patterns import BLOCK_BASES
from seqcna.normalise.depth.polymorphisms import density
from seqcna.normalise.depth.pool import GridPool
from seqcna.normalise.depth.territory import Territory
from seqcna.normalise.measurement import Measurement, by_contig, depth_sums
from seqcna.stats.depth import repeats
from seqcna.stats.depth.confirm import MIN_SEEN
from seqcna.stats.depth.events import EMPTY
from seqcna.stats.depth.noise import Noise, fit_noise
from seqcna.support.numeric import coverage, quotient, robust_sd

LONGEST_FLANKED = 200_000  # bases; the flanks of a longer site have other waves than it has
LEAST_INSIDE = 0.75  # of a bin that counts for a site
EVENT_DENSITY = 0.003  # of a flank's log depth that is no wave: a hundredth of flanks, over three units
HIGHEST_WAVE = 0.25  # log depth; flanks with one more copy, at 0.4, must not pass for a wave
LOOSE_END, LOOSEST_END = 0.1, 1000  # of its length, and bases: how far a junction may lie from a site's end


class SiteReader:
    """Measures one sample after another at the same sites."""

    def __init__(self, sites: Sequence[CnvSite], territory: Territory, pool: GridPool | None) -> None:
        self._count, self._sites, self._pool = len(sites), by_contig(sites, territory.genome), pool
        self._block = pool.block if pool else -(-BLOCK_BASES // territory.bin_size)
        self._whole = territory

    @cached_property
    def _territory(self) -> Territory:
        return excerpt(self._whole, {chrom: spans for chrom, (_, spans) in self._sites.items()}, self._block)

    def measure(self, counts: Counts, sex: StatedSex) -> Measurement:
        """Raises InputError for a sample that is too poor."""
        # Without a pool, the other samples show the gaps and the bias, as normals do.
        baseline = fit_baseline(counts, self._territory, self._pool, sex, is_normal=self._pool is None)
        copies, library = baseline.copies, verdict.measure(counts, baseline)
        flags = verdict.of_library(counts.sample, library, copies, self._territory)
        flags += verdict.of_missing(
            counts, self._territory, self._pool, [part.stretch for part in baseline.parts], []
        )
        no_sites = np.zeros(0, np.intp), np.zeros((0, 2), np.int64)
        contigs = [
            _Contig(part, *self._sites.get(part.stretch.region.chrom, no_sites)) for part in baseline.parts
        ]
        noise, wave_variance = _noise(contigs, self._block)
        depth, normal = np.zeros((rows.DEPTH_ROWS, self._count), np.float32), np.zeros(self._count, np.uint8)
        for chrom, (indices, spans) in self._sites.items():
            normal[indices] = copies.normal_at_middles(chrom, spans)
        for contig in contigs:
            if contig.indices.size:
                depth[:, contig.indices] = contig.read(
                    counts, baseline, noise, wave_variance, normal[contig.indices]
                )
        qc = {**copies.karyotype.qc, **library.qc(flags)}
        return Measurement(counts.sample, normal, depth, shows_repeats=bool(counts.ambiguous), qc=qc)


class _Contig:
    """One sample's depth along a contig, and the sites there."""

    def __init__(self, part: Expectation, indices: np.ndarray, spans: np.ndarray) -> None:
        self.indices, self._spans, self._depth = indices, spans, part.weighted(1)
        self._barred = part.stretch.barred
        self._starts, self._size = part.stretch.bins.starts, part.stretch.bins.size
        self._is_flanked = np.diff(spans).ravel() <= LONGEST_FLANKED
        touched = np.searchsorted(self._starts, spans[self._is_flanked] - np.array([self._size - 1, 0]))
        outside = coverage(touched, self._starts.size) == 0
        self.quiet = Depth(self._depth.bins, self._depth.observed * outside, self._depth.expected * outside)

    def read(
        self, counts: Counts, baseline: Baseline, noise: Noise, wave_variance: float, normal: np.ndarray
    ) -> np.ndarray:
        """The rows of `Measurement.depth`."""
        values, length = np.zeros((rows.DEPTH_ROWS, self.indices.size)), baseline.fragment_length
        # Pairs across a duplication's junction are not counted, so the extra copy lacks its ends.
        trim = np.minimum(np.diff(self._spans) // 6, length // 2 if counts.junctions else 0)
        inner = self._bins(self._spans + trim * np.array([1, -1]))
        observed, expected, width = depth_sums(self._depth, inner)
        wave, doubt, flank = self._wave(noise, wave_variance)
        values[rows.OBSERVED], values[rows.EXPECTED] = observed, expected * wave
        values[rows.NOISE] = noise.at(np.maximum(width, 1)) + doubt
        if counts.junctions:
            per_base = baseline.copies.level / 2 / self._size
            values[rows.PER_COPY] = repeats.spanning(per_base, length) * wave
            values[[rows.LOSS_READS, rows.GAIN_READS]] = self._junction_reads(counts, length)
            barred_bins = np.flatnonzero(coverage(self._barred, self._starts.size))
            barred = np.diff(np.searchsorted(barred_bins, inner)).ravel()
            is_free = 2 * barred < np.diff(inner).ravel()
            values[rows.PER_COPY] *= is_free
            is_masked = expected < MIN_SEEN * noise.depth * normal / 2 * np.diff(inner).ravel()
            self._read_repeats(counts, length, values, np.flatnonzero(is_masked & is_free), normal)
        for index in np.flatnonzero((observed < EMPTY * expected) & (flank < EMPTY)).tolist():
            if self._is_lost(counts, index, length):
                values[:, index] = 0
        return values

    def _bins(self, spans: np.ndarray) -> np.ndarray:
        """Rows of (first, last) for the bins that lie mostly inside."""
        slack = np.array([-(1 - LEAST_INSIDE), -LEAST_INSIDE]) * self._size + np.array([0, 0.5])
        bins = np.searchsorted(self._starts, spans + slack)
        return np.maximum(bins, bins[:, :1])

    def _wave(self, noise: Noise, variance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The relative depth that the flanks predict, its variance, and that of the emptier flank.

        A flank that is far off for a wave of this sample lies in another event, and says nothing.
        """
        reach = max(FLANK_BASES, self._size)
        precision, weighted = np.full(self.indices.size, 1 / variance), np.zeros(self.indices.size)
        lowest = np.ones(self.indices.size)
        for edge, steps in ((self._spans[:, :1], (-reach, 0)), (self._spans[:, 1:], (0, reach))):
            observed, expected, width = depth_sums(self.quiet, self._bins(edge + np.array(steps)))
            lowest = np.minimum(lowest, quotient(observed, expected, 1))
            logs = np.log((observed + 0.5) / (expected + 0.5))
            own = 1 / (expected + 0.5) + noise.at(np.maximum(width, 1))
            as_wave = density(logs, np.zeros(1), variance + own)
            weight = as_wave / (as_wave + EVENT_DENSITY) * self._is_flanked * (expected > 0) / own
            weight = np.where((as_wave > EVENT_DENSITY) & (np.abs(logs) < HIGHEST_WAVE), weight, 0)
            precision, weighted = precision + weight, weighted + weight * logs
        return np.exp(weighted / precision), 1 / precision, lowest

    def _junction_reads(self, counts: Counts, fragment_length: int) -> np.ndarray:
        """For losses and for gains, the distinct fragments that leave and enter near each site's ends."""
        tallies = np.zeros((2, self.indices.size))
        found = counts.junctions.get(counts.genome.find(self._depth.region.chrom) or "")
        if found is None:
            return tallies
        found = found[np.diff(found, axis=0, prepend=-1).any(axis=1)]
        lengths = np.diff(self._spans).ravel()
        reach = np.minimum(
            fragment_length + np.minimum(LOOSE_END * lengths, LOOSEST_END), lengths / 2 + fragment_length / 2
        )
        first, last = (np.searchsorted(found[:, START], self._spans[:, 0] + side * reach) for side in (-1, 1))
        site = np.repeat(np.arange(self.indices.size), last - first)
        near = found[np.arange(site.size) - np.repeat(np.cumsum(last - first) - last, last - first)]
        fits = np.abs(near[:, END] - self._spans[site, 1]) <= reach[site]
        np.add.at(tallies, (near[fits, KIND] & GAIN, site[fits]), 1)
        return tallies

    def _read_repeats(
        self, counts: Counts, fragment_length: int, values: np.ndarray, masked: np.ndarray, normal: np.ndarray
    ) -> None:
        """In place. Where few bins are callable, the fragments that reach in from the flanks may be more."""
        name = counts.genome.find(self._depth.region.chrom) or ""
        if not masked.size or name not in counts.ambiguous:
            return
        raw = repeats.RawCounts(counts.bins[name], counts.ambiguous[name], counts.bin_size, fragment_length)
        for index in masked.tolist():
            seen = raw.reading(*self._spans[index].tolist())
            own = 1 / max(values[rows.EXPECTED, index], 1e-9) + values[rows.NOISE, index]
            if seen and seen.within and 1 / seen.within + 1 / repeats.SHAPE < own:
                values[rows.OBSERVED, index] = seen.observed
                values[rows.EXPECTED, index] = seen.within
                values[rows.NOISE, index] = 1 / repeats.SHAPE
                values[rows.PER_COPY, index] = seen.across / max(normal[index], 1)
                values[rows.ANCHORED, index] = 1

    def _is_lost(self, counts: Counts, index: int, fragment_length: int) -> bool:
        """Whether an empty site lies in a part that is missing from the file."""
        chrom, size = self._depth.region.chrom, counts.bin_size
        filled = np.flatnonzero(counts.bins[counts.genome.find(chrom) or ""] > 0) * size
        edges = np.r_[0, filled, self._depth.region.end]
        at = int(np.searchsorted(edges, self._spans[index].mean()))
        empty = Region(chrom, int(edges[at - 1]), int(edges[min(at, edges.size - 1)]))
        return verdict.is_lost_part(counts, empty, empty.end - empty.start, 2 * fragment_length + size)


def _noise(contigs: Sequence[_Contig], block: int) -> tuple[Noise, float]:
    """Between neighbouring windows outside the sites; and the variance of the waves that they share."""
    quiet = [contig.quiet for contig in contigs]
    noise = fit_noise(quiet, block, "contrast").envelope()
    logs = np.concatenate([_around_median(each, block, noise) for each in quiet])
    own = 1 / (noise.depth * block) + float(noise.at(block))
    return noise, max(robust_sd(logs) ** 2 - own, own / math.sqrt(max(logs.size, 1)), 1e-4)


def _around_median(depth: Depth, block: int, noise: Noise) -> np.ndarray:
    """The log depth of blocks, against their contig's, which may have other copies."""
    observed, expected = block_sums(depth.observed, block), block_sums(depth.expected, block)
    full = expected > 0.3 * noise.depth * block
    logs = np.log((observed[full] + 0.5) / (expected[full] + 0.5))
    return logs - np.median(logs) if logs.size else logs
