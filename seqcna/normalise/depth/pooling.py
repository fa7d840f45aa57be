"""Building a pool from normals, in three readings of each.

The first finds each normal's candidates, which together give the sites. The second reads everyone at every
site, which tells the level of two copies there. The third sums the normals, each divided by its own copies.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqcna.model import Counts, Mask, ReadFilters, Region, StatedSex
from seqcna.model.depth import block_sums
from seqcna.normalise.depth import patterns, polymorphisms, verdict
from seqcna.normalise.depth.baseline import Baseline, fit_baseline
from seqcna.normalise.depth.normals import Normal
from seqcna.normalise.depth.polymorphisms import Readings, Sighting, Verdicts
from seqcna.normalise.depth.pool import GridPool
from seqcna.normalise.depth.sequence import filled_bases
from seqcna.normalise.depth.spread import Logs, Spread
from seqcna.normalise.depth.tally import MAX_STORED, Tally
from seqcna.normalise.depth.territory import Stretch, Territory
from seqcna.stats.depth.noise import Noise
from seqcna.stats.depth.scan import SHOULDER_BASES
from seqcna.support.numeric import coverage, quotient
from seqcna.support.progress import progress

logger = logging.getLogger(__name__)

MAX_DONORS = 40  # normals that give the patterns and judge the sites; more add little but memory
KEPT_BINS = 20_000_000  # baselines are kept between readings up to about 400 MB, and otherwise fitted again
# Bases. What everybody lacks is otherwise a place that resists sequencing, or one masked for the aligner.
COMMON_DELETIONS = 1000, 100_000
FILLING_PEOPLE = 5  # their reads are enough to show sequence
BIAS_LOG_LEVEL = 0.2  # a site whose level is further from the prediction keeps its sharp ends
LEAST_COPIES = 0.25  # relative; the few reads of a normal with less are misplaced ones


@dataclass(eq=False)
class _Member:
    counts: Counts
    sightings: Mapping[Region, list[Sighting]]
    noise: Noise
    kept: Normal | None
    raw_logs: Logs | None  # of donors
    library: verdict.LibraryQuality
    absent: list[str]


class PoolBuilder:
    def __init__(self, territory: Territory, filters: ReadFilters | None, threads: int) -> None:
        self._territory, self._filters, self._threads = territory, filters, threads
        self._stretches = {stretch.region: stretch for stretch in territory.stretches}
        self._members: dict[str, _Member] = {}
        self._block = self._kept_bins = 0
        self._read_gc: dict[Region, np.ndarray] = {}
        self._tally, self._summed = Tally(), set[str]()
        self._carriers: np.ndarray | None = None

    @property
    def samples(self) -> list[str]:
        return list(self._members)

    def add(self, counts: Counts) -> None:
        baseline = self._baseline(counts)
        self._block = self._block or patterns.block_size(self._territory.bin_size, baseline.copies.level)
        normal = Normal(baseline, self._block)
        sightings, noise = normal.sightings(counts, self._threads)
        self._kept_bins += sum(part.observed.size for part in baseline.parts)
        raw_logs = normal.logs() if len(self._members) < MAX_DONORS else None
        absent = verdict.absent_contigs(self._territory, (part.stretch for part in baseline.parts))
        self._members[counts.sample] = _Member(
            counts,
            sightings,
            noise,
            normal if self._kept_bins <= KEPT_BINS else None,
            raw_logs,
            verdict.measure(counts, baseline),
            [each.region.chrom for each in absent if verdict.everyone_has(self._territory, each)],
        )
        for region, part in normal.parts.items():
            gc = part.stretch.gc
            # Only what the reads gave: neither the territory's own, nor a flat stand-in.
            if gc is not None and gc is not self._stretches[region].gc and np.ptp(gc):
                self._read_gc.setdefault(region, gc)

    def _leave_out_flawed(self) -> None:
        members = self._members
        flaws = verdict.flawed_normals(
            {sample: each.library for sample, each in members.items()},
            {sample: each.absent for sample, each in members.items()},
        )
        for sample, flaw in flaws.items():
            logger.warning("%s is left out of the normals: %s", sample, flaw)
        self._members = {sample: each for sample, each in members.items() if sample not in flaws}
        if next(iter(members)) in flaws:  # the first gave the size of blocks, and the GC content
            sound, self._members, self._read_gc = self._members.values(), {}, {}
            self._block = self._kept_bins = 0
            for member in sound:
                self.add(member.counts)

    def _baseline(self, counts: Counts) -> Baseline:
        return fit_baseline(counts, self._territory, None, StatedSex(), is_normal=True)

    def _normal(self, member: _Member) -> Normal:
        return member.kept or Normal(self._baseline(member.counts), self._block)

    @cached_property
    def _spread(self) -> Spread:
        return Spread(self._territory, self._block)

    @cached_property
    def _sites(self) -> dict[Region, np.ndarray]:
        """Rows of (first bin, last bin)."""
        return {
            region: polymorphisms.sites_of(
                [each for member in self._members.values() for each in member.sightings.get(region, ())]
            )
            for region in self._stretches
        }

    def _by_region(self, values: np.ndarray) -> dict[Region, np.ndarray]:
        """Split what has a row for each site."""
        edges = np.cumsum([len(spans) for spans in self._sites.values()])[:-1]
        return dict(zip(self._sites, np.split(values, edges), strict=True))

    @cached_property
    def _verdicts(self) -> Verdicts:
        donors = [member for member in self._members.values() if member.raw_logs is not None]
        people = [self._normal(each).readings(self._sites, each.sightings, each.noise) for each in donors]
        offsets = np.cumsum([0, *(len(stretch.bins) for stretch in self._stretches.values())])
        spans = np.concatenate(
            [own + offset for own, offset in zip(self._sites.values(), offsets, strict=False)]
        )
        normals = [each.counts for each in donors]
        return polymorphisms.judge(
            Readings(*np.stack(people, axis=2)),
            spans * self._territory.bin_size,
            self._is_sequence(normals),
            all(counts.ambiguous for counts in normals),
        )

    def _is_sequence(self, normals: list[Counts]) -> np.ndarray:
        """Flags the sites that are no assembly gap, and have the length of a common deletion."""
        territory = self._territory
        flags = []
        filled = (
            Mask.everything() if territory.shows_gaps else filled_bases(normals[:FILLING_PEOPLE], territory)
        )
        for region, own in self._sites.items():
            spans = self._stretches[region].in_bases(own)
            lengths = spans[:, 1] - spans[:, 0]
            inside = filled.kept_bases(region.chrom, np.r_[0, spans.ravel()])[1::2]
            flags.append(
                (2 * inside > lengths) & (lengths >= COMMON_DELETIONS[0]) & (lengths <= COMMON_DELETIONS[1])
            )
        return np.concatenate(flags)

    def _sum(self, sample: str, sign: int) -> None:
        """Add a member to the sums, or with a `sign` of -1 take it out."""
        member = self._members[sample]
        normal = self._normal(member)
        readings = normal.readings(self._sites, member.sightings, member.noise)
        copies = polymorphisms.genotypes(readings, self._verdicts)
        change = np.where(readings.normal_copies > 0, np.rint(copies) - readings.normal_copies, 0)
        carried = np.column_stack([change < 0, change > 0]).astype(int)
        self._carriers = sign * carried if self._carriers is None else self._carriers + sign * carried
        others = [each.raw_logs for each in self._members.values() if each is not member and each.raw_logs]
        long_changes = normal.long_changes(others, self._territory.bin_size)
        at_sites = self._by_region(quotient(copies, readings.normal_copies, 1))
        logs, sums = {}, {}
        for region, part in normal.parts.items():
            stretch = part.stretch
            relative = stretch.per_bin(long_changes[region], self._block)
            was_read = (part.expected > 0) & (relative >= LEAST_COPIES)
            _apply_sites(relative, self._sites[region], at_sites[region], stretch)
            relative[relative < LEAST_COPIES] = 0
            expected = part.expected * relative
            observed = part.observed * (expected > 0)
            found, wanted = (block_sums(values, self._block) for values in (observed, expected))
            logs[region], sums[region] = patterns.log_ratios(found, wanted, normal.usual), (found, wanted)
            waves = stretch.per_bin(np.exp(np.nan_to_num(logs[region])), self._block)
            self._tally.add(self._stretches[region], was_read, observed, expected, waves, sign)
        self._spread.count_wild(sums, sign)
        if member.raw_logs is not None:
            self._spread.add_donor(sample, logs, sums)
        if sign > 0:
            self._summed.add(sample)
        else:
            self._summed.remove(sample)

    def pool(self, without: Collection[str] = (), annotated: bool = False) -> GridPool | None:
        """An `annotated` pool carries the GC content and the mask. A pool of everyone uses the builder up.

        Those in `without` still help to find the sites, their levels and the places in doubt. Flawed normals
        take no part. None if nobody is left.
        """
        is_last = not without
        if self._carriers is None:
            self._leave_out_flawed()
        without = [sample for sample in without if sample in self._members]
        if len(without) == len(self._members):
            return None
        missing = [sample for sample in self._members if sample not in self._summed]
        with progress("summing normals", len(missing)) as advance:
            for sample in missing:
                self._sum(sample, 1)
                advance(1)
        for sample in without:
            self._sum(sample, -1)
        samples = tuple(sample for sample in self._members if sample in self._summed)
        columns = self._spread.columns(samples)
        assert self._carriers is not None
        verdicts, size = self._verdicts, self._territory.bin_size
        table = self._by_region(np.column_stack([self._carriers, verdicts.is_told, verdicts.is_empty]))
        is_biased = self._by_region(np.abs(np.log(verdicts.level)) > BIAS_LOG_LEVEL)
        biased = {
            region: coverage(spans[is_biased[region]], len(self._stretches[region].bins)) > 0
            for region, spans in self._sites.items()
        }
        regions = []
        arrays: dict[str, np.ndarray] = {}
        for index, (stretch, effect, variance) in enumerate(self._tally.columns(biased, consume=is_last)):
            region, own = stretch.region, columns[stretch.region]
            variance = np.minimum(variance + stretch.per_bin(own.pop("variance"), self._block), MAX_STORED)
            own = {
                name: values.astype(np.float16)
                for name, values in {**own, "effect": effect, "variance": variance}.items()
            }
            own["sites"] = self._site_rows(stretch, table[region])
            if stretch.chosen is not None:
                own["chosen"] = stretch.chosen
            if region in self._read_gc:
                own["read_gc"] = self._read_gc[region]
            if annotated and stretch.gc is not None:
                own["gc"] = stretch.gc
            if annotated and self._territory.has_track:
                own["mappable"] = stretch.mappable
            regions.append(region)
            arrays |= {f"{index}/{name}": values for name, values in own.items()}
        return GridPool(
            samples, self._territory.genome, size, self._filters, tuple(regions), arrays, self._block
        )

    def _site_rows(self, stretch: Stretch, table: np.ndarray) -> np.ndarray:
        """The fields of each `Site` that has carriers or is not told. A wild span replaces those in it."""
        bins = self._sites[stretch.region]
        losses, gains, is_told, is_empty = table.T.astype(bool)
        spans = stretch.in_bases(bins)
        wild = self._spread.wild_spans(stretch, bins[~is_told & ~is_empty])
        is_outside = np.searchsorted(wild.ravel(), spans.mean(axis=1)) % 2 == 0
        listed = np.column_stack([spans, table])[(losses | gains | ~is_told) & is_outside]
        return np.unique(np.concatenate([listed, np.pad(wild, ((0, 0), (0, table.shape[1])))]), axis=0)


def _apply_sites(relative: np.ndarray, spans: np.ndarray, copies: np.ndarray, stretch: Stretch) -> None:
    """Multiply by a normal's relative `copies` at the sites. Where those or their ends are unsure, by 0."""
    shoulder = max(round(SHOULDER_BASES / stretch.bins.size), 1)
    changed = ~(np.abs(copies - 1) < 0.02)
    for (first, last), own in zip(
        spans[changed].tolist(), np.nan_to_num(copies[changed]).tolist(), strict=True
    ):
        relative[first:last] *= own
        if abs(own - 1) > LEAST_COPIES:
            relative[max(first - shoulder, 0) : first + shoulder] = 0
            relative[max(last - shoulder, 0) : last + shoulder] = 0
