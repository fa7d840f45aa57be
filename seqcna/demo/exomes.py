"""The demo's batch of hybrid captures: a few dozen genes of the demo's genome, in eight people."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from seqcna.demo.families import planted_in_reads
from seqcna.demo.inputs import LENGTHS, bam_path
from seqcna.model import Segment
from seqcna.simulate.bam import write_bam
from seqcna.simulate.design import Design
from seqcna.simulate.enrichment import Capture
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample

FOLDER, TARGETS = "exomes", "targets.bed"
GENES_WITHIN = {"chr1": 700_000, "chr2": 500_000, "chrX": 200_000}
DEPTH = 250  # a gene panel's


@cache
def design() -> Design:
    return Design.random(GENES_WITHIN)


def batch() -> list[Sample]:
    """The breakpoints lie in introns, where few reads are."""

    def exons(gene: str, first: int, last: int, change: int, homologs: tuple[int, ...] = (0,)) -> Event:
        return Event(*design().gene(gene).around(first, last), change, homologs)

    events = {
        1: [exons("GENE5", 6, 6, -1), exons("GENE24", 3, 13, +1)],
        2: [exons("GENE6", 6, 27, -1), exons("GENE20", 3, 4, +1)],
        3: [exons("GENE9", 4, 5, -1, (0, 1))],
        4: [exons("GENE31", 2, 4, -1)],
    }
    return [
        Sample(f"exome{number}", events.get(number, ()), male=number % 2 == 1, depth=DEPTH)
        for number in range(1, 9)
    ]


def planted_on_targets() -> Iterator[Segment]:
    for row in planted_in_reads(batch()):
        yield replace(row, n_markers=len(design().covered(*row.region)))


def matches_by_targets(event: Segment, call: Segment) -> bool:
    """Introns do not count, since a call ends with its targets unless reads cross its junction."""
    ours, theirs = ({start for start, _ in design().covered(*row.region)} for row in (event, call))
    same_kind = (event.sample, event.chrom, event.type) == (call.sample, call.chrom, call.type)
    return same_kind and 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def write_batch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    design().write_bed(folder / TARGETS)
    kit = Capture(Reference.random(LENGTHS), design())
    for sample in batch():
        write_bam(bam_path(folder, sample), kit.reference, sample, kit=kit)
