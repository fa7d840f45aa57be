"""Delly's accuracy on the whole-genome benchmark: `delly call`, `delly cnv`, and both together.

python -m benchmarks.delly WGS

WGS is a folder made by make_wgs.py. Delly sees the case alone, and must be on PATH. Only its
records that PASS are calls.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyBigWig
import pysam

from benchmarks.inputs import SCORER, score
from benchmarks.timing import measure

WINDOW = 500  # bases; the default of 10 kb is longer than most events
MIN_CHANGE = 0.4  # copies from two; the faintest events change by 0.6
COLUMNS = ["chrom", "start", "end", "type"]
Call = tuple[str, int, int, str]


def write_map(track: Path, fasta: Path) -> None:
    """Delly takes mappability as a FASTA, with C at the unique bases."""
    with pyBigWig.open(str(track)) as scores, fasta.open("wb") as out:
        for name, length in scores.chroms().items():
            letters = np.where(np.asarray(scores.values(name, 0, length)) == 1, b"C", b"A")
            out.write(b">%b\n%b\n" % (name.encode(), letters.tobytes()))
    pysam.faidx(str(fasta))


def junction_calls(path: Path) -> Iterator[Call]:
    types = {"DEL": "loss", "DUP": "gain"}
    with pysam.VariantFile(str(path)) as records:
        for record in records:
            if record.info["SVTYPE"] in types and "PASS" in record.filter:
                yield record.chrom, record.pos, record.stop, types[record.info["SVTYPE"]]


def depth_calls(path: Path) -> Iterator[Call]:
    with pysam.VariantFile(str(path)) as records:
        for record in records:
            change = record.samples[0]["RDCN"] - 2
            if abs(change) >= MIN_CHANGE and "PASS" in record.filter:
                yield record.chrom, record.pos, record.stop, "gain" if change > 0 else "loss"


def scored(folder: Path, calls: list[Call], table: Path) -> str:
    """X is left out: it has no events, and Delly assumes two copies of it."""
    autosomal = pd.DataFrame(calls, columns=COLUMNS).query("chrom != 'chrX'")
    autosomal.assign(sample="case").to_csv(table, sep="\t", index=False)
    scores = score(SCORER, "wgs", folder, table)
    return (
        f"recall {scores['recall']:.2f}, with junction {scores['recall_with_junction']:.2f}, "
        f"without {scores['recall_without_junction']:.2f}, at 1 kb {scores['recall_by_size']['1000']:.2f}; "
        f"{scores['false_calls']} false calls"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    inputs = ["--genome", folder / "ref.fa", folder / "case.bam"]
    with TemporaryDirectory() as scratch:
        unique, junctions, depth, windows, table = (
            Path(scratch, name) for name in ("map.fa", "call.bcf", "cnv.bcf", "windows.gz", "calls.tsv")
        )
        write_map(folder / "mappability.bw", unique)
        measure(["delly", "call", "--outfile", junctions, *inputs])
        sizes = ["--window-size", WINDOW, "--window-offset", WINDOW]
        measure(["delly", "cnv", "--mappability", unique, *sizes, "-c", windows, "-o", depth, *inputs])
        calls = {"call": list(junction_calls(junctions)), "cnv": list(depth_calls(depth))}
        for mode, own in {**calls, "both": calls["call"] + calls["cnv"]}.items():
            print(f"{mode}: {scored(folder, own, table)}")


if __name__ == "__main__":
    main()
