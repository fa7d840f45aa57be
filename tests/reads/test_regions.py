"""Parts of a file hold what the whole file holds there, whatever its index says."""

import logging

import numpy as np
import pysam
import pytest

from seqcna.model import InputError, Mask, ReadFilters
from seqcna.model.excerpt import Excerpt
from seqcna.reads.sources import open_source
from seqcna.reads.stored import read_counts, write_counts
from tests.reads.alignments import blocks_of, inflated, read, write, write_blocks

LENGTHS = {"chr1": 600_000, "empty": 50_000, "chr2": 200_050}
PARTS = [
    ("chr1", 0, 10_000),
    ("chr1", 200_000, 260_000),
    ("chr1", 420_000, 440_000),  # inside the hole
    ("chr1", 490_000, 510_000),
    ("empty", 10_000, 20_000),
    ("chr2", 190_000, 200_050),
]


def reads(step=40):
    """Pairs and a few long reads, but none from 400 to 500 kb; then reads without a place."""
    random, found = np.random.default_rng(0), []
    for contig, length in ((0, 600_000), (2, 200_050)):
        for start in random.integers(length - 400, size=length // step).tolist():
            if not 399_000 < start < 500_000:
                first, last = random.permutation([0x40, 0x80]).tolist()
                shared = {"contig": contig, "name": f"r{start}", "quality": 60 if start % 9 else 0}
                found.append(
                    read(start, flag=0x21 | first, mate=(contig, start + 300), template=350, **shared)
                )
                found.append(
                    read(start + 300, flag=0x11 | last, mate=(contig, start), template=-350, **shared)
                )
    found += [read(start, "60000M") for start in (175_000, 5000)]
    found.sort(key=lambda each: (each.reference_id, each.reference_start))
    return [*found, *(read(-1, None, flag=4, contig=-1) for _ in range(5))]


def indexed(path, records, *options):
    """A CSI has fine bins only where they hold many bytes."""
    setting = b"no_ref=1" if path.suffix == ".cram" else b"level=0" if options else b"level=1"
    pysam.index(*options, str(write(path, records, LENGTHS, options=[setting])))
    return path


def count_parts(path):
    source, parts = open_source(path), Mask.from_intervals(PARTS)
    return source.load(ReadFilters(), 1, excerpt=Excerpt(source.genome, parts, parts, Mask()))


def assert_same_in_parts(counts, whole):
    assert whole.bins["chr1"][2000:2600].sum() > 500
    for chrom, start, end in PARTS[:4] + PARTS[5:]:
        bins = slice(start // 100, -(-end // 100))
        for column in ("bins", "ambiguous", *["gc"] * bool(whole.gc)):
            assert (getattr(counts, column)[chrom][bins] == getattr(whole, column)[chrom][bins]).all()


@pytest.mark.parametrize("kind", ["bai", "csi", "cram", "unaligned blocks"])
def test_parts_equal_the_whole(tmp_path, kind, caplog):
    path = indexed(tmp_path / ("a.cram" if kind == "cram" else "a.bam"), reads(), *["-c"] * (kind == "csi"))
    if kind == "unaligned blocks":
        pysam.index(str(write_blocks(path, inflated(path), 7001)))
    counts, whole = count_parts(path), open_source(path).load(ReadFilters(), 1)
    assert counts.excerpt and not caplog.records
    assert kind == "cram" or counts.library.reads < whole.library.reads / 3
    assert_same_in_parts(counts, whole)
    write_counts(counts, tmp_path / "a.counts")
    assert_same_in_parts(read_counts(tmp_path / "a.counts"), whole)


def moved(blocks, source, target):
    blocks.insert(target, blocks.pop(source))
    return b"".join(blocks)


@pytest.mark.parametrize("change", ["longer", "appended", "by name", "block moved", "other header"])
def test_a_file_that_was_rewritten_is_read_whole(tmp_path, change, caplog):
    path = indexed(tmp_path / "a.bam", reads()[:-5])
    if change == "block moved":  # out of the second part; every byte is still there
        blocks = blocks_of(path)
        path.write_bytes(moved(blocks, int(len(blocks) * 0.34), int(len(blocks) * 0.7)))
    elif change == "appended":
        blocks = blocks_of(path)
        path.write_bytes(b"".join(blocks[:-1] + blocks[1:]))
    else:
        records = reads(30) if change == "longer" else reads()[:-5]
        if change == "by name":
            records.sort(key=lambda each: each.query_name[::-1])
        write(path, records, LENGTHS, "@CO\tnew\n" * (change == "other header"))
    with caplog.at_level(logging.WARNING):
        counts = count_parts(path)
    assert counts.excerpt is None and "does not fit its index" in caplog.text
    assert_same_in_parts(counts, open_source(path).load(ReadFilters(), 1))


@pytest.mark.parametrize("change", ["shorter", "block lost", "block damaged"])
def test_a_file_that_lost_reads_is_refused(tmp_path, change):
    path = indexed(tmp_path / "a.bam", reads())
    blocks = blocks_of(path)
    at = int(len(blocks) * 0.34)
    blocks[at] = b"" if change == "block lost" else blocks[at][:-8] + bytes(4) + blocks[at][-4:]
    path.write_bytes(b"".join(blocks))
    if change == "shorter":
        write(path, [each for each in reads() if not 210_000 < each.reference_start < 230_000], LENGTHS)
    with pytest.raises(InputError, match=r"its index lists|checksum"):
        count_parts(path)


def test_a_damaged_index_never_changes_the_counts(tmp_path):
    path, random = indexed(tmp_path / "a.bam", reads()), np.random.default_rng(1)
    index, whole = tmp_path / "a.bam.bai", open_source(path).load(ReadFilters(), 1)
    sound = np.frombuffer(index.read_bytes(), np.uint32)
    for _ in range(40):
        words = sound.copy()
        words[random.integers(2, words.size, 3)] = random.choice(sound, 3)
        index.write_bytes(words.tobytes())
        try:
            counts = count_parts(path)
        except InputError as error:
            assert "its index lists" in str(error)
            continue
        # A long read that starts before a part is known only to the index.
        assert all(
            np.abs(counts.bins["chr1"][first:last].astype(int) - whole.bins["chr1"][first:last]).sum() <= 1
            for first, last in ((0, 100), (2000, 2600), (4900, 5100))
        )
