"""The published depth method for one sample: a comparison with each control in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import geometric_mean

import numpy as np

from seqcna.detectors.depth.published import (
    Comparison,
    PublishedParameters,
    agreed,
    filtered,
    segment_comparison,
)
from seqcna.model import Detection, InputError, Region, Segment, Segments, StatedSex, Survey
from seqcna.model.depth import block_sums
from seqcna.model.results import Qc
from seqcna.normalise.depth import verdict
from seqcna.normalise.depth.baseline import fit_baseline
from seqcna.normalise.depth.copies import Copies, infer_copies
from seqcna.normalise.depth.coverage import Coverage, read_coverage
from seqcna.normalise.depth.summary import flagged_bases, sample_qc, track
from seqcna.normalise.depth.territory import listed
from seqcna.normalise.evidence import Signal, depth_evidence
from seqcna.normalise.study import Controlled
from seqcna.support.threads import ordered_map

COARSE_SIZE = 1000
PARAMETERS = PublishedParameters()


@dataclass(frozen=True, eq=False)
class _Outcome:
    """One control's comparison along one stretch."""

    region: Region
    log2: np.ndarray
    segments: list[Segment]
    candidates: list[Segment]


def detect(setup: Controlled, threads: int) -> Detection:
    counts, controls, territory, sex = setup.counts, setup.controls, setup.territory, setup.sex
    case = read_coverage(counts, territory)
    copies, control_copies = _copies(case, setup, sex), []
    coarse_size = -(-COARSE_SIZE // territory.bin_size) * territory.bin_size
    outcomes: dict[Region, list[_Outcome]] = {}
    normals = {part.stretch.region: np.zeros_like(part.observed) for part in case}
    for control in controls:
        others = read_coverage(control, territory)
        control_copies.append(_copies(others, setup, StatedSex()))
        _add_control(normals, others, control_copies[-1].level * len(controls))
        everywhere = _comparisons(counts.sample, case, others, coarse_size)
        comparisons = (each for each in everywhere if territory.wants(each.region))
        for outcome in ordered_map(lambda each: _compare(each, setup), comparisons, threads):
            outcomes.setdefault(outcome.region, []).append(outcome)
    calls, rejected, segments, pieces = [], [], [], []
    for region, each in outcomes.items():
        if len(each) == len(controls):
            common, dropped = agreed([outcome.candidates for outcome in each])
            calls += [_with_copies(row, copies, control_copies) for row in common]
            rejected += dropped
            segments += each[0].segments
            pieces.append((region, np.mean([outcome.log2 for outcome in each], axis=0)))
    if not segments:
        raise InputError(
            f"no {coarse_size} bp bin is wholly mappable and has reads in every control; "
            "check the track and the regions, or use the default method"
        )
    log2 = track(pieces, coarse_size)
    callable_bases = flagged_bases(((region, np.isfinite(values)) for region, values in pieces), coarse_size)
    qc = {
        **sample_qc(counts, copies, territory, log2, callable_bases),
        "normals": len(controls),
        "bin_size": coarse_size,
        **_verdict(setup, [region for region, _ in pieces]),
    }
    evidence = depth_evidence(counts, _signals(case, copies.level, normals), 1, True, territory.has_track)
    survey = Survey(Segments(segments), log2, callable_bases, evidence)
    return Detection(Segments(calls + rejected), qc, survey=survey)


def _verdict(setup: Controlled, compared: list[Region]) -> Qc:
    """The default method's, on the case alone."""
    counts, territory = setup.counts, setup.territory
    baseline = fit_baseline(counts, territory, None, setup.sex, is_normal=True)
    library, present = verdict.measure(counts, baseline), [part.stretch for part in baseline.parts]
    flags = verdict.of_library(counts.sample, library, baseline.copies, territory)
    flags += verdict.of_missing(counts, territory, None, present, [])
    names = {region.chrom for region in compared}
    shared = [each for each in present if each.region.chrom in names]
    if skipped := [
        each.region.chrom for each in verdict.absent_contigs(territory, shared) if each in present
    ]:
        flags.append(f"no calls on {listed(skipped)}, which a control lacks")
    return library.qc(flags)


def _add_control(normals: dict[Region, np.ndarray], control: list[Coverage], level: float) -> None:
    """Bins that any control lacks become NaN."""
    parts = {part.stretch.region: part for part in control}
    for region, total in normals.items():
        part = parts.get(region)
        total += np.where(part.usable, part.observed / np.float32(level), np.nan) if part else np.nan


def _signals(case: list[Coverage], level: float, normals: dict[Region, np.ndarray]) -> Iterator[Signal]:
    for part in case:
        mean = normals.pop(part.stretch.region)
        yield Signal(part.stretch, part.observed / np.float32(level), mean, part.usable & np.isfinite(mean))


def _copies(coverages: list[Coverage], setup: Controlled, sex: StatedSex) -> Copies:
    shapes = [part.usable.astype(np.float32) for part in coverages]
    return infer_copies(coverages, shapes, setup.territory.genome, sex)


def _comparisons(
    sample: str, case: list[Coverage], control: list[Coverage], size: int
) -> Iterator[Comparison]:
    by_region = {part.stretch.region: part for part in control}
    pairs = [(part, by_region[part.stretch.region]) for part in case if part.stretch.region in by_region]
    totals = [sum(float(pair[side].observed.sum()) for pair in pairs) for side in (0, 1)]
    if not all(totals):
        return
    for own, other in pairs:
        (chrom, _, end), fine_size = own.stretch.region, own.stretch.bins.size
        if end < size:
            continue
        region = Region(chrom, 0, end // size * size)
        bins = slice(region.end // fine_size)
        unique = (own.usable & other.usable & (own.stretch.mappable == 100))[bins]
        ours, theirs, factor = own.observed[bins], other.observed[bins], size // fine_size
        coarse = _log2(block_sums(ours, factor), block_sums(theirs, factor), totals)
        coarse[(block_sums(unique, factor) < factor) | (block_sums(theirs, factor) == 0)] = np.nan
        fine = np.where(unique, _log2(ours, theirs, totals), np.nan)
        yield Comparison(sample, region, coarse, size, fine, fine_size)


def _log2(case: np.ndarray, control: np.ndarray, totals: list[float]) -> np.ndarray:
    """An empty bin counts as half a fragment, so that a homozygous deletion has a finite ratio."""
    return np.log2(np.maximum(case, 0.5) / np.maximum(control, 0.5) * (totals[1] / totals[0]))


def _compare(comparison: Comparison, setup: Controlled) -> _Outcome:
    segments = segment_comparison(comparison, PARAMETERS)
    length = setup.territory.genome.lengths[comparison.region.chrom]
    candidates = [
        filtered(row, comparison, setup.mappable, length, PARAMETERS)
        for row in segments
        if row.type != "neutral"
    ]
    return _Outcome(comparison.region, comparison.coarse, segments, candidates)


def _with_copies(row: Segment, copies: Copies, controls: list[Copies]) -> Segment:
    """From the plain ratio: an event drags its own running median along, so the adjusted one falls short."""
    region = Region(row.chrom, row.start, row.end)
    theirs = geometric_mean(max(control.normal_in(region), 1) for control in controls)
    return replace(row, normal_copies=copies.normal_in(region), copy_number=theirs * 2**row.log2)
