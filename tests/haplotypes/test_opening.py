from dataclasses import replace

import numpy as np
import pysam
import pytest

from seqcna.formats.archive import write_archive
from seqcna.haplotypes import clusters
from seqcna.haplotypes.opening import open_panel, require_panel
from seqcna.haplotypes.sites import allele_frequency
from seqcna.model import Genome, InputError
from seqcna.model.builds import named_build
from tests.haplotypes.haplotypes import SITES, Example


@pytest.fixture
def example():
    return Example()


@pytest.fixture
def vcf(example, tmp_path):
    return example.write(tmp_path / "panel.vcf")


def unpacked(panel):
    return np.unpackbits(panel.alleles, axis=1, count=panel.haplotypes)


def test_illumina_rule_orients_without_fitting(example, vcf, monkeypatch):
    monkeypatch.setattr(clusters, "improve", None)
    panel = open_panel(vcf, example.markers(), evidence=lambda: example.b[:, :2].mean(axis=1))
    assert np.array_equal(panel.rows, example.ruled)
    assert np.array_equal(unpacked(panel), example.b[example.ruled])
    frequency = allele_frequency(panel.alleles, panel.haplotypes)
    np.testing.assert_allclose(frequency, example.b[example.ruled].mean(axis=1), rtol=1e-6)
    np.testing.assert_allclose(panel.centimorgans, example.positions[example.ruled] / 1e6)
    assert len(panel.fits) == clusters.FITS


@pytest.mark.parametrize("name", ["23", "23.0", "NC_000023.11"])
def test_x_may_have_any_name_in_the_panel_and_the_map(example, vcf, tmp_path, name):
    lengths = named_build("GRCh38").lengths
    markers = replace(
        example.markers(bases=example.bases), genome=Genome({"1": lengths["1"], "X": lengths["X"]})
    )
    (map_file := tmp_path / "map.txt").write_text(f"chr pos cM\n{name} 0 0\n{name} 2000000 6\n")
    vcf.write_text(vcf.read_text().replace("chrX", name))
    panel = open_panel(vcf, markers, map_file)
    assert np.array_equal(unpacked(panel), example.alt)
    np.testing.assert_allclose(panel.centimorgans[SITES:], 3 * example.positions[SITES:] / 1e6)


def test_bases_orient_every_snp_that_has_them(example, vcf):
    bases = example.bases[:, ::-1].copy()
    bases[0] = b"A", b"C"
    panel = open_panel(vcf, example.markers(bases=bases))
    assert panel.rows[0] == 1 and np.array_equal(unpacked(panel), 1 - example.alt[1:])


def test_the_early_check_reads_the_header_and_the_map(vcf, tmp_path):
    header = [line for line in vcf.read_text().splitlines() if line.startswith("#")]
    vcf.write_text("\n".join([*header, "a damaged record\n"]))
    require_panel(vcf, None)
    (other := tmp_path / "other").write_text("some words\n")
    with pytest.raises(InputError, match="has no header with a position and cM"):
        require_panel(vcf, other)
    with pytest.raises(InputError, match="check that it is a VCF"):
        require_panel(other, None)
    other.write_text(header[-1].partition("\tFORMAT")[0] + "\n")
    with pytest.raises(InputError, match="has 0 samples"):
        require_panel(other, None)
    write_archive(other, "counts", 1, {}, [])
    with pytest.raises(InputError, match="give a panel file"):
        require_panel(other, None)


def test_bcf(example, vcf, tmp_path):
    with (
        pysam.VariantFile(vcf) as source,
        pysam.VariantFile(tmp_path / "panel.bcf", "wb", header=source.header) as target,
    ):
        for record in source:
            target.write(record)
    panel = open_panel(tmp_path / "panel.bcf", example.markers(coding="REF/ALT"))
    assert np.array_equal(unpacked(panel), example.alt)


def test_one_sample_exposes_another_vendors_coding(example, vcf):
    alphabetical = example.alt ^ (example.bases[:, :1] > example.bases[:, 1:])
    with pytest.raises(InputError, match="Illumina's rule"):
        open_panel(vcf, example.markers(), evidence=lambda: alphabetical[:, :2].mean(axis=1))


def test_records_of_a_sequenced_panel(example, tmp_path):
    example.alt[:8] = np.arange(42) < 30
    records = example.records()
    records[0][4], records[0][9:] = "T,G", [call.replace("1", "2") for call in records[0][9:]]
    records[1][4], records[1][-6:] = "A,T", ["2|2"] * 6
    records[2][9] = ".|."
    records[3][9:20] = ["./."] * 11
    records[4][1] = str(example.positions[4] + 1)
    records[5][1] = str(example.positions[5] + 1_000_001)
    records[SITES][9:] = [call[0] for call in records[SITES][9:]]
    indel, split = ([*records[row][:4], alt, *records[row][5:]] for row, alt in ((6, "CAA"), (7, "A")))
    indel[9:] = ["1|1"] * 21
    panel = open_panel(
        example.write(tmp_path / "panel.vcf", [indel, split, *records]), example.markers(coding="REF/ALT")
    )
    assert np.setdiff1d(np.arange(2 * SITES), panel.rows).tolist() == [1, 3, 5, 7]
    example.alt[SITES] = example.alt[SITES, ::2].repeat(2)
    assert np.array_equal(unpacked(panel), example.alt[panel.rows])


def test_part_of_one_chromosome_is_enough(example, tmp_path):
    panel = open_panel(example.write(tmp_path / "panel.vcf", example.records()[100:150]), example.markers())
    assert panel.rows.size == 40


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row, cells: [cells[0], str(int(cells[1]) + 77), *cells[2:]], "at other positions"),
        (lambda row, cells: [cells[0], str(int(cells[1]) + row % 10), ".", *cells[3:]], "at only 60 of"),
        (lambda row, cells: [cell.replace("|", "/") for cell in cells], "not phased"),
        (lambda row, cells: cells[:12], "has 3 samples"),
        (lambda row, cells: ["7", *cells[1:]], "at any marker"),
    ],
)
def test_refusals(example, tmp_path, change, message):
    records = [change(row, cells) for row, cells in enumerate(example.records())]
    with pytest.raises(InputError, match=message):
        open_panel(example.write(tmp_path / "panel.vcf", records), example.markers())


def test_other_contig_lengths_are_refused(example, tmp_path):
    with pytest.raises(InputError, match="different builds"):
        open_panel(example.write(tmp_path / "panel.vcf", length=",length=2000001"), example.markers())


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("pos\tchr\tcM\n", "{position}\t{chrom}\t{cm}\n"),
        ("chr position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n", "{number} {position} 9.5 {cm}\n"),
        ("Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\r\n", "chr{chrom}\t{position}\t9.5\t{cm}\r\n"),
        ("", "{number} . {cm} {position}\n"),
    ],
)
def test_genetic_maps(example, vcf, tmp_path, header, row):
    lines = [
        row.format(chrom=chrom, number=number, position=position, cm=cm)
        for chrom, number in (("1", 1), ("X", 23))
        for position, cm in ((5000, 0), (1_005_000, 3.0))
    ]
    (tmp_path / "map").write_text(header + "".join(lines))
    panel = open_panel(vcf, example.markers(coding="REF/ALT"), tmp_path / "map")
    np.testing.assert_allclose(panel.centimorgans[[0, 100, 220, SITES + 100]], [0, 1.5, 3.1, 1.5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pos chr cM\n1 1 2\n9 1 1\n", "fall after"),
        ("1 a 0 5\n1 b 0 9\n", "no genetic distances"),
        ("pos chr cM\n1 7 0\n9 7 1\n", "none of the panel's"),
        ("position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1 1 0\n9 1 1\n", "names no chromosome"),
    ],
)
def test_bad_genetic_maps(example, vcf, tmp_path, content, message):
    (tmp_path / "map").write_text(content)
    with pytest.raises(InputError, match=message):
        open_panel(vcf, example.markers(), tmp_path / "map")
