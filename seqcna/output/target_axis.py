"""Targets side by side, as the report and the figures draw them: on a scale of bases they would be lost."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seqcna.model import Region, Segment
from seqcna.model.evidence import DepthView
from seqcna.model.junctions import END, START
from seqcna.output.drawing import junctions_to_draw
from seqcna.support.numeric import quotient

FLANK_TARGETS = 10  # on each side of a call or a region
WIDTH = 2**14  # places across a strip
ERROR_BAR = 1.96  # SDs on each side of a point, for 95%
MAX_NAMES = 80  # more could not be read across a page
LEAST_TOP = 4  # copies
GAP_ROOM = 0.15  # the share of a bin's room, on each side, that stands for the gap beside it


def target_room(targets: int, others: int) -> int:
    """A target's room in units of an off-target bin's, so that targets get at least half of an axis."""
    return max(-(-others // max(targets, 1)), 1)


class TargetAxis:
    """Bins in order, each with its room on the axis whatever its width and the gaps around it.

    `edges` are those of the rooms. Bases outside the bins lie at the axis's ends.
    """

    def __init__(self, spans: np.ndarray, rooms: np.ndarray) -> None:
        self.spans, self.rooms = spans, rooms
        self.edges = np.concatenate([[0], rooms.cumsum()])

    def place(self, bases: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(bases), *self._knots)

    def span(self, start: int, end: int) -> tuple[float, float]:
        left, right = self.place([start, end - 0.5]).tolist()
        return left, right

    def bases(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, *self._knots[::-1])

    @cached_property
    def _knots(self) -> tuple[np.ndarray, np.ndarray]:
        """A bin ends half a base early, so that one which starts there has a knot of its own."""
        margins = GAP_ROOM * self.rooms
        places = np.column_stack([self.edges[:-1] + margins, self.edges[1:] - margins])
        return (self.spans - (0, 0.5)).ravel(), places.ravel()


class Points(NamedTuple):
    """Each is the weighted mean of `joined` bins. Copies are NaN where none of them is callable."""

    places: np.ndarray
    copies: np.ndarray
    normal_copies: np.ndarray
    bars: np.ndarray  # half the length of the error bar
    joined: int


class Strip:
    """The bins of a region on an axis from 0 to WIDTH, with at most `limit` points of each kind."""

    def __init__(self, view: DepthView, region: Region, limit: int) -> None:
        assert view.targets is not None
        self._view, self._bins, self._region = view, view.targets, region
        on_target = self._bins.on_target
        rooms = np.where(on_target, target_room(int(on_target.sum()), int((~on_target).sum())), 1)
        spans = np.column_stack([view.starts, self._bins.ends])
        self._axis = TargetAxis(spans, rooms * (WIDTH / rooms.sum()))
        self._rows = np.flatnonzero(on_target)
        self.targets = self._points(self._rows, limit)
        self.off_target = self._points(np.flatnonzero(~on_target), limit)

    def place(self, bases: np.ndarray) -> np.ndarray:
        """Whole numbers. What is outside the region lies well off the axis."""
        beyond = [bases < self._region.start, bases > self._region.end]
        return np.select(beyond, [-WIDTH // 2, WIDTH + WIDTH // 2], self._axis.place(bases)).astype(np.int64)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Never empty."""
        left, right = self._axis.span(start, end)
        return int(left), int(right) + 1

    def junctions(self, limit: int) -> np.ndarray:
        """With places for ends. Introns hold few reads, so only the targets' length counts."""
        captured = int((self._bins.ends - self._view.starts)[self._rows].sum())
        rows = junctions_to_draw(self._view.junctions, captured, limit).astype(np.int64)
        rows[:, [START, END]] = self.place(rows[:, [START, END]])
        return rows

    def top(self, calls: Iterable[Segment]) -> int:
        """Whole copies that hold the calls and nine in ten targets, so that a stray one squeezes no call."""
        copies = self.targets.copies
        known = np.sort(np.append(copies[np.isfinite(copies)], 0))
        highest = known[-1 - known.size // 10]
        for call in calls:
            inside = copies[slice(*self.targets.places.searchsorted(self.span(call.start, call.end)))]
            highest = np.fmax.reduce(inside, initial=highest)
        return max(math.ceil(1.1 * highest), LEAST_TOP)

    def names(self) -> list[tuple[str, int, int]]:
        """Each run of targets of one name, with its ends on the axis; none if there are too many."""
        found, edges = [], self._axis.edges
        for name, run in groupby(self._rows.tolist(), self._bins.names.__getitem__):
            if name:
                rows = list(run)
                found.append((name, int(edges[rows[0]]), int(edges[rows[-1] + 1])))
            if len(found) > MAX_NAMES:
                return []
        return found

    def ticks(self, count: int) -> list[tuple[int, int]]:
        """The place and the 1-based start of at most `count` bins, evenly spread; targets, if any."""
        rows = self._rows if self._rows.size else np.arange(self._view.starts.size)
        middles = self._middles(rows)
        wanted = (np.arange(count) + 0.5) * WIDTH / count
        chosen = np.unique(np.abs(middles - wanted[:, None]).argmin(axis=1))
        starts = self._view.starts[rows[chosen]] + 1
        return list(zip(middles[chosen].astype(int).tolist(), starts.tolist(), strict=True))

    def _middles(self, rows: np.ndarray) -> np.ndarray:
        return self._axis.edges[rows] + self._axis.rooms[rows] / 2

    def _points(self, rows: np.ndarray, limit: int) -> Points:
        joined = max(-(-rows.size // limit), 1)
        groups = np.arange(rows.size) // joined
        weights = np.nan_to_num(quotient(np.ones(rows.size), self._bins.error[rows] ** 2, np.nan))
        total = np.bincount(groups, weights)
        copies, normal = (
            2 * quotient(np.bincount(groups, np.nan_to_num(depth[rows]) * weights), total, np.nan)
            for depth in (self._view.case, self._view.normals)
        )
        bars = 2 * ERROR_BAR * np.sqrt(quotient(np.ones(total.size), total, np.nan))
        firsts = np.arange(0, rows.size, joined)  # a point lies on a bin: a mean place could be in a gap
        places = self._middles(rows[(firsts + np.minimum(firsts + joined, rows.size) - 1) // 2])
        return Points(places, copies, normal, bars, joined)
