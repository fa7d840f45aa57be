"""Streaks of homozygous deletion (HD), of Mendelian errors (MI1) and of outlying BAF (PODcr)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from seqcna.detectors.pod.published.arms import Arm
from seqcna.detectors.pod.published.baselines import CRYPTIC_SDS, MarkerEvidence
from seqcna.detectors.pod.published.regions import AbnormalRegion
from seqcna.detectors.pod.published.significance import smallest_streak, streak_chance, two_tailed

ORIGIN_LEVEL = 0.05


def chance_rate(hits: np.ndarray) -> float:
    """Estimate the rate of chance hits from the lone ones; those next to another are taken to be real."""
    padded = np.pad(hits, 1)
    free = ~padded[:-2] & ~padded[2:]
    return min(float((np.count_nonzero(hits & free) + 1) / (np.count_nonzero(free) + 2)), 0.5)


def _streaks(
    route: str, labels: np.ndarray, trials: np.ndarray, normal: np.ndarray, arms: Sequence[Arm], alpha: float
) -> Iterator[AbnormalRegion]:
    """Significant runs of one label other than 0, among the markers that are trials."""
    rate = chance_rate(labels.compress(trials & normal) != 0)
    count = int(np.count_nonzero(trials))
    smallest = smallest_streak(count, rate, alpha)
    for _, arm, _ in arms:
        rows = arm.start + np.flatnonzero(trials[arm])
        own = labels.take(rows)
        edges = np.flatnonzero(np.append(0, own) != np.append(own, 0))
        long = (np.diff(edges) >= smallest) & (own[edges[:-1]] != 0)
        for start, stop in zip(edges[:-1][long].tolist(), edges[1:][long].tolist(), strict=True):
            yield AbnormalRegion.around(
                rows[start:stop], route, int(own[start]), streak_chance(stop - start, count, rate)
            )


def deletion_streaks(
    evidence: MarkerEvidence, normal: np.ndarray, arms: Sequence[Arm], alpha: float
) -> list[AbnormalRegion]:
    found = _streaks("HD", evidence.absent, np.isfinite(evidence.log2), normal, arms, alpha)
    return [replace(region, sign=0) for region in found]


def error_streaks(
    evidence: MarkerEvidence, normal: np.ndarray, arms: Sequence[Arm], alpha: float
) -> list[AbnormalRegion]:
    """Find streaks of Mendelian errors. A homozygote that fits the parents neither extends nor ends one."""
    return list(
        _streaks("MI1", evidence.errors, evidence.mixed | (evidence.errors != 0), normal, arms, alpha)
    )


def cryptic_streaks(
    evidence: MarkerEvidence, normal: np.ndarray, arms: Sequence[Arm], alpha: float
) -> list[AbnormalRegion]:
    """Find streaks of outliers. Those that all lie on one side are a fault of the BAF, and are dropped."""
    found = list(
        _streaks("PODcr", np.abs(evidence.deviation) > CRYPTIC_SDS, evidence.mixed, normal, arms, alpha)
    )
    kept = []
    for region in found:
        above = evidence.deviation[region.support] > 0
        if two_tailed(int(above.sum()), above.size) >= alpha / len(found):
            votes = evidence.subject.b_side[region.support] * np.where(above, 1, -1)
            clear = two_tailed(int(np.sum(votes > 0)), int(np.count_nonzero(votes))) < ORIGIN_LEVEL
            kept.append(replace(region, sign=int(np.sign(votes.sum())) if clear else 0))
    return kept
