"""From decoded states to regions: single SNPs go, short gaps are bridged, and weak regions go."""

import numpy as np

from seqcna.detectors.haplotypecn.states import ALLELE, COPIES, as_normal, pair
from seqcna.stats.spans import span_sums

LONGEST_GAP = 2
MOST_SHADED, SHORT = 0.8, 4


def regions(change: np.ndarray) -> np.ndarray:
    """Rows of first and last (exclusive) marker of the runs of one nonzero `change`, singles out, bridged."""
    edges = np.flatnonzero(np.diff(change, prepend=0, append=0))
    first, last = edges[:-1], edges[1:]
    kept = (change[first] != 0) & (last - first > 1)
    first, last = first[kept], last[kept]
    starts = np.ones(first.size, bool)
    starts[1:] = (first[1:] - last[:-1] > LONGEST_GAP) | (change[first[1:]] != change[first[:-1]])
    return np.column_stack([first[starts], last[np.roll(starts, -1)]])


def outside_shade(found: np.ndarray, shaded: np.ndarray) -> np.ndarray:
    """Which regions have few enough SNPs that look normal: four fifths, or none in a short region."""
    size = found[:, 1] - found[:, 0]
    return np.asarray(span_sums(shaded, found) <= np.where(size < SHORT, 0, MOST_SHADED * size))


def restate(states: np.ndarray, change: np.ndarray, found: np.ndarray, normal: int) -> np.ndarray:
    """Normal states outside the regions. A bridged marker takes the copies of the marker before it."""
    result = as_normal(states, normal)
    for first, last in found.tolist():
        own, agrees = states[first:last], change[first:last] == change[first]
        copies = COPIES[:, own[np.maximum.accumulate(np.arange(own.size) * agrees)]]
        result[first:last] = pair(copies[0], ALLELE[0, own], copies[1], ALLELE[1, own])
    return result
