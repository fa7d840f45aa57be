"""The one description of a genome: its contigs, its build, and its normal copies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from seqcna.model.builds import BUILDS, Build
from seqcna.model.contigs import PLINK_NUMBERS, canonical, organelles, sex_chromosomes, worth_calling
from seqcna.model.errors import InputError, UsageError
from seqcna.model.ploidy import Ploidy, Role, Rule

MAX_CONTIGS = 1_000_000
MAX_CONTIG_LENGTH = 2**31 - 1  # the SAM specification's own limit
MAX_GENOME_LENGTH = 40 * 10**9
UNREACHED_END = 1_000_000  # bases: the widest usual bin, by which a file may stop short of a contig's end
LEAST_REACHED = 3  # contigs; fewer may end near those of a build by chance

Value = TypeVar("Value")


class Region(NamedTuple):
    chrom: str
    start: int
    end: int


@dataclass(frozen=True)
class StatedGenome:
    """What the user said. `rules` are a ploidy file's; with them, names say nothing about sex."""

    build: Build | None = None
    autosomes: int = 2
    rules: Mapping[str, tuple[Rule, ...]] | None = None


@dataclass(frozen=True)
class Genome:
    """Contig lengths, in order and spelled as the input spells them.

    `exact` is False when the lengths are only lower bounds: the last positions seen in a BED or WIG file.
    """

    lengths: Mapping[str, int]
    exact: bool = True
    stated: StatedGenome = field(default_factory=StatedGenome, repr=False)

    def __post_init__(self) -> None:
        if len(self.lengths) > MAX_CONTIGS:
            raise InputError(f"{len(self.lengths):,} contigs; the limit is {MAX_CONTIGS:,}")
        for name, length in self.lengths.items():
            if not 0 < length <= MAX_CONTIG_LENGTH:
                raise InputError(
                    f"contig {name} has length {length:,}; it must be 1 to {MAX_CONTIG_LENGTH:,}"
                )
        if sum(self.lengths.values()) > MAX_GENOME_LENGTH:
            raise InputError(f"the contigs add up to more than the limit of {MAX_GENOME_LENGTH:,} bases")

    def described(self, stated: StatedGenome, label: str) -> "Genome":
        """With what the user said, unless the lengths contradict it."""
        genome = replace(self, stated=stated)
        if build := stated.build:
            whole = Genome(build.lengths)
            genome.require_same_build(whole, label, f"{build.name}, which --build names")
            if all(genome.key(name) in build.lengths for name in self.lengths):
                genome = Genome(
                    {name: build.lengths[genome.key(name)] for name in self.lengths}, True, stated
                )
        if stated.rules and not any(map(genome.find, stated.rules)):
            raise InputError(f"the ploidy file names no contig of {label}; use the same names in both")
        return genome

    @cached_property
    def _numbers(self) -> dict[str, str]:
        """PLINK's numbers for X, Y and the mitochondrion, where they can mean nothing else."""
        names = set(map(canonical, self.lengths))
        return {code: name for code, name in PLINK_NUMBERS.items() if not {code, name} <= names}

    def key(self, name: str) -> str:
        """The canonical name of a contig of this genome, in which 23 may be X."""
        bare = canonical(name)
        return self._numbers.get(bare, bare) if self.build and self.build.species == "human" else bare

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {self.key(name): name for name in self.lengths}

    def find(self, name: str) -> str | None:
        """This genome's spelling of a contig, or None if it has no such contig."""
        return name if name in self.lengths else self._spellings.get(self.key(name))

    def matched(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """Another file's values by contig, under the canonical form of this genome's own spellings."""
        return {canonical(self.find(name) or name): value for name, value in values.items()}

    @cached_property
    def build(self) -> Build | None:
        """The stated build, or else the only one whose chromosomes have these lengths."""
        if self.stated.build:
            return self.stated.build
        lengths = {canonical(name): length for name, length in self.lengths.items()}
        numbered = {self._numbers.get(name, name): length for name, length in lengths.items()}
        fitting = [
            each for each in BUILDS if self._fits(each, numbered if each.species == "human" else lengths)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _fits(self, build: Build, lengths: Mapping[str, int]) -> bool:
        shortfalls = [build.lengths[name] - own for name, own in lengths.items() if name in build.lengths]
        if self.exact or not any(shortfalls):
            return bool(shortfalls) and not any(shortfalls)
        reached = sum(each <= UNREACHED_END for each in shortfalls)
        return min(shortfalls) >= 0 and reached >= max(LEAST_REACHED, 0.75 * len(shortfalls))

    @cached_property
    def _organelles(self) -> set[str]:
        return organelles(self._spellings)

    @cached_property
    def primary(self) -> tuple[str, ...]:
        """The contigs worth calling: no organelles, decoys, alternate haplotypes or unplaced pieces."""
        lengths = {key: self.lengths[name] for key, name in self._spellings.items()}
        wanted = self.build.lengths if self.build else worth_calling(lengths)
        return tuple(name for name in self.lengths if self.key(name) in wanted)

    @cached_property
    def ploidy(self) -> Ploidy:
        """From the ploidy file, or else from the contigs' names; and from the build."""
        autosomes, rules = self.stated.autosomes, self.stated.rules
        if rules is None:
            ploidy = Ploidy.of_pair(autosomes, sex_chromosomes(self._spellings))
        else:
            ploidy = Ploidy(autosomes, {self.key(name): own for name, own in rules.items()})
        return ploidy.with_shared(self.build.pseudoautosomal) if self.build else ploidy

    @property
    def is_guessed(self) -> bool:
        """Whether only the contigs' names say which are sex chromosomes."""
        return self.build is None and self.stated.rules is None

    def role(self, name: str) -> Role:
        return self.ploidy.role(self.key(name))

    def centromere(self, name: str) -> tuple[int, int] | None:
        return self.build.centromeres.get(self.key(name)) if self.build else None

    def require_same_build(self, other: "Genome", own_label: str, other_label: str) -> None:
        """Refuse unless the two share a contig, and all shared contigs but organelles agree."""
        spellings = {self.find(name): name for name in other.lengths}
        shared = [
            (name, theirs) for name in self.lengths if (theirs := other.find(name) or spellings.get(name))
        ]
        if not shared:
            ours, others = (", ".join(list(genome.lengths)[:3]) or "none" for genome in (self, other))
            raise InputError(
                f"{own_label} ({ours}) and {other_label} ({others}) have no contig in common; "
                "use files made for one reference"
            )
        for name, theirs in shared:
            own_length, other_length = self.lengths[name], other.lengths[theirs]
            shorter = self if own_length < other_length else other
            if own_length != other_length and shorter.exact and self.key(name) not in self._organelles:
                raise InputError(
                    f"{name} is {own_length} bases long in {own_label} but {other_length} in {other_label}; "
                    "they come from different builds, so use files made for one reference"
                )

    def region(self, text: str) -> Region:
        """Parse `chrom` or `chrom:start-end`, 1-based and inclusive as in samtools."""
        if name := self.find(text):  # first, because contig names may hold colons
            return Region(name, 0, self.lengths[name])
        match = re.fullmatch(r"(.+):(\d[\d,]*)[-\u2013](\d[\d,]*)", text.strip())
        name = self.find(match[1]) if match else None
        if match is None or name is None:
            raise UsageError(
                f"region {text!r} names no contig of the input; write CONTIG or CONTIG:START-END, "
                f"with a contig such as {next(iter(self.lengths), 'chr1')}"
            )
        start, end = (int(number.replace(",", "")) for number in match.group(2, 3))
        if start > end or start > self.lengths[name] or end == 0:
            raise UsageError(f"region {text!r} is empty; {name} has {self.lengths[name]:,} bases")
        return Region(name, max(start - 1, 0), min(end, self.lengths[name]))
