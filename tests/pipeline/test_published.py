import pytest

import seqcna
from benchmarks.simulated_counts import Planted, World
from tests.pipeline.samples import CASE, EVENTS, NORMALS, WORLD, assert_planted


def published(case, normals=NORMALS, **options):
    return seqcna.call(case, normals, method="published", **options)


def test_copy_numbers_do_not_depend_on_the_depth():
    calls = published(WORLD.sample("deep", EVENTS, depth=90)).calls
    assert_planted(calls)
    assert [call.copy_number for call in calls] == pytest.approx([1, 3], abs=0.35)


def test_a_normal_sample_is_quiet():
    assert not published(WORLD.sample("healthy"), mask=WORLD.mask()).calls


def test_one_controls_own_loss_is_no_gain():
    carrier = WORLD.sample("carrier", [Planted("chr1", 400_000, 420_000, 0.5)])
    result = published(CASE, [carrier, NORMALS[0]])
    assert_planted(result.calls)
    assert ("gain", "controls_disagree") in {(row.type, row.filter) for row in result.rejected}


def test_two_empty_bins_are_a_loss():
    events = [Planted("chr1", 300_000, 302_000, 0)]
    calls = published(WORLD.sample("empty", events)).calls
    assert_planted(calls, events)
    assert 0 <= calls[0].copy_number < 0.25


def test_the_flank_filter_erases_a_whole_chromosome():
    result = published(WORLD.sample("monosomy", [Planted("chr2", 0, 400_000, 0.5)]))
    assert not result.calls
    assert {row.filter for row in result.rejected if row.chrom == "chr2"} == {"median_filter"}


def test_a_masked_flank_drops_the_candidate():
    result = published(CASE, mask=~seqcna.Mask.from_arrays("1", 188_000, 198_000))
    assert_planted(result.calls, EVENTS[1:])
    assert "mappability" in {row.filter for row in result.rejected}


@pytest.mark.parametrize("male", [False, True])
def test_controls_of_the_other_sex(male):
    world = World.random({"chr1": 900_000, "chrX": 200_000, "chrY": 100_000}, repeat_share=0.002)
    controls = [world.sample(name, male=not male) for name in "ab"]
    result = published(world.sample("case", male=male), controls)
    assert not result.calls
    assert result.qc["case"]["sex"] == ("male" if male else "female")


def test_copy_numbers_on_x_allow_for_the_controls_sex():
    world = World.random({"chr1": 2_000_000, "chrX": 200_000, "chrY": 50_000}, repeat_share=0.002)
    case = world.sample("case", [Planted("chrX", 90_000, 110_000, 2)])
    (call,) = published(case, [world.sample(name, male=True) for name in "ab"]).calls
    assert call.copy_number == pytest.approx(4, abs=0.5)


def test_a_mask_without_a_whole_bin_is_refused():
    with pytest.raises(seqcna.InputError, match="wholly mappable"):
        published(
            CASE, mask=seqcna.Mask.from_intervals(("1", at, at + 900) for at in range(0, 600_000, 1000))
        )
