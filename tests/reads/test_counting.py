from array import array

import numpy as np
import pytest

from seqcna.model import InputError
from seqcna.reads import bgzf
from tests.reads.alignments import (
    count,
    inflated,
    occupied,
    random_reads,
    read,
    slow_count,
    write,
    write_blocks,
)


def assert_matches_pysam(counts, path, quality=20):
    bins, totals = slow_count(path, quality)
    assert bins
    assert occupied(counts) == bins
    for name in ("reads", "paired", "unmapped", "duplicates", "low_quality", "improper"):
        assert getattr(counts.library, name) == totals[name], name


@pytest.mark.parametrize("seed", range(12))
def test_random_records_in_random_blocks_match_pysam(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    plain = write(tmp_path / "plain.bam", random_reads(random, 150))
    size = int(random.choice([37, 500, 5000, 60_000]))
    recut = write_blocks(tmp_path / "recut.bam", inflated(plain), size, b"XY\1\0z" * (seed % 2))
    monkeypatch.setattr(bgzf, "BATCH", int(random.choice([1, 300, 5000])))
    monkeypatch.setattr(bgzf, "READ_SIZE", int(random.choice([11, 4096])))
    quality = int(random.choice([0, 20, 61]))
    assert_matches_pysam(count(recut, threads=1 + seed % 3, quality=quality), plain, quality)


@pytest.mark.parametrize(
    "name",
    [
        "formats/cigar-64k.bam",
        "formats/colons.bam",
        "formats/illumina.chr14.bam",
        "formats/no_hdr_sq_1.bam",
        "formats/v3.0.cram",
        "formats/v3.1.cram",
        "reads/NA12878_restricted.bam",
        "reads/nanopore-NA12878.bam",
    ],
)
def test_real_files_match_pysam(data, name):
    assert_matches_pysam(count(data / name, threads=2, quality=0), data / name, quality=0)


@pytest.mark.parametrize("flags", [(99, 147), (163, 83), (35, 19)])
def test_a_pair_counts_once_at_its_midpoint_on_either_strand(tmp_path, flags):
    left = read(1000, flag=flags[0], mate=(0, 1450), template=500)
    right = read(1450, flag=flags[1], mate=(0, 1000), template=-500)
    counts = count(write(tmp_path / "a.bam", [left, right]))
    assert occupied(counts) == {("chr1", 12): 1}
    assert list(counts.bins) == ["chr1"]
    assert (counts.library.read_length, counts.library.fragment_length) == (50, 500)


def test_a_long_read_does_not_count_inside_its_deletion(tmp_path):
    counts = count(write(tmp_path / "a.bam", [read(0, "1000M10000D3000M")]))
    assert occupied(counts) == {("chr1", 120): 1}
    assert counts.library.fragment_length == counts.library.read_length == 14_000


def test_a_cigar_in_a_tag_is_found_behind_tags_of_every_type(tmp_path):
    tags = [("XA", "a", "A"), ("XC", 1), ("XS", 300), ("XI", 70_000), ("XF", 0.5), ("XZ", "CGBI")]
    tags += [("XH", "1A", "H"), ("XB", array("h", [1, 2, 3])), ("XJ", array("I", [1]))]
    long = read(0, "10M50000D" + "1M1I" * 35_000, tags=tags)
    assert occupied(count(write(tmp_path / "a.bam", [long], {"chr1": 100_000}))) == {("chr1", 675): 1}


def test_amplicon_depth_does_not_overflow(tmp_path):
    header = inflated(write(tmp_path / "none.bam", []))
    record = inflated(write(tmp_path / "one.bam", [read(0)]))[len(header) :]
    deep = write_blocks(tmp_path / "deep.bam", header + record * 70_000)
    assert occupied(count(deep, threads=2)) == {("chr1", 0): 70_000}


def test_thousands_of_contigs(tmp_path):
    lengths = {f"scaffold{index}": 150 for index in range(8000)}
    path = write(tmp_path / "a.bam", [read(140, contig=7998)], lengths)
    assert occupied(count(path)) == {("scaffold7998", 1): 1}


def test_reads_beyond_their_contig_are_refused(tmp_path):
    with pytest.raises(InputError, match="another reference"):
        count(write(tmp_path / "a.bam", [read(10), read(40_000)]))


def test_a_file_without_countable_reads_says_why(tmp_path, caplog):
    assert not count(write(tmp_path / "a.bam", [read(10, quality=0)])).bins
    assert "1 failed or below mapping quality 20" in caplog.text
