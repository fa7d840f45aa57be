"""Calling a trio under Mendelian priors, after Wang et al. 2008.

Both modes find more inherited CNVs than calling each person alone, and both call children and parents at
different rates. Their calls must not be used to compare the generations.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqcna.detectors.hmm.mendel import MOST_COPIES, trio_prior
from seqcna.model import Alleles, Segment, Segments, UsageError
from seqcna.stats.allele_levels import measured
from seqcna.stats.chain import (
    MarkerStretch,
    log_edges,
    split_at_gaps,
    state_runs,
    step_lengths,
    stretches,
    viterbi,
)
from seqcna.stats.emissions import Emissions
from seqcna.stats.germline import Decoded, HmmParameters, decode, whole_call
from seqcna.stats.origin import givers
from seqcna.stats.quality import quality_of_odds
from seqcna.support.threads import ordered_map

Trio = tuple[Segments, Segments, Segments]


@dataclass(frozen=True)
class FamilyParameters:
    """`de_novo_rate` is the prior number of a child's new CNVs for each inherited one."""

    individual: HmmParameters = field(default_factory=HmmParameters)
    de_novo_rate: float = 0.01


DEFAULTS = FamilyParameters()


class Model(NamedTuple):
    """A trio on one stretch. `likelihoods` has a row per person and copy number; `members` picks rows."""

    likelihoods: np.ndarray
    copies: np.ndarray
    members: np.ndarray
    prevalence: np.ndarray
    steps: np.ndarray
    length: float
    candidates: list[tuple[int, int]]  # markers of the calls that each person has alone

    def log_posterior(self, first: int, last: int) -> np.ndarray:
        """Give the log probability that each state holds along these markers, up to a constant."""
        sums = np.log(self.likelihoods[:, first:last]).sum(1, dtype=float)
        return sums[self.members].sum(1) + np.log(self.prevalence)


def detect_posterior(child: Alleles, father: Alleles, mother: Alleles, threads: int = 1) -> Trio:
    """Cut the three people's own calls at each other's ends, and give each piece its likeliest trio state."""
    return _detect((child, father, mother), _posterior_path, "hmm-posterior", threads)


def detect_joint(child: Alleles, father: Alleles, mother: Alleles, threads: int = 1) -> Trio:
    """Decode one chain of trio states."""
    return _detect((child, father, mother), _joint_path, "hmm-joint", threads)


def _posterior_path(model: Model) -> np.ndarray:
    path = np.zeros(model.likelihoods.shape[1], np.uint8)
    covered = np.zeros(path.size, bool)
    for first, last in model.candidates:
        covered[first:last] = True
    for first, last in pairwise(sorted({edge for edges in model.candidates for edge in edges})):
        if covered[first]:
            path[first:last] = model.log_posterior(first, last).argmax()
    return path


def _joint_path(model: Model) -> np.ndarray:
    length = np.full(len(model.members), float(model.length))
    return viterbi(model.likelihoods, model.members, model.steps, model.prevalence, length)


def _detect(
    people: Sequence[Alleles],
    find_path: Callable[[Model], np.ndarray],
    detector: str,
    threads: int,
) -> Trio:
    markers = people[0].markers
    if markers.genome.ploidy.autosomes != 2:
        raise UsageError(f"--detector {detector} needs diploids; with another --ploidy use --detector hmm")
    if not all(np.array_equal(person.markers.positions, markers.positions) for person in people):
        raise UsageError("a trio must be measured at the same markers")
    work = partial(_call_stretch, [Emissions.of(person) for person in people], find_path, DEFAULTS)
    found = list(ordered_map(work, stretches(*people), threads))
    child, father, mother = (
        Segments(replace(call, detector=detector) for each in found for call in each[index]).sorted(
            markers.rows
        )
        for index in range(3)
    )
    return child, father, mother


def _call_stretch(
    trio: list[Emissions],
    find_path: Callable[[Model], np.ndarray],
    parameters: FamilyParameters,
    stretch: MarkerStretch,
) -> list[list[Segment]]:
    alone = [
        decode(person, parameters.individual, stretch) if normal else Decoded([], [])
        for person, normal in zip(trio, stretch.normal_copies, strict=True)
    ]
    model = _model(trio, alone, stretch, parameters)
    copies = model.copies[find_path(model)]
    return [
        [
            *(call for call in alone[index].calls if not _is_whole(call)),
            *_calls(person.alleles, index, copies[:, index], model, stretch, parameters.individual),
        ]
        for index, person in enumerate(trio)
    ]


def _is_whole(call: Segment) -> bool:
    return call.cell_fraction == 1 and call.copy_number % 1 == 0


def _model(
    trio: list[Emissions], alone: list[Decoded], stretch: MarkerStretch, parameters: FamilyParameters
) -> Model:
    markers = trio[0].alleles.markers
    positions = markers.positions[stretch.rows]
    likelihoods = np.ones((3, MOST_COPIES + 1, positions.size), np.float32)
    for person, decoded, normal, own in zip(trio, alone, stretch.normal_copies, likelihoods, strict=True):
        if normal:
            own[:] = person.copy_likelihoods(stretch.rows)
        # Homozygous runs and mosaic events are not passed on, so they stand in for the normal state.
        for (first, last, _), state in decoded.background:
            own[normal, first:last] = person.likelihoods(stretch.part(first, last), [state])[0]
    copies, weights = trio_prior(
        stretch.normal_copies,
        givers(markers.genome, stretch.chrom, stretch.normal_copies[0]),
        parameters.de_novo_rate,
    )
    spans = [
        (call.start, call.end) for each in alone for call in each.calls if _is_whole(call) and not call.filter
    ]
    return Model(
        likelihoods.reshape(-1, positions.size),
        copies,
        copies + (MOST_COPIES + 1) * np.arange(3),
        np.concatenate(([1.0], weights[1:] * parameters.individual.prevalence)),
        step_lengths(positions),
        parameters.individual.event_length,
        [tuple(np.searchsorted(positions, span).tolist()) for span in spans],
    )


def _calls(
    alleles: Alleles,
    index: int,
    copies: np.ndarray,
    model: Model,
    stretch: MarkerStretch,
    parameters: HmmParameters,
) -> Iterator[Segment]:
    normal = stretch.normal_copies[index]
    changed = model.copies[:, index] != normal
    for run in (run for run in state_runs(copies) if run.state != normal):
        for first, last in split_at_gaps(alleles.markers.positions[stretch.rows], run.first, run.last):
            posterior = model.log_posterior(first, last)
            posterior[1:] += log_edges(model.steps, first, last, model.length)
            odds = np.logaddexp.reduce(posterior[changed]) - np.logaddexp.reduce(posterior[~changed])
            evidence = measured(alleles, stretch.chrom, stretch.part(first, last), "")
            yield whole_call(evidence, run.state, quality_of_odds(float(odds)), parameters)
