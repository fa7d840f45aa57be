"""Amplicons, known by their reads: these start at primers, where sheared fragments start anywhere."""

from collections.abc import Iterable, Iterator

import numpy as np

from seqcna.model import Genome
from seqcna.model.targets import Targets
from seqcna.reads.bam import Records
from seqcna.reads.records import (
    CONTIG,
    FLAG,
    IS_DUPLICATE,
    IS_FAILED,
    IS_REVERSE,
    IS_UNMAPPED,
    NOT_PRIMARY,
    POSITION,
    QUALITY,
    cigar_range,
    footprint,
    int32,
    uint16,
)
from seqcna.support.kernels import kernel

SAMPLED_READS = 50_000
LEAST_QUALITY = 20  # a sorted file starts in a telomere, where reads are misplaced
# A stack is the reads of one strand that start within SLACK bases, as trimming leaves them.
SLACK, NEIGHBOURHOOD = 3, 100  # bases on each side
LEAST_STACK = 20  # reads; ordinary duplicates come in twos and threes
LEAST_PROMINENCE = 0.15  # of its neighbourhood's reads: four times the share of even coverage, however deep
LEAST_STACKED = 0.6  # of the reads; libraries with a primer at only one end of each fragment have half
_CONTIG_SHIFT, _REVERSE = 35, 1 << 33


def are_amplicons(batches: Iterable[Records], near: np.ndarray | None = None) -> bool:
    """Whether most of the first reads, duplicates or not, start in stacks.

    With `near` from `target_places`, only reads on targets are judged: a file may begin with many others.
    """
    sample, found = [np.zeros(0, np.int64)], 0
    for data, offsets in batches:
        starts = _starts(data, offsets)
        if near is not None:
            places = starts & ~_REVERSE
            is_near = np.searchsorted(near[:, 0], places, "right") > np.searchsorted(near[:, 1], places)
            starts = starts[is_near]
        sample.append(starts)
        if (found := found + starts.size) >= SAMPLED_READS:
            break
    return _stacked_share(np.concatenate(sample)[:SAMPLED_READS]) > LEAST_STACKED


def target_places(targets: Targets, genome: Genome) -> np.ndarray:
    """Rows of (start, end) around the targets, with room for primers, in the numbers of `_starts`."""
    given = {genome.find(name): rows[targets.is_target[name]] for name, rows in targets.spans.items()}
    parts = [
        given[name] + (number << _CONTIG_SHIFT) for number, name in enumerate(genome.lengths) if name in given
    ]
    return np.concatenate(parts) + np.array([-NEIGHBOURHOOD, NEIGHBOURHOOD])


def without_duplicate_marks(batches: Iterable[Records]) -> Iterator[Records]:
    """All reads of an amplicon have the same ends, so a mark says nothing about their molecules."""
    for data, offsets in batches:
        data[offsets + FLAG + 1] &= 0xFF ^ (IS_DUPLICATE >> 8)  # in the upper byte of the flag
        yield data, offsets


def _stacked_share(starts: np.ndarray) -> float:
    places, reads = np.unique(starts, return_counts=True)
    before = np.append(0, np.cumsum(reads))

    def within(reach: int) -> np.ndarray:
        return (
            before[np.searchsorted(places, places + reach, "right")]
            - before[np.searchsorted(places, places - reach)]
        )

    is_stacked = within(SLACK) >= np.maximum(LEAST_STACK, LEAST_PROMINENCE * within(NEIGHBOURHOOD))
    return int(reads[is_stacked].sum()) / max(starts.size, 1)


@kernel
def _starts(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The contig, strand and 5' end of each well-placed read, as one number."""
    starts, found = np.empty(offsets.size, np.int64), 0
    for at in offsets:
        flag = uint16(data, at + FLAG)
        if flag & (NOT_PRIMARY | IS_UNMAPPED | IS_FAILED) or data[at + QUALITY] < LEAST_QUALITY:
            continue
        starts[found] = (int32(data, at + CONTIG) << _CONTIG_SHIFT) + int32(data, at + POSITION)
        if flag & IS_REVERSE:
            first, last = cigar_range(data, at)
            starts[found] += footprint(data, first, last)[0] + _REVERSE
        found += 1
    return starts[:found]
