"""`seqcna call`: whole genomes in, calls out."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from seqcna.depth.pool import Pool, read_pool
from seqcna.model import Counts, InputError, Mask, SampleResult, Sex, UsageError
from seqcna.pipeline.arguments import Method, is_published, label, listed
from seqcna.pipeline.genomes.default import call_default
from seqcna.pipeline.genomes.inputs import Sample, Setup, prepare
from seqcna.pipeline.genomes.pooling import PoolBuilder
from seqcna.pipeline.genomes.published import call_published
from seqcna.pipeline.genomes.summary import respelled
from seqcna.pipeline.result import Result, attempt, collect, output_folder
from seqcna.reads.fasta import base_lookup
from seqcna.reads.sources import Source, open_source
from seqcna.reads.stored import read_counts, write_counts
from seqcna.support.files import StrPath
from seqcna.support.threads import thread_count

logger = logging.getLogger(__name__)

_SEXES: dict[str, Sex] = {
    **dict.fromkeys(("male", "m", "xy", "1"), "male"),
    **dict.fromkeys(("female", "f", "xx", "2"), "female"),
}


def call(
    cases: Sample | Iterable[Sample],
    normals: Sample | Iterable[Sample] = (),
    *,
    out: StrPath | None = None,
    pool: Pool | StrPath | None = None,
    cohort: bool = False,
    reference: StrPath | None = None,
    mask: Mask | StrPath | None = None,
    exclude: Mask | StrPath | Iterable[Mask | StrPath] = (),
    regions: str | Iterable[str] = (),
    method: Method = "default",
    sex: str | None = None,
    min_mapping_quality: int | None = None,
    threads: int | None = None,
) -> Result:
    """Call gains and losses in BAM, CRAM or counts, and write the folder `out` if it is given.

    `mask` is the mappable part of the genome: a Mask, or a bigWig, bedGraph or BED file.
    With `cohort`, the other cases join the normals of each case.
    """
    cases, normals, exclude, regions = listed(cases), listed(normals), listed(exclude), listed(regions)
    stated_sex = _checked(len(cases), len(normals), pool is not None, cohort, method, sex)
    threads = thread_count(threads)
    run = {
        "command": "call",
        "inputs": {
            "cases": list(map(label, cases)),
            "normals": list(map(label, normals)),
            **{
                name: label(item) for name, item in (("pool", pool), ("reference", reference), ("mask", mask))
            },
            "exclude": list(map(label, exclude)),
        },
    }
    with base_lookup(reference) as base_at, output_folder(out, base_at) as writer:
        sources, unreadable = _open_cases(cases)
        controls = [open_source(normal) for normal in normals]
        stored = pool if pool is None or isinstance(pool, Pool) else read_pool(pool)
        setup = prepare(
            sources + controls,
            pool=stored,
            reference=reference,
            mask=mask,
            exclude=exclude,
            regions=regions,
            min_mapping_quality=min_mapping_quality,
            threads=threads,
        )
        if writer:
            writer.expect(source.sample for source in sources)
        if method == "published":
            results = _published(sources, controls, setup, stated_sex)
        elif cohort:
            results = _cohort(sources, controls, setup, stated_sex)
        else:
            results = _pooled(sources, controls, stored, setup, stated_sex)
        parameters = {
            "method": method,
            "regions": regions,
            "cohort": cohort,
            "sex": stated_sex,
            "filters": setup.filters,
        }
        spelled = (respelled(result, source.genome) for source, result in zip(sources, results, strict=True))
        return collect(chain(spelled, unreadable), writer, {**run, "parameters": parameters})


def _checked(cases: int, normals: int, pool: bool, cohort: bool, method: str, sex: str | None) -> Sex | None:
    if not cases:
        raise UsageError("give at least one case")
    if is_published(method) and (pool or cohort or not normals):
        raise UsageError("the published method compares with each control in turn; give them with --normal")
    if pool and (normals or cohort):
        raise UsageError("--pool takes the place of --normal and --cohort; give one or the other")
    if cohort and cases + normals < 2:
        raise UsageError("--cohort needs at least two samples")
    if sex is not None and sex.lower() not in _SEXES:
        raise UsageError(f"unknown sex {sex!r}; write male or female")
    return None if sex is None else _SEXES[sex.lower()]


def _open_cases(cases: Sequence[Sample]) -> tuple[list[Source], list[SampleResult]]:
    """A damaged case fails alone, under its path. A mistyped path stops the run while that costs nothing."""
    sources, unreadable = [], []
    for case in cases:
        try:
            sources.append(open_source(case))
        except InputError as error:
            if isinstance(case, Counts) or not Path(case).is_file():
                raise
            unreadable.append(SampleResult(os.fspath(case), failure=str(error)))
    if not sources:
        raise InputError(unreadable[0].failure)
    return sources, unreadable


def _published(
    cases: list[Source], normals: list[Source], setup: Setup, sex: Sex | None
) -> Iterator[SampleResult]:
    with TemporaryDirectory() as folder:
        controls = [_on_disk(source, setup, Path(folder, str(index))) for index, source in enumerate(normals)]

        def analyse(case: Source) -> SampleResult:
            return call_published(setup.load(case), controls, setup, sex)

        yield from (attempt(case.sample, partial(analyse, case)) for case in cases)


def _pooled(
    cases: list[Source], normals: list[Source], pool: Pool | None, setup: Setup, sex: Sex | None
) -> Iterator[SampleResult]:
    if normals:
        pool = PoolBuilder(setup).add_all(normals).pool()
    elif pool is None and len(cases) > 2:
        logger.warning(
            "no normals were given; if the cases are unrelated, --cohort lets them serve each other"
        )

    def analyse(case: Source) -> SampleResult:
        return call_default(setup.load(case), setup.territory, pool, sex, setup.threads)

    return (attempt(case.sample, partial(analyse, case)) for case in cases)


def _cohort(
    cases: list[Source], normals: list[Source], setup: Setup, sex: Sex | None
) -> Iterator[SampleResult]:
    builder = PoolBuilder(setup).add_all(normals)

    def analyse(counts: Counts) -> SampleResult:
        builder.add(counts, sign=-1)
        others = builder.pool(consume=False) if builder.samples else None
        builder.add(counts)
        return call_default(counts, setup.territory, others, sex, setup.threads)

    with TemporaryDirectory() as folder:
        members: list[Counts | SampleResult] = []
        for index, case in enumerate(cases):
            try:
                counts = _on_disk(case, setup, Path(folder, str(index)))
                builder.add(counts)
                members.append(counts)
            except InputError as error:
                members.append(SampleResult(case.sample, failure=str(error)))
        for member in members:
            yield attempt(member.sample, partial(analyse, member)) if isinstance(member, Counts) else member


def _on_disk(source: Source, setup: Setup, path: Path) -> Counts:
    """Counts that are needed again later wait in a file, so that memory does not grow with their number."""
    counts = setup.load(source)
    if not source.is_alignment:
        return counts
    write_counts(counts, path)
    return read_counts(path)
