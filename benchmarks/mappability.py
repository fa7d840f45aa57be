"""Time `seqcna mappability` on a FASTA and on a genome ten times its size, and project memory for 3.1 Gb."""

import argparse
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import SEQCNA, Cost, measure
from seqcna.formats.fasta import read_sequences
from seqcna.mappability.kmers import buffer_size

COPIES = 10
HUMAN = 3_100_000_000
LETTERS = np.frombuffer(b"ACGTN", np.uint8)
SHARED = 0.02  # of each copy stays as it is, like segmental duplications


def write_larger(fasta: Path, out: Path) -> int:
    """Return the FASTA's size. Each copy swaps the four letters in its own way, which keeps its repeats
    but shares few k-mers with the other copies."""
    swaps = np.random.default_rng(0).permutation(list(permutations(range(4))))[:COPIES]
    size = 0
    with out.open("wb") as file:
        for name, bases in read_sequences(fasta):
            size += bases.size
            kept = slice(bases.size // 4, bases.size // 4 + int(SHARED * bases.size))
            for number, swap in enumerate(swaps):
                letters = LETTERS[[*swap, 4]][bases]
                letters[kept] = LETTERS[bases[kept]]
                file.write(f">{name}.{number}\n".encode() + letters.tobytes() + b"\n")
    return size


def array_megabytes(bases: int) -> float:
    """The sequence, the counts, and a fingerprint and position for each k-mer of a pass."""
    return (3 * bases + 12 * buffer_size(bases)) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta", type=Path)
    parser.add_argument("-k", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        tiny, larger, track = (Path(folder, name) for name in ("tiny.fa", "larger.fa", "track.bw"))

        def run(fasta: Path) -> Cost:
            options = ["-k", arguments.k, "-o", track, "--threads", arguments.threads]
            return measure([*SEQCNA, "mappability", fasta, *options])

        tiny.write_text(">tiny\n" + "A" * arguments.k + "\n")
        run(tiny)  # compiles the kernels
        size, overhead = write_larger(arguments.fasta, larger), 0.0
        print("Mb\tCPU s\twall s\tpeak MB\tarrays MB\ttrack MB")
        for fasta, bases in ((arguments.fasta, size), (larger, COPIES * size)):
            cost, arrays = run(fasta), array_megabytes(bases)
            overhead = max(overhead, cost.memory - arrays)
            figures = (bases / 1e6, *cost, arrays, track.stat().st_size / 1e6)
            print(*(f"{figure:.1f}" for figure in figures), sep="\t", flush=True)
    print(f"Projected peak for 3.1 Gb: {(array_megabytes(HUMAN) + overhead) / 1e3:.1f} GB")


if __name__ == "__main__":
    main()
