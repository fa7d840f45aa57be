"""A result with genes, bands and known variants, for the tests that open its page."""

from dataclasses import replace

import numpy as np

from seqcna.model import Mask, Segment, Segments
from seqcna.model.evidence import DEPTH_LOG2
from seqcna.model.genes import Band, GeneTable
from seqcna.model.segments import Known
from tests.output.reports import CONTIG, LENGTH, sample

REGIONS, HEADING, HEADLINE = "#calls tbody td:first-child", "#evidence h3", "#evidence .headline"
FIRST, SECOND, THIRD = "chr1:200,001-210,000", "chr1:900,001-900,500", f"{CONTIG}:400,001-600,000"
GENES = [
    ("chr1", 205_000, 230_000, "TP53", "loss"),
    ("chr1", 500_000, 520_000, "QUIET", "normal"),
    ("chr1", 899_000, 901_000, "TP53BP1", "loss"),
    *(
        (CONTIG, 400_000 + 100 * number, 400_050 + 100 * number, f"MANY{number}", "gain")
        for number in range(900)
    ),
    ("chrY", 100, 900, "SRY", "not callable"),
]
BANDS = {
    "chr1": [
        Band(0, 300_000, "p11", ""),
        Band(300_000, 800_000, "q14.1", ""),
        Band(800_000, LENGTH, "q14.2", ""),
    ]
}


def annotated(name="case"):
    chroms, starts, ends, names, statuses = zip(*GENES, strict=True)
    ones, exons = np.ones(len(GENES)), [np.array([[start, start + 10]]) for start in starts]
    genes = GeneTable(
        *(chroms, np.array(starts), np.array(ends), names, exons),
        *(2 * ones, statuses, ones, 1200 * ones, ones, ones, [""] * len(GENES)),
    )
    first, second, third = sample(name).calls
    calls = [
        replace(first, inheritance="inherited", parent="mother", frequency=0.4, origin="germline"),
        replace(second, genes="TP53BP1", known=(Known("gnomAD", "DEL_1", 0.004),)),
        replace(third, inheritance="de_novo", origin="somatic", frequency=0.0, note="=1+1"),
    ]
    calls = [replace(call, known=call.known or (Known("gnomAD"),)) for call in calls]
    rejected = Segments([Segment(name, "chr1", 700_000, 702_000, "loss", quality=4.0, filter="low_quality")])
    callable_bases = Mask.from_intervals([("chr1", 0, 950_000), (CONTIG, 0, LENGTH)])
    return replace(
        sample(name),
        calls=Segments(calls),
        rejected=rejected,
        genes=genes,
        bands=BANDS,
        callable=callable_bases,
    )


def with_depth(result, log2, junctions=None):
    """With another level in the first call."""
    arrays = {name: values for name, values in result.evidence.arrays.items() if name.startswith("1/")}
    arrays["1/case"] = DEPTH_LOG2.encode(np.where(np.arange(LENGTH // 100) // 100 == 20, log2, 0))
    del arrays["1/junctions"]
    if junctions is not None:
        arrays["1/junctions"] = np.array(junctions, np.int32).reshape(-1, 3)
    return replace(result, evidence=replace(result.evidence, arrays=arrays, parents={}))
