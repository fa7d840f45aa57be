"""A tumour's calls: the runs of its fit, with what the detectors know of them; and the events that are too
short or too faint for the fit."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from seqcna.interpret.merge.events import is_from_depth
from seqcna.interpret.merge.normal_places import without_normal_places
from seqcna.interpret.tumour.fitting import Fitted
from seqcna.interpret.tumour.focal import at_inborn, focal_copies
from seqcna.model import Segment
from seqcna.model.segments import WHOLE_COPY_TOLERANCE
from seqcna.model.tumour import AlleleCopies
from seqcna.normalise.study import Study
from seqcna.stats.partition import partition
from seqcna.stats.quality import quality_of_p
from seqcna.stats.tumour.decode import Decoded

DETECTOR = "tumour"
SURE_TYPE, SURE_CHANGE = 0.9, 0.8  # the least probabilities for a type, and for a call
SAME_EVENT, INSIDE = 0.5, 0.8  # shares of the longer of two spans, and of a call that lies in others
FAINT_SHIFT, SHORT_LENGTH = 0.1, 5e6  # of BAF, as at a fifth of the cells; and bases, which a wave may span
UNSEEN_QUALITY = 70  # for a faint or short event that the detectors passed over
SAME_END = 0.02  # of a run's length
GERMLINE_LENGTH, MOST_INBORN_COPIES = 500_000, 4  # few people carry a longer variant, or more copies
MOST_DILUTE = 0.75  # the purity below which a change in all cells cannot be the tumour's alone

_BORROWED = (
    "parent",
    "excess_parent",
    "inheritance",
    "phase_concordance",
    "haplotype1_copies",
    "haplotype2_copies",
)


def is_same_event(call: Segment, other: Segment | AlleleCopies) -> bool:
    return call.overlap(other) >= SAME_EVENT * max(call.length, other.length)


class Found(NamedTuple):
    """A tumour's calls before the fit. `inborn` are the losses and gains that its matched normal has."""

    focal: Sequence[Segment]
    others: Sequence[Segment]
    inborn: Sequence[Segment]


@dataclass(frozen=True)
class Reconciled:
    """`copies` reach as far as the data, and have the focal events set into the runs."""

    calls: list[Segment]
    rejected: list[Segment]
    copies: list[AlleleCopies]


def rebased(call: Segment, fitted: Fitted) -> Segment:
    """A detector's call against the fit's level of two copies. How many cells have it is then unknown."""
    if not fitted.is_rebased:
        return call
    log2 = call.log2 - fitted.mixture.level
    call = replace(
        call, log2=log2, cell_fraction=math.nan, cell_fraction_low=math.nan, cell_fraction_high=math.nan
    )
    if call.type in ("loss", "gain", "neutral"):
        copies = call.normal_copies * 2 ** (log2 / fitted.mixture.scale)
        return replace(call, type="gain" if log2 > 0 else "loss", copy_number=copies)
    return replace(call, type="imbalance", copy_number=math.nan) if call.type == "cnloh" else call


def reconcile(sample: str, fitted: Fitted, found: Found, study: Study) -> Reconciled:
    result = Reconciled([], [], [])
    contigs = [*(run.copies.chrom for run in fitted.runs), *(call.chrom for calls in found for call in calls)]
    for chrom in dict.fromkeys(contigs):
        runs = [run for run in fitted.runs if run.copies.chrom == chrom]
        focal, others, inborn = ([call for call in calls if call.chrom == chrom] for calls in found)
        if sample not in study.tumours.pairs:
            own = dict.fromkeys(call for call in (*focal, *others) if _is_inborn(call, runs, fitted))
            result.calls.extend(replace(rebased(call, fitted), filter="") for call in own)
            focal, others = ([call for call in calls if call not in own] for calls in (focal, others))
            runs = [run for run in runs if not any(is_same_event(call, run.copies) for call in own)]
        runs = _with_depth_ends(_joined(runs), others)
        background = [run.copies for run in runs]
        events = [focal_copies(call, background, fitted) for call in focal]
        rows = [*_long_calls(sample, runs, others, fitted), *map(partial(_focal_call, fitted), focal, events)]
        result.rejected.extend(row for row in rows if row.filter)
        changed = [row for row in rows if not row.filter and row.type != "neutral"]
        result.calls.extend(
            without_normal_places(changed, [row for row in rows if row.type == "neutral"], None)
        )
        for event, hit in at_inborn(inborn, background, fitted, study):
            events.append(event)
            if hit:
                result.calls.append(hit)
        result.copies.extend(_painted(background, events))
    return result


def _long_calls(
    sample: str, runs: Sequence[Decoded], found: Sequence[Segment], fitted: Fitted
) -> Iterator[Segment]:
    """Those of one contig, some with a `filter`."""
    if not runs:
        yield from (rebased(call, fitted) for call in found)
        return
    standing = [call for call in found if _stands(call, runs, fitted)]
    others = [call for call in found if call not in standing]
    yield from (_with_copies(call, runs, fitted) for call in standing)
    for run in runs:
        if run.copies.type and not any(_touches(call, run.copies) for call in standing):
            yield _with_support(as_call(sample, run.copies, fitted), run, others)
    yield from _beside_runs(others, [run.copies for run in runs], fitted)


def _is_inborn(call: Segment, runs: Sequence[Decoded], fitted: Fitted) -> bool:
    """Without a normal: a loss of more than the tumour cells hold, or a short change as if of all cells."""
    purity = fitted.mixture.purity
    if call.type not in ("loss", "gain") or purity >= MOST_DILUTE:
        return False
    if rebased(call, fitted).copy_number < call.normal_copies * (1 - purity) - WHOLE_COPY_TOLERANCE:
        return True
    is_usual = call.in_all_cells and call.length < GERMLINE_LENGTH and call.copy_number <= MOST_INBORN_COPIES
    around = (run.copies for run in runs if call.overlap(run.copies))
    return (
        is_usual and not fitted.is_rebased and all(not row.type or is_same_event(call, row) for row in around)
    )


def _joined(runs: Iterable[Decoded]) -> list[Decoded]:
    """Neighbours of one state as one, which keeps the measures of the longest."""
    joined = []
    for _, group in groupby(runs, lambda run: (run.copies.chrom, run.copies.normal_copies, run.copies.state)):
        alike = list(group)
        longest = max(alike, key=lambda run: run.copies.length)
        copies = longest.copies._replace(start=alike[0].copies.start, end=alike[-1].copies.end)
        joined.append(longest._replace(copies=copies, markers=sum(run.markers for run in alike)))
    return joined


def _with_depth_ends(runs: list[Decoded], calls: Sequence[Segment]) -> list[Decoded]:
    """Move each step to the nearest end of a call from depth, whose bins are finer than the fit's tiles."""
    ends = [at for call in calls if is_from_depth(call) for at in (call.start, call.end)]
    for index in range(1, len(runs)):
        left, right = runs[index - 1].copies, runs[index].copies
        at = min(ends, key=lambda end: abs(end - right.start), default=None)
        reach = SAME_END * min(left.length, right.length)
        if at is not None and max(abs(at - left.end), abs(at - right.start)) <= reach:
            runs[index - 1] = runs[index - 1]._replace(copies=left._replace(end=at))
            runs[index] = runs[index]._replace(copies=right._replace(start=at))
    return runs


def as_call(sample: str, row: AlleleCopies, fitted: Fitted) -> Segment:
    """Of the main clone; or, where that is normal, of the subclone."""
    purity, normal = fitted.mixture.purity, row.normal_copies
    share, copies, major, minor = 1.0, row.copies, row.major, row.minor
    if row.is_subclonal_only:
        assert row.subclone_copies is not None
        share = row.subclone_fraction
        copies = row.subclone_copies
        major = row.subclone_major
        minor = row.subclone_minor
    return Segment(
        sample,
        row.chrom,
        row.start,
        row.end,
        row.type or "neutral",
        copy_number=normal + purity * (row.mean_copies - normal),
        cell_fraction=purity * share if row.type else math.nan,
        log2=row.log2 - fitted.nominal_scale * math.log2(normal / 2),
        baf_shift=row.baf_shift,
        detector=DETECTOR,
        normal_copies=normal,
        tumour_copies=copies,
        major=major,
        minor=minor,
    )


def _with_support(call: Segment, run: Decoded, found: Sequence[Segment]) -> Segment:
    """With its quality, a type only if that is sure, and what a detector says of the same event."""
    call = replace(call, n_markers=run.markers, quality=quality_of_p(1 - run.change_chance))
    same = max((each for each in found if is_same_event(each, call)), key=call.overlap, default=None)
    is_faint = call.baf_shift < FAINT_SHIFT and _is_plain(run.copies)
    is_slight = is_faint or run.copies.is_subclonal_only or call.length < SHORT_LENGTH
    may_be_wave = run.copies.is_subclonal_only and call.length < SHORT_LENGTH
    if same is None and (may_be_wave or (is_slight and call.quality < UNSEEN_QUALITY)):
        return replace(call, filter="low_quality")
    if run.type_chance < SURE_TYPE and run.imbalance_chance >= SURE_CHANGE:
        call = replace(call, type="imbalance", copy_number=math.nan)
    elif run.change_chance < (SURE_TYPE if run.type_chance < SURE_TYPE else SURE_CHANGE):
        return replace(call, filter="low_quality")
    if same is None or same.type == "roh":
        return call
    borrowed = {name: getattr(same, name) for name in _BORROWED}
    if same.type != call.type:  # whose copy changed follows from the type
        borrowed |= {"parent": "", "inheritance": ""}
    if same.start == call.start:
        borrowed |= {"start_low": same.start_low, "start_high": same.start_high}
    if same.end == call.end:
        borrowed |= {"end_low": same.end_low, "end_high": same.end_high}
    if same.region == call.region:
        borrowed |= {"junction_reads": same.junction_reads, "exact_ends": same.exact_ends}
    return replace(call, **borrowed, detector=f"{same.detector},{DETECTOR}", source=same.source)


def _touches(call: Segment, run: AlleleCopies) -> bool:
    return call.overlap(run) > (1 - INSIDE) * min(call.length, run.length)


def _is_plain(run: AlleleCopies) -> bool:
    """Whether it differs from normal as the detectors of mosaics assume: by one copy, or a swapped one."""
    return not run.type or run.is_subclonal_only or (run.major, run.minor) in ((1, 0), (2, 0), (2, 1))


def _stands(call: Segment, runs: Sequence[Decoded], fitted: Fitted) -> bool:
    """A faint event of that kind is better measured along haplotypes than by the fit."""
    under = [run.copies for run in runs if _touches(call, run.copies)]
    is_faint = all(not each.baf_shift >= FAINT_SHIFT for each in under) and 0 < call.baf_shift < FAINT_SHIFT
    return is_faint and call.type != "roh" and not fitted.is_rebased and all(map(_is_plain, under))


def _with_copies(call: Segment, runs: Sequence[Decoded], fitted: Fitted) -> Segment:
    """A detector's call with the copies of its run, whose type it takes if it has none."""
    run = max(runs, key=lambda each: call.overlap(each.copies))
    if not run.copies.type or not is_same_event(call, run.copies):
        return call
    state, is_sure = as_call(call.sample, run.copies, fitted), run.type_chance >= SURE_TYPE
    if call.type == "cnloh" and not is_sure:  # its BAF and log2 are nearly those of three like copies
        return replace(call, type="imbalance", copy_number=math.nan)
    if call.type == "imbalance" and is_sure:
        call = replace(
            call, type=state.type, copy_number=state.copy_number, cell_fraction=state.cell_fraction
        )
    if call.type != state.type:
        return call
    return replace(call, tumour_copies=state.tumour_copies, major=state.major, minor=state.minor)


def _beside_runs(calls: Sequence[Segment], runs: Sequence[AlleleCopies], fitted: Fitted) -> Iterator[Segment]:
    """The detectors' calls that lie where the fit has nothing to say."""
    for call in calls:
        if call.type == "roh":
            quiet = [run for run in runs if run.minor != 0]
        else:
            quiet = [run for run in runs if not run.type and not fitted.is_rebased]
        others = [run for run in runs if run not in quiet]
        if sum(call.overlap(run) for run in others) <= (1 - INSIDE) * call.length:
            yield call


def _focal_call(fitted: Fitted, call: Segment, event: AlleleCopies) -> Segment:
    state = as_call(call.sample, event, fitted)
    names = ("type", "log2", "filter", "copy_number", "cell_fraction", "tumour_copies", "major", "minor")
    return replace(
        call,
        **{name: getattr(state, name) for name in names},
        cell_fraction_low=math.nan,
        cell_fraction_high=math.nan,
    )


def _painted(runs: Sequence[AlleleCopies], events: Sequence[AlleleCopies]) -> Iterator[AlleleCopies]:
    for start, end, row in partition([*runs, *events], ()):
        if row:
            yield row._replace(start=start, end=end)
