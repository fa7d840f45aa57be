"""Simulated fragment counts with known events, for benchmarks and tests that need no reads.

Each library has its own GC curve, long waves and short-range noise. All share a regional bias, of which
each takes its own amount, and repeats that lose a varying share of their reads.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from seqcna.model import BIN_SIZE, Counts, Genome, Library, Mask, ReadFilters, canonical
from seqcna.support.numeric import coverage, runs


class Planted(NamedTuple):
    """`ratio` multiplies the depth, so events may lie inside each other."""

    chrom: str
    start: int
    end: int
    ratio: float


def smooth_noise(rng: np.random.Generator, size: int, sigma: float) -> np.ndarray:
    step = max(int(sigma // 4), 1)
    coarse = gaussian_filter1d(rng.standard_normal(size // step + 2, np.float32), sigma / step, mode="wrap")
    coarse *= np.sqrt(2 * np.sqrt(np.pi) * sigma / step)
    return np.interp(np.arange(size) / step, np.arange(coarse.size), coarse).astype(np.float32)


@dataclass(frozen=True)
class World:
    """A reference, as GC shares, unique bins and shared bias, from which samples are drawn."""

    genome: Genome
    gc: Mapping[str, np.ndarray]
    unique: Mapping[str, np.ndarray]
    readable: Mapping[str, np.ndarray]
    regional: Mapping[str, np.ndarray]

    @classmethod
    def random(cls, lengths: Mapping[str, int], seed: int = 0, repeat_share: float = 0.04) -> "World":
        rng = np.random.default_rng(seed)
        gc, unique, readable, regional = {}, {}, {}, {}
        for chrom, length in lengths.items():
            size = -(-length // BIN_SIZE)
            scales = ((0.06, 1), (0.04, 8), (0.04, 3000))
            share = 0.41 + sum(sd * smooth_noise(rng, size, sigma) for sd, sigma in scales)
            gc[chrom] = np.rint(100 * np.clip(share, 0.05, 0.9)).astype(np.uint8)
            widths = np.minimum(rng.pareto(1.5, int(size * repeat_share / 4)) * 2 + 1, 500).astype(int)
            starts = rng.integers(0, size, widths.size)
            unique[chrom] = coverage(np.column_stack([starts, starts + widths]), size) == 0
            lost = np.clip(0.7 + 0.3 * smooth_noise(rng, size, 5), 0, 1)
            readable[chrom] = 1 - lost * uniform_filter1d(1 - unique[chrom].astype(np.float32), 3).clip(0, 1)
            regional[chrom] = smooth_noise(rng, size, 6)
        return cls(Genome(dict(lengths)), gc, unique, readable, regional)

    def mask(self) -> Mask:
        rows = {chrom: runs(flags) * BIN_SIZE for chrom, flags in self.unique.items()}
        masks = [Mask.from_arrays(chrom, *spans.T) for chrom, spans in rows.items()]
        return Mask({name: edges for mask in masks for name, edges in mask.edges.items()})

    def write_fasta(self, path: Path) -> Path:
        """Each bin is a run of G and then of A, in the right shares."""
        lines = np.where(np.arange(BIN_SIZE + 1) < np.arange(101)[:, None], ord("G"), ord("A")).astype(
            np.uint8
        )
        lines[:, -1] = ord("\n")
        with path.open("wb") as fasta:
            for chrom, length in self.genome.lengths.items():
                text = lines[self.gc[chrom]].ravel()
                fasta.writelines([f">{chrom}\n".encode(), text[: text.size - 1 - -length % BIN_SIZE], b"\n"])
        return path

    def sample(
        self, name: str, events: Iterable[Planted] = (), depth: float = 30, male: bool = False, seed: int = 0
    ) -> Counts:
        """`depth` is that of 2 x 100 bp pairs."""
        rng, events = np.random.default_rng([seed, *name.encode()]), list(events)
        best_gc = rng.uniform(0.38, 0.46)
        gc_width = rng.uniform(0.17, 0.3)
        regional_sd = rng.uniform(0.06, 0.09)
        bins = {}
        for chrom, percent in self.gc.items():
            size = percent.size
            bias = -0.5 * ((uniform_filter1d(percent / np.float32(100), 3) - best_gc) / gc_width) ** 2
            bias += regional_sd * self.regional[chrom]
            bias += 0.025 * smooth_noise(rng, size, 500) + 0.02 * smooth_noise(rng, size, 5)
            copies = {"X": 2 - male, "Y": int(male)}.get(canonical(chrom), 2)
            rate = np.exp(bias) * self.readable[chrom] * (depth * BIN_SIZE / 200 * copies / 2 * 1.07)
            shared = self.genome.build.pseudoautosomal if self.genome.build else {}
            for start, end in shared.get(canonical(chrom), ()):  # their reads are all placed on X
                rate[-(-start // BIN_SIZE) : -(-end // BIN_SIZE)] *= (
                    2 / copies if canonical(chrom) == "X" else 0
                )
            for event in (event for event in events if event.chrom == chrom):
                rate[round(event.start / BIN_SIZE) : round(event.end / BIN_SIZE)] *= event.ratio
            bins[chrom] = rng.poisson(rate).astype(np.uint32)
        reads = 2 * sum(int(values.sum()) for values in bins.values())
        library = Library(reads, reads, read_length=100, fragment_length=350)
        return Counts(name, self.genome, bins, filters=ReadFilters(), library=library)
