"""The whole-genome benchmark: accuracy by method, normals and depth, and the run's CPU beside mosdepth.

whole_genome.py WGS SCORER

WGS is a folder made by make_wgs.py, and SCORER is the score.py beside that script.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import measure

import seqcna

NORMALS = ("normal1", "normal2", "normal3")


def thinned(counts: seqcna.Counts, share: float) -> seqcna.Counts:
    """As if only this share of the fragments had been sequenced."""
    rng = np.random.default_rng(0)
    bins = {name: rng.binomial(values, share).astype(np.uint32) for name, values in counts.bins.items()}
    junctions = {name: rows[rng.random(len(rows)) < share] for name, rows in counts.junctions.items()}
    return replace(counts, bins=bins, junctions=junctions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scorer", type=Path)
    options = parser.parse_args()
    bams = {name: options.folder / f"{name}.bam" for name in ("case", *NORMALS)}
    known = {"reference": options.folder / "ref.fa", "mask": options.folder / "mappability.bw"}
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out")

        def score(title: str, sample: str = "case") -> None:
            command = [sys.executable, options.scorer, "wgs", options.folder, out / "calls.tsv", sample]
            print(title, json.loads(subprocess.check_output(command)), flush=True)

        counts = {name: seqcna.count(bam) for name, bam in bams.items()}
        case, *normals = counts.values()
        for title, sample, controls, method in (
            ("published", case, normals, "published"),
            ("no normals", case, [], "default"),
            ("one normal", case, normals[:1], "default"),
            ("case at half depth", thinned(case, 1 / 2), normals, "default"),
            ("case at a sixth", thinned(case, 1 / 6), normals, "default"),
            ("normal1 against the others", normals[0], normals[1:], "default"),
        ):
            seqcna.call(sample, controls, out=out, method=method, **known)
            score(title, sample.sample)
        arguments = [word for name in NORMALS for word in ("--normal", bams[name])]
        arguments += ["--reference", known["reference"], "--mappability", known["mask"], "-o", out]
        ours = measure(["seqcna", "call", bams["case"], *arguments, "--threads", 2])
        score("default")
        mosdepth = ["mosdepth", "-n", "-x", "-b", 100, "-Q", 20, "-t", 2, Path(scratch, "depth")]
        theirs = sum(measure([*mosdepth, bam]).cpu for bam in bams.values())
        print(f"whole run: {ours}; mosdepth {theirs:.1f} CPU s; ratio {ours.cpu / theirs:.2f}")


if __name__ == "__main__":
    main()
