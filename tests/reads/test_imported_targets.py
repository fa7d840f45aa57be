import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

import seqcna
from seqcna.model import Genome, InputError
from seqcna.model.counts import UNKNOWN_GC
from seqcna.pipeline.counting import count_into
from seqcna.reads.imported import read_imported
from seqcna.reads.sources import open_source, open_sources

SPANS = [[100, 220], [900, 1000]]
MATRIX = "chrom\tstart\tend\tgene\tgc\t001\tNA\n1\t100\t220\tA\t0.455\t5\t7\n1\t900\t1000\tB\tNA\t6\tNA\n"
CNN = "chromosome\tstart\tend\tgene\tdepth\tlog2\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="S1.tsv"):
        (tmp_path / name).write_text(content)
        return read_imported(tmp_path / name)

    return run


@pytest.mark.parametrize(
    "content",
    [
        MATRIX,
        "#'chr'\t'start'\t'end'\t'gene'\t'gc'\t'001.bam'\t'NA.bam'\n" + MATRIX.partition("\n")[2],
        "#" + MATRIX.replace("0.455", "45.5").replace("\tgc\t", "\t%GC\t"),
        MATRIX.replace("\t", ";").replace("0.455", "0,455").replace("\n", ";;\r\n"),
        '"chrom" "start" "end" "gene" "gc" "001" "NA"\n'
        '"1" "1" 100 220 "A" 0.455 5 7\n"2" "1" 900 1e+03 "B" NA 6 NA\n',
        ",chrom,start,end,gene,gc,001,NA\n0,1,900,1000,B,,6.0,\n1,1,100,220,A,0.455,5.0,7.0\n",
        "Unnamed: 0,Chr,Start,End,Name,GC_content,Length,Mappability,kind,001,NA\n"
        "0,1,100,220,A,0.455,120,1,exon,5,7\n1,1,900,1000,B,-1,100,1,UTR,6,NaN\n",
        "seqnames,start,end,width,strand,names,GC,001,NA\n1,101,220,120,*,A,45.5,5,7\n1,901,1000,100,*,B,,6,\n",
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tgc\t/in/001.bam\t/in/NA.bam\n"
        "A\t1\t101\t220\t+\t120\t0.455\t5\t7\nB\t1\t901\t1000\t-\t100\tNA\t6\tNA\n",
    ],
)
def test_matrices(read, content):
    first, second = read(content)
    assert (first.sample, second.sample, first.unit) == ("001", "NA", "reads")
    assert first.targets is second.targets and first.genome is second.genome
    assert (first.targets.spans["1"].tolist(), first.targets.names["1"]) == (SPANS, ["A", "B"])
    assert_array_equal([first.bins["1"], second.bins["1"]], [[5, 6], [7, nan]])
    assert first.gc["1"].tolist() == [46, UNKNOWN_GC]


@pytest.mark.parametrize(
    ("name", "content", "unit", "names"),
    [
        ("x.tsv", "chrom\tstart\tend\tS1\n1\t100\t220\t240\n1\t900\t1000\t50\n", "reads", ["", ""]),
        (
            "x.tsv",
            "@SQ\tSN:1\tLN:5000\n@RG\tSM:S1\nCONTIG\tSTART\tEND\tCOUNT\n1\t101\t220\t240\n1\t901\t1000\t50\n",
            "reads",
            ["", ""],
        ),
        ("S1.regions.bed", "1\t100\t220\t2.00\n1\t900\t1000\t0.50\n", "depth", ["", ""]),
        ("S1.regions.bed", "1\t100\t220\tref|A,ens|ENST1\t2\n1\t900\t1000\t.\t0.5\n", "depth", ["A", ""]),
        (
            "S1.targetcoverage.cnn",
            CNN + "1\t100\t220\tA\t2\t1\n1\t900\t1000\t-\t0.5\t-1\n",
            "depth",
            ["A", ""],
        ),
    ],
)
def test_single_samples(read, name, content, unit, names):
    (counts,) = read(content, name)
    assert (counts.sample, counts.unit, counts.targets.names["1"]) == ("S1", unit, names)
    assert (counts.targets.spans["1"].tolist(), counts.bins["1"].tolist()) == (SPANS, [240, 50])


def test_overlapping_rows_are_joined_at_their_mean_density(read):
    rows = ["300 350 C 9 9", "150 300 B 30 NA", "100 200 A 20 1", "100 200 A 20 1", "900 900 D 4 0"]
    first, second = read("chrom start end gene a b\n" + "".join(f"1 {row}\n" for row in rows))
    assert first.targets.spans["1"].tolist() == [[100, 300], [300, 350], [900, 901]]
    assert first.targets.names["1"] == ["A,B", "C", "D"]
    assert_array_equal([first.bins["1"], second.bins["1"]], [[40, 9, 4], [nan, 9, 0]])


def test_a_summary_does_not_hide_the_samples_beside_it(read):
    batch = read("chrom,start,end,mean_depth,a,b,c,Total\n1,100,220,2.5,1,2,3,6\n1,900,1000,1.5,4,5,6,15\n")
    assert {each.sample: each.bins["1"].tolist() for each in batch} == {"a": [1, 4], "b": [2, 5], "c": [3, 6]}


def test_a_matrix_of_windows_gives_grids(read):
    first, second = read("chrom,start,end,a,b\n1,0,500,1,2\n1,500,1000,3,4\n1,1000,1200,5,6\n")
    assert (first.targets, first.bin_size, first.genome) == (None, 500, Genome({"1": 1200}, exact=False))
    assert_array_equal([first.bins["1"], second.bins["1"]], [[1, 3, 5], [2, 4, 6]])


def test_baits_of_one_width_are_no_grid(read):
    starts = [exon * 9000 + bait * 120 for exon in range(5) for bait in range(3)]
    (counts,) = read("".join(f"1\t{start}\t{start + 120}\t3\n" for start in starts))
    assert counts.targets.spans["1"][:, 0].tolist() == starts


def test_cnvkits_bins_between_targets_are_not_targets(read):
    (counts,) = read(CNN + "1\t100\t220\tA\t2\t1\n1\t900\t90000\tAntitarget\t0.1\t-1\n", "S1.cnr")
    assert (counts.targets.is_target["1"].tolist(), counts.targets.names["1"]) == ([True, False], ["A", ""])


def test_the_files_of_a_batch_share_their_targets(read):
    one, other, renamed = (
        read(f"1\t100\t220\t{name}\t{depth}\n1\t900\t1000\tB\t1\n")[0].targets
        for name, depth in (("A", 2), ("A", "NA"), ("C", 2))
    )
    assert one.names is other.names and one.spans is other.spans
    assert renamed.names["1"] == ["C", "B"]


def runs_of_depth(widths):
    ends = np.cumsum(widths)
    return "".join(f"1\t{end - width}\t{end}\t{end % 7}\n" for end, width in zip(ends, widths, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bg", runs_of_depth([50, 150, 100, 50, 400]), "many widths"),
        ("a.per-base.bed", runs_of_depth([1, 3, 2, 900] * 3000), "many widths"),
        ("a.cnr", "chromosome\tstart\tend\tgene\tlog2\tweight\n1\t0\t9\tA\t1\t1\n", "log2 ratios"),
        ("a.antitargetcoverage.cnn", CNN, "only the bins between targets"),
        (
            "a.cnn",
            CNN + "1\t0\t90\tAntitarget\t1\t0\n1\t900\t999\tAntitarget\t1\t0\n",
            "only the bins between",
        ),
        ("reference.cnn", CNN[:-1] + "\tspread\n1\t0\t9\tA\t1\t1\t1\n", "pooled reference"),
        ("a.tsv", MATRIX.replace("\t7", "\t0.7"), "line 2: read counts are whole.*column NA"),
        ("a.tsv", MATRIX.replace("\t5", "\tx"), "line 2: 'x' in column 6"),
        ("a.tsv", MATRIX.replace("0.455", "455"), "line 2: give GC content"),
        ("a.tsv", MATRIX.replace("001", "NA"), "two columns named NA"),
        ("a.tsv", MATRIX.replace("001", ""), "column 6 has no title"),
        ("a.tsv", MATRIX[:-2], "mid-line"),
        ("a.tsv", "chrom,start,end,gene,length\n1,0,9,A,9\n", "which column"),
        ("a.tsv", "Geneid\tChr\tStart\tEnd\tLength\ta\nA\t1;1\t1;50\t9;90\t50\t3\n", "featureCounts -f"),
        (
            "a.tsv",
            "sample,chrom,start,end,count\na,1,0,90,5\na,1,900,950,5\nb,1,0,90,6\nb,1,900,950,7\n",
            "several times",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_refusals(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_matrix_is_several_sources_and_can_be_stored(tmp_path):
    (path := tmp_path / "batch.tsv").write_text(MATRIX)
    sources = open_sources(path)
    assert [(each.label, each.sample, len(each.targets)) for each in sources] == [
        (str(path), "001", 2),
        (str(path), "NA", 2),
    ]
    with pytest.raises(InputError, match=r"holds 2 samples \(001, NA\)"):
        open_source(path)
    count_into([path], tmp_path, None, 1)
    stored = seqcna.count(tmp_path / "NA.counts")
    assert stored.targets.has_same_bins(sources[0].targets)
    assert_array_equal(stored.bins["1"], [7, nan])


@pytest.mark.parametrize(
    ("name", "samples", "targets"), [("exomes", 4, 25_843), ("cardiac", 51, 1409), ("common", 90, 4035)]
)
def test_real_matrices(data, name, samples, targets):
    batch = read_imported(data / "targets" / f"{name}.counts.tsv.gz")
    assert (len(batch), len(batch[0].targets)) == (samples, targets)
    assert all((np.diff(spans.ravel()) >= 0).all() for spans in batch[0].targets.spans.values())
