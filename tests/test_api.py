import subprocess
import sys

import pytest

import seqcna
from tests.pipeline.samples import CASE, NORMALS, assert_planted


def test_the_public_names_load_no_cli_pandas_or_plotting():
    script = "import sys; from seqcna import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "seqcna.pipeline.calling" in loaded.split()
    assert not {"seqcna.cli", "typer", "pandas", "matplotlib"} & set(loaded.split())


def test_an_unknown_name():
    with pytest.raises(AttributeError, match="cal"):
        _ = seqcna.cal


def test_a_call_without_a_folder_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = seqcna.call(CASE, pool=seqcna.pool(NORMALS))
    assert_planted(result.calls)
    assert result.to_frame()["type"].tolist() == ["loss", "gain"]
    assert not list(tmp_path.iterdir())
