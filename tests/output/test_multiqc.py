import json
from math import inf, nan

import numpy as np

from seqcna.model import Genome, SampleResult, Segment, Segments
from seqcna.output.writer import ResultWriter


def written(out, *results):
    with ResultWriter(out) as writer:
        for result in results:
            writer.add(result)
        writer.finish({})
    return json.loads((out / "seqcna_mqc.json").read_text())


def test_rows_hold_the_known_measures_and_the_calls(tmp_path):
    qc = {"lrr_sd": np.float32(0.1205), "reads": np.int64(0), "y_copies": nan, "x_copies": inf, "flags": ""}
    good = SampleResult("001", Genome({"1": 9}), Segments([Segment("001", "1", 1, 5, "loss")]), qc=qc)
    assert written(tmp_path, good, SampleResult("NA", failure="cut short"))["data"] == {
        "001": {"sample_id": "001", "status": "ok", "calls": 1, "lrr_sd": 0.1205, "reads": 0},
        "NA": {"sample_id": "NA", "status": "failed", "message": "cut short"},
    }


def test_text_is_no_markup(tmp_path):
    (row,) = written(tmp_path, SampleResult("<b>é", failure="a&b.bam <i>"))["data"].items()
    name = "&lt;b&gt;é"
    assert row == (name, {"sample_id": name, "status": "failed", "message": "a&amp;b.bam &lt;i&gt;"})


def test_row_names_do_not_look_like_paths(tmp_path):
    assert list(written(tmp_path, SampleResult("a/b", failure="cut short"))["data"]) == ["a&#47;b"]


def test_runs_differ_only_in_data_so_that_they_join(tmp_path):
    array = written(tmp_path / "a", SampleResult("a", Genome({"1": 9}), qc={"lrr_sd": 0.1205}))
    genome = written(tmp_path / "b", SampleResult("b", Genome({"1": 9}), qc={"reads": 812_345_678}))
    assert array | {"data": None} == genome | {"data": None}
    assert genome["headers"]["lrr_sd"]["format"].format(0.1205) == "0.1205"
    assert genome["headers"]["reads"]["format"].format(812_345_678) == "812,345,678"
