"""Results made by hand, and the pages that they give."""

import base64
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from seqcna.model import Evidence, Genome, SampleResult, Segment, Segments, Track
from seqcna.model.evidence import BAF, DEPTH_LOG2, LOG2
from seqcna.output.report.builder import Report
from seqcna.support.files import file_stem

LENGTH = 1_000_000
ODD = "</script><script>document.title='x'</script><!-- \"é\" & $data"
CONTIG = "<b>2"


def decode(encoded):
    low, high, text = encoded
    codes = np.frombuffer(base64.b64decode(text), np.uint8)
    return np.where(codes == 255, np.nan, low + codes * ((high - low) / 254))


def decode_log2(encoded):
    return np.sinh(decode(encoded)) / 2


def decode_wholes(encoded):
    width, text, listed = encoded
    values = np.frombuffer(base64.b64decode(text), f"<u{width}").astype(np.int64)
    values[values == 256**width - 1] = listed
    return values


def sample(name="case", extra=(), **qc):
    """A loss that depth shows on chr1, and a gain that a trio's alleles show on another contig."""
    random = np.random.default_rng(1)
    depth = random.normal(0, 0.1, LENGTH // 100)
    depth[2000:2100] -= 1
    side = random.integers(0, 3, LENGTH // 1000).astype(np.uint8)
    baf = np.array([0, 0.5, 0.5])[side]
    baf[400:600] = np.array([0, 2 / 3, 1 / 3])[side[400:600]]
    arrays = {
        "1/first_bin": np.array([0]),
        "1/case": DEPTH_LOG2.encode(depth),
        "1/normals": DEPTH_LOG2.encode(np.zeros(depth.size)),
        "1/mappable": np.full(depth.size, 100, np.uint8),
        "1/junctions": np.array([[200_000, 210_000, 0]], np.int32),
        f"{CONTIG}/steps": np.full(side.size, 1000, np.int32),
        f"{CONTIG}/side": side,
    }
    for prefix in ("", "father_", "mother_"):
        arrays[f"{CONTIG}/{prefix}baf"] = BAF.encode(baf)
        arrays[f"{CONTIG}/{prefix}log2"] = LOG2.encode(random.normal(0, 0.1, side.size))
    calls = [
        Segment(name, "chr1", 200_000, 210_000, "loss", 1, quality=90, genes="<img src=x>,TP53"),
        Segment(name, "chr1", 900_000, 900_500, "loss", 1, quality=9),
        Segment(name, CONTIG, 400_000, 600_000, "gain", 3, quality=100, n_markers=200),
        *extra,
    ]
    return SampleResult(
        name,
        Genome({"chr1": LENGTH, CONTIG: LENGTH}),
        Segments(calls),
        qc={"lrr_sd": 0.1, "waviness": float("nan"), **qc},
        log2=Track(1000, {"chr1": depth.reshape(-1, 10).mean(axis=1), CONTIG: np.zeros(1000)}),
        evidence=Evidence(arrays, 100, True, {"father": "<i>f", "mother": "m"}, has_track=True),
    )


def many_calls(count):
    return [
        Segment("case", "chr1", 700 * i, 700 * i + 600, "gain", quality=10 + i / 100) for i in range(count)
    ]


def write(folder, results):
    def stage(name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    results = {result.sample: result for result in results}
    with TemporaryDirectory() as scratch:
        report = Report(stage, Path(scratch))
        for result in results.values():
            report.add(result, file_stem(result.sample))
        report.finish({"command": "call"}, results)
    return folder / "report.html"


def blocks(page):
    found = re.findall(r'<script type="application/json" id="(.*?)">(.*?)</script>', page.read_text("utf-8"))
    return {name: json.loads(text) for name, text in found}
