"""Where jobs, their products and their receipts are kept.

Snakemake deletes the outputs of a job that failed or is out of date, and reads braces in a path as
wildcards. So it sees no user's path and no result: a job's input is its description in `work/jobs`, and its
only output is a receipt in `work/receipts`.
"""

import hashlib
import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from seqcna.model import InputError, Pedigree, Person, UsageError
from seqcna.output.folder import COMPLETION_MARK
from seqcna.output.gene_table import GENES_FILE
from seqcna.support.files import atomic_path
from seqcna.version import __version__

JOINED_FILES = ("segments.seg", "allele_copies.tsv", "fits.tsv")  # whose rows the cohort leaves as they are
SUMMARY_FILES = ("calls.tsv", *JOINED_FILES, "qc.tsv", COMPLETION_MARK)  # each job's folder has them too
_PRODUCTS = {
    "count": "work/counts/{}.counts",
    "pool": "work/{}.pool",
    "sites": "work/measured/{}.json",
    "measure": "work/measured/{}.npz",
}


@dataclass(frozen=True)
class Job:
    """All that a step's result depends on, so that the description changes when the step must be repeated."""

    rule: str
    name: str  # letters, digits, _ and -
    files: dict[str, list[str]]  # by sample
    options: dict[str, Any]  # keywords of the library call; `normals` are names
    people: dict[str, list[Any]]  # father, mother and sex
    stamps: dict[str, list[int]]  # of each file that it reads: size, date, and whether it is readable
    needs: dict[str, str]  # the digests of earlier jobs, by key
    version: str = __version__

    @property
    def key(self) -> str:
        return f"{self.rule}/{self.name}"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self._fields()).encode()).hexdigest()

    @property
    def product(self) -> str:
        """Relative to the output folder."""
        return _PRODUCTS.get(self.rule, "results/{}").format(self.name)

    @property
    def pedigree(self) -> Pedigree:
        return Pedigree({sample: Person(*facts) for sample, facts in self.people.items()})

    @property
    def reports(self) -> list[str]:
        """Each file once."""
        return list({Path(file).resolve(): file for files in self.files.values() for file in files}.values())

    @property
    def sizes(self) -> dict[str, int]:
        """For its resources: the samples that it holds at once, and the normals that it pools."""
        samples, normals = len(self.files), len(self.options.get("normals", ()))
        if self.options.get("cohort"):
            samples, normals = max(map(len, self.pedigree.families(list(self.files)))), samples + normals
        return {"samples": samples, "normals": normals}

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True)
class Receipt:
    """What a finished job says of its samples: why some failed, and what their files call them."""

    digest: str
    failures: dict[str, str]
    names_in_files: dict[str, str]


class WorkFolder:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.path = out / "work"

    def write_plan(self, jobs: list[Job]) -> None:
        """Jobs come after those that they need. One that must be repeated loses its receipt."""
        retried = self._to_retry(jobs)
        for job in jobs:
            _write(self._file("jobs", job.key), job._fields())
            lost = self._succeeded(job) and not self._has_product(job)
            if not retried.isdisjoint(job.needs):
                retried.add(job.key)
            if lost or job.key in retried:
                self._file("receipts", job.key).unlink(missing_ok=True)
        plan = {job.key: {"needs": list(job.needs), **job.sizes} for job in jobs}
        _write(self.path / "plan.json", plan)

    def planned(self) -> list[str]:
        return list(json.loads((self.path / "plan.json").read_bytes()))

    def job(self, key: str) -> Job:
        return Job(**json.loads(self._file("jobs", key).read_bytes()))

    def receipt(self, job: Job) -> Receipt | None:
        """None unless the job has finished as it is now described."""
        if not (path := self._file("receipts", job.key)).exists():
            return None
        receipt = Receipt(**json.loads(path.read_bytes()))
        return receipt if receipt.digest == job.digest else None

    def write_receipt(self, job: Job, receipt: Receipt, path: Path | None = None) -> None:
        """With a storage provider, Snakemake names another `path`, and brings the file here itself."""
        _write(path or self._file("receipts", job.key), vars(receipt))

    def earlier(self, job: Job, rule: str) -> list[tuple[Job, Receipt]]:
        finished = []
        for earlier in (self.job(key) for key in job.needs if key.startswith(f"{rule}/")):
            if (receipt := self.receipt(earlier)) is None:
                raise UsageError(f"the job {earlier.key} must run first; run seqcna workflow again")
            finished.append((earlier, receipt))
        return finished

    def counts(self, job: Job, receipt: Receipt, samples: Collection[str] | None = None) -> dict[str, Path]:
        """Of the job's own samples, or of these. What counting found out about them passes to `receipt`."""
        wanted, counts = set(job.files if samples is None else samples), {}
        for earlier, counted in self.earlier(job, "count"):
            (sample,) = earlier.files
            if sample in wanted:
                receipt.failures.update(counted.failures)
                receipt.names_in_files.update(counted.names_in_files)
                if not counted.failures:
                    counts[sample] = self.out / earlier.product
        return counts

    def pool(self, job: Job) -> Path | None:
        for pool, pooled in self.earlier(job, "pool"):
            if pooled.failures.keys() == pool.files.keys():
                raise InputError(
                    f"the normals could not be pooled: {next(reversed(pooled.failures.values()))}"
                )
            return self.out / pool.product
        return Path(job.options["pool"]) if "pool" in job.options else None

    def retire_results(self, current: Collection[str]) -> None:
        """Move the folders of other jobs, and of other inputs, out of `results`. Nothing is deleted."""
        for folder in sorted(self.out.glob("results/*")):
            ours = any(
                self._file("jobs", f"{rule}/{folder.name}").exists() for rule in ("call", "array", "genotype")
            )
            if ours and f"results/{folder.name}" not in current and (folder / COMPLETION_MARK).exists():
                places = (self.path / "outdated" / f"{folder.name}.{number}" for number in count(1))
                place = next(place for place in places if not place.exists())
                place.parent.mkdir(exist_ok=True)
                shutil.move(folder, place)

    def _to_retry(self, jobs: list[Job]) -> set[str]:
        """Jobs in which every sample failed, since the cause may have passed, as a network fault does.

        Not the normals of a finished pool: each try would repeat every call.
        """
        pooled = {key for job in jobs if job.rule == "pool" and self._succeeded(job) for key in job.needs}
        return {job.key for job in jobs if self.receipt(job) and not self._succeeded(job)} - pooled

    def _succeeded(self, job: Job) -> bool:
        receipt = self.receipt(job)
        return receipt is not None and receipt.failures.keys() < job.files.keys()

    def _has_product(self, job: Job) -> bool:
        product = self.out / job.product
        names: tuple[str, ...] = ("calls.tsv", "genotypes.tsv") if job.rule == "genotype" else SUMMARY_FILES
        if "genes" in job.options:
            names += (GENES_FILE,)
        return product.is_file() or all((product / name).is_file() for name in names)

    def _file(self, kind: str, key: str) -> Path:
        return self.path / kind / f"{key}.json"


def _write(path: Path, value: object) -> None:
    """An unchanged file keeps its date, by which Snakemake judges what is out of date."""
    content = json.dumps(value, indent=1).encode()
    if not path.exists() or path.read_bytes() != content:
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
