"""Each piece's total signal and imbalance, with their errors.

The errors beyond counting were set on the real arrays of the dilution series and on the stomach exome.
"""

from typing import NamedTuple

import numpy as np

from seqcna.stats.tumour.pieces import Pieces, TileNoise
from seqcna.stats.tumour.tiles import Sums, Tiles

LOG2_DOUBT = 0.006  # which no length averages out
ARRAY_LOG2_DOUBT = 0.04  # as a share of the change, since arrays are not quite linear
NOISE_DOUBT = 0.03  # of the variance of BAF, from piece to piece
EDGE_SHIFT, EDGE_DOUBT, ARRAY_EDGE_DOUBT = 0.4, 0.005, 0.015  # near 0 and 1, errors pass for an allele
# An array's BAF is noisier where there is less DNA. This share of its variance, give or take as much, comes
# from background light. Under LEAST_BRIGHTNESS times the usual DNA, BAF shows nothing on any platform.
BACKGROUND_SHARE, LEAST_BRIGHTNESS = 0.7, 0.2
# Assumed: cells die without any copy of a long piece; and long runs of homozygosity are rare by descent.
DELETION_LENGTH, LEAST_VIABILITY = 3e6, 1e-3
RUN_LENGTH, RUN_SHARE, LEAST_RUN_SHARE = 5e6, 0.5, 1e-4
LIMIT_LENGTH, LIMIT_Z = 30e6, 5


class Measures(NamedTuple):
    """Per piece. The imbalance is `root` = sqrt(shift^2 + `offset`), whose variance is alike at any shift.

    root_variance: infinite without heterozygotes
    baf_variance: that of one heterozygote
    most_misfit: a cap on the chi-square of `root`, where homozygosity by descent may explain it
    viability: a factor on the prior of states without a copy
    """

    log2: np.ndarray
    log2_variance: np.ndarray
    root: np.ndarray
    root_variance: np.ndarray
    offset: np.ndarray
    baf_variance: np.ndarray
    most_misfit: np.ndarray
    viability: np.ndarray
    length: np.ndarray

    @classmethod
    def of(
        cls, tiles: Tiles, pieces: Pieces, noise: TileNoise, groups: np.ndarray | None = None
    ) -> "Measures":
        """With `groups`, the pieces that share a number are measured as one."""
        members = np.unique(pieces.firsts if groups is None else groups, return_inverse=True)[1]
        sums = Sums(*(np.bincount(members, row) for row in tiles.sums(pieces.firsts, pieces.lasts)))
        length = np.bincount(members, tiles.bases(pieces.firsts, pieces.lasts))
        size = np.bincount(members, pieces.lasts - pieces.firsts).astype(np.intp)
        is_sexual = np.bincount(members, ~pieces.are_autosomal(tiles)) > 0
        bent = tiles.is_array * ARRAY_LOG2_DOUBT * (sums.mean_log2 - tiles.usual_log2)
        variance = 1 / sums.log2_weight + noise.overall[size] + bent**2 + is_sexual * tiles.sex_level_sd**2
        run_share = RUN_SHARE * np.exp(-length / RUN_LENGTH) + LEAST_RUN_SHARE
        return cls(
            sums.mean_log2,
            variance,
            *_imbalance(sums, tiles, noise),
            np.where(2 * sums.guessed > sums.heterozygotes, -2 * np.log(run_share), np.inf),
            2 * np.exp(-length / DELETION_LENGTH) + LEAST_VIABILITY,
            length,
        )

    def at(self, where: np.ndarray | slice) -> "Measures":
        return Measures(*(column[where] for column in self))

    @property
    def shift(self) -> np.ndarray:
        """NaN without heterozygotes."""
        return np.where(
            np.isfinite(self.root_variance), np.sqrt((self.root**2 - self.offset).clip(0)), np.nan
        )


def _imbalance(
    sums: Sums, tiles: Tiles, noise: TileNoise
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`root`, `root_variance`, `offset` and `baf_variance`."""
    brightness = np.exp2((sums.mean_log2 - tiles.usual_log2) / tiles.log2_scale)
    has_any = sums.heterozygotes > 0
    is_usable, weight = has_any & (brightness > LEAST_BRIGHTNESS), np.where(has_any, sums.square_weight, 1)
    baf_variance = np.where(has_any, sums.heterozygotes, 1) / weight
    dimming = tiles.is_array * is_usable * BACKGROUND_SHARE * (brightness**-2 - 1) * baf_variance
    dimming *= (1 - 4 * sums.mean_square).clip(0.2, 1)
    # The variance of the mean square is constant + slope x square.
    constant = noise.imbalance * 2 * baf_variance / weight + (NOISE_DOUBT * baf_variance) ** 2 + dimming**2
    slope = noise.imbalance * 4 / weight
    root = np.sqrt(np.maximum(sums.mean_square - dimming + constant / slope, 0))
    edge_doubt = (ARRAY_EDGE_DOUBT if tiles.is_array else EDGE_DOUBT) * (sums.mean_square > EDGE_SHIFT**2)
    return root, np.where(is_usable, slope / 4 + edge_doubt**2, np.inf), constant / slope, baf_variance


def detection_limit(tiles: Tiles, noise: TileNoise) -> float:
    """The purity at which the loss of one copy along LIMIT_LENGTH stands LIMIT_Z errors out."""
    autosomes = [stretch for stretch in tiles.stretches if stretch.is_autosome]
    firsts, lasts = np.array([(stretch.first, stretch.last) for stretch in autosomes]).T
    share = min(LIMIT_LENGTH / tiles.bases(firsts, lasts).sum(), 1)
    sums = Sums(*(share * np.sum(tiles.sums(firsts, lasts), axis=1, keepdims=True)))
    waves = noise.overall[min(int(share * (lasts - firsts).sum()), noise.overall.size - 1)]
    purities = np.geomspace(0.005, 1, 200)
    variance = 1 / sums.log2_weight + waves + LOG2_DOUBT**2
    misfit = (tiles.log2_scale * np.log2(1 - purities / 2)) ** 2 / variance
    misfit += (purities / (4 - 2 * purities)) ** 4 / (noise.imbalance * sums.square_variance(0))
    return float(np.interp(LIMIT_Z**2, misfit, purities))
