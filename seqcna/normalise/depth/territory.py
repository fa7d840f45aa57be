"""The bins that a run looks at, with their mappability and GC content."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from seqcna.model import Bins, Counts, Genome, InputError, Mask, Region, canonical
from seqcna.model.contigs import is_chromosome
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.excerpt import Excerpt, bases_in, regions_of
from seqcna.model.ploidy import Role
from seqcna.model.targets import Targets
from seqcna.stats.spans import in_spans
from seqcna.support.numeric import coverage, runs

logger = logging.getLogger(__name__)

LARGE_SCAFFOLD = 1_000_000  # bases
LEAST_TARGETS, LONGEST_USUAL_TARGET = 5, 2000  # bases
LEAST_UNMASKED = 0.5  # of the windows; gaps and repeats take a fifth of a human genome
MOST_TARGETED = 0.25  # of a contig's bins; an exome's targets touch a twentieth, and a track keeps most


@dataclass(frozen=True, eq=False)
class Stretch:
    """A contig in bins. `mappable` and `gc` are percentages per bin.

    Bins that are excluded, unknown in the reference, or cut short by the contig's end have `mappable` 0.
    `barred` holds their runs, as rows of (first, last), to tell them from repeats.
    An excerpt has only the `chosen` bins of the contig's grid. If most were chosen for what they may hold,
    `sampled` flags those that stand for the whole.
    """

    bins: Bins
    mappable: np.ndarray = field(repr=False)
    gc: np.ndarray | None = field(repr=False)
    barred: np.ndarray = field(repr=False)
    role: Role = "autosome"
    chosen: np.ndarray | None = field(default=None, repr=False)
    sampled: np.ndarray | None = field(default=None, repr=False)

    @property
    def region(self) -> Region:
        return self.bins.region

    def representative(self, values: np.ndarray) -> np.ndarray:
        """The bins' values, and 0 in those that do not stand for the whole."""
        return values if self.sampled is None else values * self.sampled

    def in_bases(self, spans: np.ndarray) -> np.ndarray:
        """Rows of (start, end), from rows of (first bin, last bin)."""
        if self.chosen is not None:
            spans = self.chosen[spans - np.array([0, 1])] + np.array([0, 1])
        return np.minimum(spans * self.bins.size, self.region.end)

    def pieces(self, values: np.ndarray) -> Iterator[tuple[Region, np.ndarray]]:
        """The bins' values along each unbroken part."""
        breaks = [] if self.chosen is None else (np.flatnonzero(np.diff(self.chosen) > 1) + 1).tolist()
        for first, last in pairwise([0, *breaks, len(self.bins)]):
            ((start, end),) = self.in_bases(np.array([[first, last]])).tolist()
            yield Region(self.region.chrom, start, end), values[first:last]

    def reachable(self, bridged: int) -> np.ndarray:
        """Flags the bins that are at all mappable, or lie in a repeat of at most `bridged` bases."""
        flags = self.mappable > 0
        if bridged >= self.bins.size and (holes := runs(~flags)).size:
            short = holes[np.diff(holes).ravel() <= bridged // self.bins.size]
            flags |= coverage(short, flags.size) > coverage(self.barred, flags.size)
        return flags

    def per_bin(self, values: np.ndarray, size: int) -> np.ndarray:
        """Each bin's value, from those of blocks of `size` bins."""
        return np.repeat(values.astype(np.float32), size)[: self.mappable.size]


@dataclass(frozen=True, eq=False)
class Territory:
    """The stretches of a run. Depth is normalised on all of them, also where `regions` want less.

    With an `excerpt`, they have only the bins that it reads.
    `whole_track` names the mappability track, if it is a file that is meant to cover the whole genome.
    `lacking` names the wanted sex chromosomes that a track or the pool has nothing for.
    """

    genome: Genome
    bin_size: int
    stretches: tuple[Stretch, ...]
    has_track: bool
    regions: Mask | None = None
    whole_track: str = ""
    lacking: tuple[str, ...] = ()
    filled: Mask = field(default_factory=Mask)  # where other people have reads, which shows sequence there
    targets: Targets | None = None  # for an exome or a panel
    excerpt: Excerpt | None = None

    @cached_property
    def wanted(self) -> Mask:
        """The bases in which calls are wanted."""
        lengths = self.genome.lengths
        return self.regions or Mask.from_intervals((name, 0, lengths[name]) for name in self.genome.primary)

    def wanted_bins(self, stretch: Stretch) -> np.ndarray:
        """Flags the bins that hold a wanted base."""
        spans = self.wanted.intervals(stretch.region.chrom) + np.array([0, self.bin_size - 1])
        spans //= self.bin_size
        if stretch.chosen is not None:
            spans = np.searchsorted(stretch.chosen, spans)
        return coverage(spans, len(stretch.bins)) > 0

    def has_reads_at(self, stretch: Stretch, positions: np.ndarray) -> np.ndarray:
        """Flags the positions at which alleles are worth reading."""
        bins = positions // stretch.bins.size
        if stretch.chosen is None:
            return stretch.mappable[bins] > 0
        return np.isin(bins, stretch.chosen[stretch.mappable > 0])

    def wants(self, region: Region, slack: int = 0) -> bool:
        """Whether more of its bases are wanted than its ends may be off by."""
        return bool(self.wanted.kept_bases(region.chrom, region[1:])[0] > slack)

    @property
    def has_baseline(self) -> bool:
        """False if the masks leave too little of an excerpt's windows on the autosomes."""
        if self.excerpt is None:
            return True
        windows = regions_of(self.excerpt.sampled, self.genome)
        planned = bases_in(each for each in windows if self.genome.role(each.chrom) == "autosome")
        autosomes = (each for each in self.stretches if each.role == "autosome")
        left = sum(np.count_nonzero(each.representative(each.mappable)) for each in autosomes)
        return bool(left * self.bin_size >= LEAST_UNMASKED * planned)

    @property
    def shows_gaps(self) -> bool:
        """Whether an unmasked place is known to be sequence. A coarse GC track passes over short gaps."""
        gc = self.stretches[0].gc
        return self.has_track or (gc is not None and not is_coarse(gc))

    def counted(self, counts: Counts) -> Iterator[tuple[Bins, np.ndarray]]:
        """Each stretch's bins, which know if the sample was read there, and its counts in them."""
        return counts.along(stretch.bins for stretch in self.stretches)


@dataclass(frozen=True)
class Annotations:
    """What is known about the reference. The mappings give percentages per bin, by canonical contig name.

    `gc` is above 100 in assembly gaps. `mappable` comes from a stored pool.
    """

    track: Mask | None = None
    excluded: Mask = field(default_factory=Mask)
    gc: Mapping[str, np.ndarray] | None = None
    mappable: Mapping[str, np.ndarray] | None = None
    track_file: str = ""  # empty for a Mask, which its maker may have cut down on purpose


def build_territory(
    genome: Genome,
    bin_size: int,
    regions: Sequence[Region],
    known: Annotations,
    excerpt: Excerpt | None = None,
) -> Territory:
    """The primary contigs, and any other that a region names."""
    asked = Mask.from_intervals(regions) if regions else None
    names = {*genome.primary, *(region.chrom for region in regions)}
    names = set(filter(excerpt.covers, names)) if excerpt else names
    candidates = (
        _stretch(genome, name, bin_size, known, excerpt) for name in genome.lengths if name in names
    )
    stretches = tuple(stretch for stretch in candidates if stretch and stretch.mappable.any())
    has_track = known.track is not None or known.mappable is not None
    is_dense = any(np.count_nonzero(each.mappable) > MOST_TARGETED * len(each.bins) for each in stretches)
    if known.track and not is_dense and _is_list_of_targets(known.track):
        raise InputError(
            f"{known.track_file or 'the mask'} has only short, scattered places, as a list of targets does; "
            "give it with --targets, and not as --mappability"
        )
    whole_track = known.track_file if is_dense else ""
    territory = Territory(genome, bin_size, stretches, has_track, asked, whole_track, excerpt=excerpt)
    if not any(stretch.mappable[territory.wanted_bins(stretch)].any() for stretch in stretches):
        raise InputError(
            f"no whole bin of {bin_size} bp is left to call; check the regions, the mappability track "
            "and the excluded intervals"
        )
    considered = dict.fromkeys(region.chrom for region in regions) or (names if excerpt else genome.lengths)
    used = {stretch.region.chrom for stretch in stretches}
    log_skipped((name for name in considered if name not in used), "accessory, masked or not in every input")
    return territory


def _is_list_of_targets(track: Mask) -> bool:
    """Exons are shorter than the introns between them. In a track, it is the masked parts that are short."""
    steps = [np.diff(edges) for edges in track.edges.values()]
    kept, gaps = (np.concatenate([np.zeros(0), *(own[side::2] for own in steps)]) for side in (0, 1))
    return gaps.size >= LEAST_TARGETS and bool(np.median(kept) < min(np.median(gaps), LONGEST_USUAL_TARGET))


def is_large(genome: Genome, chrom: str) -> bool:
    """Whether every person and every whole file has the contig."""
    return is_chromosome(genome.key(chrom)) or genome.lengths[chrom] >= LARGE_SCAFFOLD


def log_skipped(contigs: Iterable[str], reason: str) -> None:
    if names := list(dict.fromkeys(contigs)):
        noun = "contig" if len(names) == 1 else "contigs"
        logger.info("skipping %d %s (%s): %s", len(names), noun, reason, listed(names))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")


def spelled(region: Region) -> str:
    """For a message. Like `--region`, it counts from 1."""
    return f"{region.chrom}:{region.start + 1}-{region.end}"


def _stretch(
    genome: Genome, chrom: str, bin_size: int, known: Annotations, excerpt: Excerpt | None
) -> Stretch | None:
    name, length = canonical(chrom), genome.lengths[chrom]
    if any(table is not None and name not in table for table in (known.gc, known.mappable)):
        return None
    bins = Bins(Region(chrom, 0, length), bin_size)
    spans = excerpt.spans(chrom, bin_size).tolist() if excerpt else [(0, len(bins))]
    columns = zip(*(_annotated(bins, first, last, known) for first, last in spans), strict=True)
    whole, mappable, gc = map(np.concatenate, columns)
    stretch = Stretch(bins, mappable, None if known.gc is None else gc, runs(~whole), genome.role(chrom))
    if excerpt is None:
        return stretch
    chosen = excerpt.chosen(chrom, bin_size)
    sampled = in_spans(chosen * bin_size, excerpt.sampled.intervals(chrom))
    return replace(stretch, bins=chosen_bins(bins, chosen), chosen=chosen, sampled=sampled)


def chosen_bins(grid: Bins, chosen: np.ndarray) -> Bins:
    starts = chosen * grid.size
    return Bins(
        grid.region, grid.size, np.minimum(np.column_stack([starts, starts + grid.size]), grid.region.end)
    )


def _annotated(grid: Bins, first: int, last: int, known: Annotations) -> tuple[np.ndarray, ...]:
    """For these bins: flags for those that are not barred, their mappability, and any GC content."""
    name, edges = canonical(grid.region.chrom), np.arange(first, last + 1) * grid.size
    whole = (edges[1:] <= grid.region.end) & (known.excluded.kept_bases(name, edges) == 0)
    mappable = whole * np.uint8(100)
    if known.track is not None:
        mappable = whole * (100 * known.track.weights(name, edges) + 1e-3).astype(np.uint8)
    if known.mappable is not None:
        mappable = np.minimum(mappable, _padded(known.mappable[name][first:], whole.size))
    gc = np.zeros(0, np.uint8)
    if known.gc is not None:
        gc = _padded(known.gc[name][first:], whole.size, UNKNOWN_GC)
        whole &= gc != UNKNOWN_GC
    return whole, mappable * whole, gc


def _padded(values: np.ndarray, size: int, filling: int = 0) -> np.ndarray:
    return np.pad(values[:size], (0, max(size - values.size, 0)), constant_values=filling)


def is_coarse(gc: np.ndarray) -> bool:
    """Whether a GC track's windows span many bins."""
    known = gc[gc != UNKNOWN_GC]
    return bool(np.mean(known[1:] == known[:-1]) > 0.8) if known.size > 1 else False
