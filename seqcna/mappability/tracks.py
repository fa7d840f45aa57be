"""Mappability tracks and BED files as masks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from seqcna.formats.file_types import FileType, file_type
from seqcna.formats.intervals import ByContig, IntervalTable, Rows, find_intervals, is_wiggle, read_wiggle
from seqcna.formats.text import MISSING, convert, is_a, local_file
from seqcna.mappability.scores import GridSums, Runs, by_contig, read_bigwig
from seqcna.model.contigs import canonical
from seqcna.model.errors import InputError
from seqcna.model.excerpt import Excerpt
from seqcna.model.genome import Genome
from seqcna.model.mask import SHORTFALL_BIN, Mask
from seqcna.support.files import StrPath

ROUNDING = 1e-6  # a few steps of float32 near 1
# A k-mer that occurs twice scores a half, so a score between that and 1 is a share of unique ones.
REPEATED = 0.5 + ROUNDING
_SCALE = "mappability scores run from 0 to 1, so give a track of those, not of k-mer counts or coverage"
_AS_BED = "to keep every interval, save only the first three columns"


def read_mask(path: StrPath, excerpt: Excerpt | None = None) -> Mask:
    """The bases that score over a half in a bigWig, bedGraph or WIG, or all intervals of a BED.

    Of a bigWig, only the parts of an `excerpt` are read.
    """
    file = local_file(path)
    if file_type(file) is FileType.BIGWIG:
        genome, runs = read_bigwig(file, excerpt)
        mask = replace(_gather(file, _checked_runs(file, runs)), sources=((str(file), genome),))
    elif is_wiggle(file):
        batches = ((rows, _checked(rows, scores)) for rows, scores in read_wiggle(file))
        mask = _gather(file, by_contig(batches), clipped=False)
    else:
        table = find_intervals(file)
        mask = _gather(file, by_contig(_track_rows(table))) if table else Mask()
    if not any(edges.size for edges in mask.edges.values()):
        raise InputError(
            f"{file} marks no base as mappable (a score over 0.5); check that it is a mappability track"
        )
    return mask


def read_intervals(path: StrPath) -> Mask:
    """Every interval of a BED file, whatever its further columns hold."""
    table = find_intervals(path)
    return _gather(Path(path), by_contig(_whole(table.rows({}, ragged=True)))) if table else Mask()


def _gather(file: Path, pieces: Iterable[Runs], clipped: bool = True) -> Mask:
    """Join the kept runs. Unless they are `clipped` to their contigs, only starts tell how long those are."""
    gathered, shortfall = ByContig(), GridSums(SHORTFALL_BIN)
    lengths: dict[str, int] = {}
    for name, start, end, scores in pieces:
        lengths[name] = max(lengths.get(name, 1), int((end if clipped else start).max(initial=1)))
        kept = scores > REPEATED
        partly = kept & (scores < 1 - ROUNDING)
        shortfall.add(name, start[partly], end[partly], 1 - scores[partly])
        edges = Mask.from_arrays(name, start[kept], end[kept]).edges[canonical(name)]  # saves memory
        gathered.add(name, edges[::2], edges[1::2])
    joined = {canonical(name): Mask.from_arrays(name, *columns) for name, columns in gathered.drain()}
    sources = ((str(file), Genome(lengths, exact=False)),) if lengths else ()
    return Mask(
        {name: mask.edges[name] for name, mask in joined.items()}, sources=sources, shortfall=shortfall.sums
    )


def _whole(batches: Iterable[Rows]) -> Iterator[tuple[Rows, np.ndarray]]:
    return ((rows, np.ones(rows.start.size, np.float32)) for rows in batches)


def _out_of_range(scores: np.ndarray) -> np.ndarray:
    return (scores < 0) | (scores > 1 + ROUNDING)


def _checked(rows: Rows, scores: np.ndarray, remedy: str = _SCALE) -> np.ndarray:
    rows.batch.require(~_out_of_range(scores), remedy)
    return scores


def _checked_runs(file: Path, pieces: Iterable[Runs]) -> Iterator[Runs]:
    for name, start, end, scores in pieces:
        if (wrong := _out_of_range(scores)).any():
            raise InputError(
                f"{file} has the value {scores[wrong][0]:g} at {name}:{start[wrong][0] + 1}; {_SCALE}"
            )
        yield name, start, end, scores


def _track_rows(table: IntervalTable) -> Iterator[tuple[Rows, np.ndarray]]:
    column = _score_column(table)
    if column is None:
        yield from _whole(_bed_rows(table))
        return
    remedy = f"{_SCALE}; if column {column + 1} holds names, then {_AS_BED}"
    for rows in table.rows({column: "number"}):
        yield rows, _checked(rows, rows.batch[column], remedy)


def _score_column(table: IntervalTable) -> int | None:
    """The column of mappability, or None for a BED."""
    if (named := table.column("mappability")) is not None:
        return named
    if table.width < 4:
        return None
    fourth = table.fourth_column
    declared = re.search(r"(?i)\.(bedgraph|bg|bdg)(\.\w+)?$", table.table.path.name) or any(
        "type=bedgraph" in line.lower() for line in table.table.preamble
    )
    if table.column("name") == fourth or (table.width > 4 and not declared):
        return None
    if declared:
        return fourth
    cells = next(table.rows({fourth: "label"}, ragged=True)).batch[fourth].names
    known = [cell for cell in cells if cell not in MISSING]
    numbers = sum(is_a(cell, "number") for cell in known)
    return fourth if known and 2 * numbers >= len(known) else None


def _bed_rows(table: IntervalTable) -> Iterator[Rows]:
    """Refuses a BED whose fourth or fifth column reads as mappability, as some converters write it."""
    suspects: dict[int, set[float]] = {
        column: set()
        for column in range(3, min(table.width, 5))
        if column not in table.position_columns and column != table.column("name")
    }
    for rows in table.rows(dict.fromkeys(suspects, "label"), ragged=True):
        for column in list(suspects):
            cells = rows.batch[column].names
            known = [cell for cell in cells if cell not in MISSING]
            if all(is_a(cell, "number") and 0 <= convert(cell, "number") <= 1 for cell in known):
                suspects[column] |= {round(convert(cell, "number"), 3) for cell in known}
            else:
                del suspects[column]
        yield rows
    for column, scores in suspects.items():
        if scores not in (set(), {0}, {1}):
            raise InputError(
                f"{table.table.path}: column {column + 1} may hold mappability, or only BED names or scores; "
                f"to use it, save it as the last of four columns, or, {_AS_BED}"
            )
