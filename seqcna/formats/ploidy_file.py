"""bcftools' ploidy file: rows of CHROM FROM TO SEX PLOIDY, with 1-based and inclusive positions."""

import re
from collections.abc import Iterator

from seqcna.formats import text
from seqcna.model import InputError, canonical
from seqcna.model.genome import MAX_CONTIGS
from seqcna.model.ploidy import MAX_PLOIDY, Rule
from seqcna.support.files import StrPath

_SEXES = {
    "m": (True, False),
    "male": (True, False),
    "f": (False, True),
    "female": (False, True),
    "*": (True, True),
}
_TITLES = ("chr(om(osome)?)?|contig", "from|start", "to|end", "sex", "ploidy")
_LAYOUT = "write rows of CHROM FROM TO SEX PLOIDY, such as: X 2781480 155701382 M 1"


def read_ploidy_file(path: StrPath) -> tuple[int | None, dict[str, tuple[Rule, ...]]]:
    """The copies that the rows of `*` give everything else, if any; and the rules by canonical contig."""
    rules: dict[str, list[Rule]] = {}
    defaults = set()
    for number, cells in _rows(path):
        if number > 4 * MAX_CONTIGS:
            raise InputError(f"{path} has over {4 * MAX_CONTIGS:,} rows; check that it is the ploidy file")
        try:
            chrom, rule = _rule(cells)
        except ValueError as error:
            raise text.line_error(path, number, f"{error}; {_LAYOUT}") from None
        if chrom == "*":
            defaults |= {rule.male, rule.female} - {None}
        else:
            rules.setdefault(canonical(chrom), []).append(rule)
    if not rules and not defaults:
        raise InputError(f"{path} has no rows; {_LAYOUT}")
    if len(defaults) > 1 or 0 in defaults:
        raise InputError(
            f"{path} gives the whole genome no copies, or other copies in each sex; "
            "call each sex in a run of its own, with --ploidy"
        )
    return next(iter(defaults), None), {name: tuple(own) for name, own in rules.items()}


def _titled(cells: list[str]) -> list[int]:
    """The columns in bcftools' order, if this is a header."""
    columns = [
        column for title in _TITLES for column, cell in enumerate(cells) if re.fullmatch(title, cell.lower())
    ]
    return columns if len(columns) == len(_TITLES) else []


def _begins(cells: list[str]) -> bool:
    """A header, or a row even if it is faulty."""
    return bool(_titled(cells)) or (
        len(cells) > 3 and (cells[0] == "*" or (cells[0] != "" and text.is_a(cells[1], "whole")))
    )


def _rows(path: StrPath) -> Iterator[tuple[int, list[str]]]:
    if (table := text.find_table(path, _begins, "rows of CHROM FROM TO SEX PLOIDY")) is None:
        return
    columns = _titled(table.cells)
    above = len(table.preamble) + bool(columns)
    for number, line in enumerate(text.read_lines(path), 1):
        if number <= above or not text.is_filled(line) or text.is_comment(line):
            continue
        cells = text.split(line, table.delimiter)
        if len(cells) < len(table.cells) and table.delimiter == "\t":  # bcftools takes any mix of blanks
            cells = text.split(line, " ")
        in_order = [cells[column] for column in columns if column < len(cells)]
        yield number, list(filter(None, in_order or cells))


def _rule(cells: list[str]) -> tuple[str, Rule]:
    if len(cells) != 5:
        raise ValueError(f"{len(cells)} values in place of 5")
    chrom, first, last, sex, ploidy = cells
    if sex.lower() not in _SEXES:
        raise ValueError(f"the sex {sex!r} is neither M nor F")
    numbers = ("1", "1", ploidy) if chrom == "*" else (first, last, ploidy)
    if wrong := [cell for cell in numbers if not text.is_a(cell, "whole")]:
        raise ValueError(f"{wrong[0]!r} is no whole number")
    start, end, copies = (text.convert(cell, "whole") for cell in numbers)
    if not 0 <= start <= end:
        raise ValueError(f"{first} to {last} is no interval")
    if not 0 <= copies <= MAX_PLOIDY:
        raise ValueError(f"the ploidy {ploidy} is not from 0 to {MAX_PLOIDY}")
    male, female = (copies if applies else None for applies in _SEXES[sex.lower()])
    return chrom, Rule(max(start - 1, 0), end, male, female)
