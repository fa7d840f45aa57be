"""The whole-genome benchmark's run through the command line, the library and the workflow, on two threads."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.counting import THREADS
from benchmarks.timing import SEQCNA, measure
from benchmarks.whole_genome import bams_of, call_command, mask_options

PROGRAM = f"""
import sys, seqcna
reference, mask, case, *normals = sys.argv[1:]
seqcna.call(case, normals, reference=reference, mask=mask, threads={THREADS})
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("folder", type=Path, help="made by make_wgs.py")
    folder = parser.parse_args().folder.resolve()
    fasta, track = folder / "ref.fa", folder / "mappability.bw"
    case, *normals = bams_of(folder)
    masks = mask_options(folder)
    with TemporaryDirectory() as scratch:
        sheet, out = Path(scratch, "samples.csv"), Path(scratch, "out")
        rows = [f"{bam.stem},{bam},{'case' if bam == case else 'normal'}\n" for bam in (case, *normals)]
        sheet.write_text("sample,file,role\n" + "".join(rows))
        commands = {
            "command line": call_command(folder, out),
            "library": [sys.executable, "-c", PROGRAM, fasta, track, case, *normals],
            "workflow": [*SEQCNA, "workflow", sheet, *masks, "-o", f"{out}-flow", "--", "--cores", THREADS],
        }
        for name, command in commands.items():
            print(name, measure(command), flush=True)


if __name__ == "__main__":
    main()
