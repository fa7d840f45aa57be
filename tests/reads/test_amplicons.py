import numpy as np
import pytest

import seqcna
from seqcna.model import InputError
from seqcna.reads import amplicons, pairs
from tests.reads.alignments import read, write
from tests.reads.test_pairs import pair

DUPLICATE = 0x400
AMPLICONS = {12_000: (120, 600), 14_000: (450, 200), 16_000: (200, 100)}  # by start: length and fragments


@pytest.fixture(autouse=True)
def short_previews(monkeypatch):
    """So that the first amplicon fills them, as in a deep library."""
    monkeypatch.setattr(pairs, "SAMPLED_READS", 400)
    monkeypatch.setattr(amplicons, "SAMPLED_READS", 400)


@pytest.fixture
def bed(tmp_path):
    rows = (f"chr1\t{start + 20}\t{start + length - 20}\n" for start, (length, _) in AMPLICONS.items())
    (tmp_path / "kit.bed").write_text("".join(rows))
    return tmp_path / "kit.bed"


def fragment(name, start, length, is_paired, is_marked):
    mark = DUPLICATE * is_marked
    if is_paired:
        return list(pair(name, start, length, (97 | mark, 145 | mark)))
    return [read(start, f"{length}M", flag=mark, name=name)]


def library(is_paired, is_marked, strays=0):
    reads = [
        each for stray in range(strays) for each in fragment(f"s{stray}", 9 * stray, 90, is_paired, False)
    ]
    for start, (length, fragments) in AMPLICONS.items():
        for number in range(fragments):
            reads += fragment(
                f"{start}.{number}", start + number % 2, length, is_paired, is_marked and number > 1
            )
    return sorted(reads, key=lambda each: each.reference_start)


def on_targets(counts):
    return counts.bins["chr1"][counts.targets.is_target["chr1"]].tolist()


@pytest.mark.parametrize("is_paired", [False, True])
@pytest.mark.parametrize("is_marked", [False, True])
@pytest.mark.parametrize("strays", [0, 600])
def test_every_fragment_counts(tmp_path, bed, is_paired, is_marked, strays):
    path = write(tmp_path / "a.bam", library(is_paired, is_marked, strays))
    assert on_targets(seqcna.count(path, targets=bed)) == [600, 200, 100]


def test_a_cram_of_marked_amplicons(tmp_path, bed):
    path = write(tmp_path / "a.cram", library(True, True), options=[b"no_ref=1"])
    assert on_targets(seqcna.count(path, targets=bed)) == [600, 200, 100]


def test_a_grid_keeps_long_amplicons(tmp_path, bed):
    grid = seqcna.count(write(tmp_path / "a.bam", library(True, False)))
    assert on_targets(seqcna.count(grid, targets=bed)) == [600, 200, 100]


@pytest.mark.parametrize("is_paired", [False, True])
def test_a_grid_of_what_marking_left_is_refused(tmp_path, bed, is_paired):
    grid = seqcna.count(write(tmp_path / "a.bam", library(is_paired, True)))
    with pytest.raises(InputError, match=r"99% of the reads are marked as duplicates.*--targets"):
        seqcna.count(grid, targets=bed)


@pytest.mark.parametrize(("molecules", "copies"), [(40, 2), (2000, 2), (150, 25)])
def test_duplicates_of_captured_fragments_never_count(tmp_path, monkeypatch, bed, molecules, copies):
    monkeypatch.setattr(amplicons, "SAMPLED_READS", 5000)
    rng, reads = np.random.default_rng(0), []
    for start in AMPLICONS:
        for number in range(molecules):
            place, length = start + int(rng.integers(-150, 100)), int(rng.integers(150, 250))
            for copy in range(copies):
                reads += fragment(f"{start}.{number}.{copy}", place, length, True, copy > 0)
    path = write(tmp_path / "a.bam", sorted(reads, key=lambda each: each.reference_start))
    assert on_targets(seqcna.count(path, targets=bed)) == [molecules] * 3
