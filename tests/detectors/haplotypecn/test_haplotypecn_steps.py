from itertools import product

import numpy as np
import pytest

from seqcna.detectors.haplotypecn import default, filters, published, shares, tree
from seqcna.detectors.haplotypecn.copies import allele_copies, haplotype_copies, not_negative
from seqcna.detectors.haplotypecn.states import COPIES, DENSITY_ROW, MODEL, MODELS, TOTAL, copy_transitions
from seqcna.detectors.haplotypecn.viterbi import LEAST_EVIDENCE, _mark_runs, decode

NAMES = ["A-", "B-", "A", "B", "A+", "B+"]


def states_of(*pairs):
    return np.array([6 * NAMES.index(one) + NAMES.index(other) for one, other in map(str.split, pairs)])


def test_models_group_the_states_as_in_the_paper():
    assert np.bincount(MODEL).tolist() == [3, 5, 2, 2, 4, 2, 2, 4, 4, 5, 3]
    examples = ("A+ A+", "A+ B-", "B A+", "A+ B+", "A- A", "B A", "A B+", "A- B-", "B A-", "B+ B-", "B B+")
    assert MODEL[states_of(*examples)].tolist() == list(range(11))


def test_transitions_sum_to_one_and_keep_loss_from_gain():
    table = np.exp(copy_transitions(np.array([1.0, 1e5, 1e8])))
    assert table.sum(2) == pytest.approx(1)
    assert not table[:, [0, 2], [2, 0]].any()
    assert [table[1, 0, 0], table[2, 1, 1]] == pytest.approx([np.exp(-1)] * 2)


def slow_shares(genotypes):
    """EM that weighs every ordered pair of haplotypes of every sample."""
    frequency, haplotypes = np.full((2, 2), 0.25), list(product(range(2), repeat=2))
    for _ in range(200):
        counts = np.zeros((2, 2))
        for genotype in genotypes[(genotypes >= 0).all(1)].tolist():
            pairs = [(p, q) for p in haplotypes for q in haplotypes if [p[0] + q[0], p[1] + q[1]] == genotype]
            weights = np.array([frequency[p] * frequency[q] for p, q in pairs])
            for (p, q), weight in zip(pairs, weights / weights.sum(), strict=True):
                counts[p] += weight
                counts[q] += weight
        frequency = counts / counts.sum()
    return counts


@pytest.mark.parametrize("seed", range(4))
def test_shares_match_a_general_em(seed):
    rng = np.random.default_rng(seed)
    drawn = rng.choice(4, (30, 2), p=rng.dirichlet([2] * 4))
    genotypes = np.column_stack([(drawn // 2).sum(1), (drawn % 2).sum(1)]).astype(np.int8)
    genotypes[0, 1] = -1
    assert shares.from_genotypes(genotypes, np.full(30, 2))[1] == pytest.approx(
        slow_shares(genotypes), abs=0.01
    )


def test_a_man_and_a_deletion_give_one_haplotype():
    one = [[0, 1], [0, 0]]
    assert shares.from_genotypes(np.array([[0, 2]], np.int8), np.array([1]))[1].tolist() == one
    assert shares.from_haplotypes(np.array([[2, 3], [2, 0]], np.uint8))[1].tolist() == one


@pytest.mark.parametrize(("after_b", "merged"), [([40, 60], True), ([35, 65], False)])
def test_two_nodes_merge_below_the_threshold(after_b, merged):
    counts = np.array([[[100, 0], [0, 100]], [[50, 50], after_b]], float)  # the threshold is 0.141
    built = tree.from_shares(counts)
    assert built.child[0, 0].tolist() == [0, int(not merged)]
    assert built.counts[1, 0].tolist() == ([90, 110] if merged else [50, 50])


def test_the_most_alike_merge_first_and_width_is_bounded():
    futures = np.array([[0, 100, b, 100 - b] for b in (10, 50, 0, 22, 90, 30)], float)
    futures[2] = 0
    for width, expected in ((8, [0, 1, -1, 2, 3, 2]), (2, [0, 0, -1, 0, 1, 0])):
        target = np.zeros(6, np.int64)
        tree.merge(futures.copy(), 1.0, width, target, np.zeros((6, 6)))
        assert target.tolist() == expected


def log_probability(built, alleles):
    node, total = 0, 0.0
    for snp, allele in enumerate(alleles):
        node, total = built.child[snp, node, allele], total + built.log_probability[snp, node, allele]
    return total


def test_the_grown_tree_remembers_past_a_shared_allele():
    built = tree.from_haplotypes(np.array([[2, 2, 2], [3, 2, 3]] * 20, np.uint8))
    assert log_probability(built, [1, 0, 1]) > -0.75 and log_probability(built, [1, 0, 0]) < -5


def test_a_sample_does_not_vote_for_itself():
    haplotypes = np.array([[2, 2]] * 20 + [[2, 3], [2, 0]], np.uint8)
    left = tree.without(tree.from_haplotypes(haplotypes), haplotypes[-2:])
    expected = log_probability(tree.from_haplotypes(haplotypes[:-2]), [0, 1])
    assert log_probability(left, [0, 1]) == pytest.approx(expected, abs=1e-4)


def path_scores(paths, densities, built, polymorphic, transitions, normal):
    total = densities[DENSITY_ROW[paths], np.arange(paths.shape[1])].sum(1, dtype=float)
    for haplotype in np.divmod(paths, 6)[:normal]:
        node, copies, snp = np.zeros(len(paths), int), 1, 0
        for at, state in enumerate(haplotype.T):
            total, copies = total + transitions[at, copies, state // 2], state // 2
            if polymorphic[at]:
                total += built.log_probability[snp, node, state % 2]
                node, snp = built.child[snp, node, state % 2], snp + 1
            else:
                total[state % 2 == 1] = -np.inf
    return total if normal == 2 else np.where((paths % 6).any(1), -np.inf, total)


@pytest.mark.parametrize("seed", range(12))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    normal, polymorphic = 1 + (seed % 3 > 0), np.array([True, seed % 2 == 0, True])
    shape = (polymorphic.sum(), tree.WIDTH, 2)
    built = tree.Tree.of(rng.integers(0, 9, shape), rng.integers(0, tree.WIDTH, shape).astype(np.uint8))
    densities = rng.normal(0, 4, (12, 3)).astype(np.float32)
    transitions = copy_transitions(10 ** rng.uniform(5, 8, 3))
    model = densities, built, polymorphic, transitions, normal
    found = decode(*model, np.ones(3, bool), (np.inf, np.inf))
    best = path_scores(np.indices((36,) * 3).reshape(3, -1).T, *model).max()
    assert path_scores(found[None], *model)[0] == pytest.approx(best, abs=1e-4)


def test_suspect_markers_are_those_in_a_strong_run():
    evidence = np.random.default_rng(0).normal(-1, 4, 60).astype(np.float32)
    expected, suspect = np.zeros((2, 60), bool)
    for first, last in product(range(61), repeat=2):
        expected[first:last] |= evidence[first:last].sum() > LEAST_EVIDENCE
    _mark_runs(evidence, suspect)
    assert suspect.tolist() == expected.tolist() and 0 < suspect.sum() < 60


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("....", []),
        (".+.-.", []),
        ("++..++", [[0, 6]]),
        ("++...++", [[0, 2], [5, 7]]),
        ("++.--", [[0, 2], [3, 5]]),
        ("--+--.-", [[0, 5]]),
    ],
)
def test_singles_go_and_short_gaps_are_bridged(text, expected):
    assert filters.regions(np.array(["-.+".index(each) - 1 for each in text])).tolist() == expected


@pytest.mark.parametrize(
    ("size", "shaded", "kept"), [(3, 0, True), (3, 1, False), (10, 8, True), (10, 9, False)]
)
def test_shaded_region(size, shaded, kept):
    assert filters.outside_shade(np.array([[0, size]]), np.arange(size) < shaded).tolist() == [kept]


def test_states_follow_the_filters():
    states = states_of("A+ B", "B+ B", "A B", "A+ A", "A+ B", "A B", "A- B")
    change = TOTAL[states] - 2
    expected = states_of("A+ B", "B+ B", "A+ B", "A+ A", "A+ B", "A B", "B B")
    assert filters.restate(states, change, filters.regions(change), 2).tolist() == expected.tolist()


def test_the_grid_passes_through_the_genotypes():
    genotypes = np.array([[9, 5, 1], [2, 5, 8], [1] * 3, [1] * 3, [0] * 3], float)[..., None]
    assert published.extend(genotypes)[:2, :, 0].T.tolist() == [[1 + 4 * a, 2 + 3 * b] for a, b in MODELS]


@pytest.mark.parametrize(("spread", "error"), [(0, 0.1), (1, 0.5)])
def test_shrinkage_follows_how_much_markers_differ(spread, error):
    rng = np.random.default_rng(0)
    truth = 3 + rng.normal(0, spread, 4000)
    values = truth + rng.normal(0, 1, (4, 4000))
    shrunk = default.shrink(np.full(4000, 4), values.sum(0), (values**2).sum(0))
    assert np.sqrt(np.mean((shrunk - truth) ** 2)) < error * 0.95


def test_allele_copies_use_the_larger_step():
    centres = np.array([[9, 5, 2], [1, 3, 6]], float)[..., None]
    assert allele_copies(np.array([[5.0, 11], [3, 1.5]]), centres).tolist() == [[1, 2.5], [1, 0.5]]


def test_haplotype_copies():
    states = states_of("B A+", "A- A", "A A", "B+ B")
    alleles = np.array([[2.2, 0.9, 2.2, 0], [0.9, 0, 0, 3.3]])
    copies = haplotype_copies(alleles, states, COPIES[:, states], 2)
    assert not_negative(copies) == pytest.approx(np.array([[0.9, 0, 1.1, 2.3], [2.2, 0.9, 1.1, 1]]))
