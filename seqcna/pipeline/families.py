"""The sequenced samples of a run, each counted once, and the normals that each family is compared with."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from seqcna.cohort.relatives import Snps, kin, related_pairs, snps_of_counts
from seqcna.model import Counts, InputError, Pedigree, StatedSex
from seqcna.model.genotypes import CnvSite
from seqcna.model.sites import Sites
from seqcna.model.tumour import StatedTumours
from seqcna.normalise.depth.at_sites import SiteReader
from seqcna.normalise.depth.pool import GridPool, Pool
from seqcna.normalise.depth.profile import Profile, normalise_depth
from seqcna.normalise.depth.sequence import filled_bases
from seqcna.normalise.depth.territory import listed
from seqcna.normalise.measurement import Measurement
from seqcna.normalise.targets.at_sites import TargetDepth, measure_targets
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.pool import TargetPool
from seqcna.normalise.targets.profile import normalise_targets
from seqcna.normalise.targets.verdict import LEAST_NORMALS, require_normals
from seqcna.pipeline.joint import People
from seqcna.pipeline.pooling import Builder, pool_builder
from seqcna.pipeline.request import Request
from seqcna.pipeline.setup import Setup
from seqcna.reads.sources import Source

logger = logging.getLogger(__name__)

FAMILIES_THAT_FILL = 5  # more would seldom fill what these leave empty


@dataclass(frozen=True)
class Family:
    """Relatives' counts, the reason for each one that could not be counted, and their normals."""

    counts: Mapping[str, Counts]
    failures: Mapping[str, str]
    pool: Pool | None
    tumours: StatedTumours
    tumour_pools: Mapping[str, Pool | None] = field(default_factory=dict)  # with their matched normals


def with_pairs(families: Sequence[Sequence[str]], pairs: Mapping[str, str]) -> list[list[str]]:
    """Join the family of each tumour with that of its normal, who need not be in any."""
    groups = dict(enumerate(map(list, families)))
    places = {name: index for index, group in groups.items() for name in group}
    for tumour, normal in pairs.items():
        if tumour not in places:
            continue
        if normal not in places:
            places[normal] = places[tumour]
            groups[places[tumour]].append(normal)
        first, second = sorted((places[tumour], places[normal]))
        if first != second:
            places |= dict.fromkeys(groups[second], first)
            groups[first] += groups.pop(second)
    return list(groups.values())


@dataclass(eq=False, kw_only=True)
class Roll:
    """Counts wait in `scratch` until the run ends. With `cohort`, the cases serve each other as normals."""

    setup: Setup
    request: Request
    sources: Mapping[str, Source]  # of cases and normals
    groups: Sequence[Sequence[str]]  # the families of the cases
    normals: Sequence[str]
    stored: Pool | None
    cohort: bool
    snp_sites: Sites | None
    tumours: StatedTumours
    scratch: Path
    _counts: dict[str, Counts | InputError] = field(default_factory=dict)
    _own_pools: dict[str, Pool | None] = field(default_factory=dict)
    _target_depths: dict[str, TargetDepth | InputError] = field(default_factory=dict)
    _snps: dict[str, Snps | None] = field(default_factory=dict)

    def counts(self, sample: str) -> Counts:
        if sample not in self._counts:
            try:
                self._counts[sample] = self.setup.set_aside(
                    self.sources[sample], self.snp_sites, self.scratch
                )
            except InputError as error:
                self._counts[sample] = error
        if isinstance(counts := self._counts[sample], InputError):
            raise counts
        return counts

    def snps(self, sample: str) -> Snps | None:
        if sample not in self._snps:
            self._snps[sample] = snps_of_counts(self.counts(sample), self.setup.territory.genome)
        return self._snps[sample]

    @cached_property
    def pool(self) -> Pool | None:
        """That of the normals alone."""
        return self._pooled(self.normals) if self.normals else self.stored

    def _pooled(self, normals: Sequence[str]) -> Pool | None:
        return self._builder(normals).pool() if normals else None

    def _builder(self, normals: Sequence[str]) -> Builder:
        return pool_builder(self.setup, map(self.counts, normals), len(normals), self.request.stated_sex)

    def normalise(self, family: Family, sample: str, sex: StatedSex, usual_ratio: float = 1.0) -> Profile:
        counts, territory = family.counts[sample], self.setup.territory
        pool = family.tumour_pools.get(sample, family.pool)
        if not isinstance(territory, Layout):
            assert pool is None or isinstance(pool, GridPool)
            return normalise_depth(counts, territory, pool, sex, self.request.threads, usual_ratio)
        try:
            if pool is None or sample not in family.tumour_pools:
                require_normals(len(pool.samples) if pool else 0)
            assert isinstance(pool, TargetPool)
            profile = normalise_targets(counts, territory, pool, sex, usual_ratio)
        except InputError as error:
            self._target_depths[sample] = error
            raise
        self._target_depths[sample] = TargetDepth.of(profile)
        return profile

    def _family(self, members: Iterable[str]) -> Family:
        counts, failures = {}, {}
        for sample in members:
            try:
                counts[sample] = self.counts(sample)
            except InputError as error:
                failures[sample] = str(error)
        return Family(counts, failures, None, self.tumours)

    def _relatives(self, samples: Sequence[str]) -> dict[str, set[str]]:
        """By genotypes alone."""
        pairs = related_pairs({name: own for name in samples if (own := self.snps(name))})
        return kin(samples, Pedigree(), pairs)

    def families(self, first: int = 0) -> Iterator[Family]:
        return (self._against_cohort if self.cohort else self._against_pool)(self.groups[first:])

    def on(self, setup: Setup) -> "Roll":
        """With other parts to read. Only the counts of whole genomes still serve."""
        counts = {
            name: own
            for name, own in self._counts.items()
            if isinstance(own, Counts) and not (own.excerpt or own.targets)
        }
        return replace(self, setup=setup, _counts=dict(counts), _snps={}, _target_depths={})

    def _against_pool(self, groups: Sequence[Sequence[str]]) -> Iterator[Family]:
        pool, territory = self.pool, self.setup.territory
        if (
            pool is None
            and not territory.targets
            and sum(not any(map(self.tumours.includes, group)) for group in groups) > 2
        ):
            logger.warning(
                "no normals were given; if the cases are unrelated, --cohort lets them serve each other"
            )
        if sum(map(len, groups)) > 1 and pool is None and not territory.shows_gaps:
            # Nothing else tells an empty stretch from an assembly gap, so the first cases must.
            first = [
                each for group in groups[:FAMILIES_THAT_FILL] for each in self._family(group).counts.values()
            ]
            self.setup.territory = replace(territory, filled=filled_bases(first, territory))
        for family in map(self._family, groups):
            relatives = self._relatives([*family.counts, *self.normals]) if self.normals else {}
            related = {*family.counts, *_beside(family, relatives)}.intersection(self.normals)
            others = [name for name in self.normals if name not in related]
            family = replace(family, pool=self._pooled(others) if related else pool)
            if related:
                self._own_pools |= dict.fromkeys(family.counts, family.pool)
            yield self._matched(family, partial(self._with_normal, others))

    def _with_normal(self, others: Sequence[str], normal: str) -> Pool | None:
        if self.stored or {*others, normal} == set(self.normals):
            return self.pool
        return self._pooled([*others, normal])

    def _matched(self, family: Family, pool_with: Callable[[str], Pool | None]) -> Family:
        """Give each of the family's tumours the pool that holds its own normal too."""
        pairs = {
            name: normal
            for name, normal in self.tumours.pairs.items()
            if {name, normal} <= family.counts.keys()
        }
        pools, failures = {}, dict(family.failures)
        for normal in set(pairs.values()):
            try:
                pools[normal] = pool_with(normal)
            except InputError as error:
                failures[normal] = str(error)
        counts = {name: own for name, own in family.counts.items() if name not in failures}
        own = {name: pools[normal] for name, normal in pairs.items() if normal in pools}
        if self.setup.territory.targets and len(family.pool.samples if family.pool else ()) < LEAST_NORMALS:
            own |= pools  # a normal must then be its own, to give its sex and its alleles
        return replace(family, counts=counts, failures=failures, tumour_pools=own)

    def _against_cohort(self, groups: Sequence[Sequence[str]]) -> Iterator[Family]:
        """Relatives share their events, so all of them leave the pool while a family is called."""
        builder = self._builder(self.normals)
        healthy = (name for group in self.groups for name in group if name not in self.tumours.pairs)
        for sample, counts in self._family(
            name for name in healthy if name not in self.normals
        ).counts.items():
            try:
                builder.add(counts)
            except InputError as error:
                self._counts[sample] = error
        relatives = self._relatives(builder.samples)
        for family in map(self._family, groups):
            without = {*family.counts, *_beside(family, relatives)}
            has_others = family.counts and not without.issuperset(builder.samples)
            family = replace(family, pool=builder.pool(without=without) if has_others else None)
            yield self._matched(family, partial(_cohort_with, builder, without))
            del family

    def people(self) -> People:
        """In a cohort, the clusters of all samples take the place of a pool."""
        pool = None if self.cohort else self.pool

        def reader(sites: Sequence[CnvSite]) -> Callable[[str], Measurement]:
            if self.setup.territory.targets:
                return partial(_at_targets, self._all_target_depths(), sites)
            assert pool is None or isinstance(pool, GridPool)
            site_reader = SiteReader(sites, self.setup.territory, pool)
            return lambda sample: site_reader.measure(self.counts(sample), self.request.stated_sex(sample))

        return People(
            genome=self.setup.territory.genome,
            reader=reader,
            snps=self.snps,
            normals=self.normals if self.cohort and not self.setup.territory.targets else (),
            pool=pool,
            own_pools=self._own_pools,
            shows_gaps=self.setup.territory.shows_gaps,
            knows_levels=self.setup.territory.targets is not None,
        )

    def _all_target_depths(self) -> Mapping[str, TargetDepth | InputError]:
        """Those of a run that has called its samples are at hand."""
        for family in () if self._target_depths else self.families():
            for sample in family.counts:
                with suppress(InputError):  # it is kept
                    self.normalise(family, sample, self.request.stated_sex(sample))
        return {
            name: error for name, error in self._counts.items() if isinstance(error, InputError)
        } | self._target_depths


def _at_targets(
    depths: Mapping[str, TargetDepth | InputError], sites: Sequence[CnvSite], sample: str
) -> Measurement:
    if isinstance(own := depths[sample], InputError):
        raise own
    return measure_targets(own, sites)


def _cohort_with(builder: Builder, without: set[str], normal: str) -> Pool | None:
    return builder.pool(without=without - {normal})


def _beside(family: Family, relatives: Mapping[str, set[str]]) -> set[str]:
    """The members' relatives whom the pedigree does not put in the family."""
    found = set().union(*(relatives.get(sample, ()) for sample in family.counts)).difference(family.counts)
    if found:
        logger.warning(
            "%s: the same person or a close relative, so no normal for %s",
            listed(sorted(found)),
            listed(list(family.counts)),
        )
    return found
