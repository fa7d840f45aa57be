"""A sample's skipped targets in a fifth of the memory of a list, since a run keeps those of all samples."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np

from seqcna.model.names import packed_names, unpacked_names
from seqcna.model.targets import SkippedTarget


class _Repeated:
    """A column of few distinct texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = list(dict.fromkeys(texts))
        numbers = {text: number for number, text in enumerate(self.texts)}
        self.codes = np.fromiter(map(numbers.__getitem__, texts), np.min_scalar_type(len(numbers)))

    def __getitem__(self, rows: slice) -> Iterator[str]:
        return map(self.texts.__getitem__, self.codes[rows].tolist())


class PackedSkipped(Sequence[SkippedTarget]):
    def __init__(self, rows: Sequence[SkippedTarget]) -> None:
        self._contigs = _Repeated([row.chrom for row in rows])
        self._spans = np.array([[row.start for row in rows], [row.end for row in rows]], np.int32)
        self._names = packed_names([row.name for row in rows])
        self._name_edges = np.append(0, np.flatnonzero(self._names == 0) + 1).astype(np.int32)
        self._reasons = _Repeated([row.reason for row in rows])

    def __len__(self) -> int:
        return self._spans.shape[1]

    def __iter__(self) -> Iterator[SkippedTarget]:
        return self._rows(0, len(self))

    @overload
    def __getitem__(self, index: int) -> SkippedTarget: ...
    @overload
    def __getitem__(self, index: slice) -> list[SkippedTarget]: ...
    def __getitem__(self, index: int | slice) -> SkippedTarget | list[SkippedTarget]:
        if isinstance(index, slice):
            return list(self)[index]
        first = range(len(self))[index]
        return next(self._rows(first, first + 1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} skipped targets>"

    def _rows(self, first: int, last: int) -> Iterator[SkippedTarget]:
        rows = slice(first, last)
        starts, ends = self._spans[:, rows].tolist()
        names = unpacked_names(self._names[self._name_edges[first] : self._name_edges[last]])
        return map(SkippedTarget, self._contigs[rows], starts, ends, names, self._reasons[rows])
