"""Noise is not the same everywhere: lower the odds of candidates in rough places."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seqcna.model import Depth, Region
from seqcna.stats.depth.events import Candidate
from seqcna.stats.depth.noise import Noise, z_score
from seqcna.support.numeric import prefix_sums, robust_sd

Doubt = Callable[[Region], float]  # the SD of long stretches at a place, relative to the usual one
NEIGHBOURS, LEAST_NEIGHBOURS = 30, 10  # windows on each side, for an SD to 9%; and in all, for one to 22%
CLIPPED_Z = 4  # so that a neighbouring event counts for little
CHANCE_SDS = 2  # by which the neighbours may scatter more than usual without meaning anything


def of_levels(
    levels: list[Candidate], depth: Depth, doubt: Doubt | None, contrast: Noise, overall: Noise, block: int
) -> list[Candidate]:
    """Where the normals' long stretches scatter more than they usually do, or the level itself is rough.

    Bias that is strong enough to move a long stretch also varies within it. A change in copies does not.
    """
    judged = []
    for level in levels:
        part = depth.part(*level.span)
        scale = max(_roughness(part, level.ratio, contrast, block), doubt(part.region) if doubt else 1)
        judged.append(_widened(level, depth, overall, scale))
    return judged


def _roughness(part: Depth, ratio: float, contrast: Noise, width: int) -> float:
    """The SD between neighbouring windows of a level, relative to the usual one."""
    windows = part.coarser(width)
    full = (windows.expected > contrast.depth * width / 2) & (windows.observed > 0)
    if np.count_nonzero(full) < LEAST_NEIGHBOURS:
        return 1.0
    steps, usual = np.diff(np.log(windows.observed[full] / windows.expected[full])), float(contrast.at(width))
    counting = float(np.median(1 / windows.expected[full])) / max(ratio, 0.05)
    return robust_sd(steps) / math.sqrt(2 * (counting + usual)) - CHANCE_SDS / math.sqrt(steps.size)


def by_neighbours(events: list[Candidate], flat: Depth, quiet: Depth, noise: Noise) -> list[Candidate]:
    """Where the sample's own windows of the same width do. `quiet` is `flat` without its likely events."""
    if not events:
        return events
    usable = np.flatnonzero(quiet.expected > 0)
    observed, expected = prefix_sums(quiet.observed[usable]), prefix_sums(quiet.expected[usable])
    judged = []
    for event in events:
        first, last = np.searchsorted(usable, event.span)
        steps = event.width * np.arange(NEIGHBOURS + 1)
        sides = (first - steps)[first >= steps][::-1], (last + steps)[last + steps <= usable.size]
        found, wanted = (
            np.concatenate([np.diff(sums[edges]) for edges in sides]) for sums in (observed, expected)
        )
        scale = 1.0
        if found.size >= LEAST_NEIGHBOURS:
            squares = (found - wanted) ** 2 / (wanted + float(noise.at(event.width)) * wanted**2)
            scatter = math.sqrt(np.minimum(squares, CLIPPED_Z**2).mean())
            scale = scatter - CHANCE_SDS / math.sqrt(2 * found.size)
        judged.append(_widened(event, flat, noise, scale))
    return judged


def _widened(event: Candidate, depth: Depth, noise: Noise, scale: float) -> Candidate:
    """The candidate as if its SD were `scale` times as large."""
    expected = depth.sums(*event.span)[1]
    if scale <= 1 or expected <= 0:
        return event
    counts, variance = (expected * event.ratio, expected * event.background), float(noise.at(event.width))
    loss = z_score(*counts, variance) ** 2 * (1 - scale**-2) / 2 - math.log(scale)
    return replace(event, log_odds=event.log_odds - max(loss, 0), error=event.error * scale)
