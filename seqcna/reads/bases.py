"""Kernels that read the bases of BAM records at SNP sites."""

import numpy as np

from seqcna.model.sites import ALT, REF, REF_COUNT
from seqcna.reads.bam_index import CONTIG_SHIFT
from seqcna.reads.records import (
    ALIGNS,
    CIGAR_SIZE,
    CONTIG,
    COVERS_READ,
    COVERS_REFERENCE,
    FLAG,
    IS_DUPLICATE,
    IS_FAILED,
    IS_PAIRED,
    IS_UNMAPPED,
    NAME,
    NAME_SIZE,
    NOT_PRIMARY,
    POSITION,
    QUALITY,
    SEQUENCE_SIZE,
    SOFT_CLIP,
    cigar_range,
    int32,
    is_proper_pair,
    uint16,
    uint32,
)
from seqcna.support.kernels import kernel

# A sighting is a site's number, a hash of the read's name and an allele in one integer.
ALLELE_BITS, SITE_SHIFT = 2, 36
OTHER = 2  # the allele after REF and ALT
# Slots of the state array.
HELD, LAST_PLACE, IS_UNSORTED, OTHER_BASES = range(4)

_NEVER = NOT_PRIMARY | IS_UNMAPPED | IS_DUPLICATE | IS_FAILED
_IN_SEQUENCE = COVERS_READ | 1 << SOFT_CLIP
_SAME_AS_REFERENCE = 4
_BASE_OF_CODE = np.array([b"ACGT=".find(letter) for letter in b"=ACMGRSVTWYHKDBN"])


@kernel
def _name_hash(data: np.ndarray, at: int) -> int:
    value = np.uint64(0)
    for place in range(at + NAME, at + NAME + data[at + NAME_SIZE]):
        value = (value ^ value >> np.uint64(29) ^ np.uint64(data[place])) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(value >> np.uint64(64 - SITE_SHIFT + ALLELE_BITS))  # type: ignore[return-value]


@kernel
def _allele(data: np.ndarray, at: int, index: int, min_quality: int, ref: int, alt: int) -> int:
    """What a read's base shows: 0, 1 or OTHER, or -1 if it is absent, poor or ambiguous.

    Absent qualities are stored as 255, so they pass.
    """
    size = uint32(data, at + SEQUENCE_SIZE)
    sequence = at + NAME + data[at + NAME_SIZE] + 4 * uint16(data, at + CIGAR_SIZE)
    if index >= size or data[sequence + (size + 1) // 2 + index] < min_quality:
        return -1
    base = _BASE_OF_CODE[data[sequence + index // 2] >> (0 if index & 1 else 4) & 15]
    if (base == ref) | (base == _SAME_AS_REFERENCE):
        return 0
    return -1 if base < 0 else 1 if base == alt else OTHER


@kernel
def sight_alleles(
    data: np.ndarray,
    offsets: np.ndarray,
    min_mapping_quality: int,
    min_base_quality: int,
    longest: int,
    places: np.ndarray,
    rows: np.ndarray,
    held: np.ndarray,
    state: np.ndarray,
) -> int:
    """Count single reads in `rows`, and hold the sightings of paired ones; give the records done.

    It stops before a record whose sightings might not fit. `places` ends with one beyond all reads.
    """
    following = 0  # the first site at or after the read's start
    for number, at in enumerate(offsets):
        flag, contig, position = uint16(data, at + FLAG), int32(data, at + CONTIG), int32(data, at + POSITION)
        if flag & _NEVER or contig < 0 or position < 0 or data[at + QUALITY] < min_mapping_quality:
            continue
        place = contig << CONTIG_SHIFT | position
        if place < state[LAST_PLACE]:
            state[IS_UNSORTED] = 1
        if place < state[LAST_PLACE] or places[following] < place:
            following, beyond = 0, places.size - 1
            while following < beyond:
                middle = (following + beyond) >> 1
                following, beyond = (middle + 1, beyond) if places[middle] < place else (following, middle)
        state[LAST_PLACE] = place
        if uint16(data, at + CIGAR_SIZE) == 1:  # most reads, and most of them miss every site
            first = at + NAME + (uint16(data, at + NAME_SIZE) & 0xFF)
            last = first + 4
            if place + (uint32(data, first) >> 4) <= places[following]:
                continue
        else:
            first, last = cigar_range(data, at)
        contig_end = contig + 1 << CONTIG_SHIFT
        if flag & IS_PAIRED:
            if not is_proper_pair(data, at, longest):
                continue
            if state[HELD] + uint32(data, at + SEQUENCE_SIZE) > held.size:
                return number
        site, index, name = following, 0, -1
        for word_at in range(first, last, 4):
            operation, length = uint32(data, word_at) & 15, uint32(data, word_at) >> 4
            end = min(place + length * (COVERS_REFERENCE >> operation & 1), contig_end)
            while places[site] < end:
                allele = -1
                if ALIGNS >> operation & 1:
                    base = index + places[site] - place
                    allele = _allele(data, at, base, min_base_quality, rows[site, REF], rows[site, ALT])
                if allele >= 0 and flag & IS_PAIRED:
                    name = _name_hash(data, at) if name < 0 else name
                    held[state[HELD]] = site << SITE_SHIFT | name << ALLELE_BITS | allele
                    state[HELD] += 1
                elif allele == OTHER:
                    state[OTHER_BASES] += 1
                elif allele >= 0:
                    rows[site, REF_COUNT + allele] += 1
                site += 1
            place, index = end, index + length * (_IN_SEQUENCE >> operation & 1)
    return offsets.size


@kernel
def count_sightings(sightings: np.ndarray, rows: np.ndarray, state: np.ndarray) -> None:
    """Count each fragment of the sorted sightings once, unless its mates disagree."""
    first = 0
    for last in range(sightings.size):
        if last + 1 < sightings.size and sightings[last + 1] >> ALLELE_BITS == sightings[last] >> ALLELE_BITS:
            continue
        if sightings[first] == sightings[last]:
            allele = sightings[last] & (1 << ALLELE_BITS) - 1
            if allele == OTHER:
                state[OTHER_BASES] += 1
            else:
                rows[sightings[last] >> SITE_SHIFT, REF_COUNT + allele] += 1
        first = last + 1
