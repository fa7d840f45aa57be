"""The command that runs a cohort through Snakemake."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from seqcna.commands import options
from seqcna.workflow import SNAKEFILE


def _show_snakefile(wanted: bool) -> None:
    if wanted:
        echo(SNAKEFILE)
        raise Exit


def workflow(
    sheet: Annotated[
        Path,
        Argument(
            metavar="SHEET", help="A table of sample, file, role; optionally normal, father, mother, sex."
        ),
    ],
    output: options.OutputFolder,
    arguments: Annotated[
        list[str] | None, Argument(metavar="[-- SNAKEMAKE_OPTION...]", help="Passed on to Snakemake.")
    ] = None,
    targets: options.Targets = None,
    reference: options.Reference = None,
    gc: options.Gc = None,
    mappability: options.Mappability = None,
    exclude: options.Exclude = None,
    pool: Annotated[
        Path | None, Option("--pool", metavar="POOL", help="From `seqcna pool`, in place of normals.")
    ] = None,
    cohort: options.Cohort = False,
    snps: options.Snps = None,
    min_mapping_quality: options.MappingQuality = None,
    markers: Annotated[Path | None, Option(metavar="FILE", help="The arrays' marker file.")] = None,
    build: options.Build = None,
    tumour: options.Tumour = False,
    purity: options.Purity = None,
    ploidy: options.AnyPloidy = None,
    ploidy_file: options.PloidyFile = None,
    batch_size: Annotated[int, Option(metavar="N", min=1, help="Arrays to normalise together.")] = 96,
    panel: options.Panel = None,
    genetic_map: options.GeneticMap = None,
    detector: Annotated[
        list[str] | None, Option(metavar="NAME", help="As for call and array. Repeatable.")
    ] = None,
    sites: options.Sites = None,
    genes: options.Genes = None,
    cytobands: options.Cytobands = None,
    annotate: options.Annotate = None,
    no_report: options.NoReport = False,
    snakefile: Annotated[
        bool,
        Option("--snakefile", callback=_show_snakefile, is_eager=True, help="Print the Snakefile's path."),
    ] = False,
) -> None:
    """Run a cohort from a sample sheet with Snakemake, here or on a cluster.

    The role is case, tumour, normal or array. A tumour names its matched normal in the column normal.
    Run the same command again to resume.

    \b
    Example: seqcna workflow samples.tsv --reference ref.fa --mappability k100.bw -o cohort -- --cores 16
    """
    from seqcna.workflow.launch import launch

    keywords = {
        "targets": targets,
        "reference": reference,
        "gc": gc,
        "mask": mappability,
        "exclude": exclude,
        "pool": pool,
        "cohort": cohort or None,
        "snps": snps,
        "min_mapping_quality": min_mapping_quality,
        "markers": markers,
        "build": build,
        "tumour": tumour,
        "purity": purity,
        "ploidy": ploidy,
        "ploidy_file": ploidy_file,
        "panel": panel,
        "genetic_map": genetic_map,
        "detectors": detector,
        "sites": sites,
        "genes": genes,
        "cytobands": cytobands,
        "annotate": options.named_files(annotate),
        "report": not no_report,
    }
    raise Exit(0 if launch(sheet, output, keywords, batch_size, arguments or ["--cores=all"]) else 1)
