"""Whether the normals fall into whole copy numbers at some targets, and who has which.

Each normal was predicted from the others, so a carrier's change shows in everyone's residual. Copies are
chosen to leave the least residual. Only ratios between people are seen; Hardy-Weinberg's rule, and the
rarity of variant alleles, say which cluster has the normal copies.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcna.support.kernels import kernel

MOST_GAINED = 4  # copies
PRIOR_ALLELES = 0.2, 3.0, 0.2  # lost, normal and gained: most sites have a few carriers
SITE_LOG_ODDS = -6.0  # about one target in 400 varies in a batch
PRIOR_PEOPLE = 4  # the weight of the usual noise against the site's own
SWEEPS = 8
START_VARIANCE = 0.1**2  # of log depths that no pattern was taken out of
# Set on the repeated exons of TTN and PMS2 in real panels. Carriers of real deletions have a misfit near 1.
LEAST_CARRIERS, COMMON_SHARE, MINOR_SHARE, MOST_MISFIT = 3, 0.1, 0.05, 8
BATCH_SHARE = 0.6  # if likeness foretells so much of who lacks the reads, it is their kit that does


class Clusters(NamedTuple):
    """`changes` are copies beyond the normal ones, of whom `people` were judged.

    `misfit` is the mean squared distance from whole copies, in SDs, of those with unusual ones.
    """

    changes: np.ndarray
    people: int
    misfit: float

    @property
    def is_common(self) -> bool:
        return bool(np.count_nonzero(self.changes) >= max(LEAST_CARRIERS, COMMON_SHARE * self.people))

    @property
    def is_odd(self) -> bool:
        """Whether people differ in both directions, by no whole copies, or mostly by gains.

        Between near-identical genes, a variant that makes one look like the other moves reads in this way.
        """
        losses, gains = np.count_nonzero(self.changes < 0), np.count_nonzero(self.changes > 0)
        is_mixed = min(losses, gains) >= MINOR_SHARE * (losses + gains)
        return bool(is_mixed or self.misfit > MOST_MISFIT or 2 * gains > self.people)


def whole_copies(
    logs: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    shares: np.ndarray,
    normal: np.ndarray,
    is_empty: np.ndarray,
) -> Clusters | None:
    """None if there is no variant. Those whose `normal` copies are 0 are not judged.

    `logs` are mean log depths, and `residuals` what is left after the prediction with each row of `shares`.
    """
    is_filled = (normal > 0) & ~is_empty
    if not is_filled.any():
        return None
    if is_empty.any():
        foretold = shares @ is_empty
        if foretold[is_empty].mean() - foretold[is_filled].mean() > BATCH_SHARE:
            return None
    copies, gain, misfit = _best_copies(logs, residuals, variances, shares, normal, is_empty)
    is_variant = is_empty.any() or (gain + SITE_LOG_ODDS > 0 and (copies != normal).any())
    return Clusters(copies - normal, int(np.count_nonzero(normal)), misfit) if is_variant else None


@kernel
def _best_copies(
    logs: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    shares: np.ndarray,
    normal: np.ndarray,
    is_empty: np.ndarray,
) -> tuple[np.ndarray, float, float]:
    """With their log odds against no variant, and their misfit.

    Where most of a batch carries a variant, no single person's change improves the fit. So the search also
    starts from the depths as they are, with several levels for the normal copies.
    """
    is_filled = (normal > 0) & ~is_empty
    ordered = np.sort(logs[is_filled])
    low, middle, high = (
        ordered[ordered.size // 10],
        ordered[ordered.size // 2],
        ordered[-1 - ordered.size // 10],
    )
    best, highest, misfit = normal.copy(), -np.inf, 0.0
    for level in (np.nan, high, (middle + high) / 2, middle, low, middle + math.log(2), high + math.log(2)):
        copies = normal * is_filled
        for person in np.flatnonzero(is_filled & np.isfinite(level)):
            copies[person] = _nearest(logs[person] - level, START_VARIANCE, normal[person])
        left = _settled(copies, logs, residuals, variances, shares, normal, is_empty)
        score = _log_fit(left, variances, is_filled) + log_prior(copies, normal)
        if score > highest:
            changes = copies - normal
            unusual = (left**2 / variances)[is_filled & (changes != np.median(changes[is_filled]))]
            best, highest, misfit = copies, score, unusual.sum() / max(unusual.size, 1)
    return best, highest - _log_fit(residuals, variances, is_filled), misfit


@kernel
def _settled(
    copies: np.ndarray,
    logs: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    shares: np.ndarray,
    normal: np.ndarray,
    is_empty: np.ndarray,
) -> np.ndarray:
    """Give one person after another the likeliest `copies`, in place. Give the residuals that are left."""
    own, changes = residuals.copy(), np.zeros(logs.size)
    for _ in range(SWEEPS):
        moved = False
        for index, change in enumerate(_changes(logs, copies, normal, is_empty)):
            _move(own, changes, shares, index, change)
        for person in map(int, np.flatnonzero(copies)):
            nearest = _nearest(own[person], variances[person], normal[person])
            moved, copies[person] = moved or nearest != copies[person], nearest
            _move(own, changes, shares, person, math.log(nearest / normal[person]))
        if not moved:
            break
    return own - changes


@kernel
def _move(own: np.ndarray, changes: np.ndarray, shares: np.ndarray, person: int, change: float) -> None:
    """Take a person's new change out of everyone's prediction."""
    step, changes[person] = change - changes[person], change
    for other in range(own.size if step else 0):
        own[other] += shares[other, person] * step


@kernel
def _changes(logs: np.ndarray, copies: np.ndarray, normal: np.ndarray, is_empty: np.ndarray) -> np.ndarray:
    """What each person's copies add to the log depth. Someone without any takes the others' level."""
    changes, level, people = np.zeros(logs.size), 0.0, 0
    for person in np.flatnonzero(copies):
        changes[person] = math.log(copies[person] / normal[person])
        level, people = level + logs[person] - changes[person], people + 1
    for person in np.flatnonzero(is_empty):
        changes[person] = logs[person] - level / people
    return changes


@kernel
def _nearest(log_ratio: float, variance: float, normal: int) -> int:
    best, lowest = normal, np.inf
    for copies in range(1, normal + MOST_GAINED + 1):
        cost = (log_ratio - math.log(copies / normal)) ** 2 / (2 * variance) + 2 * abs(copies - normal)
        if cost < lowest:
            best, lowest = copies, cost
    return best


@kernel
def _log_fit(residuals: np.ndarray, variances: np.ndarray, counted: np.ndarray) -> float:
    """With the site's own scale of noise integrated out."""
    squares = (residuals**2 / variances)[counted]
    return -(PRIOR_PEOPLE + squares.size) / 2 * math.log(PRIOR_PEOPLE + squares.sum())


@kernel
def log_prior(copies: np.ndarray, normal: np.ndarray) -> float:
    """Alleles are drawn at random, from frequencies that follow Dirichlet's distribution."""
    lost, gained, alleles, score = 0, 0, 0, 0.0
    for person in np.flatnonzero(normal):
        own, change = normal[person], copies[person] - normal[person]
        changed = min(abs(change), own)
        lost, gained, alleles = lost + changed * (change < 0), gained + changed * (change > 0), alleles + own
        score += math.lgamma(own + 1) - math.lgamma(changed + 1) - math.lgamma(own - changed + 1)
        score -= abs(change) - changed  # an allele with several extra copies
    for count, weight in zip((lost, alleles - lost - gained, gained), PRIOR_ALLELES):  # noqa: B905
        score += math.lgamma(count + weight) - math.lgamma(weight)
    return score + math.lgamma(sum(PRIOR_ALLELES)) - math.lgamma(alleles + sum(PRIOR_ALLELES))
