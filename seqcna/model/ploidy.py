"""The copies that normal cells of each sex have at each place."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from seqcna.model.builds import Spans

Sex = Literal["male", "female"]
Role = Literal["autosome", "X", "Y"]  # Z has the role of X, and W that of Y

MAX_PLOIDY = 8
END = 2**31  # past that of any contig


class Rule(NamedTuple):
    """The normal copies between two positions. None leaves them as they were."""

    start: int
    end: int
    male: int | None
    female: int | None


@dataclass(frozen=True)
class Ploidy:
    """`rules` are by canonical contig name, and a later one wins. Elsewhere both sexes have `autosomes`."""

    autosomes: int = 2
    rules: Mapping[str, tuple[Rule, ...]] = field(default_factory=dict)

    @classmethod
    def of_pair(cls, autosomes: int, pair: tuple[str, str] | None) -> "Ploidy":
        """For X and Y, or Z and W. An odd set of chromosomes brings one more X."""
        if pair is None:
            return cls(autosomes)
        single_x, single_y = autosomes - autosomes // 2, max(autosomes // 2, 1)
        if pair[0] == "X":
            x, y = Rule(0, END, male=single_x, female=autosomes), Rule(0, END, male=single_y, female=0)
        else:
            x, y = Rule(0, END, male=autosomes, female=single_x), Rule(0, END, male=0, female=single_y)
        return cls(autosomes, {pair[0]: (x,), pair[1]: (y,)})

    def with_shared(self, regions: Mapping[str, Spans]) -> "Ploidy":
        """Give both sexes the autosomes' copies in the pseudoautosomal regions."""
        shared = {
            name: (*self.rules[name], *(Rule(*span, self.autosomes, self.autosomes) for span in spans))
            for name, spans in regions.items()
            if name in self.rules
        }
        return Ploidy(self.autosomes, {**self.rules, **shared})

    def copies(self, sex: Sex, name: str, positions: np.ndarray) -> np.ndarray:
        copies = np.full(positions.size, self.autosomes, np.uint8)
        for rule in self.rules.get(name, ()):
            if (own := getattr(rule, sex)) is not None:
                copies[(positions >= rule.start) & (positions < rule.end)] = own
        return copies

    @cached_property
    def _differences(self) -> dict[str, tuple[int, int]]:
        """A male's and a female's copies, on the contigs where they differ anywhere."""
        found = {}
        for name, rules in self.rules.items():
            edges = np.array([edge for rule in rules for edge in (rule.start, rule.end)])
            male, female = self.copies("male", name, edges), self.copies("female", name, edges)
            if (differing := np.flatnonzero(male != female)).size:
                found[name] = int(male[differing[0]]), int(female[differing[0]])
        return found

    def role(self, name: str) -> Role:
        if name not in self._differences:
            return "autosome"
        return "Y" if 0 in self._differences[name] else "X"

    @cached_property
    def heterogametic(self) -> Sex:
        """The sex that has the Y or the W."""
        if not self._differences:
            return "male"
        male, female = next(iter(self._differences.values()))
        return "female" if male == 0 or 0 < female < male else "male"
