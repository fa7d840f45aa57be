"""Time and memory for a batch of simulated exomes, called from a count matrix with --cohort.

python -m benchmarks.exome_scale FOLDER [--samples 100] [--targets 204000]

The matrix stays in FOLDER for the next run. The command runs on one thread.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import SEQCNA, measure
from seqcna.model.builds import named_build

PATTERNS, COMMON_SITES, OWN_EVENTS = 5, 200, 20


def design(targets: int, rng: np.random.Generator) -> pd.DataFrame:
    """Genes of ten exons, spread evenly. Y has few."""
    lengths = named_build("GRCh38").lengths
    parts = []
    for chrom, length in lengths.items():
        genes = round(targets / 10 * length / sum(lengths.values()) / (10 if chrom == "Y" else 1))
        offsets = rng.integers(400, 9000, (genes, 10)).cumsum(1)
        starts = np.linspace(3e6, length - 1e6, genes)[:, None] + offsets
        names = [f"G{chrom}_{index // 10}.E{index % 10 + 1}" for index in range(starts.size)]
        parts.append(
            pd.DataFrame({"chrom": f"chr{chrom}", "start": starts.ravel().astype(int), "gene": names})
        )
    table = pd.concat(parts, ignore_index=True)
    table.insert(2, "end", table.start + rng.integers(80, 300, len(table)))
    return table.assign(gc=rng.normal(0.5, 0.1, len(table)).clip(0.2, 0.85).round(2))


def simulate(path: Path, samples: int, targets: int) -> None:
    rng = np.random.default_rng(0)
    table = design(targets, rng)
    count = len(table)
    usual, patterns = rng.normal(np.log(100), 0.8, count), rng.normal(0, 0.06, (PATTERNS, count))
    spread = rng.lognormal(np.log(0.04), 0.5, count)
    sites = (
        rng.integers(0, count - 10, COMMON_SITES),
        rng.integers(1, 10, COMMON_SITES),
        rng.beta(0.4, 3, COMMON_SITES),
    )
    columns = {}
    for person in range(samples):
        ratio = np.where(
            table.chrom == "chrY", person % 2 / 2, 1 - (table.chrom == "chrX") * (person % 2) / 2
        )
        for first, size, frequency in zip(*sites, strict=True):
            ratio[first : first + size] *= 1 - rng.binomial(2, frequency) / 2
        for first in rng.integers(0, count - 10, OWN_EVENTS):
            ratio[first : first + rng.integers(1, 10)] *= rng.choice([0.5, 1.5])
        logs = usual + rng.normal(0, 0.2) + rng.normal(size=PATTERNS) @ patterns + rng.normal(0, spread)
        columns[f"person{person}"] = rng.poisson(
            np.exp(logs + rng.normal() * (table.gc - 0.5)) * (ratio + 0.002)
        )
    pd.concat([table, pd.DataFrame(columns)], axis=1).to_csv(path, sep="\t", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.exome_scale", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--targets", type=int, default=204_000)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    matrix = options.folder / f"{options.samples}x{options.targets}.tsv"
    if not matrix.exists():
        simulate(matrix, options.samples, options.targets)
    out = matrix.with_suffix("")
    print(measure([*SEQCNA, "call", matrix, "--cohort", "--build", "GRCh38", "-o", out, "--threads", 1]))


if __name__ == "__main__":
    main()
