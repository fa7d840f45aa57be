"""Strand-free 64-bit fingerprints of k-mers, and their sorting into buckets.

A k-mer is a polynomial over GF(2), two bits a base, taken modulo a primitive polynomial of degree 64
(Rabin's fingerprint). Unlike sums modulo 2^64 or rotations, this has no short period for tandem repeats to
fall into. Up to k = 32 it is exact. Beyond, two k-mers collide with a chance of about (4/3) / 2^64, so that
about one position in a genome of 3.1 Gb gets too high a count.
"""

import numpy as np

from seqcna.support.kernels import kernel

MODULUS = 0x1243F6A8885A30907
UNKNOWN = 4
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # odd, so the product loses nothing and its top bits are even
_BLOCK = 1 << 15  # k-mers whose fingerprints stay in the cache
_TWO, _THREE, _TOP_BASE, _HALF = (np.uint64(number) for number in (2, 3, 62, 32))


def _shifted(value: int, bases: int) -> int:
    """value * x^(2 * bases) modulo MODULUS. `bases` may be negative."""
    for _ in range(2 * bases):
        value = (value << 1) ^ (MODULUS if value >> 63 else 0)
    for _ in range(-2 * bases):
        value = (value ^ (MODULUS if value & 1 else 0)) >> 1
    return value


def rolling_terms(k: int) -> np.ndarray:
    """What moving the window by one base adds to each strand's fingerprint, by the two bits concerned."""
    poly_t = 0
    for _ in range(k):
        poly_t = _shifted(poly_t, 1) ^ 3
    return np.array(
        [
            [_shifted(bits << 62, 1) for bits in range(4)],  # forward: bits that overflow
            [_shifted(base, k) for base in range(4)],  # forward: the base that leaves
            [_shifted(bits, -1) for bits in range(4)],  # reverse: bits that underflow
            [_shifted(3 - base, -1) for base in range(4)],  # reverse: the base that leaves
            [_shifted(3 - base, k - 1) for base in range(4)],  # reverse: the base that enters
            [poly_t] * 4,  # reverse: the first window, which is taken to hold only A
        ],
        np.uint64,
    )


@kernel
def _select(
    bases: np.ndarray,
    k: int,
    terms: np.ndarray,
    bucket_count: int,
    first: int | np.int64,
    stop: int,
    keys: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Gather the whole, known k-mers of `bases` that fall into buckets first to stop; return their number."""
    forward, reverse = np.uint64(0), terms[5, 0]
    found, known = np.uint64(0), 0
    for index in range(bases.size):
        enters = np.uint64(bases[index]) & _THREE
        leaves = np.uint64(bases[np.uint64(index - k)] if index >= k else np.uint8(0)) & _THREE
        forward = (forward << _TWO) ^ (enters ^ terms[1, leaves]) ^ terms[0, forward >> _TOP_BASE]
        reverse = (reverse >> _TWO) ^ (terms[3, leaves] ^ terms[4, enters]) ^ terms[2, reverse & _THREE]
        known = known + 1 if bases[index] < UNKNOWN else 0
        key = min(forward, reverse) * _SPREAD
        keys[found], offsets[found] = key, index - k + 1  # kept only if `found` moves: no branch to miss
        wanted = _bucket(key, bucket_count) - np.uint64(first) < np.uint64(stop - first)
        found += np.uint64(wanted & (known >= k))
    return int(np.int64(found))


@kernel
def _bucket(key: np.uint64, bucket_count: int) -> np.uint64:
    return ((key >> _HALF) * np.uint64(bucket_count)) >> _HALF


@kernel
def survey(bases: np.ndarray, k: int, terms: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> None:
    """Add each k-mer to the size of its bucket, and set the count at its start to 1."""
    keys, offsets = np.empty(_BLOCK + 1, np.uint64), np.empty(_BLOCK + 1, np.int32)
    for start in range(0, bases.size - k + 1, _BLOCK):
        block = bases[start : start + _BLOCK + k - 1]
        for index in range(_select(block, k, terms, sizes.size, np.int64(0), sizes.size, keys, offsets)):
            sizes[_bucket(keys[index], sizes.size)] += 1
            counts[start + offsets[index]] = 1


@kernel
def scatter(
    bases: np.ndarray,
    origin: int,
    k: int,
    terms: np.ndarray,
    bucket_count: int,
    first: int,
    cursors: np.ndarray,
    all_keys: np.ndarray,
    positions: np.ndarray,
) -> None:
    """Store the k-mers of bucket first + i from cursors[i] on. `origin` is the position of bases[0]."""
    keys, offsets = np.empty(_BLOCK + 1, np.uint64), np.empty(_BLOCK + 1, np.int32)
    for start in range(0, bases.size - k + 1, _BLOCK):
        block = bases[start : start + _BLOCK + k - 1]
        for index in range(
            _select(block, k, terms, bucket_count, first, first + cursors.size, keys, offsets)
        ):
            bucket = _bucket(keys[index], bucket_count) - np.uint64(first)
            place = cursors[bucket]
            all_keys[place], positions[place] = keys[index], origin + start + offsets[index]
            cursors[bucket] = place + 1
