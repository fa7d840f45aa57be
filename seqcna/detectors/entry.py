"""What the registry knows about a detector."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from seqcna.model import Detection, Pedigree, Segments

if TYPE_CHECKING:
    from seqcna.normalise.study import Study

Signal = Literal["depth", "alleles", "intensities"]
# What a detector's calls rest on, which sets their rank in merging.
Basis = Literal["read depth", "copy states", "phased alleles", "other"]


class Withheld(Exception):
    """The detector applies to the sample, but its data or its family's cannot be trusted for it."""


@dataclass(frozen=True, kw_only=True)
class Detector:
    """Its functions import the method when called, so that reading the registry costs nothing.

    finds: completes "the search for ..."
    run: gives a sample's calls, and rejected candidates with their `filter`
    settings: gives the parameters that `run` uses, given whether the method is the published one
    prepare: work for a whole study, whose refusal stops the run
    parents, published_parents: how many parents of some child it needs among the samples
    outcome_column: the column of qc.tsv that says whether it found anything; by default, its name
    finds_short_losses: whether a gene without its call can be taken as normal
    matrix: columns of its table whose sum goes into <name>.matrix.tsv
    """

    name: str
    finds: str
    run: Callable[["Study", str], Segments | Detection]
    settings: Callable[[bool], object]
    signal: Signal = "alleles"
    basis: Basis = "other"
    by_default: bool = False
    prepare: Callable[["Study"], object] | None = None
    parents: int = 0
    published_parents: int = 0
    published_needs_panel: bool = False
    outcome_column: str = ""
    finds_short_losses: bool = False
    matrix: tuple[str, ...] = ()

    @property
    def column(self) -> str:
        return self.outcome_column or self.name

    def parents_needed(self, published: bool) -> int:
        return max(self.parents, self.published_parents if published else 0)

    def applies(self, pedigree: Pedigree, samples: Iterable[str], published: bool) -> bool:
        """Whether any of the samples, or a child of one, has enough parents in `pedigree`."""
        children = (child for sample in samples for child in (sample, *pedigree.children(sample)))
        return any(len(pedigree.parents(child)) >= self.parents_needed(published) for child in children)


def share_of_trio(detect: Callable[..., tuple[Segments, ...]], study: "Study", sample: str) -> Segments:
    """A sample's calls from a trio detector, in the first sound trio that it is part of."""
    candidates = (sample, *study.genotyped_pedigree.children(sample))
    child = next((child for child in candidates if len(study.parents(child)) == 2), None)
    if child is None:
        raise Withheld("the genotypes do not confirm the pedigree")

    def by_sample() -> dict[str, Segments]:
        parents = study.parents(child)
        people = study.alleles(child), parents["father"], parents["mother"]
        calls = detect(*people, threads=study.threads)
        return {person.sample: rows for person, rows in zip(people, calls, strict=True)}

    return study.once((detect, child), by_sample)[sample]
