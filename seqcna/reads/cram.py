"""CRAM files, decoded by htslib into the same stream of records as a BAM gives.

Only positions, flags and CIGARs are decoded. They need no reference, so none is ever looked for.
The decoder is a child process, because htslib's converter takes over a process's output streams.
"""

import gzip
import os
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from seqcna.reads import bgzf
from seqcna.reads.bam import Records, reporting_damage, split_records
from seqcna.reads.bgzf import DamageError
from seqcna.reads.header import Header, make_header
from seqcna.reads.htslib import index_paths, local_name, open_quietly
from seqcna.support.progress import progress

MAGIC = b"CRAM"
# The ends of the end-of-file containers of CRAM 2.1 and 3 (CRAM specification, section 9).
END_MARKERS = (
    bytes.fromhex("e0454f460000000001000001000606010001000100"),
    bytes.fromhex("e0454f4600000000010005bdd94f0001000606010001000100ee63014b"),
)
REQUIRED_FIELDS = 0x1FE  # FLAG, RNAME, POS, MAPQ, CIGAR, RNEXT, PNEXT and TLEN
_DECODER = "import sys, pysam; pysam.view(*sys.argv[1:], catch_stdout=False)"


def read_header(path: Path) -> Header:
    name = local_name(path)
    with reporting_damage(path):
        with Path(name).open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 64, 0))
            if not file.read().endswith(END_MARKERS):
                raise DamageError("its end-of-file marker is missing")
        if _indexed_size(path) > size:
            raise DamageError("it is shorter than its index says (if it was rewritten, run samtools index)")
        try:
            with open_quietly(path) as cram:
                text, contigs = str(cram.header), list(zip(cram.references, cram.lengths, strict=True))
        except (OSError, ValueError) as error:
            raise DamageError("its header cannot be read") from error
    return make_header(path, text, contigs)


def read_records(path: Path, threads: int) -> Iterator[Records]:
    command = [sys.executable, "-P", "-c", _DECODER, "-u", "--no-PG", "-o", "/dev/stdout"]
    command += ["-@", str(min(threads, bgzf.MAX_THREADS) if threads > 1 else 0)]
    command += ["--input-fmt-option", f"required_fields={REQUIRED_FIELDS}"]
    command += ["--input-fmt-option", "decode_md=0", local_name(path)]
    with (
        reporting_damage(path),
        progress(f"Counting {path.name}", 1) as advance,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"REF_PATH": os.devnull},
        ) as decoder,
    ):
        assert decoder.stdout is not None
        try:
            yield from split_records(bgzf.inflate(decoder.stdout))
            if decoder.wait():
                raise DamageError("a container cannot be decoded")
        finally:
            decoder.kill()
        advance(1)


def _indexed_size(path: Path) -> int:
    """Where the last slice ends according to the index; 0 without a readable one.

    Whole containers can be lost without a trace in the CRAM itself.
    """
    for index in index_paths(path, ".crai"):
        try:
            with gzip.open(index) as lines:  # the last columns: container offset, slice offset, slice size
                return max((sum(map(int, line.split()[3:6])) for line in lines), default=0)
        except (OSError, EOFError, ValueError, zlib.error):
            continue
    return 0
