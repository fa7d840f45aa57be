"""A simulated sample: a mixture of haplotypes that carry gains and losses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from seqcna.model import canonical
from seqcna.simulate.reference import READ_LENGTH, Reference


@dataclass(frozen=True)
class Event:
    """A deletion (`change` -1) or tandem copies (`change` 1 or more) on each of the given homologs.

    A `change` of 0 is a copy-neutral LOH: the homolog takes the other's alleles.
    Without `junctions` only the depth changes, as when the breakpoints lie where no read can be placed.
    """

    chrom: str
    start: int
    end: int
    change: int
    homologs: tuple[int, ...] = (0,)
    cell_fraction: float = 1.0
    junctions: bool = True

    def __post_init__(self) -> None:
        if not (0 <= self.start < self.end and self.change >= -1):
            raise ValueError(f"{self} needs 0 <= start < end, and a change of at least -1")
        if not 0 < self.cell_fraction <= 1:
            raise ValueError(f"{self} needs a cell fraction above 0 and at most 1")

    @property
    def type(self) -> str:
        return "gain" if self.change > 0 else "loss" if self.change else "cnloh"


@dataclass(frozen=True)
class Haplotype:
    """One version of one homolog, in a share of the cells. Its events are sorted and disjoint."""

    chrom: str
    homolog: int
    share: float
    events: tuple[Event, ...]

    def pieces(self, length: int) -> np.ndarray:
        """Rows of (start, end): the reference intervals that spell this haplotype, in its own order."""
        edges = [0]
        for event in self.events:
            if event.junctions and event.type == "loss":
                edges += [event.start, event.end]
            elif event.junctions and event.type == "gain":  # back from its end to its start, for each copy
                edges += [event.end, event.start] * event.change
        pieces = np.array([*edges, length]).reshape(-1, 2)
        pieces = pieces[pieces[:, 0] < pieces[:, 1]]
        if np.any(np.diff(pieces) < READ_LENGTH):
            raise ValueError(f"junctions on {self.chrom} must lie at least {READ_LENGTH} bases apart")
        return pieces


@dataclass(frozen=True)
class Sample:
    """`depth` is the coverage of two copies. The library's yield peaks at the GC share `best_gc`.

    `snps` gives each contig's SNP positions, and the bases there as one row for each homolog.
    """

    name: str
    events: Sequence[Event] = ()
    male: bool = False
    depth: float = 30
    best_gc: float = 0.45
    snps: Mapping[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, repr=False, compare=False)

    def normal_copies(self, chrom: str) -> int:
        return {"X": 2 - self.male, "Y": int(self.male)}.get(canonical(chrom), 2)

    def copy_number(self, event: Event) -> float:
        """Mean copies per cell in an event that overlaps no other."""
        return self.normal_copies(event.chrom) + event.change * len(event.homologs) * event.cell_fraction

    def bases(self, reference: Reference, haplotype: Haplotype) -> np.ndarray:
        """The reference contig with the haplotype's alleles."""
        bases = reference.bases[haplotype.chrom].copy()
        if haplotype.chrom in self.snps:
            positions, alleles = self.snps[haplotype.chrom]
            own = alleles[haplotype.homolog]
            for event in haplotype.events:
                if event.type == "cnloh":
                    inside = (event.start <= positions) & (positions < event.end)
                    own = np.where(inside, alleles[1 - haplotype.homolog], own)
            bases[positions] = own
        return bases

    def require_fit(self, reference: Reference) -> None:
        for event in self.events:
            homologs = range(self.normal_copies(event.chrom))
            if event.end > reference.lengths.get(event.chrom, 0) or set(event.homologs) - set(homologs):
                raise ValueError(f"{event} lies outside the genome of {self.name}")

    def haplotypes(self, chrom: str) -> Iterator[Haplotype]:
        """Clones are nested: a cell with a rare event also has every commoner one."""
        for homolog in range(self.normal_copies(chrom)):
            events = [event for event in self.events if event.chrom == chrom and homolog in event.homologs]
            events.sort(key=lambda event: event.start)
            if any(left.end > right.start for left, right in pairwise(events)):
                raise ValueError(f"events overlap on {chrom}; put them on different homologs")
            for low, high in pairwise(sorted({0, 1, *(event.cell_fraction for event in events)})):
                carried = tuple(event for event in events if event.cell_fraction >= high)
                yield Haplotype(chrom, homolog, high - low, carried)
