from collections import Counter

import numpy as np
import pytest

from seqcna.mappability import kmers
from seqcna.mappability.fingerprints import MODULUS


def slow_counts(bases, k):
    words = [bases[start : start + k] for start in range(bases.size)]
    keys = [
        min(word.tobytes(), (3 - word[::-1]).tobytes()) if word.size == k and word.max() < 4 else None
        for word in words
    ]
    times = Counter(keys)
    return [times[key] if key else 0 for key in keys]


def repetitive(rng, k):
    """Copies on both strands, near copies, palindromes, tandem repeats and gaps."""
    parts = [rng.integers(0, 4, 2 * k + 50)]
    for _ in range(14):
        part = parts[rng.integers(len(parts))][-3 * k :]
        mutated = part.copy()
        mutated[rng.integers(part.size)] = rng.integers(4)
        tandem = np.resize(rng.integers(0, 4, rng.integers(1, 7)), 2 * k)
        choices = [part, 3 - part[::-1], mutated, np.append(part, 3 - part[::-1]), tandem]
        parts.append(choices[rng.integers(len(choices))])
    bases = np.concatenate(parts).astype(np.uint8)
    bases[rng.integers(bases.size, size=3)] = 4
    return bases


@pytest.mark.parametrize("k", [16, 31, 32, 33, 64, 75, 128, 1000])
def test_counts_match_the_slow_twin_in_one_pass_and_in_many(k, monkeypatch):
    bases = repetitive(np.random.default_rng(k), k)
    expected = slow_counts(bases, k)
    assert kmers.count_kmers(bases, k, 1).tolist() == expected
    monkeypatch.setattr(kmers, "MIN_BUFFER", 1)
    monkeypatch.setattr(kmers, "BUCKET_SIZE", 16)
    assert kmers.count_kmers(bases, k, 3).tolist() == expected


def test_a_palindrome_in_one_place_is_unique():
    half = np.random.default_rng(0).integers(0, 4, 10).astype(np.uint8)
    assert kmers.count_kmers(np.append(half, 3 - half[::-1]), 20, 1).tolist() == [1] + [0] * 19


def test_thue_morse_words_stay_apart():
    bases = np.array([index.bit_count() % 2 for index in range(4096)], np.uint8)
    assert kmers.count_kmers(bases, 1000, 1).tolist() == slow_counts(bases, 1000)


def test_a_huge_family_saturates_and_spares_the_rest(monkeypatch):
    monkeypatch.setattr(kmers, "MIN_BUFFER", 1)
    unique = np.random.default_rng(1).integers(0, 4, 400_000)
    counts = kmers.count_kmers(np.concatenate([np.zeros(400_000), [4], unique]).astype(np.uint8), 40, 1)
    assert set(counts[: 400_000 - 39]) == {kmers.MAX_COUNT}
    assert set(counts[400_001:-39]) == {1}


def test_the_modulus_is_primitive():
    def times(left, right):
        product = 0
        for bit in range(64):
            product ^= left * (right >> bit & 1)
            left = (left << 1) ^ (MODULUS * (left >> 63))
        return product

    def x_to_the(power):
        result = 1
        for digit in f"{power:b}":
            result = times(times(result, result), 1 + int(digit))
        return result

    order = 2**64 - 1
    assert x_to_the(order) == 1
    assert all(x_to_the(order // prime) != 1 for prime in (3, 5, 17, 257, 641, 65537, 6700417))
