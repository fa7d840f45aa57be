"""Which layout a table of known variants has, and which of its columns mean what."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqcna.formats.cells import is_a, titled_columns
from seqcna.formats.intervals import COMMENTS, IntervalTable, find_intervals
from seqcna.formats.known import rows
from seqcna.formats.known.entries import Entry
from seqcna.formats.stated_build import stated_build
from seqcna.formats.text import Columns, Table, find_table
from seqcna.model import InputError
from seqcna.support.files import StrPath

# For each meaning, its titles, best first: in lower case, and with letters and digits only.
TITLES = {
    "name": (
        "name id variantaccession populationcnvid variant iscaregionname generegion genesymbol gene sample"
    ),
    "type": "variantsubtype svtype vartype varianttype type",
    "frequency": "af sf frequency freq",
    "copy_shares": "cnfreq",
    "losses": "observedlosses deletionobservations",
    "gains": "observedgains duplicationobservations",
    "tested": "samplesize",
    "loss_frequency": "lossfrequency",
    "gain_frequency": "gainfrequency",
    "filter": "filter",
    "score": "score",
    "colour": "itemrgb",
    "curation": "iscaid hgncisca",
    "haploinsufficiency": "haploinsufficiencyscore haploinsufficiency",
    "triplosensitivity": "triplosensitivityscore triplosensitivity",
}
_DOSAGE = {"haploinsufficiency", "triplosensitivity"}
_CLINGEN_NAMES = ("genesymbol", "iscaid", "generegion")
_LOCATIONS = {"genomiclocation": "", "grch37": "GRCh37", "grch38": "GRCh38"}  # with the build that each names
_ONE_BASED = ("variantaccession", "populationcnvid")  # titles that mark DGV's and DECIPHER's tables
_DBVAR_PLACE = {"chrom": "chr", "start": "outermoststart", "end": "outermoststop"}
_BED = {"chrom": 0, "start": 1, "end": 2, "name": 3, "score": 4, "colour": 8}
_GFF = {"chrom": 0, "start": 3, "end": 4, "attributes": 8}
_DGV_MERGED = {
    "chrom": 1,
    "start": 2,
    "end": 3,
    "name": 4,
    "type": 10,
    "tested": 17,
    "gains": 18,
    "losses": 19,
}


class Layout(NamedTuple):
    """How to read a table for one build, which is empty if the file does not name it."""

    table: Table
    has_header: bool
    columns: Mapping[str, int]
    read_row: Callable[[rows.Row], Iterator[Entry]]
    build: str = ""

    def entries(self) -> Iterator[Entry]:
        kinds: Columns = dict.fromkeys(self.columns.values(), "label")
        ragged = self.table.delimiter == "\t" or not self.has_header  # else a stray comma may shift the cells
        for batch in self.table.batches(kinds, header=self.has_header, comments=COMMENTS, ragged=ragged):
            cells = [batch[column].cells() for column in self.columns.values()]
            for index, row in enumerate(zip(*cells, strict=True)):
                try:
                    yield from self.read_row(dict(zip(self.columns, row, strict=True)))
                except ValueError as error:
                    batch.require(np.arange(len(cells[0])) != index, str(error))


def find_layouts(path: StrPath) -> list[Layout]:
    """One for each build that the file has positions for."""
    table = None
    with suppress(InputError):  # any fault of the file itself is met again below
        table = find_table(path, _is_published, "", comments=())  # a header behind a # may have commas
    if table is not None:
        layouts = _published(table)
    elif intervals := find_intervals(path):
        layouts = [_titled(intervals) if intervals.headings else _bed(intervals)]
    else:
        raise InputError(f"{path} is empty; give a BED, a VCF or a table of known variants")
    return [each._replace(build=each.build or stated_build(each.table.preamble)) for each in layouts]


def _titles(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"^x\.|[^a-z0-9]", "", cell.lower()) for cell in cells]  # R reads #name as X.name


def _is_gold_standard(cells: list[str]) -> bool:
    return len(cells) >= 9 and "variant_sub_type=" in cells[8]


def _is_dgv_merged(cells: list[str]) -> bool:
    """UCSC's dump has no titles, and an index number before the contig."""
    numbers = (0, _DGV_MERGED["start"], _DGV_MERGED["end"], _DGV_MERGED["tested"])
    return len(cells) >= 20 and cells[1].startswith("chr") and all(is_a(cells[at], "whole") for at in numbers)


def _is_published(cells: list[str]) -> bool:
    """Whether a line begins one of the layouts that have no plain columns of contig, start and end."""
    titles = set(_titles(cells[:20]))
    is_scored = not titles.isdisjoint(TITLES["haploinsufficiency"].split())
    is_clingen = is_scored and not titles.isdisjoint(_CLINGEN_NAMES) and "start" not in titles
    is_dbvar = titles.issuperset(_DBVAR_PLACE.values())
    return is_clingen or is_dbvar or _is_gold_standard(cells) or _is_dgv_merged(cells)


def _published(table: Table) -> list[Layout]:
    if _is_gold_standard(table.cells):
        return [Layout(table, False, _GFF, rows.gold_standard_entries)]
    if _is_dgv_merged(table.cells):
        return [Layout(table, False, _DGV_MERGED, partial(rows.table_entries, origin=0))]
    titles = _titles(table.cells)
    columns = titled_columns(titles, TITLES)
    if _DOSAGE.isdisjoint(columns):
        place = {meaning: titles.index(title) for meaning, title in _DBVAR_PLACE.items()}
        return [Layout(table, True, columns | place, partial(rows.table_entries, origin=1))]
    if _LOCATIONS.keys().isdisjoint(titles):
        raise InputError(
            f"{table.path} has ClinGen's scores but no positions; "
            "give its gene or region curation list, or its CSV of both genes and regions"
        )
    return [
        Layout(table, True, {**columns, "location": titles.index(title)}, rows.dosage_entries, build)
        for title, build in _LOCATIONS.items()
        if title in titles
    ]


def _titled(intervals: IntervalTable) -> Layout:
    table, titles = intervals.table, _titles(intervals.table.cells)
    columns = titled_columns(titles, TITLES) | dict(
        zip(("chrom", "start", "end"), intervals.position_columns, strict=True)
    )
    if "name" not in columns and len(columns) == 3 and intervals.width > 3:
        columns["name"] = intervals.fourth_column
    if not _DOSAGE.isdisjoint(columns):
        return Layout(table, True, columns, rows.dosage_entries)
    if "recurrent" in _clingen_track(table):
        return Layout(table, True, columns, rows.recurrent_entries)
    origin = int(any(title in titles for title in _ONE_BASED))
    return Layout(table, True, columns, partial(rows.table_entries, origin=origin))


def _bed(intervals: IntervalTable) -> Layout:
    table, track = intervals.table, _clingen_track(intervals.table)
    columns = {meaning: at for meaning, at in _BED.items() if at < intervals.width}
    if "recurrent" in track:
        return Layout(table, False, columns, rows.recurrent_entries)
    for word, meaning in (("haplo", "haploinsufficiency"), ("triplo", "triplosensitivity")):
        if word in track and "score" in columns:
            return Layout(table, False, {**columns, meaning: columns["score"]}, rows.dosage_entries)
    return Layout(table, False, columns, rows.bed_entries)


def _clingen_track(table: Table) -> str:
    """Only its track line says what one of ClinGen's BED files holds; or its name, once that line is cut."""
    names = (line.lower() for line in (*table.preamble, Path(table.path).name))
    return next((name for name in names if "clingen" in name), "")
