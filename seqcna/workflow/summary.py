"""The cohort's tables, joined from the folders of its jobs. Every sample that was to be called has a row."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from seqcna.output import cohort
from seqcna.output.folder import COMPLETION_MARK, OutputFolder
from seqcna.output.gene_table import GENES_FILE
from seqcna.output.report.builder import REPORT
from seqcna.version import __version__
from seqcna.workflow import tables
from seqcna.workflow.folder import JOINED_FILES, Job, Receipt, WorkFolder
from seqcna.workflow.index import write_index


def summarise(work: WorkFolder) -> None:
    qc: list[dict[str, str]] = []
    failures: dict[str, str] = {}
    folders: dict[str, list[str]] = {}  # the samples that each holds results for
    with_report = False
    jobs = list(_jobs(work, "pool", "call", "array"))
    reported = {sample for job, _ in jobs for sample in job.files}
    unpooled = [each for each in _jobs(work, "count") if reported.isdisjoint(each[0].files)]
    for job, receipt in (*unpooled, *jobs):
        failures |= receipt.failures
        called = [sample for sample in job.files if sample not in receipt.failures and _role(job) != "normal"]
        if called:
            folders[job.product] = called
            with_report = job.options.get("report", True)
        qc += _qc_rows(work.out / job.product / "qc.tsv" if called else None, job, receipt)
    cohorts, without_genotypes = _cohorts(work, folders)
    in_cohorts = {sample for samples in cohorts.values() for sample in samples}
    alone = {folder: samples for folder, samples in folders.items() if in_cohorts.isdisjoint(samples)}
    with OutputFolder(work.out) as out:
        if folders:
            tables.write(out.stage("calls.tsv"), tables.joined(work.out, cohorts | alone, "calls.tsv"))
            with_genes = all((work.out / folder / GENES_FILE).exists() for folder in folders)
            for name in (*JOINED_FILES, *[GENES_FILE] * with_genes):
                tables.write(out.stage(name), tables.joined(work.out, folders, name))
        for path in (work.out / folder / name for folder in list(cohorts)[:1] for name in cohort.FILES):
            if path.exists():
                shutil.copyfile(path, out.stage(path.name))
        columns = list(dict.fromkeys(column for row in qc for column in row))
        rows = ([row.get(column, "") for column in columns] for row in qc)
        tables.write(out.stage("qc.tsv"), [columns, *rows])
        if with_report:
            write_index(out.stage(REPORT), work.out, folders, failures)
        record = {
            "version": __version__,
            "command": "workflow",
            "folders": folders,
            "failures": without_genotypes | failures,
        }
        out.stage(COMPLETION_MARK).write_text(json.dumps(record, indent=2) + "\n", "ascii")
        out.publish()
        work.retire_results({*folders, *cohorts})


def _jobs(work: WorkFolder, *rules: str) -> Iterator[tuple[Job, Receipt]]:
    for job in (work.job(key) for key in work.planned() if key.partition("/")[0] in rules):
        unfinished = f"its job, {job.key}, did not finish; see work/logs, and run the workflow again"
        yield job, work.receipt(job) or Receipt("", dict.fromkeys(job.files, unfinished), {})


def _role(job: Job) -> str:
    """Of the samples that a job reports on. A normal's count does so where no job pools the normals."""
    return {"call": "case", "array": "array"}.get(job.rule, "normal")


def _cohorts(work: WorkFolder, folders: dict[str, list[str]]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The folders of joint genotypes, with the samples whose calls they hold; and why a sample has none."""
    called = {sample for samples in folders.values() for sample in samples}
    cohorts: dict[str, list[str]] = {}
    failures: dict[str, str] = {}
    for job, receipt in _jobs(work, "genotype"):
        if work.receipt(job):
            failures |= {sample: f"no genotypes: {reason}" for sample, reason in receipt.failures.items()}
        if receipt.failures.keys() < job.files.keys():
            cohorts[job.product] = [sample for sample in job.files if sample in called]
    return cohorts, failures


def _qc_rows(path: Path | None, job: Job, receipt: Receipt) -> Iterator[dict[str, str]]:
    """A normal has a row only if it failed."""
    header, *rows = tables.read(path) if path else [[]]
    measured = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    for sample in job.files:
        failure = receipt.failures.get(sample, "")
        if _role(job) == "normal" and not failure:
            continue
        own = {
            "sample": sample,
            "status": "failed" if failure else "ok",
            "message": failure,
            "role": _role(job),
            "folder": "" if failure else job.product,
            "name_in_file": receipt.names_in_files.get(sample, ""),
        }
        row = {column: tables.as_read(text) for column, text in own.items()}
        yield row | measured.get(row["sample"], {}) | row
