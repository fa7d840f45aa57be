"""Chromosome bands, from UCSC's cytoBand table or NCBI's ideogram table."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from seqcna.formats.text import Table, find_table, is_a
from seqcna.model import Genome, InputError, Segment, canonical
from seqcna.model.genes import Band
from seqcna.support.files import StrPath

MAX_BANDS = 100_000
_HETEROCHROMATIN = ("acen", "gvar", "stalk")
_UNSEEN_END = 3_000_000  # bases; markers and mappable reads may stop this short of a chromosome's end


class Cytobands:
    def __init__(self, path: StrPath) -> None:
        self._path = path
        expected = "rows of UCSC's cytoBand table (chrom, start, end, band, stain) or NCBI's ideogram table"
        table = find_table(path, lambda cells: _is_ucsc(cells) or _is_ncbi(cells), expected)
        if table is None:
            raise InputError(f"{path} has no {expected}; check that it is the right file")
        bands = defaultdict(set)
        for count, (chrom, band) in enumerate(_read(table)):
            if count == MAX_BANDS:
                raise InputError(f"{path} has more than the limit of {MAX_BANDS:,} bands; check the file")
            if band.name and band.start < band.end:  # UCSC lists unplaced contigs with no band
                bands[canonical(chrom)].add(band)
        self._bands = {chrom: sorted(own) for chrom, own in bands.items()}
        for chrom, own in self._bands.items():
            for before, after in pairwise([Band(0, 0, "the start", ""), *own]):
                gap = after.start - before.end  # 1 in the copies of UCSC's table that count from 1
                if gap > 1 or (gap < 0 and before.stain != "acen"):
                    raise InputError(
                        f"{path}: on chromosome {chrom}, band {after.name} does not adjoin {before.name}; "
                        "give one whole table, of one build and resolution"
                    )
        self.genome = Genome({chrom: own[-1].end for chrom, own in self._bands.items()})
        self._bands = {self.genome.key(chrom): own for chrom, own in self._bands.items()}

    def require_fit(self, genome: Genome, label: str) -> None:
        self.genome.require_same_build(genome, str(self._path), label)

    def of(self, genome: Genome) -> dict[str, list[Band]]:
        """By the genome's own names of its contigs."""
        return {name: own for name in genome.lengths if (own := self._bands.get(genome.key(name)))}

    def touched(self, call: Segment) -> str:
        """Such as `7q11.23` or `1q21.1q21.2`; empty on a contig without bands."""
        chrom = canonical(call.chrom)
        names = [band.name for band in self._bands.get(chrom, ()) if _touches(call, band)]
        return chrom + "".join(dict.fromkeys((names[0], names[-1]))) if names else ""

    def is_whole_chromosome(self, call: Segment) -> bool:
        """Whether the call runs through all euchromatin, which the short arms of 13 to 15, 21 and 22 lack."""
        bands = [band for band in self._bands[canonical(call.chrom)] if band.stain not in _HETEROCHROMATIN]
        if not bands or not (_touches(call, bands[0]) and _touches(call, bands[-1])):
            return False
        first, last = bands[0].start, bands[-1].end
        return max(call.start - first, last - call.end) <= min(_UNSEEN_END, (last - first) / 20)


def _touches(call: Segment, band: Band) -> bool:
    return band.start < call.end and band.end > call.start


def _is_ucsc(cells: list[str]) -> bool:
    if len(cells) < 5 or not all(is_a(cell, "whole") for cell in cells[1:3]):
        return False
    return cells[4].startswith(("gneg", "gpos", *_HETEROCHROMATIN))


def _is_ncbi(cells: list[str]) -> bool:
    return len(cells) >= 8 and cells[1] in ("p", "q") and all(is_a(cell, "whole") for cell in cells[5:7])


def _read(table: Table) -> Iterator[tuple[str, Band]]:
    ncbi = _is_ncbi(table.cells)
    start, end, stain, *name = (5, 6, 7, 1, 2) if ncbi else (1, 2, 4, 3)
    texts = (0, stain, *name)
    for batch in table.batches(
        {start: "whole", end: "whole", **dict.fromkeys(texts, "label")}, header=False, ragged=True
    ):
        starts, ends = batch[start] - ncbi, batch[end]  # NCBI counts from 1
        # In NCBI's table for T2T-CHM13, 21q11.1 ends before it starts, so that its neighbours overlap.
        centromeric = np.array([name == "acen" for name in batch[stain].names], bool)[batch[stain].codes]
        valid = (starts >= 0) & ((starts < ends) | centromeric)
        batch.require(valid, "the start and end are no interval; mend the line")
        labels = ([batch[column].names[code] for code in batch[column].codes] for column in texts)
        for low, high, chrom, colour, *parts in zip(starts.tolist(), ends.tolist(), *labels, strict=True):
            yield chrom, Band(low, high, "".join(parts), colour)
