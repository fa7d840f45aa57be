import gzip
import re

import numpy as np
import pytest

from seqcna.arrays.reading import read_batch
from seqcna.formats import text as tables
from seqcna.model import InputError

MARKERS = 40
TITLES = "SNP Name\tSample ID\tChr\tPosition\tAllele1 - AB\tAllele2 - AB\tB Allele Freq\tLog R Ratio\n"
CALLS = ["AA", "AB", "BB", "--"]


def values(sample, marker):
    shift = sum(sample.encode()) % 7
    return CALLS[(marker + shift) % 4], (marker + shift) / 64, (marker - 20 - shift) / 32


def name(marker):
    return f"rs{marker}" + "_with_a_long_name" * int(marker == 25)


def line(sample, marker):
    call, baf, lrr = values(sample, marker)
    return f"{name(marker)}\t{sample}\t1\t{1000 * (marker + 1)}\t{call[0]}\t{call[1]}\t{baf}\t{lrr}\n"


def long(*samples, markers=range(MARKERS), by_marker=False, stated=MARKERS):
    lines = np.array([[line(sample, marker) for marker in markers] for sample in samples])
    header = f"[Header]\nNum SNPs\t{stated}\n[Data]\n" if stated else ""
    return header + TITLES + "".join((lines.T if by_marker else lines).flat)


def wide(*samples):
    titles = "".join(f"\t{s}.GType\t{s}.B Allele Freq\t{s}.Log R Ratio" for s in samples)
    return f"Name\tChr\tPosition{titles}\n" + "".join(
        f"{name(m)}\t1\t{1000 * (m + 1)}" + "".join(f"\t{v}" for s in samples for v in values(s, m)) + "\n"
        for m in range(MARKERS)
    )


def without_lines(text, count):
    return "".join(text.splitlines(keepends=True)[:-count])


@pytest.fixture(params=[150, tables.BLOCK_LENGTH], ids=["many blocks", "one block"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_LENGTH", request.param)
    monkeypatch.setattr(tables, "_ARROW_MIN_LENGTH", 0)

    def read(*texts, **options):
        paths = [tmp_path / f"file{index}.txt" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_batch(paths, tmp_path / "scratch", **options)

    return read


def check(batch, sample, present=range(MARKERS)):
    assert batch.markers.names.tolist() == [name(marker).encode() for marker in range(MARKERS)]
    assert batch.markers.positions.tolist() == [1000 * marker + 999 for marker in range(MARKERS)]
    expected = [values(sample, m) if m in present else ("--", np.nan, np.nan) for m in range(MARKERS)]
    calls, baf, lrr = zip(*expected, strict=True)
    signals = batch.load(sample)
    assert signals.genotype.tolist() == [[0, 1, 2, -1][CALLS.index(call)] for call in calls]
    np.testing.assert_array_equal(signals.baf, np.float32(baf), strict=True)
    np.testing.assert_array_equal(signals.lrr, np.float32(lrr), strict=True)


SAMPLES = ("001", "NA", "a b", "a/b", "é", "=1+1")
LAYOUTS = {
    "long": [long(*SAMPLES)],
    "by marker": [long(*SAMPLES, by_marker=True)],
    "wide": [wide(*SAMPLES)],
    "per sample": [long(sample) for sample in SAMPLES],
    "other orders": [
        long(sample, markers=np.random.default_rng(index).permutation(MARKERS))
        for index, sample in enumerate(SAMPLES)
    ],
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_agree(read, layout, threads):
    batch = read(*LAYOUTS[layout], threads=threads)
    assert (batch.samples, batch.failures) == (SAMPLES, {})
    for sample in SAMPLES:
        check(batch, sample)


DIALECTS = {
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "commas": lambda text: text.replace("\t", ","),
    "decimal commas": lambda text: text.replace("\t", ";").replace("0.", "0,"),
    "quoted": lambda text: '"' + text.replace("\t", '","').replace("\n", '"\n"')[:-1],
    "padded": lambda text: text.replace("\t", " \t "),
    "spaces": lambda text: text.replace("\t", "   "),
    "empty rows": lambda text: text.replace("\nrs2", "\n\n" + "\t" * 7 + "\nrs2"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "last line open": lambda text: text[:-1],
    "wrong count": lambda text: text.replace("SNPs\t40", "SNPs\t620901"),
    "positions from R": lambda text: text.replace("\t10000\t", "\t1e+04\t"),
    "lower case": str.lower,
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("text", [long("p", "q"), wide("p", "q")], ids=["long", "wide"])
def test_dialects_agree(read, text, dialect):
    batch = read(DIALECTS[dialect](text))
    check(batch, "p")
    check(batch, "q")


@pytest.mark.parametrize("dialect", ["crlf and bom", "decimal commas", "quoted", "trailing tabs"])
def test_common_dialects_stay_on_the_fast_path(read, dialect, monkeypatch):
    monkeypatch.delattr(tables, "_parse_any")
    check(read(DIALECTS[dialect](long("p"))), "p")


def test_the_slow_path_agrees(read, monkeypatch):
    monkeypatch.setattr(tables, "parse_regular", lambda *_: None)
    check(read(long("p", "q")), "q")


def test_marker_sets_are_united(read):
    sets = {"p": range(0, 30), "q": range(39, 9, -1), "r": range(0, 40, 3)}
    batch = read(*(long(sample, markers=markers, stated=None) for sample, markers in sets.items()), threads=2)
    for sample, markers in sets.items():
        check(batch, sample, markers)


def test_a_shorter_array_is_whole_if_its_header_says_so(read):
    check(read(long("p"), long("q", markers=range(30), stated=30)), "q", range(30))


def test_a_repeated_row_counts_once(read):
    check(read(long("p") + line("p", 3).replace("\t0.", "\t0.9")), "p")


def test_bare_columns_missing_values_and_other_alleles(read):
    cells = ["AG\t0.5\t-Inf", "AA\tNaN\t0.5", "CC\t2\tNA", "GG\t\t1"]
    body = "".join(f"m{index}\t1\t{index + 1}\t{row}\n" for index, row in enumerate(cells))
    signals = read("Name\tChr\tPosition\tGType\tBAF\tLRR\n" + body).load("file0")
    assert signals.genotype is None
    np.testing.assert_array_equal(signals.baf, [0.5, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(signals.lrr, [np.nan, 0.5, np.nan, 1])


def test_tripod_columns_go_by_position(read):
    text = wide("f", "m", "c").replace("B Allele Freq", "BAllele").replace("Log R Ratio", "LogR")
    check(read(text), "c")


BAD = {
    "cut short": without_lines(long("q"), 5),
    "cut short: sample": without_lines(long("q", stated=None), 5),
    "has 35 of 40": without_lines(long("q", markers=range(39, -1, -1)), 5),
    "mid-line": long("q")[:-20],
    "cut short after": without_lines(long("q"), 5)[:-3],
    "swapped": long("q").replace("B Allele Freq\tLog R Ratio", "Log R Ratio\tB Allele Freq"),
    "genome build": long("q").replace("000\t", "500\t"),
    "line 8.*not a number": wide("q").replace("\nrs7\t", "x\nrs7\t"),
}


@pytest.mark.parametrize("reason", BAD)
def test_a_bad_sample_leaves_the_others(read, reason):
    for texts in ([long("p"), BAD[reason]], [BAD[reason], long("p")])[: 1 if "build" in reason else 2]:
        batch = read(*texts)
        assert (batch.samples, list(batch.failures)) == (("p",), ["q"])
        assert re.search(reason, batch.failures["q"])
        check(batch, "p")


def test_a_cut_fails_only_the_last_sample_of_a_file(read):
    batch = read(without_lines(long("p", "q"), 1))
    assert (batch.samples, list(batch.failures)) == (("p",), ["q"])


def test_an_unreadable_file_fails_under_its_name(read):
    batch = read("nothing of use\n", long("p"))
    assert (batch.samples, list(batch.failures)) == (("p",), ["file0.txt"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([long("p"), wide("p", "q")], "'p' occurs twice"),
        ([long("p", "q", "p")], "'p' occurs twice"),
        ([wide("p", "p")], "'p' occurs twice"),
        ([without_lines(long("p", "q", by_marker=True), 5)], "cut short"),
        ([gzip.compress(long("p").encode())[:-30]], "cut short"),
        ([BAD["swapped"]], "swapped"),
        ([long("p").replace("Log R Ratio", "Theta")], "export the columns.*Log R Ratio"),
        ([long("p").replace("Chr\t", "Other\t")], "--markers"),
        ([long("p").replace("\t3000\t", "\t3000.5\t")], "line 7.*whole number"),
        (["nothing of use\n", long("p").replace("Chr\t", "Other\t")], r"file0\.txt has no header"),
        ([TITLES], "no rows"),
        ([""], "empty"),
    ],
)
def test_refusals(read, texts, message):
    with pytest.raises(InputError, match=message):
        read(*texts)


def test_the_sample_limit_holds_across_files(read, monkeypatch):
    monkeypatch.setattr("seqcna.support.limits.MAX_SAMPLES", 2)
    with pytest.raises(InputError, match="limit of 2"):
        read(long("p", "q"), long("r"))


def test_axiom_calls_join_their_summary(read):
    calls = "##batch=x\nprobeset_id\tp.CEL_call_code\tq.CEL_call_code\tChr_id\tStart\n"
    calls += "AX-2\tAB\tNoCall\t1\t200\nAX-1\tAA\tBB\t1\t100\n"
    summary = "#%guid=1\nprobeset_id\tp.CEL\nAX-1-A\t9\nAX-1-B\t1\nAX-2-A\t5\nAX-2-B\t6\n"
    batch = read(calls, summary)
    signals = batch.load("p")
    assert [signals.genotype.tolist(), signals.a.tolist(), signals.b.tolist()] == [[0, 1], [9, 5], [1, 6]]
    assert list(batch.failures) == ["q"]
    assert "allele summary" in batch.failures["q"]


@pytest.mark.parametrize(("sample", "point"), [("p.CEL", ""), ("p", ""), ("p", ".0")])
def test_axiom_call_codes(read, sample, point):
    codes = range(-4, 15)
    calls = f"probeset_id\t{sample}\tChr_id\tStart\n"
    calls += "".join(f"AX{code}\t{code}{point}\t1\t{code + 5}\n" for code in codes).replace(
        "\t9\t1", "\tNA\t1"
    )
    summary = f"probeset_id\t{sample}\n" + "".join(f"AX{code}-A\t9\nAX{code}-B\t1\n" for code in codes)
    assert read(calls, summary).load("p").genotype.tolist() == [-1] * 4 + [0, 1, 2, -1, 0, 2] + [-1] * 9


@pytest.mark.parametrize(("maker", "fields"), [("illumina", ["baf", "lrr"]), ("affy", ["a", "b"])])
def test_real_raw_files_match_the_published_table(data, tmp_path, maker, fields):
    folder = data / "hapmap"
    annotation = folder / f"{maker}_snp_annot.tsv.gz"
    raw = read_batch(sorted((folder / f"{maker}_raw_data").iterdir()), tmp_path, annotation)
    table = read_batch([folder / f"{maker}_long.tsv.gz"], tmp_path)
    assert len(raw.samples) == 3
    assert raw.markers.positions.tolist() == table.markers.positions.tolist()
    for signals in map(raw.load, raw.samples):
        (twin,) = [s for s in map(table.load, table.samples) if np.array_equal(s.genotype, signals.genotype)]
        for field in fields:
            np.testing.assert_allclose(getattr(signals, field), getattr(twin, field), rtol=1e-5)


@pytest.mark.parametrize(
    ("pattern", "sample", "markers"),
    [
        ("cnplots_long*", "S001", 6),
        ("cnplots_wide*", "0264862004_R06C08", 6),
        ("cnvgears*", "NA12878", 10),
        ("icnv*", "NA06994", 198),
        ("penncnv_faq*", "4622780469_F", 3),
    ],
)
def test_real_dialects(data, tmp_path, pattern, sample, markers):
    batch = read_batch((data / "dialects").glob(pattern), tmp_path)
    assert (batch.samples, len(batch.markers)) == ((sample,), markers)
    assert np.isfinite(batch.load(sample).baf).all()


def vcf(sample, markers, info="ALLELE_A=0;ALLELE_B=1"):
    declared = {
        "FORMAT": ["GT,1,String", "BAF,1,Float", "LRR,1,Float"],
        "INFO": ["ALLELE_A,1,Integer", "ALLELE_B,1,Integer"],
    }
    lines = ["##fileformat=VCFv4.2", "##contig=<ID=1>"]
    for kind, keys in declared.items():
        lines += [
            '##{}=<ID={},Number={},Type={},Description="">'.format(kind, *key.split(",")) for key in keys
        ]
    lines.append(f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{sample}")
    for marker in markers:
        call, baf, lrr = values(sample, marker)
        genotype = ["0/0", "0/1", "1/1", "./."][CALLS.index(call)]
        site = f"1\t{1000 * (marker + 1)}\t{name(marker)}\tC\tT\t.\t.\t{info}"
        lines.append(f"{site}\tGT:BAF:LRR\t{genotype}:{baf}:{lrr}")
    return "\n".join(lines) + "\n"


def test_a_vcf_joins_reports(read):
    batch = read(gzip.compress(vcf("p", range(10, 40)).encode()), long("q"))
    check(batch, "p", range(10, 40))
    check(batch, "q")
    assert batch.markers.bases[[0, 10]].tolist() == [[b"", b""], [b"C", b"T"]]
