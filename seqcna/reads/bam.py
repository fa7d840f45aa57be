"""BAM files as a stream of records, from start to end. That needs no index, and any order works."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

import numpy as np

from seqcna.formats.file_types import BAM_MAGIC, BGZF_END
from seqcna.model import InputError
from seqcna.model.genome import MAX_CONTIGS
from seqcna.reads import bgzf
from seqcna.reads.bam_index import read_index
from seqcna.reads.bgzf import DamageError
from seqcna.reads.header import Header, make_header
from seqcna.support.progress import progress

MAX_HEADER = 1 << 28  # bytes

# Inflated bytes, and the offset of each whole record in them. The next batch may overwrite the bytes.
Records = tuple[np.ndarray, np.ndarray]
Stream = Generator[Records, None, None]


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except DamageError as error:
        raise InputError(
            f"{path} is damaged or truncated: {error}. Lost reads would look like deletions; "
            "copy or make the file again"
        ) from error


def read_header(path: Path) -> Header:
    with reporting_damage(path), path.open("rb") as file:
        text, contigs, _ = split_header(bgzf.inflate_singly(file))
        file.seek(-len(BGZF_END), os.SEEK_END)
        if file.read() != BGZF_END:
            raise DamageError("its end-of-file marker is missing")
    return make_header(path, text, contigs)


def read_records(path: Path, threads: int) -> Stream:
    found = 0
    with (
        reporting_damage(path),
        path.open("rb") as file,
        progress(f"Counting {path.name}", path.stat().st_size) as advance,
        closing(bgzf.inflate(file, threads, advance)) as pieces,
    ):
        for data, offsets in split_records(pieces):
            found += offsets.size
            yield data, offsets
    # Blocks that hold whole records can be lost without a trace in the BAM itself.
    if (index := read_index(path)) and (indexed := index.placed + (index.unplaced or 0)) > found:
        raise InputError(
            f"{path} holds {found:,} records but its index lists {indexed:,}. If the BAM was rewritten on "
            "purpose, run samtools index on it; otherwise it has lost reads, so copy or make it again"
        )


def split_header(
    pieces: Iterator[np.ndarray | bytearray],
) -> tuple[str, list[tuple[str, int]], bytearray]:
    """Take the header's text and contigs from `pieces`; also give the bytes that were taken beyond it."""
    buffer, at = bytearray(), 0

    def take(size: int) -> bytearray:
        nonlocal at
        at += size
        if at > MAX_HEADER:
            raise DamageError(f"its header claims more than the limit of {MAX_HEADER >> 20} MB")
        while len(buffer) < at:
            if (piece := next(pieces, None)) is None:
                raise DamageError("it ends inside its header")
            buffer.extend(bytes(piece))
        return buffer[at - size : at]

    def number() -> int:
        return int.from_bytes(take(4), "little")

    if take(4) != BAM_MAGIC:
        raise DamageError("it does not begin with a BAM header")
    text = take(number()).decode(errors="replace")
    if (count := number()) > MAX_CONTIGS:
        raise DamageError(f"its header claims more than the limit of {MAX_CONTIGS:,} contigs")
    contigs = [(take(number()).rstrip(b"\0").decode(errors="replace"), number()) for _ in range(count)]
    return text, contigs, buffer[at:]


def split_records(pieces: Iterator[np.ndarray]) -> Iterator[Records]:
    """Cut an inflated BAM, which comes in pieces of any size, into batches of checked records."""
    _, contigs, beyond = split_header(pieces)
    yield from whole_records(chain([np.frombuffer(beyond, np.uint8)], pieces), len(contigs))


def whole_records(pieces: Iterator[np.ndarray], contigs: int) -> Iterator[Records]:
    """As `split_records`, from the start of any record. Only records that span pieces are copied."""
    from seqcna.reads.records import MIN_RECORD, find_records  # numba is slow to import

    def checked(data: np.ndarray) -> tuple[np.ndarray, int]:
        offsets = np.empty(data.size // MIN_RECORD, np.int64)
        found, end = find_records(data, contigs, offsets)
        if found < 0:
            raise DamageError("a record has impossible fields")
        return offsets[:found], end

    held = bytearray()  # the start of an unfinished record
    for piece in pieces:
        while held and piece.size:
            # The size field is trusted only after the fixed fields have been checked.
            wanted = MIN_RECORD if len(held) < MIN_RECORD else 4 + int.from_bytes(held[:4], "little")
            taken, piece = np.split(piece, [wanted - len(held)])
            held += taken.data
            offsets, end = checked(np.frombuffer(held, np.uint8))
            if end:
                yield np.frombuffer(held, np.uint8), offsets
                held = bytearray()
        if piece.size:
            offsets, end = checked(piece)
            yield piece, offsets
            held = bytearray(piece[end:])
    if held:
        raise DamageError("it ends inside a record")
