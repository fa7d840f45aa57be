import logging

import pysam
import pytest

from seqcna.model import InputError
from seqcna.reads.sites import read_sites

CONTIGS = "##contig=<ID=chr1,length=100>\n##contig=<ID=chr2,length=50>\n"


def write(path, records, contigs=CONTIGS):
    header = '##fileformat=VCFv4.2\n##INFO=<ID=AF,Number=A,Type=Float,Description="">\n' + contigs
    lines = ("{}\t{}\t.\t{}\t{}\t.\t.\t{}\n".format(*record.split()) for record in records)
    path.write_text(header + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(lines))
    return path


@pytest.mark.parametrize("binary", [False, True])
def test_biallelic_snvs_are_sorted_one_per_position(tmp_path, caplog, binary):
    kept = ["chr1 9 A T AF=0.4", "chr2 5 c g .", "chr1 3 T C AF=7"]
    others = ["chr1 9 A C AF=0.01", "chr1 4 A C,G .", "chr1 5 AT A .", "chr1 6 A . .", "chr1 7 N A ."]
    path = write(tmp_path / "a.vcf", others + kept)
    if binary:
        plain, path = path, tmp_path / "a.bcf"
        with pysam.VariantFile(plain) as text, pysam.VariantFile(path, "wb", header=text.header) as file:
            for record in text:
                file.write(record)
    with caplog.at_level(logging.INFO, "seqcna"):
        sites = read_sites(path)
    assert {name: rows.tolist() for name, rows in sites.rows.items()} == {
        "chr1": [[2, 3, 1, -1, 0, 0], [8, 0, 3, 400, 0, 0]],
        "chr2": [[4, 1, 2, -1, 0, 0]],
    }
    assert (sites.genome.lengths, sites.genome.exact) == ({"chr1": 100, "chr2": 50}, True)
    assert "4 records that are not biallelic SNVs and 1 that repeat" in caplog.text


def test_aliases_merge_and_lengths_may_be_absent(tmp_path):
    sites = read_sites(write(tmp_path / "a.vcf", ["1 9 A T .", "chr1 20 A T ."], ""))
    assert (sites.genome.lengths, sites.genome.exact, len(sites.rows["1"])) == ({"1": 20}, False, 2)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "no biallelic SNV"),
        (["chr1 5 AT A ."], "no biallelic SNV"),
        (["chr1 101 A T ."], "beyond the length"),
        (["chr1 4294967297 A T ."], "past the limit"),
        (["chr1 1 A T ."] * 3, "limit of 2 SNPs"),
    ],
)
def test_refusals(tmp_path, monkeypatch, records, message):
    monkeypatch.setattr("seqcna.reads.sites.MAX_SITES", 2)
    with pytest.raises(InputError, match=message):
        read_sites(write(tmp_path / "a.vcf", records))
