"""The loader of reads: alignments and counts, against normals, one family at a time."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from seqcna.model import Alleles, Counts, InputError, Panel, Region, UsageError
from seqcna.model.sites import Sites
from seqcna.model.tumour import StatedTumours
from seqcna.normalise.alleles.from_reads import ReadSignals, cohort_from_reads
from seqcna.normalise.alleles.site_set import SiteSet, stored_sites
from seqcna.normalise.depth.pool import Pool
from seqcna.normalise.depth.profile import Profile
from seqcna.normalise.depth.territory import listed
from seqcna.normalise.pools import read_pool
from seqcna.normalise.study import Controlled, Study
from seqcna.normalise.targets.verdict import require_normals
from seqcna.pipeline.excerpts import Needs
from seqcna.pipeline.families import Family, Roll, with_pairs
from seqcna.pipeline.joint import GivenSites
from seqcna.pipeline.loader import Inputs, open_panel_at
from seqcna.pipeline.masks import Masks
from seqcna.pipeline.reader import Reader
from seqcna.pipeline.request import Request, require_no_alleles_needed, require_unrelated
from seqcna.pipeline.setup import Sample, Setup, prepare
from seqcna.reads.sites import read_sites
from seqcna.reads.sources import Source, open_source, open_sources
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Genomes:
    """The options of a run that only alignments and counts have."""

    cases: Sequence[Sample]
    pool: Pool | StrPath | None
    masks: Masks
    normals: Sequence[Sample] = ()
    cohort: bool = False
    regions: Sequence[str] = ()
    targets: StrPath | None = None
    snps: StrPath | None = None
    min_mapping_quality: int | None = None
    only_sites: bool = False  # nothing is called


def open_alignments(genomes: Genomes, request: Request, scratch: Path) -> Inputs:
    """Read headers, tracks, sites and the panel, and check them all. Nothing is counted yet."""
    cases, normals, unreadable, tumours = _open_samples(genomes, request.tumours)
    pool = genomes.pool if genomes.pool is None or isinstance(genomes.pool, Pool) else read_pool(genomes.pool)
    if pool and (strangers := [each.sample for each in normals if each.sample not in tumours.normals]):
        raise UsageError(f"beside --pool, --normal is only for matched normals, which {strangers[0]} is not")
    needs = _needs(genomes, request, cases, len(normals))
    prepared = partial(
        prepare,
        cases + normals,
        pool=pool,
        pooled=tumours.normals,
        reference=request.reference,
        stated=request.genome,
        masks=genomes.masks,
        regions=genomes.regions,
        genes=request.gene_list,
        targets=genomes.targets,
        min_mapping_quality=genomes.min_mapping_quality,
        threads=request.threads,
    )
    setup = prepared(needs=needs)
    samples = [case.sample for case in cases]
    require_unrelated(
        samples, {*(each.sample for each in normals), *(pool.samples if pool else ())}, request.pedigree
    )
    sites = None if request.published else _sites(cases, setup, genomes.snps)
    if sites is None:
        require_no_alleles_needed(request.detectors, request.panel)
    sources = {source.sample: source for source in cases + normals}
    if sites is not None and request.reference is not None:  # a CRAM's bases come from the reference
        sources = {
            name: open_source(each.label, request.reference) if each.is_alignment else each
            for name, each in sources.items()
        }
    groups = with_pairs(request.pedigree.families(samples), tumours.pairs)
    if genomes.cohort and len(cases) + len(normals) < 2:
        raise UsageError("--cohort needs at least two samples")
    if genomes.cohort and len(groups) == 1 and not normals:
        raise UsageError("--cohort needs unrelated samples, but the cases are one family; leave it out")
    if setup.territory.targets:
        _require_target_normals(genomes, request, groups, len(pool.samples if pool else normals), tumours)
    roll = Roll(
        setup=setup,
        request=request,
        sources=sources,
        groups=groups,
        normals=[] if pool else [each.sample for each in normals],
        stored=pool,
        cohort=genomes.cohort,
        snp_sites=sites,
        tumours=tumours,
        scratch=scratch,
    )
    reader = Reader(roll, needs, prepared)
    if request.published:
        studies = _against_controls(cases, normals, setup, request, scratch)
    else:
        studies = _studies(reader, sites)
    return Inputs(
        platform="reads",
        signals=("depth", "alleles") if sites else ("depth",),
        samples=samples,
        wanted=samples,
        studies=studies,
        people=None if request.published else reader.people,
        unreadable=unreadable,
        genomes={case.label: case.genome for case in cases},
        spellings={case.sample: case.genome for case in cases},
        parameters={
            "regions": genomes.regions,
            "cohort": genomes.cohort,
            "sex": request.sex,
            "build": setup.territory.genome.build and setup.territory.genome.build.name,
            "filters": setup.filters,
        },
    )


def _needs(genomes: Genomes, request: Request, cases: Sequence[Source], normals: int) -> Needs:
    if request.published or request.tumours:
        return Needs(everything="the published method" if request.published else "a tumour's fit")
    given = GivenSites.read(request.sites if genomes.regions or genomes.only_sites else ())
    return Needs(
        sites=[Region(*each[:3]) for each in (*given.sites, *given.calls)],
        only_sites=genomes.only_sites,
        streams=genomes.snps is not None and len(cases) + normals > 1,  # relatives show only in many SNPs
    )


def _require_target_normals(
    genomes: Genomes, request: Request, groups: Sequence[Sequence[str]], normals: int, tumours: StatedTumours
) -> None:
    """Before counting. A tumour may do with its matched normal."""
    if request.published:
        raise UsageError("the published depth method is for whole genomes, not targets; leave out --method")
    paired = {*tumours.pairs, *tumours.normals}
    healthy = [sum(name not in tumours.pairs for name in group) for group in groups]
    others = [
        sum(healthy) - own for group, own in zip(groups, healthy, strict=True) if not paired.issuperset(group)
    ]
    if others:
        require_normals(normals + (max(others) if genomes.cohort else 0), UsageError)


def _open_samples(
    genomes: Genomes, tumours: StatedTumours
) -> tuple[list[Source], list[Source], dict[str, str], StatedTumours]:
    """The cases, the normals, why the other cases have failed, and the tumours among the rest."""
    cases, unreadable = _open_cases(genomes.cases)
    normals = [source for normal in genomes.normals for source in open_sources(normal)]
    if misplaced := [each.sample for each in normals if each.sample in tumours.pairs]:
        raise UsageError(f"{misplaced[0]} is a tumour by --pairs, and so no normal; give it as a case")
    present = [each.sample for each in (*cases, *normals)]
    if not unreadable:
        return cases, normals, {}, tumours.among(present)
    # A damaged file does not name its sample, so it may be the one that any pair lacks.
    named = set(present)
    pairs = {name: normal for name, normal in tumours.pairs.items() if name in named}
    orphans = {
        name: f"its normal {normal} is in none of the files that can be read; mend {listed(list(unreadable))}"
        for name, normal in pairs.items()
        if normal not in named
    }
    if not (cases := [case for case in cases if case.sample not in orphans]):
        raise InputError(next(iter(unreadable.values())))
    whole = {name: normal for name, normal in pairs.items() if name not in orphans}
    return cases, normals, unreadable | orphans, replace(tumours, pairs=whole).among(present)


def _open_cases(cases: Sequence[Sample]) -> tuple[list[Source], dict[str, str]]:
    """A damaged case fails alone, under its path. A mistyped path stops the run while that costs nothing."""
    sources, unreadable = [], {}
    for case in cases:
        try:
            sources += open_sources(case)
        except InputError as error:
            if isinstance(case, Counts) or not Path(case).is_file():
                raise
            unreadable[os.fspath(case)] = str(error)
    if not sources:
        raise InputError(next(iter(unreadable.values())))
    return sources, unreadable


def _sites(cases: Sequence[Source], setup: Setup, snps: StrPath | None) -> Sites | None:
    """The sites of --snps, or else of the first stored counts that hold alleles."""
    stored = [(case.label, case.load(setup.filters, 1)) for case in cases if not case.is_alignment]
    if snps is None:
        return next((stored_sites(counts, name) for name, counts in stored if counts.alleles), None)
    if bare := [name for name, counts in stored if not counts.alleles]:
        raise InputError(f"{bare[0]} holds no alleles; make it again with seqcna count --snps")
    sites = read_sites(snps)
    setup.territory.genome.require_same_build(sites.genome, cases[0].label, sites.label)
    return sites


def _against_controls(
    cases: Sequence[Source], normals: Sequence[Source], setup: Setup, request: Request, scratch: Path
) -> Iterator[Study]:
    controls = [setup.set_aside(source, None, scratch) for source in normals]
    by_name = {case.sample: case for case in cases}

    def controlled(sample: str) -> Controlled:
        return Controlled(
            setup.load(by_name[sample]), controls, setup.territory, setup.kept, request.stated_sex(sample)
        )

    yield Study(
        samples=list(by_name),
        genome=setup.territory.genome,
        pedigree=request.pedigree,
        controlled=controlled,
        regions=setup.territory.regions,
        unmasked=not setup.territory.has_track,
        published=True,
        threads=request.threads,
    )


def _studies(reader: Reader, sites: Sites | None) -> Iterator[Study]:
    """The sites and the panel are checked now. A family's scratch files go when the next one comes."""
    setup, request = reader.roll.setup, reader.roll.request
    kept = setup.kept if request.tumours else setup.kept & setup.territory.wanted  # a fit needs all sites
    site_set = SiteSet.of(sites, setup.territory, kept) if sites else None
    panel = open_panel_at(site_set.markers, request) if site_set else None
    return reader.studies(lambda family, folder: _study(family, reader.roll, site_set, panel, folder))


def _study(family: Family, roll: Roll, sites: SiteSet | None, panel: Panel | None, scratch: Path) -> Study:
    setup, request = roll.setup, roll.request
    profiles: dict[str, Profile] = {}
    failures, pairs = dict(family.failures), family.tumours.pairs

    def normalise(sample: str, usual_ratio: float = 1.0) -> None:
        sex = request.stated_sex(sample)
        if normal := profiles.get(pairs.get(sample, "")):
            sex = sex._replace(matched=normal.copies.karyotype.sex)
        profiles[sample] = roll.normalise(family, sample, sex, usual_ratio)

    for sample in sorted(family.counts, key=pairs.__contains__):
        try:
            normalise(sample)
        except InputError as error:
            failures[sample] = str(error)

    def signals(sample: str) -> ReadSignals:
        assert sites is not None
        depth = profiles[sample]
        reads[sample] = sites.counts(
            depth.counts, depth.on_targets.covered if depth.on_targets else depth.callable
        )
        if (reads[sample] < 0).all():
            raise InputError(
                f"{sample} was counted at other SNP sites; count it again with this run's --snps"
            )
        return ReadSignals(
            reads[sample][sites.thinned], *depth.at_sites(sites.markers), karyotype=depth.copies.karyotype
        )

    def unthinned(sample: str, region: Region) -> Alleles | None:
        return sites.unthinned(reads[sample], region) if sites else None

    reads: dict[str, np.ndarray] = {}
    cohort = None
    if sites:
        genotyped = [sample for sample, profile in profiles.items() if profile.counts.alleles]
        for sample in profiles.keys() - genotyped:
            logger.warning("%s has no allele counts, so it is called from depth alone", sample)
        sexes = {sample: request.stated_sex(sample) for sample in genotyped}
        cohort = cohort_from_reads(sites.markers, genotyped, signals, scratch, sexes, request.threads, pairs)
        ploidy = setup.territory.genome.ploidy.autosomes
        # Only alleles show a triploid, whose depth then counts anew.
        if others := {sample: copies for sample, copies in cohort.usual_copies.items() if copies != ploidy}:
            for sample, copies in others.items():
                normalise(sample, copies / ploidy)
            cohort = cohort_from_reads(
                sites.markers, genotyped, signals, scratch, sexes, request.threads, pairs
            )
        failures |= {sample: cohort.failures[sample] for sample in pairs if sample in cohort.failures}
    return Study(
        samples=[*family.counts, *family.failures],
        genome=setup.territory.genome,
        pedigree=request.pedigree,
        failures=failures,
        cohort=cohort,
        profiles=profiles,
        unthinned=unthinned,
        panel=panel,
        tumours=family.tumours,
        regions=setup.territory.regions,
        unmasked=setup.is_unmasked,
        threads=request.threads,
    )
