"""Samples kept in a scratch folder, so that a batch need not fit in memory."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from seqcna.model import Alleles


class Store:
    """Arrays by sample and name. Sample names never reach a file name.

    The files are bare bytes: `np.save` may miss a full disk, and `np.load` parses its header with `ast`,
    which Python 3.11 cannot do on two threads at once.
    """

    def __init__(self, scratch: Path, samples: tuple[str, ...]) -> None:
        scratch.mkdir(parents=True, exist_ok=True)
        self._folder = Path(tempfile.mkdtemp(prefix="alleles-", dir=scratch))
        self._numbers = {sample: number for number, sample in enumerate(samples)}
        self._fields: dict[str, tuple[list[str], dict[str, Any]]] = {}
        self._layouts: dict[Path, tuple[np.dtype, tuple[int, ...]]] = {}

    def _path(self, sample: str, name: str) -> Path:
        return self._folder / f"{self._numbers[sample]}.{name}"

    def put(self, sample: str, name: str, values: np.ndarray) -> None:
        path = self._path(sample, name)
        path.unlink(missing_ok=True)  # whoever has the old file mapped keeps it
        path.write_bytes(values.tobytes())
        self._layouts[path] = values.dtype, values.shape

    def get(self, sample: str, name: str) -> np.ndarray:
        """Mapped privately: only what is used is read, and writes stay with the caller."""
        path = self._path(sample, name)
        dtype, shape = self._layouts[path]
        return np.asarray(np.memmap(path, dtype, "c", shape=shape)) if all(shape) else np.empty(shape, dtype)

    def save(self, alleles: Alleles, unchanged_from: Alleles | None = None) -> None:
        fields = {name: getattr(alleles, name) for name in Alleles.__dataclass_fields__}
        arrays = [name for name, value in fields.items() if isinstance(value, np.ndarray)]
        for name in arrays:
            values = fields.pop(name)
            if unchanged_from is None or values is not getattr(unchanged_from, name):
                self.put(alleles.sample, name, values)
        self._fields[alleles.sample] = arrays, fields

    def load(self, sample: str) -> Alleles:
        arrays, fields = self._fields[sample]
        fields = {**fields, **{name: self.get(sample, name) for name in arrays}}
        return Alleles(**fields)
