"""Results on targets, made by hand."""

from types import SimpleNamespace

import numpy as np

from seqcna.model import Bins, Genome, Mask, Region, SampleResult, Segment, Segments, Track
from seqcna.model.counts import ReadFilters
from seqcna.model.targets import SkippedTarget
from seqcna.normalise.depth.territory import Stretch
from seqcna.normalise.evidence import Signal, depth_evidence

EXONS, WIDTH, NOISE = 20, 150, 0.05
LOST, SKIPPED = 30, 27  # numbers of targets on each contig
REASON = "too few reads"


def target_spans(count):
    """Genes that are 3 Mb apart, with introns of 1 to 80 kb."""
    numbers = np.arange(count)
    gaps = np.where(numbers % EXONS, np.array([1000, 80_000, 4000])[numbers % 3], 3_000_000)
    starts = np.cumsum(gaps // max(count // 100, 1) + WIDTH)
    return np.column_stack([starts, starts + WIDTH])


def with_off_target(spans, size=100_000):
    between = [
        (start, start + size)
        for left, right in zip(spans[:-1, 1], spans[1:, 0], strict=True)
        for start in range(left, right - size, size)
    ]
    rows = np.concatenate([spans, between])
    order = np.argsort(rows[:, 0])
    return rows[order], order < len(spans)


def panel(sample="case", contigs=("chr1", "chr2"), count=70, off_target=False, name="G{}_{}".format):
    """Each contig has lost one copy of a target, with a junction, and has one that is not callable."""
    random, targets = np.random.default_rng(1), target_spans(count)
    spans, on_target = with_off_target(targets) if off_target else (targets, np.ones(count, bool))
    rows, names = np.flatnonzero(on_target), [""] * len(spans)
    for number, row in enumerate(rows):
        names[row] = name(*divmod(number, EXONS))
    noise = np.where(on_target, NOISE, 4 * NOISE)
    weight = np.where(np.arange(len(spans)) == rows[SKIPPED], 0, noise**-2)
    genome = Genome(dict.fromkeys(contigs, int(spans[-1, 1])), exact=False)
    signals, log2 = [], {}
    for chrom, length in genome.lengths.items():
        case = np.abs(random.normal(1, noise))
        case[rows[LOST]] = 0.5
        bins = Bins(Region(chrom, 0, length), length // len(spans), spans, on_target=on_target)
        stretch = Stretch(bins, np.full(len(spans), 100, np.uint8), None, np.zeros((0, 2), int))
        signals.append(Signal(stretch, case, np.ones(len(spans)), weight))
        log2[chrom] = np.where(weight > 0, np.log2(case), np.nan).astype(np.float32)
    (_, low), (start, end), (high, _) = targets[LOST - 1 : LOST + 2].tolist()
    junctions = dict.fromkeys(contigs, np.array([[start - 90, end + 60, 0, 0]], np.int32))
    counts = SimpleNamespace(genome=genome, junctions=junctions, filters=ReadFilters())
    facts = {"n_markers": 1, "quality": 60.0, "log2": -1.0, "targets": names[rows[LOST]]}
    ends = {"start_low": low, "start_high": start, "end_low": end, "end_high": high}
    return SampleResult(
        sample,
        genome,
        Segments(Segment(sample, chrom, start, end, "loss", 1, 1, **facts, **ends) for chrom in contigs),
        qc={"targets": count * len(contigs)},
        log2=Track(bins.size, log2, dict.fromkeys(contigs, spans)),
        callable=Mask.from_arrays(
            np.repeat(contigs, count - 1), *np.tile(np.delete(targets, SKIPPED, 0), (len(contigs), 1)).T
        ),
        skipped=[
            SkippedTarget(chrom, *targets[SKIPPED].tolist(), names[rows[SKIPPED]], REASON)
            for chrom in contigs
        ],
        evidence=depth_evidence(counts, signals, 1, True, False, dict.fromkeys(contigs, names)),
    )
