"""Simulated people and their array signals.

Haplotypes are mosaics of a few ancestors, which gives linkage. Children come from recombined parents.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqcna.model import NO_CALL, Alleles, Genome, Markers, Sex, canonical
from seqcna.simulate.tables import tab_separated

LOG2_SCALE = 0.6
HETEROZYGOUS_SD, HOMOZYGOUS_SD, LOG2_SD = 0.035, 0.01, 0.13


class Change(NamedTuple):
    """Copies of the first (paternal) and second (maternal) haplotype, in a share of the cells."""

    chrom: str
    start: int
    end: int
    paternal: int
    maternal: int
    cell_fraction: float = 1.0


@dataclass(frozen=True)
class Population:
    markers: Markers
    ancestors: np.ndarray
    linkage: float = 1e5  # mean bases that a founder copies from one ancestor

    @classmethod
    def random(cls, lengths: Mapping[str, int], spacing: int = 5000, seed: int = 0) -> "Population":
        rng = np.random.default_rng(seed)
        positions = [
            np.sort(rng.choice(length, length // spacing, replace=False)) for length in lengths.values()
        ]
        edges = np.cumsum([0, *map(len, positions)]).tolist()
        count = edges[-1]
        ancestors = (rng.random((12, count)) < rng.uniform(0.1, 0.9, count)).astype(np.int8)
        markers = Markers(
            Genome(dict(lengths)),
            {chrom: slice(*edges[index : index + 2]) for index, chrom in enumerate(lengths)},
            np.concatenate(positions).astype(np.int32),
            np.char.add(b"snp", np.arange(count).astype("S")),
            np.ones(count, bool),
            b_frequency=ancestors.mean(0).clip(0.02, 0.98).astype(np.float32),
        )
        return cls(markers, ancestors)

    def _copied(self, sources: np.ndarray, rng: np.random.Generator, mean_length: float) -> np.ndarray:
        distance = np.diff(self.markers.positions, prepend=0)
        piece = np.cumsum((distance < 0) | (rng.random(distance.size) < distance / mean_length))
        return sources[rng.integers(len(sources), size=piece[-1] + 1)[piece], np.arange(piece.size)]

    def founder(self, rng: np.random.Generator) -> np.ndarray:
        """Two haplotypes, as rows of 0 for A and 1 for B. A man's single X is the second."""
        haplotypes = np.array([self._copied(self.ancestors, rng, self.linkage) for _ in range(2)])
        return haplotypes ^ (rng.random(haplotypes.shape) < 0.003)

    def child(self, father: np.ndarray, mother: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        haplotypes = np.array([self._copied(parent, rng, 5e7) for parent in (father, mother)])
        for chrom, rows in self.markers.rows.items():
            if canonical(chrom) == "X":
                haplotypes[0, rows] = father[1, rows]
        return haplotypes

    def measure(
        self,
        sample: str,
        haplotypes: np.ndarray,
        rng: np.random.Generator,
        changes: Iterable[Change] = (),
        sex: Sex = "female",
    ) -> Alleles:
        """Normalised array signals with heavy-tailed noise, and genotypes called from them."""
        markers, count = self.markers, len(self.markers)
        assert markers.b_frequency is not None
        normal = markers.normal_copies(sex)
        copies = np.array([normal == 2, normal >= 1], np.float64)
        for chrom, start, end, *state, share in changes:
            rows = markers.between(chrom, start, end)
            copies[:, rows] += share * (np.array(state)[:, None] - copies[:, rows])
        total = copies.sum(0)
        share = (haplotypes * copies).sum(0) / np.maximum(total, 1e-9)
        sd = np.sqrt(
            HOMOZYGOUS_SD**2 + 4 * share * (1 - share).clip(0) * (HETEROZYGOUS_SD**2 - HOMOZYGOUS_SD**2)
        )
        noise = rng.standard_t(8, (2, count)) * np.sqrt(6 / 8)
        baf = np.where(total == 0, rng.random(count), share + sd * noise[0]).clip(0, 1)
        log2_sd = np.where(total == 0, 1, LOG2_SD * np.sqrt(2 / total.clip(1, 2)))
        log2 = LOG2_SCALE * np.log2(np.maximum(total, 0.03) / 2) + log2_sd * noise[1]
        genotype = np.select([baf < 0.15, np.abs(baf - 0.5) < 0.2, baf > 0.85], [0, 1, 2], NO_CALL)
        genotype[(total == 0) | (rng.random(count) < 0.002)] = NO_CALL
        return Alleles(
            sample=sample,
            markers=markers,
            genotype=genotype.astype(np.int8),
            baf=baf.astype(np.float32),
            heterozygous_sd=np.full(count, HETEROZYGOUS_SD, np.float32),
            homozygous_sd=np.full(count, HOMOZYGOUS_SD, np.float32),
            log2=log2.astype(np.float32),
            log2_sd=np.full(count, LOG2_SD, np.float32),
            b_frequency=markers.b_frequency,
            log2_scale=LOG2_SCALE,
            sex=sex,
            baf_clipped=True,
        )


def write_report(path: Path, *samples: Alleles) -> Path:
    """A wide, tab-separated report."""
    markers = samples[0].markers
    chroms = [chrom for chrom, rows in markers.rows.items() for _ in range(rows.start, rows.stop)]
    columns = {"Name": markers.names.astype(str), "Chr": chroms, "Position": markers.positions + 1}
    for each in samples:
        columns[f"{each.sample}.GType"] = np.array(["AA", "AB", "BB", "NC"])[each.genotype]
        columns[f"{each.sample}.B Allele Freq"] = each.baf.astype(float).round(4).tolist()
        columns[f"{each.sample}.Log R Ratio"] = each.log2.astype(float).round(4).tolist()
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text(tab_separated(rows), encoding="utf-8")
    return path
