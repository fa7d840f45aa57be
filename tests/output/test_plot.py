import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import seqcna
from seqcna import cli
from seqcna.model import Region
from seqcna.output.plot import draw
from seqcna.output.plot_panels import MIN_REACH, running_median
from tests.output.reports import CONTIG, sample
from tests.pipeline.samples import CASE, NORMALS, WORLD

REGION = "chr1:185,001-230,000"
NAMES = ["_$\\oops{$", "<script>&-->", "../up"]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        cli.run(list(map(str, arguments)))
    return stop.value.code


def plot(out, picture, name="case", region=REGION):
    return run("plot", out, "--sample", name, "--region", region, "-o", picture)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    seqcna.call([CASE, *map(WORLD.sample, NAMES)], normals=NORMALS, out=folder)
    return folder


def test_the_library_returns_a_figure_with_the_loss_at_its_place(out):
    figure = seqcna.plot(out, "case", REGION)
    assert isinstance(figure, Figure)
    depth, ratio = figure.axes  # no panel of mappability, which is not known
    assert depth.get_xlim() == (185_000, 230_000)
    at, medians = ratio.lines[-1].get_data()
    inside = (at > 200_000) & (at < 215_000)
    assert [np.nanmedian(medians[inside]), np.nanmedian(medians[~inside])] == pytest.approx([-1, 0], abs=0.2)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["loss call"]


@pytest.mark.parametrize(
    ("chrom", "panels"),
    [("chr1", ["junction", "relative", "log2", "mappability"]), (CONTIG, ["LRR", "BAF"] * 3)],
)
def test_the_panels_are_those_that_have_evidence(chrom, panels):
    figure = draw("case", Region(chrom, 190_000, 220_000), sample().evidence, [])
    assert [axis.get_ylabel().split()[0] for axis in figure.axes] == panels


def test_the_running_median_equals_its_slow_twin():
    values = np.random.default_rng(1).normal(size=100)
    values[[3, 50, 51]] = np.nan
    present = values[np.isfinite(values)]
    slow = [
        np.median(present[at - MIN_REACH : at + MIN_REACH + 1]) for at in range(MIN_REACH, 97 - MIN_REACH)
    ]
    medians = running_median(values)
    assert np.isnan(medians).tolist() == np.isnan(values).tolist()
    assert medians[np.isfinite(values)][MIN_REACH:-MIN_REACH] == pytest.approx(slow)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_each_format_is_written_and_replaces_an_earlier_picture(out, tmp_path, suffix, start):
    picture = tmp_path / f"loss.{suffix}"
    assert plot(out, picture) == 0
    first = picture.read_bytes()
    assert plot(out, picture, region="2") == 0
    assert first.startswith(start) and picture.read_bytes() != first
    assert list(tmp_path.iterdir()) == [picture]


@pytest.mark.parametrize("name", ["notes.png", "other.png", "other.svg", "other.pdf"])
def test_no_other_file_is_replaced(out, tmp_path, caplog, name):
    path = tmp_path / name
    if name.startswith("other"):
        Figure().savefig(path)
    else:
        path.write_text("seqcna plot\n")
    before = path.read_bytes()
    assert plot(out, path) == 2
    assert "exists and is not" in caplog.text
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "region", "picture", "message"),
    [
        ("nobody", REGION, "a.png", "no results for sample 'nobody'; it has them for case"),
        ("case", "chr9:1-100", "a.png", "names no contig"),
        ("case", "chr1:500-100", "a.png", "is empty"),
        ("case", "chr1:700000-800000", "a.png", "is empty"),
        ("case", REGION, "a.jpg", ".png, .svg or .pdf"),
        ("case", REGION, "a", ".png, .svg or .pdf"),
    ],
)
def test_a_bad_request_is_explained(out, tmp_path, caplog, name, region, picture, message):
    assert plot(out, tmp_path / picture, name, region) == 2
    assert message in caplog.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("run.json", None, "no finished run"),
        ("run.json", b"[1]", "damaged"),
        ("evidence/case.evidence", None, "is missing"),
        ("evidence/case.evidence", b"\x89SEQCNA\n", "damaged"),
    ],
)
def test_a_damaged_folder_is_explained(out, tmp_path, caplog, name, content, message):
    copy = shutil.copytree(out, tmp_path / "copy")
    (copy / name).unlink()
    if content:
        (copy / name).write_bytes(content)
    assert plot(copy, tmp_path / "a.png") == 1
    assert message in caplog.text


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text(out, tmp_path, name):
    texts = [text.get_text() for text in seqcna.plot(out, name, REGION).findobj(Text)]
    assert name in texts and f"{name}   {REGION}" in texts
    assert plot(out, tmp_path / "a.svg", name) == 0  # read as mathematics, the first could not be drawn
    assert not [node for node in ElementTree.parse(tmp_path / "a.svg").iter() if "script" in node.tag]
    assert (out / "report.html").read_text("utf-8").count("<script>") == 1


def test_no_report_removes_the_earlier_one_and_leaves_regions_to_draw(tmp_path):
    seqcna.write_counts(CASE, counts := tmp_path / "case.counts")
    folder = tmp_path / "out"
    assert run("call", counts, "-o", folder) == 0
    calls = (folder / "calls.tsv").read_text()
    assert (folder / "report.html").exists()
    assert run("call", counts, "--no-report", "-o", folder) == 0
    assert not (folder / "report.html").exists()
    assert (folder / "calls.tsv").read_text() == calls
    assert plot(folder, tmp_path / "a.png") == 0
