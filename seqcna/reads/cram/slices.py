"""A slice as BAM records that hold what counting reads: flags, places, CIGARs, mates and SA tags."""

import numpy as np

from seqcna.reads.bam import Records
from seqcna.reads.cram import alignments, columns
from seqcna.reads.cram.alignments import HAS_MATE_BELOW, IS_DETACHED, LEADERS, MATE_CONTIGS
from seqcna.reads.cram.containers import SEVERAL_CONTIGS
from seqcna.reads.cram.features import Features, read_features
from seqcna.reads.cram.fields import require
from seqcna.reads.cram.reference import Reference
from seqcna.reads.cram.sequences import read_sequences
from seqcna.reads.cram.series import SPLIT_TAG, Arrays, Slice
from seqcna.reads.records import IS_UNMAPPED

_NO_BYTES, _NO_NUMBERS = np.zeros(0, np.uint8), np.zeros(0, np.int32)


def decode_slice(part: Slice, contig_count: int, reference: Reference | None) -> Records:
    """With a `reference`, the records also have their names, bases and qualities."""
    flags, cram_flags, lengths = (part.integers(key, part.records) for key in (b"BF", b"CF", b"RL"))
    contigs, positions = _places(part)
    mapped = part.records - int(np.count_nonzero(flags & IS_UNMAPPED))
    features = read_features(part, mapped)
    words, edges, spans = _cigars(flags, lengths, features)
    mates = _mates(part, flags, cram_flags, (contigs, positions, spans))
    for numbers in (contigs, mates[MATE_CONTIGS]):
        require(numbers.min(initial=0) >= -1 and numbers.max(initial=0) < contig_count, "an unknown contig")
    split_reads, splits = _splits(part)
    names, sequences = Arrays(_NO_BYTES, _NO_NUMBERS, _NO_NUMBERS), (_NO_NUMBERS, _NO_BYTES, _NO_BYTES)
    if reference:
        names = _names(part, cram_flags, mates[LEADERS])
        places = contigs, positions, spans
        sequences = read_sequences(part, (flags, cram_flags, lengths), places, features, reference)
    text = splits.data.size + (int(names.sizes.sum()) if reference else 0)
    out = np.empty(alignments.room_for_records(part.records, words.size, text, sequences[1].size), np.uint8)
    offsets, qualities = np.empty(part.records, np.int64), part.integers(b"MQ", mapped)
    variable = (words, edges, spans), (split_reads, *splits), (*names,), sequences
    size = alignments.write_records(flags, contigs, positions, qualities, mates, *variable, out, offsets)
    return out[:size], offsets


def _places(part: Slice) -> tuple[np.ndarray, np.ndarray]:
    """Contigs, and 0-based positions."""
    positions = part.integers(b"AP", part.records)
    if part.scheme.has_position_steps:
        columns.add_up(positions, part.start)
    positions -= 1
    if part.contig == SEVERAL_CONTIGS:
        return part.integers(b"RI", part.records), positions
    return np.full(part.records, part.contig, np.int32), positions


def _cigars(flags: np.ndarray, lengths: np.ndarray, features: Features) -> tuple[np.ndarray, ...]:
    words = np.empty(flags.size + 2 * features.codes.size, np.uint32)
    edges, spans = np.empty(flags.size + 1, np.int64), np.empty(flags.size, np.int64)
    series = features.counts, features.codes, features.steps, features.sizes
    require(alignments.make_cigars(flags, lengths, *series, words, edges, spans), "a feature's place")
    return words[: edges[-1]], edges, spans


def _mates(
    part: Slice, flags: np.ndarray, cram_flags: np.ndarray, places: tuple[np.ndarray, np.ndarray, np.ndarray]
) -> np.ndarray:
    detached = (cram_flags & IS_DETACHED != 0).nonzero()[0]
    leaders = (cram_flags & (IS_DETACHED | HAS_MATE_BELOW) == HAS_MATE_BELOW).nonzero()[0]
    stored = tuple(part.integers(key, detached.size) for key in (b"MF", b"NS", b"NP", b"TS"))
    mates, distances = np.empty((LEADERS + 1, flags.size), np.int32), part.integers(b"NF", leaders.size)
    alignments.detached_mates(flags, detached, stored, mates)
    require(alignments.link_mates(flags, cram_flags, places, leaders, distances, mates), "a chain of mates")
    return mates


def _splits(part: Slice) -> tuple[np.ndarray, Arrays]:
    """The reads that have an SA tag, and its text."""
    reads, is_split = np.zeros(0, np.int64), part.scheme.is_split
    if is_split.any():
        lines = part.integers(b"TL", part.records)
        require(lines.min(initial=0) >= 0 and lines.max(initial=0) < is_split.size, "an unknown line of tags")
        reads = is_split.take(lines).nonzero()[0]
    return reads, part.arrays(SPLIT_TAG, reads.size)


def _names(part: Slice, cram_flags: np.ndarray, leaders: np.ndarray) -> Arrays:
    """A writer may keep only the names of detached reads. The others are named by their pair's number."""
    if part.scheme.has_names:
        return part.arrays(b"RN", part.records)
    is_detached = cram_flags & IS_DETACHED != 0
    stored = part.arrays(b"RN", int(np.count_nonzero(is_detached)))
    numbers = (leaders.astype(np.uint64) + np.uint64(abs(part.first_record))).view(np.uint8)
    starts, sizes = np.arange(0, numbers.size, 8, dtype=np.int32), np.full(part.records, 8, np.int32)
    starts[is_detached], sizes[is_detached] = stored.starts + numbers.size, stored.sizes
    return Arrays(np.concatenate((numbers, stored.data)), starts, sizes)
