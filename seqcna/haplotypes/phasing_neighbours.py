"""Choosing the panel haplotypes that a sample is likely to copy, a block of sites at a time.

A word holds a haplotype's alleles in one block, the first site in the lowest bit.
"""

import numpy as np

from seqcna.support.kernels import kernel

BLOCK = 16
# Path costs, in about nats. The sample's present phase is only a guess, so it is trusted less.
HOMOZYGOUS_COST, HETEROZYGOUS_COST, JUMP_COST, SWITCH_COST = 4, 2, 10, 3

_EVERY_WORD = np.arange(1 << BLOCK, dtype=np.uint16)
BIT_COUNTS = np.unpackbits(_EVERY_WORD.view(np.uint8).reshape(-1, 2), axis=1).sum(axis=1, dtype=np.uint8)
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8)).view(np.uint64)  # a byte's bits as eight bytes


def pack(flags: np.ndarray) -> np.ndarray:
    """Pack a flag per site into a word per block."""
    return np.packbits(np.pad(flags, (0, -flags.size % BLOCK)), bitorder="little").view("<u2")


def panel_words(alleles: np.ndarray, sites: np.ndarray, haplotypes: int) -> np.ndarray:
    """Give the words of the panel's packed rows, as blocks by haplotypes."""
    halves = np.zeros((-(-sites.size // BLOCK) * 2, alleles.shape[1]), np.uint64)
    _transpose_bits(alleles[sites], _SPREAD, halves)
    octets = halves.view(np.uint8)[:, :haplotypes]
    return octets[1::2].astype(np.uint16) << 8 | octets[::2]


@kernel
def _transpose_bits(alleles: np.ndarray, spread: np.ndarray, halves: np.ndarray) -> None:
    for site in range(len(alleles)):
        source, target, shift = alleles[site], halves[site // 8], np.uint64(site % 8)
        for column in range(source.size):
            target[column] |= spread[source[column]] << shift


def neighbours(
    words: np.ndarray, guess: np.ndarray, homozygous: np.ndarray, phased: np.ndarray, count: int
) -> np.ndarray:
    """Choose `count` haplotypes for each block. One that stays chosen keeps its column.

    `guess` has the words of the sample's first haplotype, which count at the sites flagged in the last two.
    A haplotype ranks by the cheapest copying path through it, for each of the sample's haplotypes in turn.
    """
    if count >= words.shape[1]:
        return np.tile(np.arange(words.shape[1], dtype=np.int32), (len(words), 1))
    local = np.empty((len(words), 2, words.shape[1]), np.uint8)
    _mismatch_costs(words, guess, homozygous, phased, BIT_COUNTS, local)
    costs = local.copy()
    for direction in (1, -1):
        _add_paths(local, np.arange(len(words))[::direction].copy(), np.zeros_like(local[0]), costs)
    chosen = np.empty((len(words), count), np.int32)
    _choose(costs, np.zeros(words.shape[1], np.uint8), chosen)
    return chosen


@kernel
def _mismatch_costs(
    words: np.ndarray,
    guess: np.ndarray,
    homozygous: np.ndarray,
    phased: np.ndarray,
    bits: np.ndarray,
    local: np.ndarray,
) -> None:
    for block in range(len(words)):
        row, first, second = words[block], local[block, 0], local[block, 1]
        own, certain, guessed = guess[block], homozygous[block], phased[block]
        total = HETEROZYGOUS_COST * bits[guessed]
        for haplotype in range(row.size):
            differs = row[haplotype] ^ own
            shared = HOMOZYGOUS_COST * bits[differs & certain]
            against = HETEROZYGOUS_COST * bits[differs & guessed]
            first[haplotype], second[haplotype] = shared + against, shared + total - against


@kernel
def _add_paths(local: np.ndarray, order: np.ndarray, path: np.ndarray, costs: np.ndarray) -> None:
    """Add the cost of reaching each block in `order`, above that of the best path."""
    first, second = path[0], path[1]
    for block in order:
        for side in range(2):
            row, here, total, best = path[side], local[block, side], costs[block, side], np.uint8(255)
            for haplotype in range(row.size):
                total[haplotype] += row[haplotype]
                row[haplotype] += here[haplotype]
                best = min(best, row[haplotype])
            for haplotype in range(row.size):
                row[haplotype] = min(np.uint8(row[haplotype] - best), np.uint8(JUMP_COST))
        for haplotype in range(first.size):
            switched = np.uint8(min(first[haplotype], second[haplotype]) + SWITCH_COST)
            first[haplotype] = min(first[haplotype], switched)
            second[haplotype] = min(second[haplotype], switched)


@kernel
def _cutoff(ranks: np.ndarray, wanted: int) -> tuple[int, int]:
    """The worst rank among the best `wanted`, and how many of them have it."""
    limit, ties = 0, wanted
    for bit in range(7, -1, -1):
        trial, better = np.uint8(limit + (1 << bit)), np.int32(0)
        for index in range(ranks.size):
            better = np.int32(better + np.int32(ranks[index] < trial))
        if better < wanted:
            limit, ties = limit + (1 << bit), wanted - int(better)
    return limit, ties


@kernel
def _choose(costs: np.ndarray, state: np.ndarray, chosen: np.ndarray) -> None:
    """`state` has bit 0 for a haplotype of the last block, which wins ties, and bit 1 for one of this."""
    blocks, count = chosen.shape
    ranks, fresh = np.empty(state.size, np.uint8), np.empty(count, np.int32)
    for block in range(blocks):
        arrivals = 0
        for side in range(2):
            # Taken a block early, a haplotype can be reached wherever the recombination lies.
            here, ahead = costs[block, side], costs[min(block + 1, blocks - 1), side]
            behind = costs[max(block - 1, 0), side]
            for haplotype in range(state.size):
                nearby = np.uint8(min(ahead[haplotype], behind[haplotype]) + SWITCH_COST)
                rank = np.uint8(2 * min(here[haplotype], nearby) + 1 - state[haplotype])
                ranks[haplotype] = rank | np.uint8(255 * (state[haplotype] >> 1))
            limit, ties = _cutoff(ranks, (count + side) // 2)
            for haplotype in range(state.size):
                if ranks[haplotype] < limit + (ties > 0):
                    ties -= ranks[haplotype] == limit
                    if not state[haplotype]:
                        fresh[arrivals] = haplotype
                        arrivals += 1
                    state[haplotype] |= 2
        for column in range(count):
            if block and state[chosen[block - 1, column]] > 1:
                chosen[block, column] = chosen[block - 1, column]
            else:
                arrivals -= 1
                chosen[block, column] = fresh[arrivals]
        for haplotype in range(state.size):
            state[haplotype] >>= 1
