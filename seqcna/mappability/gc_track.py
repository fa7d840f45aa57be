"""Tracks of GC content, at any resolution."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seqcna.formats.file_types import FileType, file_type
from seqcna.formats.intervals import find_intervals, is_wiggle, read_wiggle
from seqcna.formats.text import local_file
from seqcna.mappability.scores import GridSums, Runs, by_contig, read_bigwig
from seqcna.model import Genome, InputError, canonical
from seqcna.model.counts import UNKNOWN_GC
from seqcna.support.files import StrPath

GAP_ZEROS = 100  # bases; sequence is seldom without G and C for so long, but 5 bp windows often are
GENOME_SHARES = 0.1, 0.8  # of G and C, beyond any genome's; a track of mappability or depth lies outside


def read_gc_track(path: StrPath, bin_size: int) -> tuple[Genome, dict[str, np.ndarray]]:
    """The contigs, and by canonical name each bin's percentage.

    Values may be shares or percentages. Negative and missing ones mark assembly gaps, as do long zeros.
    """
    file = local_file(path)
    genome, pieces = _runs(file)
    totals, bases, highest = GridSums(bin_size), GridSums(bin_size), 0.0
    reach: dict[str, int] = {}
    for name, start, end, values in pieces:
        known = (values > 0) | ((values == 0) & (end - start < GAP_ZEROS))
        reach[name] = max(reach.get(name, 1), int(start.max(initial=1)))
        highest = max(highest, float(values[known].max(initial=0)))
        totals.add(name, start[known], end[known], values[known])
        bases.add(name, start[known], end[known], np.ones(np.count_nonzero(known)))
    scale = 100 if highest <= 1 else 1
    total, length = (
        sum(float(own.sum(dtype=np.float64)) for own in each.sums.values()) for each in (totals, bases)
    )
    if highest > 100 or not GENOME_SHARES[0] < scale * total / max(length, 1) / 100 < GENOME_SHARES[1]:
        raise InputError(f"{file} does not read as GC content; give shares from 0 to 1, or percentages")
    percent = {}
    for name in map(canonical, reach):
        if (known_bases := bases.sums.get(name)) is not None:
            mean = np.rint(scale * totals.sums[name] / np.maximum(known_bases, 1))
            percent[name] = np.where(2 * known_bases > bin_size, mean, UNKNOWN_GC).astype(np.uint8)
    return genome or Genome(reach, exact=False), percent


def _runs(file: Path) -> tuple[Genome | None, Iterator[Runs]]:
    if file_type(file) is FileType.BIGWIG:
        return read_bigwig(file)
    if is_wiggle(file):
        return None, by_contig(read_wiggle(file))
    table = find_intervals(file)
    column = None if table is None else table.column("gc", "gc_content")
    if table is not None and column is None and table.width == 4:
        column = table.fourth_column
    if table is None or column is None:
        raise InputError(f"{file} holds no GC content; give a WIG, a bigWig, or chrom, start, end and gc")
    return None, by_contig((rows, rows.batch[column]) for rows in table.rows({column: "number"}))
