"""The sites at which alleles are measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from seqcna.model.errors import InputError
from seqcna.model.genome import Genome
from seqcna.model.karyotype import is_pseudoautosomal, normal_copies
from seqcna.model.ploidy import Role, Sex

MAX_MARKERS = 50_000_000


@dataclass(frozen=True, eq=False)
class Markers:
    """Markers in order of contig and 0-based position. `rows` gives each contig's, and tiles them.

    `coding` says whether B is an array's B allele or a VCF's ALT. `names` are UTF-8 bytes.
    A marker that is not `polymorphic` measures only total copies. The optional arrays are NaN or empty where
    unknown: the population's B frequency, the GC share nearby, and the reference-strand bases of A and B.
    """

    genome: Genome
    rows: Mapping[str, slice]
    positions: np.ndarray = field(repr=False)
    names: np.ndarray = field(repr=False)
    polymorphic: np.ndarray = field(repr=False)
    coding: Literal["A/B", "REF/ALT"] = "A/B"
    b_frequency: np.ndarray | None = field(default=None, repr=False)
    gc: np.ndarray | None = field(default=None, repr=False)
    bases: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if len(self) > MAX_MARKERS:
            raise InputError(f"{len(self):,} markers; the limit is {MAX_MARKERS:,}")
        columns = (self.names, self.polymorphic, self.b_frequency, self.gc, self.bases)
        if any(column is not None and len(column) != len(self) for column in columns):
            raise ValueError("every column of the markers needs one value per marker")
        starts = [rows.start for rows in self.rows.values()]
        stops = [rows.stop for rows in self.rows.values()]
        if [0, *stops] != [*starts, len(self)]:
            raise ValueError("the contigs' rows must tile the markers")
        for chrom, rows in self.rows.items():
            positions = self.positions[rows]
            if not positions.size or np.any(positions[1:] < positions[:-1]) or positions[0] < 0:
                raise ValueError(f"the markers of {chrom} must be in order, and at least one")

    def __len__(self) -> int:
        return self.positions.size

    def between(self, chrom: str, start: int, end: int) -> slice:
        """The rows of the markers in a region."""
        rows = self.rows.get(self.genome.find(chrom) or "", slice(0, 0))
        first, last = np.searchsorted(self.positions[rows], (start, end)).tolist()
        return slice(rows.start + first, rows.start + last)

    def span(self, rows: slice) -> tuple[int, int]:
        """From the first marker's base to the last one's."""
        return int(self.positions[rows.start]), int(self.positions[rows.stop - 1]) + 1

    def normal_copies(self, sex: Sex | None) -> np.ndarray:
        """The copies that a normal cell has at each marker."""
        copies = np.empty(len(self), np.uint8)
        for chrom, rows in self.rows.items():
            copies[rows] = normal_copies(self.genome, sex, chrom, self.positions[rows])
        return copies

    def only_on(self, role: Role) -> np.ndarray:
        """Flags the markers of the autosomes, or of X or Y outside the pseudoautosomal regions."""
        flags = np.zeros(len(self), bool)
        for chrom, rows in self.rows.items():
            if self.genome.role(chrom) == role:
                flags[rows] = ~is_pseudoautosomal(self.genome, chrom, self.positions[rows])
        return flags

    @property
    def transposed(self) -> np.ndarray:
        """Flags the markers of the X-transposed region, on X and on Y, where the build has a known one."""
        flags = np.zeros(len(self), bool)
        if build := self.genome.build:
            for chrom, span in build.transposed.items():
                flags[self.between(chrom, *span)] = True
        return flags

    @property
    def autosomal(self) -> np.ndarray:
        return self.only_on("autosome")
