"""Pedigrees from PLINK .ped and .fam files, and from tables with a header."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import NamedTuple, cast

from seqcna.formats import text
from seqcna.model import InputError, Pedigree, Person, Sex
from seqcna.support.files import StrPath

MAX_PEOPLE = 2_000_000
# Headers in lower case without punctuation or a last "id" or "name", best first.
_HEADERS = {
    "name": "sample i individual ind indiv child offspring proband kid person subject animal id name",
    "father": "father pat paternal dad sire fa",
    "mother": "mother mat maternal mom mum dam mo",
    "sex": "sex gender childsex offspringsex probandsex",
}
_NEEDED = {"name": "sample", "father": "father", "mother": "mother"}
_PLINK = {"name": 1, "father": 2, "mother": 3, "sex": 4}
_PLINK_COLUMNS = "family, ID, father, mother, sex"
_PLINK_PREFIX = 4096  # characters; genotypes may follow for megabytes
_UNKNOWN = {*text.MISSING, "0", "-9", "-", "?", "NaN", "nan", "unknown", "Unknown"}
_SEXES = {
    **dict.fromkeys((*map(str.lower, _UNKNOWN), "u", "other", "0.0"), None),
    **dict.fromkeys(("1", "1.0", "m", "male", "man", "boy"), "male"),
    **dict.fromkeys(("2", "2.0", "f", "female", "woman", "girl"), "female"),
}


class _Row(NamedTuple):
    line: int
    name: str
    father: str
    mother: str
    sex: str = ""


def read_pedigree(path: StrPath) -> Pedigree:
    """People by individual ID; family IDs play no part. Parents take their sex from their role."""
    rows = list(islice(_rows(path), MAX_PEOPLE + 1))
    if not rows or len(rows) > MAX_PEOPLE:
        raise InputError(f"{path} must list 1 to {MAX_PEOPLE:,} people; check that it is the pedigree")
    _refuse_shifted_columns(path, rows)
    unknown = _marks_of_unknown(path, rows)
    _refuse_misspelt_parents(path, rows, unknown)
    facts: dict[str, dict[str, tuple[str, int]]] = {}

    def learn(name: str, field: str, value: str, line: int) -> None:
        known, source = facts.setdefault(name, {}).setdefault(field, (value, line))
        if known != value:
            cause = f"the {field} of {name} is {value}, but {known} by line {source}"
            raise text.line_error(path, line, f"{cause}; correct it, and give each person an ID of their own")

    for row in rows:
        facts.setdefault(row.name, {})
        if sex := _SEXES[row.sex.lower()]:
            learn(row.name, "sex", sex, row.line)
        for role, parent, sex in (("father", row.father, "male"), ("mother", row.mother, "female")):
            if parent not in unknown:
                learn(row.name, role, parent, row.line)
                learn(parent, "sex", sex, row.line)
    _refuse_cycles(path, facts)
    people = {}
    for name, known in facts.items():
        father, mother, sex = (known[key][0] if key in known else None for key in ("father", "mother", "sex"))
        people[name] = Person(father, mother, cast(Sex | None, sex))
    return Pedigree(people)


def _roles(cells: list[str]) -> dict[str, int]:
    bare = (re.sub(r"\(.*\)|[^a-z]", "", cell.lower()) for cell in cells[:1000])
    titles = [re.sub(r"(?<=.)(id|name)$", "", title) for title in bare]
    return text.titled_columns(titles, _HEADERS)


def _titled(cells: list[str]) -> dict[str, int]:
    columns = _roles(cells)
    return columns if _NEEDED.keys() <= columns.keys() else {}


def _is_plink(cells: list[str]) -> bool:
    """With a faulty sex, "1 child father mother XX 2" must not pass for a header."""
    if len(cells) < 5 or not all(cells[:2]) or not cells[4]:
        return False
    phenotyped = len(cells) > 5 and cells[5] in ("-9", "0", "1", "2")
    return cells[4].lower() in _SEXES or (phenotyped and bool(_titled(cells[1:4])))


def _find_table(path: StrPath) -> text.Table | None:
    expected = f"header with sample, father and mother, nor PLINK rows ({_PLINK_COLUMNS})"
    try:
        return text.find_table(path, lambda cells: _is_plink(cells) or bool(_titled(cells)), expected)
    except InputError:
        if lacking := _lacking_titles(path):
            remedy = "give sample, father and mother, with 0 for an unknown parent"
            raise InputError(f"{path} has no column {' or '.join(lacking)}; {remedy}") from None
        raise


def _lacking_titles(path: StrPath) -> list[str]:
    """Of a header that has only some of the columns."""
    with suppress(InputError):
        if table := text.find_table(path, lambda cells: len(_roles(cells)) > 1 and not _is_plink(cells), ""):
            return [title for role, title in _NEEDED.items() if role not in _roles(table.cells)]
    return []


def _is_sex(cell: str) -> bool:
    return _SEXES.get(cell.lower()) is not None


def _cells(line: str, table: text.Table, titled: dict[str, int]) -> list[str]:
    """Editors drop the empty last cell of an unknown sex, and typed lines mix spaces and tabs."""
    cells = text.split(line, table.delimiter)
    lacks_sex = len(cells) == titled.get("sex") and table.delimiter != " "
    if table.delimiter == "\t" and len(cells) <= max((titled or _PLINK).values()):
        spaced = text.split(line, " ")
        if len(spaced) == len(table.cells) and (not lacks_sex or _is_sex(cells[-1])):
            return spaced
    return [*cells, ""] if lacks_sex else cells


def _refuse_shifted_columns(path: StrPath, rows: list[_Row]) -> None:
    """PLINK rows that lack one of the first four columns still parse, with the sex as the mother."""
    names = {row.name for row in rows}
    if all(row.mother.lower() in _SEXES for row in rows):
        for row in rows:
            if _is_sex(row.mother) and row.mother not in names and not _is_sex(row.father):
                cause = f"the mother's column holds the sex {row.mother!r}, so a column before it is missing"
                raise text.line_error(path, row.line, f"{cause}; write {_PLINK_COLUMNS}")


def _rows(path: StrPath) -> Iterator[_Row]:
    if (table := _find_table(path)) is None:
        return
    # A row such as "1 child father mother 1" names people, not columns.
    titled = {} if _is_plink(table.cells) else _titled(table.cells)
    columns = titled or _PLINK
    for number, line in enumerate(text.read_lines(path), 1):
        if text.is_comment(line) or not text.is_filled(line):
            continue
        line = line if titled else line[:_PLINK_PREFIX]
        cells = text.split(line, table.delimiter)
        like_a_row = len(cells) == len(table.cells) and any(cells[1:])
        if number <= len(table.preamble) + bool(titled) and (titled or not like_a_row):
            continue  # a title or the header, as against a first row that is faulty
        cells = _cells(line, table, titled)
        too_many = any(cells[len(table.cells) :]) and len(line) < _PLINK_PREFIX
        if len(cells) <= max(columns.values()) or too_many:
            raise text.line_error(
                path, number, f"{len(cells)} cells in place of {len(table.cells)}; mend the line"
            )
        row = _Row(number, *(cells[column] for column in columns.values()))
        if not row.name:
            raise text.line_error(path, number, "the person has no ID; give the sample's name")
        if row.sex.lower() not in _SEXES:
            raise text.line_error(path, number, f"{row.sex!r} is not a sex; write 1 or M, 2 or F, or 0 or U")
        yield row


def _marks_of_unknown(path: StrPath, rows: list[_Row]) -> set[str]:
    """What stands for no parent. NA may instead be somebody's ID, if the file has another such mark."""
    used = {parent for row in rows for parent in (row.father, row.mother)} & _UNKNOWN
    people = (used & {row.name for row in rows}) - {"0"}
    for row in rows:  # nobody is both parents, or their own
        if row.father in (row.name, row.mother):
            people.discard(row.father)
        if row.mother == row.name:
            people.discard(row.mother)
    if people and people == used:
        row = next(row for row in rows if people & {row.father, row.mother})
        cause = f"{min(people)} may mean that person or an unknown parent"
        raise text.line_error(
            path, row.line, f"{cause}; list the founders too, and write 0 for unknown parents"
        )
    return used - people


def _refuse_misspelt_parents(path: StrPath, rows: list[_Row], unknown: set[str]) -> None:
    """A parent needs no row, so a slip in the ID would otherwise quietly break up the family."""

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold().rstrip(".")

    names = {row.name for row in rows}
    spellings = {loosely(row.name): row.name for row in rows}
    for row in rows:
        for parent in (row.father, row.mother):
            if parent not in names and parent not in unknown and (alike := spellings.get(loosely(parent))):
                cause = f"{parent!a} has no row but {alike!a} has"
                raise text.line_error(path, row.line, f"{cause}; spell them alike, or give each a row")


def _refuse_cycles(path: StrPath, facts: dict[str, dict[str, tuple[str, int]]]) -> None:
    parents = {
        name: dict(known[role] for role in ("father", "mother") if role in known)
        for name, known in facts.items()
    }
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        parent, child = error.args[1][:2]
        raise text.line_error(
            path, parents[child][parent], f"{child} is their own ancestor; correct the parents"
        ) from None
