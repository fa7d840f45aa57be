import numpy as np

from seqcna.stats.spans import end_to_end, in_spans, span_sums

SPANS = np.array([[1, 3], [3, 3], [3, 4], [6, 8]])


def test_sums_are_those_of_slices():
    values = np.random.default_rng(0).normal(size=8)
    assert np.allclose(span_sums(values, SPANS), [values[start:end].sum() for start, end in SPANS])
    assert span_sums(values, SPANS[:0]).size == 0


def test_a_span_holds_its_start_and_not_its_end():
    assert np.flatnonzero(in_spans(np.arange(10), SPANS)).tolist() == [1, 2, 3, 6, 7]


def test_contigs_lie_end_to_end():
    rows = end_to_end({"2": [0, 0], "1": [], "X": [0]})
    assert rows == {"2": slice(0, 2), "1": slice(2, 2), "X": slice(2, 3)}
