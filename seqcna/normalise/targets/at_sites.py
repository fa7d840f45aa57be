"""A library's depth at CNV sites, from the targets inside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcna.model import Depth
from seqcna.model.genotypes import CnvSite
from seqcna.model.karyotype import normal_copies
from seqcna.model.results import Qc
from seqcna.normalise import measurement as rows
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.profile import Profile
from seqcna.normalise.measurement import Measurement, by_contig
from seqcna.stats.depth.noise import Noise
from seqcna.support.numeric import prefix_sums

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
        normal[indices] = normal_copies(copies.genome, copies.sex_on(chrom), chrom, spans.sum(axis=1) // 2)
        if (depth := depths.get(chrom)) is not None:
            bins = np.searchsorted(depth.bins.middles, spans)
            observed, expected, width = (
                np.diff(prefix_sums(each)[bins]).ravel()
                for each in (depth.observed, depth.expected, depth.expected > 0)
            )
            values[rows.OBSERVED, indices], values[rows.EXPECTED, indices] = observed, expected
            values[rows.NOISE, indices] = own.noise.at(np.maximum(width, 1))
    return Measurement(own.sample, normal, values, qc=own.qc)
