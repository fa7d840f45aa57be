import numpy as np
import pytest

from seqcna.detectors.depth.published import (
    Comparison,
    PublishedParameters,
    agreed,
    filtered,
    segment_comparison,
)
from seqcna.model import Mask, Region, Segment

PARAMETERS = PublishedParameters()
REGION = Region("1", 50_000, 250_000)


def comparison(log2, around=0.0):
    """With `log2` from 150 to 160 kb."""
    fine = np.random.default_rng(0).normal(around, 0.02, 2000)
    fine[1000:1100] += log2 - around
    return Comparison("a", REGION, fine.reshape(-1, 10).mean(axis=1), 1000, fine, 100)


def row(start, end, kind="loss", log2=-1.0, **fields):
    return Segment("a", "1", start, end, kind, log2=log2, **fields)


@pytest.mark.parametrize(("log2", "kinds"), [(0.34, ["gain"]), (-0.34, ["loss"]), (0.3, []), (-0.3, [])])
def test_the_cut_is_a_ratio_of_1_25_either_way(log2, kinds):
    found = [each for each in segment_comparison(comparison(log2), PARAMETERS) if each.type != "neutral"]
    assert [(each.start, each.end, each.type) for each in found] == [(150_000, 160_000, k) for k in kinds]


def test_a_segment_spans_masked_bins():
    data = comparison(-1)
    data.coarse[[3, 104, 105]] = np.nan
    (loss,) = (each for each in segment_comparison(data, PARAMETERS) if each.type == "loss")
    assert (loss.start, loss.end, loss.n_markers) == (150_000, 160_000, 8)


@pytest.mark.parametrize(
    ("hole", "reason"), [((140_000, 143_000), ""), ((140_000, 143_001), "mappability"), ((0, 140_000), "")]
)
def test_nine_tenths_of_three_widths_must_be_mappable(hole, reason):
    mappable = ~Mask.from_arrays("1", *hole)
    assert filtered(row(150_000, 160_000), comparison(-1), mappable, 10**6, PARAMETERS).filter == reason


@pytest.mark.parametrize(("around", "reason"), [(0, ""), (-0.8, "median_filter"), (-2, "median_filter")])
def test_a_loss_must_lie_below_its_surroundings(around, reason):
    result = filtered(row(150_000, 160_000), comparison(-1, around), Mask.everything(), 10**6, PARAMETERS)
    assert result.filter == reason
    assert result.adjusted_log2 == pytest.approx(-1 - around, abs=0.03)


def test_only_what_every_control_finds_is_kept():
    first = [row(0, 10), row(20, 30), row(40, 50), row(60, 70), row(80, 90)]
    second = [row(2, 12, log2=-0.5), row(20, 30, "gain"), row(40, 50, filter="mappability"), row(70, 80)]
    calls, dropped = agreed([first, second])
    assert [(call.start, call.end, call.log2) for call in calls] == [(2, 10, -0.75)]
    assert {each.start for each in dropped} == {20, 40, 60, 70, 80}
    assert {each.filter for each in dropped} == {"controls_disagree", "mappability"}
    assert agreed([first, []])[0] == []
