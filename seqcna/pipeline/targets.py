"""Which targets a run has, and the territory that they make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from seqcna.formats.targets import read_targets, targets_genome
from seqcna.model import BIN_SIZE, Genome, InputError, Mask, Region, canonical
from seqcna.model.excerpt import Excerpt
from seqcna.model.targets import Targets
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.targets.layout import Layout, build_layout
from seqcna.normalise.targets.pool import TargetPool
from seqcna.pipeline.masks import Masks
from seqcna.reads.on_targets import laid_out, mean_percent, require_countable
from seqcna.reads.sources import Source
from seqcna.support.files import StrPath
from seqcna.support.numeric import touches

LEAST_COUNTED = 0.9  # of the rows of --targets, which earlier counts must hold


def counted_targets(sources: Sequence[Source], pool: Pool | None) -> Targets | None:
    """Those of the pool, or else of the first counts that have any."""
    own = next(((source.label, source.targets) for source in sources if source.targets), None)
    if isinstance(pool, TargetPool):
        return pool.targets
    if pool and own:
        raise InputError(f"{own[0]} is on targets, but the pool is not; use its kit's")
    return own and replace(own[1], label=own[0])


def open_layout(
    sources: Sequence[Source],
    pool: Pool | None,
    listed: StrPath | None,
    genome: Genome,
    masks: Masks,
    regions: Sequence[Region],
    gc: Mapping[str, np.ndarray] | None,
    parts_for: Callable[[Targets], Excerpt | None] | None,
) -> Layout:
    """Counts and pools keep their bins, of which `listed` targets may choose some. `gc` is on the grid.

    `parts_for` says what to read of the files for new targets, if not all.
    """
    counted, kept, excerpt = counted_targets(sources, pool), masks.kept, None
    if pool and counted is None:
        raise InputError(
            "the pool was made without --targets; make it again from the normals, with --targets"
        )
    if counted is None:
        assert listed is not None
        targets = laid_out(read_targets(listed), genome, sources[0].label)
        if parts_for and (excerpt := parts_for(targets)):
            targets = _without_long_bins(targets)
    else:
        targets = counted.named_as(genome)
        if listed is not None:
            kept &= ~_unlisted(targets, read_targets(listed), genome)
    for source in sources:
        require_countable(targets, source.genome, source.targets, source.label)
    percent = gc and {
        canonical(chrom): mean_percent(gc[canonical(chrom)], BIN_SIZE, spans)
        for chrom, spans in targets.spans.items()
        if canonical(chrom) in gc
    }
    layout = build_layout(genome, targets, regions, kept, percent, masks.track is not None)
    return replace(layout, excerpt=excerpt)


def _without_long_bins(targets: Targets) -> Targets:
    flags = {chrom: own for chrom, own in targets.is_target.items() if own.any()}
    return Targets(
        {chrom: targets.spans[chrom][own] for chrom, own in flags.items()},
        {chrom: own[own] for chrom, own in flags.items()},
        {chrom: list(compress(targets.names[chrom], own)) for chrom, own in flags.items()},
        targets.label,
    )


def _unlisted(counted: Targets, listed: Targets, genome: Genome) -> Mask:
    """The counted targets that touch no listed one. Refuses a list of another kit."""
    genome.require_same_build(targets_genome(listed), counted.label, listed.label)
    wanted, edges, shared = genome.matched(listed.spans), dict[str, np.ndarray](), 0
    for chrom, spans in counted.spans.items():
        own, theirs = (
            spans[counted.is_target[chrom]],
            wanted.get(canonical(chrom), np.zeros((0, 2), np.int64)),
        )
        edges |= Mask.from_arrays(chrom, *own[~touches(own, theirs)].T).edges
        shared += int(touches(theirs, own).sum())
    total = sum(len(wanted.get(canonical(chrom), ())) for chrom in genome.primary)
    if shared < max(LEAST_COUNTED * total, 1):
        raise InputError(
            f"{counted.label} has only {shared:,} of the {len(listed):,} targets of {listed.label}; "
            "count the samples and the normals on those, or leave out --targets"
        )
    return Mask(edges)
