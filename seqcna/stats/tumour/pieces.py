"""Tiles cut into pieces of constant total signal and imbalance: CBS of both at once, pruned against waves."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seqcna.stats.cbs.arcs import best_arc
from seqcna.stats.cbs.segmentation import boundaries
from seqcna.stats.depth.noise import Noise
from seqcna.stats.tumour.tiles import Sums, Tiles
from seqcna.support.numeric import quotient, robust_sd

SPLIT_Z = 3.7  # generous: pruning and the prior of the states take back most cuts that chance gave
STEP_CHI_SQUARE = 13  # over both signals, below which neighbours are one piece
SURE_CHI_SQUARE = 60  # waves are measured across weaker steps, which may be their own crests
HIGHEST_WAVE = 0.015  # SD in log2; or else a tumour with many steps would pass for one with high waves
CALM_LENGTH = 20e6  # bases, over which the healthy libraries without normals have waves of 0.02 to 0.05
LONG_WAVE = 5e6  # bases; the healthy libraries' waves fall off from about a megabase on
LEAST_TILES, LEAST_HETEROZYGOTES = 3, 8
LEAST_WINDOWS = 24
CROWDED_WINDOWS = 400  # among fewer, a tumour's own steps would pass for waves
LOCAL_TILES, LOCAL_HETEROZYGOTES = 8, 16  # the windows whose noise the search for cuts assumes


@dataclass(frozen=True, eq=False)
class TileNoise:
    """What waves add to the variance of the mean log2 of so many tiles: against their neighbours, and against
    the genome. `imbalance` is the factor by which tails and artefacts raise the variance of a mean square.

    is_calm: whether long waves are so low that even their rare crests look like no change
    """

    contrast: np.ndarray
    overall: np.ndarray
    imbalance: float
    is_calm: bool


class Pieces(NamedTuple):
    """Spans of tiles, in order, and the index of each one's stretch."""

    firsts: np.ndarray
    lasts: np.ndarray
    stretches: np.ndarray

    @classmethod
    def of(cls, cuts: Sequence[np.ndarray]) -> "Pieces":
        """From the boundaries in each stretch, its ends among them."""
        numbers = np.repeat(np.arange(len(cuts)), [own.size - 1 for own in cuts])
        firsts, lasts = (np.concatenate([own[side] for own in cuts]) for side in (np.s_[:-1], np.s_[1:]))
        return cls(firsts, lasts, numbers)

    def are_autosomal(self, tiles: Tiles) -> np.ndarray:
        return np.array([stretch.is_autosome for stretch in tiles.stretches])[self.stretches]

    def at(self, where: np.ndarray) -> "Pieces":
        return Pieces(*(column[where] for column in self))


def cut_into_pieces(tiles: Tiles, known: Collection[int]) -> tuple[Pieces, TileNoise]:
    """`known` are boundaries that a detector found, which stay."""
    whole = [np.array([stretch.first, stretch.last]) for stretch in tiles.stretches]
    noise = _noise(tiles, Pieces.of(whole), CROWDED_WINDOWS)
    found = []
    for stretch in tiles.stretches:
        split = partial(_cuts, tiles, noise, stretch.first)
        own = stretch.first + boundaries(split, stretch.last - stretch.first, 1)
        found.append(np.union1d(own, [at for at in known if stretch.first < at < stretch.last]).astype(int))
    noise = replace(noise, contrast=np.minimum(noise.contrast, (HIGHEST_WAVE * tiles.log2_scale) ** 2))
    noise = _noise(
        tiles, Pieces.of([_pruned(tiles, noise, own, (), SURE_CHI_SQUARE) for own in found]), LEAST_WINDOWS
    )
    pruned = [_pruned(tiles, noise, own, known, STEP_CHI_SQUARE) for own in found]
    return Pieces.of([placed(tiles, noise, own, known) for own in pruned]), noise


def _cuts(tiles: Tiles, noise: TileNoise, offset: int, start: int, end: int) -> list[int]:
    """The ends of the arc that stands out most, in either signal."""
    if end - start < 2 * LEAST_TILES:
        return []
    own = tiles.own.at(slice(offset + start, offset + end))
    local = LOCAL_TILES * noise.contrast[min(LOCAL_TILES, noise.contrast.size - 1)]
    weights = 1 / (1 / own.log2_weight + local)
    score, *cuts = best_arc(own.log2 / own.log2_weight, weights, LEAST_TILES, SPLIT_Z**2)
    rows = np.flatnonzero(own.heterozygotes)
    width = math.ceil(LEAST_HETEROZYGOTES * rows.size / max(own.heterozygotes.sum(), 1))
    if rows.size >= 2 * max(width, 1):
        own = own.at(rows)
        weights = 1 / (noise.imbalance * own.square_variance(own.square.sum() / own.square_weight.sum()))
        _, first, last = best_arc(own.mean_square, weights, width, score)
        if first < last:
            cuts = [int(rows[at]) for at in (first, last) if 0 < at < rows.size]
    return [cut for cut in dict.fromkeys(cuts) if LEAST_TILES <= cut <= end - start - LEAST_TILES]


def _step(left: Sums, right: Sums, waves: np.ndarray, noise: TileNoise) -> np.ndarray:
    """The chi-square of the difference between two spans. `waves` is the variance that they add to it."""
    variance = 1 / left.log2_weight + 1 / right.log2_weight + waves
    square = quotient(left.square + right.square, left.square_weight + right.square_weight)
    square_variance = noise.imbalance * (left.square_variance(square) + right.square_variance(square))
    in_log2 = (left.mean_log2 - right.mean_log2) ** 2 / variance
    # Mean squares are skewed, and their roots hardly are.
    own = quotient(left.heterozygotes + right.heterozygotes, left.square_weight + right.square_weight, 1)
    one, two, both = (
        np.sqrt((each + own).clip(1e-9)) for each in (left.mean_square, right.mean_square, square)
    )
    return in_log2 + (2 * both * (one - two)) ** 2 / square_variance


def grouped(tiles: Tiles, pieces: Pieces, noise: TileNoise) -> np.ndarray:
    """For each piece, the longest one of its stretch that it resembles: mostly a part of the same event."""
    sums, sizes = np.array(tiles.sums(pieces.firsts, pieces.lasts)), pieces.lasts - pieces.firsts
    leaders = np.full(sizes.size, -1)
    for index in np.argsort(-sizes, kind="stable"):
        if leaders[index] < 0:
            free = np.flatnonzero((leaders < 0) & (pieces.stretches == pieces.stretches[index]))
            waves = noise.overall[sizes[free]] + noise.overall[sizes[index]]
            steps = _step(Sums(*sums[:, free]), Sums(*sums[:, [index]]), waves, noise)
            leaders[free[steps < STEP_CHI_SQUARE]] = index
    return leaders


def _pruned(
    tiles: Tiles, noise: TileNoise, cuts: np.ndarray, known: Collection[int], least: float
) -> np.ndarray:
    """Take out each weak cut that is weaker than both neighbours, until none is left."""
    while cuts.size > 2:
        waves = noise.contrast[np.diff(cuts)]
        left, right = tiles.sums(cuts[:-2], cuts[1:-1]), tiles.sums(cuts[1:-1], cuts[2:])
        steps = _step(left, right, waves[:-1] + waves[1:], noise)
        steps[[cut in known for cut in cuts[1:-1].tolist()]] = np.inf
        around = np.pad(steps, 1, constant_values=np.inf)
        weak = (steps < least) & (steps < around[:-2]) & (steps <= around[2:])
        if not weak.any():
            break
        cuts = np.delete(cuts, 1 + np.flatnonzero(weak))
    return cuts


def placed(tiles: Tiles, noise: TileNoise, cuts: np.ndarray, known: Collection[int]) -> np.ndarray:
    """Move each inner cut to where the tiles change from its left piece's signal to its right one's."""
    cuts = cuts.copy()
    for index in range(1, cuts.size - 1):
        if cuts[index] in known:
            continue
        low, high = cuts[index - 1], cuts[index + 1]
        sides = tiles.sums(cuts[index - 1 : index + 1], cuts[index : index + 2])
        own = tiles.own.at(slice(low, high))
        # Each tile's log likelihood on the left less that on the right.
        left, right = sides.mean_log2
        gains = (left - right) * (own.log2 - own.log2_weight * (left + right) / 2)
        if sides.heterozygotes.all():
            left, right = sides.mean_square
            precision = 1 / (noise.imbalance * own.square_variance((left + right) / 2))
            gains += (left - right) * precision * (own.mean_square - _midpoint(left, right, sides))
        room = np.diff(tiles.starts[low:high]).clip(1)  # a step is as likely at any base
        margin = min(LEAST_TILES, cuts[index] - low, high - cuts[index])
        scores = (np.cumsum(gains)[:-1] + np.log(room))[margin - 1 : high - low - margin]
        cuts[index] = low + margin + np.argmax(scores)
    return cuts


def _midpoint(left: float, right: float, sides: Sums) -> float:
    """Between two mean squares, as many of its own SDs from each."""
    noise = sides.heterozygotes.sum() / sides.square_weight.sum() / 2
    return float(np.sqrt((max(left, 0) + noise) * (max(right, 0) + noise)) - noise)


def _noise(tiles: Tiles, pieces: Pieces, least_windows: int) -> TileNoise:
    """From the steps between neighbouring windows inside pieces, at each octave of widths."""
    pieces = pieces.at(pieces.are_autosomal(tiles))
    longest = max(stretch.last - stretch.first for stretch in tiles.stretches)
    widths: list[int] = []
    variances, imbalance = [], 1.0
    for width in (1 << np.arange(longest.bit_length())).tolist():
        lows = np.concatenate(
            [np.arange(first, last - 2 * width + 1, width) for first, last, _ in zip(*pieces, strict=True)]
        )
        if (lows.size < least_windows and widths) or not lows.size:
            break
        lows = lows[:: lows.size // 4000 + 1]
        left, right = tiles.sums(lows, lows + width), tiles.sums(lows + width, lows + 2 * width)
        white = 1 / left.log2_weight + 1 / right.log2_weight
        inflation = robust_sd((left.mean_log2 - right.mean_log2) / np.sqrt(white)) ** 2
        widths.append(width)
        variances.append(max(inflation - 1, 0) * float(np.median(white)) / 2)
        if 0 < left.heterozygotes.mean() <= 2 * LOCAL_HETEROZYGOTES:
            imbalance = _imbalance_inflation(left, right)
    contrast = _without_steps(Noise(np.array(widths or [1]), np.array(variances or [0.0]), 1.0), tiles)
    counts = np.arange(longest + 1).clip(1)
    overall = contrast.with_longer_waves(longest)
    is_calm = overall.at(CALM_LENGTH * tiles.density) <= (HIGHEST_WAVE * tiles.log2_scale) ** 2
    return TileNoise(contrast.envelope().at(counts), overall.at(counts), imbalance, bool(is_calm))


def _without_steps(contrast: Noise, tiles: Tiles) -> Noise:
    """Past LONG_WAVE, a contrast that does not fall with the width comes from faint steps."""
    short = contrast.widths <= max(LONG_WAVE * tiles.density, 1)
    bound = contrast.variances[short][-2:].max() * np.sqrt(contrast.widths[short][-1] / contrast.widths)
    return replace(
        contrast, variances=np.where(short, contrast.variances, np.minimum(contrast.variances, bound))
    )


def _imbalance_inflation(left: Sums, right: Sums) -> float:
    square = quotient(left.square + right.square, left.square_weight + right.square_weight)
    variance = left.square_variance(square) + right.square_variance(square)
    scores = ((left.mean_square - right.mean_square) / np.sqrt(variance))[np.isfinite(variance)]
    return max(float(np.mean(np.minimum(scores**2, 16))), 1.0) if scores.size else 1.0
