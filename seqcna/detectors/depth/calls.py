"""From findings in bins to calls in bases: copy numbers, cell fractions and filters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from seqcna.model import Bins, Depth, Segment
from seqcna.model.depth import log2_ratio
from seqcna.stats.depth.events import Candidate, is_unread, level_around
from seqcna.stats.depth.median_filter import adjusted_ratio
from seqcna.stats.depth.prior import RARE_LENGTH
from seqcna.stats.depth.scan import NARROW_WIDTH
from seqcna.stats.depth.search import Findings
from seqcna.stats.mosaic.fraction import Z95
from seqcna.stats.quality import quality_of_odds

DETECTOR = "depth"
LISTED_LOG_ODDS = -3  # a weaker candidate is not even listed as rejected
LEAST_RATIO = 2**-8  # for a finite log2
# SDs by which copies must miss a whole number to show a mosaic: where the posterior is even, if mosaics are
# a twentieth of the short events and half of those beyond RARE_LENGTH.
MOSAIC_Z, LONG_MOSAIC_Z = 3, 2
COPIES_DOUBT = 0.05  # copies: loose ends and misplaced reads, which no length averages out
EDGE_REACH = 2000  # bases; an event this near the edge, with nothing seen between, reaches it


@dataclass(frozen=True)
class DepthParameters:
    """Changes are relative to the surroundings' depth."""

    min_probability: float = 0.8  # keeps a full-size normal to a few false calls
    min_change: float = 0.15  # one copy in 30% of cells
    min_large_change: float = 0.05  # in 10%
    # With neither GC content nor normals, whole chromosomes are off by some percent.
    min_large_change_uncorrected: float = 0.1
    large_length: int = 1_000_000
    min_callable: float = 0.1  # of its bins; a few on each side of a gap are not one event
    # For a call without junction reads. Bias, and the ends of insertions and inversions, make shorter dips.
    min_fragment_lengths: int = 2
    # For a gain in counts that hide ambiguous reads. These pile up on one repeat, so in a bin or two of 1 kb.
    max_pile_length: int = 2000
    max_pile_ratio: float = 4  # nine in ten piles of a real tumour's chromosome 2 are lower


@dataclass(frozen=True, eq=False)
class Setting:
    """What turns a stretch's bins into rows. `normal_copies` has a value per bin."""

    sample: str
    normal_copies: np.ndarray
    parameters: DepthParameters
    min_large_change: float
    min_length: int  # bases
    is_y: bool = False
    shows_repeats: bool = True  # the counts tell ambiguous reads apart


def describe(findings: Findings, setting: Setting) -> Iterator[Segment]:
    """A row for each candidate, with the `filter` that it fails, if any."""
    called = []
    for level in findings.levels:
        if abs(level.ratio / level.background - 1) >= setting.min_large_change:
            row = _row(level, findings.depth, setting)
            if level.log_odds > LISTED_LOG_ODDS:
                yield row
            if not row.filter:
                called.append(level)
    if not findings.small:
        return
    flat = findings.flat()
    others = flat.without([event.span for event in findings.small if event.log_odds > 0])
    for event in findings.small:
        if event.log_odds > LISTED_LOG_ODDS:
            scale = level_around(event, called)
            scaled = replace(
                event,
                ratio=event.ratio * scale,
                background=event.background * scale,
                error=event.error * scale,
            )
            row = _row(scaled, findings.depth, setting)
            if flat.bins.on_target is None:
                row = _median_filtered(row, event, flat, others, setting)
            yield row


def _row(event: Candidate, depth: Depth, setting: Setting) -> Segment:
    usable = depth.expected[event.start : event.end] > 0
    normal_copies = setting.normal_copies[event.start : event.end]
    normal = int(np.median(normal_copies[usable] if usable.any() else normal_copies))
    sds = LONG_MOSAIC_Z if event.width * depth.bins.size > RARE_LENGTH else MOSAIC_Z
    copies, fraction = _state(event, normal, sds)
    in_bases = _on_grid if depth.bins.on_target is None else _between_targets
    start, end, start_low, start_high, end_low, end_high = in_bases(event, depth.bins)
    row = Segment(
        setting.sample,
        depth.region.chrom,
        start,
        end,
        "gain" if event.ratio > event.background else "loss",
        copy_number=copies,
        cell_fraction=fraction,
        log2=math.log2(max(event.ratio, LEAST_RATIO)),
        n_markers=int(usable.sum()),
        quality=quality_of_odds(event.log_odds),
        detector=DETECTOR,
        normal_copies=normal,
        start_low=start_low,
        start_high=start_high,
        end_low=end_low,
        end_high=end_high,
    )
    row = _with_fraction_interval(row, normal * event.error)
    if junction := event.junction:
        ends = {
            name: getattr(junction, name)
            for name in ("start", "end", "start_low", "start_high", "end_low", "end_high")
        }
        support = "junction" if junction.exact else "pairs"
        row = replace(
            row,
            **ends,
            detector=f"{DETECTOR},{support}",
            exact_ends=junction.exact and junction.type == row.type,
            junction_reads=junction.fragments,
        )
    return replace(row, filter=_failed_filter(row, event, setting))


def _with_fraction_interval(row: Segment, error: float) -> Segment:
    """`error` is the standard error of the mean copies. COPIES_DOUBT counts as a further 95% reach."""
    if not 0 < row.cell_fraction < 1:
        return row
    per_cell = abs(row.copy_number - row.normal_copies) / row.cell_fraction
    reach = math.hypot(Z95 * error, COPIES_DOUBT) / per_cell
    low, high = max(row.cell_fraction - reach, 0), min(row.cell_fraction + reach, 1)
    return replace(row, cell_fraction_low=low, cell_fraction_high=high)


def _on_grid(event: Candidate, bins: Bins) -> tuple[int, ...]:
    """The start and the end, then the lower and upper limit of each."""
    first = [bins.start_at(boundary) for boundary in event.first[:3]]
    last = [bins.end_at(boundary) for boundary in event.last[:3]]
    start = first[1] if event.first.low == 0 and first[0] - first[1] <= EDGE_REACH else first[0]
    end = last[2] if event.last.high == len(bins) and last[2] - last[0] <= EDGE_REACH else last[0]
    half = bins.size // 2
    low, high = max(first[1] - half, bins.region.start), min(last[2] + half, bins.region.end)
    return start, end, low, first[2] + half, last[1] - half, high


def _between_targets(event: Candidate, bins: Bins) -> tuple[int, ...]:
    """A call ends with its outer bins. Its breakpoints lie between those and their neighbours."""
    first, last = event.first, event.last

    def after(boundary: int) -> int:
        return int(bins.ends[boundary - 1]) if boundary else bins.region.start

    start, end = bins.start_at(first.best), after(last.best)
    return (
        start,
        end,
        after(first.low),
        min(bins.start_at(first.high), end),
        max(after(last.low), start),
        bins.start_at(last.high),
    )


def _state(event: Candidate, normal: int, sds: float) -> tuple[float, float]:
    """Mean copies, and the share of cells whose copies are not normal.

    Inside another event, a step may lead back to the normal copies, which makes the row neutral.
    """
    around, error = normal * event.background, normal * event.error
    copies, fraction = copies_and_cells(normal * event.ratio, around, error, sds)
    change = abs(copies - normal)
    if event.background == 1:
        return copies, fraction
    if change <= min(sds * error + COPIES_DOUBT, abs(around - normal) / 2):
        return float(normal), math.nan
    if math.isnan(fraction):
        return copies, fraction
    copies = copies_and_cells(copies, normal, error, sds)[0] if fraction == 1 else copies
    return copies, min(abs(copies - normal), 1.0)


def _failed_filter(row: Segment, event: Candidate, setting: Setting) -> str:
    limits = setting.parameters
    large = row.length >= limits.large_length
    if event.log_odds < math.log(limits.min_probability / (1 - limits.min_probability)):
        return "low_quality"
    if abs(event.ratio / event.background - 1) < (setting.min_large_change if large else limits.min_change):
        return "small_change"
    is_narrow = event.width < NARROW_WIDTH and row.length <= limits.max_pile_length
    may_be_pile = (
        is_narrow and not setting.shows_repeats and 1 < event.ratio / event.background < limits.max_pile_ratio
    )
    if (row.length < setting.min_length or may_be_pile) and not event.junction:
        return "too_short"
    if event.width < limits.min_callable * (event.end - event.start) and not event.junction:
        return "mappability"
    if is_unread(event, row.length) and not (setting.is_y or event.junction):
        return "no_reads"
    return ""


def copies_and_cells(copies: float, around: float, error: float, sds: float) -> tuple[float, float]:
    """Whole copies in all cells, unless the data show a mosaic.

    That gets its mean copies, and the share of cells that carry the fewest whole copies that explain them.
    """
    change, slack = abs(copies - around), sds * error + COPIES_DOUBT
    # The posterior's mode, since the prior of a change falls with its square.
    whole = max(round(change - 2 * error**2 / max(change, 1)), 1)
    is_whole = abs(change - whole) <= slack
    if is_whole and abs(around - round(around)) <= COPIES_DOUBT + error:  # unless it lies inside a mosaic
        copies = float(max(round(around) + (whole if copies > around else -whole), 0))
    per_cell = whole if is_whole else math.ceil(change)
    if per_cell > 2:  # few cells with many copies look like many with few
        return copies, math.nan
    return copies, 1.0 if is_whole else change / per_cell


def _median_filtered(row: Segment, event: Candidate, flat: Depth, others: Depth, setting: Setting) -> Segment:
    """The paper's adjustment, with other events masked so that a neighbour cannot erase a call."""
    if event.junction and 2 * event.width < event.end - event.start:  # its depth is mostly unseen
        return row
    reach = 2 * (event.end - event.start)
    low = max(event.start - reach, 0)
    source = others if event.background == 1 else flat
    observed, expected = (
        values[low : event.end + reach].copy() for values in (source.observed, source.expected)
    )
    inside = slice(event.start - low, event.end - low)
    observed[inside], expected[inside] = flat.observed[slice(*event.span)], flat.expected[slice(*event.span)]
    usable = expected > 0
    adjusted = adjusted_ratio(
        np.where(usable, log2_ratio(observed, expected), np.nan), inside.start, inside.stop
    )
    # Without a flank on each side, the median is the event itself.
    length = event.end - event.start
    flanks = usable[: inside.start][-length:], usable[inside.stop :][:length]
    flanked = min(map(np.count_nonzero, flanks)) >= 0.75 * event.width
    least = math.log2(1 + setting.parameters.min_change / 2)
    weak = adjusted * np.sign(event.ratio - event.background) < least
    if flanked and weak and not (row.filter or event.junction):
        row = replace(row, filter="median_filter")
    return replace(row, adjusted_log2=adjusted)
