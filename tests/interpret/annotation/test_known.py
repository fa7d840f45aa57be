"""Files of known variants, as they are published, against calls at chosen places."""

import gzip
from math import isnan

import numpy as np
import pytest

from seqcna.formats.known import catalogue
from seqcna.formats.known.entries import Entry, Kind
from seqcna.interpret.annotation.known import KnownFiles
from seqcna.model import Genome, InputError, Region, SampleResult, Segment, Segments
from seqcna.model.builds import named_build
from tests.interpret.annotation import known_files as files
from tests.interpret.annotation.known_files import Variant, tabbed

WITH_COUNTS = (files.dgv, files.dgv_merged, files.dgv_merged_titled, files.dgv_gold, files.decipher)
POPULATIONS = (files.gnomad_vcf, files.gnomad_exomes, files.gnomad_bed, files.own_table, *WITH_COUNTS)
VARIANTS = (
    Variant("rare", 100_000, 111_000, True, 1),
    Variant("common", 101_000, 110_000, True, 250),
    Variant("tiny", 104_000, 105_000, True, 900),
    Variant("doubled", 100_000, 110_000, False, 40),
    Variant("huge", 50_000, 2_000_000, True, 2),
)


def genome(build):
    return Genome({f"chr{name}": length for name, length in named_build(build).lengths.items()})


@pytest.fixture
def known(tmp_path):
    """The names, frequency and score that a file's text gives one call."""

    def annotated(text, start, end, kind="loss", *, chrom="chr1", build="GRCh38", name="file", **fields):
        (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        calls = Segments([Segment("s", chrom, start, end, kind, **fields)])
        (call,) = KnownFiles({"db": path}).added_to(SampleResult("s", genome(build), calls)).calls
        _, names, frequency, score = call.known[0]
        return names, None if isnan(frequency) else round(frequency, 6), score

    return annotated


@pytest.mark.parametrize("layout", POPULATIONS)
def test_a_call_gets_the_variants_of_its_type_and_size(known, layout):
    text = layout(VARIANTS)
    assert known(text, 100_000, 110_000) == ("common,rare", 0.25, "")
    assert known(text, 100_000, 110_000, "gain") == ("doubled", 0.04, "")
    assert known(text, 100_000, 110_000, "cnloh") == ("", None, "")
    assert known(text, 100_000, 110_000, chrom="chr2") == ("", None, "")
    assert known(text, 0, 2_000_000) == ("huge", 0.002, "")
    assert known(text, 108_000, 109_000) == ("common (larger)", None, "")


@pytest.mark.parametrize("layout", [*POPULATIONS, files.dbvar])
def test_each_layout_is_read_to_the_base(known, layout):
    text = layout([Variant("v", 1000, 1100, True, 1)])
    calls = (1000, 1200), (1000, 1201), (900, 1100), (899, 1100), (1050, 1150), (1051, 1151)
    assert [known(text, *call)[0] for call in calls] == ["v", "", "v", "", "v", ""]


@pytest.mark.parametrize("layout", POPULATIONS)
def test_saved_otherwise_a_file_gives_the_same(known, layout):
    saved = gzip.compress(("\ufeff" + layout(VARIANTS).replace("\n", "\r\n")).encode())
    assert known(saved, 100_000, 110_000) == ("common,rare", 0.25, "")


@pytest.mark.parametrize("layout", [files.gnomad_bed, files.dgv, files.dgv_merged])
def test_large_tables_give_the_same(known, layout):
    others = [Variant(f"v{number}", 3_000_000 + number, 4_000_000, True, 5) for number in range(3000)]
    assert known(layout([*others, *VARIANTS]), 100_000, 110_000) == ("common,rare", 0.25, "")


@pytest.mark.parametrize("layout", WITH_COUNTS)
def test_a_small_study_gives_no_frequency(known, layout):
    small, large = Variant("small", 1000, 2000, True, 2, 2), Variant("large", 1000, 2000, True, 3, 100)
    assert known(layout([small]), 1000, 2000) == ("small", None, "")
    assert known(layout([small, large]), 1000, 2000) == ("large,small", 0.03, "")


def test_uncertain_ends_admit_a_longer_variant_but_no_shorter_one(known):
    text = files.gnomad_vcf(VARIANTS)
    assert known(text, 106_000, 108_000, start_low=101_500, end_high=109_000) == ("common,rare", 0.25, "")
    vague = {"start_low": 0, "start_high": 104_000, "end_low": 105_000, "end_high": 400_000}
    assert known(text, 10_000, 300_000, **vague) == ("", None, "")


SHARES = "0.01,0.09,0.6,0.2,0.1"
MULTIALLELIC = (
    lambda chrom: files.vcf((chrom, 1000, "m", "<CNV>", "PASS", f"END=2000;CN_FREQ_XX=1;CN_FREQ={SHARES}")),
    lambda chrom: files.vcf(
        (chrom, 1000, "m", ",".join(f"<CN={n}>" for n in range(5)), "MULTIALLELIC", f"END=2000;AF={SHARES}")
    ),
    lambda chrom: tabbed(
        ["#chrom", "start", "end", "name", "svtype", "AF"], (chrom, 1000, 2000, "m", "MCNV", SHARES)
    ),
    lambda chrom: tabbed(
        ["#chrom", "start", "end", "name", "svtype", "AF", "CN_FREQ"],
        (chrom, 1000, 2000, "m", "CNV", "NA", SHARES),
    ),
)


@pytest.mark.parametrize("layout", MULTIALLELIC)
@pytest.mark.parametrize(("chrom", "loss"), [("chr1", 0.1), ("chrX", 0.01)])
def test_a_site_of_many_copies_has_a_frequency_for_each_direction(known, layout, chrom, loss):
    assert known(layout(chrom), 1000, 2000, chrom=chrom) == ("m", loss, "")
    assert known(layout(chrom), 1000, 2000, "gain", chrom=chrom) == ("m", 0.3, "")


def test_alleles_of_one_direction_add_up(known):
    text = files.vcf(("chr1", 1000, "m", "<CN0>,<CN2>,<CN3>", "PASS", "END=2000;AF=0.1,0.02,0.01"))
    assert [known(text, 1000, 2000, kind)[1] for kind in ("loss", "gain")] == [0.1, 0.03]


def test_a_spelled_deletion_is_a_loss(known):
    text = files.vcf() + tabbed(("chr1", 1000, ".", "A" * 101, "A", ".", ".", "AF=0.2"))
    assert known(text, 1000, 1100) == ("chr1:1001-1100", 0.2, "")


def test_a_filtered_variant_is_named_without_its_frequency(known):
    text = files.vcf(("chr1", 1000, "v", "<DEL>", "HIGH_NCR", "END=2000;AF=0.4"))
    assert known(text, 1000, 2000) == ("v (HIGH_NCR)", None, "")


GENES = (
    ("HARMLESS", "chr1:1001-2000", 40, 40),
    ("RECESSIVE", "chr1:3001-4000", 30, 0),
    ("BOTH", "chr1:5001-7000", 3, 2),
    ("NEW", "chr1:8001-9000", 1, "Not yet evaluated"),
    ("UNPLACED", "tbd", 3, 3),
)


@pytest.mark.parametrize(
    ("call", "names", "score"),
    [
        ((0, 9000), "BOTH (score 3),NEW (score 1),RECESSIVE (score 30),HARMLESS (score 40)", "3"),
        ((0, 5000), "RECESSIVE (score 30),HARMLESS (score 40)", "30"),
        ((4000, 5001), "BOTH (score 3; under 1% of it)", "3"),
        ((7000, 8000), "", ""),
        ((5000, 9000, "gain"), "BOTH (score 2),NEW", "2"),
        ((4500, 6500, "gain"), "BOTH (score 2; 75% of it)", ""),
        ((5500, 6500, "gain"), "BOTH (score 2; 50% of it),BOTH (haploinsufficient; gain inside it)", ""),
        ((0, 9000, "roh"), "", ""),
    ],
)
def test_dosage_scores_of_genes(known, call, names, score):
    assert known(files.clingen_list(*GENES), *call) == (names, None, score)


def test_a_curation_list_saved_as_csv_gives_the_same(known):
    assert known(files.clingen_list(*GENES).replace("\t", ";"), 5000, 7000) == ("BOTH (score 3)", None, "3")


def test_a_gain_whose_ends_may_hold_the_gene_gets_its_score(known):
    names, _, score = known(files.clingen_list(*GENES), 5100, 6900, "gain", start_low=4500, end_high=7500)
    assert (names, score) == (
        "BOTH (score 2; 90% of it),BOTH (haploinsufficient; gain may be inside it)",
        "2",
    )


def test_a_region_gives_its_score_to_a_call_that_has_most_of_it(known):
    rows = ("1p1 region (distal, A-B)", "chr1:1-1000000", 3, 1), ("benign", "chr1:2000001-2010000", 40, 40)
    text = files.clingen_list(*rows, regions=True)
    assert known(text, 50_000, 950_000) == ("1p1 region (distal; A-B) (score 3; 90% of it)", None, "3")
    assert known(text, 50_000, 950_000, "gain")[2] == "1"
    assert known(text, 50_000, 70_000) == ("1p1 region (distal; A-B) (score 3; 2% of it)", None, "")
    assert known(text, 2_001_000, 2_002_000)[2] == "40"
    assert known(text, 1_500_000, 3_000_000) == ("benign (score 40)", None, "")


@pytest.mark.parametrize(("word", "kind", "other"), [("Haplo", "loss", "gain"), ("Triplo", "gain", "loss")])
def test_dosage_beds_apply_to_one_direction(known, word, kind, other):
    rows = tabbed(
        ("chr1", 10, 20, "A", 40), ("chr1", 30, 40, "B", 3), ("chr1", 50, 60, "C", "Not yet evaluated")
    )
    text = f"track name='ClinGen Gene Curation {word}sensitivity Scores' db=hg38\n{rows}"
    assert known(text, 0, 100, kind) == ("B (score 3),A (score 40),C", None, "3")
    assert known(text, 0, 100, other)[0] == ""
    assert known(rows, 0, 100, kind, name=f"ClinGen_{word}sensitivity_gene.bed")[2] == "3"


@pytest.mark.parametrize("between", ["\t\t\n", "\t\t"])
def test_recurrent_regions_come_without_their_repeats(known, between):
    header = ["#chrom", "start", "end", "name", "score", "strand", "thickStart", "thickEnd", "itemRgb"]
    rows = (
        ("chrx", 0, 10, "BP1", 0, ".", 0, 10, "0,0,0"),
        ("chrx", 10, 90, "Xp 1", 0, ".", 10, 90, "255,111,0"),
    )
    text = f'track name="ClinGen_recurrent_CNV_V2.0-hg38"{between}{tabbed(header, *rows)}'
    assert known(text, 0, 100, "gain", chrom="chrX") == ("Xp 1", None, "")


def test_the_dosage_csv_serves_both_builds(known):
    scores = "Sufficient Evidence for Haploinsufficiency", "Emerging Evidence for Triplosensitivity"
    text = files.clingen_csv(("A", "HGNC:1", "chr1:101-200", "chr1:501 -600", *scores))
    assert known(text, 100, 200, build="GRCh37") == ("A (score 3)", None, "3")
    assert known(text, 100, 200)[0] == ""
    assert known(text, 500, 600, "gain") == ("A (score 2)", None, "2")


def test_a_plain_bed_matches_any_call_that_touches_it(known):
    text = tabbed((1, 0, 1000, "a,b", 9), (1, 1500, 1600, "=c", 10), (23, 0, 10, "x", "."))
    assert known(text, 900, 9000, "roh") == ("=c (score 10),a;b (score 9; 10% of it)", None, "10")
    assert known(text, 0, 10, chrom="chrX")[0] == "x"
    assert known("1 100 200 INS\n", 0, 900)[0] == "INS"
    assert known("1 100 200\n", 0, 900)[0] == "chr1:101-200"


@pytest.mark.parametrize("cells", [("DEL",), ("chr1_100_200_del",), ("v", "loss")])
def test_a_bed_may_give_types(known, cells):
    text = tabbed(("chr1", 100, 200, *cells))
    assert [known(text, *call)[0] for call in ((100, 200), (100, 200, "gain"), (0, 900))] == [
        cells[0],
        "",
        "",
    ]


def test_a_region_named_after_its_syndrome_is_no_variant(known):
    assert known("1\t0\t1000\t1p36_deletion\n", 100, 200)[0] == "1p36_deletion (10% of it)"


def test_a_title_does_not_make_a_bed_clingens(known):
    assert known("# haploinsufficiency GRCh38\n1\t0\t9\tA\n", 0, 9, "gain")[0] == "A"


def test_a_row_of_unknown_type_lends_no_frequency(known):
    text = "chrom,start,end,name,type,af\n1,0,100,alu,MEI,0.5\n1,0,100,cnv,,0.1\n"
    assert known(text, 0, 100) == ("cnv,alu", 0.1, "")


def test_a_long_list_ends_in_a_count(known):
    names = known(tabbed(*((1, n, n + 1, f"n{n}") for n in range(50))), 0, 100)[0].split(",")
    assert names == [*(f"n{n}" for n in range(20)), "30_more"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (files.clingen_list(*GENES, build="GRCh37 (hg19)"), "is for GRCh37 but sample s is on GRCh38"),
        ("track name=a db=hg19\n1\t0\t9\n", "is for GRCh37"),
        (files.vcf(("1", 1, "v", "<DEL>", ".", "END=9"), build="GRCh37"), "different builds"),
        ("1\t249000000\t249100000\n", "different builds"),
        ("2L\t0\t9\n", "no contig in common"),
        (files.clingen_csv(("A", "HGNC:1", "3", "3"), positions=()), "no positions"),
        (files.clingen_list(("A", "1p36", 3, 3)), "line 5: the location is not"),
        (files.clingen_list(("A", "chr1:1-9", 7, 3)), "line 5: '7' is none of ClinGen's scores"),
        ("chrom\tstart\tend\taf\n1\t0\t9\t0.1\n1\t0\t9\t12\n", "line 3: the frequency '12'"),
        ("1\t0\t9\n1\t9\t5\n", "line 2: positions must hold"),
        (files.vcf(("chr1", 1, "v", "<DEL>", ".", "END=9;AF=x")), "chr1:1: the frequency"),
        (files.vcf(("chr1", 5, "v", "<DEL>", ".", "AF=0.1")), "no END or SVLEN"),
        (files.vcf(("chr1", 1, "v", "G", ".", "AF=0.1")), "holds no losses, gains or regions"),
        ("<html>moved</html>\n", "has no columns of contig, start and end"),
        ("", "is empty"),
        (gzip.compress(files.dgv(VARIANTS).encode())[:-20], "cut short"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(known, text, message):
    with pytest.raises(InputError, match=message):
        known(text, 0, 10)


def test_too_many_entries_are_refused(known, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_ENTRIES", 1)
    with pytest.raises(InputError, match="limit of 1 entries"):
        known("1\t0\t9\n1\t0\t8\n", 0, 10)


def test_the_index_finds_what_a_scan_finds():
    rng = np.random.default_rng(1)

    def regions(count):
        for start, length in zip(rng.integers(0, 3000, count), 2 ** rng.uniform(0, 12, count), strict=True):
            yield Region(str(rng.integers(1, 3)), int(start), int(start + length))

    places = [*regions(500), Region("1", 0, 2**31 - 1), Region("1", 2**31 - 2, 2**31 - 1)]
    entries = [Entry(place, f"é{number}", Kind.PLACE) for number, place in enumerate(places)]
    indexed = catalogue.Catalogue("file", entries, "", Genome({}))
    for chrom, start, end in (*regions(300), *places[-2:]):
        scanned = [
            name for own, name, *_ in entries if own.chrom == chrom and own.start < end and own.end > start
        ]
        assert [entry.name for entry in indexed.overlapping(Region(chrom, start, end))] == scanned
