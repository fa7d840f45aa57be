"""The demo: simulate inputs, run the real pipeline, and compare."""

import logging
import shlex
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from seqcna.demo import exomes, families, tumour
from seqcna.demo.inputs import CASE, FASTA, MAPPABILITY, NORMALS, bam_path, write_inputs
from seqcna.demo.ownership import replacing_own_files
from seqcna.demo.table import (
    family_lines,
    fit_against_planted,
    found_against_planted,
    target_lines,
    tumour_lines,
)
from seqcna.pipeline.arrays import array
from seqcna.pipeline.calling import call
from seqcna.pipeline.counting import count_into
from seqcna.support.files import StrPath
from seqcna.support.threads import thread_count

logger = logging.getLogger(__name__)

_Command = Sequence[Sequence[object]]  # the words of each line


def run_demo(out: StrPath, threads: int | None = None) -> str:
    """Write `out`/inputs and a folder of results for each walk-through, and return the text to show."""
    threads = thread_count(threads)
    folder = Path(out).absolute()
    names = ("inputs", "results", "trio-results", "array-results", "tumour-results", "exome-results")
    own = [folder / name for name in names]
    inputs, case, trio, arrays, pair, batch = own
    with replacing_own_files(folder, *own), _second_worker(threads) as worker:
        logger.info(
            "simulating a case, %d normals, two trios, a tumour and exomes in %s", len(NORMALS), inputs
        )
        inputs.mkdir(parents=True, exist_ok=True)
        on_arrays = worker.submit(_arrays, inputs, arrays, threads)
        pair_written = worker.submit(tumour.write_pair, inputs / tumour.FOLDER)
        on_targets = worker.submit(_exomes, inputs / exomes.FOLDER, batch, threads)
        if threads == 1:
            on_targets.result()
        case_text = _case(inputs, case, threads)
        array_text = on_arrays.result()
        trio_text = _trio(inputs, trio, threads)
        pair_written.result()
        pair_text = _pair(inputs / tumour.FOLDER, pair, threads)
        return "\n\n\n".join([case_text, trio_text, array_text, pair_text, on_targets.result()])


def _second_worker(threads: int) -> Executor:
    """A process compiles one kernel at a time, so a second one compiles the allele detectors meanwhile."""
    return ThreadPoolExecutor(1) if threads == 1 else ProcessPoolExecutor(1, get_context("spawn"))


def _case(inputs: Path, results: Path, threads: int) -> str:
    write_inputs(inputs)
    case, normals = bam_path(inputs, CASE), [bam_path(inputs, normal) for normal in NORMALS]
    fasta, track = inputs / FASTA, inputs / MAPPABILITY
    result = call([case], normals=normals, mask=track, reference=fasta, out=results, threads=threads)
    arguments = [
        ("seqcna", "call", case),
        *(("--normal", normal) for normal in normals),
        ("--reference", fasta),
        ("--mappability", track),
    ]
    table = found_against_planted(list(families.planted_in_reads([CASE])), result.calls)
    return _walk_through("A genome against three normals", table, results, arguments)


def _trio(inputs: Path, results: Path, threads: int) -> str:
    bams = [bam_path(inputs, sample) for sample in families.TRIO]
    sites, pedigree = inputs / families.SITES, inputs / families.PEDIGREE
    fasta, track = inputs / FASTA, inputs / MAPPABILITY
    result = call(
        bams, snps=sites, pedigree=pedigree, mask=track, reference=fasta, out=results, threads=threads
    )
    arguments = [
        ("seqcna", "call", *bams),
        ("--snps", sites),
        ("--pedigree", pedigree),
        ("--reference", fasta),
        ("--mappability", track),
    ]
    table = found_against_planted(list(families.planted_in_reads()), result.calls, family_lines)
    return _walk_through("A sequenced trio", table, results, arguments)


def _arrays(inputs: Path, results: Path, threads: int) -> str:
    families.write_families(inputs)
    report, pedigree = inputs / families.REPORT, inputs / families.PEDIGREE
    result = array(report, pedigree=pedigree, out=results, threads=threads)
    arguments = [("seqcna", "array", report), ("--pedigree", pedigree)]
    table = found_against_planted(list(families.planted_on_arrays()), result.calls, family_lines)
    return _walk_through("A trio in a batch of SNP arrays", table, results, arguments)


def _pair(inputs: Path, results: Path, threads: int) -> str:
    planted = tumour.TUMOUR
    case, normal = bam_path(inputs, planted.sample), bam_path(inputs, planted.normal)
    pairs, sites = inputs / tumour.PAIRS, inputs / families.SITES
    fasta, track = inputs / FASTA, inputs / MAPPABILITY
    result = call(
        case, normal, pairs=pairs, snps=sites, mask=track, reference=fasta, out=results, threads=threads
    )
    arguments = [
        ("seqcna", "call", case),
        ("--normal", normal),
        ("--pairs", pairs),
        ("--snps", sites),
        ("--reference", fasta),
        ("--mappability", track),
    ]
    found = result.samples[planted.name].tumour
    fit = fit_against_planted(planted.purity, planted.ploidy(tumour.LENGTHS), found)
    table = found_against_planted(list(tumour.planted_in_tumour()), result.calls, tumour_lines)
    return _walk_through("A tumour and its matched normal", f"{fit}\n\n{table}", results, arguments)


def _exomes(inputs: Path, results: Path, threads: int) -> str:
    exomes.write_batch(inputs)
    bams, targets = [bam_path(inputs, sample) for sample in exomes.batch()], inputs / exomes.TARGETS
    count_into(bams, inputs, None, threads, targets=targets)
    counts = [bam.with_suffix(".counts") for bam in bams]
    result = call(counts, cohort=True, out=results, threads=threads)
    counting = [("seqcna", "count"), *([bam] for bam in bams), ("--targets", targets), ("-o", inputs)]
    arguments = [("seqcna", "call"), *([file] for file in counts), ("--cohort",)]
    table = found_against_planted(
        list(exomes.planted_on_targets()), result.calls, target_lines, exomes.matches_by_targets
    )
    return _walk_through("A batch of small exomes", table, results, arguments, counting)


def _walk_through(title: str, table: str, results: Path, arguments: _Command, *earlier: _Command) -> str:
    rerun = results.with_name(results.name.replace("results", "rerun"))
    command = "\n\n".join(
        " \\\n    ".join(shlex.join(map(str, words)) for words in lines)
        for lines in (*earlier, [*arguments, ("-o", rerun)])
    )
    return (
        f"{title}\n\n{table}\n\nThe results are in {results}. To make the same calls yourself:\n\n{command}"
    )
