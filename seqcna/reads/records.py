"""The layout of inflated BAM records, and kernels that read it (SAM specification, section 4.2).

`find_records` checks each record's layout and gives its offset; other kernels then trust those offsets.
"""

import numpy as np

from seqcna.support.kernels import kernel

# Byte offsets in a record, from its size field.
CONTIG, POSITION, NAME_SIZE, QUALITY, CIGAR_SIZE, FLAG, SEQUENCE_SIZE = 4, 8, 12, 13, 16, 18, 20
MATE_CONTIG, MATE_POSITION, TEMPLATE_LENGTH, NAME = 24, 28, 32, 36
MIN_RECORD = NAME + 1
MAX_RECORD = 1 << 27  # bytes; reads of several million bases take a tenth of this

IS_PAIRED, IS_UNMAPPED, MATE_UNMAPPED, IS_FIRST, IS_LAST = 0x1, 0x4, 0x8, 0x40, 0x80
IS_REVERSE, MATE_REVERSE, IS_FAILED, IS_DUPLICATE, NOT_PRIMARY = 0x10, 0x20, 0x200, 0x400, 0x900
# Bit i stands for CIGAR operation i of MIDNSHP=X.
ALIGNS, COVERS_REFERENCE, COVERS_READ, CLIPS = 0b110000001, 0b110001101, 0b110000011, 0b110000
MATCH, DELETION, SKIP, SOFT_CLIP = 0, 2, 3, 4
CG_TAG, SA_TAG = int.from_bytes(b"CGBI", "little"), int.from_bytes(b"SAZ", "little")
_TEXT, _HEX, _ARRAY = b"ZHB"  # types of tags
_WIDTH_OF_TYPE = np.full(256, 4)  # bytes
_WIDTH_OF_TYPE[list(b"AacCsSdD")] = 1, 1, 1, 1, 2, 2, 8, 8

MAX_FRAGMENT = 2000  # mates further apart say nothing of the bases between them
ANY_PAIR = -1  # as the longest proper fragment: the library is not one of short, inward pairs
DOVETAIL = 50  # bases by which the reverse read of a very short fragment may start first


@kernel
def uint16(data: np.ndarray, at: int) -> int:
    # Unsigned indices spare the test for negative ones, so the byte loads merge into one.
    index = np.uint64(at)
    return np.int64(data[index]) | np.int64(data[index + np.uint64(1)]) << 8  # type: ignore[return-value]


@kernel
def uint32(data: np.ndarray, at: int) -> int:
    return uint16(data, at) | uint16(data, at + 2) << 16


@kernel
def int32(data: np.ndarray, at: int) -> int:
    return (uint32(data, at) ^ 0x80000000) - 0x80000000


@kernel
def find_records(data: np.ndarray, contigs: int, offsets: np.ndarray) -> tuple[int, int]:
    """Fill `offsets`; give the number of whole records (-1 on damage) and where the last one ends."""
    found = at = 0
    while at + NAME <= data.size:
        size = 4 + uint32(data, at)
        name_size, bases = uint16(data, at + NAME_SIZE) & 0xFF, uint32(data, at + SEQUENCE_SIZE)
        needed = NAME + name_size + 4 * uint16(data, at + CIGAR_SIZE) + (bases + 1) // 2 + bases
        if (
            (name_size == 0)
            | (needed > size)
            | (size > MAX_RECORD)
            | (not -1 <= int32(data, at + CONTIG) < contigs)
            | (not -1 <= int32(data, at + MATE_CONTIG) < contigs)
        ):
            return -1, at
        if at + size > data.size:
            break
        offsets[found] = at
        found += 1
        at += size
    return found, at


@kernel
def tag_range(data: np.ndarray, at: int, wanted: int) -> tuple[int, int]:
    """The byte range of the value of a record's text or array tag; empty if it has none."""
    bases, end = uint32(data, at + SEQUENCE_SIZE), at + 4 + uint32(data, at)
    tag = at + NAME + data[at + NAME_SIZE] + 4 * uint16(data, at + CIGAR_SIZE) + (bases + 1) // 2 + bases
    while tag + 8 <= end:
        code = data[tag + 2]
        if (code == _TEXT) | (code == _HEX):  # both end with a zero
            stop = tag + 3
            while stop < end and data[stop] != 0:
                stop += 1
            if uint32(data, tag) & 0xFFFFFF == wanted:
                return tag + 3, stop
            tag = stop + 1
            continue
        is_array = code == _ARRAY
        width = _WIDTH_OF_TYPE[data[tag + 3] if is_array else code]
        following = tag + 8 + width * uint32(data, tag + 4) if is_array else tag + 3 + width
        if is_array and uint32(data, tag) | 32 << 24 == wanted | 32 << 24 and following <= end:  # I or i
            return tag + 8, following
        tag = following
    return end, end


@kernel
def cigar_range(data: np.ndarray, at: int) -> tuple[int, int]:
    """The byte range of a record's operations, which stand in a tag if they are very many."""
    first = at + NAME + (uint16(data, at + NAME_SIZE) & 0xFF)
    last = first + 4 * uint16(data, at + CIGAR_SIZE)
    bases = uint32(data, at + SEQUENCE_SIZE)
    if last - first == 8 and uint32(data, first) == bases << 4 | SOFT_CLIP and data[first + 4] & 15 == SKIP:
        start, stop = tag_range(data, at, np.int64(CG_TAG))  # type: ignore[arg-type]
        if stop > start:
            return start, stop
    return first, last


@kernel
def footprint(data: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The span of a CIGAR on the reference, and how far into it the middle aligned base lies."""
    aligned = 0
    for place in range(first, last, 4):
        word = uint32(data, place)
        aligned += (word >> 4) * (ALIGNS >> (word & 15) & 1)
    span = middle = 0
    remaining = aligned // 2
    for place in range(first, last, 4):
        word = uint32(data, place)
        if ALIGNS >> (word & 15) & 1:
            if 0 <= remaining < word >> 4:
                middle = span + remaining
            remaining -= word >> 4
        span += (word >> 4) * (COVERS_REFERENCE >> (word & 15) & 1)
    return span, middle


@kernel
def inward_length(data: np.ndarray, at: int) -> int:
    """The length of a fragment whose mates face each other; -1 if they do not."""
    flag = uint16(data, at + FLAG)
    is_reverse = flag & IS_REVERSE != 0
    ahead = int32(data, at + MATE_POSITION) - int32(data, at + POSITION)
    if is_reverse == (flag & MATE_REVERSE != 0) or (-ahead if is_reverse else ahead) < -DOVETAIL:
        return -1
    return max(abs(int32(data, at + TEMPLATE_LENGTH)), abs(ahead))


@kernel
def has_mate_nearby(data: np.ndarray, at: int) -> bool:
    """Whether a read is paired, and its mate is on the same contig."""
    is_mapped_pair = uint16(data, at + FLAG) & (IS_PAIRED | MATE_UNMAPPED) == IS_PAIRED
    return is_mapped_pair and int32(data, at + MATE_CONTIG) == int32(data, at + CONTIG)


@kernel
def is_proper_pair(data: np.ndarray, at: int, longest: int) -> bool:
    """By the pair's own orientation and length. Aligners set their flag by rules that differ widely."""
    return has_mate_nearby(data, at) and (longest == ANY_PAIR or 0 <= inward_length(data, at) <= longest)
