"""The sample sheet: who is a case, a tumour, a normal or an array, in which file, and whose child."""

import csv
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from seqcna.formats import text
from seqcna.formats.pairs import read_pairs
from seqcna.formats.pedigree import read_pedigree
from seqcna.formats.text import line_error
from seqcna.model import InputError, Pedigree
from seqcna.reads.sources import open_sources
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)

MAX_ROWS = 200_000
ROLES = ("case", "tumour", "tumor", "normal", "array")
_SYNONYMS = {"path": "file", "gender": "sex", "paternal": "father", "maternal": "mother"}
_SYNONYMS |= dict.fromkeys(("matchednormal", "normalsample", "pairednormal"), "normal")
_NOBODY = {*text.MISSING, "0", "-"}  # in the column normal, unless a sample has that name

Read = TypeVar("Read")


class _Row(NamedTuple):
    line: int
    sample: str
    file: str
    role: str
    father: str = ""
    mother: str = ""
    sex: str = ""
    normal: str = ""


@dataclass(frozen=True)
class Sheet:
    """By sample, in the sheet's order. Paths are absolute, and only an array may have several.

    pairs: the matched normal of each tumour that has one
    tumours: the cases whose role was given as tumour
    """

    roles: dict[str, str]
    files: dict[str, list[Path]]
    pedigree: Pedigree
    pairs: dict[str, str] = field(default_factory=dict)
    tumours: frozenset[str] = frozenset()

    def having(self, role: str) -> list[str]:
        return [sample for sample, own in self.roles.items() if own == role]


def read_sheet(path: StrPath) -> Sheet:
    rows = list(_rows(path))
    roles: dict[str, str] = {}
    files: dict[str, list[Path]] = {}
    owners: dict[Path, _Row] = {}
    is_matrix = cache(_is_matrix)
    for row in rows:
        try:
            file = text.local_file(Path(path).absolute().parent / row.file)
        except (InputError, OSError) as error:
            raise line_error(
                path, row.line, f"{error} (a relative path starts at the sheet's folder)"
            ) from None
        if row.sample in roles and (file in files[row.sample] or {row.role, roles[row.sample]} != {"array"}):
            raise line_error(
                path, row.line, f"{row.sample} is listed twice; give each sample an ID of its own"
            )
        owner = owners.setdefault(file.resolve(), row)
        if owner is not row and {row.role, owner.role} != {"array"} and not is_matrix(file):
            raise line_error(path, row.line, f"{row.file} is on line {owner.line} too; give each genome once")
        roles[row.sample] = "case" if row.role == "tumour" else row.role
        files.setdefault(row.sample, []).append(file)
    if not {"case", "array"} & set(roles.values()):
        raise InputError(f"{path} lists no case and no array; add a row for each sample to call")
    people = {row.line: (row.sample, row.father, row.mother, row.sex) for row in rows}
    pedigree = _read_as(path, ("sample", "father", "mother", "sex"), people, read_pedigree)
    if absent := [name for name in pedigree.people if name not in roles]:
        logger.warning("%s names parents that have no row (%d, such as %s)", path, len(absent), absent[0])
    tumours = frozenset(row.sample for row in rows if row.role == "tumour")
    return Sheet(roles, files, pedigree, _pairs(path, rows, pedigree), tumours)


def _is_matrix(file: Path) -> bool:
    """Whether it holds the counts of several samples."""
    try:
        return len(open_sources(file)) > 1
    except InputError:
        return False


def _titles(cells: list[str]) -> list[str]:
    bare = (re.sub(r"\(.*\)|[^a-z]", "", cell.lower()) for cell in cells)
    titles = (re.sub(r"(?<=.)(id|name|path)$", "", title) for title in bare)
    return [_SYNONYMS.get(title, title) for title in titles]


def _rows(path: StrPath) -> Iterator[_Row]:
    required = {"sample", "file", "role"}
    table = text.find_table(
        path, lambda cells: required <= set(_titles(cells)), "header with sample, file and role"
    )
    if table is None:
        return
    titles, header = _titles(table.cells), len(table.preamble) + 1
    columns = {title: titles.index(title) for title in _Row._fields[1:] if title in titles}
    if repeated := [title for title in columns if titles.count(title) > 1]:
        raise line_error(path, header, f"two columns give the {repeated[0]}; keep one")
    for number, line in enumerate(text.read_lines(path), 1):
        if number > header + MAX_ROWS:
            raise InputError(f"{path} has more rows than the limit of {MAX_ROWS:,}; split the cohort")
        if number <= header or not text.is_filled(line):
            continue
        cells = text.split(line, table.delimiter)
        if text.is_comment(line):
            if any(cell.lower() in ROLES for cell in cells):
                logger.warning("%s, line %d: left out, because it starts with #", path, number)
            continue
        # Blanks as delimiters cannot show which of a short row's cells are the empty ones.
        ambiguous = table.delimiter == " " and len(cells) < len(titles)
        if ambiguous or len(cells) <= max(map(columns.__getitem__, required)) or any(cells[len(titles) :]):
            raise line_error(path, number, f"{len(cells)} cells in place of {len(titles)}; mend the line")
        row = _Row(number, **{title: cells[index] for title, index in columns.items() if index < len(cells)})
        if not (row.sample and row.file):
            raise line_error(path, number, "the sample or its file is empty; give both")
        if row.role.lower() not in ROLES:
            raise line_error(path, number, f"{row.role!r} is not a role; write case, tumour, normal or array")
        yield row._replace(role=row.role.lower().replace("tumor", "tumour"))


def _pairs(path: StrPath, rows: list[_Row], pedigree: Pedigree) -> dict[str, str]:
    samples = {row.sample: row for row in rows}
    paired = [row for row in rows if row.normal in samples or row.normal not in _NOBODY]
    if not paired:
        return {}
    lines = {row.line: (row.sample, row.normal) for row in paired}
    pairs = _read_as(path, ("tumour", "normal"), lines, read_pairs)
    for row in paired:
        if fault := _mismatch(row, samples.get(row.normal), pedigree):
            raise line_error(path, row.line, fault)
    return pairs


def _mismatch(tumour: _Row, normal: _Row | None, pedigree: Pedigree) -> str:
    """Why one row cannot be the matched normal of the other, if it cannot."""
    named = f"{tumour.normal}, the normal of {tumour.sample},"
    if tumour.role == "normal":
        return f"{tumour.sample} has the role normal, but only a tumour names a normal; mend one of the two"
    if normal is None:
        return f"{named} has no row; add one, or leave the cell empty"
    if normal.role == "tumour":
        return f"{named} has the role tumour; give it the role normal or case"
    if (tumour.role == "array") != (normal.role == "array"):
        return f"{named} is on another platform; pair arrays with arrays, and genomes with genomes"
    if {pedigree[tumour.sample].sex, pedigree[normal.sample].sex} == {"male", "female"}:
        return f"{named} has the other sex; mend the pair or the sex"
    return ""


def _read_as(
    path: StrPath, titles: Sequence[str], rows: Mapping[int, Sequence[str]], reader: Callable[[Path], Read]
) -> Read:
    """The `reader` checks a copy that has just its columns, with the `rows` on their lines of the sheet."""
    lines: list[tuple[object, ...]] = [()] * max(rows)
    lines[0] = ("line", *titles)
    for line, cells in rows.items():
        lines[line - 1] = (line, *cells)
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, "columns.tsv")
        with copy.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(lines)
        try:
            return reader(copy)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from None
