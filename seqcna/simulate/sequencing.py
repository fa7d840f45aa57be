"""Draw read pairs from haplotypes, and place them on the reference as an aligner would."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seqcna.simulate.reference import READ_LENGTH, Reference
from seqcna.simulate.sample import Haplotype, Sample

FRAGMENT_MEAN, FRAGMENT_DEVIATION = 400, 60
LONGEST_FRAGMENT = FRAGMENT_MEAN + 4 * FRAGMENT_DEVIATION
GC_TOLERANCE = 0.16  # width of the bell curve of yield against a fragment's GC share
_BEST_YIELD = 1.1  # the curve's peak, so that the mean yield is about 1
PAIRED, PROPER, REVERSE, MATE_REVERSE, FIRST, SECOND = 1, 2, 16, 32, 64, 128
DUPLICATE, SUPPLEMENTARY = 1024, 2048

# A read that crosses a junction is placed by its longer part. The other part has `clipped` bases,
# negative if they come before the placed ones, and belongs at `clipped_position`.
READ = np.dtype(
    [
        ("position", "i4"),
        ("flag", "u2"),
        ("quality", "u1"),
        ("mate_position", "i4"),
        ("template_length", "i4"),
        ("clipped", "i2"),
        ("clipped_position", "i4"),
        ("bases", "u1", READ_LENGTH),
    ]
)


@dataclass(frozen=True, eq=False)
class Molecule:
    """A haplotype spelled out: its `pieces` of the reference, and their `bases` end to end."""

    haplotype: Haplotype
    pieces: np.ndarray
    bases: np.ndarray

    @cached_property
    def piece_ends(self) -> np.ndarray:
        return np.cumsum(np.diff(self.pieces))

    @cached_property
    def shifts(self) -> np.ndarray:
        """Of each piece: its place on the reference, less its place here."""
        return self.pieces[:, 1] - self.piece_ends

    def piece_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.piece_ends, positions, side="right")

    def origin(self, positions: np.ndarray) -> np.ndarray:
        return positions + self.shifts[self.piece_at(positions)]

    @property
    def most_copies(self) -> int:
        return max([1, *(1 + event.change for event in self.haplotype.events if not event.junctions)])

    def copies(self, positions: np.ndarray) -> np.ndarray:
        """The copies that each position stands for: events without junctions are not spelled out."""
        origin, copies = self.origin(positions), np.ones(positions.size)
        for event in self.haplotype.events:
            if not event.junctions:
                copies[(event.start <= origin) & (origin < event.end)] = 1 + event.change
        return copies


class Selection(Protocol):
    """Which fragments of one sample are sequenced."""

    def fragments(self, molecule: Molecule, rng: np.random.Generator) -> np.ndarray:
        """Rows of (start, end) on the molecule, each at least a read long."""


@dataclass(frozen=True)
class WholeGenome:
    sample: Sample

    def fragments(self, molecule: Molecule, rng: np.random.Generator) -> np.ndarray:
        """By thinning a Poisson process."""
        bases, most_copies = molecule.bases, molecule.most_copies
        strong = np.r_[0, np.cumsum(is_strong(bases), dtype=np.int32)]
        rate = _BEST_YIELD * most_copies * molecule.haplotype.share * self.sample.depth / (4 * READ_LENGTH)
        starts = rng.integers(bases.size, size=rng.poisson(rate * bases.size))
        lengths = rng.normal(FRAGMENT_MEAN, FRAGMENT_DEVIATION, starts.size).round().astype(int)
        ends = starts + lengths.clip(READ_LENGTH, LONGEST_FRAGMENT)
        starts, ends = starts[ends <= bases.size], ends[ends <= bases.size]
        gc = (strong[ends] - strong[starts]) / (ends - starts)
        weight = gc_yield(gc, self.sample.best_gc) * molecule.copies((starts + ends) // 2)
        return np.column_stack([starts, ends])[rng.random(starts.size) * most_copies < weight]


def is_strong(bases: np.ndarray) -> np.ndarray:
    """True for C and G."""
    return (bases == 1) | (bases == 2)


def gc_yield(gc: np.ndarray, best_gc: float) -> np.ndarray:
    """At most 1."""
    return np.exp(-0.5 * ((gc - best_gc) / GC_TOLERANCE) ** 2)


def sequence(
    reference: Reference, sample: Sample, selection: Selection, chrom: str, rng: np.random.Generator
) -> np.ndarray:
    """All reads of one contig, as rows of (forward, reverse) READ records."""
    pairs = [np.zeros((0, 2), READ)]
    for haplotype in sample.haplotypes(chrom):
        pieces = haplotype.pieces(reference.lengths[chrom])
        if np.diff(pieces).sum() <= LONGEST_FRAGMENT:
            continue
        contig = sample.bases(reference, haplotype)
        molecule = Molecule(haplotype, pieces, np.concatenate([contig[start:end] for start, end in pieces]))
        starts = selection.fragments(molecule, rng) - np.array([0, READ_LENGTH])
        reads = _placed(starts, molecule)
        reads["bases"] = sliding_window_view(molecule.bases, READ_LENGTH)[starts]
        repeated = (reference.occurrences[chrom][reads["position"]] > 1) & (reads["clipped"] == 0)
        reads["quality"] = np.where(repeated, 0, 60)
        _pair(reads, rng)
        pairs.append(reads)
    return np.concatenate(pairs)


def mark_duplicates(pairs: np.ndarray, rng: np.random.Generator) -> None:
    """Of the pairs that lie at one place, flag all but a random one."""
    order = rng.permutation(len(pairs))
    places = pairs["position"][order].astype(np.int64)
    _, kept = np.unique(places[:, 0] << 32 | places[:, 1], return_index=True)
    pairs["flag"][np.delete(order, kept)] |= DUPLICATE


def _placed(starts: np.ndarray, molecule: Molecule) -> np.ndarray:
    before = np.minimum(molecule.piece_ends[molecule.piece_at(starts)] - starts, READ_LENGTH)
    after = READ_LENGTH - before
    left, right = molecule.origin(starts), molecule.origin(starts + before % READ_LENGTH)
    reads = np.zeros(starts.shape, READ)
    reads["position"] = np.where(before >= after, left, right)
    reads["clipped_position"] = np.where(before >= after, right, left)
    reads["clipped"] = np.where(before >= after, after, -before)
    return reads


def _pair(reads: np.ndarray, rng: np.random.Generator) -> None:
    starts = reads["position"]
    ends = starts + READ_LENGTH - np.abs(reads["clipped"])
    reach = ends[:, 1] - starts[:, 0]  # negative when the reads face away from each other
    proper = (reach > 0) & (reach <= LONGEST_FRAGMENT)
    order = np.where(rng.random((len(reads), 1)) < 0.5, [FIRST, SECOND], [SECOND, FIRST])
    reads["flag"] = PAIRED | PROPER * proper[:, None] | order | np.array([MATE_REVERSE, REVERSE])
    reads["mate_position"] = starts[:, ::-1]
    span = ends.max(axis=1) - starts.min(axis=1)
    reads["template_length"] = np.where(starts[:, :1] <= starts[:, 1:], [1, -1], [-1, 1]) * span[:, None]
