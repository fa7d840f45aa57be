"""The kernels that place ends and judge sites, each beside a slow, obvious twin."""

import numpy as np
import pytest
from scipy import stats

from seqcna.model import Bins, Depth, Region
from seqcna.normalise.depth import polymorphisms as sites
from seqcna.stats.depth import ends
from seqcna.support.numeric import median


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def depth_with_loss(rng):
    expected = rng.uniform(5, 30, 60) * (rng.random(60) > 0.15)
    ratios = np.where((np.arange(60) >= 20) & (np.arange(60) < 40), 0.5, 1)
    return Depth(Bins(Region("1", 0, 6000), 100), rng.poisson(expected * ratios).astype(float), expected)


def test_the_best_run_beats_every_other(rng):
    depth = depth_with_loss(rng)
    ratio = depth.observed[22:36].sum() / depth.expected[22:36].sum()
    scores = ends.bin_scores(depth, 0, 60, ratio) - ends.MASKED_COST * (depth.expected == 0)
    best = max(scores[first:last].sum() for last in range(61) for first in range(last))
    assert scores[slice(*ends._best_run(depth.observed, depth.expected, 22, 36))].sum() == pytest.approx(best)


def test_an_end_is_the_median_of_its_posterior(rng):
    depth = depth_with_loss(rng)
    places = [at for at in range(30, 56) if at == 30 or depth.expected[at - 1]]
    weights = np.exp([ends.bin_scores(depth, 30, at, 0.5).sum() / 2 for at in places])
    found = ends.end_toward(depth, 30, 55, 0.5, 1, 2)
    assert found.best == places[np.searchsorted(np.cumsum(weights), weights.sum() / 2)]
    assert found.log_choices == pytest.approx(np.log(weights.sum() / weights.max()))
    assert found.low <= found.best <= found.high


def readings(people, rng):
    expected, normal = rng.uniform(5, 500, people), rng.integers(1, 3, people)
    observed = rng.poisson(expected * rng.choice([0, 0.5, 1, 2], people))
    return sites.Readings(
        observed, expected, rng.uniform(0, 0.02, people), normal, rng.integers(-1, 2, people)
    )


def slow_likelihoods(site, level, stray):
    observed, expected, noise, normal, junction = (values[:, None] for values in site)
    mean = level * np.maximum(sites.COPIES / normal, stray + (1 - stray) * sites.COPIES / normal)
    variance = (mean + 0.5 / expected) / expected + (noise + sites.LEAST_SD**2) * mean**2 + sites.EMPTY_SD**2
    agrees = (junction == 0) | (np.sign(sites.COPIES - normal) == junction)
    student = stats.t.pdf(observed / expected, 6, mean, np.sqrt(variance)) * 0.38 / stats.t.pdf(0, 6)
    return student * np.where(agrees, 1, sites.AGAINST_JUNCTION)


def test_likelihoods_are_students(rng):
    site = readings(8, rng)
    assert sites.likelihoods(site, np.array(0.8), 0.12) == pytest.approx(slow_likelihoods(site, 0.8, 0.12))


def test_the_fit_of_many_people_is_the_sum_of_their_logs(rng):
    site, shares = readings(70, rng), sites._shares_up_to(2)
    found = sites._log_fits(np.column_stack(site).astype(float), np.full(70, 1e-9), shares)
    for stray, level in ((0, 0), (1, 75), (2, 150)):
        each = slow_likelihoods(site, sites.LEVELS[level], sites.STRAYS[stray])
        chances = np.einsum("pc,prc->pr", each, shares[site.normal_copies]) + 1e-9
        assert found[stray, :, level] == pytest.approx(np.log(chances).sum(axis=0))


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_the_median_is_numpys(size, rng):
    values = rng.normal(size=size)
    assert median(values) == np.median(values)
    assert np.isnan(median(np.r_[values, np.nan]))
