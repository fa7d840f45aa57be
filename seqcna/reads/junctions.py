"""Junction evidence during the counting pass, in bounded memory."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seqcna.model import Library
from seqcna.model.junctions import COLUMNS, END, GAIN, KIND, MIN_SIZE, SPLIT, START
from seqcna.reads.junction_kernels import (
    MATE,
    MAX_ROWS_PER_READ,
    NAME_HASHES,
    ROW_CONTIG,
    ROW_NAME,
    ROW_WIDTH,
    gather_junctions,
)

logger = logging.getLogger(__name__)

MAX_ROWS = 6_000_000  # 144 MB, and several times that while one contig is sorted
# Where more pairs than this are discordant (mate-pair and Hi-C libraries), they say nothing of junctions.
MAX_DISCORDANT_SHARE = 0.2
DEVIATIONS = 5  # by which a pair across a loss exceeds the usual fragment


class JunctionCollector:
    """Gather the split reads and discordant pairs of a sample, batch by batch.

    Past MAX_ROWS, fragments are thinned by a hash of their places: evenly, and with mates kept together.
    """

    def __init__(self, path: Path, contigs: list[str], lengths: np.ndarray, min_quality: int) -> None:
        self._path, self._contigs, self._lengths, self._min_quality = path, contigs, lengths, min_quality
        names = [name.encode() for name in contigs]
        self._names = np.frombuffer(b"".join(names), np.uint8)
        self._name_edges = np.cumsum([0, *map(len, names)])
        # Pages cost memory only once they are written.
        self._rows = np.empty((MAX_ROWS + MAX_ROWS_PER_READ, ROW_WIDTH), np.int32)
        self._size, self._name_limit = 0, NAME_HASHES

    def add(self, data: np.ndarray, offsets: np.ndarray, longest: int) -> None:
        """`longest` is the longest proper fragment."""
        header = self._names, self._name_edges, self._lengths
        while offsets.size:
            done, self._size = gather_junctions(
                data, offsets, self._min_quality, longest, *header, self._name_limit, self._rows, self._size
            )
            offsets = offsets[done:]
            while self._size > MAX_ROWS:
                self._name_limit //= 2
                rows = self._rows[: self._size]
                kept = rows[rows[:, ROW_NAME] < self._name_limit]
                self._size = len(kept)
                rows[: self._size] = kept

    def junctions(self, library: Library, fragment_lengths: np.ndarray) -> dict[str, np.ndarray]:
        """Each contig's fragments that span a junction. `fragment_lengths` counts the pairs by length."""
        rows, share = self._rows[: self._size], self._name_limit / NAME_HASHES
        if share < 1:
            logger.warning(f"{self._path}: too many reads suggest junctions; {share:.2%} of them are kept")
        discordant = np.count_nonzero(rows[:, KIND] & (SPLIT | MATE) == 0)
        total = np.cumsum(fragment_lengths)
        use_pairs = discordant < MAX_DISCORDANT_SHARE * (discordant + share * total[-1])
        # The upper side alone gives the deviation, as fragment lengths are skewed.
        median, upper = np.searchsorted(total, total[-1] * np.array([0.5, 0.841]))
        min_gap = median - 2 * library.read_length + max(DEVIATIONS * (upper - median), MIN_SIZE)
        found = ((name, _fragments(part, use_pairs, min_gap)) for name, part in self._by_contig(rows))
        return {name: part for name, part in found if part.size}

    def _by_contig(self, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        order = np.argsort(rows[:, ROW_CONTIG], kind="stable")
        for indices in np.split(order, np.cumsum(np.bincount(rows[:, ROW_CONTIG]))):
            if indices.size:
                yield self._contigs[rows[indices[0], ROW_CONTIG]], rows[indices]


def _fragments(rows: np.ndarray, use_pairs: bool, min_gap: int) -> np.ndarray:
    """One row for each fragment: a split if it has one, or else its pair if both mates passed the filters.

    Fragments are known by their places, so unmarked duplicates are one.
    """
    kinds, names = rows[:, KIND], rows[:, ROW_NAME]
    is_far = (kinds == GAIN) | ((kinds == 0) & (rows[:, END] - rows[:, START] >= min_gap))
    is_split = (kinds & SPLIT) > 0
    has_mate = np.isin(names, names[kinds == MATE], kind="sort")
    rows = rows[is_split | (use_pairs & is_far & has_mate)]
    rows = rows[np.lexsort((*rows[:, :COLUMNS].T, -(rows[:, KIND] & SPLIT), rows[:, ROW_NAME]))]
    rows = rows[np.diff(rows[:, ROW_NAME], prepend=-1) != 0, :COLUMNS]
    return rows[np.lexsort(rows.T[::-1])]
