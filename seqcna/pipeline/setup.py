"""Opening the inputs of a run on reads, and checking that they belong together before any counting."""

import hashlib
import logging
import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from seqcna.formats.fasta import read_gc
from seqcna.interpret.annotation.genes import Genes
from seqcna.mappability.gc_track import read_gc_track
from seqcna.model import BIN_SIZE, Counts, Genome, InputError, Mask, ReadFilters, canonical
from seqcna.model.excerpt import regions_of
from seqcna.model.genome import StatedGenome
from seqcna.model.sites import Sites
from seqcna.normalise.depth.pool import GridPool, Pool
from seqcna.normalise.depth.territory import Annotations, Territory, build_territory, is_large
from seqcna.pipeline.excerpts import Needs, around_targets
from seqcna.pipeline.genome import described
from seqcna.pipeline.masks import Masks, reference_genome
from seqcna.pipeline.regions import located
from seqcna.reads.sampling import is_representative
from seqcna.reads.sources import Source
from seqcna.reads.stored import read_counts, write_counts
from seqcna.support.files import StrPath
from seqcna.support.limits import require_few_samples

logger = logging.getLogger(__name__)

Sample = StrPath | Counts
MAX_BIN_SIZE = 10_000_000
FOR_A_POOL = Needs(everything="a pool")


class UnrepresentativeError(Exception):
    """A file has few reads in the windows that should stand for its genome."""


@dataclass(eq=False)
class Setup:
    """What all samples of a run share. It remembers a digest of each sample that it loads."""

    territory: Territory
    kept: Mask
    filters: ReadFilters
    has_filters: bool  # False if every input is another tool's counts
    threads: int
    _seen: dict[bytes, str] = field(default_factory=dict)

    @property
    def is_unmasked(self) -> bool:
        """Whether nothing marks the repeats. Alignments show their own, and on targets the normals do."""
        return not (self.territory.has_track or self.has_filters or self.territory.targets)

    def load(self, source: Source, sites: Sites | None = None) -> Counts:
        """Count a sample, and refuse one whose counts are those of another."""
        if source.is_alignment:
            logger.info("counting %s", source.label)
        counts = source.load(
            self.filters, self.threads, sites, self.territory.targets, self.territory.excerpt
        )
        if source.is_alignment and not is_representative(counts):
            raise UnrepresentativeError(f"{source.label} has no reads on most of the genome")
        stretches = (values for _, values in self.territory.counted(counts))
        telling = next((values for values in stretches if np.count_nonzero(np.diff(values)) > 20), None)
        if telling is not None:  # two libraries can agree by chance where they have next to no reads
            twin = self._seen.setdefault(hashlib.sha256(telling.data).digest(), source.sample)
            if twin != source.sample:
                raise InputError(f"{source.label} holds the same reads as {twin}; give each sample once")
        return counts

    def set_aside(self, source: Source, sites: Sites | None, folder: Path) -> Counts:
        """Count into a file, so that memory does not grow with the number of samples that wait."""
        if not source.is_alignment:
            return self.load(source)
        path = folder / f"{hashlib.sha256(source.sample.encode()).hexdigest()}.counts"
        write_counts(self.load(source, sites), path)
        return read_counts(path)


def require_distinct(
    sources: Sequence[Source], pool: Pool | None = None, pooled: Collection[str] = ()
) -> None:
    """The samples in `pooled` may be in the pool too."""
    require_few_samples(len(sources), "the input")
    labels = {name: "the pool" for name in (pool.samples if pool else ()) if name not in pooled}
    for source in sources:
        if source.sample in labels:
            remedy = "give each sample once, and no case as its own normal"
            if source.is_alignment and labels[source.sample] != source.label:
                remedy += (
                    ". The name is the SM tag of the header's @RG lines: join the files of one sample with "
                    "samtools merge, or give each sample its own SM with samtools reheader"
                )
            raise InputError(
                f"sample {source.sample} is in both {labels[source.sample]} and {source.label}; {remedy}"
            )
        labels[source.sample] = source.label


def prepare(
    sources: Sequence[Source],
    *,
    pool: Pool | None = None,
    pooled: Collection[str] = (),
    reference: StrPath | None,
    stated: StatedGenome,
    masks: Masks,
    regions: Sequence[str] = (),
    genes: Genes | None = None,
    targets: StrPath | None = None,
    min_mapping_quality: int | None,
    threads: int,
    needs: Needs = FOR_A_POOL,
) -> Setup:
    """Check that the inputs fit together, and lay out the bins. The first source spells the contigs."""
    require_distinct(sources, pool, pooled)
    filters, has_filters = _filters(sources, pool, min_mapping_quality)
    grid = pool if isinstance(pool, GridPool) else None
    is_targeted = targets is not None or pool is not grid or any(source.targets for source in sources)
    bin_size = BIN_SIZE if is_targeted else _bin_size(sources, grid, filters)
    genomes = [(source.label, source.genome) for source in sources] + (
        [("the pool", pool.genome)] if pool else []
    )
    _require_one_build(genomes)
    own = [source.genome for source in sources] + ([pool.genome] if pool else [])
    excerpt = None
    if not is_targeted and any(source.is_alignment or source.excerpt for source in sources):
        genome = _joined(own, own).described(stated, sources[0].label)
        excerpt = needs.excerpt(sources, genome, located(regions, genome, genes), bin_size)
    masks = replace(masks, excerpt=excerpt) if excerpt else masks
    genomes += masks.track.sources if masks.track else ()
    is_read = excerpt.covers if excerpt else bool
    gc: Mapping[str, np.ndarray] | None = grid.by_contig("gc", is_read) if grid else None
    gc_source = "the pool" if gc else reference or ""
    if reference is not None and gc is None:
        fasta, percentages = read_gc(reference, bin_size, excerpt)
        gc = percentages
        genomes.append((os.fspath(reference), fasta))
    elif reference is not None:
        genomes.append((os.fspath(reference), fasta := reference_genome(reference)))
    if masks.gc is not None:
        contigs, percentages = read_gc_track(masks.gc, bin_size)
        genomes.append((os.fspath(masks.gc), contigs))
        if gc is None:
            gc, gc_source = percentages, masks.gc
    _require_one_build(genomes)
    genome = described(_joined(own, [each for _, each in genomes]), stated, sources[0].label)
    masks.require_fit(genome, sources[0].label)
    track_file = "" if isinstance(masks.mappability, Mask) else os.fspath(masks.mappability or "")
    masks = masks.named_as(genome)
    mappable = grid.by_contig("mappable", is_read) if grid else None
    gc = gc and genome.matched(gc)
    wanted = list(regions_of(excerpt.wanted, genome) if excerpt else located(regions, genome, genes))
    if is_targeted:
        from seqcna.pipeline.targets import open_layout

        parts_for = partial(around_targets, sources, genome=genome, filters=filters, threads=threads)
        is_free = not (needs.everything or needs.streams)
        layout = open_layout(
            sources, pool, targets, genome, masks, wanted, gc, parts_for if is_free else None
        )
        return Setup(layout, masks.kept, filters, has_filters, threads)
    known = Annotations(masks.track, masks.excluded, gc, mappable and genome.matched(mappable), track_file)
    territory = build_territory(genome, bin_size, wanted, known, excerpt)
    holding: dict[StrPath, Collection[str]] = {}
    if reference is not None:
        holding[reference] = genome.matched(fasta.lengths)
    if gc is not None:
        holding[gc_source] = gc
    if known.mappable is not None:
        holding["the pool"] = known.mappable
    if masks.track and territory.whole_track:
        holding[territory.whole_track] = {name for name, edges in masks.track.edges.items() if edges.size}
    territory = replace(territory, lacking=_lacking(holding, reference, territory, masks.excluded))
    setup = Setup(territory, masks.kept, filters, has_filters, threads)
    if setup.is_unmasked:
        logger.warning("no mappability track was given, so the run is unmasked")
    return setup


def _lacking(
    holding: Mapping[StrPath, Collection[str]],
    reference: StrPath | None,
    territory: Territory,
    excluded: Mask,
) -> tuple[str, ...]:
    """Refuse a file that lacks a chromosome. Tracks and pools often leave out X, and any file Y."""
    genome, wanted, lacking = territory.genome, territory.wanted & ~excluded, []
    wanted = wanted & territory.excerpt.focus if territory.excerpt else wanted
    for name in genome.primary:
        if (
            genome.role(name) == "Y"
            or not is_large(genome, name)
            or not wanted.intervals(name, genome.lengths[name]).size
        ):
            continue
        for file in (file for file, present in holding.items() if canonical(name) not in present):
            if genome.role(name) == "autosome" or file == reference:
                raise InputError(
                    f"{file} lacks {name}; give one of the whole genome, or choose contigs with --region"
                )
            lacking.append(name)
    return tuple(dict.fromkeys(lacking))


def _filters(sources: Sequence[Source], pool: Pool | None, quality: int | None) -> tuple[ReadFilters, bool]:
    stored = [(source.label, source.filters) for source in sources if source.filters]
    stored += [("the pool", pool.filters)] if pool and pool.filters else []
    counting = any(source.is_alignment for source in sources)
    label, filters = "this run", ReadFilters() if quality is None else ReadFilters(quality)
    if stored and quality is None and not counting:
        label, filters = stored[0]
    for other_label, other in stored:
        other.require_same(filters, other_label, label)
    foreign = [source.label for source in sources if not (source.filters or source.is_alignment)]
    if foreign and (stored or counting):
        logger.warning("%s does not say how its reads were filtered; calls in repeats need care", foreign[0])
    return filters, bool(stored) or counting


def _bin_size(sources: Sequence[Source], pool: GridPool | None, filters: ReadFilters) -> int:
    sizes = {
        BIN_SIZE if source.is_alignment else source.load(filters, 1).bin_size: source.label
        for source in sources
    }
    common = math.lcm(*sizes, BIN_SIZE if max(sizes) < BIN_SIZE else 1)
    if pool and pool.bin_size % common:
        raise InputError(
            f"the pool has bins of {pool.bin_size} bp, but {sizes[max(sizes)]} has {max(sizes)}; "
            "give the normals with --normal, or count all samples alike"
        )
    if common > min(10 * max(*sizes, BIN_SIZE), MAX_BIN_SIZE):
        described = " and ".join(f"{label} has {size} bp" for size, label in sizes.items())
        raise InputError(
            f"the bins do not fit together, or pass {MAX_BIN_SIZE:,} bp: {described}; count again"
        )
    return pool.bin_size if pool else common


def _require_one_build(genomes: Sequence[tuple[str, Genome]]) -> None:
    own_label, own = next((pair for pair in genomes if pair[1].exact), genomes[0])
    for label, genome in genomes:
        own.require_same_build(genome, own_label, label)


def _joined(samples: Sequence[Genome], everything: Sequence[Genome]) -> Genome:
    """All the samples' contigs, with exact lengths where any input has them."""
    lengths: dict[str, int] = {}
    names: dict[str, str] = {}
    for genome in samples:
        for name, length in genome.lengths.items():
            spelling = names.setdefault(genome.key(name), name)
            lengths[spelling] = max(lengths.get(spelling, 0), length)
    unknown = set(lengths)
    for genome in everything:
        for name in list(unknown) if genome.exact else ():
            if found := genome.find(name):
                lengths[name] = genome.lengths[found]
                unknown.remove(name)
    return Genome(lengths, exact=not unknown)
