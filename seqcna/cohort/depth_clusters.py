"""How likely each number of copies makes a person's depth and junction reads, given what all show there.

Arrays have the axes site, person and copies.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcna.model.genotypes import CnvSite
from seqcna.normalise import measurement as rows
from seqcna.normalise.depth import polymorphisms
from seqcna.normalise.depth.baseline import SPANNING_FRAGMENTS
from seqcna.normalise.depth.polymorphisms import (
    COPIES,
    LEAST_FILLED,
    LEAST_SD,
    STRAY_CHANCES,
    STRAYS,
    Readings,
)
from seqcna.stats.depth.junctions import MIN_FRAGMENTS
from seqcna.stats.depth.repeats import log_chance
from seqcna.support.numeric import thinned

LEAST_PEOPLE = 3  # for clusters
MOST_FITTED = 100  # people that give a site its level and spread; more would only add time
LEVEL_STEPS, LEVEL_SD = np.exp(np.linspace(-0.15, 0.15, 7)), 0.06  # around the first guess, and its error
SPREADS, SPREAD_CHANCES = np.array([0, 0.06, 0.12, 0.25]), np.array([0.8, 0.12, 0.06, 0.02])  # extra SD
# Of the fragments that geometry allows. No read spans a junction between long repeats.
YIELDS, YIELD_CHANCES = np.array([0, 0.3, 0.7, 1.1]), np.array([0.4, 0.1, 0.2, 0.3])
ANCHORED_CHANCES = np.array([0.02, 0.1, 0.38, 0.5])  # between unique flanks
CHIMERAS = 0.01  # fragments that seem to cross a junction by chance, as a share of one copy's
OTHER_CAUSE = 0.003  # chance of junction reads that belong to no change in copies, as at a retrocopy
HIDDEN_LOSS = 0.3  # at a site with both kinds of allele, the chance that a gain hides a loss
MOST_JUNCTIONS = 4  # copies with a junction that are told apart
LEAST_FIT = 0.01  # density, in SDs, at which a depth still fits whole copies: about 3.5 SDs off
LEAST_Z, LEAST_SPANNING = 2, 4  # of one copy's change in depth, or its junction reads, to tell anything


class Fit(NamedTuple):
    """`likelihoods` are relative to the best. `copies` is the depth's own estimate, with its `sd`."""

    likelihoods: np.ndarray
    is_telling: np.ndarray
    is_whole: np.ndarray  # the depth fits some whole number
    copies: np.ndarray
    sd: np.ndarray


def levels(
    depth: np.ndarray, normal: np.ndarray, sites: Sequence[CnvSite], shows_gaps: bool, shows_repeats: bool
) -> np.ndarray:
    """Without a pool: each site's depth at the normal copies, relative to the prediction. NaN if unknown."""
    readings = _readings(depth, normal, with_junctions=True)
    if normal.shape[1] < LEAST_PEOPLE:
        is_filled = (readings.observed > LEAST_FILLED * readings.expected) | (readings.junction != 0)
        return np.where(is_filled.any(axis=1) | shows_gaps, 1.0, np.nan)
    ends = np.cumsum([site.length + polymorphisms.CROWD_BASES * 2 for site in sites])
    spans = np.column_stack([ends - [site.length for site in sites], ends])
    verdicts = polymorphisms.judge(readings, spans, np.full(len(sites), shows_gaps), shows_repeats)
    return np.where(verdicts.is_told, verdicts.level, np.nan)


def _readings(depth: np.ndarray, normal: np.ndarray, with_junctions: bool = False) -> Readings:
    depth = depth.astype(np.float64)
    losses, gains = (depth[row] >= SPANNING_FRAGMENTS for row in (rows.LOSS_READS, rows.GAIN_READS))
    junction = (gains.astype(int) - losses) * with_junctions
    seen = normal * (depth[rows.EXPECTED] > 0)
    return Readings(depth[rows.OBSERVED], depth[rows.EXPECTED], depth[rows.NOISE], seen, junction)


def fit(depth: np.ndarray, normal: np.ndarray, level: np.ndarray, prior: np.ndarray) -> Fit:
    """`level` is a first guess for each site, and `prior` one of each person's copies."""
    readings, is_known = _readings(depth, normal), np.isfinite(level)
    level, spread = np.where(is_known, level, 1), np.zeros(level.size)
    if normal.shape[1] >= LEAST_PEOPLE:
        some = thinned(np.arange(normal.shape[1]), MOST_FITTED)
        level, spread = _refined(Readings(*(each[:, some] for each in readings)), level, prior[:, some])
    readings = readings._replace(noise=readings.noise + spread[:, None] ** 2)
    by_stray = np.array([_by_depth(readings, level, stray) for stray in STRAYS])
    densities = _marginal(by_stray + 1e-12, np.array(STRAY_CHANCES), prior)
    likelihoods = densities / densities.max(axis=2, keepdims=True)
    has_depth = (readings.normal_copies > 0) & is_known[:, None]
    likelihoods[~has_depth] = 1
    spanning = _with_junctions(likelihoods, depth, normal, prior)
    step = level[:, None] * np.maximum(readings.expected, 1e-9) / np.maximum(normal, 1)
    copies = readings.observed / step
    sd = np.sqrt(
        np.maximum(copies, normal) / step + (readings.noise + LEAST_SD**2) * np.maximum(copies, normal) ** 2
    )
    lost_sd = np.sqrt((normal - 0.5).clip(0.5) / step + (readings.noise + LEAST_SD**2) * (normal - 0.5) ** 2)
    return Fit(
        likelihoods / likelihoods.max(axis=2, keepdims=True),
        (normal > 0) & ((has_depth & (LEAST_Z * lost_sd < 1)) | (spanning >= LEAST_SPANNING)),
        ~has_depth | (by_stray.max(axis=(0, 3)) * sd / np.maximum(normal, 1) > LEAST_FIT),
        np.where(has_depth, copies, np.nan),
        sd,
    )


def _by_depth(readings: Readings, level: np.ndarray, stray: float) -> np.ndarray:
    densities = polymorphisms.likelihoods(readings, level[:, None], stray)
    return np.where(readings.normal_copies[..., None] > 0, densities, 1).astype(np.float32)


def _refined(readings: Readings, level: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The level and the extra SD that make the tightest clusters."""

    def score(level: np.ndarray, spread: np.ndarray | float) -> np.ndarray:
        own = readings._replace(noise=readings.noise + np.reshape(spread, (-1, 1)) ** 2)
        chances = (_by_depth(own, level, STRAYS[1] / 2) * prior).sum(axis=2)
        return np.log(chances + polymorphisms.OUTLIER).sum(axis=1)

    scores = np.array([score(level * step, 0) - 0.5 * (np.log(step) / LEVEL_SD) ** 2 for step in LEVEL_STEPS])
    weights = np.exp(scores - scores.max(axis=0))
    level = level * np.exp(np.log(LEVEL_STEPS) @ weights / weights.sum(axis=0))
    scores = np.array([score(level, spread) for spread in SPREADS]) + np.log(SPREAD_CHANCES)[:, None]
    return level, SPREADS[scores.argmax(axis=0)]


def _marginal(options: np.ndarray, chances: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Average a site's `options`, for each person by how well they explain the others.

    `known` holds the weights that all else gives to each person's copies.
    """
    logs = np.log((options * known).sum(axis=3) + 1e-30)
    others = np.log(chances).reshape(len(options), -1, 1) + logs.sum(axis=2, keepdims=True) - logs
    weights = np.exp(others - others.max(axis=0))
    return (options * (weights / weights.sum(axis=0))[..., None].astype(np.float32)).sum(axis=0)


def _with_junctions(
    likelihoods: np.ndarray, depth: np.ndarray, normal: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Multiply `likelihoods` in place. Give the fragments that each person would show for one lost copy."""
    spanning = np.zeros(normal.shape)
    lost, gained = ((depth[row] >= MIN_FRAGMENTS).any(axis=1) for row in (rows.LOSS_READS, rows.GAIN_READS))
    anchored = depth[rows.ANCHORED].any(axis=1)
    for row, sign, own, other in ((rows.LOSS_READS, -1, lost, gained), (rows.GAIN_READS, 1, gained, lost)):
        is_sure = anchored & (sign < 0)
        if not (at := np.flatnonzero(own | is_sure)).size:
            continue
        yields = np.where(is_sure[at], ANCHORED_CHANCES[:, None], YIELD_CHANCES[:, None])
        reads, rate, usual = depth[row, at], depth[rows.PER_COPY, at], normal[at, :, None].astype(int)
        means = (YIELDS[:, None] * np.arange(MOST_JUNCTIONS + 1) + CHIMERAS)[:, None, None] * rate[..., None]
        logs = log_chance(reads[..., None], means + 1e-3) * (rate[..., None] > 0)
        table = np.exp(logs - logs.max(axis=(0, 3), keepdims=True)).astype(np.float32)

        changed = (sign * (COPIES - usual)).clip(0)
        # One haplotype may lack the copy that the other has once more.
        hidden = np.where(other[at, None, None] & (usual > 1), HIDDEN_LOSS, OTHER_CAUSE) * (usual <= COPIES)
        options = (1 - hidden) * _chances(table, changed) + hidden * _chances(table, changed + 1)
        options += OTHER_CAUSE * OTHER_CAUSE * table.max(axis=3, keepdims=True) + 1e-12
        if sign < 0:
            fits = np.log((options * likelihoods[at] * prior[at]).sum(axis=3)).sum(axis=2)
            spanning[at] = YIELDS[(fits + np.log(yields)).argmax(axis=0), None] * rate
        likelihoods[at] *= _marginal(options, yields, likelihoods[at] * prior[at])
        likelihoods[at] /= likelihoods[at].max(axis=2, keepdims=True)
    return spanning


def _chances(table: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """By yield, the chance of each person's junction reads if so many copies have the junction."""
    return np.take_along_axis(table, changed.clip(0, MOST_JUNCTIONS)[None], axis=3)
