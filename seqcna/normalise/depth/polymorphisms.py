"""The places where normals differ from the reference, and the depth that two copies have there.

People fall into evenly spaced clusters, junction reads say who has an allele, and GC and mappability
predict the depth roughly. Each kind of site below explains these in its own way. How common each kind is,
is fitted to the pool's own sites.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from seqcna.support.kernels import vector_kernel
from seqcna.support.numeric import coverage, quotient

COPIES = np.arange(17)
LEVELS = np.geomspace(0.02, 8, 151)  # of two copies, relative to the prediction; steps of 4%
PLAIN, BIAS, UNSTABLE, DELETION, DUPLICATION, MULTIALLELIC = KINDS = range(6)
# Under neutral drift, allele frequencies are even on a log scale. The upper half needs finer steps.
FREQUENCIES = np.array([0.01, 0.03, 0.08, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.93, 0.98])
HAPLOTYPE_MEANS = (1, 1.5, 2, 3, 4)  # copies, at multiallelic sites
# Misplaced reads fill a full deletion to a share of the depth. Counted without a filter on mapping quality,
# GSTM1 and RHD keep up to a quarter.
STRAYS, STRAY_CHANCES = (0.01, 0.12, 0.25), (0.8, 0.13, 0.07)
EMPTY_SD = 0.04  # of that share, between people
LEAST_SD = 0.03  # relative; no finer than the steps of LEVELS
MULTIPLIED = 30  # chances of at least 1e-9
OUTLIER = 0.005  # density of a depth that fits no whole copies, as a mosaic's: 2% spread over four units
LEAST_FIT = 0.15  # density at which a depth still fits whole copies: about 3 SDs off in a long site
AGAINST_JUNCTION = 0.05  # chance of junction reads in someone without that change in copies
UNSTABLE_SD, LEAST_TO_BE_UNSTABLE = 0.35, 4  # of log depth, too wide for clusters; and people needed
# A log level is told if it is as likely as a call must be to lie within half of the step from 2 copies to 3.
TOLERANCE, SURE = 0.2, 0.8
SURE_OF_BIAS = 0.99  # to take a variant that all normals share for bias would hide it, and call its absence
CROWD_BASES = 20_000  # on each side; real CNVs are about a hundred times further apart
ALSO_BIASED = 0.02  # assumed chance that the prediction fails at a variant
LEAST_FILLED = 0.35  # of two copies' depth: nearer to one copy than to misplaced reads
HALF_A_GAIN = 1.25  # of two copies' depth: nearer to three
LENGTH_CLASSES = 1000, 5000  # bases; the kinds are fitted for each, since bias is mostly short
PRIVATE = 0.001  # chance of each number of copies that the site's allele does not give
SAME_SITE = 0.5  # reciprocal overlap, the field's usual rule


class Sighting(NamedTuple):
    """A candidate in one normal, in bins. `junction` is -1 for a loss with junction reads, 1 for a gain."""

    first: int
    last: int
    junction: int


class Readings(NamedTuple):
    """Rows are sites and columns people. `noise` is the relative variance beyond that of counting."""

    observed: np.ndarray
    expected: np.ndarray
    noise: np.ndarray
    normal_copies: np.ndarray
    junction: np.ndarray

    def at(self, site: int) -> "Readings":
        return Readings(*(values[site] for values in self))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """For each site: the `level` of two copies, and whether it could be told.

    A site `is_empty` if nobody has reads there, and nothing shows that to be a deletion.
    `row` is that of `_genotype_shares` which fits best, or -1 where nobody differs. `stray` is one of STRAYS.
    """

    level: np.ndarray
    is_told: np.ndarray
    is_empty: np.ndarray
    row: np.ndarray
    stray: np.ndarray


def sites_of(sightings: Sequence[Sighting]) -> np.ndarray:
    """Disjoint rows of (first, last), cut at the ends of each variant that the sightings agree on."""
    variants: list[list[Sighting]] = []
    still_open: list[list[Sighting]] = []
    for each in sorted(sightings):
        still_open = [members for members in still_open if members[0].last > each.first]
        for members in still_open:
            other = members[0]
            shared = min(each.last, other.last) - each.first
            if shared >= SAME_SITE * max(each.last - each.first, other.last - other.first):
                members.append(each)
                break
        else:
            variants.append([each])
            still_open.append(variants[-1])
    best = ([each for each in members if each.junction] or members for members in variants)
    medians = [np.median([(each.first, each.last) for each in members], axis=0) for members in best]
    spans = np.array(medians, int).reshape(-1, 2)
    cuts = np.unique(spans)
    covered = coverage(np.searchsorted(cuts, spans), max(cuts.size - 1, 0)) > 0
    return np.column_stack([cuts[:-1], cuts[1:]])[covered]


@cache
def _genotype_shares(normal_copies: int) -> np.ndarray:
    """A row for each allele frequency of deletions, then of duplications, then for each haplotype mean."""
    haplotypes = [[f, 1 - f] for f in FREQUENCIES] + [[0, 1 - f, f] for f in FREQUENCIES]
    haplotypes += [[mean**k / math.factorial(k) for k in range(9)] for mean in HAPLOTYPE_MEANS]
    shares = np.zeros((len(haplotypes), COPIES.size))
    for row, own in zip(shares, haplotypes, strict=True):
        total = reduce(np.convolve, [np.array(own)] * normal_copies)[: COPIES.size]
        row[: total.size] = total / total.sum()
    return shares


@cache
def _rows_of_kinds() -> np.ndarray:
    """The chance of each row of `_genotype_shares`, for the three kinds of variant."""
    spectrum = np.gradient(np.log(FREQUENCIES))
    chances, count = np.zeros((3, 2 * FREQUENCIES.size + len(HAPLOTYPE_MEANS))), FREQUENCIES.size
    chances[0, :count] = chances[1, count : 2 * count] = spectrum
    chances[2, 2 * count :] = 1
    return chances / chances.sum(axis=1, keepdims=True)


def density(ratio: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Student's t with six degrees of freedom (assumed), whose scale is the root of `variance`."""
    distance = 1 + (ratio - mean) ** 2 / (6 * variance)
    return 0.38 / (distance**3 * np.sqrt(distance * variance))


_density = vector_kernel(density)


@vector_kernel
def _fill_likelihoods(reading: np.ndarray, levels: np.ndarray, stray: float, found: np.ndarray) -> None:
    """Of one reading, as a row of `Readings`: a row for each of COPIES, and a column for each level."""
    expected, noise, normal, junction = max(reading[1], 1e-3), reading[2], max(reading[3], 1), reading[4]
    ratio, floor = reading[0] / expected, 0.5 / expected**2 + EMPTY_SD**2
    for copies in range(len(found)):
        share = max(copies / normal, stray + (1 - stray) * copies / normal)
        weight = 1.0 if junction == 0 or (copies - normal) * junction > 0 else AGAINST_JUNCTION
        for at in range(levels.size):
            mean = levels[at] * share
            variance = mean / expected + (noise + LEAST_SD**2) * mean**2 + floor
            found[copies, at] = weight * _density(ratio, mean, variance)


@vector_kernel
def _likelihoods(rows: np.ndarray) -> np.ndarray:
    """Each row has the fields of `Readings`, a level and a stray."""
    found = np.empty((len(rows), COPIES.size, 1))
    for index in range(len(rows)):
        _fill_likelihoods(rows[index], rows[index, 5:6], rows[index, 6], found[index])
    return found


def likelihoods(readings: Readings, level: np.ndarray, stray: np.ndarray | float) -> np.ndarray:
    """Of each reading for each of COPIES, in a new last axis. `level` and `stray` broadcast against them."""
    rows = np.stack(np.broadcast_arrays(*readings, level, stray), axis=-1, dtype=np.float64)
    return _likelihoods(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], COPIES.size)


@vector_kernel
def _log_fits(people: np.ndarray, outliers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The log chance of all readings, by stray, row of shares and level. `shares` are by normal copies.

    Chances are multiplied, and a logarithm is taken only before their product could underflow.
    """
    rows, levels = shares.shape[1], LEVELS.size
    logs, product = np.zeros((len(STRAYS), rows, levels)), np.ones((rows, levels))
    each, chance = np.empty((COPIES.size, levels)), np.zeros(levels)
    for stray in range(len(STRAYS)):
        for person in range(len(people)):
            _fill_likelihoods(people[person], LEVELS, STRAYS[stray], each)
            own, is_due = shares[int(people[person, 3])], (len(people) - 1 - person) % MULTIPLIED == 0
            for row in range(rows):
                for copies in range(COPIES.size):
                    for at in range(levels if own[row, copies] else 0):
                        chance[at] += own[row, copies] * each[copies, at]
                for at in range(levels):
                    product[row, at] *= chance[at] + outliers[person]
                    chance[at] = 0
                for at in range(levels if is_due else 0):
                    logs[stray, row, at] += math.log(product[row, at])
                    product[row, at] = 1
    return logs


@cache
def _shares_up_to(most_copies: int) -> np.ndarray:
    """For each number of normal copies, the rows of `_genotype_shares` and then one for no change."""
    return np.array(
        [np.vstack([_genotype_shares(max(normal, 1)), normal == COPIES]) for normal in range(most_copies + 1)]
    )


def _by_kind(site: Readings, is_sequence: bool, shows_repeats: bool) -> tuple[np.ndarray, np.ndarray]:
    """One site's chance of its readings with each of LEVELS, for each kind.

    Also, for each level, the best pair of stray and row of `_genotype_shares`, as one index.
    """
    people = np.column_stack(site).astype(np.float64)[site.normal_copies > 0]
    site, level = Readings(*people.T), LEVELS[:, None]
    outlier = OUTLIER * np.minimum(np.sqrt(site.expected / 10), 1) + 1e-9
    logs = _log_fits(people, outlier, _shares_up_to(int(site.normal_copies.max())))
    unchanged = logs[0, -1]
    changed = logs[:, :-1] + np.log(np.outer(STRAY_CHANCES, _rows_of_kinds().sum(axis=0)))[:, :, None]
    expected = np.maximum(site.expected, 1e-3)
    variance = (level + 0.5 / expected) / expected + (site.noise + UNSTABLE_SD**2) * level**2
    wide = density(site.observed / expected, level, variance) * np.where(site.junction, AGAINST_JUNCTION, 1)
    unstable = np.log(wide + outlier).sum(axis=1)
    top = max(unchanged.max(), changed.max(), unstable.max())
    near, anywhere = _level_priors(_prediction_sd(site), is_sequence, shows_repeats)
    chances = np.empty((len(KINDS), LEVELS.size))
    chances[PLAIN] = np.exp(unchanged - top) * near
    chances[BIAS] = np.exp(unchanged - top) * anywhere
    chances[UNSTABLE] = np.exp(unstable - top) / LEVELS.size * (len(people) >= LEAST_TO_BE_UNSTABLE)
    variants = (_rows_of_kinds() > 0) @ np.exp(changed - top).sum(axis=0)
    chances[DELETION:] = variants * ((1 - ALSO_BIASED) * near + ALSO_BIASED * anywhere)
    return chances / chances.sum(), changed.reshape(-1, LEVELS.size).argmax(axis=0)


def _prediction_sd(site: Readings) -> float:
    """What the quietest library cannot explain at this width bounds the bias that all share."""
    return float(np.sqrt(site.noise.min() + LEAST_SD**2))


def _level_priors(sd: float, is_sequence: bool, shows_repeats: bool) -> tuple[np.ndarray, np.ndarray]:
    """Near the prediction; and anywhere, mostly below it, since bias loses reads.

    It does not lose all of them where the site `is_sequence` that reads can be placed in. Counts that
    do not tell ambiguous reads apart also pile up those of other places.
    """
    near = density(np.log(LEVELS), np.zeros(1), np.full(1, sd**2))
    # Assumed shapes: twice the predicted depth is a sixtieth as likely, or with pile-ups a quarter.
    anywhere = np.where(LEVELS < 1, LEVELS + 0.1, LEVELS ** (-6.0 if shows_repeats else -2.0))
    if is_sequence:
        near, anywhere = (shares * (STRAYS[-1] < LEVELS) for shares in (near, anywhere))
    return near / near.sum(), anywhere / anywhere.sum()


def judge(readings: Readings, spans: np.ndarray, is_sequence: np.ndarray, shows_repeats: bool) -> Verdicts:
    """`spans` are the sites' starts and ends, in order along the joined stretches.

    `is_sequence` flags those that are no assembly gap. `shows_repeats` says that the counts tell ambiguous
    reads apart.
    """
    count, ratios = len(spans), quotient(readings.observed, readings.expected, np.nan)
    is_shown = (ratios > LEAST_FILLED).any(axis=1) | readings.junction.any(axis=1)
    is_sequence = is_shown | (is_sequence & shows_repeats)
    chances = np.zeros((count, len(KINDS), LEVELS.size), np.float32)
    best = np.zeros((count, LEVELS.size), np.uint8)
    seen = readings.normal_copies.any(axis=1)
    for index in np.flatnonzero(seen).tolist():
        chances[index], best[index] = _by_kind(readings.at(index), is_sequence[index], shows_repeats)
    chances[~seen, PLAIN, np.searchsorted(LEVELS, 1)] = 1
    chances *= _kind_shares(chances.sum(axis=2), spans)[:, :, None]
    chances /= chances.sum(axis=(1, 2), keepdims=True)
    chances[:, UNSTABLE] = 0
    by_level, logs = chances.sum(axis=1), np.log(LEVELS)
    mode = by_level.argmax(axis=1)
    tolerance = np.maximum(TOLERANCE, 3 * np.sqrt(readings.noise.min(axis=1)))
    near = np.abs(logs - logs[mode, None]) <= tolerance[:, None]
    mass = (by_level * near).sum(axis=1)
    log_level = (by_level * near) @ logs / np.maximum(mass, 1e-30)
    is_variant = (chances[:, DELETION:] * near[:, None]).sum(axis=(1, 2)) > mass / 2
    is_empty = ~is_sequence & readings.expected.any(axis=1)
    # Where misplaced reads may pile up, a gain in everybody cannot be told from them.
    is_piled = is_variant & (ratios > HALF_A_GAIN).all(axis=1) & (ratios.shape[1] > 1 and not shows_repeats)
    is_sure = mass > np.where(np.abs(log_level) > tolerance, SURE_OF_BIAS, SURE)
    stray, row = np.divmod(best[np.arange(count), mode].astype(int), len(_genotype_shares(2)))
    return Verdicts(
        np.exp(log_level),
        is_sure & ~is_empty & ~is_piled,
        is_empty,
        np.where(is_variant, row, -1),
        np.array(STRAYS)[stray],
    )


def _kind_shares(chances: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each site, the shares of the kinds in its class of length: by EM, from one site of each kind.

    A crowd of sites, as in a satellite, counts as one.
    """
    middles = spans.mean(axis=1)
    crowd = np.searchsorted(middles, middles + CROWD_BASES) - np.searchsorted(middles, middles - CROWD_BASES)
    weights = 1 / crowd
    classes, fitted = np.digitize(spans[:, 1] - spans[:, 0], LENGTH_CLASSES), np.empty_like(chances)
    for alike in (classes == each for each in np.unique(classes)):
        shares = np.full(len(KINDS), 1 / len(KINDS))
        for _ in range(30):
            weighted = chances[alike] * shares
            shares = weights[alike] @ (weighted / weighted.sum(axis=1, keepdims=True)) + 1
            shares /= shares.sum()
        fitted[alike] = shares
    return fitted


def genotypes(person: Readings, verdicts: Verdicts) -> np.ndarray:
    """One person's likely mean copies at each site; NaN if no whole number fits."""
    normal = np.maximum(person.normal_copies, 1)[:, None]
    shares = np.where(normal == 2, _genotype_shares(2)[verdicts.row], _genotype_shares(1)[verdicts.row])
    shares = np.where(verdicts.row[:, None] < 0, normal == COPIES, shares)
    each = likelihoods(person, verdicts.level, verdicts.stray)
    weights = each * (shares + PRIVATE)
    fits = (each.max(axis=1) > LEAST_FIT) | (person.expected < 10)
    return np.where(fits, weights @ COPIES / weights.sum(axis=1), np.nan)
