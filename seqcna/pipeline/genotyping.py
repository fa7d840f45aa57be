"""`seqcna genotype`: samples and sites in, everyone's copy number at every site out."""

import logging
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from seqcna.cohort.sites import candidates
from seqcna.formats.fasta import base_lookup
from seqcna.formats.file_types import FileType, file_type
from seqcna.model import Counts, InputError, Mask, Pedigree, SampleResult, UsageError
from seqcna.normalise.depth.pool import Pool
from seqcna.output.cohort import FILES, write_cohort
from seqcna.output.folder import COMPLETION_MARK, OutputFolder
from seqcna.output.writer import qc_row, write_qc, write_record
from seqcna.pipeline.alignments import Genomes, open_alignments
from seqcna.pipeline.arguments import label, listed, require_files
from seqcna.pipeline.calling import are_variants, check_normals, refuse_depth_options
from seqcna.pipeline.genome import stated_genome
from seqcna.pipeline.joint import GivenSites, conclude, measure
from seqcna.pipeline.loader import Inputs
from seqcna.pipeline.masks import Masks
from seqcna.pipeline.request import Request, open_pedigree, parse_sex, refuse
from seqcna.pipeline.result import Result, reported
from seqcna.pipeline.setup import Sample
from seqcna.support.files import StrPath
from seqcna.support.threads import thread_count

Loader = Callable[[Request, Path], Inputs]

logger = logging.getLogger(__name__)


def genotype(
    cases: Sample | Iterable[Sample],
    normals: Sample | Iterable[Sample] = (),
    *,
    sites: StrPath | Iterable[StrPath],
    out: StrPath | None = None,
    pool: Pool | StrPath | None = None,
    cohort: bool = False,
    targets: StrPath | None = None,
    reference: StrPath | None = None,
    gc: StrPath | None = None,
    mask: Mask | StrPath | None = None,
    exclude: Mask | StrPath | Iterable[Mask | StrPath] = (),
    snps: StrPath | None = None,
    markers: StrPath | None = None,
    pedigree: Pedigree | StrPath | None = None,
    sex: str | None = None,
    build: str | None = None,
    ploidy: int | None = None,
    ploidy_file: StrPath | None = None,
    min_mapping_quality: int | None = None,
    threads: int | None = None,
) -> Result:
    """Genotype BAM, CRAM, counts, VCF, pileups or array reports, and write the folder `out` if it is given.

    `sites` are BED files, VCFs of CNVs, or tables of calls. The result has `genotypes`, and no calls.
    The other arguments are those of `call`, and `markers` that of `array`.
    """
    cases, normals, exclude, sites = map(listed, (cases, normals, exclude, sites))
    if not sites:
        raise UsageError("give the sites with --sites")
    require_files(reference, snps, gc, targets)
    genomes = Genomes(
        cases=cases,
        normals=normals,
        pool=pool,
        cohort=cohort,
        masks=Masks(mask, exclude, gc),
        targets=targets,
        snps=snps,
        min_mapping_quality=min_mapping_quality,
        only_sites=True,
    )
    files = {
        "pool": pool,
        "targets": targets,
        "mask": mask,
        "gc": gc,
        "snps": snps,
        "markers": markers,
        "pedigree": pedigree,
    }
    lists = {"cases": cases, "normals": normals, "exclude": exclude}
    request = Request(
        command="genotype",
        inputs={name: list(map(label, own)) for name, own in lists.items()}
        | {name: label(own) for name, own in {**files, "ploidy_file": ploidy_file}.items()},
        out=out,
        reference=reference,
        genome=stated_genome(build, ploidy, ploidy_file),
        sex=parse_sex(sex),
        pedigree=open_pedigree(pedigree),
        sites=sites,
        threads=thread_count(threads),
    )
    return _run(request, _loader(genomes, markers, build, sex))


def _loader(genomes: Genomes, markers: StrPath | None, build: str | None, sex: str | None) -> Loader:
    cases, masks = genomes.cases, genomes.masks
    are_arrays = markers is not None or (bool(cases) and _is_array(cases[0]))
    if not are_arrays and not are_variants(cases):
        check_normals(len(genomes.normals), genomes.pool is not None, genomes.cohort, False)
        return partial(open_alignments, genomes)
    refuse_depth_options(genomes)
    paths = [case for case in cases if not isinstance(case, Counts)]
    if not are_arrays:
        from seqcna.pipeline.variants import open_variants

        return partial(open_variants, paths, masks, ())
    from seqcna.pipeline.arrays import open_arrays

    refuse(
        {"mappability": masks.mappability, "exclude": list(masks.exclusions) or None, "sex": sex},
        "does not apply to arrays",
    )
    return partial(open_arrays, paths, markers, build, ())


def _is_array(case: Sample) -> bool:
    if isinstance(case, Counts):
        return False
    try:
        if (kind := file_type(case)) in (FileType.VCF, FileType.BCF):
            from seqcna.formats.vcf import open_vcf

            declared = open_vcf(case).declared("FORMAT")
            return {"BAF", "LRR"} <= declared and "AD" not in declared
        if kind is FileType.OTHER:
            from seqcna.arrays.reports.layout import read_layout

            read_layout(Path(case), False)
    except InputError:  # the loader of counts will say why
        return False
    return kind is FileType.OTHER


def _run(request: Request, open_inputs: Loader) -> Result:
    given = GivenSites.read(request.sites)
    with (
        base_lookup(request.reference) as base_at,
        nullcontext() if request.out is None else OutputFolder(request.out) as folder,
        TemporaryDirectory() as scratch,
    ):
        if folder:
            for name in (*FILES, "qc.tsv", COMPLETION_MARK):
                folder.require_free(name)
        inputs = open_inputs(request, Path(scratch))
        for name, genome in inputs.genomes.items():
            given.require_fit(genome, name)
        request.require_fit(inputs.samples)
        result = _genotyped(request, inputs, given)
        if folder and result.genotypes:
            write_cohort(folder.stage, result.genotypes, result.relatives, base_at)
            write_qc(folder.stage("qc.tsv"), list(map(qc_row, result.samples.values())))
            record = {
                "command": request.command,
                "inputs": request.recorded_inputs(),
                "parameters": inputs.parameters,
            }
            write_record(folder.stage(COMPLETION_MARK), {**record, **inputs.record})
            folder.publish()
            logger.info("wrote %s", request.out)
        return result


def _genotyped(request: Request, inputs: Inputs, given: GivenSites) -> Result:
    assert inputs.people is not None
    people = inputs.people()
    given.require_fit(people.genome, "the samples")
    found = candidates(given.sites, given.calls, people.genome)
    measured = measure(
        people, [*inputs.samples, *people.normals], [each.site for each in found], request.threads
    )
    failures = {**measured.failures, **inputs.unreadable}
    samples = reported(
        {
            name: SampleResult(name, failure=failures[name])
            if name in failures
            else SampleResult(name, people.genome, qc=measured.samples[name].qc, platform=inputs.platform)
            for name in (*inputs.wanted, *inputs.unreadable)
        }
    ).samples
    joint = conclude(found, measured, inputs.wanted, request.pedigree, people)
    return Result(samples, joint.genotypes, joint.pairs)
