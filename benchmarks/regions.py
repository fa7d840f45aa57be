"""Time `seqcna call --region` beside the whole run on the whole-genome benchmark, and compare their calls.

Start-up is included, and the threads are two.
"""

import argparse
import csv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import SEQCNA, measure, repeated

LENGTH = 100_000
REGIONS = [
    ("chr1", 350_000),
    ("chr1", 2_240_000),
    ("chr1", 4_700_000),
    ("chr2", 5_000_000),
    ("chrX", 1_000_000),
]

Call = tuple[str, int, int, str]


def run(folder: Path, suffix: str, *options: object) -> tuple[float, list[Call]]:
    """CPU seconds, and the calls."""
    normals = repeated("--normal", sorted(folder.glob(f"normal*.{suffix}")))
    files = ["--reference", folder / "ref.fa", "--mappability", folder / "mappability.bw", *normals]
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        settings = ["--threads", 2, "--no-report", "-o", out, *options]
        cost = measure([*SEQCNA, "call", folder / f"case.{suffix}", *files, *settings])
        with (out / "calls.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
    return cost.cpu, [(row["chrom"], int(row["start"]), int(row["end"]), row["type"]) for row in rows]


def touching(calls: list[Call], chrom: str, start: int, end: int) -> list[Call]:
    return [call for call in calls if call[0] == chrom and call[1] < end and start < call[2]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="made by make_wgs.py")
    parser.add_argument("--suffix", default="bam", choices=["bam", "cram"])
    options = parser.parse_args()
    run(options.folder, options.suffix, "--region", f"chr1:1-{LENGTH}")  # fills the kernel cache
    whole, calls = run(options.folder, options.suffix)
    print(f"{'region':24}{'CPU s':>8}{'calls':>7}{'whole run':>11}{'shared':>8}")
    costs = []
    for chrom, start in REGIONS:
        region = f"{chrom}:{start + 1}-{start + LENGTH}"
        cpu, own = run(options.folder, options.suffix, "--region", region)
        wanted = touching(calls, chrom, start, start + LENGTH)
        shared = sum(any(other[3] == call[3] for other in touching(own, *call[:3])) for call in wanted)
        print(f"{region:24}{cpu:8.2f}{len(own):7}{len(wanted):11}{shared:8}")
        costs.append(cpu)
    print(f"{'whole':24}{whole:8.2f}\n{'median region / whole':24}{median(costs) / whole:8.2f}")


if __name__ == "__main__":
    main()
