"""Tables that give each tumour's matched normal."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seqcna.formats import text
from seqcna.model import InputError
from seqcna.support.files import StrPath
from seqcna.support.limits import require_few_samples

_ROLES = ("tumour", "normal")


class _Pair(NamedTuple):
    line: int
    tumour: str
    normal: str


def read_pairs(path: StrPath) -> dict[str, str]:
    """The name of each tumour's normal, in the table's order. Tumours may share a normal."""
    pairs: dict[str, _Pair] = {}
    roles: dict[str, tuple[str, int]] = {}
    for pair in _rows(path):
        if fault := _fault(pair, pairs.setdefault(pair.tumour, pair), roles):
            raise text.line_error(path, pair.line, fault)
        require_few_samples(len(roles), path)
    if not pairs:
        raise InputError(f"{path} lists no pair; give the header tumour, normal and a row for each tumour")
    return {tumour: pair.normal for tumour, pair in pairs.items()}


def _fault(pair: _Pair, first: _Pair, roles: dict[str, tuple[str, int]]) -> str:
    """What is wrong with a row, given its tumour's `first`. `roles` gathers each sample's role and line."""
    if not (pair.tumour and pair.normal):
        return f"the {'normal' if pair.tumour else 'tumour'} is empty; name it, or remove the row"
    if pair.tumour == pair.normal:
        return f"{pair.tumour} is its own normal; name another sample of that person, or remove the row"
    if pair.normal != first.normal:
        return (
            f"the normal of {pair.tumour} is {pair.normal}, but {first.normal} by line {first.line}; "
            "keep one row for each tumour"
        )
    for role, sample in zip(_ROLES, (pair.tumour, pair.normal), strict=True):
        known, line = roles.setdefault(sample, (role, pair.line))
        if known != role:
            return f"{sample} is a {role}, but a {known} by line {line}; keep each sample in one column"
    return ""


def _titles(cells: list[str]) -> list[str]:
    bare = (re.sub(r"\(.*\)|[^a-z0-9]", "", cell.lower()) for cell in cells)
    return [re.sub(r"(sample)?(id|name)?$", "", title).replace("tumor", "tumour") for title in bare]


def _rows(path: StrPath) -> Iterator[_Pair]:
    expected = "header with the columns tumour and normal, to say which sample is which"
    table = text.find_table(path, lambda cells: set(_ROLES) <= set(_titles(cells)), expected)
    if table is None:
        return
    titles, header = _titles(table.cells), len(table.preamble) + 1
    if repeated := [role for role in _ROLES if titles.count(role) > 1]:
        raise text.line_error(path, header, f"two columns give the {repeated[0]}; keep one")
    for number, line in enumerate(text.read_lines(path), 1):
        if number <= header or not text.is_filled(line) or text.is_comment(line):
            continue
        cells = text.split(line, table.delimiter)
        # Editors drop empty last cells, but blanks as delimiters cannot show which cells are the empty ones.
        if any(cells[len(titles) :]) or (table.delimiter == " " and len(cells) < len(titles)):
            raise text.line_error(
                path, number, f"{len(cells)} cells in place of {len(titles)}; mend the line"
            )
        cells += [""] * (len(titles) - len(cells))
        yield _Pair(number, *(cells[titles.index(role)] for role in _ROLES))
