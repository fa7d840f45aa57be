"""What the columns of a report mean, from its header."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from seqcna.formats.text import Table, find_table, read_lines, split
from seqcna.model import NO_CALL, InputError

COLUMNS_TO_EXPORT = "SNP Name, Sample ID, Chr, Position, B Allele Freq and Log R Ratio"
CALLS = {"AA": 0, "AB": 1, "BA": 1, "BB": 2, "A": 0, "B": 2}
# Affymetrix only; elsewhere the counted allele is unknown. Axiom's 4 and 5 are the haploid A and B. Its other
# codes stand for no call, an off-target variant, no copies, or a third allele.
NUMBERED_CALLS = dict.fromkeys(map(str, range(-4, 15)), NO_CALL) | {"0": 0, "1": 1, "2": 2, "4": 0, "5": 2}
NUMBERED_CALLS |= {f"{code}.0": call for code, call in NUMBERED_CALLS.items()}  # as pandas saves them
# Any call that starts with N, as NC and NoCall do, is none either.
NO_CALLS = {"", "-", "--", "---", "-/-", ".", "./.", "?", "-1", "00", "#N/A", "OTV", "OTV_1", "ZEROCN"}
_BLANK = {"", "NA", "N/A", "NAN"}

# Titles without case or punctuation, the best first.
_AFFYMETRIX = ("probesetid", "probesetname")
_NAME = ("snpname", "name", *_AFFYMETRIX, "snpid", "probeid", "markername", "marker", "rsid", "snp", "id")
_SAMPLE = ("sampleid", "samplename", "scanid", "sample")
_CHROM = ("chr", "chromosome", "chrom", "chrid")
_POSITION = ("position", "pos", "mapinfo", "physicalposition", "chromosomalposition", "start")
_FIELDS = {
    "baf": "b allele freq(?:uency)?|baf",
    "lrr": "log r ratio|lrr",
    "genotype": "gtype|genotype|call",
    "first_allele": "allele 1 ab",
    "second_allele": "allele 2 ab",
    "a": "x",
    "b": "y",
    "raw_a": "x raw",
    "raw_b": "y raw",
}
_GAP = r"[\W_]*"
_TITLE = re.compile(
    r"(?i)(?:(?P<sample>.+?)[._ :])??(?:"
    + "|".join(f"(?P<{field}>{title.replace(' ', _GAP)})" for field, title in _FIELDS.items())
    + ")"
)
_PHRASE = re.compile(r"(?i)b allele freq|log r ratio|(snp|sample) (name|id)\b|allele[12] - \w+|g[ct] score")
_CEL = re.compile(r"(?i)\.cel(_call_code)?$")

Fields = dict[str, int]  # the column of each kind of value


class RepeatedSampleError(InputError):
    """No choice between two samples of one name is safe, so this stops the whole batch."""

    def __init__(self, sample: str, place: object) -> None:
        super().__init__(f"sample {sample!r} occurs twice in {place}; rename one or leave it out")


@dataclass(frozen=True)
class ReportLayout:
    """The column numbers of a report's markers and values.

    With a `sample` column, the one entry of `samples` serves every sample.
    An Affymetrix allele summary has the field "intensity", and a row for each allele.
    """

    table: Table
    width: int
    name: int
    sample: int | None
    chrom: int | None
    position: int | None
    samples: dict[str, Fields]
    affymetrix: bool

    @property
    def stated_markers(self) -> int | None:
        found = re.search(r"(?im)^\W*num snps\W+(\d{1,12})\W*$", "\n".join(self.table.preamble))
        return int(found[1]) if found else None

    @property
    def logarithmic(self) -> bool:
        return any("quantification-scale=log2" in line for line in self.table.preamble)


def read_layout(path: Path, intensities: bool = False) -> ReportLayout:
    expected = f"header with the columns of an array report ({COLUMNS_TO_EXPORT})"
    table = find_table(path, _is_header, expected)
    if table is None:
        raise InputError(f"{path} is empty; export the report again")
    titles = _rejoin(table.cells) if table.delimiter == " " else table.cells
    name, sample, chrom, position = (_find(titles, known) for known in (_NAME, _SAMPLE, _CHROM, _POSITION))
    assert name is not None
    groups = _group(titles, path, intensities)
    affymetrix = _key(titles[name]) in _AFFYMETRIX or any(_key(title).endswith("call") for title in titles)
    if not groups and affymetrix:
        groups = _affymetrix_columns(table, name, (name, chrom, position))
    elif affymetrix and not any("baf" in fields for fields in groups.values()):
        groups = {_CEL.sub("", prefix): fields for prefix, fields in groups.items()}
    if sample is not None and "" in groups:
        groups = {"": groups[""]}
    else:
        sample = None
        if len(groups) > 1:
            groups.pop("", None)
        groups = {prefix or _stem(path): fields for prefix, fields in groups.items()}
    if not groups or not (affymetrix or any(has_signal(set(fields)) for fields in groups.values())):
        raise InputError(lacks_signal(path))
    if chrom is None or position is None:
        chrom = position = None
    return ReportLayout(table, len(titles), name, sample, chrom, position, groups, affymetrix)


def has_signal(fields: set[str]) -> bool:
    return {"baf", "lrr"} <= fields or {"a", "b"} <= fields


def lacks_signal(path: Path) -> str:
    return (
        f"{path} has neither BAF and LRR nor the intensities of both alleles; export the columns "
        f"{COLUMNS_TO_EXPORT} or, for Affymetrix calls, give the allele summary too"
    )


def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()


def _find(titles: list[str], known: tuple[str, ...]) -> int | None:
    keys = [_key(title) for title in titles]
    return next((keys.index(key) for key in known if key in keys), None)


def _rejoin(words: list[str]) -> list[str]:
    """The titles of a header whose spaces may part both columns and words."""
    if any(" " in word for word in words):
        return words
    return _PHRASE.sub(lambda phrase: phrase[0].replace(" ", "_"), " ".join(words)).split(" ")


def _is_header(cells: list[str]) -> bool:
    titles = _rejoin(cells)
    if len(titles) < 2 or _find(titles, _NAME) is None:
        return False
    return _find(titles, _AFFYMETRIX + _SAMPLE[:3]) is not None or any(map(_TITLE.fullmatch, titles))


def _stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.(gz|bgz|bz2|xz|zst)$", "", path.name)).stem


def _group(titles: list[str], path: Path, intensities: bool) -> dict[str, Fields]:
    """Columns by the sample named before their title, which is empty for bare titles."""
    groups: dict[str, Fields] = {}
    for column, title in enumerate(titles):
        if (match := _TITLE.fullmatch(title)) and (field := match.lastgroup):
            fields = groups.setdefault(match["sample"] or "", {})
            if fields.setdefault(field, column) != column and field in ("baf", "lrr", "b"):
                raise RepeatedSampleError(match["sample"] or _stem(path), path)
    if len(titles) == 12 and [*groups.values()] == [{"genotype": column} for column in (3, 6, 9)]:
        for fields in groups.values():  # triPOD takes BAF and LRR by position, whatever their titles
            column = fields["genotype"]
            if not re.search(r"(?i)score|conf|theta|allele[s\d]", titles[column + 1] + titles[column + 2]):
                fields.update(baf=column + 1, lrr=column + 2)
    return {prefix: needed for prefix, fields in groups.items() if (needed := _needed(fields, intensities))}


def _needed(fields: Fields, intensities: bool) -> Fields:
    """Choose the columns to read. Intensities are read only on request, or to derive BAF and LRR."""

    def first(*choices: tuple[str, ...]) -> list[int]:
        """The columns of the first choice that is complete."""
        for choice in choices:
            if all(field in fields for field in choice):
                return [fields[field] for field in choice]
        return []

    calls = first(("first_allele", "second_allele"), ("genotype",))
    needed = dict(zip(("genotype", "second_allele"), calls, strict=False))
    ratios = {field: fields[field] for field in ("baf", "lrr") if field in fields}
    channels = dict(zip("ab", first(("a", "b"), ("raw_a", "raw_b")), strict=False))
    if len(ratios) < 2:
        return needed | (channels or ratios)
    return needed | ratios | (channels if intensities else {})


def _affymetrix_columns(table: Table, name: int, taken: tuple[int | None, ...]) -> dict[str, Fields]:
    """Find each sample's column. A title is just a name, so the first rows tell what the cells hold."""
    start = len(table.preamble) + 1
    rows = [split(line, table.delimiter) for line in islice(read_lines(table.path), start, start + 50)]
    rows = [row for row in rows if len(row) >= len(table.cells) and row[name]]
    columns = [column for column, title in enumerate(table.cells) if title and column not in taken]
    columns = [column for column in columns if _CEL.search(table.cells[column])] or columns
    if any(row[name].endswith("-A") or row[name].startswith("CN_") for row in rows):
        field = "intensity"
    else:
        field = "genotype"
        values = {column: {row[column].upper() for row in rows} - _BLANK for column in columns}
        lettered = [column for column in columns if values[column] & {"AA", "AB", "BB", "NOCALL"}]
        numbered = [
            column for column in columns if values[column] and values[column] <= NUMBERED_CALLS.keys()
        ]
        columns = lettered or numbered
    groups: dict[str, Fields] = {}
    for column in columns:
        if (sample := _CEL.sub("", table.cells[column])) in groups:
            raise RepeatedSampleError(sample, table.path)
        groups[sample] = {field: column}
    return groups
