import numpy as np
import pandas as pd
import pytest

from seqcna.model.errors import InputError
from seqcna.model.mask import Mask

LENGTH = 60
CONTIGS = ("1", "2", "X")


def random_mask(random):
    """A mask and its slow twin: a boolean for each base. Nothing lies on X."""
    twin = np.zeros((len(CONTIGS), LENGTH), bool)
    rows = []
    for _ in range(random.integers(9)):
        contig, start = random.integers(2), random.integers(LENGTH)
        end = min(start + random.integers(15), LENGTH)
        twin[contig, start:end] = True
        rows.append((random.choice(["", "chr"]) + CONTIGS[contig], start, end))
    return Mask.from_intervals(rows), twin


def bases(mask):
    kept = np.zeros((len(CONTIGS), LENGTH), bool)
    for row, name in zip(kept, CONTIGS, strict=True):
        for start, end in mask.intervals(f"chr{name}", LENGTH):
            row[start:end] = True
    return kept


def test_set_operations_and_kept_bases_match_the_twin():
    random = np.random.default_rng(1)
    for _ in range(200):
        (a, x), (b, y) = random_mask(random), random_mask(random)
        for mask, twin in [
            (a, x),
            (~a, ~x),
            (a & b, x & y),
            (a | b, x | y),
            (a & ~b, x & ~y),
            (~a | b, ~x | y),
        ]:
            assert np.array_equal(bases(mask), twin)
            boundaries = np.sort(random.integers(0, LENGTH + 1, 5))
            for name, row in zip(CONTIGS, twin, strict=True):
                expected = np.diff(np.r_[0, np.cumsum(row)][boundaries])
                assert np.array_equal(mask.kept_bases(name, boundaries), expected)


def test_kept_bases_are_exact_at_the_longest_contig():
    assert Mask.everything().kept_bases("1", [2**31 - 4, 2**31 - 1]).tolist() == [3]


def test_from_frame_takes_numbered_contigs():
    mask = Mask.from_frame(pd.DataFrame({"chrom": [1, 1], "start": [5, 0], "end": [9, 5]}))
    assert mask.intervals("chr1").tolist() == [[0, 9]]
    with pytest.raises(InputError, match="lacks the columns end"):
        Mask.from_frame(pd.DataFrame({"chrom": [1], "start": [5]}))


@pytest.mark.parametrize(("start", "end"), [(-1, 5), (6, 5), (0, 2**31), (np.nan, 5), (0.2, 0.7), ("1", "5")])
def test_impossible_intervals_are_refused(start, end):
    with pytest.raises(InputError):
        Mask.from_arrays("1", start, end)
