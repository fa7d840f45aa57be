"""What one file says about one sample, spilled to disk as it is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqcna.model.alleles import NO_CALL

NOT_AB = -2  # a call in other alleles, such as AG
_WHOLE_FIELDS = ("genotype", "phase")
_BAF_SLACK = 0.05  # some programs do not clip BAF
_NO_BAF = 2  # triPOD's and PennCNV's mark for an intensity-only probe


@dataclass
class Part:
    """Records of a marker's row and its values. The file is open only while it is written or read.

    Rows are those of the source's own roster; `renumbering` is a file that turns them into the batch's.
    `in_order` says that the rows were 0, 1, 2 and so on.
    """

    sample: str
    source: Path
    fields: tuple[str, ...]
    file: Path
    stated_markers: int | None = None
    renumbering: Path | None = None
    count: int = 0
    repeats: int = 0
    in_order: bool = True
    coded_ab: bool = True
    bafs: int = 0
    impossible_bafs: int = 0

    @property
    def _record(self) -> np.dtype:
        values = [(field, "i1" if field in _WHOLE_FIELDS else "f4") for field in self.fields]
        return np.dtype([("row", "i4"), *values])

    def append(self, rows: np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        records = np.empty(rows.size, self._record)
        records["row"] = rows
        with np.errstate(over="ignore"):
            for field in self.fields:
                records[field] = values[field]
        if "baf" in values:
            baf = values["baf"][values["baf"] != _NO_BAF]
            self.bafs += int(np.count_nonzero(np.isfinite(baf)))
            self.impossible_bafs += int(np.count_nonzero(np.abs(baf - 0.5) > 0.5 + _BAF_SLACK))
        if "genotype" in values:
            self.coded_ab &= NOT_AB not in values["genotype"]
        self.in_order &= np.array_equal(rows, np.arange(self.count, self.count + rows.size))
        self.count += rows.size
        with self.file.open("ab") as stream:
            stream.write(records.data)

    def finish(self) -> None:
        """Keep only the first record of a marker that has several."""
        if self.in_order or not self.count:
            return
        records = np.fromfile(self.file, self._record)
        self.repeats = self.count - int(np.count_nonzero(np.bincount(records["row"])))
        if self.repeats:
            records = records[np.sort(np.unique(records["row"], return_index=True)[1])]
            self.file.write_bytes(records.tobytes())
            self.count = records.size
            self.in_order = np.array_equal(records["row"], np.arange(self.count))

    def load(self, wanted: np.ndarray, total: int) -> dict[str, np.ndarray]:
        """The values at the `wanted` rows of a batch that has `total` markers."""
        records = np.fromfile(self.file, self._record)
        rows: np.ndarray | slice = slice(self.count) if self.in_order else records["row"]
        if self.renumbering:
            rows = np.fromfile(self.renumbering, np.int64)[rows]
        columns = {}
        for field in self.fields:
            if field == "genotype" and not self.coded_ab:
                continue
            column = np.full(total, NO_CALL if field in _WHOLE_FIELDS else np.nan, records.dtype[field])
            column[rows] = records[field]
            column = column[wanted]
            columns[field] = column
            if field == "baf":
                column[np.abs(column - 0.5) > 0.75] = np.nan
                np.clip(column, 0, 1, out=column)
            elif field not in _WHOLE_FIELDS:
                column[np.isinf(column)] = np.nan
        return columns
