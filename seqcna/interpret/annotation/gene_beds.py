"""Genes from a BED that has a row for each gene, each transcript or each exon."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from seqcna.formats.text import Block, Table, is_a, is_filled, split
from seqcna.interpret.annotation.exons import Gene, Transcript, along, listable, plain_rank, require_few
from seqcna.model import InputError, Mask
from seqcna.model.genome import MAX_CONTIG_LENGTH

COMMENTS = ("#", "track ", "browser ")
LONGEST_INTRON = 1_200_000  # bases; no human one is longer
_NAME_TITLE = re.compile(r"(?i)gene([ _.]?(name|symbol))?|symbol")
_STRAND_TITLE = re.compile(r"(?i)strand")
_EXON_TITLE = re.compile(r"(?i)exon([ _.]?(number|no|rank))?")
_NAMED_EXON = re.compile(r"(?i)(.+?)(?:[ _.:|-]+ex(?:on)?[ _.-]?|\.e)(\d{1,4})[a-z]?")
_UCSC_EXON = re.compile(r"(.+)_(?:exon|cds)_\d+_\d+_.+_\d+_([fr])")  # its numbers ignore the strand
_NUMBER = re.compile(r"(?i)(?:ex(?:on)?[ _.-]?)?(\d{1,4})")
_NUMBERS = re.compile(r"\d{1,10}(?:,\d{1,10})*,?")


class _Row(NamedTuple):
    name: str
    chrom: str
    strand: str
    start: int
    end: int
    number: int | None
    blocks: Transcript | None


def read_bed_genes(table: Table) -> list[Gene]:
    """Rows of one name and strand that lie within an intron's reach of each other are a gene's exons."""
    rows = sorted(_rows(table), key=lambda row: row[:5])
    genes = [Gene(row.chrom, row.start, row.end, row.name, row.blocks) for row in rows if row.blocks]
    for _, group in groupby((row for row in rows if not row.blocks), lambda row: row[:3]):
        genes += map(_gene, _within_reach(group))
    return genes


def _within_reach(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    near: list[_Row] = []
    reach = 0
    for row in rows:
        if near and row.start - reach > LONGEST_INTRON:
            yield near
            near = []
        near.append(row)
        reach = max(reach, row.end)
    yield near


def _gene(rows: Sequence[_Row]) -> Gene:
    first = rows[0]
    gene = Gene(first.chrom, first.start, max(row.end for row in rows), first.name)
    if len(rows) == 1 and first.number is None:
        return gene
    stated = {(row.start, row.end): row.number for row in rows}
    if any(after[0] < before[1] for before, after in pairwise(stated)):  # of several transcripts, or padded
        exons = Mask.from_arrays("", *np.array(list(stated)).T).intervals("")
        return gene._replace(transcript=Transcript("", exons, ()) if len(exons) > 1 else None)
    numbers = [number for number in stated.values() if number is not None]
    known = numbers if len(numbers) == len(stated) else along(first.strand, len(stated))
    has_exons = len(stated) > 1 or numbers
    return gene._replace(transcript=Transcript("", np.array(list(stated)), known) if has_exons else None)


def _rows(table: Table) -> Iterator[_Row]:
    _require_sound_start(table)
    name, strand, number = (_titled(table, title) for title in (_NAME_TITLE, _STRAND_TITLE, _EXON_TITLE))
    name, strand, count = name or 3, strand or 5, 0
    for batch in table.batches(
        {0: "label", 1: "whole", 2: "whole", name: "label"}, header=False, comments=COMMENTS, ragged=True
    ):
        starts, ends = batch[1], batch[2]
        valid = (starts >= 0) & (starts <= ends) & (ends > 0) & (ends <= MAX_CONTIG_LENGTH)
        batch.require(valid, "the start and end are no interval; mend the line")
        require_few(table.path, count := count + starts.size)
        lines = (
            (offset, line) for offset, line in enumerate(batch.block.text.split("\n")) if is_filled(line)
        )
        for (offset, line), start, end in zip(lines, starts.tolist(), ends.tolist(), strict=True):
            cells = split(line, table.delimiter)
            if cells[name] in ("", "."):
                continue
            start = min(start, end - 1)  # a row of no length takes one base
            row = _Row(listable(cells[name]), cells[0], _cell(cells, strand), start, end, None, None)
            if blocks := _blocks(cells, row, batch.block, offset):
                yield row._replace(blocks=blocks)
            else:
                yield _as_exon(row, _cell(cells, number))


def _cell(cells: Sequence[str], column: int | None) -> str:
    return cells[column] if column and column < len(cells) else ""


def _as_exon(row: _Row, number: str) -> _Row:
    row = row if row.strand in ("+", "-") else row._replace(strand="")
    if match := _UCSC_EXON.fullmatch(row.name):
        return row._replace(name=match[1], strand="+" if match[2] == "f" else "-")
    if match := _NAMED_EXON.fullmatch(row.name):
        return row._replace(name=match[1], number=int(match[2]))
    return row._replace(number=int(match[1])) if (match := _NUMBER.fullmatch(number)) else row


def _blocks(cells: Sequence[str], row: _Row, block: Block, offset: int) -> Transcript | None:
    """Of a row of BED12. Other files have twelve columns too."""
    columns = [cell.removesuffix(".0") for cell in cells[9:12]]  # as pandas may save a whole number
    if len(columns) < 3 or not all(map(_NUMBERS.fullmatch, columns)):
        return None
    sizes, starts = ([*map(int, cell.rstrip(",").split(","))] for cell in columns[1:])
    if starts[0] or columns[0] != str(len(starts)):
        return None
    edges = [
        row.start + at for start, size in zip(starts, sizes, strict=False) for at in (start, start + size)
    ]
    if len(sizes) != len(starts) or edges[-1] != row.end or edges != sorted(edges):
        raise block.error(offset, "the blocks in columns 10 to 12 do not fit the row's span; mend the line")
    exons = np.array(edges).reshape(-1, 2)
    return Transcript(listable(cells[3]), exons, along(row.strand, len(starts)), plain_rank(cells[3]))


def _titled(table: Table, title: re.Pattern[str]) -> int | None:
    titles = table.preamble[-1].split(table.delimiter) if table.preamble else []
    found = (index for index, each in enumerate(titles) if title.fullmatch(each.strip(' "')))
    return next((index for index in found if 2 < index < len(table.cells)), None)


def _require_sound_start(table: Table) -> None:
    """A damaged first row must not pass for a title."""
    for number, line in enumerate(table.preamble, 1):
        cells = split(line, table.delimiter)
        like_row = len(cells) == len(table.cells) and any(is_a(cell, "whole") for cell in cells[1:3])
        if like_row and not cells[0].startswith(("#", "track", "browser")):
            raise InputError(
                f"{table.path}, line {number}: the start or end is no whole number; mend the line"
            )
