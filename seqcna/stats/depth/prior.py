"""How often events occur, how long they are, and at what level; and from that, a candidate's odds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from seqcna.stats.depth.ends import MIN_RATIO
from seqcna.stats.depth.events import Candidate
from seqcna.stats.depth.noise import Noise, log_likelihood_ratio

EVENTS_PER_BASE = 1 / 3e6  # a person has on the order of a thousand CNVs of a kilobase or more
TYPICAL_LENGTH = 2000  # bases; lengths fall as (length + this)^-1.5, so half are under 6 kb. Assumed
RARE_LENGTH = 5_000_000  # bases: what a karyotype shows
PRIOR_EVENTS = 2  # the weight of each assumption against a sample's own sure events
MAX_ENRICHMENT = 15  # either way, so that neither false events nor missed ones can feed on themselves
SURE_LOG_ODDS = 3  # a probability of 0.95
KINDS = 5  # both copies lost, one lost, one gained, more gained, and mosaic


@cache
def _levels() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ratios, the kind of each, and its share of that kind."""
    more = np.r_[np.arange(2, 5, 0.5), np.geomspace(5, 1000, 40)]
    mosaic = np.r_[np.linspace(0.05, 0.85, 17), np.linspace(1.15, 1.95, 17)]
    one_copy = np.where(np.abs(mosaic - 1) < 0.5, 3.0, 1.0)  # in some of the cells
    ratios = [[MIN_RATIO], [0.5], [1.5], more, mosaic]
    shares = [np.ones(1), np.ones(1), np.ones(1), (more - 1) ** -2.0, one_copy]
    kinds = np.repeat(np.arange(KINDS), list(map(len, ratios)))
    return np.concatenate(ratios), kinds, np.concatenate([own / own.sum() for own in shares])


@dataclass(frozen=True)
class Prior:
    """`shares` are those of the KINDS: even, until a sample's own events say otherwise."""

    shares: tuple[float, ...] = (1 / KINDS,) * KINDS

    @classmethod
    def of(cls, candidates: Iterable[Candidate]) -> "Prior":
        """Fitted by EM to the sure candidates."""
        sure = np.array(
            [
                (each.ratio, each.error)
                for each in candidates
                if each.log_odds > SURE_LOG_ODDS and each.background == 1
            ]
        ).reshape(-1, 2)
        ratios, kinds, within = _levels()
        sd = sure[:, 1:] + 0.03 * ratios  # loose ends and misplaced reads, and the steps between the ratios
        fits = np.exp(-0.5 * ((sure[:, :1] - ratios) / sd) ** 2) / sd * within
        by_kind = fits @ (kinds[:, None] == np.arange(KINDS)) + 1e-12
        shares = np.array(cls().shares)
        for _ in range(20):
            weighted = by_kind * shares
            shares = (weighted / weighted.sum(axis=1, keepdims=True)).sum(axis=0) + PRIOR_EVENTS
            shares /= shares.sum()
        return cls(tuple(shares.tolist()))

    @cached_property
    def _log_shares(self) -> np.ndarray:
        _, kinds, within = _levels()
        return np.log(np.array(self.shares)[kinds] * within)

    def log_bayes_factor(self, observed: float, expected: float, variance: float) -> float:
        """For a change at any level between given ends, against none."""
        return float(
            np.logaddexp.reduce(
                self._log_shares + log_likelihood_ratio(observed, expected, variance, _levels()[0])
            )
        )


_EVEN = Prior()


def log_prior(bins: int, bin_size: int) -> float:
    """The chance that an event has one given pair of boundaries this far apart."""
    density = 0.5 * math.sqrt(TYPICAL_LENGTH) / (bins * bin_size + TYPICAL_LENGTH) ** 1.5
    return math.log(EVENTS_PER_BASE * bin_size * density * bin_size)


def log_enrichment(events: Sequence[Candidate], bases: int, noise: Noise, bin_size: int) -> float:
    """How much commoner or rarer than in the prior a sample's sure events are. Its odds change by as much.

    They are commoner if they outnumber all of the prior's events, and rarer if they fall short even of
    those that are long enough to be seen.
    """
    sure = sum(event.log_odds > SURE_LOG_ODDS for event in events) + PRIOR_EVENTS
    limit = detection_limit(noise, bin_size, 1 / (1 + math.exp(-SURE_LOG_ODDS))) or math.inf
    usual = bases * EVENTS_PER_BASE
    seen = usual * math.sqrt(TYPICAL_LENGTH / (limit + TYPICAL_LENGTH))
    enrichment = np.clip(1, sure / (usual + PRIOR_EVENTS), sure / (seen + PRIOR_EVENTS))
    return math.log(np.clip(enrichment, 1 / MAX_ENRICHMENT, MAX_ENRICHMENT))


def log_enrichment_of_levels(levels: Sequence[Candidate], bin_size: int) -> float:
    """The same for changes of many megabases: healthy people have none, and tumours many."""
    sure = sum(level.log_odds > SURE_LOG_ODDS and level.width * bin_size > RARE_LENGTH for level in levels)
    return math.log(min(1 + sure / PRIOR_EVENTS, MAX_ENRICHMENT))


def detection_limit(noise: Noise, bin_size: int, min_probability: float) -> int | None:
    """The length in bases at which half of all one-copy losses are called from depth alone."""
    needed = math.log(min_probability / (1 - min_probability))
    for width in np.unique(np.rint(np.geomspace(3, 3e5, 120)).astype(int)).tolist():
        if loss_log_odds(noise.depth * width, width, noise, bin_size) >= needed:
            return width * bin_size
    return None


def loss_log_odds(expected: float, width: int, noise: Noise, bin_size: int, ratio: float = 0.5) -> float:
    """Of a loss of `width` bins that has just `ratio` times the `expected` fragments."""
    evidence = _EVEN.log_bayes_factor(expected * ratio, expected, float(noise.at(width)))
    return evidence + log_prior(width, bin_size) + 2  # each end has about e likely places
