"""A pool of normals on targets. It keeps each normal, since every case has its own mixture of them."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from seqcna.formats.archive import Archive, write_archive
from seqcna.formats.stored_targets import stored_targets, targets_arrays
from seqcna.model import Genome, ReadFilters, Region
from seqcna.model.targets import Targets
from seqcna.normalise.depth.pool import FORMAT_VERSION, Pool, Site
from seqcna.stats.spans import end_to_end
from seqcna.stats.targets.prior import event_rate
from seqcna.stats.targets.scatter import NO_SCORE, SCORE_STEP, Tails, Trend
from seqcna.support.files import StrPath

FIRST, LAST, PERSON, CHANGE = range(4)


@dataclass(frozen=True, eq=False, kw_only=True)
class TargetPool(Pool):
    """Arrays run along the flat bins of `targets`, and matrices have a row for each of `people`.

    reference: the usual log depth of two copies; NaN where no normal has it
    gc: percentages, or UNKNOWN_GC
    logs: log depths against the reference, as they would be without the person's own variants and sex
    scores: what the other normals did not predict, as bytes in SCORE_STEP of the usual SD at that depth
    links: the partial correlation between the scores of each two people
    variants: rows of (FIRST, LAST, PERSON, CHANGE): flat bins, a row, and the copies beyond the normal ones
    left_out: rows that count for nothing, since they are the case and its relatives
    """

    people: tuple[str, ...]
    genome: Genome
    filters: ReadFilters | None
    targets: Targets
    reference: np.ndarray = field(repr=False)
    gc: np.ndarray = field(repr=False)
    logs: np.ndarray = field(repr=False)
    scores: np.ndarray = field(repr=False)
    links: np.ndarray = field(repr=False)
    variants: np.ndarray = field(repr=False)
    tails: Tails
    usual_trend: Trend
    left_out: tuple[int, ...] = ()

    def without(self, samples: Collection[str]) -> "TargetPool":
        return replace(self, left_out=tuple(row for row, name in enumerate(self.people) if name in samples))

    @cached_property
    def members(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.people)), self.left_out)

    @cached_property
    def samples(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.people[row] for row in self.members)

    @property
    def has_scores(self) -> bool:
        """A single normal cannot be compared with anyone."""
        return len(self.members) > 1

    def scores_at(self, bins: np.ndarray) -> np.ndarray:
        """A row for each member, as `summed_squares` takes them; NaN where one has none."""
        left_out = np.array(self.left_out, int)
        own, others = self.scores[np.ix_(self.members, bins)], self.scores[np.ix_(left_out, bins)]
        lean = self.links[np.ix_(self.members, left_out)] @ (others * (others != NO_SCORE))
        return np.where(own == NO_SCORE, np.nan, (own + lean) * SCORE_STEP)

    @cached_property
    def site_table(self) -> np.ndarray:
        """Rows of (first, last, losses, gains), in order, for the members' variants."""
        rows = self.variants[np.isin(self.variants[:, PERSON], self.members)]
        keys, which = np.unique(rows[:, FIRST] << 32 | rows[:, LAST], return_inverse=True)
        counts = (np.bincount(which, sign * rows[:, CHANGE] > 0, keys.size) for sign in (-1, 1))
        return np.column_stack([keys >> 32, keys & 0xFFFFFFFF, *counts]).astype(np.int64)

    def event_rate(self, targets: int) -> float:
        private = np.count_nonzero(self.site_table[:, 2:].sum(axis=1) == 1)
        return event_rate(int(private), targets * len(self.members))

    @cached_property
    def _sites(self) -> dict[str, np.ndarray]:
        """By contig, with bases in place of bins."""
        found = {}
        for chrom, rows in end_to_end(self.targets.spans).items():
            own = self.site_table[slice(*np.searchsorted(self.site_table[:, 0], (rows.start, rows.stop)))]
            spans = self.targets.spans[chrom]
            found[chrom] = np.column_stack(
                [spans[own[:, 0] - rows.start, 0], spans[own[:, 1] - 1 - rows.start, 1], own[:, 2:]]
            )
        return found

    def covers(self, region: Region) -> bool:
        return self.genome.find(region.chrom) in self.targets.spans

    def sites(self, region: Region) -> list[Site]:
        if (rows := self._sites.get(self.genome.find(region.chrom) or "")) is None:
            return []
        near = rows[(rows[:, 0] < region.end) & (rows[:, 1] > region.start)]
        return [Site(start, end, losses, gains, True, False) for start, end, losses, gains in near.tolist()]

    def write(self, path: StrPath) -> None:
        metadata = {
            "samples": self.people,
            "lengths": dict(self.genome.lengths),
            "exact_lengths": self.genome.exact,
            "filters": self.filters and asdict(self.filters),
            "on_targets": True,
            "tails": self.tails,
            "usual_trend": self.usual_trend,
            "left_out": self.left_out,
        }
        arrays = {name: getattr(self, name) for name in ("reference", "gc", "scores", "links", "variants")}
        arrays["logs"] = self.logs.astype(np.float16)
        write_archive(
            path, "pool", FORMAT_VERSION, metadata, chain(arrays.items(), targets_arrays(self.targets))
        )


def stored_target_pool(archive: Archive) -> TargetPool:
    stored = archive.metadata
    return TargetPool(
        people=tuple(stored["samples"]),
        genome=Genome(stored["lengths"], stored["exact_lengths"]),
        filters=stored["filters"] and ReadFilters(**stored["filters"]),
        targets=replace(stored_targets(archive), label="the pool"),
        logs=archive["logs"].astype(np.float32),
        tails=Tails(*stored["tails"]),
        usual_trend=Trend(*stored["usual_trend"]),
        left_out=tuple(stored["left_out"]),
        **{name: archive[name].copy() for name in ("reference", "gc", "scores", "links", "variants")},
    )
