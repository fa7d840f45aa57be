"""The length at which half of the one-copy losses within a span are found."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from seqcna.model import Region

PLACES = 9  # losses that are tried in each span; odd, so that there is no tie
SHORTEST = 20  # bases
HALVINGS = 9  # of the range of log lengths, which leaves 2% in a gene of 2 Mb
Finds = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Gauge(Protocol):
    """A sample's signal along a region."""

    @property
    def region(self) -> Region: ...

    def finds(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Flags the spans whose loss of one copy is more likely to be called than not."""


def by_any(gauges: Sequence[Gauge]) -> Finds:
    def finds(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        found = np.zeros(starts.shape, bool)
        for gauge in gauges:
            near = (starts < gauge.region.end) & (ends > gauge.region.start)
            found[near] |= gauge.finds(starts[near], ends[near])
        return found

    return finds


def even_shares(places: int = PLACES) -> np.ndarray:
    return (np.arange(places) + 0.5) / places


def limits(
    finds: Finds, starts: np.ndarray, ends: np.ndarray, anchors: np.ndarray | None = None
) -> np.ndarray:
    """For each span; NaN where even the loss of all of it is not found.

    Losses lie evenly along a span. With `anchors`, a row for each span, they start there if they have room.
    """
    found = finds(starts, ends)
    starts, ends = starts[found, None], ends[found, None]

    def is_enough(lengths: np.ndarray) -> np.ndarray:
        latest = ends - lengths[:, None]
        if anchors is None:
            firsts = starts + (latest - starts) * even_shares()
        else:
            firsts = np.minimum(anchors[found], latest)
        return finds(firsts, firsts + lengths[:, None]).mean(axis=1) > 0.5

    lengths = np.full(found.size, np.nan)
    lengths[found] = shortest(is_enough, (ends - starts).ravel())
    return lengths


def shortest(is_enough: Callable[[np.ndarray], np.ndarray], longest: np.ndarray) -> np.ndarray:
    """By bisection, to two significant digits. The `longest` lengths are known to be enough."""
    low, high = np.minimum(longest, SHORTEST).astype(float), longest.astype(float)
    for _ in range(HALVINGS):
        middle = np.sqrt(low * high)
        enough = is_enough(middle)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    unit = 10 ** np.maximum(np.floor(np.log10(high)) - 1, 0)
    return np.minimum(np.rint(high / unit) * unit, longest)
