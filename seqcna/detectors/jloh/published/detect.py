"""Calls, tracks and posteriors from the published model, which has one tumour share for the genome."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from seqcna.detectors.jloh.published.emissions import STATES, Estimate, baf_shifts, total_copies
from seqcna.detectors.jloh.published.fitting import JointModel, PublishedJlohParameters
from seqcna.model import Alleles, Detection, Panel, Segment, Segments
from seqcna.stats.quality import quality_of_odds
from seqcna.support.numeric import runs

DEFAULTS = PublishedJlohParameters()


def _events(states: np.ndarray, parameters: PublishedJlohParameters) -> Iterator[slice]:
    """Runs of one posterior mode other than normal. A short run joins its aberrant neighbour."""
    modes = states.argmax(1)
    for start, stop in runs(modes > 0).tolist():
        if stop - start < parameters.min_markers:
            continue
        cuts = [start, *(start + 1 + np.flatnonzero(np.diff(modes[start:stop]))).tolist(), stop]
        long = [first for first, last in pairwise(cuts) if last - first >= parameters.min_markers]
        changes = [later for earlier, later in pairwise(long) if modes[earlier] != modes[later]]
        yield from (slice(*ends) for ends in pairwise([start, *changes, stop]))


def _segment(
    alleles: Alleles, chrom: str, rows: slice, state: int, estimate: Estimate, quality: float
) -> Segment:
    minor, major = STATES[state]
    return Segment(
        alleles.sample,
        chrom,
        *alleles.markers.span(rows),
        "loss" if minor + major < 2 else "gain" if minor + major > 2 else "cnloh",
        copy_number=float(total_copies(estimate.share)[state]),
        cell_fraction=estimate.share,
        log2=alleles.mean_log2(rows)[0],
        baf_shift=float(baf_shifts(estimate.share)[state]),
        n_markers=rows.stop - rows.start,
        quality=quality,
        detector="jloh",
        note=f"state ({minor}, {major})",
    )


def _typical_sd(weights: list[np.ndarray], noise: float) -> float | None:
    present = np.concatenate([each[each > 0] for each in weights])
    return noise / math.sqrt(np.median(present)) if present.size else None


def _qc(model: JointModel, estimate: Estimate, detected: bool) -> dict[str, float | None]:
    """Report the fit. Without an event, the data say nothing about the share or the scale."""
    return {
        "jloh_tumour_share": estimate.share if detected else None,
        "jloh_baf_sd": _typical_sd([run.baf_weight for run in model.runs], estimate.baf_noise),
        "jloh_log2_sd": _typical_sd([run.log2_weight for run in model.runs], estimate.log2_noise),
        "jloh_log2_scale": estimate.scale if detected else None,
        "jloh_log2_shift": estimate.shift,
        "jloh_gc_slope": estimate.gc_slope,
    }


def detect(
    alleles: Alleles, panel: Panel | None, parameters: PublishedJlohParameters = DEFAULTS, threads: int = 1
) -> Detection:
    """Fit the model and call its events.

    Without a panel this is the paper's K = 1. Markers without two copies in normal cells are left out.

    The track `b_excess` is a heterozygote's chance that B is over-represented; balanced states count half.
    The table has a column for each (minor, major) state.
    """
    model = JointModel(alleles, panel, parameters, threads)
    if not model.runs:
        return Detection(Segments(), {"jloh_tumour_share": None})
    estimate = model.estimate()
    table = np.full((len(STATES), len(alleles.markers)), np.nan, np.float32)
    b_excess = np.full(len(alleles.markers), np.nan, np.float32)
    segments = []
    for chrom, run, posterior in zip(model.contigs, model.runs, model.posteriors(estimate), strict=True):
        states, first = posterior[0] + posterior[1], run.rows.start
        table[:, run.rows] = states.T
        b_excess[first + run.heterozygotes] = posterior[0, run.heterozygotes].sum(1).clip(0, 1)
        for event in _events(states, parameters):
            rows = slice(first + event.start, first + event.stop)
            state = 1 + int(states[event, 1:].sum(0).argmax())
            if (quality := quality_of_odds(model.log_odds(rows, state, estimate))) >= parameters.min_quality:
                segments.append(_segment(alleles, chrom, rows, state, estimate, quality))
    detected = any(segment.quality >= parameters.min_sample_quality for segment in segments)
    return Detection(
        Segments(segments if detected else ()),
        _qc(model, estimate, detected),
        {"b_excess": b_excess},
        {f"state_{minor}_{major}": column for (minor, major), column in zip(STATES, table, strict=True)},
    )
