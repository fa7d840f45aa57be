"""Tiles from a sample's markers, from its depth, or from both."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from seqcna.model import Alleles, Genome, Mask
from seqcna.model.depth import block_sums, log2_ratio
from seqcna.normalise.alleles.variant_sites import flags_within
from seqcna.normalise.depth.profile import Profile
from seqcna.stats.allele_levels import heterozygous
from seqcna.stats.chain import state_runs, stretches
from seqcna.stats.tumour.tiles import Sums, Tiles, TileStretch
from seqcna.support.numeric import runs

MOST_TILES = 100_000  # for speed; in a human genome they are 30 kb long
TILE_FRAGMENTS = 50  # with fewer, a tile's log2 is skewed
OUTLIER, NEIGHBOURS = 4, 5  # SDs from the median of so many values in a row
FALSE_HETEROZYGOTE = 3  # SDs from the median shift of its neighbours
MOST_INFLATION = 10  # of log2's variance, which grows as the copies fall
WINDOW_HETEROZYGOTES, CLOSED_SHARE = 60, 0.25  # a window that lacks three quarters of so many has lost them
USUAL_QUANTILE, USUAL_SHARE = 0.9, 0.8  # the usual heterozygosity is this share of that quantile of windows'


class _Run(NamedTuple):
    """The tiles of one stretch. `variance` is that of `log2` at two copies."""

    chrom: str
    normal_copies: int
    starts: np.ndarray
    ends: np.ndarray
    log2: np.ndarray
    variance: np.ndarray
    markers: np.ndarray


def tiles_of(genome: Genome, profile: Profile | None, alleles: Alleles | None, left_out: Mask) -> Tiles:
    """Total signal comes from the `profile`, if there is one. Markers in `left_out` are not used."""
    from scipy.ndimage import median_filter

    if alleles is not None:
        barred = flags_within(alleles.markers, left_out)
        baf, log2 = (np.where(barred, np.float32(np.nan), each) for each in (alleles.baf, alleles.log2))
        alleles = replace(alleles, baf=baf, log2=log2)
    if profile is not None:
        found, scale, sex_level_sd = list(_from_depth(profile, left_out)), 1.0, 0.0
    else:
        assert alleles is not None
        found, scale, sex_level_sd = list(_from_markers(alleles)), alleles.log2_scale, alleles.sex_level_sd
    edges = np.cumsum([0, *(run.starts.size for run in found)]).tolist()
    parts = [
        TileStretch(run.chrom, first, last, run.normal_copies, genome.role(run.chrom))
        for run, first, last in zip(found, edges, edges[1:], strict=False)
    ]
    starts, ends, log2, variance, markers = (
        np.concatenate([np.zeros(0), *(getattr(run, name) for run in found)])
        for name in ("starts", "ends", "log2", "variance", "markers")
    )
    around = np.concatenate(
        [np.zeros(0), *(median_filter(run.log2, NEIGHBOURS, mode="mirror") for run in found)]
    )
    for part in parts:  # the level of a whole neighbourhood, since a tile's own would bias the weights
        rows = slice(part.first, part.last)
        level = median_filter(around[rows], 8 * NEIGHBOURS + 1, mode="mirror")
        variance[rows] *= (2 ** (-level / scale)).clip(1, MOST_INFLATION)
    reach = OUTLIER * np.sqrt(variance)
    log2 = log2.clip(around - reach, around + reach)
    imbalance = np.zeros((4, starts.size)) if alleles is None else _imbalance(alleles, parts, starts, ends)
    return Tiles(
        stretches=parts,
        starts=starts.astype(np.int64),
        ends=ends.astype(np.int64),
        markers=markers,
        own=Sums(log2 / variance, 1 / variance, *imbalance),
        log2_scale=scale,
        sex_level_sd=sex_level_sd,
    )


def _from_markers(alleles: Alleles) -> Iterator[_Run]:
    from scipy.ndimage import median_filter

    size = len(alleles.markers) // MOST_TILES + 1
    for stretch in stretches(alleles):
        rows = stretch.rows.start + np.flatnonzero(
            np.isfinite(alleles.log2[stretch.rows] + alleles.log2_sd[stretch.rows])
        )
        if rows.size:
            log2, sd, positions = alleles.log2[rows], alleles.log2_sd[rows], alleles.markers.positions[rows]
            around = median_filter(log2, NEIGHBOURS, mode="mirror")
            log2 = log2.clip(around - OUTLIER * sd, around + OUTLIER * sd)
            weight = block_sums(sd.astype(np.float64) ** -2, size)
            ends = positions[np.minimum(np.arange(size, rows.size + size, size), rows.size) - 1] + 1
            mean = block_sums(log2 / sd**2, size) / weight
            yield _Run(
                stretch.chrom,
                stretch.normal_copies[0],
                positions[::size],
                ends,
                mean,
                1 / weight,
                block_sums(np.ones(rows.size), size),
            )


def _from_depth(profile: Profile, left_out: Mask) -> Iterator[_Run]:
    factor = max(sum(map(len, profile.depths)) // MOST_TILES + 1, int(TILE_FRAGMENTS / profile.noise.depth))
    barred = left_out | profile.unread
    for fine in profile.depths:
        chrom, boundary = fine.region.chrom, fine.bins.boundary
        spans = [(boundary(start), boundary(end)) for start, end in barred.intervals(chrom).tolist()]
        fine = fine.without(spans)
        depth, bins = fine.coarser(factor), block_sums(fine.expected > 0, factor)
        normal, starts = profile.copies.normal(depth.bins), depth.bins.starts
        kept = np.flatnonzero((depth.expected >= profile.noise.depth * factor / 4) & (normal > 0))
        ends = np.append(starts[1:], depth.region.end)
        for first, last, copies in state_runs(normal[kept]) if kept.size else ():
            rows = kept[first:last]
            observed, expected = depth.observed[rows].astype(np.float64), depth.expected[rows]
            log2 = log2_ratio(observed, expected - 0.5) + np.log2(copies / 2)
            variance = (copies / 2 / expected + profile.noise.at(factor)) / log(2) ** 2
            yield _Run(chrom, copies, starts[rows], ends[rows], log2, variance, bins[rows])


def _imbalance(
    alleles: Alleles, parts: Sequence[TileStretch], starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The last four rows of Sums."""
    from scipy.ndimage import median_filter

    mixed, guessed = _heterozygotes(alleles)
    sums = np.zeros((4, starts.size))
    for part in parts:
        span = alleles.markers.between(part.chrom, starts[part.first], ends[part.last - 1])
        rows = span.start + np.flatnonzero(mixed[span])
        if part.normal_copies != 2 or not rows.size:
            continue
        shift, sd = np.abs(alleles.baf[rows] - 0.5).astype(np.float64), alleles.heterozygous_sd[rows]
        around = median_filter(shift, 3 * NEIGHBOURS, mode="mirror")
        sound = np.abs(shift - around) <= FALSE_HETEROZYGOTE * sd
        rows, shift, sd = rows[sound], shift[sound], sd[sound]
        # The noise of a share b is that of 0.5 times 4 b (1 - b).
        square, weight = (shift**2 - sd**2) / (1 - 4 * sd**2), sd**-2.0
        tile = np.searchsorted(starts[part.first : part.last], alleles.markers.positions[rows], "right") - 1
        for row, values in zip(sums, (square * weight, weight, None, guessed[rows]), strict=True):
            row[part.first : part.last] = np.bincount(tile, values, part.last - part.first)
    return sums


def _heterozygotes(alleles: Alleles) -> tuple[np.ndarray, np.ndarray]:
    """Flags for the germline's heterozygotes, and for those of them that are guesses.

    Without a matched normal, a stretch that shows none has lost a haplotype in nearly all cells, or never had
    two. The usual share of its markers then count, those with most of the other allele.
    """
    from scipy.ndimage import uniform_filter1d

    measured = np.isfinite(alleles.baf) & alleles.markers.polymorphic & (alleles.heterozygous_sd < 0.3)
    guessed = np.zeros(measured.size, bool)
    if alleles.is_matched:
        return measured & (alleles.genotype == 1), guessed
    mixed = measured & (heterozygous(alleles, slice(None)) | (alleles.genotype == 1))
    rows = np.flatnonzero(measured & (alleles.normal_copies == 2))
    if not mixed[rows].any():
        return mixed, guessed
    width = int(WINDOW_HETEROZYGOTES / mixed[rows].mean())
    rates = uniform_filter1d(mixed[rows].astype(np.float32), width)
    usual = USUAL_SHARE * float(np.quantile(rates, USUAL_QUANTILE))
    for first, last in runs(rates < CLOSED_SHARE * usual).tolist():
        if last - first < width:  # common by descent, and too short to tell from that
            continue
        own = rows[first:last]
        inwards = np.argsort(np.abs(alleles.baf[own] - 0.5), kind="stable")
        guessed[own[inwards[: round(usual * own.size)]]] = True
    return mixed | guessed, guessed
