"""The normalised signal of one sample, kept to about a byte per value for drawing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqcna.model.contigs import canonical
from seqcna.model.junctions import END, ORIGIN, START
from seqcna.model.names import unpacked_names

MISSING = 255
LOWEST_LOG2 = -4.0  # stands for an empty bin
# A marker's side. B_FIRST: B is the father's, or is on the haplotype in excess. B_SECOND: the opposite.
UNKNOWN, B_FIRST, B_SECOND = range(3)
PARENT_SIDES = ("unknown", "B from father", "B from mother")
HAPLOTYPE_SIDES = ("unknown", "B on the haplotype in excess", "B on the other haplotype")


class Scale(NamedTuple):
    """Evenly spaced values as bytes. Values beyond the range take its ends."""

    lowest: float
    step: float

    def encode(self, values: np.ndarray) -> np.ndarray:
        codes = np.multiply(values, 1 / self.step, dtype=np.float32)
        codes += 0.5 - self.lowest / self.step
        return np.fmin(codes.clip(0, MISSING - 1, out=codes), MISSING, out=codes).astype(np.uint8)

    @property
    def values(self) -> np.ndarray:
        """By code."""
        return np.append(self.lowest + self.step * np.arange(MISSING), np.nan).astype(np.float32)


BAF, LOG2 = Scale(0, 1 / 254), Scale(LOWEST_LOG2, 1 / 32)
DEPTH_LOG2 = Scale(-7, 1 / 16)  # within 2.2%, up to 470 times the usual depth; the lowest code is no depth
PRECISION_LOG2 = Scale(-10, 1 / 8)  # an SD within 2.2%, from 32 down to 0.0005
_DEPTHS = np.append(np.float32(0), 2 ** DEPTH_LOG2.values[1:])
_ERRORS = 2 ** (-PRECISION_LOG2.values / 2)
_DECODERS: dict[str, Callable[[np.ndarray], Any]] = {
    "steps": lambda steps: steps.cumsum(dtype=np.int64),
    "span_steps": lambda steps: steps.cumsum(dtype=np.int64).reshape(-1, 2).T.copy(),
    "names": unpacked_names,
}


def _depths(stored: np.ndarray) -> np.ndarray:
    return _DEPTHS[stored] if stored.dtype == np.uint8 else stored.astype(np.float32)


class TargetView(NamedTuple):
    """What the bins of an exome or a panel have besides. `error` is the SD of `case`; NaN where masked."""

    ends: np.ndarray
    on_target: np.ndarray
    error: np.ndarray
    names: Sequence[str]


class DepthView(NamedTuple):
    """Consecutive bins. `case` and `normals` are 1 at two normal copies, and NaN where masked.

    normals: the baseline, which is the pooled normals' depth or, without `has_normals`, what GC and
        mappability predict
    log2: of case over normals, at least LOWEST_LOG2
    mappability: 0 to 1; NaN without a track
    junctions: a row of (START, END, KIND), as in `seqcna.model.junctions`, per fragment with an end in view
    targets: None on a grid. Otherwise the bins differ in width and have gaps, and `bin_size` is no width
    """

    starts: np.ndarray
    bin_size: int
    case: np.ndarray
    normals: np.ndarray
    log2: np.ndarray
    mappability: np.ndarray
    junctions: np.ndarray
    has_normals: bool
    targets: TargetView | None = None


class ParentView(NamedTuple):
    sample: str
    baf: np.ndarray
    log2: np.ndarray


class AlleleView(NamedTuple):
    """A value per marker; missing is NaN. `log2` is against two copies. `sides[code]` explains a `side`."""

    positions: np.ndarray
    baf: np.ndarray
    log2: np.ndarray
    side: np.ndarray
    sides: tuple[str, str, str]
    parents: Mapping[str, ParentView]  # by role


@dataclass(frozen=True, eq=False)
class Evidence:
    """`arrays` are named `<canonical contig>/<column>`, and may be read from disk when asked.

    Per bin, from the contig's `first_bin`: `case` and `normals` on DEPTH_LOG2, and `mappable` in percent.
    Bins that are no grid also have `span_steps` from each start or end to the next, `on_target`,
    packed `names`, and the `precision` of case over normals on PRECISION_LOG2. Their `case` is float16,
    since a deep target's error is smaller than a step of DEPTH_LOG2.
    Per marker: `steps` from the last position, `side`, `baf`, `log2`, and `<role>_baf` and `<role>_log2`.
    Per fragment, if reads were seen: `junctions`.
    `parents` gives the sample of each role. One that is in `parent_bin_sizes` also has the columns of
    bins and fragments, as `<role>_<column>`.
    `level` is the log2 that two copies have in the sample's own arrays: other than 0 only in a tumour.
    """

    arrays: Mapping[str, np.ndarray] = field(repr=False)
    bin_size: int = 0
    has_normals: bool = False
    parents: Mapping[str, str] = field(default_factory=dict)
    has_track: bool = False
    level: float = 0.0
    parent_bin_sizes: Mapping[str, int] = field(default_factory=dict)
    prefix: str = ""  # of the columns' names
    _recent: dict[str, tuple[str, Any]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def parent_depths(self) -> dict[str, "Evidence"]:
        """By role, for the parents who were sequenced."""
        own: dict[str, Any] = {"parents": {}, "parent_bin_sizes": {}, "level": 0.0}
        return {
            role: replace(self, bin_size=size, prefix=f"{role}_", **own)
            for role, size in self.parent_bin_sizes.items()
        }

    def has_depth(self, chrom: str) -> bool:
        return self._name(chrom, "case") in self.arrays

    def count_bins(self, chrom: str, start: int, end: int) -> int:
        """Those that overlap a region."""
        rows = self._rows(chrom, start, end) if self.has_depth(chrom) else slice(0, 0)
        return max(rows.stop - rows.start, 0)

    def filled_blocks(self, chrom: str, bins: int) -> tuple[int, np.ndarray]:
        """On a grid: the contig's first bin's start, and whether each block of `bins` has a value."""
        stored = self._column(chrom, "case")
        lowest = np.minimum.reduceat(stored, np.arange(0, stored.size, bins))
        return int(self._column(chrom, "first_bin")[0]) * self.bin_size, lowest != MISSING

    def has_reads(self, chrom: str) -> bool:
        return self._name(chrom, "junctions") in self.arrays

    def depth(self, chrom: str, start: int, end: int) -> DepthView | None:
        """The bins that overlap a region, or None if none was looked at."""
        if not self.count_bins(chrom, start, end):
            return None
        rows = self._rows(chrom, start, end)
        case, normals = (_depths(self._column(chrom, name)[rows]) for name in ("case", "normals"))
        case = case * np.float32(2**-self.level)
        ratio = case / np.where(normals > 0, normals, np.nan)
        junctions = (
            self._column(chrom, "junctions") if self.has_reads(chrom) else np.zeros((0, ORIGIN), np.int32)
        )
        inside = [(junctions[:, side] >= start) & (junctions[:, side] <= end) for side in (START, END)]
        return DepthView(
            self._starts(chrom, rows),
            self.bin_size,
            case,
            normals,
            np.log2(np.maximum(ratio, 2**LOWEST_LOG2)),
            self._column(chrom, "mappable")[rows] / np.float32(100 if self.has_track else np.nan),
            junctions[inside[0] | inside[1]],
            self.has_normals,
            self._targets(chrom, rows, normals) if self.has_targets(chrom) else None,
        )

    def has_targets(self, chrom: str) -> bool:
        return self._name(chrom, "span_steps") in self.arrays

    def on_target(self, chrom: str) -> np.ndarray | None:
        """A flag for each of the contig's bins; None on a grid."""
        return self._column(chrom, "on_target") if self.has_targets(chrom) else None

    def count_targets(self, chrom: str, start: int, end: int) -> int:
        """Those that overlap a region, on a contig that `has_targets`."""
        return int(self._column(chrom, "on_target")[self._rows(chrom, start, end)].sum())

    def with_targets(self, chrom: str, start: int, end: int, count: int) -> tuple[int, int]:
        """A region widened to hold `count` more targets on each side, or all that there are."""
        if (on_target := self.on_target(chrom)) is None:
            return start, end
        rows = self._rows(chrom, start, end)
        targets = np.flatnonzero(on_target)
        first, last = np.searchsorted(targets, (rows.start, rows.stop))
        held = self._column(chrom, "span_steps")[:, targets[max(first - count, 0) : last + count]]
        return int(held.min(initial=start)), int(held.max(initial=end))

    def _rows(self, chrom: str, start: int, end: int) -> slice:
        """Those of the bins that overlap a region."""
        if self.has_targets(chrom):
            starts, ends = self._column(chrom, "span_steps")
            return slice(int(ends.searchsorted(start, "right")), int(starts.searchsorted(end)))
        offset, size = int(self._column(chrom, "first_bin")[0]), self.bin_size
        last = min(-(-end // size) - offset, self._column(chrom, "case").size)
        return slice(max(start // size - offset, 0), last)

    def _starts(self, chrom: str, rows: slice) -> np.ndarray:
        if self.has_targets(chrom):
            return self._column(chrom, "span_steps")[0, rows]
        offset = int(self._column(chrom, "first_bin")[0])
        return np.arange(offset + rows.start, offset + rows.stop) * self.bin_size

    def _targets(self, chrom: str, rows: slice, normals: np.ndarray) -> TargetView:
        on_target, names = (self._column(chrom, name)[rows] for name in ("on_target", "names"))
        error = _ERRORS[self._column(chrom, "precision")[rows]] * normals * np.float32(2**-self.level)
        return TargetView(self._column(chrom, "span_steps")[1, rows], on_target, error, names)

    def has_alleles(self, chrom: str) -> bool:
        return self._name(chrom, "steps") in self.arrays

    def count_markers(self, chrom: str, start: int, end: int) -> int:
        if not self.has_alleles(chrom):
            return 0
        first, last = np.searchsorted(self._column(chrom, "steps"), (start, end)).tolist()
        return last - first

    def alleles(self, chrom: str, start: int, end: int) -> AlleleView | None:
        """The markers in a region, or None if it has none."""
        if self.count_markers(chrom, start, end) <= 0:
            return None
        positions = self._column(chrom, "steps")
        rows = slice(*np.searchsorted(positions, (start, end)).tolist())

        def signals(prefix: str) -> tuple[np.ndarray, np.ndarray]:
            baf, log2 = (self._column(chrom, prefix + name)[rows] for name in ("baf", "log2"))
            return BAF.values[baf], LOG2.values[log2] - np.float32(0 if prefix else self.level)

        parents = {
            role: ParentView(sample, *signals(f"{role}_"))
            for role, sample in self.parents.items()
            if self._name(chrom, f"{role}_baf") in self.arrays
        }
        sides = PARENT_SIDES if parents else HAPLOTYPE_SIDES
        return AlleleView(positions[rows], *signals(""), self._column(chrom, "side")[rows], sides, parents)

    def with_markers(self, chrom: str, start: int, end: int, count: int) -> tuple[int, int]:
        """A region widened to hold `count` more markers on each side, or all that there are."""
        if not self.has_alleles(chrom):
            return start, end
        positions = self._column(chrom, "steps")
        first, last = np.searchsorted(positions, (start, end))
        held = positions[max(first - count, 0) : last + count]
        return int(held.min(initial=start)), int(held.max(initial=end - 1)) + 1

    @cached_property
    def _stored_names(self) -> dict[str, str]:
        """A stored file names each contig by the aliases that were known when it was written."""
        return {canonical(stored): stored for stored in {name.rpartition("/")[0] for name in self.arrays}}

    def _name(self, chrom: str, column: str) -> str:
        return f"{self._stored_names.get(canonical(chrom))}/{self.prefix}{column}"

    def _column(self, chrom: str, column: str) -> Any:
        """Each column is kept for the contig that was last asked for, in the form that _DECODERS give."""
        name = self._name(chrom, column)
        recent = self._recent.get(column)
        if recent is None or recent[0] != name:
            self._recent[column] = recent = name, _DECODERS.get(column, np.asarray)(self.arrays[name])
        return recent[1]
