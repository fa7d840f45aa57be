"""Kernels for the entropy coders rANS 4x8 and rANS Nx16 (CRAM codecs specification, sections 2 and 3).

No input makes them read or write out of bounds. The caller is told afterwards if it made no sense.
"""

import numpy as np

from seqcna.reads.cram.numbers import FALSE, TRUE, ZERO, Index
from seqcna.support.kernels import kernel

# A table has an entry for each of a context's 4096 or 1024 slots: the symbol in its lowest 8 bits, then
# the slot's place within the symbol's range in 12, then the symbol's frequency less one in 12.
MAX_BITS = 12
# Whether it is of order 1; the bits of a slot; the table; and where each context begins in the table.
Model = tuple[bool, int, np.ndarray, np.ndarray]
_DE_BRUIJN = 0x077CB531  # times a single bit, its top five bits tell which
_BIT_OF_PRODUCT = np.argsort([_DE_BRUIJN << bit >> 27 & 31 for bit in range(32)]).astype(np.uint64)
_WORD = np.uint32


@kernel
def _byte(data: np.ndarray, at: int) -> int:
    return data[Index(at if at < data.size else data.size - 1)] + ZERO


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
    total = shift = 0
    for symbol in range(256):
        total += frequencies[symbol]
    while is_scaled and 0 < total << shift < 1 << bits:
        shift += 1
    end = first + (1 << bits)
    for symbol in range(256):
        frequency = min(frequencies[symbol] << shift, end - first)
        for place in range(frequency):
            table[Index(first + place)] = (frequency - 1) << 20 | place << 8 | symbol
        first += frequency


@kernel
def read_tables_4x8(data: np.ndarray, is_order_1: bool, table: np.ndarray, rows: np.ndarray) -> int:
    """Fill `table`, and `rows` with where each context begins in it; give the bytes that were read."""
    context, contexts_run, at = _byte(data, ZERO) * is_order_1, ZERO, ZERO + is_order_1
    first, frequencies = ZERO, np.empty(256, np.int64)
    while context >= 0:
        for symbol in range(256):
            frequencies[symbol] = 0
        symbol, run, at = _byte(data, at), ZERO, at + 1
        while symbol >= 0:
            frequency, at = _byte(data, at), at + 1
            if frequency >= 0x80:
                frequency, at = (frequency & 0x7F) << 8 | _byte(data, at), at + 1
            frequencies[symbol] = frequency
            symbol, run, at = _next_symbol(data, at, symbol, run)
        _fill(table, first, ZERO + MAX_BITS, frequencies, FALSE)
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
    symbol, run, at = _byte(data, ZERO), ZERO, ZERO + 1
    while symbol >= 0:
        alphabet[size], size = symbol, size + 1
        symbol, run, at = _next_symbol(data, at, symbol, run)
    for row in range(size if is_order_1 else 1):
        zeros = 0
        for column in range(size):
            symbol = alphabet[column]
            if zeros:
                frequencies[symbol], zeros = 0, zeros - 1
                continue
            frequencies[symbol], at = _uint7(data, at)
            if is_order_1 and frequencies[symbol] == 0:
                zeros, at = _byte(data, at), at + 1
        _fill(table, row << bits, bits, frequencies, TRUE)
        rows[alphabet[row]] = row << bits
    return at


@kernel
def _advance(data: np.ndarray, at: int, state: int, entry: int, bits: int, is_16: bool) -> tuple[int, int]:
    """The state after the symbol of `entry`, refilled from `data[at:]`; and the new place there."""
    state = ((entry >> 20) + 1) * (state >> bits) + (entry >> 8 & 0xFFF)
    while state < _least(is_16) and at + is_16 < data.size:
        state = (
            state << 16 | data[Index(at + 1)] << 8 | data[Index(at)]
            if is_16
            else state << 8 | data[Index(at)]
        )
        at += 1 + is_16
    return state, at


@kernel
def _least(is_16: bool) -> int:
    return 1 << 15 if is_16 else 1 << 23


@kernel
def _start(data: np.ndarray, rows: np.ndarray, states: np.ndarray, contexts: np.ndarray) -> int:
    for way in range(states.size):
        states[way], contexts[way] = 0, rows[0]
        for place in range(4):
            states[way] |= _byte(data, 4 * way + place) << 8 * place
    return 4 * states.size


@kernel
def _finish(
    data: np.ndarray,
    at: int,
    model: Model,
    states: np.ndarray,
    contexts: np.ndarray,
    is_16: bool,
    out: np.ndarray,
) -> bool:
    """Decode what whole rounds leave; tell whether each state ends where an encoder begins."""
    is_order_1, bits, table, rows = model
    for place in range(out.size - out.size % states.size, out.size):
        way = states.size - 1 if is_order_1 else place % states.size
        entry = table[contexts[way] + (states[way] & (1 << bits) - 1)] + ZERO
        states[way], at = _advance(data, at, states[way] + ZERO, entry, bits, is_16)
        out[place], contexts[way] = entry & 0xFF, rows[entry & 0xFF]
    differences = 0
    for state in states:
        differences |= state ^ _least(is_16)
    return differences == 0


@kernel
def decode_4(data: np.ndarray, model: Model, is_16: bool, out: np.ndarray) -> bool:
    """Fill `out` with four states, which are spelled out so that they stay in registers.

    They take turns under order 0. Under order 1 each has its own quarter of the output.
    """
    is_order_1, bits, table, rows = model
    states, contexts, mask = np.empty(4, np.int64), np.empty(4, np.int64), (1 << bits) - 1
    at, part = _start(data, rows, states, contexts), out.size // 4
    one, two, three, four = states[0], states[1], states[2], states[3]
    first = second = third = fourth = ZERO  # their latest entries
    for step in range(part):
        if is_order_1:
            first = table[Index(rows[Index(first & 0xFF)] + (one & mask))] + ZERO
            second = table[Index(rows[Index(second & 0xFF)] + (two & mask))] + ZERO
            third = table[Index(rows[Index(third & 0xFF)] + (three & mask))] + ZERO
            fourth = table[Index(rows[Index(fourth & 0xFF)] + (four & mask))] + ZERO
            out[Index(step)], out[Index(step + part)] = first, second
            out[Index(step + 2 * part)], out[Index(step + 3 * part)] = third, fourth
        else:
            first, second = table[Index(one & mask)] + ZERO, table[Index(two & mask)] + ZERO
            third, fourth = table[Index(three & mask)] + ZERO, table[Index(four & mask)] + ZERO
            out[Index(4 * step)], out[Index(4 * step + 1)] = first, second
            out[Index(4 * step + 2)], out[Index(4 * step + 3)] = third, fourth
        one, at = _advance(data, at, one, first, bits, is_16)
        two, at = _advance(data, at, two, second, bits, is_16)
        three, at = _advance(data, at, three, third, bits, is_16)
        four, at = _advance(data, at, four, fourth, bits, is_16)
    states[0], states[1], states[2], states[3], contexts[3] = one, two, three, four, rows[fourth & 0xFF]
    return _finish(data, at, model, states, contexts, is_16, out)


@kernel
def decode_32(data: np.ndarray, model: Model, is_16: bool, out: np.ndarray) -> bool:
    """As `decode_4`. All states advance in vector instructions, and then those that ran low are refilled."""
    is_order_1, bits, table, rows = model
    states, contexts, entries = np.empty(32, _WORD), np.empty(32, np.int64), np.empty(32, _WORD)
    at, part, shift = _start(data, rows, states, contexts), out.size // 32, _WORD(bits)
    mask = _WORD((1 << bits) - 1)
    for step in range(part):
        if is_order_1:
            for way in range(32):
                entry = entries[way] = table[Index(contexts[way] + (states[way] & mask))]
                out[Index(way * part + step)], contexts[way] = entry, rows[Index(entry & 0xFF)]
        else:
            for way in range(32):
                entries[way] = table[states[way] & mask]
            for way in range(32):
                out[Index(32 * step) + Index(way)] = entries[way]
        low = 0
        for way in range(32):
            frequency, place = _WORD((entries[way] >> 20) + 1), _WORD(entries[way] >> 8 & 0xFFF)
            states[way] = _WORD(frequency * _WORD(states[way] >> shift)) + place
            low |= (states[way] < _WORD(1 << 15)) << way
        while low:
            lowest = _BIT_OF_PRODUCT[(low & -low) * _DE_BRUIJN >> 27 & 31]
            states[lowest] = states[lowest] << 16 | _byte(data, at + 1) << 8 | _byte(data, at)
            low, at = low & low - 1, at + 2
    return at <= data.size and _finish(data, at, model, states, contexts, is_16, out)


@kernel
def expand_runs(literals: np.ndarray, runs: np.ndarray, out: np.ndarray) -> bool:
    """`runs` lists the symbols that repeat, and then how often each of their literals does."""
    repeats, listed = np.zeros(256, np.int64), (_byte(runs, ZERO) + 255) % 256 + 1  # 0 means all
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
            out[Index(place)] = symbol
        filled += run + 1
    return filled == out.size and at <= runs.size
