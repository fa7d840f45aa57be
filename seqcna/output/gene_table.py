"""genes.tsv. Each sample's rows wait on disk, so that memory does not grow with the cohort."""

import csv
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import numpy as np

from seqcna.formats.cells import unguarded
from seqcna.formats.text import explained
from seqcna.model import Region
from seqcna.model.genes import GENE_COLUMNS, GeneTable
from seqcna.output.tables import cell

GENES_FILE = "genes.tsv"


class GeneRows:
    def __init__(self, scratch: BinaryIO) -> None:
        self._scratch = scratch
        self._places: dict[str, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def add(self, sample: str, genes: GeneTable) -> None:
        columns = [[cell(sample)] * len(genes.gene), *(_cells(getattr(genes, name)) for name in GENE_COLUMNS)]
        text = "\n".join(map("\t".join, zip(*columns, strict=True))) + "\n"
        self._places[sample] = (
            self._scratch.tell(),
            self._scratch.write(text.encode(errors="backslashreplace")),
        )

    def write(self, path: Path, samples: Iterable[str]) -> None:
        with path.open("wb") as file:
            file.write("\t".join(("sample", *GENE_COLUMNS)).encode() + b"\n")
            for start, size in filter(None, map(self._places.get, samples)):
                self._scratch.seek(start)
                file.write(self._scratch.read(size))


def read_places(path: Path) -> list[tuple[str, Region]]:
    """The genes of the first sample, which all the others share."""
    with explained(path), path.open(encoding="utf-8", newline="") as file:
        _, rows = next(groupby(csv.DictReader(file, delimiter="\t"), itemgetter("sample")), ("", ()))
        return [
            (unguarded(row["gene"]), Region(unguarded(row["chrom"]), int(row["start"]), int(row["end"])))
            for row in rows
        ]


def _cells(values: np.ndarray | Sequence[str]) -> Iterable[str]:
    """Each distinct value is formatted once."""
    if not isinstance(values, np.ndarray):
        return map({text: cell(text) for text in set(values)}.__getitem__, values)
    if values.dtype.kind == "i":
        return map(str, values.tolist())
    distinct, codes = np.unique(values.round(4), return_inverse=True)
    return map(list(map(cell, distinct.tolist())).__getitem__, codes.tolist())
