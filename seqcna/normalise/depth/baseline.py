"""The depth that a sample would have in each bin if it had the reference's copies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from seqcna.model import Counts, Depth, InputError, Mask, StatedSex
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.depth import block_sums
from seqcna.normalise.depth import patterns, sequence
from seqcna.normalise.depth.bias import fit_bias
from seqcna.normalise.depth.copies import Copies, infer_copies
from seqcna.normalise.depth.coverage import Coverage, dispersion, read_coverage
from seqcna.normalise.depth.polymorphisms import LEAST_FILLED
from seqcna.normalise.depth.pool import GridPool, Site
from seqcna.normalise.depth.territory import Stretch, Territory, is_coarse
from seqcna.stats.depth.junctions import Junction, cluster_junctions
from seqcna.support.numeric import quotient

DEFAULT_FRAGMENT_LENGTH = 350  # for counts from other tools; short-read libraries have 300 to 500
MAX_FRAGMENT_LENGTH = 1000  # the reach of GC and mapping bias, however long the reads
BIN_FRAGMENTS = 5  # the finest bin holds at least this many on average, so that few are empty
MAX_AMBIGUOUS_SHARE = 0.1  # bins with more would bend the GC curve
# Of two copies' depth, over so many expected fragments: five SDs below what one copy gives.
MOST_EMPTY, EMPTY_OF_FRAGMENTS = 0.15, 100
LOST_Y = 0.01  # of the usual depth; a Y in a tenth of cells, of which half is unassembled, has twice this
SPANNING_FRAGMENTS = 3  # at which a junction is as likely real as not


@dataclass(frozen=True, eq=False)
class Expectation:
    """Unweighted fragments along a stretch. `weight` is Poisson variance over total variance.

    `untold` holds the first bin, last bin and relative depth of places where the pool cannot tell copies.
    """

    stretch: Stretch
    observed: np.ndarray = field(repr=False)
    expected: np.ndarray = field(repr=False)
    weight: np.ndarray = field(repr=False)
    untold: Sequence[tuple[int, int, float]] = ()

    def weighted(self, factor: int) -> Depth:
        """In bins `factor` times as wide."""
        arrays = self.observed * self.weight, self.expected * self.weight
        return Depth(self.stretch.bins, *arrays).coarser(factor)


@dataclass(frozen=True, eq=False)
class Baseline:
    """`factor` grid bins make the finest bin that the depth allows. `junctions` gives a contig's."""

    parts: list[Expectation]
    copies: Copies
    factor: int
    fragment_length: int
    junctions: Callable[[str], list[Junction]]
    has_gc: bool


@dataclass(eq=False)
class _Draft:
    """A stretch while it is fitted. `shape` is the relative depth of two copies."""

    part: Coverage
    effect: np.ndarray | None
    ambiguous: np.ndarray | None
    masked: np.ndarray
    shape: np.ndarray
    is_typical: np.ndarray  # the bins that the fits may use


def fit_baseline(
    counts: Counts,
    territory: Territory,
    pool: GridPool | None,
    sex: StatedSex,
    is_normal: bool = False,
    usual_ratio: float = 1.0,
) -> Baseline:
    """Expected = level x normal copies / 2 x pool effect x GC curve x mappability curve x patterns."""
    length = fragment_length_of(counts)
    # A fragment is placed by either end, and its own ambiguity shows where it was not.
    covered = read_coverage(counts, territory, length if counts.ambiguous else 0)
    coverages = [_with_gc(part, counts, pool) for part in covered]
    del covered
    without_gc = {part.stretch.region for part in coverages if part.stretch.gc is None}
    coverages = _with_usual_gc(coverages)
    junctions = cache(partial(junctions_of, counts, length))
    known = None
    if not (territory.shows_gaps or is_normal):
        known = territory.filled | _spanned(
            {part.stretch.region.chrom: junctions(part.stretch.region.chrom) for part in coverages}
        )
    drafts = [
        _draft(part, counts, pool, None if _is_lost_y(part, coverages) else known, is_normal)
        for part in coverages
    ]
    if not any(each.part.observed[each.is_typical].any() for each in drafts):
        raise InputError(
            f"{counts.sample} and the normals have reads in no common place; use other normals"
            if pool
            else f"{counts.sample} has reads only beside gaps or in repeats; give normals, or a wider mask"
        )
    bias = fit_bias(coverages, [each.shape * each.is_typical for each in drafts], length)
    curves = [bias.along(each.part.stretch) for each in drafts]
    for each, curve in zip(drafts, curves, strict=True):
        each.shape *= curve.depth
    if pool:
        _follow_patterns(drafts, pool)
    copies = infer_copies(
        coverages,
        [each.part.stretch.representative(each.shape * each.is_typical) for each in drafts],
        territory.genome,
        sex,
        pool is not None and pool.has_any(part.stretch for part in coverages if part.role == "Y"),
        usual_ratio,
    )
    parts = []
    while drafts:  # each frees its memory
        each, curve = drafts.pop(0), curves.pop(0)
        each.shape *= copies.normal(each.part.stretch.bins) * np.float32(copies.level / 2)
        # An empty Y is a loss only if something shows that Y was sequenced and aligned.
        if each.part.role != "Y" or copies.karyotype.y is not None:
            parts.append(_finished(each, curve.variance, pool))
    parts = [part for part in parts if part.expected.any()]
    if counts.unit != "fragments":
        parts = _rescaled(parts, territory.bin_size)
    has_gc = not any(part.stretch.region in without_gc for part in parts)
    return Baseline(parts, copies, _finest_factor(parts), length, junctions, has_gc)


def _is_lost_y(part: Coverage, coverages: Sequence[Coverage]) -> bool:
    """Such a Y is empty all along, which is no assembly gap."""
    if part.role != "Y":
        return False
    longest = max(coverages, key=lambda each: each.observed.size)
    return bool(part.observed.mean() <= LOST_Y * longest.observed.mean())


def _with_gc(part: Coverage, counts: Counts, pool: GridPool | None) -> Coverage:
    """The finest GC content at hand: the reference's, the reads', a normal's reads', or a coarse track's."""
    stretch = part.stretch
    if stretch.gc is not None and not is_coarse(stretch.gc):
        return part
    gc = sequence.gc_of_reads(counts, part)
    if gc is None and pool:
        gc = pool.read("read_gc", stretch)
    return part if gc is None else replace(part, stretch=replace(stretch, gc=gc))


def _with_usual_gc(coverages: list[Coverage]) -> list[Coverage]:
    """Where only some stretches have GC content, the others get a flat curve. Y has none from women."""
    known = next((part.stretch.gc for part in coverages if part.stretch.gc is not None), None)
    if known is None or all(part.stretch.gc is not None for part in coverages):
        return coverages
    usual = int(np.median(known[known != UNKNOWN_GC]))
    return [
        replace(part, stretch=replace(part.stretch, gc=np.full_like(part.stretch.mappable, usual)))
        if part.stretch.gc is None
        else part
        for part in coverages
    ]


def fragment_length_of(counts: Counts) -> int:
    length = counts.library.fragment_length if counts.library else 0
    return min(length or DEFAULT_FRAGMENT_LENGTH, MAX_FRAGMENT_LENGTH)


def junctions_of(counts: Counts, fragment_length: int, chrom: str) -> list[Junction]:
    rows = counts.junctions.get(counts.genome.find(chrom) or "")
    return [] if rows is None else cluster_junctions(rows, fragment_length)


def _spanned(junctions: Mapping[str, list[Junction]]) -> Mask:
    return Mask.from_intervals(
        (chrom, each.start, each.end)
        for chrom, own in junctions.items()
        for each in own
        if each.type == "loss" and each.fragments >= SPANNING_FRAGMENTS and each.end - each.start < 1_000_000
    )


def _draft(
    part: Coverage,
    counts: Counts,
    pool: GridPool | None,
    known: Mask | None,
    is_normal: bool,
) -> _Draft:
    stretch, shape = part.stretch, part.usable.astype(np.float32)
    ambiguous = sequence.ambiguous_fragments(counts, stretch)
    effect = pool.read("effect", stretch) if pool else None
    if pool and effect is not None:
        masked = np.zeros(effect.size, bool)
        for _, bins in _untold(pool, stretch):
            effect[bins], masked[bins] = 1, True
        shape *= effect
    elif is_normal:  # together, the normals show the gaps and how depth falls off beside them
        masked = np.zeros(shape.size, bool)
    else:
        masked = sequence.near_gaps(part, ambiguous, known)
    is_typical = (shape > 0) & ~masked
    if ambiguous is not None:
        is_typical &= ambiguous <= MAX_AMBIGUOUS_SHARE * part.observed[part.usable].mean()
    return _Draft(part, effect, ambiguous, masked, shape, is_typical)


def _untold(pool: GridPool, stretch: Stretch) -> list[tuple[Site, slice]]:
    """The sites where the pool cannot tell copies, with their bins."""
    boundary = stretch.bins.boundary
    return [
        (site, slice(boundary(site.start), boundary(site.end)))
        for site in pool.sites(stretch.region)
        if not site.is_told
    ]


def _follow_patterns(drafts: Sequence[_Draft], pool: GridPool) -> None:
    """Multiply each shape by as much of each of the pool's patterns as the sample has."""
    drafts = [each for each in drafts if each.effect is not None]
    sums, rows = [], []
    for each in drafts:
        stretch, typical = each.part.stretch, each.is_typical
        assert each.effect is not None
        observed, expected, effect, bins = (
            block_sums(values, pool.block)
            for values in (each.part.observed * typical, each.shape * typical, each.effect * typical, typical)
        )
        sums.append((observed, expected))
        own, shared = np.log(quotient(effect, bins, 1)), pool.read_blocks("patterns", stretch)
        rows.append(own[None] if shared is None else np.vstack([own, shared * (bins > 0)]))
    if not any(observed.any() for observed, _ in sums):
        return
    observed, expected = map(np.concatenate, zip(*sums, strict=True))
    level = float(np.median(observed[observed > 0] / expected[observed > 0]))
    usual = level * float(np.median(expected[expected > 0]))
    targets = [patterns.log_ratios(found, level * wanted, usual) for found, wanted in sums]
    for each, logs in zip(drafts, patterns.predicted(targets, rows, pool.block * pool.bin_size), strict=True):
        each.shape *= each.part.stretch.per_bin(np.exp(logs), pool.block)


def _finished(draft: _Draft, variance: np.ndarray, pool: GridPool | None) -> Expectation:
    """By now the draft's shape is in fragments."""
    part, expected, stretch = draft.part, draft.shape, draft.part.stretch
    if draft.ambiguous is not None:
        sequence.allow_for_repeats(part, draft.ambiguous, expected, variance)
    untold = []
    if pool and (pooled := pool.read("variance", stretch)) is not None:
        for site, bins in _untold(pool, stretch):
            if not (wanted := float(expected[bins].sum())):
                continue
            ratio = float(part.observed[bins] @ (expected[bins] > 0)) / wanted
            # Whatever the level, a case that is empty where normals are not has no copy, and the reverse.
            fills_it = site.is_empty and ratio >= LEAST_FILLED
            lacks_it = not site.is_empty and ratio < MOST_EMPTY and wanted >= EMPTY_OF_FRAGMENTS
            if fills_it or lacks_it:
                draft.masked[bins], pooled[bins] = False, 0
            else:
                untold.append((bins.start, bins.stop, ratio))
        # What is usual goes with the noise that is measured at each width.
        variance += np.maximum(pooled - np.float32(pool.usual_variance), 0)
    expected[draft.masked] = 0
    weight = np.divide(expected > 0, 1 + expected * variance, out=variance)
    return Expectation(stretch, part.observed, expected, weight, untold)


def _rescaled(parts: list[Expectation], bin_size: int) -> list[Expectation]:
    """With biases known, the Poisson scale of another tool's counts can be told better."""
    depths = [part.weighted(1) for part in parts]
    spread = dispersion([each.observed for each in depths], [each.expected for each in depths], bin_size)
    return [replace(part, weight=part.weight / spread) for part in parts] if 0 < spread < 1 else parts


def _finest_factor(parts: list[Expectation]) -> int:
    fragments = sum(float(part.expected @ part.weight) for part in parts)
    wanted = BIN_FRAGMENTS * sum(int(np.count_nonzero(part.weight)) for part in parts) / fragments
    return next(step * 10**power for power in range(12) for step in (1, 2, 5) if step * 10**power >= wanted)
