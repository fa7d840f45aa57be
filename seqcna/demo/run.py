"""The demo: simulate inputs, run the real pipeline, and compare."""

import logging
import shlex
from pathlib import Path

from seqcna.demo.inputs import CASE, FASTA, MAPPABILITY, NORMALS, bam_path, write_inputs
from seqcna.demo.ownership import replacing_own_files
from seqcna.demo.table import found_against_planted
from seqcna.pipeline.calling import call
from seqcna.support.files import StrPath
from seqcna.support.threads import thread_count

logger = logging.getLogger(__name__)


def run_demo(out: StrPath, threads: int | None = None) -> str:
    """Write `out`/inputs and `out`/results, and return the text to show."""
    threads = thread_count(threads)
    folder = Path(out).absolute()
    inputs, results = folder / "inputs", folder / "results"
    case, normals = bam_path(inputs, CASE), [bam_path(inputs, normal) for normal in NORMALS]
    fasta, track = inputs / FASTA, inputs / MAPPABILITY
    with replacing_own_files(folder, inputs, results):
        logger.info("simulating a case and %d normals in %s", len(normals), inputs)
        write_inputs(inputs)
        result = call([case], normals=normals, mask=track, reference=fasta, out=results, threads=threads)
    arguments = [
        ("seqcna", "call", case),
        *(("--normal", normal) for normal in normals),
        ("--reference", fasta),
        ("--mappability", track),
        ("-o", folder / "rerun"),
    ]
    command = " \\\n    ".join(shlex.join(map(str, words)) for words in arguments)
    table = found_against_planted(CASE, result.calls)
    return f"{table}\n\nThe results are in {results}. To make the same calls yourself:\n\n{command}"
