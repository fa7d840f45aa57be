import numpy as np
import pytest

from seqcna.detectors.depth.calls import DepthParameters, Setting, describe
from seqcna.model import Bins, Counts, Depth, Genome, Region
from seqcna.stats.depth.search import search
from tests.model.sums import bins_of_targets

GRID = Bins(Region("1", 200, 1150), 100)
LISTED = bins_of_targets("1", np.column_stack([GRID.starts, np.minimum(GRID.starts + 100, 1150)]))


def outline(bins):
    boundaries = range(len(bins) + 1)
    return bins.region, bins.starts.tolist(), [(bins.start_at(at), bins.end_at(at)) for at in boundaries]


@pytest.mark.parametrize(
    "change", [lambda bins: bins, lambda bins: bins.coarser(3), lambda bins: bins.part(2, 7)]
)
def test_a_grid_is_like_the_list_of_its_bins(change):
    assert outline(change(GRID)) == outline(change(LISTED))
    assert all(change(GRID).boundary(at) == change(LISTED).boundary(at) for at in range(7, 1000, 20))


def test_overlapping_targets_are_refused():
    with pytest.raises(ValueError, match="disjoint"):
        bins_of_targets("1", np.array([[0, 100], [90, 200]]))


def test_a_target_that_was_not_read_is_no_zero():
    values = np.array([1, 2, 0, 0, np.nan, 6, 7], np.float32)
    counts = Counts("a", Genome({"1": 1000}), {"1": values}, unit="reads")
    targets = bins_of_targets("chr1", np.array([[20, 150], [200, 400], [410, 520], [600, 700], [800, 900]]))
    ((bins, sums),) = counts.along([targets])
    assert sums.tolist() == [3, 0, 0, 7, 0]
    assert bins.is_read.tolist() == [True, True, False, True, False]
    assert bins.coarser(2).is_read.tolist() == [True, True, False]


def test_a_call_on_targets_runs_from_its_first_target_to_its_last():
    starts = np.arange(3000) * 5000
    expected = np.full(starts.size, 400, np.float32)
    ratio = np.where((starts >= 1_000_000) & (starts < 1_050_000), 0.5, 1)
    observed = np.random.default_rng(0).poisson(expected * ratio).astype(np.float32)
    (findings,), _ = search(
        [Depth(bins_of_targets("1", np.column_stack([starts, starts + 150])), observed, expected)], True, 1
    )
    setting = Setting("a", np.full(starts.size, 2), DepthParameters(), 0.05, 0)
    calls = [row for row in describe(findings, setting) if not row.filter]
    assert [(row.start, row.end, row.type) for row in calls] == [(1_000_000, 1_045_150, "loss")]
