"""Which columns of another tool's table hold counts, and whose they are."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Literal

from seqcna.formats.intervals import COMMENTS, IntervalTable
from seqcna.formats.targets import NAME_HEADINGS
from seqcna.formats.text import MISSING, is_a, is_comment, is_filled, read_lines, split
from seqcna.model import InputError

logger = logging.getLogger(__name__)

Unit = Literal["reads", "depth"]
ROWS_SEEN = 100  # to tell a column of text from a sample
LEAST_BESIDE_SUMMARY = 3  # columns; tools that describe one sample add one or two of their own
_COUNT_TITLES, _DEPTH_TITLES = ("count", "counts", "reads"), ("depth", "mean_depth", "coverage")
_ONE_BASED = ({"geneid", "length"}, {"seqnames", "width"})  # featureCounts, and Bioconductor's ranges
_EXTENSIONS = re.compile(
    r"(?i)(\.(gz|bgz|bz2|xz|wig|tsv|csv|txt|bed|bedgraph|bg|bdg|regions|counts|cn[nr]|targetcoverage))+$"
)
_GC = re.compile(r"(pct|perc|percent|frac|fraction)?gc(content|pct|perc|percent|frac|fraction|ratio|share)?")
# Titles in lower case, without punctuation.
_ANNOTATION = re.compile(
    r"(target|exon|gene|region|bin|interval|amplicon)?(length|len|width|size|id|name|number|num|no|index)"
    r"|(mean|avg)?(mapp?ability|mapp|map|mapq)(score)?|strand|score|pool|exon|gene|entrez(gene)?(id)?|rank"
    r"|thickstart|thickend|itemrgb|blockcount|blocksizes|blockstarts|pctat|num[acgtn]|numoth|seqlen"
    r"|rmask|repeats?|segdup|weight|log2|valid|ideal|(chrom|chromosome|chr|start|end|stop)\d?"
    r"|(mean|median|average|avg|total|sum|min|max|sd)?(counts?|reads|depth|coverage)|mean|median|total|sum|sd"
)
_ROW_NAMES = re.compile(r"(?i)|unnamed: \d+|x|\.\.\.1|row\.?names?|level_0")  # as R and pandas title them
_POSITION_TITLES = re.compile(r"(?i)#\W*(chr\w*|contig)\W+(chrom)?start\W+(chrom)?end\b")
_ANY_VALUE = re.compile(r"(?i)|(data)?value|score|signal|mean|v4")


@dataclass(frozen=True)
class CountColumns:
    """`samples` gives each column's sample. `origin` is the table's number for a contig's first base."""

    samples: dict[int, str]
    unit: Unit
    name: int | None = None
    gc: int | None = None
    origin: int = 0


def sample_of(file: Path) -> str:
    return _EXTENSIONS.sub("", file.name) or file.name


def with_commented_titles(table: IntervalTable) -> IntervalTable:
    """A header behind a `#` passes for a comment if its samples are numbers, or quoted as by deepTools."""
    preamble = table.table.preamble
    if table.headings or not preamble or not _POSITION_TITLES.match(preamble[-1]):
        return table
    titles = [cell.strip("'") for cell in split(preamble[-1][1:], table.table.delimiter)]
    if len(titles) != len(table.table.cells):
        return table
    headed = replace(table.table, preamble=preamble[:-1], cells=titles)
    return replace(table, table=headed, headings=[title.lower() for title in titles])


def count_columns(table: IntervalTable, sample: str) -> CountColumns:
    """`sample` is the name for a table that does not give one. A bare fourth column is mean depth."""
    cells = table.table.cells
    if not table.headings:
        if table.width == 4:
            return CountColumns({3: sample}, "depth")
        if table.width == 5 and (cells[3] in (".", "") or not is_a(cells[3], "number")):
            return CountColumns({4: sample}, "depth", name=3)  # mosdepth passes on the names of a BED
        raise _no_signal(table)
    _require_coverage(table)
    if (column := table.column(*_COUNT_TITLES)) is not None:
        is_gatk = table.column("contig") is not None and table.column("count") is not None
        return CountColumns({column: sample}, "reads", *_annotation(table), origin=int(is_gatk))
    if (column := table.column(*_DEPTH_TITLES)) is not None:
        return CountColumns({column: sample}, "depth", *_annotation(table))
    if table.width == 4 and max(table.position_columns) == 2:
        return CountColumns({3: sample}, "depth")
    return matrix_columns(table)


def is_matrix_of_targets(table: IntervalTable, columns: CountColumns) -> bool:
    """Whether a table of targets that gave `columns` of one unnamed signal has titles that name samples."""
    if not table.headings or len(columns.samples) > 1:
        return False
    if table.column(*_COUNT_TITLES, *_DEPTH_TITLES) is not None:  # it may sum up the samples beside it
        return len(_sample_columns(table, _first_rows(table))[0]) >= LEAST_BESIDE_SUMMARY
    return columns.unit == "depth" and not _ANY_VALUE.fullmatch(table.table.cells[3])


def matrix_columns(table: IntervalTable) -> CountColumns:
    """Every column of numbers is a sample's reads, unless its title is that of an annotation."""
    path, rows = table.table.path, _first_rows(table)
    start = table.position_columns[1]
    if any(";" in row[start] for row in rows if start < len(row)):
        raise InputError(f"{path} has a row for each gene; count each exon instead, with featureCounts -f")
    samples, unused = _sample_columns(table, rows)
    if not samples:
        raise _no_signal(table)
    if unused:
        logger.info("%s: these columns are not samples: %s", path, ", ".join(unused))
    is_one_based = any(titles <= set(table.headings) for titles in _ONE_BASED)
    return CountColumns(_sample_names(table, samples), "reads", *_annotation(table), int(is_one_based))


def _sample_columns(table: IntervalTable, rows: list[list[str]]) -> tuple[list[int], list[str]]:
    """The samples' columns, and the titles of those that have no use."""
    samples, unused = [], []
    used = (*table.position_columns, *_annotation(table))
    for column, title in enumerate(table.table.cells[: table.width]):
        if column in used or (column < min(table.position_columns) and _ROW_NAMES.fullmatch(title)):
            continue
        if not _ANNOTATION.fullmatch(_bare(title)) and _holds_numbers(rows, column, title):
            samples.append(column)
        elif title:
            unused.append(title)
    return samples, unused


def _sample_names(table: IntervalTable, columns: list[int]) -> dict[int, str]:
    """A title that is the path of a BAM gives the file's name, as the BAM would."""
    titles = [table.table.cells[column] for column in columns]
    stems = [PureWindowsPath(each).stem if each.endswith((".bam", ".cram")) else each for each in titles]
    names = dict(zip(columns, stems if len(set(stems)) == len(stems) else titles, strict=True))
    if untitled := [column for column, name in names.items() if not name]:
        raise InputError(
            f"{table.table.path}: column {untitled[0] + 1} has no title; name its sample, or remove it"
        )
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InputError(f"{table.table.path} has two columns named {repeated[0]}; rename one")
    return names


def _bare(title: str) -> str:
    """`bedtools nuc` numbers its titles, as in 5_pct_gc, and R puts an X in place of a leading %."""
    return re.sub(r"^(x?\d+_(?=pct_|num_|seq_len)|x\.)|[\W_]", "", title.lower())


def _annotation(table: IntervalTable) -> tuple[int | None, int | None]:
    """The columns of names and of GC content."""
    gc = (column for column, title in enumerate(table.headings) if _GC.fullmatch(_bare(title)))
    return table.column(*NAME_HEADINGS), next(gc, None)


def _first_rows(table: IntervalTable) -> list[list[str]]:
    lines = islice(read_lines(table.table.path), len(table.table.preamble) + 1, None)
    rows = (line for line in lines if is_filled(line) and not is_comment(line, COMMENTS))
    return [split(line, table.table.delimiter) for line in islice(rows, ROWS_SEEN)]


def _holds_numbers(rows: list[list[str]], column: int, title: str) -> bool:
    """A few mistyped cells do not hide a sample, and nor do missing values if it has a title."""
    cells = [row[column] for row in rows if column < len(row) and row[column] not in MISSING]
    return 2 * sum(is_a(cell, "number") for cell in cells) >= len(cells) if cells else bool(title)


def _require_coverage(table: IntervalTable) -> None:
    """CNVkit's tables all have log2, but only some hold one sample's depth."""
    if table.column("log2") is None:
        return
    path = table.table.path
    if "antitargetcoverage" in path.name.lower():
        raise only_antitargets(path)
    if table.column("spread", "probes") is not None:
        raise InputError(
            f"{path} holds segments or a pooled reference, and no sample's coverage; "
            "give each sample's .targetcoverage.cnn"
        )
    if table.column(*_COUNT_TITLES, *_DEPTH_TITLES) is None:
        raise InputError(
            f"{path} holds log2 ratios, and no column of depth; give the sample's .targetcoverage.cnn or "
            "its BAM, or segment the ratios with seqcna segment"
        )


def only_antitargets(path: Path) -> InputError:
    return InputError(f"{path} holds only the bins between targets; give the sample's .targetcoverage.cnn")


def _no_signal(table: IntervalTable) -> InputError:
    return InputError(
        f"{table.table.path}: cannot tell which column holds the signal; give chrom, start, end and mean "
        "depth, or a header that names a column count or depth, or chrom, start, end and each sample"
    )
