"""Places where other people vary. A site replaces the prior on an event's ends, so less depth will do."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from seqcna.stats.depth.confirm import MIN_WIDTH
from seqcna.stats.depth.ends import MIN_RATIO, End
from seqcna.stats.depth.events import Candidate, ratio_error
from seqcna.stats.depth.noise import Noise, log_likelihood_ratio
from seqcna.stats.depth.prior import PRIOR_EVENTS
from seqcna.stats.depth.scan import HOLDER_LOG_ODDS
from seqcna.stats.depth.search import Findings

RATIOS = np.array([[MIN_RATIO, 0.5], [1.5, 2.0]])  # of losses and of gains: one allele or both


def at_known_sites(
    findings: Findings, sites: Iterable[tuple[int, int, float, float]], noise: Noise
) -> Findings:
    """Each site is a start, an end, and the chances of a loss and of a gain."""
    flat = findings.flat()
    events, evidence, chances = [], [], []
    for start, end, *chance in sites:
        first, last = flat.bins.boundary(start), flat.bins.boundary(end)
        width = int(np.count_nonzero(flat.expected[first:last]))
        if width < MIN_WIDTH or not any(chance):
            continue
        observed, expected = flat.sums(first, last)
        ratio, variance = observed / expected, float(noise.at(width))
        left, right = (End(at, max(at - 1, 0), min(at + 1, len(flat))) for at in (first, last))
        events.append(
            Candidate(left, right, ratio, width=width, error=ratio_error(ratio, expected, variance))
        )
        by_ratio = log_likelihood_ratio(observed, expected, variance, RATIOS)
        evidence.append(np.logaddexp.reduce(by_ratio, axis=1) - math.log(2))
        chances.append(chance)
    if not events:
        return findings
    small = findings.small
    spans = np.array([event.span for event in small], np.int64).reshape(-1, 2)
    replaced, added = set(), []
    by_type = _log_odds(np.array(evidence), np.array(chances)).tolist()
    for event, (as_loss, as_gain) in zip(events, by_type, strict=True):
        log_odds = as_gain if event.ratio >= 1 else as_loss
        if log_odds <= 0:
            continue
        rivals = np.flatnonzero((spans[:, 0] < event.end) & (spans[:, 1] > event.start)).tolist()
        if not any(small[index].log_odds > HOLDER_LOG_ODDS for index in rivals):
            added.append(replace(event, log_odds=log_odds))
            replaced.update(rivals)
    return replace(
        findings, small=[event for index, event in enumerate(small) if index not in replaced] + added
    )


def _log_odds(evidence: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The odds before the evidence are lowered, by EM, as far as the sample shares less than the chances say.

    That happens when its ancestry differs from the normals', or their variants are mostly private.
    """
    prior_odds, scale = chances / (1 - chances), 1.0
    for _ in range(10):
        log_odds = evidence + np.log(scale * prior_odds + 1e-300)
        found = np.exp(-np.logaddexp(0, -log_odds))[chances > 0].sum()
        wanted = (prior_odds / (1 + scale * prior_odds)).sum()
        scale = min((found + PRIOR_EVENTS) / (wanted + PRIOR_EVENTS), 1)
    return np.where(chances > 0, log_odds, -np.inf)
