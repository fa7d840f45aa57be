"""Regular rows of a table, parsed by pyarrow to the values that `cells.convert` would give."""

import re
from math import nan
from typing import Any

import numpy as np

from seqcna.formats.cells import MAX_NAME_BYTES, MISSING, Columns, Kind, Labels, is_filled, split

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "<u8")


def parse_regular(text: str, delimiter: str, columns: Columns, width: int | None) -> dict[int, Any] | None:
    """None for anything irregular, which `text.parse` then reads cell by cell, or explains."""
    table = _arrow_table(text, delimiter, columns, width)
    if table is None or not table.num_rows:
        return None
    if '"' in text and table.num_rows != sum(map(is_filled, text.split("\n"))):
        return None  # a stray quote has swallowed lines
    parsed = {column: _from_arrow(table[str(column)].chunk(0), kind) for column, kind in columns.items()}
    if any(values is None for values in parsed.values()):
        return None
    # A row of empty cells is no row. A column without gaps spares the search for one.
    gapless = any(
        kind == "whole" or (kind == "name" and b"" not in parsed[column]) for column, kind in columns.items()
    )
    return parsed if gapless or not re.search(r"\n[ \t,;]+\n", f"\n{text}\n") else None


def _arrow_table(text: str, delimiter: str, columns: Columns, width: int | None) -> Any:
    """The columns as a pyarrow table, or None if the rows differ in length or a cell does not fit."""
    import pyarrow as arrow
    from pyarrow import csv as arrow_csv

    first = re.search(r".+", text)
    count = len(split(first[0] if first else "", delimiter))
    padded = delimiter == " " and any(blank in f"\n{text}\n" for blank in ("\t", "  ", " \n", "\n "))
    if count <= max(columns) or padded:
        return None
    # Cells with the other mark do not fit, so the choice of the decimal mark can cost only time.
    start = text[:10_000]
    commas = delimiter != "," and "amount" not in columns.values() and start.count(",") > start.count(".")
    types = {
        "label": arrow.dictionary(arrow.int32(), arrow.string()),
        "name": arrow.string(),
        "whole": arrow.int64(),
        "position": arrow.int64() if commas else arrow.float64(),  # 38,000 must not become 38
    }
    typed = {str(column): types.get(kind, arrow.float64()) for column, kind in columns.items()}
    typed |= {str(column): arrow.null() for column in range(width or count, count)}  # empty cells may follow
    data, names = text.encode(), [str(column) for column in range(count)]
    try:
        return arrow_csv.read_csv(
            arrow.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(
                column_types=typed,
                include_columns=list(typed),
                null_values=MISSING,
                decimal_point="," if commas else ".",
            ),
        ).combine_chunks()
    except arrow.ArrowInvalid:
        return None


def _from_arrow(array: Any, kind: Kind) -> Any:
    """A column's values, or None if one does not fit. pyarrow's own `to_numpy` would import pandas."""
    if kind == "name":
        return _names_from_arrow(array)
    validity, data = array.buffers()[:2]
    if kind == "label":
        names = Labels.of([name.strip() for name in array.dictionary.to_pylist()])
        return Labels(names.names, names.codes[np.frombuffer(data, np.int32, len(array))])
    values = np.frombuffer(data, np.int64 if array.type == "int64" else np.float64, len(array))
    if array.null_count:
        if kind == "whole":
            return None
        present = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(array), bitorder="little")
        values = np.where(present, values, nan)
    if kind != "position":
        return values
    values = np.fmax(values, 0)
    return values.astype(np.int64) if values.max() <= 2**53 and (np.rint(values) == values).all() else None


def _names_from_arrow(array: Any) -> np.ndarray | None:
    """Fixed-width bytes, gathered eight at a time from pyarrow's packed strings."""
    _, edges, characters = array.buffers()
    offsets = np.frombuffer(edges, np.int32, len(array) + 1).astype(np.intp)
    starts, lengths = offsets[:-1], np.diff(offsets)
    if not 0 < lengths.max() <= MAX_NAME_BYTES:
        return None
    packed = characters.to_pybytes()[: offsets[-1]] + bytes(MAX_NAME_BYTES + 8)
    windows = np.ndarray(len(packed) - 7, "<u8", packed, strides=(1,))
    words = np.empty((len(array), (lengths.max() + 7) // 8), "<u8")
    for word in range(words.shape[1]):
        words[:, word] = windows[starts + 8 * word] & _LOW_BYTES.take(lengths - 8 * word, mode="clip")
    names = words.view(f"S{8 * words.shape[1]}")[:, 0]
    return np.char.strip(names) if b" " in packed or b"\t" in packed else names
