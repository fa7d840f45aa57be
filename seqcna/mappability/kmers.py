"""How often the k-mer at each position occurs, on either strand.

One scan sizes the buckets. Each further scan gathers the fingerprints of as many buckets as fit the buffer,
and each bucket is then counted in a table that fits the cache. A large genome takes a byte a base for the
sequence, two for the counts and one for the buffer.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from seqcna.mappability.fingerprints import rolling_terms, scatter, survey
from seqcna.support.kernels import kernel
from seqcna.support.progress import progress
from seqcna.support.threads import ordered_map

MAX_COUNT = 2**16 - 1
PASSES = 12  # for a large genome; uneven buckets may add one
MIN_BUFFER = 1 << 27  # k-mers; smaller genomes take one pass
BUCKET_SIZE = 1 << 15  # k-mers, on average
_MAX_CHUNKS = 128  # each holds a size for every bucket
_MIX = np.uint64(0xD6E8FEB86659FD93)


def buffer_size(bases: int) -> int:
    """The k-mers gathered in one pass."""
    return max(min(bases, MIN_BUFFER), bases // PASSES)


def count_kmers(bases: np.ndarray, k: int, threads: int) -> np.ndarray:
    """The places, up to MAX_COUNT, at which the k-mer that starts here or its reverse complement starts.

    A palindrome counts once for each place. The count is 0 if the k-mer holds an unknown base (code 4, which
    also parts contigs) or runs off the end.
    """
    terms, counts = rolling_terms(k), np.zeros(bases.size, np.uint16)
    starts = np.linspace(0, bases.size, min(8 * threads, _MAX_CHUNKS) + 1).astype(int).tolist()
    chunks = [bases[start : end + k - 1] for start, end in pairwise(starts)]
    sizes = np.zeros((len(chunks), bases.size // BUCKET_SIZE + 1), np.int64)
    with progress("Sizing k-mers", len(chunks)) as advance:
        jobs = (
            partial(survey, chunk, k, terms, sizes[i], counts[starts[i] :]) for i, chunk in enumerate(chunks)
        )
        _run(jobs, threads, advance)
    edges = np.concatenate([[0], np.cumsum(sizes.sum(axis=0))])
    cuts = _passes(edges, buffer_size(bases.size))
    keys = np.empty(np.diff(edges[cuts]).max(), np.uint64)
    positions = np.empty(keys.size, np.uint32 if bases.size <= 2**32 else np.int64)
    with progress("Counting k-mers", 2 * len(chunks) * (len(cuts) - 1)) as advance:
        for first, stop in pairwise(cuts):
            own, own_edges = sizes[:, first:stop], edges[first : stop + 1] - edges[first]
            cursors = own_edges[:-1] + np.cumsum(own, axis=0) - own
            jobs = (
                partial(scatter, chunk, start, k, terms, sizes.shape[1], first, row, keys, positions)
                for chunk, start, row in zip(chunks, starts[:-1], cursors, strict=True)
            )
            _run(jobs, threads, advance)
            shares = pairwise(np.linspace(0, stop - first, len(chunks) + 1).astype(int))
            jobs = (
                partial(_tally, keys, positions, own_edges[low : high + 1], counts) for low, high in shares
            )
            _run(jobs, threads, advance)
    return counts


def _run(jobs: Iterable[Callable[[], None]], threads: int, advance: Callable[[float], None]) -> None:
    for _ in ordered_map(lambda job: job(), jobs, threads):
        advance(1)


def _passes(edges: np.ndarray, room: int) -> list[int]:
    """The buckets at which passes begin and end. A bucket larger than `room` gets a pass of its own."""
    cuts = [0]
    while cuts[-1] < edges.size - 1:
        fitting = int(np.searchsorted(edges, edges[cuts[-1]] + room, side="right")) - 1
        cuts.append(max(fitting, cuts[-1] + 1))
    return cuts


@kernel
def _tally(keys: np.ndarray, positions: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> None:
    """Write the counts of repeated k-mers. The table grows with distinct k-mers only, never with copies."""
    table, times = np.empty(16, np.uint64), np.empty(16, np.uint16)
    for bucket in range(edges.size - 1):
        own = keys[edges[bucket] : edges[bucket + 1]]
        while not _fill(own, table, times):
            table, times = np.empty(2 * table.size, np.uint64), np.empty(2 * table.size, np.uint16)
        for index in range(own.size):
            count = times[_slot(own[index], table, times)]
            if count > 1:
                counts[positions[edges[bucket] + index]] = count


@kernel
def _fill(keys: np.ndarray, table: np.ndarray, times: np.ndarray) -> bool:
    """Count the keys; give up if they crowd the table."""
    times[:] = 0
    distinct = 0
    for key in keys:
        slot = _slot(key, table, times)
        distinct += times[slot] == 0
        if 3 * distinct > table.size:
            return False
        table[slot], times[slot] = key, min(times[slot] + 1, MAX_COUNT)
    return True


@kernel
def _slot(key: np.uint64, table: np.ndarray, times: np.ndarray) -> np.uint64:
    """Where the key is, or else the empty slot for it."""
    last = np.uint64(table.size - 1)
    slot = ((key ^ (key >> np.uint64(32))) * _MIX >> np.uint64(32)) & last
    while times[slot] and table[slot] != key:
        slot = (slot + np.uint64(1)) & last
    return slot
