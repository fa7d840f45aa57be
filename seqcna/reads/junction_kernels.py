"""Kernels that find junctions in BAM records: long deletions, split reads and discordant pairs."""

import numpy as np

from seqcna.model.junctions import COLUMNS, END, GAIN, KIND, MIN_SIZE, ORIGIN, SPLIT, START
from seqcna.reads.records import (
    CLIPS,
    CONTIG,
    COVERS_READ,
    COVERS_REFERENCE,
    DELETION,
    FLAG,
    IS_PAIRED,
    IS_REVERSE,
    MATE_POSITION,
    MATE_REVERSE,
    POSITION,
    SA_TAG,
    TEMPLATE_LENGTH,
    cigar_range,
    has_mate_nearby,
    int32,
    is_proper_pair,
    tag_range,
    uint16,
    uint32,
)
from seqcna.support.kernels import kernel

# While they are gathered, junction rows also hold their contig and a hash that names the fragment.
ROW_CONTIG, ROW_NAME, ROW_WIDTH = COLUMNS, COLUMNS + 1, COLUMNS + 2
NAME_HASHES = 1 << 31
MATE = 4  # a kind of row: the reverse read of a discordant pair has passed the filters too
MAX_ROWS_PER_READ = MAX_PARTS = 64
MAX_UNALIGNED = 100  # bases of a read between two parts; more may be a piece from elsewhere
# A part of a read is a row of its start and end in the read, and on the reference.
READ_START, READ_END, PLACE_START, PLACE_END = range(4)
_COMMA, _SEMICOLON, _PLUS, _MINUS, _ZERO = b",;+-0"
OPERATION_OF_LETTER = np.array([b"MIDNSHP=X".find(letter) & 15 for letter in range(256)])


@kernel
def _extend(part: np.ndarray, operation: int, length: int) -> None:
    """Add a CIGAR operation to a part."""
    if CLIPS >> operation & 1 and part[READ_START] == part[READ_END]:
        part[READ_START] += length
        part[READ_END] += length
    part[READ_END] += length * (COVERS_READ >> operation & 1)
    part[PLACE_END] += length * (COVERS_REFERENCE >> operation & 1)


@kernel
def _other_parts(
    text: np.ndarray, contig: np.ndarray, strand: int, min_quality: int, parts: np.ndarray
) -> int:
    """Fill `parts` from the second on with an SA tag's good ones on this contig and strand; count all.

    The tag lists `contig,position,strand,CIGAR,quality,edits;` for each part.
    """
    found, field, begin, number, is_usable = 1, 0, 0, 0, True
    for place in range(text.size):
        letter = np.int64(text[place])
        if letter == _SEMICOLON:
            field, begin, number, is_usable = 0, place + 1, 0, True
        elif field == 0 and letter != _COMMA:
            is_usable = is_usable and place - begin < contig.size and contig[place - begin] == letter
        elif letter == _COMMA:
            if field == 0:
                is_usable = is_usable and place - begin == contig.size
            elif field == 1:
                parts[found, READ_START] = parts[found, READ_END] = 0
                parts[found, PLACE_START] = parts[found, PLACE_END] = number - 1
            elif field == 4 and is_usable and number >= min_quality:
                found += 1
                if found == len(parts):
                    break
            field, number = field + 1, 0
        elif _ZERO <= letter <= _ZERO + 9:
            number = min(10 * number + letter - _ZERO, 1 << 32)  # type: ignore[assignment]
        elif field == 2:
            is_usable = is_usable and letter == strand
        elif field == 3:
            _extend(parts[found], OPERATION_OF_LETTER[letter], number)
            number = 0
    return found


@kernel
def _note(jumps: np.ndarray, found: int, leave: int, enter: int, kind: int) -> int:
    if found == len(jumps) or (kind != MATE and abs(enter - leave) < MIN_SIZE):
        return found
    jumps[found, START], jumps[found, END] = min(leave, enter), max(leave, enter)
    jumps[found, KIND] = kind | (GAIN if enter < leave else 0)
    return found + 1


@kernel
def _note_splits(jumps: np.ndarray, found: int, parts: np.ndarray) -> int:
    """Join each part to the next in the read. Bases that both claim go to the second."""
    for one in range(len(parts)):
        following = -1
        for other in range(len(parts)):
            start, end = parts[other, READ_START], parts[other, READ_END]
            is_later = start > parts[one, READ_START] and end > parts[one, READ_END]
            if is_later and (following < 0 or start < parts[following, READ_START]):
                following = other
        gap = parts[following, READ_START] - parts[one, READ_END]
        if following >= 0 and gap <= MAX_UNALIGNED:
            leave = parts[one, PLACE_END] + min(gap, 0)
            enter = parts[following, PLACE_START]
            found = _note(jumps, found, leave, enter, np.int64(SPLIT))  # type: ignore[arg-type]
    return found


@kernel
def _note_pair(jumps: np.ndarray, found: int, data: np.ndarray, at: int, read_end: int, longest: int) -> int:
    """The forward read knows both 3' ends, so it gives the row. Its mate only vouches for it."""
    flag, mate = uint16(data, at + FLAG), int32(data, at + MATE_POSITION)
    is_reverse = flag & IS_REVERSE != 0
    is_inverted = is_reverse == (flag & MATE_REVERSE != 0)
    if is_inverted or not has_mate_nearby(data, at) or is_proper_pair(data, at, longest):
        return found
    if is_reverse:
        return _note(jumps, found, read_end, read_end, np.int64(MATE))  # type: ignore[arg-type]
    if int32(data, at + POSITION) <= mate < read_end:  # long mates that merely overlap
        return found
    return _note(jumps, found, read_end, mate, np.int64(0))  # type: ignore[arg-type]


@kernel
def _digest(value: int, more: int) -> int:
    value = ((value ^ more) & 0xFFFFFFFF) * 0x5BD1E995 & 0xFFFFFFFF
    return value ^ value >> 15


@kernel
def gather_junctions(
    data: np.ndarray,
    offsets: np.ndarray,
    min_quality: int,
    longest: int,
    names: np.ndarray,
    name_edges: np.ndarray,
    lengths: np.ndarray,
    name_limit: int,
    rows: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Append to `rows[:size]` while any read's rows would fit; give the records done and the new size."""
    parts, jumps = np.empty((MAX_PARTS, 4), np.int64), np.empty((MAX_ROWS_PER_READ, COLUMNS), np.int64)
    own = parts[0]
    for done in range(offsets.size):
        if size + MAX_ROWS_PER_READ > len(rows):
            return done, size
        at, found = offsets[done], np.int64(0)
        flag, contig = uint16(data, at + FLAG), int32(data, at + CONTIG)
        own[READ_START] = own[READ_END] = 0
        own[PLACE_START] = own[PLACE_END] = int32(data, at + POSITION)
        first, last = cigar_range(data, at)
        for place in range(first, last, 4):
            word = uint32(data, place)
            if word & 15 == DELETION and word >> 4 >= MIN_SIZE:
                leave = own[PLACE_END]
                found = _note(jumps, found, leave, leave + (word >> 4), np.int64(SPLIT))  # type: ignore
            _extend(own, word & 15, word >> 4)
        found = _note_pair(jumps, found, data, at, own[PLACE_END], longest)  # type: ignore
        first, last = tag_range(data, at, np.int64(SA_TAG))  # type: ignore[arg-type]
        if last > first:
            contig_name = names[name_edges[contig] : name_edges[contig + 1]]
            strand = _MINUS if flag & IS_REVERSE else _PLUS
            usable = _other_parts(data[first:last], contig_name, strand, min_quality, parts)
            found = _note_splits(jumps, found, parts[:usable])  # type: ignore
        start = own[PLACE_START]
        other_end = int32(data, at + MATE_POSITION) if flag & IS_PAIRED else own[PLACE_END]
        origin = _digest(_digest(start, own[READ_START] << 16), other_end)
        # A fragment is named by what both mates say of its place, as a CRAM's names are dear to decode.
        extent = abs(int32(data, at + TEMPLATE_LENGTH)) if has_mate_nearby(data, at) else origin
        name = _digest(_digest(_digest(contig, min(start, other_end)), max(start, other_end)), extent)
        for jump in range(found):
            # A single long read may cross several junctions, and speaks once for each.
            key = (name if flag & IS_PAIRED else _digest(name, jumps[jump, START])) & NAME_HASHES - 1
            if key < name_limit and jumps[jump, START] >= 0 and jumps[jump, END] <= lengths[contig]:
                for column in (START, END, KIND):
                    rows[size, column] = jumps[jump, column]
                rows[size, ORIGIN] = origin & 0xFFFF
                rows[size, ROW_CONTIG], rows[size, ROW_NAME] = contig, key
                size += 1
    return offsets.size, size
