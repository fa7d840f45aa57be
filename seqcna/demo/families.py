"""The demo's two trios, one sequenced and one on arrays, with the files that describe their SNPs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from seqcna.demo.inputs import LENGTHS, bam_path
from seqcna.model import Segment, Sex
from seqcna.simulate.bam import write_bam
from seqcna.simulate.population import Change, Population, write_report
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample
from seqcna.simulate.snps import Snps
from seqcna.simulate.tables import tab_separated

SITES, PEDIGREE, PANEL = "sites.vcf.gz", "families.ped", "panel.vcf.gz"
REPORT, MARKERS = "report.txt", "markers.tsv"
SPACING, LINKAGE = 400, 10_000  # bases; dense, so that a small genome holds enough SNPs
PANEL_PEOPLE, UNRELATED_ARRAYS = 50, 13

# The child has each parent's first homolog: its own first is the father's.
_INHERITED = Event("chr1", 371_420, 379_880, -1)
TRIO = (
    Sample("father", male=True),
    Sample("mother", (_INHERITED,)),
    Sample(
        "child",
        (
            Event("chr1", 186_260, 191_260, -1),  # holds informative SNPs, as not every 5 kb does
            replace(_INHERITED, homologs=(1,)),
            Event("chr1", 620_000, LENGTHS["chr1"], 0, homologs=(1,), cell_fraction=0.5),
            Event("chr2", 0, LENGTHS["chr2"], +1, homologs=(1,), cell_fraction=0.4, junctions=False),
        ),
    ),
)
ARRAY_TRIO: dict[str, tuple[Sex, tuple[Change, ...]]] = {
    "array_father": ("male", (Change("chr1", 210_000, 230_000, 0, 1),)),
    "array_mother": ("female", ()),
    "array_child": (
        "female",
        (
            Change("chr1", 210_000, 230_000, 0, 1),
            Change("chr1", 600_000, LENGTHS["chr1"], 0, 2, 0.08),
            Change("chr2", 0, 300_000, 1, 0, 0.15),
        ),
    ),
}


def planted_in_reads(samples: Sequence[Sample] = TRIO) -> Iterator[Segment]:
    for sample in samples:
        for event in sample.events:
            row = Segment(
                sample.name,
                event.chrom,
                event.start,
                event.end,
                event.type,
                sample.copy_number(event),
                event.cell_fraction,
            )
            # The parent of an LOH is the one whose homolog is doubled.
            homolog = 1 - event.homologs[0] if event.type == "cnloh" else event.homologs[0]
            yield _with_origin(row, homolog, event.start == _INHERITED.start)


def planted_on_arrays() -> Iterator[Segment]:
    for name, (_, changes) in ARRAY_TRIO.items():
        for change in changes:
            chrom, start, end, paternal, maternal, share = change
            kind = "loss" if paternal + maternal < 2 else "cnloh"
            row = Segment(name, chrom, start, end, kind, cell_fraction=share)
            homolog = (paternal, maternal).index(0 if kind == "loss" else 2)
            yield _with_origin(row, homolog, change in ARRAY_TRIO["array_father"][1])


def _with_origin(row: Segment, homolog: int, inherited: bool) -> Segment:
    if not row.sample.endswith("child"):
        return row
    inheritance = "inherited" if inherited else "de_novo"
    return replace(row, parent=("father", "mother")[homolog], inheritance=inheritance)


def write_families(folder: Path) -> None:
    reference, rng = Reference.random(LENGTHS), np.random.default_rng(0)
    population = replace(Population.random(LENGTHS, SPACING), linkage=LINKAGE)
    snps = Snps(reference, population.markers)
    for sample, haplotypes in zip(TRIO, _trio(population, rng), strict=True):
        write_bam(bam_path(folder, sample), reference, snps.given_to(sample, haplotypes))
    _write_report(folder / REPORT, population, rng)
    snps.write_vcf(folder / SITES)
    snps.write_vcf(folder / PANEL, [population.founder(rng) for _ in range(PANEL_PEOPLE)])
    _write_markers(folder / MARKERS, snps)
    people: list[Sequence[object]] = []
    for family, (father, mother, child) in (("reads", [each.name for each in TRIO]), ("arrays", ARRAY_TRIO)):
        people += [(family, father, 0, 0, 1, 1), (family, mother, 0, 0, 2, 1)]
        people += [(family, child, father, mother, 2, 2)]
    (folder / PEDIGREE).write_text(tab_separated(people), encoding="utf-8")


def _trio(population: Population, rng: np.random.Generator) -> list[np.ndarray]:
    """A daughter without crossovers, which are rare in so small a genome."""
    father, mother = population.founder(rng), population.founder(rng)
    x = population.markers.rows["chrX"]
    father[1, x] = father[0, x]
    return [father, mother, np.array([father[0], mother[0]])]


def _write_report(path: Path, population: Population, rng: np.random.Generator) -> None:
    samples = [
        population.measure(name, haplotypes, rng, changes, sex)
        for (name, (sex, changes)), haplotypes in zip(ARRAY_TRIO.items(), _trio(population, rng), strict=True)
    ]
    for number in range(1, UNRELATED_ARRAYS + 1):
        sex: Sex = "male" if number % 2 else "female"
        samples.append(population.measure(f"control{number}", population.founder(rng), rng, sex=sex))
    write_report(path, *samples)


def _write_markers(path: Path, snps: Snps) -> None:
    rows = [(name, chrom, at, f"[{ref}/{alt}]", "+") for chrom, at, name, ref, alt in snps.described()]
    path.write_text(tab_separated([("Name", "Chr", "Position", "SNP", "RefStrand"), *rows]), encoding="utf-8")
