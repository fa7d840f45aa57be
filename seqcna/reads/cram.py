"""CRAM files, decoded by htslib into the same stream of records as a BAM gives.

Bases and their qualities are decoded only for alleles, and only with the reference that the user gives.
The rest needs no reference, so none is ever looked for.
The decoder is a child process, because htslib's converter takes over a process's output streams.
"""

import gzip
import os
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from seqcna.formats.htslib import index_paths, local_name, open_quietly
from seqcna.reads import bgzf
from seqcna.reads.bam import Stream, reporting_damage, split_records
from seqcna.reads.bgzf import DamageError
from seqcna.reads.header import Header, make_header
from seqcna.support.progress import progress

MAGIC = b"CRAM"
# The ends of the end-of-file containers of CRAM 2.1 and 3 (CRAM specification, section 9).
END_MARKERS = (
    bytes.fromhex("e0454f460000000001000001000606010001000100"),
    bytes.fromhex("e0454f4600000000010005bdd94f0001000606010001000100ee63014b"),
)
FILE_DEFINITION = 26  # bytes
MAX_SLICES = 100_000  # in one container; writers use one to a few
REQUIRED_FIELDS = 0x9FF  # all but SEQ and QUAL
BASE_FIELDS = 0x600
_DECODER = "import sys, pysam; pysam.view(*sys.argv[1:], catch_stdout=False)"


def read_header(path: Path) -> Header:
    local_name(path)  # here its refusal is not mistaken for damage
    with reporting_damage(path):
        with path.open("rb") as file:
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


def read_records(path: Path, threads: int, reference: Path | None = None) -> Stream:
    """With bases, if given a `reference` from `decoding_reference`."""
    command = [sys.executable, "-P", "-c", _DECODER, "-u", "--no-PG", "-o", "/dev/stdout"]
    command += ["-@", str(min(threads, bgzf.MAX_THREADS) if threads > 1 else 0)]
    command += [
        "--input-fmt-option",
        f"required_fields={REQUIRED_FIELDS | (BASE_FIELDS if reference else 0)}",
    ]
    command += ["-T", str(reference)] if reference else []
    command += ["--input-fmt-option", "decode_md=0", local_name(path)]
    with reporting_damage(path):
        expected, found = _stored_records(path), 0
        with progress(f"Counting {path.name}", expected) as advance, _output_of(command) as decoded:
            for data, offsets in split_records(bgzf.inflate(decoded)):
                found += offsets.size
                advance(offsets.size)
                yield data, offsets
        # On threads, htslib takes some errors for the end of the file and reports success.
        if found != expected:
            raise DamageError(f"only {found:,} of its {expected:,} records can be decoded")


@contextmanager
def _output_of(command: list[str]) -> Iterator[IO[bytes]]:
    quiet, offline = subprocess.DEVNULL, os.environ | {"REF_PATH": os.devnull}
    with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, env=offline) as decoder:
        assert decoder.stdout is not None
        try:
            yield decoder.stdout
            if decoder.wait():
                raise DamageError("a container cannot be decoded")
        finally:
            decoder.kill()


def _stored_records(path: Path) -> int:
    """The sum of the record counts in the container headers (CRAM specification, section 7)."""
    records, size = 0, path.stat().st_size
    with path.open("rb") as file:
        is_version_3 = file.read(FILE_DEFINITION)[len(MAGIC)] >= 3
        while (start := file.tell()) < size:
            body = int.from_bytes(file.read(4), "little")
            _contig, _position, _span, count = (_integer(file) for _ in range(4))
            _counter, _bases, _blocks = _integer(file, is_version_3), _integer(file, True), _integer(file)
            if (slices := _integer(file)) > min(body, MAX_SLICES):
                raise DamageError("a container has impossible fields")
            for _ in range(slices):
                _integer(file)
            if is_version_3:
                header_size = file.tell() - start
                file.seek(start)
                if zlib.crc32(file.read(header_size)) != int.from_bytes(file.read(4), "little"):
                    raise DamageError("a container fails its checksum")
            records += count
            if file.seek(body, os.SEEK_CUR) > size:
                raise DamageError("it ends inside a container")
    return records


def _integer(file: IO[bytes], is_long: bool = False) -> int:
    """ITF-8 or LTF-8, unsigned: the first byte's leading ones say how many bytes follow."""
    first = int.from_bytes(file.read(1))
    following = 8 - (first ^ 0xFF).bit_length()
    if following >= 4 and not is_long:  # the fifth byte gives only its lower half
        return ((first & 15) << 24 | int.from_bytes(file.read(3))) << 4 | int.from_bytes(file.read(1)) & 15
    return (first & 0xFF >> following) << 8 * following | int.from_bytes(file.read(following))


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
