"""What array files hold, before normalising."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seqcna.model import Markers


class Signals(NamedTuple):
    """One sample, in the markers' order. A column that its file lacks is None.

    `genotype` and `phase` are as in Alleles. The others are float32, NaN where missing.
    """

    genotype: np.ndarray | None = None
    baf: np.ndarray | None = None
    lrr: np.ndarray | None = None
    a: np.ndarray | None = None
    b: np.ndarray | None = None
    phase: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Batch:
    """`load` reads a sample from a scratch folder. `dropped` counts the markers left out, by reason."""

    markers: Markers
    samples: tuple[str, ...]
    load: Callable[[str], Signals] = field(repr=False)
    failures: Mapping[str, str] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
