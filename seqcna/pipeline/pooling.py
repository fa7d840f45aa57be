"""`seqcna pool`: normals in, a reusable pool out."""

import logging
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from seqcna.formats.archive import require_replaceable
from seqcna.model import Counts, InputError, Mask, StatedSex, UsageError
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.depth.pooling import PoolBuilder
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.pooling import TargetPoolBuilder
from seqcna.normalise.targets.verdict import require_normals
from seqcna.pipeline.arguments import listed
from seqcna.pipeline.genome import stated_genome
from seqcna.pipeline.masks import Masks
from seqcna.pipeline.setup import Sample, Setup, prepare
from seqcna.reads.sources import open_sources
from seqcna.support.files import StrPath
from seqcna.support.progress import progress
from seqcna.support.threads import thread_count

logger = logging.getLogger(__name__)


class Builder(Protocol):
    """Takes all normals with `add`. Then `pool` gives them as a pool, without any that are named."""

    @property
    def samples(self) -> list[str]: ...

    def add(self, counts: Counts) -> None: ...

    def pool(self, without: Collection[str] = (), annotated: bool = False) -> Pool | None: ...


def pool_builder(
    setup: Setup,
    normals: Iterable[Counts],
    count: int,
    stated_sex: Callable[[str], StatedSex] = lambda _: StatedSex(),
) -> Builder:
    """A builder that holds the `count` normals. It reads the counts of each again."""
    builder: Builder
    filters = setup.filters if setup.has_filters else None
    if isinstance(setup.territory, Layout):
        builder = TargetPoolBuilder(setup.territory, filters, stated_sex)
    else:
        builder = PoolBuilder(setup.territory, filters, setup.threads)
    refusals = {}
    with progress("pooling normals", count) as advance:
        for counts in normals:
            try:
                builder.add(counts)
            except InputError as error:
                refusals[counts.sample] = error
            advance(1)
    for sample, refusal in refusals.items():
        if not builder.samples:
            raise refusal
        logger.warning("%s is left out of the normals: %s", sample, refusal)
    return builder


def pool(
    normals: Sample | Iterable[Sample],
    out: StrPath | None = None,
    *,
    targets: StrPath | None = None,
    reference: StrPath | None = None,
    gc: StrPath | None = None,
    mask: Mask | StrPath | None = None,
    exclude: Mask | StrPath | Iterable[Mask | StrPath] = (),
    build: str | None = None,
    ploidy: int | None = None,
    ploidy_file: StrPath | None = None,
    min_mapping_quality: int | None = None,
    threads: int | None = None,
) -> Pool:
    """Build a reusable pool from BAM, CRAM or counts, and store it in `out`.

    `targets` is the BED or interval list of an exome or a panel.
    """
    sources = [source for normal in listed(normals) for source in open_sources(normal)]
    if not sources:
        raise UsageError("a pool needs at least one normal")
    if out is not None:
        require_replaceable(out, "pool")
    setup = prepare(
        sources,
        reference=reference,
        stated=stated_genome(build, ploidy, ploidy_file),
        masks=Masks(mask, listed(exclude), gc),
        targets=targets,
        min_mapping_quality=min_mapping_quality,
        threads=thread_count(threads),
    )
    if setup.territory.targets:
        require_normals(len(sources), UsageError)
    with TemporaryDirectory() as scratch:
        counted = (setup.set_aside(source, None, Path(scratch)) for source in sources)
        built = pool_builder(setup, counted, len(sources)).pool(annotated=True)
    assert built is not None
    if setup.territory.targets:
        require_normals(len(built.samples))
    if out is not None:
        built.write(out)
        logger.info("wrote %s", out)
    return built
