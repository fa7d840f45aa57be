"""The commands for sequenced samples."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from seqcna.commands import options


@contextmanager
def _without_blas() -> Iterator[None]:
    """numba imports all of scipy.linalg only to learn if BLAS is there. For work that needs none, say no.

    The import takes 0.2 CPU s: a fifth of a whole `segment` run on 172,000 bins.
    """
    name = "scipy.linalg.cython_blas"
    sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules[name] is None:
            del sys.modules[name]


def call(
    cases: Annotated[
        list[Path], Argument(metavar="CASE", help="BAM, CRAM or counts; or VCF with AD, or a FACETS pileup.")
    ],
    output: options.OutputFolder,
    normal: options.Normals = None,
    pool: options.Pool = None,
    cohort: options.Cohort = False,
    targets: options.Targets = None,
    reference: options.Reference = None,
    gc: options.Gc = None,
    mappability: options.Mappability = None,
    exclude: options.Exclude = None,
    region: Annotated[
        list[str] | None,
        Option(
            "--region",
            metavar="REGION",
            help="CONTIG, CONTIG:START-END or, with --genes, a gene. Repeatable.",
        ),
    ] = None,
    snps: options.Snps = None,
    pedigree: options.Pedigree = None,
    panel: options.Panel = None,
    genetic_map: options.GeneticMap = None,
    detector: options.ReadDetectors = None,
    method: options.Method = options.MethodName.default,
    sex: options.Sex = None,
    build: options.Build = None,
    tumour: options.Tumour = False,
    pairs: options.Pairs = None,
    purity: options.Purity = None,
    ploidy: options.AnyPloidy = None,
    ploidy_file: options.PloidyFile = None,
    min_mapping_quality: options.MappingQuality = None,
    sites: options.Sites = None,
    genes: options.Genes = None,
    cytobands: options.Cytobands = None,
    annotate: options.Annotate = None,
    no_report: options.NoReport = False,
    threads: options.Threads = None,
) -> None:
    """Find gains, losses and allelic imbalance in genomes, exomes and gene panels.

    \b
    Example: seqcna call case.bam --normal a.bam --reference ref.fa --mappability k100.bw -o out
    """
    from seqcna.pipeline import calling

    result = calling.call(
        cases,
        normal or (),
        out=output,
        pool=pool,
        cohort=cohort,
        targets=targets,
        reference=reference,
        gc=gc,
        mask=mappability,
        exclude=exclude or (),
        regions=region or (),
        snps=snps,
        pedigree=pedigree,
        panel=panel,
        genetic_map=genetic_map,
        detectors=detector or (),
        method=method.value,
        sex=sex,
        build=build,
        tumour=tumour,
        pairs=pairs,
        purity=purity,
        ploidy=ploidy,
        ploidy_file=ploidy_file,
        min_mapping_quality=min_mapping_quality,
        sites=sites or (),
        genes=genes,
        cytobands=cytobands,
        annotate=options.named_files(annotate),
        report=not no_report,
        threads=threads,
    )
    raise Exit(1 if result.failures else 0)


def count(
    alignments: Annotated[list[Path], Argument(metavar="BAM", help="BAM or CRAM.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder for <sample>.counts.")],
    targets: options.Targets = None,
    region: Annotated[
        list[str] | None,
        Option("--region", metavar="REGION", help="Read only what calls here need. Repeatable."),
    ] = None,
    genes: Annotated[
        Path | None, Option(metavar="FILE", help="GTF, GFF or BED, so that --region can name a gene.")
    ] = None,
    snps: Annotated[
        Path | None, Option("--snps", metavar="VCF", help="Also count alleles at these SNP sites.")
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="FASTA", help="The reference, which most CRAMs need with --snps.")
    ] = None,
    min_mapping_quality: options.MappingQuality = None,
    threads: options.Threads = None,
) -> None:
    """Store counts, which stand in for a BAM anywhere.

    \b
    Example: seqcna count case.bam normal.bam -o counts
    """
    from seqcna.pipeline.counting import count_into

    with _without_blas():
        count_into(
            alignments, output, min_mapping_quality, threads, snps, reference, targets, region or (), genes
        )


def pool(
    normals: Annotated[list[Path], Argument(metavar="NORMAL", help="BAM, CRAM or counts.")],
    output: options.OutputFile,
    targets: options.Targets = None,
    reference: options.Reference = None,
    gc: options.Gc = None,
    mappability: options.Mappability = None,
    exclude: options.Exclude = None,
    build: options.Build = None,
    ploidy: options.Ploidy = None,
    ploidy_file: options.PloidyFile = None,
    min_mapping_quality: options.MappingQuality = None,
    threads: options.Threads = None,
) -> None:
    """Build a reusable pool of normals.

    \b
    Example: seqcna pool counts/*.counts --reference ref.fa --mappability k100.bw -o normals.pool
    """
    from seqcna.pipeline import pooling

    pooling.pool(
        normals,
        output,
        targets=targets,
        reference=reference,
        gc=gc,
        mask=mappability,
        exclude=exclude or (),
        build=build,
        ploidy=ploidy,
        ploidy_file=ploidy_file,
        min_mapping_quality=min_mapping_quality,
        threads=threads,
    )


def segment(
    ratios: Annotated[Path, Argument(metavar="LOG2.tsv", help="A table with chrom, start, end and log2.")],
    output: options.OutputFile,
    alpha: Annotated[float, Option(help="Significance level of a split.")] = 0.01,
    min_width: Annotated[int, Option(help="Fewest bins in a segment.")] = 2,
    seed: Annotated[int, Option(help="State of the random permutations.")] = 0,
    threads: options.Threads = None,
) -> None:
    """Segment log2 ratios by circular binary segmentation.

    \b
    Example: seqcna segment log2.tsv -o segments.tsv
    """
    from seqcna.pipeline.segmenting import segment_table
    from seqcna.stats.cbs.segmentation import CbsParameters

    with _without_blas():
        segment_table(ratios, output, CbsParameters(alpha=alpha, min_width=min_width, seed=seed), threads)
