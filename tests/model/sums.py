import numpy as np

from seqcna.model import Bins, Region


def summed(counts, chrom, bin_size, length):
    """A contig's counts on a grid, with NaN where they were not read."""
    ((bins, values),) = counts.along([Bins(Region(chrom, 0, length), bin_size)])
    assert not values[~bins.is_read].any()
    return np.where(bins.is_read, values, np.nan)


def bins_of_targets(chrom, targets):
    region = Region(chrom, int(targets[0, 0]), int(targets[-1, 1]))
    return Bins(region, int(np.median(np.diff(targets))), targets)
