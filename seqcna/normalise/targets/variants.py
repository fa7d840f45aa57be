"""Finding the normals' own losses and gains, and taking them out of their depths."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from seqcna.model import InputError, Sex
from seqcna.normalise.depth.normals import MIN_LEVEL_CHANGE
from seqcna.normalise.targets import verdict
from seqcna.normalise.targets.baseline import Others, TargetBaseline, log_counts
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.levels import callable_precision, depths_of, find_levels
from seqcna.normalise.targets.reference import EMPTY_SHARE
from seqcna.stats.depth.ends import MIN_RATIO
from seqcna.stats.targets.clusters import Clusters, whole_copies
from seqcna.stats.targets.scan import proposals
from seqcna.support.numeric import quotient

SIGHTED_PREVALENCE, SIGHTED_DEGREES = 0.01, 10.0  # generous, since the other normals then judge the site
SHARED_VARIANCE = 0.03**2  # of a mean log depth, however many targets it has
EXPLAINED_Z = 3
ERRATIC_REACH = 5  # bins
VOUCHING_TARGETS = 5  # so many do not move together unless their copies do
EMPTY_OF_READS = 15  # expected; with fewer, none at all may be chance


class FirstRound:
    """Gathers each normal's comparison with the others. Its matrices are of people by flat bins."""

    def __init__(self, layout: Layout, others: Others, is_known: np.ndarray, sexes: Sequence[Sex]) -> None:
        """The logs of `others` were scaled for a first guess at the `sexes`."""
        count = len(others.logs)
        self._layout, self._logs, self._reference = layout, others.logs, others.reference
        self._sexes = sexes
        self._normal = is_known  # becomes the normal copies; 0 where the person is not judged
        self._residuals, self._shares = np.zeros_like(others.logs), np.zeros((count, count))
        self._levels, self._trends = np.zeros((count, 1)), np.ones((count, 2))
        self._qualities: dict[int, verdict.Quality] = {}
        self._failures: dict[int, str] = {}
        self._sex_factors: dict[int, np.ndarray] = {}
        self._long_changes: list[tuple[int, slice, float]] = []
        self._sightings: list[tuple[float, int, np.ndarray]] = []

    def add(self, row: int, baseline: TargetBaseline | InputError) -> None:
        if isinstance(baseline, InputError):
            self._failures[row], self._normal[row] = str(baseline), 0
            return
        layout, observed, expected = self._layout, baseline.observed, baseline.expected
        self._qualities[row] = verdict.Quality.of(baseline)
        self._normal[row] *= np.rint(baseline.sex_factors * layout.genome.ploidy.autosomes).astype(np.uint8)
        self._residuals[row] = (log_counts(observed) - log_counts(expected)) * (self._normal[row] > 0)
        self._shares[row], self._levels[row], self._trends[row] = (
            baseline.shares,
            baseline.level,
            baseline.trends[0],
        )
        assumed = layout.normal_shares[self._sexes[row]]
        self._sex_factors[row] = quotient(baseline.sex_factors[layout.sexual], assumed[layout.sexual])
        precision = callable_precision(baseline.variance)
        depths = depths_of(observed, expected, precision, layout)
        if missing := verdict.missing_parts(depths, layout):
            self._failures[row] = missing
        signal = baseline.signal(np.ones_like(expected), SIGHTED_DEGREES)._replace(expected=expected.copy())
        for (_, rows), levels in zip(layout.parts(), find_levels(depths), strict=True):
            for level in (each for each in levels if each.log_odds > 0 and each.background == 1):
                bins, change = (
                    slice(rows.start + level.start, rows.start + level.end),
                    math.log(max(level.ratio, MIN_RATIO)),
                )
                # Another normal's change shows here in reverse, but not in this one's own depth.
                if abs(change) >= MIN_LEVEL_CHANGE and np.median(self._logs[row, bins]) / change > 0.5:
                    self._long_changes.append((row, bins, change))
                signal.expected[bins] *= math.exp(change)
            if (targets := rows.start + np.flatnonzero((precision[rows] > 0) & layout.on_target[rows])).size:
                for first, last, ratio in proposals(
                    signal.at(targets), layout.spans[targets], SIGHTED_PREVALENCE
                ):
                    evidence = signal.at(targets[first:last]).log_ratios(np.array([ratio])).sum()
                    self._sightings.append((float(evidence), row, targets[first:last].copy()))

    @property
    def counting(self) -> float:
        return verdict.usual_trend(list(self._qualities.values())).counting

    def flaws(self) -> dict[int, str]:
        return verdict.flawed_normals(self._qualities) | self._failures

    def take_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Clean the log depths in place. Give `TargetPool.variants`, and what was taken from each person."""
        for row, factors in self._sex_factors.items():
            sexual = self._layout.sexual
            self._logs[row, sexual] = np.where(
                factors > 0, self._logs[row, sexual] - np.log(factors.clip(1e-3)), 0
            )
        changes = self._logs.copy()
        for row, bins, change in self._long_changes:
            own = np.zeros((len(changes), 1), np.float32)
            own[row] = change
            self._subtract(bins, own * (self._normal[:, bins] > 0))
        variants = np.concatenate([np.zeros((0, 4), np.int64), *self._variants()])
        changes -= self._logs
        changes[self._normal == 0] = np.nan
        return variants, changes

    def _subtract(self, bins: slice, changes: np.ndarray) -> None:
        self._logs[:, bins] -= changes
        self._residuals[:, bins] += self._shares @ changes - changes

    def _variants(self) -> Iterator[np.ndarray]:
        """Erratic targets are judged in nobody. Short, common variants beside them have the same cause."""
        sites, is_erratic = list(self._sites()), np.zeros(self._logs.shape[1], bool)
        for bins, found in sites:
            is_erratic[bins] |= bins.size < VOUCHING_TARGETS and found.is_common and found.is_odd
        for bins, found in sites:
            first, last = int(bins[0]), int(bins[-1]) + 1
            is_near = is_erratic[max(first - ERRATIC_REACH, 0) : last + ERRATIC_REACH].any()
            if bins.size < VOUCHING_TARGETS and found.is_common and is_near:
                self._normal[:, bins] = 0
                continue
            carriers = np.flatnonzero(found.changes)
            yield np.column_stack(
                [np.tile((first, last), (carriers.size, 1)), carriers, found.changes[carriers]]
            )

    def _sites(self) -> Iterator[tuple[np.ndarray, Clusters]]:
        """The clearest sighting comes first, and explains those that others have at the same place."""
        tried = set()
        for _, person, bins in sorted(self._sightings, key=lambda each: -each[0]):
            if (span := (int(bins[0]), int(bins[-1]) + 1)) in tried:
                continue
            normal = self._normal[:, bins].max(axis=1).astype(np.int64)
            expected = np.exp(self._reference[bins] + self._levels) * normal.clip(1)[:, None]
            expected /= self._layout.genome.ploidy.autosomes
            variances = self._trends[:, :1] / expected + self._trends[:, 1:]
            weights = 1 / variances.mean(axis=0)
            weights /= weights.sum()
            residuals, variance = self._residuals[:, bins] @ weights, variances @ weights**2 + SHARED_VARIANCE
            if residuals[person] ** 2 < EXPLAINED_Z**2 * variance[person]:
                continue
            tried.add(span)
            logs, wanted = self._logs[:, bins], expected.sum(axis=1)
            reads = (np.exp(logs) * expected - 0.5).sum(axis=1)
            is_empty = (normal > 0) & (reads < EMPTY_SHARE * wanted) & (wanted >= EMPTY_OF_READS)
            if found := whole_copies(logs @ weights, residuals, variance, self._shares, normal, is_empty):
                self._divide(slice(*span), normal + found.changes, normal)
                yield bins, found

    def _divide(self, bins: slice, copies: np.ndarray, normal: np.ndarray) -> None:
        """Someone without a copy takes the others' mean, and is no longer judged there."""
        logs, has_copy, is_empty = self._logs[:, bins], copies > 0, (copies == 0) & (normal > 0)
        changes = np.zeros_like(logs)
        changes[has_copy] = np.log(copies[has_copy] / normal[has_copy])[:, None] * (
            self._normal[has_copy, bins] > 0
        )
        changes[is_empty] = logs[is_empty] - (logs - changes)[has_copy].mean(axis=0)
        self._subtract(bins, changes)
        self._normal[is_empty, bins] = 0
