"""--annotate through the commands and the library."""

import json
import shutil
from pathlib import Path

import pysam
import pytest

import seqcna
from tests.interpret.annotation import known_files as files
from tests.interpret.annotation.runs import calls, exit_code
from tests.pipeline.samples import CASE, NORMALS

COMMAND = "call", "case.counts", "--normal", "normal.counts"
OPTIONS = "--annotate", "DGV=a=b.txt", "--annotate", "clingen=genes.tsv"
TITLES = ["length", "DGV", "DGV_frequency", "DGV_score", "clingen", "clingen_frequency", "clingen_score"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seqcna.write_counts(CASE, "case.counts")
    seqcna.write_counts(NORMALS[0], "normal.counts")
    Path("a=b.txt").write_text(files.dgv([files.Variant("=v;1", 200_000, 215_000, True, 1, 50_000)]))
    Path("genes.tsv").write_text(files.clingen_list(("GENE", "chr2:105001-106000", 1, 3)))


def test_tables_and_the_vcf_get_each_files_columns():
    loss, gain = calls(*COMMAND, *OPTIONS)
    assert int(loss["length"]) == int(loss["end"]) - int(loss["start"])
    assert [loss[title] for title in TITLES[1:]] == ["'=v;1", "2e-05", "", "", "", ""]
    assert [gain[title] for title in TITLES[1:]] == ["", "", "", "GENE (score 3)", "", "3"]
    assert list(loss)[-len(TITLES) :] == TITLES
    assert Path("out/rejected.tsv").read_text().splitlines()[0].split("\t") == [*loss, "filter"]
    assert "GENE (score 3)" in Path("out/detectors/depth.tsv").read_text()
    with pysam.VariantFile("out/case.vcf.gz") as vcf:
        infos = [{key: value for key, value in record.info.items() if "KNOWN" in key} for record in vcf]
    assert infos == [
        {"KNOWN_DGV": ("%3Dv%3B1",), "KNOWN_DGV_FREQUENCY": pytest.approx(2e-5)},
        {"KNOWN_CLINGEN": ("GENE%20(score%203)",), "KNOWN_CLINGEN_SCORE": "3"},
    ]
    recorded = json.loads(Path("out/run.json").read_text())["inputs"]["annotate"]
    assert recorded == {"DGV": "a=b.txt", "clingen": "genes.tsv"}


def test_annotated_calls_serve_as_sites_and_as_known_variants():
    calls(*COMMAND, *OPTIONS)
    shutil.copy("out/calls.tsv", "earlier.tsv")
    found = calls(*COMMAND, "--sites", "earlier.tsv", "--annotate", "lab=earlier.tsv")
    assert [call["lab"] for call in found] == ["case", "case"]
    assert len(Path("out/genotypes.tsv").read_text().splitlines()) == 3


@pytest.mark.parametrize(("case", "scores"), [(CASE, ["", "3"]), (NORMALS[1], [])])
def test_frames_have_the_columns_even_without_calls(case, scores):
    annotate = {"DGV": "a=b.txt", "clingen": "genes.tsv"}
    frame = seqcna.call(case, NORMALS[0], annotate=annotate, threads=1).to_frame()
    assert list(frame.columns[-len(TITLES) - 1 : -1]) == TITLES
    assert frame["clingen_score"].tolist() == scores


def test_arrays_are_annotated(demo_inputs):
    result = seqcna.array(demo_inputs / "report.txt", threads=1)
    first = result.calls[0]
    Path("all.bed").write_text(f"{first.chrom}\t{first.start}\t{first.end}\tplace\n")
    assert calls("array", demo_inputs / "report.txt", "--annotate", "db=all.bed")[0]["db"] == "place"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["genes.tsv"], "takes NAME=FILE"),
        (["a="], "takes NAME=FILE"),
        (["a b=genes.tsv"], "cannot use the name"),
        (["1kg=genes.tsv"], "starting with a letter"),
        (["Genes=genes.tsv"], "repeat the column genes"),
        (["a=genes.tsv", "a=a=b.txt"], "twice"),
        (["a=genes.tsv", "A=genes.tsv"], "repeat the column a"),
        (["a_score=genes.tsv", "a=genes.tsv"], "repeat the column a_score"),
    ],
)
def test_names_that_clash_or_are_unsafe_are_refused(values, message, caplog):
    assert exit_code(*COMMAND, *(word for value in values for word in ("--annotate", value))) == 2
    assert message in caplog.text
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1\t0\t600001\n", "different builds"),
        (files.clingen_csv(("A", "HGNC:1", "chr1:1-9", "chr1:1-9", "3", "3")), "name it with --build"),
    ],
)
def test_a_file_that_may_not_fit_stops_the_run(text, message, caplog):
    Path("other.txt").write_text(text)
    assert exit_code(*COMMAND, "--annotate", "db=other.txt") == 1
    assert message in caplog.text
    assert not Path("out/calls.tsv").exists()
