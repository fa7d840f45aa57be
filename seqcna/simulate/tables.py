"""Rows as the text of a table."""

from collections.abc import Iterable


def tab_separated(rows: Iterable[Iterable[object]]) -> str:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)
