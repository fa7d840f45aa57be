"""Everyone's whole copy number at shared sites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seqcna.model.genome import Genome

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = -1  # in place of a copy number
MAX_CNV_SITES = 1_000_000


class CnvSite(NamedTuple):
    """`precise` says that junction reads fixed its ends."""

    chrom: str
    start: int
    end: int
    name: str = ""
    precise: bool = False

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def label(self) -> str:
        return self.name or f"{self.chrom}_{self.start + 1}_{self.end}"


class Pair(NamedTuple):
    """Two samples of one person, or of close relatives. `opposite` is their share of opposite homozygotes."""

    first: str
    second: str
    kinship: float
    opposite: float
    markers: int
    relationship: str


@dataclass(frozen=True, eq=False)
class Genotypes:
    """The arrays have a row for each site and a column for each sample.

    `copies` are UNKNOWN, and `quality` is NaN, where the signal does not tell. `checks` has columns of
    figures for each site.
    """

    genome: Genome = field(repr=False)
    sites: Sequence[CnvSite] = field(repr=False)
    samples: Sequence[str]
    copies: np.ndarray = field(repr=False)
    quality: np.ndarray = field(repr=False)
    normal_copies: np.ndarray = field(repr=False)
    checks: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def changes(self) -> np.ndarray:
        """Copies beyond the normal ones; 0 where they are unknown."""
        return np.where(self.copies == UNKNOWN, 0, self.copies - self.normal_copies)

    @cached_property
    def alleles(self) -> tuple[list[str], np.ndarray]:
        """Each site's DEL, DUP or CNV; and flags for the samples whose copies there come from other alleles.

        Those have a change at a site twice as long around it, as in a trisomy.
        """
        changes, others = self.changes, np.zeros(self.copies.shape, bool)
        kinds = _kinds(changes, self.normal_copies)
        mixed = np.flatnonzero((kinds == "CNV") & changes.any(axis=1))
        if mixed.size:
            chroms, starts, ends = map(np.array, zip(*(site[:3] for site in self.sites), strict=True))
            for row in mixed.tolist():
                site = self.sites[row]
                covers = np.minimum(ends, site.end) - np.maximum(starts, site.start) >= site.length / 2
                around = np.flatnonzero(covers & (ends - starts >= 2 * site.length))
                others[row] = changes[around[chroms[around] == site.chrom]].any(axis=0)
            kinds[mixed] = _kinds(changes[mixed] * ~others[mixed], self.normal_copies[mixed])
        return kinds.tolist(), others

    def at(self, rows: Sequence[int] | np.ndarray) -> "Genotypes":
        """The given sites alone."""
        rows = np.asarray(rows, np.intp)
        return replace(
            self,
            sites=[self.sites[row] for row in rows.tolist()],
            copies=self.copies[rows],
            quality=self.quality[rows],
            normal_copies=self.normal_copies[rows],
            checks={name: values[rows] for name, values in self.checks.items()},
        )

    def of(self, samples: Sequence[str]) -> "Genotypes":
        """The given samples alone."""
        column = {name: index for index, name in enumerate(self.samples)}
        chosen = [column[name] for name in samples]
        copies, quality, normal = (
            each[:, chosen] for each in (self.copies, self.quality, self.normal_copies)
        )
        return replace(self, samples=samples, copies=copies, quality=quality, normal_copies=normal)

    def to_frame(self) -> "pd.DataFrame":
        """The rows of genotypes.tsv."""
        import pandas as pd

        places = [(*site[:3], site.label) for site in self.sites]
        table = pd.DataFrame(places * len(self.samples), columns=["chrom", "start", "end", "name"])
        table.insert(0, "sample", np.repeat(np.array(self.samples, object), len(places)))
        copies = pd.Series(self.copies.T.ravel(), dtype="Int64")
        return table.assign(copy_number=copies.mask(copies == UNKNOWN), quality=self.quality.T.ravel())


def _kinds(changes: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """A site has one other allele if all who differ lost, or gained at most one copy per normal one."""
    loses, gains = (changes < 0).any(axis=1), (changes > 0).any(axis=1)
    is_simple = (changes <= normal).all(axis=1)
    return np.select([loses & ~gains, gains & ~loses & is_simple], ["DEL", "DUP"], "CNV")
