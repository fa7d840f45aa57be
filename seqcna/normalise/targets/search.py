"""One library's candidates on targets: long levels first, then events of one target or more within them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from seqcna.model import Depth
from seqcna.normalise.targets.baseline import TargetBaseline, log_counts
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.levels import BLOCK, callable_precision, depths_of, find_levels
from seqcna.normalise.targets.pool import TargetPool
from seqcna.stats.depth.ends import End
from seqcna.stats.depth.events import Candidate
from seqcna.stats.depth.junctions import MIN_FRAGMENTS, Junction
from seqcna.stats.depth.levels import MIN_BLOCKS
from seqcna.stats.depth.noise import Noise, fit_noise
from seqcna.stats.depth.prior import SURE_LOG_ODDS
from seqcna.stats.depth.scan import MIN_LEVEL
from seqcna.stats.depth.search import Findings
from seqcna.stats.targets import prior
from seqcna.stats.targets.regression import local_level
from seqcna.stats.targets.scan import Contig, Known, are_alike, find_events
from seqcna.stats.targets.scatter import (
    DEGREES,
    MOST_SQUARE,
    degree_likelihoods,
    own_factors,
    student_scale,
    summed_squares,
)
from seqcna.stats.targets.signal import TargetSignal
from seqcna.support.numeric import quotient, thinned

# Of an event at a junction before its depth is seen: with two fragments, for each further one, and at most.
JUNCTION_LOG_ODDS, PER_FRAGMENT, MOST_JUNCTION_LOG_ODDS = -3, 1.5, 5
POOL_TAIL_WEIGHT = 3.0  # log likelihood per doubling of the degrees: the pool's tails against the case's own
LEAST_BETWEEN_TARGETS = 500_000  # bases; stray reads pile up on repeats, which a few bins do not average out
LEAST_OVERLAP = 30  # bases of a target that lie between a junction's ends


@dataclass(frozen=True, eq=False)
class Search:
    """Flat arrays. `precision` is 0 where a bin is not callable; `factors` are the bins' own variances."""

    layout: Layout
    pool: TargetPool
    signal: TargetSignal
    precision: np.ndarray
    factors: np.ndarray
    likeness: np.ndarray
    normal_copies: np.ndarray
    junctions: Callable[[str], list[Junction]]

    @classmethod
    def of(
        cls,
        baseline: TargetBaseline,
        layout: Layout,
        pool: TargetPool,
        junctions: Callable[[str], list[Junction]],
        changed: np.ndarray,
    ) -> "Search":
        """Give each bin its own variance, and the library its tails, which the `changed` bins do not show."""
        factors = _own_factors(pool, baseline.likeness)
        is_plain = (callable_precision(baseline.variance * factors) > 0) & layout.on_target & ~changed
        bins = thinned(np.flatnonzero(is_plain))
        observed, expected = baseline.observed[bins], baseline.expected[bins]
        around = np.exp(local_level(log_counts(observed) - log_counts(expected)))
        scores = baseline.trends[0].scores(observed, expected * around) / np.sqrt(factors[bins])
        fits = degree_likelihoods(scores) - POOL_TAIL_WEIGHT * np.log2(DEGREES / pool.tails.degrees) ** 2
        degrees = float(DEGREES[fits.argmax()])
        scales = student_scale(scores, degrees) * np.sqrt(factors)
        # As much as Student's distribution tells of its centre.
        precision = callable_precision(baseline.variance * scales**2 * (degrees + 3) / (degrees + 1))
        copies = np.rint(baseline.normal_shares * layout.genome.ploidy.autosomes).astype(int).clip(1)
        signal = baseline.signal(scales, degrees)
        return cls(layout, pool, signal, precision, factors, baseline.likeness, copies, junctions)

    @cached_property
    def depths(self) -> list[Depth]:
        return depths_of(self.signal.observed, self.signal.expected, self.precision, self.layout)

    def findings(self) -> tuple[list[Findings], Noise]:
        found = [
            Findings(depth, own, []) for depth, own in zip(self.depths, find_levels(self.depths), strict=True)
        ]
        noise = fit_noise((each.flat() for each in found), 2 * MIN_BLOCKS * BLOCK, "median")
        parts = zip(found, self.layout.parts(), strict=True)
        found = [replace(each, small=self._small(each, rows, noise)) for each, (_, rows) in parts]
        return self._enriched(found), noise

    def _enriched(self, findings: Sequence[Findings]) -> list[Findings]:
        """People differ in how many variants they have that the normals lack. Their sure ones tell."""
        sites, new = self.pool.site_table, []
        for found, (_, rows) in zip(findings, self.layout.parts(), strict=True):
            spans = [(rows.start + event.start, rows.start + event.end) for event in found.small]
            new.append([not ((sites[:, 0] < last) & (sites[:, 1] > first)).any() for first, last in spans])
        sure = sum(
            event.log_odds > SURE_LOG_ODDS
            for found, flags in zip(findings, new, strict=True)
            for event in compress(found.small, flags)
        )
        targets = self.targets(slice(0, self.precision.size)).size
        gain = prior.log_enrichment(sure, targets * self.pool.event_rate(targets))
        return [
            replace(
                found,
                small=[
                    replace(event, log_odds=event.log_odds + gain * is_new)
                    for event, is_new in zip(found.small, flags, strict=True)
                ],
            )
            for found, flags in zip(findings, new, strict=True)
        ]

    def targets(self, rows: slice) -> np.ndarray:
        """The callable ones."""
        return rows.start + np.flatnonzero((self.precision[rows] > 0) & self.layout.on_target[rows])

    @cached_property
    def log_rate(self) -> float:
        """As `Contig` takes it."""
        spans = [self.layout.spans[self.targets(rows)] for _, rows in self.layout.parts()]
        count = sum(map(len, spans))
        weights = sum(prior.entry_weights(own).sum() for own in spans if len(own))
        return math.log(self.pool.event_rate(count) * count / weights)

    def contigs(self, flags: np.ndarray, noise: Noise) -> Iterator[tuple[str, Contig]]:
        """Those that have flagged bins."""
        for stretch, rows in self.layout.parts():
            if (bins := rows.start + np.flatnonzero(flags[rows])).size:
                columns = self.signal.at(bins), self.layout.spans[bins], self.normal_copies[bins]
                yield (
                    stretch.region.chrom,
                    Contig(*columns, self.log_rate, partial(self._shared, bins, noise)),
                )

    def _small(self, found: Findings, rows: slice, noise: Noise) -> list[Candidate]:
        """Those on targets; and large ones that the reads between targets show better."""
        around = np.ones(len(found.depth), np.float32)
        for level in found.levels:
            around[level.start : level.end] = level.ratio
        is_usable, on_target = (self.precision[rows] > 0) & (around >= MIN_LEVEL), self.layout.on_target[rows]
        junctions = self.junctions(found.depth.region.chrom)

        def scanned(flags: np.ndarray) -> Iterator[Candidate]:
            if not (own := np.flatnonzero(flags)).size:
                return
            bins = rows.start + own
            signal, spans = self.signal.at(bins), self.layout.spans[bins]
            signal = signal._replace(expected=signal.expected * around[own])
            joined = _at_targets(junctions, spans)
            shared = partial(self._shared, bins, noise)
            contig = Contig(signal, spans, self.normal_copies[bins], self.log_rate, shared)
            for event in find_events(contig, [*self._known_sites(bins), *(known for known, _ in joined)]):
                yield _in_bins(_with_junction(event, joined), own, flags.size)

        small = list(scanned(is_usable & on_target))
        if not (is_between := is_usable & ~on_target).any():
            return small
        lengths = np.diff(self.layout.spans[rows]).ravel() * is_between
        large = [
            event
            for event in scanned(is_usable)
            if event.log_odds > 0 and lengths[event.start : event.end].sum() >= LEAST_BETWEEN_TARGETS
        ]
        return large + [event for event in small if not any(_is_part(event, whole) for whole in large)]

    def _known_sites(self, bins: np.ndarray) -> Iterator[Known]:
        table, people = self.pool.site_table, len(self.pool.members)
        table = table[(table[:, 1] > bins[0]) & (table[:, 0] <= bins[-1])]
        for (first, last), carriers in zip(
            np.searchsorted(bins, table[:, :2]).tolist(), table[:, 2:].tolist(), strict=True
        ):
            for sign, count in zip((-1, 1), carriers, strict=True):
                if count and first < last:
                    yield Known(first, last, sign, prior.site_log_odds(count, people))

    def _shared(self, scanned: np.ndarray, noise: Noise, first: int, last: int) -> float:
        """The variance that targets have in common: by the library's waves, or by the normals there."""
        if (bins := scanned[first:last]).size == 1:
            return 0.0
        usual, precision = float(noise.at(bins.size)), self.precision[bins]
        if not self.pool.has_scores:
            return usual
        total, scores = float(precision.sum()), self.pool.scores_at(bins)
        sums = np.nan_to_num(scores) @ np.sqrt(precision / self.factors[bins] / total)
        weights = self.likeness[self.pool.members] * np.isfinite(scores).mean(axis=1)
        plain = 1 + usual * total
        squares = weights @ np.minimum(sums**2 / plain, MOST_SQUARE)
        inflation = plain * own_factors(squares, weights.sum(), self.pool.tails.prior_normals)
        return max(usual, float(inflation - 1) / total)


def _own_factors(pool: TargetPool, likeness: np.ndarray) -> np.ndarray:
    if not pool.has_scores:
        return np.ones(pool.reference.size, np.float32)
    squares, people = summed_squares(pool.scores, likeness, np.array(pool.left_out, int), pool.links)
    # Where few normals have the target, as on Y, their mean is the noisier.
    fewer = (1 + quotient(np.ones_like(people), people, np.inf)) / (1 + 1 / likeness.sum())
    return (own_factors(squares, people, pool.tails.prior_normals) * fewer).astype(np.float32)


def _is_part(event: Candidate, whole: Candidate) -> bool:
    return event.start < whole.end and whole.start < event.end and are_alike(event.ratio, whole.ratio)


def _at_targets(junctions: Sequence[Junction], spans: np.ndarray) -> list[tuple[Known, Junction]]:
    """Those that have targets between their ends. A retrocopy's have only an intron."""
    found = []
    for junction in junctions:
        first = int(np.searchsorted(spans[:, 1], junction.start + LEAST_OVERLAP))
        last = int(np.searchsorted(spans[:, 0], junction.end - LEAST_OVERLAP))
        log_odds = JUNCTION_LOG_ODDS + PER_FRAGMENT * (junction.fragments - MIN_FRAGMENTS)
        if first < last:
            sign = 1 if junction.type == "gain" else -1
            found.append((Known(first, last, sign, min(log_odds, MOST_JUNCTION_LOG_ODDS)), junction))
    return found


def _with_junction(event: Candidate, junctions: Sequence[tuple[Known, Junction]]) -> Candidate:
    """A target that holds a breakpoint may have too little of the event for its depth to show it."""
    fitting = [
        junction
        for known, junction in junctions
        if (known.sign > 0) == (event.ratio > 1)
        and event.first.low - 1 <= known.first <= min(event.first.high + 1, event.end - 1)
        and max(event.last.low - 1, event.start + 1) <= known.last <= event.last.high + 1
    ]
    return replace(event, junction=max(fitting, key=lambda junction: junction.fragments, default=None))


def _in_bins(event: Candidate, bins: np.ndarray, count: int) -> Candidate:
    """From callable targets to all the contig's bins. The intervals reach the next callable targets."""

    def after(boundary: int) -> int:
        return int(bins[boundary - 1]) + 1 if boundary else 0

    def before(boundary: int) -> int:
        return int(bins[boundary]) if boundary < bins.size else count

    first, last = event.first, event.last
    return replace(
        event,
        first=End(before(first.best), after(first.low), before(first.high)),
        last=End(after(last.best), after(last.low), before(last.high)),
    )
