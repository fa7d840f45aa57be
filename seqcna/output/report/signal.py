"""As much of a sample's signal as a page can hold: all of the genome, and finer windows around the calls."""

import math
from collections.abc import Sequence

import numpy as np

from seqcna.model import Evidence, Genome, Region, Segment
from seqcna.model.contigs import longest
from seqcna.output.report.encoding import CHARACTERS_PER_BYTE, first_that_fit, to_json
from seqcna.output.report.patches import Depths, Markers, Patch, Source
from seqcna.output.target_axis import FLANK_TARGETS
from seqcna.support.numeric import runs

FLANK_VALUES = 25  # bins or markers on each side of what is shown
MARKER_REACH = 100_000  # bases within which they are sought, lest a gap squeeze a short call
WINDOW_SHARE = 0.45  # of the budget, at most
LEAST_POINTS, MOST_POINTS = 100, 900  # in a window
ISLAND_BINS, OUTLINE_BINS = 1000, 50_000
MAX_WHOLE_CONTIGS = 2000  # the longest; calls on the others still get their windows


def signal_data(
    evidence: Evidence, genome: Genome, calls: Sequence[Segment], budget: float
) -> dict[str, object]:
    """`calls` come best first. Depth and alleles get half of the budget each, and what the other leaves."""
    kept = longest(genome.lengths, MAX_WHOLE_CONTIGS)
    contigs = [Region(name, 0, length) for name, length in genome.lengths.items() if name in kept]
    depths, markers = Depths(evidence, [contig.chrom for contig in contigs]), Markers(evidence)
    shares = [min(_size(source, contigs, detailed=True), budget / 2) for source in (depths, markers)]
    windows = [_window(evidence, genome, call) for call in calls]
    return {
        "depth": _depth_patches(depths, contigs, _islands(evidence, contigs), windows, budget - shares[1]),
        "alleles": _patches(markers, contigs, windows, budget - shares[0]),
    }


def _window(evidence: Evidence, genome: Genome, call: Segment) -> Region:
    """It holds all that assets/signal.js shows of the call."""
    if evidence.has_targets(call.chrom):
        flank = max(evidence.count_targets(*call.region) // 2, FLANK_TARGETS)
        return Region(call.chrom, *evidence.with_targets(*call.region, flank))
    flank = FLANK_VALUES * evidence.bin_size
    if not evidence.has_depth(call.chrom):
        first, last = evidence.with_markers(*call.region, FLANK_VALUES)
        flank = min(max(call.start - first, last - call.end), max(3 * call.length, MARKER_REACH))
    flank = max(flank, math.ceil(call.length / 2))
    return Region(call.chrom, max(call.start - flank, 0), min(call.end + flank, genome.lengths[call.chrom]))


def _size(source: Source, regions: Sequence[Region], detailed: bool) -> float:
    """About the characters that they take at full resolution."""
    return sum(map(source.count, regions)) * source.bytes_per_value(detailed) * CHARACTERS_PER_BYTE


def _islands(evidence: Evidence, contigs: Sequence[Region]) -> list[Region]:
    """The parts of a grid that have values, each with an empty block on both sides."""
    islands, size = [], ISLAND_BINS * evidence.bin_size
    for chrom, _, length in contigs:
        if evidence.count_bins(chrom, 0, length) and not evidence.has_targets(chrom):
            start, filled = evidence.filled_blocks(chrom, ISLAND_BINS)
            spans = start + (runs(np.convolve(filled, np.ones(3, bool))) - 1) * size
            islands += [Region(chrom, *span) for span in spans.clip(0, length).tolist()]
    return islands


def _depth_patches(
    depths: Depths,
    contigs: Sequence[Region],
    islands: Sequence[Region],
    windows: Sequence[Region],
    budget: float,
) -> list[Patch]:
    """Where few parts have values, as with --region, those get the room, and contigs just an outline."""
    bins = sum(map(depths.count, contigs))
    if not 0 < 2 * sum(map(depths.count, islands)) < bins:
        return _patches(depths, contigs, windows, budget)
    factor = math.ceil(bins / OUTLINE_BINS)
    outline = [depths.patch(contig, factor, detailed=False) for contig in contigs if depths.count(contig)]
    return _patches(depths, islands, windows, budget - len(to_json(outline))) + outline


def _patches(
    source: Source, parts: Sequence[Region], windows: Sequence[Region], budget: float
) -> list[Patch]:
    """Windows come first, which the page prefers to a larger part of the same resolution."""
    parts = [part for part in parts if source.count(part)]
    room = max((1 - WINDOW_SHARE) * budget, 1)  # that the parts can count on
    is_detailed = _size(source, parts, detailed=True) <= room
    size = _size(source, parts, is_detailed)
    close = _close_ups(source, windows, max(math.ceil(size / room), 1), WINDOW_SHARE * budget)
    budget -= len(to_json(close))
    factor = max(math.ceil(size / max(budget, 1)), 1)
    while budget > 0:
        whole = [source.patch(part, factor, is_detailed) for part in parts]
        if (excess := len(to_json(whole)) / budget) <= 1:
            return close + whole
        if factor >= max(map(source.count, parts), default=0):
            break
        factor = math.ceil(factor * excess)
    return close


def _close_ups(source: Source, windows: Sequence[Region], coarsest: int, budget: float) -> list[Patch]:
    """The first windows that fit, among those that are no coarser than the whole genome will be."""
    per_point = source.bytes_per_value(detailed=True) * CHARACTERS_PER_BYTE
    points = min(max(budget / (2 * per_point * max(len(windows), 1)), LEAST_POINTS), MOST_POINTS)
    patches = {}
    for window in sorted(set(windows)):  # evidence is read a contig at a time
        if 0 < (factor := math.ceil(source.count(window) / points)) <= coarsest:
            patches[window] = source.patch(window, factor, detailed=True)
    return first_that_fit((patches[window] for window in dict.fromkeys(windows) if window in patches), budget)
