"""Finding the normals' own losses and gains, and taking them out of their depths."""

from collections.abc import Iterator, Sequence

import numpy as np

from seqcna.model import InputError, Sex
from seqcna.normalise.depth.normals import MIN_LEVEL_CHANGE
from seqcna.normalise.targets import verdict
from seqcna.normalise.targets.baseline import Others, TargetBaseline, log_counts
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.levels import callable_precision, depths_of, find_levels
from seqcna.stats.depth.ends import MIN_RATIO
from seqcna.stats.targets.clusters import Clusters, Readings, find_clusters
from seqcna.stats.targets.medians import EMPTY_SHARE
from seqcna.stats.targets.scan import proposals
from seqcna.stats.targets.signal import TargetSignal

SIGHTED_PREVALENCE, SIGHTED_DEGREES = 0.01, 10.0  # generous, since the other normals then judge the site
# Of the variance beyond counting, the part that neighbouring targets share in real exomes; and its least.
SHARED_EXCESS, LEAST_SHARED = 0.5, 0.015**2
EXPLAINED_Z = 3
ERRATIC_REACH = 5  # bins
VOUCHING_TARGETS = 5  # so many do not move together unless their copies do
EMPTY_OF_READS = 15  # expected; with fewer, none at all may be chance


def filled(logs: np.ndarray) -> np.ndarray:
    """What the first round predicts from. A value that stands for no copy would outweigh all the others."""
    return np.where(logs < np.log(EMPTY_SHARE), np.float32(0), logs)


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
        self._sightings: list[tuple[float, int, np.ndarray]] = []

    def add(self, row: int, baseline: TargetBaseline | InputError) -> None:
        if isinstance(baseline, InputError):
            self._failures[row], self._normal[row] = str(baseline), 0
            return
        layout, observed, expected = self._layout, baseline.observed, baseline.expected
        self._qualities[row] = verdict.Quality.of(baseline)
        self._normal[row] *= np.rint(baseline.normal_shares * layout.genome.ploidy.autosomes).astype(np.uint8)
        self._residuals[row] = (log_counts(observed) - log_counts(expected)) * (self._normal[row] > 0)
        self._shares[row] = baseline.shares
        self._levels[row] = baseline.level
        self._trends[row] = baseline.trends[0]
        sexes = layout.normal_shares[self._sexes[row]], baseline.normal_shares, baseline.sex_factors
        self._sex_factors[row] = np.array([shares[layout.sexual] for shares in sexes])
        precision = callable_precision(baseline.variance)
        depths = depths_of(observed, expected, precision, layout)
        if missing := verdict.missing_parts(depths, layout):
            self._failures[row] = missing
        signal = baseline.signal(np.ones_like(expected), SIGHTED_DEGREES)._replace(expected=expected.copy())
        for (_, rows), levels in zip(layout.parts(), find_levels(depths), strict=True):
            for level in (each for each in levels if each.log_odds > 0):
                bins = rows.start + level.start + np.flatnonzero(precision[rows][level.start : level.end])
                if abs(level.ratio / level.background - 1) >= MIN_LEVEL_CHANGE:
                    self._sight(row, signal, bins, level.ratio / level.background)
                signal.expected[bins] *= max(level.ratio, MIN_RATIO) / level.background
            if (targets := rows.start + np.flatnonzero((precision[rows] > 0) & layout.on_target[rows])).size:
                for first, last, ratio in proposals(
                    signal.at(targets), layout.spans[targets], SIGHTED_PREVALENCE
                ):
                    self._sight(row, signal, targets[first:last].copy(), ratio)

    def _sight(self, row: int, signal: TargetSignal, bins: np.ndarray, ratio: float) -> None:
        self._sightings.append((float(signal.at(bins).log_ratios(np.array([ratio])).sum()), row, bins))

    @property
    def counting(self) -> float:
        return verdict.usual_trend(list(self._qualities.values())).counting

    def flaws(self) -> dict[int, str]:
        return verdict.flawed_normals(self._qualities) | self._failures

    def take_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Clean the log depths in place. Give `TargetPool.variants`, and what was taken from each person."""
        emptied = np.flatnonzero((self._logs < np.log(EMPTY_SHARE)).any(axis=0))
        self._residuals[:, emptied] -= self._shares @ (
            self._logs[:, emptied] - filled(self._logs[:, emptied])
        )
        self._rescale_sexes()
        changes = self._logs.copy()
        variants = np.concatenate([np.zeros((0, 4), np.int64), *self._variants()])
        changes -= self._logs
        changes[self._normal == 0] = np.nan
        return variants, changes

    def _rescale_sexes(self) -> None:
        """From the first guess at each sex to the decided one, at the person's own level."""
        sexual = self._layout.sexual
        turned = np.zeros((len(self._logs), self._layout.sexual.size), np.float32)
        for row, (guessed, decided, measured) in self._sex_factors.items():
            is_had = (guessed > 0) & (decided > 0)
            turned[row, is_had] = np.log(guessed[is_had] / decided[is_had])
            self._logs[row, sexual[is_had]] += np.log(guessed[is_had] / measured[is_had])
            self._logs[row, sexual[~is_had]] = 0
        self._residuals[:, sexual] -= self._shares @ turned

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
            whole = np.rint(found.changes).astype(np.int64)
            carriers = np.flatnonzero(whole)
            yield np.column_stack([np.tile((first, last), (carriers.size, 1)), carriers, whole[carriers]])

    def _sites(self) -> Iterator[tuple[np.ndarray, Clusters]]:
        """The clearest sighting comes first, and explains those that others have at the same place."""
        tried = set()
        for _, person, bins in sorted(self._sightings, key=lambda each: -each[0]):
            if (span := (int(bins[0]), int(bins[-1]) + 1)) in tried:
                continue
            normal = self._normal[:, bins].max(axis=1).astype(np.int64)
            expected = np.exp(self._reference[bins] + self._levels) * normal.clip(1)[:, None]
            expected /= self._layout.genome.ploidy.autosomes
            logs, wanted = self._logs[:, bins], expected.sum(axis=1)
            counts = np.exp(logs) * expected
            is_empty = (
                (normal > 0)
                & ((counts - 0.5).sum(axis=1) < EMPTY_SHARE * wanted)
                & (wanted >= EMPTY_OF_READS)
            )
            variances = (
                self._trends[:, :1] / np.where(is_empty[:, None], expected, counts) + self._trends[:, 1:]
            )
            weights = 1 / np.median(variances, axis=0)
            weights /= weights.sum()
            shared = SHARED_EXCESS * self._trends[:, 1] * (bins.size > 1) + LEAST_SHARED
            residuals, variance = self._residuals[:, bins] @ weights, variances @ weights**2 + shared
            if residuals[person] ** 2 < EXPLAINED_Z**2 * variance[person]:
                continue
            tried.add(span)
            site = Readings(logs @ weights, residuals, variance, self._shares, normal, is_empty, bins.size)
            if found := find_clusters(site):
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
        self._logs[:, bins] -= changes
        self._residuals[:, bins] += self._shares @ changes - changes
        self._normal[is_empty, bins] = 0
