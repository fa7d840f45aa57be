"""The losses that the markers of an array or a VCF would show."""

import math
from dataclasses import replace

import numpy as np

from seqcna.model import Alleles, Markers, Region
from seqcna.model.segments import MOSAIC_FRACTION
from seqcna.stats import germline
from seqcna.stats.chain import MarkerStretch, step_lengths, stretches
from seqcna.stats.emissions import Emissions, State
from seqcna.stats.power.limits import even_shares, shortest
from seqcna.support.numeric import prefix_sums

NOISE_POINTS = {0.0: 2 / 3, -math.sqrt(3): 1 / 6, math.sqrt(3): 1 / 6}  # Gauss and Hermite's, in SDs
BLOCKS, BLOCK_MARKERS, BLOCK_PLACES = 20, 2000, 100  # that stand for the genome
_RULES = germline.HmmParameters()
_NEEDED = math.log(10 ** (_RULES.min_quality / 10) - 1)


class MarkerGauge:
    """By the odds that `germline.decode` gives to the loss of one copy in a `share` of the cells."""

    def __init__(self, emissions: Emissions, stretch: MarkerStretch, share: float = 1.0) -> None:
        alleles, normal = emissions.alleles, stretch.normal_copies[0]
        self.region = Region(stretch.chrom, *alleles.markers.span(stretch.rows))
        self._positions = alleles.markers.positions[stretch.rows].astype(float)
        self._measured = prefix_sums(np.isfinite(alleles.log2[stretch.rows]))
        prevalence, length, self._least = _RULES.prevalence, _RULES.event_length, _RULES.min_markers
        if share < MOSAIC_FRACTION:
            prevalence, length = germline.MOSAIC_PREVALENCE, germline.MOSAIC_LENGTH
            self._least = germline.MOSAIC_MARKERS
        steps = step_lengths(self._positions)
        self._edges = np.log(steps / (steps + length))
        rivals = {State(normal - 1, 1): 1.0} | (
            {germline.HOMOZYGOUS: germline.ROH_PREVALENCE} if normal == 2 else {}
        )
        lost = State(*sorted((1 - share, normal - 1)))
        logs = _expected_logs(emissions, stretch, [lost, *rivals])
        self._rivals = [
            (prefix_sums(logs[0] - own), math.log(prevalence / chance))
            for own, chance in zip(logs[1:], rivals.values(), strict=True)
        ]

    def finds(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        first, last = self._positions.searchsorted(starts), self._positions.searchsorted(ends)
        odds = np.min([sums[last] - sums[first] + prior for sums, prior in self._rivals], axis=0)
        is_likely = odds + self._edges[first] + self._edges[last] >= _NEEDED
        return is_likely & (self._measured[last] - self._measured[first] >= self._least)


def _expected_logs(emissions: Emissions, stretch: MarkerStretch, states: list[State]) -> np.ndarray:
    """The mean log likelihoods of the states, by marker, if the first is true."""
    alleles, lost = _part(emissions.alleles, stretch), states[0]
    minor = lost.minor / lost.copies if lost.copies else 0.5
    is_moved = (alleles.genotype == 1) | (lost.copies == 0)
    baf = np.where(is_moved, np.where(alleles.baf > 0.5, 1 - minor, minor), alleles.baf)
    mean = alleles.expected_log2(lost.copies) + 0 * alleles.log2  # a missing value stays so
    sd = np.sqrt(alleles.log2_sd**2 * 2 / max(lost.copies, 1) + alleles.wave_sd**2)
    logs = np.zeros((len(states), baf.size))
    for point, weight in NOISE_POINTS.items():
        planted = replace(alleles, baf=baf, log2=mean + point * sd)
        logs += weight * np.log(replace(emissions, alleles=planted).likelihoods(slice(0, baf.size), states))
    return logs


def _part(alleles: Alleles, stretch: MarkerStretch) -> Alleles:
    def cut(whole: Alleles | Markers) -> dict[str, np.ndarray]:
        columns = (
            name for name in whole.__dataclass_fields__ if isinstance(getattr(whole, name), np.ndarray)
        )
        return {name: getattr(whole, name)[stretch.rows] for name in columns}

    rows = {stretch.chrom: slice(0, stretch.rows.stop - stretch.rows.start)}
    markers = replace(alleles.markers, rows=rows, **cut(alleles.markers))  # type: ignore[arg-type]
    return replace(alleles, markers=markers, **cut(alleles))  # type: ignore[arg-type]


def detection_limit(emissions: Emissions) -> int | None:
    """The length in bases at which half of all one-copy losses are called, on any autosomes."""
    everywhere, genome = list(stretches(emissions.alleles)), emissions.alleles.markers.genome
    blocks = [
        each._replace(rows=slice(first, min(first + BLOCK_MARKERS, each.rows.stop)))
        for each in [each for each in everywhere if genome.role(each.chrom) == "autosome"] or everywhere
        for first in range(each.rows.start, each.rows.stop, BLOCK_MARKERS)
    ]
    blocks = blocks[:: len(blocks) // BLOCKS + 1]
    gauges = [MarkerGauge(emissions, block) for block in blocks]
    if not gauges:
        return None
    weights = [block.rows.stop - block.rows.start for block in blocks]

    def is_enough(lengths: np.ndarray) -> np.ndarray:
        shares = []
        for gauge in gauges:
            _, start, end = gauge.region
            firsts = start + (end - start - lengths[0]) * even_shares(BLOCK_PLACES)
            shares.append(gauge.finds(firsts, firsts + lengths[0]).mean())
        return np.array([np.average(shares, weights=weights) >= 0.5])

    longest = np.array([max(gauge.region.end - gauge.region.start for gauge in gauges)])
    return int(shortest(is_enough, longest)[0]) if is_enough(longest)[0] else None
