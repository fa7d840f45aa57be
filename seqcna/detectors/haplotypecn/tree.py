"""The haplotype tree: a variable-length Markov chain whose similar nodes are merged (Browning 2006).

Two nodes with M1 and M2 haplotypes merge if no continuation's probability differs by sqrt(1/M1 + 1/M2).
"""

import math
from typing import NamedTuple

import numpy as np

from seqcna.support.kernels import kernel

WIDTH = 8  # most nodes at one SNP, which bounds the time to decode
LOOKAHEAD = 4  # SNPs over which nodes are compared
LIMIT = 0.6  # of the paper's threshold, which in a small cohort merges away nearly all linkage
PSEUDOCOUNT = 0.1  # so that an unseen branch stays possible


class Tree(NamedTuple):
    """Each array is SNPs by nodes by alleles. `child` is the node reached at the next SNP; the root is 0."""

    counts: np.ndarray
    child: np.ndarray
    log_probability: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray, child: np.ndarray) -> "Tree":
        padded = counts.astype(np.float32) + np.float32(PSEUDOCOUNT)
        return cls(counts.astype(np.float32), child, np.log(padded / (padded[..., :1] + padded[..., 1:])))


def from_shares(shares: np.ndarray) -> Tree:
    """The paper's tree. Its branches depend on the last allele alone, so at most two nodes stay apart."""
    sizes = shares.sum(2) + 1e-9
    b_share = shares[:, :, 1] / sizes
    merged = np.abs(b_share[:, 0] - b_share[:, 1]) < np.sqrt((1 / sizes).sum(1))
    merged[:1] = True
    counts = np.where(merged[:, None, None], shares.sum(1, keepdims=True), shares)
    child = np.zeros(shares.shape, np.uint8)
    child[:-1, :, 1] = ~merged[1:, None]
    return Tree.of(counts, child)


def from_haplotypes(haplotypes: np.ndarray) -> Tree:
    """A tree with longer memory, from haplotypes by SNPs of allelic states. Lost ones do not count."""
    return Tree.of(*_grow(np.ascontiguousarray(haplotypes.T)))


def without(tree: Tree, own: np.ndarray) -> Tree:
    """Take out a sample's haplotypes, which would otherwise vote for their own phase."""
    return tree._replace(log_probability=_without(tree.counts, tree.child, tree.log_probability.copy(), own))


@kernel
def _without(
    counts: np.ndarray, child: np.ndarray, log_probability: np.ndarray, own: np.ndarray
) -> np.ndarray:
    first = second = np.int64(0)
    for snp in range(len(counts)):
        one, other = own[0, snp], own[1, snp]
        for node in (first, second):
            a, b = counts[snp, node, 0] + PSEUDOCOUNT, counts[snp, node, 1] + PSEUDOCOUNT
            for at, state in ((first, one), (second, other)):
                if at == node and state > 1:
                    a, b = a - (1 - (state & 1)), b - (state & 1)
            log_probability[snp, node, 0] = math.log(np.float32(a / (a + b)))
            log_probability[snp, node, 1] = math.log(np.float32(b / (a + b)))
        first, second = np.int64(child[snp, first, one & 1]), np.int64(child[snp, second, other & 1])
    return log_probability


@kernel
def _score(futures: np.ndarray, one: int, other: int) -> float:
    """The paper's similarity score, as a share of its threshold."""
    scale, other_scale, score = 1 / futures[one, 1], 1 / futures[other, 1], 0.0
    for path in range(2, futures.shape[1]):
        score = max(score, abs(futures[one, path] * scale - futures[other, path] * other_scale))
    return score / math.sqrt(scale + other_scale)


@kernel
def merge(futures: np.ndarray, limit: float, width: int, target: np.ndarray, scores: np.ndarray) -> None:
    """Merge the most alike first, and go on past a score of `limit` while more than `width` nodes are left.

    A row of `futures` counts a node's haplotypes by what follows, as a heap: column 1 has all, and columns
    2n and 2n + 1 split column n by the next allele. `target` gets each row's new node, or -1 if it is empty.
    """
    size, left, changed = len(futures), 0, -1
    for node in range(size):
        target[node] = node if futures[node, 1] else -1
        left += futures[node, 1] > 0
    while left > 1:
        best, kept, gone = np.inf, 0, 0
        for one in range(size):
            for other in range(one + 1, size if target[one] == one else 0):
                if target[other] == other:
                    if changed in (-1, one, other):
                        scores[one, other] = _score(futures, one, other)
                    if scores[one, other] < best:
                        best, kept, gone = scores[one, other], one, other
        if best >= limit and left <= width:
            break
        for path in range(futures.shape[1]):
            futures[kept, path] += futures[gone, path]
        for node in range(size):
            if target[node] == gone:
                target[node] = kept
        left, changed = left - 1, kept
    number = 0
    for node in range(size):
        if target[node] == node:
            target[node], number = number, number + 1
        elif target[node] >= 0:
            target[node] = target[target[node]]


@kernel
def _grow(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    snps, size = states.shape
    counts, child = np.zeros((snps, WIDTH, 2), np.float32), np.zeros((snps, WIDTH, 2), np.uint8)
    node, ahead = np.zeros(size, np.int64), np.zeros(size, np.int64)
    leaves = 1 << LOOKAHEAD
    futures, scores = np.zeros((2 * WIDTH, 2 * leaves)), np.zeros((2 * WIDTH, 2 * WIDTH))
    target = np.zeros(2 * WIDTH, np.int64)
    for snp in range(-LOOKAHEAD if snps else 0, snps):
        for each in range(size):
            ahead[each] = (2 * ahead[each] + (states[min(snp + LOOKAHEAD, snps - 1), each] & 1)) & (
                leaves - 1
            )
        if snp < 0:
            continue
        futures[:] = 0
        for each in range(size):
            if states[snp, each] > 1:
                counts[snp, node[each], states[snp, each] & 1] += 1
                futures[2 * node[each] + (states[snp, each] & 1), leaves + ahead[each]] += 1
        for branch in range(2 * WIDTH):
            for path in range(leaves - 1 if counts[snp, branch // 2, branch % 2] else 0, 0, -1):
                futures[branch, path] = futures[branch, 2 * path] + futures[branch, 2 * path + 1]
        merge(futures, LIMIT, WIDTH, target, scores)
        for allele in range(2):
            commonest = 0  # an unseen branch goes where its allele mostly goes
            for at in range(WIDTH):
                if counts[snp, at, allele] > counts[snp, commonest, allele]:
                    commonest = at
            for at in range(WIDTH):
                source = at if counts[snp, at, allele] else commonest
                child[snp, at, allele] = max(target[2 * source + allele], 0)
        for each in range(size):
            node[each] = child[snp, node[each], states[snp, each] & 1]
    return counts, child
