"""Markers as files list them, and their way into genome order."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from seqcna.arrays import builds, pseudoautosomal
from seqcna.arrays.marker_file import read_columns
from seqcna.formats.text import MISSING, Labels
from seqcna.model import Genome, InputError, Markers, canonical
from seqcna.model.builds import Build, named_build
from seqcna.model.genome import MAX_CONTIG_LENGTH
from seqcna.support.files import StrPath

MIN_OVERLAP = 0.5  # of the report's markers, when their positions depend on the marker file
_UNPLACED = {*MISSING, "0", "-", "---", "U", "Un", "NaN", "Multi", "NotOn"}


@dataclass(frozen=True, eq=False)
class MarkerTable:
    """Columns of equal length, in file order. A column that the file lacks is None.

    `names` are UTF-8 bytes, and `other_names` further columns that a report may use in their place.
    `positions` are 1-based, and 0 where unknown. `bases` has two columns of type S1.
    The rest is as in Markers.
    """

    names: np.ndarray
    chroms: Labels | None = None
    positions: np.ndarray | None = None
    b_frequency: np.ndarray | None = None
    gc: np.ndarray | None = None
    bases: np.ndarray | None = None
    intensity_only: np.ndarray | None = None
    coding: Literal["A/B", "REF/ALT"] = "A/B"
    other_names: tuple[np.ndarray, ...] = ()

    def __len__(self) -> int:
        return len(self.names)


def read_marker_table(path: StrPath) -> MarkerTable:
    """A SNP_Map, manifest CSV, PFB or GC model file, PLINK .bim or .map, or any table of names and places."""
    return MarkerTable(**read_columns(Path(path)))


def place_markers(
    own: MarkerTable, annotation: MarkerTable | None, build: str | None
) -> tuple[Markers, np.ndarray, dict[str, int]]:
    """The sorted markers, the row of each in `own`, and how many were dropped for each reason.

    `annotation` supplies, by name, the columns that `own` lacks.
    """
    stated = None if build is None else named_build(build)
    joined = _join(own, annotation) if annotation is not None else np.full(len(own), -1)
    chroms, positions, absent = _places(own, annotation, joined)
    contigs, unplaced = _by_contig(chroms, positions, own.names)
    spellings = {canonical(name): name for name in sorted(chroms.names, reverse=True)}
    for code, name in builds.human_codes(_positions(contigs, positions), stated).items():
        spellings.setdefault(name, spellings[code].removesuffix(code) + name)
        merged = np.concatenate([contigs.pop(code), contigs.get(name, np.empty(0, int))])
        contigs[name] = _in_order(merged, positions[merged], own.names)
    dropped = {
        "not in the marker file": absent,
        "no position": unplaced - absent,
        "mitochondrial": len(contigs.pop("MT", ())),
    }
    chosen = builds.choose_build(_positions(contigs, positions), stated)
    listed = sum(map(len, contigs.values()))
    contigs, positions, regions = pseudoautosomal.onto_x(contigs, positions, chosen)
    dropped["on both X and Y, but not pseudoautosomal"] = listed - sum(map(len, contigs.values()))
    if "X" in contigs:
        contigs["X"] = _in_order(contigs["X"], positions[contigs["X"]], own.names)
        spellings.setdefault("X", "chrX" if any(name.startswith("chr") for name in chroms.names) else "X")
    lengths = {name: _length(name, int(positions[rows[-1]]), chosen) for name, rows in contigs.items()}
    inside = {name: rows[positions[rows] <= lengths[name]] for name, rows in contigs.items()}
    dropped["past the chromosome's end"] = sum(len(contigs[name]) - len(inside[name]) for name in contigs)
    order = [name for name in sorted(inside, key=_natural_order) if inside[name].size]
    if not order:
        raise InputError("no marker has a position on a nuclear chromosome; give positions with --markers")
    rows = np.concatenate([inside[name] for name in order])
    edges = np.cumsum([0, *(len(inside[name]) for name in order)]).tolist()
    genome = Genome({spellings[name]: lengths[name] for name in order}, exact=chosen is not None)
    markers = Markers(
        pseudoautosomal.with_regions(genome, regions),
        {spellings[name]: slice(*edges[index : index + 2]) for index, name in enumerate(order)},
        positions[rows] - 1,
        coding=own.coding,
        **_attributes(own, annotation, rows, joined[rows]),
    )
    return markers, rows, {reason: count for reason, count in dropped.items() if count}


def missing_tail(own: MarkerTable, annotation: MarkerTable) -> int:
    """How many markers follow, if `own` is just the start of the annotation; else 0.

    Reports follow the manifest, the names or the genome. Leaving out whole chromosomes makes a subset.
    """
    if len(own) >= len(annotation):
        return 0
    present = np.zeros(len(annotation), bool)
    joined = _join(own, annotation)
    present[joined[joined >= 0]] = True
    orders = [np.arange(len(annotation)), np.argsort(annotation.names, kind="stable")]
    expected = np.ones(len(annotation), bool)
    if annotation.chroms is not None and annotation.positions is not None:
        codes = annotation.chroms.codes
        expected = np.isin(codes, codes[present]) & (annotation.positions > 0)
        on_last_contig = codes == codes[joined[joined >= 0][-1]]
        orders.append(np.lexsort((annotation.positions, on_last_contig)))
    count = int(np.count_nonzero(present & expected))
    if any(present[order[expected[order]][:count]].all() for order in orders):
        return int(np.count_nonzero(expected)) - count
    return 0


def _join(own: MarkerTable, annotation: MarkerTable) -> np.ndarray:
    """Each marker's row in the annotation, or -1, by whichever column of names matches most."""
    best, matched = np.full(len(own), -1), 0
    for names in (annotation.names, *annotation.other_names):
        rows = _rows_by_name(own.names, names, annotation)
        if (count := int(np.count_nonzero(rows >= 0))) > matched:
            best, matched = rows, count
        if matched == len(own):
            break
    needed = len(own) if own.chroms is None or own.positions is None else min(len(own), len(annotation))
    if matched < MIN_OVERLAP * needed:
        ours, theirs = (
            names[0].decode(errors="replace") for names in (own.names[best < 0], annotation.names)
        )
        raise InputError(
            f"only {matched:,} of {len(own):,} markers are in the marker file: it lacks {ours!r}, "
            f"and has names such as {theirs!r}; give --markers the file for this array"
        )
    return best


def _rows_by_name(wanted: np.ndarray, names: np.ndarray, table: MarkerTable) -> np.ndarray:
    """A name that the table puts in two places matches neither."""
    import pyarrow as arrow

    both = np.concatenate([names, wanted])
    array = arrow.Array.from_buffers(arrow.binary(both.itemsize), len(both), [None, arrow.py_buffer(both)])
    codes = np.frombuffer(array.dictionary_encode().indices.buffers()[1], np.int32, len(both))
    listed = codes[: len(names)]
    rows = np.full(len(both), -1)
    rows[listed] = np.arange(len(names))
    if table.chroms is not None and table.positions is not None:
        kept = rows[listed]
        moved = (table.positions != table.positions[kept]) | (table.chroms.codes != table.chroms.codes[kept])
        rows[listed[moved]] = -1
    return rows[codes[len(names) :]]


def _places(
    own: MarkerTable, annotation: MarkerTable | None, joined: np.ndarray
) -> tuple[Labels, np.ndarray, int]:
    """All from one file, since the two may be on different builds. Also counts the markers not found."""
    if own.chroms is not None and own.positions is not None and own.positions.any():
        return own.chroms, own.positions, 0
    if annotation is None or annotation.chroms is None or annotation.positions is None:
        raise InputError(
            "the markers have no positions; export the columns Chr and Position, or give --markers "
            "a SNP_Map, a manifest CSV, a PFB file or a table of name, chromosome and position"
        )
    chroms = Labels(annotation.chroms.names, annotation.chroms.codes[joined])
    return chroms, np.where(joined < 0, 0, annotation.positions[joined]), int(np.count_nonzero(joined < 0))


def _by_contig(chroms: Labels, positions: np.ndarray, names: np.ndarray) -> tuple[dict[str, np.ndarray], int]:
    """The sorted rows of each canonical contig, and how many rows have no place."""
    contigs = sorted({canonical(name) for name in chroms.names} - _UNPLACED)
    numbers = {name: number for number, name in enumerate(contigs)}
    codes = np.array([numbers.get(canonical(name), -1) for name in chroms.names], np.int64)[chroms.codes]
    rows = np.flatnonzero((codes >= 0) & (positions > 0))
    if rows.size and (largest := positions[rows].max()) > MAX_CONTIG_LENGTH:
        raise InputError(f"a marker has position {largest:,}; the limit is {MAX_CONTIG_LENGTH:,}")
    rows = _in_order(rows, codes[rows] << 32 | positions[rows], names)
    parts = np.split(rows, np.searchsorted(codes[rows], np.arange(1, len(contigs))))
    placed = {name: part for name, part in zip(contigs, parts, strict=False) if part.size}
    return placed, len(positions) - len(rows)


def _in_order(rows: np.ndarray, keys: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Sorted by key and then by name. Names sort slowly, so only ties are compared."""
    order = np.argsort(keys)
    rows, keys = rows[order], keys[order]
    equal = np.flatnonzero(keys[1:] == keys[:-1])
    ties = np.union1d(equal, equal + 1)
    tied = rows[ties]
    rows[ties] = tied[np.lexsort((tied, names[tied], keys[ties]))]
    return rows


def _positions(contigs: dict[str, np.ndarray], positions: np.ndarray) -> builds.Positions:
    return {name: positions[rows] for name, rows in contigs.items()}


def _length(name: str, last: int, build: Build | None) -> int:
    return build.lengths.get(name, last) if build else last


def _natural_order(name: str) -> tuple[int, list[str | int], str]:
    group = 0 if name[0].isdecimal() else {"X": 1, "Y": 2}.get(name, 3)
    parts = [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
    return group, parts, name


def _attributes(
    own: MarkerTable, annotation: MarkerTable | None, rows: np.ndarray, joined: np.ndarray
) -> dict[str, np.ndarray]:
    names = own.names[rows]
    intensity_only = (names.astype("S4") == b"cnvi") | (names.astype("S2") == b"CN")
    if own.intensity_only is not None:
        intensity_only |= own.intensity_only[rows]
    if annotation is not None and annotation.intensity_only is not None:
        intensity_only |= annotation.intensity_only[joined] & (joined >= 0)
    columns = {"names": names, "polymorphic": ~intensity_only}
    for field, unknown in (("b_frequency", np.nan), ("gc", np.nan), ("bases", b"")):
        ours, theirs = getattr(own, field), getattr(annotation, field, None)
        if ours is not None:
            columns[field] = ours[rows]
        # A marker file's B is the array's, which need not be a VCF's ALT.
        elif theirs is not None and (field == "gc" or own.coding == "A/B"):
            columns[field] = theirs[joined]
            columns[field][joined < 0] = unknown
    return columns
