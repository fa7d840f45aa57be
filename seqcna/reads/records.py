"""Kernels over inflated BAM records (SAM specification, section 4.2).

`find_records` checks each record's layout and gives its offset; other kernels then trust those offsets.
"""

import numpy as np

from seqcna.model.junctions import COLUMNS, END, GAIN, KIND, MIN_SIZE, ORIGIN, SPLIT, START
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
OPERATION_OF_LETTER = np.array([b"MIDNSHP=X".find(letter) & 15 for letter in range(256)])
CG_TAG, SA_TAG = int.from_bytes(b"CGBI", "little"), int.from_bytes(b"SAZ", "little")

# Slots of the totals array.
READS, PAIRED, UNMAPPED, DUPLICATES, LOW_QUALITY, IMPROPER, OUTSIDE, COUNTED, COVERED = range(9)
TOTALS = 9
MAX_FRAGMENT = 2000  # mates further apart say nothing of the bases between them
ANY_PAIR = -1  # as the longest proper fragment: the library is not one of short, inward pairs
DOVETAIL = 50  # bases by which the reverse read of a very short fragment may start first
# A bin's tally of bases counts pieces of this many in its upper half, and their G and C in its lower half.
GC_PIECE, GC_SHIFT = 16, 16
MAX_GC_TALLY = 4000 << GC_SHIFT

# While they are gathered, junction rows also hold their contig and a hash that names the fragment.
ROW_CONTIG, ROW_NAME, ROW_WIDTH = COLUMNS, COLUMNS + 1, COLUMNS + 2
NAME_HASHES = 1 << 31
MATE = 4  # a kind of row: the reverse read of a discordant pair has passed the filters too
MAX_ROWS_PER_READ = MAX_PARTS = 64
MAX_UNALIGNED = 100  # bases of a read between two parts; more may be a piece from elsewhere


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
def _tag(data: np.ndarray, at: int, wanted: int) -> tuple[int, int]:
    """The byte range of the value of a record's text or array tag; empty if it has none."""
    bases, end = uint32(data, at + SEQUENCE_SIZE), at + 4 + uint32(data, at)
    tag = at + NAME + data[at + NAME_SIZE] + 4 * uint16(data, at + CIGAR_SIZE) + (bases + 1) // 2 + bases
    while tag + 8 <= end:
        code = data[tag + 2]
        if code == 90 or code == 72:  # Z and H end with a zero
            stop = tag + 3
            while stop < end and data[stop] != 0:
                stop += 1
            if uint32(data, tag) & 0xFFFFFF == wanted:
                return tag + 3, stop
            tag = stop + 1
            continue
        is_array = code == 66  # B
        letter = (data[tag + 3] if is_array else code) | 32  # in lower case
        width = 1 if letter == 97 or letter == 99 else 2 if letter == 115 else 8 if letter == 100 else 4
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
        start, stop = _tag(data, at, np.int64(CG_TAG))  # type: ignore[arg-type]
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


@kernel
def sample_pairs(
    data: np.ndarray, offsets: np.ndarray, min_quality: int, lengths: np.ndarray, found: int
) -> int:
    """Append `inward_length` of paired reads to `lengths[:found]` until it is full; give the new number."""
    for at in offsets:
        usable = not uint16(data, at + FLAG) & (NOT_PRIMARY | IS_UNMAPPED | IS_DUPLICATE | IS_FAILED)
        if (
            found < lengths.size
            and usable
            and data[at + QUALITY] >= min_quality
            and has_mate_nearby(data, at)
        ):
            lengths[found] = inward_length(data, at)
            found += 1
    return found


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


@kernel
def _extend(part: np.ndarray, operation: int, length: int) -> None:
    """Add a CIGAR operation to a part: its start and end in the read, then on the reference."""
    if CLIPS >> operation & 1 and part[0] == part[1]:
        part[0] += length
        part[1] += length
    part[1] += length * (COVERS_READ >> operation & 1)
    part[3] += length * (COVERS_REFERENCE >> operation & 1)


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
        if letter == 59:  # ;
            field, begin, number, is_usable = 0, place + 1, 0, True
        elif field == 0 and letter != 44:
            is_usable = is_usable and place - begin < contig.size and contig[place - begin] == letter
        elif letter == 44:  # ,
            if field == 0:
                is_usable = is_usable and place - begin == contig.size
            elif field == 1:
                parts[found, 0] = parts[found, 1] = 0
                parts[found, 2] = parts[found, 3] = number - 1
            elif field == 4 and is_usable and number >= min_quality:
                found += 1
                if found == len(parts):
                    break
            field, number = field + 1, 0
        elif 48 <= letter <= 57:
            number = min(10 * number + letter - 48, 1 << 32)  # type: ignore[assignment]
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
            is_later = parts[other, 0] > parts[one, 0] and parts[other, 1] > parts[one, 1]
            if is_later and (following < 0 or parts[other, 0] < parts[following, 0]):
                following = other
        gap = parts[following, 0] - parts[one, 1]
        if following >= 0 and gap <= MAX_UNALIGNED:
            leave = parts[one, 3] + min(gap, 0)
            found = _note(jumps, found, leave, parts[following, 2], np.int64(SPLIT))  # type: ignore[arg-type]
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
        own[0] = own[1] = 0
        own[2] = own[3] = int32(data, at + POSITION)
        first, last = cigar_range(data, at)
        for place in range(first, last, 4):
            word = uint32(data, place)
            if word & 15 == DELETION and word >> 4 >= MIN_SIZE:
                found = _note(jumps, found, own[3], own[3] + (word >> 4), np.int64(SPLIT))  # type: ignore
            _extend(own, word & 15, word >> 4)
        found = _note_pair(jumps, found, data, at, own[3], longest)  # type: ignore
        first, last = _tag(data, at, np.int64(SA_TAG))  # type: ignore[arg-type]
        if last > first:
            contig_name, strand = (
                names[name_edges[contig] : name_edges[contig + 1]],
                45 if flag & IS_REVERSE else 43,
            )
            usable = _other_parts(data[first:last], contig_name, strand, min_quality, parts)
            found = _note_splits(jumps, found, parts[:usable])  # type: ignore
        other_end = int32(data, at + MATE_POSITION) if flag & IS_PAIRED else own[3]
        origin = _digest(_digest(own[2], own[0] << 16), other_end)
        # A fragment is named by what both mates say of its place, as a CRAM's names are dear to decode.
        extent = abs(int32(data, at + TEMPLATE_LENGTH)) if has_mate_nearby(data, at) else origin
        name = _digest(_digest(_digest(contig, min(own[2], other_end)), max(own[2], other_end)), extent)
        for jump in range(found):
            # A single long read may cross several junctions, and speaks once for each.
            key = (name if flag & IS_PAIRED else _digest(name, jumps[jump, START])) & NAME_HASHES - 1
            if key < name_limit and jumps[jump, START] >= 0 and jumps[jump, END] <= lengths[contig]:
                for column in (START, END, KIND):
                    rows[size, column] = jumps[jump, column]
                rows[size, ORIGIN], rows[size, ROW_CONTIG], rows[size, ROW_NAME] = (
                    origin & 0xFFFF,
                    contig,
                    key,
                )
                size += 1
    return offsets.size, size
