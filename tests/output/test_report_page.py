"""The report as a page, in browsers: its verdict, links, exports and layout."""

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

from seqcna.model import SampleResult, Segments
from seqcna.normalise.evidence import with_parent
from seqcna.output.report import builder
from seqcna.version import __version__
from tests.conftest import required
from tests.output.annotated import FIRST, HEADING, REGIONS, SECOND, THIRD, annotated, with_depth
from tests.output.browsers import HEIGHT, WIDTH
from tests.output.reports import CONTIG, ODD, many_calls, sample, write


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
