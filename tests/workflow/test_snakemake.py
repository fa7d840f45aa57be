"""Real Snakemake on tiny inputs with awkward names."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import seqcna
from seqcna import UsageError
from seqcna.model import Pedigree, Person
from seqcna.simulate.bam import write_bam
from seqcna.simulate.population import Change, Population, write_report
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample
from seqcna.workflow import launch as launching
from seqcna.workflow.folder import WorkFolder
from seqcna.workflow.launch import launch
from seqcna.workflow.plan import plan
from seqcna.workflow.sheet import read_sheet
from seqcna.workflow.steps import run_job
from seqcna.workflow.summary import summarise

CHILD = "-a b/{c}$(d)'\""
LOSS = Event("chr1", 100_000, 120_000, -1)


@pytest.fixture(scope="module")
def genomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genomes") / "in {x} $y's"
    folder.mkdir()
    reference = Reference.random({"chr1": 400_000})
    reference.write_fasta(folder / "ref.fa")
    reference.write_mappability(folder / "map.bw")
    samples = {"-{child}": Sample(CHILD, (LOSS,)), "dad": Sample("dad", (LOSS,)), "normal": Sample("normal")}
    for seed, (name, sample) in enumerate(samples.items()):
        write_bam(folder / f"{name}.bam", reference, sample, seed)
    (folder / "cut.bam").write_bytes((folder / "dad.bam").read_bytes()[:50_000])
    (folder / "genes.bed").write_text("chr1\t105000\t110000\tGENE1\n")
    (folder / "known.tsv").write_text("chrom\tstart\tend\tname\taf\nchr1\t100000\t121000\tcnv1\t0.25\n")
    (folder / "bands.txt").write_text("chr1\t0\t200000\tp11\tgneg\nchr1\t200000\t400000\tq11\tgneg\n")
    return folder


def write_sheet(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("sample", "file", "role", "father", "mother"), *rows])
    return path


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def statuses(out):
    return {row["sample"]: row["status"] for row in table(out / "qc.tsv")}


def assert_same_results(out, single):
    assert table(single / "calls.tsv")
    joined = ("calls.tsv", "segments.seg", "allele_copies.tsv", "fits.tsv")
    for name in (*joined, "genotypes.tsv", "sites.tsv", "cohort.vcf.gz"):
        assert (out / name).read_bytes() == (single / name).read_bytes()
    qc = {row["sample"]: row for row in table(out / "qc.tsv")}
    assert all(row.items() <= qc[row["sample"]].items() for row in table(single / "qc.tsv"))


def dates(out, pattern):
    return {path: path.stat().st_mtime_ns for path in out.glob(pattern)}


def test_a_killed_run_resumes_and_equals_the_single_command(genomes, tmp_path):
    rows = [
        (CHILD, "-{child}.bam", "case", "dad"),
        ("dad", "dad.bam", "case"),
        ("normal", "normal.bam", "normal"),
    ]
    sheet, out = write_sheet(genomes / "sheet.csv", *rows), tmp_path / "out {z} $HOME's"
    command = [sys.executable, "-m", "seqcna", "workflow", sheet, "-o", out, "--reference", "ref.fa"]
    command += ["--mappability", "map.bw", "--genes", "genes.bed", "--cytobands", "bands.txt", "--no-report"]
    command += ["--annotate", "db=known.tsv", "--", "--cores", "1"]
    with subprocess.Popen(command, cwd=genomes, start_new_session=True) as process:
        while len(started := dates(out, "work/logs/count/*")) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    first, second = sorted(started, key=started.get)
    finished = dates(out, f"work/counts/{first.stem}.counts")
    assert finished
    # What a job leaves when the kill falls between its output and Snakemake's record of it.
    (out / f"work/receipts/count/{second.stem}.json").write_text(
        (out / f"work/receipts/count/{first.stem}.json").read_text()
    )
    subprocess.run(command, cwd=genomes, check=True)
    assert finished.items() < dates(out, "work/counts/*").items()

    seqcna.call(
        [genomes / "-{child}.bam", genomes / "dad.bam"],
        genomes / "normal.bam",
        out=tmp_path / "single",
        reference=genomes / "ref.fa",
        mask=genomes / "map.bw",
        pedigree=Pedigree({CHILD: Person("dad"), "dad": Person(sex="male")}),
        genes=genomes / "genes.bed",
        cytobands=genomes / "bands.txt",
        annotate={"db": genomes / "known.tsv"},
    )
    assert_same_results(out, tmp_path / "single")
    call = table(out / "calls.tsv")[0]
    assert (call["inheritance"], call["genes"], call["cytoband"]) == ("inherited", "GENE1", "1p11")
    assert (call["db"], call["db_frequency"]) == ("cnv1", "0.25")
    assert not list(out.rglob("*.html"))
    assert seqcna.plot(out, "dad", "chr1:90001-130000").axes
    assert (out / "genes.tsv").read_bytes() == (tmp_path / "single" / "genes.tsv").read_bytes()
    assert "GENE1" in seqcna.plot(out, "dad", "gene1").get_suptitle()


def test_only_changed_and_failed_work_is_repeated(genomes, tmp_path):
    for name in ("a", "b"):
        shutil.copy(genomes / "dad.bam", tmp_path / f"{name}.bam")
    sheet = write_sheet(tmp_path / "sheet.csv", ("a", "a.bam", "case"), ("b", "b.bam", "case"))
    out = tmp_path / "out"

    def repeated(succeeds=True, **options):
        before = dates(out, "work/logs/*/*")
        assert launch(sheet, out, options, 96, ["--cores", "2"]) == succeeds
        changed = dates(out, "work/logs/*/*").items() - before.items()
        assert "genotype" in {path.parent.name for path, _ in changed}
        slow = (path for path, _ in changed if path.parent.name in ("count", "call"))
        return {f"{path.parent.name} {path.name[0]}" for path in slow}

    assert repeated() == {"count a", "count b", "call a", "call b"}
    assert [row["copy_number"] for row in table(out / "genotypes.tsv")] == ["1", "1"]
    shutil.copy(genomes / "cut.bam", tmp_path / "b.bam")
    assert repeated(False) == {"count b", "call b"}
    assert {row["sample"] for row in table(out / "calls.tsv")} == {"a"}
    assert {path.name for path in out.glob("results/*/*.vcf.gz")} == {"a.vcf.gz", "cohort.vcf.gz"}
    assert list(out.glob("work/outdated/*/b.vcf.gz"))
    assert repeated(False, genes=genomes / "genes.bed") == {"call a", "count b", "call b"}
    assert table(out / "calls.tsv")[0]["genes"] == "GENE1"


def test_arrays_equal_the_single_command_though_a_job_fails(genomes, tmp_path):
    population, rng = Population.random({"1": 30_000_000}), np.random.default_rng(1)
    loss = [Change("1", 5_000_000, 5_300_000, 0, 1)]
    people = [population.measure(name, population.founder(rng), rng, loss * (name == "a")) for name in "abcd"]
    report = write_report(tmp_path / "report.txt", *people)
    rows = [(name, "report.txt", "array") for name in "abcdz"] + [("dad", genomes / "dad.bam", "case")]
    sheet, out = write_sheet(tmp_path / "sheet.csv", *rows), tmp_path / "out"
    options = {"detectors": ["hmm"]}
    (call,) = (job for job in plan(read_sheet(sheet), options, 96) if job.rule == "call")
    (own := out / call.product / "calls.tsv").parent.mkdir(parents=True)
    own.write_text("the user's")

    assert not launch(sheet, out, options, 96, ["--cores", "2"])
    assert statuses(out) == {**dict.fromkeys("abcd", "ok"), "z": "failed", "dad": "failed"}
    assert own.read_text() == "the user's"
    seqcna.array(report, out=tmp_path / "single", **options)
    assert_same_results(out, tmp_path / "single")


def run_in_process(sheet, out, **options):
    work = WorkFolder(out)
    work.write_plan(plan(read_sheet(sheet), options, 96))
    for key in work.planned():
        run_job(work, key, 1)
    summarise(work)
    return work


def test_a_family_detector_spares_those_without_parents(tmp_path):
    population, rng = Population.random({"1": 10_000_000}), np.random.default_rng(1)
    write_report(tmp_path / "report.txt", population.measure("a", population.founder(rng), rng, []))
    sheet = write_sheet(tmp_path / "sheet.csv", ("a", "report.txt", "array"))
    assert statuses(run_in_process(sheet, tmp_path / "out", detectors=["hmm", "pod"]).out) == {"a": "ok"}
    assert statuses(run_in_process(sheet, tmp_path / "out", detectors=["pod"]).out) == {"a": "failed"}


def test_bad_files_fail_alone(genomes, tmp_path):
    (tmp_path / "empty.bam").touch()
    rows = [("renamed", genomes / "dad.bam", "case", "cut"), ("cut", genomes / "cut.bam", "case")]
    rows += [("normal", genomes / "normal.bam", "normal"), ("empty", "empty.bam", "normal")]
    sheet = write_sheet(tmp_path / "sheet.csv", *rows)
    work = run_in_process(sheet, tmp_path / "out")
    assert statuses(work.out) == {"empty": "failed", "renamed": "ok", "cut": "failed"}
    assert [row["name_in_file"] for row in table(work.out / "qc.tsv")] == ["", "dad", ""]
    assert {row["sample"] for row in table(work.out / "calls.tsv")} == {"renamed"}

    jobs = plan(read_sheet(sheet), {}, 96)
    work.write_plan(jobs)  # to retry the normal would be to repeat every call
    repeated = [job.key.split("-")[0] for job in jobs if not work.receipt(job)]
    assert repeated == ["count/cut", "call/renamed", "sites/genomes", "measure/renamed", "genotype/genomes"]


@pytest.mark.parametrize("name", ["work/notes.txt", "qc.tsv", "report.html"])
def test_a_users_file_is_refused_before_any_work(genomes, tmp_path, name):
    sheet = write_sheet(tmp_path / "sheet.csv", ("dad", genomes / "dad.bam", "case"))
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("the user's")
    with pytest.raises(UsageError, match="in the way"):
        launch(sheet, tmp_path, {}, 96, [])


def test_without_snakemake_the_message_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setattr(launching, "find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"seqcna\[workflow\]"):
        launch(tmp_path / "sheet.csv", tmp_path, {}, 96, [])


def test_a_cohort_without_calls_is_genotyped_at_the_given_sites(genomes, tmp_path):
    sheet = write_sheet(tmp_path / "sheet.csv", ("quiet", genomes / "normal.bam", "case"))
    (tmp_path / "sites.bed").write_text("chr1\t100000\t120000\n")
    assert launch(sheet, tmp_path / "out", {"sites": [tmp_path / "sites.bed"]}, 96, ["--cores", "1"])
    assert not table(tmp_path / "out" / "calls.tsv")
    assert [row["copy_number"] for row in table(tmp_path / "out" / "genotypes.tsv")] == ["2"]


def test_cases_serve_each_other_as_in_the_single_command(genomes, tmp_path):
    rows = [(CHILD, genomes / "-{child}.bam", "case"), ("dad", genomes / "dad.bam", "case")]
    sheet = write_sheet(tmp_path / "sheet.csv", *rows, ("normal", genomes / "normal.bam", "normal"))
    options = {"cohort": True, "reference": genomes / "ref.fa", "report": False}
    out = run_in_process(sheet, tmp_path / "out", **options).out
    seqcna.call([row[1] for row in rows], genomes / "normal.bam", out=tmp_path / "single", **options)
    assert_same_results(out, tmp_path / "single")
