"""The places that an exome or a gene panel was made to sequence, and the stretches between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from seqcna.model.contigs import canonical
from seqcna.model.genome import Genome

MAX_TARGETS = 2_000_000  # the largest exome designs have half a million


class SkippedTarget(NamedTuple):
    """A target at which a sample's copies cannot be judged."""

    chrom: str
    start: int
    end: int
    name: str
    reason: str


@dataclass(frozen=True, eq=False)
class Targets:
    """Bins by contig. Each mapping has the same contigs, and a value for each bin.

    spans: int64 rows of (start, end), disjoint and in order
    is_target: false for the long bins between targets, which hold off-target reads
    names: empty where the file gave none, and between targets
    label: the file, for messages
    declared: the contigs in the header of an interval list, until the targets are laid out on a genome

    Files with the same bins share these arrays and lists, so never change them.
    """

    spans: Mapping[str, np.ndarray] = field(repr=False)
    is_target: Mapping[str, np.ndarray] = field(repr=False)
    names: Mapping[str, Sequence[str]] = field(repr=False)
    label: str = "the targets"
    declared: Genome | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return sum(map(len, self.spans.values()))

    def named_as(self, genome: Genome) -> "Targets":
        """With the contigs as that genome spells them."""
        spellings = {genome.find(name) or name: name for name in self.spans}
        if all(new == old for new, old in spellings.items()):
            return self
        return replace(
            self,
            spans={new: self.spans[old] for new, old in spellings.items()},
            is_target={new: self.is_target[old] for new, old in spellings.items()},
            names={new: self.names[old] for new, old in spellings.items()},
        )

    def has_same_bins(self, other: "Targets") -> bool:
        """Whatever the order and the spelling of the contigs."""
        ours, theirs = (
            {canonical(name): rows for name, rows in each.spans.items()} for each in (self, other)
        )
        return self is other or (
            ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)
        )
