import re

import numpy as np
import pandas as pd
import pytest

from seqcna.output.tables import write_table


def test_numbers(tmp_path):
    row = [None, np.nan, np.float32(0.1), -0.0, -1.23456, 100.0, 3e-9, np.int64(-5), -np.inf]
    write_table(tmp_path / "a", ["x"], [row])
    assert (tmp_path / "a").read_text() == "x\n\t\t0.1\t0\t-1.2346\t100\t3e-09\t-5\t-inf\n"


def test_formulas_get_an_apostrophe_that_the_documented_pattern_removes(tmp_path):
    names = ["=1+1", "+a", "-a", "@a", "\t=1", "'=1", "'a", "-1", "a=1"]
    write_table(tmp_path / "a", ["sample"], [[name] for name in names])
    cells = list(pd.read_csv(tmp_path / "a", sep="\t", dtype=str)["sample"])
    assert cells == ["'" + name for name in names[:6]] + names[6:]
    assert [re.sub(r"^'(?=['\s]*[=+@-])", "", cell) for cell in cells] == names


def test_a_failed_write_keeps_the_earlier_table(tmp_path):
    write_table(tmp_path / "a", ["x"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_table(tmp_path / "a", ["x"], ([1 / n] for n in (1, 0)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["x\n1\n"]
