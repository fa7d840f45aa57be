"""`seqcna call`: genomes, exomes and panels in, calls out."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from seqcna.detectors import registry
from seqcna.detectors.entry import Detector
from seqcna.formats.file_types import is_snp_pileup, is_variant_file
from seqcna.model import Counts, Mask, Pedigree, UsageError
from seqcna.normalise.depth.pool import Pool
from seqcna.pipeline.alignments import Genomes, open_alignments
from seqcna.pipeline.arguments import Method, label, listed, require_files
from seqcna.pipeline.driver import run
from seqcna.pipeline.genome import stated_genome
from seqcna.pipeline.masks import Masks
from seqcna.pipeline.request import Request, open_pedigree, parse_sex, refuse
from seqcna.pipeline.result import Result
from seqcna.pipeline.setup import Sample
from seqcna.pipeline.tumours import stated_tumours
from seqcna.pipeline.variants import open_variants
from seqcna.support.files import StrPath
from seqcna.support.threads import thread_count


def call(
    cases: Sample | Iterable[Sample],
    normals: Sample | Iterable[Sample] = (),
    *,
    out: StrPath | None = None,
    pool: Pool | StrPath | None = None,
    cohort: bool = False,
    targets: StrPath | None = None,
    reference: StrPath | None = None,
    gc: StrPath | None = None,
    mask: Mask | StrPath | None = None,
    exclude: Mask | StrPath | Iterable[Mask | StrPath] = (),
    regions: str | Iterable[str] = (),
    snps: StrPath | None = None,
    pedigree: Pedigree | StrPath | None = None,
    panel: StrPath | None = None,
    genetic_map: StrPath | None = None,
    detectors: str | Iterable[str] = (),
    method: Method = "default",
    sex: str | None = None,
    build: str | None = None,
    tumour: bool = False,
    pairs: Mapping[str, str] | StrPath | None = None,
    purity: float | None = None,
    ploidy: float | None = None,
    ploidy_file: StrPath | None = None,
    min_mapping_quality: int | None = None,
    sites: StrPath | Iterable[StrPath] = (),
    genes: StrPath | None = None,
    cytobands: StrPath | None = None,
    annotate: Mapping[str, StrPath] | None = None,
    report: bool = True,
    threads: int | None = None,
) -> Result:
    """Call BAM, CRAM, counts, VCF or SNP pileups, and write the folder `out` if it is given.

    `targets` is the BED or interval list of an exome or a panel. Counts and pools bring their own.
    `mask` is the mappable part of the genome: a Mask, or a bigWig, bedGraph or BED file.
    `gc` is a track of GC content, for counts that have none and no `reference`.
    With `cohort`, the cases of other families join the normals of each case.
    `ploidy` is the copies of a normal autosome, and `ploidy_file` is in bcftools' format.
    With `tumour`, `pairs` or `purity`, the cases are fitted as tumours, and `ploidy` is their mean copies.
    `pairs` is a table or a mapping of each tumour's matched normal.
    Several cases are genotyped at each other's calls, and any case at `sites`.
    `snps` is a VCF of the sites at which alleles are counted.
    `annotate` maps a name for new columns to a file of known variants.
    """
    cases, normals, exclude, regions = map(listed, (cases, normals, exclude, regions))
    named, masks = registry.named(listed(detectors), registry.READS), Masks(mask, exclude, gc)
    genomes = Genomes(
        cases=cases,
        normals=normals,
        pool=pool,
        cohort=cohort,
        masks=masks,
        regions=regions,
        targets=targets,
        snps=snps,
        min_mapping_quality=min_mapping_quality,
    )
    if are_variants(cases):
        refuse_depth_options(genomes, named)
        open_inputs = partial(open_variants, cases, masks, regions)
    else:
        check_normals(
            0 if pool is not None and pairs is not None else len(normals),
            pool is not None,
            cohort,
            method == "published",
        )
        if method == "published":
            on_alleles = next((entry for entry in named if entry.signal != "depth"), None)
            refuse(
                {
                    "snps": snps,
                    "pedigree": pedigree,
                    "panel": panel,
                    "genetic_map": genetic_map,
                    "gc": gc,
                    "detector": on_alleles,
                },
                "does not apply to the published depth method",
            )
        require_files(snps, gc, targets)
        open_inputs = partial(open_alignments, genomes)
    inputs = {
        "cases": list(map(label, cases)),
        "normals": list(map(label, normals)),
        "pool": label(pool),
        "targets": label(targets),
        "mask": label(mask),
        "gc": label(gc),
        "exclude": list(map(label, exclude)),
        "snps": label(snps),
        "pedigree": label(pedigree),
        "ploidy_file": label(ploidy_file),
    }
    tumours, normal_ploidy = stated_tumours(tumour, pairs, purity, ploidy)
    request = Request(
        command="call",
        inputs=inputs,
        out=out,
        report=report,
        reference=reference,
        genome=stated_genome(build, normal_ploidy, ploidy_file),
        tumours=tumours,
        sex=parse_sex(sex),
        pedigree=open_pedigree(pedigree),
        panel=panel,
        genetic_map=genetic_map,
        sites=listed(sites),
        genes=genes,
        cytobands=cytobands,
        annotate=annotate or {},
        detectors=named,
        method=method,
        threads=thread_count(threads),
    )
    return run(request, open_inputs)


def are_variants(cases: Sequence[Sample]) -> bool:
    """Whether the cases are files of allele depths: VCFs and SNP pileups."""
    if not cases:
        raise UsageError("give at least one case")
    kinds = {
        not isinstance(case, Counts) and (is_variant_file(case) or is_snp_pileup(case)) for case in cases
    }
    if len(kinds) > 1:
        raise UsageError(
            "VCFs or pileups cannot be called together with alignments; give a VCF of sites with --snps"
        )
    return kinds.pop()


def refuse_depth_options(genomes: Genomes, detectors: Iterable[Detector] = ()) -> None:
    """For cases that are neither alignments nor counts."""
    options = {
        "normal": genomes.normals or None,
        "pool": genomes.pool,
        "cohort": genomes.cohort or None,
        "targets": genomes.targets,
        "snps": genomes.snps,
        "gc": genomes.masks.gc,
        "min_mapping_quality": genomes.min_mapping_quality,
    }
    on_depth = {f"detector {entry.name}": entry for entry in detectors if entry.signal == "depth"}
    refuse(
        {**options, **on_depth},
        "does not apply to a VCF, a pileup or an array, only to alignments and counts",
    )


def check_normals(normals: int, pool: bool, cohort: bool, published: bool) -> None:
    if published and (pool or cohort or not normals):
        raise UsageError("the published method compares with each control in turn; give them with --normal")
    if pool and (normals or cohort):
        raise UsageError("--pool takes the place of --normal and --cohort; give one or the other")
