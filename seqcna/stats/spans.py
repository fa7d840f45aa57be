"""Spans of bins, markers or bases, as rows of (start, end)."""

from collections.abc import Mapping, Sized
from itertools import accumulate, pairwise

import numpy as np

from seqcna.support.numeric import prefix_sums


def span_sums(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The sum of the values in each span."""
    return np.diff(prefix_sums(values)[spans]).ravel()


def in_spans(places: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Flags the places that lie in one of the spans, which are disjoint and in order."""
    return np.searchsorted(spans.ravel(), places, "right") % 2 == 1


def end_to_end(contigs: Mapping[str, Sized]) -> dict[str, slice]:
    """The rows that each contig's values have once all are concatenated."""
    edges = accumulate(map(len, contigs.values()), initial=0)
    return {chrom: slice(*ends) for chrom, ends in zip(contigs, pairwise(edges), strict=True)}
