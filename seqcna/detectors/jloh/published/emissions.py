"""The copy states, what they predict for BAF and LRR, and the M step."""

from typing import NamedTuple

import numpy as np

from seqcna.model import NO_CALL, Alleles

MAX_COPIES = 5
# (minor, major), the normal state first.
STATES = (
    (1, 1),
    *((a, b) for a in range(3) for b in range(a, MAX_COPIES + 1 - a) if (a, b) != (1, 1)),
)
MINOR, MAJOR = np.array(STATES).T
ORDERS = np.where(MINOR == MAJOR, 1, 2)  # how many of the 21 ordered states each stands for
SHARES = np.geomspace(0.01, 0.98, 2000)  # what the M step chooses from
HETEROZYGOUS_BAF = 0.2, 0.8  # the paper's thresholds, for markers without a call
# A density never falls below this share of its peak, which keeps messages within float32.
FLOOR = 1e-5
OUTLIER = -2 * np.log(FLOOR)  # the squared z at which the floor takes over
# Of the fitted LRR scale to the platform's. Unbounded, a tiny share with a huge scale would fit waves.
SCALE_RANGE = 0.5, 1.5
MIN_NOISE = 0.1


class Estimate(NamedTuple):
    share: float
    scale: float
    shift: float = 0.0
    gc_slope: float = 0.0
    baf_noise: float = 1.0  # multiples of each marker's own SD
    log2_noise: float = 1.0


class Observed(NamedTuple):
    """A run of markers. Weights are 1 / variance; BAF is held only for heterozygotes."""

    rows: slice
    genotype: np.ndarray
    heterozygotes: np.ndarray
    baf: np.ndarray  # less 0.5
    baf_weight: np.ndarray
    columns: np.ndarray  # 1, GC less its mean, LRR
    log2_weight: np.ndarray  # 0 where LRR is missing


class Sums(NamedTuple):
    """Weighted sums over markers, which are all that the M step needs."""

    baf_count: float
    baf_squares: float
    baf_by_state: np.ndarray  # weights, and BAF towards the major copy
    log2_count: float
    products: np.ndarray  # of the columns
    log2_by_state: np.ndarray  # the columns


def observe(alleles: Alleles, rows: slice, gc: np.ndarray) -> Observed:
    baf, baf_sd = alleles.baf[rows], alleles.heterozygous_sd[rows]
    genotype = alleles.genotype[rows].astype(np.int8)
    genotype[(genotype == NO_CALL) & (baf > HETEROZYGOUS_BAF[0]) & (baf < HETEROZYGOUS_BAF[1])] = 1
    genotype[~alleles.markers.polymorphic[rows]] = NO_CALL
    used = np.flatnonzero((genotype == 1) & np.isfinite(baf) & (baf_sd > 0))
    log2, log2_sd = alleles.log2[rows], alleles.log2_sd[rows]
    present = np.isfinite(log2) & (log2_sd > 0)
    columns = np.column_stack([np.ones(log2.size), gc[rows], np.where(present, log2, 0)])
    values = baf[used] - 0.5, baf_sd[used] ** -2, columns, np.where(present, log2_sd, np.inf) ** -2
    return Observed(rows, genotype, used, *(value.astype(np.float32) for value in values))


def total_copies(share: float | np.ndarray) -> np.ndarray:
    return 2 * (1 - share) + share * (MINOR + MAJOR)


def baf_shifts(share: float | np.ndarray) -> np.ndarray:
    """((1 - w) + w x major) / total - 0.5."""
    return share * (MAJOR - MINOR) / (2 * total_copies(share))


def _squared_z(observed: Observed, estimate: Estimate) -> tuple[np.ndarray, np.ndarray]:
    """Of BAF (2 x heterozygotes x states) and of LRR (markers x states)."""
    shifts = baf_shifts(estimate.share).astype(np.float32)
    baf = observed.baf[:, None] - np.array([shifts, -shifts])[:, None]
    baf *= baf
    baf *= observed.baf_weight[:, None] / estimate.baf_noise**2
    levels = estimate.scale * np.log2(total_copies(estimate.share) / 2) + estimate.shift
    log2 = observed.columns[:, 2:] - estimate.gc_slope * observed.columns[:, 1:2] - levels.astype(np.float32)
    log2 *= log2
    log2 *= observed.log2_weight[:, None] / estimate.log2_noise**2
    return baf, log2


def densities(observed: Observed, estimate: Estimate) -> np.ndarray:
    """As `Chain.density`, up to a factor that depends only on the noise."""
    baf, log2 = _squared_z(observed, estimate)
    for values in baf, log2:
        np.minimum(values, np.float32(OUTLIER), out=values)
        values *= -0.5
        np.exp(values, out=values)
    density = np.array([log2, log2])
    density[:, observed.heterozygotes] *= baf
    return density


def sums(observed: Observed, estimate: Estimate, posterior: np.ndarray) -> Sums:
    """Values on the floor say nothing about the parameters, and are left out."""
    baf_z, log2_z = _squared_z(observed, estimate)
    ordered, states = posterior[:, observed.heterozygotes], posterior[0] + posterior[1]
    weight = observed.baf_weight * (np.einsum("oms,oms->m", ordered, baf_z) < OUTLIER)
    weighted = weight * observed.baf
    by_state = [
        np.einsum("m,ms->s", weight, ordered[0] + ordered[1], dtype=float),
        np.einsum("m,ms->s", weighted, ordered[0] - ordered[1], dtype=float),
    ]
    log2_weight = observed.log2_weight * (np.einsum("ms,ms->m", states, log2_z) < OUTLIER)
    columns = observed.columns.T * log2_weight.astype(float)
    return Sums(
        np.count_nonzero(weight),
        float(np.sum(weighted * observed.baf, dtype=float)),
        np.array(by_state),
        np.count_nonzero(log2_weight),
        np.einsum("cm,md->cd", columns, observed.columns),
        np.einsum("cm,ms->cs", columns, states),
    )


def maximise(total: Sums, platform_scale: float) -> Estimate:
    """At each share the rest is weighted least squares; the share with the best profile likelihood wins."""
    shifts, levels = baf_shifts(SHARES[:, None]), np.log2(total_copies(SHARES[:, None]) / 2)
    baf_squares = total.baf_squares + shifts**2 @ total.baf_by_state[0] - 2 * shifts @ total.baf_by_state[1]
    # The shift and the GC term are projected out of both the levels and the LRR.
    inverse, with_log2 = np.linalg.pinv(total.products[:2, :2]), total.products[:2, 2]
    crossed = levels @ total.log2_by_state.T
    projected = crossed[:, :2] @ inverse
    spread = levels**2 @ total.log2_by_state[0] - (projected * crossed[:, :2]).sum(1)
    covariance = crossed[:, 2] - projected @ with_log2
    scales = np.clip(covariance / np.maximum(spread, 1e-12), *np.multiply(SCALE_RANGE, platform_scale))
    log2_squares = total.products[2, 2] - with_log2 @ inverse @ with_log2
    log2_squares = log2_squares - 2 * scales * covariance + scales**2 * spread
    counts = np.array([total.baf_count, total.log2_count])
    variances = np.maximum(np.column_stack([baf_squares, log2_squares]) / counts.clip(1), MIN_NOISE**2)
    best = np.argmin(np.log(variances) @ counts)
    terms = inverse @ (with_log2 - scales[best] * crossed[best, :2])
    return Estimate(*map(float, (SHARES[best], scales[best], *terms, *np.sqrt(variances[best]))))
