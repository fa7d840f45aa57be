"""Targets as ordinary `Depth`, in which long changes are found as they are in a genome.

A bin weighs as many fragments as would give its precision, so off-target reads count for what they are worth.
"""

from collections.abc import Sequence

import numpy as np

from seqcna.model import Depth
from seqcna.normalise.targets.layout import Layout
from seqcna.stats.depth.events import Candidate
from seqcna.stats.depth.search import all_levels
from seqcna.support.numeric import quotient

MOST_SD = 0.4  # of a callable bin's relative depth; seven fragments give as much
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
    return all_levels(depths, BLOCK, 1)
