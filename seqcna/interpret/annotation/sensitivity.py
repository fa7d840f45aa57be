"""What a sample's signal could show of each gene: how much of it was seen, and the shortest loss."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqcna.detectors.depth import default as depth_method
from seqcna.detectors.registry import DETECTORS
from seqcna.interpret.annotation.genes import ContigGenes
from seqcna.model import Alleles, Bins, Depth, Mask, Region, SampleResult, Segment, Track
from seqcna.model.genome import MAX_CONTIG_LENGTH
from seqcna.model.karyotype import OTHER_SEX, normal_copies
from seqcna.model.ploidy import Sex
from seqcna.normalise.depth.profile import Profile
from seqcna.normalise.study import Study
from seqcna.stats.chain import FARTHEST, MarkerStretch, stretches
from seqcna.stats.depth.noise import Noise, fit_noise
from seqcna.stats.emissions import Emissions
from seqcna.stats.power import markers
from seqcna.stats.power.depth import Demands, DepthGauge
from seqcna.stats.power.limits import Finds, Gauge, by_any, even_shares, limits
from seqcna.stats.power.targets import TargetGauge
from seqcna.support.numeric import prefix_sums, quotient, robust_sd

MARKER_REACH = 5  # usual distances between markers; what lies further from any is not seen
NO_TARGET = "no callable target"
WIDEST_NOISE = 1024  # bins of a track


class Seen(NamedTuple):
    """A value for each gene of a contig. `lack` says what a gene with no callable `share` is short of."""

    share: np.ndarray
    limit: np.ndarray
    missed_exons: np.ndarray
    lack: str


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """Contigs are spelled as in the `result`."""

    study: Study
    result: SampleResult

    def detection_limit(self) -> int | None:
        """Of a sample that has only markers."""
        return markers.detection_limit(self._emissions) if self._has_markers else None

    def normal_copies(self, chrom: str, genes: ContigGenes) -> np.ndarray:
        return normal_copies(self.result.genome, self._sex(chrom), chrom, (genes.starts + genes.ends) // 2)

    def is_wanted(self, chrom: str, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Flags the spans that touch the regions of the run."""
        return _bases(self.study.regions or Mask.everything(), chrom, starts, ends) > 0

    def with_reach(self, call: Segment) -> Segment:
        """A call from markers ends at its outer ones, without intervals. The event may reach the next."""
        chrom, has_intervals = (
            self.study.genome.find(call.chrom),
            (call.start_low, call.end_high) != (None, None),
        )
        if chrom is None or has_intervals or self.has_depth or not self.study.has_alleles(call.sample):
            return call
        positions = self._measured(chrom)
        first, last = positions.searchsorted(np.array([call.start, call.end], positions.dtype))
        return replace(
            call,
            start_low=int(positions[first - 1]) + 1 if first else call.start,
            end_high=int(positions[last]) if last < positions.size else call.end,
        )

    def seen(self, chrom: str, genes: ContigGenes) -> Seen:
        if (own := self.study.genome.find(chrom)) is None or self.result.callable is None:
            return _unseen(genes, "its contig is not in the input")
        profile, kept = self.study.profiles.get(self.result.sample), self.result.callable
        if not (self.has_depth or self._has_markers):
            return _unseen(genes, "short losses were not looked for, or the depth is too uneven")
        if self.has_depth and profile and profile.on_targets:
            return self._on_targets(own, genes, profile)
        gauges = list(self._of_depth(own) if self.has_depth else self._of_markers(own))
        lengths = limits(self._within_regions(own, gauges), genes.starts, genes.ends)
        if self.has_depth:
            return _seen_in(kept, own, genes, lengths, "masked or not read")
        positions = self._measured(own)
        has_any = positions.searchsorted(genes.ends) > positions.searchsorted(genes.starts)
        seen = _seen_in(kept & _near(own, positions), own, genes, lengths, "no markers")
        return seen._replace(share=seen.share * has_any)

    @cached_property
    def has_depth(self) -> bool:
        return any(DETECTORS[name].basis == "read depth" for name in self.result.detections)

    @cached_property
    def _has_markers(self) -> bool:
        """Whether a detector looked for short losses there, and its calls were kept."""
        is_searched = any(DETECTORS[name].finds_short_losses for name in self.result.detections)
        return is_searched and not self.has_depth and not self.study.has_capture_bias(self.result.sample)

    @cached_property
    def _alleles(self) -> Alleles:
        return self.study.alleles(self.result.sample)

    @cached_property
    def _emissions(self) -> Emissions:
        return Emissions.of(self._alleles)

    @property
    def _cells(self) -> float:
        """The share that would carry a loss."""
        return self.result.tumour.purity if self.result.tumour else 1.0

    def _sex(self, chrom: str) -> Sex | None:
        if profile := self.study.profiles.get(self.result.sample):
            return profile.copies.sex_on(chrom)
        if self.study.has_alleles(self.result.sample):
            return self._alleles.sex
        return next((sex for sex in OTHER_SEX if sex == self.result.qc.get("sex")), "female")

    def _within_regions(self, chrom: str, gauges: list[Gauge]) -> Finds:
        finds = by_any(gauges)
        if self.study.regions is None:
            return finds
        return lambda starts, ends: finds(starts, ends) & self.is_wanted(chrom, starts, ends)

    @cached_property
    def _measured(self) -> Callable[[str], np.ndarray]:
        """The positions of a contig's markers that have a value."""
        alleles = self._alleles

        @cache
        def measured(chrom: str) -> np.ndarray:
            rows = alleles.markers.rows.get(chrom, slice(0))
            return alleles.markers.positions[rows][np.isfinite(alleles.log2[rows])]

        return measured

    def _of_markers(self, chrom: str) -> Iterator[Gauge]:
        for stretch in self._stretches.get(chrom, ()):
            yield markers.MarkerGauge(self._emissions, stretch, self._cells)

    @cached_property
    def _stretches(self) -> Mapping[str, list[MarkerStretch]]:
        return {chrom: list(own) for chrom, own in groupby(stretches(self._alleles), lambda each: each.chrom)}

    def _of_depth(self, chrom: str) -> Iterator[Gauge]:
        for depth in self._depths[0]:
            if depth.region.chrom != chrom:
                continue
            genome, bins = self.study.genome, depth.bins
            if genome.key(chrom) not in genome.ploidy.rules:
                yield DepthGauge(bins, depth.expected, self._demands(genome.ploidy.autosomes))
                continue
            normal = normal_copies(genome, self._sex(chrom), chrom, bins.starts)
            for copies in filter(None, np.flatnonzero(np.bincount(normal)).tolist()):
                yield DepthGauge(bins, depth.expected * (normal == copies), self._demands(copies))

    @cached_property
    def _depths(self) -> tuple[list[Depth], Noise, int]:
        """With the least length of a call. The published method leaves only its track."""
        if profile := self.study.profiles.get(self.result.sample):
            return profile.depths, profile.noise, depth_method.min_length(profile)
        assert self.result.log2 is not None
        depths = list(_as_depths(self.result.log2, self.study))
        return depths, fit_noise(depths, WIDEST_NOISE, "median"), 0

    @cached_property
    def _demands(self) -> Callable[[int], Demands]:
        """By the normal copies."""
        (depths, noise, least), rules, cells = self._depths, depth_method.PARAMETERS, self._cells

        @cache
        def demands(copies: int) -> Demands:
            length = least if cells / copies >= rules.min_change else rules.large_length
            return Demands.of(noise, depths[0].bins.size, 1 - cells / copies, rules.min_probability, length)

        return demands

    def _on_targets(self, chrom: str, genes: ContigGenes, profile: Profile) -> Seen:
        """A gene is its targets. Losses start at one of them, since others would only add introns."""
        assert profile.on_targets is not None
        targets, contig = profile.on_targets.targets, profile.on_targets.contigs.get(chrom)
        if contig is None:
            return _unseen(genes, NO_TARGET)
        spans, missed = targets.spans[chrom][targets.is_target[chrom]], genes.missed_exons(contig.spans)
        first, last = spans.mean(axis=1).searchsorted([genes.starts, genes.ends])
        seen = prefix_sums(np.isin(spans[:, 0], contig.spans[:, 0]))
        share = np.minimum(
            quotient(seen[last] - seen[first], last - first), 1 - quotient(missed, genes.exon_counts)
        )
        rows, lengths = np.flatnonzero(share), np.full(share.size, np.nan)
        first, last = first[rows], last[rows]
        anchors = spans[(first[:, None] + (last - first)[:, None] * even_shares()).astype(np.intp), 0]
        probability = depth_method.TARGET_PARAMETERS.min_probability
        gauge = TargetGauge(chrom, contig, profile.noise, probability, self._cells)
        lengths[rows] = limits(gauge.finds, spans[first, 0], spans[last - 1, 1], anchors)
        return Seen(share, np.minimum(lengths, genes.ends - genes.starts), missed, NO_TARGET)


def _bases(mask: Mask, chrom: str, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The kept ones in each span."""
    if not (rows := mask.intervals(chrom)).size:
        return np.zeros(starts.shape)
    sums = np.repeat(prefix_sums(rows[:, 1] - rows[:, 0]), 2)[1:-1]
    return np.interp(ends, rows.ravel(), sums) - np.interp(starts, rows.ravel(), sums)


def _seen_in(mask: Mask, chrom: str, genes: ContigGenes, lengths: np.ndarray, lack: str) -> Seen:
    share = _bases(mask, chrom, genes.starts, genes.ends) / (genes.ends - genes.starts)
    return Seen(share, lengths, genes.missed_exons(mask.intervals(chrom)), lack)


def _unseen(genes: ContigGenes, lack: str) -> Seen:
    return Seen(np.zeros(len(genes.genes)), np.full(len(genes.genes), np.nan), genes.exon_counts, lack)


def _near(chrom: str, positions: np.ndarray) -> Mask:
    usual = float(np.median(np.diff(positions))) if positions.size > 1 else 0
    reach = int(max(MARKER_REACH * usual, FARTHEST / 2))
    wide = positions.astype(np.int64)
    return Mask.from_arrays(chrom, (wide - reach).clip(0), (wide + reach).clip(max=MAX_CONTIG_LENGTH))


def _as_depths(track: Track, study: Study) -> Iterator[Depth]:
    """With as many fragments in a bin as would give the track's noise."""
    steps = np.concatenate([np.diff(values[np.isfinite(values)]) for values in track.values.values()])
    fragments = 2 / max(robust_sd(steps) * np.log(2), 1e-3) ** 2
    for chrom, values in track.values.items():
        bins = Bins(
            Region(study.genome.find(chrom) or chrom, 0, values.size * track.bin_size), track.bin_size
        )
        yield Depth(bins, np.nan_to_num(fragments * 2**values), fragments * np.isfinite(values))
