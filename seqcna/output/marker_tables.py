"""Values per marker, as a table or as a track."""

from collections.abc import Mapping
from pathlib import Path
from string import ascii_letters, digits

import numpy as np

from seqcna.model import Markers
from seqcna.output.tables import cell, percent_encoded

_ROWS = 1 << 18  # written at a time
_PLAIN = (ascii_letters + digits + "_.:").encode()  # names of these alone need no quoting


def write_marker_table(path: Path, markers: Markers, columns: Mapping[str, np.ndarray]) -> None:
    """Gzipped, with the markers' 1-based positions. Floats have four decimals, and NaN is empty."""
    import deflate

    names = markers.names
    unusual = np.flatnonzero(np.char.strip(names, _PLAIN) != b"")
    if unusual.size:
        safe = np.array([cell(name.decode(errors="replace")).encode() for name in names[unusual].tolist()])
        names = names.astype(np.promote_types(names.dtype, safe.dtype))
        names[unusual] = safe
    with path.open("wb") as file:
        file.write(deflate.gzip_compress("\t".join(["name", "chrom", "position", *columns]).encode() + b"\n"))
        for chrom, rows in markers.rows.items():
            for first in range(rows.start, rows.stop, _ROWS):
                part = slice(first, min(first + _ROWS, rows.stop))
                values = (column[part] for column in columns.values())
                lines = _lines(names[part], cell(chrom), markers.positions[part] + 1, *values)
                file.write(deflate.gzip_compress(lines, 1))


def write_marker_track(path: Path, markers: Markers, values: np.ndarray) -> None:
    """A bedGraph of the finite values. Of markers at one base, the first stands for all."""
    with path.open("wb") as file:
        for chrom, rows in markers.rows.items():
            kept = rows.start + np.flatnonzero(np.isfinite(values[rows]))
            starts, first = np.unique(markers.positions[kept], return_index=True)
            if starts.size:
                file.write(_lines(percent_encoded(chrom), starts, starts + 1, values[kept[first]]))


def _lines(*columns: np.ndarray | str) -> memoryview:
    """Tab-separated lines. A string stands in every one."""
    import pyarrow as arrow
    from pyarrow import compute

    def text(column: np.ndarray | str) -> object:
        if isinstance(column, str):
            return column
        if column.dtype.kind == "f":
            return arrow.array(column.round(4) + 0, mask=np.isnan(column)).cast(arrow.string())
        return arrow.array(column).cast(arrow.string())

    joined = compute.binary_join_element_wise(*map(text, columns), "\t", null_handling="replace")
    lines = compute.binary_join_element_wise(joined, "", "\n")
    _, offsets, data = lines.buffers()
    return memoryview(data)[: np.frombuffer(offsets, np.int32)[len(lines)]]
