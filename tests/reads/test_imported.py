import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from seqcna.model.errors import InputError
from seqcna.model.genome import Genome
from seqcna.reads.imported import read_imported
from tests.model.sums import summed

GATK = "@HD\tVN:1.6\n@SQ\tSN:1\tLN:450\n@SQ\tSN:2\tLN:100\n@RG\tID:x\tSM:a b\nCONTIG\tSTART\tEND\tCOUNT\n"
WIG = "fixedStep chrom=1 start=1 step=100 span=100\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="S1.2.regions.bed"):
        (tmp_path / name).write_text(content)
        return read_imported(tmp_path / name)[0]

    return run


@pytest.mark.parametrize("name", ["", "exon\t"])
def test_depth_becomes_aligned_bases(read, name):
    counts = read(f"1\t100\t200\t{name}0.00\n1\t0\t100\t{name}2.50\n1\t200\t210\t{name}3.00\n")
    assert (counts.sample, counts.unit, counts.bin_size) == ("S1.2", "depth", 100)
    assert_array_equal(summed(counts, "chr1", 200, 210), [250, 30])


def test_gatk_header_gaps_and_short_last_window(read):
    counts = read(GATK + "1\t1\t100\t5\n1\t101\t200\t0\n1\t301\t400\t7\n1\t401\t450\t2\n")
    assert (counts.sample, counts.unit, counts.genome) == ("a b", "reads", Genome({"1": 450, "2": 100}))
    assert_array_equal(summed(counts, "1", 100, 450), [5, 0, nan, 7, 2])


@pytest.mark.parametrize("content", [WIG + "5\n6\n", GATK + "1\t1\t100\t5\n1\t101\t200\t6\n"])
def test_a_lost_tail_is_missing(read, content):
    counts = read(content)
    assert_array_equal(summed(counts, "1", 100, 450), [5, 6, nan, nan, nan])
    assert_array_equal(summed(counts, "2", 100, 100), [nan])


def test_gatk_table_saved_by_a_spreadsheet(read):
    lines = (GATK + "1\t1\t100\t5\n").splitlines()
    counts = read("".join('"' + line.replace("\t", '";"') + '"\n' for line in lines))
    assert (counts.sample, counts.genome) == ("a b", Genome({"1": 450, "2": 100}))


def test_the_last_wiggle_window_does_not_look_like_another_build(read):
    read(WIG + "5\n6\n").genome.require_same_build(Genome({"1": 150}), "a", "b")
    with pytest.raises(InputError, match="different builds"):
        read(WIG + "5\n6\n7\n").genome.require_same_build(Genome({"1": 150}), "a", "b")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WIG + "15\n1", "line 3: the file stops in mid-line"),
        (WIG + "15\n-1\n", "line 3: give raw counts"),
        (WIG + "0.64\n", "line 2: read counts are whole numbers"),
        (WIG + "1,854\n", "decimals or thousands"),
        (WIG, "no windows"),
        (GATK + "2\t101\t200\t5\n", "beyond the contigs"),
        ("1\t0\t100\t5\n1\t50\t150\t5\n", "overlapping windows at 1:51"),
        ("1\t0\t7\t5\n1\t7\t9\t6\n1\t9\t30\t5\n", "many widths"),
        ("variableStep chrom=1 span=120\n1 5\n901 6\n", "scattered windows"),
        ("1\t2000000000\t2000000001\t5\n", "limit"),
        ("1\t0\t100\t5\t6\n", "which column"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_real_files(data, caplog):
    counts = read_imported(data / "formats" / "test.HG00096.counts.tsv.gz")[0]
    assert (counts.sample, counts.bin_size, counts.genome.build.name) == ("HG00096", 2000, "GRCh38")
    assert np.isfinite(counts.bins["chr1"]).sum() == 5014
    assert_array_equal(counts.bins["chr1"][5180:5183], [nan, 501, 515])
    assert "moved 5014 windows" in caplog.text
    counts = read_imported(data / "chr2-1kb" / "test_tum_chr2.wig.gz")[0]
    assert (counts.sample, counts.unit) == ("test_tum_chr2", "reads")
    assert_array_equal(counts.bins["2"][:3], [1772, 167, 776])
