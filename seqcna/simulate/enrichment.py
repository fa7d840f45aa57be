"""Hybrid capture and amplicons: which fragments of a sample a kit brings to the sequencer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seqcna.simulate.design import Design
from seqcna.simulate.reference import READ_LENGTH, Reference
from seqcna.simulate.sample import Sample
from seqcna.simulate.sequencing import GC_TOLERANCE, Molecule, Selection, gc_yield, is_strong

CAPTURED_MEAN, CAPTURED_DEVIATION = 240, 40  # bases of a fragment; shorter than for a whole genome
_OFF_TARGET_SPREAD = 0.2  # of the logarithm of a library's off-target yield; assumed


class Noise(NamedTuple):
    """Standard deviations of the logarithm of a probe's yield.

    efficiency: among probes, alike in all libraries
    patterns: of each way in which libraries differ at many probes at once
    own: among libraries at the median probe, beyond all else and counting noise
    own_spread: of the logarithm of `own`, among probes
    gc_slope: among libraries, of the slope against the GC share
    dead: the share of probes that yield nothing
    """

    efficiency: float
    patterns: tuple[float, ...]
    own: float
    own_spread: float = 0.6
    gc_slope: float = 1.05
    dead: float = 0


# From the 51 cardiac panels of CoNVaDING. Their first principal component, 0.09, is left to the GC slope,
# which is that of ExomeDepth's four exomes.
PANEL = Noise(efficiency=0.4, patterns=(0.047, 0.036, 0.023), own=0.026)


class _Probes(NamedTuple):
    """What the libraries of a kit have in common on one contig. `patterns` has a row for each."""

    efficiency: np.ndarray
    gc: np.ndarray
    patterns: np.ndarray
    own: np.ndarray


@dataclass(frozen=True, eq=False)
class Kit(ABC):
    """A design with its chemistry. A sample's `depth` is about the coverage of the median probe."""

    reference: Reference
    design: Design
    noise: Noise = PANEL
    seed: int = 0

    @abstractmethod
    def library(self, sample: Sample, rng: np.random.Generator) -> Selection: ...

    @cached_property
    def _probes(self) -> dict[str, _Probes]:
        rng, noise, probes = np.random.default_rng(self.seed), self.noise, {}
        for chrom, spans in self.design.probes.items():
            bases, number = self.reference.bases[chrom], len(spans)
            probes[chrom] = _Probes(
                efficiency=rng.lognormal(0, noise.efficiency, number) * (rng.random(number) >= noise.dead),
                gc=np.array([is_strong(bases[start:end]).mean() for start, end in spans]),
                patterns=rng.normal(size=(len(noise.patterns), number)),
                own=noise.own * rng.lognormal(0, noise.own_spread, number),
            )
        return probes

    def _coverage(self, sample: Sample, rng: np.random.Generator) -> tuple[dict[str, np.ndarray], float]:
        """One library's coverage of each probe at two copies, and the GC share at which it yields most."""
        best_gc = rng.normal(sample.best_gc, self.noise.gc_slope * GC_TOLERANCE**2)
        loadings = rng.normal(0, self.noise.patterns)
        coverage = {
            chrom: sample.depth
            * each.efficiency
            * gc_yield(each.gc, best_gc)
            * rng.lognormal(loadings @ each.patterns, each.own)
            for chrom, each in self._probes.items()
        }
        return coverage, best_gc


@dataclass(frozen=True, eq=False)
class Capture(Kit):
    """Baits pull down the fragments that touch them. About `off_target` of all fragments lie anywhere."""

    off_target: float = 0.2

    def library(self, sample: Sample, rng: np.random.Generator) -> Selection:
        coverage, best_gc = self._coverage(sample, rng)
        yields = {
            chrom: coverage[chrom] * (np.diff(baits).ravel() + CAPTURED_MEAN) / (2 * READ_LENGTH)
            for chrom, baits in self.design.probes.items()
        }
        stray = sum(map(np.sum, yields.values())) * self.off_target / (1 - self.off_target)
        background = rng.lognormal(0, _OFF_TARGET_SPREAD) * stray / sum(self.reference.lengths.values())
        return _Captured(self.design.probes, yields, float(background), best_gc)


@dataclass(frozen=True, eq=False)
class Amplicons(Kit):
    """Each probe, as `Design.as_amplicons` makes them, is read from its two ends."""

    def library(self, sample: Sample, rng: np.random.Generator) -> Selection:
        return _Amplified(self.design.probes, self._coverage(sample, rng)[0])


@dataclass(frozen=True)
class _Captured:
    """`yields` are fragments per bait, and `background` per base, at two copies."""

    baits: Mapping[str, np.ndarray]
    yields: Mapping[str, np.ndarray]
    background: float
    best_gc: float

    def fragments(self, molecule: Molecule, rng: np.random.Generator) -> np.ndarray:
        """Each is held by one base, so it crosses a junction only if that lies near a bait, or by chance."""
        held = np.concatenate([self._on_target(molecule, rng), self._off_target(molecule, rng)])
        held = held[_kept(molecule, held, rng)]
        lengths = rng.normal(CAPTURED_MEAN, CAPTURED_DEVIATION, held.size).astype(int).clip(READ_LENGTH)
        starts = held - rng.integers(lengths)
        ends = starts + lengths
        return np.column_stack([starts, ends])[(starts >= 0) & (ends <= molecule.bases.size)]

    def _on_target(self, molecule: Molecule, rng: np.random.Generator) -> np.ndarray:
        if (chrom := molecule.haplotype.chrom) not in self.baits:
            return np.zeros(0, int)
        baits, held = self.baits[chrom], []
        per_base = _dose(molecule) * self.yields[chrom] / np.diff(baits).ravel()
        for piece, shift in zip(molecule.pieces, molecule.shifts, strict=True):
            parts = baits.clip(*piece) - shift
            drawn = np.repeat(parts, rng.poisson(per_base * np.diff(parts).ravel()), axis=0)
            held.append(rng.integers(drawn[:, 0], drawn[:, 1]))
        return np.concatenate(held)

    def _off_target(self, molecule: Molecule, rng: np.random.Generator) -> np.ndarray:
        windows = sliding_window_view(molecule.bases, CAPTURED_MEAN)
        number = rng.poisson(_dose(molecule) * self.background * len(windows))
        starts = rng.integers(len(windows), size=number)
        gc = is_strong(windows[starts]).mean(axis=1)
        return starts[rng.random(number) < gc_yield(gc, self.best_gc)] + CAPTURED_MEAN // 2


@dataclass(frozen=True)
class _Amplified:
    """`yields` are fragments per amplicon, at two copies."""

    amplicons: Mapping[str, np.ndarray]
    yields: Mapping[str, np.ndarray]

    def fragments(self, molecule: Molecule, rng: np.random.Generator) -> np.ndarray:
        """An amplicon that a breakpoint cuts has lost a primer, and yields nothing."""
        drawn = [np.zeros((0, 2), int)]
        if (chrom := molecule.haplotype.chrom) in self.amplicons:
            spans = self.amplicons[chrom]
            for (start, end), shift in zip(molecule.pieces, molecule.shifts, strict=True):
                whole = (start <= spans[:, 0]) & (spans[:, 1] <= end)
                numbers = rng.poisson(_dose(molecule) * self.yields[chrom] * whole)
                drawn.append(np.repeat(spans - shift, numbers, axis=0))
        fragments = np.concatenate(drawn)
        return fragments[_kept(molecule, fragments.sum(axis=1) // 2, rng)]


def _dose(molecule: Molecule) -> float:
    """Against two copies in all cells, and before `_kept` thins the fragments."""
    return molecule.most_copies * molecule.haplotype.share / 2


def _kept(molecule: Molecule, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.random(positions.size) * molecule.most_copies < molecule.copies(positions)
