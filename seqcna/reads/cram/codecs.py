"""The ways in which a block can be compressed (CRAM specification, section 14, and its codecs)."""

import bz2
import lzma
from collections.abc import Callable
from functools import lru_cache

import deflate
import numpy as np

from seqcna.reads.cram import rans
from seqcna.reads.cram.fields import Fields, UndecodableError, require
from seqcna.reads.cram.names import STREAMS_PER_TOKEN, join_tokens, token_streams

MAX_SIZE = 1 << 28  # bytes of a block; the usual slice holds a few million bases
# Flags of rANS Nx16.
_ORDER_1, _WAYS_32, _STRIPED, _NO_SIZE, _STORED, _RUNS, _PACKED = 1, 4, 8, 16, 32, 64, 128


def decompress(method: int, data: memoryview, size: int) -> np.ndarray:
    """The block's `size` bytes, writable, so that kernels are compiled for one type of array."""
    require(method in _CODECS, f"compression method {method}")
    require(0 <= size <= MAX_SIZE, "a block's size")
    content = _CODECS[method](data, size) if size else np.zeros(0, np.uint8)
    require(content.size == size, "a block's size")
    return content


def _array(data: bytes | bytearray | memoryview) -> np.ndarray:
    array = np.frombuffer(data, np.uint8)
    return array if array.flags.writeable else array.copy()


def _from_library(inflate: Callable[[memoryview, int], bytes | bytearray]) -> Callable[..., np.ndarray]:
    def codec(data: memoryview, size: int) -> np.ndarray:
        try:
            return _array(inflate(data, size))
        except (deflate.DeflateError, lzma.LZMAError, OSError, ValueError) as error:
            raise UndecodableError(str(error)) from error

    return codec


def _tables(is_order_1: bool) -> tuple[np.ndarray, np.ndarray]:
    """Pages cost memory only once they are written, and any entry is safe to follow."""
    return np.empty((256 if is_order_1 else 1) << rans.MAX_BITS, np.uint32), np.zeros(256, np.int64)


def _input(data: bytes | memoryview) -> np.ndarray:
    require(len(data), "a compressed block ends early")
    return _array(data)


def _rans_4x8(data: memoryview, size: int) -> np.ndarray:
    fields = Fields(data)
    is_order_1, _compressed, own_size = bool(fields.byte()), fields.fixed(), fields.fixed()
    require(own_size == size, "a block's size")
    tables, out = _tables(is_order_1), np.empty(size, np.uint8)
    fields.take(rans.read_tables_4x8(_input(data[fields.at :]), is_order_1, *tables))
    require(rans.decode_4(_input(fields.rest()), (is_order_1, rans.MAX_BITS, *tables), False, out), "rANS")
    return out


def _entropy_nx16(data: bytes | memoryview, size: int, ways: int, is_order_1: bool = False) -> np.ndarray:
    require(size <= MAX_SIZE, "a block's size")
    fields, tables, out = Fields(data), _tables(is_order_1), np.empty(size, np.uint8)
    bits, is_compressed = divmod(fields.byte(), 16) if is_order_1 else (rans.MAX_BITS, 0)
    require(bits <= rans.MAX_BITS, "rANS")
    if is_compressed:
        table_size = fields.uint7()
        frequencies = _entropy_nx16(fields.take(fields.uint7()), table_size, 4)
        rans.read_tables_nx16(_input(frequencies.data), is_order_1, bits, *tables)
    else:
        fields.take(rans.read_tables_nx16(_input(data[fields.at :]), is_order_1, bits, *tables))
    decode = rans.decode_32 if ways == 32 else rans.decode_4
    require(decode(_input(fields.rest()), (is_order_1, bits, *tables), True, out), "rANS")
    return out


def _rans_nx16(data: bytes | memoryview, size: int, is_stripe: bool = False) -> np.ndarray:
    """`size` holds only if the data do not give their own."""
    fields = Fields(data)
    flags = fields.byte()
    size = packed_size = size if flags & _NO_SIZE else fields.uint7()
    require(size <= MAX_SIZE, "a block's size")
    if flags & _STRIPED:
        require(not is_stripe, "stripes within stripes")
        return _stripes(fields, size)
    ways = 32 if flags & _WAYS_32 else 4
    if flags & _PACKED:
        symbols, packed_size = bytes(fields.take(fields.byte())), fields.uint7()
        require(packed_size <= size, "a block's size")
    coded_size = packed_size
    if flags & _RUNS:
        (runs_size, is_plain), coded_size = divmod(fields.uint7(), 2), fields.uint7()
        stored = fields.take(runs_size if is_plain else fields.uint7())
        runs = stored if is_plain else _entropy_nx16(stored, runs_size, ways).data
    if flags & _STORED or not coded_size:
        content = _array(fields.take(coded_size))
    else:
        content = _entropy_nx16(fields.rest(), coded_size, ways, bool(flags & _ORDER_1))
    if flags & _RUNS:
        literals, content = content, np.empty(packed_size, np.uint8)
        require(rans.expand_runs(literals, _input(runs), content), "run lengths")
    return _unpacked(content, symbols, size) if flags & _PACKED else content


def _stripes(fields: Fields, size: int) -> np.ndarray:
    sizes, out = [fields.uint7() for _ in range(fields.byte())], np.empty(size, np.uint8)
    require(sizes, "no stripes")
    for number, compressed in enumerate(sizes):
        stripe = out[number :: len(sizes)]
        content = _rans_nx16(fields.take(compressed), stripe.size, is_stripe=True)
        require(content.size == stripe.size, "a stripe's size")
        stripe[:] = content
    return out


def _unpacked(packed: np.ndarray, symbols: bytes, size: int) -> np.ndarray:
    require(1 <= len(symbols) <= 16, "too many symbols to pack")
    if len(symbols) == 1:
        return np.full(size, symbols[0], np.uint8)
    return _unpacking(symbols).take(packed).view(np.uint8)[:size]


@lru_cache(256)
def _unpacking(symbols: bytes) -> np.ndarray:
    """The 8, 4 or 2 symbols that each byte stands for, as one integer."""
    bits = 1 if len(symbols) == 2 else 2 if len(symbols) <= 4 else 4
    numbers = np.arange(256)[:, None] >> np.arange(0, 8, bits) & (1 << bits) - 1
    return np.frombuffer(symbols.ljust(16, b"\0"), np.uint8)[numbers].view(f"u{8 // bits}").ravel()


def _tokenised_names(data: memoryview, size: int) -> np.ndarray:
    fields = Fields(data)
    _size, names, is_arithmetic = fields.fixed(), fields.fixed(), fields.byte()
    require(not is_arithmetic and names <= size, "arithmetic coding of names")
    streams = token_streams(fields, names, lambda stream: _rans_nx16(stream, 0))
    require(names * len(streams) <= STREAMS_PER_TOKEN * MAX_SIZE // 16, "too many tokens")
    edges, out = np.cumsum([0, *map(len, streams)]), np.empty(size, np.uint8)
    require(edges[-1] and join_tokens(np.concatenate(streams), edges, names, out), "tokens of names")
    return out


_CODECS: dict[int, Callable[[memoryview, int], np.ndarray]] = {
    0: lambda data, _: _array(data),
    1: _from_library(deflate.gzip_decompress),
    2: _from_library(lambda data, size: bz2.BZ2Decompressor().decompress(data, size)),
    3: _from_library(lambda data, size: lzma.LZMADecompressor().decompress(data, size)),
    4: _rans_4x8,
    5: _rans_nx16,
    8: _tokenised_names,
}
