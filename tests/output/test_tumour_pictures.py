"""A tumour in its evidence file, in figures and in the report."""

import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

import seqcna
from seqcna.formats.archive import Archive
from seqcna.model import Segment, Segments
from seqcna.model.tumour import AlleleCopies, Fit, Landscape, Tumour
from seqcna.output.evidence import read_sample
from seqcna.output.report.measures import MEANINGS
from seqcna.output.tumour_drawing import CopyProfile
from seqcna.output.writer import ResultWriter
from seqcna.simulate.population import Change, Population, write_report
from tests.output.reports import CONTIG, LENGTH, ODD, blocks, decode_log2, sample, write
from tests.output.test_plot import run

MB = 10**6
ROWS = (
    AlleleCopies("chr1", 0, 200_000, 4, 2, 2, log2=0.7, baf_shift=0),
    AlleleCopies("chr1", 200_000, 210_000, 41, 40, 1, log2=3.7, baf_shift=0.45),
    AlleleCopies("chr1", 210_000, LENGTH, 3, 2, 1, 0.3, 2, 2, 0, log2=0.3, baf_shift=0.15),
    AlleleCopies(CONTIG, 0, LENGTH, np.int64(5), log2=0.9),
)
FITS = (Fit(0.6, np.float64(3.4), 0.7), Fit(0.75, 7.5, 0.3 - 1e-9), Fit(0.015, 2.0, 1e-9))
# The best cell is not that of the best fit.
GRID = Landscape(np.array([0.2, 0.6, 1]), np.array([2.0, 3, 4, 5]), -np.arange(12.0).reshape(3, 4))


def tumour(name="case", rows=ROWS, fits=FITS):
    calls = [
        Segment(
            name, "chr1", 200_000, 210_000, "gain", origin="somatic", tumour_copies=41, major=40, minor=1
        ),
        Segment(name, "chr1", 900_000, 900_500, "loss", 1, origin="germline"),
        Segment(name, CONTIG, 0, LENGTH, "gain", origin="somatic", tumour_copies=5),
    ]
    plain = sample(name, purity=0.6, ploidy=3.4, doubled=1, loh_share=0.123, hrd_sum=0)
    evidence = replace(plain.evidence, level=-0.5)
    return replace(plain, calls=Segments(calls), evidence=evidence, tumour=Tumour(fits, True, rows, GRID))


def folder(out, *results):
    with ResultWriter(out) as writer:
        for result in results:
            writer.add(result)
        writer.finish({})
    return out


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return folder(tmp_path_factory.mktemp("out"), tumour(), tumour("$\\oops{$"), sample("healthy"))


@pytest.fixture(scope="module")
def doubled(tmp_path_factory):
    """A fitted array: 2+2, but for 2+0 on chromosome 1, 2+1 on 2 and 3, and 3+2 on 4."""
    place, rng = tmp_path_factory.mktemp("doubled"), np.random.default_rng(1)
    population = Population.random({str(number): 60 * MB for number in range(1, 9)}, 16_000)
    states = [(2, 0), (2, 1), (1, 2), (3, 2), *[(2, 2)] * 4]
    changes = [Change(str(number), 0, 60 * MB, *state, 0.7) for number, state in enumerate(states, 1)]
    report = write_report(place / "a.txt", population.measure("case", population.founder(rng), rng, changes))
    return place / "out", seqcna.array(report, ploidy=3.6, out=place / "out").samples["case"]


def texts(artist):
    return [text.get_text() for text in artist.findobj(Text)]


def lines(axis, label):
    """The start, end and nearest whole copies of each."""
    drawn = [each.get_segments() for each in axis.collections if each.get_label() == label]
    return [(start, end, round(y)) for group in drawn for (start, y), (end, _) in group]


def test_the_fit_and_the_level_come_back_from_the_evidence_file(out):
    path = out / "evidence/case.evidence"
    again = read_sample(path)
    assert (again.tumour.fits, again.tumour.doubled, again.evidence.level) == (FITS, True, -0.5)
    np.testing.assert_equal(again.tumour.copies, ROWS)
    np.testing.assert_equal(again.tumour.landscape, GRID)
    assert read_sample(out / "evidence/healthy.evidence").tumour is None
    with pytest.raises(seqcna.InputError, match="upgrade seqcna"):  # or two copies would be drawn off 0
        Archive(path, "evidence", 1)


def test_two_copies_of_a_doubled_tumour_are_drawn_at_zero(doubled):
    out, result = doubled
    assert result.tumour.doubled and read_sample(out / "evidence/case.evidence").evidence.level < -0.25
    zero = pytest.approx(0, abs=0.05)
    assert np.median(seqcna.plot(out, "case", "1").axes[0].lines[-1].get_ydata()) == zero
    assert seqcna.plot(out, "case").axes[0].collections[-1].get_segments()[0][0, 1] == zero
    data = blocks(out / "report.html")["sample-0"]
    assert np.nanmedian(decode_log2(data["overview"]["log2"])[: data["overview"]["contigs"][0][2]]) == zero
    assert (
        np.nanmedian(
            decode_log2(next(each for each in data["alleles"] if each["chrom"] == "1")["people"][0]["log2"])
        )
        == zero
    )
    assert set(result.qc) <= set(MEANINGS)


def test_depth_is_drawn_against_the_level_too(out, tmp_path):
    ratio = seqcna.plot(out, "case", "chr1:300,001-400,000").axes[1]
    assert np.median(ratio.lines[-1].get_ydata()) == pytest.approx(0.5, abs=0.05)
    (own,) = blocks(write(tmp_path, [tumour()]))["sample-0"]["depth"][-1]["people"]
    assert np.median(decode_log2(own["log2"])) == pytest.approx(0.5, abs=0.05)


def test_a_region_shows_haplotypes_subclones_and_the_number_of_an_amplification(out):
    axis = seqcna.plot(out, "case", "chr1:100,001-300,000").axes[-1]
    assert lines(axis, "minor") == [(100_000, 200_000, 2), (200_000, 210_000, 1), (210_000, 300_000, 1)]
    assert lines(axis, "subclone's minor") == [(210_000, 300_000, 0)]
    assert not lines(axis, "subclone's major") and not lines(axis, "total")
    assert {"40", "30%"} <= set(texts(axis)) and axis.get_ylim()[1] < 12
    assert lines(seqcna.plot(out, "case", CONTIG).axes[-1], "total") == [(0, LENGTH, 5)]
    assert not any("copies" in text for text in texts(seqcna.plot(out, "healthy", "chr1")))


def test_the_whole_genome_shows_each_contig_and_marks_the_ranked_fits(out):
    _, _, copies, landscape, table, _ = seqcna.plot(out, "case").axes
    assert lines(copies, "total") == [(LENGTH, 2 * LENGTH, 5)]
    assert {"1", CONTIG, "40"} <= set(texts(copies))
    marks = {text.get_text(): text.get_position() for text in landscape.texts}
    assert marks == {"1": (3.4, 0.6), "2": (7.5, 0.75), "3": (2.0, 0.015)}
    assert landscape.get_xlim()[1] > 7.5
    assert [table.tables[0][row, 3].get_text().get_text() for row in (1, 2, 3)] == ["0.70", "0.30", "< 0.01"]


def test_depth_alone_has_no_panel_of_alleles(tmp_path):
    figure = seqcna.plot(folder(tmp_path, tumour(rows=ROWS[3:])), "case")
    assert "total" in texts(figure) and "BAF shift" not in texts(figure)


def test_only_a_tumour_is_drawn_without_a_region(out, tmp_path, caplog):
    assert run("plot", out, "--sample", "healthy", "-o", tmp_path / "a.png") == 2
    assert "healthy has no tumour fit" in caplog.text and "give --region" in caplog.text
    assert not list(tmp_path.iterdir())
    assert run("plot", out, "--sample", "$\\oops{$", "-o", tmp_path / "a.png") == 0


@pytest.mark.parametrize(
    ("short", "top", "labels"), [((5,), 5, []), ((9, 30), 3, ["30", ""]), ((4, 12), 4, ["12"])]
)
def test_short_events_stretch_the_axis_only_a_little(short, top, labels):
    rows = [AlleleCopies("1", at, at + 1, copies) for at, copies in enumerate(short)]
    profile = CopyProfile.of([*rows, AlleleCopies("1", 2, 1000, 2)], lambda row: (row.start, row.end))
    assert (profile.top, [label for _, label in profile.beyond]) == (top, labels)


def test_a_shattered_genome_keeps_its_page_small(tmp_path):
    rows = tuple(AlleleCopies("chr1", at, at + 20, 2 + at // 20 % 2) for at in range(0, LENGTH, 20))
    assert write(tmp_path, [tumour(rows=rows)]).stat().st_size < 500_000


def test_a_page_opens_with_the_fit_and_its_rivals(tmp_path, browser):
    browser.open(write(tmp_path, [tumour(ODD)]))
    assert dict(zip(browser.texts("#tumour dt"), browser.texts("#tumour dd"), strict=True)) == {
        "Purity": "0.60",
        "Ploidy": "3.40",
        "Genome doubled": "yes",
        "Probability of fit": "0.70",
        "Genome in LOH": "12%",
        "HRD sum": "0",
    }
    assert "purity 0.75 with ploidy 7.50" in browser.texts("#close-call")[0]
    assert browser.texts("#fits code")[2] == "--purity 0.015 --ploidy 2.00"
    assert min(browser.coloured_pixels("#profile canvas, #landscape canvas")) > 1000
    assert len(browser.texts("#profile .legend > span")) == 5
    headers = browser.texts("#calls th")
    origins, copies = (
        browser.texts(f"#calls td:nth-child({headers.index(name) + 1})") for name in ("Origin", "In tumour")
    )
    assert (origins, copies) == (["somatic", "germline", "somatic"], ["40+1", "", "5"])
    assert browser.text("#evidence .headline").startswith("somatic · 40+1 copies")
    assert not browser.texts("main :is(script, img, i, u)")


def test_a_cohort_leads_with_purity_and_each_page_says_only_what_is_so(tmp_path, browser):
    healthy, clear = sample("healthy", purity=None), sample("clear", purity=None, purity_limit=0.072)
    browser.open(write(tmp_path, [healthy, clear, tumour(fits=(Fit(0.6, 3.4, 1.0),))]))
    assert browser.texts("th")[3:6] == ["purity", "ploidy", "doubled"]
    assert browser.texts("tbody td:nth-child(4)") == ["", "", "0.6"]
    for name, parts in {"healthy": [], "clear": ["no-tumour"], "case": ["fits"]}.items():
        browser.run(f"location.hash = '#sample={name}'")
        browser.wait(f"document.title.startsWith('{name}')")
        assert [part for part in ("no-tumour", "close-call", "fits") if browser.texts(f"#{part}")] == parts
        assert ("Origin" in browser.texts("#calls th")) == (name == "case")
        assert ("a purity of 7.2% or more" in browser.texts("main")[0]) == (name == "clear")


def test_multiqc_has_purity_and_ploidy_only_for_tumours(out):
    content = json.loads((out / "seqcna_mqc.json").read_text())
    assert [row.get("purity") for row in content["data"].values()] == [0.6, 0.6, None]
    assert list(content["headers"])[4:6] == ["purity", "ploidy"]


def test_a_subclone_says_its_share_of_the_tumour(tmp_path, browser):
    call = Segment("case", "chr1", 0, 9000, "gain", 2.12, 0.12, tumour_copies=3, major=2, minor=1)
    browser.open(write(tmp_path, [replace(tumour(), calls=Segments([call]))]))
    assert browser.texts("#calls td")[2:4] == ["3 in 12%", "2+1 in 20%"]
    assert browser.text("#evidence .headline").startswith(
        "2+1 copies in 12% of cells, which is 20% of the tumour's"
    )
