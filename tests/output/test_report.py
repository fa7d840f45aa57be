"""The data in the report's pages."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from seqcna.model import Evidence, Genome, Region, Segment, Segments
from seqcna.model.evidence import DEPTH_LOG2
from seqcna.model.segments import TYPES
from seqcna.output.drawing import TYPE_COLOURS
from seqcna.output.report import builder
from seqcna.output.report.calls import FILTERS, unexplained
from seqcna.output.report.encoding import log2_series, series, to_json, wholes
from seqcna.output.report.measures import MEANINGS, USUAL
from seqcna.output.report.patches import Depths
from seqcna.output.report.signal import signal_data
from tests.output.reports import CONTIG, blocks, decode, decode_log2, decode_wholes, many_calls, sample, write


def test_a_series_keeps_values_to_half_a_step_and_gaps_as_gaps():
    values = np.array([-9, -1, 0.123, np.nan, 1, np.inf])
    np.testing.assert_allclose(decode(series(values, -1, 1)), values.clip(-1, 1), atol=1 / 254)


def test_every_type_of_call_has_a_colour():
    assert set(TYPE_COLOURS) == set(TYPES) - {"neutral"}


def test_log2_keeps_a_faint_mosaic_and_an_amplification():
    values = np.array([0, 0.03, -0.05, -1, 2.3, 6.6, np.nan])
    np.testing.assert_allclose(decode_log2(log2_series(values)), values, rtol=0.015, atol=0.008)


@pytest.mark.parametrize("scale", [10, 300, 60_000, 10**9])
def test_whole_numbers_come_back_exactly(scale):
    values = np.r_[np.random.default_rng(scale).integers(0, scale, 500), 254, 255, 65_535, -1, 2**32]
    np.testing.assert_equal(decode_wholes(wholes(values)), values)


def test_every_filter_and_usual_range_has_its_words():
    manual = (Path(__file__).parents[2] / "docs/output.md").read_text()
    table = manual[manual.index("## rejected.tsv") : manual.index("## VCF")]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) - {"filter"} == set(FILTERS)
    assert {name for ranges in USUAL.values() for name in ranges} <= set(MEANINGS)


def test_only_candidates_that_a_call_explains_are_left_out():
    call = Segment("a", "1", 0, 10_000, "loss", 1.7)
    same, piece = replace(call, type="imbalance"), replace(call, end=900, copy_number=1.6)
    others = [replace(piece, copy_number=0), replace(piece, copy_number=3), replace(call, chrom="2")]
    assert unexplained(Segments([same, piece, *others]), Segments([call])) == others


def test_stray_fragments_do_not_crowd_out_those_of_a_junction():
    stray = [[195_000 + 100 * index, 300_000 + 1000 * index, 0] for index in range(200)]
    rows = np.array(sorted([*stray, *([200_000, 210_000 + index, 1] for index in range(3))]), np.int32)
    evidence = sample().evidence
    evidence = replace(evidence, arrays={**evidence.arrays, "1/junctions": rows})
    (own,) = Depths(evidence, ["chr1"]).patch(Region("chr1", 190_000, 220_000), 1, True)["people"]
    assert own["junctions"]["rows"][:3] == [[200_000, 10_000 + index, 1] for index in range(3)]
    assert (own["junctions"]["supported"], own["junctions"]["are_all"]) == (3, False)


@pytest.mark.parametrize("factor", [1, 3, 7])
def test_joined_bins_have_the_ratio_of_their_sums(factor):
    random = np.random.default_rng(factor)
    case, normals = np.where(random.random(100) < 0.3, np.nan, random.normal(0, 1, (2, 100)))
    columns = {"case": DEPTH_LOG2.encode(case), "normals": DEPTH_LOG2.encode(normals), "first_bin": [5]}
    columns |= {"mappable": np.zeros(100, np.uint8)}
    evidence = Evidence({f"1/{name}": values for name, values in columns.items()}, 100)
    view = evidence.depth("1", 0, 20_000)
    (own,) = Depths(evidence, ["1"]).patch(Region("1", 0, 20_000), factor, False)["people"]
    expected = []
    for first in range(0, 100, factor):
        rows = [row for row in range(first, min(first + factor, 100)) if np.isfinite(case[row])]
        expected.append(np.log2(view.case[rows].sum() / view.normals[rows].sum()) if rows else np.nan)
    np.testing.assert_allclose(decode_log2(own["log2"]), expected, rtol=0.015, atol=0.008)
    assert (own["first"], own["step"], "junctions" in own) == (500, 100 * factor, False)


def test_the_whole_genome_is_as_fine_as_fits_and_calls_stay_finer():
    result, factors = sample(), []
    for budget in (200_000, 24_000, 14_000):
        data = signal_data(result.evidence, result.genome, result.calls.rows[:1], budget)
        (window, whole), markers = data["depth"], data["alleles"][-1]
        assert len(to_json(data)) < budget + 30
        assert (window["start"], window["end"], whole["start"], whole["end"]) == (195_000, 215_000, 0, 10**6)
        assert markers["chrom"] == CONTIG and window["factor"] <= min(whole["factor"], 2)
        factors.append(whole["factor"])
    assert 1 == factors[0] < factors[1] < factors[2]


def test_a_few_regions_of_a_long_contig_keep_their_finest_bins():
    depth = np.full(2_000_000, np.nan)
    depth[100:600] = depth[1_500_000:1_500_500] = 0
    columns = {name: DEPTH_LOG2.encode(depth) for name in ("case", "normals")}
    columns |= {
        "first_bin": [0],
        "mappable": np.zeros(depth.size, np.uint8),
        "junctions": np.zeros((0, 3), int),
    }
    evidence = Evidence({f"1/{name}": values for name, values in columns.items()}, 100)
    patches = signal_data(evidence, Genome({"1": 200_000_000}), [], 500_000)["depth"]
    assert [(patch["start"], patch["end"], patch["factor"]) for patch in patches] == [
        (0, 200_000, 1),
        (149_900_000, 150_200_000, 1),
        (0, 200_000_000, 40),
    ]


def test_a_shattered_assembly_keeps_its_page_small_and_its_calls_pictures(tmp_path):
    lengths = {f"s{number}": 50_000 - number for number in range(6000)}
    columns = {name: DEPTH_LOG2.encode(np.zeros(440)) for name in ("case", "normals")}
    columns |= {"first_bin": [0], "mappable": np.zeros(440, np.uint8), "junctions": np.zeros((0, 3), int)}
    arrays = {f"{chrom}/{name}": values for chrom in lengths for name, values in columns.items()}
    calls = Segments([Segment("case", "s5999", 1000, 3000, "loss")])
    result = replace(sample(), genome=Genome(lengths), calls=calls, log2=None, evidence=Evidence(arrays, 100))
    page = write(tmp_path, [result])
    assert page.stat().st_size < builder.BUDGET
    assert blocks(page)["sample-0"]["depth"][0]["chrom"] == "s5999"


def test_the_same_results_give_the_same_bytes(tmp_path):
    first, second = (write(tmp_path / name, [sample("a"), sample("b")]) for name in "12")
    assert first.read_bytes() == second.read_bytes()


def test_a_short_budget_drops_the_worst_calls_first(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "BUDGET", 400_000)
    result = sample(extra=many_calls(1000))
    page = write(tmp_path, [result])
    listed = blocks(page)["sample-0"]["calls"]["quality"]
    assert page.stat().st_size < 400_000 and 100 < len(listed) < 1003
    assert listed == pytest.approx(
        sorted((call.quality for call in result.calls), reverse=True)[: len(listed)]
    )


def test_samples_get_their_own_pages_only_beyond_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "BUDGET", 400_000)
    assert {"sample-0", "sample-1"} < set(blocks(write(tmp_path / "few", map(sample, "ab"))))
    assert not (tmp_path / "few/reports").exists()
    index = blocks(write(tmp_path, map(sample, "abcdef")))
    assert set(index) == {"report"}
    for summary in index["report"]["samples"]:
        assert blocks(tmp_path / summary["page"])["report"]["samples"][0]["sample"] == summary["sample"]
