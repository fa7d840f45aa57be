"""Kernels that split a block into the values of its data series (CRAM specification, section 13).

Each tells whether the values use up the block exactly. If not, it is damaged or shared with another series.
"""

import numpy as np

from seqcna.reads.cram.numbers import ZERO, Index
from seqcna.support.kernels import kernel

# Columns of the table of blocks.
METHOD, CONTENT_TYPE, CONTENT_ID, COMPRESSED_SIZE, SIZE, DATA = range(6)
LEAST_BLOCK = 5  # bytes


@kernel
def _integer(data: np.ndarray, at: int) -> tuple[int, int]:
    """An ITF-8 number and where it ends, which is past the data if they end before."""
    if at >= data.size:
        return 0, at + 1
    first = data[Index(at)] + ZERO
    if first < 0x80:
        return first, at + 1
    following = 1 if first < 0xC0 else 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    value = first & 0xFF >> following
    if at + following < data.size:
        for place in range(at + 1, at + following + 1):
            value = value << 8 | data[Index(place)]
    if following == 4:  # the fifth byte gives only its lower half
        value = ((value >> 8 << 4 | value & 15) ^ 1 << 31) - (1 << 31)
    return value, at + following + 1


@kernel
def find_blocks(body: np.ndarray, checksum_size: int, table: np.ndarray) -> tuple[int, int]:
    """Fill a row for each block of a container (section 8); give their number and where the last ends."""
    found = at = ZERO
    while at + LEAST_BLOCK <= body.size and found < len(table):
        table[found, METHOD], table[found, CONTENT_TYPE], at = body[at], body[at + 1], at + 2
        for column in range(CONTENT_ID, DATA):
            table[found, column], at = _integer(body, at)
        if table[found, COMPRESSED_SIZE] < 0:
            break
        table[found, DATA] = at
        at, found = at + table[found, COMPRESSED_SIZE] + checksum_size, found + 1
    return found, at


@kernel
def split_integers(data: np.ndarray, values: np.ndarray) -> bool:
    at = seen = ZERO
    if data.size == values.size:  # a byte each
        for number in range(data.size):
            values[number], seen = data[number], seen | data[number]
        return seen < 0x80
    for number in range(values.size):
        if at + 1 < data.size and data[Index(at)] < 0xC0:
            # Flags take one byte or two at random, so a branch between those would be mispredicted.
            first, second = data[Index(at)] + ZERO, data[Index(at + 1)] + ZERO
            is_long = first >> 7
            values[number], at = (first & 0x7F) << 8 * is_long | second * is_long, at + 1 + is_long
        else:
            values[number], at = _integer(data, at)
    return at == data.size


@kernel
def split_bits(data: np.ndarray, bits: int, offset: int, values: np.ndarray) -> bool:
    """BETA: numbers of up to 32 `bits`, the highest first."""
    if (values.size * bits + 7) // 8 > data.size:
        return False
    held = held_bits = at = 0
    for number in range(values.size):
        while held_bits < bits:
            held, held_bits, at = held << 8 | data[at], held_bits + 8, at + 1
        held_bits -= bits
        values[number] = (held >> held_bits & (1 << bits) - 1) - offset
    return True


@kernel
def split_at_stops(data: np.ndarray, stop: int, starts: np.ndarray, sizes: np.ndarray) -> bool:
    at = 0
    for number in range(starts.size):
        starts[number] = at
        while at < data.size and data[Index(at)] != stop:
            at += 1
        sizes[number], at = at - starts[number], at + 1
    return at == data.size


@kernel
def split_after_sizes(data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> bool:
    """Where each array follows its size in one block."""
    at = ZERO
    for number in range(starts.size):
        size, at = _integer(data, at)
        if size < 0:
            return False
        starts[number], sizes[number], at = at, size, at + size
    return at == data.size


@kernel
def add_up(steps: np.ndarray, total: int) -> None:
    """In place, and several times as fast as numpy's `cumsum`."""
    for number in range(steps.size):
        total += steps[number]
        steps[number] = total
