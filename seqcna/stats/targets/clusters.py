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
SITE_LOG_ODDS = -4.0  # against the targets being merely noisy
PRIOR_PEOPLE = 4  # the weight of the usual noise against the site's own
SWEEPS = 8
# Set on the repeated exons of TTN and PMS2 in real panels. Carriers of real deletions have a misfit near 1.
LEAST_CARRIERS, COMMON_SHARE, MINOR_SHARE, MOST_MISFIT = 3, 0.05, 0.1, 8
BATCH_SHARE = 0.6  # if likeness foretells so much of who lacks the reads, it is their kit that does


class Clusters(NamedTuple):
    """Each person's copies, and the carriers' mean squared distance from them, in SDs."""

    copies: np.ndarray
    misfit: float

    def are_erratic(self, normal: np.ndarray) -> bool:
        """Whether many people differ, either in both directions or by no whole copies.

        Between near-identical genes, a variant that makes one look like the other moves reads in this way.
        """
        losses, gains = np.count_nonzero(self.copies < normal), np.count_nonzero(self.copies > normal)
        is_common = losses + gains >= max(LEAST_CARRIERS, COMMON_SHARE * np.count_nonzero(normal))
        return bool(
            is_common and (min(losses, gains) >= MINOR_SHARE * (losses + gains) or self.misfit > MOST_MISFIT)
        )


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
    return Clusters(copies, misfit) if is_variant else None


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

    There are three starts: anyone may have lost copies; anyone may have gained; most have lost one.
    """
    is_filled = (normal > 0) & ~is_empty
    plain = _log_fit(residuals, variances, is_filled)
    best, highest, misfit = normal.copy(), -np.inf, 0.0
    for start, lowest, most in ((0, -9, 0), (0, 0, MOST_GAINED), (-1, -1, 0)):
        copies = np.where(is_filled, np.maximum(normal + start, 1), 0)
        for sweep in range(SWEEPS):
            low, high = (lowest, most) if sweep < SWEEPS // 2 else (-9, MOST_GAINED)
            changes = _changes(logs, copies, normal, is_empty)
            own = residuals + (shares * changes).sum(axis=1)
            for person in np.flatnonzero(is_filled):
                copies[person] = _nearest(own[person], variances[person], normal[person], low, high)
                step = math.log(copies[person] / normal[person]) - changes[person]
                for other in range(own.size if step else 0):
                    own[other] += shares[other, person] * step
        changes = _changes(logs, copies, normal, is_empty)
        left = residuals + (shares * changes).sum(axis=1) - changes
        score = _log_fit(left, variances, is_filled) + log_prior(copies, normal)
        if score > highest:
            carriers = (left**2 / variances)[is_filled & (copies != normal)]
            best, highest, misfit = copies, score, carriers.sum() / max(carriers.size, 1)
    return best, highest - plain, misfit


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
def _nearest(log_ratio: float, variance: float, normal: int, low: int, high: int) -> int:
    best, lowest = normal, np.inf
    for copies in range(max(normal + low, 1), normal + high + 1):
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
