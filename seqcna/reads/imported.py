"""Counts from other tools: HMMcopy WIG, GATK read-count tables, and mosdepth or bedGraph windows."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from seqcna.formats.intervals import ByContig, IntervalTable, Rows, find_intervals, is_wiggle, read_wiggle
from seqcna.formats.sam_header import sam_header
from seqcna.formats.text import is_a, local_file
from seqcna.model.counts import Counts
from seqcna.model.errors import InputError
from seqcna.model.genome import Genome
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)

MAX_WINDOWS = 200_000_000  # six human genomes at 100 bp
MAX_VALUE = 1e12
_EXTENSIONS = re.compile(r"(?i)(\.(gz|bgz|bz2|xz|wig|tsv|csv|txt|bed|bedgraph|bg|bdg|regions|counts))+$")
_REGULAR = "count the whole genome in equal windows (such as mosdepth --by 1000), or give the BAM"
Windows = dict[str, list[np.ndarray]]  # start, end and value by contig, sorted by start


def read_window_counts(path: StrPath) -> Counts:
    """Windows on a regular grid, NaN where the file has no value.

    In the unit "depth" a bin holds mean depth times the window's length: the aligned bases, which add up.
    """
    file = local_file(path)
    sample = _EXTENSIONS.sub("", file.name) or file.name
    unit: Literal["reads", "depth"] = "reads"
    genome = None
    if is_wiggle(file):
        windows = _gather(file, read_wiggle(file, whole_lines=True), unit)
        # The last window is written at full width, and may even lie past the end if it is empty.
        reach = {
            name: max(int(start[-1] + (value[-1] > 0)), 1) for name, (start, _, value) in windows.items()
        }
    else:
        if (table := find_intervals(file)) is None:
            raise InputError(f"{file} holds no windows; make it again")
        column, unit = _value_column(table)
        gatk = table.column("contig") is not None and table.column("count") is not None
        rows = table.rows({column: "amount"}, origin=int(gatk), whole_lines=True)
        windows = _gather(file, ((part, part.batch[column]) for part in rows), unit)
        reach = {name: int(end.max()) for name, (_, end, _) in windows.items()}
        named, genome = sam_header(table.table)
        sample = named or sample
    size = _window_size(file, windows)
    genome = genome or Genome(reach, exact=False)
    return Counts(sample, genome, _on_grid(file, windows, genome, reach, size), size, unit)


def _value_column(table: IntervalTable) -> tuple[int, Literal["reads", "depth"]]:
    if (column := table.column("count", "counts", "reads")) is not None:
        return column, "reads"
    if (column := table.column("depth", "mean_depth", "coverage")) is not None:
        return column, "depth"
    if table.width == 4 and max(table.position_columns) == 2 and table.column("log2") is None:
        return 3, "depth"
    cells = table.table.cells
    if table.width == 5 and not table.headings and (cells[3] == "." or not is_a(cells[3], "number")):
        return 4, "depth"  # mosdepth passes on the names of a BED
    raise InputError(
        f"{table.table.path}: cannot tell which column holds the signal; "
        "give chrom, start, end and mean depth, or a header that names a column count or depth"
    )


def _gather(file: Path, batches: Iterable[tuple[Rows, np.ndarray]], unit: str) -> Windows:
    gathered, total = ByContig(), 0
    for rows, values in batches:
        widths = rows.end - rows.start
        require = rows.batch.require
        require(widths > 0, "the window is empty; remove it")
        require(~((values < 0) | (values > MAX_VALUE)), "give raw counts or depths, 0 or more and finite")
        if unit == "reads":
            require(~(values % 1 > 0), "read counts are whole numbers; give raw counts, not GC or ratios")
        else:
            values = values * widths
        total += values.size
        if total > MAX_WINDOWS:
            raise InputError(f"{file} has more than the limit of {MAX_WINDOWS:,} windows; use wider ones")
        # Refuse per-base files at once, before they fill the memory.
        if values.size > 10_000 and len(rows.contigs.names) == 1 and np.mean(widths == widths.max()) < 0.5:
            raise InputError(f"{file} has windows of many widths; {_REGULAR}")
        for name, index in gathered.groups(rows):
            start, end = rows.start[index].astype(np.int32), rows.end[index].astype(np.int32)
            gathered.add(name, start, end, values[index].astype(np.float32))
    if not total:
        raise InputError(f"{file} holds no windows; make it again")
    return dict(gathered.drain())


def _window_size(file: Path, windows: Windows) -> int:
    """The one width. Windows may be shorter where a contig or a run of windows ends."""
    size = max(int((end - start).max()) for start, end, _ in windows.values())
    tally: Counter[str] = Counter()
    for name, (start, end, _) in windows.items():
        if (overlap := start[1:] < end[:-1]).any():
            raise InputError(
                f"{file} has overlapping windows at {name}:{start[1:][overlap.argmax()] + 1}; "
                "give one sample, with each base in one window"
            )
        tally["pairs"] += start.size - 1
        tally["full"] += int(np.count_nonzero(end[:-1] - start[:-1] == size))
        tally["touching"] += int(np.count_nonzero(start[1:] == end[:-1]))
    if tally["full"] < 0.8 * tally["pairs"]:
        raise InputError(f"{file} has windows of many widths; {_REGULAR}")
    if tally["touching"] < 0.5 * tally["pairs"]:
        raise InputError(f"{file} has scattered windows, like exome targets; {_REGULAR}")
    if sum(int(end[-1]) for _, end, _ in windows.values()) > MAX_WINDOWS * size:
        raise InputError(f"{file}: {size} bp windows pass the limit of {MAX_WINDOWS:,} bins; use wider ones")
    return size


def _on_grid(
    file: Path, windows: Windows, genome: Genome, reach: dict[str, int], size: int
) -> dict[str, np.ndarray]:
    """A window off the grid moves whole to the nearest bin; splitting it would correlate the noise."""
    bins, moved, partial = {}, 0, 0
    for name in list(windows):
        start, end, values = windows.pop(name)
        own = genome.find(name)
        if own is None or reach[name] > genome.lengths[own]:
            raise InputError(f"{file} has windows on {name} beyond the contigs in its header; make it again")
        index = (start.astype(np.int64) + size // 2) // size
        aligned = start % size == 0
        usable = (end - start == size) | (aligned & (end == genome.lengths[own]))
        moved += int(np.count_nonzero(usable & ~aligned))
        partial += int(np.count_nonzero(~usable))
        grid = np.full(int(index[-1]) + 1, np.nan, np.float32)
        grid[index[usable]] = values[usable]
        bins[own] = grid[: -(-genome.lengths[own] // size)]
    if moved:
        logger.warning("%s: moved %d windows by up to %d bp, onto a regular grid", file, moved, size // 2)
    if partial:
        logger.info("%s: left out %d windows shorter than %d bp", file, partial, size)
    return bins
