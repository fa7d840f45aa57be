"""The `Profile` of an exome or a gene panel."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from seqcna.model import Counts, InputError, Mask, StatedSex, Track
from seqcna.model.depth import log2_ratio
from seqcna.normalise.depth.baseline import fragment_length_of, junctions_of
from seqcna.normalise.depth.profile import OnTargets, Profile
from seqcna.normalise.evidence import Signal, depth_evidence
from seqcna.normalise.targets import verdict
from seqcna.normalise.targets.baseline import (
    LEAST_FITTED,
    LEAST_REST,
    Others,
    TargetBaseline,
    fit_baseline,
    flat_counts,
)
from seqcna.normalise.targets.layout import COVERED_MARGIN, Layout
from seqcna.normalise.targets.pool import TargetPool
from seqcna.normalise.targets.search import Search
from seqcna.normalise.targets.summary import reads_qc, skipped_targets
from seqcna.stats.depth.noise import Noise
from seqcna.stats.depth.search import MASKED_LOG_ODDS, Findings
from seqcna.support.numeric import quotient

REFITTED_SHARES = 0.02, 0.5  # of targets in events; with more, nothing says which are the normal ones


def normalise_targets(
    counts: Counts, layout: Layout, pool: TargetPool, sex: StatedSex, usual_ratio: float
) -> Profile:
    """A matched normal that lacks normals may be in its own `pool`. It then gives a sex, and no calls."""
    sample, observed = counts.sample, flat_counts(counts, layout)
    verdict.require_reads(sample, observed, layout)
    baseline, search, findings, noise = _searched(counts, observed, layout, pool, sex, usual_ratio)
    quality, is_blind = verdict.Quality.of(baseline), sample in pool.samples
    flags = quality.flaws(pool.usual_trend)
    if is_blind:
        flags.append("no normals, so gains and losses were not looked for")
    flags += _doubts(baseline, findings, layout)
    is_seen = (search.precision > 0) & layout.on_target
    is_callable = is_seen & (not is_blind)
    counted = layout.on_target & layout.is_wanted & (baseline.sex_factors > 0)
    if not (is_seen & counted).any():
        raise InputError(f"{sample} can be called at no target in the regions; check them and the file")
    ratios = np.where(search.precision > 0, log2_ratio(baseline.observed, baseline.expected), np.nan)
    qc = {
        **baseline.copies.karyotype.qc,
        "callable_share": np.count_nonzero(is_callable & counted) / np.count_nonzero(counted),
        **reads_qc(counts, baseline, layout),
        "normals": sum(name != sample for name in pool.samples),
        "targets": int(np.count_nonzero(counted)),
        "callable_targets": int(np.count_nonzero(is_callable & counted)),
        "target_noise": quality.noise,
        "noise_ratio": quality.noise_ratio(pool.usual_trend),
        "flags": "; ".join(flags),
    }
    return Profile(
        counts=counts,
        pool=pool,
        has_gc=True,
        fragment_length=fragment_length_of(counts),
        copies=baseline.copies,
        stretches=layout.stretches,
        untold=[],
        unread=Mask(),
        findings=findings,
        junctions=search.junctions,
        noise=noise,
        evidence=depth_evidence(
            counts, _signals(baseline, search), 1, True, layout.has_track, layout.targets.names
        ),
        log2=Track(
            layout.bin_size,
            {stretch.region.chrom: ratios[rows] for stretch, rows in layout.parts()},
            {stretch.region.chrom: layout.spans[rows] for stretch, rows in layout.parts()},
        ),
        callable=layout.bases(is_callable),
        qc=qc,
        flags=tuple(flags),
        on_targets=OnTargets(
            layout.targets,
            layout.bases(is_seen, COVERED_MARGIN),
            list(skipped_targets(counted & ~is_callable, observed, baseline, search, is_blind)),
            dict(search.contigs(counted & is_callable, noise)),
        ),
    )


def _searched(
    counts: Counts, observed: np.ndarray, layout: Layout, pool: TargetPool, sex: StatedSex, usual_ratio: float
) -> tuple[TargetBaseline, Search, list[Findings], Noise]:
    """On a small panel, a library's events bend its baseline and pass for noise, so it is fitted again."""
    others = Others(pool.reference, pool.logs, pool.members, pool.gc, pool.usual_trend.counting)
    junctions = cache(partial(junctions_of, counts, fragment_length_of(counts)))
    changed = np.zeros(observed.size, bool)
    for _ in range(2):
        baseline = fit_baseline(counts.sample, observed, layout, others, sex, usual_ratio, changed)
        verdict.require_callable(counts.sample, verdict.Quality.of(baseline), pool.usual_trend)
        search = Search.of(baseline, layout, pool, junctions, changed)
        verdict.require_whole(counts.sample, search.depths, layout)
        findings, noise = search.findings()
        for found, (_, rows) in zip(findings, layout.parts(), strict=True):
            for event in (each for each in found.small if each.log_odds > MASKED_LOG_ODDS):
                changed[rows][event.start : event.end] = True
        is_callable = (search.precision > 0) & layout.on_target
        share, left = changed[is_callable].mean(), np.count_nonzero(is_callable & ~changed)
        if not REFITTED_SHARES[0] < share < REFITTED_SHARES[1] or left < 2 * LEAST_FITTED:
            break
    return baseline, search, findings, noise


def _doubts(baseline: TargetBaseline, findings: Sequence[Findings], layout: Layout) -> Iterator[str]:
    karyotype, targets = baseline.copies.karyotype, layout.on_target & layout.is_kept
    if karyotype.doubt:
        yield karyotype.doubt
    if karyotype.sex is None and (layout.only_on["X"] & targets).any():
        yield "nothing shows the sex, so X is assumed to have two copies"
    events = (event for found in findings for event in found.small if event.log_odds > 0)
    is_changed = sum(event.width for event in events) >= LEAST_REST * np.count_nonzero(targets)
    if is_changed and layout.is_small:
        yield "much of this small panel is changed, so it is uncertain which part has the normal copies"


def _signals(baseline: TargetBaseline, search: Search) -> Iterator[Signal]:
    normal = search.normal_copies / np.float32(2)
    case = quotient(baseline.observed, baseline.expected) * normal
    for stretch, rows in search.layout.parts():
        yield Signal(stretch, case[rows], normal[rows], search.precision[rows])
