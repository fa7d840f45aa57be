"""A track of bins or of runs as bigWig (Kent et al. 2010, Bioinformatics 26:2204).

Not written with pyBigWig, for two reasons. It adds a sixth to the CPU time of `seqcna mappability -k 36` on a
human chromosome (nothing at -k 100). And if the disk fills while entries are added, version 0.3.30 corrupts
its memory and aborts the process, so that no reading back can catch the failure.
"""

import struct
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import deflate
import numpy as np

from seqcna.model import Track
from seqcna.support.progress import progress

_MAGIC, _CONTIG_TREE_MAGIC, _INDEX_MAGIC = 0x888FFC26, 0x78CA8C91, 0x2468ACE0
_VERSION = 4
_HEADER = struct.Struct("<IHHQQQHHQQIQ")
_ZOOM_HEADER = struct.Struct("<IIQQ")
_SUMMARY = struct.Struct("<Qdddd")
_SECTION = struct.Struct("<IIIIIBBH")
_BED_GRAPH, _VARIABLE_STEP, _FIXED_STEP = 1, 2, 3
_ZOOM_RECORD = np.dtype(
    [(name, "<u4") for name in ("contig", "start", "end", "bases")]
    + [(name, "<f4") for name in ("min", "max", "sum", "squares")]
)
_BINS_PER_BLOCK, _RECORDS_PER_BLOCK = 4096, 1024
_MAX_BLOCK_BYTES = _SECTION.size + 8 * _BINS_PER_BLOCK
_NODE_WIDTH = 256
_FIRST_ZOOM, _ZOOM_STEP, _MAX_ZOOMS = 16, 4, 10
_MAX_ZOOM_WIDTH = 1 << 30  # bases; the targets of a small panel lie far apart
_RUN_ZOOM, _RUN_CHUNK = 1 << 11, 1 << 22  # bases; a chunk holds whole zoom windows

Block = tuple[int, int, int, bytes]  # contig number, start, end, contents
Piece = tuple[Iterator[Block], np.ndarray]  # a stretch of a contig: its blocks and its finest zoom records


def write_bigwig(path: Path, track: Track, lengths: Mapping[str, int]) -> None:
    """Bins that are not finite are left out. The last bin of a contig is cut at its end."""
    width = min(track.bin_size * _FIRST_ZOOM, _MAX_ZOOM_WIDTH)

    def on_targets(contig: int, name: str) -> Iterator[Piece]:
        if track.spans is None or name not in track.values:
            return
        values = np.asarray(track.values[name], "<f4")
        starts, ends = np.minimum(track.spans[name], lengths[name]).astype("<u4").T
        if (kept := np.isfinite(values) & (starts < ends)).any():
            rows = starts[kept], ends[kept], values[kept]
            yield _run_sections(contig, *rows), _summarise_bins(contig, *rows, width)

    def on_grid(contig: int, name: str) -> Iterator[Piece]:
        values = np.asarray(track.values.get(name, ()), "<f4")[: -(-lengths[name] // track.bin_size)]
        bins = np.flatnonzero(np.isfinite(values))
        if bins.size:
            starts, values = (bins * track.bin_size).astype("<u4"), values[bins]
            ends = np.minimum(starts + track.bin_size, lengths[name])
            summary = _summarise_bins(contig, starts, ends, values, width)
            yield _sections(contig, starts, ends, values, track.bin_size), summary

    _write(path, lengths, width, on_grid if track.spans is None else on_targets)


def write_runs(
    path: Path, levels: Mapping[str, np.ndarray], scores: np.ndarray, lengths: Mapping[str, int]
) -> None:
    """Base i of a contig scores scores[levels[name][i]], or nothing if that is NaN. Equal neighbours join."""
    scores = scores.astype("<f4")

    def pieces(contig: int, name: str) -> Iterator[Piece]:
        for origin in range(0, len(levels.get(name, ())), _RUN_CHUNK):
            chunk = levels[name][origin : origin + _RUN_CHUNK]
            opens = np.append(True, chunk[1:] != chunk[:-1])
            runs = _runs(chunk, opens, scores, origin)
            opens[::_RUN_ZOOM] = True  # a zoom record summarises one window
            if runs[0].size:
                summary = _summarise_bins(contig, *_runs(chunk, opens, scores, origin), _RUN_ZOOM)
                yield _run_sections(contig, *runs), summary
            advance(chunk.size)

    with progress("Writing the track", sum(map(len, levels.values()))) as advance:
        _write(path, lengths, _RUN_ZOOM, pieces)


def _runs(
    levels: np.ndarray, opens: np.ndarray, scores: np.ndarray, origin: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, ends and values of the runs that have a score."""
    firsts = np.flatnonzero(opens)
    values = scores[levels[firsts]]
    edges, kept = (origin + np.append(firsts, levels.size)).astype("<u4"), np.isfinite(values)
    return edges[:-1][kept], edges[1:][kept], values[kept]


def _run_sections(contig: int, starts: np.ndarray, ends: np.ndarray, values: np.ndarray) -> Iterator[Block]:
    rows = np.column_stack([starts, ends, values.view("<u4")])
    for first in range(0, len(rows), _RECORDS_PER_BLOCK):
        items = rows[first : first + _RECORDS_PER_BLOCK]
        start, end = int(items[0, 0]), int(items[-1, 1])
        header = _SECTION.pack(contig, start, end, 0, 0, _BED_GRAPH, 0, len(items))
        yield contig, start, end, header + items.tobytes()


def _write(
    path: Path, lengths: Mapping[str, int], finest: int, pieces: Callable[[int, str], Iterator[Piece]]
) -> None:
    """`pieces` takes a contig's number and name. `finest` is the width of its zoom records."""
    names = sorted(lengths, key=str.encode)
    widths = [finest * _ZOOM_STEP**level for level in range(_MAX_ZOOMS)]
    widths = widths[:1] + [width for width in widths[1:] if width < max(lengths.values(), default=0)]
    first_zoom = [np.zeros(0, _ZOOM_RECORD)]

    def data_blocks() -> Iterator[Block]:
        for contig, name in enumerate(names):
            for blocks, summary in pieces(contig, name):
                first_zoom.append(summary)
                yield from blocks

    with path.open("wb") as file:
        summary_at = _HEADER.size + _ZOOM_HEADER.size * len(widths)
        tree_at = file.seek(summary_at + _SUMMARY.size)
        _write_contigs(file, names, lengths)
        data_at = file.tell()
        file.write(bytes(8))
        index_at, block_count = _write_blocks(file, data_blocks())
        records = np.concatenate(first_zoom)
        zoom_headers = _write_zooms(file, records, widths)
        file.write(struct.pack("<I", _MAGIC))
        file.seek(0)
        offsets = (tree_at, data_at, index_at, 0, 0, 0, summary_at)
        file.write(_HEADER.pack(_MAGIC, _VERSION, len(widths), *offsets, _MAX_BLOCK_BYTES, 0))
        file.write(zoom_headers + _total_summary(records))
        file.seek(data_at)
        file.write(struct.pack("<Q", block_count))


def _sections(
    contig: int, starts: np.ndarray, ends: np.ndarray, values: np.ndarray, step: int
) -> Iterator[Block]:
    """All bins of a section have one span, so a short last bin gets a section of its own."""
    whole = starts.size - int(ends[-1] - starts[-1] < step)
    cuts = sorted({*range(0, whole, _BINS_PER_BLOCK), whole, starts.size})
    for first, stop in pairwise(cuts):
        start, end, span = int(starts[first]), int(ends[stop - 1]), int(ends[first] - starts[first])
        if end - start == (stop - first) * span:
            kind, items = _FIXED_STEP, values[first:stop]
        else:
            kind = _VARIABLE_STEP
            items = np.column_stack([starts[first:stop], values[first:stop].view("<u4")])
        header = _SECTION.pack(contig, start, end, span, span, kind, 0, stop - first)
        yield contig, start, end, header + items.tobytes()


def _summarise_bins(
    contig: int, starts: np.ndarray, ends: np.ndarray, values: np.ndarray, width: int
) -> np.ndarray:
    bases = ends - starts
    sums = values * bases.astype(np.float32)
    columns = (np.full(starts.size, contig, "<u4"), starts, ends, bases, values, values, sums, sums * values)
    return _summarise(dict(zip(_ZOOM_RECORD.names or (), columns, strict=True)), width)


def _summarise(finer: np.ndarray | Mapping[str, np.ndarray], width: int) -> np.ndarray:
    """One zoom record for each window of `width` bases that holds data."""
    contigs, windows = finer["contig"], finer["start"] // width
    opens = np.ones(windows.size, bool)
    opens[1:] = (windows[1:] != windows[:-1]) | (contigs[1:] != contigs[:-1])
    firsts = np.flatnonzero(opens)
    records = np.empty(firsts.size, _ZOOM_RECORD)
    records["contig"], records["start"] = contigs[firsts], finer["start"][firsts]
    records["end"] = finer["end"][np.roll(firsts, -1) - 1]
    records["min"] = np.minimum.reduceat(finer["min"], firsts)
    records["max"] = np.maximum.reduceat(finer["max"], firsts)
    for column in ("bases", "sum", "squares"):
        records[column] = np.add.reduceat(finer[column], firsts)
    return records


def _total_summary(records: np.ndarray) -> bytes:
    extremes = (records["min"].min(), records["max"].max()) if records.size else (0, 0)
    sums = (records[column].sum(dtype=float) for column in ("sum", "squares"))
    return _SUMMARY.pack(int(records["bases"].sum()), *extremes, *sums)


def _write_zooms(file: BinaryIO, records: np.ndarray, widths: list[int]) -> bytes:
    """Write every level, starting from the records of the finest, and return the levels' headers."""
    headers = b""
    for width in widths:
        if width != widths[0]:
            records = _summarise(records, width)
        data_at = file.tell()
        file.write(struct.pack("<I", records.size))
        index_at, _ = _write_blocks(file, _zoom_blocks(records))
        headers += _ZOOM_HEADER.pack(width, 0, data_at, index_at)
    return headers


def _zoom_blocks(records: np.ndarray) -> Iterator[Block]:
    for own in np.split(records, np.flatnonzero(np.diff(records["contig"])) + 1):
        for first in range(0, own.size, _RECORDS_PER_BLOCK):
            block = own[first : first + _RECORDS_PER_BLOCK]
            yield int(block["contig"][0]), int(block["start"][0]), int(block["end"][-1]), block.tobytes()


def _write_blocks(file: BinaryIO, blocks: Iterator[Block]) -> tuple[int, int]:
    """Write compressed blocks and their R-tree; return the tree's offset and the number of blocks."""
    leaves = []
    for contig, start, end, contents in blocks:
        packed = deflate.zlib_compress(contents, 1)  # noise hardly compresses, so effort is wasted
        leaves.append(struct.pack("<IIIIQQ", contig, start, contig, end, file.tell(), len(packed)))
        file.write(packed)

    def bounds(items: list[bytes]) -> bytes:
        return items[0][:8] + items[-1][8:16] if items else bytes(16)

    index_at = file.tell()
    file.write(
        struct.pack("<IIQ16sQII", _INDEX_MAGIC, _NODE_WIDTH, len(leaves), bounds(leaves), index_at, 1, 0)
    )
    _write_tree(file, leaves, bounds, _NODE_WIDTH)
    return index_at, len(leaves)


def _write_contigs(file: BinaryIO, names: list[str], lengths: Mapping[str, int]) -> None:
    key_size = max((len(name.encode()) for name in names), default=1)
    leaves = [
        struct.pack(f"<{key_size}sII", name.encode(), contig, lengths[name])
        for contig, name in enumerate(names)
    ]
    width = min(max(len(names), 1), _NODE_WIDTH)
    file.write(struct.pack("<IIIIQQ", _CONTIG_TREE_MAGIC, width, key_size, 8, len(names), 0))
    _write_tree(file, leaves, lambda items: items[0][:key_size], width)


def _write_tree(file: BinaryIO, leaves: list[bytes], key: Callable[[list[bytes]], bytes], width: int) -> None:
    """Write nodes root first, padded to `width` items. A branch item is its child's key and offset."""
    levels = [leaves]
    while len(items := levels[0]) > width:
        levels.insert(0, [key(items[first : first + width]) for first in range(0, len(items), width)])
    for depth, items in enumerate(levels):
        is_leaf = items is leaves
        if not is_leaf:
            children = levels[depth + 1]
            child_size = 4 + width * (len(children[0]) + (0 if children is leaves else 8))
            children_at = file.tell() + -(-len(items) // width) * (4 + width * (len(items[0]) + 8))
            items = [item + struct.pack("<Q", children_at + i * child_size) for i, item in enumerate(items)]
        item_size = len(items[0]) if items else 0
        for first in range(0, max(len(items), 1), width):
            node = items[first : first + width]
            file.write(struct.pack("<BBH", is_leaf, 0, len(node)))
            file.write(b"".join(node).ljust(width * item_size, b"\0"))
