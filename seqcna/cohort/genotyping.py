"""Whole copies for everyone at every site. All samples are treated alike, and no pedigree enters."""

from collections.abc import Sequence

import numpy as np

from seqcna.cohort import depth_clusters
from seqcna.model import Genome, Region
from seqcna.model.genotypes import UNKNOWN, CnvSite, Genotypes
from seqcna.normalise.depth.polymorphisms import COPIES
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.depth.pooling import MAX_DONORS
from seqcna.normalise.measurement import Measurement

CELLS = 50_000  # sites times people at a time
# By change from the normal copies, at a site of which nothing else is known: a tenth of people carry it.
USUAL_SHARES = {-2: 0.01, -1: 0.05, 0: 0.9, 1: 0.03, 2: 0.007}
RARE_SHARE = 3e-4  # of each other number of copies
PRIOR_PEOPLE = 2  # the weight of those shares against the people at a site
NEIGHBOUR = 0.05  # of the weight that one person gives a number of copies, that which each next one gets
FURTHER_COPY = 0.5  # the weight of each copy beyond two extra ones, which a pool does not record
ROUNDS = 4
LEAST_CHANCE = 0.6  # that a number is right at least as a loss, a gain or no change
MAX_QUALITY = 99


def genotype_sites(
    sites: Sequence[CnvSite],
    people: Sequence[Measurement],
    genome: Genome,
    pool: Pool | None,
    shows_gaps: bool,
    knows_levels: bool = False,
) -> Genotypes:
    """`pool` is the one that depth was measured against. If there is none, the people show the level of two
    copies, unless their depth `knows_levels` already.

    `shows_gaps` says that assembly gaps were masked.
    """
    normal = np.column_stack([person.normal_copies for person in people])
    copies, quality = np.full(normal.shape, UNKNOWN, np.int16), np.full(normal.shape, np.nan, np.float32)
    depth = [person.depth for person in people if person.depth is not None]
    level = np.ones(len(sites))
    if depth and sites and pool is None and not knows_levels:
        some = slice(None, None, len(people) // MAX_DONORS + 1)
        shows_repeats = all(person.shows_repeats for person in people)
        level = depth_clusters.levels(
            np.stack(depth[some], axis=2), normal[:, some], sites, shows_gaps, shows_repeats
        )
    step = max(CELLS // len(people), 1)
    for part in (slice(first, first + step) for first in range(0, len(sites), step)):
        seen = _in_pool(sites[part], normal[part], pool)
        if depth:
            own = np.stack([each[:, part] for each in depth], axis=2)
            copies[part], quality[part] = _from_depth(own, normal[part], level[part], seen)
        else:
            logs = [person.likelihoods[:, part].T for person in people if person.likelihoods is not None]
            copies[part], quality[part] = _from_markers(np.stack(logs, axis=1), normal[part], seen)
    return Genotypes(genome, sites, [person.sample for person in people], copies, quality, normal)


def _in_pool(sites: Sequence[CnvSite], normal: np.ndarray, pool: Pool | None) -> np.ndarray:
    """For each site and person, the people with each number of copies that are known beforehand."""
    change = COPIES - normal[..., None].astype(int)
    weights = np.full(change.shape, RARE_SHARE, np.float32)
    for step, share in USUAL_SHARES.items():
        weights[change == step] = share
    weights *= PRIOR_PEOPLE
    if pool is not None:
        people = len(pool.samples)
        carriers = np.array(
            [[pool.carriers(Region(*site[:3]), kind) for kind in ("loss", "gain")] for site in sites]
        )
        weights += (change == 0) * np.maximum(people - carriers.sum(axis=1), 0)[:, None, None]
        for sign, own in zip((-1, 1), carriers.T, strict=True):
            # A pool counts carriers. Hardy-Weinberg's rule says how many have the allele twice.
            twice = people * (1 - np.sqrt(1 - own / (people + 1))) ** 2
            beyond = np.where(sign * change >= 2, FURTHER_COPY ** np.abs(sign * change - 2.0), 0)
            weights += (change == sign) * (own - twice)[:, None, None] + beyond * twice[:, None, None]
    return weights


def _prior(likelihoods: np.ndarray, normal: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Each person's chances from the others with the same normal copies, by EM, and from those `seen`."""
    prior = seen
    for _ in range(ROUNDS if normal.shape[1] > 1 else 0):
        posterior = _shares(likelihoods * prior)
        padded = np.pad(posterior, ((0, 0), (0, 0), (1, 1)))
        votes = posterior + NEIGHBOUR * (padded[..., 2:] + padded[..., :-2])
        prior = seen.copy()
        for own in np.unique(normal[normal > 0]).tolist():
            alike = (normal == own)[..., None]
            prior += alike * ((votes * alike).sum(axis=1, keepdims=True) - votes).clip(0)
    return _shares(prior)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=2, keepdims=True)


def _from_depth(
    depth: np.ndarray, normal: np.ndarray, level: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    fit = depth_clusters.fit(depth, normal, level, _shares(np.sqrt(seen)))
    prior = _prior(fit.likelihoods, normal * fit.is_telling, seen)
    if normal.shape[1] >= depth_clusters.LEAST_PEOPLE:
        fit = depth_clusters.fit(depth, normal, level, prior)
        prior = _prior(fit.likelihoods, normal * fit.is_telling, seen)
    copies, quality = _best(fit.likelihoods * prior, normal, fit.is_telling & fit.is_whole)
    # Beyond the table, the nearest whole number stands, with the chance that noise left it the nearest.
    is_high = fit.is_telling & (fit.copies > COPIES[-1] - 0.5)
    copies[is_high] = np.minimum(np.rint(fit.copies[is_high]), np.iinfo(np.int16).max)
    quality[is_high] = -10 * np.log10(1 - np.minimum(0.4 / fit.sd[is_high], 0.9))
    return copies, quality


def _from_markers(logs: np.ndarray, normal: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_telling, likelihoods = np.isfinite(logs[..., 0]), np.exp(np.nan_to_num(logs))
    prior = _prior(likelihoods, normal * is_telling, seen[..., : logs.shape[2]])
    return _best(likelihoods * prior, normal, is_telling)


def _best(weights: np.ndarray, normal: np.ndarray, is_telling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest copies, and -10 log10 of the chance that they are wrong."""
    posterior = _shares(weights.astype(np.float64))
    chance, best = posterior.max(axis=2), posterior.argmax(axis=2)
    sides = np.sign(COPIES[: weights.shape[2]] - normal[..., None].astype(int))
    on_its_side = sides == np.take_along_axis(sides, best[..., None], axis=2)
    is_called = is_telling & ((posterior * on_its_side).sum(axis=2) >= LEAST_CHANCE)
    quality = np.minimum(-10 * np.log10(np.maximum(1 - chance, 1e-30)), MAX_QUALITY)
    return np.where(is_called, best, UNKNOWN), np.where(is_called, quality, np.nan)
