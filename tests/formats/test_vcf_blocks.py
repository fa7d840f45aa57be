import gzip

import numpy as np
import pysam
import pysam.bcftools
import pytest

from seqcna.formats import bcf_sites, text
from seqcna.formats.vcf import open_vcf
from seqcna.model import InputError

HEADER = """##fileformat=VCFv4.2
##contig=<ID=1>
##contig=<ID=X>
##INFO=<ID=GC,Number=1,Type=Float,Description="">
##INFO=<ID=GCX,Number=0,Type=Flag,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=AD,Number=.,Type=Integer,Description="">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">
##FORMAT=<ID=LRR,Number=1,Type=Float,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta b\t001
"""


def random_vcf(folder, suffix):
    random = np.random.default_rng(1)
    options = {
        "GT": ["0|1", "1|0", "1/1", "./.", ".", "1", "0/2", "./1"],
        "AD": ["3,14", ".", "0,1,200"],
        "DP": ["7", "."],
        "LRR": ["-0.125", "8e-04", ".", "3", "-1.5E+1", "nan"],
    }
    lines = []
    for row in range(300):
        keys = ["GT", *random.permutation(["AD", "DP", "LRR"])]
        cells = [":".join(random.choice(options[key]) for key in keys[: random.integers(1, 5)]) for _ in "ab"]
        site = [
            "1" if row < 200 else "X",
            str(row + 1),
            f"rs{row}",
            "A",
            random.choice(["C,G", "AT,T"]),
            ".",
            ".",
        ]
        lines.append(
            "\t".join([*site, random.choice([".", "GCX;GC=0.25", "GCX"]), ":".join(keys), *cells]) + "\n"
        )
    (plain := folder / "plain.vcf").write_text(HEADER + "".join(lines))
    mode = {"vcf": "w", "vcf.gz": "wz", "bcf": "wb"}[suffix]
    with (
        pysam.VariantFile(plain) as source,
        pysam.VariantFile(path := folder / f"a.{suffix}", mode, header=source.header) as out,
    ):
        for record in source:
            out.write(record)
    return plain if suffix == "vcf" else path


@pytest.mark.parametrize("suffix", ["vcf", "vcf.gz", "bcf"])
def test_agrees_with_htslib(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(text, "BLOCK_LENGTH", 300)
    vcf = open_vcf(random_vcf(tmp_path, suffix))
    assert vcf.samples == ["a b", "001"]
    assert sum(map(len, vcf.records())) == 300
    rows = [(block, row) for block in vcf.records({"AD": 2, "LRR": 1}, ["GC"]) for row in range(len(block))]
    for (block, row), record in zip(rows, pysam.VariantFile(vcf.path), strict=True):
        assert block.chroms.names[block.chroms.codes[row]] == record.chrom
        assert (block.positions[row], block.names[row].decode()) == (record.pos, record.id)
        assert block.bases[row].tolist() == [
            base.encode() * (len(base) == 1) for base in (*record.alleles, "")
        ]
        np.testing.assert_equal(block.info["GC"][row], record.info.get("GC", np.nan))
        for column, sample in enumerate(record.samples.values()):
            alleles = [-1 if allele is None else allele for allele in sample["GT"] * 2][:2]
            assert block.alleles[row, column].tolist() == alleles
            assert block.phased[row, column] == (sample.phased and len(sample["GT"]) == 2)
            expected = np.array([*(*sample["AD"], None, None)[:2], sample["LRR"]], float)
            found = [*block.values["AD"][row, column], *block.values["LRR"][row, column]]
            np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(("suffix", "cut"), [("vcf", 3), ("vcf.gz", 28), ("bcf", 28), ("bcf", 200)])
def test_cut_files_are_refused(tmp_path, suffix, cut):
    path = random_vcf(tmp_path, suffix)
    path.write_bytes(path.read_bytes()[:-cut])
    with pytest.raises(InputError, match=r"cut short|mid-line"):
        list(open_vcf(path).records())


@pytest.mark.parametrize(
    "cells", ["0/1:1", "0/1:1\t0/1:1\t0/1:1", "A/B:1\t0/1:1", "0/1:0,5\t0/1:1", "0/1:1x\t0/1:1"]
)
def test_faulty_records_are_refused_with_their_line(tmp_path, cells):
    (path := tmp_path / "a.vcf").write_text(f"{HEADER}\n1\t5\t.\tA\tC\t.\t.\t.\tGT:LRR\t{cells}\n")
    with pytest.raises(InputError, match="line 12"):
        list(open_vcf(path).records({"LRR": 1}))


@pytest.mark.parametrize("suffix", ["vcf", "bcf"])
def test_selected_records_equal_those_of_a_full_read(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(text, "BLOCK_LENGTH", 500)
    vcf, seen = open_vcf(random_vcf(tmp_path, suffix)), []

    def sites(block):
        chroms = [block.chroms.names[code] for code in block.chroms.codes]
        return list(zip(chroms, block.positions, block.names, block.bases.tolist(), strict=True))

    def select(block):
        seen.extend(sites(block))
        return block.positions % 7 == 0

    whole, selected = list(vcf.records({})), list(vcf.records({}, select=select))
    assert seen == [site for block in whole for site in sites(block)]
    assert [site for block in selected for site in sites(block)] == seen[6::7]
    assert np.array_equal(
        np.concatenate([block.alleles for block in selected]),
        np.concatenate([block.alleles for block in whole])[6::7],
    )


def test_only_selected_records_have_their_samples_parsed(tmp_path):
    records = "".join(
        f"1\t{at}\t.\tA\tC\t.\t.\t.\tGT\t{call}\t0/1\n" for at, call in ((5, "0/1"), (6, "A/B"))
    )
    (path := tmp_path / "a.vcf").write_text(HEADER + records)
    assert sum(map(len, open_vcf(path).records({}, select=lambda block: block.positions == 5))) == 1
    with pytest.raises(InputError, match="line 12"):
        list(open_vcf(path).records({}, select=lambda block: block.positions == 6))


def everything(vcf, **options):
    blocks = list(vcf.records({"AD": 2}, **options))
    columns = [(block.positions, block.names, block.bases, block.alleles) for block in blocks]
    return [np.concatenate(column).tolist() for column in zip(*columns, strict=True)]


@pytest.mark.parametrize("length", [20, 700, 100_000])
@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b"\nX\t250\t", b"\r\n\nX\t250\t"),
        lambda data: data.replace(b"GCX\t", "GCX;é\t".encode()),
        lambda data: b"\xef\xbb\xbf" + data.replace(b'""', '"é"'.encode()),
    ],
    ids=["CRLF", "CR", "a late CRLF", "UTF-8", "BOM"],
)
def test_other_text_reads_as_plain_ascii_does(tmp_path, monkeypatch, change, length):
    path = random_vcf(tmp_path, "vcf")
    expected = everything(open_vcf(path))
    monkeypatch.setattr(text, "BLOCK_LENGTH", length)
    assert everything(open_vcf(path)) == expected
    path.write_bytes(change(path.read_bytes()))
    assert everything(open_vcf(path)) == expected


@pytest.mark.parametrize(
    ("junk", "message"), [(b"\0", "binary data"), (b"\xff", "not UTF-8"), (b"\t", "line 260")]
)
def test_late_faults_are_refused(tmp_path, monkeypatch, junk, message):
    monkeypatch.setattr(text, "BLOCK_LENGTH", 300)
    vcf = open_vcf(random_vcf(tmp_path, "vcf"))
    vcf.path.write_bytes(vcf.path.read_bytes().replace(b"\nX\t250\t", b"\nX\t" + junk))
    with pytest.raises(InputError, match=message):
        everything(vcf)


def odd_bcf(folder):
    alleles = ["A\tC", "a\tt,G,C,AT", "A\t.", f"A\t{'C' * 20},G", f"{'A' * 300}\t<DEL>,T", "N\t*"]
    names = [".", "rs1", "n" * 15, "n" * 200, "n" * 300]
    records = (f"X\t{row}\t{names[row % 5]}\t{alleles[row % 6]}\t.\t.\t.\tGT\t0|0\t0\n" for row in range(30))
    (plain := folder / "odd.vcf").write_text(HEADER + "".join(records))
    pysam.bcftools.view("-Ob", "-o", str(folder / "odd.bcf"), str(plain), catch_stdout=False)
    return plain, folder / "odd.bcf"


def test_a_bcf_shows_the_same_sites_as_its_text(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_LENGTH", 20)

    def shown(path):
        seen = []

        def select(block):
            seen.extend(zip(block.positions, block.names, block.bases.tolist(), strict=True))
            return block.names == b"."

        return everything(open_vcf(path), select=select), seen

    plain, binary = odd_bcf(tmp_path)
    assert shown(plain) == shown(binary)


def test_a_scrambled_bcf_is_read_or_refused(tmp_path, monkeypatch):
    for name in ("_unsigned", "_record_edges", "_string", "_read_sites", "base_at"):
        # Interpreted, the kernels raise IndexError where compiled ones would touch other memory.
        function = getattr(bcf_sites, name).py_func
        monkeypatch.setattr(bcf_sites, name, lambda data, *rest, f=function: f(data.astype(int), *rest))
    vcf, random, refused = open_vcf(odd_bcf(tmp_path)[1]), np.random.default_rng(0), 0
    whole = np.frombuffer(gzip.decompress(vcf.path.read_bytes()), np.uint8)
    first = 9 + int.from_bytes(whole[5:9], "little")
    for trial in range(100):
        data = whole[: -1 if trial == 0 else None].copy()
        data[random.integers(first, len(data), trial % 10)] = random.integers(256, size=trial % 10)
        vcf.path.write_bytes(data.tobytes())
        try:
            list(vcf.records({}, select=lambda block: block.positions < 0))
            assert trial
        except InputError as error:
            refused += "damaged" in str(error)
    assert refused > 20
