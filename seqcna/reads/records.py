"""Kernels over inflated BAM records (SAM specification, section 4.2).

`find_records` checks each record's layout and gives its offset; other kernels then trust those offsets.
They share one file because numba's cache does not notice changes in another.
"""

import numpy as np

from seqcna.support.kernels import kernel

# Byte offsets in a record, from its size field.
CONTIG, POSITION, NAME_SIZE, QUALITY, CIGAR_SIZE, FLAG, SEQUENCE_SIZE = 4, 8, 12, 13, 16, 18, 20
MATE_CONTIG, MATE_POSITION, TEMPLATE_LENGTH, NAME = 24, 28, 32, 36
MIN_RECORD = NAME + 1
MAX_RECORD = 1 << 27  # bytes; reads of several million bases take a tenth of this

IS_PAIRED, IS_PROPER, IS_UNMAPPED, MATE_UNMAPPED, IS_FIRST, IS_LAST = 0x1, 0x2, 0x4, 0x8, 0x40, 0x80
IS_FAILED, IS_DUPLICATE, NOT_PRIMARY = 0x200, 0x400, 0x900
# Bit i stands for CIGAR operation i of MIDNSHP=X.
ALIGNS, COVERS_REFERENCE = 0b110000001, 0b110001101
SKIP, SOFT_CLIP = 3, 4

# Slots of the totals array.
READS, PAIRED, UNMAPPED, DUPLICATES, LOW_QUALITY, IMPROPER, OUTSIDE, COUNTED, COVERED = range(9)
TOTALS = 9
# Mates further apart say nothing of the bases between them, even if the aligner calls them proper.
MAX_FRAGMENT = 2000


@kernel
def _uint16(data: np.ndarray, at: int) -> int:
    # Unsigned indices spare the test for negative ones, so the byte loads merge into one.
    index = np.uint64(at)
    return np.int64(data[index]) | np.int64(data[index + np.uint64(1)]) << 8  # type: ignore[return-value]


@kernel
def _uint32(data: np.ndarray, at: int) -> int:
    return _uint16(data, at) | _uint16(data, at + 2) << 16


@kernel
def _int32(data: np.ndarray, at: int) -> int:
    return (_uint32(data, at) ^ 0x80000000) - 0x80000000


@kernel
def find_records(data: np.ndarray, contigs: int, offsets: np.ndarray) -> tuple[int, int]:
    """Fill `offsets`; give the number of whole records (-1 on damage) and where the last one ends."""
    found = at = 0
    while at + NAME <= data.size:
        size = 4 + _uint32(data, at)
        name_size, bases = _uint16(data, at + NAME_SIZE) & 0xFF, _uint32(data, at + SEQUENCE_SIZE)
        needed = NAME + name_size + 4 * _uint16(data, at + CIGAR_SIZE) + (bases + 1) // 2 + bases
        if (
            (name_size == 0)
            | (needed > size)
            | (size > MAX_RECORD)
            | (not -1 <= _int32(data, at + CONTIG) < contigs)
            | (not -1 <= _int32(data, at + MATE_CONTIG) < contigs)
        ):
            return -1, at
        if at + size > data.size:
            break
        offsets[found] = at
        found += 1
        at += size
    return found, at


@kernel
def _long_cigar(data: np.ndarray, tag: int, end: int) -> tuple[int, int]:
    """The byte range of the operations in a CG tag; empty if the tags from `tag` to `end` hold none."""
    while tag + 8 <= end:
        code = data[tag + 2]
        if code == 90 or code == 72:  # Z and H end with a zero
            tag += 3
            while tag < end and data[tag] != 0:
                tag += 1
            tag += 1
            continue
        is_array = code == 66  # B
        letter = (data[tag + 3] if is_array else code) | 32  # in lower case
        width = 1 if letter == 97 or letter == 99 else 2 if letter == 115 else 8 if letter == 100 else 4
        following = tag + 8 + width * _uint32(data, tag + 4) if is_array else tag + 3 + width
        if is_array and letter == 105 and _uint16(data, tag) == 0x4743 and following <= end:  # CG:B:I
            return tag + 8, following
        tag = following
    return end, end


@kernel
def _footprint(data: np.ndarray, at: int) -> tuple[int, int]:
    """A read's span on the reference, and how far into it the middle aligned base lies."""
    first = at + NAME + (_uint16(data, at + NAME_SIZE) & 0xFF)
    last = first + 4 * _uint16(data, at + CIGAR_SIZE)
    bases = _uint32(data, at + SEQUENCE_SIZE)
    if last - first == 8 and _uint32(data, first) == bases << 4 | SOFT_CLIP and data[first + 4] & 15 == SKIP:
        start, stop = _long_cigar(data, last + (bases + 1) // 2 + bases, at + 4 + _uint32(data, at))
        if stop > start:
            first, last = start, stop
    aligned = 0
    for place in range(first, last, 4):
        word = _uint32(data, place)
        aligned += (word >> 4) * (ALIGNS >> (word & 15) & 1)
    span = middle = 0
    remaining = aligned // 2
    for place in range(first, last, 4):
        word = _uint32(data, place)
        if ALIGNS >> (word & 15) & 1:
            if 0 <= remaining < word >> 4:
                middle = span + remaining
            remaining -= word >> 4
        span += (word >> 4) * (COVERS_REFERENCE >> (word & 15) & 1)
    return span, middle


@kernel
def count_fragments(
    data: np.ndarray,
    offsets: np.ndarray,
    min_quality: int,
    lengths: np.ndarray,
    first_bins: np.ndarray,
    bin_size: int,
    bins: np.ndarray,
    totals: np.ndarray,
    fragment_lengths: np.ndarray,
) -> None:
    """Add each fragment to `bins` once, and each primary record to `totals`.

    A pair is judged by its first read alone. That read is on either strand with equal chance, so
    neither side of a repeat is favoured, and the result does not depend on optional mate tags.
    A single read counts at its middle aligned base, which never lies in a deletion that it spans.
    Counting a long read in every bin that it covers would make neighbouring bins rise and fall together.
    """
    for at in offsets:
        flag = _uint16(data, at + FLAG)
        if flag & NOT_PRIMARY:
            continue
        totals[READS] += 1
        totals[PAIRED] += flag & IS_PAIRED
        contig, position = _int32(data, at + CONTIG), _int32(data, at + POSITION)
        if flag & IS_UNMAPPED or contig < 0 or position < 0:
            totals[UNMAPPED] += 1
        elif position >= lengths[contig]:
            totals[OUTSIDE] += 1
        elif flag & IS_DUPLICATE:
            totals[DUPLICATES] += 1
        elif flag & IS_FAILED or data[at + QUALITY] < min_quality:
            totals[LOW_QUALITY] += 1
        elif flag & IS_PAIRED and (
            flag & (IS_PROPER | MATE_UNMAPPED) != IS_PROPER or _int32(data, at + MATE_CONTIG) != contig
        ):
            totals[IMPROPER] += 1
        else:
            template = _int32(data, at + TEMPLATE_LENGTH) if flag & IS_PAIRED else 0
            order = flag & (IS_FIRST | IS_LAST)
            # Of mates that are not numbered, the left one speaks for the pair.
            if flag & IS_PAIRED and (order == IS_LAST or (order != IS_FIRST and template < 0)):
                continue
            span, middle = _footprint(data, at)
            middle += position
            mate_position, fragment = _int32(data, at + MATE_POSITION), abs(template)
            if 0 < fragment <= MAX_FRAGMENT and mate_position >= 0:
                middle = min(position, mate_position) + fragment // 2
            # Reads may hang over the end of a contig.
            bins[first_bins[contig] + min(middle, lengths[contig] - 1) // bin_size] += 1
            totals[COUNTED] += 1
            totals[COVERED] += span
            if fragment:
                fragment_lengths[min(fragment, fragment_lengths.size - 1)] += 1
