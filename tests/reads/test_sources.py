import gzip
import os
import shutil

import pytest

from seqcna.model import InputError, ReadFilters
from seqcna.reads.sources import open_source
from seqcna.reads.stored import write_counts
from tests.reads.alignments import LENGTHS, count, even_reads, inflated, write


def test_kinds_are_told_apart_by_content(tmp_path, data):
    source = open_source(write(tmp_path / "a.counts", even_reads(10)))
    assert (source.is_alignment, source.sample, source.filters) == (True, "a", None)
    assert source.genome.lengths == LENGTHS
    counts = source.load(ReadFilters(), 1)
    write_counts(counts, tmp_path / "b.bam")
    stored = open_source(tmp_path / "b.bam")
    assert (stored.is_alignment, stored.sample, stored.filters) == (False, "a", ReadFilters())
    assert open_source(counts).load(ReadFilters(), 1) is counts
    assert open_source(data / "formats/test.HG00096.counts.tsv.gz").load(ReadFilters(), 1).unit == "reads"


def test_counts_made_with_other_filters_are_refused(tmp_path):
    source = open_source(count(write(tmp_path / "a.bam", even_reads(10)), quality=30))
    with pytest.raises(InputError, match="--min-mapping-quality 30"):
        source.load(ReadFilters(20), 1)


def test_the_sample_is_named_by_its_read_groups(tmp_path):
    text = "@RG\tID:1\tSM:é 001\n@RG\tID:2\tSM:é 001\n@RG\tID:3\n@CO\tSM:other\n"
    assert open_source(write(tmp_path / "a.bam", [], text=text)).sample == "é 001"
    with pytest.raises(InputError, match="2 samples"):
        open_source(write(tmp_path / "a.bam", [], text=text + "@RG\tID:4\tSM:b\n"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.bam", "does not exist"),
        (".", "is a folder"),
        ("empty.bam", "is empty"),
        ("a.sam", "SAM text"),
        ("pipe", "is a pipe"),
        ("-", "is a pipe"),
        ("s3://bucket/a.bam", "is a URL"),
        ("gzip.bam", "compressed block"),
        ("inflated.bam", "compressed block"),
    ],
)
def test_unreadable_inputs_are_explained(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.bam").touch()
    write(tmp_path / "a.sam", even_reads(1))
    content = inflated(write(tmp_path / "a.bam", even_reads(1)))
    (tmp_path / "gzip.bam").write_bytes(gzip.compress(content))
    (tmp_path / "inflated.bam").write_bytes(content)
    os.mkfifo("pipe")
    with pytest.raises(InputError, match=message):
        open_source(name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("1.quickcheck.badeof.bam", "end-of-file marker"),
        ("10.quickcheck.notargets.bam", "no contigs"),
        ("0001_empty_eof.cram", "no contigs"),
    ],
)
def test_real_unusable_files_are_refused(data, name, message):
    with pytest.raises(InputError, match=message):
        open_source(data / "formats" / name)


@pytest.mark.parametrize("name", ["-", "data:,x.cram", "--help"])
def test_names_that_htslib_treats_specially_are_plain_files(tmp_path, monkeypatch, data, name):
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(data / "formats/v3.0.cram", name)
    assert count(name).library.reads == 20_000
