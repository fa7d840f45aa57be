"""One sample's calls, segments and QC from its alleles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from seqcna.detectors.inheritance import annotate
from seqcna.detectors.partition import partition
from seqcna.model import Alleles, Mask, SampleResult, Segment, Segments, Track, canonical
from seqcna.pipeline.alleles.detectors import DETECTORS, Withheld
from seqcna.pipeline.alleles.study import Study
from seqcna.support.arrays import quotient

TRACK_BIN = 20_000
MAX_GAP = 1_000_000  # bases without a marker, beyond which nothing is callable


def analyse(study: Study, sample: str, detectors: Sequence[str]) -> SampleResult:
    alleles, parents = study.load(sample), study.parents(sample)
    qc = dict(study.cohort.qc.get(sample, {}))
    if check := study.check(sample):
        qc |= {"mendelian_errors": check.mendelian_errors, "family_problem": check.problem}
    calls = rejected = Segments()
    for name in detectors:
        qc[name] = "not applicable"
        if DETECTORS[name].applies(study, sample):
            try:
                rows = DETECTORS[name].run(study, sample)
            except Withheld as reason:
                qc[name] = f"withheld: {reason}"
                continue
            own = Segments(row for row in rows if not row.filter)
            calls += annotate(own, alleles, parents) if parents else own
            rejected += Segments(row for row in rows if row.filter)
            qc[name] = "detected" if own else "not detected"
    log2 = alleles.log2 - alleles.expected_log2(alleles.normal_copies.astype(np.float32))
    log2[alleles.normal_copies == 0] = np.nan
    segments = Segments(_segments(alleles, log2, calls))
    genome = alleles.markers.genome
    return SampleResult(
        sample, genome, calls, rejected, segments, qc, _track(alleles, log2), _callable(alleles, log2)
    )


def _seen(alleles: Alleles, log2: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each contig's positions and values, without the missing ones."""
    for chrom, rows in alleles.markers.rows.items():
        if (present := np.isfinite(log2[rows])).any():
            yield chrom, alleles.markers.positions[rows][present], log2[rows][present]


def _segments(alleles: Alleles, log2: np.ndarray, calls: Segments) -> Iterator[Segment]:
    for chrom, positions, values in _seen(alleles, log2):
        own = [row for row in calls if row.chrom == chrom]
        for start, end, call in partition(own, (int(positions[0]), int(positions[-1]) + 1)):
            first, last = np.searchsorted(positions, (start, end)).tolist()
            if first < last:
                start, end = int(positions[first]), int(positions[last - 1]) + 1
                row = call or Segment(alleles.sample, chrom, start, end, "neutral")
                yield replace(
                    row, start=start, end=end, log2=float(values[first:last].mean()), n_markers=last - first
                )


def _track(alleles: Alleles, log2: np.ndarray) -> Track:
    means = {}
    for chrom, positions, values in _seen(alleles, log2):
        bins = positions // TRACK_BIN
        means[chrom] = quotient(np.bincount(bins, values), np.bincount(bins), np.nan).astype(np.float32)
    return Track(TRACK_BIN, means)


def _callable(alleles: Alleles, log2: np.ndarray) -> Mask:
    edges = {}
    for chrom, positions, _ in _seen(alleles, log2):
        gap = np.diff(positions) > MAX_GAP
        spans = positions[np.r_[True, gap]], positions[np.r_[gap, True]] + 1
        edges[canonical(chrom)] = np.column_stack(spans).ravel().astype(np.int32)
    return Mask(edges)
