"""The array benchmark: all reports as one batch, with its cost and each sample's scores.

python -m benchmarks.arrays ARRAYS SCORER [--detector NAME]... [--method M] [--panel P] [--sample ID]...

ARRAYS is a folder made by make_arrays.py, and SCORER is the score.py beside that script.
All options go to `seqcna array` as they are.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import seqcna
from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import SCORER, Input, score
from benchmarks.timing import SEQCNA, Cost, measure, repeated

FOUND = ("sensitivity", "event_sensitivity", "specificity", "recall", "disomies_found")
GERMLINE = ("father2", "mother2", "child2")
SIBLINGS = {f"{share}%": f"mosaic{share:02d}" for share in (3, 5, 10, 15, 50)}
TUMOURS = {f"{share}%": f"tumour{share:02d}" for share in (3, 5, 7)}

Scores = dict[str, dict]  # the scorer's, by sample


class Run(NamedTuple):
    """Scores of the samples that were called: of the merged calls, and of each detector's."""

    cost: Cost
    merged: Scores
    alone: dict[str, Scores]


def reports(folder: Path) -> list[Path]:
    return sorted(folder.glob("*_FinalReport.txt"))


def run(folder: Path, arguments: Iterable[object], scorer: Path = SCORER, singly: bool = False) -> Run:
    """Run seqcna with the folder's pedigree. Each detector's own calls are scored only if `singly`."""
    with TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        cost = measure([*SEQCNA, *arguments, "--pedigree", folder / "families.ped", "-o", out])
        called = json.loads((out / "run.json").read_text(encoding="utf-8"))["file_stems"]

        def scored(table: Path) -> Scores:
            scores = score(scorer, "arrays", folder, table)
            return {sample: scores[sample] for sample in called}

        tables = sorted(out.glob("detectors/*.tsv")) if singly else []
        return Run(cost, scored(out / "calls.tsv"), {table.stem: scored(table) for table in tables})


def values(scores: Scores, key: str) -> list[float]:
    return [own[key] for own in scores.values() if own.get(key) is not None]


def average(scores: Scores, key: str) -> float | None:
    """Over the samples that have the figure."""
    return float(mean(own)) if (own := values(scores, key)) else None


def compact(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}:{compact(item)}" for key, item in value.items())
    return f"{value:g}"


def summary(result: Run) -> dict:
    """The shortfall is that of the merged calls from the best single detector, in any sample and figure."""
    shortfalls = [
        max(single[sample][key] or 0 for single in result.alone.values()) - own[key]
        for sample, own in result.merged.items()
        for key in FOUND
        if result.alone and own.get(key) is not None
    ]
    return {
        "Shortfall": max(shortfalls, default=None),
        "Calls per event": max(values(result.merged, "calls_per_event"), default=None),
        "Wrong type": max(values(result.merged, "wrong_type"), default=None),
        "False calls": sum(values(result.merged, "false_calls")),
    }


def _panel(folder: Path, scratch: Path) -> list[object]:
    """The option that gives the folder's panel, which is fitted on first use."""
    if not (fit := scratch / "fit.panel").exists():
        seqcna.panel(folder / "panel.vcf.gz", markers=folder / "markers.pfb", out=fit)
    return ["--panel", fit]


def _detected(folder: Path, detector: str, samples: Iterable[str], *options: object) -> Scores:
    wanted = repeated("--sample", samples)
    arguments = ["array", *reports(folder), "--detector", detector, *wanted, "--no-report", *options]
    return run(folder, arguments).merged


def merged_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    arguments = ["array", *reports(arrays.folder), *_panel(arrays.folder, scratch), "--no-report"]
    return row_figures("Arrays", arrays.row("Merged"), summary(run(arrays.folder, arguments, singly=True)))


def _germline(arrays: Input, detector: str) -> Iterator[Figure]:
    scores = _detected(arrays.folder, detector, GERMLINE)
    longer = [
        recall
        for own in scores.values()
        for markers, recall in own["recall_by_markers"].items()
        if int(markers) >= 10
    ]
    figures = {
        "Recall": average(scores, "recall"),
        "From ten markers": mean(longer),
        "Right inheritance": average(scores, "right_inheritance"),
        "False calls": sum(values(scores, "false_calls")),
    }
    return row_figures("Germline CNVs", arrays.row(detector), figures)


def hmm_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    return _germline(arrays, "hmm")


def haplotypecn_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    return _germline(arrays, "haplotypecn")


def _in_trios(scores: Scores) -> dict:
    found = {column: scores[sample]["event_sensitivity"] for column, sample in SIBLINGS.items()}
    return found | {"False calls": sum(values(scores, "false_calls"))}


def pod_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    scores = _detected(arrays.folder, "pod", ["mosaic00", *SIBLINGS.values(), "child2"])
    disomies = scores.pop("child2")["disomies_found"]
    details = {
        "Right parent": min(values(scores, "right_parent"), default=None),
        "Error of cell fraction": max(values(scores, "cell_fraction_error"), default=None),
        "Specificity": min(values(scores, "specificity")),
        "Disomies found": disomies,
    }
    return row_figures("Mosaics in trios", arrays.row("pod"), _in_trios(scores) | details)


def published_pod_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    scores = _detected(arrays.folder, "pod", ["mosaic00", *SIBLINGS.values()], "--method", "published")
    return row_figures("Mosaics in trios", arrays.row("--method published"), _in_trios(scores))


def _in_tumours(arrays: Input, row: str, *options: object) -> Iterator[Figure]:
    scores = _detected(arrays.folder, "jloh", ["tumour00", *TUMOURS.values()], *options)
    figures = {
        **{column: scores[sample]["sensitivity"] for column, sample in TUMOURS.items()},
        "Lowest specificity": min(values(scores, "specificity")),
        "Calls in the normal": scores["tumour00"]["calls"],
        "Error of cell fraction": max(values(scores, "cell_fraction_error"), default=None),
    }
    return row_figures("Imbalance without parents", arrays.row(row), figures)


def jloh_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    yield from _in_tumours(arrays, "jloh with the panel", *_panel(arrays.folder, scratch))
    if arrays.replicate == 1:
        yield from _in_tumours(arrays, "Without a panel")


def published_jloh_figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    method, panel = ("--method", "published"), _panel(arrays.folder, scratch)
    yield from _in_tumours(arrays, "--method published with the panel", *method, *panel)
    yield from _in_tumours(arrays, "--method published, K = 1", *method)


def print_scores(result: Run) -> None:
    for sample in result.merged:
        for name, scores in {"merged": result.merged, **result.alone}.items():
            if scores is result.merged or scores[sample]["calls"]:
                known = {key: value for key, value in scores[sample].items() if value is not None}
                print(f"{sample:<9} {name:<7}", *(f"{key}={compact(value)}" for key, value in known.items()))
    print(*(f"{name}: {value:g}" for name, value in summary(result).items() if value is not None), sep="; ")


def parser_of(description: str) -> argparse.ArgumentParser:
    """Options that it does not know are left for seqcna."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("arrays", type=Path)
    parser.add_argument("scorer", type=Path)
    return parser


def main() -> None:
    arguments, options = parser_of(__doc__).parse_known_args()
    files = reports(arguments.arrays)
    result = run(arguments.arrays, ["array", *files, *options], arguments.scorer, singly=True)
    print(
        f"{len(files)} samples read, {len(result.merged)} called: {result.cost.cpu:.1f} CPU s, "
        f"{result.cost.cpu / len(files):.2f} a sample read, peak memory {result.cost.memory:.0f} MB"
    )
    print_scores(result)


if __name__ == "__main__":
    main()
