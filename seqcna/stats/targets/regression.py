"""A library's log depths as a mixture of the normals', and a smooth function of GC content.

The shares add up to 1. They are drawn towards equal ones by a ridge whose strength the data choose, so the
normals that resemble the library count most, and only the patterns that stand out of the noise are followed.
"""

from typing import NamedTuple

import numpy as np

from seqcna.support.numeric import robust_sd

MOST_NORMALS = 64  # the nearest; more would lower the noise by under 1%
ROUNDS = 4  # of reweighting
OUTLIER_DEGREES = 4  # of the Student distribution that weighs the residuals
LEVEL_REACH = 10  # values on each side; their median shows an event that no weight would set aside
LEAST_LEVEL = 0.1  # log depth; a slighter shift is left for the patterns to explain
WIDEST_SPREAD = 2  # times the variance among normals that nine targets in ten stay under
RIDGES = np.geomspace(1e-5, 10, 25)  # relative to the strongest pattern's sum of squares


class Mixture(NamedTuple):
    """`shares` and `likeness`, from 0 to 1, have a value for each normal; `slopes` one for each covariate.

    `absorbed` is the part of each fitted value's prediction that came from the value itself.
    """

    shares: np.ndarray
    slopes: np.ndarray
    likeness: np.ndarray
    absorbed: np.ndarray


def local_level(values: np.ndarray) -> np.ndarray:
    """The running median where it is clearly not 0, and else 0."""
    from scipy.ndimage import median_filter

    level = median_filter(values, 2 * LEVEL_REACH + 1, mode="mirror")
    noise = robust_sd(values - level) * np.sqrt(np.pi / 2 / (2 * LEVEL_REACH + 1))
    return np.where(np.abs(level) > max(LEAST_LEVEL, 3 * noise), level, 0)


def fit_mixture(
    own: np.ndarray, normals: np.ndarray, covariates: np.ndarray, precision: np.ndarray
) -> Mixture:
    """Values are in genomic order, with a row for each normal and covariate. The first covariate is 1."""
    trust = precision * _ordinariness(normals, precision)
    distances = _distances(own, normals, trust)
    chosen = np.argsort(distances, kind="stable")[:MOST_NORMALS]
    mean = normals[chosen].mean(axis=0)
    design, target = np.vstack([covariates, normals[chosen] - mean]), own - mean
    residuals = target - np.median(target)
    for _ in range(ROUNDS):
        level = local_level(residuals)
        scores = (residuals - level) * np.sqrt(precision)
        weights = trust / (1 + (scores / max(robust_sd(scores), 1e-6)) ** 2 / OUTLIER_DEGREES)
        coefficients, inverse = _ridge(design, target - level, weights.astype(np.float32), len(covariates))
        residuals = target - coefficients @ design
    leverage = weights * ((inverse @ design) * design).sum(axis=0)
    slopes, changes = np.split(coefficients, [len(covariates)])
    shares = np.zeros(len(normals), np.float32)
    shares[chosen] = changes - changes.mean() + 1 / chosen.size
    likeness = np.minimum(np.quantile(distances, 0.25, method="higher") / distances, 1) ** 2
    return Mixture(shares, slopes, likeness, (residuals - level) * leverage / (1 - leverage.clip(max=0.5)))


def _ordinariness(normals: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Near 0 where normals differ far more than elsewhere. Else the shares would fit a common deletion."""
    spread = normals.var(axis=0) * precision + 1e-9
    return np.minimum(WIDEST_SPREAD * np.quantile(spread, 0.9) / spread, 1) ** 2


def _distances(own: np.ndarray, normals: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Like variances. Steps between neighbours hardly feel an event."""
    steps = np.abs(np.diff(normals - own, axis=1)).clip(max=1)
    return (steps @ np.sqrt(np.minimum(precision[1:], precision[:-1]))) ** 2 + 1e-9


def _ridge(
    design: np.ndarray, target: np.ndarray, weights: np.ndarray, free: int
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and the inverse of their normal equations. The first `free` are not shrunk."""
    rows = np.vstack([design, target.astype(np.float32)]) * np.sqrt(weights)
    products = (rows @ rows.T).astype(np.float64)
    products[range(free), range(free)] += 1e-5 * products[0, 0]  # covariates may be constant, or alike
    rest = products[free:, free:] - products[free:, :free] @ np.linalg.solve(
        products[:free, :free], products[:free, free:]
    )
    squares, directions = np.linalg.eigh(rest[:-1, :-1])
    squares = squares.clip(0)
    ridges = (squares[-1] + 1e-3 * products[0, 0]) * RIDGES[:, None]
    left = rest[-1, -1] - ((directions.T @ rest[:-1, -1]) ** 2 / (squares + ridges)).sum(axis=1)
    # Minus twice the marginal log likelihood, with the noise's scale integrated out.
    costs = (target.size - free) * np.log(left.clip(1e-9)) + np.log1p(squares / ridges).sum(axis=1)
    penalty = np.where(np.arange(len(design)) < free, 0, ridges[costs.argmin()])
    inverse = np.linalg.inv(products[:-1, :-1] + np.diag(penalty))
    return (inverse @ products[:-1, -1]).astype(np.float32), inverse.astype(np.float32)
