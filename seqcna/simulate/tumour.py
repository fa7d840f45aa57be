"""A simulated tumour: a person's cells, some of which have further events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from seqcna.model import Genome
from seqcna.model.tumour import AlleleCopies
from seqcna.simulate.sample import Event, Sample


@dataclass(frozen=True)
class Biopsy:
    """The cell fractions of the `somatic` events are shares of the tumour's cells: 1, or less than half."""

    name: str
    normal: Sample
    somatic: Sequence[Event]
    purity: float
    depth: float = 30

    @property
    def sample(self) -> Sample:
        diluted = (replace(event, cell_fraction=self.purity * event.cell_fraction) for event in self.somatic)
        return replace(self.normal, name=self.name, events=(*self.normal.events, *diluted), depth=self.depth)

    def ploidy(self, lengths: Mapping[str, int]) -> float:
        """The mean copies of an autosome in a tumour cell."""
        genome = Genome(lengths)
        autosomes = [chrom for chrom in lengths if genome.role(chrom) == "autosome"]
        gained = sum(
            (event.end - event.start) * event.change * len(event.homologs) * event.cell_fraction
            for event in (*self.normal.events, *self.somatic)
            if event.chrom in autosomes
        )
        return 2 + gained / sum(lengths[chrom] for chrom in autosomes)

    def copies(self, event: Event) -> AlleleCopies:
        """Of the tumour's cells in an event, with the events that enclose it."""
        around = [
            each
            for each in (*self.normal.events, *self.somatic)
            if each.chrom == event.chrom and each.start <= event.start and event.end <= each.end
        ]
        normal = self.normal.normal_copies(event.chrom)
        clonal = _state([each for each in around if each.cell_fraction == 1], normal)
        row = AlleleCopies(event.chrom, event.start, event.end, *clonal, normal_copies=normal)
        if (fraction := min(each.cell_fraction for each in around)) == 1:
            return row
        copies, major, minor = _state(around, normal)
        return row._replace(
            subclone_fraction=fraction, subclone_copies=copies, subclone_major=major, subclone_minor=minor
        )


def _state(events: Sequence[Event], normal_copies: int) -> tuple[int, int, int]:
    """The total, major and minor copies of a cell that has all these events at one place."""
    copies = [0, 0]
    for homolog in range(normal_copies):
        own = next((event for event in events if homolog in event.homologs), None)
        if own and own.type == "cnloh":
            copies[1 - homolog] += 1
        else:
            copies[homolog] += 1 + (own.change if own else 0)
    return sum(copies), max(copies), min(copies)
