"""One pass over a sample's records, to Counts."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seqcna.model import BIN_SIZE, Counts, InputError, Library, ReadFilters
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.sites import Sites
from seqcna.reads import orphans, records
from seqcna.reads.amplicons import without_duplicate_marks
from seqcna.reads.bam import Records
from seqcna.reads.evidence import JunctionCollector
from seqcna.reads.header import Header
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
) -> Counts:
    lengths = np.array(list(header.genome.lengths.values()), np.int64)
    edges = np.concatenate(([0], np.cumsum(-(-lengths // BIN_SIZE))))
    bins, ambiguous = np.zeros(edges[-1], np.uint32), np.zeros(edges[-1], np.uint8)
    totals = np.zeros(records.TOTALS, np.int64)
    fragment_lengths = np.zeros(LONGEST_MEDIAN + 1, np.int64)
    quality = filters.min_mapping_quality
    names = list(header.genome.lengths)
    evidence = JunctionCollector(path, names, lengths, quality)
    pileup = Pileup(path, header.genome, sites, filters) if sites else None
    gc_tallies = np.zeros(edges[-1], np.uint32)
    marks = np.zeros(edges[-1], np.uint8)
    batches = without_duplicate_marks(batches) if is_amplicons else batches
    longest, batches = with_longest_fragment(batches, is_amplicons)
    for data, offsets in batches:
        unusual = records.count_fragments(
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
        evidence.add(data, unusual, longest)
        if pileup:
            pileup.add(data, offsets, longest)
    library = _library(totals.tolist(), fragment_lengths)
    if totals[records.OUTSIDE] > MAX_SHARE_OUTSIDE * library.reads:
        raise InputError(
            f"{path}: {totals[records.OUTSIDE]:,} reads start beyond the end of their contig, so the header "
            "is of another reference; restore the header that the aligner wrote"
        )
    if not totals[records.COUNTED]:
        logger.warning(
            f"{path}: none of its {library.reads:,} reads count ({library.unmapped:,} unmapped, "
            f"{library.duplicates:,} duplicates, {library.low_quality:,} failed or below mapping quality "
            f"{quality}, {library.improper:,} improperly paired)"
        )
    return Counts(
        header.sample,
        header.genome,
        _occupied(names, edges, bins),
        filters=filters,
        library=library,
        junctions=evidence.junctions(library, fragment_lengths),
        ambiguous=_occupied(names, edges, ambiguous),
        gc={name: _percent(tallies) for name, tallies in _occupied(names, edges, gc_tallies).items()},
        orphans={
            name: found
            for name, own in _occupied(names, edges, marks).items()
            if (found := orphans.orphaned_bins(own)).size
        },
        alleles=pileup.alleles() if pileup else {},
    )


def _occupied(names: list[str], edges: np.ndarray, bins: np.ndarray) -> dict[str, np.ndarray]:
    contigs = zip(names, np.split(bins, edges[1:-1]), strict=True)
    return {name: values for name, values in contigs if values.any()}


def _percent(tallies: np.ndarray) -> np.ndarray:
    bases, strong = (tallies >> records.GC_SHIFT) * records.GC_PIECE, tallies % (1 << records.GC_SHIFT)
    return np.where(bases > 0, (200 * strong + bases) // np.maximum(2 * bases, 1), UNKNOWN_GC).astype(
        np.uint8
    )


def _library(totals: list[int], fragment_lengths: np.ndarray) -> Library:
    read_length = round(totals[records.COVERED] / max(totals[records.COUNTED], 1))
    pairs = np.cumsum(fragment_lengths)
    mostly_pairs = 2 * pairs[-1] > totals[records.COUNTED]
    return Library(
        reads=totals[records.READS],
        paired=totals[records.PAIRED],
        unmapped=totals[records.UNMAPPED],
        duplicates=totals[records.DUPLICATES],
        low_quality=totals[records.LOW_QUALITY],
        improper=totals[records.IMPROPER],
        read_length=read_length,
        fragment_length=int(np.searchsorted(pairs, pairs[-1] / 2)) if mostly_pairs else read_length,
    )
