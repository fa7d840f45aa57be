"""The published method from end to end: the stops, the child, then each parent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from seqcna.detectors.pod.published.annotation import copy_state, describe, with_origin
from seqcna.detectors.pod.published.arms import Arm, chromosome_arms
from seqcna.detectors.pod.published.baselines import Baselines
from seqcna.detectors.pod.published.informative import AA, BB, child_subject, novel_alleles, parent_subject
from seqcna.detectors.pod.published.parameters import PublishedPodParameters
from seqcna.detectors.pod.published.regions import AbnormalRegion
from seqcna.detectors.pod.published.search import Search
from seqcna.detectors.pod.published.significance import upper_tail
from seqcna.detectors.pod.published.streaks import chance_rate
from seqcna.model import NO_CALL, Alleles, InputError, Segment, Segments
from seqcna.stats.missing import finite_median
from seqcna.stats.origin import OTHER
from seqcna.support.threads import ordered_map

DEFAULTS = PublishedPodParameters()
PARENTAL_CHANGE = "parental_change"


def detect(
    child: Alleles,
    father: Alleles,
    mother: Alleles,
    parameters: PublishedPodParameters = DEFAULTS,
    threads: int = 1,
) -> tuple[Segments, Segments, Segments]:
    """The calls of child, father and mother. A child's that a parent's own change caused are filtered."""
    arms, parents = chromosome_arms(child), {"father": father, "mother": mother}
    _stop_for_no_calls((child, father, mother), parameters)
    baselines = Baselines(child_subject(child, father, mother), arms, parameters)
    novel = novel_alleles(child, father, mother)
    _stop_for_errors(baselines, parents, novel)
    search = Search(baselines, novel)
    calls = _child_calls(search, search.regions, parents, novel)

    def search_parent(role: str) -> Search:
        doubtful = np.zeros(novel.size, bool)
        for call in calls:
            if not call.filter and (call.inheritance, call.parent) != ("inherited", role):
                doubtful[child.markers.between(call.chrom, call.start, call.end)] = True
        subject = parent_subject(parents[role], child, parents[OTHER[role]], doubtful)
        return Search(Baselines(subject, arms, parameters), novel)

    searches = list(ordered_map(search_parent, parents, threads))
    calls += _child_calls(search, _missing_contributions(search, searches), parents, novel)
    paternal, maternal = (
        Segments(describe(region, _chrom(arms, region), each.evidence) for region in each.regions)
        for each in searches
    )
    return Segments(calls).sorted(child.markers.rows), paternal, maternal


def _chrom(arms: Sequence[Arm], region: AbnormalRegion) -> str:
    return next(arm.chrom for arm in arms if region.start < arm.rows.stop)


def _stop_for_no_calls(people: Sequence[Alleles], parameters: PublishedPodParameters) -> None:
    counted = people[0].markers.autosomal & people[0].markers.polymorphic
    for person in people:
        rate = np.count_nonzero((person.genotype == NO_CALL) & counted) / max(int(counted.sum()), 1)
        if rate >= parameters.max_no_calls:
            raise InputError(
                f"{person.sample} has no genotype at {rate:.1%} of autosomal markers, and the published POD "
                f"method stops at {parameters.max_no_calls:.0%}; check the quality of its DNA"
            )


def _stop_for_errors(baselines: Baselines, parents: Mapping[str, Alleles], novel: np.ndarray) -> None:
    child, limit = baselines.subject.alleles, baselines.parameters.max_mendelian_errors
    errors = novel.copy()
    for parent in parents.values():
        for own, theirs in ((AA, BB), (BB, AA)):
            errors |= (child.genotype == own) & (parent.genotype == theirs)
    rate = errors.compress(baselines.normal & child.markers.polymorphic).mean()
    if rate >= limit:
        names = " and ".join(each.sample for each in parents.values())
        raise InputError(
            f"{child.sample} has Mendelian errors with {names} "
            f"at {rate:.1%} of markers, and the published POD method stops at {limit:.0%}; "
            "check the pedigree and the samples' labels"
        )


def _child_calls(
    search: Search, regions: Sequence[AbnormalRegion], parents: Mapping[str, Alleles], novel: np.ndarray
) -> list[Segment]:
    """An excess of alleles that neither parent seems to have means that a parent has lost them."""
    baselines, evidence = search.baselines, search.evidence
    child = evidence.subject.alleles
    rate, calls = chance_rate(novel.compress(baselines.normal)), []
    for region in regions:
        call = describe(region, _chrom(baselines.arms, region), evidence)
        call = with_origin(call, region, child, parents, search.error_rate)
        p_value = upper_tail(int(novel[region.rows].sum()), len(region), rate)
        removed = region.route != "HD" and p_value < baselines.parameters.search_alpha / len(regions)
        calls.append(replace(call, filter=PARENTAL_CHANGE) if removed else call)
    return calls


def _missing_contributions(search: Search, parents: Sequence[Search]) -> list[AbnormalRegion]:
    """A parent without a copy passes none on. The child's log2 must agree, or the loss was somatic."""
    evidence, regions = search.evidence, []
    for sign, parent in zip((-1, 1), parents, strict=True):
        for region in parent.regions:
            level = finite_median(evidence.log2[region.rows])
            known = any(2 * region.shared(other) > len(region) for other in search.regions)
            lost = copy_state(evidence.subject.alleles, region.rows, level) == "loss"
            if region.route == "HD" and lost and not known:
                regions.append(replace(region, sign=sign))
    return regions
