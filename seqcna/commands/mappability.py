"""The command that computes a mappability track."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seqcna.commands import options


def mappability(
    fasta: Annotated[Path, Argument(metavar="FASTA", help="The reference, plain or gzipped; up to 40 Gb.")],
    k: Annotated[
        int, Option("-k", metavar="LENGTH", help="Length of the k-mers, 16 to 1000: that of the reads.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="TRACK.bw", help="bigWig to write.")],
    threads: options.Threads = None,
) -> None:
    """Compute a k-mer uniqueness track from a reference.

    Each position scores 1 / (exact occurrences of the k-mer that starts there, on either strand). Alternate
    haplotypes and patches are left out. A large genome needs about 4 bytes of memory for each base.

    \b
    Example: seqcna mappability ref.fa -k 100 -o k100.bw
    """
    from seqcna.pipeline.mappability import write_mappability

    write_mappability(fasta, k, output, threads)
