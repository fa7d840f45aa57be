"""A whole genome in a few thousand bins."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from seqcna.model import SampleResult, Segments, Track
from seqcna.model.contigs import longest
from seqcna.output.report.encoding import group_means
from seqcna.output.target_axis import TargetAxis, target_room
from seqcna.support.numeric import quotient

MAX_CONTIGS = 300  # the longest; more could not be told apart on a screen
Placer = Callable[[str, int, int], tuple[float, float] | None]


class Trace:
    """A sample's log2 ratio along the overview's axis, whose unit is a base. `size` is a bin's room on it."""

    target_room: int | None = None  # the same, if the bins are targets

    def __init__(self, result: SampleResult, track: Track) -> None:
        self.genome, self.values, self.size = result.genome, track.values, track.bin_size

    @staticmethod
    def of(result: SampleResult) -> "Trace | None":
        if result.log2 is None:
            return None
        return (Trace if result.log2.spans is None else TargetTrace)(result, result.log2)

    def length(self, chrom: str) -> int:
        return self.genome.lengths[chrom]

    def edges(self, chrom: str, first: int, last: int) -> tuple[int, int]:
        """Where a run of bins starts and ends."""
        return first * self.size, last * self.size

    def span(self, chrom: str, start: int, end: int) -> tuple[float, float]:
        return start, end

    def bases(self, chrom: str, places: np.ndarray) -> np.ndarray:
        return places

    def means(self, chrom: str, start: int, step: int, bins: int) -> np.ndarray:
        size = self.size
        values = self.values[chrom][-(-start // size) : (start + bins * step) // size]
        return group_means(values, (np.arange(values.size) * size + -start % size) // step, bins)


class TargetTrace(Trace):
    """The axis has equal room for each target, and its unit is the room of an off-target bin."""

    def __init__(self, result: SampleResult, track: Track) -> None:
        super().__init__(result, track)
        assert track.spans is not None
        flags = {}
        for chrom, values in track.values.items():
            known = result.evidence.on_target(chrom) if result.evidence else None
            flags[chrom] = np.ones(values.size, bool) if known is None else known
        # Without Y, which a sample may lack, so that all samples of a run have one axis.
        shared = [own for chrom, own in flags.items() if self.genome.role(chrom) != "Y"]
        targets = sum(int(np.count_nonzero(own)) for own in shared)
        self.size = self.target_room = target_room(targets, sum(map(len, shared)) - targets)
        self._axes = {
            chrom: TargetAxis(track.spans[chrom], np.where(own, self.size, 1)) for chrom, own in flags.items()
        }

    def length(self, chrom: str) -> int:
        return int(self._axes[chrom].edges[-1]) if chrom in self._axes else 0

    def edges(self, chrom: str, first: int, last: int) -> tuple[int, int]:
        edges = self._axes[chrom].edges
        return int(edges[first]), int(edges[last])

    def span(self, chrom: str, start: int, end: int) -> tuple[float, float]:
        """The whole room of the bins that the region overlaps."""
        if chrom not in self._axes:
            return 0, 0
        starts, ends = self._axes[chrom].spans.T
        return self.edges(chrom, bisect_right(ends, start), bisect_left(starts, end))

    def bases(self, chrom: str, places: np.ndarray) -> np.ndarray:
        return self._axes[chrom].bases(places)

    def means(self, chrom: str, start: int, step: int, bins: int) -> np.ndarray:
        """Weighted by room, so that a noisy off-target bin does not hide a target."""
        axis, values = self._axes[chrom], self.values[chrom]
        groups = (axis.edges[:-1] + axis.rooms // 2 - start) // step
        rows = np.isfinite(values) & (groups >= 0) & (groups < bins)
        groups, rooms = groups[rows], axis.rooms[rows]
        sums = np.bincount(groups, values[rows] * rooms, bins)
        return quotient(sums, np.bincount(groups, rooms, bins), np.nan)


@dataclass(frozen=True)
class Layout:
    """Contigs end to end in bins of `step` units of a Trace, each as its name, start and number of bins."""

    step: int
    contigs: tuple[tuple[str, int, int], ...]

    @classmethod
    def of(cls, trace: Trace, bins: int, room_for_y: bool = False) -> "Layout | None":
        """About `bins` bins over the parts of the genome that have a log2 ratio, if any has."""
        genome, spans = trace.genome, {}
        for chrom, values in trace.values.items():
            if (present := np.isfinite(values)).any():
                first, last = int(present.argmax()), values.size - int(present[::-1].argmax())
                spans[chrom] = trace.edges(chrom, first, last)
        if room_for_y and "X" in map(genome.role, spans):
            lacking = (y for y in genome.primary if genome.role(y) == "Y" and y not in spans)
            spans |= {y: (0, trace.length(y)) for y in lacking if trace.length(y)}
        lengths = {chrom: end - start for chrom, (start, end) in spans.items()}
        kept = longest(lengths, MAX_CONTIGS)
        if not kept:
            return None
        step = -(-sum(lengths[chrom] for chrom in kept) // (bins * trace.size)) * trace.size
        names = (chrom for chrom in genome.lengths if chrom in kept)
        return cls(step, tuple((chrom, spans[chrom][0], -(-lengths[chrom] // step)) for chrom in names))

    def log2(self, trace: Trace) -> np.ndarray:
        def means(name: str, start: int, bins: int) -> np.ndarray:
            if (chrom := trace.genome.find(name) or "") in trace.values:
                return trace.means(chrom, start, self.step, bins)
            return np.full(bins, np.nan)

        return np.concatenate([means(*contig) for contig in self.contigs])

    def placer(self, trace: Trace) -> Placer:
        """A function from a region to its ends in bins; or to None, on a contig that is not shown."""
        places, offset = {}, 0
        for name, first, bins in self.contigs:
            places[trace.genome.find(name)] = offset, first, bins
            offset += bins

        def span(chrom: str, start: int, end: int) -> tuple[float, float] | None:
            if chrom not in places:
                return None
            offset, first, bins = places[chrom]
            ends = trace.span(chrom, start, end)
            left, right = (offset + min(max((at - first) / self.step, 0), bins) for at in ends)
            return left, right

        return span

    def large_calls(self, trace: Trace, calls: Segments) -> Iterator[tuple[str, float, float]]:
        """The type and the ends, in bins, of each call that is at least half a bin long."""
        span = self.placer(trace)
        for call in calls:
            left, right = trace.span(*call.region)
            if 2 * (right - left) >= self.step and (ends := span(*call.region)):
                yield call.type, round(ends[0], 1), round(ends[1], 1)
