"""The step after calling, and the whole of `seqcna genotype`: sites, genotypes, relatives and frequencies."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from seqcna.cohort.checks import site_checks
from seqcna.cohort.frequency import Call, Carriers
from seqcna.cohort.genotyping import genotype_sites
from seqcna.cohort.relatives import Snps, kin, related_pairs, snps_of_alleles, unrelated
from seqcna.cohort.sites import Candidate, distinct
from seqcna.formats.cnv_sites import Sighted, read_cnv_sites
from seqcna.model import Genome, InputError, Pedigree
from seqcna.model.genotypes import CnvSite, Genotypes, Pair
from seqcna.normalise.alleles.at_sites import measure_markers
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.measurement import Measurement
from seqcna.normalise.study import Study
from seqcna.support.files import StrPath
from seqcna.support.progress import progress
from seqcna.support.threads import ordered_map


@dataclass(frozen=True, kw_only=True)
class People:
    """The samples of a run, as genotyping sees them.

    reader: for the given sites, a function that measures one sample or raises InputError
    snps: a sample's genotypes, if it has any
    normals: further samples, which inform but are not reported
    own_pools: what is left of the pool for each case who has a relative in it
    knows_levels: depth is against two copies even without `pool`, as each was compared with the others
    """

    genome: Genome
    reader: Callable[[Sequence[CnvSite]], Callable[[str], Measurement]]
    snps: Callable[[str], Snps | None]
    normals: Sequence[str] = ()
    pool: Pool | None = None
    own_pools: Mapping[str, Pool | None] = field(default_factory=dict)
    shows_gaps: bool = True
    knows_levels: bool = False


def people_of(study: Study) -> People:
    """Of a study whose samples have alleles and nothing else."""
    qc = study.cohort.qc if study.cohort else {}

    def at_sites(sample: str, sites: Sequence[CnvSite]) -> Measurement:
        if sample in study.failures:
            raise InputError(study.failures[sample])
        return measure_markers(study.alleles(sample), sites, qc[sample])

    return People(
        genome=study.genome,
        reader=lambda sites: lambda sample: at_sites(sample, sites),
        snps=lambda sample: snps_of_alleles(study.alleles(sample)),
    )


@dataclass(frozen=True)
class GivenSites:
    """What the files of --sites hold."""

    sites: Sequence[CnvSite] = ()
    calls: Sequence[Sighted] = ()
    genomes: Mapping[str, Genome] = field(default_factory=dict)  # by file: its header's, or its reach

    @classmethod
    def read(cls, paths: Iterable[StrPath]) -> "GivenSites":
        files, genomes = {os.fspath(path): read_cnv_sites(path) for path in paths}, {}
        for path, file in files.items():
            reach: dict[str, int] = {}
            for chrom, _, end, *_ in (*file.sites, *file.calls):
                reach[chrom] = max(reach.get(chrom, 0), end)
            if not reach:
                raise InputError(
                    f"{path} holds no loss, gain or other interval; check that it is the right file"
                )
            declared = {chrom: file.genome.lengths.get(chrom, 0) for chrom in reach}
            genomes[path] = Genome(declared) if all(declared.values()) else Genome(reach, exact=False)
        sites = [site for file in files.values() for site in file.sites]
        return cls(sites, [call for file in files.values() for call in file.calls], genomes)

    def require_fit(self, genome: Genome, label: str) -> None:
        for path, own in self.genomes.items():
            genome.require_same_build(own, label, path)


@dataclass(frozen=True)
class Measured:
    """Of the samples that could be measured; and why each other one could not."""

    samples: Mapping[str, Measurement]
    snps: Mapping[str, Snps]
    failures: Mapping[str, str]


def measure(people: People, samples: Sequence[str], sites: Sequence[CnvSite], threads: int) -> Measured:
    reader = people.reader(sites)

    def one(sample: str) -> tuple[Measurement, Snps | None] | InputError:
        try:
            return reader(sample), people.snps(sample)
        except InputError as error:
            return error

    measured, failures = {}, {}
    snps: dict[str, Snps] = {}
    with progress("genotyping", len(samples)) as advance:
        for sample, outcome in zip(samples, ordered_map(one, samples, threads), strict=True):
            if isinstance(outcome, InputError):
                failures[sample] = str(outcome)
            else:
                measured[sample] = outcome[0]
                snps |= {sample: outcome[1]} if outcome[1] else {}
            advance(1)
    return Measured(measured, snps, failures)


@dataclass(frozen=True)
class Joint:
    """`pairs` is None if fewer than two samples have SNP genotypes."""

    genotypes: Genotypes
    pairs: Sequence[Pair] | None
    carriers: Carriers


def conclude(
    found: Sequence[Candidate],
    measured: Measured,
    wanted: Sequence[str],
    pedigree: Pedigree,
    people: People,
    calls: Iterable[Call] = (),
) -> Joint:
    """Genotype everyone who was measured, in an order that no input decides. Keep the `wanted`."""
    samples = sorted(measured.samples)
    sites, signals = [each.site for each in found], [measured.samples[name] for name in samples]
    everyone = genotype_sites(
        sites, signals, people.genome, people.pool, people.shows_gaps, people.knows_levels
    )
    everyone = everyone.at(distinct(found, everyone))
    pairs = related_pairs({name: measured.snps[name] for name in samples if name in measured.snps})
    relatives = kin(samples, pedigree, pairs)
    strangers = set(unrelated(relatives))
    checked = replace(everyone, checks=site_checks(everyone, pedigree, strangers))
    return Joint(
        checked.of([name for name in wanted if name in measured.samples]),
        pairs if len(measured.snps) > 1 else None,
        Carriers(everyone, calls, strangers, relatives),
    )
