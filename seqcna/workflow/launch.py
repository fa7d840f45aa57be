"""Check the sheet, write the jobs, and hand them to Snakemake."""

import json
import logging
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from seqcna.model import UsageError
from seqcna.output import cohort
from seqcna.output.folder import COMPLETION_MARK, OutputFolder
from seqcna.output.report.builder import REPORT
from seqcna.support.files import take_lock
from seqcna.workflow import SNAKEFILE
from seqcna.workflow.folder import SUMMARY_FILES, WorkFolder
from seqcna.workflow.plan import plan
from seqcna.workflow.sheet import read_sheet

logger = logging.getLogger(__name__)

LOCK = "seqcna.lock"  # also marks the work folder as ours
SHOWN_FAILURES = 20


def launch(
    sheet: Path, out: Path, options: Mapping[str, Any], batch_size: int, arguments: Sequence[str]
) -> bool:
    """Whether Snakemake, given these further `arguments`, succeeded and no sample failed."""
    if find_spec("snakemake") is None:
        raise UsageError("the workflow needs the extra seqcna[workflow]; run: pip install 'snakemake>=8'")
    jobs = plan(read_sheet(sheet), options, batch_size)
    work, record = WorkFolder(out.resolve()), out / COMPLETION_MARK
    with OutputFolder(out) as folder:
        joint = cohort.FILES if any(job.rule == "genotype" for job in jobs) else ()
        report = [REPORT] if options.get("report", True) else []
        for name in (*SUMMARY_FILES, *joint, *report):
            folder.require_free(name)
    with _locked(work) as lock:
        work.write_plan(jobs)
        earlier = _date(record)
        succeeded = _snakemake(work, arguments, lock)
        if _date(record) == earlier:  # as after a dry run
            return succeeded
        failures = json.loads(record.read_bytes())["failures"]
    for sample, reason in list(failures.items())[:SHOWN_FAILURES]:
        logger.error("%s failed: %s", sample, reason)
    logger.info("wrote %s; failed samples: %d", out / "qc.tsv", len(failures))
    return succeeded and not failures


def _date(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


@contextmanager
def _locked(work: WorkFolder) -> Iterator[int]:
    """It replaces Snakemake's own lock, which outlives a killed run. The system drops this one."""
    path = work.path
    if path.is_symlink() or (path.exists() and not (path / LOCK).exists() and any(path.iterdir())):
        raise UsageError(f"{path} is in the way, and seqcna did not make it; choose another output folder")
    path.mkdir(parents=True, exist_ok=True)
    with (path / LOCK).open("ab") as lock:
        try:
            take_lock(lock)
        except BlockingIOError:
            raise UsageError(
                f"another workflow is running in {work.out}; wait for it, or choose another output folder"
            ) from None
        yield lock.fileno()


def _snakemake(work: WorkFolder, arguments: Sequence[str], lock: int) -> bool:
    """Snakemake inherits the lock, so that it holds even if only this process is killed."""
    snakefile = shutil.copyfile(SNAKEFILE, work.path / SNAKEFILE.name)  # executors ship only what is in there
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        f"--snakefile={snakefile}",
        f"--directory={work.path}",
    ]
    command += ["--scheduler=greedy", "--nolock", "--rerun-incomplete", "--keep-going", *arguments]
    with subprocess.Popen(command, pass_fds=[lock]) as process:
        try:
            return process.wait() == 0
        except SystemExit:  # from SIGTERM. On SIGINT, Snakemake cancels its jobs.
            process.send_signal(signal.SIGINT)
            raise
