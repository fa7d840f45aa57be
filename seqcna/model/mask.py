"""A set of genomic intervals: the bases that an analysis may use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seqcna.model.contigs import canonical
from seqcna.model.errors import InputError
from seqcna.model.genome import MAX_CONTIG_LENGTH, Genome

if TYPE_CHECKING:
    import pandas as pd

SHORTFALL_BIN = 100  # bases
_NOTHING = np.zeros(0, np.int32)
_EVERYTHING = np.array([0, MAX_CONTIG_LENGTH], np.int32)


@dataclass(frozen=True, eq=False)
class Mask:
    """The bases to keep. Combine masks with `|`, `&` and `~`; `chr1` and `1` are one contig.

    `edges` maps canonical contig names to strictly increasing start, end, start, end, ...
    `keeps_others` says whether contigs that are not listed are kept whole or dropped whole.
    `sources` holds the label and contigs of each file behind the mask, for checking the build.
    `shortfall` holds, where a track's kept scores are below 1, the sum of 1 - score in each SHORTFALL_BIN.
    """

    edges: Mapping[str, np.ndarray] = field(default_factory=dict)
    keeps_others: bool = False
    sources: tuple[tuple[str, Genome], ...] = ()
    shortfall: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for name, edges in self.edges.items():
            if name != canonical(name) or edges.size % 2 or np.any(edges[1:] <= edges[:-1]):
                raise ValueError(f"bad edges for {name}; build masks with Mask.from_arrays")

    @classmethod
    def everything(cls) -> "Mask":
        return cls(keeps_others=True)

    @classmethod
    def from_arrays(cls, chrom: str | ArrayLike, start: ArrayLike, end: ArrayLike) -> "Mask":
        """Intervals in any order, overlapping or not. `chrom` is one name, or a name for each."""
        starts, ends = np.atleast_1d(start), np.atleast_1d(end)
        if starts.shape != ends.shape or not (isinstance(chrom, str) or np.shape(chrom) == starts.shape):
            raise InputError("a mask needs as many contig names and ends as starts")
        if any(not _whole(values) for values in (starts, ends)):
            raise InputError("mask intervals need whole numbers as starts and ends")
        if not np.all((starts >= 0) & (starts <= ends) & (ends <= MAX_CONTIG_LENGTH)):
            raise InputError(f"mask intervals need 0 <= start <= end <= {MAX_CONTIG_LENGTH:,}")
        if isinstance(chrom, str):
            return cls({canonical(chrom): _merged(starts, ends)})
        spellings, which = np.unique(np.asarray(chrom, str), return_inverse=True)
        names, alias = np.unique([canonical(name) for name in spellings.tolist()], return_inverse=True)
        order = np.argsort(alias[which], kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(alias[which][order])) + 1)
        pairs = zip(names.tolist(), groups, strict=False)
        return cls({name: _merged(starts[rows], ends[rows]) for name, rows in pairs})

    @classmethod
    def from_intervals(cls, intervals: Iterable[tuple[str, int, int]]) -> "Mask":
        rows = list(intervals)
        return cls.from_arrays(*zip(*rows, strict=True)) if rows else cls()

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame") -> "Mask":
        """A DataFrame with the columns `chrom`, `start` and `end`."""
        if missing := {"chrom", "start", "end"} - set(frame.columns):
            raise InputError(f"the mask's table lacks the columns {', '.join(sorted(missing))}")
        return cls.from_arrays(frame["chrom"].to_numpy(), frame["start"].to_numpy(), frame["end"].to_numpy())

    def named_as(self, genome: Genome) -> "Mask":
        """For use with that genome's contigs, where 23 may be X."""
        return replace(self, edges=genome.matched(self.edges), shortfall=genome.matched(self.shortfall))

    def _edges(self, name: str) -> np.ndarray:
        return self.edges.get(canonical(name), _EVERYTHING if self.keeps_others else _NOTHING)

    def intervals(self, chrom: str, length: int = MAX_CONTIG_LENGTH) -> np.ndarray:
        """The kept intervals of a contig as rows of (start, end), cut at `length`."""
        rows = self._edges(chrom).reshape(-1, 2)
        return np.minimum(rows[rows[:, 0] < length], length).astype(np.int64)

    def kept_bases(self, chrom: str, boundaries: ArrayLike) -> np.ndarray:
        """The number of kept bases between each pair of neighbouring boundaries."""
        edges = self._edges(chrom)
        positions = np.asarray(boundaries)
        first, last = np.searchsorted(edges, np.array([positions[0], positions[-1]], edges.dtype))
        edges = edges[max(first - 2 - first % 2, 0) : last + 2 + last % 2]
        if edges.size == 0:
            return np.zeros(positions.size - 1, np.int64)
        steps = np.diff(edges, prepend=edges[0]).astype(np.int64)
        steps[::2] = 0
        return np.diff(np.rint(np.interp(positions, edges, np.cumsum(steps)))).astype(np.int64)

    def weights(self, chrom: str, boundaries: np.ndarray) -> np.ndarray:
        """The mean score between neighbouring boundaries, with 0 for the bases that are not kept."""
        widths = np.diff(boundaries)
        shares = self.kept_bases(chrom, boundaries) / widths
        if (shortfall := self.shortfall.get(canonical(chrom))) is None:
            return shares
        first, last = boundaries[0] // SHORTFALL_BIN, boundaries[-1] // SHORTFALL_BIN + 1
        sums = np.concatenate([[0], np.cumsum(shortfall[first:last], dtype=np.float64)])
        lacking = np.diff(np.interp(boundaries / SHORTFALL_BIN, first + np.arange(sums.size), sums))
        return np.maximum(shares - lacking / widths, shares / 2)

    def _combine(self, other: "Mask", keep: Callable[..., np.ndarray]) -> "Mask":
        combined = {}
        for name in {**self.edges, **other.edges}:
            ours, theirs = self._edges(name), other._edges(name)
            points = np.sort(np.concatenate([ours, theirs]), kind="stable")
            in_ours, in_theirs = (edges.searchsorted(points, "right") % 2 == 1 for edges in (ours, theirs))
            inside = keep(in_ours, in_theirs)
            combined[name] = points[np.diff(inside, prepend=False)]
        keeps_others = bool(keep(self.keeps_others, other.keeps_others))
        return Mask(
            combined, keeps_others, self.sources + other.sources, {**other.shortfall, **self.shortfall}
        )

    def __and__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.logical_and)

    def __or__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.logical_or)

    def __invert__(self) -> "Mask":
        return replace(self._combine(Mask.everything(), np.logical_xor), shortfall={})


def _whole(values: np.ndarray) -> bool:
    if values.dtype.kind == "O":  # an empty or mixed column of a DataFrame
        values = np.array(values.tolist())
    return values.dtype.kind in "iu" or (values.dtype.kind == "f" and bool(np.all(values == np.rint(values))))


def _merged(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    filled = starts < ends
    if not filled.any():
        return _NOTHING
    order = np.argsort(starts[filled], kind="stable")
    starts, reach = starts[filled][order], np.maximum.accumulate(ends[filled][order])
    gap = starts[1:] > reach[:-1]
    return np.column_stack([starts[np.r_[True, gap]], reach[np.r_[gap, True]]]).ravel().astype(np.int32)
