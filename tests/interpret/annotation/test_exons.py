from pathlib import Path

import pysam
import pytest

import seqcna
from seqcna.formats import text
from seqcna.interpret.annotation.genes import MOST_WHOLE_GENES, Genes
from seqcna.model import Genome, InputError, Segment
from tests.pipeline.samples import CASE, NORMALS

EXONS = [(1000 * number, 1000 * number + 100) for number in range(1, 6)]  # 0-based
LONGER = [(1000, 1900), (4000, 5100)]
SPAN = [(1000, 5100)]


def rows(kind, spans, attributes, strand="-"):
    return "".join(f"chr1\tsource\t{kind}\t{a + 1}\t{b}\t.\t{strand}\t.\t{attributes}\n" for a, b in spans)


def gtf(name, spans, tag="", tags_exons=True):
    own = f'gene_id "G1"; transcript_id "{name}"; gene_name "ABC";'
    tagged = f'{own} tag "{tag}";' if tag else own
    inner = tagged if tags_exons else own
    return rows("transcript", SPAN, tagged) + rows("exon", spans[::-1], inner) + rows("CDS", spans[1:], inner)


def gff(name, spans, tag, prefixes):
    own = f"ID={prefixes[1]}{name};Parent={prefixes[0]}G1;orig_transcript_id=x;tag={tag};transcript_id={name}"
    return rows("mRNA", SPAN, own) + rows("exon", spans, f"Parent={prefixes[1]}{name};Name=E1")


def bed12(name, spans, more=""):
    sizes, starts = (
        ",".join(str(each) for each in own)
        for own in zip(*((b - a, a - 1000) for a, b in spans), strict=True)
    )
    return f"chr1\t1000\t5100\t{name}\t0\t-\t1000\t1000\t0\t{len(spans)}\t{sizes},\t{starts},{more}\n"


def bed(name, more=""):
    lines = (f"chr1\t{a}\t{b}\t{name}{more}\n".format(5 - index, index) for index, (a, b) in enumerate(EXONS))
    return "".join(lines)


GENE = rows("gene", SPAN, 'gene_id "G1"; gene_name "ABC";')
GENCODE = GENE + gtf("T2", LONGER, "basic") + gtf("T1", EXONS, 'Ensembl_canonical"; tag "MANE_Select')
ON_T1 = "ABC exons 3-4 of 5 (T1)"
FILES = {
    "gencode": (GENCODE, ON_T1),
    "sorted by position": (
        "".join(sorted(GENCODE.splitlines(True), key=lambda line: line.split("\t")[3])),
        ON_T1,
    ),
    "mane beats canonical": (
        GENE + gtf("T2", LONGER, "Ensembl_canonical") + gtf("T1", EXONS, "MANE_Select"),
        ON_T1,
    ),
    "tag on the transcript alone": (
        GENE + gtf("T2", LONGER) + gtf("T1", EXONS, "Ensembl_canonical", False),
        ON_T1,
    ),
    "a gene without a canonical one": (
        GENE + gtf("T1", EXONS) + GENCODE.replace("chr1", "chr2").replace("G1", "G2"),
        ON_T1,
    ),
    "refseq gtf": (GENE + gtf("T2", LONGER) + gtf("T1", EXONS, "RefSeq Select"), ON_T1),
    "ucsc, the longest": (gtf("T2", EXONS[::4]) + gtf("T1", EXONS), ON_T1),
    "not a prediction": (GENE + gtf("XM_2", LONGER) + gtf("T1", EXONS), ON_T1),
    "exons alone": (rows("exon", EXONS, 'gene_id "ABC"; transcript_id "T1";'), ON_T1),
    "spreadsheet": (rows("exon", EXONS, '"gene_id ""ABC""; transcript_id ""T1"";"'), ON_T1),
    "ensembl gff": (
        rows("gene", SPAN, "ID=gene:G1;Name=ABC;gene_id=G1")
        + gff("T2", LONGER, "basic", ("gene:", "transcript:"))
        + gff("T1", EXONS, "basic,Ensembl_canonical", ("gene:", "transcript:")),
        ON_T1,
    ),
    "refseq gff": (
        rows("gene", SPAN, "ID=gene-G1;Name=ABC")
        + gff("T1", EXONS, "MANE Select", ("gene-", "rna-"))
        + gff("T2", LONGER, "", ("gene-", "rna-")),
        ON_T1,
    ),
    "shared exons": (
        rows("gene", SPAN, "ID=G1;Name=ABC")
        + rows("exon", EXONS[::4], "Parent=T2,T1")
        + rows("exon", EXONS[1:4], "Parent=T1")
        + rows("mRNA", SPAN, "ID=T2;Parent=G1")
        + rows("mRNA", SPAN, "ID=T1;Parent=G1"),
        ON_T1,
    ),
    "bed12": (bed12("ABC", EXONS[::4]) + bed12("ABC", EXONS), "ABC exons 3-4 of 5 (ABC)"),
    "bed12 from pandas": (bed12("ABC", EXONS).replace("\t5\t", "\t5.0\t"), "ABC exons 3-4 of 5 (ABC)"),
    "titled bed12": ("#chrom\tstart\tend" + "\tx" * 9 + "\tgene\n" + bed12("T1", EXONS, "\tABC"), ON_T1),
    "bed6": (bed("ABC", "\t0\t-"), "ABC exons 3-4 of 5"),
    "forward": (bed("ABC", "\t0\t+"), "ABC exons 2-3 of 5"),
    "no strand": (bed("ABC"), "ABC 2 of 5 exons"),
    "numbers in names": (bed("ABC_exon{0}"), "ABC exons 3-4 of 5"),
    "short names": (bed("ABC.E{0}"), "ABC exons 3-4 of 5"),
    "numbers of a part": (bed("ABC_Ex1{0}"), "ABC exons 13-14"),
    "numbers in a column": ("#chrom\tstart\tend\tgene\texon\n" + bed("ABC", "\t{0}"), "ABC exons 3-4 of 5"),
    "table browser": (bed("ABC_exon_{1}_0_chr1_1001_r", "\t0\t-"), "ABC exons 3-4 of 5"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def laid_out(content):
    Path("genes.txt").write_text(content)
    return Genes("genes.txt").on(Genome({"chr1": 10**7}))


def exons(content, start, end):
    return laid_out(content).touched(Segment("s", "chr1", start, end, "loss"))[1]


@pytest.mark.parametrize("block", [10, text.BLOCK_LENGTH])
@pytest.mark.parametrize("name", FILES)
def test_exons_are_numbered_along_the_strand_of_one_transcript(name, block, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_LENGTH", block)
    content, expected = FILES[name]
    assert exons(content, 2099, 3001) == expected
    assert [gene[1:4] for gene in laid_out(content).listed["chr1"].genes] == [(1000, 5100, "ABC")]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (2100, 3000, "intron 3"),
        (5099, 9000, "exon 1 of 5"),
        (0, 1001, "exon 5 of 5"),
        (0, 9000, "exons 1-5 of 5"),
    ],
)
def test_the_edges_of_exons(start, end, expected):
    assert exons(GENCODE, start, end) == f"ABC {expected} (T1)"


def test_a_call_of_many_genes_names_the_exons_of_those_that_it_cuts():
    others = "".join(bed12(f"G{number}", EXONS) for number in range(MOST_WHOLE_GENES))
    cut = "chr1\t8000\t8100\tCUT_exon1\nchr1\t9500\t9600\tCUT_exon2\n"
    assert exons(others + cut, 0, 9000) == "CUT exon 1 of 2"


@pytest.mark.parametrize(
    "name", ["HLA_DRB1", "RP11_34P13", "NM_000546", "NM_000546.6", "PEX1", "HLA-E", "TEX11"]
)
def test_a_name_without_an_exon_stays_whole(name):
    assert [gene.name for gene in laid_out(bed(name)).listed["chr1"].genes] == [name]


def test_rows_too_far_apart_are_two_genes():
    assert len(laid_out("chr1\t0\t100\tU6\nchr1\t2000000\t2000100\tU6\n").listed["chr1"].genes) == 2


@pytest.mark.parametrize(
    "content",
    [
        GENE + rows("exon", [(900, 800)], 'gene_id "G1"; transcript_id "T1";'),
        GENE + rows("exon", [(900, "NA")], 'gene_id "G1"; transcript_id "T1";'),
        bed12("A", EXONS) + bed12("B", [(1000, 1100), (5000, 5200)]),
    ],
)
def test_damaged_exons_are_refused_by_line(content):
    with pytest.raises(InputError, match=r"genes\.txt, line 2"):
        laid_out(content)


def test_exons_reach_the_calls_and_the_vcf():
    spans = [(at, at + 100) for at in (190_000, 205_000, 210_000, 230_000)]
    Path("genes.gtf").write_text(rows("exon", spans, 'gene_id "ABC"; transcript_id "T1";', "+"))
    result = seqcna.call(CASE, NORMALS, genes="genes.gtf", out="out", report=False, threads=1)
    assert [call.exons for call in result.calls] == ["ABC exons 2-3 of 4 (T1)", ""]
    with pysam.VariantFile("out/case.vcf.gz") as vcf:
        assert [record.info.get("EXONS") for record in vcf] == [("ABC%20exons%202-3%20of%204%20(T1)",), None]
