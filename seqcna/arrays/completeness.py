"""Whether reports and their marker file lack chromosomes or long stretches that they should have."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from seqcna.arrays.marker_table import MarkerTable, missing_tail, place_markers
from seqcna.arrays.signals import Signals
from seqcna.model import Genome, InputError, Markers, Region, gaps
from seqcna.support.files import StrPath
from seqcna.support.numeric import name_hashes
from seqcna.support.threads import ordered_map

logger = logging.getLogger(__name__)

_MOST_OFF_AUTOSOMES = 0.1  # of an array's markers: X, Y and the unplaced, which marker files often leave out
_ASCENDING = 0.9  # share of steps, in a file that follows the genome
_REMEDY = "copy it again or, if it is meant as a subset, give a marker file with just its markers"


def _runs(table: MarkerTable) -> dict[str, np.ndarray]:
    if table.chroms is None or table.positions is None:
        return {}
    placed = table.positions > 0
    return gaps.contig_runs(table.chroms.names, table.chroms.codes[placed], table.positions[placed])


def require_end(
    report: Path,
    own: MarkerTable,
    markers: Markers,
    annotation: MarkerTable | None,
    marker_file: StrPath | None,
) -> None:
    """Refuse a report that was cut at a line break, by its marker file or by its own order."""
    if annotation is not None and (tail := missing_tail(own, annotation)):
        raise InputError(
            f"{report} is cut short: it stops before the last {tail:,} markers of {marker_file}; {_REMEDY}"
        )
    if annotation is not None and len(markers) <= len(annotation) <= len(own):
        return  # the marker file has just these markers
    if lost := gaps.lost_end(runs := _runs(own)):
        raise InputError(f"{report} is cut short: it stops before {gaps.named(lost)}; {_REMEDY}")
    if runs and annotation is None and not markers.genome.build and markers.autosomal.all():
        last = list(runs)[-1]
        message = "%s ends at %s:%s, with no markers on a sex chromosome; check that it is not cut short"
        logger.warning(message, report, last, f"{runs[last].max():,}")


def require_reported(report: Path, markers: Markers, annotation: MarkerTable, marker_file: StrPath) -> None:
    """Refuse reports that have most of the marker file's autosomes, but not all. Less is a chosen subset."""
    if (
        annotation.positions is None
        or not annotation.positions.any()
        or len(annotation) - len(markers) < gaps.LEAST_MISSING
    ):
        return
    listed, rows, _ = place_markers(annotation, None, None)
    reported = name_hashes(markers.names)
    columns = (
        np.isin(name_hashes(names[rows]), reported) for names in (annotation.names, *annotation.other_names)
    )
    present = max(columns, key=np.count_nonzero)
    if gap := gaps.long_gap(listed, present, listed.autosomal):
        cause = f"{report} has no markers in {gaps.named(gap)}, where {marker_file} has"
        if 2 * np.count_nonzero(present) >= len(listed):
            raise InputError(f"{cause}; {_REMEDY}")
        logger.warning("%s; it is taken as a subset", cause)


def require_placed(
    own: MarkerTable, markers: Markers, rows: np.ndarray, annotation: MarkerTable, marker_file: StrPath
) -> None:
    """Refuse a marker file that lacks a part of the genome, for reports that have no positions.

    Where the missing markers lie is unknown. The build shows it, or reports that follow the genome.
    """
    if (absent := len(own) - len(markers)) < gaps.LEAST_MISSING:
        return
    cause = ""
    if lost := gaps.lost_end(_runs(annotation)):
        cause = f"stops before {gaps.named(lost)}"
    elif hole := _hole(markers):
        cause = f"has none in {gaps.named(hole)}"
    elif np.mean(np.diff(rows) > 0) > _ASCENDING:
        longest = int(np.diff(np.sort(rows), prepend=-1, append=len(own)).max()) - 1
        cause = f"{longest:,} of those stand in a row" if longest > _MOST_OFF_AUTOSOMES * len(own) else ""
    if cause:
        raise InputError(
            f"{marker_file} lacks {absent:,} of the reports' markers, and {cause}; "
            "give the whole marker file, or export Chr and Position"
        )


def _hole(markers: Markers) -> Region | None:
    """A part of the markers' build that they leave out."""
    if (build := markers.genome.build) is None:
        return None
    positions = {chrom: markers.positions[rows] for chrom, rows in markers.rows.items()}
    return next(gaps.holes(positions, Genome(build.lengths)), None)


def require_genome(report: Path, markers: Markers) -> None:
    """For reports without a marker file, which would say what they should have."""
    if hole := _hole(markers):
        raise InputError(f"{report} has no markers in {gaps.named(hole)}; {_REMEDY}")


def samples_with_gaps(
    markers: Markers, samples: list[str], load: Callable[[str], Signals], threads: int
) -> Iterator[tuple[str, Region]]:
    """The samples that have no signal in a long stretch where another has."""
    if len(samples) < 2:
        return

    def measured(sample: str) -> np.ndarray:
        signals = load(sample)
        values = signals.a if signals.lrr is None else signals.lrr
        assert values is not None
        return np.isfinite(values)

    anyone, suspects = np.zeros(len(markers), bool), []
    for sample, present in zip(samples, ordered_map(measured, samples, threads), strict=True):
        anyone |= present
        missing = len(markers) - np.count_nonzero(present)
        if missing >= gaps.LEAST_MISSING and gaps.long_gap(markers, present, np.ones_like(present)):
            suspects.append(sample)
    for sample in suspects:
        if gap := gaps.long_gap(markers, measured(sample), anyone):
            yield sample, gap
