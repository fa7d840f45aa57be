"""Each gene's status in a sample: what the calls say of it, and else whether it could be judged."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seqcna.interpret.annotation.exons import Gene
from seqcna.interpret.annotation.genes import ContigGenes, GeneMap
from seqcna.interpret.annotation.matching import widest
from seqcna.interpret.annotation.sensitivity import Sensitivity
from seqcna.interpret.whole_y import split_whole_y
from seqcna.model import Genome, Mask, SampleResult, Segment
from seqcna.model.genes import STATUSES, GeneTable
from seqcna.model.karyotype import is_pseudoautosomal
from seqcna.model.ploidy import END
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
_HALF_A_COPY = 0.5  # a candidate that fits no whole copies leaves a doubt if it is no nearer to normal
_WITH_Y = "with the whole Y"  # the `source` of a row that follows from that call


class _Hit(NamedTuple):
    """What one call does to one gene."""

    status: str
    call: Segment
    share: float
    note: str


def gene_table(genes: GeneMap, result: SampleResult, sensitivity: Sensitivity) -> GeneTable:
    rows: dict[str, list[Segment]] = defaultdict(list)
    calls, doubts = map(sensitivity.with_reach, result.calls), filter(_is_likely, result.rejected)
    for row in (*calls, *doubts, *_normal_places(result), *_with_whole_y(result)):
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
    is_doubt = row.filter in _DOUBTS or (row.filter == "not_germline" and _step(row) >= _HALF_A_COPY)
    return row.type in _CHANGES and is_doubt and not row.quality < EVEN_QUALITY


def _with_whole_y(result: SampleResult) -> Iterator[Segment]:
    """The call of a whole Y stands for its pseudoautosomal regions too, whose genes are listed on X."""
    genome = result.genome
    for call in split_whole_y(result.calls, genome, result.callable)[0]:
        added = genome.ploidy.autosomes - call.normal_copies  # by X
        shared = Segment(
            *(call.sample, *call.region, call.type, call.copy_number + added, call.cell_fraction),
            normal_copies=genome.ploidy.autosomes,
            cell_fraction_high=call.cell_fraction_high,
            origin=call.origin,
            tumour_copies=None if call.tumour_copies is None else call.tumour_copies + added,
            source=_WITH_Y,
        )
        for chrom in (chrom for chrom in genome.primary if genome.role(chrom) == "X"):
            changed = sum(own.length for own in result.calls if own.chrom == chrom and own.type in _CHANGES)
            if changed < genome.lengths[chrom] / 2:  # else X may make up for Y, as in a man with XX
                for start, end in _pseudoautosomal(genome, chrom):
                    yield replace(shared, chrom=chrom, start=start, end=end)


def _pseudoautosomal(genome: Genome, chrom: str) -> list[list[int]]:
    edges = sorted({0, END, *(at for rule in genome.ploidy.rules[genome.key(chrom)] for at in rule[:2])})
    spans = np.array(list(pairwise(edges)))
    shared: list[list[int]] = spans[is_pseudoautosomal(genome, chrom, spans[:, 0])].tolist()
    return shared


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
    touched = _hits(genes, rows)
    for row, note in _near_calls(genes, rows).items():
        if row not in touched:
            columns["note"][row] = "; ".join(filter(None, (columns["note"][row], note)))
    for row, hits in touched.items():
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
    for row in np.flatnonzero(is_judged & (seen.missed_exons > 0)).tolist():
        note[row] = f"not callable: {seen.missed_exons[row]} of {genes.exon_counts[row]} exons"
    if_judged = np.where(seen.share >= LEAST_CALLABLE, "normal", "partly callable")
    in_tumour = np.where(is_judged, normal, _fitted(tumour, chrom, genes)) if tumour else np.nan
    return {
        "start": genes.starts,
        "end": genes.ends,
        "copy_number": np.where(is_judged, normal, np.nan),
        "status": np.where(is_judged, if_judged, "not callable").astype(object),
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


def _near_calls(genes: ContigGenes, rows: Sequence[Segment]) -> dict[int, str]:
    """Notes by the gene's row, for those that lie within the uncertainty of a call's ends."""
    return {
        row: f"the uncertain end of a {call.type} may reach it"
        for call in rows
        if call.type in _CHANGES and not call.filter and widest(call) != call.region
        for row in genes.within(*widest(call)[1:])
    }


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
            lacks_exons = gene.transcript and gene.transcript.lacks_exons
            is_whole = start <= gene.start and gene.end <= end and not lacks_exons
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
        status, note = f"intronic {status}", _note(status, f"in {transcript.describe(start, end)}", call)
        if transcript.covered(*widest(call)[1:]):
            note += ", whose ends may reach an exon"
    yield _Hit(status, call, share, note)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{min(share, 0.99):.0%}"


def _note(status: str, where: str, call: Segment) -> str:
    cells = f" in {_percent(call.cell_fraction)} of cells" if call.is_mosaic else ""
    rejection = f" (rejected: {call.filter})" if call.filter else ""
    cause = f", {_WITH_Y}" if call.source == _WITH_Y else ""
    return f"{call.origin} {status} {where}{cells}{rejection}{cause}".lstrip()


def _verdict(hits: Sequence[_Hit]) -> _Hit:
    """The gravest, with the notes of all. Among equals, the one furthest from normal gives the copies."""
    if len(hits) == 1:
        return hits[0]
    settled = {hit.status for hit in hits if hit.share == 1}  # a candidate adds nothing to a call of it all
    hits = [hit for hit in hits if not (hit.call.filter and hit.call.type in settled)]
    ranked = sorted(hits, key=lambda hit: (STATUSES.index(hit.status), -_step(hit.call)))
    alike = {ranked[0].status}
    if is_mixed := {hit.status for hit in hits}.issuperset(_CHANGES):
        alike = set(_CHANGES)
    share = min(sum(hit.share for hit in hits if hit.status in alike), 1)
    notes = "; ".join(dict.fromkeys(hit.note for hit in ranked))
    return _Hit("loss and gain" if is_mixed else ranked[0].status, ranked[0].call, share, notes)


def _step(call: Segment) -> float:
    return 0 if math.isnan(call.copy_number) else abs(call.copy_number - call.normal_copies)
