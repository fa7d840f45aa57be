"""The sites of a BCF (VCF 4.4, section 6.3), read without its samples, to choose what htslib must decode."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqcna.formats import text
from seqcna.formats.byte_blocks import Window
from seqcna.formats.vcf_records import base_at
from seqcna.support.kernels import kernel

_MAGIC_SIZE = 5  # bytes, as are all sizes here
_LENGTHS, _CHROM, _POS, _ALLELE_COUNT, _ID = 8, 8, 12, 26, 32  # the size of two lengths; offsets in a record
_MAX_SIZE = 1 << 28  # of a record or a header
_CHARACTERS, _LONG = 7, 15  # a value's type; the count that says that an integer follows with the real one


class BcfSites(NamedTuple):
    """`contigs` are the header's numbers; `names` has each ID's start and size in `data`."""

    data: np.ndarray
    contigs: np.ndarray
    positions: np.ndarray
    names: np.ndarray
    bases: np.ndarray


def selected_files(
    path: Path, select: Callable[[BcfSites], np.ndarray], alleles: int, length: int
) -> Iterator[bytes]:
    """Uncompressed BCFs of about `length` bytes, which between them hold the selected records."""
    with closing(Window(path, length)) as window:
        with text.explained(path):
            header = window.stream.read(_MAGIC_SIZE + 4)
            header += window.stream.read(min(int.from_bytes(header[_MAGIC_SIZE:], "little"), _MAX_SIZE))
        kept = bytearray()
        while list(window.fill()):
            data = np.frombuffer(window.buffer, np.uint8, window.size)
            edges = _record_edges(data)
            count = len(edges[1:])
            numbers, bases = np.empty((count, 4), np.int64), np.zeros((count, alleles), np.uint8)
            if not edges.size or not _read_sites(data, edges, numbers, bases):
                raise text.damaged(path, "a record's lengths do not fit")
            if count:
                sites = BcfSites(data, numbers[:, 0], numbers[:, 1], numbers[:, 2:], bases)
                for row in np.flatnonzero(select(sites)):
                    kept += data[edges[row] : edges[row + 1]].data
            if len(kept) >= length:
                yield header + kept
                kept.clear()
            window.drop(int(edges[-1]))
        if window.size:
            raise text.damaged(path, "it ends inside a record")
        yield header + kept


@kernel
def _unsigned(data: np.ndarray, at: int, size: int) -> int:
    value = 0
    for byte in range(size):
        value += data[at + byte] * (1 << 8 * byte)
    return value


@kernel
def _record_edges(data: np.ndarray) -> np.ndarray:
    """The start of each whole record, and the end of the last. Empty if a length is impossible."""
    edges, count, at = np.empty(len(data) // _ID + 1, np.int64), 0, 0
    edges[0] = 0
    while at + _LENGTHS <= len(data):
        shared = _LENGTHS + _unsigned(data, at, 4)
        size = shared + _unsigned(data, at + 4, 4)
        if shared <= _ID or size > _MAX_SIZE:
            return edges[:0]
        if at + size > len(data):
            break
        count, at = count + 1, at + size
        edges[count] = at
    return edges[: count + 1]


@kernel
def _string(data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """The start and the end of a typed string. The end lies past `stop` if there is none."""
    if at >= stop:
        return at, stop + 1
    size, kind, at = _unsigned(data, at, 1) >> 4, data[at] & 15, at + 1
    if size == _LONG:
        if at >= stop or not 1 <= data[at] & 15 <= 3:
            return at, stop + 1
        width = 1 << ((data[at] & 15) - 1)
        if at + 1 + width > stop:
            return at, stop + 1
        size, at = _unsigned(data, at + 1, width), at + 1 + width
    return at, (at + size if kind == _CHARACTERS or not size else stop + 1)


@kernel
def _read_sites(data: np.ndarray, edges: np.ndarray, numbers: np.ndarray, bases: np.ndarray) -> bool:
    """`numbers` gets the contig, the position from 1, and the ID's start and size. False at damage."""
    for row in range(len(numbers)):
        at = edges[row]
        stop = at + _LENGTHS + _unsigned(data, at, 4)
        start, end = _string(data, at + _ID, stop)
        numbers[row, 0] = _unsigned(data, at + _CHROM, 4)
        numbers[row, 1] = (_unsigned(data, at + _POS, 4) + 1) & 0xFFFFFFFF
        numbers[row, 2], numbers[row, 3] = start, end - start
        for allele in range(min(_unsigned(data, at + _ALLELE_COUNT, 2), bases.shape[1])):
            start, end = _string(data, end, stop)
            if end <= stop:
                bases[row, allele] = base_at(data, start, end)
        if end > stop:
            return False
    return True
