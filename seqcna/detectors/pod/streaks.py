"""Events in most or all cells, which leave no heterozygotes to score or are too short for the scan.

Mendelian errors, empty markers and log2 are weighed together, against the mosaic events already found.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcna.detectors.pod.gametes import Gametes
from seqcna.detectors.pod.search import PodSearch
from seqcna.model import Alleles
from seqcna.stats.allele_levels import RAREST_ALLELE
from seqcna.stats.chain import state_runs, step_lengths, viterbi
from seqcna.stats.log2_states import likeliest_runs, log2_likelihoods
from seqcna.stats.mosaic.bands import HaplotypeBands
from seqcna.stats.mosaic.search import COMPLETE_ERROR, Imbalance

EXCLUDED = RAREST_ALLELE / 2  # an allele that is less likely in a gamete is a Mendelian error
ORIGIN = math.log(50)  # log likelihood ratio of one parent against the other
LEAST_MARKERS = 3
WHOLE_LOSS = 0.48  # the shift that noise leaves of a loss in all cells
DISOMY_MARKERS, DISOMY_SHARE = 10, 0.01  # markers that rule out biparental, balanced inheritance
SHIFTS = [0.0, 0.5, -0.5, 1 / 6, -1 / 6, 0.44, -0.44, 0.35, -0.35]
# The rows of the table of likelihoods. Those of SHIFTS come first. In each pair of rows, the first has the
# first haplotype in excess.
BALANCED, ONE_HAPLOTYPE, EXTRA_COPY, SPLIT = 0, (1, 2), (3, 4), (5, 6, 7, 8)
AUTOZYGOUS, FLAT, FIRST_ONLY, SECOND_ONLY, USUAL, EMPTY, ONE, THREE = range(len(SHIFTS), len(SHIFTS) + 8)
FIRST_IN_EXCESS = (*(row for row, shift in enumerate(SHIFTS) if shift > 0), FIRST_ONLY)


class Streak(NamedTuple):
    """A state: its rows of BAF and log2 likelihoods, its share of the genome, and its length in bases."""

    kind: str
    baf: int
    log2: int
    prevalence: float
    length: float


_MOSAIC = [
    Streak("normal", BALANCED, USUAL, 1, 1),
    Streak("normal", AUTOZYGOUS, USUAL, 1e-2, 2e6),
    *(Streak("split", row, FLAT, 1e-6, 2e7) for row in SPLIT),
]
_GERMLINE = [
    Streak("empty", FLAT, EMPTY, 1e-6, 5e4),
    *(Streak("loss", row, ONE, 1e-6, 1e5) for row in ONE_HAPLOTYPE),
    *(Streak("gain", row, THREE, 1e-6, 1e5) for row in EXTRA_COPY),
    *(Streak("cnloh", row, USUAL, 1e-6, 2e7) for row in ONE_HAPLOTYPE),
    *(Streak("heterodisomy", row, USUAL, 1e-7, 2e7) for row in (FIRST_ONLY, SECOND_ONLY)),
]


def streaks(search: PodSearch, parents: tuple[Gametes, Gametes] | None) -> list[Imbalance]:
    """Find the streaks. Without `parents`, only those that split the band, as no relative's event can."""
    states = _MOSAIC + _GERMLINE if parents else _MOSAIC
    table = _likelihoods(search, parents)
    members = np.array([(state.baf, state.log2) for state in states])
    prevalence, length = np.array([(state.prevalence, state.length) for state in states]).T.copy()
    path = viterbi(table, members, step_lengths(search.positions), prevalence, length)
    events = []
    for first, last, index in state_runs(path):
        state = states[index]
        if state.kind == "normal" or last - first < LEAST_MARKERS:
            continue
        sums = np.log(table[:, first:last]).sum(1, dtype=float)
        evidence = max(sums[state.baf] + sums[state.log2] - sums[BALANCED] - sums[USUAL], 0)
        rough = Imbalance(first, last, 0, COMPLETE_ERROR, evidence)
        if event := _event(search.bands.at(slice(first, last)), state, rough, sums):
            events.append(event)
    return events


def _event(bands: HaplotypeBands, state: Streak, event: Imbalance, sums: np.ndarray) -> Imbalance | None:
    """Fit a streak's shift and settle its kind. Give None unless BAF tells whose event it is."""
    if state.kind == "empty":
        return event._replace(kind="empty")
    sign = 1 if state.baf in FIRST_IN_EXCESS else -1
    if sums[state.baf] - sums[state.baf + sign] < ORIGIN:
        return None
    if state.kind == "gain":
        shift, error = bands.fit()
        return event._replace(shift=shift, error=error) if shift * sign > 0.08 else None
    edge = bands.distance < 3 * np.sqrt(bands.pure)
    errors = edge & ((bands.second if sign > 0 else bands.first) < EXCLUDED)
    telling = np.count_nonzero(bands.present * (~edge if state.kind == "split" else errors))
    if state.kind == "loss":
        shift, error = bands.fit()
        mosaic = 0 < shift * sign < WHOLE_LOSS - 3 * error
        event = event._replace(
            shift=shift if mosaic else sign / 2, error=error, kind="" if mosaic else "loss"
        )
        return event if telling else None
    if telling < max(DISOMY_MARKERS, DISOMY_SHARE * bands.present.sum()):
        return None
    if state.kind == "heterodisomy":
        return event._replace(shift=sign / 2, kind=state.kind)
    shift, error = bands.fit()
    return event._replace(shift=shift, error=error)


def _likelihoods(search: PodSearch, parents: tuple[Gametes, Gametes] | None) -> np.ndarray:
    bands, alleles = search.bands, search.alleles
    table = np.ones((THREE + 1, search.free.size), np.float32)
    table[: len(SHIFTS)] = bands.likelihoods(SHIFTS)
    pure = bands.band(0)
    # Haplotypes that are alike by descent look like either parent's disomy, but give no Mendelian errors.
    least, most = np.minimum(bands.first, bands.second), np.maximum(bands.first, bands.second)
    table[AUTOZYGOUS] = bands.finished(pure * np.where(least < EXCLUDED, least, most))
    if parents:
        balanced = bands.band(0.5)
        for row, near, parent in zip(
            (FIRST_ONLY, SECOND_ONLY), (bands.first, bands.second), parents, strict=True
        ):
            table[row] = bands.finished(pure * (near - parent.mixed / 2) + balanced * parent.mixed)
    table[USUAL:] = log2_likelihoods(alleles, search.stretch.rows, [2, 0, 1, 3])
    for event in reversed(search.events):
        inside, rows = slice(event.first, event.last), search.rows(event)
        # The event is the norm here, and no other state may win by fitting its BAF a little better.
        own = bands.at(inside).likelihoods([event.shift])[0]
        table[BALANCED, inside] = table[1 : len(SHIFTS), inside].max(0) if event.note else own
        table[SPLIT[0] : len(SHIFTS), inside] = np.minimum(table[SPLIT[0] : len(SHIFTS), inside], own)
        if math.isfinite(level := alleles.mean_log2(rows)[0]):
            table[USUAL, inside] = log2_likelihoods(alleles, rows, [alleles.copies(level)])[0]
    # Rows of log2 are ratios to the usual level, so that FLAT serves for both signals.
    table[USUAL:] /= table[USUAL].copy()
    return table


def empty_runs(alleles: Alleles, rows: slice) -> list[Imbalance]:
    """Find the deletions where one copy is normal."""
    empty = _GERMLINE[0]
    table = log2_likelihoods(alleles, rows, [1, 0])
    runs = likeliest_runs(table, alleles.markers.positions[rows], empty.prevalence, empty.length)
    gains = np.log(table[1] / table[0])
    return [
        Imbalance(first, last, 0, 0, max(gains[first:last].sum(), 0), kind="empty")
        for first, last, state in runs
        if state and last - first >= LEAST_MARKERS
    ]
