"""The data of one sample's part of the report, within a budget of bytes."""

import math
from collections.abc import Sequence

import numpy as np

from seqcna.model import SampleResult, Segment
from seqcna.model.evidence import HAPLOTYPE_SIDES, PARENT_SIDES
from seqcna.output.bed import SKIPPED_SUFFIX
from seqcna.output.report.encoding import cell, series, to_json
from seqcna.output.report.overview import Layout, Trace
from seqcna.output.report.pictures import Picture, picture
from seqcna.output.report.skipped import skipped_data
from seqcna.output.report.tumour import tumour_data

OVERVIEW_BINS = 2400
MARKERS_PER_BIN = 8  # in the overview's BAF
HOMOZYGOUS_SHIFT = 0.48  # a BAF this far from 0.5 says nothing of a tumour's imbalance
MAX_TEXT = 2000  # characters in a cell; a whole chromosome has thousands of genes
LEAST_POINTS, MOST_POINTS, BYTES_PER_POINT = 150, 900, 8
_COLUMNS = (
    *("chrom", "start", "end", "type", "copy_number", "cell_fraction", "quality", "genes", "iscn", "parent"),
    *("inheritance", "log2", "baf_shift", "n_markers", "junction_reads", "detector", "note"),
)
_TUMOUR_COLUMNS = ("origin", "tumour_copies", "major", "minor")


def sample_data(result: SampleResult, trace: Trace | None, stem: str, budget: int) -> str:
    """JSON. Where the budget is short, the calls of highest quality come first."""
    calls = result.calls.sorted(result.genome.lengths).rows
    columns = _COLUMNS + _TUMOUR_COLUMNS * bool(result.tumour or any(call.origin for call in calls))
    columns += ("targets",) * any(call.targets for call in calls)
    rows = [_row(call, columns) for call in calls]
    listed = _best_that_fit(calls, rows, budget // 2)
    calls, rows = tuple(calls[index] for index in listed), [rows[index] for index in listed]
    evidence, layout = result.evidence, trace and Layout.of(trace, OVERVIEW_BINS)
    span = layout.placer(trace) if trace and layout else None
    data: dict[str, object] = {
        "overview": trace and layout and _overview(result, trace, layout),
        "spans": [span and _rounded(span(*call.region)) for call in calls],
        "columns": columns,
        "rows": rows,
        "parents": list(evidence.parents.items()) if evidence else [],
        "sides": PARENT_SIDES if evidence and evidence.parents else HAPLOTYPE_SIDES,
        "has_normals": bool(evidence and evidence.has_normals),
    }
    if result.tumour:
        data["tumour"] = tumour_data(result.tumour, span)
    if result.skipped is not None:
        data["skipped"] = {**skipped_data(result.skipped), "file": stem + SKIPPED_SUFFIX}
    pictures = _pictures(result, calls, budget - len(to_json(data)) - len("null,") * len(calls))
    return to_json({**data, "pictures": pictures, "notes": _notes(len(result.calls), pictures)})


def _notes(calls: int, pictures: Sequence[Picture | None]) -> list[str]:
    notes = []
    if unlisted := calls - len(pictures):
        notes.append(f"To keep this page small, {unlisted:,} calls of low quality are only in calls.tsv.")
    if undrawn := pictures.count(None):
        notes.append(
            f"{undrawn:,} of {len(pictures):,} calls have no picture here; the Picture column marks them. "
            "Select one for the seqcna plot command that draws it."
        )
    return notes


def _rounded(ends: tuple[float, float] | None) -> tuple[float, float] | None:
    return ends and (round(ends[0], 2), round(ends[1], 2))


def _row(call: Segment, columns: Sequence[str]) -> list[object]:
    values = (cell(getattr(call, name)) for name in columns)
    return [
        f"{value[:MAX_TEXT]}… (the rest is in calls.tsv)"
        if isinstance(value, str) and len(value) > MAX_TEXT
        else value
        for value in values
    ]


def _pictures(result: SampleResult, calls: Sequence[Segment], budget: int) -> list[Picture | None]:
    if result.evidence is None or not calls:
        return [None] * len(calls)
    points = min(max(budget // (len(calls) * BYTES_PER_POINT), LEAST_POINTS), MOST_POINTS)
    pictures = [picture(result.evidence, result.genome, call, points) for call in calls]
    kept = set(_best_that_fit(calls, pictures, budget))
    return [each if each and index in kept else None for index, each in enumerate(pictures)]


def _best_that_fit(calls: Sequence[Segment], items: Sequence[object], budget: int) -> list[int]:
    """The indices, in order, of the best calls whose items together fit the budget."""
    order = np.argsort(
        [math.inf if math.isnan(call.quality) else -call.quality for call in calls], kind="stable"
    )
    sizes = np.cumsum([len(to_json(items[index])) + 1 for index in order])
    return sorted(order[sizes <= budget].tolist())


def _overview(result: SampleResult, trace: Trace, layout: Layout) -> dict[str, object]:
    baf = np.concatenate([_sampled_baf(result, trace, layout.step, *contig) for contig in layout.contigs])
    return {
        **vars(layout),
        "target_room": trace.target_room,
        "log2": series(layout.log2(trace), -1.5, 1.5),
        "baf": series(baf, 0, 1) if np.isfinite(baf).any() else None,
    }


def _sampled_baf(
    result: SampleResult, trace: Trace, step: int, chrom: str, start: int, bins: int
) -> np.ndarray:
    """The first marker in each of equal slots. A mean would hide the split bands of an imbalance."""
    baf = np.full(bins * MARKERS_PER_BIN, np.nan)
    if not (result.evidence and result.evidence.has_alleles(chrom)):
        return baf
    edges = trace.bases(chrom, np.linspace(start, start + bins * step, baf.size + 1)).astype(np.int64)
    if view := result.evidence.alleles(chrom, int(edges[0]), int(edges[-1])):
        choices = [np.arange(view.baf.size)]
        if result.tumour:  # its few heterozygotes replace the others, which would drown them in an exome
            choices.append(np.flatnonzero(np.abs(view.baf - 0.5) < HOMOZYGOUS_SHIFT))
        for rows in choices:
            firsts = np.searchsorted(view.positions[rows], edges)
            filled = np.diff(firsts) > 0
            baf[filled] = view.baf[rows[firsts[:-1][filled]]]
    return baf
