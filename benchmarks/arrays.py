"""The array benchmark: all reports as one batch, with CPU, memory and each sample's merged and single scores.

arrays.py ARRAYS SCORER [--detector NAME]... [--method M] [--panel P] [--sample ID]...

ARRAYS is a folder made by make_arrays.py, and SCORER is the score.py beside that script.
All options go to `seqcna array` as they are.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from timing import measure

FOUND = ("sensitivity", "event_sensitivity", "specificity", "recall", "disomies_found")


def compact(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}:{compact(item)}" for key, item in value.items())
    return f"{value:g}"


def summarise(merged: dict, alone: list[dict]) -> None:
    """The merged calls against the best single detector of each sample and figure."""
    shortfalls = [
        (max(own[sample][key] or 0 for own in alone) - score[key], sample, key)
        for sample, score in merged.items()
        for key in FOUND
        if alone and score.get(key) is not None
    ]
    if shortfalls:
        print("largest shortfall from the best single detector: {:.4f} ({}, {})".format(*max(shortfalls)))
    print(f"false calls in all: {sum(score['false_calls'] for score in merged.values())}")
    for key in ("calls_per_event", "wrong_type"):
        if values := [score[key] for score in merged.values() if score.get(key) is not None]:
            print(f"{key}: mean over samples {mean(values):.3f}, worst sample {max(values):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("arrays", type=Path)
    parser.add_argument("scorer", type=Path)
    arguments, options = parser.parse_known_args()
    reports = sorted(arguments.arrays.glob("*_FinalReport.txt"))
    with TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        command = [Path(sys.executable).with_name("seqcna"), "array", *reports, "-o", out]
        cost = measure([*command, "--pedigree", arguments.arrays / "families.ped", *options])
        called = json.loads((out / "run.json").read_text(encoding="utf-8"))["file_stems"]
        scoring = [sys.executable, arguments.scorer, "arrays", arguments.arrays]
        tables = sorted(out.glob("detectors/*.tsv"))
        scores, *alone = (
            json.loads(subprocess.check_output([*scoring, table])) for table in (out / "calls.tsv", *tables)
        )
    print(
        f"{len(reports)} samples read, {len(called)} called: {cost.cpu:.1f} CPU s, "
        f"{cost.cpu / len(reports):.2f} a sample read, peak memory {cost.memory:.0f} MB"
    )
    for sample in called:
        for name, own in (("merged", scores), *zip((table.stem for table in tables), alone, strict=True)):
            if own is scores or own[sample]["calls"]:
                figures = (
                    f"{key}={compact(value)}" for key, value in own[sample].items() if value is not None
                )
                print(f"{sample:<9} {name:<7}", *figures)
    if recalls := [scores[sample]["recall"] for sample in called if "recall" in scores[sample]]:
        print(f"mean germline recall {mean(recalls):.3f}")
    summarise({sample: scores[sample] for sample in called}, alone)


if __name__ == "__main__":
    main()
