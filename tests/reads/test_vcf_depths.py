import pysam.bcftools
import pytest

from seqcna.formats import text
from seqcna.reads.vcf_depths import open_vcf_depths

HEADER = """##fileformat=VCFv4.2
##contig=<ID=1>
##FILTER=<ID=LowQual,Description="">
##INFO=<ID=SOMATIC,Number=0,Type=Flag,Description="">
##INFO=<ID=NONSOMATIC,Number=0,Type=Flag,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=AD,Number=.,Type=Integer,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tperson
"""
KEPT = ["x A G . PASS .", "x a g,<NON_REF> . . .", "x A G,<*> . . NONSOMATIC", "SOMATIC A G . . ."]
DROPPED = {
    "not a biallelic SNV": [
        "x A <NON_REF> . . .",
        "x AT A . . .",
        "x A G,T . LowQual .",
        "x A G,AT,<*> . . .",
    ],
    "filtered": ["x A G . LowQual .", "x A G . LowQual SOMATIC"],
    "somatic": ["x A G . PASS NONSOMATIC;SOMATIC"],
}


@pytest.mark.parametrize("length", [30, 10_000])
@pytest.mark.parametrize("kind", ["v", "z", "b", "u"])
def test_every_form_of_a_gvcf_keeps_the_same_sites(tmp_path, monkeypatch, kind, length):
    monkeypatch.setattr(text, "BLOCK_LENGTH", length)
    sites = [*KEPT, *(site for own in DROPPED.values() for site in own)] * 3
    lines = (f"1 {at} {site} GT:AD 0/1:{at},5\n".replace(" ", "\t") for at, site in enumerate(sites, 1))
    (plain := tmp_path / "plain.vcf").write_text(HEADER + "".join(lines))
    pysam.bcftools.view(f"-O{kind}", "-o", str(tmp_path / "given"), str(plain), catch_stdout=False)
    depths = open_vcf_depths(tmp_path / "given").read(tmp_path / "spill")
    assert depths.load(0)["reads"].tolist() == [[at, 5] for at, site in enumerate(sites, 1) if site in KEPT]
    assert depths.dropped == {reason: 3 * len(own) for reason, own in DROPPED.items()}
