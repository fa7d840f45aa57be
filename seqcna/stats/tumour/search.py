"""The purities and ploidies that explain a tumour's pieces: a coarse grid, and a climb from each peak."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from seqcna.model.tumour import PLOIDY_BOUNDS, PURITY_BOUNDS, Fit, Landscape
from seqcna.stats.tumour.likelihood import Mixture, log_likelihoods
from seqcna.stats.tumour.measures import Measures
from seqcna.stats.tumour.states import LOOSE_FRACTION, SHARED, States, log_prior_of_kinds, states_of

PURITIES = np.r_[np.geomspace(0.02, 0.4, 32)[:-1], np.linspace(0.4, 1, 21)]
PLOIDIES = np.arange(12, 61) / 10
GRID_BLUR, CLIMB_BLUR = 0.06, 0.02  # copies; the first is about half a step of the grid
GRID_PIECES, MOST_PIECES = 50, 200  # the longest
PEAKS, PEAK_REACH, FIT_REACH = 8, 40, 25  # those that are further below the best, in log odds, are dropped
FRACTIONS, SLACKS = np.linspace(0.15, 0.495, 24), (1.0, 2.0, 4.0)
NULL_NOISES = np.linspace(-0.3, 0.3, 13)
LONG_PIECE, LONG_SHARE = 3e6, 0.02  # bases, or of a small genome; longer than healthy people's own variants
MOST_RUN_MISFIT = 8  # chi-square: odds of 50 to 1
SLACK_COST = 2  # log odds against each doubling
SCALE_SD, BEND_SD, NOISE_SD = 0.15, 0.1, 0.1  # priors of the log of Mixture.scale, and of its bend and noise
HALF_WEIGHT = 1 / 700  # of the genome. Short pieces are often artefacts, or the person's own variants
PLOIDY_REACH = 0.1  # a stated ploidy may be off by this share
MOST_FITS = 5
# Depth fits rivals that differ by whole copies equally well, so only the prior ranks them. It takes pieces
# as independent, which they are not. This divisor of the log odds is assumed.
DEPTH_TEMPER = 3
SAME_PURITY, SAME_PLOIDY = 0.03, 0.2  # fits within these are one


class Point(NamedTuple):
    """A Mixture, with the ploidy in place of the level."""

    purity: float
    ploidy: float
    scale: float
    bend: float = 0.0
    fraction: float = LOOSE_FRACTION
    noise: float = 0.0
    slack: float = 1.0
    blur: float = 0.0


class Peak(NamedTuple):
    """`kind` indexes the likeliest of KINDS."""

    log_odds: float
    ploidy: float
    mixture: Mixture
    kind: int
    probability: float = 1.0

    @property
    def fit(self) -> Fit:
        return Fit(self.mixture.purity, self.ploidy, self.probability)


@cache
def _states(with_shared: bool) -> States:
    """For speed, without the subclones that differ in both haplotypes."""
    states = states_of(2)
    states = states.at(states.major_step * states.minor_step == 0)
    if with_shared:
        return states
    # Each loose state follows its shared twin, and stands in for it.
    loose = states.priors + np.roll(states.priors * (states.subclone == SHARED), 1, axis=1)
    return states._replace(priors=loose).at(states.subclone != SHARED)


@dataclass(frozen=True, eq=False)
class Search:
    """`measures` are those of all autosomal pieces, the longest first."""

    measures: Measures
    scale: float
    purities: tuple[float, float] = PURITY_BOUNDS
    ploidies: tuple[float, float] = PLOIDY_BOUNDS

    @classmethod
    def of(cls, measures: Measures, scale: float) -> "Search":
        """Long runs of homozygosity come together in a person, so they are no proof of a pure tumour."""
        caps = measures.most_misfit
        measures = measures._replace(
            most_misfit=np.where(np.isinf(caps), caps, np.minimum(caps, MOST_RUN_MISFIT))
        )
        return cls(measures.at(np.argsort(-measures.length, kind="stable")), scale)

    @property
    def has_alleles(self) -> bool:
        return bool(np.isfinite(self.measures.root_variance).any())

    def mixtures(self, points: Sequence[Point]) -> np.ndarray:
        """The mean signal of the genome is that of the mean copies, which sets the level."""
        table = np.array(points)
        purity, ploidy, scale = table[:, :3].T
        mean = (
            np.exp2(self.measures.log2 / scale[:, None]) @ self.measures.length / self.measures.length.sum()
        )
        table[:, 1] = scale * np.log2(2 * mean / (2 * (1 - purity) + purity * ploidy))
        return table

    def by_kind(self, points: Sequence[Point], pieces: int, with_shared: bool) -> np.ndarray:
        """Log posterior densities, as points by kinds of tumour."""
        used = self.measures.at(slice(pieces))
        weights = 1 / (1 + (HALF_WEIGHT * self.measures.length.sum() / used.length) ** 2)
        logs = log_likelihoods(self.mixtures(points), used, weights, _states(with_shared), self.scale < 1)
        _, ploidy, scale, bend, _, noise, slack, _ = np.array(points).T
        misfit = (
            (np.log(scale / self.scale) / SCALE_SD) ** 2 + (bend / BEND_SD) ** 2 + (noise / NOISE_SD) ** 2
        )
        independent = used.length.sum() ** 2 / (used.length @ used.length)
        return (
            logs
            + log_prior_of_kinds(ploidy, independent)
            - (misfit / 2 + SLACK_COST * np.log2(slack))[:, None]
        )

    def log_odds(
        self, points: Sequence[Point], pieces: int = MOST_PIECES, with_shared: bool = True
    ) -> np.ndarray:
        return np.logaddexp.reduce(self.by_kind(points, pieces, with_shared), axis=1)

    def best(self, points: Iterable[Point]) -> Point:
        listed = list(points)
        return listed[int(self.log_odds(listed).argmax())]

    def climbed(self, start: Point, with_shared: bool, reach: float) -> tuple[float, Point]:
        """The peak near a point. `reach` scales the first steps."""
        from scipy.optimize import minimize

        steps = {
            "ploidy": 0.05,
            "purity": 0.04 * start.purity * (self.purities[0] < self.purities[1]),
            "scale": 0.03 * (self.scale < 1),
            "bend": -0.05 * (self.scale < 1),
            "noise": 0.05 * self.has_alleles,
        }
        steps = {name: step for name, step in steps.items() if step}
        pieces = MOST_PIECES if with_shared else 2 * GRID_PIECES

        def point(moves: np.ndarray) -> Point:
            own = {
                name: getattr(start, name) + steps[name] * move
                for name, move in zip(steps, moves, strict=True)
            }
            moved = start._replace(**own)
            return moved._replace(
                purity=min(max(moved.purity, self.purities[0]), self.purities[1]),
                ploidy=min(max(moved.ploidy, self.ploidies[0]), self.ploidies[1]),
                scale=max(moved.scale, 0.1),
            )

        simplex = np.vstack([np.zeros(len(steps)), -reach * np.eye(len(steps))])
        found = minimize(
            lambda moves: -self.log_odds([point(moves)], pieces, with_shared)[0],
            simplex[0],
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 0.2 * reach, "fatol": 0.2, "maxfev": 150},
        )
        return -float(found.fun), point(found.x)

    def peak(self, point: Point) -> Peak:
        """With the subclone and the slack that suit it."""
        point = self.best(point._replace(slack=slack, blur=0.0) for slack in SLACKS)
        point = self.best(point._replace(fraction=fraction) for fraction in FRACTIONS)
        point = self.climbed(point, True, 0.4)[1]
        point = self.best(point._replace(slack=slack) for slack in SLACKS)
        points = [point._replace(fraction=fraction) for fraction in FRACTIONS]
        logs = self.by_kind(points, MOST_PIECES, True) - np.log(len(points))
        best, kind = np.unravel_index(logs.argmax(), logs.shape)
        mixture = Mixture(*self.mixtures(points)[best].tolist())
        return Peak(float(np.logaddexp.reduce(logs, axis=None)), float(point.ploidy), mixture, int(kind))

    def on_grid(self, purities: np.ndarray, ploidies: np.ndarray) -> tuple[np.ndarray, list[Point]]:
        """Log odds as purities by ploidies, and their points in a row."""
        slack = 2.0 if self.scale < 1 else 1.0
        points = [
            Point(purity, ploidy, self.scale, slack=slack, blur=GRID_BLUR)
            for purity in purities
            for ploidy in ploidies
        ]
        return self.log_odds(points, GRID_PIECES, False).reshape(purities.size, -1), points

    def ranked(self, points: Iterable[Point]) -> list[Peak]:
        """The peaks that some points lead to, the best first."""
        climbs = [self.climbed(point._replace(blur=CLIMB_BLUR), False, 1) for point in points]
        climbs.sort(reverse=True)
        starts = [point for height, point in climbs if height > climbs[0][0] - FIT_REACH]
        peaks = sorted(
            (self.peak(starts[at]) for at in _distinct([(point.purity, point.ploidy) for point in starts])),
            reverse=True,
        )
        peaks = [
            peaks[at] for at in _distinct([(peak.mixture.purity, peak.ploidy) for peak in peaks])[:MOST_FITS]
        ]
        temper = 1 if self.has_alleles else DEPTH_TEMPER
        odds = np.exp([(peak.log_odds - peaks[0].log_odds) / temper for peak in peaks])
        return [
            peak._replace(probability=float(own / odds.sum())) for peak, own in zip(peaks, odds, strict=True)
        ]

    def free_peaks(self, hint: float | None) -> tuple[list[Peak], Landscape]:
        """`hint` is a purity from which to climb too, since the peak of a faint tumour is low."""
        logs, points = self.on_grid(PURITIES, PLOIDIES)
        starts = [points[at] for at in _summits(logs)] + ([Point(hint, 2, self.scale)] if hint else [])
        return self.ranked(starts), Landscape(PURITIES, PLOIDIES, logs - logs.max())

    def confined_peaks(self, purity: float | None, ploidy: float | None) -> list[Peak]:
        """At a stated purity, near a stated ploidy, or both."""
        search, purities, ploidies = self, PURITIES, PLOIDIES
        if purity:
            search, purities = replace(search, purities=(purity, purity)), np.array([purity])
        if ploidy:
            search = replace(search, ploidies=(ploidy * (1 - PLOIDY_REACH), ploidy * (1 + PLOIDY_REACH)))
            ploidies = np.linspace(*search.ploidies, 9)
        logs, points = search.on_grid(purities, ploidies)
        return search.ranked(points[at] for at in _summits(logs))

    def against_no_tumour(self, peak: Peak) -> float:
        """The log odds of a peak, by the long pieces alone."""
        length = self.measures.length
        long = int(np.count_nonzero(length >= min(LONG_PIECE, LONG_SHARE * length.sum(), length[0])))
        nulls = [
            Point(1e-6, 2, self.scale, noise=noise, slack=slack) for noise in NULL_NOISES for slack in SLACKS
        ]
        own = Point(peak.mixture.purity, peak.ploidy, *peak.mixture[2:])
        return float(self.log_odds([own], long)[0] - self.log_odds(nulls, long).max())


def _summits(logs: np.ndarray) -> np.ndarray:
    """The flat indices of the highest points that no neighbour exceeds."""
    from scipy.ndimage import maximum_filter

    summits = np.flatnonzero((logs == maximum_filter(logs, 3)) & (logs > logs.max() - PEAK_REACH))
    return summits[np.argsort(-logs.ravel()[summits], kind="stable")[:PEAKS]]


def _distinct(fits: Sequence[tuple[float, float]]) -> list[int]:
    """The indices of the purities and ploidies that are near no earlier one."""
    kept: list[int] = []
    for index, (purity, ploidy) in enumerate(fits):
        if all(
            abs(purity - fits[at][0]) >= SAME_PURITY or abs(ploidy - fits[at][1]) >= SAME_PLOIDY
            for at in kept
        ):
            kept.append(index)
    return kept
