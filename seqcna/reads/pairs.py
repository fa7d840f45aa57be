"""How long a library's proper fragments can be, from the pairs at the start of its file."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from seqcna.model.junctions import MIN_SIZE
from seqcna.reads.amplicons import LEAST_QUALITY, SAMPLED_READS, are_amplicons
from seqcna.reads.bam import Records
from seqcna.reads.records import (
    ANY_PAIR,
    FLAG,
    IS_DUPLICATE,
    IS_FAILED,
    IS_UNMAPPED,
    MAX_FRAGMENT,
    NOT_PRIMARY,
    QUALITY,
    has_mate_nearby,
    inward_length,
    uint16,
)
from seqcna.support.kernels import kernel

LEAST_READS = 100
MAX_HELD_BYTES = 1 << 26  # where there are no pairs to wait for
ROUNDING = 50  # bases, so that the same reads in another order all but always give the same limit


def with_longest_fragment(batches: Iterable[Records], is_amplicons: bool) -> tuple[int, Iterator[Records]]:
    """The longest proper fragment, and all the batches again.

    Each amplicon has its own length, so the first few set no limit for the others.
    """
    remaining, held, size = iter(batches), [], 0
    lengths, found = np.empty(SAMPLED_READS, np.int64), 0
    for data, offsets in remaining:
        found = _sample_pairs(data, offsets, LEAST_QUALITY, lengths, found)
        held.append((data.copy(), offsets))  # the reader reuses its buffer
        size += data.size
        if found == lengths.size or size > MAX_HELD_BYTES:
            break
    longest = longest_fragment(lengths[:found])
    if ANY_PAIR < longest < MAX_FRAGMENT and (is_amplicons or are_amplicons(held)):
        longest = MAX_FRAGMENT
    return longest, chain(held, remaining)


def longest_fragment(lengths: np.ndarray) -> int:
    """Five SDs above the median, judged by the upper side, since lengths are skewed. -1 is not inward."""
    if lengths.size < LEAST_READS:
        return MAX_FRAGMENT
    inward = lengths[(lengths >= 0) & (lengths <= MAX_FRAGMENT)]
    if 2 * inward.size < lengths.size:  # mate pairs, or Hi-C
        return ANY_PAIR
    median, upper = np.quantile(inward, [0.5, 0.95])  # 1.645 SDs apart
    limit = median + max(3 * (upper - median), MIN_SIZE)
    return min(int(np.ceil(limit / ROUNDING)) * ROUNDING, MAX_FRAGMENT)


@kernel
def _sample_pairs(
    data: np.ndarray, offsets: np.ndarray, min_quality: int, lengths: np.ndarray, found: int
) -> int:
    """Append `inward_length` of paired reads to `lengths[:found]` until it is full; give the new number."""
    for at in offsets:
        usable = not uint16(data, at + FLAG) & (NOT_PRIMARY | IS_UNMAPPED | IS_DUPLICATE | IS_FAILED)
        if (
            found < lengths.size
            and usable
            and data[at + QUALITY] >= min_quality
            and has_mate_nearby(data, at)
        ):
            lengths[found] = inward_length(data, at)
            found += 1
    return found
