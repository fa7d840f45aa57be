"""Each gene's status in a sample: what the calls say of it, and else whether it could be judged."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from seqcna.interpret.annotation.exons import Gene
from seqcna.interpret.annotation.genes import ContigGenes, GeneMap
from seqcna.interpret.annotation.sensitivity import Sensitivity
from seqcna.model import Mask, SampleResult, Segment
from seqcna.model.genes import STATUSES, GeneTable
from seqcna.model.tumour import Tumour
from seqcna.stats.partition import partition
from seqcna.stats.quality import quality_of_odds

LEAST_CALLABLE = 0.75  # of a gene that is plainly normal
EVEN_QUALITY = quality_of_odds(0)
# Filters that leave a doubt. The others say that the signal is a wave or a flaw, or is missing.
_DOUBTS = (
    "low_quality",
    "too_short",
    "few_markers",
    "mappability",
    "median_filter",
    "controls_disagree",
    "unknown_ploidy",
)
_CHANGES = ("loss", "gain")


class _Hit(NamedTuple):
    """What one call does to one gene."""

    status: str
    call: Segment
    share: float
    note: str


def gene_table(genes: GeneMap, result: SampleResult, sensitivity: Sensitivity) -> GeneTable:
    rows: dict[str, list[Segment]] = defaultdict(list)
    for row in (*result.calls, *filter(_is_likely, result.rejected)):
        rows[row.chrom].append(row)
    for row in _normal_places(result):
        rows[row.chrom].append(row)
    parts = [_columns(chrom, own, rows[chrom], sensitivity) for chrom, own in genes.listed.items()]
    columns: dict[str, Any] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return GeneTable(
        chrom=[chrom for chrom, own in genes.listed.items() for _ in own.genes],
        gene=[gene.name for own in genes.listed.values() for gene in own.genes],
        exons=[exons for own in genes.listed.values() for exons in own.exons],
        **columns | {name: columns[name].tolist() for name in ("status", "note")},
    )


def _is_likely(row: Segment) -> bool:
    return row.type in _CHANGES and row.filter in _DOUBTS and not row.quality < EVEN_QUALITY


def _normal_places(result: SampleResult) -> Iterator[Segment]:
    """Those inside a loss or a gain, which have no call of their own."""
    inner = Mask.from_intervals(call.region for call in result.calls if call.type in _CHANGES)
    for row in result.segments:
        if row.type == "neutral" and inner.kept_bases(row.chrom, [row.start, row.end])[0] == row.length:
            yield row


def _columns(
    chrom: str, genes: ContigGenes, rows: Sequence[Segment], sensitivity: Sensitivity
) -> dict[str, np.ndarray]:
    columns = _without_calls(chrom, genes, sensitivity)
    copies, in_tumour = columns["copy_number"], columns["tumour_copies"]
    for row, hits in _hits(genes, rows).items():
        status, call, share, note = _verdict(hits)
        is_judged, own = columns["status"][row] != "not callable", columns["note"][row]
        if own:
            note += f"; {own}" if is_judged else f"; not callable alone: {own}"
        columns["status"][row], columns["affected_share"][row], columns["note"][row] = status, share, note
        if call.filter:
            copies[row] = in_tumour[row] = math.nan
        elif not status.startswith("intronic") and (is_judged or call.type != "roh"):
            copies[row] = call.copy_number
            in_tumour[row] = math.nan if call.tumour_copies is None else call.tumour_copies
    return columns


def _without_calls(chrom: str, genes: ContigGenes, sensitivity: Sensitivity) -> dict[str, np.ndarray]:
    seen, normal = sensitivity.seen(chrom, genes), sensitivity.normal_copies(chrom, genes)
    is_wanted, tumour = sensitivity.is_wanted(chrom, genes.starts, genes.ends), sensitivity.result.tumour
    reasons = {
        "outside the regions": ~is_wanted,
        "no copy is expected in this sex, or the sex is unknown": normal == 0,
        seen.lack: seen.share == 0,
        "too little signal to show even the loss of the whole gene": np.isnan(seen.limit),
        "": np.ones(normal.size, bool),
    }
    note = np.array(list(reasons), object)[np.argmax(list(reasons.values()), axis=0)]
    is_judged = note == ""
    for row in np.flatnonzero(is_judged * seen.missed_exons).tolist():
        note[row] = f"not callable: {seen.missed_exons[row]} of {genes.exon_counts[row]} exons"
    statuses = np.array(["not callable", "partly callable", "normal"], object)
    in_tumour = np.where(is_judged, normal, _fitted(tumour, chrom, genes)) if tumour else np.nan
    return {
        "start": genes.starts,
        "end": genes.ends,
        "copy_number": np.where(is_judged, normal, np.nan),
        "status": statuses[is_judged * (1 + (seen.share >= LEAST_CALLABLE))],
        "callable_share": seen.share,
        "detection_limit": np.where(is_judged, seen.limit, np.nan),
        "affected_share": np.where(is_judged, 0, np.nan),
        "tumour_copies": np.where(is_wanted & (normal > 0), in_tumour, np.nan),
        "note": note,
    }


def _fitted(tumour: Tumour, chrom: str, genes: ContigGenes) -> np.ndarray:
    """The main clone's copies at the middle of each gene; NaN on a contig that was not measured."""
    rows = [row for row in tumour.copies if row.chrom == chrom]
    places = np.searchsorted([row.end for row in rows], (genes.starts + genes.ends) // 2, "right")
    return np.array([*(row.copies for row in rows), np.nan])[places]


def _hits(genes: ContigGenes, rows: Sequence[Segment]) -> dict[int, list[_Hit]]:
    """By the gene's row. Where changes of copies lie inside each other, the innermost gives the copies."""
    changes = [row for row in rows if row.type in (*_CHANGES, "neutral") and not row.filter]
    pieces = [(start, end, call) for start, end, call in partition(changes, ()) if call]
    pieces += [
        (row.start, row.end, row) for row in rows if row.filter or row.type not in (*_CHANGES, "neutral")
    ]
    hits: dict[int, list[_Hit]] = defaultdict(list)
    for start, end, call in (piece for piece in pieces if piece[2].type != "neutral"):
        status = f"possible {call.type}" if call.filter else call.type
        whole = _Hit(status, call, 1.0, _note(status, "of the whole gene", call))
        for row in genes.within(start, end):
            gene = genes.genes[row]
            is_whole = start <= gene.start and gene.end <= end
            hits[row] += [whole] if is_whole else _in_part(whole, gene, start, end)
    return {row: own for row, own in hits.items() if own}


def _in_part(whole: _Hit, gene: Gene, start: int, end: int) -> Iterator[_Hit]:
    status, call, transcript = whole.status, whole.call, gene.transcript
    share = (min(end, gene.end) - max(start, gene.start)) / (gene.end - gene.start)
    where = f"of {transcript.describe(start, end)}" if transcript else f"of {_percent(share)} of the gene"
    note = _note(status, where, call)
    if transcript and call.type in _CHANGES and transcript.is_intronic(start, end):
        if call.filter:
            return
        low, high = min(call.start_low or start, start), max(call.end_high or end, end)
        doubt = ", whose ends may reach an exon" * bool(transcript.covered(low, high))
        status, note = (
            f"intronic {status}",
            _note(status, f"in {transcript.describe(start, end)}", call) + doubt,
        )
    yield _Hit(status, call, share, note)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{min(share, 0.99):.0%}"


def _note(status: str, where: str, call: Segment) -> str:
    cells = f" in {_percent(call.cell_fraction)} of cells" if call.is_mosaic else ""
    rejection = f" (rejected: {call.filter})" if call.filter else ""
    return f"{call.origin} {status} {where}{cells}{rejection}".lstrip()


def _verdict(hits: Sequence[_Hit]) -> _Hit:
    """The gravest, with the notes of all. Among equals, the one furthest from normal gives the copies."""
    if len(hits) == 1:
        return hits[0]
    ranked = sorted(hits, key=lambda hit: (STATUSES.index(hit.status), -_step(hit.call)))
    alike = {ranked[0].status}
    if is_mixed := {hit.status for hit in hits}.issuperset(_CHANGES):
        alike = set(_CHANGES)
    share = min(sum(hit.share for hit in hits if hit.status in alike), 1)
    notes = "; ".join(dict.fromkeys(hit.note for hit in ranked))
    return _Hit("loss and gain" if is_mixed else ranked[0].status, ranked[0].call, share, notes)


def _step(call: Segment) -> float:
    return 0 if math.isnan(call.copy_number) else abs(call.copy_number - call.normal_copies)
