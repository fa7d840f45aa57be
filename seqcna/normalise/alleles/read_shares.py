"""Genotypes, reference bias, noise and contamination from the reads of two alleles."""

from typing import NamedTuple

import numpy as np

from seqcna.model import NO_CALL

LEAST_DEPTH = 6  # with fewer reads, a heterozygote too often shows one allele
LEAST_ERROR, USUAL_ERROR = 0.002, 0.005  # share of a homozygote's reads that show the other allele
ERROR_SHAPE = 1.0  # of the beta distribution of that share: sites differ widely
IMBALANCED = 0.1  # prior share of heterozygotes whose alleles are in any proportion
TABLE_DEPTH = 400  # deeper sites are genotyped as if they had this many reads
BIAS_SD = 0.03  # prior, for samples with few heterozygotes
USUAL_CORRELATION, CORRELATION_SITES = 0.003, 50  # the prior overdispersion counts as so many sites
SPLIT_CORRELATION, SPLIT_LOG_ODDS = 0.03, 10  # ten times the usual overdispersion may be two bands
SPLITS, BAND_CORRELATIONS = np.arange(0, 0.4, 0.01), np.geomspace(0.001, 0.3, 12)
PURE_SHARE, PURE_DEPTH, LEAST_PURE = 0.2, 15, 200  # sites that are plainly homozygous
FOREIGN_MEAN, FOREIGN_SD = 0.3, 0.3  # of the other allele's share in a stranger, at common SNPs


class Errors(NamedTuple):
    """The other allele's mean share in homozygotes, and the share of foreign DNA."""

    rate: float
    contamination: float


def measure_errors(minor: np.ndarray, depth: np.ndarray) -> Errors:
    """Foreign DNA raises the other allele's mean share and also its spread between sites; errors do one."""
    pure = (minor < PURE_SHARE * depth) & (depth >= PURE_DEPTH)
    if np.count_nonzero(pure) < LEAST_PURE:
        return Errors(USUAL_ERROR, 0.0)
    minor, depth = minor[pure], depth[pure]
    rate = float(np.mean(minor / depth))
    variance = float(np.mean(minor * (minor - 1) / (depth * (depth - 1)))) - rate**2
    foreign = min((rate - USUAL_ERROR) / FOREIGN_MEAN, max(variance, 0) ** 0.5 / FOREIGN_SD)
    return Errors(max(rate, LEAST_ERROR), max(foreign, 0.0))


def _least_minor(error: float) -> np.ndarray:
    """By depth, the fewest reads of the rarer allele that make a heterozygote the likelier."""
    least = np.ones(TABLE_DEPTH + 1, np.float32)
    a, b = ERROR_SHAPE, ERROR_SHAPE * (1 - error) / error
    for depth in range(2, TABLE_DEPTH + 1):
        k = np.arange(depth // 2)
        ways = np.cumprod(np.r_[1, (depth - k) / (k + 1)])
        none = np.prod((b + np.arange(depth)) / (a + b + np.arange(depth)))
        homozygous = none * ways * np.cumprod(np.r_[1, (a + k) / (b + depth - k - 1)])
        heterozygous = (1 - IMBALANCED) * ways * 0.5**depth + IMBALANCED / (depth + 1)
        least[depth] = max(int(np.count_nonzero(homozygous > heterozygous)), 2)
    return least


def call_genotypes(alt: np.ndarray, depth: np.ndarray, error: float) -> np.ndarray:
    """The rule treats both alleles alike, and asks only whether errors explain the rarer one."""
    capped = np.minimum(depth, TABLE_DEPTH)
    least = _least_minor(error)[capped.astype(np.intp)]
    mixed = np.minimum(alt, depth - alt) * capped >= least * depth
    genotype = np.where(mixed, 1, 2 * (2 * alt > depth)).astype(np.int8)
    genotype[depth < LEAST_DEPTH] = NO_CALL
    return genotype


def without_bias(share: np.ndarray, depth: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Shares whose mean over the heterozygotes `rows` is 0.5, and how far from it they were.

    All heterozygotes count, since a cut around 0.5 would hide a part of the bias. Homozygotes stay put.
    """
    taper = 4 * share * (1 - share)
    weights = 4 * depth[rows].astype(np.float64) / (1 + USUAL_CORRELATION * depth[rows])
    total, excess = weights.sum() + BIAS_SD**-2, weights @ (share[rows] - 0.5)
    shift = excess / (weights @ taper[rows] + BIAS_SD**-2)
    return (share - np.float32(shift) * taper).clip(0, 1), float(excess / total)


def fit_correlation(baf: np.ndarray, depth: np.ndarray) -> float:
    """The beta-binomial's rho, by moments, from balanced heterozygotes."""
    correlation = USUAL_CORRELATION
    for _ in range(3):
        variance = heterozygous_sd(depth, correlation).astype(np.float64) ** 2
        squares = np.minimum((baf - 0.5) ** 2, 16 * variance)
        slope = 0.25 * (1 - 1 / depth)
        weights = slope / variance**2
        fitted = weights @ (squares - 0.25 / depth) / max(weights @ slope, 1e-9)
        pooled = (baf.size * fitted + CORRELATION_SITES * USUAL_CORRELATION) / (baf.size + CORRELATION_SITES)
        correlation = float(np.clip(pooled, 0, 0.5))
    return correlation


def fit_split(alt: np.ndarray, depth: np.ndarray, correlation: float) -> tuple[float, float]:
    """How far from 0.5 heterozygotes lie in two bands, or 0 if one wide band fits as well; and rho in a band.

    `correlation` is that of one band.
    """
    if correlation < SPLIT_CORRELATION:
        return 0.0, correlation
    usable = depth <= TABLE_DEPTH
    pairs = np.array([depth, np.minimum(alt, depth - alt)])[:, usable].round().astype(np.intp)
    keys, counts = np.unique(pairs[0] * TABLE_DEPTH + pairs[1], return_counts=True)
    reads, minor = np.divmod(keys, TABLE_DEPTH)
    splits, correlations = np.meshgrid(SPLITS, BAND_CORRELATIONS, indexing="ij")
    total = 1 / correlations[..., None] - 1
    a, b = total * (0.5 + splits[..., None]), total * (0.5 - splits[..., None])

    def chance(rarer: np.ndarray, reads: np.ndarray) -> np.ndarray:
        return beta_binomial(rarer, reads, a, b) + beta_binomial(rarer, reads, b, a)

    # A heterozygote is called from two reads of each allele on.
    depths, which = np.unique(reads, return_inverse=True)
    called = 1 - chance(np.zeros_like(depths), depths) - chance(np.ones_like(depths), depths)
    fits = np.log(chance(minor, reads) + 1e-6) @ counts - np.log(called) @ np.bincount(which, counts)
    best = np.unravel_index(fits.argmax(), fits.shape)
    if fits[best] - fits[0].max() < SPLIT_LOG_ODDS or splits[best] ** 2 < correlations[best]:
        return 0.0, correlation
    return float(splits[best]), float(correlations[best])


def beta_binomial(some: np.ndarray, reads: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From tables of rising factorials. `a` and `b` have a last axis of one, which the reads take over."""

    def rising(start: np.ndarray) -> np.ndarray:
        steps = np.log(start + np.arange(TABLE_DEPTH))
        return np.concatenate([np.zeros_like(start), steps.cumsum(axis=-1)], axis=-1)

    factorial = rising(np.ones(1))
    ours, others, both = (rising(start) - factorial for start in (a, b, a + b))
    return np.exp(ours[..., some] + others[..., reads - some] - both[..., reads])


def heterozygous_sd(depth: np.ndarray, correlation: float) -> np.ndarray:
    return np.sqrt(0.25 * (correlation + (1 - correlation) / np.maximum(depth, 1)), dtype=np.float32)


def homozygous_sd(depth: np.ndarray, error: float) -> np.ndarray:
    """The root mean square distance from 0 or 1; at least half a read, so one stray read is no outlier."""
    depth = np.maximum(depth, 1)
    variance = np.maximum(error / depth + error**2 * (1 + 1 / ERROR_SHAPE), 0.25 / depth**2)
    return np.sqrt(variance, dtype=np.float32)
