"""Where a CRAM's containers lie, and which hold a region (CRAM specification, sections 7 and 12)."""

import gzip
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from seqcna.formats.htslib import index_paths
from seqcna.reads.bgzf import DamageError
from seqcna.reads.cram.fields import Fields, UndecodableError

FILE_DEFINITION, MAJOR_VERSION = 26, 4  # its size, and the byte in it
UNPLACED, SEVERAL_CONTIGS = -1, -2
# Bytes of a container's header, which grows by up to 5 for each slice. Writers use one slice to a few.
USUAL_HEADER, MAX_HEADER = 128, 1 << 19
# Columns of the index, which has a row for each slice and contig.
_CONTIG, _START, _SPAN, _CONTAINER, _SLICE, _SLICE_SIZE = range(6)
# The end-of-file containers of CRAM 2.1 and 3 (section 9).
END_CONTAINERS = (
    bytes.fromhex("0b000000ffffffff0fe0454f460000000001000001000606010001000100"),
    bytes.fromhex("0f000000ffffffff0fe0454f4600000000010005bdd94f0001000606010001000100ee63014b"),
)

Regions = Sequence[tuple[int, int, int]]  # contig number, start and end


class Container(NamedTuple):
    offset: int
    body: int  # where its blocks begin
    end: int
    contig: int
    start: int  # 1-based
    span: int
    records: int


class CramFile:
    """An open CRAM that threads can share."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path, self._descriptor = path, file.fileno()
        self._size = os.fstat(self._descriptor).st_size
        self.has_checksums = self.read(0, FILE_DEFINITION)[MAJOR_VERSION] >= 3
        self.header_end = self._container(FILE_DEFINITION).end

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._descriptor, end - start, start)

    def body(self, container: Container) -> memoryview:
        """Its blocks. A file that has shrunk since its headers were read gives too few bytes."""
        content = np.empty(container.end - container.body, np.uint8).data
        return content[: os.preadv(self._descriptor, [content], container.body)]

    def containers(self, regions: Regions | None = None) -> list[Container]:
        """Those with records, in the file's order. With `regions`, those that may overlap one."""
        if regions is None:
            return self._walk(self.header_end)
        if (indexed := self._indexed(regions)) is not None:
            return indexed
        found = self._walk(self.header_end)
        places = np.array([(each.contig, each.start, each.span) for each in found], np.int64).reshape(-1, 3)
        return [each for each, is_wanted in zip(found, _overlap(places, regions), strict=True) if is_wanted]

    def _walk(self, offset: int) -> list[Container]:
        found = []
        while offset < self._size:
            found.append(self._container(offset))
            offset = found[-1].end
        return [each for each in found if each.records]

    def _indexed(self, regions: Regions) -> list[Container] | None:
        """None unless the index covers the whole file, and the headers that are read agree with it."""
        rows = read_index(self._path)
        if not rows.size:
            return None
        rows = rows[np.argsort(rows[:, _CONTAINER], kind="stable")]
        offsets, firsts = np.unique(rows[:, _CONTAINER], return_index=True)
        bodies = np.maximum.reduceat(rows[:, _SLICE] + rows[:, _SLICE_SIZE], firsts)
        if offsets[0] != self.header_end or (np.diff(offsets) - bodies[:-1] > USUAL_HEADER).any():
            return None
        is_wanted = np.logical_or.reduceat(_overlap(rows, regions), firsts)
        starts = np.minimum.reduceat(rows[:, _START], firsts)
        found, last = [], offsets.size - 1
        with suppress(DamageError):
            for number in sorted({0, last, *np.flatnonzero(is_wanted)}):
                container = self._container(int(offsets[number]))
                listed = rows[firsts[number], _CONTIG], starts[number]
                is_moved = container.contig >= 0 and (container.contig, container.start) != listed
                if is_moved or container.end - container.body != bodies[number]:
                    return None
                found += [container] if is_wanted[number] else []
            return None if self._walk(container.end) else found
        return None

    def _container(self, offset: int) -> Container:
        for size in (USUAL_HEADER, MAX_HEADER):
            with suppress(UndecodableError):
                return self._parsed(offset, Fields(self.read(offset, offset + size)))
        raise DamageError("a container has impossible fields")

    def _parsed(self, offset: int, fields: Fields) -> Container:
        size = fields.fixed()
        contig, start, span, records = (fields.integer() for _ in range(4))
        _counter, _bases = fields.integer(self.has_checksums), fields.integer(True)
        _blocks, _slices = fields.integer(), fields.integers()
        if self.has_checksums and zlib.crc32(fields.data[: fields.at]) != fields.fixed():
            raise DamageError("a container fails its checksum")
        if (body := offset + fields.at) + size > self._size:
            raise DamageError("it ends inside a container")
        return Container(offset, body, body + size, contig, start, span, records)


def _overlap(places: np.ndarray, regions: Regions) -> np.ndarray:
    """Which rows of contig, 1-based start and span may hold a record in one of the regions."""
    wanted = np.array(sorted(regions), np.int64).reshape(-1, 3)
    # As one number, a contig and a position sort as the regions do.
    firsts = (wanted[:, 0] << 33) + wanted[:, 1]
    reached = np.append(np.iinfo(np.int64).min, np.maximum.accumulate((wanted[:, 0] << 33) + wanted[:, 2]))
    starts = (places[:, _CONTIG] << 33) + np.maximum(places[:, _START] - 1, 0)
    is_inside = reached[np.searchsorted(firsts, starts + np.maximum(places[:, _SPAN], 1))] > starts
    return is_inside | (places[:, _CONTIG] == SEVERAL_CONTIGS)


def read_index(path: Path) -> np.ndarray:
    """The rows of a CRAM's index; none without a readable one."""
    for index in index_paths(path, ".crai"):
        with suppress(OSError, EOFError, ValueError, OverflowError, zlib.error):
            rows = np.array(gzip.decompress(index.read_bytes()).split(), np.int64).reshape(-1, 6)
            if (rows[:, _CONTAINER:] >= 0).all():
                return rows
    return np.zeros((0, 6), np.int64)


def indexed_size(path: Path) -> int:
    """Where the last slice ends according to the index. Containers can be lost without another trace."""
    return int(read_index(path)[:, _CONTAINER:].sum(axis=1).max(initial=0))


def indexed_records(path: Path) -> int:
    """About how many reads are aligned. The index counts none, so a middle container stands for all."""
    rows = read_index(path)
    rows = rows[rows[:, _CONTIG] >= 0]
    if not rows.size:
        return 0
    contig, start = rows[len(rows) // 2, [_CONTIG, _START]].tolist()
    with suppress(DamageError), path.open("rb") as file:
        found = CramFile(path, file).containers([(contig, start - 1, start)])
        return max((each.records for each in found), default=0) * np.unique(rows[:, _CONTAINER]).size
    return 0
