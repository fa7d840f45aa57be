"""A pool of normals: what two copies look like in each bin, in memory or on disk."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from seqcna.formats.archive import Archive, write_archive
from seqcna.model import Genome, ReadFilters, Region
from seqcna.normalise.depth.patterns import BLOCK_BASES
from seqcna.normalise.depth.territory import Stretch
from seqcna.support.files import StrPath
from seqcna.support.numeric import runs

FORMAT_VERSION = 3  # adds pools on targets
Column = Literal["effect", "variance", "mappable", "gc", "read_gc"]


class Site(NamedTuple):
    """A place where normals differ from the reference: the people with fewer and with more copies.

    Unless it `is_told` what depth two copies have, nobody can be called there. But where it `is_empty`
    in every normal, a case that has reads shows that it is ordinary sequence.
    """

    start: int
    end: int
    losses: int
    gains: int
    is_told: bool
    is_empty: bool


class Pool(ABC):
    """A pool of either kind, for genomes or for targets."""

    samples: tuple[str, ...]
    genome: Genome
    filters: ReadFilters | None

    @abstractmethod
    def covers(self, region: Region) -> bool:
        """Whether the pool has the region's contig."""

    @abstractmethod
    def sites(self, region: Region) -> list[Site]:
        """The sites that touch a region, in order."""

    @abstractmethod
    def write(self, path: StrPath) -> None:
        """Store the pool, for `read_pool`."""

    def types_at(self, region: Region) -> set[str]:
        """Of loss and gain, those that any normal has over at least half of a region."""
        return {kind for kind in ("loss", "gain") if self.carriers(region, kind)}

    def carriers(self, region: Region, kind: str) -> int:
        """The normals that have a loss, or a gain, over at least half of a region."""
        overlaps = sorted(
            (
                site.losses if kind == "loss" else site.gains,
                min(site.end, region.end) - max(site.start, region.start),
            )
            for site in self.sites(region)
        )
        covered = 0
        for people, bases in reversed(overlaps):
            covered += bases
            if 2 * covered >= region.end - region.start:
                return people
        return 0


@dataclass(frozen=True, eq=False)
class GridPool(Pool):
    """`arrays` are named `<index of the region>/<column>`. These have a value per bin:

    effect: depth of two copies relative to what GC and mappability predict; 0 where reads are too few
    variance: relative variance of that prediction for a new sample, times the bins over which it holds
    mappable, gc: the territory's, if the pool was built with a track or a reference
    read_gc: as a normal's reads show it, for cases whose counts hold no bases

    These have a value for each `block` of bins, and may be absent:

    patterns: rows of log depth along which the normals differ
    doubt: the SD that the patterns leave in a megabase of a normal, relative to the usual one

    `sites` has the fields of `Site` as columns. The pool of a run on regions, which is never stored, has only
    the bins that `chosen` lists.
    """

    samples: tuple[str, ...]
    genome: Genome
    bin_size: int
    filters: ReadFilters | None
    regions: tuple[Region, ...]
    arrays: Mapping[str, np.ndarray] = field(repr=False)
    block: int
    _sites: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _indexes(self) -> dict[str, int]:
        """Each region is a whole contig."""
        return {region.chrom: index for index, region in enumerate(self.regions)}

    @property
    def is_excerpt(self) -> bool:
        return "0/chosen" in self.arrays

    def has_any(self, stretches: Iterable[Stretch]) -> bool:
        return any(self.covers(stretch.region) for stretch in stretches)

    def covers(self, region: Region) -> bool:
        return self._index(region) is not None

    @cached_property
    def usual_variance(self) -> float:
        """The median on the longest region."""
        index = max(range(len(self.regions)), key=lambda at: self.regions[at].end - self.regions[at].start)
        variance = self.arrays[f"{index}/variance"][self.arrays[f"{index}/effect"] > 0]
        return float(np.median(variance.astype(np.float32))) if variance.size else 0.0

    def _index(self, region: Region) -> int | None:
        return self._indexes.get(self.genome.find(region.chrom) or "")

    def _along(self, column: str, stretch: Stretch, size: int) -> np.ndarray | None:
        """A column that has a value for every `size` bins."""
        index = self._index(stretch.region)
        if index is None or f"{index}/{column}" not in self.arrays:
            return None
        values = self.arrays[f"{index}/{column}"]
        count = -(-stretch.region.end // (size * self.bin_size))
        if stretch.chosen is None:
            return _resized(values, count)
        bins = stretch.chosen[::size]
        if self.is_excerpt:
            return values[..., self.arrays[f"{index}/chosen"].searchsorted(bins) // size]
        return _resized(values, count)[..., bins // size]

    def read(self, column: Column, stretch: Stretch) -> np.ndarray | None:
        """A column along a stretch, or None if the pool lacks it there."""
        return self._along(column, stretch, 1)

    def read_blocks(self, column: Literal["patterns", "doubt"], stretch: Stretch) -> np.ndarray | None:
        values = self._along(column, stretch, self.block)
        return None if values is None else values.astype(np.float32)

    def sites(self, region: Region) -> list[Site]:
        if (index := self._index(region)) is None:
            return []
        if index not in self._sites:
            self._sites[index] = self.arrays[f"{index}/sites"]
        rows, (_, start, end) = self._sites[index], region
        return [Site(*row) for row in rows[(rows[:, 0] < end) & (rows[:, 1] > start)].tolist()]

    def by_contig(self, column: Column, is_wanted: Callable[[str], bool]) -> dict[str, np.ndarray] | None:
        """An annotation, if the pool has it."""
        names = {name: f"{index}/{column}" for name, index in self._indexes.items() if is_wanted(name)}
        if not all(key in self.arrays for key in names.values()):
            return None
        return {name: self.arrays[key] for name, key in names.items()}

    def write(self, path: StrPath) -> None:
        metadata = {
            "samples": self.samples,
            "lengths": dict(self.genome.lengths),
            "exact_lengths": self.genome.exact,
            "bin_size": self.bin_size,
            "filters": self.filters and asdict(self.filters),
            "regions": self.regions,
            "block": self.block,
        }
        write_archive(path, "pool", FORMAT_VERSION, metadata, self.arrays.items())


def _resized(values: np.ndarray, count: int) -> np.ndarray:
    """With `count` values along the last axis: cut short, or filled up with zeros."""
    values = values[..., :count]
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, count - values.shape[-1])])


def stored_pool(archive: Archive) -> GridPool:
    """Its arrays are read when needed."""
    stored, regions = archive.metadata, tuple(Region(*region) for region in archive.metadata["regions"])
    arrays: Mapping[str, np.ndarray] = archive
    if archive.version == 1:
        sites = {f"{index}/sites": _sites_of_version_1(archive, index) for index in range(len(regions))}
        arrays = ChainMap(sites, archive)  # type: ignore[arg-type]
    return GridPool(
        tuple(stored["samples"]),
        Genome(stored["lengths"], stored["exact_lengths"]),
        stored["bin_size"],
        stored["filters"] and ReadFilters(**stored["filters"]),
        regions,
        arrays,
        stored.get("block", -(-BLOCK_BASES // stored["bin_size"])),
    )


def _sites_of_version_1(archive: Archive, index: int) -> np.ndarray:
    """It counted the normals' events by bin. Where all had one, its effect is not that of two copies."""
    people, size = len(archive.metadata["samples"]), archive.metadata["bin_size"]
    losses, gains = (np.minimum(archive[f"{index}/{name}"], people) for name in ("losses", "gains"))
    changed = losses + gains
    rows = [
        (
            first * size,
            last * size,
            np.median(losses[first:last]),
            np.median(gains[first:last]),
            is_told,
            False,
        )
        for is_told, flags in ((True, (changed > 0) & (changed < people)), (False, changed >= people))
        for first, last in runs(flags).tolist()
    ]
    return np.array(sorted(rows), np.int64).reshape(-1, len(Site._fields))
