"""Whether the normals differ in copies at some targets, and who has which.

Each normal was predicted from the others, so a carrier's change shows in everyone's residual. Copies are
chosen to leave the least residual. Only ratios between people are seen; Hardy-Weinberg's rule, and the
rarity of variant alleles, say which cluster has the normal copies.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcna.support.kernels import kernel

MOST_GAINED = 4  # copies
FREE_COST = 6.0  # log odds against a level that is no such whole number: a mosaic, or an amplification
# Against most people being carriers while nobody lacks the reads. In duplicated genes, steps are not whole.
MAJORITY_COST = 8.0
CARRIER_VARIANCE = 0.03**2  # of log depth, since capture is not quite linear
PRIOR_ALLELES = 0.2, 3.0, 0.2  # lost, normal and gained: most sites have a few carriers
SITE_LOG_ODDS = -6.0  # about one target in 400 varies in a batch
# The weight of the usual noise against the site's own, for each target and at most: one target may be wild.
PRIOR_PEOPLE, MOST_PRIOR_PEOPLE = 4.0, 20.0
SWEEPS = 8
START_VARIANCE = 0.1**2  # of log depths that no pattern was taken out of
# Set on the repeated exons of TTN and PMS2 in real panels.
LEAST_CARRIERS, COMMON_SHARE, MINOR_SHARE, FREE_SHARE = 3, 0.1, 0.05, 0.25
MOST_LEFT = 0.25  # of the depth of others, who may have one copy, in someone who has none
BATCH_SHARE = 0.6  # if likeness foretells so much of who differs, the cause is their kit


class Readings(NamedTuple):
    """A value for each person, of the mean over some targets. Nobody with 0 `normal` copies is judged.

    `residuals` are what the prediction with the person's row of `shares` leaves of the `logs` of depth.
    """

    logs: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray
    shares: np.ndarray
    normal: np.ndarray
    is_empty: np.ndarray
    targets: int


class Clusters(NamedTuple):
    """`changes` are copies beyond the normal ones, of whom `people` were judged."""

    changes: np.ndarray
    people: int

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
        is_broken = np.count_nonzero(self.changes % 1) >= FREE_SHARE * (losses + gains)
        return bool(is_mixed or is_broken or 2 * gains > self.people)


def find_clusters(site: Readings) -> Clusters | None:
    """None if there is no variant."""
    is_empty, is_filled = site.is_empty, (site.normal > 0) & ~site.is_empty
    if not is_filled.any():
        return None
    if is_empty.any() and _is_of_kit(site, is_filled):
        return None
    copies, log_odds = _best_copies(site)
    is_variant = is_empty.any() or (log_odds + SITE_LOG_ODDS > 0 and (copies != site.normal).any())
    return Clusters(copies - site.normal, int(np.count_nonzero(site.normal))) if is_variant else None


def _is_of_kit(site: Readings, is_filled: np.ndarray) -> bool:
    """Whether the people who resemble those without reads have none either, or hardly more."""
    if _follows_batch(site, site.is_empty):
        return True
    alike = site.shares[site.is_empty][:, is_filled].clip(0) + 1e-6
    steps = site.logs[site.is_empty] - alike @ site.logs[is_filled] / alike.sum(axis=1)
    return bool(np.median(steps) > math.log(MOST_LEFT))


@kernel
def _follows_batch(site: Readings, differs: np.ndarray) -> bool:
    """Whether those who differ are just those whose libraries resemble each other."""
    others = (site.normal > 0) & ~differs
    if not (differs.any() and others.any()):
        return False
    foretold = np.zeros(differs.size)
    for person in np.flatnonzero(differs):
        foretold += site.shares[:, person]
    return bool(foretold[differs].mean() - foretold[others].mean() > BATCH_SHARE)


@kernel
def _best_copies(site: Readings) -> tuple[np.ndarray, float]:
    """With their log odds against no variant.

    The first start changes only the worst misfit. Where most of a batch carries a variant, no single change
    improves the fit, so later ones start from the depths as they are, with several levels for normal copies.
    """
    is_filled = (site.normal > 0) & ~site.is_empty
    ordered = np.sort(site.logs[is_filled])
    low, middle, high = (
        ordered[ordered.size // 10],
        ordered[ordered.size // 2],
        ordered[-1 - ordered.size // 10],
    )
    plain = (site.normal * is_filled).astype(np.float64)
    best, highest = plain, -np.inf
    starts = np.nan, np.nan, high, (middle + high) / 2, middle, low, middle + math.log(2), high + math.log(2)
    for index, level in enumerate(starts):
        copies = plain.copy()
        for person in np.flatnonzero(is_filled & np.isfinite(level)):
            copies[person] = _nearest(site.logs[person] - level, START_VARIANCE, site.normal[person])
        left = _settled(site, copies, copies.size if index else 1)
        score = _log_fit(site, left, copies) + _log_prior(copies, site.normal) + _log_anchoring(site, copies)
        if score > highest and not _follows_batch(site, copies != plain):
            best, highest = copies, score
    return best, highest - _log_fit(site, site.residuals, plain)


@kernel
def _log_anchoring(site: Readings, copies: np.ndarray) -> float:
    """Something must show the level: whole copies in most people, and an empty or a normal one."""
    filled, changed = np.count_nonzero(copies), np.count_nonzero((copies > 0) & (copies != site.normal))
    if 2 * np.count_nonzero(copies % 1) > filled or (changed == filled and not site.is_empty.any()):
        return -np.inf
    return -MAJORITY_COST * (2 * changed > filled and not site.is_empty.any())


@kernel
def _settled(site: Readings, copies: np.ndarray, people: int) -> np.ndarray:
    """Give so many `people` in turn the likeliest `copies`, in place. Give the residuals that are left."""
    own, changes = site.residuals.copy(), np.zeros(copies.size)
    for _ in range(SWEEPS if people > 1 else 1):
        moved = 0.0
        for index, change in enumerate(_changes(site, copies)):
            _move(own, changes, site.shares, index, change)
        # The worst misfit goes first, since the others' may be only its reflection.
        order = np.argsort(-((own - changes) ** 2) / site.variances)
        for person in map(int, order[copies[order] > 0][:people]):
            nearest = _nearest(own[person], site.variances[person], site.normal[person])
            moved, copies[person] = max(moved, abs(nearest - copies[person])), nearest
            _move(own, changes, site.shares, person, math.log(nearest / site.normal[person]))
        if moved < 0.01:
            break
    return own - changes


@kernel
def _move(own: np.ndarray, changes: np.ndarray, shares: np.ndarray, person: int, change: float) -> None:
    """Take a person's new change out of everyone's prediction."""
    step, changes[person] = change - changes[person], change
    for other in range(own.size if step else 0):
        own[other] += shares[other, person] * step


@kernel
def _changes(site: Readings, copies: np.ndarray) -> np.ndarray:
    """What each person's copies add to the log depth. Someone without any takes the others' level."""
    changes, level, people = np.zeros(copies.size), 0.0, 0
    for person in np.flatnonzero(copies):
        changes[person] = math.log(copies[person] / site.normal[person])
        level, people = level + site.logs[person] - changes[person], people + 1
    for person in np.flatnonzero(site.is_empty):
        changes[person] = site.logs[person] - level / people
    return changes


@kernel
def _nearest(log_ratio: float, variance: float, normal: int) -> float:
    """Each changed copy costs about what `_log_prior` will ask for it."""
    best, lowest = normal * math.exp(log_ratio), FREE_COST + 4
    for copies in range(1, normal + MOST_GAINED + 1):
        spread = variance + CARRIER_VARIANCE * (copies != normal)
        cost = (log_ratio - math.log(copies / normal)) ** 2 / (2 * spread) + 2 * abs(copies - normal)
        if cost < lowest:
            best, lowest = float(copies), cost
    return best


@kernel
def _log_fit(site: Readings, residuals: np.ndarray, copies: np.ndarray) -> float:
    """With the site's own scale of noise integrated out."""
    squares = (residuals**2 / (site.variances + CARRIER_VARIANCE * (copies != site.normal)))[copies > 0]
    weight = min(PRIOR_PEOPLE * site.targets, MOST_PRIOR_PEOPLE)
    return -(weight + squares.size) / 2 * math.log(weight + squares.sum())


@kernel
def _log_prior(copies: np.ndarray, normal: np.ndarray) -> float:
    """Alleles are drawn at random, from frequencies that follow Dirichlet's distribution."""
    lost, gained, alleles, score = 0, 0, 0, 0.0
    for person in np.flatnonzero(normal):
        own, change = normal[person], copies[person] - normal[person]
        changed = 1 if change % 1 else min(round(abs(change)), own)
        lost, gained, alleles = lost + changed * (change < 0), gained + changed * (change > 0), alleles + own
        score += math.lgamma(own + 1) - math.lgamma(changed + 1) - math.lgamma(own - changed + 1)
        score -= FREE_COST if change % 1 else abs(change) - changed  # or an allele with several extra copies
    for count, weight in zip((lost, alleles - lost - gained, gained), PRIOR_ALLELES):  # noqa: B905
        score += math.lgamma(count + weight) - math.lgamma(weight)
    return score + math.lgamma(sum(PRIOR_ALLELES)) - math.lgamma(alleles + sum(PRIOR_ALLELES))
