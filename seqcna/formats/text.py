"""Text tables, read in bounded batches, with errors that give the file and the line.

Readers find the functions of `cells` here too.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xopen import xopen

from seqcna.formats import row_names
from seqcna.formats.cells import (
    MISSING,
    Columns,
    Kind,
    Labels,
    convert,
    is_a,
    is_comment,
    is_filled,
    split,
    titled_columns,
)
from seqcna.formats.regular_rows import parse_regular
from seqcna.model.errors import InputError
from seqcna.support.files import StrPath

__all__ = [
    "BLOCK_LENGTH",
    "MAX_LINE_LENGTH",
    "MISSING",
    "Block",
    "Kind",
    "Labels",
    "ParsedBlock",
    "Table",
    "blocks_from",
    "convert",
    "damaged",
    "explained",
    "find_table",
    "header_lines",
    "is_a",
    "is_comment",
    "is_filled",
    "line_error",
    "local_file",
    "parse",
    "read_blocks",
    "read_lines",
    "split",
    "titled_columns",
]

MAX_LINE_LENGTH = 1 << 22  # characters; a wide report of 100,000 columns fits
MAX_PREAMBLE_LINES = 1_100_000  # a SAM-style header has a line for each contig
MAX_PREAMBLE_LENGTH = 1 << 27  # characters, all of which are kept
BLOCK_LENGTH = 1 << 21  # characters; at most MAX_LINE_LENGTH, so that only a block's last line can pass it
_ARROW_MIN_LENGTH = 1 << 17  # below this, Python is done before pyarrow has loaded
_ROWS_SEEN = 20  # below a header, to tell whether rows have names
_MOST_UNKNOWN_LINES = 1000  # above a table: neither comments nor empty
_DELIMITERS = "\t;, "
_DTYPES = {"name": "S", "whole": "i8", "position": "i8", "number": "f8", "amount": "f8"}


def line_error(path: StrPath, line: int, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}")


class Block(NamedTuple):
    """Whole lines of a file."""

    path: Path
    first_line: int
    text: str

    def error(self, line_offset: int, message: str) -> InputError:
        return line_error(self.path, self.first_line + line_offset, message)

    def without(self, comments: tuple[str, ...]) -> "Block":
        """Comment lines emptied, so that line numbers hold."""
        if not any(prefix[0] in self.text and prefix in self.text for prefix in comments):
            return self
        pattern = "|".join(map(re.escape, comments))
        return self._replace(text=re.sub(rf'(?m)^[ "]*(?:{pattern}).*', "", self.text))


def local_file(path: StrPath) -> Path:
    """The path of an existing regular file. URLs never get as far as a library that would fetch them."""
    file = Path(path)
    if file.is_file():
        return file
    if re.match(r"[A-Za-z][\w+.-]+:/", str(path)):
        raise InputError(f"{path} is a URL, and seqcna reads only local files; download it first")
    if file.is_dir():
        raise InputError(f"{path} is a folder; name a file in it")
    if str(path) == "-" or file.exists():
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice; save it to a file")
    raise InputError(f"{path} does not exist; check the path")


def read_blocks(path: StrPath, *, whole_lines: bool = False) -> Iterator[Block]:
    """Read a UTF-8 file, plain or compressed, in blocks of whole lines.

    With `whole_lines`, a last line without a line break is taken as cut, and refused.
    """
    file, line = local_file(path), 1
    with explained(file), xopen(file.absolute(), "rt", encoding="utf-8-sig", threads=0) as stream:
        while text := stream.read(BLOCK_LENGTH):
            block = Block(file, line, text + stream.readline(MAX_LINE_LENGTH + 1))
            _check(block, whole_lines)
            yield block
            line += block.text.count("\n")


def blocks_from(path: StrPath, first_line: int, *, whole_lines: bool = False) -> Iterator[Block]:
    """As `read_blocks`, without the lines before `first_line`."""
    for block in read_blocks(path, whole_lines=whole_lines):
        if (skipped := first_line - block.first_line) > 0:
            block = Block(block.path, first_line, "".join(block.text.split("\n", skipped)[skipped:]))
        yield block


@contextmanager
def explained(file: Path) -> Iterator[None]:
    """Turn the errors of reading, decompressing and decoding a file into advice."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise InputError(
            f"{file} is not UTF-8 text; check that it is a table, and save it as UTF-8"
        ) from None
    except PermissionError:
        raise InputError(f"{file} cannot be read; check its permissions") from None
    except Exception as error:  # the errors of xopen's decompressors share no narrower class
        raise damaged(file, error) from None


def damaged(file: Path, cause: object) -> InputError:
    return InputError(f"{file} is cut short or damaged ({cause}); copy or make it again")


def _check(block: Block, whole_lines: bool) -> None:
    text = block.text
    if "\0" in text:
        raise InputError(f"{block.path} holds binary data; check that it is a table, and save it as UTF-8")
    last = text.rfind("\n", 0, -1) + 1
    if len(text) - last > MAX_LINE_LENGTH:
        message = f"longer than the limit of {MAX_LINE_LENGTH:,} characters; check that this is a table"
    elif whole_lines and not text.endswith("\n"):
        message = "the file stops in mid-line; copy it again or, if it is whole, end it with a line break"
    else:
        return
    raise block.error(text.count("\n", 0, last), message)


def _filled_lines(block: Block) -> Iterator[tuple[int, str]]:
    return ((offset, line) for offset, line in enumerate(block.text.split("\n")) if is_filled(line))


@dataclass(frozen=True)
class ParsedBlock:
    """The parsed rows of a block. Index it by column number, for an array or Labels."""

    block: Block
    columns: Mapping[int, Any]

    def __getitem__(self, column: int) -> Any:
        return self.columns[column]

    def require(self, valid: np.ndarray, message: str) -> None:
        """Refuse the first row that is not valid, quoting its line."""
        if not valid.all():
            offset, line = next(islice(_filled_lines(self.block), int(valid.argmin()), None))
            raise self.block.error(offset, f"{message} (the line reads {' '.join(line[:80].split())!r})")


def parse(block: Block, delimiter: str, columns: Columns, width: int | None) -> ParsedBlock:
    """Parse these columns of a block's rows, which may have up to `width` cells; with None, any number."""
    large = len(block.text) >= _ARROW_MIN_LENGTH
    parsed = parse_regular(block.text, delimiter, columns, width) if large else None
    return ParsedBlock(block, parsed or _parse_any(block, delimiter, columns, width))


def _parse_any(block: Block, delimiter: str, columns: Columns, width: int | None) -> dict[int, Any]:
    values: dict[int, list[Any]] = {column: [] for column in columns}
    needed = max(columns) + 1
    for offset, line in _filled_lines(block):
        cells = split(line, delimiter)
        if len(cells) < needed or (width is not None and any(cells[width:])):
            remedy = f"mend the line, with {delimiter!r} between cells as in the table's first"
            raise block.error(offset, f"{len(cells)} cells in place of {width or needed}; {remedy}")
        for column, kind in columns.items():
            try:
                values[column].append(convert(cells[column], kind))
            except ValueError as error:
                raise block.error(offset, f"{cells[column][:40]!r} in column {column + 1} {error}") from None
    return {
        column: Labels.of(values[column]) if kind == "label" else np.array(values[column], _DTYPES[kind])
        for column, kind in columns.items()
    }


@dataclass(frozen=True)
class Table:
    """Where a file's table begins. `cells` are those of its first line, a header or a row."""

    path: Path
    preamble: list[str]
    cells: list[str]
    delimiter: str

    def batches(
        self,
        columns: Columns,
        *,
        header: bool,
        comments: tuple[str, ...] = ("#",),
        ragged: bool = False,
        whole_lines: bool = False,
    ) -> Iterator[ParsedBlock]:
        for block in blocks_from(self.path, len(self.preamble) + 1 + header, whole_lines=whole_lines):
            yield parse(block.without(comments), self.delimiter, columns, None if ragged else len(self.cells))


def read_lines(path: StrPath) -> Iterator[str]:
    """Lines without their breaks, for headers and small files."""
    for block in read_blocks(path):
        yield from (match[1] for match in re.finditer(r"(?!\Z)(.*)\n?", block.text))


def header_lines(path: StrPath) -> Iterator[str]:
    """As `read_lines`, for a caller that keeps the lines and stops where the header does."""
    length = 0
    for count, line in enumerate(read_lines(path), 1):
        if (length := length + len(line)) > MAX_PREAMBLE_LENGTH or count > MAX_PREAMBLE_LINES:
            raise InputError(
                f"{path} has a header beyond the limit of {MAX_PREAMBLE_LINES:,} lines or "
                f"{MAX_PREAMBLE_LENGTH:,} characters; check that it is the right file"
            )
        yield line


def find_table(
    path: StrPath, begins: Callable[[list[str]], bool], expected: str, comments: tuple[str, ...] = ("#",)
) -> Table | None:
    """The first line that some delimiter splits into cells that satisfy `begins`.

    A tabbed header may hide behind a `#`. None means a file of only comments and empty lines.
    """
    preamble: list[str] = []
    unknown = 0
    lines = header_lines(path)
    for line in lines:
        comment = is_comment(line, comments)
        if not comment or not re.search(r"\t\d", line):
            is_tabbed = comment or line.strip().count("\t") > 1
            for delimiter in "\t" if is_tabbed else _DELIMITERS:
                if begins(cells := split(line.removeprefix("#"), delimiter)):
                    return _with_row_names(Table(Path(path), preamble, cells, delimiter), lines, begins)
        preamble.append(line)
        unknown += not comment and is_filled(line)
        if unknown > _MOST_UNKNOWN_LINES:
            break
    if unknown:
        raise InputError(f"{path} has no {expected}; check that it is the right file")
    return None


def _with_row_names(table: Table, following: Iterator[str], begins: Callable[[list[str]], bool]) -> Table:
    """R's write.table puts a name before each row, and no title above these names."""
    if table.preamble and row_names.is_header(table.preamble[-1], len(table.cells) - 1):
        raise InputError(
            f"{table.path} has R's row names in its first column, and no known titles; "
            "write it with row.names = FALSE, or name its columns"
        )
    if begins(titled := ["", *table.cells]):
        lines = list(filter(is_filled, islice(following, _ROWS_SEEN)))
        if row_names.lead(lines, [split(line, table.delimiter) for line in lines], len(titled)):
            return replace(table, cells=titled)
    return table
