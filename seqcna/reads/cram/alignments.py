"""Kernels that turn a slice's columns into BAM records (CRAM specification, section 10).

Callers see to it that each column has as many values as the flags and counts before it ask for.
"""

import numpy as np

from seqcna.reads.cram.numbers import ZERO, Index
from seqcna.reads.records import (
    CG_TAG,
    COVERS_READ,
    COVERS_REFERENCE,
    IS_FIRST,
    IS_PAIRED,
    IS_REVERSE,
    IS_UNMAPPED,
    MATCH,
    MATE_REVERSE,
    MATE_UNMAPPED,
    NAME,
    SA_TAG,
    SKIP,
    SOFT_CLIP,
)
from seqcna.support.kernels import kernel

HAS_QUALITIES, IS_DETACHED, HAS_MATE_BELOW, HAS_NO_BASES = 1, 2, 4, 8  # CRAM's own flags
# Rows of the table of mates. A read's leader is the first of its pair.
MATE_CONTIGS, MATE_POSITIONS, TEMPLATES, LEADERS = range(4)
IN_READ = COVERS_READ | 1 << SOFT_CLIP
# The CIGAR operation of each feature. Those of qualities alone have none, and a size of zero.
OPERATION_OF_FEATURE = np.zeros(256, np.int64)
OPERATION_OF_FEATURE[list(b"IiDNSHP")] = 1, 1, 2, 3, 4, 5, 6
MAX_OPERATIONS, MAX_LENGTH, MAX_NAME = 0xFFFF, (1 << 28) - 1, 254  # that BAM's fields hold


@kernel
def _append(words: np.ndarray, first: int, size: int, operation: int, length: int) -> int:
    """Add to the CIGAR in `words[first:size]`; give its new end."""
    if length == 0:
        return size
    if size > first and words[Index(size - 1)] & 15 == operation:
        words[Index(size - 1)] += length << 4
        return size
    words[Index(size)] = length << 4 | operation
    return size + 1


@kernel
def make_cigars(
    flags: np.ndarray,
    lengths: np.ndarray,
    feature_counts: np.ndarray,
    codes: np.ndarray,
    steps: np.ndarray,
    sizes: np.ndarray,
    words: np.ndarray,
    edges: np.ndarray,
    spans: np.ndarray,
) -> bool:
    """Fill `words`, each read's `edges` in them, and its span; tell whether all features lie in their reads.

    `words` needs room for one operation a read and two a feature.
    """
    mapped = feature = size = edges[0] = ZERO
    for read in range(flags.size):
        first, span, done, place = size, ZERO, ZERO, ZERO - 1
        if not flags[read] & IS_UNMAPPED:
            for _ in range(feature_counts[mapped]):
                place, length, feature = place + steps[feature], sizes[feature] + ZERO, feature + 1
                operation = OPERATION_OF_FEATURE[codes[feature - 1]]
                if not 0 <= length <= MAX_LENGTH or (place < done and length):
                    return False
                if length:
                    size = _append(words, first, size, MATCH + ZERO, place - done)
                    size = _append(words, first, size, operation, length)
                    span += place - done + length * (COVERS_REFERENCE >> operation & 1)
                    done = place + length * (IN_READ >> operation & 1)
            span, mapped = span + lengths[read] - done, mapped + 1
            size = _append(words, first, size, MATCH + ZERO, lengths[read] - done)
        if done > lengths[read] or max(span, lengths[read]) > MAX_LENGTH:
            return False
        edges[read + 1], spans[read] = size, span
    return True


@kernel
def _mate_flags(flag: int) -> int:
    """What a read's flags say in those of its mate."""
    return IS_PAIRED | (flag & IS_REVERSE != 0) * MATE_REVERSE | (flag & IS_UNMAPPED != 0) * MATE_UNMAPPED


@kernel
def link_mates(
    flags: np.ndarray,
    cram_flags: np.ndarray,
    places: tuple[np.ndarray, np.ndarray, np.ndarray],
    leaders: np.ndarray,
    distances: np.ndarray,
    mates: np.ndarray,
) -> bool:
    """Complete `flags` and `mates` for the reads whose mates follow; tell whether all are simple pairs."""
    contigs, positions, spans = places
    for pair in range(leaders.size):
        read, mate = Index(leaders[pair]), Index(leaders[pair] + 1 + distances[pair])
        if not read < mate < Index(flags.size) or cram_flags[mate] & (IS_DETACHED | HAS_MATE_BELOW):
            return False
        flag, mate_flag, start, mate_start = flags[read], flags[mate], positions[read], positions[mate]
        flags[read], flags[mate] = flag | _mate_flags(mate_flag), mate_flag | _mate_flags(flag)
        mates[MATE_CONTIGS, read], mates[MATE_CONTIGS, mate] = contigs[mate], contigs[read]
        mates[MATE_POSITIONS, read], mates[MATE_POSITIONS, mate] = mate_start, start
        mates[LEADERS, mate] = read
        if contigs[read] == contigs[mate] and not (flag | mate_flag) & IS_UNMAPPED:
            end, mate_end = start + max(spans[read], 1), mate_start + max(spans[mate], 1)
            template = max(end, mate_end) - min(start, mate_start)
            # The length is positive for the read that starts first, or ends first, or is read 1.
            is_left = start < mate_start
            if start == mate_start:
                is_left = end < mate_end if end != mate_end else flag & IS_FIRST != 0
            template = template if is_left else -template
            mates[TEMPLATES, read], mates[TEMPLATES, mate] = template, -template
    return True


@kernel
def detached_mates(
    flags: np.ndarray, reads: np.ndarray, stored: tuple[np.ndarray, ...], mates: np.ndarray
) -> None:
    """Fill `mates` for the `reads` that have the series MF, NS, NP and TS, and as absent for the others."""
    mate_flags, contigs, positions, templates = stored
    for read in range(flags.size):
        mates[MATE_CONTIGS, read] = mates[MATE_POSITIONS, read] = -1
        mates[TEMPLATES, read], mates[LEADERS, read] = 0, read
    for number in range(reads.size):
        read = reads[number]
        flags[read] |= (mate_flags[number] & 1) * MATE_REVERSE | (mate_flags[number] >> 1 & 1) * MATE_UNMAPPED
        mates[MATE_CONTIGS, read] = contigs[number] if flags[read] & IS_PAIRED else -1
        mates[MATE_POSITIONS, read], mates[TEMPLATES, read] = positions[number] - 1, templates[number]


@kernel
def copy_bytes(out: np.ndarray, at: int, source: np.ndarray, start: int, size: int) -> int:
    for place in range(size):
        out[Index(at + place)] = source[Index(start + place)]
    return at + size


@kernel
def _put(out: np.ndarray, at: int, value: int) -> int:
    """Four bytes, which the compiler writes as one word."""
    for place in range(4):
        out[Index(at) + Index(place)] = value >> 8 * place & 0xFF
    return at + 4


@kernel
def write_records(
    flags: np.ndarray,
    contigs: np.ndarray,
    positions: np.ndarray,
    mapping_qualities: np.ndarray,
    mates: np.ndarray,
    cigars: tuple[np.ndarray, np.ndarray, np.ndarray],
    splits: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    names: tuple[np.ndarray, np.ndarray, np.ndarray],
    sequences: tuple[np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Write records whose only tag is SA, and give their size. `out` needs the room of `room_for_records`.

    `splits` begins with the reads that have that tag. `names` and `sequences` may be empty.
    """
    words, edges, spans = cigars
    split_reads, split_text, split_starts, split_sizes = splits
    name_text, name_starts, name_sizes = names
    lengths, bases, qualities = sequences
    at = mapped = split = base = ZERO
    for read in range(flags.size):
        operations, length = edges[read + 1] - edges[read], lengths[read] + ZERO if lengths.size else ZERO
        name_size, quality = min(name_sizes[read] + ZERO, MAX_NAME) if name_sizes.size else ZERO, 0
        if not flags[read] & IS_UNMAPPED:
            quality, mapped = mapping_qualities[mapped] & 0xFF, mapped + 1
        offsets[read], is_long = at, operations > MAX_OPERATIONS
        at = _put(out, at + 4, contigs[read] + ZERO)
        at = _put(out, at, positions[read] + ZERO)
        at = _put(out, at, quality << 8 | name_size + 1)
        at = _put(out, at, flags[read] << 16 | (2 if is_long else operations))
        at = _put(out, at, length)
        for row in range(LEADERS):
            at = _put(out, at, mates[row, read] + ZERO)
        if name_size:
            at = copy_bytes(out, at, name_text, name_starts[read] + ZERO, name_size)
        out[Index(at)], at = 0, at + 1
        if is_long:
            at = _put(out, _put(out, at, length << 4 | SOFT_CLIP), spans[read] << 4 | SKIP)
        else:
            for word in range(edges[read], edges[read + 1]):
                at = _put(out, at, words[Index(word)] + ZERO)
        if length:
            for pair in range((length + 1) // 2):
                out[Index(at + pair)] = bases[Index(base + 2 * pair)] << 4 | bases[Index(base + 2 * pair + 1)]
            at, base = copy_bytes(out, at + (length + 1) // 2, qualities, base, length), base + length
        if is_long:
            at = _put(out, _put(out, at, CG_TAG + ZERO), operations)
            for word in range(edges[read], edges[read + 1]):
                at = _put(out, at, words[Index(word)] + ZERO)
        if split < split_reads.size and split_reads[split] == read:
            at = _put(out, at, SA_TAG + ZERO) - 1
            at = copy_bytes(out, at, split_text, split_starts[split] + ZERO, split_sizes[split] + ZERO)
            split += 1
        _put(out, offsets[read], at - offsets[read] - 4)
    return at


def room_for_records(reads: int, operations: int, text: int, bases: int) -> int:
    """`text` counts the bytes of names and tags."""
    return reads * (NAME + 24) + 4 * operations + text + 2 * bases
