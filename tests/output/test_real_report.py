"""The report of real people, in a browser."""

import re

import pytest

import seqcna

FATHER, MOTHER, CHILD = "99HI0698C", "99HI0697A", "99HI0700A"


@pytest.fixture(scope="module")
def trio(data, tmp_path_factory):
    out, folder = tmp_path_factory.mktemp("trio"), data / "trio"
    reports = [folder / f"{name}.txt" for name in ("father", "mother", "offspring")]
    bands = data / "genomes/hg18.cytobands.tsv.gz"
    seqcna.array(reports, pedigree=folder / "trio.ped", cytobands=bands, out=out)
    return out / "report.html"


def levels(browser, measure):
    return [
        float(level)
        for level in re.findall(rf"median {measure} (\S+) (?:or less )?where", " ".join(browser.panels()))
    ]


def test_the_father_shows_the_deletion_that_he_has_no_call_for(trio, browser):
    browser.open(trio, sample=CHILD, find="chr11:55,127,597-55,204,003")
    browser.act("#evidence .links a", "click()")
    browser.wait(f"document.title.startsWith('{FATHER}')")
    assert browser.text("#count") == "0 of 4 calls"
    assert browser.text("#evidence h3").startswith("11:55,127,597-55,204,003")
    assert browser.text("#evidence .headline").startswith("No call here, but 1 rejected candidate.")
    assert browser.text("#rejected").startswith("Rejected: loss at 11:55,127,597-")
    assert levels(browser, "LRR")[0] < -0.2


@pytest.mark.parametrize(
    ("sample", "query", "count"),
    [
        (MOTHER, "Xq28", 1),
        (MOTHER, "Xq", 2),
        (MOTHER, "23:153M", 1),
        (FATHER, "11q14.1", 1),
        (FATHER, "1q14", 0),
        (FATHER, "chr11", 1),
        (FATHER, "11:81M-82M", 1),
        (FATHER, "chr11:81,190,000", 1),
    ],
)
def test_bands_contigs_and_positions_find_their_calls(trio, browser, sample, query, count):
    browser.open(trio, sample=sample, find=query)
    assert len(browser.texts("#calls tbody tr")) == count
    assert bool(browser.text("#problem")) == (not count)


def test_a_sequenced_childs_parents_show_their_depth_and_junction_reads(data, tmp_path, browser):
    """The three are no family, but the man has lost both copies, and each woman one."""
    (tmp_path / "trio.ped").write_text("f NA12878 NA12889 NA12890 2 0\n")
    bams = sorted((data / "reads").glob("NA128*_restricted.bam"))
    out, region = tmp_path / "out", "4:115922500-115938000"
    seqcna.call(bams, regions=[region], pedigree=tmp_path / "trio.ped", out=out)
    browser.open(out / "report.html", sample="NA12878")
    child, father, mother = levels(browser, "log2")
    assert father < -2.5 and [child, mother] == pytest.approx([-1, -1], abs=0.25)
    assert min(map(int, re.findall(r"(\d+) fragments", " ".join(browser.panels())))) > 10
    legends = [axis.get_legend() for axis in seqcna.plot(out, "NA12878", region).axes]
    assert {"father: NA12889", "mother's reads across a loss"} < {
        text.get_text() for legend in legends if legend for text in legend.get_texts()
    }


@pytest.mark.parametrize(
    ("name", "sample", "gene"), [("cancer-panel", "SAMPLE1", "ATM"), ("exomes", "Exome1", "RHD")]
)
def test_a_gene_is_found_by_the_names_of_real_targets(data, tmp_path, browser, name, sample, gene):
    seqcna.call(data / f"targets/{name}.counts.tsv.gz", cohort=True, out=tmp_path)
    browser.open(tmp_path / "report.html", sample=sample, find=gene)
    browser.wait("document.querySelector('#evidence h3')")
    assert browser.text("#evidence h3").startswith(f"{gene} at ") and browser.texts("#calls tbody tr")
    assert "fragment" not in " ".join(browser.panels())
