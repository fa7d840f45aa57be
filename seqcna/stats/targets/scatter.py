"""How far a target's count strays from its expectation: by its depth, and by the target's own record.

A count of mean m has the variance a m + b m^2, times the target's own factor. On the scale on which that is
constant, it follows Student's distribution, whose tails stand for the accidents of capture.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcna.support.kernels import kernel
from seqcna.support.numeric import robust_sd, thinned

DEPTH_CLASSES, CLASS_SIZE, MOST_TRUSTED = 8, 40, 2000  # and values in a class
COUNTING_SD = 0.3  # of log a among the libraries of a batch
LEAST_COUNTING, LEAST_EXCESS = 0.3, 1e-4  # counts made from mean depth are somewhat smoother than Poisson's
SCORE_STEP, NO_SCORE = 0.1, -128  # normals' scores are kept in a byte
WILD_SHARE, WILD_WEIGHT, WILD_VARIANCE = 0.02, 2.0, 4.0  # targets in repeats and duplications. Assumed
MOST_SQUARE = 64.0  # of one normal's score, so that one unrecognised event does not silence a target
PRIOR_NORMALS = np.array([2.0, 4, 8, 16, 32, 64])  # the weight of the usual variance against a target's own
DEGREES = np.array([3.0, 4, 5, 7, 10, 14, 20, 30])  # no more, since the tails beyond the fit are unseen
FITTED_SCORE = 4.5  # beyond it lie true events, so the tails are fitted to what is within


class Trend(NamedTuple):
    """a and b."""

    counting: float
    excess: float

    def variance(self, expected: np.ndarray) -> np.ndarray:
        """Relative to the mean's square."""
        return self.counting / np.maximum(expected, 1e-3) + self.excess

    def scores(self, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return stabilised(observed, *self) - stabilised(expected, *self)


class Tails(NamedTuple):
    prior_normals: float
    degrees: float


@kernel
def stabilised(counts: np.ndarray, counting: float, excess: float) -> np.ndarray:
    """Anscombe's transform of the negative binomial, to a variance of 1."""
    return 2 / math.sqrt(excess) * np.arcsinh(np.sqrt(excess * (counts / counting + 0.375)))


def fit_trend(logs: np.ndarray, expected: np.ndarray, usual_counting: float) -> Trend:
    """From log ratios about 0, in classes of depth. Where those are few or alike, the usual a stands."""
    classes = np.array_split(np.argsort(expected), np.clip(logs.size // CLASS_SIZE, 1, DEPTH_CLASSES))
    variances = np.array([robust_sd(logs[rows]) ** 2 for rows in classes]) + 1e-6
    inverses = np.array([1 / expected[rows[rows.size // 2]] for rows in classes])
    most_counting = max((variances / inverses).max(), usual_counting, 1)
    countings = np.geomspace(LEAST_COUNTING, most_counting, 40)[:, None, None]
    excesses = np.geomspace(LEAST_EXCESS, max(variances.max(), 1e-3), 60)[:, None]
    misfits = (np.log((countings * inverses + excesses) / variances) ** 2).sum(axis=2)
    # The log of a variance from n values' median has the variance 5.4 / n.
    misfits *= min(logs.size / len(classes), MOST_TRUSTED) / 5.4
    misfits += (np.log(countings[..., 0] / usual_counting) / COUNTING_SD) ** 2
    row, column = np.unravel_index(misfits.argmin(), misfits.shape)
    return Trend(float(countings[row, 0, 0]), float(excesses[column, 0]))


def as_bytes(scores: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.rint(scores / SCORE_STEP).clip(-127, 127), nan=NO_SCORE).astype(np.int8)


@kernel
def summed_squares(
    scores: np.ndarray, weights: np.ndarray, left_out: np.ndarray, links: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each target, the weighted sum of the normals' squared scores, and of those that have one.

    A normal's score leans against those of the `left_out` rows, which helped to predict it. `links` holds
    these partial correlations, by which their part is taken out again.
    """
    squares, people = np.zeros((2, scores.shape[1]), np.float32)
    lean = np.empty(scores.shape[1], np.float32)
    for row in np.flatnonzero(weights):
        lean[:], left = 0, 1.0
        for other in left_out:
            link = np.float32(links[row, other])
            left -= float(link) ** 2
            for at in range(lean.size):
                lean[at] += link * scores[other, at] * (scores[other, at] != NO_SCORE)
        scale, weight = np.float32(SCORE_STEP**2 / max(left, 0.25)), np.float32(weights[row])
        for at in range(lean.size):
            known = weight * np.float32(scores[row, at] != NO_SCORE)
            squares[at] += known * min((scores[row, at] + lean[at]) ** 2 * scale, np.float32(MOST_SQUARE))
            people[at] += known
    return squares, people


def own_factors(squares: np.ndarray, people: np.ndarray, prior_normals: float) -> np.ndarray:
    """The posterior mean of each target's variance. Most are near the usual one, and a few are far above."""
    from scipy.special import expit, gammaln

    def log_chance(weight: float, variance: float) -> np.ndarray:
        """Of the scores, under an inverse gamma prior."""
        half = (weight + people) / 2
        constant = weight / 2 * math.log(weight * variance) - math.lgamma(weight / 2)
        return gammaln(half) - half * np.log(weight * variance + squares) + constant

    wild_chance = expit(
        log_chance(WILD_WEIGHT, WILD_VARIANCE) - log_chance(prior_normals, 1) + math.log(WILD_SHARE)
    )
    usual = (prior_normals + squares) / (prior_normals + people)
    return usual + wild_chance * ((WILD_WEIGHT * WILD_VARIANCE + squares) / (WILD_WEIGHT + people) - usual)


def fit_tails(scores: np.ndarray, squares: np.ndarray, people: np.ndarray) -> Tails:
    """By likelihood. Each score comes with the sums that the other normals give for its target."""
    scores, squares, people = (thinned(values) for values in (scores, squares, people))

    def cost(prior_normals: float) -> float:
        factors = own_factors(squares, people, prior_normals)
        own = scores / np.sqrt(factors)
        scale = student_scale(own, 7.0)
        return float(np.mean(4 * np.log1p((own / scale) ** 2 / 7) + np.log(factors) / 2) + math.log(scale))

    prior_normals = min(PRIOR_NORMALS.tolist(), key=cost)
    own = scores / np.sqrt(own_factors(squares, people, prior_normals))
    return Tails(prior_normals, float(DEGREES[degree_likelihoods(own).argmax()]))


def student_scale(scores: np.ndarray, degrees: float) -> float:
    sd = robust_sd(scores)
    squares, variance = scores[np.abs(scores) < 2 * FITTED_SCORE * sd] ** 2, sd**2
    for _ in range(5 if squares.size else 0):
        variance = float(np.mean((degrees + 1) * squares / (degrees + squares / variance)))
    return math.sqrt(max(variance, 0.01))


def degree_likelihoods(scores: np.ndarray) -> np.ndarray:
    """The log likelihood of each of DEGREES, at its best scale, from a histogram up to FITTED_SCORE."""
    edges = np.linspace(0, FITTED_SCORE, 46)
    counts = np.histogram(np.abs(scores) / max(robust_sd(scores), 1e-6), edges)[0]
    middles, degrees = (edges[1:] + edges[:-1]) / 2, DEGREES[:, None, None]
    logs = -(degrees + 1) / 2 * np.log1p((middles / np.linspace(0.75, 1.15, 41)[:, None]) ** 2 / degrees)
    logs -= np.log(np.exp(logs).sum(axis=2, keepdims=True))
    return (logs @ counts).max(axis=1)
