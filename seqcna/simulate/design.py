"""Random genes, and the BED file of an exome or a panel that targets their exons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqcna.model import Region
from seqcna.simulate.reference import READ_LENGTH
from seqcna.simulate.tables import tab_separated

# Log-normal, as (median, standard deviation of the logarithm, least, most). The first three follow the
# transcripts of chromosome 1 in ExomeDepth's example. Genes lie closer than in a person, to save bases.
_EXON_BASES = (136, 0.65, 30, 3_000)
_INTRON_BASES = (1_230, 1.55, 80, 100_000)
_EXONS = (5, 0.95, 1, 80)
_BASES_BETWEEN_GENES = (8_000, 1.0, 1_000, 200_000)
_MARGIN = 1_000  # bases without an exon, at the end of a contig
_LONGEST_INSERT, _PRIMER = 210, 20  # bases; two reads then cover an amplicon


class Gene(NamedTuple):
    """`exons` holds rows of (start, end), in order along the contig."""

    name: str
    chrom: str
    exons: np.ndarray

    def around(self, first: int, last: int) -> tuple[str, int, int]:
        """The exons from `first` to `last`, counted from 1, with half of the intron on either side."""
        edges = np.r_[self.exons[0, 0] - _MARGIN, self.exons.ravel(), self.exons[-1, 1] + _MARGIN]
        middles = edges.reshape(-1, 2).sum(axis=1) // 2
        return self.chrom, int(middles[first - 1]), int(middles[last])


@dataclass(frozen=True, eq=False)
class Design:
    """By contig, the probes as rows of (start, end) in order, and their names. Only amplicons overlap."""

    genes: Sequence[Gene] = field(repr=False)
    probes: Mapping[str, np.ndarray] = field(repr=False)
    names: Mapping[str, Sequence[str]] = field(repr=False)

    @classmethod
    def random(cls, lengths: Mapping[str, int], seed: int = 0, deserts: Sequence[Region] = ()) -> "Design":
        """A probe for each exon. No gene touches the `deserts`."""
        rng, numbers = np.random.default_rng(seed), count(1)
        genes = [
            Gene(f"GENE{next(numbers)}", chrom, exons)
            for chrom, length in lengths.items()
            for exons in _genes(length, rng)
            if not any(
                each.chrom == chrom and each.start < exons[-1, 1] and exons[0, 0] < each.end
                for each in deserts
            )
        ]
        return cls._of(genes, [(gene, exon) for gene in genes for exon in gene.exons.tolist()])

    @classmethod
    def _of(cls, genes: Sequence[Gene], probes: Sequence[tuple[Gene, Sequence[int]]]) -> "Design":
        spans: dict[str, list[Sequence[int]]] = {}
        names: dict[str, list[str]] = {}
        for gene, span in sorted(probes, key=lambda probe: probe[1][0]):
            exon = np.searchsorted(gene.exons[:, 0], sum(span) // 2, side="right")
            spans.setdefault(gene.chrom, []).append(span)
            names.setdefault(gene.chrom, []).append(f"{gene.name}_exon{exon}")
        contigs = dict.fromkeys(gene.chrom for gene in genes)
        return cls(genes, {chrom: np.array(spans[chrom]) for chrom in contigs}, names)

    def as_amplicons(self) -> "Design":
        """Each exon tiled by amplicons, which reach past their share of it by at least a primer."""
        tiles = [(gene, tile) for gene in self.genes for exon in gene.exons for tile in _amplicons(*exon)]
        return self._of(self.genes, tiles)

    def __len__(self) -> int:
        return sum(map(len, self.probes.values()))

    def gene(self, name: str) -> Gene:
        return next(gene for gene in self.genes if gene.name == name)

    def covered(self, chrom: str, start: int, end: int) -> np.ndarray:
        """The probes that an interval touches."""
        probes = self.probes[chrom]
        return probes[(probes[:, 0] < end) & (start < probes[:, 1])]

    def write_bed(self, path: Path, padding: int = 0) -> None:
        """With a vendor's header. With `padding`, close neighbours overlap."""
        rows = [
            (chrom, max(start - padding, 0), end + padding, name)
            for chrom, probes in self.probes.items()
            for (start, end), name in zip(probes.tolist(), self.names[chrom], strict=True)
        ]
        header = (
            f"browser position {rows[0][0]}:{rows[0][1] + 1}-{rows[0][2]}\n"
            'track name="Covered" description="Simulated regions covered by probes"\n'
        )
        path.write_text(header + tab_separated(rows), encoding="utf-8")


def _genes(length: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    def drawn(law: tuple[int, float, int, int], size: int = 1) -> np.ndarray:
        median, spread, least, most = law
        return rng.lognormal(np.log(median), spread, size).round().clip(least, most).astype(np.int64)

    end = 0
    while True:
        number = int(drawn(_EXONS)[0])
        gaps = np.r_[drawn(_BASES_BETWEEN_GENES), drawn(_INTRON_BASES, number - 1)]
        exons = end + np.cumsum(np.column_stack([gaps, drawn(_EXON_BASES, number)])).reshape(-1, 2)
        end = exons[-1, 1]
        if (fitting := exons[exons[:, 1] <= length - _MARGIN]).size:
            yield fitting
        if end > length - _MARGIN:
            return


def _amplicons(start: int, end: int) -> Iterator[tuple[int, int]]:
    edges = np.linspace(start, end, 1 - (start - end) // _LONGEST_INSERT).astype(int).tolist()
    for left, right in pairwise(edges):
        flank = max(_PRIMER, (READ_LENGTH + 1 - right + left) // 2)
        yield left - flank, right + flank
