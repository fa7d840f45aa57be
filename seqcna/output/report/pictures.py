"""The evidence around one call, within a budget of points. assets/evidence.js draws it."""

import math

import numpy as np

from seqcna.model import Genome, Segment
from seqcna.model.evidence import UNKNOWN, AlleleView, DepthView, Evidence
from seqcna.model.junctions import END, START
from seqcna.output.report.encoding import group_means, packed, series, spread
from seqcna.support.arrays import quotient

Picture = dict[str, object]
LEAST_FLANK = 2500  # bases
FLANK_MARKERS = 25
MAX_JUNCTIONS = 30
TREND_BINS, TREND_MARKERS = 40, 12  # bins in a line of means at most, and markers in each at least
PLACES = 2**14  # positions across a picture; the other two of 16 bits hold a marker's side


def picture(evidence: Evidence, genome: Genome, call: Segment, points: int) -> Picture:
    """Empty if there is nothing to draw."""
    start, end = _window(call, genome, max(call.length // 2, LEAST_FLANK))
    depth = evidence.depth(call.chrom, start, end)
    if depth is None and call.n_markers:
        flank = max(call.length // 2, FLANK_MARKERS * call.length // call.n_markers, LEAST_FLANK)
        start, end = _window(call, genome, flank)
    alleles = evidence.alleles(call.chrom, start, end)
    parts: Picture = {}
    if depth is not None:
        parts["depth"] = _depth(depth, points)
    if alleles is not None:
        parts["alleles"] = _alleles(alleles, start, end, points)
    return parts and {"start": start, "end": end, **parts}


def _window(call: Segment, genome: Genome, flank: int) -> tuple[int, int]:
    return max(call.start - flank, 0), max(min(call.end + flank, genome.lengths[call.chrom]), call.end)


def _depth(view: DepthView, points: int) -> Picture:
    joined = -(-view.starts.size // points)
    edges = np.arange(0, view.starts.size, joined)

    def means(values: np.ndarray, present: np.ndarray) -> np.ndarray:
        if joined == 1:
            return np.where(present, values, np.nan)
        sums = np.add.reduceat(np.where(present, values, 0), edges)
        return quotient(sums, np.add.reduceat(present, edges, dtype=np.int32), np.nan)

    present = np.isfinite(view.log2)
    case, normals = (2 * means(values, present) for values in (view.case, view.normals))
    highest = np.sort(np.fmax(np.fmax(case, normals), 0))[int(0.98 * case.size)]
    top = max(math.ceil(1.15 * highest), 4)
    junctions = view.junctions[spread(len(view.junctions), MAX_JUNCTIONS)]
    return {
        "first": int(view.starts[0]),
        "step": joined * view.bin_size,
        "case": series(case, 0, top),
        "normals": series(normals, 0, top),
        "mappability": series(means(view.mappability, np.isfinite(view.mappability)), 0, 1),
        "junctions": junctions[:, [START, END]].tolist(),
        "fragments": len(view.junctions),
    }


def _alleles(view: AlleleView, start: int, end: int, points: int) -> Picture:
    size = view.positions.size
    sided = np.flatnonzero(view.side != UNKNOWN)
    chosen = spread(size, points)
    if size > points and sided.size:  # markers with a side say most, so they get a share of their own
        chosen = np.union1d(spread(size, points - points // 3), sided[spread(sided.size, points // 3)])
    places = (view.positions[chosen] - start) * PLACES // (end - start) * 4 + view.side[chosen]

    def trend(values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        positions = view.positions[rows]
        bins = min(positions.size // TREND_MARKERS, TREND_BINS, points // 8)
        if bins < 4:
            return np.empty(0)
        return group_means(values[rows], (positions - start) * bins // (end - start), bins)

    def person(baf: np.ndarray, log2: np.ndarray) -> Picture:
        return {
            "baf": series(baf[chosen], 0, 1),
            "log2": series(log2[chosen], -4, 3.9375),  # the steps in which evidence is kept
            "trend": series(trend(log2, slice(None)), -2, 2),
        }

    return {
        "markers": size,
        "places": packed(places.astype("<u2").view(np.uint8)),
        "people": [
            person(view.baf, view.log2),
            *(person(each.baf, each.log2) for each in view.parents.values()),
        ],
        "trends": [series(trend(view.baf, sided[view.side[sided] == side]), 0, 1) for side in (1, 2)],
    }
