"""Finding and filtering calls and places in the report, in a browser."""

import re
from dataclasses import replace

import pytest

from seqcna.model import Segments
from seqcna.model.segments import Known
from tests.output.annotated import FIRST, HEADING, REGIONS, SECOND, THIRD
from tests.output.reports import CONTIG, sample, write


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


def test_dosage_scores_are_found_whole_and_sorted_by_concern(tmp_path, browser):
    scored = zip(sample().calls, ("30", "3", "40"), strict=True)
    calls = Segments(replace(call, known=(Known("clingen", "GENE", score=score),)) for call, score in scored)
    browser.open(write(tmp_path, [replace(sample(), calls=calls)]), sort="-clingen")
    assert browser.texts(REGIONS) == [SECOND, FIRST, THIRD]
    browser.fill("#search", "score 3")
    assert browser.texts(REGIONS) == [SECOND]
