"""How often unrelated people carry a call."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from seqcna.model import Region
from seqcna.model.genotypes import UNKNOWN, Genotypes
from seqcna.normalise.depth.polymorphisms import SAME_SITE
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.measurement import by_contig


class Call(NamedTuple):
    sample: str
    region: Region
    type: str


class Carriers:
    """Of a cohort's `unrelated` samples, less the relatives of the one who asks."""

    def __init__(
        self,
        genotypes: Genotypes,
        calls: Iterable[Call],
        unrelated: Collection[str],
        relatives: Mapping[str, set[str]],
    ) -> None:
        self._genotypes, self._relatives, self._changes = genotypes, relatives, genotypes.changes
        self._sites = by_contig(genotypes.sites, genotypes.genome)
        self._columns = {name: index for index, name in enumerate(genotypes.samples)}
        self._is_unrelated = np.array([name in unrelated for name in genotypes.samples])
        rows = defaultdict(list)
        for sample, (chrom, start, end), kind in (call for call in calls if call.sample in self._columns):
            rows[self._contig(chrom), kind].append((start, end, self._columns[sample]))
        self._calls = {key: np.array(own) for key, own in rows.items()}

    def count(self, call: Call) -> tuple[int, int]:
        """The carriers, and all who could be judged."""
        if call.sample not in self._columns:
            return 0, 0
        counted = self._is_unrelated.copy()
        counted[[self._columns[name] for name in self._relatives[call.sample]]] = False
        carries = np.zeros(counted.size, bool)
        if (site := self._site(call.region)) is not None:
            carries = self._changes[site] < 0 if call.type == "loss" else self._changes[site] > 0
            counted &= self._genotypes.normal_copies[site] > 0
        if site is not None and carries[self._columns[call.sample]]:
            counted &= self._genotypes.copies[site] != UNKNOWN
        else:  # whole copies do not show this call, which may be a mosaic, so the others' calls must
            rows = self._calls[self._contig(call.region.chrom), call.type]
            carries[rows[_shared(rows[:, :2], call.region) > 0, 2]] = True
        return int(np.count_nonzero(carries & counted)), int(np.count_nonzero(counted))

    def _contig(self, chrom: str) -> str:
        return self._genotypes.genome.find(chrom) or chrom

    def _site(self, region: Region) -> int | None:
        """The one that fits best."""
        if (own := self._sites.get(self._contig(region.chrom))) is None:
            return None
        indices, spans = own
        fits = _shared(spans, region) / np.diff(spans).ravel().clip(region.end - region.start)
        return int(indices[fits.argmax()]) if fits.any() else None


def _shared(spans: np.ndarray, region: Region) -> np.ndarray:
    """The bases of the region in each span; 0 for one that covers under half of it."""
    shared = np.diff(spans.clip(region.start, region.end)).ravel()
    return shared * (shared >= SAME_SITE * (region.end - region.start))


class Frequency(NamedTuple):
    carriers: int
    people: int

    @property
    def share(self) -> float:
        return self.carriers / self.people if self.people else math.nan


def frequency(call: Call, pool: Pool | None, cohort: Carriers | None) -> Frequency:
    """Of nobody for a call that is no loss or gain, and where nobody else can be judged."""
    if call.type not in ("loss", "gain"):
        return Frequency(0, 0)
    carriers, people = cohort.count(call) if cohort else (0, 0)
    if pool is not None and pool.covers(call.region):
        carriers += pool.carriers(call.region, call.type)
        people += len(pool.samples)
    return Frequency(carriers, people)
