"""One pass over a sample's records, to Counts."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from seqcna.model import BIN_SIZE, Counts, InputError, Library, ReadFilters
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.excerpt import Excerpt, sparse_zeros
from seqcna.model.junctions import END, START
from seqcna.model.sites import Sites
from seqcna.reads import counting_kernels as kernels
from seqcna.reads import orphans
from seqcna.reads.amplicons import without_duplicate_marks
from seqcna.reads.bam import Records
from seqcna.reads.header import Header
from seqcna.reads.junctions import JunctionCollector
from seqcna.reads.pairs import with_longest_fragment
from seqcna.reads.pileup import Pileup

logger = logging.getLogger(__name__)

# A few reads may start past the end of a circular contig. More mean that the header is not theirs.
MAX_SHARE_OUTSIDE = 0.001
LONGEST_MEDIAN = 1 << 16  # bases; longer fragments share the histogram's last slot


def count_records(
    path: Path,
    header: Header,
    batches: Iterable[Records],
    filters: ReadFilters,
    sites: Sites | None,
    is_amplicons: bool,
    excerpt: Excerpt | None = None,
) -> Counts:
    """With an `excerpt`, the `batches` need to hold only the reads in and beside its parts."""
    zeros = sparse_zeros if excerpt else np.zeros
    lengths = np.array(list(header.genome.lengths.values()), np.int64)
    edges = np.concatenate(([0], np.cumsum(-(-lengths // BIN_SIZE))))
    bins, ambiguous = zeros(edges[-1], np.uint32), zeros(edges[-1], np.uint8)
    gc_tallies, marks = zeros(edges[-1], np.uint32), zeros(edges[-1], np.uint8)
    totals = np.zeros(kernels.TOTALS, np.int64)
    fragment_lengths = np.zeros(LONGEST_MEDIAN + 1, np.int64)
    quality = filters.min_mapping_quality
    names = list(header.genome.lengths)
    collector = JunctionCollector(path, names, lengths, quality)
    pileup = Pileup(path, header.genome, sites, filters) if sites else None
    batches = without_duplicate_marks(batches) if is_amplicons else batches
    longest, batches = with_longest_fragment(batches, is_amplicons)
    for data, offsets in batches:
        unusual = kernels.count_fragments(
            data,
            offsets,
            quality,
            longest,
            lengths,
            edges,
            BIN_SIZE,
            bins,
            ambiguous,
            gc_tallies,
            totals,
            fragment_lengths,
        )
        orphans.mark_starts(data, offsets, edges, BIN_SIZE, marks)
        collector.add(data, unusual, longest)
        if pileup:
            pileup.add(data, offsets, longest)
    library = _library(totals.tolist(), fragment_lengths)
    _check_totals(path, totals, library, quality)
    occupied = partial(_occupied, names, edges, excerpt)
    counts = Counts(
        header.sample,
        header.genome,
        occupied(bins),
        filters=filters,
        library=library,
        junctions=collector.junctions(library, fragment_lengths),
        ambiguous=occupied(ambiguous),
        gc={name: _percent(tallies) for name, tallies in occupied(gc_tallies).items()},
        orphans={
            name: found for name, own in occupied(marks).items() if (found := orphans.orphaned_bins(own)).size
        },
        alleles=pileup.alleles() if pileup else {},
    )
    return _placed(counts, excerpt) if excerpt else counts


def _check_totals(path: Path, totals: np.ndarray, library: Library, quality: int) -> None:
    if totals[kernels.OUTSIDE] > MAX_SHARE_OUTSIDE * library.reads:
        raise InputError(
            f"{path}: {totals[kernels.OUTSIDE]:,} reads start beyond the end of their contig, so the header "
            "is of another reference; restore the header that the aligner wrote"
        )
    if not totals[kernels.COUNTED]:
        logger.warning(
            f"{path}: none of its {library.reads:,} reads count ({library.unmapped:,} unmapped, "
            f"{library.duplicates:,} duplicates, {library.low_quality:,} failed or below mapping quality "
            f"{quality}, {library.improper:,} improperly paired)"
        )


def _occupied(
    names: list[str], edges: np.ndarray, excerpt: Excerpt | None, bins: np.ndarray
) -> dict[str, np.ndarray]:
    """Each contig's values, if it has any; of an excerpt, those of the bins that were read."""
    contigs = dict(zip(names, np.split(bins, edges[1:-1]), strict=True))
    if excerpt:
        contigs = excerpt.packed(contigs, BIN_SIZE)
    return {name: values for name, values in contigs.items() if values.any()}


def _placed(packed: Counts, excerpt: Excerpt) -> Counts:
    """On the whole grid. Depth cannot judge a junction that leaves its part, so those are dropped."""
    junctions = {
        name: rows[excerpt.holds(name, rows[:, START], rows[:, END])]
        for name, rows in packed.junctions.items()
    }
    return replace(
        packed.scattered(excerpt),
        junctions={name: rows for name, rows in junctions.items() if rows.size},
        orphans={
            name: excerpt.chosen(name, BIN_SIZE)[own].astype(np.int32) for name, own in packed.orphans.items()
        },
    )


def _percent(tallies: np.ndarray) -> np.ndarray:
    bases, strong = (tallies >> kernels.GC_SHIFT) * kernels.GC_PIECE, tallies % (1 << kernels.GC_SHIFT)
    rounded = (200 * strong + bases) // np.maximum(2 * bases, 1)
    return np.where(bases > 0, rounded, UNKNOWN_GC).astype(np.uint8)


def _library(totals: list[int], fragment_lengths: np.ndarray) -> Library:
    read_length = round(totals[kernels.COVERED] / max(totals[kernels.COUNTED], 1))
    pairs = np.cumsum(fragment_lengths)
    mostly_pairs = 2 * pairs[-1] > totals[kernels.COUNTED]
    return Library(
        reads=totals[kernels.READS],
        paired=totals[kernels.PAIRED],
        unmapped=totals[kernels.UNMAPPED],
        duplicates=totals[kernels.DUPLICATES],
        low_quality=totals[kernels.LOW_QUALITY],
        improper=totals[kernels.IMPROPER],
        read_length=read_length,
        fragment_length=int(np.searchsorted(pairs, pairs[-1] / 2)) if mostly_pairs else read_length,
    )
