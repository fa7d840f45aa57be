"""The intervals in which depth is counted."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seqcna.model.genome import Region


@dataclass(frozen=True, eq=False)
class Bins:
    """Disjoint bins in order along a region: a grid of `size` bases, or a list of targets.

    `targets` holds rows of (start, end), and `size` is then their typical length.
    `read` flags the bins for which a sample's file has a value, even a zero. None means all.
    `on_target` is given for an exome or a panel, and is false for the long bins between its targets.
    Boundary i lies between bins i - 1 and i.
    """

    region: Region
    size: int
    targets: np.ndarray | None = field(default=None, repr=False)
    read: np.ndarray | None = field(default=None, repr=False)
    on_target: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.targets is not None and np.any(np.diff(self.targets.ravel()) < 0):
            raise ValueError(f"the targets of {self.region.chrom} must be disjoint and in order")
        if self.read is not None and self.read.size != len(self):
            raise ValueError(f"{self.region} needs one flag per bin")

    def __len__(self) -> int:
        if self.targets is not None:
            return len(self.targets)
        return -(-(self.region.end - self.region.start) // self.size)

    @property
    def starts(self) -> np.ndarray:
        if self.targets is not None:
            return self.targets[:, 0]
        return np.arange(self.region.start, self.region.end, self.size)

    @property
    def ends(self) -> np.ndarray:
        """On a grid, the last bin is taken at its full width."""
        return self.starts + self.size if self.targets is None else self.targets[:, 1]

    @cached_property
    def is_on_grid(self) -> bool:
        """Whether each bin is one of a grid of `size` bases."""
        if self.targets is None:
            return True
        return not ((self.targets[:, 0] % self.size).any() or (np.diff(self.targets) > self.size).any())

    @property
    def is_read(self) -> np.ndarray:
        return np.ones(len(self), bool) if self.read is None else self.read

    def start_at(self, boundary: int) -> int:
        """The first base after a boundary."""
        if boundary >= len(self):
            return self.region.end
        if self.targets is not None:
            return int(self.targets[boundary, 0])
        return self.region.start + int(boundary) * self.size

    def end_at(self, boundary: int) -> int:
        """The end of the bin before a boundary."""
        if self.targets is not None and 0 < boundary < len(self):
            return int(self.targets[boundary - 1, 1])
        return self.start_at(boundary)

    @cached_property
    def middles(self) -> np.ndarray:
        assert self.targets is not None
        return self.targets[:, 0] / 2 + self.targets[:, 1] / 2

    def boundary(self, position: float) -> int:
        """The boundary that is nearest to a position."""
        if self.targets is not None:
            return int(np.searchsorted(self.middles, position))
        return min(max(round((position - self.region.start) / self.size), 0), len(self))

    def part(self, first: int, last: int) -> "Bins":
        region = self.region._replace(start=self.start_at(first), end=self.end_at(last))
        columns = self.targets, self.read, self.on_target
        return Bins(region, self.size, *(None if rows is None else rows[first:last] for rows in columns))

    def coarser(self, factor: int) -> "Bins":
        """Each `factor` bins as one, which was read, or is on target, if any of them is."""
        firsts = np.arange(0, len(self), factor)
        targets = self.targets
        if targets is not None:
            targets = np.column_stack([targets[firsts, 0], np.maximum.reduceat(targets[:, 1], firsts)])
        read, on_target = (
            None if flags is None else np.logical_or.reduceat(flags, firsts)
            for flags in (self.read, self.on_target)
        )
        return Bins(self.region, self.size * factor, targets, read, on_target)
