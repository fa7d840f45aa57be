"""Who is whose child."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from seqcna.model.errors import InputError
from seqcna.model.markers import Sex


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
