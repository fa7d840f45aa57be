import csv
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import seqcna
from benchmarks import gene_limits
from benchmarks.simulated_counts import Planted, World
from seqcna.interpret.annotation.gene_table import gene_table
from seqcna.interpret.annotation.genes import Genes
from seqcna.interpret.annotation.sensitivity import Seen
from seqcna.model import Genome, Mask, SampleResult, Segment, Segments, UsageError
from seqcna.model.genes import STATUSES
from tests.pipeline.samples import CASE, NORMALS, WORLD, without_prefix

GENES = {
    "LOST": ("chr1", [(203_000, 212_000)]),
    "CUT": ("chr1", [(190_000, 190_200), (205_000, 205_200), (230_000, 230_200)]),
    "AROUND": ("chr1", [(180_000, 180_200), (240_000, 240_200)]),
    "PLAIN": ("chr1", [(400_000, 430_000)]),
    "TINY": ("chr1", [(410_000, 410_150)]),
    "MASKED": ("chr1", [(505_000, 515_000)]),
    "HALF": ("chr1", [(510_000, 510_200), (529_800, 530_000)]),
    "GAINED": ("chr2", [(105_000, 115_000)]),
    "ELSEWHERE": ("chr9", [(0, 50_000)]),
}
EXCLUDED = Mask.from_intervals([("chr1", 500_000, 520_000)])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bed(genes=GENES):
    rows = (f"{chrom}\t{a}\t{b}\t{name}\t0\t+\n" for name, (chrom, spans) in genes.items() for a, b in spans)
    Path("genes.bed").write_text("".join(rows))
    return "genes.bed"


def table(run, *inputs, genes=GENES, **options):
    """By sample and gene."""
    run(*inputs, genes=bed(genes), out="out", report=False, threads=1, **options)
    with Path("out/genes.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    found = {}
    for row in rows:
        assert row["status"] in STATUSES
        assert row["detection_limit"] or row["status"] not in ("normal", "partly callable")
        found.setdefault(row["sample"], {})[row["gene"]] = row
    assert len(rows) == len(found) * len(genes)
    return found


def states(rows):
    return {gene: (row["status"], row["copy_number"]) for gene, row in rows.items()}


@pytest.mark.parametrize("case", [CASE, without_prefix(CASE)])
def test_every_gene_of_a_genome_has_a_row(case):
    rows = table(seqcna.call, case, NORMALS, exclude=EXCLUDED)["case"]
    assert states(rows) == {
        "LOST": ("loss", "1"),
        "CUT": ("loss", "1"),
        "AROUND": ("intronic loss", "2"),
        "PLAIN": ("normal", "2"),
        "TINY": ("not callable", ""),
        "MASKED": ("not callable", ""),
        "HALF": ("partly callable", "2"),
        "GAINED": ("gain", "3"),
        "ELSEWHERE": ("not callable", ""),
    }
    assert [rows[gene]["note"] for gene in ("LOST", "CUT", "AROUND", "HALF", "MASKED")] == [
        "loss of the whole gene",
        "loss of exon 2 of 3",
        "loss in intron 1",
        "not callable: 1 of 2 exons",
        "masked or not read",
    ]
    assert rows["LOST"]["chrom"] in case.genome.lengths
    assert float(rows["CUT"]["affected_share"]) == pytest.approx(15 / 40.2, abs=0.02)
    assert float(rows["HALF"]["callable_share"]) == pytest.approx(0.5, abs=0.05)
    assert int(rows["HALF"]["detection_limit"]) > int(rows["PLAIN"]["detection_limit"])


def test_the_library_has_the_table_and_agrees_with_the_limit_in_qc():
    result = seqcna.call(CASE, NORMALS, genes=bed(), threads=1).samples["case"]
    limit = result.genes.detection_limit[result.genes.gene.index("PLAIN")]
    assert limit == pytest.approx(result.qc["detection_limit"], rel=0.25)
    assert seqcna.call(CASE, NORMALS, threads=1).samples["case"].genes is None


def test_mosaics_two_calls_and_normal_copies_inside_a_gain():
    events = [
        Planted("chr1", 100_000, 110_000, 0.5),
        Planted("chr1", 130_000, 140_000, 1.5),
        Planted("chr1", 300_000, 400_000, 0.75),
        Planted("chr2", 50_000, 200_000, 1.5),
        Planted("chr2", 206_000, 390_000, 1.5),
    ]
    spans = {"BOTH": (90_000, 150_000), "MOSAIC": (320_000, 350_000)}
    genes = {name: ("chr1", [span]) for name, span in spans.items()} | {
        "HOLE": ("chr2", [(201_000, 205_000)])
    }
    rows = table(seqcna.call, WORLD.sample("case", events), NORMALS, genes=genes)["case"]
    assert states(rows)["BOTH"] == ("loss and gain", "1")
    assert Path("out/calls.tsv").read_text().count("\tchr2\t") == 1
    assert states(rows)["HOLE"] == ("normal", "2")
    assert rows["MOSAIC"]["status"] == "loss"
    assert float(rows["MOSAIC"]["copy_number"]) == pytest.approx(1.5, abs=0.05)
    assert rows["MOSAIC"]["note"].endswith("% of cells")


def test_samples_come_in_the_order_of_the_input_and_a_rerun_without_genes_leaves_no_table():
    other = replace(WORLD.sample("other"), sample="=other")
    found = table(seqcna.call, [other, CASE], NORMALS)
    assert [(name, rows["LOST"]["status"]) for name, rows in found.items()] == [
        ("'=other", "normal"),
        ("case", "loss"),
    ]
    seqcna.call(CASE, NORMALS, out="out", report=False, threads=1)
    assert not Path("out/genes.tsv").exists()


def test_the_published_method():
    rows = states(table(seqcna.call, CASE, NORMALS, method="published")["case"])
    assert [rows[gene][0] for gene in ("LOST", "PLAIN", "TINY")] == ["loss", "normal", "not callable"]


def test_a_region_may_be_a_gene_and_nothing_outside_it_is_normal():
    rows = table(seqcna.call, CASE, NORMALS, regions=["lost", "Plain"])["case"]
    assert [rows[gene]["status"] for gene in ("LOST", "PLAIN", "GAINED", "HALF")] == [
        "loss",
        "normal",
        "not callable",
        "not callable",
    ]
    assert rows["GAINED"]["note"] == "outside the regions"


def test_a_contig_wins_over_a_gene_of_its_name():
    genes = bed({"chr2": GENES["LOST"]})
    assert [call.chrom for call in seqcna.call(CASE, NORMALS, regions="chr2", genes=genes).calls] == ["chr2"]


@pytest.mark.parametrize(
    ("region", "has_genes", "message"),
    [
        ("LOST", False, "needs --genes"),
        ("PLAN", True, "did you mean PLAIN"),
        ("elsewhere", True, "lies on chr9"),
    ],
)
@pytest.mark.parametrize("run", [seqcna.call, seqcna.count])
def test_a_name_that_is_no_place_is_refused(run, region, has_genes, message):
    with pytest.raises(UsageError, match=message):
        run(CASE, regions=region, genes=bed() if has_genes else None)


def test_plot_finds_a_gene_in_the_output_folder():
    table(seqcna.call, CASE, NORMALS, genes=GENES | {"=odd": GENES["PLAIN"]})
    Path("genes.bed").unlink()
    figure = seqcna.plot("out", "case", "lost")
    assert figure.get_suptitle() == "case   chr1:200,751-214,250   LOST: 203,001-212,000"
    assert "=odd" in seqcna.plot("out", "case", "=ODD").get_suptitle()
    with pytest.raises(UsageError, match="did you mean LOST"):
        seqcna.plot("out", "case", "LOSS")
    Path("out/genes.tsv").unlink()
    with pytest.raises(UsageError, match="needs a run with --genes"):
        seqcna.plot("out", "case", "LOST")


def test_x_and_y_by_sex():
    world = World.random({"chr1": 600_000, "chrX": 300_000, "chrY": 200_000}, repeat_share=0.002)
    people = [world.sample("man", male=True), world.sample("woman")]
    genes = {name: (f"chr{name[-1]}", [(100_000, 130_000)]) for name in ("ONX", "ONY")}
    found = table(seqcna.call, people, genes=genes)
    assert states(found["man"]) == {"ONX": ("normal", "1"), "ONY": ("normal", "1")}
    assert states(found["woman"]) == {"ONX": ("normal", "2"), "ONY": ("not callable", "")}


def test_a_lost_y_takes_its_pseudoautosomal_genes_along(data):
    spans = {"SHOX": (505_078, 540_146), "DMD": (31_047_265, 33_267_647), "VAMP7": (154_764_200, 154_826_600)}
    genes = {name: ("chrX", [span]) for name, span in spans.items()}
    result = seqcna.array(
        data / "healthy-arrays" / "report.txt.gz", genes=bed(genes), build="hg18", threads=1
    )
    lost, plain = (result.samples[name].genes for name in ("SAMPLE_29", "SAMPLE_100"))
    assert (lost.status, plain.status[:2]) == (["loss", "normal", "loss"], ["normal", "normal"])
    assert lost.copy_number == pytest.approx([1.24, 1, 1.24], abs=0.05)
    assert lost.note[0].endswith("% of cells, with the whole Y")


def judged(spans, calls=(), rejected=(), chrom="chr1"):
    """The status and note of genes in a man whose signal shows every loss."""
    genome = Genome({"chr1": 248_956_422, "chrX": 156_040_895, "chrY": 57_227_415})
    Path("genes.bed").write_text("".join(f"{chrom}\t{a}\t{b}\t{name}\n" for name, (a, b) in spans.items()))
    result = SampleResult("s", genome, Segments(calls), rejected=Segments(rejected))
    signal = SimpleNamespace(
        result=result,
        with_reach=lambda call: call,
        seen=lambda _, own: Seen(np.ones(own.starts.size), np.ones(own.starts.size), 0 * own.starts, "none"),
        normal_copies=lambda _, own: np.full(own.starts.size, 2),
        is_wanted=lambda _, starts, ends: starts < ends,
    )
    genes = gene_table(Genes("genes.bed").on(genome), result, signal)
    return list(zip(genes.status, genes.note, strict=True))


def test_a_second_x_makes_up_for_a_lost_y():
    lost = Segment("s", "chrY", 2_800_000, 56_000_000, "loss", 0, 1, normal_copies=1, source="whole-y")
    gained = Segment("s", "chrX", 2_800_000, 155_000_000, "gain", 2, 1, normal_copies=1)
    shox = {"SHOX": (624_343, 659_411)}
    assert judged(shox, [lost], chrom="chrX") == [("loss", "loss of the whole gene, with the whole Y")]
    assert judged(shox, [gained, lost], chrom="chrX") == [("normal", "")]


def test_a_gene_within_the_uncertain_end_of_a_call_says_so():
    call = Segment("s", "chr1", 5000, 9000, "loss", 1, 1, start_low=2000, end_high=9500)
    assert judged({"FAR": (0, 2000), "NEAR": (2000, 3000), "IN": (6000, 7000)}, [call]) == [
        ("normal", ""),
        ("normal", "the uncertain end of a loss may reach it"),
        ("loss", "loss of the whole gene"),
    ]


def test_some_exons_of_a_panel_are_not_the_whole_gene():
    call = Segment("s", "chr1", 0, 9000, "loss", 1, 1)
    assert judged({"A_exon13": (100, 200), "A_exon14": (300, 400)}, [call]) == [
        ("loss", "loss of exons 13-14")
    ]


@pytest.mark.parametrize(("copies", "status"), [(1.3, "possible loss"), (1.85, "normal")])
def test_a_candidate_between_whole_copies_leaves_a_doubt_unless_it_is_a_wave(copies, status):
    row = Segment("s", "chr1", 0, 9000, "loss", copies, quality=20, filter="not_germline")
    assert judged({"A": (100, 200)}, rejected=[row])[0][0] == status


def test_the_real_trio(data):
    places = {"NEW": ("chr3", 3_980_000), "SHARED": ("chr11", 55_128_000), "BARE": ("chr11", 52_000_000)}
    genes = {name: (chrom, [(at, at + 60_000)]) for name, (chrom, at) in places.items()}
    genes["DMD"] = "chrX", [(31_000_000, 33_000_000)]
    reports = [data / "trio" / f"{name}.txt" for name in ("father", "offspring")]
    father, child = map(states, table(seqcna.array, reports, genes=genes).values())
    assert father == {
        "NEW": ("normal", "2"),
        "SHARED": ("possible loss", ""),  # which only the family modes call
        "BARE": ("not callable", ""),
        "DMD": ("normal", "1"),
    }
    assert (child["NEW"], child["SHARED"]) == (("loss", "1"), ("loss", "0"))
    assert pd.read_csv("out/qc.tsv", sep="\t").detection_limit.between(8_000, 30_000).all()
    assert "BARE" in seqcna.plot("out", "99HI0700A", "bare").get_suptitle()
    only_mosaics = table(seqcna.array, reports[:1], genes=genes, detectors="jloh")
    assert {row["status"] for rows in only_mosaics.values() for row in rows.values()} == {"not callable"}


def test_an_event_on_an_array_may_reach_the_next_marker(data):
    """The child's loss is called from 3,974,669 to 4,071,644. The marker before it is base 3,949,224."""
    genes = {
        "BEYOND": ("3", [(3_900_000, 3_949_224)]),
        "BETWEEN": ("3", [(3_949_224, 3_960_000)]),
        "AROUND": ("3", [(3_965_000, 3_965_100), (4_200_000, 4_200_100)]),
    }
    Path("known.tsv").write_text("chrom start end name type af\n3 3900000 4100000 wide DEL 0.001\n")
    rows = table(seqcna.array, data / "trio" / "offspring.txt", genes=genes, annotate={"own": "known.tsv"})
    assert [row["note"] for row in rows["99HI0700A"].values()] == [
        "",
        "no markers; the uncertain end of a loss may reach it",
        "loss in intron 1, whose ends may reach an exon",
    ]
    calls = pd.read_csv("out/calls.tsv", sep="\t")
    assert calls[calls.start == 3_974_669].own_frequency.tolist() == [0.001]
    assert calls.start_low.isna().all()


def test_a_real_panel(data):
    counts = pd.read_csv(data / "targets" / "cancer-panel.counts.tsv.gz", sep="\t", dtype={"chrom": str})
    spans = counts[counts.chrom == "11"].query("108_000_000 < start < 108_300_000")
    exons = list(zip(spans.start, spans.end, strict=True))
    genes = {
        "ATM": ("11", exons),
        "INTRON": ("11", [(exons[0][1] + 200, exons[0][1] + 300)]),
        "HOTSPOT": ("11", [exons[0], *((at, at + 100) for at in (107_900_000, 107_950_000))]),
    }
    found = table(seqcna.call, data / "targets" / "cancer-panel.counts.tsv.gz", genes=genes, cohort=True)
    assert states(found["SAMPLE1"])["ATM"] == ("gain", "3")
    assert states(found["SAMPLE2"]) == {
        "ATM": ("normal", "2"),
        "INTRON": ("not callable", ""),
        "HOTSPOT": ("partly callable", "2"),
    }
    assert int(found["SAMPLE2"]["ATM"]["detection_limit"]) < 500  # one exon
    Path("out/genes.tsv").unlink()
    assert "ATM: 108," in seqcna.plot("out", "SAMPLE1", "atm").get_suptitle()


@pytest.mark.usefixtures("data")
def test_planted_losses_are_found_around_the_limit(tmp_path):
    random = np.random.default_rng(0)
    rows = gene_limits.outcomes(next(gene_limits.arrays(tmp_path, random)), tmp_path, random)
    short, even, long = (
        pd.DataFrame(rows, columns=["factor", "limit", "found"]).groupby("factor").found.mean()
    )
    assert short < 0.25 < even < 0.7 < long


def test_a_real_tumour_in_a_vcf(data):
    """Its exome's depth is too uneven for short losses, so only the fit speaks."""
    genes = {"GAINED": ("1", [(200_000_000, 200_100_000)]), "AROUND": ("1", [(60_000_000, 60_100_000)])}
    found = table(seqcna.call, data / "tumours" / "stomach.vcf.gz", genes=genes, tumour=True)
    assert [(row["status"], row["tumour_copies"]) for row in found["tumour"].values()] == [
        ("not callable", "2"),
        ("gain", "3"),
    ]
    assert {(row["status"], row["tumour_copies"]) for row in found["normal"].values()} == {
        ("not callable", "")
    }


def test_second_copies_on_alternate_contigs_and_on_y_are_left_out():
    rows = ["chrX\t624343\t659411\tSHOX", "chrY\t624343\t659411\tSHOX", "chrY\t2786854\t2787682\tSRY"]
    Path("genes.bed").write_text("\n".join([*rows, "chrX_KI270880v1_alt\t0\t900\tSHOX"]) + "\n")
    places = Genes("genes.bed").on(Genome({"X": 156_040_895, "Y": 57_227_415})).places()
    assert [(name, place.chrom) for name, place in places] == [("SHOX", "X"), ("SRY", "Y")]
