"""The data of one sample's part of the report, within a budget of bytes."""

from typing import Any, NamedTuple

import numpy as np

from seqcna.model import SampleResult
from seqcna.output.bed import SKIPPED_SUFFIX
from seqcna.output.report.calls import best_first, call_columns, rejected_columns, unexplained
from seqcna.output.report.encoding import log2_series, positions, series, to_json
from seqcna.output.report.landmarks import contig_data, exon_data, gene_data
from seqcna.output.report.overview import Layout, Trace
from seqcna.output.report.signal import signal_data
from seqcna.output.report.skipped import skipped_data
from seqcna.output.report.tumour import tumour_data

OVERVIEW_BINS = 2400
MARKERS_PER_BIN = 8  # in the overview's BAF
HOMOZYGOUS_SHIFT = 0.48  # a BAF this far from 0.5 says nothing of a tumour's imbalance
# The most that each may take of the budget. The signal gets all that is left.
CALLS_SHARE, GENES_SHARE, REJECTED_SHARE, EXONS_SHARE = 0.4, 0.45, 0.05, 0.04
FREQUENCY_SIZE = 18  # bytes for each call, which are added once the cohort is known


class SampleData(NamedTuple):
    """`listed` are the indices of the calls that the JSON `text` holds, in its order."""

    text: str
    listed: list[int]


def sample_data(result: SampleResult, trace: Trace | None, stem: str, budget: int) -> SampleData:
    """Where the budget is short, the calls of highest quality come first."""
    order = best_first(result.calls.rows)
    columns = call_columns([result.calls[index] for index in order], CALLS_SHARE * budget)
    listed = order[: len(columns.get("start") or ())]
    calls = [result.calls[index] for index in listed]
    rejected = unexplained(result.rejected, result.calls)
    data: dict[str, Any] = {
        "contigs": contig_data(result),
        "calls": columns,
        "rejected": rejected_columns(rejected, REJECTED_SHARE * budget),
        "rejected_count": len(rejected),
    }
    placer = None
    if trace and (layout := Layout.of(trace, OVERVIEW_BINS)):
        data["overview"], placer = _overview(result, trace, layout), layout.placer(trace)
    if result.tumour:
        data["tumour"] = tumour_data(result.tumour, placer)
    if result.skipped is not None:
        data["skipped"] = {**skipped_data(result.skipped), "file": stem + SKIPPED_SUFFIX}
    if result.genes:
        genes = gene_data(result.genes) | {"exons": exon_data(result.genes, calls, EXONS_SHARE * budget)}
        data["genes"] = genes if len(to_json(genes)) <= GENES_SHARE * budget else None
    if evidence := result.evidence:
        data |= {"parents": dict(evidence.parents), "has_normals": evidence.has_normals}
        room = budget - len(to_json(data)) - FREQUENCY_SIZE * len(calls)
        data |= signal_data(evidence, result.genome, calls, room)
    return SampleData(to_json(data), listed)


def _overview(result: SampleResult, trace: Trace, layout: Layout) -> dict[str, object]:
    baf = np.concatenate([_sampled_baf(result, trace, layout.step, *contig) for contig in layout.contigs])
    edges = (
        trace.bases(chrom, start + layout.step * np.arange(bins + 1)) for chrom, start, bins in layout.contigs
    )
    return {
        **vars(layout),
        "target_room": trace.target_room,
        "edges": [positions(own.astype(np.int64)) for own in edges],
        "log2": log2_series(layout.log2(trace)),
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
