import numpy as np
import pytest
from scipy import stats

from seqcna.normalise.alleles.read_shares import TABLE_DEPTH, beta_binomial


def test_the_tables_give_scipys_distribution():
    rng = np.random.default_rng(0)
    reads = np.r_[TABLE_DEPTH, rng.integers(1, TABLE_DEPTH, 50)]
    some, (a, b) = rng.integers(reads + 1), rng.uniform(0.2, 500, (2, 6, 1))
    assert beta_binomial(some, reads, a, b) == pytest.approx(stats.betabinom.pmf(some, reads, a, b), rel=1e-8)
