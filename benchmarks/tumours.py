"""Tumours: the simulated benchmark from reads and from arrays, and the real ones.

python -m benchmarks.tumours TUMOURS

TUMOURS is a folder made by make_tumours.py. This prints what a pair costs.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import seqcna
from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import REAL_SCORER, SCORER, Input, complete, score
from benchmarks.timing import SEQCNA, Cost, measure

COLUMNS = {
    "Right fit": "right_fit",
    "Right copies": "right_copies",
    "Homozygous deletions": "deletion_found",
    "Amplifications": "amplification_found",
    "Subclonal found": "subclonal_found",
    "Clonal mistaken": "clonal_taken_for_subclonal",
    "Found in none": "tumour_found_in_none",
}


def call_pairs(folder: Path, out: Path) -> Cost:
    return measure([*SEQCNA, "call", folder / "reads.vcf.gz", "--pairs", folder / "pairs.tsv", "-o", out])


def _scored(tumours: Input, row: str, out: Path) -> Iterator[Figure]:
    scores = score(SCORER, "tumours", tumours.folder, out / "allele_copies.tsv", out / "qc.tsv")
    return row_figures("Tumours", tumours.row(row), {name: scores[key] for name, key in COLUMNS.items()})


def figures(tumours: Input, scratch: Path) -> Iterator[Figure]:
    call_pairs(tumours.folder, scratch / "reads")
    yield from _scored(tumours, "Reads with --pairs", scratch / "reads")
    reports = sorted(tumours.folder.glob("tumour*_FinalReport.txt"))
    for row, asked in (("Arrays with --tumour", True), ("Arrays, unasked", False)):
        complete(seqcna.array(reports, tumour=asked, out=scratch / "arrays", report=False))
        yield from _scored(tumours, row, scratch / "arrays")


def real_figures(data: Input, scratch: Path) -> Iterator[Figure]:
    folder, out = data.folder, scratch / "out"
    plasma = {"gc": folder / "gc_hg19_1000kb.wig.gz", "mask": folder / "map_hg19_1000kb.wig.gz"}
    ovarian, ace = {"mask": folder / "X17222.bed.gz"}, {"mask": folder / "ace.bed.gz"}
    runs = (
        ("Stomach pair", "stomach.vcf.gz", {"pairs": {"tumour": "normal"}}, "stomach.peers_agree.tsv"),
        ("Stomach, as a pileup", "stomach.snp-pileup.csv.gz", {}, "stomach.peers_agree.tsv"),
        ("Stomach, unpaired", "stomach.vcf.gz", {}, "stomach.peers_agree.tsv"),
        ("Plasma", "MBC_315.ctDNA.reads.wig.gz", plasma, "MBC_315.ichorcna.tsv"),
        ("Ovarian", "X17222.wig.gz", ovarian, "X17222.rascal.tsv"),
        ("Ovarian, --purity 0.58", "X17222.wig.gz", {**ovarian, "purity": 0.58}, "X17222.rascal.tsv"),
        ("ACE 1", "ace_sample1.wig.gz", ace, None),
        ("ACE 2", "ace_sample2.wig.gz", ace, None),
    )
    for row, name, options, answer in runs:
        result = complete(seqcna.call(folder / name, out=out, report=False, **options))
        (sample,) = (each for each in result.samples.values() if each.tumour)
        found = dict(zip(("Purity", "Ploidy", "Probability"), sample.tumour.fits[0], strict=True))
        if answer:
            found["Same copies"] = score(REAL_SCORER, "tumour", out, folder / answer, sample.sample)[
                "same_copies"
            ]
        yield from row_figures("Real tumours", row, found)


def healthy_figures(data: Input, scratch: Path) -> Iterator[Figure]:
    """Every healthy person with enough of a genome, as called and as a stated tumour."""
    folder = data.folder
    depths = sorted(folder.glob("healthy-chr1/*.regions.bed.gz"))
    gc = folder / "healthy-chr1" / "gc_10kb.wig.gz"
    trio = [folder / "trio" / f"{name}.txt" for name in ("father", "mother", "offspring")]
    runs = {
        "Chromosome 1, --gc": lambda **own: seqcna.call(depths, gc=gc, **own),
        "Chromosome 1, --cohort": lambda **own: seqcna.call(depths, cohort=True, **own),
        "Arrays of brgedata": lambda **own: seqcna.array(folder / "healthy-arrays" / "report.txt.gz", **own),
        "HapMap on Illumina": lambda **own: seqcna.array(folder / "hapmap" / "illumina_long.tsv.gz", **own),
        "PennCNV's trio": lambda **own: seqcna.array(trio, **own),
    }
    for row, run in runs.items():
        results = {"Unasked": run(), "With --tumour": run(tumour=True)}
        found = {
            name: sum(bool(each.tumour) for each in own.samples.values()) for name, own in results.items()
        }
        called = len(results["Unasked"].samples) - len(results["Unasked"].failures)
        yield from row_figures("Real tumours", row, {"People": called, **found})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tumours", type=Path)
    folder = parser.parse_args().tumours
    with TemporaryDirectory() as scratch:
        cost = call_pairs(folder, Path(scratch, "out"))
    pairs = len(pd.read_csv(folder / "pairs.tsv", sep="\t"))
    print(f"{pairs} pairs: {cost.cpu / pairs:.2f} CPU s each, peak memory {cost.memory:.0f} MB")


if __name__ == "__main__":
    main()
