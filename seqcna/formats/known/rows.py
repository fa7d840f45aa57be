"""What one row of a table of known variants says. A ValueError gives its fault and the remedy."""

import re
from collections.abc import Iterator, Mapping
from math import nan

from seqcna.formats.cells import MISSING, convert, is_a
from seqcna.formats.known.entries import (
    EITHER,
    Entry,
    Kind,
    by_copies,
    call_types,
    is_type,
    share,
    variants,
)
from seqcna.model import Region
from seqcna.model.genome import MAX_CONTIG_LENGTH

Row = Mapping[str, str]  # cells by their meaning; see `tables.TITLES`

LEAST_TESTED = 100  # people; among fewer, a single carrier would make a variant common
_LOCATION = re.compile(r"([^:]+):([\d,]+)[-\u2013]([\d,]+)")
_DBVAR_PREFIX = re.compile(r"^.+_\d+_\d+_")  # of a name such as chr1_100_200_del
_NOT_PLACED = ("tbd", "TBD", *MISSING)
_DOSAGE_SCORES = {
    "sufficient": "3",
    "emerging": "2",
    "some": "2",
    "little": "1",
    "minimal": "1",
    "no evidence": "0",
    "gene associated with autosomal recessive": "30",
    "dosage sensitivity unlikely": "40",
    "not yet evaluated": "",
}
_BREAKPOINT_COLOUR = "0,0,0"


def _region(row: Row, origin: int) -> Region | None:
    """None for a row that its publisher could not place. `origin` is the number of a contig's first base."""
    if "location" not in row:
        chrom, first, last = row["chrom"], row["start"], row["end"]
    elif match := _LOCATION.fullmatch("".join(row["location"].split())):
        (chrom, first, last), origin = match.groups(), 1
    elif row["location"] in _NOT_PLACED:
        return None
    else:
        raise ValueError("the location is not CONTIG:START-END; mend it")
    try:
        start, end = (int(cell) if cell.isdecimal() else convert(cell, "whole") for cell in (first, last))
    except ValueError:
        raise ValueError("the start or end is no whole number; mend the line") from None
    if not 0 <= start <= end <= MAX_CONTIG_LENGTH:
        raise ValueError(f"positions must hold 0 <= start <= end <= {MAX_CONTIG_LENGTH:,}")
    start = max(start - origin, 0)
    return Region(chrom, start, end) if chrom and start < end else None


def _text(row: Row, meaning: str) -> str:
    cell = row.get(meaning, "")
    return "" if cell in MISSING else cell


def _number(cell: str) -> float:
    try:
        return float(convert(cell, "amount"))
    except ValueError as error:
        raise ValueError(f"{cell[:40]!r} {error}") from None


def table_entries(row: Row, origin: int) -> Iterator[Entry]:
    """A row with a type or a frequency is a variant. One with neither, or of an unknown type, is a place."""
    types = call_types(row.get("type", ""))
    if types == () or not (region := _region(row, origin)):
        return
    name, score = row.get("name", ""), _text(row, "score")
    name = "" if name == "." else name
    is_counted = "losses" in row or "loss_frequency" in row
    if types is None and not (is_counted or ("frequency" in row and not _text(row, "type"))):
        yield Entry(region, name, Kind.PLACE, score=score)
    else:
        yield from variants(region, name, _frequencies(row, types or EITHER), row.get("filter", ""), score)


def _frequencies(row: Row, types: tuple[str, ...]) -> dict[str, float]:
    if "losses" in row and "gains" in row:
        counts = {"loss": _number(row["losses"]), "gain": _number(row["gains"])}
        tested = _number(row.get("tested", ""))
        people = tested if tested >= LEAST_TESTED else nan
        seen = {direction: min(count / people, 1) for direction, count in counts.items() if count > 0}
        return seen or dict.fromkeys(types, nan)
    if "loss_frequency" in row and "gain_frequency" in row:
        shares = {direction: share(row[f"{direction}_frequency"]) for direction in EITHER}
        return {direction: value for direction, value in shares.items() if value > 0}
    cell = _text(row, "frequency")
    if types == EITHER and (listed := _text(row, "copy_shares") or (cell if cell.count(",") > 1 else "")):
        return by_copies(row["chrom"], list(map(share, listed.split(","))))
    return dict.fromkeys(types, share(cell))


def bed_entries(row: Row) -> Iterator[Entry]:
    """Without titles, a type may stand for the name or the score, or end the name, as in dbVar's BED."""
    if is_type(row.get("score", "")):
        return table_entries({**row, "type": row["score"], "score": ""}, 0)
    word = _DBVAR_PREFIX.sub("", row.get("name", ""))
    is_typed = is_type(word) and call_types(word)  # INS and TRA are genes too
    return table_entries({**row, "type": word} if is_typed else row, 0)


def recurrent_entries(row: Row) -> Iterator[Entry]:
    """ClinGen's recurrent regions have no scores. Its black rows are the repeats at their ends."""
    if row.get("colour") != _BREAKPOINT_COLOUR and (region := _region(row, 0)):
        yield Entry(region, row.get("name", ""), Kind.PLACE)


def dosage_entries(row: Row) -> Iterator[Entry]:
    """Haploinsufficiency applies to losses, and triplosensitivity to gains."""
    if row.get("location", "").startswith("++") or not (region := _region(row, 0)):  # a rule of plus signs
        return
    kind = Kind.DOSAGE_REGION if row.get("curation", "").startswith("ISCA") else Kind.DOSAGE_GENE
    for direction, meaning in zip(EITHER, ("haploinsufficiency", "triplosensitivity"), strict=True):
        if meaning in row:
            yield Entry(region, row.get("name", ""), kind, direction, score=_dosage_score(row[meaning]))


def _dosage_score(cell: str) -> str:
    """ClinGen's lists have numbers, and its CSV has words."""
    if is_a(cell, "number"):
        if not (number := convert(cell, "number")) >= 0:  # missing, or -1 for not evaluated
            return ""
        if f"{number:g}" in _DOSAGE_SCORES.values():
            return f"{number:g}"
    for words, score in _DOSAGE_SCORES.items():
        if cell.lower().startswith(words):
            return score
    raise ValueError(f"{cell[:40]!r} is none of ClinGen's scores; write 0 to 3, 30 or 40, or leave it empty")


def gold_standard_entries(row: Row) -> Iterator[Entry]:
    """Each of a variant's three rows gives it whole. Its inner ends are those on which the studies agree."""
    values = dict(item.strip().partition("=")[::2] for item in row["attributes"].split(";"))
    ends = {"start": values.get("inner_start", row["start"]), "end": values.get("inner_end", row["end"])}
    tested = next((value for key, value in values.items() if key.endswith("unique_samples_tested")), "")
    frequency = share(values.get("Frequency", "")) if _number(tested) >= LEAST_TESTED else nan
    if region := _region({**row, **ends}, 1):
        types = call_types(values.get("variant_sub_type", "")) or ()
        yield from variants(region, values.get("ID", ""), dict.fromkeys(types, frequency))
