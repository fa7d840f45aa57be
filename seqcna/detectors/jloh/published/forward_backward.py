"""The joint chain of copy states and ordered pairs of haplotype clusters.

Swapping the two clusters together with the two copy numbers changes no probability. So the 21 ordered
states fold exactly into 12 in which the first cluster has the major copy, if a jump of the state
swaps the clusters half the time. A message has a row per state and a column per pair of clusters.
"""

from typing import NamedTuple

import numpy as np

from seqcna.support.kernels import vector_kernel

BLOCK = 128  # markers between checkpoints; one block's messages fit in the processor's cache
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Chain(NamedTuple):
    """A run of markers. All is float32 but the genotypes."""

    genotype: np.ndarray  # copies of B, or -1
    b_frequency: np.ndarray  # markers x clusters
    weights: np.ndarray  # markers x clusters: where a cluster's jump lands
    jump: np.ndarray  # of a cluster, before each marker
    density: np.ndarray  # 2 x markers x states: of BAF and LRR, with B on the major and on the minor copy
    state_jump: np.float32
    state_weights: np.ndarray


@vector_kernel
def _move_states(
    message: np.ndarray, jump: np.float32, leave: np.ndarray, land: np.ndarray, work: np.ndarray, size: int
) -> float:
    """Stay, or jump. Forwards, `land` holds the weights and `leave` is 1; backwards it is the reverse.

    Returns what the message was divided by.
    """
    states, pairs = message.shape
    for pair in range(pairs):
        work[0, pair] = ZERO
    for state in range(states):
        weight = leave[state]
        for pair in range(pairs):
            work[0, pair] += weight * message[state, pair]
    total = ZERO
    for first in range(size):
        for second in range(size):
            pooled = work[0, first * size + second]
            total += pooled
            work[1, first * size + second] = HALF * (pooled + work[0, second * size + first])
    scale = ONE / total  # keeps messages within float32
    stay = (ONE - jump) * scale
    for state in range(states):
        weight = jump * land[state] * scale
        for pair in range(pairs):
            message[state, pair] = stay * message[state, pair] + weight * work[1, pair]
    return float(total)


@vector_kernel
def _move_clusters(
    message: np.ndarray, jump: np.float32, leave: np.ndarray, land: np.ndarray, work: np.ndarray
) -> None:
    """The same for each of the two clusters."""
    size = leave.size
    grid = message.reshape(len(message), size, size)
    neither, either, both = (ONE - jump) * (ONE - jump), jump * (ONE - jump), jump * jump
    for state in range(len(grid)):
        total = ZERO
        for first in range(size):
            row, column = ZERO, ZERO
            for second in range(size):
                row += leave[second] * grid[state, first, second]
                column += leave[second] * grid[state, second, first]
            work[0, first], work[1, first] = either * row, either * column
            total += leave[first] * row
        for first in range(size):
            weight = land[first]
            along = work[0, first] + both * total * weight
            for second in range(size):
                grid[state, first, second] = (
                    neither * grid[state, first, second] + along * land[second] + weight * work[1, second]
                )


@vector_kernel
def _orders(genotype: int, frequency: np.ndarray, orders: np.ndarray) -> None:
    """Each pair's chance of the genotype: with B on the major copy or no heterozygote, and on the minor."""
    size = frequency.size
    for first in range(size):
        one = frequency[first]
        # Both chances are linear in the second cluster's frequency.
        base, slope, minor = ONE, ZERO, ZERO
        if genotype == 0:
            base, slope = ONE - one, one - ONE
        elif genotype == 1:
            base, slope, minor = one, -one, ONE - one
        elif genotype == 2:
            base, slope = ZERO, one
        for second in range(size):
            orders[0, first * size + second] = base + slope * frequency[second]
            orders[1, first * size + second] = minor * frequency[second]


@vector_kernel
def _emit(source: np.ndarray, orders: np.ndarray, density: np.ndarray, marker: int, out: np.ndarray) -> None:
    for state in range(len(source)):
        major, minor = density[0, marker, state], density[1, marker, state]
        for pair in range(source.shape[1]):
            out[state, pair] = source[state, pair] * (major * orders[0, pair] + minor * orders[1, pair])


@vector_kernel
def _forward_block(chain: Chain, start: int, predicted: np.ndarray, orders: np.ndarray) -> float:
    """From the message at `start`, in slot 0, fill in the next ones. Each is before its marker's data.

    Returns the block's part of the log likelihood.
    """
    genotype, frequency, weights, jump, density, state_jump, state_weights = chain
    count, size = frequency.shape
    work = np.empty((2, size * size), np.float32)
    any_state, any_cluster = np.ones(state_weights.size, np.float32), np.ones(size, np.float32)
    log_likelihood = 0.0
    for marker in range(start, min(start + BLOCK, count)):
        slot = marker - start
        message = predicted[slot + 1]
        _orders(genotype[marker], frequency[marker], orders[slot])
        _emit(predicted[slot], orders[slot], density, marker, message)
        log_likelihood += np.log(_move_states(message, state_jump, any_state, state_weights, work, size))
        if marker + 1 < count and jump[marker + 1] > 0:
            _move_clusters(message, jump[marker + 1], any_cluster, weights[marker + 1], work)
    return log_likelihood


@vector_kernel
def _combine(
    predicted: np.ndarray,
    later: np.ndarray,
    orders: np.ndarray,
    density: np.ndarray,
    marker: int,
    out: np.ndarray,
) -> None:
    total = ZERO
    for state in range(len(later)):
        major, minor = ZERO, ZERO
        for pair in range(later.shape[1]):
            both = predicted[state, pair] * later[state, pair]
            major += both * orders[0, pair]
            minor += both * orders[1, pair]
        out[0, marker, state] = major * density[0, marker, state]
        out[1, marker, state] = minor * density[1, marker, state]
        total += out[0, marker, state] + out[1, marker, state]
    for state in range(len(later)):
        out[0, marker, state] /= total
        out[1, marker, state] /= total


@vector_kernel
def _posteriors(chain: Chain, checkpoints: np.ndarray, predicted: np.ndarray, out: np.ndarray) -> None:
    _, frequency, weights, jump, density, state_jump, state_weights = chain
    count, size = frequency.shape
    orders, work = np.empty((BLOCK, 2, size * size), np.float32), np.empty((2, size * size), np.float32)
    any_state, any_cluster = np.ones(state_weights.size, np.float32), np.ones(size, np.float32)
    for block in range(len(checkpoints) - 1):
        _copy(checkpoints[block], predicted[0])
        _forward_block(chain, block * BLOCK, predicted, orders)
        _copy(predicted[BLOCK], checkpoints[block + 1])
    later, spare = np.ones(predicted.shape[1:], np.float32), np.ones(predicted.shape[1:], np.float32)
    for block in range(len(checkpoints) - 1, -1, -1):
        start = block * BLOCK
        _copy(checkpoints[block], predicted[0])
        _forward_block(chain, start, predicted, orders)
        for marker in range(min(start + BLOCK, count) - 1, start - 1, -1):
            _combine(predicted[marker - start], later, orders[marker - start], density, marker, out)
            _emit(later, orders[marker - start], density, marker, spare)
            later, spare = spare, later
            if jump[marker] > 0:
                _move_clusters(later, jump[marker], weights[marker], any_cluster, work)
            _move_states(later, state_jump, state_weights, any_state, work, size)


@vector_kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Compiles much faster than an assignment to a slice."""
    for state in range(len(source)):
        for pair in range(source.shape[1]):
            target[state, pair] = source[state, pair]


def _start(chain: Chain) -> np.ndarray:
    return np.outer(chain.state_weights, np.outer(chain.weights[0], chain.weights[0]))


def log_likelihood(chain: Chain) -> float:
    start, total = _start(chain), 0.0
    predicted = np.repeat(start[None], BLOCK + 1, axis=0)
    orders = np.empty((BLOCK, 2, start.shape[1]), np.float32)
    for first in range(0, chain.genotype.size, BLOCK):
        total += _forward_block(chain, first, predicted, orders)
        predicted[0] = predicted[BLOCK]
    return total


def posteriors(chain: Chain) -> np.ndarray:
    """2 x markers x states: the chance of each state with B on its major copy, and on its minor copy.

    Only at heterozygotes does the split between the two mean anything.
    """
    start = _start(chain)
    checkpoints = np.empty((-(-chain.genotype.size // BLOCK), *start.shape), np.float32)
    checkpoints[0] = start
    out = np.empty_like(chain.density)
    _posteriors(chain, checkpoints, np.empty((BLOCK + 1, *start.shape), np.float32), out)
    return out


@vector_kernel
def unlinked_posteriors(
    density: np.ndarray, jump: np.float32, weights: np.ndarray, out: np.ndarray, smooth: bool
) -> float:
    """K = 1, where both orders are equally likely. Returns the log likelihood, given the genotypes.

    With `smooth`, `out` is then as from `posteriors`.
    """
    _, count, states = density.shape
    message, log_likelihood = weights.copy(), 0.0
    for marker in range(count):
        total = ZERO
        for state in range(states):
            out[0, marker, state] = message[state]
            message[state] *= HALF * (density[0, marker, state] + density[1, marker, state])
            total += message[state]
        log_likelihood += np.log(total)
        for state in range(states):
            message[state] = (ONE - jump) / total * message[state] + jump * weights[state]
    message = np.ones(states, np.float32)
    for marker in range(count - 1 if smooth else -1, -1, -1):
        total, pooled = ZERO, ZERO
        for state in range(states):
            out[0, marker, state] *= message[state]
            both = density[0, marker, state] + density[1, marker, state]
            total += out[0, marker, state] * both
            message[state] *= both
            pooled += weights[state] * message[state]
        for state in range(states):
            out[1, marker, state] = out[0, marker, state] * density[1, marker, state] / total
            out[0, marker, state] *= density[0, marker, state] / total
            message[state] = (ONE - jump) / pooled * message[state] + jump
    return log_likelihood
