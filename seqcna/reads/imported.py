"""Counts from other tools: count matrices, HMMcopy WIG, and the tables of GATK, mosdepth and CNVkit."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from seqcna.formats.intervals import ByContig, IntervalTable, Rows, find_intervals, is_wiggle, read_wiggle
from seqcna.formats.sam_header import sam_header
from seqcna.formats.targets import widened
from seqcna.formats.text import Kind, Labels, local_file
from seqcna.model.counts import Counts
from seqcna.model.errors import InputError
from seqcna.model.genome import Genome
from seqcna.model.targets import MAX_TARGETS
from seqcna.reads.count_columns import (
    CountColumns,
    count_columns,
    is_matrix_of_targets,
    matrix_columns,
    sample_of,
    with_commented_titles,
)
from seqcna.reads.imported_targets import Windows, counts_of_targets
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)

MAX_WINDOWS = 200_000_000  # six human genomes at 100 bp
MAX_CELLS = 1_000_000_000  # of a matrix: 4 GB
MAX_VALUE = 1e12
SHORTEST_TILES = 20  # bases; rows that touch and are usually shorter are runs of equal depth
LONGEST_TILING = 20_000  # bases that baits or amplicons of one width cover without a gap, on average
_REMEDY = (
    "count equal windows of the genome (such as mosdepth --by 1000) or an exome's or a panel's targets "
    "(mosdepth --by BED), or give the BAM"
)


def read_imported(path: StrPath) -> list[Counts]:
    """Each sample's windows on a regular grid, or else its targets. NaN is where the file has no value.

    In the unit "depth" a bin holds mean depth times the window's length: the aligned bases, which add up.
    """
    file = local_file(path)
    if is_wiggle(file):
        return _from_wiggle(file)
    if (table := find_intervals(file)) is None:
        raise InputError(f"{file} holds no windows; make it again")
    table = with_commented_titles(table)
    sample, declared = sam_header(table.table)
    columns = count_columns(table, sample or sample_of(file))
    windows, names = _read_table(table, columns)
    genome = _genome(file, declared, {name: int(rows.end.max()) for name, rows in windows.items()})
    if _is_regular(windows.values()):
        return _grid_counts(file, windows, columns, genome)
    _require_targets(file, windows.values(), sum(rows.start.size for rows in windows.values()), columns)
    if is_matrix_of_targets(table, columns):
        columns = matrix_columns(table)
        windows, names = _read_table(table, columns)
    return counts_of_targets(file, windows, names, columns, genome)


def _from_wiggle(file: Path) -> list[Counts]:
    columns = CountColumns({0: sample_of(file)}, "reads")
    batches = ((rows, values[:, None]) for rows, values in read_wiggle(file, whole_lines=True))
    windows, _ = _gather(file, batches, columns)
    # The last window is written at full width, and may even lie past the end if it is empty.
    reach = {name: max(int(rows.start[-1] + (rows.values[-1, 0] > 0)), 1) for name, rows in windows.items()}
    if not _is_regular(windows.values()):
        raise InputError(f"{file} has scattered windows, or windows of many widths; {_REMEDY}")
    return _grid_counts(file, windows, columns, Genome(reach, exact=False))


def _genome(file: Path, declared: Genome | None, reach: dict[str, int]) -> Genome:
    if declared is None:
        return Genome(reach, exact=False)
    for name, end in reach.items():
        if end > declared.lengths.get(declared.find(name) or "", 0):
            raise InputError(f"{file} has windows on {name} beyond the contigs in its header; make it again")
    return declared


def _read_table(table: IntervalTable, columns: CountColumns) -> tuple[dict[str, Windows], list[str]]:
    kinds: dict[int, Kind] = dict.fromkeys(columns.samples, "amount")
    if columns.name is not None:
        kinds[columns.name] = "label"
    if columns.gc is not None:
        kinds[columns.gc] = "number"
    batches = (
        (rows, np.array([rows.batch[column] for column in columns.samples]).T)
        for rows in table.rows(kinds, origin=columns.origin, whole_lines=True)
    )
    return _gather(table.table.path, batches, columns)


def _gather(
    file: Path, batches: Iterable[tuple[Rows, np.ndarray]], columns: CountColumns
) -> tuple[dict[str, Windows], list[str]]:
    """The rows by contig, and the names that they number."""
    gathered, total, irregular = ByContig(), 0, 0
    names: list[str] = []
    for rows, values in batches:
        start, end = rows.start.astype(np.int32), widened(rows).astype(np.int32)
        _require_raw(rows, values, columns)
        if columns.unit == "depth":
            values = values * (end - start)[:, None]
        total += start.size
        if total > MAX_WINDOWS or total * len(columns.samples) > MAX_CELLS:
            raise InputError(
                f"{file} has more than the limit of {MAX_WINDOWS:,} windows or {MAX_CELLS:,} counts; "
                "use wider windows, or fewer samples"
            )
        # Refuse per-base files at once, before they fill the memory.
        if start.size > 10_000 and np.mean(end - start == (end - start).max()) < 0.5:
            irregular += start.size
            _require_targets(file, [Windows(start, end, values)], irregular, columns)
        part = [start, end, values.astype(np.float32), *_annotations(rows, columns, names)]
        for name, index in gathered.groups(rows):
            gathered.add(name, *(column[index] for column in part))
    if not total:
        raise InputError(f"{file} holds no windows; make it again")
    return {name: Windows(*part) for name, part in gathered.drain()}, names


def _annotations(rows: Rows, columns: CountColumns, names: list[str]) -> list[np.ndarray]:
    """The rows' `name` and `gc`, as far as the table has them. Their names are appended to `names`."""
    if columns.name is None and columns.gc is None:
        return []
    labels = (
        Labels([""], np.zeros(rows.start.size, np.int32))
        if columns.name is None
        else rows.batch[columns.name]
    )
    numbers = labels.codes + len(names)
    names += labels.names
    if columns.gc is None:
        return [numbers]
    rows.batch.require(~(abs(rows.batch[columns.gc]) > 100), "give GC content as a share or a percentage")
    return [numbers, rows.batch[columns.gc]]


def _require_raw(rows: Rows, values: np.ndarray, columns: CountColumns) -> None:
    flaws = {"give raw counts or depths, 0 or more and finite": (values < 0) | (values > MAX_VALUE)}
    if columns.unit == "reads":
        flaws["read counts are whole numbers; give raw counts, not GC or ratios"] = np.floor(values) < values
    for message, is_wrong in flaws.items():
        if is_wrong.any():
            sample = list(columns.samples.values())[np.argwhere(is_wrong)[0, 1]]
            where = f", in the column {sample}" if len(columns.samples) > 1 else ""
            rows.batch.require(np.count_nonzero(is_wrong, axis=1) == 0, message + where)


def _is_regular(contigs: Collection[Windows]) -> bool:
    """Windows of one width and few gaps. They may be shorter where a contig or a run of windows ends."""
    size = max(int((rows.end - rows.start).max()) for rows in contigs)
    pairs = full = adjoining = extent = 0
    for start, end, *_ in contigs:
        pairs += start.size - 1
        full += int(np.count_nonzero(end[:-1] - start[:-1] == size))
        adjoining += int(np.count_nonzero(start[1:] <= end[:-1]))
        extent += int(end[-1] - start[0])
    covered, runs = (pairs + len(contigs)) * size, pairs + len(contigs) - adjoining
    is_tiled_exons = covered < 0.1 * extent and covered < LONGEST_TILING * runs
    return full >= 0.8 * pairs and adjoining >= 0.5 * pairs and not is_tiled_exons


def _require_targets(file: Path, contigs: Collection[Windows], total: int, columns: CountColumns) -> None:
    """Refuse runs of equal depth, whose bins differ from sample to sample. `total` counts the rows so far."""
    widths = np.concatenate([rows.end - rows.start for rows in contigs])
    touching = sum(np.count_nonzero(rows.start[1:] == rows.end[:-1]) for rows in contigs)
    share = touching / max(widths.size - len(contigs), 1)
    may_be_bedgraph = columns.unit == "depth" and columns.name is None and ".regions." not in file.name
    if (share >= 0.5 and np.median(widths) < SHORTEST_TILES) or (share >= 0.9 and may_be_bedgraph):
        raise InputError(f"{file} has windows of many widths; {_REMEDY}")
    if total > MAX_TARGETS:
        raise InputError(
            f"{file} has windows of many widths, and passes the limit of {MAX_TARGETS:,} targets; {_REMEDY}"
        )


def _grid_counts(
    file: Path, windows: dict[str, Windows], columns: CountColumns, genome: Genome
) -> list[Counts]:
    size = max(int((rows.end - rows.start).max()) for rows in windows.values())
    for name, (start, end, *_) in windows.items():
        if (overlap := start[1:] < end[:-1]).any():
            raise InputError(
                f"{file} has overlapping windows at {name}:{start[1:][overlap.argmax()] + 1}; "
                "give one sample, with each base in one window"
            )
    bins = sum(int(rows.end[-1]) for rows in windows.values()) / size
    if bins > MAX_WINDOWS or bins * len(columns.samples) > MAX_CELLS:
        raise InputError(f"{file}: {size} bp windows pass the limit of {MAX_WINDOWS:,} bins; use wider ones")
    grids = _on_grid(file, windows, genome, size)
    return [
        Counts(sample, genome, {name: rows[index] for name, rows in grids.items()}, size, columns.unit)
        for index, sample in enumerate(columns.samples.values())
    ]


def _on_grid(file: Path, windows: dict[str, Windows], genome: Genome, size: int) -> dict[str, np.ndarray]:
    """A row for each sample. A window off the grid moves whole; splitting it would correlate the noise."""
    bins, moved, partial = {}, 0, 0
    for name in list(windows):
        start, end, values, *_ = windows.pop(name)
        own = genome.find(name) or name
        index = (start.astype(np.int64) + size // 2) // size
        aligned = start % size == 0
        usable = (end - start == size) | (aligned & (end == genome.lengths[own]))
        moved += int(np.count_nonzero(usable & ~aligned))
        partial += int(np.count_nonzero(~usable))
        grid = np.full((values.shape[1], int(index[-1]) + 1), np.nan, np.float32)
        grid[:, index[usable]] = values[usable].T
        bins[own] = grid[:, : -(-genome.lengths[own] // size)]
    if moved:
        logger.warning("%s: moved %d windows by up to %d bp, onto a regular grid", file, moved, size // 2)
    if partial:
        logger.info("%s: left out %d windows shorter than %d bp", file, partial, size)
    return bins
