"""The cells of a line of text, and the values that they hold."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from math import nan
from typing import Any, Literal, NamedTuple

import numpy as np

MAX_NAME_BYTES = 256
MISSING = ("", ".", "NA", "N/A", "#N/A", "na", "n/a", "NULL", "null", "None")
_NO_POSITION = (*MISSING, "-", "--", "---")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")
_WHOLE = re.compile(r"[+-]?\d+(\.00?)?|\d(\.\d+)?[eE]\+?\d\d?")  # R writes 100000 as 1e+05

# "label" gives Labels, for text that repeats, and "name" fixed-width bytes, for text that does not.
# "whole" gives int64, and so does "position", with 0 where it is missing or negative.
# "number" and "amount" give float64, NaN where missing, and take decimal commas;
# an amount may run into thousands, so there 1,234 is ambiguous.
Kind = Literal["label", "name", "whole", "position", "number", "amount"]
Columns = Mapping[int, Kind]


class Labels(NamedTuple):
    """A text column: row i holds names[codes[i]]. Names are distinct and in order of appearance."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Labels":
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(cell, len(numbers)) for cell in cells], np.int32)
        return cls(list(numbers), codes)

    @classmethod
    def joined(cls, parts: Iterable["Labels"]) -> "Labels":
        numbers: dict[str, int] = {}
        codes = [
            np.array([numbers.setdefault(name, len(numbers)) for name in part.names], np.int32)[part.codes]
            for part in parts
        ]
        return cls(list(numbers), np.concatenate(codes))

    def cells(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]


def split(line: str, delimiter: str) -> list[str]:
    """Cells without quotes or padding. A space as delimiter stands for any run of blanks."""
    if '"' not in line:
        if delimiter == " ":
            return re.findall(r"[^ \t]+", line)
        return [cell.strip() for cell in line.split(delimiter)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:  # an overlong cell, which no caller can use
        return [line]


def convert(cell: str, kind: Kind) -> Any:
    """One cell's value. The ValueError says what is wrong with it."""
    if kind == "label":
        return cell
    if kind == "name":
        if len(name := cell.encode()) > MAX_NAME_BYTES:
            raise ValueError(f"passes the limit of {MAX_NAME_BYTES} bytes for a name; shorten it")
        return name
    if kind == "position":
        return 0 if cell in _NO_POSITION or cell.lower() == "nan" else max(convert(cell, "whole"), 0)
    if kind == "whole":
        digits = cell.replace(",", "") if "," in cell and _GROUPED.fullmatch(cell) else cell
        if not _WHOLE.fullmatch(digits) or not (value := float(digits)).is_integer() or abs(value) > 2**53:
            raise ValueError("is not a whole number; write it in plain digits")
        return int(value)
    if cell in MISSING:
        return nan
    if kind == "amount" and "," in cell and _GROUPED.fullmatch(cell):
        raise ValueError("has a comma that may mark decimals or thousands; write it without the comma")
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        raise ValueError("is not a number; correct it, or write NA") from None


def is_a(cell: str, kind: Kind) -> bool:
    try:
        convert(cell, kind)
    except ValueError:
        return False
    return True


def unguarded(text: str) -> str:
    """A cell of our own tables, without the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=['\s]*[=+@-])", "", text)


def is_filled(line: str) -> bool:
    """Whether a line holds more than empty cells."""
    return bool(line.strip(' \t,;"'))


def is_comment(line: str, marks: tuple[str, ...] = ("#",)) -> bool:
    """A spreadsheet may have put the mark inside quotes."""
    return line.lstrip(' "').startswith(marks)


def titled_columns(titles: Sequence[str], known: Mapping[str, str]) -> dict[str, int]:
    """The column of each role that has one. `known` gives a role's titles between spaces, the best first."""
    columns = {}
    for role, choices in known.items():
        if present := [title for title in choices.split() if title in titles]:
            columns[role] = titles.index(present[0])
    return columns
