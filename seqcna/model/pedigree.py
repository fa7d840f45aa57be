"""Who is whose child."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from seqcna.model.errors import InputError
from seqcna.model.ploidy import Sex


@dataclass(frozen=True)
class Person:
    father: str | None = None
    mother: str | None = None
    sex: Sex | None = None


@dataclass(frozen=True)
class Pedigree:
    """People by sample name. A parent need not have a row, nor a sample."""

    people: Mapping[str, Person] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, person in self.people.items():
            if name in (person.father, person.mother) or (person.father and person.father == person.mother):
                raise InputError(
                    f"the pedigree gives {name} as their own parent, or one person as both parents"
                )

    def __getitem__(self, name: str) -> Person:
        return self.people.get(name, Person())

    def parents(self, name: str) -> dict[str, str]:
        """The known parents, under `father` and `mother`."""
        person = self[name]
        return {
            role: parent for role, parent in (("father", person.father), ("mother", person.mother)) if parent
        }

    def children(self, name: str) -> list[str]:
        return self._children.get(name, [])

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for name in self.people:
            for parent in self.parents(name).values():
                children.setdefault(parent, []).append(name)
        return children

    def among(self, samples: Collection[str]) -> "Pedigree":
        """The pedigree of these people alone, in their order."""
        present, people = set(samples), {}
        for name in samples:
            parents = {role: parent for role, parent in self.parents(name).items() if parent in present}
            people[name] = Person(parents.get("father"), parents.get("mother"), self[name].sex)
        return Pedigree(people)

    def families(self, samples: Sequence[str]) -> list[list[str]]:
        """The samples in groups that the pedigree connects, also through people without a sample."""
        firsts: dict[str, str] = {}
        groups: dict[str, list[str]] = {}
        for sample in samples:
            waiting = [sample]
            while waiting:
                if (name := waiting.pop()) not in firsts:
                    firsts[name] = sample
                    waiting += [*self.parents(name).values(), *self.children(name)]
            groups.setdefault(firsts[sample], []).append(sample)
        return list(groups.values())
