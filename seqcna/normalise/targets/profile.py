"""The `Profile` of an exome or a gene panel."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from seqcna.model import Counts, InputError, Mask, StatedSex, Track
from seqcna.model.depth import log2_ratio
from seqcna.model.results import Qc
from seqcna.model.targets import SkippedTarget
from seqcna.normalise.depth.baseline import fragment_length_of, junctions_of
from seqcna.normalise.depth.profile import OnTargets, Profile
from seqcna.normalise.depth.summary import library_qc
from seqcna.normalise.evidence import Signal, depth_evidence
from seqcna.normalise.targets import verdict
from seqcna.normalise.targets.baseline import Others, TargetBaseline, fit_baseline, flat_counts
from seqcna.normalise.targets.layout import COVERED_MARGIN, Layout
from seqcna.normalise.targets.levels import MOST_SD, callable_precision, depths_of
from seqcna.normalise.targets.pool import TargetPool
from seqcna.normalise.targets.search import Search
from seqcna.stats.depth.junctions import Junction
from seqcna.stats.targets import prior
from seqcna.stats.targets.regression import local_level
from seqcna.stats.targets.scatter import (
    DEGREES,
    degree_likelihoods,
    own_factors,
    student_scale,
    summed_squares,
)
from seqcna.support.numeric import quotient, thinned

POOL_TAIL_WEIGHT = 3.0  # log likelihood per doubling of the degrees: the pool's tails against the case's own


def normalise_targets(
    counts: Counts, layout: Layout, pool: TargetPool, sex: StatedSex, usual_ratio: float = 1.0
) -> Profile:
    """A matched normal that lacks normals may be in its own `pool`. It then gives a sex, and no calls."""
    sample, observed = counts.sample, flat_counts(counts, layout)
    verdict.require_reads(sample, observed, layout)
    others = Others(pool.reference, pool.logs, pool.members, pool.gc)
    baseline = fit_baseline(sample, observed, layout, others, sex, usual_ratio)
    quality, is_blind = verdict.Quality.of(baseline), sample in pool.samples
    flags = verdict.of_library(sample, quality, pool.usual_trend)
    flags += ["no normals, so gains and losses were not looked for"] * is_blind
    flags += filter(None, [baseline.copies.karyotype.doubt])
    length = fragment_length_of(counts)
    search = _search(baseline, layout, pool, cache(partial(junctions_of, counts, length)))
    depths = depths_of(baseline.observed, baseline.expected, search.precision, layout)
    if missing := verdict.missing_parts(depths, layout):
        raise InputError(
            f"{sample} has {missing}, so part of the file is missing; make it again, "
            "or leave that part out with --exclude"
        )
    findings, noise = search.findings(depths)
    is_seen = (search.precision > 0) & layout.on_target
    is_callable = is_seen & (not is_blind)
    counted = layout.on_target & layout.is_wanted & (baseline.sex_factors > 0)
    if not (is_seen & counted).any():
        raise InputError(f"{sample} can be called at no target in the regions; check them and the file")
    ratios = np.where(search.precision > 0, log2_ratio(baseline.observed, baseline.expected), np.nan)
    qc = {
        **baseline.copies.karyotype.qc,
        "callable_share": np.count_nonzero(is_callable & counted) / np.count_nonzero(counted),
        **_library_qc(counts, baseline, layout, length),
        "normals": len(pool.samples) - is_blind,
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
        fragment_length=length,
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
            list(_skipped(counted & ~is_callable, observed, baseline, search, is_blind)),
            _single_log_odds(search, counted & is_callable, int(counted.sum())),
        ),
    )


def _search(
    baseline: TargetBaseline, layout: Layout, pool: TargetPool, junctions: Callable[[str], list[Junction]]
) -> Search:
    """Give each bin its own variance, and the library its tails."""
    factors = np.ones(len(layout.spans), np.float32)
    if pool.has_scores:
        squares, people = summed_squares(
            pool.scores, baseline.likeness, np.array(pool.left_out, int), pool.links
        )
        # Where few normals have the target, as on Y, their mean is the noisier.
        fewer = (1 + quotient(np.ones_like(people), people, np.inf)) / (1 + 1 / baseline.likeness.sum())
        factors = (own_factors(squares, people, pool.tails.prior_normals) * fewer).astype(np.float32)
    bins = thinned(np.flatnonzero((callable_precision(baseline.variance * factors) > 0) & layout.on_target))
    observed, expected = baseline.observed[bins], baseline.expected[bins]
    around = np.exp(local_level(np.log((observed + 0.5) / (expected + 0.5))))
    scores = baseline.trends[0].scores(observed, expected * around) / np.sqrt(factors[bins])
    fits = degree_likelihoods(scores) - POOL_TAIL_WEIGHT * np.log2(DEGREES / pool.tails.degrees) ** 2
    degrees = float(DEGREES[fits.argmax()])
    scales = student_scale(scores, degrees) * np.sqrt(factors)
    # As much as Student's distribution tells of its centre.
    precision = callable_precision(baseline.variance * scales**2 * (degrees + 3) / (degrees + 1))
    copies = np.rint(baseline.sex_factors * layout.genome.ploidy.autosomes).astype(int).clip(1)
    return Search(
        layout,
        pool,
        baseline.signal(scales, degrees),
        precision,
        factors,
        baseline.likeness,
        copies,
        junctions,
    )


def _signals(baseline: TargetBaseline, search: Search) -> Iterator[Signal]:
    normal = search.normal_copies / np.float32(2)
    case = quotient(baseline.observed, baseline.expected) * normal
    for stretch, rows in search.layout.parts():
        yield Signal(stretch, case[rows], normal[rows], search.precision[rows])


def _skipped(
    flags: np.ndarray, observed: np.ndarray, baseline: TargetBaseline, search: Search, is_blind: bool
) -> Iterator[SkippedTarget]:
    layout = search.layout
    reasons = {
        "no normals": np.full(flags.size, is_blind),
        "masked": ~layout.is_kept,
        "no value": np.isnan(observed),
        "few reads": baseline.variance > MOST_SD**2,
        "normals vary": flags,
    }
    which, texts = np.argmax(list(reasons.values()), axis=0), list(reasons)
    for chrom, rows in layout.rows.items():
        bins, names = np.flatnonzero(flags[rows]), layout.targets.names[chrom]
        columns = bins.tolist(), layout.spans[rows][bins].tolist(), which[rows][bins].tolist()
        for index, (start, end), reason in zip(*columns, strict=True):
            yield SkippedTarget(chrom, start, end, names[index], texts[reason])


def _single_log_odds(search: Search, flags: np.ndarray, count: int) -> np.ndarray:
    """Of a loss of one copy at each target alone, at just the right depth; -inf if not callable."""
    found, log_rate = [np.full(count - np.count_nonzero(flags), -np.inf)], search.log_rate()
    for _, rows in search.layout.parts():
        if (bins := rows.start + np.flatnonzero(flags[rows])).size:
            signal, spans, first = search.signal.at(bins), search.layout.spans[bins], np.arange(bins.size)
            lost = signal.expected * (1 - 1 / search.normal_copies[bins])
            scores = signal.trend.scores(lost, signal.expected) / signal.scales
            evidence = (signal.degrees + 1) / 2 * np.log1p(scores**2 / signal.degrees) - 1
            found.append(
                evidence + log_rate + prior.log_span_weights(spans, prior.gaps(spans), first, first + 1)
            )
    return np.concatenate(found).astype(np.float32)


def _library_qc(counts: Counts, baseline: TargetBaseline, layout: Layout, fragment_length: int) -> Qc:
    on = layout.on_target
    reach = np.diff(layout.spans[on]).ravel() + fragment_length
    qc = dict(library_qc(counts, float(np.median(baseline.observed[on] / reach))))
    if not on.all():
        qc["off_target_share"] = float(baseline.observed[~on].sum() / baseline.observed.sum())
    return qc
