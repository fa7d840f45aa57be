"""The targets of an exome or a panel, from a BED, a Picard interval list or GATK's list of regions."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from seqcna.formats.file_types import FileType, file_type, require_end_marker
from seqcna.formats.intervals import COMMENTS, ByContig, IntervalTable, Rows, find_intervals
from seqcna.formats.sam_header import sam_header
from seqcna.formats.text import (
    MISSING,
    Block,
    is_comment,
    is_filled,
    local_file,
    parse,
    read_blocks,
    read_lines,
    split,
)
from seqcna.model import Genome, InputError
from seqcna.model.genome import MAX_CONTIG_LENGTH
from seqcna.model.targets import MAX_TARGETS, Targets
from seqcna.support.files import StrPath

LONGEST_TARGET = 1000  # bases; 99% of coding exons are shorter, and stay whole
NAME_HEADINGS = ("gene", "genes", "gene_name", "symbol", "name", "names", "exon", "target", "geneid", "id")
_NO_NAME = frozenset((*MISSING, "-", "+", "*"))
_ACCESSION = re.compile(r"([NX][MR]_|ENS[A-Z]*[GTE]|CCDS|OTTHUM[GT]|[A-Z]{2}\d{5})\d[\d.]*")
_GENE_FIELD = re.compile(r"\bGENE_ID=([^;\t\"]+)")  # in the last column of Ion AmpliSeq's designs
_REGION = re.compile(r'[ \t"]*([^\s"]+):(\d[\d,]*)(?:-(\d[\d,]*))?[ \t",;]*')


def read_targets(path: StrPath) -> Targets:
    """Overlapping rows are joined, and long targets cut into equal pieces. There are no bins between them.

    To check the build, give the result to `targets_genome`. `reads.on_targets.laid_out` does so.
    """
    file = local_file(path)
    if file_type(file) not in (FileType.OTHER, FileType.EMPTY):
        raise InputError(f"{file} is no list of targets; give the kit's BED or interval list")
    require_end_marker(file)
    table = None if _lists_regions(file) else find_intervals(file)
    declared = sam_header(table.table)[1] if table else None
    gathered, total = ByContig(), 0
    for rows, labels in _table_rows(table, declared is not None) if table else _region_rows(file):
        total += rows.start.size
        _require_few(file, total)
        columns = rows.start, widened(rows), np.array(labels, object)
        for name, index in gathered.groups(rows):
            gathered.add(name, *(column[index] for column in columns))
    if not total:
        raise InputError(f"{file} holds no targets; give the kit's BED or interval list")
    spans, names, total = {}, {}, 0
    for name, (start, end, row_names) in gathered.drain():
        whole, _ = joined(start, end)
        total += int((-(-np.diff(whole) // LONGEST_TARGET)).sum())
        _require_few(file, total)
        spans[name] = in_pieces(whole, LONGEST_TARGET)
        names[name] = names_over(spans[name], start, end, row_names)
    is_target = {name: np.ones(len(rows), bool) for name, rows in spans.items()}
    return Targets(spans, is_target, names, os.fspath(path), declared)


def targets_genome(targets: Targets) -> Genome:
    """What targets show of their build, for `require_same_build`: a header, or else how far they reach.

    Padding may take a target past its contig's end, so only its first base counts.
    """
    reach = {name: int(rows[-1, 0]) + 1 for name, rows in targets.spans.items()}
    declared = targets.declared
    if declared and all(least <= declared.lengths.get(name, 0) for name, least in reach.items()):
        return declared
    return Genome(reach, exact=False)


def widened(rows: Rows) -> np.ndarray:
    """The rows' ends. A row of no length, such as the place of an insertion, takes one base."""
    return np.clip(rows.end, rows.start + 1, MAX_CONTIG_LENGTH)


def joined(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unions of overlapping rows, which are sorted by start, and the first row of each."""
    reached = np.maximum.accumulate(end)
    firsts = np.flatnonzero(np.append(True, start[1:] >= reached[:-1]))
    return np.column_stack([start[firsts], np.maximum.reduceat(end, firsts)]).astype(np.int64), firsts


def in_pieces(spans: np.ndarray, longest: int) -> np.ndarray:
    """Each span as the fewest equal pieces of at most `longest` bases."""
    lengths = spans[:, 1] - spans[:, 0]
    counts = -(-lengths // longest)
    owner, rank = _expanded(counts)
    cuts = np.column_stack([rank, rank + 1]) * lengths[owner, None] // counts[owner, None]
    return spans[owner, :1] + cuts


def names_over(spans: np.ndarray, start: np.ndarray, end: np.ndarray, names: np.ndarray) -> list[str]:
    """For each span, the distinct names of the rows that overlap it, joined by commas. Each has some row."""
    first = np.searchsorted(spans[:, 1], start, "right")
    row, rank = _expanded(np.searchsorted(spans[:, 0], end) - first)
    span = first[row] + rank
    plain = list(map(plain_name, names))
    ordered = [plain[each] for each in row[np.lexsort((end[row], start[row], span))].tolist()]
    edges = np.append(0, np.cumsum(np.bincount(span))).tolist()
    return [_distinct(ordered[first:last]) for first, last in pairwise(edges)]


def plain_name(name: str) -> str:
    """Of a vendor's list, such as Agilent's `ref|TP53,ref|NM_000546,ens|ENST00000269305`, just the genes."""
    if "," not in name and ";" not in name and "|" not in name:
        return "" if name in _NO_NAME else name
    entries = [entry.strip() for entry in re.split("[,;]", name)]
    entries = [entry for entry in entries if entry.startswith("ref|")] or entries
    bare = [re.sub(r"^(?:[a-z]+|mi?RNA)\|", "", entry) for entry in entries if entry not in _NO_NAME]
    return ",".join(dict.fromkeys([each for each in bare if not _ACCESSION.fullmatch(each)] or bare[:1]))


def _distinct(names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    return ",".join(filter(None, dict.fromkeys(",".join(names).split(","))))


def _expanded(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index as often as its count says, and the number of each repeat."""
    owner = np.repeat(np.arange(counts.size), counts)
    return owner, np.arange(owner.size) - (np.cumsum(counts) - counts)[owner]


def _require_few(file: Path, targets: int) -> None:
    if targets > MAX_TARGETS:
        raise InputError(
            f"{file} gives more than the limit of {MAX_TARGETS:,} targets; "
            "give the kit's own design, or leave out --targets for a whole genome"
        )


def _table_rows(table: IntervalTable, has_contigs: bool) -> Iterator[tuple[Rows, list[str]]]:
    """Picard's lists count from 1, and have the strand before the name. Any row may lack its name."""
    cells, delimiter = table.table.cells, table.table.delimiter
    is_picard = has_contigs or (len(cells) == 5 and cells[3] in ("+", "-"))
    untitled = 4 if is_picard else 3
    column = table.column(*NAME_HEADINGS) if table.headings else untitled

    def name(line: str) -> str:
        if "GENE_ID=" in line and (field := _GENE_FIELD.search(line)):
            return field[1]
        return "" if column is None else "".join(split(line, delimiter)[column : column + 1])

    for rows in table.rows({}, origin=int(is_picard), ragged=True):
        yield rows, [name(line) for line in rows.batch.block.text.split("\n") if is_filled(line)]


def _lists_regions(file: Path) -> bool:
    lines = (line for line in read_lines(file) if is_filled(line) and not is_comment(line, COMMENTS))
    return _REGION.fullmatch(next(lines, "")) is not None


def _region_rows(file: Path) -> Iterator[tuple[Rows, list[str]]]:
    """Lines of `contig:start-end` or `contig:position`, counted from 1."""
    for block in read_blocks(file):
        lines = block.without(COMMENTS).text.split("\n")
        for offset, line in enumerate(lines):
            if region := _REGION.fullmatch(line):
                lines[offset] = f"{region[1]}\t{region[2]}\t{region[3] or region[2]}"
            elif is_filled(line):
                raise block.error(
                    offset, "expected CONTIG:START-END, as on the first line; mend or remove it"
                )
        table = Block(file, block.first_line, "\n".join(lines))
        batch = parse(table, "\t", {0: "label", 1: "whole", 2: "whole"}, 3)
        start, end = batch[1] - 1, batch[2]
        valid = (start >= 0) & (start < end) & (end <= MAX_CONTIG_LENGTH)
        batch.require(valid, f"positions must hold 1 <= start <= end <= {MAX_CONTIG_LENGTH:,}")
        yield Rows(batch[0], start, end, batch), [""] * start.size
