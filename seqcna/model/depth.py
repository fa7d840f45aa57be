"""Observed against expected depth: what the depth detector sees."""

from dataclasses import dataclass, field, replace

import numpy as np

from seqcna.model.genome import Region


def block_sums(values: np.ndarray, size: int) -> np.ndarray:
    """Sums of consecutive groups of `size` values; the last group may be short."""
    whole = values.size - values.size % size
    kind = np.result_type(values, np.float32)
    sums = values[:whole].reshape(-1, size) @ np.ones(size, kind)
    return sums if whole == values.size else np.append(sums, values[whole:].sum(dtype=kind))


def level_weight(ratio: np.ndarray | float) -> np.ndarray:
    """Past twice normal, the baseline's own error outweighs counting noise: more reads add no precision."""
    return np.divide(ratio > 0, np.maximum(ratio / 2, 1), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Depth:
    """Fragments per bin along a region, and how many a normal copy number would give.

    Both are scaled by each bin's weight, so that `observed` is near Poisson. Both are 0 where masked.
    """

    region: Region
    bin_size: int
    observed: np.ndarray = field(repr=False)
    expected: np.ndarray = field(repr=False)

    def __post_init__(self) -> None:
        bins = -(-(self.region.end - self.region.start) // self.bin_size)
        if self.observed.shape != (bins,) or self.expected.shape != (bins,):
            raise ValueError(f"{self.region} needs {bins} observed and expected values")

    def __len__(self) -> int:
        return self.observed.size

    def position(self, boundary: int) -> int:
        return min(self.region.start + int(boundary) * self.bin_size, self.region.end)

    def boundary(self, position: float) -> int:
        return min(max(round((position - self.region.start) / self.bin_size), 0), len(self))

    def sums(self, start: int, end: int) -> tuple[float, float]:
        return float(self.observed[start:end].sum()), float(self.expected[start:end].sum())

    def coarser(self, factor: int) -> "Depth":
        if factor == 1:
            return self
        sums = (block_sums(values, factor) for values in (self.observed, self.expected))
        return Depth(self.region, self.bin_size * factor, *sums)

    def at_level(self, ratio: np.ndarray | float) -> "Depth":
        """With `ratio` times the expectation."""
        weight = level_weight(ratio)
        return replace(
            self, observed=self.observed * weight, expected=self.expected * np.float32(ratio * weight)
        )

    def part(self, start: int, end: int) -> "Depth":
        region = self.region._replace(start=self.position(start), end=self.position(end))
        return Depth(region, self.bin_size, self.observed[start:end], self.expected[start:end])

    def without(self, spans: list[tuple[int, int]]) -> "Depth":
        """With the given spans of bins masked."""
        if not spans:
            return self
        observed, expected = self.observed.copy(), self.expected.copy()
        for start, end in spans:
            observed[max(start, 0) : end] = expected[max(start, 0) : end] = 0
        return replace(self, observed=observed, expected=expected)
