"""Time `seqcna count` beside mosdepth on the BAMs of a folder, start-up included, with two threads."""

import argparse
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from timing import Cost, measure

THREADS = 2


def run_seqcna(bams: list[Path]) -> Cost:
    with TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("seqcna")
        return measure([program, "count", *bams, "-o", Path(folder, "counts"), "--threads", THREADS])


def run_mosdepth(bams: list[Path]) -> Cost:
    with TemporaryDirectory() as folder:
        options = ["-n", "-x", "-b", 100, "-Q", 20, "-t", THREADS]
        cpu, wall, memory = zip(
            *(measure(["mosdepth", *options, Path(folder, bam.stem), bam]) for bam in bams), strict=True
        )
    return Cost(sum(cpu), sum(wall), max(memory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    bams = sorted(arguments.folder.glob("*.bam"))
    if not bams:
        parser.error(f"{arguments.folder} holds no BAM")
    run_seqcna(bams)  # fills the page cache for both tools, and the kernel cache
    rounds = [(run_seqcna(bams), run_mosdepth(bams)) for _ in range(arguments.repeats)]
    ours, theirs = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True))
    print(f"{len(bams)} BAMs, median of {arguments.repeats} runs\n{'':10}{'CPU s':>8}{'wall s':>8}{'MB':>8}")
    for name, cost in (("seqcna", ours), ("mosdepth", theirs)):
        print(f"{name:10}{cost.cpu:8.2f}{cost.wall:8.2f}{cost.memory:8.0f}")
    print(f"{'ratio':10}{ours.cpu / theirs.cpu:8.2f}{ours.wall / theirs.wall:8.2f}")


if __name__ == "__main__":
    main()
