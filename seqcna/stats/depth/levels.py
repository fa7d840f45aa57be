"""Large events: weighted CBS of coarse bins, pruned against the noise at each segment's own width."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqcna.model import Depth
from seqcna.stats.cbs.segmentation import segment_weighted
from seqcna.stats.depth.ends import MIN_RATIO, End, end_toward
from seqcna.stats.depth.events import Candidate, ratio_error
from seqcna.stats.depth.noise import Noise, z_score
from seqcna.stats.depth.prior import log_prior

# In SDs: CBS proposes steps, and those that chance gives less than once in a million stay.
SPLIT_Z, STEP_Z = 4.0, 5.0
MIN_BLOCKS = 10  # coarse bins; anything shorter is left to the scan
MIN_STEP, SHORT_STEP = 0.04, 0.12  # relative differences below which long, and short, neighbours merge
NESTED_SHARE = 0.1  # an interruption of at most this share of an event leaves it whole


@dataclass
class _Piece:
    """A span of bins. The sums and `width` leave out shorter pieces that were dropped from it."""

    start: int
    end: int
    observed: float
    expected: float
    width: int

    @property
    def ratio(self) -> float:
        return self.observed / self.expected

    def variance(self, noise: Noise) -> float:
        """Of the square root of the ratio."""
        return (1 / self.expected + float(noise.at(self.width)) * self.ratio) / 4

    def absorb(self, other: "_Piece") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.observed += other.observed
        self.expected += other.expected
        self.width += other.width


class Level(NamedTuple):
    """A candidate without odds yet, and the fragments that it would have if it were normal."""

    event: Candidate
    expected: float

    def weighed(self, noise: Noise, bin_size: int) -> Candidate:
        """With its error and odds, by the `noise` of a window against the whole genome."""
        event, variance = self.event, float(noise.at(self.event.width))
        around = self.expected * event.background
        # Laplace's approximation, with a prior density of 1 for the relative level: the scan's prior has no
        # slight changes. Waves blur the ends, so boundaries count as distinct a tenth of the length apart.
        evidence = z_score(self.expected * event.ratio, around, variance) ** 2 / 2
        evidence += math.log(math.sqrt(2 * math.pi) * ratio_error(1, around, variance))
        log_odds = evidence + log_prior(10, max(event.width * bin_size // 10, 1))
        return replace(event, error=ratio_error(event.ratio, self.expected, variance), log_odds=log_odds)


def find_levels(depth: Depth, noise: Noise, block: int) -> list[Level]:
    """Spans of constant depth that tile the stretch, neutral ones too; then those that interrupt them.

    Steps are judged by `noise`, that between neighbours.
    """
    pieces = _pruned(_segmented(depth, noise, block), noise, MIN_BLOCKS * block)
    if not pieces or pieces[0].width < MIN_BLOCKS * block:
        return []
    reach, inflation = 3 * MIN_BLOCKS * block, float(noise.inflation(block // 5 + 1))
    steps = [_step(depth, left, right, reach, inflation) for left, right in pairwise([None, *pieces, None])]
    firsts, lasts = [first for _, first in steps[:-1]], [last for last, _ in steps[1:]]
    rows = zip(pieces, firsts, lasts, strict=True)
    # Both ends of a piece may reach its middle, which leaves nothing of it.
    return _nested([(piece, first, last) for piece, first, last in rows if first.best < last.best], noise)


def _step(
    depth: Depth, left: _Piece | None, right: _Piece | None, reach: int, inflation: float
) -> tuple[End, End]:
    """The end of one level and the start of the next; None is the edge of the stretch."""
    start, end = left.end if left else 0, right.start if right else len(depth)
    low = max(start - reach, (left.start + start) // 2) if left else start
    high = min(end + reach, (end + right.end) // 2) if right else end
    observed, expected = depth.sums(start, end)
    misfits = [abs(observed - piece.ratio * expected) for piece in (left, right) if piece]
    if min(misfits) > abs(observed - expected) + SHORT_STEP * expected:  # a short normal piece lies between
        middle = (start + end) // 2
        return (
            end_toward(depth, low, middle, left.ratio, 1, inflation) if left else End.exactly(0),
            end_toward(depth, high, middle, right.ratio, 1, inflation) if right else End.exactly(end),
        )
    if left is None or right is None:
        edge = end if left else start
        return End.exactly(edge), End.exactly(edge)
    last = end_toward(depth, low, high, left.ratio, right.ratio, inflation)
    following = last.best + int(np.argmax(depth.expected[last.best :] > 0))
    return last, End(following, last.low, max(last.high, following))


def _segmented(depth: Depth, noise: Noise, block: int) -> list[_Piece]:
    coarse = depth.coarser(block)
    kept = np.flatnonzero(coarse.expected >= 0.05 * noise.depth * block)
    observed, expected = coarse.observed[kept].astype(np.float64), coarse.expected[kept].astype(np.float64)
    weights = 4 / (1 / expected + noise.at(block))
    pieces = []
    for first, last in pairwise(segment_weighted(np.sqrt(observed / expected), weights, SPLIT_Z).tolist()):
        start, end = int(kept[first]) * block, min(int(kept[last - 1] + 1) * block, len(depth))
        width = int(np.count_nonzero(depth.expected[start:end]))
        found, wanted = (float(values[first:last].sum()) for values in (observed, expected))
        pieces.append(_Piece(start, end, found, wanted, width))
    return pieces


def _separation(left: _Piece, right: _Piece, noise: Noise, min_width: int) -> float:
    """The z of a step; 0 if it is too small to matter, and infinite if a short piece should stay apart."""
    step = abs(math.sqrt(left.ratio) - math.sqrt(right.ratio))
    if 2 * step < MIN_STEP:
        return 0.0
    if min(left.width, right.width) < min_width and 2 * step > SHORT_STEP:
        return math.inf
    return step / math.sqrt(left.variance(noise) + right.variance(noise))


def _pruned(pieces: list[_Piece], noise: Noise, min_width: int) -> list[_Piece]:
    """Merge the least distinct neighbours, and when none are left drop the shortest piece, in turn."""
    steps = [_separation(left, right, noise, min_width) for left, right in pairwise(pieces)]
    while steps:
        if (weakest := min(steps)) < STEP_Z:
            index = steps.index(weakest)
            pieces[index].absorb(pieces.pop(index + 1))
        else:
            index = min(range(len(pieces)), key=lambda place: pieces[place].width)
            if pieces[index].width >= min_width:
                break
            del pieces[index]
        del steps[min(index, len(steps) - 1)]
        for near in range(max(index - 1, 0), min(index + 1, len(steps))):
            steps[near] = _separation(pieces[near], pieces[near + 1], noise, min_width)
    return pieces


def _nested(rows: list[tuple[_Piece, End, End]], noise: Noise) -> list[Level]:
    """Join the like sides of a short interruption, which becomes an event inside them."""
    inner: list[tuple[tuple[_Piece, End, End], _Piece]] = []
    index = 1
    while index < len(rows) - 1:
        (left, first, _), middle, (right, _, last) = rows[index - 1 : index + 2]
        short = middle[0].width <= NESTED_SHARE * (left.width + right.width)
        if short and abs(left.ratio - 1) > MIN_STEP and _separation(left, right, noise, 0) < STEP_Z:
            left.absorb(right)
            rows[index - 1 : index + 2] = [(left, first, last)]
            inner.append((middle, left))
        else:
            index += 1
    tiles = [_level(*row, 1.0) for row in rows]
    return tiles + [_level(*row, max(outer.ratio, MIN_RATIO)) for row, outer in inner]


def _level(piece: _Piece, first: End, last: End, background: float) -> Level:
    return Level(Candidate(first, last, piece.ratio, background, piece.width), piece.expected)
