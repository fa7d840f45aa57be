"""Read names as CRAM 3.1 cuts them into tokens (CRAM codecs specification, section 5)."""

from collections.abc import Callable

import numpy as np

from seqcna.reads.cram.fields import Fields, require
from seqcna.reads.cram.numbers import ZERO, Index
from seqcna.support.kernels import kernel

# Each place in a name has a stream of its tokens' types, and one of values for each type.
TYPE, STRING, CHARACTER, PADDED, PADDED_SIZE, SAME_NAME, OTHER_NAME = range(7)
DIGITS, DELTA, PADDED_DELTA, MATCH, NOTHING, END = range(7, 13)
STREAMS_PER_TOKEN, MAX_TOKENS = 16, 128
_IS_NEXT_TOKEN, _IS_COPY = 128, 64
_BYTE, _WORD = ZERO + 1, ZERO + 4  # bytes


def token_streams(
    fields: Fields, names: int, decompress: Callable[[bytes | memoryview], np.ndarray]
) -> list[np.ndarray]:
    """The streams by token and then by type."""
    streams: list[np.ndarray] = []
    while fields.at < len(fields.data):
        flags = fields.byte()
        kind = flags & STREAMS_PER_TOKEN - 1
        if flags & _IS_NEXT_TOKEN:
            streams += [np.zeros(0, np.uint8)] * STREAMS_PER_TOKEN
            if kind != TYPE:  # the first name's token has this type, and all others match it
                streams[-STREAMS_PER_TOKEN] = np.full(names, MATCH, np.uint8)
                streams[-STREAMS_PER_TOKEN][:1] = kind
        require(0 < len(streams) <= MAX_TOKENS * STREAMS_PER_TOKEN, "tokens of names")
        if flags & _IS_COPY:
            source = fields.byte() * STREAMS_PER_TOKEN + fields.byte()
            require(source < len(streams), "tokens of names")
            streams[kind - STREAMS_PER_TOKEN] = streams[source]
        else:
            streams[kind - STREAMS_PER_TOKEN] = decompress(fields.take(fields.uint7()))
    return streams


@kernel
def _take(data: np.ndarray, cursors: np.ndarray, stream: int, size: int) -> int:
    """A stream's next number of `size` bytes. A stream that has run out is noticed at the end."""
    at, value = cursors[Index(stream)], 0
    for place in range(size):
        value |= (data[Index(min(at + place, data.size - 1))] + ZERO) << 8 * place
    cursors[Index(stream)] = at + size
    return value


@kernel
def _write_number(out: np.ndarray, at: int, value: int, least_size: int) -> int:
    """Give where the digits end, and write them if they fit."""
    size, limit = 1, 10
    while value >= limit:
        size, limit = size + 1, limit * 10
    end, rest = at + max(size, least_size), Index(value)
    if end <= out.size:
        for place in range(end - 1, at - 1, -1):
            out[Index(place)], rest = Index(48) + rest % Index(10), rest // Index(10)
    return end


@kernel
def _repeat(out: np.ndarray, at: int, start: int, end: int) -> int:
    """Give where a copy of earlier text ends, and write it if it fits."""
    if at + end - start <= out.size:
        for place in range(end - start):
            out[Index(at + place)] = out[Index(start + place)]
    return at + max(end - start, 0)


@kernel
def _write_text(out: np.ndarray, at: int, data: np.ndarray, cursors: np.ndarray, stream: int) -> int:
    """Give where a string, a character or a name's final zero ends, and write as much as fits."""
    kind = stream % STREAMS_PER_TOKEN
    while at <= out.size:
        letter = 0
        if kind != END:
            letter = _take(data, cursors, stream, _BYTE)
        if kind == STRING and letter == 0:
            break
        if at < out.size:
            out[Index(at)] = letter
        at += 1
        if kind != STRING:
            break
    return at


@kernel
def join_tokens(data: np.ndarray, edges: np.ndarray, names: int, out: np.ndarray) -> bool:
    """Fill `out` with names that each end in a zero, from the streams that lie between `edges`."""
    tokens, cursors, at = edges.size // STREAMS_PER_TOKEN, edges[:-1].copy(), ZERO
    # Where each token's text ends, and its number. The first token has no text, and so marks the start.
    ends, values = np.zeros((names, tokens), np.int64), np.zeros((names, tokens), np.int64)
    name_ends, originals = np.zeros(names, np.int64), np.zeros(names, np.int64)
    for name in range(names):
        kind = _take(data, cursors, ZERO, _BYTE) % STREAMS_PER_TOKEN
        distance = _take(data, cursors, kind, _WORD)
        if distance > name or at > out.size:
            return False
        model = originals[name - distance]
        if kind == SAME_NAME:
            originals[name], at = model, _repeat(out, at, ends[model, 0], name_ends[model])
            continue
        originals[name], ends[name, 0] = name, at
        for token in range(1, tokens):
            first, start, end = token * STREAMS_PER_TOKEN, ends[model, token - 1], ends[model, token]
            kind, value, size = _take(data, cursors, first, _BYTE), values[model, token], ZERO
            if kind == MATCH:
                at = _repeat(out, at, start, end)
            elif (kind == DIGITS) | (kind == PADDED):
                if kind == PADDED:
                    size = _take(data, cursors, first + PADDED_SIZE, _BYTE)
                value = _take(data, cursors, first + kind, _WORD)
                at = _write_number(out, at, value, size)
            elif (kind == DELTA) | (kind == PADDED_DELTA):
                value += _take(data, cursors, first + kind, _BYTE)
                at = _write_number(out, at, value, (end - start) * (kind == PADDED_DELTA))
            elif kind != NOTHING:
                at = _write_text(out, at, data, cursors, first + kind % STREAMS_PER_TOKEN)
            ends[name, token], values[name, token], name_ends[name] = at, value, at
            if kind == END:
                break
    for stream in range(cursors.size):
        if cursors[stream] > edges[stream + 1]:
            return False
    return at == out.size
