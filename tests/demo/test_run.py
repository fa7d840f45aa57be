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


def test_the_printed_command_makes_the_same_calls(demo):
    out, text = demo
    program, *arguments = shlex.split(text.split("\n\n")[-1].replace("\\\n", ""))
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)
    assert (out / "rerun" / "calls.tsv").read_text() == (out / "results" / "calls.tsv").read_text()


def test_a_second_run_gives_the_same_text(demo):
    out, text = demo
    assert run_demo(out, threads=2) == text
