"""The default depth method for one sample."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from seqcna.detectors.depth.calls import DETECTOR, LEAST_RATIO, DepthParameters, Setting, describe
from seqcna.model import (
    Detection,
    Mask,
    Segment,
    Segments,
    Survey,
)
from seqcna.model.depth import log2_ratio
from seqcna.model.results import Qc
from seqcna.normalise.depth.pool import Site
from seqcna.normalise.depth.profile import Profile
from seqcna.stats.depth.known_sites import at_known_sites
from seqcna.stats.depth.prior import detection_limit
from seqcna.stats.depth.search import Findings
from seqcna.stats.partition import partition
from seqcna.stats.power.targets import TargetGauge

PARAMETERS = DepthParameters()
# An exon's call gets confirmed by another assay, so it need only be likelier than not. Introns are no gap.
TARGET_PARAMETERS = DepthParameters(min_probability=0.5, min_callable=0)
LEAST_CARRIERS = 2  # among the normals; one could be a mosaic itself


def detect(profile: Profile) -> Detection:
    """Turn the profile's candidates into calls."""
    pool, sample, on_targets = profile.pool, profile.counts.sample, profile.on_targets
    parameters = TARGET_PARAMETERS if on_targets else PARAMETERS
    large_change = (
        PARAMETERS.min_large_change if profile.has_gc or pool else PARAMETERS.min_large_change_uncorrected
    )
    rows = list(_untold(profile))
    segments: list[Segment] = []
    for stretch, found in zip(profile.stretches, profile.findings, strict=True):
        sites, people = (pool.sites(stretch.region), len(pool.samples)) if pool else ([], 0)
        if sites and not on_targets:  # the search of targets has weighed them
            chances = (
                (site.start, site.end, site.losses / (people + 1), site.gains / (people + 1))
                for site in sites
            )
            found = at_known_sites(found, chances, profile.noise)
        is_y = stretch.role == "Y"
        setting = Setting(
            sample,
            profile.copies.normal(found.depth.bins),
            parameters,
            large_change,
            min_length(profile),
            is_y,
            bool(profile.counts.ambiguous or on_targets),
        )
        own = [
            _unless_unread(row, profile.unread) for row in _at_sites(describe(found, setting), sites, people)
        ]
        rows += own
        segments += _segments(found, own, setting)
    skipped = on_targets.skipped if on_targets else None
    survey = Survey(Segments(segments), profile.log2, profile.callable, profile.evidence, skipped)
    return Detection(Segments(rows), _limits(profile, parameters.min_probability), survey=survey)


def min_length(profile: Profile) -> int:
    """In bases, of a call without junction reads."""
    if profile.on_targets or (profile.pool and profile.has_gc and not profile.counts.junctions):
        return 0  # the bias is known, and junction reads cannot be had
    return PARAMETERS.min_fragment_lengths * profile.fragment_length


def _limits(profile: Profile, probability: float) -> Qc:
    if profile.on_targets is None:
        return {"detection_limit": detection_limit(profile.noise, profile.bin_size, probability)}
    contigs = profile.on_targets.contigs.items()
    seen = [TargetGauge(*each, profile.noise, probability).singles() for each in contigs]
    count = sum(map(len, seen)) + len(profile.on_targets.skipped)
    return {"single_target_share": sum(map(np.count_nonzero, seen)) / count}


def _unless_unread(row: Segment, unread: Mask) -> Segment:
    is_missing = 2 * unread.kept_bases(row.chrom, [row.start, row.end])[0] > row.length
    return replace(row, filter="no_reads") if is_missing else row


def _untold(profile: Profile) -> Iterator[Segment]:
    """Rejected rows for the places whose copies cannot be told, where the depth is not that of two."""
    for region, ratio in profile.untold:
        if abs(ratio - 1) >= PARAMETERS.min_change:
            yield Segment(
                profile.counts.sample,
                *region,
                "gain" if ratio > 1 else "loss",
                log2=math.log2(max(ratio, LEAST_RATIO)),
                detector=DETECTOR,
                normal_copies=profile.copies.normal_in(region),
                note="the normals do not show what depth two copies have",
                filter="unknown_baseline",
            )


def _at_sites(rows: Iterable[Segment], sites: Sequence[Site], people: int) -> Iterator[Segment]:
    """Give whole copies to the variants that normals carry, and note those that most do."""
    table = np.array(sites, np.int64).reshape(-1, len(Site._fields))
    for row in rows:
        shared = np.diff(table[:, :2].clip(row.start, row.end)).ravel()
        if 2 * shared.sum() >= row.length:
            site = sites[int(shared.argmax())]
            row = _as_inherited_variant(row, site)
            carriers = {"loss": site.losses, "gain": site.gains}
            row = replace(
                row,
                note="; ".join(
                    f"{kind} in {count} of {people} normals"
                    for kind, count in carriers.items()
                    if 2 * count > people
                ),
            )
        yield row


def _as_inherited_variant(row: Segment, site: Site) -> Segment:
    """What other people have too is no mosaic: misplaced reads explain a fraction better."""
    copies = round(row.copy_number)
    carriers = site.losses if row.type == "loss" else site.gains
    if carriers < LEAST_CARRIERS or copies in (row.copy_number, row.normal_copies):
        return row
    return replace(row, copy_number=float(copies), cell_fraction=1.0)


def _segments(found: Findings, rows: list[Segment], setting: Setting) -> Iterator[Segment]:
    """Calls, and between them neutral segments that are trimmed to the bins that were seen."""
    depth = found.depth
    marked = [row for row in rows if row.filter in ("", "no_reads")]
    for start, end, row in partition(marked, depth.region[1:]):
        first, last = depth.bins.boundary(start), depth.bins.boundary(end)
        usable = first + np.flatnonzero(depth.expected[first:last] > 0)
        if not usable.size or (row and row.filter):
            continue
        count = usable.size if depth.bins.on_target is None else int(depth.bins.on_target[usable].sum())
        if row:
            yield replace(row, start=start, end=end, n_markers=count)
            continue
        yield Segment(
            setting.sample,
            depth.region.chrom,
            max(depth.bins.start_at(usable[0]), start),
            min(int(depth.bins.ends[usable[-1]]), end),
            "neutral",
            log2=float(log2_ratio(*depth.sums(first, last))),
            n_markers=count,
            detector=DETECTOR,
            normal_copies=int(setting.normal_copies[usable[usable.size // 2]]),
        )
