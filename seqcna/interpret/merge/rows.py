"""One row per event, from the calls of several detectors."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

import numpy as np

from seqcna.detectors.registry import DETECTORS
from seqcna.interpret.merge.events import (
    LARGE,
    CallGroup,
    claimed_level,
    continues,
    events,
    is_balanced,
    is_from_depth,
    is_phased,
    is_whole,
    level,
    marker_rows,
)
from seqcna.interpret.merge.normal_places import without_normal_places
from seqcna.model import Alleles, Segment, Segments
from seqcna.stats.allele_levels import baf_shift, heterozygous, lacks_both_copies, one_copy_changes
from seqcna.stats.mosaic.fraction import SHIFT_DOUBT, Z95, with_doubted_log2, with_fraction
from seqcna.stats.origin import OTHER

_STATE = ("type", "copy_number", "cell_fraction", "cell_fraction_low", "cell_fraction_high")
# Columns that have a rule of their own here. Any other takes the first value that a call of the event has.
_ENDS = ("start_low", "start_high", "end_low", "end_high", "junction_reads", "exact_ends", "adjusted_log2")
_RULED = {
    *_STATE,
    *_ENDS,
    "baf_shift",
    "parent",
    "excess_parent",
    "inheritance",
    "note",
    "detector",
    "normal_copies",
}


def merge(calls: Iterable[Segment], alleles: Alleles | None) -> Segments:
    """One row per event, from one sample's calls. Each call names its `source`.

    A neutral call marks normal copies inside another, which is cut there.
    """
    found = list(calls)
    rows = [row for row in found if row.type != "neutral"]
    if len({row.source for row in rows}) > 1:
        contigs: dict[str, list[Segment]] = {}
        for row in rows:
            contigs.setdefault(row.chrom, []).append(row)
        rows = []
        for own in contigs.values():
            merged = (_row(event, alleles) for event in events(own, alleles))
            rows += sorted(merged, key=lambda row: (row.start, -row.end))
    rows = without_normal_places(rows, [row for row in found if row.type == "neutral"], alleles)
    return Segments(_with_shift(row, alleles) for row in rows)


def _row(event: CallGroup, alleles: Alleles | None) -> Segment:
    calls = _ranked(event.calls, alleles)
    everyone = [*calls, *event.fragments]
    if len(everyone) == 1:
        return calls[0]
    row = _with_origin(_with_state(_with_ends(calls, alleles), calls, alleles), everyone)
    labels = {call.source: call.source for call in everyone} | {row.source: row.detector}
    notes = dict.fromkeys(call.note for call in calls if call.note and call.type == row.type)
    support = ",".join(labels[name] for name in DETECTORS if name in labels)
    return replace(_filled(row, calls), detector=support, note="; ".join(notes))


def _filled(row: Segment, calls: Sequence[Segment]) -> Segment:
    """Fill the row's empty columns from the best call that has a value there."""
    values = {}
    for column in fields(row):
        if column.name not in _RULED:
            own = (getattr(call, column.name) for call in (row, *calls))
            known = [value for value in own if value != column.default and value == value]  # not NaN
            if known:
                values[column.name] = known[0]
    return replace(row, **values)


def _with_shift(row: Segment, alleles: Alleles | None) -> Segment:
    if alleles is None or not is_from_depth(row) or row.baf_shift >= 0:
        return row
    rows = marker_rows(alleles, row)
    is_long_loss = row.normal_copies == 2 and row.carrier_copies == (1,) and row.length >= LARGE
    if is_long_loss and lacks_both_copies(alleles, rows, row.copy_number):
        fraction = 1 - row.copy_number / 2
        row = replace(row, cell_fraction=fraction, cell_fraction_low=math.nan, cell_fraction_high=math.nan)
    elif row.normal_copies < 2 or not row.copy_number > 1:  # no heterozygote is left
        return row
    return replace(row, baf_shift=baf_shift(alleles, rows).size)


def _ranked(calls: Sequence[Segment], alleles: Alleles | None) -> list[Segment]:
    """Most exact first: depth, whole copies that every marker shows, phased BAF by its evidence, the rest."""
    mosaic = [call for call in calls if is_phased(call) and call.is_mosaic]

    def is_germline(call: Segment) -> bool:
        if not is_whole(call) or not mosaic or alleles is None:
            return is_whole(call)
        log2 = level(alleles, marker_rows(alleles, call), call.normal_copies)[0]
        return abs(log2 - claimed_level(alleles, call)) < abs(log2 - claimed_level(alleles, mosaic[0]))

    def rank(call: Segment) -> tuple[int, float]:
        if is_from_depth(call):
            return 0, -call.length
        if is_phased(call):
            return 3, -call.quality
        is_plain = DETECTORS[call.source].basis == "copy states"
        if is_germline(call) or is_balanced(call):
            return 1 if is_plain else 2, -call.length
        return 4 if is_plain else 5, -call.length

    return sorted(calls, key=rank)


def _with_ends(calls: Sequence[Segment], alleles: Alleles | None) -> Segment:
    """The best call, carried as far as its detector's other pieces and the others' sound parts reach."""
    best = first = last = calls[0]
    # Bins are finer than markers, whose log2 is that same depth smeared. Only a mosaic's BAF adds to them.
    is_sharp = is_from_depth(best) and (best.junction_reads or not best.is_mosaic)
    for call in calls[1:]:
        own = call.source == best.source
        if is_sharp and not own:
            continue
        if call.type == "roh" and best.type != "roh":  # homozygosity by descent runs on past an event
            continue
        if call.start < first.start and (own or continues(call, call.start, first.start, alleles)):
            first = call
        if call.end > last.end and (own or continues(call, last.end, call.end, alleles)):
            last = call
    if first is last is best:
        return best
    row = replace(
        best,
        start=first.start,
        start_low=first.start_low,
        start_high=first.start_high,
        end=last.end,
        end_low=last.end_low,
        end_high=last.end_high,
        detector=best.source,  # without the tag of its junction
        exact_ends=False,
        junction_reads=None,
    )
    if is_from_depth(best) or alleles is None:
        return replace(row, n_markers=sum(call.n_markers for call in calls if call.source == best.source))
    rows = marker_rows(alleles, row)
    return replace(row, n_markers=rows.stop - rows.start, log2=level(alleles, rows, row.normal_copies)[0])


def _with_state(row: Segment, calls: Sequence[Segment], alleles: Alleles | None) -> Segment:
    """Settle the type and cell fraction. `row` comes with those of the best call, `calls[0]`."""
    if is_balanced(row) and not is_phased(row):
        return row
    phased = next((call for call in calls if is_phased(call) and call.baf_shift > 0), None)
    if phased and not (is_whole(row) and row.copy_number <= 1):
        row = replace(row, baf_shift=phased.baf_shift)
    if is_from_depth(row):
        return _with_both_fractions(row, alleles) if phased and alleles else row
    typed = [call for call in calls if call.type not in ("imbalance", "roh")]
    if not typed or (is_whole(row) and not is_phased(row)):
        return row
    if len({call.type for call in typed}) > 1:
        return _settled(row, {call.type for call in typed}, alleles)
    if row.type == "imbalance" and not is_phased(typed[0]):
        return _settled(row, {typed[0].type}, alleles)
    return replace(row, **{name: getattr(typed[0], name) for name in _STATE})


def _shift_error(alleles: Alleles, rows: slice) -> float:
    sd = alleles.heterozygous_sd[rows][heterozygous(alleles, rows)]
    return float(np.sum(sd**-2.0) ** -0.5) if sd.size else math.inf


def _settled(row: Segment, claims: set[str], alleles: Alleles | None) -> Segment:
    """The claimed type that log2 and BAF clearly favour over the whole event, or else an imbalance."""
    if alleles is not None and row.baf_shift > 0:
        rows = marker_rows(alleles, row)
        doubted = with_doubted_log2(alleles, row.chrom)
        row = with_fraction(row, doubted, rows, row.baf_shift, _shift_error(alleles, rows))
        if row.type in claims:
            return row
    return replace(row, type="imbalance", copy_number=math.nan)


def _with_both_fractions(row: Segment, alleles: Alleles) -> Segment:
    """Depth gives the type. BAF gives a second measure of a mosaic's fraction, weighted by precision."""
    if is_whole(row) or row.normal_copies != 2 or row.carrier_copies not in ((1,), (3,)):
        return row
    rows, index = marker_rows(alleles, row), 0 if row.type == "loss" else 2
    reach = Z95 * math.hypot(_shift_error(alleles, rows), SHIFT_DOUBT * row.baf_shift)
    low, fraction, high = (
        one_copy_changes(min(max(row.baf_shift + step, 0), 0.5))[index].cell_fraction
        for step in (-reach, 0, reach)
    )
    own, own_reach = abs(row.copy_number - 2), (row.cell_fraction_high - row.cell_fraction_low) / 2
    if not own_reach > 0:
        own_reach = Z95 * math.log(2) * row.copy_number * alleles.mean_log2(rows)[1] / alleles.log2_scale
    reach = (high - low) / 2
    # Measures that exclude each other mean that more than one copy changed, which BAF alone cannot size.
    if not reach > 0 or not abs(fraction - own) < 2 * (reach + own_reach):
        return row
    weight = 1 / (1 + (reach / own_reach) ** 2)
    fraction, reach = weight * fraction + (1 - weight) * own, reach * math.sqrt(weight)
    return replace(
        row,
        copy_number=2 - fraction if row.type == "loss" else 2 + fraction,
        cell_fraction=fraction,
        cell_fraction_low=max(fraction - reach, 0),
        cell_fraction_high=min(fraction + reach, 1),
    )


def _agreed(values: Iterable[str]) -> str:
    stated = set(values) - {""}
    return stated.pop() if len(stated) == 1 else ""


def _with_origin(row: Segment, calls: Sequence[Segment]) -> Segment:
    """The parent in excess holds whatever the type; whose copy changed follows from the two."""
    alike = [call for call in calls if call.type == row.type and is_whole(call) == is_whole(row)]
    excess = _agreed(call.excess_parent for call in calls)
    implied = {"loss": OTHER.get(excess, ""), "imbalance": "", "roh": ""}.get(row.type, excess)
    if row.carrier_copies == (0,) and row.normal_copies > 1:  # both copies are gone
        excess = implied = ""
    return replace(
        row,
        excess_parent=excess,
        parent=_agreed([implied, *(call.parent for call in alike)]),
        inheritance=next((call.inheritance for call in alike if call.inheritance), "")
        or _agreed(call.inheritance for call in calls if call.type in (row.type, "imbalance")),
    )
