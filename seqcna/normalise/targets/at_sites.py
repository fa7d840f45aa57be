"""A library's depth at CNV sites, from the targets inside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcna.model import Depth
from seqcna.model.genotypes import CnvSite
from seqcna.model.results import Qc
from seqcna.normalise import measurement as rows
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.profile import Profile
from seqcna.normalise.measurement import Measurement, by_contig, depth_sums
from seqcna.stats.depth.noise import Noise

KEPT_QC = ("sex", "x_copies", "y_copies", "target_noise", "noise_ratio", "flags")


class TargetDepth(NamedTuple):
    """As much of a profile as waits for the sites to be known."""

    sample: str
    copies: Copies
    depths: Sequence[Depth]
    noise: Noise
    qc: Qc

    @classmethod
    def of(cls, profile: Profile) -> "TargetDepth":
        qc = {name: profile.qc[name] for name in KEPT_QC}
        return cls(profile.counts.sample, profile.copies, profile.depths, profile.noise, qc)


def measure_targets(own: TargetDepth, sites: Sequence[CnvSite]) -> Measurement:
    """A bin counts for a site that holds its middle."""
    copies, depths = own.copies, {depth.region.chrom: depth for depth in own.depths}
    values, normal = np.zeros((rows.DEPTH_ROWS, len(sites)), np.float32), np.zeros(len(sites), np.uint8)
    for chrom, (indices, spans) in by_contig(sites, copies.genome).items():
        normal[indices] = copies.normal_at_middles(chrom, spans)
        if (depth := depths.get(chrom)) is not None:
            observed, expected, width = depth_sums(depth, np.searchsorted(depth.bins.middles, spans))
            values[rows.OBSERVED, indices], values[rows.EXPECTED, indices] = observed, expected
            values[rows.NOISE, indices] = own.noise.at(np.maximum(width, 1))
    return Measurement(own.sample, normal, values, qc=own.qc)
