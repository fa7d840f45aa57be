"""A BAM's index, BAI or CSI (SAM specification, section 5; CSIv1), as places at which reading may start."""

import gzip
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqcna.formats.htslib import index_paths

TILE_SHIFT, BAI_DEPTH = 14, 5  # a BAI's finest bins have 2^14 bases, and five levels lie above them
# A place is a contig's number and a position in one integer, which sorts as a sorted BAM does.
CONTIG_SHIFT = 32


@dataclass(frozen=True, eq=False)
class BamIndex:
    """No read that reaches one of `places` lies before its virtual offset in `offsets`. Both rise.

    `end` is the virtual offset after the last read with a place. `placed` counts those reads, and `unplaced`
    the others. Both are optional in the format.
    """

    contigs: int
    places: np.ndarray
    offsets: np.ndarray
    end: int
    placed: int
    unplaced: int | None


def read_index(path: Path) -> BamIndex | None:
    """Of the indexes beside a BAM, the newest that can be read."""
    indexes = index_paths(path, ".bai", ".csi")
    for index in sorted(indexes, key=lambda each: -each.stat().st_mtime):
        try:
            content = index.read_bytes()
            return _parsed(content if content.startswith(b"BAI\1") else gzip.decompress(content))
        except (OSError, EOFError, ValueError, IndexError, OverflowError, struct.error, zlib.error):
            continue
    return None


def _parsed(content: bytes) -> BamIndex:
    is_csi = content.startswith(b"CSI\1")
    shift, depth, extra = struct.unpack_from("<3I", content, 4) if is_csi else (TILE_SHIFT, BAI_DEPTH, 0)
    if not content.startswith((b"BAI\1", b"CSI\1")) or shift + 3 * depth > 62:
        raise ValueError("not an index")
    body = memoryview(content)[16 + extra if is_csi else 4 :]
    words = body[: len(body) // 4 * 4].cast("I")
    array = np.asarray(words)
    levels = (8 ** np.arange(depth + 2) - 1) // 7  # the first bin of each
    places, offsets = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    at, end, placed, header = 1, 0, 0, 4 if is_csi else 2
    for contig in range(words[0]):
        bins, at = _bins(words, at, header)
        is_summary = array[bins] > levels[-1]  # its second "chunk" counts the mapped and the unmapped reads
        placed += int(_numbers(array, bins[is_summary][:, None] + header + np.array([4, 6])).sum())
        bins = bins[~is_summary & (array[bins + header - 1] > 0)]
        last_ends = bins + header + 4 * array[bins + header - 1].astype(np.int64) - 2
        end = max(end, int(_numbers(array, last_ends).max(initial=0)))
        if is_csi:
            level = levels.searchsorted(array[bins], "right") - 1
            starts = (array[bins] - levels[level]) << (shift + 3 * (depth - level))
            own = _numbers(array, bins + 1)
        else:
            tiles = np.arange(min(words[at], len(words)))
            starts, own = tiles << shift, _numbers(array, at + 1 + 2 * tiles)
            at += 1 + 2 * words[at]
        places.append((contig << CONTIG_SHIFT) + starts[own > 0])
        offsets.append(own[own > 0])
    all_places, all_offsets = np.concatenate(places), np.concatenate(offsets)
    order = np.lexsort((all_offsets, all_places))
    unplaced = int(_numbers(array, np.array(at))) if at + 2 <= len(words) else None
    rising = np.minimum.accumulate(all_offsets[order][::-1])[::-1]
    return BamIndex(words[0], all_places[order], rising, end, placed, unplaced)


def _bins(words: memoryview, at: int, header: int) -> tuple[np.ndarray, int]:
    """The word at which each bin of a contig starts, and that after the last. A chunk has four words."""
    starts, count, at = [], words[at], at + 1
    for _ in range(count):
        starts.append(at)
        at += header + 4 * words[at + header - 1]
    return np.array(starts, np.int64), at


def _numbers(words: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Of 64 bits, which need not be aligned."""
    return words[at].astype(np.int64) | words[at + 1].astype(np.int64) << 32
