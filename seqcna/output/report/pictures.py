"""The evidence around one call, within a budget of points. assets/evidence.js draws it."""

import math
from itertools import pairwise

import numpy as np

from seqcna.model import Genome, Region, Segment
from seqcna.model.evidence import UNKNOWN, AlleleView, DepthView, Evidence
from seqcna.model.junctions import END, GAIN, KIND, START
from seqcna.output.drawing import junctions_to_draw
from seqcna.output.report.encoding import Series, group_means, places, series, spread
from seqcna.output.target_axis import FLANK_TARGETS, WIDTH, Points, Strip
from seqcna.support.numeric import quotient

Picture = dict[str, object]
FLANK_VALUES = 25  # bins or markers on each side of a call
MARKER_REACH = 100_000  # bases within which they are sought, lest a gap squeeze a short call
MAX_JUNCTIONS = 30
MAX_TARGET_POINTS, TICKS = 300, 6  # more error bars would run together
TREND_BINS, TREND_MARKERS = 16, 25  # bins in a line of means at most, and markers in each on average
LEAST_MEAN = 3  # markers
PLACES = 2**14  # positions across a picture; the other two of 16 bits hold a marker's side


def picture(evidence: Evidence, genome: Genome, call: Segment, points: int) -> Picture:
    """Empty if there is nothing to draw."""
    if evidence.has_targets(call.chrom):
        return _target_picture(evidence, call, points)
    start, end = _window(call, genome, max(call.length // 2, FLANK_VALUES * evidence.bin_size))
    depth = evidence.depth(call.chrom, start, end)
    if depth is None:
        first, last = evidence.with_markers(call.chrom, call.start, call.end, FLANK_VALUES)
        flank = min(max(call.start - first, last - call.end), max(3 * call.length, MARKER_REACH))
        start, end = _window(call, genome, max(call.length // 2, flank))
    alleles = evidence.alleles(call.chrom, start, end)
    parts: Picture = {}
    if depth is not None:
        parts["depth"] = _depth(depth, points)
    if alleles is not None:
        parts["alleles"] = _alleles(alleles, (start, call.start, call.end, end), points)
    return parts and {"start": start, "end": end, **parts}


def _target_picture(evidence: Evidence, call: Segment, points: int) -> Picture:
    """Its positions are places on a Strip. `region` is what makes `seqcna plot` draw the same targets."""
    covered = evidence.count_targets(*call.region)
    asked = evidence.with_targets(*call.region, max(covered // 2 - FLANK_TARGETS, 0))
    region = Region(call.chrom, *evidence.with_targets(call.chrom, *asked, FLANK_TARGETS))
    if (view := evidence.depth(*region)) is None:
        return {}
    strip = Strip(view, region, min(points, MAX_TARGET_POINTS))
    top, ends = strip.top([call]), strip.span(call.start, call.end)
    junctions = strip.junctions(MAX_JUNCTIONS)
    parts: Picture = {"start": 0, "end": WIDTH, "region": asked, "call": ends, "ticks": strip.ticks(TICKS)}
    parts["strip"] = {
        "targets": _points(strip.targets, top),
        "off_target": _points(strip.off_target, top),
        "names": strip.names(),
        **_junctions(junctions, view),
    }
    if alleles := evidence.alleles(*region):
        placed = alleles._replace(positions=strip.place(alleles.positions))
        parts["alleles"] = _alleles(placed, (0, *ends, WIDTH), points)
    return parts


def _points(points: Points, top: int) -> Picture:
    values = {name: series(getattr(points, name), 0, top) for name in ("copies", "normal_copies", "bars")}
    return {"places": places(points.places), "joined": points.joined, **values}


def _junctions(drawn: np.ndarray, view: DepthView) -> Picture:
    return {
        "junctions": np.column_stack((drawn[:, [START, END]], drawn[:, KIND] & GAIN)).tolist(),
        "fragments": len(view.junctions),
    }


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

    present, known = np.isfinite(view.log2), np.isfinite(view.mappability)
    case, normals = (means(values, present) for values in (view.case, view.normals))
    highest = np.sort(np.fmax(np.fmax(case, normals), 0))[int(0.98 * case.size)]
    top = max(math.ceil(2.3 * highest) / 2, 2)
    junctions = junctions_to_draw(view.junctions, view.starts.size * view.bin_size, MAX_JUNCTIONS)
    return {
        "first": int(view.starts[0]),
        "step": joined * view.bin_size,
        "case": series(case, 0, top),
        "normals": series(normals, 0, top),
        "mappability": series(means(view.mappability, known), 0, 1) if known.any() else None,
        **_junctions(junctions, view),
    }


def _alleles(view: AlleleView, ends: tuple[int, int, int, int], points: int) -> Picture:
    """`ends` are those of the left flank, the call and the right flank."""
    start, end, size = ends[0], ends[-1], view.positions.size
    sided = np.flatnonzero(view.side != UNKNOWN)
    chosen = spread(size, points)
    if size > points and sided.size:  # markers with a side say most, so they get a share of their own
        chosen = np.union1d(spread(size, points - points // 3), sided[spread(sided.size, points // 3)])
    codes = (view.positions[chosen] - start) * PLACES // (end - start) * 4 + view.side[chosen]

    def trend(values: np.ndarray, rows: np.ndarray | slice, low: float, high: float) -> list[Series]:
        """A line of means for each of the three parts, so that none blurs the call's ends."""
        positions, values, lines = view.positions[rows], values[rows], []
        for left, right in pairwise(ends):
            part = slice(*np.searchsorted(positions, (left, right)))
            count = part.stop - part.start
            bins = max(min(count // TREND_MARKERS, TREND_BINS, points // 16), 1)
            groups = (positions[part] - left) * bins // max(right - left, 1)
            means = group_means(values[part], groups, bins) if count >= LEAST_MEAN else np.empty(0)
            lines.append(series(means, low, high))
        return lines

    def person(baf: np.ndarray, log2: np.ndarray) -> Picture:
        return {
            "baf": series(baf[chosen], 0, 1),
            "log2": series(log2[chosen], -4, 3.9375),  # the steps in which evidence is kept
            "trend": trend(log2, slice(None), -4, 3.9375),
        }

    return {
        "markers": size,
        "places": places(codes),
        "people": [
            person(view.baf, view.log2),
            *(person(each.baf, each.log2) for each in view.parents.values()),
        ],
        "trends": [trend(view.baf, sided[view.side[sided] == side], 0, 1) for side in (1, 2)],
    }
