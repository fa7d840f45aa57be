"""Kernels for the entropy coders rANS 4x8 and rANS Nx16 (CRAM codecs specification, sections 2 and 3).

Reads past the end of the input repeat its last byte, and the caller is told afterwards.
"""

import numpy as np

from seqcna.support.kernels import kernel

# A table has an entry for each of a context's 4096 or 1024 slots: the symbol in its lowest 8 bits, then
# the slot's place within the symbol's range in 12, then the symbol's frequency less one in 12.
MAX_BITS = 12
_LEAST_STATE_8, _LEAST_STATE_16 = 1 << 23, 1 << 15
_U = np.uint64  # unsigned indices spare the test for negative ones


@kernel
def _byte(data: np.ndarray, at: int) -> int:
    return np.int64(data[_U(min(at, data.size - 1))])  # type: ignore[return-value]


@kernel
def _uint7(data: np.ndarray, at: int) -> tuple[int, int]:
    value = 0
    for size in range(1, 6):
        byte = _byte(data, at + size - 1)
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            break
    return value, at + size


@kernel
def _next_symbol(data: np.ndarray, at: int, symbol: int, run: int) -> tuple[int, int, int]:
    """Step through a rising list in which runs of neighbours are counted. The symbol is -1 at its end."""
    if run:
        return symbol + 1 if symbol < 255 else -1, run - 1, at
    following = _byte(data, at)
    if following == symbol + 1:
        return following, _byte(data, at + 1), at + 2
    return following if following > symbol else -1, 0, at + 1


@kernel
def _fill(table: np.ndarray, first: int, bits: int, frequencies: np.ndarray, is_scaled: bool) -> None:
    """Write one context's slots. Frequencies that overflow them are cut off, and then decoding fails."""
    total, shift = frequencies.sum(), 0
    while is_scaled and 0 < total << shift < 1 << bits:
        shift += 1
    end = first + (1 << bits)
    for symbol in range(256):
        frequency = min(frequencies[symbol] << shift, end - first)
        for place in range(frequency):
            table[_U(first + place)] = (frequency - 1) << 20 | place << 8 | symbol
        first += frequency


@kernel
def read_tables_4x8(data: np.ndarray, is_order_1: bool, table: np.ndarray, rows: np.ndarray) -> int:
    """Fill `table`, and `rows` with where each context begins in it; give the bytes that were read."""
    context, contexts_run, at = (_byte(data, np.int64(0)), 0, 1) if is_order_1 else (0, 0, 0)  # type: ignore
    first, frequencies = 0, np.empty(256, np.int64)
    while context >= 0:
        frequencies[:] = 0
        symbol, run, at = _byte(data, at), 0, at + 1
        while symbol >= 0:
            frequency, at = _byte(data, at), at + 1
            if frequency >= 0x80:
                frequency, at = (frequency & 0x7F) << 8 | _byte(data, at), at + 1
            frequencies[symbol] = frequency
            symbol, run, at = _next_symbol(data, at, symbol, run)
        _fill(table, first, np.int64(MAX_BITS), frequencies, np.bool_(False))  # type: ignore[arg-type]
        rows[context], first = first, first + (1 << MAX_BITS)
        if not is_order_1:
            break
        context, contexts_run, at = _next_symbol(data, at, context, contexts_run)
    return at


@kernel
def read_tables_nx16(
    data: np.ndarray, is_order_1: bool, bits: int, table: np.ndarray, rows: np.ndarray
) -> int:
    """As `read_tables_4x8`. Here one alphabet serves all contexts."""
    alphabet, size, frequencies = np.empty(256, np.int64), 0, np.zeros(256, np.int64)
    symbol, run, at = _byte(data, np.int64(0)), 0, 1  # type: ignore[arg-type]
    while symbol >= 0:
        alphabet[size], size = symbol, size + 1
        symbol, run, at = _next_symbol(data, at, symbol, run)
    for row in range(size if is_order_1 else 1):
        zeros = 0
        for symbol in alphabet[:size]:
            if zeros:
                frequencies[symbol], zeros = 0, zeros - 1
                continue
            frequencies[symbol], at = _uint7(data, at)
            if is_order_1 and frequencies[symbol] == 0:
                zeros, at = _byte(data, at), at + 1
        _fill(table, row << bits, bits, frequencies, np.bool_(True))  # type: ignore[arg-type]
        rows[alphabet[row]] = row << bits
    return at


@kernel
def _advance(state: int, entry: int, bits: int) -> int:
    return ((entry >> 20) + 1) * (state >> bits) + (entry >> 8 & 0xFFF)


@kernel
def _refill(data: np.ndarray, at: int, state: int, least: int) -> tuple[int, int]:
    if least == _LEAST_STATE_16:
        return state << 16 | _byte(data, at) | _byte(data, at + 1) << 8, at + 2
    state = state << 8 | _byte(data, at)
    return (state << 8 | _byte(data, at + 1), at + 2) if state < least else (state, at + 1)


@kernel
def decode(
    data: np.ndarray,
    ways: int,
    is_16: bool,
    is_order_1: bool,
    bits: int,
    table: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> bool:
    """Fill `out` with 4 or 32 interleaved states; tell whether each ends where an encoder begins."""
    least, mask, at = _LEAST_STATE_16 if is_16 else _LEAST_STATE_8, (1 << bits) - 1, 4 * ways
    states = np.zeros(ways, np.int64)
    for place in range(4 * ways):
        states[place >> 2] |= _byte(data, place) << 8 * (place & 3)
    if not is_order_1:
        for place in range(out.size):
            way = _U(place & ways - 1)
            entry = np.int64(table[_U(states[way] & mask)])
            state = _advance(states[way], entry, np.int64(MAX_BITS))  # type: ignore[arg-type]
            if state < least:
                state, at = _refill(data, at, state, least)
            states[way], out[_U(place)] = state, entry & 0xFF
    else:
        # Each state decodes its own part of the output, and the last one the remainder too.
        contexts, part = np.full(ways, rows[0]), out.size // ways
        for step in range(out.size - (ways - 1) * part):
            for number in range(0 if step < part else ways - 1, ways):
                way = _U(number)
                entry = np.int64(table[_U(contexts[way] + (states[way] & mask))])
                state = _advance(states[way], entry, bits)  # type: ignore[arg-type]
                if state < least:
                    state, at = _refill(data, at, state, least)
                states[way], contexts[way] = state, rows[_U(entry & 0xFF)]
                out[_U(number * part + step)] = entry & 0xFF
    for state in states:
        if state != least:
            return False
    return at <= data.size


@kernel
def expand_runs(literals: np.ndarray, runs: np.ndarray, out: np.ndarray) -> bool:
    """`runs` lists the symbols that repeat, and then how often each of their literals does."""
    repeats, listed = np.zeros(256, np.bool_), (runs[0] + 255) % 256 + 1  # 0 means all
    for at in range(1, listed + 1):
        repeats[_byte(runs, at)] = True
    filled, at = 0, listed + 1
    for symbol in literals:
        run = 0
        if repeats[symbol]:
            run, at = _uint7(runs, at)
        if filled + run >= out.size:
            return False
        for place in range(filled, filled + run + 1):
            out[_U(place)] = symbol
        filled += run + 1
    return filled == out.size and at <= runs.size
