import gzip
from dataclasses import replace
from pathlib import Path

import pysam
import pytest

import seqcna
from seqcna.formats import text
from seqcna.interpret.annotation import exons
from seqcna.interpret.annotation.genes import MAX_LIST_LENGTH, Genes
from seqcna.model import Genome, InputError, Segment
from tests.interpret.annotation.runs import calls, exit_code
from tests.pipeline.samples import CASE, NORMALS

COMMAND = "call", "case.counts", "--normal", "normal.counts"


def row(chrom, kind, first, last, attributes, source="havana"):
    return f"{chrom}\t{source}\t{kind}\t{first}\t{last}\t.\t+\t.\t{attributes}\n"


def gencode_gtf(number, name, *span):
    gene = f'gene_id "ENSG{number}.1"; gene_type "lncRNA"; gene_name "{name}"; level 2;'
    inner = f'{gene} transcript_id "ENST{number}.1"; transcript_name "{name}-201";'
    return row("chr1", "gene", *span, gene) + row("chr1", "transcript", *span, inner)


def gencode_gff(number, name, *span):
    gene = f"gene_id=ENSG{number}.1;gene_type=lncRNA;gene_name={name}"
    inner = f"ID=ENST{number}.1;Parent=ENSG{number}.1;{gene}"
    return row("chr1", "gene", *span, f"ID=ENSG{number}.1;{gene}") + row("chr1", "transcript", *span, inner)


def ensembl_gtf(number, name, *span):
    return row("1", "gene", *span, f'gene_id "ENSG{number}"; gene_version "5"; gene_name "{name}";')


def ensembl_gff(number, name, *span):
    kind = ("gene", "ncRNA_gene", "processed_transcript", "pseudogene", "gene")[number]
    gene = f"ID=gene:ENSG{number};Name={name};description=x [Source:HGNC Symbol%3BAcc:HGNC:1];gene_id=ENSG"
    inner = f"ID=transcript:ENST{number};Parent=gene:ENSG{number};Name={name}-201"
    return (
        row("1", "biological_region", *span, "logic_name=cpg")
        + row("1", kind, *span, gene)
        + row("1", "processed_pseudogene", *span, inner)
        + row("1", "exon", *span, f"Parent=transcript:ENST{number};Name=ENSE{number}")
        + "###\n"
    )


def refseq_gff(number, name, *span):
    gene = f"ID=gene-{name};Dbxref=GeneID:{number},HGNC:HGNC:1;Name={name};gbkey=Gene;gene={name}"
    inner = f"ID=rna-NM_{number}.1;Parent=gene-{name};Name=NM_{number}.1;gene={name}"
    kind = "pseudogene" if number % 2 else "gene"
    return row("NC_000001.11", kind, *span, gene, "BestRefSeq%2CGnomon") + row(
        "NC_000001.11", "mRNA", *span, inner
    )


def refseq_gtf(number, name, *span):
    gene = f'gene_id "{name}_1"; transcript_id ""; description "a; gene b"; gene "{name}"; '
    return row("NC_000001.11", "gene", *span, gene, "Curated Genomic")


def ucsc_gtf(number, name, *span):
    inner = f'gene_id "{name}"; transcript_id "NM_{number}";  gene_name "{name}";'
    return row("chr1", "transcript", *span, inner, "refGene") + row("chr1", "exon", *span, inner, "refGene")


def exons_only(number, name, first, last):
    inner = f'gene_id "{name}"; transcript_id "NM_{number}"; '
    return "".join(row("chr1", "exon", at, at, inner, "hg38_refGene") for at in (first, last))


def bed(number, name, first, last):
    return f"chr1\t{first - 1}\t{last}\t{name}\n"


def bed12(number, name, first, last):
    return f"chr1\t{first - 1}\t{last}\t{name}\t0\t+\t{last}\t{last}\t0\t1\t{last - first + 1},\t0,\n"


def titled_bed(number, name, first, last):
    return f"chr1\t{first - 1}\t{last}\tNM_{number}\t{name}\n"


DIALECTS = {
    gencode_gtf: "##description: evidence-based annotation of the human genome (GRCh38), version 44\n",
    gencode_gff: "##gff-version 3\n#provider: GENCODE\n##sequence-region chr1 1 600000\n",
    ensembl_gtf: "#!genome-build GRCh38.p14\n#!genome-version GRCh38\n",
    ensembl_gff: "##gff-version 3\n" + row("1", "chromosome", 1, 600_000, "ID=chromosome:1;Alias=chr1"),
    refseq_gff: "##gff-version 3\n" + row("NC_000001.11", "region", 1, 600_000, "ID=NC_000001.11;Name=1"),
    refseq_gtf: "#gtf-version 2.2\n",
    ucsc_gtf: "",
    exons_only: "",
    bed: "",
    bed12: 'browser position chr1:1-100\ntrack name="refGene" visibility=2\n',
    titled_bed: "#chrom\tstart\tend\ttranscript\tgeneSymbol\n",
}


@pytest.fixture(scope="module")
def loss():
    (call,) = (call for call in seqcna.call(CASE, NORMALS[:1], threads=1).calls if call.chrom == "chr1")
    return call


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seqcna.write_counts(CASE, "case.counts")
    seqcna.write_counts(NORMALS[0], "normal.counts")


def written(content, name="genes.txt"):
    Path(name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    return name


def touched(content, start=0, end=10**6):
    genes = Genes(written(content)).on(Genome({"chr1": 10**7}))
    return genes.touched(Segment("s", "chr1", start, end, "loss"))[0]


@pytest.mark.parametrize("name", ["genes.txt", "genes.gz"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_one_shared_base_is_enough_in_every_dialect(loss, dialect, name):
    first, last = loss.start + 1, loss.end  # 1-based and inclusive, as the spans below
    spans = {
        "BEFORE": (first - 900, first - 1),
        "FIRST": (first - 500, first),
        "AROUND": (first - 700, last + 700),
        "LAST": (last, last + 500),
        "AFTER": (last + 1, last + 900),
    }
    rows = (dialect(number, gene, *span) for number, (gene, span) in enumerate(spans.items()))
    found = calls(*COMMAND, "--genes", written(DIALECTS[dialect] + "".join(rows), name))
    assert [call["genes"] for call in found] == ["AROUND,FIRST,LAST", ""]
    with pysam.VariantFile("out/case.vcf.gz") as vcf:
        assert [record.info.get("GENES") for record in vcf] == [("AROUND", "FIRST", "LAST"), None]


@pytest.mark.parametrize(
    "header",
    [
        "##description: evidence-based annotation of the human genome (GRCh37), version 19 (Ensembl 74)",
        "##description: annotation of the human genome (GRCh38), version 44, mapped to GRCh37",
        "##gff-version 3\n#description: annotation of the human genome (GRCh38), mapped to GRCh37",
        "#!genome-build GRCh37.p13",
        "##genome-build NCBI GRCh37",
        "track name=panel db=hg19 description='lifted from hg38'",
    ],
)
def test_the_build_in_the_header_must_be_the_samples(header):
    genes = Genes(written(f"{header}\n{row('chr21', 'gene', 1, 9, 'Name=A')}"))
    genes.require_fit(Genome({"21": 48_129_895}), "a")
    with pytest.raises(InputError, match="is for GRCh37 but a is on GRCh38"):
        genes.require_fit(Genome({"21": 46_709_983}), "a")


def test_a_sample_may_use_accessions_too():
    genome = Genome({"NC_000001.11": CASE.genome.lengths["chr1"]})
    for counts, path in ((CASE, "case.counts"), (NORMALS[0], "normal.counts")):
        seqcna.write_counts(replace(counts, genome=genome, bins={"NC_000001.11": counts.bins["chr1"]}), path)
    (call,) = calls(*COMMAND, "--genes", written(bed(0, "A", 205_000, 206_000)))
    assert (call["chrom"], call["genes"]) == ("NC_000001.11", "A")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bed(0, "A", 1, 600_001), "different builds"),
        ("scaffold_1\t0\t10\tA\n", "no contig in common"),
        ("chr1\t0\t10\n", "column 4"),
        ("chr1\t0\t10\t.\n", "names no genes"),
        ("", "names no genes"),
        (bed(0, "A", 1, 9) + "chr1\t20\t10\tB\n", "line 2"),
        ("chr1\t#N/A\t10\tB\n" + bed(0, "A", 1, 9), "line 1"),
        (gencode_gtf(0, "A", 1, 9) + gencode_gtf(1, "B", 0, 9), "line 3"),
        (gencode_gtf(0, "A", 1, 9) + ensembl_gtf(1, "B", "NA", 9), "line 3"),
        (gencode_gtf(0, "ABC", 1, 9)[:-4], "stops in mid-line"),
    ],
)
def test_refusals_name_the_file_and_leave_no_result(caplog, content, message):
    assert exit_code(*COMMAND, "--genes", written(content)) == 1
    assert "genes.txt" in caplog.text
    assert message in caplog.text
    assert not Path("out/calls.tsv").exists()


def test_a_cut_download_is_refused():
    path = Path(written("".join(gencode_gtf(n, f"G{n}", 1, 9) for n in range(500)), "genes.gz"))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        Genes(path)


@pytest.mark.parametrize("dialect", [gencode_gtf, ucsc_gtf, exons_only, bed])
def test_copies_of_one_name_do_not_join_up(dialect):
    content = dialect(0, "U6", 101, 200) + dialect(1, "U6", 901, 1000)
    assert (touched(content), touched(content, 200, 900)) == ("U6", "")


def test_gene_rows_win_in_whichever_block_they_come(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_LENGTH", 10)
    inner = row("chr1", "exon", 1, 9, "Name=exon1") + row("chr1", "transcript", 1, 9, "Name=A-201")
    assert touched(inner + row("chr1", "gene", 1, 9, "Name=A") + inner + "##FASTA\n>chr1\nACGT\n") == "A"


def test_only_the_type_makes_a_row_a_gene():
    exon = row("chr1", "exon", 1, 9, "Name=exon1", "havana_gene")
    assert touched(exon + row("chr1", "gene", 1, "1e+05", "Name=A", "havana_gene"), 99_999) == "A"
    assert touched(exon + row("chr1", "gene", 1, 9, "Name=A", "havana_gene")) == "A"


def test_names():
    assert touched(ensembl_gtf(7, "", 1, 9).replace(' gene_name "";', "")) == "ENSG7"
    assert touched(row("chr1", "gene", 1, 9, "ID=g1;Name=a%2Cb%3Dc")) == "a;b=c"
    assert touched(row("chr1", "gene", 1, 9, '"gene_id ""E1""; gene_name ""A"";"')) == "A"


def test_a_long_list_ends_in_a_count():
    *names, rest = touched("".join(bed(0, f"GENE{n}", n, n + 1) for n in range(1, 6001))).split(",")
    assert len(",".join(names)) <= MAX_LIST_LENGTH
    assert rest == f"{6000 - len(names)}_more"


@pytest.mark.parametrize("dialect", [gencode_gtf, bed])
def test_the_limit_on_genes(monkeypatch, dialect):
    monkeypatch.setattr(exons, "MAX_GENES", 1)
    with pytest.raises(InputError, match="limit of 1 genes"):
        touched(dialect(0, "A", 1, 9) + dialect(1, "B", 1, 9))
