"""Kernels that only other writers and real qualities call for, which no simulated CRAM would compile."""

import numpy as np

from seqcna.reads.cram import columns
from seqcna.reads.cram.codecs import decompress


def use_rare_kernels() -> None:
    # rANS Nx16 with 32 states: its flags, a size of 1, an alphabet of one symbol, and its frequency.
    decompress(5, memoryview(b"\x04\x01A\0\x01" + (1 << 15).to_bytes(4, "little") * 32), 1)
    data, numbers = np.zeros(1, np.uint8), np.zeros(1, np.int32)
    columns.split_bits(data, 8, 0, numbers)
    columns.split_after_sizes(data, numbers, numbers)
