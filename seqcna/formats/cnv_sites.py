"""Files of CNV sites: a BED or table of intervals, a VCF, or a table of calls."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from seqcna.formats import text
from seqcna.formats.file_types import is_variant_file
from seqcna.formats.intervals import IntervalTable, find_intervals
from seqcna.formats.sv_records import copy_records
from seqcna.formats.vcf import Vcf, open_vcf
from seqcna.model import Genome, InputError
from seqcna.model.genotypes import MAX_CNV_SITES, CnvSite
from seqcna.support.files import StrPath

MAX_CALLS = 20 * MAX_CNV_SITES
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
        sites = _limited(path, _records(vcf), MAX_CNV_SITES)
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


def _records(vcf: Vcf) -> Iterator[CnvSite]:
    for record in copy_records(vcf):
        is_precise = record.is_spelled or "PRECISE" in record.info.split(";")
        yield CnvSite(record.chrom, record.start, record.end, record.name, is_precise)
