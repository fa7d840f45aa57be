"""The parts of a genome that are read where only some places are wanted."""

import mmap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from seqcna.model.contigs import canonical
from seqcna.model.genome import Genome, Region
from seqcna.model.mask import Mask

STEP = 10_000  # bases. Every part starts at a multiple, and ends at one or with its contig


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Nothing is known of the rest, which is thus never a deletion.

    wanted: the regions that were asked for
    focus: those and any sites to genotype, with their flanks
    sampled: windows that stand for the whole genome, wherever the focus lies
    """

    genome: Genome
    wanted: Mask
    focus: Mask
    sampled: Mask

    @cached_property
    def read(self) -> Mask:
        return self.focus | self.sampled

    def spans(self, chrom: str, size: int = 1) -> np.ndarray:
        """What is read of a contig in any spelling, as rows of (first, last) bins of `size` bases."""
        if (name := self.genome.find(chrom)) is None:
            return np.zeros((0, 2), np.int64)
        return -(-self.read.intervals(name, self.genome.lengths[name]) // size)

    def chosen(self, chrom: str, size: int) -> np.ndarray:
        """The numbers of the bins that are read."""
        return np.concatenate([np.arange(0), *(np.arange(*span) for span in self.spans(chrom, size))])

    def covers(self, chrom: str) -> bool:
        """Whether any of a contig is read."""
        name = self.genome.find(chrom)
        return name is not None and np.size(self.read.edges.get(canonical(name), ())) > 0

    def packed(self, values: Mapping[str, np.ndarray], size: int) -> dict[str, np.ndarray]:
        """Of each contig's values on its whole grid, those of the bins that are read."""
        return {name: values[name][self.chosen(name, size)] for name in values if self.covers(name)}

    def holds(self, chrom: str, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Flags the intervals that lie within one part."""
        firsts, lasts = self.spans(chrom).T
        limit = self.genome.lengths.get(self.genome.find(chrom) or "", 0)  # its last bin may hang over
        return np.append(lasts, -1)[firsts.searchsorted(starts, "right") - 1] >= np.minimum(ends, limit)

    def named_as(self, genome: Genome) -> "Excerpt":
        """For a file that spells the contigs its own way, and may lack some."""
        return Excerpt(genome, *(mask.named_as(genome) for mask in (self.wanted, self.focus, self.sampled)))

    def shared_with(self, other: "Excerpt") -> "Excerpt":
        """With only what the other has read too."""
        other = other.named_as(self.genome)
        return Excerpt(self.genome, self.wanted, self.focus & other.focus, self.sampled & other.sampled)


def regions_of(mask: Mask, genome: Genome) -> Iterator[Region]:
    """In the order and spelling of the genome."""
    for name, length in genome.lengths.items():
        if mask.keeps_others or canonical(name) in mask.edges:
            yield from (Region(name, start, end) for start, end in mask.intervals(name, length).tolist())


def bases_in(regions: Iterable[Region]) -> int:
    return sum(end - start for _, start, end in regions)


def sparse_zeros(size: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros that cost time and memory only where they are written. numpy asks for pages of 2 MB."""
    memory = mmap.mmap(-1, max(size, 1) * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    return np.frombuffer(memory, dtype)[:size]


class Scattered(Mapping[str, np.ndarray]):
    """Each contig's values on its whole grid, from those of the bins that were read. The others are 0."""

    def __init__(self, packed: Mapping[str, np.ndarray], excerpt: Excerpt, bin_size: int) -> None:
        self._packed, self._excerpt, self._bin_size = packed, excerpt, bin_size

    def __getitem__(self, name: str) -> np.ndarray:
        packed, genome = self._packed[name], self._excerpt.genome
        values = sparse_zeros(-(-genome.lengths[genome.find(name) or name] // self._bin_size), packed.dtype)
        values[self._excerpt.chosen(name, self._bin_size)] = packed
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)
