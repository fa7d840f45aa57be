"""The rules by which IGV and GISTIC read segments.seg."""

import math
from dataclasses import replace
from itertools import pairwise
from urllib.parse import unquote

import seqcna
from tests.pipeline.samples import EVENTS, NORMALS, WORLD


def test_a_run_keeps_the_rules(tmp_path):
    nested = [*EVENTS, EVENTS[0]._replace(start=205_000, end=210_000, ratio=0)]
    cases = [replace(WORLD.sample("case", nested), sample='#a\tb "é'), WORLD.sample("001")]
    result = seqcna.call(cases, NORMALS, out=tmp_path, report=False, threads=1)
    text = (tmp_path / "segments.seg").read_text(encoding="utf-8")
    header, *rows = (line.split("\t") for line in text.splitlines())
    assert header == ["ID", "chrom", "loc.start", "loc.end", "num.mark", "seg.mean"]
    assert all(len(row) == 6 and row[0][0] != "#" for row in rows)
    assert all(int(row[4]) > 0 and math.isfinite(float(row[5])) for row in rows)
    for case in cases:
        for chrom, length in WORLD.genome.lengths.items():
            own = [row for row in rows if (unquote(row[0]), row[1]) == (case.sample, chrom)]
            spans = [(int(row[2]), int(row[3])) for row in own]
            assert (spans[0][0], spans[-1][1]) == (1, length)  # neutral segments are there too
            assert all(first[0] <= first[1] < second[0] for first, second in pairwise(spans))
    (gain,) = (call for call in result.calls if call.type == "gain")
    (row,) = (row for row in rows if float(row[5]) > 0.4)
    assert (int(row[2]), int(row[3])) == (gain.start + 1, gain.end)
