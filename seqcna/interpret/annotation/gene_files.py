"""Genes from GTF, GFF3 and BED files."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from seqcna.formats.stated_build import stated_build
from seqcna.formats.text import Block, convert, find_table, is_a, read_blocks, split
from seqcna.interpret.annotation.exons import Gene, joined, listable, require_few
from seqcna.interpret.annotation.gene_beds import COMMENTS, read_bed_genes
from seqcna.interpret.annotation.transcripts import Key, Transcripts, canonical_lines
from seqcna.model import InputError
from seqcna.model.genome import MAX_CONTIG_LENGTH
from seqcna.support.files import StrPath

# The rows that stand for genes, best first: patterns, each with the tabs that the line has up to its end.
# Each starts with a literal, which is found far faster than lines can be split; nearly all rows of a large
# file are never looked at. In Ensembl's GFF3 the ID tells a gene from a transcript, whatever the row's type.
_FEATURES = (
    ((r"gene\t(?!(?:[^\t\n]*\t){5}ID=(?:gene|transcript):)", 3), (r"\tID=gene:", 8)),
    ((r"transcript\t", 3),),
    ((r"\n", None),),
)
_NAME_KEYS = ("gene_name", "gene", "Name", "gene_id", "Parent", "ID")
_ID_KEYS = (("ID", "gene_id"), ("ID", "transcript_id"), ("Parent", "transcript_id", "ID"))  # by _FEATURES
_ATTRIBUTE = re.compile(r'(?:^|;)\s*(\w+)(?:=([^;]*)|\s+"([^"]*)"|\s+([^;]*))')
_WHOLE_CONTIGS = ("region", "chromosome", "scaffold", "contig", "supercontig", "biological_region")
_Row = tuple[Gene, str, dict[str, str]]  # with its contig as the file spells it, and its attributes


def read_genes(path: StrPath) -> tuple[list[Gene], str]:
    """The genes, and the build that the header names, if any."""
    expected = "GTF or GFF3 rows, nor BED rows with a name in column 4"
    table = find_table(path, lambda cells: _is_feature(cells) or _is_bed(cells), expected, COMMENTS)
    genes = [] if table is None else _features(path) if _is_feature(table.cells) else read_bed_genes(table)
    if table is None or not genes:
        raise InputError(f"{path} names no genes; give a GTF or GFF3 file, or BED with names in column 4")
    return joined(genes), stated_build(table.preamble)


def _is_feature(cells: list[str]) -> bool:
    return len(cells) >= 9 and not is_a(cells[2], "whole") and all(is_a(cell, "whole") for cell in cells[3:5])


def _is_bed(cells: list[str]) -> bool:
    return len(cells) >= 4 and all(is_a(cell, "whole") for cell in cells[1:3])


def _features(path: StrPath, skims: bool = True) -> list[Gene]:
    """Gene rows; in a file with none, transcript rows; with neither, the span of each transcript's rows.

    It `skims` for canonical transcripts, and reads the file again if that leaves a gene without exons.
    """
    spans: dict[tuple[Key, str, int], Gene] = {}
    best, transcripts = len(_FEATURES) - 1, Transcripts()
    has_skipped = False
    for block in _before_sequences(path):
        level, found = _best_rows(block, best)
        if level < best:
            best, spans = level, {}
        for gene, chrom, attributes in found:
            own = next(filter(None, map(attributes.get, _ID_KEYS[best])), "")
            key = (chrom, own), gene.name, 0 if best == len(_FEATURES) - 1 else gene.start
            other = spans.get(key, gene)
            spans[key] = gene._replace(start=min(gene.start, other.start), end=max(gene.end, other.end))
        text = canonical_lines(block.text) if skims else block.text
        has_skipped |= len(text) < len(block.text)
        try:
            transcripts.add(text)
        except ValueError as error:
            list(_rows(block, r"exon\t", 3))  # which names the line
            raise InputError(f"{path}: {error}; mend the file") from None
        require_few(path, max(len(spans), len(transcripts)))
    genes = [gene._replace(transcript=transcripts.chosen(key, gene)) for (key, _, _), gene in spans.items()]
    return _features(path, False) if has_skipped and not all(gene.transcript for gene in genes) else genes


def _best_rows(block: Block, worst: int) -> tuple[int, list[_Row]]:
    """Of the first of `_FEATURES` that the block has, up to the `worst`; with its index."""
    for level, patterns in enumerate(_FEATURES[: worst + 1]):
        if found := [row for pattern in patterns for row in _rows(block, *pattern)]:
            return level, found
    return worst, []


def _before_sequences(path: StrPath) -> Iterator[Block]:
    for block in read_blocks(path, whole_lines=True):
        if "#" in block.text and (fasta := block.text.find("##FASTA")) >= 0:
            yield block._replace(text=block.text[:fasta])
            return
        yield block


def _rows(block: Block, pattern: str, tabs: int | None) -> Iterator[_Row]:
    """The named rows that the pattern picks."""
    text = block.text
    for match in re.finditer(pattern, text):
        begin = text.rfind("\n", 0, match.start()) + 1
        if tabs and text.count("\t", begin, match.end()) != tabs:
            continue
        line = text[begin : text.find("\n", match.start())]
        if line.startswith(COMMENTS) or not line.strip():
            continue
        try:
            if row := _row(line.split("\t", 8)):
                yield row
        except ValueError as error:
            raise block.error(text.count("\n", 0, begin), f"{error}; mend the line") from None


def _row(cells: list[str]) -> _Row | None:
    if len(cells) < 9:
        raise ValueError(f"{len(cells)} tab-separated cells in place of 9")
    try:
        start, end = convert(cells[3].strip(), "whole") - 1, convert(cells[4].strip(), "whole")
    except ValueError:
        raise ValueError("the start or end is no whole number") from None
    if not 0 <= start < end <= MAX_CONTIG_LENGTH:
        raise ValueError("the start and end are no 1-based interval")
    if cells[8].startswith('"'):  # as a spreadsheet saves a cell that holds quotes
        cells[8] = split(cells[8], "\t")[0]
    attributes = {
        key: (unquote(encoded) or quoted or bare).strip()
        for key, encoded, quoted, bare in _ATTRIBUTE.findall(cells[8])
    }
    name = next(filter(None, map(attributes.get, _NAME_KEYS)), "")
    if not name or cells[2] in _WHOLE_CONTIGS:
        return None
    return Gene(unquote(cells[0]), start, end, listable(name)), cells[0], attributes
