"""Time CBS beside DNAcopy on one chromosome, and compare their breakpoints.

Usage: python -m benchmarks.segmentation DATA_FOLDER    (needs Rscript and Debian's r-bioc-dnacopy)
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import Input
from benchmarks.timing import SEQCNA, Cost, measure
from seqcna.stats.cbs.segmentation import segment

REPEATS = 3
DNACOPY = """
paths <- commandArgs(TRUE)
bins <- read.delim(paths[1])
set.seed(1)
input <- DNAcopy::CNA(bins$log2, bins$chrom, bins$start, data.type = "logratio")
cost <- system.time(result <- DNAcopy::segment(input, verbose = 0))
writeLines(as.character(c(cost[1] + cost[2], result$output$num.mark)), paths[2])
"""


def run_dnacopy(table: Path, folder: Path) -> tuple[Cost, float, np.ndarray]:
    """The whole script's cost, the CPU seconds of its segment call, and its breakpoints."""
    script, output = folder / "dnacopy.R", folder / "dnacopy.txt"
    script.write_text(DNACOPY)
    cost = measure(["Rscript", script, table, output])
    numbers = np.loadtxt(output)
    return cost, numbers[0], numbers[1:-1].cumsum()


def run_library(values: np.ndarray) -> tuple[float, np.ndarray]:
    start = time.process_time()
    boundaries = segment(values)
    return time.process_time() - start, boundaries[1:-1]


def read_log2(table: Path) -> np.ndarray:
    return np.loadtxt(table, skiprows=1, usecols=3)


def agreement(ours: np.ndarray, theirs: np.ndarray) -> dict[str, float]:
    """The share of each program's breakpoints within one bin of the other's."""
    near = np.abs(ours[:, None] - theirs) <= 1
    return {"seqcna's": near.any(axis=1).mean(), "DNAcopy's": near.any(axis=0).mean()}


def figures(data: Input, scratch: Path) -> Iterator[Figure]:
    """Against DNAcopy's stored segments, so that R is not needed."""
    _, ours = run_library(read_log2(data.folder / "log2.tsv.gz"))
    theirs = pd.read_csv(data.folder / "dnacopy_segments.tsv", sep="\t").bins.to_numpy()[:-1].cumsum()
    return row_figures("Whole genomes", "Within one bin of the other's", agreement(ours, theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds chr2-1kb/")
    table = parser.parse_args().data / "chr2-1kb" / "log2.tsv.gz"
    values = read_log2(table)
    with tempfile.TemporaryDirectory() as folder:
        script, call, theirs = run_dnacopy(table, Path(folder))
        # The best of a few runs leaves out compilation, which happens once per install.
        seconds, ours = min((run_library(values) for _ in range(REPEATS)), key=lambda run: run[0])
        print(f"{len(values):,} bins; breakpoints within one bin of the other's:")
        for (name, share), own in zip(agreement(ours, theirs).items(), (ours, theirs), strict=True):
            print(f"  {share:.1%} of {name} {len(own):,}")
        print(f"library call: {seconds:.2f} CPU s, DNAcopy {call:.2f}: {call / seconds:.1f} times faster")
        command = [*SEQCNA, "segment", table, "-o", Path(folder) / "out.tsv"]
        cost = min(measure(command) for _ in range(REPEATS))
    for name, each in ("seqcna segment", cost), ("Rscript", script):
        print(f"{name}: {each}")
    print(f"command: {script.cpu / cost.cpu:.1f} times faster by CPU, {script.wall / cost.wall:.1f} by wall")


if __name__ == "__main__":
    main()
