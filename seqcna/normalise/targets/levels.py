"""Targets as ordinary `Depth`, in which long changes are found as they are in a genome.

A bin weighs as many fragments as would give its precision, so off-target reads count for what they are worth.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqcna.model import Depth
from seqcna.normalise.targets.layout import Layout
from seqcna.stats.depth.ends import End, bin_scores
from seqcna.stats.depth.events import Candidate
from seqcna.stats.depth.levels import SHORT_STEP
from seqcna.stats.depth.scan import MIN_LEVEL
from seqcna.stats.depth.search import all_levels
from seqcna.support.numeric import prefix_sums, quotient

MOST_SD = 0.4  # of a callable bin's relative depth; seven fragments give as much
TRIMMED_LOG_ODDS = -8
BLOCK = 10  # bins, so that a level has at least 100


def callable_precision(variance: np.ndarray) -> np.ndarray:
    """0 for the bins that are too noisy to judge."""
    return np.where(variance <= MOST_SD**2, 1 / variance, 0).astype(np.float32)


def depths_of(
    observed: np.ndarray, expected: np.ndarray, precision: np.ndarray, layout: Layout
) -> list[Depth]:
    # `expected` is a median, and the mean lies higher by half the variance.
    weighted = quotient(observed, expected) * precision**2 / (precision + np.float32(0.5))
    return [Depth(stretch.bins, weighted[rows], precision[rows]) for stretch, rows in layout.parts()]


def find_levels(depths: Sequence[Depth]) -> list[list[Candidate]]:
    found = zip(depths, all_levels(depths, BLOCK, 1), strict=True)
    return [[_trimmed(level, depth) for level in levels] for depth, levels in found]


def _trimmed(level: Candidate, depth: Depth) -> Candidate:
    """Without outer bins that clearly lack the change, which may be those of a gene that lies far off."""
    if abs(level.ratio / level.background - 1) < SHORT_STEP:
        return level
    scores = bin_scores(depth, level.start, level.end, level.ratio, level.background)
    cuts = []
    for outer in (scores[: 3 * BLOCK], scores[: -3 * BLOCK - 1 : -1]):
        sums = prefix_sums(outer[: (scores.size - 1) // 2])
        cuts.append(int(sums.argmin()) if sums.min() < TRIMMED_LOG_ODDS else 0)
    first, last = level.start + cuts[0], level.end - cuts[1]
    if (first, last) == level.span:
        return level
    observed, expected = depth.sums(first, last)
    return replace(
        level,
        first=End.exactly(first) if cuts[0] else level.first,
        last=End.exactly(last) if cuts[1] else level.last,
        ratio=observed / expected if level.ratio < MIN_LEVEL else level.ratio,
    )
