import gzip

import numpy as np
import pytest

from seqcna.formats import text
from seqcna.formats.regular_rows import parse_regular
from seqcna.model.errors import InputError

COLUMNS = {0: "label", 1: "whole", 2: "number"}


def read(path):
    table = text.find_table(path, lambda cells: cells[:2] == ["name", "at"], "header")
    return list(table.batches(COLUMNS, header=True))


@pytest.mark.parametrize("columns", [COLUMNS, {0: "name", 1: "position", 2: "number"}])
def test_fast_path_agrees_with_the_slow_one_or_gives_up(tmp_path, columns):
    random = np.random.default_rng(2)
    usual = (["a", "b", "NA", "é", "001"], ["1", "20", "-3"], ["0.5", "NA", "", "-Inf", "8e-04", "nan"])
    odd = ['"7"', " 7 ", "", "1e+05", "1,5", '"', "x", "7\t7", "7\n\t\t\n7", '"a b"']
    compared = 0
    for _ in range(600):
        delimiter = random.choice(list("\t,; "))
        rows = [
            [random.choice(odd if random.random() < 0.06 else cells) for cells in usual] for _ in range(4)
        ]
        block = text.Block(tmp_path, 1, "".join(delimiter.join(row) + "\n" for row in rows))
        if fast := parse_regular(block.text, delimiter, columns, 3):
            slow = text._parse_any(block, delimiter, columns, 3)
            np.testing.assert_equal(fast, slow)
            compared += 1
    assert compared > 200


def test_lines_are_counted_across_blocks_comments_and_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_LENGTH", 40)
    monkeypatch.setattr(text, "_ARROW_MIN_LENGTH", 0)
    path = tmp_path / "t.csv"
    lines = ["a title line"] * 9 + ["name,at,value"] + ["a,1,2", "", "# note", ",,"] * 20 + ["a,1,3"]
    path.write_text("\n".join(lines))
    batches = read(path)
    assert sum(batch[1].size for batch in batches) == 21
    with pytest.raises(InputError, match=r"t\.csv, line 91: too high"):
        batches[-1].require(batches[-1][2] < 3, "too high")
    path.write_text("\n".join([*lines, "a,1,x"]))
    with pytest.raises(InputError, match="line 92: 'x' in column 3 is not a number"):
        read(path)


PACKED = gzip.compress(b"name,at,value\n" + b"".join(b"a,%d,2\n" % i for i in range(999)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PACKED[:-30], "cut short or damaged"),
        (PACKED[:12] + b"\xff" * 40 + PACKED[52:], "cut short or damaged"),
        ("name,at,value\né,1,2\n".encode("latin-1"), "not UTF-8"),
        ("name,at,value\n".encode("utf-16-le"), "binary"),
        (b"name,at,value\na,1,0,5\n", "line 2: 4 cells in place of 3"),
        (b"name\tat\tvalue\na 1\t5\n", "line 2: 2 cells in place of 3"),
        (b"name,at,value\na,1.000,5\n", "line 2: '1.000' in column 2 is not a whole number"),
        (b"name,at,value\n" + b"a" * (text.MAX_LINE_LENGTH + 1), "line 2: longer than the limit"),
        (b"other,words\n", "has no header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t")
