"""Reference haplotypes at a cohort's markers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class ClusterFit(NamedTuple):
    """One fit of fastPHASE's model, as float32 with a row per site and a column per cluster."""

    b_frequency: np.ndarray  # in each cluster
    weights: np.ndarray  # where a jump lands
    jump: np.ndarray  # chance of a jump just before the site; 1 at a contig's first


@dataclass(frozen=True, eq=False)
class Panel:
    """A site is a marker that the panel has and that could be oriented; `rows` are theirs, increasing.

    `alleles` has a row per site: the haplotypes' alleles, 1 for B, packed by numpy.packbits.
    `centimorgans` never falls within a contig. `fits` may read or compute each fit when it is asked for.
    """

    rows: np.ndarray = field(repr=False)
    haplotypes: int
    alleles: np.ndarray = field(repr=False)
    centimorgans: np.ndarray = field(repr=False)
    fits: Sequence[ClusterFit] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if (
            self.alleles.shape != (self.rows.size, -(-self.haplotypes // 8))
            or len(self.centimorgans) != self.rows.size
        ):
            raise ValueError("a panel needs alleles and a genetic position for each site")

    def sites(self, markers: slice) -> slice:
        """The sites among a span of markers."""
        return slice(*np.searchsorted(self.rows, (markers.start, markers.stop)).tolist())
