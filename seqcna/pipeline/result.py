"""What a run returns, and the loop that collects it sample by sample."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import TYPE_CHECKING

import numpy as np

from seqcna.model import Detection, Genome, InputError, Mask, SampleResult, Segment, Segments, Track
from seqcna.model.genotypes import Genotypes, Pair
from seqcna.model.results import Qc
from seqcna.model.skipped import PackedSkipped
from seqcna.model.targets import SkippedTarget
from seqcna.output.writer import ResultWriter
from seqcna.support.numeric import touches

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """`samples` keep their tracks and `genes` only if the run wrote no folder, and always `skipped` targets.

    A run of several samples has `genotypes`, and with their alleles the pairs of `relatives`.
    """

    samples: Mapping[str, SampleResult]
    genotypes: Genotypes | None = None
    relatives: Sequence[Pair] | None = None
    sources: Sequence[str] = ()  # the names of the files of known variants

    @property
    def calls(self) -> Segments:
        return Segments(row for sample in self.samples.values() for row in sample.calls)

    @property
    def rejected(self) -> Segments:
        return Segments(row for sample in self.samples.values() for row in sample.rejected)

    @property
    def segments(self) -> Segments:
        return Segments(row for sample in self.samples.values() for row in sample.segments)

    @property
    def qc(self) -> dict[str, Qc]:
        return {name: sample.qc for name, sample in self.samples.items()}

    @property
    def failures(self) -> dict[str, str]:
        """The reason for each sample that failed."""
        return {name: sample.failure for name, sample in self.samples.items() if sample.failure}

    def to_frame(self) -> "pd.DataFrame":
        """The calls as a DataFrame."""
        return self.calls.to_frame(self.sources)


def respelled(result: SampleResult, own: Genome) -> SampleResult:
    """Rename the contigs as the sample's own file names them."""
    names = {name: own.find(name) or name for name in result.genome.lengths}

    def renamed(rows: Segments) -> Segments:
        return Segments(replace(row, chrom=names[row.chrom]) for row in rows)

    def rekeyed(arrays: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
        return {names[name]: values for name, values in arrays.items()}

    calls, rejected, segments = map(renamed, (result.calls, result.rejected, result.segments))
    genome = Genome(
        {names[name]: size for name, size in result.genome.lengths.items()},
        result.genome.exact,
        result.genome.stated,
    )
    log2 = result.log2 and Track(
        result.log2.bin_size, rekeyed(result.log2.values), result.log2.spans and rekeyed(result.log2.spans)
    )
    skipped = result.skipped and [SkippedTarget(names[row.chrom], *row[1:]) for row in result.skipped]
    detections = {
        name: replace(each, segments=renamed(each.segments)) for name, each in result.detections.items()
    }
    markers = result.markers and replace(
        result.markers, genome=genome, rows={names[name]: rows for name, rows in result.markers.rows.items()}
    )
    result = replace(result, genome=genome, calls=calls, rejected=rejected, segments=segments, log2=log2)
    tumour = result.tumour and replace(
        result.tumour, copies=tuple(row._replace(chrom=names[row.chrom]) for row in result.tumour.copies)
    )
    return replace(result, markers=markers, detections=detections, tumour=tumour, skipped=skipped)


def within(result: SampleResult, regions: Mask) -> SampleResult:
    """The calls that touch the regions, at their full length, and the survey of the regions alone."""
    if result.failure:
        return result

    def touching(rows: Segments) -> Segments:
        return Segments(row for row in rows if regions.kept_bases(row.chrom, [row.start, row.end])[0])

    def extent(chrom: str, start: int, end: int) -> int:
        """In bases; or in targets, which are not spread evenly."""
        if result.evidence and result.evidence.has_targets(chrom):
            return result.evidence.count_targets(chrom, start, end)
        return end - start

    def clipped(row: Segment) -> Iterator[Segment]:
        for start, end in regions.intervals(row.chrom).clip(row.start, row.end).tolist():
            if start < end:
                markers = round(row.n_markers * extent(row.chrom, start, end) / max(extent(*row.region), 1))
                yield replace(row, start=start, end=end, n_markers=max(markers, 1))

    return replace(
        result,
        regions=regions,
        calls=touching(result.calls),
        rejected=touching(result.rejected),
        segments=Segments(piece for row in touching(result.segments) for piece in clipped(row)),
        detections={
            name: replace(each, segments=touching(each.segments)) for name, each in result.detections.items()
        },
        log2=result.log2 and _track_within(result.log2, regions),
        callable=result.callable and result.callable & regions,
        skipped=result.skipped and list(_skipped_within(result.skipped, regions)),
    )


def _track_within(track: Track, regions: Mask) -> Track:
    values = {}
    for chrom, own in track.values.items():
        if track.spans is None:
            inside = regions.kept_bases(chrom, np.arange(own.size + 1) * track.bin_size) > 0
        else:
            inside = touches(track.spans[chrom], regions.intervals(chrom))
        if inside.any():
            values[chrom] = np.where(inside, own, np.float32(np.nan))
    return Track(track.bin_size, values, track.spans and {chrom: track.spans[chrom] for chrom in values})


def _skipped_within(skipped: Iterable[SkippedTarget], regions: Mask) -> Iterator[SkippedTarget]:
    for chrom, group in groupby(skipped, lambda row: row.chrom):
        rows = list(group)
        spans = np.array([(row.start, row.end) for row in rows])
        yield from compress(rows, touches(spans, regions.intervals(chrom)))


def collect(results: Iterable[SampleResult], order: Sequence[str], writer: ResultWriter | None) -> Result:
    """Write each sample as it comes."""
    samples = {}
    for result in results:
        if writer:
            writer.add(result)
            own = {name: Detection(each.segments, each.qc) for name, each in result.detections.items()}
            result = replace(result, log2=None, callable=None, evidence=None, genes=None, detections=own)
        if not result.failure:
            logger.info(
                "%s: %d %s", result.sample, len(result.calls), "call" if len(result.calls) == 1 else "calls"
            )
        samples[result.sample] = replace(result, skipped=result.skipped and PackedSkipped(result.skipped))
    return reported({name: samples[name] for name in order})


def reported(samples: Mapping[str, SampleResult]) -> Result:
    """Log the failures. If all samples failed, raise the first reason."""
    outcome = Result(samples)
    failures = list(outcome.failures.items())
    all_failed = len(failures) == len(samples)
    for sample, reason in failures[1:] if all_failed else failures:
        logger.error("%s failed: %s", sample, reason)
    if all_failed:
        raise InputError(failures[0][1] if failures else "the input holds no sample")
    return outcome
