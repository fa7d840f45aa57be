"""Rows of contig, start, end and value from BED-like tables and WIG files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqcna.formats.text import (
    Block,
    Kind,
    Labels,
    ParsedBlock,
    Table,
    find_table,
    is_a,
    is_comment,
    line_error,
    parse,
    read_blocks,
    read_lines,
)
from seqcna.model.contigs import canonical
from seqcna.model.errors import InputError
from seqcna.model.genome import MAX_CONTIG_LENGTH, MAX_CONTIGS
from seqcna.support.files import StrPath

COMMENTS = ("#", "@", "track ", "track\t", "browser ", "browser\t")
_HEADINGS = (
    ("chrom", "chromosome", "chr", "contig", "seqnames"),
    ("start", "chromstart"),
    ("end", "chromend", "stop"),
)
_LIKE_A_ROW = re.compile(r'(?i)[\s"]*((chr)?(\d+|X|Y|MT?)\b|[^\s,;:]+[\s,;:"]+-?\d)')
_DECLARATION = re.compile(r"(?:fixed|variable)Step\b.*")


class Rows(NamedTuple):
    """Checked intervals, 0-based and half-open. `batch` holds any further columns, and the lines."""

    contigs: Labels
    start: np.ndarray
    end: np.ndarray
    batch: ParsedBlock


def _checked(rows: Rows) -> Rows:
    if "" in rows.contigs.names:
        rows.batch.require(rows.contigs.codes != rows.contigs.names.index(""), "fill in the contig's name")
    valid = (rows.start >= 0) & (rows.start <= rows.end) & (rows.end <= MAX_CONTIG_LENGTH)
    rows.batch.require(valid, f"positions must hold 0 <= start <= end <= {MAX_CONTIG_LENGTH:,}")
    return rows


class ByContig:
    """Gathers columns by contig. Aliases join under the spelling that came first."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        self._pieces: dict[str, list[list[np.ndarray]]] = {}

    def groups(self, rows: Rows) -> Iterator[tuple[str, np.ndarray | slice]]:
        """Each contig of the rows, with the index of its rows."""
        names = [self._spellings.setdefault(canonical(name), name) for name in rows.contigs.names]
        if len(self._spellings) > MAX_CONTIGS:
            raise InputError(f"{rows.batch.block.path} has more than the limit of {MAX_CONTIGS:,} contigs")
        if len(names) == 1 and rows.start.size:
            yield names[0], slice(None)
        elif rows.start.size:
            ends = np.cumsum(np.bincount(rows.contigs.codes))
            yield from zip(
                names, np.split(np.argsort(rows.contigs.codes, kind="stable"), ends[:-1]), strict=True
            )

    def add(self, name: str, *columns: np.ndarray) -> None:
        self._pieces.setdefault(name, []).append(list(columns))

    def drain(self) -> Iterator[tuple[str, list[np.ndarray]]]:
        """Each contig's columns, sorted by the first, freeing the pieces on the way."""
        for name in list(self._pieces):
            columns = [np.concatenate(pieces) for pieces in zip(*self._pieces.pop(name), strict=True)]
            if np.any(columns[0][1:] < columns[0][:-1]):
                order = np.argsort(columns[0], kind="stable")
                columns = [column[order] for column in columns]
            yield name, columns


def _named_columns(cells: list[str]) -> list[int] | None:
    headings = [re.sub(r"^x\.|[._]", "", cell.lower()) for cell in cells]  # R reads #chrom as X.chrom
    found = [next((headings.index(name) for name in names if name in headings), -1) for names in _HEADINGS]
    return None if -1 in found else found


def _is_row(cells: list[str]) -> bool:
    return len(cells) >= 3 and is_a(cells[1], "whole") and is_a(cells[2], "whole")


@dataclass(frozen=True)
class IntervalTable:
    """`headings` are in lower case, and empty if the file has no header that names its columns."""

    table: Table
    headings: list[str]
    position_columns: list[int]

    @property
    def width(self) -> int:
        """Columns, without empty ones at the end."""
        return max(index for index, cell in enumerate(self.table.cells) if cell) + 1

    @property
    def fourth_column(self) -> int:
        """The first that holds no position, wherever those stand."""
        return next(column for column in range(4) if column not in self.position_columns)

    def column(self, *names: str) -> int | None:
        for name in names:
            if self.headings.count(name) > 1:
                raise InputError(f"{self.table.path} has two columns named {name}; rename one")
            if name in self.headings:
                return self.headings.index(name)
        return None

    def rows(
        self, extra: dict[int, Kind], *, origin: int = 0, ragged: bool = False, whole_lines: bool = False
    ) -> Iterator[Rows]:
        """Read the intervals and `extra` columns. `origin` is the file's number for a contig's first base."""
        chrom, start, end = self.position_columns
        columns: dict[int, Kind] = {chrom: "label", start: "whole", end: "whole", **extra}
        for batch in self.table.batches(
            columns, header=bool(self.headings), comments=COMMENTS, ragged=ragged, whole_lines=whole_lines
        ):
            yield _checked(Rows(batch[chrom], batch[start] - origin, batch[end], batch))


def find_intervals(path: StrPath) -> IntervalTable | None:
    """Columns by their headings, or else as in BED. None if the file has neither header nor rows."""
    expected = "columns of contig, start and end"
    table = find_table(path, lambda cells: bool(_named_columns(cells)) or _is_row(cells), expected, COMMENTS)
    if table is None:
        return None
    if named := _named_columns(table.cells):
        return IntervalTable(table, [cell.lower() for cell in table.cells], named)
    for number, line in enumerate(table.preamble, 1):  # a title may be skipped, but not a damaged first row
        if not is_comment(line, COMMENTS) and _LIKE_A_ROW.match(line):
            raise line_error(table.path, number, f"expected {expected}; mend or remove the line")
    return IntervalTable(table, [], [0, 1, 2])


def is_wiggle(path: StrPath) -> bool:
    """Whether the first line that is no comment is a WIG declaration."""
    for line in map(str.strip, read_lines(path)):
        if line and not line.startswith(COMMENTS):
            return _DECLARATION.match(line) is not None
    return False


@dataclass
class _Section:
    """The state of a WIG declaration. A step of 0 stands for variableStep."""

    chrom: str
    start: int
    step: int
    span: int

    @classmethod
    def declared(cls, line: Block) -> "_Section":
        fields = dict(re.findall(r"(\w+)=(\S+)", line.text))
        fixed = line.text.startswith("fixed")
        numbers = [
            fields.get("start", "" if fixed else "1"),
            fields.get("step", "1"),
            fields.get("span", "1"),
        ]
        start, step, span = (
            int(float(text)) if is_a(text, "whole") and "," not in text else 0 for text in numbers
        )
        if "chrom" not in fields or min(start, step, span) < 1 or max(start, step, span) > MAX_CONTIG_LENGTH:
            raise line.error(0, "a WIG declaration needs chrom=, and a start, step and span of 1 or more")
        return cls(fields["chrom"], start - 1, step if fixed else 0, span)

    def read(self, block: Block) -> tuple[Rows, np.ndarray]:
        if self.step:
            batch = parse(block, " ", {0: "amount"}, 1)
            values = batch[0]
            start = self.start + self.step * np.arange(values.size)
            self.start += self.step * values.size
        else:
            batch = parse(block, "\t" if "\t" in block.text else " ", {0: "whole", 1: "amount"}, 2)
            start, values = batch[0] - 1, batch[1]
        contigs = Labels([self.chrom], np.zeros(values.size, np.int32))
        return _checked(Rows(contigs, start, start + self.span, batch)), values


def read_wiggle(path: StrPath, *, whole_lines: bool = False) -> Iterator[tuple[Rows, np.ndarray]]:
    """Rows and their values, from a file for which `is_wiggle` holds. Last rows may overrun their contig."""
    section = None
    for block in read_blocks(path, whole_lines=whole_lines):
        text, line = block.without(COMMENTS).text, block.first_line
        parts = re.split(f"({_DECLARATION.pattern})", text) if "S" in text else [text]
        for index, part in enumerate(parts):
            piece = Block(block.path, line, part)
            if index % 2:
                section = _Section.declared(piece)
            elif section and part.strip():
                yield section.read(piece)
            line += part.count("\n")
