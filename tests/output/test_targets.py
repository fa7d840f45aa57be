from dataclasses import replace

import numpy as np
import pytest

from tests.output.panels import LOST, NOISE, SKIPPED, panel, target_spans
from tests.output.test_evidence import stored

SPANS = target_spans(70)


def test_targets_come_back_from_their_file(tmp_path):
    result = panel(off_target=True, name="é\t{}\n{}".format)
    evidence = stored(result, tmp_path).evidence
    window = evidence.with_targets("1", *SPANS[LOST], 12)
    assert window == (SPANS[LOST - 12, 0], SPANS[LOST + 12, 1])
    view = evidence.depth("1", *window)
    np.testing.assert_equal(view, result.evidence.depth("chr1", *window))
    ends, on_target, error, names = view.targets
    np.testing.assert_equal(np.column_stack([view.starts, ends])[on_target], SPANS[LOST - 12 : LOST + 13])
    lost, skipped = np.flatnonzero(on_target)[[12, 12 + SKIPPED - LOST]]
    assert (view.case[lost], view.log2[lost], names[lost]) == (0.5, -1, "é\t1\n10")
    assert np.flatnonzero(np.isnan(view.case)).tolist() == [skipped]
    assert error[lost] == pytest.approx(NOISE, rel=0.025)
    assert error[~on_target] == pytest.approx(4 * NOISE, rel=0.025)


def test_a_view_holds_only_the_targets_that_it_overlaps():
    evidence = panel().evidence
    assert evidence.depth("chr1", SPANS[3, 1], SPANS[4, 0]) is None
    assert evidence.depth("chr1", SPANS[3, 1] - 1, SPANS[4, 0] + 1).starts.tolist() == SPANS[3:5, 0].tolist()
    assert evidence.with_targets("chr1", *SPANS[1], 100) == (SPANS[0, 0], SPANS[-1, 1])


def test_a_tumours_level_scales_depth_and_error_alike():
    view = replace(panel().evidence, level=-1.0).depth("chr1", *SPANS[LOST])
    assert (view.case[0], view.targets.error[0]) == pytest.approx((1, 2 * NOISE), rel=0.025)
