"""Building a pool on targets. Each normal is compared with the others twice, as a case would be.

The first round shows the failed libraries, and everyone's own variants. The second, without those, shows how
far each target can be trusted.
"""

import logging
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

import numpy as np

from seqcna.model import Counts, InputError, ReadFilters, StatedSex
from seqcna.model.counts import UNKNOWN_GC
from seqcna.normalise.targets import verdict
from seqcna.normalise.targets.baseline import Others, TargetBaseline, fit_baseline, flat_counts, log_counts
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.pool import TargetPool
from seqcna.normalise.targets.reference import centre
from seqcna.normalise.targets.variants import FirstRound, filled
from seqcna.stats.targets.scatter import (
    NO_SCORE,
    SCORE_STEP,
    Tails,
    as_bytes,
    fit_tails,
    summed_squares,
)
from seqcna.support.numeric import thinned
from seqcna.support.progress import progress

logger = logging.getLogger(__name__)

MAX_CELLS = 400_000_000  # normals times bins: 1,500 exomes, which take 4 GB
TAIL_SCORES, TAIL_PEOPLE = 40_000, 30
UNKNOWN_TAILS = Tails(prior_normals=8, degrees=5)  # cautious beside those of real batches
MOST_LINK = 0.7


class TargetPoolBuilder:
    def __init__(
        self, layout: Layout, filters: ReadFilters | None, stated_sex: Callable[[str], StatedSex]
    ) -> None:
        self._layout, self._filters, self._stated_sex = layout, filters, stated_sex
        self._counts: dict[str, np.ndarray] = {}
        self._gc = layout.gc.copy()

    @property
    def samples(self) -> list[str]:
        return list(self._counts)

    def add(self, counts: Counts) -> None:
        if (len(self._counts) + 1) * self._gc.size > MAX_CELLS:
            raise InputError(f"normals times targets pass the limit of {MAX_CELLS:,}; give fewer normals")
        observed = flat_counts(counts, self._layout)
        verdict.require_reads(counts.sample, observed, self._layout)
        self._counts[counts.sample] = observed
        if (unknown := self._gc == UNKNOWN_GC).any() and counts.gc:
            self._gc[unknown] = self._layout.flattened(counts, counts.gc, UNKNOWN_GC)[unknown]

    def pool(self, without: Collection[str] = (), annotated: bool = False) -> TargetPool | None:
        """As `PoolBuilder.pool`, but that this kind always carries its GC content, and never a mask."""
        pool = self._whole.without(without)
        return pool if pool.samples else None

    @cached_property
    def _whole(self) -> TargetPool:
        people = sorted(self._counts)  # so that no order of the inputs matters
        while True:
            others, first = self._centred(people)
            for row, baseline in self._baselines(
                people, others._replace(logs=filled(others.logs)), "comparing normals"
            ):
                first.add(row, baseline)
            flaws = verdict.lopsided_normals(others.logs, self._layout) | first.flaws()
            if not flaws or len(flaws) == len(people):
                break
            for row, flaw in flaws.items():
                logger.warning("%s is left out of the normals: %s", people[row], flaw)
            people = [sample for row, sample in enumerate(people) if row not in flaws]
        variants, changes = first.take_out()
        for own in others.logs:  # as they are stored, so that a pool gives the same from its file
            own[:] = own.astype(np.float16)
        return self._second_round(people, others._replace(counting=first.counting), variants, changes)

    def _centred(self, people: list[str]) -> tuple[Others, FirstRound]:
        logs = np.empty((len(people), self._gc.size), np.float32)
        for own, sample in zip(logs, people, strict=True):
            own[:] = log_counts(self._counts[sample])
        reference, sexes = centre(logs, self._layout, [self._stated_sex(sample).sex for sample in people])
        is_known = np.isfinite(logs).view(np.uint8)
        others = Others(reference, np.nan_to_num(logs, copy=False), np.arange(len(people)), self._gc)
        return others, FirstRound(self._layout, others, is_known, sexes)

    def _baselines(
        self, people: list[str], others: Others, label: str
    ) -> Iterator[tuple[int, TargetBaseline | InputError]]:
        with progress(label, len(people)) as advance:
            for row, sample in enumerate(people if len(people) > 1 else ()):
                rest = others._replace(members=np.delete(others.members, row))
                try:
                    sex = self._stated_sex(sample)
                    yield row, fit_baseline(sample, self._counts[sample], self._layout, rest, sex)
                except InputError as error:
                    yield row, error
                advance(1)

    def _second_round(
        self, people: list[str], others: Others, variants: np.ndarray, changes: np.ndarray
    ) -> TargetPool:
        """`changes` are each person's own, in log depth; NaN where the person is not judged."""
        scores, shares = np.full(changes.shape, NO_SCORE, np.int8), np.zeros((len(people), len(people)))
        qualities = []
        for row, baseline in self._baselines(people, others, "pooling normals"):
            if not isinstance(baseline, InputError):
                own = baseline.scores(baseline.expected * np.exp(changes[row]))
                scores[row] = as_bytes(np.where(baseline.expected > 0, own, np.nan))
                shares[row] = baseline.shares
                qualities.append(verdict.Quality.of(baseline))
        links = np.sign(shares) * np.sqrt((shares * shares.T).clip(0, MOST_LINK**2))
        some = thinned(np.flatnonzero(self._layout.on_target), TAIL_SCORES // min(len(people), TAIL_PEOPLE))
        return TargetPool(
            people=tuple(people),
            genome=self._layout.genome,
            filters=self._filters,
            targets=self._layout.targets,
            reference=others.reference,
            gc=self._gc,
            logs=others.logs,
            scores=scores,
            links=links,
            variants=variants,
            tails=_tails(scores.take(some, axis=1), links),
            usual_trend=verdict.usual_trend(qualities),
        )


def _tails(scores: np.ndarray, links: np.ndarray) -> Tails:
    """Each of some normals in turn stands for a case."""
    if len(scores) < verdict.LEAST_NORMALS or (scores == NO_SCORE).all():
        return UNKNOWN_TAILS
    columns = []
    for row in thinned(np.arange(len(scores)), TAIL_PEOPLE):
        others = (np.arange(len(scores)) != row).astype(np.float32)
        sums = summed_squares(scores, others, np.array([row]), links)
        columns.append(np.array([scores[row] * SCORE_STEP, *sums])[:, scores[row] != NO_SCORE])
    return fit_tails(*np.concatenate(columns, axis=1))
