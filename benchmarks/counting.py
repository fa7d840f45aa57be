"""Time `seqcna count` beside mosdepth on the BAMs of a folder, start-up included, with two threads.

With --snps, time it with and without alleles instead, at one site per kb of the folder's ref.fa.
With --cram, time CRAM copies of the BAMs, which are made once and kept in --cram-folder; alleles are then
timed beside `samtools view -c` with the reference.
"""

import argparse
import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pysam

from benchmarks.timing import SEQCNA, Cost, measure
from seqcna.formats.fasta import read_sequences

THREADS = 2
SITE_SPACING = 1000  # bases, on average


def write_sites(fasta: Path, path: Path) -> None:
    random = np.random.default_rng(0)
    with gzip.open(path, "wt") as file:
        file.write("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n")
        for name, bases in read_sequences(fasta):
            positions = np.unique(random.integers(bases.size, size=bases.size // SITE_SPACING))
            for position in positions[bases[positions] < 4]:
                ref, alt = "ACGT"[bases[position]], "GTAC"[bases[position]]
                file.write(f"{name}\t{position + 1}\t.\t{ref}\t{alt}\t.\t.\tAF={random.random():.3f}\n")


def as_cram(bam: Path, fasta: Path, version: str, folder: Path) -> Path:
    cram = folder / f"{bam.stem}.{version}.cram"
    if not Path(f"{cram}.crai").is_file():
        folder.mkdir(parents=True, exist_ok=True)
        options = "-C", "-T", str(fasta), "--output-fmt-option", f"version={version}"
        pysam.view(*options, "-o", str(cram), str(bam), catch_stdout=False)
        pysam.index(str(cram))
    return cram


def run_seqcna(bams: list[Path], *options: object) -> Cost:
    with TemporaryDirectory() as folder:
        return measure(
            [*SEQCNA, "count", *bams, "-o", Path(folder, "counts"), "--threads", THREADS, *options]
        )


def run_mosdepth(bams: list[Path], *more: object) -> Cost:
    with TemporaryDirectory() as folder:
        options = ["-n", "-x", "-b", 100, "-Q", 20, "-t", THREADS, *more]
        return _in_turn([["mosdepth", *options, Path(folder, bam.stem), bam] for bam in bams])


def run_samtools(crams: list[Path], fasta: Path) -> Cost:
    return _in_turn([["samtools", "view", "-c", "-T", fasta, cram] for cram in crams])


def _in_turn(commands: list[list[object]]) -> Cost:
    cpu, wall, memory = zip(*map(measure, commands), strict=True)
    return Cost(sum(cpu), sum(wall), max(memory))


def compare(runs: dict[str, Callable[[], Cost]], repeats: int) -> None:
    """Print two runs' costs, and the ratio of the first to the second."""
    next(iter(runs.values()))()  # fills the page cache for both, and the kernel cache
    rounds = [[run() for run in runs.values()] for _ in range(repeats)]
    first, second = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True))
    print(f"{'':10}{'CPU s':>8}{'wall s':>8}{'MB':>8}")
    for name, cost in zip(runs, (first, second), strict=True):
        print(f"{name:10}{cost.cpu:8.2f}{cost.wall:8.2f}{cost.memory:8.0f}")
    print(f"{'ratio':10}{first.cpu / second.cpu:8.2f}{first.wall / second.wall:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--snps", action="store_true")
    parser.add_argument("--bams", default="*.bam", help="a pattern of names in the folder")
    parser.add_argument("--cram", choices=["3.0", "3.1"], help="a version of CRAM")
    parser.add_argument("--cram-folder", type=Path, help="by default, the folder of the BAMs")
    arguments = parser.parse_args()
    bams = sorted(arguments.folder.glob(arguments.bams))
    if not bams:
        parser.error(f"{arguments.folder} holds no BAM")
    fasta, version = arguments.folder / "ref.fa", arguments.cram
    if version:
        bams = [as_cram(bam, fasta, version, arguments.cram_folder or arguments.folder) for bam in bams]
    print(f"{len(bams)} {f'CRAMs {version}' if version else 'BAMs'}, median of {arguments.repeats} runs")
    plain = partial(run_seqcna, bams)
    if not arguments.snps:
        mosdepth = partial(run_mosdepth, bams, *(["-f", fasta] if version else []))
        compare({"seqcna": plain, "mosdepth": mosdepth}, arguments.repeats)
        return
    with TemporaryDirectory() as folder:
        write_sites(fasta, sites := Path(folder, "sites.vcf.gz"))
        alleles = partial(plain, "--snps", sites, *(["--reference", fasta] if version else []))
        other = {"samtools": partial(run_samtools, bams, fasta)} if version else {"depth": plain}
        compare({"alleles": alleles, **other}, arguments.repeats)


if __name__ == "__main__":
    main()
