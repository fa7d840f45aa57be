"""One job. Bad data is recorded in its receipt and stops nothing else; any other fault fails the job."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import seqcna
from seqcna.detectors.registry import DETECTORS
from seqcna.formats.archive import require_replaceable
from seqcna.model import InputError, UsageError
from seqcna.reads.stored import write_counts
from seqcna.workflow import cohort, targets, tumours
from seqcna.workflow.folder import Job, Receipt, WorkFolder

logger = logging.getLogger(__name__)


def run_job(work: WorkFolder, key: str, threads: int, output: Path | None = None) -> None:
    job = work.job(key)
    receipt = Receipt(job.digest, {}, {})
    step = {
        "count": _count,
        "pool": _pool,
        "call": _call,
        "array": _array,
        "sites": cohort.merge_sites,
        "measure": cohort.measure_samples,
        "genotype": cohort.genotype,
    }[job.rule]
    try:
        step(work, job, receipt, threads)
    except InputError as error:
        logger.error("error: %s", error)
        for sample in job.files:
            receipt.failures.setdefault(sample, str(error))
    work.write_receipt(job, receipt, output)


def _count(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    ((sample, (file,)),) = job.files.items()
    require_replaceable(work.out / job.product, "counts")
    own = targets.own_part(file, sample)
    counts = seqcna.count(own, threads=threads, **job.options)
    if counts.sample != sample:
        receipt.names_in_files[sample] = counts.sample
    write_counts(replace(counts, sample=sample), work.out / job.product)


def _pool(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    if counts := work.counts(job, receipt):
        try:
            seqcna.pool(counts.values(), work.out / job.product, threads=threads, **job.options)
        except UsageError as error:  # the plan was checked, so the normals that failed have left too few
            raise InputError(str(error)) from None


def _call(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    of_normals = Receipt("", {}, {})  # the pool's job reports on them
    counts, normals = work.counts(job, receipt), work.counts(job, of_normals, job.options.get("normals", ()))
    uncounted = of_normals.failures | receipt.failures
    for tumour, normal in job.options.get("pairs", {}).items():
        if normal in uncounted:
            receipt.failures.setdefault(tumour, f"its normal {normal} failed: {uncounted[normal]}")
            counts.pop(tumour, None)
    if not counts:
        return
    options = tumours.without(_applicable(job, counts.keys()), receipt.failures)
    options |= {"normals": list(normals.values())} if normals else {"normals": (), "pool": work.pool(job)}
    result = seqcna.call(
        counts.values(), out=work.out / job.product, pedigree=job.pedigree, threads=threads, **options
    )
    receipt.failures.update({name: reason for name, reason in result.failures.items() if name in job.files})


def _array(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    options = _applicable(job, job.files.keys())
    result = seqcna.array(
        job.reports, out=work.out / job.product, pedigree=job.pedigree, threads=threads, **options
    )
    failures = result.failures
    unlisted = ", ".join([name for name in result.samples if name not in job.files][:3])
    for sample, files in job.files.items():
        if sample in failures:
            receipt.failures[sample] = failures[sample]
        elif sample not in result.samples:  # a file too damaged to name its samples fails under its own name
            receipt.failures[sample] = failures.get(Path(files[0]).name) or (
                f"{files[0]} has no sample named {sample!r}; use the report's ID in the sheet"
                + (f" (not in the sheet: {unlisted})" if unlisted else "")
            )


def _applicable(job: Job, samples: Collection[str]) -> dict[str, Any]:
    """The job's options, less the detectors that need parents it lacks, which a single command refuses."""
    pedigree, named = job.pedigree.among(samples), job.options.get("detectors", [])
    kept = [name for name in named if DETECTORS[name].applies(pedigree, samples, published=False)]
    if named and not kept:
        raise InputError(f"--detector {named[0]} needs the parents; add them, or name another detector too")
    return {**job.options, "detectors": kept}
