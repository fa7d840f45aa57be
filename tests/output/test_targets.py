from dataclasses import replace

import numpy as np
import pyBigWig
import pysam
import pytest

import seqcna
from seqcna.model import Genome, Mask, Segment, Segments
from seqcna.model.evidence import BAF, LOG2
from seqcna.model.skipped import PackedSkipped
from seqcna.model.targets import SkippedTarget
from seqcna.model.tumour import AlleleCopies, Tumour
from seqcna.output.target_axis import WIDTH
from seqcna.output.writer import ResultWriter
from seqcna.pipeline.result import collect, respelled, within
from seqcna.workflow.index import write_index
from tests.output.panels import LOST, NOISE, REASON, SKIPPED, panel, target_spans
from tests.output.reports import ODD, blocks, decode, decode_log2, decode_wholes
from tests.output.test_evidence import stored
from tests.output.test_tumour_pictures import FITS, GRID
from tests.output.test_tumour_pictures import lines as drawn_lines

SPANS = target_spans(70)


def written(out, *results):
    with ResultWriter(out, report=True) as writer:
        outcome = collect(results, [result.sample for result in results], writer)
        writer.finish({})
    return outcome


def lines(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def with_snps(result):
    """One in each target of chr1: heterozygous, but for that of the lost target."""
    columns = {"steps": np.diff(SPANS[:, 0] + 70, prepend=0), "side": np.zeros(70, np.uint8)}
    columns |= {"baf": BAF.encode(np.where(np.arange(70) == LOST, 1, 0.5)), "log2": LOG2.encode(np.zeros(70))}
    arrays = {**result.evidence.arrays, **{f"1/{name}": values for name, values in columns.items()}}
    return replace(result, evidence=replace(result.evidence, arrays=arrays))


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


@pytest.mark.parametrize("count", [70, 3000])
def test_the_bigwig_has_an_interval_for_each_bin_with_a_value(tmp_path, count):
    result = panel(count=count, off_target=count == 70)
    written(tmp_path, result)
    track = pyBigWig.open(str(tmp_path / "case.log2.bw"))
    for chrom, values in result.log2.values.items():
        rows = zip(result.log2.spans[chrom].tolist(), values.tolist(), strict=True)
        assert list(track.intervals(chrom)) == [(*span, value) for span, value in rows if np.isfinite(value)]


def test_the_bigwig_takes_targets_that_are_a_chromosome_apart(tmp_path):
    result = panel()
    written(tmp_path, replace(result, log2=replace(result.log2, bin_size=2**30)))
    assert len(pyBigWig.open(str(tmp_path / "case.log2.bw")).intervals("chr2")) == 69


def test_skipped_targets_are_written_and_kept(tmp_path):
    odd = panel("odd", contigs=("#1%",), name="a\t{}\n{} é".format)
    odd = replace(odd, skipped=[*odd.skipped, SkippedTarget("#1%", 5, 9, "", "other")])
    results = panel(), odd, replace(panel("none"), skipped=[]), replace(panel("genome"), skipped=None)
    outcome = written(tmp_path, *results)
    span = list(map(str, SPANS[SKIPPED]))
    assert lines(tmp_path / "case.not_callable.bed") == [[f"chr{n}", *span, "G1_7", REASON] for n in (1, 2)]
    assert lines(tmp_path / "odd.not_callable.bed") == [
        ["%231%", *span, "a%091%0A7 é", REASON],
        ["%231%", "5", "9", ".", "other"],
    ]
    assert lines(tmp_path / "odd.callable.bed")[0] == ["%231%", *map(str, SPANS[0])]
    assert lines(tmp_path / "none.not_callable.bed") == []
    assert not (tmp_path / "genome.not_callable.bed").exists()
    assert [each.skipped for each in outcome.samples.values()] == [each.skipped for each in results]


def test_packed_skipped_targets_are_a_sequence():
    rows = [SkippedTarget(f"c{n // 2}", n, n + 5, "é" * (n % 3), f"why {n % 2}") for n in range(600)]
    packed = PackedSkipped(rows)
    assert (len(packed), list(packed), packed[7], packed[-1]) == (600, rows, rows[7], rows[-1])
    assert packed[5:50:7] == rows[5:50:7]
    with pytest.raises(IndexError):
        packed[600]


def test_regions_cut_and_spellings_rename_all_that_is_on_targets(tmp_path):
    whole = Segment("case", "chr2", 0, int(SPANS[-1, 1]), "neutral", log2=0.0, n_markers=70)
    result = replace(panel(off_target=True), segments=Segments([whole]))
    regions = Mask.from_intervals([("2", SPANS[SKIPPED, 1] - 1, SPANS[LOST + 1, 0])])
    written(tmp_path, respelled(within(result, regions), Genome({"1": 1, "2": 1})))
    intervals = pyBigWig.open(str(tmp_path / "case.log2.bw")).intervals("2")
    assert [[start, end] for start, end, _ in intervals] == SPANS[SKIPPED + 1 : LOST + 1].tolist()
    assert [row[0] for row in lines(tmp_path / "case.not_callable.bed")] == ["2"]
    assert lines(tmp_path / "segments.seg")[1][4] == "4"
    data = blocks(tmp_path / "report.html")["sample-0"]
    assert [name for name, *_ in data["overview"]["contigs"]] == ["2"]
    assert decode_log2(data["overview"]["log2"])[-1] == pytest.approx(-1, abs=0.02)
    assert within(result, Mask.from_intervals([("2", *SPANS[LOST])])).skipped == []


def test_the_vcf_names_the_targets_and_reaches_to_their_neighbours(tmp_path):
    written(tmp_path, panel(name="=a b;{}={}".format))
    record = next(pysam.VariantFile(tmp_path / "case.vcf.gz").fetch("chr2"))
    assert record.info["TARGETS"] == ("%3Da%20b%3B1%3D10",)
    assert [record.pos + offset for offset in record.info["CIPOS"]] == [SPANS[LOST - 1, 1], SPANS[LOST, 0]]
    assert [record.stop + offset for offset in record.info["CIEND"]] == [SPANS[LOST, 1], SPANS[LOST + 1, 0]]
    header, row, _ = lines(tmp_path / "calls.tsv")
    assert row[header.index("targets")] == "'=a b;1=10"


@pytest.mark.parametrize("off_target", [False, True])
def test_the_picture_of_one_exon_has_ten_targets_on_each_side(tmp_path, browser, off_target):
    written(tmp_path, with_snps(panel(off_target=off_target)))
    drawn = drawn_targets(browser, tmp_path)
    at, copies = (np.array([point[name] for point in drawn["points"]], float) for name in ("place", "copies"))
    assert at.size == 21 and np.diff(at).min() >= drawn["width"] / 42
    assert np.flatnonzero(copies < 1.5).tolist() == [10]
    assert np.flatnonzero(np.isnan(copies)).tolist() == [10 + SKIPPED - LOST]
    assert drawn["points"][10]["bar"] == pytest.approx(2 * 1.96 * NOISE, abs=0.015)
    assert ("off-target bins (faint)" in browser.texts("#evidence .legend > span")) == off_target
    start, end = drawn["arc"]
    assert at[9] < start < at[10] < end < at[11]
    assert any(panel.startswith("Targets: G1_0, G1_1,") for panel in browser.panels())


def drawn_targets(browser, out):
    """The points of the first call's targets, its axes and its junction."""
    browser.open(out / "report.html")
    return browser.run(
        """(() => {
        const drawn = {};
        drawErrorBars = ({ xRange, yRange }, points) =>
            Object.assign(drawn, { points, width: xRange[1], top: yRange[1] });
        Plot.prototype.arc = (...ends) => Object.assign(drawn, { arc: ends.slice(0, 2) });
        dispatchEvent(new Event("resize"));
        return JSON.parse(JSON.stringify(drawn));
        })()"""
    )


def test_a_gene_of_the_panel_is_found_by_its_targets_names(tmp_path, browser):
    written(tmp_path, panel())
    browser.open(tmp_path / "report.html", find="g1")
    assert browser.text("#evidence h3").startswith(f"G1 at chr1:{SPANS[20, 0] + 1:,}-{SPANS[39, 1]:,}")
    assert browser.text("#evidence .headline") == "1 call here (loss). 19 of its 20 targets could be called."
    browser.fill("#search", "G1_7")
    assert "No call was possible here" in browser.text("#evidence .headline")


@pytest.mark.parametrize("off_target", [False, True])
def test_the_overview_of_a_panel_has_a_point_for_each_target(tmp_path, off_target):
    written(tmp_path, with_snps(panel(off_target=off_target)))
    data = blocks(tmp_path / "report.html")["sample-0"]
    log2, baf = decode_log2(data["overview"]["log2"]), decode(data["overview"]["baf"])
    assert 138 <= np.isfinite(log2).sum() >= log2.size - 4 and log2.size <= 280
    lost = decode_wholes(data["overview"]["edges"][0]).cumsum().searchsorted(SPANS[LOST, 0] + 70) - 1
    assert log2[lost : lost + 1 + off_target].min() == pytest.approx(-1, abs=0.02)
    assert (np.flatnonzero(baf == 1) // 8).tolist() == [lost]


def test_an_exomes_page_counts_all_skipped_targets_and_stays_small(tmp_path):
    result = panel(contigs=("chr1",), count=20_000)
    skipped = [SkippedTarget("chr1", n, n + 1, f"T{n}", "few" if n % 3 else "noisy") for n in range(30_000)]
    whole = Segment("case", "chr1", 0, result.genome.lengths["chr1"], "gain", 3)
    written(tmp_path, replace(result, skipped=skipped, calls=Segments([whole])))
    data = blocks(tmp_path / "report.html")["sample-0"]
    assert data["skipped"]["reasons"] == [["few", 20_000], ["noisy", 10_000]]
    assert np.nanmedian(decode_log2(data["depth"][-1]["people"][0]["log2"])) == pytest.approx(0, abs=0.02)
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    points = seqcna.plot(tmp_path, "case", "chr1").axes[-1].lines[1].get_ydata()
    assert 1000 < points.size <= 1500 and points.mean() == pytest.approx(2, abs=0.01)


def test_a_plot_of_one_exon_has_its_neighbours_and_their_names_as_text(tmp_path):
    written(tmp_path, with_snps(panel(name=r"$\bad{}_{}$".format)))
    figure = seqcna.plot(tmp_path, "case", "1:{}-{}".format(*SPANS[LOST] + (1, 0)))
    figure.savefig(tmp_path / "a.png", dpi=30)
    _, copies, names, _, baf = figure.axes
    (points,) = (line for line in copies.lines if line.get_marker() == "o")
    at, values = points.get_data()
    assert (np.isfinite(values).sum(), np.nanmin(values)) == (20, 1)
    assert "not callable" in [text.get_text() for text in copies.get_legend().get_texts()]
    nearest = min(names.texts, key=lambda text: abs(text.xy[0] - at[np.nanargmin(values)]))
    assert (len(names.texts), nearest.get_text()) == (21, r"$\bad1_10$")
    snps, shares = baf.lines[0].get_data()
    assert snps[shares.argmax()] == pytest.approx(at[np.nanargmin(values)], abs=WIDTH / 42)


def test_a_stray_neighbour_does_not_squeeze_a_call_but_an_amplified_call_is_on_the_axis(tmp_path, browser):
    def top(name, row):
        result = panel()
        result.evidence.arrays["1/case"][row] = 10
        written(tmp_path / name, result)
        return drawn_targets(browser, tmp_path / name)["top"]

    assert top("stray", LOST + 2) == 4
    assert top("amplified", LOST) > 20


def test_the_page_draws_targets_and_lists_those_that_are_skipped(tmp_path, browser):
    written(tmp_path, with_snps(panel(off_target=True, name=lambda gene, exon: f"{ODD}{exon}")))
    browser.open(tmp_path / "report.html")
    column = browser.texts("#calls th").index("Targets") + 1
    assert browser.texts(f"#calls td:nth-child({column})") == [f"{ODD}10"] * 2
    assert browser.coloured_pixels("#evidence canvas")[1] > 20
    assert min(browser.coloured_pixels("#overview canvas")[::2]) > 10
    assert browser.texts("#skipped tbody tr:first-child td")[1:] == [f"{ODD}7", REASON]
    assert browser.texts("#skipped p")[0].startswith("2 targets could not be judged")
    start, end = SPANS[LOST]
    assert f"--region chr1:{start + 1}-{end} " in browser.texts("#evidence code")[0]


def test_a_workflows_heat_map_joins_the_jobs_target_by_target(tmp_path, browser):
    for name in "ab":
        written(tmp_path / name, panel(name))
    write_index(tmp_path / "report.html", tmp_path, {"a": ["a"], "b": ["b"]}, {})
    for summary in blocks(tmp_path / "report.html")["report"]["samples"]:
        assert np.flatnonzero(decode(summary["heat"]) < -0.5).tolist() == [LOST, 70 + LOST]
        assert summary["large"] == [["loss", LOST, LOST + 1], ["loss", 70 + LOST, 71 + LOST]]
    browser.open(tmp_path / "report.html")
    assert "A cell is a target." in browser.texts("#heat .note")[0]
    for link, shown in {"tbody tr:last-child a": "#evidence h3", "nav a": "#heat"}.items():
        browser.act(link, "click()")
        browser.wait(f"document.querySelector('{shown}')")
    assert browser.texts("tbody td:first-child") == ["a", "b"]


def test_a_tumours_copies_lie_under_their_targets(tmp_path):
    result, cut = with_snps(panel()), int(SPANS[LOST, 0])
    length = result.genome.lengths["chr1"]
    rows = AlleleCopies("chr1", 0, cut, 2, 1, 1), AlleleCopies("chr1", cut, length, 3, 2, 1)
    written(tmp_path, replace(result, tumour=Tumour(FITS, False, rows, GRID)))
    bars = blocks(tmp_path / "report.html")["sample-0"]["tumour"]["profile"]["bars"]
    assert [LOST, 70, "major", 2] in [bar[:4] for bar in bars]
    axis = seqcna.plot(tmp_path, "case", "1:{}-{}".format(*SPANS[LOST] + (1, 0))).axes[-1]
    start, _, copies = drawn_lines(axis, "major")[-1]
    assert (start, copies) == (pytest.approx(WIDTH / 2, abs=WIDTH / 42), 2)
