"""The transcripts of a GTF or GFF3 file, and the choice of one for each gene."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from seqcna.formats.text import convert
from seqcna.interpret.annotation.exons import Gene, Transcript, along, listable, plain_rank
from seqcna.model.genome import MAX_CONTIG_LENGTH

# One pass picks the exons, and the rows that may be their transcripts. Millions of lines are never split.
_PARTS = "CDS|UTR|(?:five|three)_prime_(?:UTR|utr)|[35]UTR|st(?:art|op)_codon|gene"
_CELL = r"[^\t\n]*+"
_TYPE_AND_ENDS = rf"exon\t({_CELL})\t({_CELL})|(?!(?:{_PARTS})\t){_CELL}\t{_CELL}\t{_CELL}"
_LINES = re.compile(rf"\n(?!#)({_CELL})\t{_CELL}\t(?:{_TYPE_AND_ENDS})\t{_CELL}\t({_CELL})\t{_CELL}\t(.*+)")
_TRANSCRIPT_ID, _GENE_ID = (
    re.compile(rf'{key}(?<!_{key})[= "]+([^";]*)') for key in ("transcript_id", "gene_id")
)
_PARENT, _ID = re.compile(r'Parent=([^";]*)'), re.compile(r'(?:^|[;" ])ID=([^";]*)')
_MANE, _CANONICAL = "MANE_Select", "Ensembl_canonical"
_MARKS = ((_MANE, "MANE Select"), (_CANONICAL, "RefSeq Select"), ("appris_principal",))
Key = tuple[str, str]  # a contig as the file spells it, and an ID
Line = tuple[str, str, str, str, str]  # contig, start, end, strand and attributes; only an exon has its ends


class _Facts(NamedTuple):
    name: str
    strand: str
    rank: int


class Transcripts:
    def __init__(self) -> None:
        self._facts: dict[Key, _Facts] = {}
        self._children: dict[Key, list[Key]] = defaultdict(list)
        self._runs: dict[Key, list[np.ndarray]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._facts)

    def add(self, text: str) -> None:
        """Whole lines, in any order. Raises ValueError if an exon's ends are no interval."""
        lines: list[Line] = _LINES.findall("\n" + text)
        exons = [line for line in lines if line[1] or line[2]]
        for line in (line for line in lines if not (line[1] or line[2])):
            if own := _ID.search(line[4]) if "Parent=" in line[4] else _TRANSCRIPT_ID.search(line[4]):
                parent = _PARENT.search(line[4]) or _GENE_ID.search(line[4])
                self._describe((line[0], unquote(own[1])), parent and parent[1], line)
        spans, first = _spans(exons), 0
        for (chrom, owners), run in groupby(zip(map(itemgetter(0), exons), _owners(exons), strict=True)):
            last = first + len(list(run))
            for key in ((chrom, unquote(owner)) for owner in owners.split(",") if owner):
                self._runs[key].append(spans[first:last])
                if key not in self._facts:
                    gene = _GENE_ID.search(exons[first][4])
                    self._describe(key, gene and gene[1], exons[first])
            first = last

    def _describe(self, key: Key, gene: str | None, line: Line) -> None:
        attributes = line[4]
        name = unquote(stated[1]) if (stated := _TRANSCRIPT_ID.search(attributes)) and stated[1] else key[1]
        self._facts[key] = _Facts(listable(name), line[3].strip(), _rank(name, attributes))
        if gene:
            self._children[key[0], unquote(gene)].append(key)

    def chosen(self, key: Key, gene: Gene) -> Transcript | None:
        """For the row of a gene, or of a transcript, that has this ID: by rank, then the longest."""
        keys = {each for each in (key, *self._children.get(key, ())) if each in self._runs}
        if not keys:
            return None
        rank = min(self._facts[each].rank for each in keys)
        best = [
            (self._facts[each], self._exons(each, gene)) for each in keys if self._facts[each].rank == rank
        ]
        if len(best) > 1:
            best.sort(key=lambda each: (-int((each[1][:, 1] - each[1][:, 0]).sum()), each[0].name))
        facts, exons = best[0]
        return Transcript(facts.name, exons, along(facts.strand, len(exons)), rank) if len(exons) else None

    def _exons(self, key: Key, gene: Gene) -> np.ndarray:
        """Those in the gene, since one transcript may be aligned to several places."""
        spans = {tuple(span) for run in self._runs[key] for span in run.tolist()}
        inside = sorted(span for span in spans if span[0] < gene.end and span[1] > gene.start)
        return np.array(inside, np.int32).reshape(-1, 2)


def canonical_lines(text: str) -> str:
    """Those of Ensembl's canonical transcripts, a fifth of GENCODE's; or all, if they would not do."""
    lines, end = [], 0
    while (mark := text.find(_CANONICAL, end)) >= 0:
        end = text.index("\n", mark) + 1
        lines.append(text[text.rfind("\n", 0, mark) + 1 : end])
    kept = "".join(lines)
    return kept if "\texon\t" in kept and kept.count(_MANE) == text.count(_MANE) else text


def _rank(name: str, attributes: str) -> int:
    for rank, marks in enumerate(_MARKS):
        for mark in marks:
            if mark in attributes:
                return rank
    return plain_rank(name)


def _owners(exons: Iterable[Line]) -> Iterator[str]:
    """Each one's transcripts, comma-separated."""
    for line in exons:
        found = _TRANSCRIPT_ID.search(line[4]) if "Parent=" not in line[4] else _PARENT.search(line[4])
        yield found[1] if found else ""


def _spans(exons: list[Line]) -> np.ndarray:
    cells = list(chain.from_iterable(map(itemgetter(1, 2), exons)))
    try:
        numbers = np.array(list(map(int, cells)), np.int64)
    except (ValueError, OverflowError):
        numbers = np.array([convert(cell.strip(), "whole") for cell in cells], np.int64)
    spans = numbers.reshape(-1, 2) - (1, 0)
    if not ((spans[:, 0] >= 0) & (spans[:, 0] < spans[:, 1]) & (spans[:, 1] <= MAX_CONTIG_LENGTH)).all():
        raise ValueError("the start and end of an exon are no 1-based interval")
    return spans.astype(np.int32)
