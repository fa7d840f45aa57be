"""A Y that is lost or gained whole takes its pseudoautosomal regions along, though they are listed on X."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from seqcna.detectors import whole_y
from seqcna.detectors.registry import DETECTORS
from seqcna.interpret.merge.events import is_from_depth
from seqcna.model import Genome, Mask, Segment, Segments
from seqcna.model.karyotype import is_pseudoautosomal

SAME_COPIES = 0.55  # a detector of whole copies rounds those of a mosaic, either way near a half
SAME_DEPTH = 0.2  # copies
SAME_SHIFT = 0.1
WHOLE = 0.9  # of Y


def split_whole_y(calls: Iterable[Segment], genome: Genome, seen: Mask | None) -> tuple[Segments, Segments]:
    """The call of the whole Y, if any, which names all that saw a part of it; and the other events' calls.

    Without alleles, that call is depth's, over most of the Y that was `seen`.
    """
    rows = list(calls)
    event = next((row for row in rows if row.source == whole_y.ENTRY.name), None)
    if event is None and seen and genome.build:
        event = next((row for row in rows if _is_whole_y(row, genome, seen)), None)
    if event is None:
        return Segments(), Segments(rows)
    parts = [row for row in rows if row is event or _is_part(row, event, genome)]
    sources = {row.source for row in parts}
    event = replace(event, detector=",".join(name for name in DETECTORS if name in sources))
    return Segments([event]), Segments(row for row in rows if row not in parts)


def _is_whole_y(call: Segment, genome: Genome, seen: Mask) -> bool:
    if genome.role(call.chrom) != "Y":
        return False
    before, inside, after = seen.kept_bases(call.chrom, [0, call.start, call.end, genome.lengths[call.chrom]])
    return bool(inside > WHOLE * (before + inside + after))


def _is_part(call: Segment, event: Segment, genome: Genome) -> bool:
    if call.junction_reads or {call.type, event.type} == {"loss", "gain"}:
        return False
    if call.chrom == event.chrom:
        rounds = not is_from_depth(call)
        return abs(call.copy_number - event.copy_number) < (SAME_COPIES if rounds else SAME_DEPTH)
    if not is_pseudoautosomal(genome, call.chrom, np.array([(call.start + call.end) // 2]))[0]:
        return False
    if call.type == event.type:
        return abs(call.copy_number - 1 - event.copy_number) < SAME_COPIES
    return abs((0.5 if math.isnan(call.baf_shift) else call.baf_shift) - event.baf_shift) < SAME_SHIFT
