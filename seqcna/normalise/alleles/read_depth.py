"""Balanced stretches, total copies and sex from the reads at sites."""

import numpy as np

from seqcna.model import NO_CALL, Karyotype, Markers, StatedSex
from seqcna.normalise.alleles.noise import block_starts, kept, neighbour_sd
from seqcna.stats import two_copy_level
from seqcna.stats.allele_levels import stated_frequencies
from seqcna.support.numeric import quotient, robust_sd

BLOCK, SMALLEST_BLOCK, LEAST_BLOCKS = 400, 100, 40  # sites; among few blocks, none may be wholly normal
PILE_FACTOR, PILE_SITES = 4, 16
LEVEL_REACH = 0.1  # blocks whose log2 differs by less have the same copies
WAVE_REACH = 4  # SDs of the blocks' levels
LEAST_SEX_SITES = 20
EMPTY_SHARE, EMPTY_LOG2 = 0.85, -2  # of sites; and half a copy
LEAST_HETEROZYGOTES, HETEROZYGOUS_SHARE = 3, 0.1  # more than errors give on a single X
# Of the autosomes' heterozygosity. A woman's X has over half, and mismapping gives a tenth.
LACKING_SHARE = 0.25
Y_WINDOW, STRAY_SHARE = 100_000, 0.25  # bases, and the heterozygous share of their genotypes
LEAST_FIT = 200
FEW_SITES = 0.02  # share; each kind of homozygote makes up a fifth or more of common SNPs
LONGEST_GAP = 20  # sites


class SiteLayout:
    """What all samples at the same sites share. Without autosomes, every site stands in for them."""

    def __init__(self, markers: Markers) -> None:
        self.markers, self.has_autosomes = markers, bool(markers.autosomal.any())
        self.autosomal = markers.autosomal if self.has_autosomes else np.ones(len(markers), bool)
        self._starts = block_starts(
            markers, int(np.clip(len(markers) // LEAST_BLOCKS, SMALLEST_BLOCK, BLOCK))
        )
        self.x, self.y = markers.only_on("X"), markers.only_on("Y")
        self.b_frequency = stated_frequencies(markers)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._starts, dtype=np.float64)

    def spread(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(values, np.diff(self._starts, append=len(self.markers)))


def piled_up(depth: np.ndarray) -> np.ndarray:
    """Lone sites far deeper than the sample and their neighbours: collapsed repeats, not amplifications."""
    covered = np.flatnonzero(depth > 0)
    flags, own = np.zeros(depth.size, bool), depth[covered]
    if covered.size:
        high = np.flatnonzero(own > PILE_FACTOR * (np.median(own) + 2))
        around = own[(high[:, None] + np.arange(-PILE_SITES // 2, PILE_SITES // 2 + 1)).clip(0, own.size - 1)]
        flags[covered[high]] = own[high] > PILE_FACTOR * np.median(around, axis=1)
    return flags


def stray_on_y(layout: SiteLayout, genotype: np.ndarray) -> np.ndarray:
    """The rows of Y in stretches with many heterozygotes. One Y has none, so those reads belong elsewhere."""
    rows = np.flatnonzero(layout.y)
    windows = (layout.markers.positions[rows] // Y_WINDOW).astype(np.intp)
    mixed, called = (
        np.bincount(windows, flags) for flags in (genotype[rows] == 1, genotype[rows] != NO_CALL)
    )
    stray: np.ndarray = rows[(mixed > STRAY_SHARE * called)[windows]]
    return stray


def lists_only_variants(alt: np.ndarray, depth: np.ndarray) -> bool:
    """As a caller's VCF of one person does, also after it was merged with others."""
    alt, depth = alt[depth > 0], depth[depth > 0]
    return bool(alt.size >= LEAST_FIT and np.mean(alt == 0) < FEW_SITES < np.mean(alt == depth))


def between_variants(layout: SiteLayout, listed: np.ndarray) -> np.ndarray:
    """Sites left out amid `listed` ones, and so homozygous for REF. A long gap may have had no reads."""
    flags = np.zeros(listed.size, bool)
    for rows in layout.markers.rows.values():
        gap = np.cumsum(listed[rows])
        flags[rows] = (
            ~listed[rows] & (np.bincount(gap)[gap] <= LONGEST_GAP) & (gap > 0) & (gap < gap.max(initial=0))
        )
    return flags


def balanced_sites(
    layout: SiteLayout, scores: np.ndarray, mixed: np.ndarray, called: np.ndarray
) -> np.ndarray:
    """Autosomal blocks that keep their heterozygotes, with standard `scores` as narrow as in the best."""
    count = layout.sums(mixed & layout.autosomal)
    rate = quotient(count, layout.sums(called))
    if not (enough := count >= 10).any():
        return layout.autosomal
    enough &= rate > 0.3 * np.median(rate[enough])
    width, error = quotient(layout.sums(kept(scores, mixed, 4) ** 2), count), np.sqrt(2 / count.clip(1))
    least = np.quantile(width[enough] / (1 - 0.8 * error[enough]), 0.2)  # z is -0.8 at that quantile
    return layout.spread(enough & (width <= least * (1 + 3 * error)))


def own_log2(layout: SiteLayout, depth: np.ndarray, genotype: np.ndarray, balanced: np.ndarray) -> np.ndarray:
    """Depth against the lowest level that many balanced blocks share. `depth` is NaN where unknown."""
    log2 = np.log2(depth + np.float32(0.5))  # the half makes the log of a Poisson count nearly unbiased
    present = balanced & (depth > 0)
    present = present if present.any() else depth > 0
    log2 -= np.median(log2[present])
    level = quotient(layout.sums(kept(log2, present, 2)), layout.sums(present), np.nan)
    centre = two_copy_level.from_balanced_blocks(level, LEVEL_REACH)
    usual = present & layout.spread(np.abs(level - centre) <= 2 * LEVEL_REACH)
    reach = 4 * neighbour_sd(log2[usual])
    log2 -= log2[usual].clip(centre - reach, centre + reach).mean()
    # Reads of ALT are lost in mapping, and joint callers give reference sites the least depth nearby.
    # Only the deeper sites of a shallow sample have a genotype, so together they keep their level.
    offsets = {
        copies: log2[rows].clip(-reach, reach)
        for copies in range(3)
        if np.count_nonzero(rows := usual & (genotype == copies)) >= LEAST_FIT
    }
    for copies, own in offsets.items():
        log2[genotype == copies] -= own.mean() - np.concatenate(list(offsets.values())).mean()
    return log2


def at_usual_level(layout: SiteLayout, log2: np.ndarray, balanced: np.ndarray) -> np.ndarray:
    """The `balanced` sites, without blocks in which both copies are lost or gained."""
    present = balanced & np.isfinite(log2)
    level = quotient(layout.sums(kept(log2, present, 4)), layout.sums(present), np.nan)
    if not present.any():
        return balanced
    offsets = level - np.nanmedian(level)
    reach = max(2 * LEVEL_REACH, WAVE_REACH * robust_sd(offsets[np.isfinite(offsets)]))
    return balanced & ~layout.spread(np.abs(offsets) > reach)


def _copies(log2: np.ndarray, rows: np.ndarray) -> float | None:
    values = log2[rows & np.isfinite(log2)]
    if values.size < LEAST_SEX_SITES:
        return None
    middle = float(np.median(values))
    # Sites without reads share the lowest value, which in a shallow sample would pass for a faint Y.
    is_empty = np.mean(values == values.min()) > EMPTY_SHARE and middle < EMPTY_LOG2
    return 0.0 if is_empty else 2 * 2**middle


def karyotype(layout: SiteLayout, log2: np.ndarray, genotype: np.ndarray, stated: StatedSex) -> Karyotype:
    """From X's heterozygotes, and from the depth of X and Y if there is an autosome to compare them with."""
    genome, called = layout.markers.genome, genotype != NO_CALL
    count, mixed = np.count_nonzero(called & layout.x), np.count_nonzero(genotype[layout.x] == 1)
    if not layout.has_autosomes:
        is_mixed = mixed >= max(LEAST_HETEROZYGOTES, HETEROZYGOUS_SHARE * count)
        return Karyotype.decide(genome, None, None, stated, heterozygous_x=True if is_mixed else None)
    autosomal = genotype[called & layout.autosomal]
    expected = count * np.count_nonzero(autosomal == 1) / max(autosomal.size, 1)
    is_lacking = expected >= LEAST_SEX_SITES and mixed < LACKING_SHARE * expected
    x, y = _copies(log2, layout.x), _copies(log2, layout.y)
    return Karyotype.decide(genome, x, y, stated, heterozygous_x=False if is_lacking else None)
