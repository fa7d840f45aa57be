"""Cut losses and gains where the copies are normal, so that no row claims a gene that is as it should be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seqcna.interpret.merge.events import DISTINCT_COPIES, DISTINCT_Z, LARGE, is_from_depth, marker_rows
from seqcna.model import Alleles, Segment
from seqcna.stats.allele_levels import measured
from seqcna.stats.germline import HmmParameters
from seqcna.stats.log2_states import likeliest_runs, log2_likelihoods
from seqcna.stats.mosaic.fraction import with_wave_tails

LEAST_MARKERS = 10  # fewer may be probes that answer a change poorly
# Of an event. Any real arm has smaller places that common deletions or paralogues bring to normal.
LEAST_CUT = 0.02
MOST_NOTED = 10
PRIOR = HmmParameters()  # a CNV is as common inside an event as elsewhere


def without_normal_places(
    rows: Sequence[Segment], neutral: Sequence[Segment], alleles: Alleles | None
) -> list[Segment]:
    """`neutral` are the places at which a detector saw normal copies. The markers may show more."""
    by_contig: dict[str, list[Segment]] = {}
    for row in (*rows, *neutral):
        by_contig.setdefault(row.chrom, []).append(row)
    result = []
    for row in rows:
        if row.type not in ("loss", "gain"):
            result.append(row)
            continue
        holes = [other for other in by_contig[row.chrom] if row.overlap(other) and _denies(other, row)]
        if alleles is not None and (row.length >= LARGE or not is_from_depth(row)):
            holes += [each for each in _at_markers(row, alleles) if not any(map(each.overlap, holes))]
        cuts = [hole for hole in holes if _cuts(hole, row)]
        uncut = [hole for hole in holes if hole.type == "neutral" and hole not in cuts]
        pieces = _pieces(row, cuts, alleles) if cuts else [row]
        result += [_noted(piece, uncut) for piece in pieces]
    return result


def _cuts(hole: Segment, row: Segment) -> bool:
    """Junction reads prove a duplication inside a loss, whose genes must not be taken for lost."""
    is_proven = row.type == "loss" and bool(hole.junction_reads)
    return is_proven or hole.length >= min(LEAST_CUT * row.length, LARGE)


def _noted(row: Segment, holes: Sequence[Segment]) -> Segment:
    places = [f"{hole.start + 1}-{hole.end}" for hole in holes if row.overlap(hole)]
    if not places:
        return row
    listed = ", ".join(places[:MOST_NOTED])
    if len(places) > MOST_NOTED:
        listed += f" and {len(places) - MOST_NOTED} more"
    return _with_note(row, f"normal copies at {listed}")


def _with_note(row: Segment, note: str) -> Segment:
    return replace(row, note=f"{row.note}; {note}" if row.note else note)


def _denies(inner: Segment, outer: Segment) -> bool:
    """A mosaic goes on under a CNV of the other way, in the cells that carry it."""
    if inner.length >= outer.length or 2 * outer.overlap(inner) < inner.length:
        return False
    is_opposite = {inner.type, outer.type} == {"loss", "gain"}
    return inner.type in ("neutral", "cnloh", "heterodisomy") or (is_opposite and not outer.is_mosaic)


def _at_markers(row: Segment, alleles: Alleles) -> Iterator[Segment]:
    """The runs inside an event whose log2 is normal, and too far from the event's for a wave."""
    rows, normal = marker_rows(alleles, row), row.normal_copies
    # Where one copy is normal, probes that also bind X or Y keep their signal through a real loss.
    if (
        rows.stop - rows.start < 3 * LEAST_MARKERS
        or normal < 2
        or (alleles.normal_copies[rows] != normal).any()
    ):
        return
    own = alleles.mean_log2(rows)[0]
    copies = alleles.copies(own)
    if not abs(copies - normal) > DISTINCT_COPIES:
        return
    beyond = copies - 1 if copies > normal else copies + 1  # a CNV in the cells of a mosaic
    levels = [copies, normal, beyond] if abs(beyond - normal) > DISTINCT_COPIES else [copies, normal]
    table = log2_likelihoods(alleles, rows, levels)
    runs = likeliest_runs(table, alleles.markers.positions[rows], PRIOR.prevalence, PRIOR.event_length)
    wavy = with_wave_tails(alleles)
    for first, last, state in runs[1:-1]:
        if state == 1 and last - first >= LEAST_MARKERS:
            inside = slice(rows.start + first, rows.start + last)
            log2, error = wavy.mean_log2(inside)
            if abs(log2 - own) > DISTINCT_Z * error:
                yield measured(alleles, row.chrom, inside, row.detector)


def _pieces(row: Segment, holes: Sequence[Segment], alleles: Alleles | None) -> Iterator[Segment]:
    """Each keeps the event's measures, and its note gives the event's whole extent."""
    whole = f"part of the {row.type} of {row.start + 1:,}-{row.end:,}"
    rest = replace(_with_note(row, whole), exact_ends=False)
    for hole in sorted(holes, key=lambda each: each.start):
        # A piece that lies within the uncertainty of an end is no piece.
        if (rest.start_high or rest.start) < (hole.start if hole.start_low is None else hole.start_low):
            piece = replace(rest, end=hole.start, end_low=hole.start_low, end_high=hole.start_high)
            yield _counted(piece, row, alleles)
        if (hole.end_high or hole.end) >= (rest.end_low or rest.end):
            return
        if hole.end > rest.start:
            rest = replace(rest, start=hole.end, start_low=hole.end_low, start_high=hole.end_high)
    yield _counted(rest, row, alleles)


def _counted(piece: Segment, row: Segment, alleles: Alleles | None) -> Segment:
    if alleles is None or is_from_depth(row):
        return replace(piece, n_markers=round(row.n_markers * piece.length / row.length))
    rows = marker_rows(alleles, piece)
    return replace(piece, n_markers=rows.stop - rows.start)
