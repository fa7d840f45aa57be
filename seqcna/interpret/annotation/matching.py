"""When a known variant or place bears on a call; docs/known-variants.md gives the reasons."""

from collections.abc import Iterable
from math import inf, isnan, nan
from typing import NamedTuple

from seqcna.formats.cells import convert, is_a
from seqcna.formats.known.entries import Entry, Kind
from seqcna.model import Region, Segment
from seqcna.model.segments import DOSAGE_ORDER, Known
from seqcna.normalise.depth.polymorphisms import SAME_SITE

COMMON = 0.01  # the usual frequency above which a variant is a polymorphism
MOST_NAMED = 20
_SUFFICIENT, _UNLIKELY = "3", "40"


class _Match(NamedTuple):
    """An entry that is worth naming. It gives its frequency and score to the call only if it `counts`."""

    entry: Entry
    counts: bool
    notes: tuple[str, ...] = ()


def summarised(source: str, call: Segment, entries: Iterable[Entry]) -> Known:
    """`entries` overlap the call."""
    matches = [match for entry in entries if (match := _matched(call, entry))]
    matches.sort(key=lambda match: _rank(call, match), reverse=True)
    counted = [match.entry for match in matches if match.counts]
    names = list(dict.fromkeys(_described(match, call.chrom) for match in matches))
    if len(names) > MOST_NAMED:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED}_more"]
    frequency = max((entry.frequency for entry in counted if not isnan(entry.frequency)), default=nan)
    return Known(source, ",".join(names), frequency, counted[0].score if counted else "")


def _length(region: Region) -> int:
    return region.end - region.start


def _shared(one: Region, other: Region) -> int:
    return min(one.end, other.end) - max(one.start, other.start)


def widest(call: Segment) -> Region:
    """As far as its ends may lie: on an array or on targets, up to the next marker."""
    low = call.start if call.start_low is None else min(call.start_low, call.start)
    return Region(call.chrom, low, max(call.end_high or 0, call.end))


def _matched(call: Segment, entry: Entry) -> _Match | None:
    if entry.type not in ("", call.type):
        return _disrupted(call, entry)
    own = entry.region
    within_call = _shared(own, widest(call)) / _length(own)
    covers_call = _shared(own, call.region) >= SAME_SITE * call.length
    if entry.kind == Kind.VARIANT:
        if covers_call and within_call >= SAME_SITE:
            return _Match(entry, True)
        return _Match(entry, False, ("larger",)) if covers_call and entry.frequency > COMMON else None
    if entry.kind == Kind.DOSAGE_REGION:
        counts = covers_call if entry.score == _UNLIKELY else within_call >= SAME_SITE
    else:
        counts = entry.kind == Kind.PLACE or call.type == "loss" or within_call == 1
    percent = 100 * _shared(own, call.region) // _length(own)
    return _Match(entry, counts, () if percent == 100 else (f"{percent or 'under 1'}% of it",))


def _disrupted(call: Segment, entry: Entry) -> _Match | None:
    """A gain with both ends inside a haploinsufficient gene may break it."""
    if (call.type, entry.kind, entry.score) != ("gain", Kind.DOSAGE_GENE, _SUFFICIENT):
        return None
    if not _is_inside(call.region, entry.region):
        return None
    # A gain of a whole gene also has its outer markers or targets inside the gene.
    where = "gain inside it" if _is_inside(widest(call), entry.region) else "gain may be inside it"
    return _Match(entry._replace(score=""), False, ("haploinsufficient", where))


def _is_inside(inner: Region, outer: Region) -> bool:
    return outer.start < inner.start and inner.end < outer.end


def _rank(call: Segment, match: _Match) -> tuple[bool, float, float, float]:
    entry = match.entry
    if entry.kind in (Kind.DOSAGE_GENE, Kind.DOSAGE_REGION):
        score = float(DOSAGE_ORDER.index(entry.score))
    else:
        score = convert(entry.score, "number") if entry.score and is_a(entry.score, "number") else -inf
    fit = _shared(entry.region, call.region) / max(_length(entry.region), call.length)
    return match.counts, score, -1 if isnan(entry.frequency) else entry.frequency, fit


def _described(match: _Match, chrom: str) -> str:
    entry = match.entry
    name = entry.name or f"{chrom}:{entry.region.start + 1}-{entry.region.end}"
    notes = (f"score {entry.score}", *match.notes) if entry.score else match.notes
    return (f"{name} ({'; '.join(notes)})" if notes else name).replace(",", ";")  # commas separate entries
