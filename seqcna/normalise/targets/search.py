"""One library's candidates on targets: long levels first, then events of one target or more within them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from seqcna.model import Depth
from seqcna.normalise.targets.layout import Layout
from seqcna.normalise.targets.levels import BLOCK, find_levels
from seqcna.normalise.targets.pool import TargetPool
from seqcna.stats.depth.ends import End
from seqcna.stats.depth.events import Candidate
from seqcna.stats.depth.junctions import MIN_FRAGMENTS, Junction
from seqcna.stats.depth.levels import MIN_BLOCKS
from seqcna.stats.depth.noise import Noise, fit_noise
from seqcna.stats.depth.scan import MIN_LEVEL
from seqcna.stats.depth.search import Findings
from seqcna.stats.targets import prior
from seqcna.stats.targets.scan import Contig, Known, find_events
from seqcna.stats.targets.scatter import MOST_SQUARE
from seqcna.stats.targets.signal import TargetSignal

# Of an event at a junction before its depth is seen: with two fragments, for each further one, and at most.
JUNCTION_LOG_ODDS, PER_FRAGMENT, MOST_JUNCTION_LOG_ODDS = -3, 1.5, 5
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

    def findings(self, depths: Sequence[Depth]) -> tuple[list[Findings], Noise]:
        levels = find_levels(depths)
        found = [Findings(depth, own, []) for depth, own in zip(depths, levels, strict=True)]
        noise = fit_noise((each.flat() for each in found), 2 * MIN_BLOCKS * BLOCK, "median")
        log_rate = self.log_rate()
        parts = zip(found, self.layout.parts(), strict=True)
        return [
            replace(each, small=list(self._small(each, rows, noise, log_rate))) for each, (_, rows) in parts
        ], noise

    def _targets(self, rows: slice) -> np.ndarray:
        return rows.start + np.flatnonzero((self.precision[rows] > 0) & self.layout.on_target[rows])

    def log_rate(self) -> float:
        spans = [self.layout.spans[self._targets(rows)] for _, rows in self.layout.parts()]
        targets = sum(map(len, spans))
        return math.log(
            self.pool.event_rate(targets)
            * targets
            / sum(prior.entry_weights(own).sum() for own in spans if len(own))
        )

    def _small(self, found: Findings, rows: slice, noise: Noise, log_rate: float) -> Iterator[Candidate]:
        around = np.ones(len(found.depth), np.float32)
        for level in found.levels:
            around[level.start : level.end] = level.ratio
        bins = self._targets(rows)
        if not (bins := bins[around[bins - rows.start] >= MIN_LEVEL]).size:
            return
        signal, spans = self.signal.at(bins), self.layout.spans[bins]
        signal = signal._replace(expected=signal.expected * around[bins - rows.start])
        junctions = _at_targets(self.junctions(found.depth.region.chrom), spans)
        known = [*self._known_sites(bins), *(known for known, _ in junctions)]
        contig = Contig(
            signal,
            spans,
            self.normal_copies[bins],
            log_rate,
            lambda first, last: self._shared(bins[first:last], noise),
        )
        for event in find_events(contig, known):
            yield _in_bins(_with_junction(event, junctions), bins - rows.start, len(found.depth))

    def _known_sites(self, bins: np.ndarray) -> Iterator[Known]:
        table, people = self.pool.site_table, len(self.pool.members)
        table = table[(table[:, 1] > bins[0]) & (table[:, 0] <= bins[-1])]
        for (first, last), carriers in zip(
            np.searchsorted(bins, table[:, :2]).tolist(), table[:, 2:].tolist(), strict=True
        ):
            for sign, count in zip((-1, 1), carriers, strict=True):
                if count and first < last:
                    yield Known(first, last, sign, prior.site_log_odds(count, people))

    def _shared(self, bins: np.ndarray, noise: Noise) -> float:
        """The variance that targets have in common: by the library's waves, or by the normals there."""
        if bins.size == 1:
            return 0.0
        usual, precision = float(noise.at(bins.size)), self.precision[bins]
        if not self.pool.has_scores:
            return usual
        total, scores = float(precision.sum()), self.pool.scores_at(bins)
        sums = np.nan_to_num(scores) @ np.sqrt(precision / self.factors[bins] / total)
        weights = self.likeness[self.pool.members] * np.isfinite(scores).mean(axis=1)
        weight, plain = self.pool.tails.prior_normals, 1 + usual * total
        inflation = (weight * plain + weights @ np.minimum(sums**2, MOST_SQUARE * plain)) / (
            weight + weights.sum()
        )
        return max(usual, float(inflation - 1) / total)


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
