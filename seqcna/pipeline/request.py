"""What a run is asked to do, whatever its inputs, and the checks that need no input file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from seqcna.detectors.entry import Detector
from seqcna.formats.pedigree import read_pedigree
from seqcna.interpret.annotation.genes import Genes
from seqcna.model import InputError, Pedigree, Sex, StatedSex, UsageError
from seqcna.model.genome import StatedGenome
from seqcna.model.tumour import StatedTumours
from seqcna.pipeline.arguments import Method, label
from seqcna.support.files import StrPath

_SEXES: dict[str, Sex] = {
    **dict.fromkeys(("male", "m", "xy", "1"), "male"),
    **dict.fromkeys(("female", "f", "xx", "2"), "female"),
}


@dataclass(frozen=True, kw_only=True)
class Request:
    """`detectors` are those that the user named. `inputs` go into run.json."""

    command: str
    inputs: Mapping[str, object]
    out: StrPath | None
    reference: StrPath | None
    genome: StatedGenome
    pedigree: Pedigree
    threads: int
    sex: Sex | None = None
    tumours: StatedTumours = field(default_factory=StatedTumours)
    sites: Sequence[StrPath] = ()
    report: bool = False
    panel: StrPath | None = None
    genetic_map: StrPath | None = None
    genes: StrPath | None = None
    cytobands: StrPath | None = None
    annotate: Mapping[str, StrPath] = field(default_factory=dict)
    detectors: Sequence[Detector] = ()
    method: Method = "default"

    def __post_init__(self) -> None:
        if self.method not in ("default", "published"):
            raise UsageError(f"unknown method {self.method!r}; choose default or published")
        require_panel_for_map(self.panel, self.genetic_map)
        if self.published:
            refuse(
                {"sites": self.sites or None, "tumour": self.tumours or None},
                "does not apply to the published method",
            )
        if self.tumours and self.genome.autosomes != 2:
            raise UsageError(
                "tumours can be fitted only where a normal autosome has two copies; check the ploidy file"
            )

    @property
    def published(self) -> bool:
        return self.method == "published"

    @cached_property
    def gene_list(self) -> Genes | None:
        """Read once, for the regions and for the results."""
        return None if self.genes is None else Genes(self.genes)

    def stated_sex(self, sample: str) -> StatedSex:
        return StatedSex(self.pedigree[sample].sex, self.sex)

    def recorded_inputs(self) -> dict[str, object]:
        shared = ("reference", "panel", "genetic_map", "genes", "cytobands")
        return {
            **self.inputs,
            **{name: label(getattr(self, name)) for name in shared},
            "sites": list(map(label, self.sites)),
            "annotate": {name: label(path) for name, path in self.annotate.items()},
        }

    def require_fit(self, samples: Sequence[str]) -> None:
        """Refuse a pedigree of other people, or one that contradicts --sex."""
        people = self.pedigree.people
        if people and samples and not any(name in people for name in samples):
            raise InputError(
                f"the pedigree ({next(iter(people))}, ...) names none of the samples "
                f"({samples[0]}, ...); use the same IDs in both"
            )
        for name in samples:
            if self.sex and self.pedigree[name].sex not in (None, self.sex):
                raise UsageError(
                    f"--sex applies to every case, but the pedigree has {name} as {self.pedigree[name].sex}"
                )


def open_pedigree(pedigree: Pedigree | StrPath | None) -> Pedigree:
    if pedigree is None:
        return Pedigree()
    return pedigree if isinstance(pedigree, Pedigree) else read_pedigree(pedigree)


def parse_sex(sex: str | None) -> Sex | None:
    if sex is not None and sex.lower() not in _SEXES:
        raise UsageError(f"unknown sex {sex!r}; write male or female")
    return None if sex is None else _SEXES[sex.lower()]


def refuse(options: Mapping[str, object], reason: str) -> None:
    """Refuse the first option whose value is not None."""
    for name, value in options.items():
        if value is not None:
            raise UsageError(f"--{name.replace('_', '-')} {reason}")


def require_panel_for_map(panel: StrPath | None, genetic_map: StrPath | None) -> None:
    if panel is None:
        refuse({"genetic_map": genetic_map}, "needs --panel")


def require_no_alleles_needed(detectors: Sequence[Detector], panel: StrPath | None) -> None:
    """For genomes that are counted without SNP sites."""
    options = {f"detector {entry.name}": entry for entry in detectors if entry.signal != "depth"}
    refuse({"panel": panel, **options}, "needs alleles; give --snps")


def require_unrelated(cases: Sequence[str], normals: Collection[str], pedigree: Pedigree) -> None:
    for case in cases:
        for role, parent in pedigree.parents(case).items():
            if parent in normals:
                raise UsageError(
                    f"{parent} is the {role} of {case}, and as a normal would show no inheritance; "
                    "give parents as cases, and only unrelated people with --normal or in a pool"
                )
