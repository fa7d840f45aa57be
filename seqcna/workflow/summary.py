"""The cohort's tables, joined from the folders of its jobs. Every sample that was to be called has a row."""

import csv
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from seqcna.output.folder import COMPLETION_MARK, OutputFolder
from seqcna.output.report.builder import REPORT
from seqcna.output.tables import cell, open_text, percent_encoded
from seqcna.version import __version__
from seqcna.workflow.folder import JOINED, Job, Receipt, WorkFolder
from seqcna.workflow.index import write_index


def summarise(work: WorkFolder) -> None:
    qc: list[dict[str, str]] = []
    failures: dict[str, str] = {}
    folders: dict[str, list[str]] = {}  # the samples that each holds results for
    with_report = False
    for job in (work.job(key) for key in work.planned() if not key.startswith("count/")):
        unfinished = f"its job, {job.key}, did not finish; see work/logs, and run the workflow again"
        receipt = work.receipt(job) or Receipt("", dict.fromkeys(job.files, unfinished), {})
        failures |= receipt.failures
        called = [sample for sample in job.files if sample not in receipt.failures and job.rule != "pool"]
        if called:
            folders[job.product] = called
            with_report = job.options.get("report", True)
        qc += _qc_rows(work.out / job.product / "qc.tsv" if called else None, job, receipt)
    with OutputFolder(work.out) as out:
        for name in JOINED if folders else ():
            _write(out.stage(name), _joined(work.out, folders, name))
        columns = list(dict.fromkeys(column for row in qc for column in row))
        _write(out.stage("qc.tsv"), [columns, *([row.get(column, "") for column in columns] for row in qc)])
        if with_report:
            write_index(out.stage(REPORT), work.out, folders, failures)
        record = {"version": __version__, "command": "workflow", "folders": folders, "failures": failures}
        out.stage(COMPLETION_MARK).write_text(json.dumps(record, indent=2) + "\n", "ascii")
        out.publish()
        work.retire_results(folders)


def _qc_rows(path: Path | None, job: Job, receipt: Receipt) -> Iterator[dict[str, str]]:
    """A normal has a row only if it failed."""
    header, *rows = _read(path) if path else [[]]
    measured = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    for sample in job.files:
        failure = receipt.failures.get(sample, "")
        if job.rule == "pool" and not failure:
            continue
        own = {
            "sample": sample,
            "status": "failed" if failure else "ok",
            "message": failure,
            "role": {"pool": "normal", "call": "case"}.get(job.rule, job.rule),
            "folder": "" if failure else job.product,
            "name_in_file": receipt.names_in_files.get(sample, ""),
        }
        row = {column: _as_read(text) for column, text in own.items()}
        yield row | measured.get(row["sample"], {}) | row


def _joined(out: Path, folders: dict[str, list[str]], name: str) -> Iterator[list[str]]:
    """Without the samples that a report holds but the sheet does not list."""
    for index, (folder, samples) in enumerate(folders.items()):
        listed = {_as_read(percent_encoded(each) if name.endswith(".seg") else each) for each in samples}
        rows = _read(out / folder / name)
        header = next(rows)
        if index == 0:
            yield header
        yield from (row for row in rows if row[0] in listed)


def _as_read(text: str) -> str:
    """As `_read` gives it from a table: guarded against spreadsheets, and without quotes."""
    return next(csv.reader([cell(text)], delimiter="\t"))[0] if text else ""


def _read(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file, delimiter="\t")


def _write(path: Path, rows: Iterable[list[str]]) -> None:
    with open_text(path) as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
