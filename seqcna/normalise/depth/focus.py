"""In a run on regions: the parts that are searched for events, and whether an event goes on beyond them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqcna.model import Bins, Depth, InputError, Region
from seqcna.normalise.depth.baseline import Baseline, Expectation
from seqcna.normalise.depth.polymorphisms import HALF_A_GAIN
from seqcna.normalise.depth.pool import GridPool
from seqcna.normalise.depth.territory import Stretch, Territory, listed
from seqcna.stats.depth.search import MASKED_LOG_ODDS, Findings
from seqcna.support.numeric import runs

LEAST_CHANGE = 0.05  # the faintest that is called. It shows only over megabases, so its odds here say little
EDGE = 10_000  # bases; with less beyond it, a candidate's end may be a dip in a longer event


class OpenEnd(NamedTuple):
    """A part that was read, and that end of it which something in the regions reaches."""

    part: Region
    place: int


def narrowed(baseline: Baseline, territory: Territory, sample: str) -> tuple[Baseline, list[Depth]]:
    """With each part of the focus as a stretch, so that no event spans what was not read.

    Also the depth in the other windows, which helps to measure the noise.
    """
    if territory.excerpt is None:
        return baseline, []
    parts, windows = [], []
    for part in baseline.parts:
        bins, weight = part.stretch.bins, part.weight.copy()
        for start, end in territory.excerpt.focus.intervals(bins.region.chrom, bins.region.end).tolist():
            first, last = bins.starts.searchsorted([start, end]).tolist()
            weight[first:last] = 0
            if part.expected[first:last].any():
                parts.append(_piece(part, Region(bins.region.chrom, start, end), first, last))
        if weight.any():
            windows.append(replace(part, weight=weight).weighted(baseline.factor))
    if not parts:
        raise InputError(f"{sample} can be called nowhere in the regions; check them and the file")
    return replace(baseline, parts=parts), windows


def _piece(part: Expectation, region: Region, first: int, last: int) -> Expectation:
    whole, bins = part.stretch, slice(first, last)
    assert whole.chosen is not None
    stretch = replace(
        whole,
        bins=Bins(region, whole.bins.size),
        mappable=whole.mappable[bins],
        gc=None if whole.gc is None else whole.gc[bins],
        barred=whole.barred.clip(first, last) - first,
        chosen=whole.chosen[bins],
        sampled=None,
    )
    untold = [
        (max(start, first) - first, min(end, last) - first, ratio)
        for start, end, ratio in part.untold
        if start < last and first < end
    ]
    return Expectation(stretch, part.observed[bins], part.expected[bins], part.weight[bins], untold)


def open_ends(findings: Sequence[Findings], territory: Territory) -> Iterator[OpenEnd]:
    """The ends that are reached from the regions by a candidate, or by a gap that may be a deletion."""
    if territory.excerpt is None:
        return
    for found in findings:
        bins, part = found.depth.bins, found.depth.region
        events = [each for each in found.small if each.log_odds > MASKED_LOG_ODDS]
        quiet = found.depth.without([each.span for each in events])  # a level is a mean over those too
        events += [each for each in found.levels if _is_changed(*quiet.sums(*each.span))]
        spans = [(each.first.low, each.last.high) for each in events]
        if not found.levels and _is_changed(*quiet.sums(0, len(bins))):  # too few bins to have any
            spans.append((0, len(bins)))
        if not territory.shows_gaps:
            spans += runs(found.depth.expected == 0).tolist()
        reached = [Region(part.chrom, bins.start_at(first), bins.end_at(last)) for first, last in spans]
        reached = list(filter(territory.wants, reached))
        if part.start and any(each.start < part.start + EDGE for each in reached):
            yield OpenEnd(part, part.start)
        is_cut_short = part.end < territory.genome.lengths[part.chrom]
        if is_cut_short and any(each.end > part.end - EDGE for each in reached):
            yield OpenEnd(part, part.end)


def open_in_normals(
    stretches: Sequence[Stretch], territory: Territory, pool: GridPool | None
) -> Iterator[OpenEnd]:
    """The ends of parts that a change in the normals may fill. The pool would take that for bias."""
    if pool is None or not pool.is_excerpt:
        return
    for stretch in stretches:
        part, effect = stretch.region, pool.read("effect", stretch)
        if effect is None or not territory.wants(part):
            continue
        if not 1 / HALF_A_GAIN < np.median(effect[stretch.mappable > 0]) < HALF_A_GAIN:
            ends = {part.start, part.end} - {0, territory.genome.lengths[part.chrom]}
            yield from (OpenEnd(part, place) for place in sorted(ends))


def _is_changed(observed: float, expected: float) -> bool:
    return abs(observed - expected) > LEAST_CHANGE * expected


def places(ends: Sequence[OpenEnd]) -> str:
    """For a message, each once."""
    return listed([f"{part.chrom}:{place}" for part, place in dict.fromkeys(ends)])


def flags(ends: Sequence[OpenEnd]) -> list[str]:
    """Alignments are read further instead, so only stored counts keep this flag."""
    return [f"a change may go on past {places(ends)}, where the counts end"] if ends else []
