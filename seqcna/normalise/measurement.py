"""What one sample's signal says at each CNV site. It is all that genotyping needs of the sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from seqcna.model import Depth, Genome
from seqcna.model.genotypes import CnvSite
from seqcna.model.results import Qc
from seqcna.stats.spans import span_sums

# The rows of `Measurement.depth`:
# OBSERVED, EXPECTED: weighted fragments, and as many as the normal copies give
# NOISE: the relative variance beyond that of counting
# LOSS_READS, GAIN_READS: fragments across either kind of junction between the site's ends
# PER_COPY: as many as one copy with a junction would give; 0 where the input cannot show any
# ANCHORED: 1 at a repeat that is read from its unique flanks, which a loss would join
OBSERVED, EXPECTED, NOISE, LOSS_READS, GAIN_READS, PER_COPY, ANCHORED = range(7)
DEPTH_ROWS = 7


@dataclass(frozen=True, eq=False)
class Measurement:
    """Each array has a column for each site. Reads give `depth`, and markers `likelihoods`.

    `likelihoods` has a row of logs for each number of copies, and NaN where markers cannot tell.
    """

    sample: str
    normal_copies: np.ndarray = field(repr=False)
    depth: np.ndarray | None = field(default=None, repr=False)
    likelihoods: np.ndarray | None = field(default=None, repr=False)
    shows_repeats: bool = False  # its counts tell ambiguous reads apart
    qc: Qc = field(default_factory=dict)


def depth_sums(depth: Depth, bins: np.ndarray) -> list[np.ndarray]:
    """Observed and expected fragments, and usable bins, in each row of (first, last)."""
    return [span_sums(each, bins) for each in (depth.observed, depth.expected, depth.expected > 0)]


def by_contig(sites: Sequence[CnvSite], genome: Genome) -> Mapping[str, tuple[np.ndarray, np.ndarray]]:
    """For each contig of the genome that has sites, their indices and their rows of (start, end)."""
    indices: dict[str, list[int]] = {}
    for index, site in enumerate(sites):
        if chrom := genome.find(site.chrom):
            indices.setdefault(chrom, []).append(index)
    return {
        chrom: (np.array(own), np.array([sites[index][1:3] for index in own], np.int64))
        for chrom, own in indices.items()
    }
