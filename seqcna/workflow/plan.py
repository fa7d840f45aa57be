"""A sheet as jobs: a count for each sample, one pool, calls by family or batch, and joint genotypes."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from seqcna.detectors import registry
from seqcna.formats.text import local_file
from seqcna.interpret.annotation.annotator import Annotator
from seqcna.interpret.annotation.genes import Genes
from seqcna.model import UsageError
from seqcna.model.tumour import StatedTumours
from seqcna.normalise.alleles.batch import LEAST_DONORS
from seqcna.pipeline.calling import check_normals
from seqcna.pipeline.families import with_pairs
from seqcna.pipeline.genome import stated_genome
from seqcna.pipeline.joint import GivenSites
from seqcna.pipeline.request import (
    Request,
    require_no_alleles_needed,
    require_panel_for_map,
    require_unrelated,
)
from seqcna.workflow import targets, tumours
from seqcna.workflow.folder import Job
from seqcna.workflow.sheet import Sheet

_FOR_GENOME = {"reference", "build", "ploidy", "ploidy_file"}
_FOR_DEPTH = {*_FOR_GENOME, "gc", "mask", "exclude"}
_TAKES = {
    "case": {*_FOR_DEPTH, "targets", "snps", "pool", "cohort", "min_mapping_quality"},
    "array": {*_FOR_GENOME, "markers"},
}
_FOR_ALLELES = {"panel", "genetic_map", "detectors"}
_FOR_OUTPUT = {"genes", "cytobands", "annotate", "report"}
_FLAGS = {"mask": "mappability", "detectors": "detector"}


def plan(sheet: Sheet, options: Mapping[str, Any], batch_size: int) -> list[Job]:
    """`options` are keywords of `seqcna.call` and `seqcna.array`, with files as Paths."""
    stated, ploidy = tumours.of_sheet(sheet, options)
    others = {**options, "tumour": None, "purity": None, "ploidy": ploidy}
    given = {name: value for name, value in others.items() if value not in (None, [])}
    _check(sheet, given, stated)
    has_baseline = targets.has_baseline(sheet, given)
    jobs = _genome_jobs(sheet, given, stated, has_baseline) if sheet.having("case") else []
    taken = _only(given, _TAKES["array"] | _FOR_ALLELES | _FOR_OUTPUT)
    for number, batch in enumerate(batches(sheet, batch_size), 1):
        jobs.append(
            _job("array", f"batch{number}", sheet, batch, taken | tumours.for_job(sheet, stated, batch))
        )
    if has_baseline:
        jobs += _cohort_jobs("genomes", sheet, [job for job in jobs if job.rule == "call"], given)
    return jobs + _cohort_jobs("arrays", sheet, [job for job in jobs if job.rule == "array"], given)


def _cohort_jobs(name: str, sheet: Sheet, callers: Sequence[Job], given: Mapping[str, Any]) -> list[Job]:
    samples = [sample for job in callers for sample in job.files]
    if len(samples) < (1 if "sites" in given else 2):
        return []
    sites = _job("sites", name, sheet, samples, _only(given, {"sites"}), callers)
    measures = [
        _job("measure", job.name, sheet, list(job.files), _own_pool(job), [job, sites]) for job in callers
    ]
    needs = [*callers, sites, *measures]
    return [sites, *measures, _job("genotype", name, sheet, samples, _only(given, {"reference"}), needs)]


def _own_pool(caller: Job) -> dict[str, Any]:
    """The normals among whom a family's calls get their frequency, if the pool holds a matched normal."""
    normals, matched = caller.options.get("normals", ()), set(caller.options.get("pairs", {}).values())
    others = [name for name in normals if name not in matched]
    return {"normals": others} if len(others) < len(normals) and "cohort" not in caller.options else {}


def _check(sheet: Sheet, given: Mapping[str, Any], stated: StatedTumours) -> None:
    cases, normals, arrays = map(sheet.having, ("case", "normal", "array"))
    usable = _FOR_ALLELES.union(
        _FOR_OUTPUT, ["sites"], *(names for role, names in _TAKES.items() if sheet.having(role))
    )
    if name := min(given.keys() - usable, default=None):
        raise UsageError(f"--{_FLAGS.get(name, name).replace('_', '-')} applies to no sample of the sheet")
    if normals and not cases:
        raise UsageError("normals serve cases, and the sheet has none; give every array the role array")
    if normals and "pool" in given:
        remedy = "give matched normals the role case" if sheet.pairs else "give one or the other"
        raise UsageError(f"--pool takes the place of the sheet's normals; {remedy}")
    check_normals(0, "pool" in given, "cohort" in given, False)
    if "cohort" in given and not normals and len(with_pairs(sheet.pedigree.families(cases), sheet.pairs)) < 2:
        raise UsageError("--cohort needs unrelated samples, but the sheet has one family; leave it out")
    require_panel_for_map(given.get("panel"), given.get("genetic_map"))
    detectors = registry.named(given.get("detectors", ()), registry.ARRAYS if arrays else registry.READS)
    if not arrays and "snps" not in given:
        require_no_alleles_needed(detectors, given.get("panel"))
    require_unrelated(cases, set(normals), sheet.pedigree)
    # A bad file must not wait for the counting.
    Annotator(
        Genes(given["genes"]) if "genes" in given else None, given.get("cytobands"), given.get("annotate", {})
    )
    GivenSites.read(given.get("sites", ()))
    Request(  # it checks that the options fit each other
        command="workflow",
        inputs={},
        out=None,
        reference=None,
        genome=stated_genome(given.get("build"), given.get("ploidy"), given.get("ploidy_file")),
        pedigree=sheet.pedigree,
        threads=1,
        tumours=replace(stated, everyone=bool(stated or sheet.tumours)),
    )


def _genome_jobs(
    sheet: Sheet, given: Mapping[str, Any], stated: StatedTumours, has_baseline: bool
) -> list[Job]:
    def count(sample: str) -> Job:
        with_alleles = "snps" in given and (sheet.roles[sample] == "case" or sample in stated.normals)
        names = {"targets", "min_mapping_quality", *(("snps", "reference") if with_alleles else ())}
        return _job("count", _name(sample), sheet, [sample], _only(given, names))

    cases, normals = sheet.having("case"), sheet.having("normal")
    counts = {sample: count(sample) for sample in (*normals, *cases)}
    pools = []
    taken = _only(given, {*_FOR_DEPTH, "pool", "cohort", *_FOR_OUTPUT})
    if "snps" in given or not sheet.having("array"):  # otherwise they are meant for the arrays
        taken |= _only(given, _FOR_ALLELES)
    if normals and has_baseline and "cohort" not in given:
        annotations = _only(given, _FOR_DEPTH)
        pools.append(_job("pool", "normals", sheet, normals, annotations, map(counts.__getitem__, normals)))

    def call(family: list[str]) -> Job:
        members = [sample for sample in family if sheet.roles[sample] == "case"]
        options, counted = taken | tumours.for_job(sheet, stated, members, "cohort" in given), members
        # A tumour's pool holds its normal, and the normal's does not. A cohort's differs for each family.
        if normals and (options.get("pairs") or not pools):
            options["normals"], counted = normals, [*members, *normals]
        elif normals and "snps" not in given:  # the pool keeps the mask by bin; only SNPs need it by base
            options.pop("mask", None)
        name = "cohort" if "cohort" in given else _name(members[0])
        return _job("call", name, sheet, members, options, [*map(counts.__getitem__, counted), *pools])

    groups = [cases] if "cohort" in given else with_pairs(sheet.pedigree.families(cases), sheet.pairs)
    return [*counts.values(), *pools, *map(call, groups)]


def batches(sheet: Sheet, size: int) -> list[list[str]]:
    """Even batches of about `size` to twice that, in the sheet's order, which tends to follow the plates."""
    samples = sheet.having("array")
    number = max(1, len(samples) // size)
    parts: dict[int, list[list[str]]] = {}
    before = 0
    for group in _inseparable(sheet, samples):
        members = sum(map(len, group))
        parts.setdefault((2 * before + members) * number // (2 * len(samples)), []).extend(group)
        before += members

    def too_small(batch: list[list[str]]) -> bool:
        return len(batch) <= LEAST_DONORS or 2 * sum(map(len, batch)) < size

    joined: list[list[list[str]]] = []
    for part in parts.values():
        if joined and too_small(joined[-1]):
            joined[-1] += part
        else:
            joined.append(part)
    if len(joined) > 1 and too_small(joined[-1]):
        joined[-2:] = [joined[-2] + joined[-1]]
    return [[sample for family in batch for sample in family] for batch in joined]


def _inseparable(sheet: Sheet, samples: Sequence[str]) -> list[list[list[str]]]:
    """Families with their matched normals, grouped where they share a report, which is always read whole."""
    everyone = with_pairs(sheet.pedigree.families(samples), sheet.pairs)
    leaders = list(range(len(everyone)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    readers: dict[Path, int] = {}
    for index, family in enumerate(everyone):
        for file in (file for sample in family for file in sheet.files[sample]):
            first, second = sorted(map(leader, (readers.setdefault(file.resolve(), index), index)))
            leaders[second] = first
    groups: dict[int, list[list[str]]] = {}
    for index, family in enumerate(everyone):
        groups.setdefault(leader(index), []).append(family)
    return list(groups.values())


def _only(given: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name in names}


def _name(sample: str) -> str:
    """Safe as a wildcard and in a shell, and distinct on any file system."""
    return f"{re.sub(r'[^A-Za-z0-9]', '_', sample)[:40]}-{hashlib.sha256(sample.encode()).hexdigest()[:12]}"


def _job(
    rule: str, name: str, sheet: Sheet, samples: list[str], options: dict[str, Any], needs: Iterable[Job] = ()
) -> Job:
    stamps = {}

    def stamped(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(stamped, value))
        if isinstance(value, dict):
            return {key: stamped(each) for key, each in value.items()}
        if not isinstance(value, Path):
            return value
        # Only the folder is resolved: a link's own name may name the sample, and its index lies beside it.
        status, path = local_file(value).stat(), str(value.parent.resolve() / value.name)
        stamps[path] = [status.st_size, status.st_mtime_ns, os.access(path, os.R_OK)]
        return path

    files = {sample: stamped(sheet.files[sample]) for sample in samples}
    keywords = {keyword: stamped(value) for keyword, value in options.items()}
    known = [*samples, *options.get("pairs", {}).values()] if rule in ("call", "array", "genotype") else []
    people = {each: list(astuple(sheet.pedigree[each])) for each in known}
    return Job(rule, name, files, keywords, people, stamps, {job.key: job.digest for job in needs})
