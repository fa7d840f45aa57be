"""The paper's emissions: eleven bivariate normals of A and B per SNP, of which only the nearest counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcna.detectors.haplotypecn import filters
from seqcna.detectors.haplotypecn.signals import accumulate
from seqcna.detectors.haplotypecn.states import AB, DENSITY_ROW, GENOTYPES, MODELS, NORMAL_MODELS, TOTAL
from seqcna.detectors.haplotypecn.tree import Tree
from seqcna.detectors.haplotypecn.viterbi import decode, normal_density
from seqcna.stats.spans import span_sums

LEAST_MEMBERS = 2
RIDGE, LEAST_VARIANCE = 0.2, 1e-4  # a share of the usual variance is added, as two points lie on a line
SHADE = 5.99  # squared Mahalanobis distance that holds 95% of a cluster
EXCLUDED = -100.0  # finite, since the nearest models alone may ask for a loss next to a gain
_IDEAL = np.array([[2, 1, 0], [0, 1, 2], [0.04] * 3, [0.04] * 3, [0] * 3])


class Clusters(NamedTuple):
    """Models by SNPs."""

    a: np.ndarray
    b: np.ndarray
    a_variance: np.ndarray
    b_variance: np.ndarray
    covariance: np.ndarray

    def centres(self) -> np.ndarray:
        """Give the clusters' centres as A and B, by genotype, by SNP."""
        return np.array([self.a[GENOTYPES], self.b[GENOTYPES]])

    def distances(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Squared Mahalanobis distances, and log densities up to a constant; 0 for a missing point."""
        a, b = points[0] - self.a, points[1] - self.b
        determinant = self.a_variance * self.b_variance - self.covariance**2
        squares = (
            a * a * self.b_variance - 2 * a * b * self.covariance + b * b * self.a_variance
        ) / determinant
        densities = -0.5 * (squares + np.log(determinant))
        missing = ~np.isfinite(points).all(0)
        squares[:, missing] = densities[:, missing] = 0
        return squares, densities


def extend(genotypes: np.ndarray) -> np.ndarray:
    """All models from the five parameters of AA, AB and BB: a grid through their centres."""
    a, b, a_variance, b_variance, covariance = genotypes
    a_copies, b_copies = np.array(MODELS).T
    a_levels, b_levels = np.array([*a[::-1], 2 * a[0] - a[1]]), np.array([*b, 2 * b[2] - b[1]])
    variances = a_variance[2 - a_copies.clip(0, 2)], b_variance[b_copies.clip(0, 2)]
    correlation = covariance[1] / np.sqrt(a_variance[1] * b_variance[1])
    grid = np.array(
        [
            a_levels[a_copies],
            b_levels[b_copies],
            *variances,
            correlation * np.sqrt(variances[0] * variances[1]),
        ]
    )
    grid[:, GENOTYPES] = genotypes
    return grid


def learn(samples: Sequence[np.ndarray], models: Sequence[np.ndarray]) -> Clusters:
    """Each model's mean and covariance. A thin genotype takes the usual ones, other models the grid's."""
    sums = np.zeros((6, len(MODELS), samples[0].shape[1]))
    for (a, b), own in zip(samples, models, strict=True):
        own = np.where(np.isfinite(a + b), own, np.int8(-1))
        accumulate(own, np.array([np.ones_like(a), a, b, a * a, b * b, a * b]), sums)
    size = np.maximum(sums[0], LEAST_MEMBERS)
    a, b = sums[1:3] / size
    own = np.array([a, b, *((sums[3:] / size - [a * a, b * b, a * b]) * size / (size - 1))])
    enough, usual = sums[0] >= LEAST_MEMBERS, _IDEAL.copy()
    for index, model in enumerate(GENOTYPES):
        if enough[model].any():
            usual[:, index] = own[:, model, enough[model]].mean(1)
    usual[2:4] += LEAST_VARIANCE
    own[2:4] = own[2:4].clip(0) + RIDGE * extend(usual[..., None])[2:4]
    grid = extend(np.where(enough[GENOTYPES], own[:, GENOTYPES], usual[..., None]))
    return Clusters(*np.where(enough, own, grid).astype(np.float32))


def nearest_genotype(clusters: Clusters, points: np.ndarray) -> np.ndarray:
    """Call the SNPs that came without a genotype, except where the signal is missing."""
    nearest = clusters.distances(points)[0][GENOTYPES].argmin(0)
    return np.where(np.isfinite(points).all(0), nearest, -1).astype(np.int8)


def recognise(
    clusters: Clusters, points: np.ndarray, normal: int, tree: Tree, transitions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One sample's filtered states, its regions, and their log likelihood ratios."""
    squares, densities = clusters.distances(points)
    with_ba = [*range(len(MODELS)), AB]
    reduced = np.where(squares == squares.min(0), np.float32(0), np.float32(EXCLUDED))[with_ba]
    everywhere = np.ones(points.shape[1], bool)
    states = decode(reduced, tree, everywhere, transitions, normal, everywhere)
    change = np.sign(TOTAL[states] - normal)
    found = filters.regions(change)
    found = found[filters.outside_shade(found, squares[NORMAL_MODELS[normal]].min(0) < SHADE)]
    densities = densities[with_ba]
    evidence = densities[DENSITY_ROW[states], np.arange(states.size)] - normal_density(densities, normal)
    return filters.restate(states, change, found, normal), found, span_sums(evidence, found)
