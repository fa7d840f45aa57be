"""A container's slices, and the data series in them as whole columns (CRAM specification, section 8)."""

from functools import lru_cache
from typing import NamedTuple

import deflate
import numpy as np

from seqcna.reads.bgzf import DamageError
from seqcna.reads.cram import columns
from seqcna.reads.cram.codecs import decompress
from seqcna.reads.cram.containers import UNPLACED
from seqcna.reads.cram.fields import Fields, UndecodableError, require

_COMPRESSION_HEADER, _SLICE_HEADER, _EXTERNAL_BLOCK, _CORE_BLOCK = 1, 2, 4, 5  # content types
_NULL, _EXTERNAL, _HUFFMAN, _SIZE_AND_BYTES, _BYTES_AND_STOP, _BETA = 0, 1, 3, 4, 5, 6  # encodings
_CORE = -1  # in place of an external block's identifier
_CRC_RESIDUE = 0x2144DF1C  # the CRC-32 of any bytes followed by their own
MAX_VALUES = 1 << 26  # of a series in a slice; a constant takes no room, so its block sets no limit
SPLIT_TAG = b"SAZ"


class Encoding(NamedTuple):
    kind: int
    numbers: tuple[int, ...] = ()  # a block; a constant; a stop and a block; or an offset and bits
    parts: tuple["Encoding", ...] = ()  # of the sizes and of the bytes
    is_in_core: bool = False


class Scheme(NamedTuple):
    """What a compression header says."""

    has_names: bool
    has_position_steps: bool
    needs_reference: bool
    substitutions: bytes
    is_split: np.ndarray  # whether each line of the tag dictionary has an SA tag
    encodings: dict[bytes, Encoding]
    series_in_core: int


class Arrays(NamedTuple):
    """A byte array for each value. All lie within `data`."""

    data: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray


_Block = tuple[int, memoryview, int]  # the arguments of `decompress`


class Slice:
    """Decompresses a block only when its series is asked for, with the number of values that it must hold."""

    def __init__(self, scheme: Scheme, header: Fields, has_long_counter: bool) -> None:
        self.scheme = scheme
        self.blocks: dict[int, _Block] = {}
        self.contig, self.start, self.span, self.records = (header.integer() for _ in range(4))
        self.first_record, _blocks = header.integer(has_long_counter), header.integer()
        header.skip_integers()  # the blocks name themselves
        self.embedded_reference, self.digest = header.integer(), bytes(header.take(16))

    @property
    def needs_reference(self) -> bool:
        return self.scheme.needs_reference and self.contig != UNPLACED and self.embedded_reference < 0

    def block(self, identifier: int) -> np.ndarray:
        require(identifier in self.blocks, "a block is missing")
        return decompress(*self.blocks[identifier])

    def integers(self, key: bytes, count: int) -> np.ndarray:
        return self._integers(self._encoding(key, count), count)

    def letters(self, key: bytes, count: int) -> np.ndarray:
        return self._bytes(self._encoding(key, count), count)

    def arrays(self, key: bytes, count: int) -> Arrays:
        encoding = self._encoding(key, count)
        data, starts, sizes = np.zeros(0, np.uint8), np.empty(count, np.int32), np.empty(count, np.int32)
        if encoding.kind == _BYTES_AND_STOP:
            data = self.block(encoding.numbers[1])
            require(columns.split_at_stops(data, encoding.numbers[0], starts, sizes), "a series' size")
        elif count:
            require(encoding.kind == _SIZE_AND_BYTES, f"encoding {encoding.kind} of arrays")
            of_sizes, of_bytes = encoding.parts
            if of_sizes.kind == _EXTERNAL and of_sizes == of_bytes:
                data = self.block(of_bytes.numbers[0])
                require(columns.split_after_sizes(data, starts, sizes), "a series' size")
            else:
                sizes = self._integers(of_sizes, count)
                require(sizes.min() >= 0, "a negative size")
                data = self._bytes(of_bytes, int(sizes.sum()))
                starts = np.cumsum(sizes, dtype=np.int32) - sizes
        return Arrays(data, starts, sizes)

    def _encoding(self, key: bytes, count: int) -> Encoding:
        require(0 <= count <= MAX_VALUES, "too many values")
        return self.scheme.encodings.get(key, _NOTHING) if count else _NOTHING

    def _integers(self, encoding: Encoding, count: int) -> np.ndarray:
        values = np.empty(count, np.int32)
        if encoding.kind == _EXTERNAL:
            require(columns.split_integers(self.block(encoding.numbers[0]), values), "a series' size")
        elif encoding.kind == _HUFFMAN and not encoding.is_in_core:
            values.fill(encoding.numbers[0])
        elif count:
            require(encoding.kind == _BETA and self.scheme.series_in_core == 1, "series share the core block")
            offset, bits = encoding.numbers
            require(0 <= bits <= 32 and columns.split_bits(self.block(_CORE), bits, offset, values), "bits")
        return values

    def _bytes(self, encoding: Encoding, count: int) -> np.ndarray:
        require(count <= MAX_VALUES, "too many values")
        if encoding.kind != _EXTERNAL or not count:
            return self._integers(encoding if count else _NOTHING, count).astype(np.uint8)
        values = self.block(encoding.numbers[0])
        require(values.size == count, "a series' size")
        return values


_NOTHING = Encoding(_NULL)


def block_table(body: np.ndarray, checksum_size: int, room: int = 256) -> tuple[np.ndarray, bool]:
    """The rows of `find_blocks`, and whether the blocks fill the container."""
    table = np.empty((room, columns.DATA + 1), np.int64)
    found, end = columns.find_blocks(body, checksum_size, table)
    return block_table(body, checksum_size, 8 * room) if found == room else (table[:found], end == body.size)


def read_slices(body: memoryview, has_checksums: bool) -> list[Slice]:
    """The slices of a container. Every block's checksum is verified here, whether it is used or not."""
    checksum_size = 4 * has_checksums
    table, is_whole = block_table(np.frombuffer(body, np.uint8), checksum_size)
    start, blocks = 0, []
    for method, content_type, identifier, compressed_size, size, at in table.tolist():
        end = at + compressed_size
        if has_checksums and deflate.crc32(body[start : end + checksum_size]) != _CRC_RESIDUE:
            raise DamageError("a block fails its checksum")
        blocks.append((content_type, identifier, (method, body[at:end], size)))
        start = end + checksum_size
    if not is_whole:
        raise DamageError("a block does not fit in its container")
    require(blocks and blocks[0][0] == _COMPRESSION_HEADER, "no compression header")
    scheme, slices = _scheme(decompress(*blocks[0][2]).tobytes()), []
    for content_type, identifier, block in blocks[1:]:
        if content_type == _SLICE_HEADER:
            slices.append(Slice(scheme, Fields(decompress(*block).tobytes()), has_checksums))
        else:
            require(slices and content_type in (_EXTERNAL_BLOCK, _CORE_BLOCK), "a block's type")
            slices[-1].blocks[_CORE if content_type == _CORE_BLOCK else identifier] = block
    return slices


@lru_cache(64)  # neighbouring containers mostly have the same
def _scheme(header: bytes) -> Scheme:
    fields = Fields(header)
    kept, series, tags = (Fields(fields.sized()) for _ in range(3))
    settings = {b"RN": b"\1", b"AP": b"\1", b"RR": b"\1", b"SM": bytes(5), b"TD": b""}
    for _ in range(kept.integer()):
        if (key := bytes(kept.take(2))) not in settings:
            raise UndecodableError(f"the setting {key!r}")
        settings[key] = kept.sized() if key == b"TD" else bytes(kept.take(5 if key == b"SM" else 1))
    encodings = {
        bytes(series.take(2)): _encoding(series.integer(), series.sized()) for _ in range(series.integer())
    }
    for _ in range(tags.integer()):
        key = (tags.integer() & 0xFFFFFF).to_bytes(3)
        encodings[key] = _encoding(tags.integer(), tags.sized())
    lines = settings[b"TD"].split(b"\0")
    is_split = np.array(
        [any(line.startswith(SPLIT_TAG, at) for at in range(0, len(line), 3)) for line in lines]
    )
    names, steps, reference = (settings[key] != b"\0" for key in (b"RN", b"AP", b"RR"))
    in_core = sum(part.is_in_core for each in encodings.values() for part in each.parts or (each,))
    return Scheme(names, steps, reference, settings[b"SM"], is_split, encodings, in_core)


@lru_cache(1024)
def _encoding(kind: int, parameters: bytes, is_part: bool = False) -> Encoding:
    fields = Fields(parameters)
    if kind == _EXTERNAL:
        return Encoding(kind, (fields.integer(),))
    if kind == _BYTES_AND_STOP:
        return Encoding(kind, (fields.byte(), fields.integer()))
    if kind == _SIZE_AND_BYTES and not is_part:
        return Encoding(
            kind, parts=tuple(_encoding(fields.integer(), fields.sized(), True) for _ in range(2))
        )
    if kind == _HUFFMAN:
        symbols, bits = fields.integers(), fields.integers()
        return Encoding(kind, tuple(symbols), is_in_core=bits != [0]) if symbols else _NOTHING
    numbers = (fields.integer(), fields.integer()) if kind == _BETA else ()
    return Encoding(kind, numbers, is_in_core=kind != _NULL)
