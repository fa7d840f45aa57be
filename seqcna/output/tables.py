"""Tab-separated tables in which users' text stays text."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from seqcna.support.files import StrPath, atomic_path

# Leading apostrophes count too, so that the one we add can always be told from the user's own.
_FORMULA = re.compile(r"['\s]*[=+@-]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'["\t\r\n]')
_CONTROL = re.compile(r'^#|["\x00-\x1f\x7f\x85\u2028\u2029]')


def number(value: float, missing: str = "") -> str:
    """Four decimals, or two significant digits for a value that would round to zero."""
    if math.isnan(value):
        return missing
    if 0 < abs(value) < 1e-4:
        return f"{value:.2g}"
    return f"{value + 0.0:.4f}".rstrip("0").rstrip(".")  # adding 0.0 turns -0.0 into 0.0


def percent_encoded(text: str, unsafe: re.Pattern[str] = _CONTROL) -> str:
    """For formats without quoting. By default, encodes what would end a field or start a comment."""
    return unsafe.sub(
        lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode(errors="surrogatepass")), text
    )


def all_percent_encoded(texts: Sequence[str]) -> Sequence[str]:
    """Quick where, as is usual, none needs it."""
    joined = "".join(texts)
    is_plain = joined.isprintable() and '"' not in joined and "#" not in joined
    return texts if is_plain else list(map(percent_encoded, texts))


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return number(float(value))
    if type(value) is int or value == "":
        return str(value)
    text = str(value)
    if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def open_text(path: Path, append: bool = False) -> TextIO:
    """UTF-8 with LF in any locale. A name taken from a file name may hold bytes that are not text."""
    return path.open("a" if append else "w", encoding="utf-8", errors="backslashreplace", newline="")


def append_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with open_text(path, append=True) as table:
        table.writelines("\t".join(map(cell, row)) + "\n" for row in rows)


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a whole table or nothing. None and NaN are empty cells."""
    with atomic_path(path) as temporary:
        append_rows(temporary, [header])
        append_rows(temporary, rows)
