"""BGZF, the blocked gzip around a BAM (SAM specification, section 4.1), inflated on threads."""

import struct
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import IO

import deflate
import numpy as np

from seqcna.formats.file_types import BGZF_END
from seqcna.support.threads import ordered_map

GZIP_WITH_EXTRA_FIELD = BGZF_END[:4]
_USUAL_HEADER, _USUAL_EXTRA = struct.Struct("<4s6x6sH"), BGZF_END[10:16]  # the size is the only field
MAX_BLOCK = 1 << 16  # bytes, deflated or inflated
BATCH = 1 << 22  # inflated bytes a task; smaller ones cost more in hand-overs
LONE_BATCH = 1 << 18  # without threads, a batch is still in the core's own cache when its records are read
READ_SIZE = 1 << 18
MAX_THREADS = 16  # one thread walks the records, and cannot keep up with more

Block = tuple[memoryview, int]  # a gzip member and its inflated size


class DamageError(Exception):
    """The bytes break the format. The caller knows the file's name and the remedy."""


def inflate(
    file: IO[bytes], threads: int = 1, advance: Callable[[float], None] = lambda size: None
) -> Generator[np.ndarray, None, None]:
    """The file's content in order, in pieces of bounded size, with every CRC-32 and length verified.

    A piece is overwritten once the next is asked for: fresh memory would cost a page fault every 4 kB.
    """
    spare: deque[np.ndarray] = deque()
    size = BATCH if threads > 1 else min(BATCH, LONE_BATCH)
    tasks = (
        (blocks, spare.pop() if spare else np.empty(size + MAX_BLOCK, np.uint8))
        for blocks in _batches(file, size, advance)
    )
    filled = ordered_map(_inflate_batch, tasks, min(threads, MAX_THREADS))
    with closing(filled):  # type: ignore[type-var]
        for buffer, length in filled:
            yield buffer[:length]
            spare.append(buffer)


def inflate_singly(file: IO[bytes]) -> Iterator[bytearray]:
    """One block at a time, for callers that stop early."""
    return map(_inflate_block, _blocks(file, lambda size: None))


def _inflate_block(block: Block) -> bytearray:
    member, size = block
    if member == BGZF_END:
        return bytearray()
    try:
        # Releases the GIL, and checks the CRC-32 and the length. A size of 0 would mean "unknown".
        return deflate.gzip_decompress(member, size or 1)
    except (deflate.DeflateError, ValueError) as error:
        raise DamageError("a compressed block fails its checksum") from error


def _inflate_batch(task: tuple[list[Block], np.ndarray]) -> tuple[np.ndarray, int]:
    blocks, buffer = task
    view, filled = buffer.data, 0
    for block in blocks:
        content = _inflate_block(block)
        if len(content) != block[1]:
            raise DamageError("a compressed block has the wrong length")
        view[filled : filled + len(content)] = content
        filled += len(content)
    return buffer, filled


def _batches(file: IO[bytes], size: int, advance: Callable[[float], None]) -> Iterator[list[Block]]:
    batch, total = [], 0
    for block in _blocks(file, advance):
        batch.append(block)
        total += max(block[1], len(block[0]))
        if total >= size:
            yield batch
            batch, total = [], 0
    yield batch


def _blocks(file: IO[bytes], advance: Callable[[float], None]) -> Iterator[Block]:
    rest = b""
    while chunk := file.read(READ_SIZE):
        advance(len(chunk))
        data, start = rest + chunk, 0
        view = memoryview(data)
        while (end := _block_end(data, start)) is not None:
            size = int.from_bytes(data[end - 4 : end], "little")
            if size > MAX_BLOCK:
                raise DamageError("a compressed block has the wrong length")
            yield view[start:end], size
            start = end
        rest = data[start:]
    if rest:
        raise DamageError("it ends inside a compressed block")


def _block_end(data: bytes, start: int) -> int | None:
    """Where the block at `start` ends, or None if `data` does not hold all of it."""
    if start + len(BGZF_END) > len(data):
        return None
    magic, extra, value = _USUAL_HEADER.unpack_from(data, start)
    if magic == GZIP_WITH_EXTRA_FIELD and extra == _USUAL_EXTRA and value >= len(BGZF_END) - 1:
        return start + value + 1 if start + value < len(data) else None
    extra_size = int.from_bytes(extra[:2], "little")
    if magic != GZIP_WITH_EXTRA_FIELD:
        raise DamageError("a compressed block has no header")
    field, extra_end = start + 12, start + 12 + extra_size
    if extra_end > len(data):
        return None
    while field + 6 <= extra_end:
        name, field_size, value = struct.unpack_from("<2sHH", data, field)
        end = start + value + 1
        if name == b"BC" and field_size == 2 and end >= extra_end + 8:
            return end if end <= len(data) else None
        field += 4 + field_size
    raise DamageError("a compressed block does not give its size")
