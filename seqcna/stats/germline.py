"""The chain of one person's copy states, after Wang et al. 2007, and the calls that its best path gives.

Besides whole copy numbers, the chain has long and rare states for changes in a part of the cells. They keep a
mosaic event in one piece, where it would otherwise break into many small germline calls.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seqcna.model import Alleles, Segment, UsageError
from seqcna.stats.allele_levels import baf_shift, explain_shift, heterozygous, lacks_both_copies, measured
from seqcna.stats.chain import (
    GAP,
    LONG_SIDE,
    MarkerStretch,
    StateRun,
    log_edges,
    split_at_gaps,
    state_runs,
    step_lengths,
    viterbi,
)
from seqcna.stats.emissions import Emissions, State
from seqcna.stats.quality import quality_of_odds

FLANK = 400  # markers beside a mosaic call in which its BAF shift must not go on
ROH_MARKERS, MOSAIC_MARKERS = 50, 30
ROH_PREVALENCE, ROH_LENGTH = 0.01, 1e6
MOSAIC_PREVALENCE, MOSAIC_LENGTH = 1e-7, 5e6
MOSAIC_Z, MOSAIC_SHIFT = 6.0, 0.03  # BAF must back a mosaic call, as log2 alone may be a wave
# Copies. Only log2 shows a loss of both, and real arrays have waves a third of a copy deep and 4 Mb long.
LEAST_BALANCED_LOSS, LEAST_SHORT_BALANCED_LOSS = 0.25, 0.7
HOMOZYGOUS_TAIL = 0.35  # a larger BAF shift may be that of noisy homozygotes
HOMOZYGOUS = State(0, 2)
# By normal copy number; each state's prevalence relative to that of a one-copy change.
WHOLE = {
    2: {State(0, 0): 0.05, State(0, 1): 1, State(1, 2): 1, State(1, 3): 0.01, State(2, 2): 0.01},
    1: {State(0, 0): 0.5, State(1, 1): 0.5, State(1, 2): 0.01},
}
MOSAIC = {
    2: (
        *(State(1 - share, 1) for share in (0.15, 0.3, 0.5, 0.75)),
        *(State(1 - share, 1 + share) for share in (0.15, 0.4, 0.7)),
        *(State(1, 1 + share) for share in (0.2, 0.5)),
        *(State(1 - share, 1 - share) for share in (0.25, 0.5, 0.7)),
    ),
    1: (State(0, 0.3), State(0, 0.65), State(0, 1.4)),
}


@dataclass(frozen=True)
class HmmParameters:
    """`prevalence`: prior share of markers in a loss, and in a gain. `event_length`: their mean bases."""

    prevalence: float = 4e-4
    event_length: float = 50_000
    min_markers: int = 3
    min_quality: float = 10.0
    min_roh_length: int = 5_000_000

    def __post_init__(self) -> None:
        if not 0 < self.prevalence <= 0.1:
            raise UsageError("prevalence must be above 0 and at most 0.1")
        if not (self.event_length > 0 and self.min_markers >= 1 and self.min_roh_length >= 1):
            raise UsageError("event_length, min_markers and min_roh_length must be positive")


class StatePrior(NamedTuple):
    state: State
    kind: str
    prevalence: float
    length: float


class Decoded(NamedTuple):
    """A person's calls on a stretch, and the homozygous or mosaic runs there."""

    calls: list[Segment]
    background: list[tuple[StateRun, State]]


def _priors(normal: int, parameters: HmmParameters) -> list[StatePrior]:
    priors = [StatePrior(State(normal - 1, 1), "normal", 1, 1)]
    if normal > 2:
        others = {0: 0.05, normal - 2: 0.05, normal - 1: 1, normal + 1: 1, normal + 2: 0.05}
        return priors + [
            StatePrior(State(0, copies), "whole", share * parameters.prevalence, parameters.event_length)
            for copies, share in others.items()
        ]
    if normal == 2:
        priors.append(StatePrior(HOMOZYGOUS, "roh", ROH_PREVALENCE, ROH_LENGTH))
    for state, share in WHOLE[normal].items():
        priors.append(StatePrior(state, "whole", share * parameters.prevalence, parameters.event_length))
    return priors + [
        StatePrior(state, "mosaic", MOSAIC_PREVALENCE, MOSAIC_LENGTH) for state in MOSAIC[normal]
    ]


def decode(emissions: Emissions, parameters: HmmParameters, stretch: MarkerStretch) -> Decoded:
    """Find a person's likeliest states along one stretch, and make calls of them."""
    alleles = emissions.alleles
    priors = _priors(int(alleles.normal_copies[stretch.rows.start]), parameters)
    positions = alleles.markers.positions[stretch.rows]
    likelihoods = emissions.likelihoods(stretch.rows, [prior.state for prior in priors])
    steps = step_lengths(positions)
    prevalence, length = np.array([(prior.prevalence, prior.length) for prior in priors]).T.copy()
    path = viterbi(likelihoods, np.arange(len(priors))[:, None].copy(), steps, prevalence, length)
    found = [run for run in _with_balanced_losses(state_runs(path), priors, alleles, stretch) if run.state]
    calls = []
    for run in _events(found, priors):
        prior = priors[run.state]
        if prior.kind == "roh" and not _is_long_roh(positions[run.first : run.last], parameters):
            continue  # most runs end here, and splitting them would take time
        for first, last in split_at_gaps(positions, run.first, run.last):
            if prior.kind == "roh" and not _is_long_roh(positions[first:last], parameters):
                continue
            chosen = likelihoods[path[first:last], np.arange(first, last)]
            # A deletion must also beat a plain run of homozygosity.
            rivals = [0, 1] if prior.kind != "roh" and priors[1].kind == "roh" else [0]
            evidence = np.log(chosen / likelihoods[rivals, first:last]).sum(1, dtype=float)
            odds = (evidence - np.log(prevalence[rivals])).min() + math.log(prior.prevalence)
            quality = quality_of_odds(float(odds) + log_edges(steps, first, last, prior.length))
            calls.append(_call(alleles, stretch, stretch.part(first, last), prior, quality, parameters))
    return Decoded(
        calls, [(run, priors[run.state].state) for run in found if priors[run.state].kind != "whole"]
    )


def _with_balanced_losses(
    runs: list[StateRun], priors: list[StatePrior], alleles: Alleles, stretch: MarkerStretch
) -> list[StateRun]:
    """Carry each loss of both copies on as far as its level holds.

    Where the person happens to be homozygous, the chain takes that level for the loss of one copy.
    """
    runs, is_whole = list(runs), [prior.kind == "whole" for prior in priors]
    balanced = {
        index
        for index, (state, kind, *_) in enumerate(priors)
        if kind == "mosaic" and state.minor == state.major
    }
    hosts = [at for at, run in enumerate(runs) if run.state in balanced]
    for at in sorted(hosts, key=lambda at: runs[at].first - runs[at].last):
        host = runs[at]
        level = alleles.mean_log2(stretch.part(host.first, host.last))[0]
        alike = [at]
        for side in (range(at - 1, -1, -1), range(at + 1, len(runs))):
            for other in side:
                run = runs[other]
                if _is_at_level(alleles, stretch.part(run.first, run.last), level):
                    alike.append(other)
                elif run.last - run.first >= LONG_SIDE:
                    break
        first, last = min(alike), max(alike)
        if _is_balanced_loss(alleles, stretch.part(runs[first].first, runs[last].last)):
            for other in range(first, last + 1):
                if other in alike or not is_whole[runs[other].state]:
                    runs[other] = runs[other]._replace(state=host.state)
    return runs


def _is_at_level(alleles: Alleles, rows: slice, level: float) -> bool:
    """Whether log2 is nearer to that of a balanced loss than to any other state's, with no bands split."""
    shift = baf_shift(alleles, rows)
    is_near = abs(alleles.mean_log2(rows)[0] - level) < min(-level, alleles.log2_scale) / 2
    has_bands = (
        np.count_nonzero(heterozygous(alleles, rows)) >= MOSAIC_MARKERS and shift.size < HOMOZYGOUS_TAIL
    )
    is_split = has_bands and shift.z >= MOSAIC_Z
    return is_near and not (is_split and not lacks_both_copies(alleles, rows, alleles.copies(level)))


def _events(found: list[StateRun], priors: list[StatePrior]) -> Iterator[StateRun]:
    """Join the runs that are one event. A mosaic event or a homozygous run goes on past a CNV inside it."""
    latest: dict[str, StateRun] = {}
    normal_between: dict[str, int] = {}
    end = 0
    for run in found:
        normal_between = {kind: count + run.first - end for kind, count in normal_between.items()}
        kind, end = priors[run.state].kind, run.last
        if kind in latest and _continues(latest[kind], run, normal_between[kind], priors):
            run = latest[kind]._replace(last=run.last)
        elif kind in latest:
            yield latest[kind]
        latest[kind], normal_between[kind] = run, 0
    yield from latest.values()


def _continues(before: StateRun, run: StateRun, normal_between: int, priors: list[StatePrior]) -> bool:
    one, other = priors[before.state], priors[run.state]
    between, size = run.first - before.last, before.last - before.first + run.last - run.first
    if one.kind == "whole":
        return not between and one.state.copies == other.state.copies
    # A wave can hide a faint event for a while.
    hidden = min(size // 20, 2 * LONG_SIDE) if one.kind == "mosaic" else 0
    return math.dist(one.state, other.state) < 0.4 and normal_between <= hidden and between < size


def _is_fragment(alleles: Alleles, stretch: MarkerStretch, rows: slice, shift: float) -> bool:
    """Whether a like BAF shift goes on beside these rows: then a wave has picked them out, and typed them."""
    flanks = (
        slice(max(rows.start - FLANK, stretch.rows.start), rows.start),
        slice(rows.stop, min(rows.stop + FLANK, stretch.rows.stop)),
    )
    shifts = [baf_shift(alleles, flank) for flank in flanks]
    return any(
        each.z >= MOSAIC_Z / 2 and abs(each.size - shift) < min(shift / 2, MOSAIC_SHIFT) for each in shifts
    )


def _is_balanced_loss(alleles: Alleles, rows: slice) -> bool:
    """Whether log2 is too low for a wave, and BAF shows that both copies share the loss."""
    log2, error = alleles.mean_log2(rows)
    copies = alleles.copies(log2)
    start, end = alleles.markers.span(rows)
    least = LEAST_BALANCED_LOSS if end - start >= MOSAIC_LENGTH else LEAST_SHORT_BALANCED_LOSS
    is_low = 2 - copies >= least and -log2 > MOSAIC_Z * error and rows.stop - rows.start >= LONG_SIDE
    return is_low and lacks_both_copies(alleles, rows, copies)


def _is_long_roh(positions: np.ndarray, parameters: HmmParameters) -> bool:
    """Say whether a homozygous run is long enough. Gaps do not count: they may not be homozygous."""
    if positions.size < ROH_MARKERS or positions[-1] - positions[0] < parameters.min_roh_length:
        return False
    steps = np.diff(positions)
    return bool(steps[steps <= GAP].sum() >= parameters.min_roh_length)


def whole_call(evidence: Segment, copies: float, quality: float, parameters: HmmParameters) -> Segment:
    """Make the call of a loss or gain in every cell, filtered if it is short or weak."""
    failed = ""
    if evidence.n_markers < parameters.min_markers:
        failed = "few_markers"
    elif quality < parameters.min_quality:
        failed = "low_quality"
    return replace(
        evidence,
        type="loss" if copies < evidence.normal_copies else "gain",
        copy_number=float(copies),
        cell_fraction=1.0,
        baf_shift=evidence.baf_shift if copies > 1 else math.nan,
        quality=quality,
        filter=failed,
    )


def _call(
    alleles: Alleles,
    stretch: MarkerStretch,
    rows: slice,
    prior: StatePrior,
    quality: float,
    parameters: HmmParameters,
) -> Segment:
    evidence = measured(alleles, stretch.chrom, rows, "hmm")
    if prior.kind == "whole":
        return whole_call(evidence, prior.state.copies, quality, parameters)
    if prior.kind == "roh":
        return replace(evidence, type="roh", copy_number=2.0, baf_shift=math.nan, quality=quality)
    if evidence.normal_copies == 1:
        copies = 2 ** (evidence.log2 / alleles.log2_scale)
        kind = "loss" if copies < 1 else "gain"
        fraction = min(abs(copies - 1), 1)
        clear = abs(evidence.log2) > MOSAIC_Z * alleles.mean_log2(rows)[1] and evidence.n_markers >= LONG_SIDE
    else:
        shift = baf_shift(alleles, rows)
        kind, copies, fraction = explain_shift(alleles, rows, shift.size)
        clear = shift.z >= MOSAIC_Z and shift.size >= MOSAIC_SHIFT and kind in ("loss", "gain")
        clear = clear and not _is_fragment(alleles, stretch, rows, shift.size)
        if _is_balanced_loss(alleles, rows):
            copies = alleles.copies(evidence.log2)
            kind, fraction, clear = "loss", 1 - copies / 2, True
    clear = clear and evidence.n_markers >= MOSAIC_MARKERS and not alleles.flaw
    return replace(
        evidence,
        type=kind,
        copy_number=copies,
        cell_fraction=fraction,
        quality=quality,
        filter="" if clear else "not_germline",
    )
