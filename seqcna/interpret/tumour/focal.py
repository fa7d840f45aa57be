"""A tumour cell's copies in events that are too short for the fit, and in the person's own variants."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from seqcna.interpret.merge.events import is_from_depth, marker_rows
from seqcna.interpret.tumour.fitting import LARGE, Fitted
from seqcna.model import Alleles, SampleResult, Segment
from seqcna.model.tumour import AlleleCopies
from seqcna.normalise.study import Study
from seqcna.normalise.tiles import NEIGHBOURS

FOCAL_MARKERS_LENGTH = 300_000  # bases; the fit's own pieces serve for longer events at markers
FLANK_MARKERS, STANDS_OUT = 30, 4  # and errors, against each flank
ALLELIC_LENGTH = 100_000  # bases, which hold some dozens of heterozygotes
MOST_ERROR, SECOND_HIT_Z = 0.35, 3  # in a tumour cell's copies; and errors, for a change of an inborn variant


def focal_calls(result: SampleResult, study: Study) -> list[Segment]:
    """The short events that stand out from their own surroundings, whatever the copies of those.

    A detector that took the wrong level for normal may have rejected one, or have left it out as neutral.
    """
    if result.sample in study.profiles:
        own = (
            call for found in result.detections.values() for call in found.segments if call.type == "neutral"
        )
        return [
            call
            for call in (*result.calls, *own)
            if is_from_depth(call) and (call.length < LARGE or call.n_markers < NEIGHBOURS)
        ]
    alleles, found = study.alleles(result.sample), list[Segment]()
    for call in (*result.calls, *(call for call in result.rejected if call.filter == "not_germline")):
        if (
            call.length < FOCAL_MARKERS_LENGTH
            and _stands_out(call, alleles)
            and not any(map(call.overlap, found))
        ):
            found.append(call)
    return found


def _stands_out(call: Segment, alleles: Alleles) -> bool:
    rows, contig = marker_rows(alleles, call), alleles.markers.rows[call.chrom]
    reach = max(rows.stop - rows.start, FLANK_MARKERS)
    flanks = (
        slice(max(rows.start - reach, contig.start), rows.start),
        slice(rows.stop, min(rows.stop + reach, contig.stop)),
    )
    level, error = alleles.mean_log2(rows)
    steps = np.array(
        [(level - own) / math.hypot(error, doubt) for own, doubt in map(alleles.mean_log2, flanks)]
    )
    return bool(steps.min() > STANDS_OUT or steps.max() < -STANDS_OUT)


def _around(call: Segment, runs: Sequence[AlleleCopies]) -> AlleleCopies:
    plain = AlleleCopies(*call.region, call.normal_copies, normal_copies=call.normal_copies)
    return min(runs, key=lambda run: max(run.start - call.start, call.end - run.end), default=plain)


def focal_copies(call: Segment, runs: Sequence[AlleleCopies], fitted: Fitted) -> AlleleCopies:
    """The nearest whole copies that differ from those around. `call` is as its detector gave it."""
    around, log2 = _around(call, runs), call.log2 + fitted.nominal_scale * math.log2(call.normal_copies / 2)
    measured = float(fitted.mixture.tumour_copies(np.array(log2), call.normal_copies))
    if measured > around.mean_copies:
        copies = max(round(measured), around.copies + 1)
    else:
        copies = max(min(round(measured), around.copies - 1), 0)
    return _event(
        call, copies, _minor(call, copies, around, fitted.mixture.purity), log2 - fitted.mixture.level
    )


def _event(call: Segment, copies: int, minor: int | None, log2: float) -> AlleleCopies:
    major = None if minor is None else copies - minor
    return AlleleCopies(
        *call.region,
        copies,
        major,
        minor,
        normal_copies=call.normal_copies,
        log2=log2,
        baf_shift=call.baf_shift,
    )


def _minor(call: Segment, copies: int, around: AlleleCopies, purity: float) -> int | None:
    """From BAF if there is enough of it. Otherwise one haplotype changed, which may leave two answers."""
    if around.major is None or around.minor is None:
        return None
    if copies < 2:
        return 0
    if call.length >= ALLELIC_LENGTH and call.baf_shift >= 0:
        difference = 2 * call.baf_shift * (2 * (1 - purity) / purity + copies)
        return int(np.clip(round((copies - difference) / 2), 0, copies // 2))
    if around.minor == 0 or copies - around.copies > 2:
        return around.minor
    minors = {min(kept, copies - kept) for kept in (around.minor, around.major) if kept <= copies}
    return minors.pop() if len(minors) == 1 else None


def at_inborn(
    inborn: Sequence[Segment], runs: Sequence[AlleleCopies], fitted: Fitted, study: Study
) -> Iterator[tuple[AlleleCopies, Segment | None]]:
    """A tumour cell's copies at those germline variants of one contig where they can be told.

    Each comes with the call of a second, somatic change, if there is one that the runs do not show.
    """
    purity = fitted.mixture.purity
    for call in inborn:
        copies, error = study.copies_in(call.sample, call.region)
        if not error / purity <= MOST_ERROR:
            continue
        log2, born = fitted.nominal_scale * math.log2(max(copies, 0.01) / 2), round(call.copy_number)
        measured = float(fitted.mixture.tumour_copies(np.array(log2), born))
        whole = max(round(measured), 0) if born > 0 else 0
        around = _around(call, runs)
        is_hit = whole != born and abs(measured - born) > SECOND_HIT_Z * error / purity
        is_hit &= (whole == 0 or not around.type) and whole != call.normal_copies
        minor = 0 if around.minor is not None and min(born, whole) < 2 else None
        event = _event(call, whole, minor, log2 - fitted.mixture.level)
        hit = replace(
            call,
            copy_number=born + purity * (whole - born),
            cell_fraction=purity,
            log2=event.log2 - fitted.nominal_scale * math.log2(call.normal_copies / 2),
            tumour_copies=whole,
            major=event.major,
            minor=minor,
            note=f"the germline has {born}",
        )
        if is_hit or call.length >= ALLELIC_LENGTH:
            yield event, hit if is_hit else None
