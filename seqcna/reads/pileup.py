"""Allele counts during the counting pass.

Mates read one molecule, so where both show a good base they count once, and not at all if they disagree.
A paired read's base is held until no mate can follow: in a sorted file until the reads have passed
its site, and in any other until the end. Matching by name alone also merges the repeated records of
files that were cut from overlapping regions.
"""

from pathlib import Path

import numpy as np

from seqcna.model import Genome, InputError, ReadFilters
from seqcna.model.sites import POSITION, REF_COUNT, Sites
from seqcna.reads import bases
from seqcna.reads.bam_index import CONTIG_SHIFT
from seqcna.reads.bases import HELD, IS_UNSORTED, LAST_PLACE, OTHER_BASES, SITE_SHIFT

USUAL_HELD = 1 << 23  # sightings of 8 bytes; pages cost memory only once they are written
MAX_HELD = 1 << 28  # an unsorted 30x genome at 9 million sites
# At sites of another build, half of the bases are neither allele; at the right ones, under 1%.
MAX_SHARE_OTHER = 0.25
MIN_SITES_TO_JUDGE = 50


class Pileup:
    def __init__(self, path: Path, genome: Genome, sites: Sites, filters: ReadFilters) -> None:
        self._path, self._label = path, sites.label
        self._qualities = filters.min_mapping_quality, filters.min_base_quality
        given = {genome.find(name): rows for name, rows in sites.rows.items()}
        parts, places = {}, []
        for number, (name, length) in enumerate(genome.lengths.items()):
            if name in given:  # the mitochondrion's length may differ within a build
                parts[name] = given[name][: np.searchsorted(given[name][:, POSITION], length)]
                places.append(parts[name][:, POSITION].astype(np.int64) + (number << CONTIG_SHIFT))
        self._places = np.concatenate([*places, [np.iinfo(np.int64).max]])
        self._rows = np.concatenate(list(parts.values()), dtype=np.int32)
        views = np.split(self._rows, np.cumsum([len(rows) for rows in parts.values()])[:-1])
        self._by_contig = {name: rows for name, rows in zip(parts, views, strict=True) if rows.size}
        self._held, self._state = np.empty(USUAL_HELD, np.int64), np.zeros(4, np.int64)
        self._is_settled = np.zeros(len(self._rows), bool)

    def add(self, data: np.ndarray, offsets: np.ndarray, longest: int) -> None:
        """`longest` is the longest proper fragment."""
        while offsets.size:
            done = bases.sight_alleles(
                data, offsets, *self._qualities, longest, self._places, self._rows, self._held, self._state
            )
            if (offsets := offsets[done:]).size:
                self._make_room()

    def alleles(self) -> dict[str, np.ndarray]:
        self._settle(len(self._rows))
        depths, other = self._rows[:, REF_COUNT:].sum(axis=1), self._state[OTHER_BASES]
        share = other / max(other + depths.sum(), 1)
        if share > MAX_SHARE_OTHER and np.count_nonzero(depths) >= MIN_SITES_TO_JUDGE:
            raise InputError(
                f"{self._path}: {share:.0%} of the bases at the sites of {self._label} are neither REF nor "
                "ALT, so they come from different builds; use files made for one reference"
            )
        return self._by_contig

    def _make_room(self) -> None:
        before = self._state[HELD]
        if not self._state[IS_UNSORTED]:
            self._settle(int(np.searchsorted(self._places, self._state[LAST_PLACE])))
        if 2 * (size := self._state[HELD]) >= before:
            if self._held.size >= MAX_HELD:
                raise self._unsorted(f"more than the limit of {MAX_HELD:,} bases wait for a mate")
            self._held, former = np.empty(2 * self._held.size, np.int64), self._held
            self._held[:size] = former[:size]

    def _settle(self, sites: int) -> None:
        """Count what is held for the first so many sites."""
        held = self._held[: self._state[HELD]]
        held.sort()
        ready, waiting = np.split(held, [np.searchsorted(held, sites << SITE_SHIFT)])
        bases.count_sightings(ready, self._rows, self._state)
        ready >>= SITE_SHIFT
        if self._is_settled[ready].any():
            raise self._unsorted("it is sorted only in parts, so overlapping mates cannot be matched")
        self._is_settled[ready] = True
        held[: waiting.size], self._state[HELD] = waiting, waiting.size

    def _unsorted(self, cause: str) -> InputError:
        return InputError(f"{self._path}: {cause}; sort it with samtools sort, or give fewer SNP sites")
