"""Samples that were normalised together: all that a detector may ask for."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, TypeVar

from seqcna.model import Alleles, Cohort, Counts, Genome, Mask, Panel, Pedigree, Region, StatedSex
from seqcna.model.results import Qc
from seqcna.model.tumour import AlleleCopies, StatedTumours
from seqcna.normalise.alleles.batch import Normalised
from seqcna.normalise.depth.profile import Profile
from seqcna.normalise.depth.territory import Territory
from seqcna.stats.family_check import FamilyCheck, check_family, sex_problem

logger = logging.getLogger(__name__)

Work = TypeVar("Work")


@dataclass(frozen=True, eq=False)
class Controlled:
    """A case with the controls that the published depth method compares it with, one at a time."""

    counts: Counts
    controls: Sequence[Counts]
    territory: Territory
    mappable: Mask
    sex: StatedSex


@dataclass(eq=False, kw_only=True)
class Study:
    """A batch of arrays, the samples of VCFs, or one family of sequenced genomes.

    Each of `samples` is in `failures`, or has alleles in `cohort`, depth in `profiles`, or both.
    `pedigree` is cut down to the samples that did not fail.
    `controlled` takes the place of `profiles` for the published method.
    `unthinned` gives a sample's alleles at every site of a region, also those that share reads.
    """

    samples: Sequence[str]
    genome: Genome
    pedigree: Pedigree
    failures: Mapping[str, str] = field(default_factory=dict)
    cohort: Cohort | None = None
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    controlled: Callable[[str], Controlled] | None = None
    unthinned: Callable[[str, Region], Alleles | None] | None = None
    panel: Panel | None = None
    tumours: StatedTumours = field(default_factory=StatedTumours)
    regions: Mask | None = None  # where calls are wanted
    unmasked: bool = False  # depth was counted without a mappability track
    published: bool = False
    threads: int = 1

    def __post_init__(self) -> None:
        self.pedigree = self.pedigree.among([name for name in self.samples if name not in self.failures])
        self._genotyped = dict.fromkeys(self.cohort.samples if self.cohort else ())
        self.genotyped_pedigree = self.pedigree.among(self._genotyped)
        self.alleles: Callable[[str], Alleles] = lru_cache(4)(
            self.cohort.load if self.cohort else _no_alleles
        )
        self.check: Callable[[str], FamilyCheck | None] = cache(self._check)
        self._done: dict[object, Any] = {}

    def close(self) -> None:
        """Free the samples' signals now. The caches refer back to the study, which delays its collection."""
        self.profiles, self.controlled, self.unthinned = {}, None, None

    def has_alleles(self, sample: str) -> bool:
        return sample in self._genotyped

    def flags(self, sample: str, of_alleles: Sequence[str] | None = None) -> str:
        """The warnings in the sample's row of qc.tsv."""
        of_depth = self.profiles[sample].flags if self.profiles else ()
        if of_alleles is None:
            of_alleles = self.cohort.flags.get(sample, ()) if self.cohort else ()
        return "; ".join(dict.fromkeys((*of_depth, *of_alleles)))

    def tumour_qc(self, sample: str, copies: Sequence[AlleleCopies], factor: float) -> Qc:
        """The figures that change once a tumour's copies are known. Copies were `factor` times too low."""
        qc, flags = dict(self.profiles[sample].qc) if self.profiles else {}, None
        if isinstance(self.cohort, Normalised) and self.has_alleles(sample):
            quality = self.cohort.qualities[sample].of_tumour(self.alleles(sample), copies)
            qc, flags = qc | quality.row(), quality.flags
        sexual = {
            name: factor * own for name in ("x_copies", "y_copies") if isinstance(own := qc.get(name), float)
        }
        return {**qc, **sexual, "flags": self.flags(sample, flags)}

    def shows_copies(self, sample: str) -> bool:
        """False where bias swamps a lone sample's total signal, as in the VCF of an exome."""
        if sample in self.profiles or not isinstance(self.cohort, Normalised):
            return True
        return not self.cohort.qualities[sample].is_noisy

    def has_capture_bias(self, sample: str) -> bool:
        """Whether a sample's total signal is swamped by the uneven depth of reads, which genes share."""
        return not self.shows_copies(sample) and self.alleles(sample).log2_scale == 1

    def copies_in(self, sample: str, region: Region) -> tuple[float, float]:
        """A sample's mean copies in a region, and their error at the normal level."""
        if sample in self.profiles:
            found = self.profiles[sample].reading(region)
            if not found.expected:
                return math.nan, math.inf
            error = math.sqrt(1 / found.expected + found.variance)
            return found.normal_copies * found.observed / found.expected, found.normal_copies * error
        alleles = self.alleles(sample)
        if alleles.own_log2 is not None:
            alleles = replace(alleles, log2=alleles.own_log2)
        log2, error = alleles.mean_log2(alleles.markers.between(*region))
        return alleles.copies(log2), 2 * math.log(2) * error / alleles.log2_scale

    def once(self, key: object, work: Callable[[], Work]) -> Work:
        """The result of work that serves several samples."""
        if key not in self._done:
            self._done[key] = work()
        return self._done[key]

    def family_problem(self, child: str) -> str:
        """Why the data contradict the child's stated parents; empty if they do not."""
        check = self.check(child)
        return check.problem if check else ""

    def parents(self, child: str) -> dict[str, Alleles]:
        """The alleles of the parents that the data bear out, by role. If one is wrong, neither is used."""
        if self.family_problem(child):
            return {}
        return {role: self.alleles(name) for role, name in self.genotyped_pedigree.parents(child).items()}

    def parent_profiles(self, child: str) -> dict[str, Profile]:
        """The depth of the parents that the data bear out, by role."""
        return {} if self.family_problem(child) else self._profiles(child)

    def _profiles(self, child: str) -> dict[str, Profile]:
        return {
            role: self.profiles[name]
            for role, name in self.pedigree.parents(child).items()
            if name in self.profiles
        }

    def _check(self, child: str) -> FamilyCheck | None:
        """By genotypes where there are any. Depth alone shows only the parents' sex."""
        check = None
        genotyped, names = self.genotyped_pedigree.parents(child), self.pedigree.parents(child)
        if genotyped:
            check = check_family(
                self.alleles(child), {role: self.alleles(name) for role, name in genotyped.items()}
            )
        if genotyped != names and not (check and check.problem):
            for role, profile in self._profiles(child).items():
                if problem := sex_problem(child, names[role], role, profile.copies.karyotype.sex):
                    check = FamilyCheck(check.mendelian_errors if check else None, problem)
        if check and check.problem:
            logger.warning("%s gets no calls of origin: %s", child, check.problem)
        return check


def _no_alleles(sample: str) -> Alleles:
    raise KeyError(f"{sample} has no alleles")
