"""Allele depths in a VCF: all samples in one run, with CPU, memory and each sample's scores.

python -m benchmarks.reads_vcf ARRAYS SCORER [--panel P] [--detector NAME]...

ARRAYS is a folder made by make_arrays.py, and SCORER is the score.py beside that script.
All options go to `seqcna call` as they are; the panel is that of ARRAYS unless one is given.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.arrays import Run, parser_of, print_scores, run, values
from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import SCORER, Input


def call(folder: Path, options: list[str], panel: Path | None = None, scorer: Path = SCORER) -> Run:
    arguments = ["call", folder / "reads.vcf.gz", "--panel", panel or folder / "panel.vcf.gz", *options]
    return run(folder, arguments, scorer)


def figures(arrays: Input, scratch: Path) -> Iterator[Figure]:
    scores = call(arrays.folder, ["--no-report"]).merged
    found = {
        "Child with 10% mosaics": scores["mosaic10"]["sensitivity"],
        "Its right parents": scores["mosaic10"]["right_parent"],
        "7% tumour": scores["tumour07"]["sensitivity"],
        "Disomies found": scores["child2"]["disomies_found"],
        "False calls": sum(values(scores, "false_calls")),
    }
    return row_figures("Alleles from reads", arrays.row("Default"), found)


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--panel", type=Path)
    arguments, options = parser.parse_known_args()
    result = call(arguments.arrays, options, arguments.panel, arguments.scorer)
    print(
        f"{len(result.merged)} samples: {result.cost.cpu:.1f} CPU s, peak memory {result.cost.memory:.0f} MB"
    )
    print_scores(result)


if __name__ == "__main__":
    main()
