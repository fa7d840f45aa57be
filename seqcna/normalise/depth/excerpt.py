"""The part of a genome that genotyping needs: the sites, their flanks, and a sample of the rest."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seqcna.normalise.depth.territory import Stretch, Territory, chosen_bins
from seqcna.stats.spans import in_spans
from seqcna.support.numeric import coverage, runs

FLANK_BASES = 15_000  # on each side; at 30x they give the local depth to 2%
SAMPLED_BLOCKS = 4000  # of the whole genome, for its level, its sex and its bias; a small genome is whole
MOST_SITE_BLOCKS = 200  # a longer site is sampled too, since only waves limit its precision


def excerpt(territory: Territory, spans: Mapping[str, np.ndarray], block: int) -> Territory:
    """In whole blocks of `block` bins. `spans` holds each contig's sites, as rows of (start, end)."""
    if territory.excerpt:  # no more than that was read
        return territory
    size = block * territory.bin_size
    stride = max(sum(len(stretch.bins) for stretch in territory.stretches) // block // SAMPLED_BLOCKS, 1)
    stretches = []
    for stretch in territory.stretches:
        count = -(-len(stretch.bins) // block)
        own = spans.get(stretch.region.chrom, np.zeros((0, 2), np.int64))
        blocks = (own + np.array([-FLANK_BASES, FLANK_BASES + size - 1])) // size
        is_long = np.diff(blocks).ravel() > MOST_SITE_BLOCKS
        wanted = coverage(blocks[~is_long], count) > 0
        wanted[:: min(stride, max(count // 10, 1))] = True
        for first, last in blocks[is_long].clip(0).tolist():
            wanted[first : last : (last - first) // MOST_SITE_BLOCKS or 1] = True
        stretches.append(stretch if wanted.all() else _part(stretch, stretch.per_bin(wanted, block) > 0))
    return replace(territory, stretches=tuple(stretches), whole_track="")


def _part(stretch: Stretch, wanted: np.ndarray) -> Stretch:
    chosen = np.flatnonzero(wanted)
    return replace(
        stretch,
        bins=chosen_bins(stretch.bins, chosen),
        mappable=stretch.mappable[chosen],
        gc=None if stretch.gc is None else stretch.gc[chosen],
        barred=runs(in_spans(chosen, stretch.barred)),
        chosen=chosen,
    )
