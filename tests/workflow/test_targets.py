"""Sheets of exomes and panels."""

import numpy as np
import pytest

import seqcna
from seqcna import InputError, UsageError
from seqcna.simulate.bam import write_bam
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Sample
from seqcna.workflow.plan import plan
from seqcna.workflow.sheet import read_sheet
from tests.workflow.test_snakemake import assert_same_results, run_in_process, statuses, table, write_sheet

PEOPLE = "abcdefg"
CASES_AND_NORMALS = [(name, "matrix.tsv", "case" if name in "ab" else "normal") for name in PEOPLE]


@pytest.fixture
def folder(tmp_path):
    """A count matrix in which `a` has lost five targets, its BED, and an empty file for each person."""
    rng = np.random.default_rng(0)
    expected = np.outer(rng.uniform(200, 600, 300), np.ones(len(PEOPLE)))
    expected[100:105, 0] /= 2
    places = [f"chr1\t{start}\t{start + 150}" for start in range(5_000, 1_505_000, 5_000)]
    rows = [
        "\t".join([place, *map(str, row)]) for place, row in zip(places, rng.poisson(expected), strict=True)
    ]
    (tmp_path / "matrix.tsv").write_text(
        "\n".join(["\t".join(["chrom", "start", "end", *PEOPLE]), *rows, ""])
    )
    (tmp_path / "targets.bed").write_text("\n".join([*places, ""]))
    for name in PEOPLE:
        (tmp_path / name).touch()
    return tmp_path


def planned(folder, roles, **options):
    """From each person's role, which a tumour follows with a comma and its normal."""
    lines = (f"{name},{name},{role}\n" for name, role in zip(PEOPLE, roles.split(), strict=False))
    (folder / "sheet.csv").write_text("sample,file,role,normal\n" + "".join(lines))
    return plan(read_sheet(folder / "sheet.csv"), {"targets": folder / "targets.bed", **options}, 96)


def test_only_counting_reads_the_bed_but_a_change_repeats_every_job(folder):
    before = planned(folder, "case case normal normal normal")
    assert {job.rule for job in before if "targets" in job.options} == {"count"}
    with (folder / "targets.bed").open("a") as bed:
        bed.write("chr2\t100\t200\n")
    after = planned(folder, "case case normal normal normal")
    assert {job.digest for job in before}.isdisjoint(job.digest for job in after)


def test_a_bad_bed_is_refused_before_any_job(folder):
    (folder / "targets.bed").write_text("chr1\tfirst\tlast\n")
    with pytest.raises(InputError, match=r"targets\.bed"):
        planned(folder, "case normal normal normal")


@pytest.mark.parametrize(
    ("roles", "options", "message"),
    [
        ("case normal normal", {}, "calling a on targets needs at least 3 normals, but the sheet has 2"),
        ("case case case", {"cohort": True}, "at least 3 normals"),
        ("tumour,b case", {}, "a matched normal can take the role normal"),
        ("case case case case", {"cohort": True, "pool": "p"}, "--pool takes the place"),
    ],
)
def test_too_few_normals_are_refused_before_any_job(folder, roles, options, message):
    with pytest.raises(UsageError, match=message):
        planned(folder, roles, **options)


def test_a_pair_alone_is_called_but_not_genotyped(folder):
    assert {job.rule for job in planned(folder, "tumour,c tumour,c normal")} == {"count", "call"}
    with pytest.raises(UsageError, match="--sites on targets needs"):
        planned(folder, "tumour,b normal", sites=[folder / "targets.bed"])


def test_tables_show_that_a_sheet_is_on_targets(folder):
    with pytest.raises(UsageError, match="at least 3 normals"):
        plan(read_sheet(write_sheet(folder / "sheet.csv", *CASES_AND_NORMALS[:4])), {}, 96)


def test_rows_take_their_columns_of_a_matrix(folder):
    sheet = write_sheet(folder / "sheet.csv", *CASES_AND_NORMALS, ("z", "matrix.tsv", "case"))
    out = run_in_process(sheet, folder / "out", report=False).out
    assert statuses(out) == {"a": "ok", "b": "ok", "z": "failed"}
    assert "no column named 'z'" in table(out / "qc.tsv")[-1]["message"]
    assert [(row["sample"], row["start"], row["n_markers"]) for row in table(out / "calls.tsv")] == [
        ("a", "505000", "5")
    ]


def test_a_cohort_equals_the_single_command_and_reports_a_failed_normal(folder):
    rows = [(name, "matrix.tsv", "case") for name in PEOPLE]
    sheet = write_sheet(folder / "sheet.csv", *rows, ("empty", "a", "normal"))
    out = run_in_process(sheet, folder / "out", cohort=True, report=False).out
    seqcna.call(folder / "matrix.tsv", cohort=True, out=folder / "single", report=False)
    assert_same_results(out, folder / "single")
    assert statuses(out) == {"empty": "failed", **dict.fromkeys(PEOPLE, "ok")}


def test_a_pair_is_called_beside_too_few_other_normals(folder):
    lines = ["sample,file,role,normal", "a,matrix.tsv,tumour,c", "b,matrix.tsv,case,"]
    (folder / "sheet.csv").write_text("\n".join([*lines, *(f"{name},matrix.tsv,normal," for name in "cde")]))
    out = run_in_process(folder / "sheet.csv", folder / "out", report=False).out
    assert statuses(out) == {"a": "ok", "b": "ok"}
    assert {row["sample"] for row in table(out / "genotypes.tsv")} == {"a", "b"}


def test_normals_that_fail_and_leave_too_few_are_the_cases_reason(folder):
    sheet = write_sheet(folder / "sheet.csv", *CASES_AND_NORMALS[1:4], ("empty", "a", "normal"))
    out = run_in_process(sheet, folder / "out", report=False).out
    messages = {row["sample"]: row["message"] for row in table(out / "qc.tsv")}
    assert "is empty" in messages["empty"]
    assert "at least 3" in messages["b"]


def test_alignments_need_the_bed_beside_a_pool(folder):
    seqcna.pool(folder / "matrix.tsv", folder / "normals.pool")
    write_bam(folder / "z.bam", Reference.random({"chr1": 2_000}), Sample("z"))
    sheet = read_sheet(write_sheet(folder / "sheet.csv", ("z", "z.bam", "case")))
    with pytest.raises(UsageError, match="give the pool's BED as --targets"):
        plan(sheet, {"pool": folder / "normals.pool"}, 96)
