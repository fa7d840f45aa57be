import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from seqcna.demo.run import run_demo


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo") / "it's a $demo"
    return out, run_demo(out, threads=1)


def test_demo_finds_what_was_planted_and_nothing_else(demo):
    out, text = demo
    assert "Found 10 of 10 planted events; other calls: 0." in text
    truth = pd.read_csv(out / "inputs" / "truth.tsv", sep="\t").query("sample == 'case'")
    calls = pd.read_csv(out / "results" / "calls.tsv", sep="\t")
    assert calls["copy_number"].tolist() == pytest.approx(truth["copy_number"].tolist(), abs=0.5)


@pytest.mark.parametrize(("part", "events"), [(1, 5), (2, 4)])
def test_trios_come_out_with_their_parents(demo, part, events):
    text = demo[1].split("\n\n\n")[part]
    assert f"Found {events} of {events} planted events; other calls: 0." in text
    planted, found = (
        [line.split() for line in text.splitlines() if line.startswith(start) and "child" in line]
        for start in ("planted", "  found")
    )
    assert [row[5:7] for row in found] == [row[5:7] for row in planted]


def test_the_tumour_comes_out_with_its_purity_and_copies(demo):
    _, fit, table, summary, *_ = demo[1].split("\n\n\n")[3].split("\n\n")
    planted, found = ([float(cell) for cell in line.split()[1:]] for line in fit.splitlines()[1:])
    assert found == pytest.approx(planted, abs=0.05)
    assert summary == "Found 8 of 8 planted events; other calls: 0."
    rows = [line.split() for line in table.splitlines()[1:]]
    for states in ([row[3:5] + row[6:] for row in rows[start::2]] for start in (0, 1)):
        assert list(map(" ".join, states)) == [
            "loss somatic 1 1 0",
            "loss somatic 0 0 0",
            "gain somatic 12 11 1",
            "cnloh somatic 2 2 0",
            "gain somatic 3 2 1",
            "loss somatic 1 1 0",
            "loss somatic 1 1 0",
            "loss germline",
        ]


def test_the_exomes_come_out_with_their_targets_and_copies(demo):
    _, table, summary, *_ = demo[1].split("\n\n\n")[4].split("\n\n")
    assert summary == "Found 6 of 6 planted events; other calls: 0."
    rows = [line.split() for line in table.splitlines()[1:]]
    for planted, found in zip(rows[::2], rows[1::2], strict=True):
        assert found[3:5] == planted[3:5]
        assert float(found[5]) == pytest.approx(float(planted[5]), abs=0.5)


@pytest.mark.parametrize(
    ("part", "prefix"), [(0, ""), (1, "trio-"), (2, "array-"), (3, "tumour-"), (4, "exome-")]
)
def test_the_printed_command_makes_the_same_calls(demo, part, prefix):
    out, text = demo
    for command in text.split("\n\n\n")[part].split("yourself:\n\n")[1].split("\n\n"):
        program, *arguments = shlex.split(command.replace("\\\n", ""))
        subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)
    assert (out / f"{prefix}rerun" / "calls.tsv").read_text() == (
        out / f"{prefix}results" / "calls.tsv"
    ).read_text()


def test_a_second_run_gives_the_same_text(demo):
    out, text = demo
    assert run_demo(out, threads=2) == text
