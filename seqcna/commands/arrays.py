"""The SNP-array commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from seqcna.commands import options


def array(
    reports: Annotated[list[Path], Argument(metavar="REPORT", help="Final reports or other signal files.")],
    output: options.OutputFolder,
    markers: options.Markers = None,
    pedigree: options.Pedigree = None,
    panel: options.Panel = None,
    genetic_map: options.GeneticMap = None,
    detector: options.ArrayDetectors = None,
    sample: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Call only this sample; the others still inform. Repeatable."),
    ] = None,
    method: options.Method = options.MethodName.default,
    reference: options.Reference = None,
    build: options.Build = None,
    tumour: options.Tumour = False,
    pairs: options.Pairs = None,
    purity: options.Purity = None,
    ploidy: options.AnyPloidy = None,
    ploidy_file: options.PloidyFile = None,
    sites: options.Sites = None,
    genes: options.Genes = None,
    cytobands: options.Cytobands = None,
    annotate: options.Annotate = None,
    no_report: options.NoReport = False,
    threads: options.Threads = None,
) -> None:
    """Find copy-number changes and allelic imbalance in SNP arrays.

    \b
    Example: seqcna array FinalReport.txt --markers SNP_Map.txt --pedigree families.ped -o out
    """
    from seqcna.pipeline import arrays

    result = arrays.array(
        reports,
        out=output,
        markers=markers,
        pedigree=pedigree,
        panel=panel,
        genetic_map=genetic_map,
        detectors=detector or (),
        samples=sample or (),
        method=method.value,
        reference=reference,
        build=build,
        tumour=tumour,
        pairs=pairs,
        purity=purity,
        ploidy=ploidy,
        ploidy_file=ploidy_file,
        sites=sites or (),
        genes=genes,
        cytobands=cytobands,
        annotate=options.named_files(annotate),
        report=not no_report,
        threads=threads,
    )
    raise Exit(1 if result.failures else 0)
