"""Parts of a sorted BAM, found through its index and vouched for by the records themselves.

The index only suggests where to start. A part counts as read once the records, all in order and in blocks
with good checksums, have led from before its start to beyond its end. The index's own ends are never used.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from seqcna.reads import bgzf
from seqcna.reads.bam import Records, Stream, split_header, whole_records
from seqcna.reads.bam_index import CONTIG_SHIFT, BamIndex, read_index
from seqcna.reads.bgzf import DamageError

Span = tuple[int, int, int]  # a contig's number, a start and an end

NOWHERE = 0x7FFFFFFF << CONTIG_SHIFT  # the place of the reads without one, which come last
BLOCKS = 4  # inflated at a time in a short part; more would overshoot its end
LONG_PART = 1_000_000  # bases, from which large batches and threads pay
MOST_STEPS_BACK = 4  # a true index needs one, where no read reaches the start of a part


class Batch(NamedTuple):
    """As `Records`, with the place of each."""

    data: np.ndarray
    offsets: np.ndarray
    places: np.ndarray


class IndexMismatchError(Exception):
    """The file is not as its index says. Reading it from start to end shows whether it is damaged."""


def read_spans(path: Path, spans: Sequence[Span], threads: int) -> Stream:
    """Each record that overlaps any of the sorted, disjoint `spans`, once; and a few before each."""
    if (index := read_index(path)) is None:
        raise IndexMismatchError("it cannot be read")
    try:
        with path.open("rb") as file:
            if len(split_header(bgzf.inflate_singly(file))[1]) != index.contigs:
                raise DamageError("they have different contigs")
            _require_end(file, index)
            done = -1
            for contig, start, end in spans:
                first, last = ((contig << CONTIG_SHIFT) + position for position in (start, end))
                with closing(_from(file, index, first, threads if end - start > LONG_PART else 0)) as batches:
                    ending = yield from _between(batches, done, last)
                _require_whole(file, index, last, ending)
                done = last
    except DamageError as error:
        raise IndexMismatchError(str(error)) from error


def _require_end(file: IO[bytes], index: BamIndex) -> None:
    """Any edit moves the last read, and reads that were added after it are in no part."""
    if not index.offsets.size:
        raise DamageError("the index lists no read")
    with closing(_batches(file, index.contigs, index.end, 0)) as batches:
        following = next(batches, None)
    if following is None and index.unplaced:
        raise DamageError("the file ends early")
    if following is not None and (following.places[0] < NOWHERE or index.unplaced == 0):
        raise DamageError("the file goes on after the last read of the index")
    # An offset beyond the file's end also has nothing after it.
    _seek(file, index.end)
    if next(bgzf.inflate_singly(file), None) is None:
        raise DamageError("the file ends early")


def _require_whole(file: IO[bytes], index: BamIndex, last: int, ending: int) -> None:
    """Of a part that the record at `ending` has just closed.

    Blocks that were moved away leave a gap between records that are in order. But then that record comes
    sooner than the index says, or the index's next entry no longer points at a record.
    """
    if index.offsets[max(_entry(index, ending), 0)] > file.tell() * bgzf.MAX_BLOCK:
        raise DamageError("reads come sooner than the index says")
    if (entry := index.places.searchsorted(last)) < index.offsets.size:
        with closing(_batches(file, index.contigs, int(index.offsets[entry]), 0)) as batches:
            if next(batches, None) is None:
                raise DamageError("the index points past the reads")


def _entry(index: BamIndex, place: int) -> int:
    """The last one at or before a place; -1 if there is none."""
    return int(index.places.searchsorted(place, "right")) - 1


def _between(batches: Iterator[Batch], first: int, last: int) -> Generator[Records, None, int]:
    """Returns the place of the record that follows."""
    for data, offsets, places in batches:
        low, high = places.searchsorted([first, last])
        if low < high:
            yield data, offsets[low:high]
        if high < places.size:
            return int(places[high])
    return NOWHERE


def _from(file: IO[bytes], index: BamIndex, place: int, threads: int) -> Generator[Batch, None, None]:
    """The records from one that lies before `place`, or else from the first of the file."""
    entry = _entry(index, place)
    for _ in range(MOST_STEPS_BACK):
        is_first = entry < 0 or index.offsets[entry] == index.offsets[0]
        offset = None if is_first else int(index.offsets[entry])
        with closing(_batches(file, index.contigs, offset, threads)) as batches:
            if (batch := next(batches, None)) is None:
                break
            if is_first or batch.places[0] < place:
                yield batch
                yield from batches
                return
        entry = int(index.offsets.searchsorted(index.offsets[entry])) - 1
    raise DamageError("the index points past the reads")


def _batches(file: IO[bytes], contigs: int, offset: int | None, threads: int) -> Generator[Batch, None, None]:
    """Records that are in order, from a virtual offset or else from the header's end.

    With 0 `threads`, only a few blocks are inflated at a time.
    """
    skipped = _seek(file, offset or 0)
    with closing(bgzf.inflate(file, threads) if threads else _few_blocks(file)) as pieces:
        if offset is None:
            first = np.frombuffer(split_header(pieces)[2], np.uint8)
        elif (first := next(pieces, np.zeros(0, np.uint8))).size < skipped:
            raise DamageError("the index points outside a block")
        latest = -1
        for data, offsets in whole_records(chain([first[skipped:]], pieces), contigs):
            if offsets.size:
                places = _places(data, offsets)
                if places[0] < latest or (places[1:] < places[:-1]).any():
                    raise DamageError("the reads are not in order")
                latest = places[-1]
                yield Batch(data, offsets, places)


def _seek(file: IO[bytes], offset: int) -> int:
    """Go to a virtual offset's block, and give the inflated bytes to skip."""
    block, skipped = divmod(offset, bgzf.MAX_BLOCK)
    file.seek(block)
    return skipped


def _few_blocks(file: IO[bytes]) -> Generator[np.ndarray, None, None]:
    """The first comes alone, since it often answers the question."""
    blocks, count = bgzf.inflate_singly(file), 1
    while group := list(islice(blocks, count)):
        yield np.frombuffer(bytearray().join(group), np.uint8)
        count = BLOCKS


def _places(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    from seqcna.reads.records import CONTIG, POSITION  # numba is slow to import

    numbers = np.ndarray(data.size - 3, "<i4", data, strides=1)  # one that starts at every byte
    contigs, positions = numbers[offsets + CONTIG].astype(np.int64), numbers[offsets + POSITION]
    return np.where(contigs < 0, NOWHERE, (contigs << CONTIG_SHIFT) + np.maximum(positions, 0))
