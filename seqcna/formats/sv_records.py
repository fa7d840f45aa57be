"""The records of a VCF that change copies, and the bases that they span."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from seqcna.formats.vcf import Vcf
from seqcna.model import InputError

logger = logging.getLogger(__name__)

LEAST_SPELLED = 50  # bases that a spelled-out REF must lose to be a structural variant
_COPY_CHANGES = ("DEL", "DUP", "CN")  # what the type of a record with other copies starts with


class CopyRecord(NamedTuple):
    """`types` has one for each ALT, such as `DUP:TANDEM`. With `is_spelled`, REF holds the lost bases."""

    chrom: str
    start: int
    end: int
    name: str
    types: list[str]
    is_spelled: bool
    filter: str
    info: str


def info_value(info: str, key: str) -> str:
    """Empty if the key is absent. gnomAD has hundreds of keys in a record, so the others are not split."""
    if info.startswith(f"{key}="):
        start = len(key) + 1
    elif (found := info.find(f";{key}=")) >= 0:
        start = found + len(key) + 2
    else:
        return ""
    end = info.find(";", start)
    return info[start:end] if end >= 0 else info[start:]


def copy_records(vcf: Vcf) -> Iterator[CopyRecord]:
    skipped: Counter[str] = Counter()
    for chrom, position, name, ref, alts, _, failed, info in vcf.sites():
        alleles = alts.split(",")
        types = [_allele_type(ref, allele, info) for allele in alleles]
        if not any(map(_changes_copies, types)):
            skipped[types[0] or "short variants"] += 1
            continue
        lost = len(ref) - min(map(len, alleles)) if all(map(str.isalpha, alleles)) else 0
        start, end = _span(position, lost, info)
        if not 0 <= start < end:
            raise InputError(
                f"{vcf.path}: the record at {chrom}:{position} has no END or SVLEN beyond its POS; mend it"
            )
        yield CopyRecord(chrom, start, end, "" if name == "." else name, types, lost > 0, failed, info)
    if skipped:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in skipped.most_common(5))
        logger.info("%s: left out the records that change no copies (%s)", vcf.path, kinds)


def _allele_type(ref: str, allele: str, info: str) -> str:
    if allele.startswith("<"):
        return allele[1:].partition(">")[0]
    return (
        "DEL" if allele.isalpha() and len(ref) - len(allele) >= LEAST_SPELLED else info_value(info, "SVTYPE")
    )


def _changes_copies(kind: str) -> bool:
    is_balanced = kind.startswith("CNV:") and not kind.startswith("CNV:TR")  # such as LOH
    return kind.startswith(_COPY_CHANGES) and not is_balanced


def _span(position: str, lost: int, info: str) -> tuple[int, int]:
    """POS is the base before the event. END wins over SVLEN, whose sign differs between versions."""
    try:
        start = int(position) - (position == "1" and info_value(info, "START") == "1")
        if end := info_value(info, "END"):
            return start, int(end)
        length = lost or abs(int(info_value(info, "SVLEN").partition(",")[0].replace(".", "0") or 0))
        return start, int(position) + length
    except ValueError:
        return 0, 0
