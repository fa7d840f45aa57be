import numpy as np
import pytest

from seqcna.formats import targets as module
from seqcna.formats.stored_targets import stored_targets, targets_arrays
from seqcna.formats.targets import read_targets, targets_genome
from seqcna.model import Genome, InputError

PICARD = "@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:9000\n"


@pytest.fixture
def read(tmp_path):
    def run(content):
        (tmp_path / "kit.bed").write_text(content)
        return read_targets(tmp_path / "kit.bed")

    return run


def listed(targets):
    return [
        (contig, *span, name)
        for contig, spans in targets.spans.items()
        for span, name in zip(spans.tolist(), targets.names[contig], strict=True)
    ]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("chr1\t100\t220", ""),
        ("chr1 100 220 TP53\r\n", "TP53"),
        ("chr1\t100\t220\t.\t0\t+\n", ""),
        ("gene,chrom,start,end\nTP53,chr1,100,220\n", "TP53"),
        (
            'browser position chr1:100-220\ntrack name="Covered" description="Agilent, V7"\n'
            "chr1\t100\t220\tref|TP53,ref|NM_000546,ens|ENST00000269305,ccds|CCDS11118,mRNA|AB082923\n",
            "TP53",
        ),
        ("chr1\t100\t220\tens|ENST00000269305,mRNA|AB082923\n", "ENST00000269305"),
        ("chr1\t100\t220\tTP53;NM_000546.6;ENST00000269305.9\n", "TP53"),
        ("track type=bedDetail\nchr1\t100\t220\tAMPL71\t0\t+\t.\tGENE_ID=TP53;Pool=2\n", "TP53"),
        (PICARD + "chr1\t101\t220\t+\tTP53\n", "TP53"),
        ("chr1\t101\t220\t-\tTP53\n", "TP53"),
        (PICARD + "chr1:101-220\n", ""),
        ("# exons\nchr1:101-220\n\n", ""),
    ],
)
def test_dialects(read, content, name):
    assert listed(read(content)) == [("chr1", 100, 220, name)]


def test_overlapping_rows_join_and_touching_ones_do_not(read):
    rows = "1\t300\t400\tC\nchr1\t150\t300\tB,A\n2\t7\t7\tins\n1\t100\t200\tA\n1\t120\t130\n1\t100\t200\tA\n"
    assert listed(read(rows)) == [("1", 100, 300, "A,B"), ("1", 300, 400, "C"), ("2", 7, 8, "ins")]


def test_long_targets_are_cut_and_named_by_their_own_rows(read):
    assert listed(read("1\t0\t900\tA\n1\t850\t2400\tB\n1\t5000\t6000\tC\n")) == [
        ("1", 0, 800, "A"),
        ("1", 800, 1600, "A,B"),
        ("1", 1600, 2400, "B"),
        ("1", 5000, 6000, "C"),
    ]


def test_the_build_comes_from_a_header_or_from_the_last_target(read):
    assert targets_genome(read(PICARD + "chr1\t101\t220\t+\t.\n")) == Genome({"chr1": 9000})
    assert targets_genome(read("chr1:101-220\nchr1:1,500\n")) == Genome({"chr1": 1500}, exact=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no targets"),
        ("track name=x\n", "holds no targets"),
        ("TP53\nBRCA1\n", "no columns of contig, start and end"),
        ("1\t200\t100\n", "line 1: positions"),
        ("1:5-9\n1:9-5\n", "line 2: positions"),
        ("1:5-9\nchr2\n", "line 2: expected CONTIG:START-END"),
        ("##fileformat=VCFv4.2\n1\t5\t6\n", "no list of targets"),
        ("1\t0\t5000\n", "limit of 4 targets"),
    ],
)
def test_refusals(read, monkeypatch, content, message):
    monkeypatch.setattr(module, "MAX_TARGETS", 4)
    with pytest.raises(InputError, match=message):
        read(content)


def test_stored_targets_come_back_and_are_shared(read):
    targets = read("chr2\t2000000000\t2000000100\té\nHLA-A*01:01\t0\t5\n")
    targets.is_target["chr2"][0] = False
    one, other = (stored_targets(dict(targets_arrays(targets)), label) for label in "ab")
    assert listed(one) == listed(targets)
    assert np.concatenate(list(one.is_target.values())).tolist() == [False, True]
    assert (one.label, other.label) == ("a", "b")
    assert one.names is other.names


def test_a_list_of_regions_may_begin_with_a_comment_that_a_spreadsheet_quoted(tmp_path):
    (path := tmp_path / "kit.list").write_text('"# our panel, version 2"\nchr1:101-200\n')
    assert read_targets(path).spans["chr1"].tolist() == [[100, 200]]
