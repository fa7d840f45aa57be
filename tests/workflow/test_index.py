import base64
import json
import re

import numpy as np
import pytest

from seqcna.model import Genome, SampleResult, Segment, Segments, Track
from seqcna.workflow import index
from tests.output.reports import write


def write_report(folder, chrom, first, *samples):
    """A loss at 3-4 Mb, and no data in the `first` bins."""
    results, values = [], np.zeros(7000, np.float32)
    values[:first], values[3000:4000] = np.nan, -1
    for sample in samples:
        calls = Segments([Segment(sample, chrom, 3_000_000, 4_000_000, "loss")])
        genome, log2 = Genome({chrom: 7_000_000}), Track(1000, {chrom: values})
        results.append(SampleResult(sample, genome, calls=calls, log2=log2))
    write(folder, results)


@pytest.mark.parametrize("cells", [index.MAX_HEAT_CELLS, 300])
def test_rows_of_different_layouts_line_up(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(index, "MAX_HEAT_CELLS", cells)
    write_report(tmp_path / "one", "chr1", 2000, "</script>")
    write_report(tmp_path / "two", "1", 0, "unlisted", "b")
    index.write_index(tmp_path / "index.html", tmp_path, {"one": ["</script>"], "two": ["b"]}, {"c": "cut"})

    head = json.loads(re.search('id="report">(.*?)</script>', (tmp_path / "index.html").read_text())[1])
    assert [(row["sample"], row.get("page")) for row in head["samples"]] == [
        ("</script>", "one/report.html"),
        ("b", "two/report.html"),
        ("c", None),
    ]
    step = head["layout"]["step"]
    assert 2 * 7_000_000 / step <= cells
    for row in head["samples"][:2]:
        lost = np.flatnonzero(np.frombuffer(base64.b64decode(row["heat"][2]), np.uint8) < 64)
        assert [lost[0], lost[-1] + 1] == pytest.approx([3e6 / step, 4e6 / step], abs=1)
        assert row["large"][0][1:] == pytest.approx([3e6 / step, 4e6 / step], abs=0.2)
