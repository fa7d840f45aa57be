"""Junction reads confirm weak candidates and set ends. Depth must agree with each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from seqcna.model import Depth
from seqcna.stats.depth.ends import End, bin_scores
from seqcna.stats.depth.events import Candidate, ratio_error
from seqcna.stats.depth.junctions import Junction
from seqcna.stats.depth.noise import Noise
from seqcna.stats.depth.prior import Prior
from seqcna.stats.depth.scan import CANDIDATE_Z, HOLDER_LOG_ODDS, weighed
from seqcna.stats.depth.search import Findings

MAX_COST = 10  # log likelihood that a junction's ends may cost: that of 4.5 SDs
MIN_WIDTH = 3  # bins; in fewer, depth cannot agree or disagree
MIN_SEEN = 0.5  # of the usual fragments between its ends; with fewer, the junction must speak for itself
MAX_ALONE = 1_000_000  # bases; a longer event stands out from waves by itself, or they would confirm it
MIN_OVERLAP = 0.2  # of the longer; a candidate may be a fragment of the junction's event
SAME_LEVEL = 0.9  # of a level; one that a junction cuts shorter was diluted by its surroundings
UnseenLoss = Callable[[Junction], tuple[float, float] | None]


def junction_log_odds(fragments: int) -> float:
    """That a cluster marks a change in copies. Insertions and processed pseudogenes look alike."""
    return math.log(10) * min(fragments - 3, 1)


def confirmed(
    findings: Findings,
    junctions: Iterable[Junction],
    noise: Noise,
    fragment_length: int,
    unseen_loss: UnseenLoss | None = None,
) -> Findings:
    """`unseen_loss` gives the ratio and log odds of a loss whose bins are mostly masked."""
    flat, prior = findings.flat(), findings.prior
    depth, blur = findings.depth, math.ceil(fragment_length / 2 / findings.depth.bins.size)
    levels, small = list(findings.levels), list(findings.small)
    spans = np.array([event.span for event in levels + small], np.int64).reshape(-1, 2)
    rest = flat.without([event.span for event in small if event.log_odds > 0])
    inside = (each for each in junctions if depth.region.start <= each.start and each.end <= depth.region.end)
    added: list[Candidate] = []
    for junction in sorted(inside, key=lambda each: -each.fragments):
        start, end = depth.bins.boundary(junction.start), depth.bins.boundary(junction.end)
        if end - start < MIN_WIDTH:
            continue
        unseen = None
        if (
            unseen_loss
            and junction.type == "loss"
            and depth.sums(start, end)[1] < MIN_SEEN * noise.depth * (end - start)
        ):
            unseen = _unseen(junction, depth, unseen_loss)
        shared = np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], start)
        similar = np.flatnonzero(shared >= MIN_OVERLAP * np.maximum(spans[:, 1] - spans[:, 0], end - start))
        for index in similar[np.argsort(-shared[similar], kind="stable")].tolist():
            events, place = (levels, index) if index < len(levels) else (small, index - len(levels))
            event, against = events[place], depth if events is levels else flat
            if _fits(event, junction, against, blur, noise):
                if event.junction is None:
                    if events is levels:
                        keep_level = shared[index] >= SAME_LEVEL * (event.end - event.start)
                    else:
                        keep_level = any(_is_step(each, event, start, end) for each in small)
                    fresh = unseen or _judged(junction, against, event.background, blur, noise, prior)
                    events[place] = _adopted(event, fresh, keep_level)
                break
        else:
            alone = unseen
            # A haplotype with the junction may lie under a greater change of the other way.
            is_free = 2 * rest.sums(start, end)[1] > flat.sums(start, end)[1]
            if alone is None and is_free and junction.end - junction.start <= MAX_ALONE:
                alone = _judged(junction, rest, 1.0, blur, noise, prior)
            if alone and not any(each.start < end and start < each.end for each in added):
                added.append(alone)
    return replace(findings, levels=levels, small=_within_holders(small + added, flat, noise, prior))


def _is_step(other: Candidate, event: Candidate, start: int, end: int) -> bool:
    """Whether `other` is a level of its own, in the event or between the ends that a junction gives it."""
    if other is event or other.log_odds <= 0:
        return False
    differs = abs(other.ratio - event.ratio) > CANDIDATE_Z * math.hypot(other.error, event.error)
    return event.holds(other) or (differs and start < (other.start + other.end) / 2 < end)


def _within_holders(events: list[Candidate], flat: Depth, noise: Noise, prior: Prior) -> list[Candidate]:
    """A junction may stretch an event over other candidates, which must then stand out from its level."""
    holders = [each for each in events if each.junction and each.log_odds > HOLDER_LOG_ODDS]
    holders.sort(key=lambda each: each.end - each.start)
    starts, ends = np.array([each.span for each in holders]).reshape(-1, 2).T
    judged = []
    for event in events:
        middle, length = (event.start + event.end) / 2, event.end - event.start
        around = np.flatnonzero((starts < middle) & (middle < ends) & (ends - starts > length))
        if around.size and event.junction is None and event.background == 1:
            event = weighed(
                event, flat.sums(*event.span)[1], holders[around[0]].ratio, noise, prior, flat.bins.size
            )
        judged.append(event)
    return judged


def _fits(event: Candidate, junction: Junction, depth: Depth, blur: int, noise: Noise) -> bool:
    """Whether the junction explains the depth about as well. Near its ends, fragments say little."""
    if (event.ratio > event.background) != (junction.type == "gain"):
        return False
    cost = 0.0
    for own, position, outward in ((event.start, junction.start, -1), (event.end, junction.end, 1)):
        boundary = depth.bins.boundary(position)
        nearest = min(max(own, boundary - blur - 1), boundary + blur + 1)
        scores = bin_scores(depth, min(own, nearest), max(own, nearest), event.ratio, event.background)
        cost -= outward * np.sign(nearest - own) * scores.sum() / noise.inflation(max(scores.size, 1))
    return bool(cost <= MAX_COST)


def _adopted(event: Candidate, fresh: Candidate | None, keep_level: bool) -> Candidate:
    """With the junction's ends. `keep_level` is for an event whose ratio leaves out others inside it."""
    if fresh is None:
        return event
    log_odds = max(fresh.log_odds, event.log_odds)
    if keep_level:
        return replace(event, first=fresh.first, last=fresh.last, junction=fresh.junction, log_odds=log_odds)
    return replace(fresh, log_odds=log_odds)


def _judged(
    junction: Junction, depth: Depth, background: float, blur: int, noise: Noise, prior: Prior
) -> Candidate | None:
    """The event between a junction's ends, if the depth there agrees."""
    start, end = depth.bins.boundary(junction.start), depth.bins.boundary(junction.end)
    # Pairs across a duplication's junction are not counted, so the extra copy lacks its ends.
    trim = min(blur, (end - start) // 4) if junction.type == "gain" else 0
    observed, expected = depth.sums(start + trim, end - trim)
    width = int(np.count_nonzero(depth.expected[start + trim : end - trim]))
    sign = 1 if junction.type == "gain" else -1
    if not width or sign * (observed - expected * background) <= 0:
        return None
    variance = float(noise.at(width))
    evidence = prior.log_bayes_factor(observed, expected * background, variance)
    evidence += math.log(2)  # the sign is given
    if evidence < 0:
        return None
    ratio = observed / expected
    error, log_odds = ratio_error(ratio, expected, variance), evidence + junction_log_odds(junction.fragments)
    return Candidate(
        End.exactly(start), End.exactly(end), ratio, background, width, error, log_odds, junction
    )


def _unseen(junction: Junction, depth: Depth, unseen_loss: UnseenLoss) -> Candidate | None:
    if (loss := unseen_loss(junction)) is None:
        return None
    start, end = depth.bins.boundary(junction.start), depth.bins.boundary(junction.end)
    width = int(np.count_nonzero(depth.expected[start:end]))
    ends = End.exactly(start), End.exactly(end)
    return Candidate(
        *ends,
        loss[0],
        width=width,
        log_odds=loss[1] + junction_log_odds(junction.fragments),
        junction=junction,
    )
