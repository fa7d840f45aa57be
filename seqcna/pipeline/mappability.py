"""`seqcna mappability`: a k-mer uniqueness track from a FASTA."""

import logging
import re
from pathlib import Path

import numpy as np

from seqcna.formats.bigwig import write_runs
from seqcna.formats.fasta import read_sequences
from seqcna.formats.file_types import FileType, file_type
from seqcna.formats.text import local_file
from seqcna.mappability.fingerprints import UNKNOWN
from seqcna.mappability.kmers import MAX_COUNT, count_kmers
from seqcna.model import InputError, UsageError
from seqcna.model.genome import MAX_CONTIG_LENGTH, MAX_CONTIGS, MAX_GENOME_LENGTH
from seqcna.support.files import StrPath, atomic_path
from seqcna.support.threads import thread_count

logger = logging.getLogger(__name__)

MIN_K, MAX_K = 16, 1000
# Second copies of primary sequence, as UCSC, the Broad and Ensembl name them. Decoys and unplaced pieces
# are not among them: those are further sequence, which competes for reads.
_ALTERNATE = re.compile(r".+_(alt|fix)|.+_.+_hap\d+|HLA-.+|(CHR_)?(HSCHR.+|HG\d.*_PATCH)")


def write_mappability(fasta: StrPath, k: int, out: StrPath, threads: int | None = None) -> None:
    """Write a bigWig of 1 / (places at which the k-mer that starts here occurs, on either strand)."""
    if not MIN_K <= k <= MAX_K:
        raise UsageError(f"-k must be {MIN_K} to {MAX_K}; give the length of the reads")
    workers, target = thread_count(threads), Path(out)
    local_file(fasta)
    is_track = target.is_file() and file_type(target) is FileType.BIGWIG
    if target.exists() and (target.samefile(fasta) or not is_track):
        raise UsageError(f"{out} is the input, or exists and is not a bigWig; name another file")
    with atomic_path(target) as temporary:
        temporary.touch()  # fail before the long work if the folder is closed
        lengths, starts, bases = _read_genome(fasta)
        counts = count_kmers(bases, k, workers)
        del bases
        if not counts.any():
            raise InputError(
                f"{fasta} has no {k} bases of A, C, G and T in a row, alternate haplotypes apart; "
                "give a reference genome"
            )
        scores = np.append(np.nan, 1 / np.arange(1, MAX_COUNT + 1))
        levels = {name: counts[start : start + lengths[name]] for name, start in starts.items()}
        write_runs(temporary, levels, scores, lengths)
    logger.info("wrote %s", out)


def _read_genome(fasta: StrPath) -> tuple[dict[str, int], dict[str, int], np.ndarray]:
    """All contigs' lengths; the starts of those that count; and their bases, parted by an unknown one."""
    lengths: dict[str, int] = {}
    starts: dict[str, int] = {}
    joined = bytearray()  # grows in place, where joining arrays would hold the genome twice
    for name, bases in read_sequences(fasta):
        lengths[name] = bases.size
        if (
            len(lengths) > MAX_CONTIGS
            or bases.size > MAX_CONTIG_LENGTH
            or len(joined) + bases.size > MAX_GENOME_LENGTH
        ):
            raise InputError(
                f"{fasta} passes a limit at {name}: {MAX_CONTIGS:,} contigs, {MAX_CONTIG_LENGTH:,} bases in "
                f"one, or {MAX_GENOME_LENGTH:,} in all; check that it is a reference genome"
            )
        if not _ALTERNATE.fullmatch(name):
            starts[name] = len(joined)
            joined += bases.data
            joined.append(UNKNOWN)
    if alternates := [name for name in lengths if name not in starts]:
        logger.info(
            "left out %d alternate haplotypes and patches, such as %s, which would make primary sequence "
            "look repeated; they get no scores",
            len(alternates),
            alternates[0],
        )
    return lengths, starts, np.frombuffer(joined, np.uint8)
