"""The whole-genome benchmark: accuracy by method, normals and depth, for `benchmarks.scores`.

python -m benchmarks.whole_genome WGS

gives the whole run's CPU beside mosdepth's. WGS is a folder made by make_wgs.py.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import seqcna
from benchmarks.counting import THREADS, compare, run_mosdepth
from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import SCORER, Input, score
from benchmarks.timing import SEQCNA, measure, repeated

NORMALS = ("normal1", "normal2", "normal3")
HEADING = "Whole genomes"
KINDS = {
    "Loss": "het_del",
    "Gain": "het_dup",
    "Two-copy loss": "hom_del",
    "Mosaic loss": "mosaic_del",
    "Mosaic gain": "mosaic_dup",
}


def thinned(counts: seqcna.Counts, share: float) -> seqcna.Counts:
    """As if only this share of the fragments had been sequenced."""
    rng = np.random.default_rng(0)
    bins = {name: rng.binomial(values, share).astype(np.uint32) for name, values in counts.bins.items()}
    junctions = {name: rows[rng.random(len(rows)) < share] for name, rows in counts.junctions.items()}
    ambiguous = {
        name: rng.binomial(values, share).astype(np.uint8) for name, values in counts.ambiguous.items()
    }
    return replace(counts, bins=bins, junctions=junctions, ambiguous=ambiguous)


def _overall(scores: dict) -> dict:
    return {
        "All": scores["recall"],
        "With junction": scores["recall_with_junction"],
        "Without": scores["recall_without_junction"],
        "1 kb": scores["recall_by_size"]["1000"],
        "False calls": scores["false_calls"],
    }


def _by_class(scores: dict) -> dict:
    sizes = {f"{size} kb": scores["recall_by_size"][str(1000 * size)] for size in (2, 3, 5, 10, 30)}
    return sizes | {column: scores["recall_by_kind"][kind] for column, kind in KINDS.items()}


def _details(default: dict, normal: dict) -> dict:
    """From the scores of the case, and of one normal against the others."""
    ends = {
        "End error with junction, bp": default["boundary_error_with_junction"],
        "Without, bp": default["boundary_error_without_junction"],
    }
    return {
        **{column: None if error is None else round(error) for column, error in ends.items()},
        "Surplus calls": default["surplus_calls"],
        "A normal's recall": normal["recall"],
        "Its other calls": normal["false_calls"] + normal["surplus_calls"],
    }


def figures(wgs: Input, scratch: Path) -> Iterator[Figure]:
    folder, out = wgs.folder, scratch / "out"
    known = {"reference": folder / "ref.fa", "mask": folder / "mappability.bw"}
    case, *normals = map(seqcna.count, bams_of(folder))

    def scored(sample: seqcna.Counts, controls: list[seqcna.Counts], method: str = "default") -> dict:
        seqcna.call(sample, controls, out=out, method=method, report=False, **known)
        return score(SCORER, "wgs", folder, out / "calls.tsv", sample.sample)

    scores = {
        "Default": scored(case, normals),
        "One normal": scored(case, normals[:1]),
        "No normals": scored(case, []),
        "Case at 15x": scored(thinned(case, 1 / 2), normals),
        "Case at 5x": scored(thinned(case, 1 / 6), normals),
        "--method published": scored(case, normals, "published"),
    }
    # A real genome's events are too sparse to raise the prior.
    with patch("seqcna.stats.depth.prior.MAX_ENRICHMENT", 1):
        scores["At a genome's density"] = scored(case, normals)
    for row, own in scores.items():
        yield from row_figures(HEADING, wgs.row(row), _overall(own))
    for row in ("Default", "--method published") if wgs.replicate == 1 else ():
        yield from row_figures(HEADING, row, _by_class(scores[row]))
    details = _details(scores["Default"], scored(normals[0], normals[1:]))
    yield from row_figures(HEADING, wgs.row("Default"), details)


def bams_of(folder: Path) -> list[Path]:
    """The case, and then the normals."""
    return [folder / f"{name}.bam" for name in ("case", *NORMALS)]


def mask_options(folder: Path) -> list[object]:
    return ["--reference", folder / "ref.fa", "--mappability", folder / "mappability.bw"]


def call_command(folder: Path, out: Path) -> list[object]:
    case, *normals = bams_of(folder)
    options = [*repeated("--normal", normals), *mask_options(folder), "--threads", THREADS]
    return [*SEQCNA, "call", case, *options, "-o", out]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with TemporaryDirectory() as scratch:
        call = partial(measure, call_command(folder, Path(scratch, "out")))
        compare({"seqcna": call, "mosdepth": partial(run_mosdepth, bams_of(folder))}, repeats=3)


if __name__ == "__main__":
    main()
