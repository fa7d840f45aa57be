"""X and Y of each sample, calibrated on the unrelated people of its sex or else on their own noise.

A marker's LRR at one copy is not that at two less a constant, and some markers see both X and Y. So men
say little about a woman's X, and only men say what one copy of a marker looks like.
"""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from seqcna.model import NO_CALL, Alleles
from seqcna.model.alleles import YLevel
from seqcna.model.builds import BUILDS
from seqcna.normalise.alleles.batch import LEAST_DONORS
from seqcna.normalise.alleles.noise import measure_waves, neighbour_sd, overall_sd
from seqcna.normalise.alleles.quality import Quality, waviness
from seqcna.normalise.arrays import sex_chromosomes as sex
from seqcna.normalise.arrays.bands import homozygous_sd, intermediate
from seqcna.normalise.arrays.clusters import column_medians
from seqcna.normalise.arrays.single import Design
from seqcna.stats.missing import finite_median
from seqcna.stats.mosaic.y_copies import fit_y
from seqcna.support.numeric import quotient, robust_sd, running_mean
from seqcna.support.store import Store

MOST_DONORS = 31
FIT_BLOCK, LEAST_FIT = 100, 50  # markers
Y_LEVEL_SD, Y_LEVEL_PRIOR = 0.05, 6  # between men, as on two Illumina arrays; it counts as so many men
MOST_WAVE_RATIO = 3
EVIDENT_LEVEL = 5  # SDs
SHARED_HETEROZYGOSITY = 0.25  # share of men, or of neighbours on Y, that only a second locus explains
SHARED_REACH = 10  # markers
LEAST_RESPONSE = 1 / 3  # of the usual difference between the sexes, at a marker that sees one chromosome


class Donors(NamedTuple):
    """Medians of people of one sex. The arrays have a value for each of `Design.sexual`."""

    people: int
    log2: np.ndarray
    heterozygosity: np.ndarray
    x_level: float
    y_spread: float


class SameSex:
    """Holds X and Y while the rest of the batch is corrected, and then calibrates them."""

    def __init__(self, design: Design, store: Store) -> None:
        self._design, self._store = design, store
        self._on_y = np.isin(design.sexual, design.y)
        self._levels: dict[str, sex.Levels] = {}
        self._reported: dict[str, tuple[float, float]] = {}  # the median LRR of X and of Y
        self._donors = lru_cache(8)(self._summary)

    def set_aside(self, alleles: Alleles, levels: sex.Levels) -> None:
        """Blank in place what must not correct the other sex: Y, and a man's X-transposed region."""
        rows = self._design.sexual
        self._levels[alleles.sample] = levels
        on_x, on_y = (finite_median(alleles.log2[own]) for own in (self._design.x, self._design.y))
        self._reported[alleles.sample] = on_x - levels.x.shift, on_y
        self._store.put(alleles.sample, "sexual", np.array([alleles.log2[rows], alleles.baf[rows]]))
        alleles.log2[rows[self._on_y | (self._design.transposed[rows] & _has_y(alleles))]] = np.nan

    def usual(self, qualities: Mapping[str, Quality]) -> tuple[list[str], list[str]]:
        """The sound samples with one X and a whole Y, and those with two X and no Y."""
        with_y = self._design.markers.genome.ploidy.heterogametic
        sound = {name: each.karyotype for name, each in sorted(qualities.items()) if each.exemplary}
        return (
            [
                name
                for name, own in sound.items()
                if own.sex == with_y and own.x in (1, None) and own.y in (1, None)
            ],
            [name for name, own in sound.items() if own.sex != with_y and own.x == 2],
        )

    def _summary(self, samples: tuple[str, ...]) -> Donors:
        log2, baf = np.array([self._store.get(each, "sexual") for each in samples]).swapaxes(0, 1)
        x, y = np.array([(self._levels[each].x.level, self._levels[each].y or 0) for each in samples]).T
        spread = robust_sd(y - x - np.median(y - x))
        return Donors(
            len(samples), column_medians(log2), intermediate(baf).mean(0), float(np.median(x)), spread
        )

    def calibrated(
        self, alleles: Alleles, quality: Quality, men: tuple[str, ...], women: tuple[str, ...]
    ) -> Alleles:
        """`men` and `women` are unrelated to the sample. Its `quality` gets the final copies of Y."""
        rows, on_y = self._design.sexual, self._on_y
        alone = self._store.get(alleles.sample, "sexual")[0]
        by_men = self._donors(men) if len(men) >= LEAST_DONORS else None
        by_women = self._donors(women) if women else None
        if by_men and self._levels[alleles.sample].x.is_inferred:
            alleles = self._recounted(alleles, quality, alone, by_men)
        alike = by_men if _has_y(alleles) else by_women if len(women) >= LEAST_DONORS else None
        terms = [np.nan_to_num(alone - alleles.log2[rows]), *([alike.log2] if alike else [])]
        log2 = alleles.log2.copy()
        log2[rows] = alone
        shared = self._shared(alleles, alone, by_men, by_women) if _has_y(alleles) else on_y
        for own in (~on_y & ~shared, on_y & ~shared):
            log2[rows[own]] = _residuals(alone[own], np.array(terms)[:, own])
        if not _has_y(alleles):
            return replace(alleles, log2=log2)
        man = _without(replace(alleles, log2=log2), rows[shared])
        return self._on_own_scale(man, quality, alone, by_men, by_women)

    def against_normal(self, tumour: Alleles, normal: Alleles) -> Alleles:
        """Put a tumour's X and Y as far from its normal's as the reports have them.

        Alone, an array counts the copies of X by its heterozygotes, which a tumour's changes mislead.
        """
        design, log2, stretch = self._design, tumour.log2.copy(), 1.0
        if _has_y(normal):
            stretch = sex.LOG2_SCALE / self._levels[normal.sample].response
        for rows, own, usual in zip(
            (design.x, design.y), self._reported[tumour.sample], self._reported[normal.sample], strict=True
        ):
            log2[rows] += (
                finite_median(normal.log2[rows]) + (own - usual) * stretch - finite_median(log2[rows])
            )
        return replace(tumour, log2=log2)

    def _recounted(self, man: Alleles, quality: Quality, alone: np.ndarray, men: Donors) -> Alleles:
        """Count the copies of X by its level against other men's. `alone` is moved in place."""
        levels, log2 = self._levels[man.sample], man.log2.copy()
        x = levels.x._replace(copies=2 if levels.x.level - men.x_level > sex.USUAL_RESPONSE / 2 else 1)
        alone[~self._on_y] += x.shift - levels.x.shift
        log2[self._design.x] += x.shift - levels.x.shift
        self._levels[man.sample] = levels._replace(x=x)
        quality.karyotype = replace(quality.karyotype, x=x.copies, x_doubt="")
        return replace(man, log2=log2)

    def _shared(self, man: Alleles, log2: np.ndarray, men: Donors | None, women: Donors | None) -> np.ndarray:
        """Flags the markers that see both X and Y. In the X-transposed region all may, unless others tell."""
        rows, on_y = self._design.sexual, self._on_y
        shared = self._design.transposed[rows]
        if not shared.any():
            shared = _seems_transposed(man.markers.positions[rows], man.baf[rows], ~on_y)
        if men and not on_y.all():
            high = men.log2 - finite_median(men.log2[~on_y]) > LEAST_RESPONSE * sex.LOG2_SCALE
            shared &= on_y | high | (men.heterozygosity > 0)
        if men and women and on_y.any():
            difference = (men.log2 - women.log2)[on_y]
            shared[on_y] = difference < LEAST_RESPONSE * finite_median(difference)
        if men:
            shared |= men.heterozygosity * men.people > max(SHARED_HETEROZYGOSITY * men.people, 1)
        if self._levels[man.sample].x.copies != 1:  # Y adds little to two X, and they have heterozygotes
            shared &= on_y
        # Copies of Y are alike, so a bright heterozygote there has its other allele elsewhere.
        mixed = intermediate(man.baf[rows[on_y]]) & (log2[on_y] > self._bright(man.sample))
        if mixed.any():
            shared[on_y] |= mixed | (
                running_mean(mixed.astype(np.float32), SHARED_REACH) > SHARED_HETEROZYGOSITY
            )
        return shared

    def _bright(self, sample: str) -> float:
        return max((self._levels[sample].y or 0) - sex.LOG2_SCALE / 2, sex.ABSENT_Y_LEVEL)

    def _on_own_scale(
        self, man: Alleles, quality: Quality, alone: np.ndarray, men: Donors | None, women: Donors | None
    ) -> Alleles:
        """Give a change of copies on a man's X and Y the autosomes' scale, and put Y at its copies."""
        design, levels, log2 = self._design, self._levels[man.sample], man.log2
        response = levels.response
        if men and women and design.x.size >= sex.LEAST_X_MARKERS:
            response = float(np.clip(women.x_level - men.x_level, *sex.RESPONSES))
        stretch = sex.LOG2_SCALE / response
        if levels.x.copies == 1:
            log2[design.x] = (log2[design.x] + sex.LOG2_SCALE) * stretch - sex.LOG2_SCALE
        if levels.y is None or not np.isfinite(log2[design.y]).any():
            log2[design.y] = np.nan
            return _with_own_noise(man, design, levels)
        level = self._against(men, man, alone, stretch) if men else levels.y_level(quality.waviness)
        fit = fit_y(man, level, levels.x.copies)
        copies = fit.copies if fit.is_changed else 1
        value, sd = min(level.readings, key=lambda reading: abs(reading[0]))
        if not fit.is_changed and abs(value) > EVIDENT_LEVEL * sd:  # a change in most of Y, not in all
            copies = 2 ** (value / sex.LOG2_SCALE)
        centre = sex.present_level(log2[design.y], design.markers.genome)
        log2[design.y] = (log2[design.y] - centre) * stretch + man.expected_log2(copies)
        if quality.karyotype.y:
            quality.karyotype = replace(quality.karyotype, y=copies)
        return replace(_with_own_noise(man, design, levels), y_level=level)

    def _against(self, men: Donors, man: Alleles, alone: np.ndarray, stretch: float) -> YLevel:
        """Y's level against other men's. A dim or flat array lowers X and Y alike."""
        x = self._levels[man.sample].x
        differences = (alone - men.log2)[self._on_y & np.isfinite(man.log2[self._design.sexual])]
        value = sex.present_level(differences, man.markers.genome) - (x.level - men.x_level) * (x.copies == 1)
        squares = Y_LEVEL_PRIOR * Y_LEVEL_SD**2 + (men.people - 1) * men.y_spread**2
        variance = squares / (Y_LEVEL_PRIOR + men.people - 1) * (1 + math.pi / 2 / men.people)
        sd = math.sqrt(variance + neighbour_sd(differences) ** 2 / differences.size)
        return YLevel(((value * stretch, sd * stretch),), sex.RESPONSE_DOUBT)


def unrelated(samples: Sequence[str], relatives: Container[str]) -> tuple[str, ...]:
    return tuple(islice((name for name in samples if name not in relatives), MOST_DONORS))


def _seems_transposed(positions: np.ndarray, baf: np.ndarray, on_x: np.ndarray) -> np.ndarray:
    """Without a build, flag where human builds have the region, if a man is heterozygous there above all."""
    spans = np.array([build.transposed["X"] for build in BUILDS if build.transposed])
    inside, mixed = on_x & (positions >= spans.min()) & (positions < spans.max()), intermediate(baf)
    expected = float(inside.sum() * mixed[on_x].mean()) if on_x.any() else 0.0
    return inside & (np.count_nonzero(mixed & inside) > expected + EVIDENT_LEVEL * math.sqrt(expected + 1))


def _has_y(alleles: Alleles) -> bool:
    return alleles.sex == alleles.markers.genome.ploidy.heterogametic


def _residuals(log2: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Less the share of each term that the sample has. The fit is within blocks of like copies."""
    terms = np.nan_to_num(terms - np.array([finite_median(term) for term in terms])[:, None])
    rows = np.flatnonzero(np.isfinite(log2))
    if rows.size < LEAST_FIT:
        return log2 - terms[-1]
    block = np.arange(rows.size) // FIT_BLOCK
    slopes, weights = np.zeros(len(terms)), np.ones(rows.size)
    for _ in range(3):
        own, *others = (
            each[rows]
            - quotient(np.bincount(block, each[rows] * weights), np.bincount(block, weights))[block]
            for each in (log2, *terms)
        )
        local = np.array(others)
        slopes = np.linalg.lstsq(local * weights @ local.T, local * weights @ own, 1e-9)[0]
        misfit = own - slopes @ local
        weights = 1 / (1 + (misfit / (3 * robust_sd(misfit) + 1e-6)) ** 4)
    residuals = log2 - slopes @ terms
    # Offsets are skewed, so their removal moves the median, by which the chromosome was placed.
    return residuals + finite_median(log2) - finite_median(residuals)


def _without(alleles: Alleles, rows: np.ndarray) -> Alleles:
    log2, baf, genotype = alleles.log2.copy(), alleles.baf.copy(), alleles.genotype.copy()
    log2[rows], baf[rows], genotype[rows] = np.nan, np.nan, NO_CALL
    return replace(alleles, log2=log2, baf=baf, genotype=genotype)


def _with_own_noise(man: Alleles, design: Design, levels: sex.Levels) -> Alleles:
    """One copy is dimmer than two, and so noisier, by a factor that depends on the array."""
    log2_sd, pure_sd = man.log2_sd.copy(), man.homozygous_sd.copy()
    for rows in (design.x, design.y) if levels.x.copies == 1 else (design.y,):
        if (present := rows[np.isfinite(man.log2[rows])]).size >= sex.LEAST_Y_MARKERS:
            own = neighbour_sd(man.log2[present]) / math.sqrt(2)  # as at two copies
            log2_sd[rows] *= max(own / overall_sd(log2_sd[rows]), 1)
            pure_sd[rows] = np.maximum(pure_sd[rows], homozygous_sd(man.baf[present]))
    return replace(man, log2_sd=log2_sd, homozygous_sd=pure_sd, single_waves=_wave_ratio(man))


def _wave_ratio(man: Alleles) -> float:
    """Of X's waves to the autosomes'. It is bounded, since a long event on X looks like a wave too."""
    on_x = man.markers.only_on("X") & np.isfinite(man.log2)
    own = waviness(*measure_waves(man.markers, man.log2, on_x, neighbour_sd(man.log2[on_x])))
    usual = waviness(man.wave_sd, man.wave_length)
    return float(np.clip(own / usual, 1, MOST_WAVE_RATIO)) if usual else 1.0
