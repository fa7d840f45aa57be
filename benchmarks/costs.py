"""The cost of each feature through the command line, on one thread, beside mosdepth where that does the same.

python -m benchmarks.costs FOLDER [JOB ...]

Inputs are made in FOLDER, from the real data and by simulation, and stay there for the next run.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from benchmarks import cohort_scale
from benchmarks.inputs import DATA
from benchmarks.timing import SEQCNA, measure
from seqcna.model.builds import named_build

TILED_BYTES = 400_000_000
Commands = dict[str, list[object]]


def tiled(source: Path, folder: Path) -> Path:
    """The real reads of a file's first contig, with their bases, qualities and tags, over and over."""
    if (path := folder / source.name).exists():
        return path
    with pysam.AlignmentFile(str(source)) as real:
        everything = [read for read in real if not read.is_unmapped]
    reads = [read for read in everything if read.reference_id == everything[0].reference_id]
    step = max(read.reference_end for read in reads) - reads[0].reference_start
    copies = round(TILED_BYTES / source.stat().st_size * len(everything) / len(reads))
    header = {"HD": {"VN": "1.6", "SO": "coordinate"}, "SQ": [{"SN": "tiled", "LN": step * (copies + 1)}]}
    with pysam.AlignmentFile(str(path), "wb", header=header) as out:
        for shift in [-reads[0].reference_start] + [step] * (copies - 1):
            for read in reads:
                read.reference_id, read.reference_start = 0, read.reference_start + shift
                if read.is_paired:
                    read.next_reference_id = 0
                    read.next_reference_start = max(read.next_reference_start + shift, 0)
                out.write(read)
    pysam.index(str(path))
    return path


def counting(name: str) -> Callable[[Path], Commands]:
    def commands(folder: Path) -> Commands:
        bam = tiled(next((DATA / "reads").glob(name)), folder)
        return {
            "count": [*SEQCNA, "count", bam, "-o", folder / "counts", "--threads", 1],
            "mosdepth": ["mosdepth", "-n", "-x", "-b", 100, "-Q", 20, folder / "depth", bam],
        }

    return commands


def call(folder: Path, *arguments: object) -> list[object]:
    return [*SEQCNA, "call", *arguments, "-o", folder / "out", "--threads", 1]


def imports(folder: Path) -> Commands:
    """A human genome at 30x in windows of 1 kb."""
    table, wiggle, rng = folder / "windows.regions.bed.gz", folder / "windows.wig", np.random.default_rng(0)
    if not table.exists():
        parts = []
        with wiggle.open("w") as file:
            for chrom, length in named_build("GRCh38").lengths.items():
                starts = np.arange(0, length - 1000, 1000)
                reads = rng.poisson(100 if chrom in "XY" else 200, starts.size)
                file.write(
                    f"fixedStep chrom={chrom} start=1 step=1000 span=1000\n"
                    + "\n".join(map(str, reads))
                    + "\n"
                )
                parts.append(
                    pd.DataFrame(
                        {"chrom": chrom, "start": starts, "end": starts + 1000, "depth": reads * 0.15}
                    )
                )
        pd.concat(parts).to_csv(table, sep="\t", header=False, index=False, float_format="%.2f")
    return {"mosdepth's windows": call(folder, table), "WIG": call(folder, wiggle)}


def large_pool(folder: Path) -> Commands:
    (own := folder / "people").mkdir(exist_ok=True)
    case, *normals = cohort_scale.simulate(own, 501, 10_000_000)
    pool = own / "normals.pool"
    return {
        "pool": [*SEQCNA, "pool", *normals, "--reference", own / "ref.fa", "-o", pool, "--threads", 1],
        "call": call(folder, case, "--pool", pool),
    }


def cohort(folder: Path) -> Commands:
    return {"call": call(folder, *sorted((DATA / "healthy-chr1").glob("*.bed.gz")), "--cohort")}


def tumour(folder: Path) -> Commands:
    pileup, plot = DATA / "tumours" / "stomach.snp-pileup.csv.gz", [*SEQCNA, "plot", folder / "out"]
    return {
        "without the report": call(folder, pileup, "--no-report"),
        "call": call(folder, pileup),
        "plot": [*plot, "--sample", "File2", "-o", folder / "tumour.png"],
    }


JOBS = {
    "short-reads": counting("NA12878*.bam"),
    "long-reads": counting("nanopore*.bam"),
    "imports": imports,
    "pool": large_pool,
    "cohort": cohort,
    "tumour": tumour,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.costs", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)}; default: all")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for job in options.jobs or JOBS:
        for name, command in JOBS[job](options.folder).items():
            print(f"{job}, {name}: {measure(command)}", flush=True)


if __name__ == "__main__":
    main()
