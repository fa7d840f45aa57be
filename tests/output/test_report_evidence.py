"""What the report draws and says of a call or a place, in a browser."""

import re
from dataclasses import replace

import numpy as np
import pytest

from seqcna.model import Mask, Segment, Segments
from seqcna.model.evidence import DEPTH_LOG2, MISSING
from seqcna.normalise.evidence import with_parent
from seqcna.pipeline.result import within
from tests.output.annotated import FIRST, HEADING, HEADLINE, SECOND, with_depth
from tests.output.reports import CONTIG, sample, write


def test_a_place_without_a_call_says_what_could_be_seen(page, browser):
    browser.open(page, find="QUIET")
    assert browser.text("#gene") == "QUIET: normal · 2 copies · signal in 100% of it · detection limit 1.2 kb"
    assert browser.text(HEADLINE) == "No call here."
    assert re.search(r"median log2 .?0\.0\d where shaded · bins of 100 bp", browser.panels()[1])
    assert "--sample case --region chr1:490001-530000 " in browser.text("#evidence code")
    for query, words in {
        "1:700,500": "No call here, but 1 rejected candidate. 100% of its bins could be called.",
        "1:925,001-975,000": "No call here. 50% of its bins could be called.",
        "1:960k-970k": "No call here. No call was possible here, so it is not shown to be normal.",
        f"{CONTIG}:1,500": "No call here. It has no marker, so nothing can be said of it.",
        "1:200k-201k gain": "1 call here (loss), of which the filters hide 1. "
        "100% of its bins could be called.",
    }.items():
        browser.fill("#search", query)
        assert browser.text(HEADLINE) == words
    browser.fill("#search", "1:701k")
    assert (
        browser.text("#rejected") == "Rejected: loss at chr1:700,001-702,000, quality 4: too little evidence"
    )
    browser.fill("#search", "sry")
    assert browser.text("#evidence .content").startswith("SRY: not callable")


def test_zooming_and_the_genome_lead_anywhere(page, browser):
    browser.open(page, find="1:400,001-410,000")
    for title, region in {"Zoom out": "375001-435000", "Move right": "405001-465000"}.items():
        browser.act(f"[title='{title}']", "click()")
        assert f"chr1:{region} " in browser.text("#evidence code")
    browser.reload()
    assert "chr1:405001-465000 " in browser.text("#evidence code")
    browser.click_at("#overview canvas", 0.75)
    assert re.match(rf"{CONTIG}:4\d\d,\d+-4", browser.text(HEADING))


def test_a_moved_view_stays_with_its_call(page, browser):
    browser.open(page, type="loss")
    browser.act("[title='Zoom out']", "click()")
    moved = browser.text("#evidence code")
    browser.act("#calls th button", "click()")
    assert (browser.text(HEADING), browser.text("#evidence code")) == (f"500 bp loss at {SECOND}", moved)
    browser.fill("#length", "5")
    assert browser.text(HEADING) == f"10 kb loss at {FIRST}" and ":195001-215000 " in browser.text(
        "#evidence code"
    )


def test_a_page_says_what_a_negative_or_a_frequency_rests_on(tmp_path, browser):
    result = sample(detection_limit=1500)
    call = replace(result.calls[0], frequency=0.0, people=2)
    dropped = Segments([replace(call, filter="not_germline")])
    result = replace(result, calls=Segments([call]), rejected=dropped, segments=Segments(), log2=None)
    browser.open(write(tmp_path, [within(result, Mask.from_intervals([("1", 100_000, 600_000)]))]))
    assert browser.texts("#verdict dd")[2:4] == ["500 kb", "chr1:100,001-600,000"]
    assert "0 of 2" in browser.texts("#calls td") and browser.text(HEADLINE).endswith(
        "0 of 2 unrelated people"
    )
    assert not browser.texts("#rejected p, #evidence .links a")
    for query, is_short in {"1:500,001-501,000": True, "1:500,001-502,000": False}.items():
        browser.fill("#search", query)
        assert ("shorter than the detection limit of 1.5 kb" in browser.text(HEADLINE)) == is_short


def test_lines_of_baf_stay_where_their_markers_are(tmp_path, browser):
    result = sample()
    result.evidence.arrays[f"{CONTIG}/side"][np.r_[:400, 600:1000]] = 0
    browser.open(write(tmp_path, [result]))
    browser.run(
        "ends = []; Plot.prototype.band = (...band) => band[2] === 'white' && ends.push(band[0], band[1])"
    )
    browser.fill("#search", CONTIG)
    assert 400_000 <= browser.run("Math.min(...ends)") < browser.run("Math.max(...ends)") <= 600_000


def test_a_pile_up_inside_a_loss_does_not_make_it_a_gain(tmp_path, browser):
    result = with_depth(sample(), -1)
    result.evidence.arrays["1/case"][2040:2050] = DEPTH_LOG2.encode(np.full(10, 6))
    browser.open(write(tmp_path, [result]))
    assert median_levels(browser) == pytest.approx([-1], abs=0.02)


def test_no_command_is_offered_for_a_view_without_signal(page, browser):
    browser.open(page, find=f"{CONTIG}:1,500", view=f"{CONTIG}:1400-1600")
    assert browser.texts(".empty") and not browser.act("#evidence code", "checkVisibility()")


def median_levels(browser):
    return [float(level) for level in re.findall(r"median log2 (\S+) where", " ".join(browser.panels()))]


def test_a_high_gain_is_drawn_at_its_level_and_counts_claim_no_fragments(tmp_path, browser):
    browser.open(write(tmp_path, [with_depth(sample(), 2.3)]), find="1:1-1M")
    highest = "Math.max(...drawn.map((plot) => plot.yRange[1]))"
    browser.run("drawn = []; Plot.prototype.line = function () { drawn.push(this); }")
    browser.fill("#search", FIRST)
    assert median_levels(browser) == pytest.approx([2.3], abs=0.04)
    assert 2.3 < browser.run("drawn[0].yRange[1]") < 3 and browser.run(highest) > 2**2.3
    assert "fragment" not in " ".join(browser.panels())


def test_a_few_unmasked_bins_give_no_level_for_a_masked_place(tmp_path, browser):
    result = with_depth(sample(), -1)
    for name in ("1/case", "1/normals"):
        result.evidence.arrays[name][2003:2100] = MISSING
    browser.open(write(tmp_path, [result]))
    assert browser.panels()[1].startswith("case · little or no signal where shaded")


def test_parents_have_their_own_depth_junction_reads_and_scales(tmp_path, browser):
    across = [[200_000, 210_000, 0]]
    child = with_depth(sample(), -7, 6 * across)
    father, mother = with_depth(sample(), -1, 3 * across), with_depth(sample(), 0, [])
    evidence = with_parent(child.evidence, "father", "F", father.evidence)
    evidence = with_parent(evidence, "mother", "M", mother.evidence)
    browser.open(write(tmp_path, [replace(child, evidence=evidence)]), find="1")
    browser.run("drawn = []; Plot.prototype.line = function () { drawn.push(this); }")
    browser.act("#calls tbody tr", "click()")
    titles = browser.panels()[1:7]
    assert [title.split(" · ")[0] for title in titles[::2]] == ["case", "father: F", "mother: M"]
    assert [re.search(r"(\d+) fragment", title)[1] for title in titles[1::2]] == ["6", "3", "0"]
    assert median_levels(browser) == pytest.approx([-1, 0], abs=0.02) and "-4 or less" in titles[0]
    assert browser.run("drawn.slice(0, 3).map((plot) => plot.yRange[0])") == [-4.5, -1.25, -1.25]


@pytest.mark.parametrize(
    ("fields", "copies", "words"),
    [
        (
            {"type": "gain", "copy_number": 2.39, "cell_fraction": 0.4}
            | {"cell_fraction_low": 0.36, "cell_fraction_high": 0.44, "parent": "mother"},
            "3 in 40%",
            "3 copies in 40% of cells (95% interval 36% to 44%), a mean of 2.39 per cell · "
            "the mother's copy was gained",
        ),
        (
            {
                "type": "cnloh",
                "copy_number": 2,
                "cell_fraction": 1,
                "parent": "father",
                "inheritance": "de_novo",
            },
            "2",
            "2 copies of one haplotype in all cells · de novo: the father's copy was doubled",
        ),
        (
            {"type": "imbalance", "cell_fraction": 0.05, "excess_parent": "mother", "copy_number": 2},
            "2",
            "imbalance in 5% of cells · the mother's alleles are in excess",
        ),
        (
            {"type": "loss", "copy_number": 0, "cell_fraction": 1, "normal_copies": 1},
            "0",
            "0 copies in all cells, where the normal number is 1",
        ),
    ],
)
def test_a_call_says_what_its_cells_have(tmp_path, browser, fields, copies, words):
    ends = {"start_low": 199_000, "start_high": 200_500, "end_low": 210_000, "end_high": 210_000}
    call = Segment("case", "chr1", 200_000, 210_000, **fields, **ends)
    browser.open(write(tmp_path, [replace(sample(), calls=Segments([call]))]))
    assert (browser.texts("#calls td")[2], browser.text(HEADLINE)) == (copies, words)
    assert "95% intervals: start 199,001 to 200,501; end 210,000" in browser.texts("#evidence .note")


def test_a_sample_without_signal_gives_the_command_that_draws_it(tmp_path, browser):
    browser.open(write(tmp_path, [replace(sample("it's"), evidence=None)]))
    command = "seqcna plot . --sample 'it'\\''s' --region chr1:195001-215000 -o picture.png"
    assert browser.text("#evidence code") == command
