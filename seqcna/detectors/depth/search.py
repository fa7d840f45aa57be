"""The order of the search: levels, a first scan, waves, and the final scan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from seqcna.detectors.depth.events import Event, log_enrichment
from seqcna.detectors.depth.levels import MIN_BLOCKS, find_levels
from seqcna.detectors.depth.noise import Noise, fit_noise
from seqcna.detectors.depth.scan import MIN_LEVEL, SHOULDER, find_events
from seqcna.detectors.depth.waves import fit_waves, per_bin, unflattened
from seqcna.model import Depth
from seqcna.support.threads import ordered_map

MAX_WAVE_BASES = 1_000_000  # wider windows differ through a tumour's own events
BLOCK_BINS, MAX_BLOCK_BASES = 100, 300_000


@dataclass(frozen=True, eq=False)
class Findings:
    """Along one stretch. `flat` expects the levels and waves too, and `small` events are relative to it."""

    depth: Depth
    flat: Depth
    levels: list[Event]
    small: list[Event]

    def background(self, start: int, end: int) -> float:
        """The level that holds the middle of a span."""
        middle = (start + end) // 2
        return next((level.ratio for level in self.levels[::-1] if level.start <= middle < level.end), 1.0)


def _block(depths: Sequence[Depth]) -> int:
    return min(BLOCK_BINS, max(MAX_BLOCK_BASES // depths[0].bin_size, 1))


def _max_width(depths: Sequence[Depth]) -> int:
    return 2 * MIN_BLOCKS * _block(depths)


def _flattened(depth: Depth, levels: list[Event]) -> Depth:
    ratios = np.ones(len(depth), np.float32)
    for level in levels:
        ratios[level.start : level.end] = level.ratio if level.ratio >= MIN_LEVEL else 0
    # The bins at a step belong to neither level.
    unsure = [(min(each.first.low, each.start - 1), each.first.high + 1) for each in levels if each.start]
    unsure += [(each.last.low - 1, each.last.high + 1) for each in levels if each.end < len(depth)]
    return depth.at_level(ratios).without([(start, end) for start, end in unsure if end - start < 50])


def first_look(depths: Sequence[Depth], threads: int) -> tuple[list[Findings], Noise]:
    """Levels and candidates against the baseline as it is, waves and all."""
    block, max_width = _block(depths), _max_width(depths)
    contrast = fit_noise(depths, max(MAX_WAVE_BASES // depths[0].bin_size, 4 * block), "contrast").envelope()
    levels = list(ordered_map(lambda depth: find_levels(depth, contrast, block), depths, threads))
    flats = [_flattened(*pair) for pair in zip(depths, levels, strict=True)]
    noise = fit_noise(flats, max_width, "median")
    small = ordered_map(lambda flat: find_events(flat, noise, max_width), flats, threads)
    return [Findings(*row) for row in zip(depths, flats, levels, small, strict=True)], noise


def search(depths: Sequence[Depth], threads: int) -> tuple[list[Findings], Noise]:
    """Findings for each stretch, and the noise that the small events were judged by."""
    findings, raw = first_look(depths, threads)
    max_width = _max_width(depths)

    def quiet(min_log_odds: float) -> Iterator[Depth]:
        for found in findings:
            events = (event for event in found.small if event.log_odds > min_log_odds)
            yield found.flat.without([(event.start - SHOULDER, event.end + SHOULDER) for event in events])

    waves, kept = fit_waves(quiet(-np.inf), raw)
    for found, wave in zip(findings, waves, strict=True):
        found.flat.expected[:] *= per_bin(wave, raw, len(found.flat))
    noise = unflattened(fit_noise(quiet(-2), max_width, "mean"), raw, kept)
    small = list(ordered_map(lambda found: find_events(found.flat, noise, max_width), findings, threads))
    bases = sum(int(np.count_nonzero(depth.expected)) * depth.bin_size for depth in depths)
    gain = log_enrichment(chain.from_iterable(small), bases)
    return [
        replace(found, small=[replace(event, log_odds=event.log_odds + gain) for event in events])
        for found, events in zip(findings, small, strict=True)
    ], noise
