"""The bases and qualities of a slice's reads, from their features and the reference."""

import hashlib
from functools import lru_cache

import numpy as np

from seqcna.reads.cram.alignments import (
    HAS_NO_BASES,
    HAS_QUALITIES,
    IN_READ,
    OPERATION_OF_FEATURE,
    copy_bytes,
)
from seqcna.reads.cram.containers import SEVERAL_CONTIGS
from seqcna.reads.cram.features import (
    BASE_AND_QUALITY,
    INSERTED_BASE,
    QUALITIES_ALONE,
    QUALITY,
    SUBSTITUTION,
    Features,
)
from seqcna.reads.cram.fields import require
from seqcna.reads.cram.reference import Reference
from seqcna.reads.cram.series import MAX_VALUES, Slice
from seqcna.reads.records import COVERS_REFERENCE, IS_UNMAPPED
from seqcna.support.kernels import kernel

_LETTERS, _UNKNOWN, _NO_QUALITY = b"=ACMGRSVTWYHKDBN", 15, 255
# BAM's four bits for each letter, as a table for `bytes.translate`.
_CODES = bytes(_LETTERS.find(bytes([letter]).upper()) & 15 for letter in range(256))
# An unsorted slice's reads lie all over the genome, and htslib keeps whole contigs for those.
MAX_UNSORTED_SPAN = 1 << 22


def read_sequences(
    part: Slice,
    reads: tuple[np.ndarray, np.ndarray, np.ndarray],
    places: tuple[np.ndarray, np.ndarray, np.ndarray],
    features: Features,
    reference: Reference,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each read's number of bases, and then all bases and all qualities.

    `reads` are the flags, CRAM's flags and lengths, and `places` the contigs, positions and spans.
    """
    flags, cram_flags, lengths = reads
    has_qualities, is_unmapped = cram_flags & HAS_QUALITIES != 0, flags & IS_UNMAPPED != 0
    kept, by_code = np.where(cram_flags & HAS_NO_BASES, 0, lengths), features.by_code
    require((total := int(kept.sum())) <= MAX_VALUES, "too many bases")
    # A read's whole array of qualities overrides those in its features.
    require(has_qualities.all() or not by_code[[BASE_AND_QUALITY, *QUALITIES_ALONE]].any(), "lossy qualities")
    singles = by_code[BASE_AND_QUALITY] + by_code[QUALITY]
    stored_qualities = part.letters(b"QS", int(lengths[has_qualities].sum() + singles))
    loose = int(kept[is_unmapped].sum() + by_code[INSERTED_BASE] + by_code[BASE_AND_QUALITY])
    pool, starts = _stored_bases(part, features, loose)
    window, places_in_window = _window(part, *places, ~is_unmapped, reference)
    bases, qualities = np.empty(total + 1, np.uint8), np.empty(total, np.uint8)
    bases[total] = 0  # fills the last byte of a read of odd length
    substituted = part.letters(b"BS", int(by_code[SUBSTITUTION]))
    _restore(
        (flags, cram_flags, lengths, places_in_window),
        (features.counts, features.codes, features.steps, features.sizes, starts),
        (window, pool, substituted, _substitutions(part.scheme.substitutions), stored_qualities),
        bases,
        qualities,
    )
    return kept, bases, qualities


def _coded(letters: bytes | np.ndarray) -> np.ndarray:
    return np.frombuffer(bytearray(letters).translate(_CODES), np.uint8)


def _stored_bases(part: Slice, features: Features, loose: int) -> tuple[np.ndarray, np.ndarray]:
    """The series BA, followed by the arrays of features; and where each of those begins."""
    pieces, starts = [part.letters(b"BA", loose)], np.full(features.codes.size, -1)
    for code, arrays in features.bases.items():
        starts[features.codes == code] = arrays.starts + sum(map(len, pieces))
        pieces.append(arrays.data)
    return _coded(np.concatenate(pieces)), starts


def _window(
    part: Slice,
    contigs: np.ndarray,
    positions: np.ndarray,
    spans: np.ndarray,
    is_mapped: np.ndarray,
    reference: Reference,
) -> tuple[np.ndarray, np.ndarray]:
    """The reference under the mapped reads, N where it has no bases; and where each read starts in that."""
    pieces, places = [b""], np.zeros(contigs.size, np.int64)
    for contig in np.unique(contigs[is_mapped]).tolist() if part.contig == SEVERAL_CONTIGS else [part.contig]:
        if not (is_own := is_mapped & (contigs == contig)).any():
            continue
        own = positions[is_own].astype(np.int64)
        start, end = int(own.min()), int((own + spans[is_own]).max())
        require(end - start <= MAX_UNSORTED_SPAN or (np.diff(own) >= 0).all(), "unsorted reads")
        if part.contig != SEVERAL_CONTIGS:
            require(part.start - 1 <= start, "a read starts before its slice")
            start = part.start - 1
        require(contig >= 0 and start >= 0 and end - start < 1 << 29, "a read's place")
        places[is_own] = own - start + sum(map(len, pieces))
        pieces.append(_reference_bases(part, contig, start, end, reference).ljust(end - start, b"N"))
    return _coded(b"".join(pieces)), places


def _reference_bases(part: Slice, contig: int, start: int, end: int, reference: Reference) -> bytes:
    if part.embedded_reference >= 0:
        require(part.contig != SEVERAL_CONTIGS, "one embedded reference for several contigs")
        letters = part.block(part.embedded_reference).tobytes()
    elif part.needs_reference:
        letters = reference.fetch(contig, start, max(end, start + part.span))
    else:
        return b""
    if part.contig != SEVERAL_CONTIGS and any(part.digest):
        digest = hashlib.md5(letters[: part.span], usedforsecurity=False).digest()
        require(digest == part.digest, "the reference's checksum")
    return letters


@lru_cache(64)
def _substitutions(matrix: bytes) -> np.ndarray:
    """The read's base by the reference's and a code. Each byte gives the codes of the four other bases."""
    table = np.full((16, 4), _UNKNOWN, np.uint8)
    for code, letter in enumerate(_LETTERS):
        row = b"ACGTN".find(letter) % 5
        for place, other in enumerate(b"ACGTN"[:row] + b"ACGTN"[row + 1 :]):
            table[code, matrix[row] >> 6 - 2 * place & 3] = _CODES[other]
    return table


@kernel
def _restore(
    reads: tuple[np.ndarray, ...],
    features: tuple[np.ndarray, ...],
    sources: tuple[np.ndarray, ...],
    bases: np.ndarray,
    qualities: np.ndarray,
) -> None:
    """`make_cigars` has seen that the features lie in their reads, and the window covers their spans."""
    flags, cram_flags, lengths, places = reads
    counts, codes, steps, sizes, starts = features
    window, pool, substituted, substitutions, stored_qualities = sources
    mapped = feature = loose = substitution = quality = first = 0
    for read in range(flags.size):
        # Without bases, the features are passed over and nothing is copied.
        wanted, length = 0 if cram_flags[read] & HAS_NO_BASES else 1, lengths[read]
        if flags[read] & IS_UNMAPPED:
            loose += copy_bytes(bases, first, pool, loose, wanted * length) - first
        else:
            done, place, under = 0, -1, places[read]
            for _ in range(counts[mapped]):
                code, size, start = codes[feature], sizes[feature], starts[feature]
                place, feature = place + steps[feature], feature + 1
                quality += (code == BASE_AND_QUALITY) | (code == QUALITY)
                if size == 0:
                    continue
                copy_bytes(bases, first + done, window, under, wanted * (place - done))
                under, operation = under + place - done, OPERATION_OF_FEATURE[code]
                done = place + size * (IN_READ >> operation & 1)
                if code == SUBSTITUTION:
                    if wanted:
                        bases[first + place] = substitutions[window[under], substituted[substitution] & 3]
                    substitution += 1
                elif done > place:
                    if start < 0:
                        start, loose = loose, loose + 1
                    copy_bytes(bases, first + place, pool, start, wanted * size)
                under += size * (COVERS_REFERENCE >> operation & 1)
            copy_bytes(bases, first + done, window, under, wanted * (length - done))
            mapped += 1
        if cram_flags[read] & HAS_QUALITIES:
            copy_bytes(qualities, first, stored_qualities, quality, wanted * length)
            quality += length
        else:
            for place in range(first, first + wanted * length):
                qualities[place] = _NO_QUALITY
        first += wanted * length
