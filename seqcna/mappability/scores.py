"""What tracks of scores share: their runs, and sums on a grid."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from seqcna.formats.file_types import require_end_marker
from seqcna.formats.intervals import ByContig, Rows
from seqcna.model import Genome, InputError, canonical
from seqcna.model.excerpt import Excerpt

CHUNK_BASES = 1 << 20
Runs = tuple[str, np.ndarray, np.ndarray, np.ndarray]  # a contig, and the starts, ends and scores of runs


def by_contig(batches: Iterable[tuple[Rows, np.ndarray]]) -> Iterator[Runs]:
    """The rows of a text track with their scores, a contig at a time."""
    contigs = ByContig()
    for rows, scores in batches:
        for name, index in contigs.groups(rows):
            yield name, rows.start[index], rows.end[index], scores[index]


def read_bigwig(file: Path, excerpt: Excerpt | None = None) -> tuple[Genome, Iterator[Runs]]:
    """The contigs, and the runs of equal scores in order. Bases without a value, or unread, are left out."""
    import pyBigWig

    damaged = InputError(f"{file} is a damaged bigWig; copy or make it again")
    options = {"numpy": True} if pyBigWig.numpy else {}

    def runs() -> Iterator[Runs]:
        with track:
            for name, length in genome.lengths.items():
                spans = excerpt.spans(name).clip(max=length).tolist() if excerpt else [(0, length)]
                chunks = (
                    (at, min(at + CHUNK_BASES, last))
                    for first, last in spans
                    for at in range(first, last, CHUNK_BASES)
                )
                for start, end in chunks:
                    try:
                        values = track.values(name, start, end, **options)
                    except RuntimeError:
                        raise damaged from None
                    if not len(values):
                        raise damaged
                    yield name, *_runs(np.asarray(values, np.float32), start)

    require_end_marker(file)
    try:
        track = pyBigWig.open(str(file.absolute()))
    except RuntimeError:
        raise damaged from None
    genome = Genome(track.chroms())
    for name in genome.lengths:
        if genome.find(canonical(name)) != name:
            raise InputError(f"{file} has contig {name} under two spellings; keep one")
    return genome, runs()


def _runs(scores: np.ndarray, offset: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bits = scores.view(np.uint32)  # so that NaN equals NaN
    edges = np.concatenate([[0], np.flatnonzero(bits[1:] != bits[:-1]) + 1, [scores.size]])
    present = ~np.isnan(values := scores[edges[:-1]])
    return edges[:-1][present] + offset, edges[1:][present] + offset, values[present]


class GridSums:
    """By canonical contig name, each bin's sum over its bases of the values of intervals."""

    def __init__(self, bin_size: int) -> None:
        self.bin_size = bin_size
        self.sums: dict[str, np.ndarray] = {}

    def add(self, name: str, start: np.ndarray, end: np.ndarray, values: np.ndarray) -> None:
        if not start.size:
            return
        size, first = self.bin_size, int(start.min()) // self.bin_size
        # An interval raises the value at its start and lowers it at its end, from there on.
        bins, within = np.divmod(np.concatenate([start, end]).astype(np.int64) - first * size, size)
        steps = np.concatenate([values, -values]).astype(np.float64)
        own = size * np.cumsum(np.bincount(bins, steps)) - np.bincount(bins, steps * within)
        sums = self.sums.get(canonical(name), np.zeros(0, np.float32))
        if sums.size < first + own.size:
            growth = max(first + own.size - sums.size, sums.size // 4)
            sums = self.sums[canonical(name)] = np.pad(sums, (0, growth))
        sums[first : first + own.size] += own
