"""One case of real size, end to end: a simulated reference of 3.1 Gb, its mappability, and a BAM of 1x.

python -m benchmarks.real_size FOLDER [STEP ...]

The reference and the BAM stay in FOLDER for the next run. It all takes 5 GB of disk and 13 GB of memory.
"""

import argparse
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import SEQCNA, measure
from seqcna.model.builds import named_build
from seqcna.simulate.bam import write_bam
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample

LENGTHS = {f"chr{name}": length for name, length in named_build("GRCh38").lengths.items()}
PIECE = 5_000_000  # bases, whose GC content and repeats recur all along the genome
EVENTS = [
    Event(f"chr{number}", 20_000_000, 20_000_000 + 50_000 * number, 1 if number % 2 else -1, junctions=False)
    for number in range(1, 23)
]


class Contigs(Mapping[str, np.ndarray]):
    """Each is made when asked for, so that the genome is never in memory whole."""

    def __init__(self, make) -> None:
        self._make = lru_cache(1)(make)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._make(name)

    def __iter__(self) -> Iterator[str]:
        return iter(LENGTHS)

    def __len__(self) -> int:
        return len(LENGTHS)


class LongReference(Reference):
    lengths = LENGTHS


def reference() -> Reference:
    """Outside repeats, each base is its complement by chance: the same GC content, and other k-mers."""
    piece = Reference.random({"piece": PIECE})
    is_unique = np.convolve(piece.occurrences["piece"] > 1, np.ones(150), "full")[:PIECE] == 0

    def bases(name: str) -> np.ndarray:
        coins = np.random.default_rng(list(name.encode())).integers(2, size=LENGTHS[name], dtype=np.uint8)
        return np.resize(piece.bases["piece"], LENGTHS[name]) ^ 3 * (
            coins & np.resize(is_unique, LENGTHS[name])
        )

    occurrences = piece.occurrences["piece"].clip(max=2).astype(np.uint8)
    return LongReference(Contigs(bases), Contigs(lambda name: np.resize(occurrences, LENGTHS[name])))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_size", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("steps", nargs="*", help="default: all")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    fasta, bam, track, out = (options.folder / name for name in ("ref.fa", "case.bam", "k100.bw", "out"))
    if not Path(f"{bam}.bai").exists():
        reference().write_fasta(fasta)
        write_bam(bam, reference(), Sample("case", EVENTS, male=True, depth=1.3))
    masks = "--reference", fasta, "--mappability", track
    steps = {
        "mappability": [*SEQCNA, "mappability", fasta, "-k", 100, "-o", track],
        "mosdepth": ["mosdepth", "-n", "-x", "-b", 100, "-Q", 20, options.folder / "mosdepth", bam],
        "count": [*SEQCNA, "count", bam, "-o", options.folder],
        "region": [
            *SEQCNA,
            "call",
            bam,
            *masks,
            "--region",
            "chr4:20,000,001-20,100,000",
            "-o",
            f"{out}-region",
        ],
        "alone": [*SEQCNA, "call", bam, "-o", f"{out}-alone"],
        "call": [*SEQCNA, "call", bam, *masks, "-o", out],
    }
    for name in options.steps or steps:
        print(name, measure(steps[name]) if name in steps else "is no step", flush=True)
    if (out / "calls.tsv").exists():
        calls = pd.read_csv(out / "calls.tsv", sep="\t")
        hits = [
            (calls.chrom == each.chrom)
            & (calls.start < each.end)
            & (calls.end > each.start)
            & (calls.type == each.type)
            for each in EVENTS
        ]
        found, others = np.any(hits, axis=1).sum(), (~np.any(hits, axis=0)).sum()
        print(f"found {found} of {len(EVENTS)}, and {others} other calls")


if __name__ == "__main__":
    main()
