"""The bins of an exome or a panel on a genome, and counts on a grid reduced to them."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from seqcna.formats.targets import in_pieces, targets_genome
from seqcna.model import BIN_SIZE, Counts, Genome, InputError
from seqcna.model.counts import UNKNOWN_GC, range_sums
from seqcna.model.targets import Targets
from seqcna.reads.duplicates import require_unsaturated

logger = logging.getLogger(__name__)

REACH = 200  # bases: about as far from a bait as the middle of a fragment that it captures can lie
MARGIN = 500  # bases beside a target in which capture still raises the depth
SHORTEST_OFF_TARGET, LONGEST_OFF_TARGET = 10_000, 200_000  # bases
MOST_SHIFTED = 8  # neighbours that move along so that a crowded target gets a bin of the grid


def laid_out(targets: Targets, genome: Genome, label: str = "the sample") -> Targets:
    """The targets on the primary contigs of `genome`, in its spelling and order, with long bins in the gaps.

    Other contigs are never called, and differ between the headers of one build. `label` names the genome.
    """
    genome.require_same_build(targets_genome(targets), label, targets.label)
    given = {genome.find(name): name for name in targets.spans if targets.is_target[name].any()}
    used = {given[name] for name in genome.primary if name in given}
    if not used:
        raise InputError(
            f"{targets.label} has no target on a chromosome of {label}; use files made for one reference"
        )
    if skipped := [name for name in targets.spans if name not in used and targets.is_target[name].any()]:
        logger.info(
            f"{targets.label}: left out the targets of {len(skipped)} contigs that are no chromosomes of "
            f"{label} ({', '.join(skipped[:3])}{', ...' if skipped[3:] else ''})"
        )
    spans, is_target, names = {}, {}, {}
    for name in genome.primary:
        own, own_names = _on_target(targets, given.get(name))
        if genome.exact:
            own = np.minimum(own, genome.lengths[name])
        rows = np.concatenate([own, _off_target(own, genome.lengths[name])])
        if rows.size:
            order = np.argsort(rows[:, 0])
            spans[name], is_target[name] = rows[order], order < len(own)
            names[name] = [own_names[row] if row < len(own) else "" for row in order.tolist()]
    return Targets(spans, is_target, names, targets.label)


def _on_target(targets: Targets, name: str | None) -> tuple[np.ndarray, list[str]]:
    if name is None:
        return np.zeros((0, 2), np.int64), []
    flags = targets.is_target[name]
    return targets.spans[name][flags], list(compress(targets.names[name], flags))


def _off_target(spans: np.ndarray, length: int) -> np.ndarray:
    gaps = np.concatenate([[0], spans.ravel(), [length]]).reshape(-1, 2) + np.array([MARGIN, -MARGIN])
    return in_pieces(gaps[gaps[:, 1] - gaps[:, 0] >= SHORTEST_OFF_TARGET], LONGEST_OFF_TARGET)


def require_countable(targets: Targets, genome: Genome, own: Targets | None, label: str) -> None:
    """Before counting: refuse a file that cannot give these bins. `own` are those that it has already."""
    if own is not None:
        if not own.has_same_bins(targets):
            raise InputError(
                f"{label} was counted on other targets than those of {targets.label} ({_tally(own)}, against "
                f"{_tally(targets)}); count all samples in one way on one list of targets. "
                "Counts bring their own targets, and need no --targets"
            )
        return
    genome.require_same_build(targets_genome(targets), label, targets.label)
    if genome.exact and (absent := [name for name in targets.spans if genome.find(name) is None]):
        raise InputError(
            f"{label} has no contig {absent[0]}, on which the other samples are counted with "
            f"{targets.label}; use files made for one reference"
        )


def _tally(targets: Targets) -> str:
    on = sum(map(np.count_nonzero, targets.is_target.values()))
    return f"{on:,} targets" + (f" and {len(targets) - on:,} bins between them" if len(targets) > on else "")


def counts_on(targets: Targets, grid: Counts, label: str) -> Counts:
    """Each bin of the grid goes to the nearest target within REACH, or else to the long bin that holds it."""
    _require_fine_grid(targets, grid.bin_size, label)
    targets = targets.named_as(grid.genome)
    genome = _holding(targets, grid.genome)
    # Only alignments vouch for a zero where they hold nothing.
    dtype, beyond = (np.uint32, 0) if grid.unit == "fragments" else (np.float32, np.nan)
    bins, ambiguous, gc = {}, {}, {}
    for name, spans in targets.spans.items():
        ranges = grid_ranges(spans, targets.is_target[name], grid.bin_size, genome.lengths[name])
        bins[name] = range_sums(grid.bins.get(name, np.zeros(0)), ranges, dtype, beyond)
        if name in grid.ambiguous:
            ambiguous[name] = range_sums(grid.ambiguous[name], ranges, np.uint32)
        if name in grid.gc:
            gc[name] = mean_percent(grid.gc[name], grid.bin_size, spans)
    if grid.library is not None:
        require_unsaturated(grid.library, _of_targets(targets, bins), label)
    return replace(grid, genome=genome, bins=bins, ambiguous=ambiguous, gc=gc, targets=targets, excerpt=None)


def _of_targets(targets: Targets, values: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.concatenate([values[name][flags] for name, flags in targets.is_target.items()])


def _require_fine_grid(targets: Targets, bin_size: int, label: str) -> None:
    usual = int(np.median(np.diff(_of_targets(targets, targets.spans))))
    if bin_size > 2 * max(usual, BIN_SIZE):
        raise InputError(
            f"{label} has windows of {bin_size:,} bp, too wide for the targets of {targets.label} (usually "
            f"{usual} bp); give the BAM, or counts for each target (such as mosdepth --by {targets.label})"
        )


def _holding(targets: Targets, genome: Genome) -> Genome:
    """A genome that only says how far a file reached grows to hold the targets."""
    if genome.exact:
        return genome
    grown = {
        name: max(int(spans[-1, 1]), genome.lengths.get(name, 0)) for name, spans in targets.spans.items()
    }
    return replace(genome, lengths={**genome.lengths, **grown})


def grid_ranges(spans: np.ndarray, is_target: np.ndarray, bin_size: int, length: int) -> np.ndarray:
    """Rows of (first, last): the grid's bins that each span takes, judged by their middles."""

    def first_bins(positions: np.ndarray) -> np.ndarray:
        return np.clip(np.ceil(positions / bin_size - 0.5), 0, -(-length // bin_size)).astype(np.int64)

    own, reach = spans[is_target], max(REACH, bin_size // 2)
    allowed = first_bins(own + np.array([-reach, reach]))
    halfway = first_bins((own[:-1, 1] + own[1:, 0]) / 2)
    taken = allowed.copy()
    taken[1:, 0], taken[:-1, 1] = np.maximum(allowed[1:, 0], halfway), np.minimum(allowed[:-1, 1], halfway)
    for crowded in np.flatnonzero(taken[:, 0] == taken[:, 1]).tolist():
        nearer = 1 if own[crowded].mean() >= taken[crowded, 0] * bin_size else -1
        if not _borrow(taken, allowed, crowded, nearer):
            _borrow(taken, allowed, crowded, -nearer)
    ranges = first_bins(spans)
    ranges[is_target] = taken
    return ranges


def _borrow(taken: np.ndarray, allowed: np.ndarray, crowded: int, step: int) -> bool:
    """Give a target a bin from the nearest one on that side that has two; those between move along."""
    side = int(step > 0)  # the column of the edge that faces the lender
    for index in range(crowded, crowded + step * MOST_SHIFTED, step):
        edge, other = taken[index, side], index + step
        if not 0 <= other < len(taken) or taken[other, 1 - side] != edge:
            return False
        if edge == allowed[index, side] and (index == crowded or taken[index, 0] < taken[index, 1]):
            return False
        if taken[other, 1] - taken[other, 0] > 1:
            low, high = sorted((crowded, other))
            taken[low:high, 1] += step
            taken[low + 1 : high + 1, 0] += step
            return True
    return False


def mean_percent(values: np.ndarray, bin_size: int, spans: np.ndarray) -> np.ndarray:
    """One contig's percentages on a grid, averaged over the known bases of each span; else UNKNOWN_GC."""
    values = np.append(values, np.uint8(UNKNOWN_GC))
    known = values != UNKNOWN_GC
    index, into = np.divmod(np.minimum(spans, (values.size - 1) * bin_size), bin_size)

    def total(per_base: np.ndarray) -> np.ndarray:
        partial = per_base[index] * into
        return range_sums(per_base, index, np.int64) * bin_size + partial[:, 1] - partial[:, 0]

    bases, percent = total(known), total(values * known)
    return np.where(bases > 0, (2 * percent + bases) // np.maximum(2 * bases, 1), UNKNOWN_GC).astype(np.uint8)
