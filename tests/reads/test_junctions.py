import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pysam
import pytest

from seqcna.model.junctions import GAIN, SPLIT
from seqcna.reads.stored import read_counts, write_counts
from tests.reads.alignments import count, random_reads, read, slow_count, write
from tests.reads.test_cram import write_cram


def pair(name, forward, reverse, proper=0, qualities=(60, 60), flag=0, cigar="50M", tags=()):
    span, flag = reverse + 50 - forward, flag | 2 * proper
    return [
        read(forward, cigar, 97 | flag, 0, qualities[0], (0, reverse), span, name, tags),
        read(reverse, "50M", 145 | flag, 0, qualities[1], (0, forward), -span, name),
    ]


def background():
    return [mate for index in range(100) for mate in pair(f"p{index}", index, index + 250 + index, 1)]


def found(counts):
    return sorted((name, *row[:3]) for name, rows in counts.junctions.items() for row in rows.tolist())


def slow_part(position, cigar):
    operations = [(int(length), letter) for length, letter in re.findall(r"(\d+)(\D)", cigar)]
    clipped = operations[0][0] if operations[0][1] in "SH" else 0
    in_read, on_reference = (sum(n for n, letter in operations if letter in kinds) for kinds in ("MI", "MD"))
    return clipped, clipped + in_read, position, position + on_reference


def slow_splits(record):
    jumps = [(a[1], b[0]) for a, b in pairwise(record.get_blocks())]
    parts = [slow_part(record.reference_start, record.cigarstring)]
    for entry in record.get_tag("SA").split(";")[:-1]:
        chrom, position, strand, cigar, quality, _ = entry.split(",")
        if chrom == record.reference_name and strand == "+-"[record.is_reverse] and int(quality) >= 20:
            parts.append(slow_part(int(position) - 1, cigar))
    jumps += [(a[3] - max(a[1] - b[0], 0), b[2]) for a, b in pairwise(sorted(parts)) if b[0] - a[1] <= 100]
    return [
        (record.reference_name, min(jump), max(jump), SPLIT | GAIN * (jump[1] < jump[0]))
        for jump in jumps
        if abs(jump[1] - jump[0]) >= 200
    ]


def random_split_read(random, name):
    parts = []
    for index in random.permutation(4):
        clip, position = 1 + 150 * index + random.integers(40), random.integers(100, 28_000)
        parts.append((position, f"{clip}S70M{random.choice([3, 199, 200, 900])}D70M9S"))
    tag = "".join(
        f"{random.choice(['chr1', 'chr1', 'chr1', 'chr', 'chr10'])},{position + 1},"
        f"{random.choice(list('+-'))},{cigar},{random.choice([19, 20, 60])},1;"
        for position, cigar in parts[1:]
    )
    return read(*parts[0], flag=int(random.choice([0, 16])), name=name, tags=[("NM", 1), ("SA", tag)])


def test_split_reads_match_pysam(tmp_path):
    random = np.random.default_rng(0)
    path = write(tmp_path / "a.bam", [random_split_read(random, f"r{index}") for index in range(300)])
    with pysam.AlignmentFile(path) as file:
        expected = sorted(row for record in file for row in slow_splits(record))
    assert len(expected) > 200
    assert found(count(path, threads=2)) == expected


def test_each_good_fragment_is_evidence_once_in_bam_cram_and_stored_counts(tmp_path):
    reads = [
        *background(),
        *pair("loss", 1000, 5000),
        *pair("gain", 9000, 7000),
        *pair("merely long", 11_000, 11_450),
        *pair("poor mate", 12_000, 15_000, qualities=(60, 3)),
        *pair("duplicate", 13_000, 16_000, flag=0x400),
        *pair("split", 20_000, 25_200, cigar="30M20S", tags=[("SA", "chr1,25001,+,26S24M,60,0;")]),
        read(27_000, quality=0),
    ]
    reads.sort(key=lambda record: record.reference_start)
    counts = count(write(tmp_path / "a.bam", reads))
    write_counts(counts, tmp_path / "stored")
    expected = [("chr1", 1050, 5000, 0), ("chr1", 7000, 9050, GAIN), ("chr1", 20_026, 25_000, SPLIT)]
    for each in (counts, count(write_cram(tmp_path, reads)), read_counts(tmp_path / "stored")):
        assert found(each) == expected
        assert np.flatnonzero(each.ambiguous["chr1"]).tolist() == [270]


def test_a_library_of_discordant_pairs_gives_no_evidence(tmp_path):
    jumping = [mate for index in range(100) for mate in pair(f"j{index}", 5000 + index, 1000 + index)]
    assert not count(write(tmp_path / "a.bam", background() + jumping)).junctions


def test_past_the_cap_evidence_is_thinned_in_any_order(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("seqcna.reads.junctions.MAX_ROWS", 100)
    reads = [read(20 * index, "50M500D50M", name=f"r{index}") for index in range(1000)]
    kept = found(count(write(tmp_path / "a.bam", reads)))
    assert 30 < len(kept) <= 100
    assert kept == found(count(write(tmp_path / "b.bam", reads[::-1]), threads=3))
    assert "too many reads suggest junctions" in caplog.text


@pytest.mark.parametrize("seed", range(3))
def test_ambiguous_fragments_are_those_that_only_quality_excludes(tmp_path, seed):
    path = write(tmp_path / "a.bam", random_reads(np.random.default_rng(seed), 200))
    expected = Counter(slow_count(path, 0)[0]) - Counter(slow_count(path)[0])
    ambiguous = count(path).ambiguous.items()
    assert expected
    assert {(name, i): bins[i] for name, bins in ambiguous for i in np.flatnonzero(bins)} == expected


def test_ambiguous_counts_saturate(tmp_path):
    assert count(write(tmp_path / "a.bam", [read(0, quality=0)] * 300)).ambiguous["chr1"][0] == 255


def test_fragments_are_told_apart_by_their_places_and_not_by_their_names(tmp_path):
    places = [(5000, 9000), (5000, 9001), (5001, 9000), (5000, 9000)]  # the last is an unmarked duplicate
    reads = [mate for forward, reverse in places for mate in pair("same", forward, reverse)]
    counts = count(write(tmp_path / "a.bam", [*background(), *reads]))
    assert found(counts) == [("chr1", 5050, 9000, 0), ("chr1", 5050, 9001, 0), ("chr1", 5051, 9000, 0)]
