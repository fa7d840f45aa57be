"""The command that genotypes known sites."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from seqcna.commands import options


def genotype(
    cases: Annotated[
        list[Path], Argument(metavar="CASE", help="BAM, CRAM or counts; VCF with AD or a pileup; or arrays.")
    ],
    sites: Annotated[list[Path], options.SITES],
    output: options.OutputFolder,
    normal: options.Normals = None,
    pool: options.Pool = None,
    cohort: options.Cohort = False,
    targets: options.Targets = None,
    reference: options.Reference = None,
    gc: options.Gc = None,
    mappability: options.Mappability = None,
    exclude: options.Exclude = None,
    snps: options.Snps = None,
    markers: options.Markers = None,
    pedigree: options.Pedigree = None,
    sex: options.Sex = None,
    build: options.Build = None,
    ploidy: options.Ploidy = None,
    ploidy_file: options.PloidyFile = None,
    min_mapping_quality: options.MappingQuality = None,
    threads: options.Threads = None,
) -> None:
    """Give every sample's copy number at known sites.

    \b
    Example: seqcna genotype counts/*.counts --sites sites.bed --mappability k100.bw -o out
    """
    from seqcna.pipeline import genotyping

    result = genotyping.genotype(
        cases,
        normal or (),
        sites=sites,
        out=output,
        pool=pool,
        cohort=cohort,
        targets=targets,
        reference=reference,
        gc=gc,
        mask=mappability,
        exclude=exclude or (),
        snps=snps,
        markers=markers,
        pedigree=pedigree,
        sex=sex,
        build=build,
        ploidy=ploidy,
        ploidy_file=ploidy_file,
        min_mapping_quality=min_mapping_quality,
        threads=threads,
    )
    raise Exit(1 if result.failures else 0)
