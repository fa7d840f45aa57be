"""`seqcna count`: alignments to stored counts. It loads nothing that counting does not need."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from seqcna.formats.archive import require_replaceable
from seqcna.formats.targets import read_targets
from seqcna.model import Counts, Genome, InputError, Mask, ReadFilters, Region, UsageError
from seqcna.model.sites import Sites
from seqcna.model.targets import Targets
from seqcna.pipeline.regions import located
from seqcna.reads.on_targets import laid_out
from seqcna.reads.sampling import around, is_representative, plan
from seqcna.reads.sources import Source, open_source, open_sources
from seqcna.reads.stored import write_counts
from seqcna.support.files import StrPath, file_stem
from seqcna.support.threads import ordered_map, thread_count

logger = logging.getLogger(__name__)

Locate = Callable[[Genome], list[Region]]


class _Job(NamedTuple):
    source: Source
    targets: Targets | None
    output: Path


def count(
    path: StrPath | Counts,
    *,
    targets: StrPath | None = None,
    regions: str | Iterable[str] = (),
    genes: StrPath | None = None,
    snps: StrPath | None = None,
    reference: StrPath | None = None,
    min_mapping_quality: int | None = None,
    threads: int | None = None,
) -> Counts:
    """Count a BAM or CRAM, or open stored counts or another tool's.

    With `targets`, a BED or an interval list, the counts are on those and on long bins between them.
    With `regions`, an indexed file is read only around those, and in windows that give its baseline.
    With a file of `genes`, a region may be a gene's name.
    Alleles are counted at the sites of the VCF `snps`; most CRAMs then need their `reference`.
    """
    locate = _locator(regions, genes, targets)
    source = open_source(path, reference)
    layout = None if targets is None else laid_out(read_targets(targets), source.genome, source.label)
    return _load(source, min_mapping_quality, thread_count(threads), _sites(snps), layout, locate)


def _locator(regions: str | Iterable[str], genes: StrPath | None, targets: StrPath | None) -> Locate:
    regions = [regions] if isinstance(regions, str) else list(regions)
    if regions and targets is not None:
        raise UsageError("an exome or a panel is counted whole; give --region to call instead")
    if genes is None:
        return partial(located, regions, genes=None)
    if not regions:
        raise UsageError("--genes serves only to name a --region here; give it to call instead")
    from seqcna.interpret.annotation.genes import Genes

    return partial(located, regions, genes=Genes(genes))


def _sites(snps: StrPath | None) -> Sites | None:
    if snps is None:
        return None
    from seqcna.reads.sites import read_sites

    return read_sites(snps)


def _load(
    source: Source,
    quality: int | None,
    threads: int,
    sites: Sites | None,
    targets: Targets | None,
    locate: Locate,
) -> Counts:
    """Stored counts keep their own filters, unless others are asked for: then they are refused."""
    filters = (source.filters or ReadFilters()) if quality is None else ReadFilters(quality)
    if regions := locate(source.genome):
        genome = source.genome
        wanted = Mask.from_intervals(regions)
        records = source.indexed_records()
        excerpt = plan(genome, wanted, around(wanted, genome), records)
        if excerpt and is_representative(counts := source.load(filters, threads, sites, None, excerpt)):
            return counts
        reason = "its parts would not stand for the rest" if excerpt else "reading parts would save little"
        logger.info("%s is counted whole: %s", source.label, reason if records else "it has no index")
    return source.load(filters, threads, sites, targets)


def count_into(
    paths: Iterable[StrPath],
    folder: StrPath,
    min_mapping_quality: int | None,
    threads: int | None,
    snps: StrPath | None = None,
    reference: StrPath | None = None,
    targets: StrPath | None = None,
    regions: Iterable[str] = (),
    genes: StrPath | None = None,
) -> None:
    """Write `folder`/<sample>.counts for each sample. The others finish before a bad one is reported."""
    threads, locate = thread_count(threads), _locator(regions, genes, targets)
    jobs, errors = _jobs(paths, folder, reference, None if targets is None else read_targets(targets))
    sites = _sites(snps) if jobs else None
    at_once = 2 if len(jobs) > 1 and threads > 1 else 1  # one file's serial steps overlap with the other's

    def store(job: _Job) -> str:
        try:
            counts = _load(job.source, min_mapping_quality, threads // at_once, sites, job.targets, locate)
            write_counts(counts, job.output)
        except InputError as error:
            return str(error)
        logger.info("wrote %s", job.output)
        return ""

    errors += filter(None, ordered_map(store, jobs, at_once))
    if errors:
        raise InputError("\n".join(dict.fromkeys(errors)))


def _jobs(
    paths: Iterable[StrPath], folder: StrPath, reference: StrPath | None, targets: Targets | None
) -> tuple[list[_Job], list[str]]:
    """A job for each sample, and why the other files have none."""
    jobs: dict[str, _Job] = {}
    errors = []
    genome = layout = None
    for path in paths:
        try:
            sources = open_sources(path, reference)
            if targets is not None and sources[0].genome != genome:
                layout, genome = laid_out(targets, sources[0].genome, sources[0].label), sources[0].genome
        except InputError as error:
            errors.append(str(error))
            continue
        for source in sources:
            output = Path(folder, f"{file_stem(source.sample)}.counts")
            if (key := output.name.casefold()) in jobs:
                raise InputError(
                    f"{jobs[key].source.label} and {path} would both be {output}; give each sample once"
                )
            require_replaceable(output, "counts")
            jobs[key] = _Job(source, layout, output)
    return list(jobs.values()), errors
