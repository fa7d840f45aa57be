"""Fragments per bin, with the filters that made them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from itertools import groupby
from typing import Literal

import numpy as np

from seqcna.model.bins import Bins
from seqcna.model.depth import block_sums
from seqcna.model.errors import InputError, UsageError
from seqcna.model.excerpt import Excerpt, Scattered
from seqcna.model.genome import Genome
from seqcna.model.targets import Targets

BIN_SIZE = 100
UNKNOWN_GC = 255  # in place of a percentage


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

    Only alignments give the other five mappings, and they too leave out contigs that have nothing.
    `junctions` holds the rows that `seqcna.model.junctions` describes. `ambiguous` holds, as uint8
    that stops at 255, the fragments per bin that failed no filter but that of mapping quality.
    `alleles` holds the rows that `seqcna.model.sites` describes, if sites were given: all those of
    the contigs in `genome`, with or without reads, under its spelling. `gc` holds, as uint8, the
    percentage of G and C among the bases that were read in each bin. `orphans` lists the bins in which no
    read starts, although a read says that its mate does.

    With `targets` there is no grid: `bins`, `ambiguous` and `gc` have a value for each of their bins.
    `bins` then has every contig of the targets, `ambiguous` is uint32, and a table may give `gc` too.
    Only `orphans` still numbers bins of `bin_size`.

    With `excerpt`, only its parts were read. The values of other bins mean nothing, and `along` says so.
    `library` then describes the reads that were seen.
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
    gc: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    orphans: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    targets: Targets | None = None  # spelled as in `genome`
    excerpt: Excerpt | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.bin_size < 1:
            raise InputError(f"{self.sample}: the bin size must be positive")
        if unknown := [name for name in self.bins if name not in self.genome.lengths]:
            raise InputError(f"{self.sample}: counts for {unknown[0]}, which its genome lacks")

    def scattered(self, excerpt: Excerpt) -> "Counts":
        """From counts whose arrays hold only the bins that the excerpt reads."""
        bins, ambiguous, gc = (
            Scattered(packed, excerpt, self.bin_size) for packed in (self.bins, self.ambiguous, self.gc)
        )
        return replace(self, bins=bins, ambiguous=ambiguous, gc=gc, excerpt=excerpt)

    def along(self, wanted: Iterable[Bins]) -> Iterator[tuple[Bins, np.ndarray]]:
        """Each of the bins with flags for those that were read, and its float32 sums, 0 where not read."""
        for chrom, group in groupby(wanted, lambda bins: bins.region.chrom):
            name = self.genome.find(chrom)
            values = self.bins[name] if name is not None and name in self.bins else np.zeros(0, np.float32)
            # Only alignments vouch for a zero where they hold nothing.
            beyond = 0 if name is not None and self.unit == "fragments" else np.nan
            for bins in group:
                if self.targets is None:
                    sums = self._summed(values, bins, beyond)
                else:
                    sums = _by_middles(values, self.targets.spans.get(name or ""), bins)
                read = np.isfinite(sums)
                if self.excerpt:
                    read &= self.excerpt.holds(chrom, bins.starts, bins.ends)
                sums[~read] = 0
                yield replace(bins, read=read), sums

    def _summed(self, values: np.ndarray, bins: Bins, beyond: float) -> np.ndarray:
        """One contig's `values` in `bins`; NaN where one is missing. A target takes all that it touches."""
        size = self.bin_size
        first, last = bins.region.start // size, -(-bins.region.end // size)
        if bins.targets is not None and bins.size == size and last <= values.size and bins.is_on_grid:
            return values[bins.starts // size].astype(np.float32)
        own = np.full(last - first, beyond, np.float32)
        own[: values[first:last].size] = values[first:last]
        if bins.targets is not None:
            spans = (bins.targets + np.array([0, size - 1])) // size - first
            return np.add.reduceat(np.append(own, np.float32(0)), spans.ravel())[::2]
        if bins.size % size:
            raise InputError(f"{self.sample} has bins of {size} bp, which cannot make {bins.size} bp")
        return own if bins.size == size else block_sums(own, bins.size // size)


def _by_middles(values: np.ndarray, spans: np.ndarray | None, bins: Bins) -> np.ndarray:
    """For each of `bins`, the sum over the spans whose middle it holds; NaN if there is none."""
    if spans is None:
        return np.full(len(bins), np.nan, np.float32)
    ranges = np.searchsorted(spans.sum(axis=1) // 2, np.column_stack([bins.starts, bins.ends]))
    sums = range_sums(values, ranges, np.float32)
    sums[ranges[:, 0] == ranges[:, 1]] = np.nan
    return sums


def range_sums(values: np.ndarray, ranges: np.ndarray, dtype: type, beyond: float = 0) -> np.ndarray:
    """The sum of `values[first:last]` for each row of `ranges`, with `beyond` in place of absent values."""
    padded = np.full(max(values.size, ranges.max(initial=0)) + 1, beyond, dtype)
    padded[: values.size] = values
    sums = np.add.reduceat(padded, ranges.ravel(), dtype=dtype)[::2].copy()
    sums[ranges[:, 0] == ranges[:, 1]] = 0
    return sums
