"""The command that stores a haplotype panel."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqcna.commands import options


def panel(
    phased: Annotated[
        Path, Argument(metavar="PHASED", help="Phased VCF or BCF of 10 to 50,000 samples, on the same build.")
    ],
    markers: Annotated[
        Path, Option(metavar="FILE", help="Marker file, final report with positions, or VCF of sites.")
    ],
    output: options.OutputFile,
    genetic_map: Annotated[
        Path | None, Option(metavar="FILE", help="HapMap, SHAPEIT, Eagle or PLINK map. Default: 1 cM per Mb.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Store reference haplotypes at an array's markers, with their fitted clusters.

    Make it once for each array and panel, and give it to --panel.

    \b
    Example: seqcna panel 1000G.vcf.gz --markers SNP_Map.txt -o array.panel
    """
    from seqcna.pipeline import panel as pipeline

    pipeline.panel(phased, markers=markers, out=output, genetic_map=genetic_map, threads=threads)
