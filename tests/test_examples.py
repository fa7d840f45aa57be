import io
import subprocess
import sys
from pathlib import Path

import pandas as pd

import seqcna
from seqcna.demo.families import planted_in_reads
from seqcna.demo.inputs import CASE, write_inputs
from seqcna.demo.table import matches
from seqcna.model import Segment

EXAMPLES = Path(__file__).parents[1] / "examples"


def found(calls):
    return {
        (event.chrom, event.start)
        for event in planted_in_reads([CASE])
        for call in calls
        if matches(event, call)
    }


def test_custom_mask_removes_the_masked_calls_and_no_others(tmp_path):
    write_inputs(tmp_path)
    plain = seqcna.call(
        tmp_path / "case.bam",
        normals=sorted(tmp_path.glob("normal*.bam")),
        reference=tmp_path / "reference.fa",
        mask=tmp_path / "mappability.bw",
    )
    text = subprocess.check_output([sys.executable, EXAMPLES / "custom_mask.py", tmp_path], text=True)
    custom = [Segment("case", *row) for row in pd.read_csv(io.StringIO(text), sep=r"\s+").to_numpy()]
    assert found(plain.calls) - found(custom) == {("chr1", 121_340), ("chr2", 218_390), ("chrX", 168_520)}
    assert len(custom) == len(plain.calls) - 3
