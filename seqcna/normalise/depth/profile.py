"""A sample's normalised depth, with its noise."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seqcna.model import Bins, Counts, Depth, Evidence, InputError, Markers, Mask, Region, StatedSex, Track
from seqcna.model.depth import block_sums, log2_ratio
from seqcna.model.results import Qc
from seqcna.model.targets import SkippedTarget, Targets
from seqcna.normalise.depth import focus, verdict
from seqcna.normalise.depth.baseline import SPANNING_FRAGMENTS, Baseline, Expectation, fit_baseline
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.pool import GridPool, Pool
from seqcna.normalise.depth.summary import Piece, flagged_bases, sample_qc, track
from seqcna.normalise.depth.territory import Stretch, Territory
from seqcna.normalise.evidence import Signal, depth_evidence
from seqcna.stats.depth.confirm import confirmed
from seqcna.stats.depth.doubt import Doubt
from seqcna.stats.depth.junctions import Junction
from seqcna.stats.depth.noise import Noise
from seqcna.stats.depth.repeats import RawCounts
from seqcna.stats.depth.search import Findings, search
from seqcna.stats.targets.scan import Contig
from seqcna.support.numeric import prefix_sums, quotient

TRACK_BINS = 10  # finest bins in a bin of the log2 track
SITE_REACH = 2500  # bases on each side; depth further off says little about a site
LEAST_FRAGMENTS = 3  # expected in a window; with fewer, the log ratio is biased


class Reading(NamedTuple):
    """Fragments in a region. Their variance is `expected` + `variance` x `expected`^2.

    Of loss and gain, `joined` has those that junction reads show between the region's ends, and `in_normals`
    those that normals have over most of it.
    """

    observed: float
    expected: float
    variance: float
    normal_copies: int
    joined: Set[str] = frozenset()
    in_normals: Set[str] = frozenset()


class OnTargets(NamedTuple):
    """What only an exome or a panel has.

    covered: the bases whose SNPs have reads
    contigs: the wanted targets that are not `skipped`
    """

    targets: Targets
    covered: Mask
    skipped: Sequence[SkippedTarget]
    contigs: Mapping[str, Contig]


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    """A sample's normalised depth. Its noise is measured between the candidates in `findings`."""

    counts: Counts
    pool: Pool | None
    has_gc: bool
    fragment_length: int
    copies: Copies
    stretches: Sequence[Stretch]
    untold: Sequence[tuple[Region, float]]  # where the pool cannot tell copies, with the relative depth
    unread: Mask  # the parts that are missing from the file
    findings: Sequence[Findings]
    junctions: Callable[[str], list[Junction]]
    noise: Noise
    evidence: Evidence
    log2: Track
    callable: Mask
    qc: Qc
    flags: tuple[str, ...]
    on_targets: OnTargets | None = None
    open_ends: Sequence[focus.OpenEnd] = ()

    @property
    def depths(self) -> list[Depth]:
        return [found.depth for found in self.findings]

    @property
    def bin_size(self) -> int:
        return self.findings[0].depth.bins.size

    def reading(self, region: Region) -> Reading:
        """The fragments in a region, whether or not a call was made there."""
        observed = expected = 0.0
        width = (region.end - region.start) / self.bin_size
        for depth in self.depths:
            chrom, start, end = depth.region  # regions may give a contig in several parts
            if chrom == region.chrom and start < region.end and region.start < end:
                first, last = depth.bins.boundary(region.start), depth.bins.boundary(region.end)
                observed, expected = depth.sums(first, last)
                width = max(last - first, 1) if self.on_targets else width
        variance = float(self.noise.at(width))
        joined = {
            each.type
            for each in self.junctions(region.chrom)
            if max(abs(each.start - region.start), abs(each.end - region.end)) < self.fragment_length
            and each.fragments >= SPANNING_FRAGMENTS
        }
        in_normals = self.pool.types_at(region) if self.pool else set()
        return Reading(observed, expected, variance, self.copies.normal_in(region), joined, in_normals)

    def at_sites(self, markers: Markers) -> tuple[np.ndarray, np.ndarray]:
        """log2 against two copies, and its SD. No bin counts more than once in all."""
        log2, sd = np.full((2, len(markers)), np.nan, np.float32)
        for depth in self.depths:
            rows = markers.between(*depth.region)
            if rows.start == rows.stop:
                continue
            windows = _nearest_targets if self.on_targets else _windows
            own, first, last, sharing = windows(depth.bins, markers.positions[rows])
            observed, expected = (
                sums[last] - sums[first] for sums in map(prefix_sums, (depth.observed, depth.expected))
            )
            expected[expected < LEAST_FRAGMENTS] = np.nan
            normal = self.copies.normal(depth.bins)[own]
            # Half a fragment takes out the first-order bias of a count's logarithm.
            log2[rows] = np.log2(quotient((observed + 0.5) * normal / 2, expected * (normal > 0), np.nan))
            sd[rows] = np.sqrt(1 / expected + self.noise.at(np.maximum(last - first, 1))) / math.log(2)
            sd[rows] *= np.sqrt(sharing * normal / 2)  # as it would be at two copies
        return log2, sd


def _windows(bins: Bins, positions: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each site's own bin, its first and last, and how many sites share those."""
    places = (positions - bins.region.start + 0.5) / bins.size
    middles, reach = (places[1:] + places[:-1]) / 2, max(SITE_REACH / bins.size, 0.5)
    first = np.rint(np.maximum(np.r_[0, middles], places - reach)).astype(np.intp)
    last = np.rint(np.minimum(np.r_[middles, len(bins)], places + reach)).astype(np.intp)
    return places.astype(np.intp), first, last, np.ones(places.size)


def _nearest_targets(bins: Bins, positions: np.ndarray) -> tuple[np.ndarray, ...]:
    own = np.searchsorted((bins.ends[:-1] + bins.starts[1:]) // 2, positions, "right")
    return own, own, own + 1, np.bincount(own)[own]


def normalise_depth(
    counts: Counts,
    territory: Territory,
    pool: GridPool | None,
    sex: StatedSex,
    threads: int,
    usual_ratio: float,
) -> Profile:
    baseline = fit_baseline(counts, territory, pool, sex, usual_ratio=usual_ratio)
    present, copies = [part.stretch for part in baseline.parts], baseline.copies
    library = verdict.measure(counts, baseline)
    flags = verdict.of_library(counts.sample, library, copies, territory)
    lost = list(verdict.unseen(counts, baseline, territory, pool))
    baseline, windows = focus.narrowed(baseline, territory, counts.sample)
    stretches = [part.stretch for part in baseline.parts]
    evidence = depth_evidence(
        counts, _signals(baseline), baseline.factor, pool is not None, territory.has_track
    )
    untold = [
        (part.stretch.bins.part(first, last).region, ratio)
        for part in baseline.parts
        for first, last, ratio in part.untold
    ]
    depths = [part.weighted(baseline.factor) for part in baseline.parts]
    nothing = np.zeros(0, np.float32)  # the search needs the memory
    baseline = replace(baseline, parts=[Expectation(each, nothing, nothing, nothing) for each in stretches])
    doubts = [_doubt(pool, each) for each in stretches] + [None] * len(windows)
    findings, noise = search(depths + windows, baseline.has_gc, threads, doubts)
    findings = confirm_all(findings[: len(depths)], noise, counts, baseline)
    bin_size = depths[0].bins.size
    log2 = track(map(_log2, depths), TRACK_BINS * bin_size)
    callable_bases = flagged_bases(((depth.region, depth.expected > 0) for depth in depths), bin_size)
    unread = list(verdict.unread(counts, stretches, findings, baseline.fragment_length))
    callable_bases &= ~Mask.from_intervals(unread)
    flags += verdict.of_missing(counts, territory, pool, present, lost + unread)
    open_ends = [*focus.open_ends(findings, territory), *focus.open_in_normals(stretches, territory, pool)]
    flags += focus.flags(open_ends)
    if territory.regions and not any(map(np.size, (callable_bases & territory.regions).edges.values())):
        raise InputError(f"{counts.sample} can be called nowhere in the regions; check them and the file")
    qc = {
        **sample_qc(counts, copies, territory, log2, callable_bases),
        "normals": len(pool.samples) if pool else 0,
        "bin_size": bin_size,
        **library.qc(flags),
    }
    return Profile(
        counts=counts,
        pool=pool,
        has_gc=baseline.has_gc,
        fragment_length=baseline.fragment_length,
        copies=copies,
        stretches=stretches,
        untold=untold,
        unread=Mask.from_intervals(unread),
        findings=findings,
        junctions=baseline.junctions,
        noise=noise,
        evidence=evidence,
        log2=log2,
        callable=callable_bases,
        qc=qc,
        flags=tuple(flags),
        open_ends=open_ends,
    )


def _doubt(pool: GridPool | None, stretch: Stretch) -> Doubt | None:
    if pool is None or (values := pool.read_blocks("doubt", stretch)) is None:
        return None
    size, first = pool.block * pool.bin_size, stretch.region.start

    def mean_doubt(region: Region) -> float:
        return float(values[(region.start - first) // size : math.ceil((region.end - first) / size)].mean())

    return mean_doubt


def confirm_all(
    findings: Sequence[Findings], noise: Noise, counts: Counts, baseline: Baseline
) -> list[Findings]:
    """Each stretch's findings, with what the sample's junction reads add."""
    results = []
    for part, found in zip(baseline.parts, findings, strict=True):
        chrom, length = part.stretch.region.chrom, baseline.fragment_length
        junctions, name = baseline.junctions(chrom), counts.genome.find(chrom) or ""
        if junctions and name in counts.bins:
            unique = counts.bins[name]
            ambiguous = counts.ambiguous.get(name, np.zeros(unique.size, np.uint8))
            raw = RawCounts(unique, ambiguous, counts.bin_size, length)
            found = confirmed(found, junctions, noise, length, partial(_unseen_loss, raw, part.stretch))
        results.append(found)
    return results


def _unseen_loss(raw: RawCounts, stretch: Stretch, junction: Junction) -> tuple[float, float] | None:
    """Nothing is called in what the user excluded, or in an assembly gap."""
    first, last = stretch.bins.boundary(junction.start), stretch.bins.boundary(junction.end)
    barred = np.diff(stretch.barred.clip(first, last)).sum()
    return raw.loss(junction) if 2 * barred < last - first else None


def _signals(baseline: Baseline) -> Iterator[Signal]:
    level = np.float32(baseline.copies.level)
    for part in baseline.parts:
        yield Signal(part.stretch, part.observed / level, part.expected / level, part.weight)


def _log2(depth: Depth) -> Piece:
    before = depth.region.start // depth.bins.size % TRACK_BINS  # a part may start within a bin of the track
    observed, expected = (
        block_sums(np.pad(values, (before, 0)), TRACK_BINS) for values in (depth.observed, depth.expected)
    )
    return depth.region, np.where(expected > 0, log2_ratio(observed, expected), np.nan)
