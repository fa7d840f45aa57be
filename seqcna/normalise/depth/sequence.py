"""What a sample's own reads say about the reference: GC content, repeats and assembly gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqcna.model import Counts, Mask
from seqcna.model.counts import UNKNOWN_GC
from seqcna.normalise.depth.coverage import Coverage
from seqcna.normalise.depth.summary import Piece, flagged_bases
from seqcna.normalise.depth.territory import Stretch, Territory
from seqcna.support.numeric import coverage, quotient, running_mean, runs

GC_FRAGMENTS = 3  # where a window expects fewer, having a GC content would itself mean a high count
REPEAT_BASES = 500  # ambiguous fragments are averaged over about a fragment's length
MAX_REPEAT_SHARE = 1 / 3  # clear of the half in a stretch that the reference holds twice by mistake
REPEAT_DOUBT = 10  # bins' worth of variance: an error about a repeat holds over about a kilobase
GAP_LENGTH, GAP_MARGIN = 5000, 1000  # bases; depth falls off over a fragment or two beside a gap
EMPTY_GAP_LENGTH = 9000  # the human assemblies mark most gaps with 10 kb or more
EMPTY_FRAGMENTS = 20  # chance alone does not empty a stretch that expects so many


def _along(counts: Counts, stretch: Stretch, values: np.ndarray) -> np.ndarray:
    """Values on the grid of the counts, summed in the stretch's bins."""
    name = counts.genome.find(stretch.region.chrom) or ""
    return next(replace(counts, bins={name: values}).along([stretch.bins]))[1]


def gc_of_reads(counts: Counts, part: Coverage) -> np.ndarray | None:
    """Each bin's percentage, and the usual one where nothing was read. None if the counts hold no bases."""
    percent = counts.gc.get(counts.genome.find(part.stretch.region.chrom) or "")
    if percent is None or not part.observed.any():
        return None
    known = percent != UNKNOWN_GC
    sums, bins = (_along(counts, part.stretch, values) for values in (percent * known, known))
    if not bins.any():
        return None
    usual = float(sums.sum(dtype=np.float64) / bins.sum(dtype=np.float64))
    if (depth := float(part.observed[part.usable].mean())) < GC_FRAGMENTS:
        sums, bins = (running_mean(values, int(2 * GC_FRAGMENTS / depth)) for values in (sums, bins))
    return np.rint(quotient(sums, bins, usual)).clip(0, 100).astype(np.uint8)


def _repeat_reach(stretch: Stretch) -> int:
    return REPEAT_BASES // 2 // stretch.bins.size


def ambiguous_fragments(counts: Counts, stretch: Stretch) -> np.ndarray | None:
    """The local mean per bin. None if the counts do not say how many there were."""
    values = counts.ambiguous.get(counts.genome.find(stretch.region.chrom) or "")
    if values is None:
        return np.zeros(len(stretch.bins), np.float32) if counts.ambiguous else None
    return running_mean(_along(counts, stretch, values), _repeat_reach(stretch))


def allow_for_repeats(
    part: Coverage, ambiguous: np.ndarray, expected: np.ndarray, variance: np.ndarray
) -> None:
    """Lower `expected` from all fragments to the unique ones, and add to the relative `variance`, in place.

    A fragment that lost its mapping quality is still there. But the `ambiguous` ones also come from the
    repeat's other copies, so any depth that they could explain counts as normal. Where they are many,
    nothing is expected.
    """
    bins = np.flatnonzero((expected > 0) & (ambiguous > 0))
    reach = _repeat_reach(part.stretch)
    nearby = quotient(running_mean(part.observed, reach)[bins], running_mean(expected, reach)[bins])
    share = ambiguous[bins] / expected[bins]
    expected[bins] *= np.clip(nearby, 1 - share, 1) * (share < MAX_REPEAT_SHARE)
    variance[bins] += REPEAT_DOUBT * (share / (1 - share.clip(max=MAX_REPEAT_SHARE))) ** 2


def near_gaps(part: Coverage, ambiguous: np.ndarray | None, sequence: Mask | None) -> np.ndarray:
    """Flags the bins in and beside assembly gaps and contig ends.

    `sequence` is given where no reference or track shows the gaps. A long empty run outside it is then one.
    """
    bins = part.stretch.bins
    unread = np.ones(len(bins), bool) if ambiguous is None else ambiguous == 0
    gaps = _long(runs(~part.usable & unread), GAP_LENGTH / bins.size)
    gaps += [[0, 0], [len(bins), len(bins)]]
    margin = round(GAP_MARGIN / bins.size)
    spans = [[first - margin, last + margin] for first, last in gaps]
    if sequence is not None:
        shortest = max(EMPTY_GAP_LENGTH / bins.size, EMPTY_FRAGMENTS / float(part.observed.mean()))
        margin = max(margin, 1)  # the gap ends somewhere in the next bin
        for first, last in _long(runs((part.observed == 0) & unread), shortest):
            chrom, start, end = bins.part(first, last).region
            if 2 * sequence.kept_bases(chrom, [start, end])[0] < end - start:
                spans.append([first - margin, last + margin])
    return coverage(np.array(spans), len(bins)) > 0


def _long(spans: np.ndarray, bins: float) -> list[list[int]]:
    return spans[spans[:, 1] - spans[:, 0] >= bins].tolist()


def filled_bases(people: Sequence[Counts], territory: Territory) -> Mask:
    """The bases near which any of the people has a fragment, unique or ambiguous."""
    kinds = [*people, *(replace(counts, bins=counts.ambiguous) for counts in people if counts.ambiguous)]
    pieces: list[Piece] = []
    for stretch, *counted in zip(territory.stretches, *map(territory.counted, kinds), strict=True):
        fragments = np.sum([values for _, values in counted], axis=0)
        pieces += stretch.pieces(running_mean(fragments, GAP_MARGIN // territory.bin_size) > 0)
    return flagged_bases(pieces, territory.bin_size)
