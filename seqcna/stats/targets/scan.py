"""Events of one target or more along a contig: a chain proposes them, and each is then weighed alone."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqcna.stats.chain import state_runs, viterbi
from seqcna.stats.depth.ends import MIN_RATIO, End
from seqcna.stats.depth.events import Candidate
from seqcna.stats.targets import prior
from seqcna.stats.targets.signal import TargetSignal
from seqcna.support.numeric import prefix_sums

PROPOSED_RATIOS = np.array([MIN_RATIO, 0.5, 0.72, 1.28, 1.5, 2, 3.5, 10])
PROPOSED_SHARES = np.array([0.1, 1, 0.1, 0.1, 1, 0.1, 0.02, 0.01])
PROPOSED_LENGTHS = np.array([1e4, 3e5])  # bases
SAME_RATIO = 1.45  # neighbouring runs that differ by less are one event; three copies and four do
END_REACH = 15  # targets by which an end may move


class Known(NamedTuple):
    """Targets at which an event has its own log odds beforehand. `sign` is -1 for a loss, 1 for a gain."""

    first: int
    last: int
    sign: int
    log_odds: float


@dataclass(frozen=True, eq=False)
class Contig:
    """The callable targets of one contig.

    log_rate: events in a person, over the sum of all targets' `prior.entry_weights`
    shared_variance: for targets from first to last, the variance of the error that they have in common
    """

    signal: TargetSignal
    spans: np.ndarray
    normal_copies: np.ndarray
    log_rate: float
    shared_variance: Callable[[int, int], float]


class Evidence(NamedTuple):
    """`log_fit` is the log likelihood ratio at `ratio`, as if the targets shared no error."""

    log_bayes_factor: float
    log_fit: float
    ratio: float
    error: float

    def candidate(self, first: End, last: End, log_prior: float) -> tuple[float, Candidate]:
        """With its rank among rivals: that which explains most of the targets comes first."""
        width, log_odds = last.best - first.best, self.log_bayes_factor + log_prior
        return self.log_fit + log_prior, Candidate(first, last, self.ratio, 1.0, width, self.error, log_odds)


def proposals(signal: TargetSignal, spans: np.ndarray, prevalence: float) -> list[tuple[int, int, float]]:
    """First target, last boundary and ratio of the runs that are not normal on the likeliest path."""
    likelihoods = np.exp(np.vstack([np.zeros(len(spans)), signal.log_ratios(PROPOSED_RATIOS).clip(-60, 60)]))
    rows = np.r_[0, np.tile(np.arange(PROPOSED_RATIOS.size) + 1, PROPOSED_LENGTHS.size)]
    lengths = np.r_[1, np.repeat(PROPOSED_LENGTHS, PROPOSED_RATIOS.size)]
    shares = np.r_[0, PROPOSED_SHARES][rows] * prevalence
    path = rows[viterbi(likelihoods, rows[:, None], prior.gaps(spans), shares, lengths)]
    found: list[tuple[int, int, float]] = []
    for first, last, row in state_runs(path):
        if not row:
            continue
        ratio = float(PROPOSED_RATIOS[row - 1])
        if found and found[-1][1] == first and are_alike(found[-1][2], ratio):
            before, _, earlier = found.pop()
            first, ratio = before, earlier if first - before > last - first else ratio
        found.append((first, last, ratio))
    return found


def are_alike(one: float, other: float) -> bool:
    return (one > 1) == (other > 1) and max(one, other) < SAME_RATIO * min(one, other)


def find_events(contig: Contig, known: Sequence[Known]) -> list[Candidate]:
    """Disjoint candidates, in order. Their ends count the contig's callable targets."""
    gaps, count = prior.gaps(contig.spans), len(contig.spans)
    proposed = proposals(contig.signal, contig.spans, prevalence=0.03)
    edges = [0, *(at for first, last, _ in proposed for at in (first, last)), count]
    events = [
        _located(contig, gaps, first, last, ratio, (edges[2 * index], edges[2 * index + 3]))
        for index, (first, last, ratio) in enumerate(proposed)
    ]
    return sorted(_likeliest([*events, *_at_known(contig, known)]), key=lambda event: event.start)


def _located(
    contig: Contig, gaps: np.ndarray, first: int, last: int, ratio: float, room: tuple[int, int]
) -> tuple[float, Candidate]:
    """Weigh every pair of ends near the proposed ones."""
    low, high = max(first - END_REACH, room[0]), min(last + END_REACH, room[1])
    ratio = weighed(contig, first, last, 1 if ratio > 1 else -1).ratio
    inflation = 1 + contig.shared_variance(first, last) * float(
        contig.signal.at(slice(first, last)).precision.mean()
    )
    sums = prefix_sums(contig.signal.at(slice(low, high)).log_ratios(np.array([ratio]))[0]) / inflation
    starts = np.arange(low, min(first + END_REACH, last - 1) + 1)[:, None]
    ends = np.arange(max(last - END_REACH, first + 1), high + 1)
    chances = prior.log_span_weights(contig.spans, gaps, starts, ends)
    scores = np.where(starts < ends, sums[ends - low] - sums[starts - low] + chances, -np.inf)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    weights = np.exp(scores - scores.max())
    left, right = _end(starts[:, 0], row, weights.sum(axis=1)), _end(ends, column, weights.sum(axis=0))
    log_prior = contig.log_rate + float(chances[row, column]) + math.log(weights.sum())
    return weighed(contig, left.best, right.best, 1 if ratio > 1 else -1).candidate(left, right, log_prior)


def _end(places: np.ndarray, best: np.intp, weights: np.ndarray) -> End:
    low, high = np.searchsorted(np.cumsum(weights), weights.sum() * np.array([0.025, 0.975]))
    return End(int(places[best]), int(places[min(low, best)]), int(places[max(high, best)]))


def weighed(contig: Contig, first: int, last: int, sign: int) -> Evidence:
    """For a loss (-1) or a gain (1) between these ends."""
    signal, shared = contig.signal.at(slice(first, last)), contig.shared_variance(first, last)
    logs = signal.log_ratios(prior.RATIOS).sum(axis=1, dtype=np.float64)
    likelihoods = np.exp(logs - logs.max())
    unchanged, changed = prior.ratio_chances(
        int(contig.normal_copies[(first + last) // 2]), sign, last - first, shared, signal.degrees
    )
    evidence = math.log(likelihoods @ changed + 1e-300) - math.log(likelihoods @ unchanged + 1e-300)
    ratio, total = float(prior.RATIOS[logs.argmax()]), float(signal.precision.sum())
    error = math.sqrt(max(ratio, ratio**2, 0.05) / total + shared * ratio**2)
    return Evidence(evidence, float(logs.max()), ratio, error)


def _at_known(contig: Contig, known: Iterable[Known]) -> Iterator[tuple[float, Candidate]]:
    for first, last, sign, log_odds in known:
        signal = contig.signal.at(slice(first, last))
        precision = signal.precision
        # A quick look spares most sites, at which the person has nothing.
        if sign * ((signal.observed / signal.expected - 1) @ precision) > 0.15 * precision.sum():
            ends = End.exactly(first), End.exactly(last)
            yield weighed(contig, first, last, sign).candidate(*ends, log_odds)


def _likeliest(events: Iterable[tuple[float, Candidate]]) -> list[Candidate]:
    kept: list[Candidate] = []
    for _, event in sorted(events, key=lambda each: -each[0]):
        if not any(event.start < other.end and other.start < event.end for other in kept):
            kept.append(event)
    return kept
