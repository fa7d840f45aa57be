"""`seqcna array`, and the loader of SNP-array reports."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from seqcna.arrays.pseudoautosomal import regions_of, with_regions
from seqcna.arrays.reading import read_batch
from seqcna.arrays.signals import Batch
from seqcna.detectors import registry
from seqcna.model import Pedigree, UsageError
from seqcna.model.tumour import StatedTumours
from seqcna.normalise.arrays.cohort import normalise
from seqcna.normalise.arrays.gc import with_gc
from seqcna.normalise.study import Study
from seqcna.pipeline.arguments import Method, label, listed
from seqcna.pipeline.driver import run
from seqcna.pipeline.genome import described, stated_genome
from seqcna.pipeline.joint import people_of
from seqcna.pipeline.loader import Inputs, one_study, study_of_alleles
from seqcna.pipeline.request import Request, open_pedigree
from seqcna.pipeline.result import Result
from seqcna.pipeline.tumours import stated_tumours
from seqcna.support.files import StrPath
from seqcna.support.threads import thread_count

logger = logging.getLogger(__name__)


def array(
    reports: StrPath | Iterable[StrPath],
    *,
    out: StrPath | None = None,
    markers: StrPath | None = None,
    pedigree: Pedigree | StrPath | None = None,
    panel: StrPath | None = None,
    genetic_map: StrPath | None = None,
    detectors: str | Iterable[str] = (),
    samples: str | Iterable[str] = (),
    method: Method = "default",
    reference: StrPath | None = None,
    build: str | None = None,
    tumour: bool = False,
    pairs: Mapping[str, str] | StrPath | None = None,
    purity: float | None = None,
    ploidy: float | None = None,
    ploidy_file: StrPath | None = None,
    sites: StrPath | Iterable[StrPath] = (),
    genes: StrPath | None = None,
    cytobands: StrPath | None = None,
    annotate: Mapping[str, StrPath] | None = None,
    report: bool = True,
    threads: int | None = None,
) -> Result:
    """Call the samples of final reports, and write the folder `out` if it is given.

    `samples` names those to call; the others still serve as parents and as the batch. The options for
    tumours and annotation are those of `call`.
    """
    reports = listed(reports)
    if not reports:
        raise UsageError("give at least one report")
    tumours, normal_ploidy = stated_tumours(tumour, pairs, purity, ploidy)
    request = Request(
        command="array",
        inputs={
            "reports": list(map(label, reports)),
            "markers": label(markers),
            "pedigree": label(pedigree),
            "ploidy_file": label(ploidy_file),
        },
        out=out,
        report=report,
        reference=reference,
        genome=stated_genome(build, normal_ploidy, ploidy_file),
        tumours=tumours,
        detectors=registry.named(listed(detectors), registry.ARRAYS),
        pedigree=open_pedigree(pedigree),
        panel=panel,
        genetic_map=genetic_map,
        sites=listed(sites),
        genes=genes,
        cytobands=cytobands,
        annotate=annotate or {},
        method=method,
        threads=thread_count(threads),
    )
    return run(request, partial(open_arrays, reports, markers, build, listed(samples)))


def open_arrays(
    reports: Sequence[StrPath],
    markers: StrPath | None,
    build: str | None,
    samples: Sequence[str],
    request: Request,
    scratch: Path,
) -> Inputs:
    """A report names its samples and markers only in its body, so the reports are read here."""
    with_intensities = any(entry.signal == "intensities" for entry in request.detectors)
    batch = read_batch(reports, scratch, markers, build, request.threads, with_intensities)
    for reason, count in batch.dropped.items():
        logger.info("left out %s markers: %s", f"{count:,}", reason)
    genome = described(batch.markers.genome, request.genome, "the markers")
    genome = with_regions(genome, regions_of(batch.markers.genome))
    batch = replace(batch, markers=replace(batch.markers, genome=genome))
    tumours = request.tumours.among([*batch.samples, *batch.failures])
    study = cache(partial(_study, batch, request, tumours, scratch))
    return Inputs(
        platform="array",
        signals=registry.ARRAYS,
        samples=[*batch.samples, *batch.failures],
        wanted=_wanted(samples, batch),
        studies=one_study(study),
        people=None if request.published else lambda: people_of(study()),
        genomes={"the markers": genome},
        markers=batch.markers,
        parameters={"build": genome.build and genome.build.name},
        record={"markers": {"used": len(batch.markers), "dropped": dict(batch.dropped)}},
    )


def _study(batch: Batch, request: Request, tumours: StatedTumours, scratch: Path) -> Study:
    if request.reference is not None:
        batch = replace(batch, markers=with_gc(batch.markers, request.reference))
    sexes = {name: person.sex for name, person in request.pedigree.people.items() if person.sex}
    return study_of_alleles(
        normalise(batch, scratch, sexes, request.threads, tumours.pairs), request, tumours
    )


def _wanted(samples: Sequence[str], batch: Batch) -> list[str]:
    everyone = dict.fromkeys([*batch.samples, *batch.failures])
    if unknown := [name for name in samples if name not in everyone]:
        raise UsageError(f"no sample is named {unknown[0]!r}; the input has {', '.join(list(everyone)[:5])}")
    return list(dict.fromkeys(samples or everyone))
