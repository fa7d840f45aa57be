"""Every `sh` and `python` block of the manual runs, in order, in a copy of the demo's inputs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seqcna.demo import exomes, tumour
from seqcna.demo.families import write_families
from seqcna.demo.inputs import write_inputs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks(page):
    """Set-up with make is left to `.ci/run`, as `make test` would start this test again."""
    found = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if not code.startswith("make ")]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    write_families(folder)
    tumour.write_pair(folder / tumour.FOLDER)
    exomes.write_batch(folder / exomes.FOLDER)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, inputs, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "inputs")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page):
        done = subprocess.run(
            [*RUNNERS[language], code], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, code + done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
