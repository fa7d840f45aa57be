"""Allele depths in a VCF: all samples in one run, with CPU, memory and each sample's scores.

reads_vcf.py ARRAYS SCORER [--panel P] [--detector NAME]...

ARRAYS is a folder made by make_arrays.py, and SCORER is the score.py beside that script.
All options go to `seqcna call` as they are; the panel is that of ARRAYS unless one is given.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from arrays import compact
from timing import measure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("arrays", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--panel", type=Path)
    arguments, options = parser.parse_known_args()
    folder = arguments.arrays
    options += ["--pedigree", folder / "families.ped", "--panel", arguments.panel or folder / "panel.vcf.gz"]
    with TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        cost = measure(
            [Path(sys.executable).with_name("seqcna"), "call", folder / "reads.vcf.gz", "-o", out, *options]
        )
        scoring = [sys.executable, arguments.scorer, "arrays", folder, out / "calls.tsv"]
        scores = json.loads(subprocess.check_output(scoring))
    print(f"{len(scores)} samples: {cost.cpu:.1f} CPU s, peak memory {cost.memory:.0f} MB")
    for sample, own in scores.items():
        print(f"{sample:<9}", *(f"{key}={compact(value)}" for key, value in own.items() if value is not None))
    print(f"false calls in all samples: {sum(own['false_calls'] for own in scores.values())}")


if __name__ == "__main__":
    main()
