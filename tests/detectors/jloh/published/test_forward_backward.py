from itertools import product

import numpy as np
import pytest

from seqcna.detectors.jloh.published.emissions import ORDERS, STATES
from seqcna.detectors.jloh.published.forward_backward import (
    BLOCK,
    Chain,
    log_likelihood,
    posteriors,
    unlinked_posteriors,
)

ORDERED = [(first, second) for first in range(6) for second in range(6 - first)]
FOLDED = [STATES.index(tuple(sorted(state))) for state in ORDERED]


def random_chain(count, clusters, seed):
    rng = np.random.default_rng(seed)
    genotype = rng.integers(-1, 3, count).astype(np.int8)
    density = rng.uniform(0.02, 1, (2, count, len(STATES))).astype(np.float32)
    same = (genotype != 1)[:, None] | (ORDERS == 1)
    density[1][same] = density[0][same]
    return Chain(
        genotype,
        rng.uniform(0.01, 0.99, (count, clusters)).astype(np.float32),
        rng.dirichlet(np.ones(clusters), count).astype(np.float32),
        (rng.random(count) * (rng.random(count) < 0.7)).astype(np.float32),
        density,
        np.float32(0.1),
        rng.dirichlet(np.ones(len(STATES))).astype(np.float32),
    )


def stay_or_jump(jump, weights):
    return (1 - jump) * np.eye(len(weights)) + jump * weights


def dense(chain):
    """The paper's 21 ordered states, with whole matrices: folded posteriors and the log likelihood."""
    count, clusters = chain.b_frequency.shape
    prior = (chain.state_weights / ORDERS)[FOLDED]
    emitted = np.zeros((count, 2, len(ORDERED), clusters, clusters))
    for marker, (index, copies), alleles in product(range(count), enumerate(ORDERED), np.ndindex(2, 2)):
        if chain.genotype[marker] in (-1, sum(alleles)):
            chances = [1 - chain.b_frequency[marker], chain.b_frequency[marker]]
            on_minor = int(chain.genotype[marker] == 1 and alleles[int(copies[1] > copies[0])] == 0)
            density = chain.density[on_minor, marker, FOLDED[index]]
            emitted[marker, on_minor, index] += density * np.outer(chances[alleles[0]], chances[alleles[1]])
    emitted = emitted.reshape(count, 2, -1)
    moves = [stay_or_jump(*each) for each in zip(chain.jump, chain.weights, strict=True)]
    moves = [np.kron(stay_or_jump(chain.state_jump, prior), np.kron(move, move)) for move in moves]
    before, after = [np.kron(prior, np.kron(chain.weights[0], chain.weights[0]))], [np.ones(len(moves[0]))]
    for marker in range(1, count):
        before.append(before[-1] * emitted[marker - 1].sum(0) @ moves[marker])
        after.append(moves[-marker] @ (after[-1] * emitted[-marker].sum(0)))
    joint = emitted * (np.array(before) * after[::-1])[:, None]
    likelihood = joint[0].sum()
    by_state = joint.reshape(count, 2, len(ORDERED), -1).sum(3) @ np.eye(len(STATES))[FOLDED]
    return by_state.swapaxes(0, 1) / likelihood, np.log(likelihood)


@pytest.mark.parametrize(
    ("count", "clusters"), [(1, 2), (7, 1), (9, 4), (BLOCK, 2), (BLOCK + 1, 3), (2 * BLOCK + 5, 2)]
)
def test_factorised_and_folded_chain_equals_the_dense_one(count, clusters):
    chain = random_chain(count, clusters, count)
    expected = dense(chain)
    np.testing.assert_allclose(posteriors(chain), expected[0], atol=1e-5)
    assert log_likelihood(chain) == pytest.approx(expected[1], abs=1e-3)


def test_unlinked_chain_equals_the_dense_one_with_one_cluster():
    chain = random_chain(40, 1, 0)
    expected, joint = dense(chain)
    found = np.empty_like(chain.density)
    given_genotypes = unlinked_posteriors(chain.density, chain.state_jump, chain.state_weights, found, True)
    heterozygous = chain.genotype == 1
    np.testing.assert_allclose(found.sum(0), expected.sum(0), atol=1e-5)
    np.testing.assert_allclose(found[:, heterozygous], expected[:, heterozygous], atol=1e-5)
    of_genotypes = dense(chain._replace(density=np.ones_like(chain.density)))[1]
    assert given_genotypes == pytest.approx(joint - of_genotypes, abs=1e-3)
