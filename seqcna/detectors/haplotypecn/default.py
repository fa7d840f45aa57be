"""The default's emissions: the eleven models, shrunk toward the array's, decoded all at once.

The plane of A and B is taken in polar form, log2(copies / 2) and the share of B, because there the noise is
close to normal, its two parts are independent, and an intensity-only probe simply lacks the second.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcna.detectors.haplotypecn import filters
from seqcna.detectors.haplotypecn.mosaics import Mosaic
from seqcna.detectors.haplotypecn.signals import accumulate, plane
from seqcna.detectors.haplotypecn.states import (
    AA,
    AB,
    BA,
    BB,
    DENSITY_ROW,
    GENOTYPES,
    MODELS,
    ONLY_A,
    ONLY_B,
    TOTAL,
)
from seqcna.detectors.haplotypecn.tree import Tree
from seqcna.detectors.haplotypecn.viterbi import decode, normal_density, suspect_markers
from seqcna.model import Alleles
from seqcna.model.alleles import BACKGROUND_COPIES
from seqcna.stats.emissions import EMPTY_SD, LEVEL_SPREAD
from seqcna.stats.spans import span_sums

CORE = 2.0  # SDs beyond which a density falls off exponentially
LEVEL_FLOOR, SHARE_FLOOR = -6.0, -5.0  # log densities of outliers, the same in every model
LEAST_SD, CLIP = 0.008, 3.0
ABERRANT_PRIOR, VARIANCE_PRIOR = 10, 20  # the grid's centre and the stated noise count as so many samples
LEAST_MARKERS, LEAST_LOG_ODDS = 3, math.log(10)
_TOTALS = np.array([a + b for a, b in MODELS], np.float32)
_LEVELS = np.log2(np.maximum(_TOTALS, BACKGROUND_COPIES) / 2)
_SHARES = np.array([b / (a + b) if a + b else 0.5 for a, b in MODELS], np.float32)
_MIXED = np.array([a * b > 0 for a, b in MODELS])


class Points(NamedTuple):
    """One sample on a stretch. A missing level or share is NaN."""

    level: np.ndarray
    share: np.ndarray
    level_sd: np.ndarray
    pure_sd: np.ndarray
    mixed_sd: np.ndarray
    wave_sd: float
    mosaics: list[Mosaic]

    @classmethod
    def of(cls, alleles: Alleles, rows: slice, mosaics: Sequence[Mosaic]) -> "Points":
        """Take a sample's signals on one stretch. The mosaics' rows come to count from its start."""
        scale = alleles.log2_scale
        share = np.where(alleles.markers.polymorphic[rows], alleles.baf[rows], np.nan)
        sds = alleles.log2_sd[rows] / scale, alleles.homozygous_sd[rows], alleles.heterozygous_sd[rows]
        level = np.where(np.isfinite(sds[0]), alleles.log2[rows] / scale, np.nan)
        share[~np.isfinite(sds[1] + sds[2])] = np.nan
        level_sd, pure_sd, mixed_sd = (np.fmax(sd, LEAST_SD).astype(np.float32) for sd in sds)
        inside = [
            each._replace(rows=slice(each.rows.start - rows.start, each.rows.stop - rows.start))
            for each in mosaics
            if rows.start <= each.rows.start < rows.stop
        ]
        values = level.astype(np.float32), share.astype(np.float32)
        return cls(*values, level_sd, pure_sd, mixed_sd, float(alleles.wave_sd / scale), inside)


class Clusters(NamedTuple):
    """Centres, as models by markers, and the factors by which each marker is noisier than its samples say."""

    level: np.ndarray
    share: np.ndarray
    level_factor: np.ndarray
    pure_factor: np.ndarray
    mixed_factor: np.ndarray

    @classmethod
    def ideal(cls, size: int) -> "Clusters":
        ones = np.ones(size, np.float32)
        return cls(_LEVELS[:, None] * ones, _SHARES[:, None] * ones, ones, ones, ones)

    def centres(self) -> np.ndarray:
        """Give the clusters' centres as A and B, by genotype, by marker."""
        return plane(self.level[GENOTYPES], self.share[GENOTYPES])


def shrink(count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Each marker's mean, drawn toward that of all markers by as little as markers prove to differ."""
    usual = total.sum() / max(count.sum(), 1)
    between = (total**2 - squares).sum() / max((count * (count - 1)).sum(), 1) - usual**2
    between = max(between, 0)
    within = max(squares.sum() / max(count.sum(), 1) - usual**2 - between, 1e-9)
    return np.asarray(usual + (total - count * usual) * between / (count * between + within))


def _moments(samples: Sequence[Points], models: Sequence[np.ndarray], last: Clusters) -> np.ndarray:
    """For level and share: the count, and sums of the offset from the ideal, its square and the squared z."""
    sums = np.zeros((2, 4, *last.level.shape))
    columns = np.arange(last.level.shape[1])
    for points, own in zip(samples, models, strict=True):
        own = own.copy()
        for mosaic in points.mosaics:
            own[mosaic.rows] = -1
        index = own.astype(np.intp)
        flat = index * columns.size + columns
        level_sd = points.level_sd * np.sqrt(2 / _TOTALS.clip(1, 2))[index]
        share_sd = np.where(_MIXED[index], points.mixed_sd, points.pure_sd)
        parts = (points.level, level_sd, last.level, _LEVELS), (points.share, share_sd, last.share, _SHARES)
        for (values, sd, centres, ideal), into in zip(parts, sums, strict=True):
            centre = centres.take(flat)
            z = ((values - centre) / sd).clip(-CLIP, CLIP)
            offset = centre + z * sd - ideal[index]
            count = z * 0 + 1  # NaN where the value is missing, which adds nothing
            accumulate(own, np.array([count, offset, offset * offset, z * z]), into)
    return sums


def learn(samples: Sequence[Points], models: Sequence[np.ndarray], last: Clusters) -> Clusters:
    """Fit the clusters. The genotypes lean on the array's, and other models on the grid through them."""
    level, share = _moments(samples, models, last)
    weights = np.maximum(1 - 2 * np.abs(_SHARES[:, None] - _SHARES[GENOTYPES]), 0)
    centres = []
    for (count, total, squares, _), ideal in ((level, _LEVELS), (share, _SHARES)):
        genotypes = [shrink(count[model], total[model], squares[model]) for model in GENOTYPES]
        grid = sum(weights[:, index, None] * offset for index, offset in enumerate(genotypes))
        offsets = (total + ABERRANT_PRIOR * grid) / (count + ABERRANT_PRIOR)
        offsets[GENOTYPES] = genotypes
        centres.append(ideal[:, None] + offsets)
    pure = [AA, BB, ONLY_A, ONLY_B]
    factors = [
        np.sqrt(
            np.maximum(
                (sums[3, chosen].sum(0) + VARIANCE_PRIOR) / (sums[0, chosen].sum(0) + VARIANCE_PRIOR), 1
            )
        )
        for sums, chosen in ((level, [*pure, AB]), (share, pure), (share, [AB]))
    ]
    return Clusters(*(each.astype(np.float32) for each in (*centres, *factors)))


def _log_density(distance: np.ndarray, sd: np.ndarray, floor: float) -> np.ndarray:
    """Give a log density that is normal in its core, and 0 where the value is missing.

    Its floor slopes, so that nearer stays better.
    """
    z = np.abs(distance) / sd
    core = np.minimum(z, CORE)
    density = np.maximum(
        core * (0.5 * core - z) - np.log(sd * math.sqrt(math.tau)), floor - 0.5 * np.abs(distance)
    )
    density[np.isnan(density)] = 0
    return np.asarray(density)


def log_densities(clusters: Clusters, points: Points, normal: int) -> np.ndarray:
    """Give the log densities as models by markers, with the row for BA."""
    variance = (points.level_sd * clusters.level_factor) ** 2
    pure_sd, mixed_sd = points.pure_sd * clusters.pure_factor, points.mixed_sd * clusters.mixed_factor

    def density(model: int, a: float, b: float, spread: float, rows: slice) -> np.ndarray:
        """Give the density of a model that is moved to these copies of A and B."""
        level = points.level[rows] - clusters.level[model, rows]
        if a + b == 0:
            return _log_density(level, np.sqrt(variance[rows] + EMPTY_SD**2), LEVEL_FLOOR)
        level -= math.log2((a + b) / _TOTALS[model])
        share = points.share[rows] - clusters.share[model, rows] - float(b / (a + b) - _SHARES[model])
        sd = np.sqrt(variance[rows] * max(2 / (a + b), 1) + points.wave_sd**2 + spread**2)
        share_sd = mixed_sd if a * b > 0 else pure_sd
        return _log_density(level, sd, LEVEL_FLOOR) + _log_density(share, share_sd[rows], SHARE_FLOOR)

    table = np.empty((BA + 1, variance.size), np.float32)
    for model, (a, b) in enumerate(MODELS):
        table[model] = density(model, a, b, LEVEL_SPREAD * math.log2(max(a + b, 1) / normal), slice(None))
    table[BA] = table[AB]
    for rows, first, second in points.mosaics:
        only_a, only_b = (AA, BB) if normal == 2 else (ONLY_A, ONLY_B)
        table[only_a, rows] = density(only_a, first + second, 0, 0, rows)
        table[only_b, rows] = density(only_b, 0, first + second, 0, rows)
        if normal == 2:
            table[AB, rows] = density(AB, first, second, 0, rows)
            table[BA, rows] = density(AB, second, first, 0, rows)
    return table


def recognise(
    clusters: Clusters,
    points: Points,
    normal: int,
    tree: Tree,
    transitions: np.ndarray,
    polymorphic: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One sample's filtered states, its regions, and their log odds, which stand in for the shaded region."""
    densities = log_densities(clusters, points, normal)
    if not polymorphic.all():  # a probe counts as A, so the rows with B are ruled out
        densities[np.ix_(np.append(_SHARES * _TOTALS > 0, True), ~polymorphic)] = -np.inf
    states = decode(densities, tree, polymorphic, transitions, normal, suspect_markers(densities, normal))
    change = np.minimum(TOTAL[states] - normal, 1)
    found = filters.regions(change)
    evidence = densities[DENSITY_ROW[states], np.arange(states.size)] - normal_density(densities, normal)
    first, last = found.T
    odds = span_sums(evidence, found) + transitions[first, 1, 0] + transitions[last, 0, 1]
    kept = (last - first >= LEAST_MARKERS) & (odds >= LEAST_LOG_ODDS)
    return filters.restate(states, change, found[kept], normal), found[kept], odds[kept]
