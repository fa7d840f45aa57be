"""The command that draws a region, or a whole tumour."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def plot(
    out: Annotated[Path, Argument(metavar="OUT", help="The output folder of seqcna call or seqcna array.")],
    sample: Annotated[str, Option("--sample", metavar="ID", help="The sample, as qc.tsv names it.")],
    picture: Annotated[
        Path, Option("--output", "-o", metavar="PICTURE", help="The file to write: .png, .svg or .pdf.")
    ],
    region: Annotated[
        str | None,
        Option(
            "--region",
            metavar="REGION",
            help="A gene, CONTIG or CONTIG:START-END, 1-based and inclusive. "
            "Default: a tumour's whole genome.",
        ),
    ] = None,
) -> None:
    """Draw a sample's evidence and calls in one region, or a tumour's whole genome.

    For depth: the case and the normals, the log2 ratio with its running median, mappability and junction
    reads. For alleles: LRR and BAF, coloured by parent or haplotype, with the parents below the child.
    For a tumour: also its major and minor copies and, without --region, its fits of purity and ploidy.

    \b
    Example: seqcna plot out --sample tumour --region chr1:2,000,000-2,050,000 -o loss.png
    """
    from seqcna.pipeline.plotting import save_plot

    save_plot(out, sample, region, picture)
