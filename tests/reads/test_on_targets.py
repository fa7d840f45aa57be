import logging
from dataclasses import replace

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

import seqcna
from seqcna.model import Counts, Genome, InputError, ReadFilters
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.targets import Targets
from seqcna.pipeline.counting import count_into
from seqcna.reads.on_targets import grid_ranges, laid_out, mean_percent
from seqcna.reads.sources import open_source
from tests.model.sums import bins_of_targets
from tests.reads.alignments import even_reads, read, write

GENOME = Genome({"chr1": 500_000, "chrM": 16_569, "chr2": 20_000, "chr3": 5000})


def targets_of(spans):
    return Targets(
        {contig: np.array(rows) for contig, rows in spans.items()},
        {contig: np.ones(len(rows), bool) for contig, rows in spans.items()},
        {contig: [f"t{start}" for start, _ in rows] for contig, rows in spans.items()},
        "kit.bed",
    )


def load(counts, targets):
    return open_source(counts).load(ReadFilters(), 1, targets=targets)


def test_the_layout(caplog):
    caplog.set_level(logging.INFO)
    given = targets_of(
        {"3": [[4900, 5050]], "9": [[0, 9]], "MT": [[0, 9]], "1": [[10_999, 11_100], [22_100, 22_200]]}
    )
    layout = laid_out(given, GENOME)
    assert {contig: rows.tolist() for contig, rows in layout.spans.items()} == {
        "chr1": [
            [10_999, 11_100],
            [11_600, 21_600],
            [22_100, 22_200],
            [22_700, 181_633],
            [181_633, 340_566],
            [340_566, 499_500],
        ],
        "chr2": [[500, 19_500]],
        "chr3": [[4900, 5000]],
    }
    assert layout.is_target["chr1"].tolist() == [True, False, True, False, False, False]
    assert layout.names["chr1"][:3] == ["t10999", "", "t22100"]
    assert len(caplog.records) == 1 and "(9, MT)" in caplog.text
    assert laid_out(layout, GENOME).has_same_bins(layout)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (targets_of({"3": [[5000, 5100]]}), "different builds"),
        (replace(targets_of({"3": [[0, 100]]}), declared=Genome({"3": 4000})), "different builds"),
        (targets_of({"7": [[0, 100]]}), "no contig in common"),
        (targets_of({"MT": [[0, 100]]}), "no target on a chromosome"),
    ],
)
def test_targets_of_another_build(targets, message):
    with pytest.raises(InputError, match=message):
        laid_out(targets, GENOME)


def owner(middle, spans, is_target):
    """The slow twin: the bin that a place goes to."""
    distances = {
        index: max(start - middle, middle - end, 0)
        for index, (start, end) in enumerate(spans)
        if is_target[index] and start - 200 <= middle < end + 200
    }
    holders = [index for index, (start, end) in enumerate(spans) if start <= middle < end]
    return min(reversed(distances), key=distances.get) if distances else next(iter(holders), None)


@pytest.mark.parametrize("seed", range(5))
def test_the_reduction_matches_its_twin(seed):
    rng = np.random.default_rng(seed)
    steps = np.column_stack([rng.choice([0, 30, 250, 401, 900, 15_000], 40), rng.integers(100, 400, 40)])
    layout = laid_out(targets_of({"1": np.cumsum(steps).reshape(-1, 2).tolist()}), Genome({"1": 300_000}))
    bins, ambiguous = (
        rng.integers(0, 900, 3000).astype(np.uint32),
        rng.integers(0, 256, 3000).astype(np.uint8),
    )
    counts = load(
        Counts("a", Genome({"chr1": 300_000}), {"chr1": bins}, ambiguous={"chr1": ambiguous}), layout
    )
    expected = np.zeros((2, len(layout)), int)
    for index in range(3000):
        if (own := owner(index * 100 + 50, layout.spans["1"].tolist(), layout.is_target["1"])) is not None:
            expected[:, own] += bins[index], ambiguous[index]
    assert_array_equal([counts.bins["chr1"], counts.ambiguous["chr1"]], expected)
    assert list(counts.targets.spans) == ["chr1"] and counts.targets.has_same_bins(layout)


@pytest.mark.parametrize("seed", range(20))
def test_crowded_targets_get_a_nearby_bin_of_their_own(seed):
    rng = np.random.default_rng(seed)
    clusters = [5000 * place + np.sort(rng.choice(250, 8, replace=False)) for place in range(1, 20)]
    spans = np.concatenate(clusters).reshape(-1, 2)
    first, last = grid_ranges(spans, np.ones(len(spans), bool), 100, 10**6).T
    assert (last > first).all() and (first[1:] >= last[:-1]).all()
    assert (first * 100 + 50 >= spans[:, 0] - 200).all() and (last * 100 - 50 < spans[:, 1] + 200).all()


def test_targets_too_crowded_to_serve_count_nothing_twice():
    spans = np.arange(1000, 1100).reshape(-1, 2)
    first, last = grid_ranges(spans, np.ones(50, bool), 100, 10**6).T
    assert [index for pair in zip(first, last, strict=True) for index in range(*pair)] == [8, 9, 10, 11, 12]


def test_mean_percent_matches_its_twin():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(60) < 0.4, UNKNOWN_GC, rng.integers(0, 101, 60)).astype(np.uint8)
    spans = np.sort(rng.choice(700, 120, replace=False)).reshape(-1, 2)
    known = [
        [each for each in np.repeat(values, 10)[start:end] if each != UNKNOWN_GC] for start, end in spans
    ]
    expected = [int(np.mean(each) + 0.5) if each else UNKNOWN_GC for each in known]
    assert mean_percent(values, 10, spans).tolist() == expected


def test_an_imported_grid_is_missing_where_it_stops():
    layout = laid_out(targets_of({"1": [[300, 400], [2000, 2100]]}), Genome({"1": 3000, "2": 12_000}))
    grid = Counts("a", Genome({"1": 1000}, exact=False), {"1": np.ones(10, np.float32)}, unit="reads")
    counts = load(grid, layout)
    assert_array_equal([*counts.bins["1"], *counts.bins["2"]], [5, nan, nan])
    wanted = bins_of_targets("chr1", layout.spans["1"])
    ((bins, sums),) = counts.along([wanted])
    assert (bins.read.tolist(), sums.tolist()) == ([True, False], [5, 0])
    with pytest.raises(InputError, match="windows of 1,000 bp, too wide"):
        load(replace(grid, bin_size=1000), layout)
    with pytest.raises(InputError, match="has no contig 2"):
        load(replace(grid, genome=Genome({"1": 3000})), layout)


@pytest.mark.parametrize("suffix", [".bam", ".cram"])
def test_alignments_and_their_stored_grid_give_the_same_counts(tmp_path, suffix):
    reads = sorted(
        [*even_reads(), read(1100, quality=0), read(1000, "25M500D25M")], key=lambda each: each.pos
    )
    path = write(tmp_path / f"a{suffix}", reads, options=[b"no_ref=1"] if suffix == ".cram" else [])
    (bed := tmp_path / "kit.bed").write_text("1\t1000\t1200\tA\n1\t20000\t20100\tB\n")
    count_into([path], tmp_path / "grid", None, 1)
    count_into([path], tmp_path / "kit", None, 1, targets=bed)
    for file in (path, tmp_path / "grid" / "a.counts", tmp_path / "kit" / "a.counts"):
        counts = seqcna.count(file, targets=bed, threads=1)
        assert counts.targets.names["chr1"] == ["A", "", "B"]
        assert counts.bins["chr1"].tolist() == [60, 1780, 50]
        assert counts.bins["chr1"].dtype == np.uint32
        assert counts.ambiguous["chr1"].tolist() == [1, 0, 0]
        assert (counts.library.reads, len(counts.junctions["chr1"])) == (3002, 1)
        assert suffix == ".cram" or counts.gc["chr1"].tolist() == [0, 0, 0]
    bed.write_text("1\t1000\t1300\tA\n")
    with pytest.raises(InputError, match=r"a\.counts was counted on other targets than those of .*kit\.bed"):
        seqcna.count(tmp_path / "kit" / "a.counts", targets=bed)


def test_released_counts_reduce(released, tmp_path):
    path = released / "79b7440" / "normal1.counts"
    name, values = next(iter(seqcna.count(path).bins.items()))
    (bed := tmp_path / "kit.bed").write_text(f"{name}\t1000\t1500\n")
    assert seqcna.count(path, targets=bed).bins[name][0] == values[8:17].sum() > 0
