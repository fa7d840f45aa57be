"""The kernels of the statistics on targets, each beside a slow, obvious twin."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats

from seqcna.stats.targets import clusters, prior
from seqcna.stats.targets.regression import fit_mixture
from seqcna.stats.targets.scan import Contig, Known, find_events
from seqcna.stats.targets.scatter import (
    MOST_SQUARE,
    NO_SCORE,
    SCORE_STEP,
    Trend,
    fit_tails,
    fit_trend,
    own_factors,
    summed_squares,
)
from seqcna.stats.targets.signal import TargetSignal

TREND = Trend(1.0, 0.002)


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


def counts(expected, trend, rng):
    return trend.counting * rng.poisson(
        expected * rng.gamma(1 / trend.excess, trend.excess, expected.size) / trend.counting
    )


def test_log_ratios_are_those_of_students_distribution(rng):
    expected = rng.uniform(5, 900, 30)
    scales = rng.uniform(0.5, 3, 30)
    ratios = np.array([0.02, 0.5, 1, 1.5, 9])
    observed = rng.poisson(expected * rng.choice(ratios, 30))
    trend = Trend(rng.uniform(0.5, 4), rng.uniform(1e-4, 0.05))

    def density(ratio):
        return stats.t.logpdf(trend.scores(observed * 1.0, ratio * expected) / scales, 7)

    found = TargetSignal(observed, expected, scales, trend, 7.0).log_ratios(ratios)
    assert found == pytest.approx(np.array([density(ratio) - density(1) for ratio in ratios]), abs=1e-3)


def test_summed_squares_leave_out_missing_scores_and_the_lean_of_the_case(rng):
    scores, links = rng.integers(-127, 128, (6, 40)).astype(np.int8), rng.uniform(0, 0.4, (6, 6))
    scores[rng.random(scores.shape) < 0.2] = NO_SCORE
    weights, left_out = np.float32([0, 0, 1, 0.5, 0.2, 1]), np.array([0, 1])
    own = np.where(scores == NO_SCORE, np.nan, scores * SCORE_STEP)
    alone = (own + links[:, :2] @ np.nan_to_num(own[:2])) ** 2 / (1 - (links[:, :2] ** 2).sum(axis=1))[
        :, None
    ]
    squares, people = summed_squares(scores, weights, left_out, links)
    assert squares == pytest.approx(weights @ np.nan_to_num(np.minimum(alone, MOST_SQUARE)), rel=1e-4)
    assert people == pytest.approx(weights @ np.isfinite(own), rel=1e-5)


@pytest.mark.parametrize("trend", [Trend(1, 0.01), Trend(4, 0.003)])
def test_the_trend_is_recovered_and_gives_scores_of_unit_variance(trend, rng):
    expected = np.exp(rng.uniform(np.log(40), np.log(3000), 20_000))
    observed = counts(expected, trend, rng) * 1.0
    fitted = fit_trend(np.log((observed + 0.5) / (expected + 0.5)), expected, 1)
    assert fitted == pytest.approx(trend, rel=0.2)
    assert fitted.scores(observed, expected).std() == pytest.approx(1, abs=0.05)


def test_tails_tell_targets_that_differ_and_heavy_tails_from_plain_noise(rng):
    def fitted(scales, draw):
        others = scales * rng.normal(size=(30, scales.size))
        return fit_tails(scales * draw, (others**2).sum(axis=0), np.full(scales.size, 30.0))

    plain = fitted(np.ones(20_000), rng.normal(size=20_000))
    rough = fitted(np.sqrt(4 / rng.chisquare(4, 20_000)), rng.standard_t(4, 20_000))
    assert plain.prior_normals >= 32 and plain.degrees >= 14
    assert rough.prior_normals <= 8 and rough.degrees <= 5


def test_a_wild_target_is_not_drawn_to_the_usual_variance():
    calm, wild = own_factors(np.array([15.0, 200]), np.array([10.0, 10]), 64)
    assert calm < 1.2 and wild > 15


def test_span_weights_are_the_integral_of_the_density_of_lengths():
    spans = np.array([[0, 100], [40_000, 40_200], [70_000, 70_300], [95_000, 95_100]])
    gaps, typical = prior.gaps(spans), prior.TYPICAL_LENGTH
    integral, _ = integrate.dblquad(
        lambda end, start: (end - start + typical) ** -2.0, 100, 40_000, 70_300, 95_000
    )
    assert np.exp(prior.log_span_weights(spans, gaps, np.array(1), np.array(3))) == pytest.approx(integral)


@pytest.mark.parametrize("normal", [1, 2])
def test_the_chances_of_ratios_add_up(normal):
    unchanged, losses = prior.ratio_chances(normal, -1, 1, 0.001, 10)
    gains = prior.ratio_chances(normal, 1, 1, 0.001, 10)[1]
    assert unchanged.sum() == pytest.approx(1)
    assert losses.sum() + gains.sum() == pytest.approx(1, abs=0.02)


def test_the_mixture_follows_the_normals_that_resemble_the_case_and_not_its_event(rng):
    pattern, noise = rng.normal(0, 0.3, 3000), rng.normal(0, 0.05, (13, 3000))
    own, *normals = (np.outer([1] * 5 + [-1] * 8, pattern) + noise).astype(np.float32)
    own[1000:1400] -= 0.7
    found = fit_mixture(
        own, np.array(normals), np.ones((1, 3000), np.float32), np.full(3000, 400, np.float32)
    )
    assert found.shares.sum() == pytest.approx(1, abs=1e-4)
    assert found.shares[:4].sum() == pytest.approx(1, abs=0.03)
    assert found.likeness[:4].min() > 10 * found.likeness[4:].max()
    assert np.median((own - found.shares @ normals - found.slopes)[1000:1400]) == pytest.approx(
        -0.7, abs=0.02
    )


def site(copies, sd, rng, batches=None):
    """The readings, if each person is predicted from the others of the same batch."""
    batches = np.zeros(copies.size) if batches is None else batches
    shares = (batches[:, None] == batches) - np.eye(copies.size)
    shares /= shares.sum(axis=1, keepdims=True)
    logs = np.log(np.maximum(copies / 2, 0.01)) + rng.normal(0, sd, copies.size) + 0.05 * batches
    logs -= np.median(logs[copies > 0])
    variances, normal = np.full(copies.size, sd**2), np.full(copies.size, 2)
    return clusters.Readings(logs, logs - shares @ logs, variances, shares, normal, copies == 0, 1)


def test_the_search_of_copies_comes_near_the_best_of_all_whole_choices(rng):
    readings = site(rng.integers(1, 4, 5), 0.06, rng)

    def score(copies):
        changes = np.log(copies / 2)
        left = readings.residuals + readings.shares @ changes - changes
        prior = clusters._log_prior(copies, readings.normal) + clusters._log_anchoring(readings, copies)
        return clusters._log_fit(readings, left, copies) + prior

    best = max(map(score, np.array(list(itertools.product(range(1, 7), repeat=5)), float)))
    assert score(clusters._best_copies(readings)[0]) > best - 2


@pytest.mark.parametrize("copies", [1.4, 10, 40])
def test_a_mosaic_or_an_amplification_is_its_carriers_alone(copies, rng):
    changes = clusters.find_clusters(site(np.r_[copies, np.full(15, 2)], 0.02, rng)).changes
    assert changes[0] + 2 == pytest.approx(copies, rel=0.1) and not changes[1:].any()


@pytest.mark.parametrize("frequency", [0.05, 0.3, 0.7])
def test_common_deletions_keep_their_absolute_copies(frequency, rng):
    copies = np.r_[1, rng.binomial(2, 1 - frequency, 60)]
    assert (clusters.find_clusters(site(copies, 0.05, rng)).changes == copies - 2).all()


def test_a_deletion_that_most_of_one_batch_has_is_found(rng):
    batches = np.repeat([0, 1], 30)
    copies = 2 - (rng.random(60) < np.where(batches, 0.8, 0.1))
    assert (clusters.find_clusters(site(copies, 0.04, rng, batches)).changes == copies - 2).all()


def test_a_target_that_one_kit_lacks_and_a_noisy_one_are_no_variants(rng):
    batches = np.repeat([0, 1], 20)
    assert clusters.find_clusters(site(2 * batches, 0.05, rng, batches)) is None
    noisy = site(np.full(40, 2), 0.15, rng)
    assert clusters.find_clusters(noisy._replace(variances=noisy.variances / 9)) is None


def contig(ratios, rng, starts=None, depth=300):
    expected = np.full(ratios.size, float(depth))
    starts = np.arange(ratios.size) * 5000 if starts is None else starts
    signal = TargetSignal(counts(expected * ratios, TREND, rng), expected, np.ones(ratios.size), TREND, 20.0)
    return Contig(
        signal,
        np.column_stack([starts, starts + 200]),
        np.full(ratios.size, 2),
        np.log(1e-4),
        lambda *_: 1e-4,
    )


def called(events):
    return [event.span for event in events if event.log_odds > 0]


def test_plain_noise_gives_no_call(rng):
    assert not called(find_events(contig(np.ones(20_000), rng), []))


def test_events_keep_their_ends_and_an_empty_part_stands_apart(rng):
    ratios = np.ones(500)
    ratios[50], ratios[100:130], ratios[200:220], ratios[205:210] = 0.5, 1.5, 0.5, 0
    found = find_events(contig(ratios, rng, depth=1000), [])
    assert called(found) == [(50, 51), (100, 130), (200, 205), (205, 210), (210, 220)]


def test_one_low_target_does_not_carry_a_call_to_the_next_gene(rng):
    ratios, starts = np.ones(60), np.arange(60) * 5000 + (np.arange(60) >= 30) * 30_000_000
    ratios[25:30], ratios[30] = 0.5, 0.72
    assert called(find_events(contig(ratios, rng, starts, depth=5000), []))[0] == (25, 30)


def test_a_known_site_needs_less_depth_and_does_not_displace_a_longer_event(rng):
    ratios = np.ones(200)
    ratios[20], ratios[100:110] = 0.5, 0.5
    shallow = contig(ratios, rng, depth=60)
    shallow.signal.observed[20] = 30
    found = find_events(shallow, [Known(20, 21, -1, 0), Known(104, 105, -1, 0)])
    assert (20, 21) not in called(find_events(shallow, []))
    assert called(found)[0] == (20, 21) and np.diff(called(found)[1]) >= 8
