import csv
import os
import subprocess
import sys

import pytest

import seqcna
from seqcna import cli
from tests.pipeline.samples import CASE, NORMALS


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        cli.run(list(map(str, arguments)))
    return stop.value.code


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for counts in (CASE, *NORMALS):
        seqcna.write_counts(counts, f"{counts.sample}.counts")
    (tmp_path / "notes.txt").write_text("mine\n")
    ratios = (f"1\t{at}\t{at + 1}\t{(at >= 30) + at % 2 / 10}\n" for at in range(60))
    (tmp_path / "log2.tsv").write_text("chrom\tstart\tend\tlog2\n" + "".join(ratios))
    return tmp_path


@pytest.mark.parametrize("method", ["default", "published"])
def test_the_known_duplication_in_real_reads(data, tmp_path, method):
    case, first, second = (data / f"reads/NA{number}_restricted.bam" for number in (12878, 12889, 12890))
    options = ("--region", "chrX:101031800-101090700", "--method", method, "-o", tmp_path)
    assert run("call", case, "--normal", first, "--normal", second, *options) == 0
    (call,) = rows(tmp_path / "calls.tsv")
    assert (call["chrom"], call["type"]) == ("chrX", "gain")
    assert [int(call["start"]), int(call["end"])] == pytest.approx([101_055_330, 101_067_156], abs=1500)


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("--version", 0, ""),
        ("call case.counts --normal first.counts -o out", 0, ""),
        ("call case.counts notes.txt -o out", 1, "notes.txt failed"),
        ("call missing.bam -o out", 1, "missing.bam does not exist"),
        ("call case.counts --reference notes.txt -o out", 1, "notes.txt"),
        ("call case.counts --pool first.counts -o out", 1, "give a pool file"),
        ("call case.counts", 2, ""),
        ("call case.counts --method published -o out", 2, "--normal"),
        ("call case.counts --region chr9 -o out", 2, "names no contig"),
        ("call case.counts --sex both -o out", 2, "male or female"),
        ("call case.counts --threads -1 -o out", 2, "thread"),
        ("count case.counts --min-mapping-quality 300 -o out", 2, "0 to 255"),
        ("segment notes.txt -o out", 1, "notes.txt"),
        ("segment log2.tsv --alpha 2 -o out", 2, "alpha"),
    ],
)
def test_exit_codes(files, caplog, command, code, message):
    assert run(*command.split()) == code
    assert message in caplog.text


@pytest.mark.parametrize(
    "command",
    [
        "segment log2.tsv -o notes.txt",
        "segment log2.tsv -o log2.tsv",
        "segment log2.tsv -o .",
        "pool -o first.counts second.counts",
        "pool first.counts -o notes.txt",
        "pool first.counts -o notes.txt/a.pool",
        "count case.counts -o notes.txt",
        "call case.counts -o notes.txt",
    ],
)
def test_no_output_destroys_another_file(files, command):
    before = {path: path.read_bytes() for path in files.iterdir()}
    assert run(*command.split()) == 2
    assert {path: path.read_bytes() for path in files.iterdir()} == before


@pytest.mark.parametrize("command", ["segment log2.tsv", "pool first.counts"])
def test_placeholders_and_earlier_results_are_replaced(files, command):
    (out := files / "out").touch()
    assert run(*command.split(), "-o", out) == 0
    whole = out.read_bytes()
    for earlier in (whole, whole[:-5]):
        out.write_bytes(earlier)
        assert run(*command.split(), "-o", out) == 0
        assert out.read_bytes() == whole


def test_count_finishes_the_good_files(files):
    assert run("count", "notes.txt", "case.counts", "-o", "out") == 1
    assert seqcna.count("out/case.counts").bins["chr1"].tolist() == CASE.bins["chr1"].tolist()


def test_segment_starts_lean_and_needs_no_home(files):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import seqcna.__main__"
    home = str(files / "notes.txt")  # nothing can be made below a file, even by root
    done = subprocess.run(
        [sys.executable, "-c", script, "segment", "log2.tsv", "-o", "out"],
        env=os.environ | {"HOME": home, "XDG_CACHE_HOME": home},
        capture_output=True,
        text=True,
        check=True,
    )
    assert [(row["start"], row["end"]) for row in rows(files / "out")] == [("0", "30"), ("30", "60")]
    assert not {"pandas", "scipy.linalg", "rich", "matplotlib"} & set(done.stdout.split())


def test_blas_is_held_to_one_thread_before_numpy_loads():
    code = (
        "import os, sys\n"
        "def watch(event, names):\n"
        "    if event == 'import' and names[0] == 'numpy':\n"
        "        print(os.environ.get('OPENBLAS_NUM_THREADS'))\n"
        "sys.addaudithook(watch)\n"
        "import seqcna.cli, numpy"
    )
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()[0] == "1"
