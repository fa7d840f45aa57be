"""Whether a run reads its alignments in parts, and when it must read more."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from seqcna.model import Genome, InputError, Mask, ReadFilters, Region
from seqcna.model.excerpt import STEP, Excerpt, regions_of
from seqcna.model.targets import Targets
from seqcna.normalise.depth.excerpt import FLANK_BASES
from seqcna.normalise.depth.focus import OpenEnd
from seqcna.reads.on_targets import MARGIN
from seqcna.reads.sampling import around, flanked, is_unenriched, plan
from seqcna.reads.sources import Source


@dataclass(frozen=True)
class Needs:
    """What a run must see beside its regions.

    everything: what needs the whole genome, if anything does, as a message would name it
    sites: places to genotype
    only_sites: nothing is called
    streams: alignments are read whole, although stored counts of regions would do
    wider: parts that events in the regions have been found to reach into
    """

    everything: str = ""
    sites: Sequence[Region] = ()
    only_sites: bool = False
    streams: bool = False
    wider: Sequence[Region] = ()

    def excerpt(
        self, sources: Sequence[Source], genome: Genome, regions: Sequence[Region], bin_size: int
    ) -> Excerpt | None:
        """The parts to read of every sample; None for all."""
        if self.everything or STEP % bin_size:
            for source in sources:
                source.require_whole(self.everything or f"a pool with bins of {bin_size} bp")
            return None
        if any(source.excerpt for source in sources):
            return _stored(sources, genome, regions)
        alignments = [source for source in sources if source.is_alignment]
        is_foreign = any(not (source.is_alignment or source.filters) for source in sources)
        if self.streams or is_foreign or not alignments or not (regions or self.only_sites):
            return None
        wanted, sites = Mask.from_intervals(regions), Mask.from_intervals(self.sites).named_as(genome)
        focus = around(wanted, genome) | flanked(sites, genome, FLANK_BASES)
        records = min(source.indexed_records() for source in alignments)
        return plan(genome, wanted, focus | Mask.from_intervals(self.wider), records)


def _stored(sources: Sequence[Source], genome: Genome, regions: Sequence[Region]) -> Excerpt:
    """What all stored counts of regions have read. Without `regions`, those of the first case are meant."""
    if not regions and sources[0].excerpt is None:
        for source in sources:
            source.require_whole(f"a run on all of {sources[0].label}")
    parts = [(source.label, source.excerpt) for source in sources if source.excerpt]
    wanted = Mask.from_intervals(regions) if regions else parts[0][1].wanted.named_as(genome)
    for label, own in parts:
        for chrom, start, end in regions_of(wanted & ~own.focus.named_as(genome), genome):
            raise InputError(
                f"{label} was counted with --region, and lacks {chrom}:{start + 1}-{end}; count it again "
                "with that region, or with none"
            )
    everything = Excerpt(genome, wanted, Mask.everything(), Mask.everything())
    return reduce(Excerpt.shared_with, (own for _, own in parts), everything)


def around_targets(
    sources: Sequence[Source], targets: Targets, genome: Genome, filters: ReadFilters, threads: int
) -> Excerpt | None:
    """The parts to read for a few targets, if every source is an indexed whole genome.

    An exome or a panel is read whole, since the reads between its targets show large events.
    On X and Y they also tell the sex from a change in the targets.
    """
    if any(flags.any() and genome.role(chrom) != "autosome" for chrom, flags in targets.is_target.items()):
        return None
    wanted = Mask.from_intervals(
        (chrom, start, end)
        for chrom, spans in targets.spans.items()
        for start, end in spans[targets.is_target[chrom]].tolist()
    )
    records = min(source.indexed_records() for source in sources)
    excerpt = plan(genome, wanted, flanked(wanted, genome, MARGIN), records)
    is_whole = (is_unenriched(source.load(filters, threads, excerpt=excerpt)) for source in sources)
    with suppress(InputError):  # a damaged file fails alone, when it is counted
        return excerpt if excerpt and all(is_whole) else None
    return None


def beyond(ends: Iterable[OpenEnd], genome: Genome) -> list[Region]:
    """What to read next at each end: as much again as its part has."""
    more = []
    for (chrom, start, end), place in ends:
        reach = -(-(end - start) // STEP) * STEP
        first, last = (start - reach, start) if place == start else (end, end + reach)
        more.append(Region(chrom, max(first, 0), min(last, genome.lengths[chrom])))
    return more
