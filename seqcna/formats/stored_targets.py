"""Targets as arrays of a stored file, for counts and pools."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from seqcna.model.targets import Targets

_PARTS = tuple(f"targets/{part}" for part in ("contigs", "sizes", "steps", "is_target", "names"))
_SEPARATOR = "\0"  # which no text file holds


def targets_arrays(targets: Targets) -> Iterator[tuple[str, np.ndarray]]:
    """All the names start with `targets/`. Positions are stored as differences, which deflate better."""
    contigs = list(targets.spans)
    arrays = (
        np.frombuffer(_SEPARATOR.join(contigs).encode(), np.uint8),
        np.array([len(targets.spans[name]) for name in contigs], "<i4"),
        np.diff(np.concatenate([targets.spans[name].ravel() for name in contigs]), prepend=0).astype("<i4"),
        np.concatenate([targets.is_target[name] for name in contigs], dtype=bool),
        np.frombuffer(_SEPARATOR.join(chain(*(targets.names[name] for name in contigs))).encode(), np.uint8),
    )
    return zip(_PARTS, arrays, strict=True)


def stored_targets(archive: Mapping[str, np.ndarray], label: str = "the stored targets") -> Targets:
    """The targets that `targets_arrays` gave. The files of a batch share one copy in memory."""
    return replace(_decoded(*(archive[name].tobytes() for name in _PARTS)), label=label)


@lru_cache(2)
def _decoded(contigs: bytes, sizes: bytes, steps: bytes, is_target: bytes, names: bytes) -> Targets:
    edges = [0, *np.cumsum(np.frombuffer(sizes, "<i4")).tolist()]
    parts = dict(zip(contigs.decode().split(_SEPARATOR), pairwise(edges), strict=True))
    spans = np.cumsum(np.frombuffer(steps, "<i4"), dtype=np.int64).reshape(-1, 2)
    flags, labels = np.frombuffer(is_target, bool).copy(), names.decode().split(_SEPARATOR)
    return Targets(
        {name: spans[first:last] for name, (first, last) in parts.items()},
        {name: flags[first:last] for name, (first, last) in parts.items()},
        {name: labels[first:last] for name, (first, last) in parts.items()},
    )
