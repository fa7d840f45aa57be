from seqcna.demo.table import found_against_planted
from seqcna.model import Segment, Segments


def test_wrong_type_and_small_overlap_are_misses():
    planted = [Segment("case", "chr1", start, start + 4_000, "loss", 1) for start in (0, 10_000, 20_000)]
    calls = Segments(
        Segment("case", "chr1", *row)
        for row in [(0, 3_000, "loss", 1.1), (10_000, 14_000, "gain", 3), (20_000, 30_000, "loss", 1)]
    )
    assert found_against_planted(planted, calls).splitlines() == [
        "planted             type    kb  copies  found               copies",
        "chr1:1-4,000        loss   4.0     1.0  chr1:1-3,000           1.1",
        "chr1:10,001-14,000  loss   4.0     1.0  missed",
        "chr1:20,001-24,000  loss   4.0     1.0  missed",
        "nothing             gain   4.0          chr1:10,001-14,000     3.0",
        "nothing             loss  10.0          chr1:20,001-30,000     1.0",
        "",
        "Found 1 of 3 planted events; other calls: 2.",
    ]
