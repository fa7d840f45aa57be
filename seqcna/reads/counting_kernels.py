"""Kernels that count BAM records: fragments and GC content per bin, and the totals of a library."""

import numpy as np

from seqcna.reads.records import (
    CIGAR_SIZE,
    CONTIG,
    FLAG,
    IS_DUPLICATE,
    IS_FAILED,
    IS_FIRST,
    IS_LAST,
    IS_PAIRED,
    IS_UNMAPPED,
    MATCH,
    MATE_POSITION,
    MAX_FRAGMENT,
    NAME,
    NAME_SIZE,
    NOT_PRIMARY,
    POSITION,
    QUALITY,
    SEQUENCE_SIZE,
    TEMPLATE_LENGTH,
    cigar_range,
    footprint,
    int32,
    is_proper_pair,
    uint16,
    uint32,
)
from seqcna.support.kernels import kernel

# Slots of the totals array.
READS, PAIRED, UNMAPPED, DUPLICATES, LOW_QUALITY, IMPROPER, OUTSIDE, COUNTED, COVERED = range(9)
TOTALS = 9
# A bin's tally of bases counts pieces of this many in its upper half, and their G and C in its lower half.
GC_PIECE, GC_SHIFT = 16, 16
MAX_GC_TALLY = 4000 << GC_SHIFT


@kernel
def _tally_bases(
    data: np.ndarray, at: int, span: int, tallies: np.ndarray, first_bin: int, end_bin: int, bin_size: int
) -> None:
    """Add a read's G and C to the bins of its contig, unless much of it is clipped, inserted or deleted."""
    bases = uint32(data, at + SEQUENCE_SIZE)
    if 10 * abs(bases - span) > span or bases < GC_PIECE:
        return
    sequence = at + NAME + (uint16(data, at + NAME_SIZE) & 0xFF) + 4 * uint16(data, at + CIGAR_SIZE)
    step = GC_PIECE * span / (bases * bin_size)
    place = first_bin + (int32(data, at + POSITION) + 0.5) / bin_size + step / 2
    for piece in range(bases // GC_PIECE):
        strong = 0
        for half in (0, 4):
            word = uint32(data, sequence + piece * GC_PIECE // 2 + half)
            # Four bits a base: A is 1, C 2, G 4, T 8 and N 15. The product sums the nibbles in the highest.
            strong += ((word >> 1 | word >> 2) & ~word & 0x11111111) * 0x11111111 >> 28 & 15
        index = min(int(place + piece * step), end_bin - 1)
        if tallies[index] < MAX_GC_TALLY:
            tallies[index] += (1 << GC_SHIFT) + strong


@kernel
def count_fragments(
    data: np.ndarray,
    offsets: np.ndarray,
    min_quality: int,
    longest: int,
    lengths: np.ndarray,
    first_bins: np.ndarray,
    bin_size: int,
    bins: np.ndarray,
    ambiguous: np.ndarray,
    gc_tallies: np.ndarray,
    totals: np.ndarray,
    fragment_lengths: np.ndarray,
) -> np.ndarray:
    """Count each fragment once, and each primary record in `totals`; give the records for `gather_junctions`.

    A pair is judged by its first read alone. That read is on either strand with equal chance, so
    neither side of a repeat is favoured, and the result does not depend on optional mate tags.
    A single read counts at its middle aligned base, which never lies in a deletion that it spans.
    Counting a long read in every bin that it covers would make neighbouring bins rise and fall together.
    """
    unusual, found = np.empty(offsets.size, np.int64), 0
    for at in offsets:
        flag = uint16(data, at + FLAG)
        if flag & NOT_PRIMARY:
            continue
        totals[READS] += 1
        totals[PAIRED] += flag & IS_PAIRED
        contig, position = int32(data, at + CONTIG), int32(data, at + POSITION)
        is_unmapped = flag & IS_UNMAPPED or contig < 0 or position < 0
        if is_unmapped or position >= lengths[contig]:
            totals[UNMAPPED if is_unmapped else OUTSIDE] += 1
            continue
        if flag & (IS_DUPLICATE | IS_FAILED):
            totals[DUPLICATES if flag & IS_DUPLICATE else LOW_QUALITY] += 1
            continue
        is_improper = flag & IS_PAIRED != 0 and not is_proper_pair(data, at, longest)
        template = int32(data, at + TEMPLATE_LENGTH) if flag & IS_PAIRED else 0
        fragment, is_ambiguous = abs(template), data[at + QUALITY] < min_quality
        if is_ambiguous:
            totals[LOW_QUALITY] += 1
        elif is_improper or uint16(data, at + CIGAR_SIZE) > 1:
            totals[IMPROPER] += is_improper
            unusual[found] = at
            found += 1
        order = flag & (IS_FIRST | IS_LAST)
        # Of mates that are not numbered, the left one speaks for the pair.
        if is_improper or (flag & IS_PAIRED and (order == IS_LAST or (order != IS_FIRST and template < 0))):
            continue
        first = at + NAME + (uint16(data, at + NAME_SIZE) & 0xFF)
        if uint16(data, at + CIGAR_SIZE) == 1 and uint32(data, first) & 15 == MATCH:  # most reads
            span = uint32(data, first) >> 4
            middle = span // 2
        else:
            first, last = cigar_range(data, at)
            span, middle = footprint(data, first, last)
        _tally_bases(data, at, span, gc_tallies, first_bins[contig], first_bins[contig + 1], bin_size)
        middle += position
        mate_position = int32(data, at + MATE_POSITION)
        if 0 < fragment <= MAX_FRAGMENT and mate_position >= 0:
            middle = min(position, mate_position) + fragment // 2
        # Reads may hang over the end of a contig.
        index = first_bins[contig] + min(middle, lengths[contig] - 1) // bin_size
        if is_ambiguous:
            ambiguous[index] += ambiguous[index] < 255
            continue
        bins[index] += 1
        totals[COUNTED] += 1
        totals[COVERED] += span
        if fragment:
            fragment_lengths[min(fragment, fragment_lengths.size - 1)] += 1
    return unusual[:found]
