import numpy as np
import pytest

from seqcna.model import Counts, Genome, Library, Mask, ReadFilters
from seqcna.model.excerpt import Excerpt
from seqcna.model.targets import Targets
from seqcna.reads.stored import read_counts, write_counts

GENOME = Genome({"2": 300, "a/b": 100, "empty": 50})


@pytest.mark.parametrize("largest", [0, 255, 256, 70_000])
def test_counted_fragments_come_back_whole(tmp_path, largest):
    bins = {"2": np.array([1, largest, 0], np.uint32), "a/b": np.array([3], np.uint32)}
    write_counts(Counts("é", GENOME, bins, filters=ReadFilters(5), library=Library(reads=9)), tmp_path / "a")
    back = read_counts(tmp_path / "a")
    assert (back.sample, back.filters, back.library) == ("é", ReadFilters(5), Library(reads=9))
    assert list(back.genome.lengths.items()) == list(GENOME.lengths.items())
    assert list(back.bins) == list(bins) and "empty" not in back.bins
    np.testing.assert_array_equal(back.bins["2"], bins["2"], strict=True)


def test_other_tools_windows_keep_their_unit_and_gaps(tmp_path):
    values = np.array([1.5, np.nan], np.float32)
    write_counts(Counts("a", Genome({"1": 2000}, exact=False), {"1": values}, 1000, "depth"), tmp_path / "a")
    back = read_counts(tmp_path / "a")
    assert (back.bin_size, back.unit, back.filters, back.genome.exact) == (1000, "depth", None, False)
    np.testing.assert_array_equal(back.bins["1"], values, strict=True)


@pytest.mark.parametrize(("version", "kind"), [(2, "grid"), (3, "targets"), (4, "excerpt")])
@pytest.mark.parametrize("is_earlier", [True, False])
def test_each_kind_of_counts_comes_back_as_that_kind(tmp_path, monkeypatch, version, kind, is_earlier):
    genome, values = Genome({"1": 300}), np.array([4, 5, 6], np.uint32)
    spans, part = np.array([[0, 10], [20, 30], [40, 50]]), Mask.from_intervals([("1", 100, 300)])
    targets = (
        Targets({"1": spans}, {"1": np.ones(3, bool)}, {"1": list("abc")}) if kind == "targets" else None
    )
    excerpt = Excerpt(genome, part, part, part) if kind == "excerpt" else None
    with monkeypatch.context() as patch:
        if is_earlier:
            patch.setattr("seqcna.reads.stored.VERSION", version)
        write_counts(Counts("a", genome, {"1": values}, targets=targets, excerpt=excerpt), tmp_path / "a")
    back = read_counts(tmp_path / "a")
    assert (back.targets is not None, back.excerpt is not None) == (kind == "targets", kind == "excerpt")
    assert back.bins["1"].tolist() == [0 if excerpt else 4, 5, 6]
