from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import nbinom

from seqcna.model import Bins, Depth, Region
from seqcna.stats.depth.confirm import confirmed
from seqcna.stats.depth.ends import End
from seqcna.stats.depth.junctions import Junction
from seqcna.stats.depth.noise import fit_noise, log_likelihood_ratio, z_score
from seqcna.stats.depth.scan import STEPS, best_windows
from seqcna.stats.depth.search import search
from seqcna.support.numeric import prefix_sums


def simulated(rng, bins, events=(), mean=15.0, scatter=0.0):
    rate = np.full(bins, mean) * np.repeat(1 + scatter * rng.standard_normal(bins // 8), 8)
    for start, end, ratio in events:
        rate[start:end] *= ratio
    observed = rng.poisson(rate).astype(np.float32)
    return Depth(Bins(Region("1", 0, bins * 100), 100), observed, np.full(bins, mean, np.float32))


def slow_windows(observed, expected, width, variance, threshold):
    last = observed.size - width
    starts = sorted({*range(0, last, max(width // STEPS, 1)), last})
    scores = [
        abs(z_score(observed[at : at + width].sum(), expected[at : at + width].sum(), variance))
        for at in starts
    ]
    padded = [0, *scores, 0]
    return [
        (at, z)
        for at, left, z, right in zip(starts, padded, scores, padded[2:], strict=False)
        if left < z >= max(right, threshold)
    ]


@pytest.mark.parametrize("seed", range(30))
def test_the_window_kernel_matches_its_twin(seed):
    rng = np.random.default_rng(seed)
    expected = rng.uniform(0.5, 30, rng.integers(40, 300))
    observed = rng.poisson(expected * np.repeat(rng.choice([0, 0.5, 1, 1, 2], 30), 10)[: expected.size]) * 1.0
    arguments = int(rng.integers(1, 40)), rng.choice([0, 0.01]), 2.0
    fast = best_windows(prefix_sums(observed), prefix_sums(expected), *arguments)
    np.testing.assert_allclose(fast, slow_windows(observed, expected, *arguments), rtol=1e-5)


def test_the_likelihood_is_negative_binomial():
    def log_mass(mean):
        return nbinom.logpmf(70, 50, 50 / (50 + mean))

    assert log_likelihood_ratio(70, 100, 1 / 50, 0.6) == pytest.approx(log_mass(60) - log_mass(100))


@pytest.mark.parametrize("estimator", ["contrast", "median", "mean"])
def test_overdispersion_is_measured_at_each_width(estimator):
    noise = fit_noise([simulated(np.random.default_rng(1), 400_000, scatter=0.1)], 64, estimator)
    assert noise.at(np.array([8, 64])) == pytest.approx([0.01, 0.01 / 8], rel=0.25)


def test_intervals_of_ends_cover_the_truth():
    events = [(start, start + 40, (0.5, 1.5)[start // 1000 % 2]) for start in range(500, 200_000, 1000)]
    (findings,), _ = search([simulated(np.random.default_rng(2), 200_000, events)], True, 1)
    found = [event for event in findings.small if event.log_odds > 2]
    assert len(found) == len(events)
    covered = [
        event.first.low <= start <= event.first.high for event, (start, *_) in zip(found, events, strict=True)
    ]
    assert np.mean(covered) > 0.92
    assert np.median([event.first.high - event.first.low for event in found]) <= 8


def test_junctions_confirm_only_what_depth_agrees_with():
    events = [(1000, 1010, 0.8), (5000, 5100, 0.5), (9000, 9100, 0.5)]
    (findings,), noise = search([simulated(np.random.default_rng(3), 40_000, events)], True, 1)
    assert [event.start // 1000 for event in findings.small if event.log_odds > 2] == pytest.approx(
        [5, 9], abs=1
    )

    def junction(start, end, kind):
        return Junction(start, end, kind, 6, True, start, start, end, end)

    right = [junction(100_012, 101_020, "loss"), junction(500_033, 509_970, "loss")]
    wrong = [
        junction(2_000_000, 2_003_000, "loss"),
        junction(900_000, 910_000, "gain"),
        junction(900_000, 925_000, "loss"),
    ]
    after = [event for event in confirmed(findings, right + wrong, noise, 350).small if event.log_odds > 2]
    assert [event.junction for event in sorted(after, key=lambda event: event.start)] == [*right, None]


def test_a_part_of_a_confirmed_event_is_no_second_call():
    depth = simulated(np.random.default_rng(4), 40_000, [(1000, 1300, 1.3)])
    (findings,), noise = search([depth], True, 1)
    (whole,) = (event for event in findings.small if event.log_odds > 2)
    parts = [
        replace(whole, first=End.exactly(start), last=End.exactly(end), width=end - start)
        for start, end in ((1000, 1280), (1280, 1300))
    ]
    junction = Junction(100_000, 130_000, "gain", 6, True, 100_000, 100_000, 130_000, 130_000)
    after = confirmed(replace(findings, small=parts), [junction], noise, 350).small
    assert [event.span for event in after if event.log_odds > 0] == [(1000, 1300)]
