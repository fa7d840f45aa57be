"""Joint calling as jobs: one merges the sites, many measure the samples there, and one genotypes."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from seqcna.cohort.frequency import Call, frequency
from seqcna.cohort.relatives import Snps
from seqcna.cohort.sites import Candidate, candidates
from seqcna.formats.cnv_sites import read_cnv_sites
from seqcna.formats.fasta import base_lookup
from seqcna.model import Genome, InputError, Region, UsageError
from seqcna.model.genotypes import CnvSite
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.measurement import Measurement
from seqcna.normalise.pools import read_pool
from seqcna.output.cohort import write_cohort
from seqcna.output.folder import COMPLETION_MARK, OutputFolder
from seqcna.output.tables import cell
from seqcna.output.writer import write_record
from seqcna.pipeline.alignments import Genomes, open_alignments
from seqcna.pipeline.arrays import open_arrays
from seqcna.pipeline.genome import stated_genome
from seqcna.pipeline.joint import GivenSites, Measured, People, conclude, measure
from seqcna.pipeline.masks import Masks
from seqcna.pipeline.pooling import pool
from seqcna.pipeline.request import Request
from seqcna.support.files import atomic_path
from seqcna.workflow import tables, tumours
from seqcna.workflow.folder import Job, Receipt, WorkFolder

_STORED = ("normal_copies", "depth", "likelihoods", "shows_repeats")  # of a Measurement


def merge_sites(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    if not (called := _called(work, job, receipt)):
        return
    given = GivenSites.read(job.options.get("sites", ()))
    with _people(work, called[0][0], threads) as people, TemporaryDirectory() as scratch:
        given.require_fit(people.genome, "the samples")
        tables.write(path := Path(scratch, "calls.tsv"), _calls(work, called))
        calls = read_cnv_sites(path).calls
        found = candidates(given.sites, [*given.calls, *calls], people.genome)
    with atomic_path(work.out / job.product) as path:
        genome = dict(people.genome.lengths), people.genome.exact
        path.write_text(json.dumps([genome, found]))


def measure_samples(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    if not (called := _called(work, job, receipt)):
        return
    ((caller, samples),) = called
    with _people(work, caller, threads) as people:
        sites = [each.site for each in _sites(work, job, people)]
        measured = measure(people, [*samples, *people.normals], sites, threads)
    receipt.failures.update({name: own for name, own in measured.failures.items() if name in job.files})
    if "normals" in job.options:
        _store_own_pool(work, job, caller, threads)
    arrays: dict[str, np.ndarray | bool] = {"samples": np.array(list(measured.samples), str)}
    for index, (sample, own) in enumerate(measured.samples.items()):
        kept = {name: getattr(own, name) for name in _STORED}
        kept |= measured.snps[sample]._asdict() if sample in measured.snps else {}
        arrays |= {f"{index}.{name}": value for name, value in kept.items() if value is not None}
    with atomic_path(work.out / job.product) as path, path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def _own_pool_path(work: WorkFolder, job: Job) -> Path:
    return (work.out / job.product).with_suffix(".pool")


def _store_own_pool(work: WorkFolder, job: Job, caller: Job, threads: int) -> None:
    """The pool without the family's matched normals, in whom its own variants would count as others'."""
    ((whole, _),) = work.earlier(caller, "pool")
    path = _own_pool_path(work, job)
    path.unlink(missing_ok=True)
    if counts := work.counts(caller, Receipt("", {}, {}), job.options["normals"]):
        with suppress(InputError, UsageError):  # too few for targets, so the calls have no pool's frequency
            pool(counts.values(), path, threads=threads, **whole.options)


def _pool_finder(work: WorkFolder, job: Job, shared: Pool | None) -> Callable[[str], Pool | None]:
    """For each sample's frequencies. A family's calls lie together, so one own pool is kept at a time."""
    paths = {
        sample: _own_pool_path(work, earlier)
        for earlier, _ in work.earlier(job, "measure")
        if "normals" in earlier.options
        for sample in earlier.files
    }

    @lru_cache(maxsize=1)
    def opened(path: Path) -> Pool | None:
        return read_pool(path) if path.exists() else None

    return lambda sample: opened(paths[sample]) if sample in paths else shared


def genotype(work: WorkFolder, job: Job, receipt: Receipt, threads: int) -> None:
    """Its folder also gets the cohort's calls.tsv, with the frequencies among everyone."""
    samples: dict[str, Measurement] = {}
    snps: dict[str, Snps] = {}
    for earlier, own in work.earlier(job, "measure"):
        receipt.failures.update(own.failures)
        for measurement, genotypes in _stored(work, earlier, own):
            samples[measurement.sample] = measurement
            snps |= {measurement.sample: genotypes} if genotypes else {}
    if not samples:
        return
    called = _called(work, job, receipt)
    rows, names = _calls(work, called), {tables.as_read(sample): sample for sample in job.files}
    header = next(rows)
    calls = [_as_call(header, row, names) for row in rows]
    with _people(work, called[0][0], threads) as people:
        found, measured = _sites(work, job, people), Measured(samples, snps, {})
        joint = conclude(found, measured, list(job.files), job.pedigree, people, calls)
    pool_of = _pool_finder(work, job, people.pool)
    shares = (frequency(call, pool_of(call.sample), joint.carriers).share for call in calls)
    frequencies = ["frequency", *map(cell, shares)]
    at, pairs = header.index("frequency"), zip(_calls(work, called), frequencies, strict=True)
    with OutputFolder(work.out / job.product) as folder, base_lookup(job.options.get("reference")) as base_at:
        write_cohort(folder.stage, joint.genotypes, joint.pairs, base_at)
        tables.write(folder.stage("calls.tsv"), ([*row[:at], own, *row[at + 1 :]] for row, own in pairs))
        write_record(folder.stage(COMPLETION_MARK), {"command": "workflow"})
        folder.publish()


def _stored(work: WorkFolder, job: Job, receipt: Receipt) -> Iterator[tuple[Measurement, Snps | None]]:
    if receipt.failures.keys() == job.files.keys():
        return
    with np.load(work.out / job.product) as file:
        for index, sample in enumerate(file["samples"].tolist()):
            own = {name: file.get(f"{index}.{name}") for name in (*_STORED, *Snps._fields)}
            snps = Snps(*map(own.pop, Snps._fields))
            yield Measurement(sample, **own), None if snps.keys is None else snps


def _called(work: WorkFolder, job: Job, receipt: Receipt) -> list[tuple[Job, list[str]]]:
    """The calling jobs that `job` needs, with the samples that each has results for."""
    called = []
    for earlier, own in (*work.earlier(job, "call"), *work.earlier(job, "array")):
        receipt.failures.update(own.failures)
        if samples := [sample for sample in earlier.files if sample not in own.failures]:
            called.append((earlier, samples))
    return called


def _calls(work: WorkFolder, called: Sequence[tuple[Job, list[str]]]) -> Iterator[list[str]]:
    return tables.joined(work.out, {job.product: samples for job, samples in called}, "calls.tsv")


def _sites(work: WorkFolder, job: Job, people: People) -> list[Candidate]:
    ((earlier, receipt),) = work.earlier(job, "sites")
    if receipt.failures.keys() == earlier.files.keys():
        raise InputError(receipt.failures[next(iter(job.files))])
    (lengths, exact), rows = json.loads((work.out / earlier.product).read_bytes())
    Genome(lengths, exact=exact).require_same_build(people.genome, "the sheet's first sample", "this one")
    return [Candidate(CnvSite(*site), tuple(support)) for site, support in rows]


@contextmanager
def _people(work: WorkFolder, caller: Job, threads: int) -> Iterator[People]:
    """The samples of a calling job, opened as that job opened them."""
    option, stated = caller.options.get, tumours.of_job(caller.options)
    request = Request(
        command="workflow",
        inputs={},
        out=None,
        reference=option("reference"),
        genome=stated_genome(option("build"), stated.ploidy, option("ploidy_file")),
        pedigree=caller.pedigree,
        threads=threads,
    )
    with TemporaryDirectory() as scratch:
        if caller.rule == "array":
            request = replace(request, tumours=stated.tumours)  # a pair's markers are normalised together
            inputs = open_arrays(
                caller.reports, option("markers"), option("build"), (), request, Path(scratch)
            )
        else:
            cohort, unreported = option("cohort", False), Receipt("", {}, {})
            genomes = Genomes(
                cases=list(work.counts(caller, unreported).values()),
                normals=list(
                    work.counts(caller, unreported, option("normals", ()) if cohort else ()).values()
                ),
                pool=work.pool(caller),
                cohort=cohort,
                masks=Masks(option("mask"), option("exclude", ()), option("gc")),
            )
            inputs = open_alignments(genomes, request, Path(scratch))
        assert inputs.people is not None
        yield inputs.people()


def _as_call(header: Sequence[str], row: Sequence[str], names: Mapping[str, str]) -> Call:
    own = dict(zip(header, row, strict=True))
    return Call(names[own["sample"]], Region(own["chrom"], int(own["start"]), int(own["end"])), own["type"])
