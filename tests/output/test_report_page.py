"""The report in a browser, on results made by hand."""

import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from seqcna.model import Mask, SampleResult, Segment, Segments
from seqcna.model.evidence import DEPTH_LOG2, MISSING
from seqcna.model.genes import Band, GeneTable
from seqcna.model.segments import Known
from seqcna.normalise.evidence import with_parent
from seqcna.output.report import builder
from seqcna.pipeline.result import within
from seqcna.version import __version__
from tests.conftest import required
from tests.output.browsers import HEIGHT, WIDTH
from tests.output.reports import CONTIG, LENGTH, ODD, many_calls, sample, write

REGIONS, HEADING, HEADLINE = "#calls tbody td:first-child", "#evidence h3", "#evidence .headline"
FIRST, SECOND, THIRD = "chr1:200,001-210,000", "chr1:900,001-900,500", f"{CONTIG}:400,001-600,000"
GENES = [
    ("chr1", 205_000, 230_000, "TP53", "loss"),
    ("chr1", 500_000, 520_000, "QUIET", "normal"),
    ("chr1", 899_000, 901_000, "TP53BP1", "loss"),
    *(
        (CONTIG, 400_000 + 100 * number, 400_050 + 100 * number, f"MANY{number}", "gain")
        for number in range(900)
    ),
    ("chrY", 100, 900, "SRY", "not callable"),
]
BANDS = {
    "chr1": [
        Band(0, 300_000, "p11", ""),
        Band(300_000, 800_000, "q14.1", ""),
        Band(800_000, LENGTH, "q14.2", ""),
    ]
}


def annotated(name="case"):
    chroms, starts, ends, names, statuses = zip(*GENES, strict=True)
    ones, exons = np.ones(len(GENES)), [np.array([[start, start + 10]]) for start in starts]
    genes = GeneTable(
        *(chroms, np.array(starts), np.array(ends), names, exons),
        *(2 * ones, statuses, ones, 1200 * ones, ones, ones, [""] * len(GENES)),
    )
    first, second, third = sample(name).calls
    calls = [
        replace(first, inheritance="inherited", parent="mother", frequency=0.4, origin="germline"),
        replace(second, genes="TP53BP1", known=(Known("gnomAD", "DEL_1", 0.004),)),
        replace(third, inheritance="de_novo", origin="somatic", frequency=0.0, note="=1+1"),
    ]
    calls = [replace(call, known=call.known or (Known("gnomAD"),)) for call in calls]
    rejected = Segments([Segment(name, "chr1", 700_000, 702_000, "loss", quality=4.0, filter="low_quality")])
    callable_bases = Mask.from_intervals([("chr1", 0, 950_000), (CONTIG, 0, LENGTH)])
    return replace(
        sample(name),
        calls=Segments(calls),
        rejected=rejected,
        genes=genes,
        bands=BANDS,
        callable=callable_bases,
    )


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return write(tmp_path_factory.mktemp("report"), [annotated()])


def test_rare_calls_come_first_and_all_sort_and_filter(page, browser):
    browser.open(page)
    assert browser.texts(REGIONS) == [THIRD, SECOND, FIRST]
    headers = browser.texts("#calls th")
    assert {"Genes", "gnomAD"} < set(headers) and "ISCN" not in headers
    for expected in ([SECOND, FIRST, THIRD], [THIRD, FIRST, SECOND]):
        browser.act(f"#calls th:nth-child({headers.index('Quality') + 1}) button", "click()")
        assert browser.texts(REGIONS) == expected
    for field, text, expected in (
        ("#type", "gain", [THIRD]),
        ("#length", "11", [THIRD]),
        ("#quality", "10", [THIRD, FIRST]),
        ("#inheritance", "inherited", [FIRST]),
        ("#inheritance", "unknown", [SECOND]),
        ("#origin", "somatic", [THIRD]),
        ("#frequency", "1", [THIRD, SECOND]),
        ("#frequency", "0", [THIRD]),
    ):
        browser.fill(field, text)
        assert browser.texts(REGIONS) == expected
        assert browser.text(HEADING).endswith(expected[0])
        browser.fill(field, "")


@pytest.mark.parametrize(
    ("query", "calls", "place"),
    [
        ("tp53", [FIRST], "TP53 at chr1:205,001-230,000"),
        ("MANY899", [THIRD], f"MANY899 at {CONTIG}:489,901-489,950"),
        ("QUIET, TP53BP1", [SECOND], "QUIET at chr1:500,001-520,000"),
        ("1", [SECOND, FIRST], "chr1:1-1,000,000"),
        ("CHR1", [SECOND, FIRST], "chr1:1-1,000,000"),
        ("1:210,000", [FIRST], "chr1:210,000-210,000"),
        ("1:210001", [], "chr1:210,001-210,001"),
        (" chr1 : 900,500 \u2013 950,000 ", [SECOND], "chr1:900,500-950,000"),
        ("chr1\t900500\t950000", [SECOND], "chr1:900,500-950,000"),
        ("1:0.2M-0.3Mb", [FIRST], "chr1:200,000-300,000"),
        ("1:850-5000 kb", [SECOND], "chr1:850,000-1,000,000"),
        ("1q14", [SECOND], "1q14 at chr1:300,001-1,000,000"),
        ("chr1q14.1", [], "chr1q14.1 at chr1:300,001-800,000"),
        ("1p11q14.1", [FIRST], "1p11q14.1 at chr1:1-800,000"),
        ("1p mother", [FIRST], "1p at chr1:1-300,000"),
        ("de novo", [THIRD], f"200 kb gain at {THIRD}"),
        ("deletion from mother", [FIRST], f"10 kb loss at {FIRST}"),
        ("seq[GRCh38] 1p11(200,001_210,000)x1 mat", [FIRST], FIRST),
        ("gnomad", [SECOND], f"500 bp loss at {SECOND}"),
    ],
)
def test_a_query_finds_its_calls_and_shows_its_place(page, browser, query, calls, place):
    browser.open(page)
    browser.fill("#search", query)
    assert (browser.texts(REGIONS), browser.text("#problem")) == (calls, "")
    assert browser.text(HEADING).startswith(place)


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("TP5", "Similar: TP53, TP53BP1"),
        ("nothing", "no contig, position, band, gene"),
        ("1q15", "chr1 has no band q15"),
        ("7:100-200", "no contig 7"),
        ("1:900-100", "ends before it starts"),
        ("1:2M", "chr1 end at 1,000,000"),
        ("constructor", "no contig, position, band, gene"),
    ],
)
def test_a_query_that_is_not_understood_says_so_and_shows_no_call(page, browser, query, reason):
    browser.open(page, find=query)
    assert re.search(f"{query}.* was not understood.*{reason}", browser.text("#problem"))
    assert not browser.texts(f"{REGIONS}, {HEADING}, #evidence canvas")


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


def test_a_list_of_genes_gives_each_ones_status_and_names_those_that_are_unknown(page, browser):
    browser.open(page, find="QUIET OLD1, TP53;SRY OLD2")
    assert browser.text("#problem") == "These were not understood: OLD1, OLD2. The rest is shown."
    assert browser.texts(REGIONS) == [FIRST]
    assert browser.texts("#places td:nth-child(2)") == ["loss", "not callable", "normal"]
    browser.act("#places tbody tr", "click()")
    browser.reload()
    assert browser.text(HEADING).startswith("TP53 at")


def test_the_pane_never_keeps_a_hidden_call(page, browser):
    browser.open(page)
    browser.act("#calls tbody tr:last-child", "click()")
    assert browser.text(HEADING) == f"10 kb loss at {FIRST}"
    browser.fill("#type", "gain")
    assert browser.text(HEADING) == f"200 kb gain at {THIRD}"
    assert browser.texts("#overview .legend > span") == ["gain"]
    browser.fill("#type", "roh")
    assert browser.text("#evidence .content").startswith("No call matches")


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


def test_dosage_scores_are_found_whole_and_sorted_by_concern(tmp_path, browser):
    scored = zip(sample().calls, ("30", "3", "40"), strict=True)
    calls = Segments(replace(call, known=(Known("clingen", "GENE", score=score),)) for call, score in scored)
    browser.open(write(tmp_path, [replace(sample(), calls=calls)]), sort="-clingen")
    assert browser.texts(REGIONS) == [SECOND, FIRST, THIRD]
    browser.fill("#search", "score 3")
    assert browser.texts(REGIONS) == [SECOND]


def test_no_command_is_offered_for_a_view_without_signal(page, browser):
    browser.open(page, find=f"{CONTIG}:1,500", view=f"{CONTIG}:1400-1600")
    assert browser.texts(".empty") and not browser.act("#evidence code", "checkVisibility()")


def median_levels(browser):
    return [float(level) for level in re.findall(r"median log2 (\S+) where", " ".join(browser.panels()))]


def with_depth(result, log2, junctions=None):
    """With another level in the first call."""
    arrays = {name: values for name, values in result.evidence.arrays.items() if name.startswith("1/")}
    arrays["1/case"] = DEPTH_LOG2.encode(np.where(np.arange(LENGTH // 100) // 100 == 20, log2, 0))
    del arrays["1/junctions"]
    if junctions is not None:
        arrays["1/junctions"] = np.array(junctions, np.int32).reshape(-1, 3)
    return replace(result, evidence=replace(result.evidence, arrays=arrays, parents={}))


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


def test_a_page_opens_with_its_verdict_and_usual_ranges(tmp_path, browser):
    flagged = replace(sample("b", detection_limit=9000, noise_ratio=3.4), warnings=("Flagged: noisy",))
    page = write(tmp_path, [sample("a"), flagged, SampleResult("c", failure="cut short")])
    for name, verdict in {"a": "Passed QC", "c": "Failed", "b": "See the warnings"}.items():
        browser.open(page, sample=name)
        assert browser.texts("main > :first-child dd")[0] == verdict
    assert browser.texts("#verdict dd")[1:3] == ["9 kb", "usually 1.3 kb at 30x, 4 kb at 7x"]
    assert browser.texts("#verdict li") == ["Flagged: noisy"]


@pytest.mark.parametrize("budget", [builder.BUDGET, 300_000])
def test_a_link_works_in_a_run_with_the_samples_in_another_order(tmp_path, browser, monkeypatch, budget):
    browser.open(write(tmp_path / "one", map(annotated, ["a", ODD, "c"])), sample=ODD)
    browser.fill("#type", "loss")
    browser.act("#calls tbody tr:last-child", "click()")
    address = browser.run("location.hash")
    monkeypatch.setattr(builder, "BUDGET", budget)
    other = write(tmp_path / "two", map(annotated, [ODD, "d", "c", "a"]))
    assert (tmp_path / "two/reports").exists() == (budget == 300_000)
    browser.navigate(other.as_uri() + address)
    browser.wait("location.href.includes('/two/') && document.querySelector('#evidence h3')")
    assert (browser.text("#sample"), browser.text(HEADING)) == (f"Sample {ODD}", f"10 kb loss at {FIRST}")
    assert browser.texts(REGIONS) == [SECOND, FIRST]


def test_a_link_to_what_the_run_lacks_says_so(page, browser):
    browser.open(page, call="chr1:500001-520000:loss")
    assert browser.text("#problem") == "This run has no call chr1:500001-520000:loss."
    assert browser.text(HEADING).startswith("chr1:500,001-520,000")
    browser.open(page, sample="other")
    assert browser.texts(".warnings li") == ["This report has no sample other."] and not browser.texts(
        HEADING
    )


def sheets(pdf):
    """The text of each."""
    required(Path(shutil.which("pdftotext") or "pdftotext"), "install poppler")
    return subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode().split("\f")[:-1]


@pytest.mark.parametrize("program", ["browser", "firefox"])
def test_find_choose_reload_go_back_save_and_print(page, request, program):
    tab = request.getfixturevalue(program)
    tab.open(page)
    assert min(tab.coloured_pixels("#evidence canvas")[2:7:2]) > 100  # the BAF of child and parents
    for text in ("ch", "chr", "chr1"):
        tab.fill("#search", text)
    tab.act("#search", "focus()")
    tab.press("ArrowDown")
    tab.press("ArrowDown")
    tab.reload()
    assert (tab.text(HEADING), tab.act("#search", "value")) == (f"10 kb loss at {FIRST}", "chr1")
    assert min(tab.coloured_pixels("#evidence canvas")[:2]) > 200

    name, content = tab.download("#save-table")
    rows = list(csv.DictReader(io.StringIO(content.decode()), delimiter="\t"))
    assert name == "case_calls.tsv"
    assert [(row["start"], row["frequency"], row["gnomAD"]) for row in rows] == [
        ("900000", "", "DEL_1"),
        ("200000", "0.4", ""),
    ]
    name, content = tab.download("#save-picture")
    picture = imread(io.BytesIO(content))
    assert name == "case_chr1_200001-210000.png"
    assert np.count_nonzero(picture[..., 2] > picture[..., 0] + 0.3) > 1000
    (sheet,) = sheets(tab.printed())
    assert FIRST in sheet and SECOND not in sheet
    assert re.search(rf"Sample case · seqcna {__version__} · printed or saved on 20\d\d-\d\d-\d\d", sheet)

    tab.back(f"500 bp loss at {SECOND}")
    tab.back("chr1:1-1,000,000 (1 Mb)")
    tab.back(f"200 kb gain at {THIRD}")


def test_a_saved_table_has_the_columns_of_the_calls_and_no_formula(page, browser):
    browser.open(page, type="gain")
    header, row = (line.split("\t") for line in browser.download("#save-table")[1].decode().splitlines())
    assert header == list(annotated().calls[0].cells())[:-1]
    assert row[header.index("note")] == "'=1+1"


def test_the_tallest_picture_prints_on_one_sheet(tmp_path, browser):
    """A sequenced trio with alleles, genes, warnings and candidates."""
    result = annotated()
    arrays = {name.replace(CONTIG, "1"): values for name, values in result.evidence.arrays.items()}
    evidence = replace(result.evidence, arrays=arrays)
    for role in ("father", "mother"):
        evidence = with_parent(evidence, role, role, with_depth(result, -1, [[200_000, 210_000, 0]]).evidence)
    call = replace(result.calls[0], genes=",".join(f"ENSG{number:011}" for number in range(900)))
    rejected = Segments(replace(call, filter="too_short") for _ in range(50))
    changes = {"evidence": evidence, "calls": Segments([call]), "rejected": rejected}
    browser.open(write(tmp_path, [replace(result, **changes, warnings=3 * ("Flagged: noisy",))]))
    assert len(browser.panels()) > 14 and len(sheets(browser.printed())) == 1


def test_thousands_of_calls_fit_a_small_window_and_the_keyboard(tmp_path, browser):
    long = {"inheritance": "inherited", "parent": "mother", "genes": ",".join(["GENE"] * 3000)}
    calls = [replace(call, start=call.start // 2, **long) for call in many_calls(1400)]
    browser.open(write(tmp_path, [replace(sample(extra=calls), warnings=("Flagged: noisy", "Unmasked"))]))
    assert browser.texts("#calls th")[:4] == ["Region", "Type", "Copies", "Inheritance"]
    assert len(browser.texts(REGIONS)) <= 200
    browser.act("#calls th:last-child button", "focus()")
    for key in ("Tab", "ArrowDown", "End"):
        browser.press(key)
        table = browser.act("#calls .scroll", "getBoundingClientRect().toJSON()")
        for box in browser.each(
            '[aria-selected="true"] td:nth-child(-n+4)', "node.getBoundingClientRect().toJSON()"
        ):
            assert table["left"] <= box["left"] and box["right"] <= min(table["right"], WIDTH)
            assert table["top"] <= box["top"] and box["bottom"] <= min(table["bottom"], HEIGHT)
    assert browser.text('[aria-selected="true"] td:first-child') == THIRD
    assert 0 < browser.act(HEADING, "getBoundingClientRect().bottom") < HEIGHT
    assert browser.run("document.documentElement.scrollWidth") <= WIDTH


def test_a_sample_without_signal_gives_the_command_that_draws_it(tmp_path, browser):
    browser.open(write(tmp_path, [replace(sample("it's"), evidence=None)]))
    command = "seqcna plot . --sample 'it'\\''s' --region chr1:195001-215000 -o picture.png"
    assert browser.text("#evidence code") == command


def test_long_sample_names_can_be_told_apart(tmp_path, browser):
    names = [
        f"{'Project_2026_' * 6}run{run}_patient{number}{'_sorted_dedup' * 4}"
        for run in "12"
        for number in "12"
    ]
    browser.open(write(tmp_path, map(sample, names)))
    labels = browser.act("#heat canvas", "ariaLabel").partition(": ")[2].split(", ")
    assert labels == [f"…run{run}_patient{number}_…" for run in "12" for number in "12"]
    assert not any(browser.each("#samples td:first-child", "node.scrollWidth > node.clientWidth"))


@pytest.mark.parametrize("budget", [builder.BUDGET, 300_000])
def test_a_cohort_warns_leads_to_its_samples_and_keeps_names_as_text(tmp_path, browser, monkeypatch, budget):
    monkeypatch.setattr(builder, "BUDGET", budget)
    results = [
        replace(sample(ODD), warnings=("Flagged: noisy LRR", "Family problem: <u>swapped", "Unmasked")),
        SampleResult("<script>", failure="cut short"),
        *(replace(sample(name), calls=Segments()) for name in "abcd"),
    ]
    browser.open(write(tmp_path, results))
    assert (tmp_path / "reports").exists() == (budget == 300_000)
    assert browser.texts("tbody td:first-child") == [result.sample for result in results]
    assert browser.texts("tbody td:nth-child(2)")[:3] == ["warning", "failed", "ok"]
    warnings = " ".join(browser.texts(".warnings li"))
    assert all(words in warnings for words in ("noisy LRR", "<u>swapped", "Unmasked", "cut short"))
    assert browser.coloured_pixels("#heat canvas")[0] > 200
    browser.act("tbody tr", "focus()")
    browser.press("Enter")
    browser.wait("document.querySelector('#evidence')")
    assert browser.texts("#sample") == [f"Sample {ODD}"]
    assert "<img src=x>,TP53" in browser.texts("#calls td")
    assert not browser.texts("main :is(script, img, b, i, u)")
    browser.act("nav a", "click()")
    browser.wait("document.querySelector('#heat')")
    browser.act("tbody tr:nth-child(3) a", "click()")
    browser.wait("document.querySelector('#overview')")
    assert "No calls." in browser.texts("main p")
