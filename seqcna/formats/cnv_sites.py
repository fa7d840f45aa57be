"""Files of CNV sites: a BED or table of intervals, a VCF, or a table of calls."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from seqcna.formats import text
from seqcna.formats.file_types import is_variant_file
from seqcna.formats.intervals import IntervalTable, find_intervals
from seqcna.formats.vcf import open_vcf
from seqcna.model import Genome, InputError
from seqcna.model.genotypes import MAX_CNV_SITES, CnvSite
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)

MAX_CALLS = 20 * MAX_CNV_SITES
LEAST_SPELLED = 50  # bases that a spelled-out REF must lose to be a structural variant
_COPY_CHANGES = ("DEL", "DUP", "CN")  # what the type of a record with other copies starts with
_INTERVALS = ("start_low", "start_high", "end_low", "end_high")


class Sighted(NamedTuple):
    """One person's call. `doubt` is the width in bases of its ends' intervals together, if they are known."""

    chrom: str
    start: int
    end: int
    doubt: int | None = None
    has_junction: bool = False


class SiteFile(NamedTuple):
    """A table of calls gives `calls`, which have yet to be merged. `genome` is a VCF header's."""

    sites: list[CnvSite]
    calls: list[Sighted]
    genome: Genome


def read_cnv_sites(path: StrPath) -> SiteFile:
    if is_variant_file(path):
        vcf = open_vcf(path)
        sites = _limited(path, _records(vcf.sites(), path), MAX_CNV_SITES)
        return SiteFile(sites, [], Genome(vcf.contig_lengths()))
    if (table := find_intervals(path)) is None:
        raise InputError(f"{path} holds no sites; give a BED, a VCF of CNVs or a calls.tsv")
    if table.column("sample") is not None and table.column("type") is not None:
        return SiteFile([], _limited(path, _calls(table), MAX_CALLS), Genome({}))
    return SiteFile(_limited(path, _intervals(table), MAX_CNV_SITES), [], Genome({}))


def _limited(path: StrPath, rows: Iterator[Any], limit: int) -> list[Any]:
    if len(kept := list(islice(rows, limit + 1))) > limit:
        raise InputError(f"{path} has more than the limit of {limit:,} rows; split it")
    return kept


def _intervals(table: IntervalTable) -> Iterator[CnvSite]:
    column = table.column("name", "id", "site", "gene")
    if column is None and not table.headings and table.width > 3:
        column = 3
    for rows in table.rows({} if column is None else {column: "label"}, ragged=True):
        rows.batch.require(rows.start < rows.end, "the site is empty; remove it")
        names = [""] * rows.start.size if column is None else rows.batch[column].cells()
        places = zip(rows.contigs.cells(), rows.start.tolist(), rows.end.tolist(), names, strict=True)
        yield from (
            CnvSite(chrom, start, end, "" if name == "." else name) for chrom, start, end, name in places
        )


def _calls(table: IntervalTable) -> Iterator[Sighted]:
    kind, junction, *ends = map(table.column, ("type", "junction_reads", *_INTERVALS))
    assert kind is not None
    columns: dict[int, text.Kind] = {at: "number" for at in (junction, *ends) if at is not None}
    for rows in table.rows({kind: "label", **columns}):
        rows.batch.require(rows.start < rows.end, "the call is empty; remove it")
        supported = [False] * rows.start.size if junction is None else (rows.batch[junction] > 0).tolist()
        doubts = [float("nan")] * rows.start.size
        if None not in ends:
            low, high, first, last = (rows.batch[at] for at in ends if at is not None)
            doubts = (high - low + last - first).tolist()
        cells = rows.batch[kind].cells(), rows.contigs.cells(), rows.start.tolist(), rows.end.tolist()
        for own, chrom, start, end, doubt, has_junction in zip(*cells, doubts, supported, strict=True):
            if own.lower() in ("loss", "gain", "del", "dup", "deletion", "duplication"):
                yield Sighted(chrom, start, end, int(doubt) if doubt >= 0 else None, has_junction)


def _records(rows: Iterator[list[str]], path: StrPath) -> Iterator[CnvSite]:
    """POS is the base before the event. END wins over SVLEN, whose sign differs between versions."""
    skipped: Counter[str] = Counter()
    for chrom, position, name, ref, alts, _, _, info in rows:
        values = dict(item.partition("=")[::2] for item in info.split(";"))
        kind = alts[1:].partition(">")[0] if alts.startswith("<") else values.get("SVTYPE", "")
        lost = len(ref) - min(map(len, alts.split(","))) if alts.replace(",", "").isalpha() else 0
        is_balanced = kind.startswith("CNV:") and not kind.startswith("CNV:TR")  # such as LOH
        if not (lost >= LEAST_SPELLED or (kind.startswith(_COPY_CHANGES) and not is_balanced)):
            skipped[kind or "short variants"] += 1
            continue
        try:
            start = int(position) - (values.get("START") == "1")
            length = lost or abs(int(values.get("SVLEN", "0").partition(",")[0].replace(".", "0")))
            end = int(values["END"]) if "END" in values else int(position) + length
        except ValueError:
            start = end = 0
        if not 0 <= start < end:
            raise InputError(
                f"{path}: the record at {chrom}:{position} has no END or SVLEN beyond its POS; mend it"
            )
        yield CnvSite(chrom, start, end, "" if name == "." else name, "PRECISE" in values or lost > 0)
    if skipped:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in skipped.most_common(5))
        logger.info("%s: left out the records that change no copies (%s)", path, kinds)
