"""Fragments per bin, with the filters that made them."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from typing import Literal

import numpy as np

from seqcna.model.errors import InputError, UsageError
from seqcna.model.genome import Genome

BIN_SIZE = 100


@dataclass(frozen=True)
class ReadFilters:
    """Unmapped, duplicate, secondary, supplementary, failed and improperly paired reads never count."""

    min_mapping_quality: int = 20
    min_base_quality: int = 20  # for alleles only

    def __post_init__(self) -> None:
        if not 0 <= self.min_mapping_quality <= 255:
            raise UsageError("the minimum mapping quality must be 0 to 255")
        if not 0 <= self.min_base_quality <= 255:
            raise UsageError("the minimum base quality must be 0 to 255")

    def require_same(self, other: "ReadFilters", own_label: str, other_label: str) -> None:
        settings = ("--min-mapping-quality", "a minimum base quality of")  # the second has no option
        for setting, ours, theirs in zip(settings, astuple(self), astuple(other), strict=True):
            if ours != theirs:
                raise InputError(
                    f"{own_label} uses {setting} {ours} but {other_label} uses {theirs}; "
                    "count all samples with the same setting"
                )


@dataclass(frozen=True)
class Library:
    """What the counting pass saw. `reads` are primary records; the other totals are parts of it."""

    reads: int = 0
    paired: int = 0
    unmapped: int = 0
    duplicates: int = 0
    low_quality: int = 0
    improper: int = 0
    read_length: int = 0  # mean bases of reference covered by a counted read
    fragment_length: int = 0  # median bases; the read length for single-end reads


@dataclass(frozen=True, eq=False)
class Counts:
    """One sample's signal on a regular grid. Bin i of a contig covers [i, i + 1) * bin_size.

    From alignments, `bins` holds unsigned integers: each fragment counts once, at its midpoint.
    From other tools' files it holds floats, NaN where the file has no value, in the tool's `unit`,
    and `filters` and `library` are None. A contig without any data is absent from `bins`.
    The mapping may read each contig from disk when asked, so keep an array that is used twice.

    Only alignments give the last three mappings, and they too leave out contigs that have nothing.
    `junctions` holds the rows that `seqcna.model.junctions` describes. `ambiguous` holds, as uint8
    that stops at 255, the fragments per bin that failed no filter but that of mapping quality.
    `alleles` holds the rows that `seqcna.model.sites` describes, if sites were given: all those of
    the contigs in `genome`, with or without reads, under its spelling.
    """

    sample: str
    genome: Genome
    bins: Mapping[str, np.ndarray] = field(repr=False)
    bin_size: int = BIN_SIZE
    unit: Literal["fragments", "reads", "depth"] = "fragments"
    filters: ReadFilters | None = None
    library: Library | None = None
    junctions: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    ambiguous: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    alleles: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.bin_size < 1:
            raise InputError(f"{self.sample}: the bin size must be positive")
        if unknown := [name for name in self.bins if name not in self.genome.lengths]:
            raise InputError(f"{self.sample}: counts for {unknown[0]}, which its genome lacks")

    def summed(self, chrom: str, bin_size: int, length: int) -> np.ndarray:
        """float32 sums in bins of a multiple of this grid, covering `length` bases; NaN is missing."""
        factor, remainder = divmod(bin_size, self.bin_size)
        if remainder:
            raise InputError(f"{self.sample} has bins of {self.bin_size} bp, which cannot make {bin_size} bp")
        padded = np.zeros(-(-length // bin_size) * factor, np.float32)
        name = self.genome.find(chrom)
        values = self.bins[name][: padded.size] if name is not None and name in self.bins else padded[:0]
        padded[: values.size] = values
        if name is None or self.unit != "fragments":  # only alignments vouch for a zero
            padded[values.size : -(-length // self.bin_size)] = np.nan
        return padded if factor == 1 else padded.reshape(-1, factor) @ np.ones(factor, np.float32)
