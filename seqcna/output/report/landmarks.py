"""What a place can be found by, and whether it could be called. assets/places.js reads it."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from seqcna.model import Genome, Mask, Region, SampleResult, Segment
from seqcna.model.contigs import PLINK_NUMBERS, longest
from seqcna.model.genes import GeneTable
from seqcna.output.report.encoding import choices, first_that_fit, positions, rounded, series, wholes

MAX_GAPS = 20_000  # the longest; the signal's own missing values show the others
MAX_NAMED_CONTIGS = 20_000


def contig_data(result: SampleResult) -> list[dict[str, object]]:
    """The contigs that are called, the longest of a shattered assembly, and any other with a call."""
    genome = result.genome
    kept = longest(genome.lengths, MAX_NAMED_CONTIGS) | {row.chrom for row in result.calls + result.rejected}
    names = [name for name in genome.lengths if name in kept]
    gaps = _gaps(result.callable, genome, names) if result.callable else {}
    numbers = {genome.find(number): number for number in PLINK_NUMBERS}
    contigs = []
    for name in names:
        contig = {
            "name": name,
            "length": int(genome.lengths[name]),
            "aliases": sorted({genome.key(name), numbers.get(name, name)} - {name}),
            "is_sexual": genome.role(name) != "autosome",
            "bands": [band[:3] for band in result.bands.get(name, ())] or _arms(genome, name),
            "gaps": name in gaps and positions(gaps[name].ravel()),
        }
        contigs.append({key: value for key, value in contig.items() if value})
    return contigs


def _arms(genome: Genome, name: str) -> list[tuple[int, int, str]]:
    if (centromere := genome.centromere(name)) is None:
        return []
    middle = sum(centromere) // 2
    return [(0, middle, "p"), (middle, max(int(genome.lengths[name]), middle + 1), "q")]


def _gaps(callable_bases: Mask, genome: Genome, names: Sequence[str]) -> dict[str, np.ndarray]:
    uncallable = ~callable_bases
    gaps = {name: uncallable.intervals(name, genome.lengths[name]) for name in names}
    lengths = np.sort(np.concatenate([np.diff(own).ravel() for own in gaps.values()]))
    too_short = lengths[-MAX_GAPS - 1] if lengths.size > MAX_GAPS else 0
    return {name: own[np.diff(own).ravel() > too_short] for name, own in gaps.items()}


def region_data(regions: Mask, genome: Genome) -> dict[str, object]:
    """Their number and length, and the first of them."""
    spans = [
        Region(name, *span)
        for name, length in genome.lengths.items()
        for span in regions.intervals(name, length).tolist()
    ]
    return {"count": len(spans), "bases": sum(end - start for _, start, end in spans), "first": spans[:1]}


def gene_data(genes: GeneTable) -> dict[str, object]:
    return {
        "contigs": [(chrom, len(list(run))) for chrom, run in groupby(genes.chrom)],
        "names": ",".join(genes.gene),
        "starts": positions(genes.start),
        "lengths": wholes(genes.end - genes.start),
        "status": choices(genes.status),
        "note": choices(genes.note),
        "callable_share": series(genes.callable_share, 0, 1),
        "copy_number": rounded(genes.copy_number, 0.01),
        "detection_limit": rounded(genes.detection_limit, 10),
    }


def exon_data(genes: GeneTable, calls: Sequence[Segment], budget: float) -> list[tuple[int, list[int]]]:
    """A gene's index, and the steps between its exons' ends. Genes that a call cuts come first."""
    chroms = np.array(genes.chrom)
    is_cut = np.zeros(chroms.size, bool)
    for chrom in {call.chrom for call in calls}:
        ends = np.sort([end for call in calls if call.chrom == chrom for end in (call.start, call.end)])
        own = chroms == chrom
        is_cut[own] = ends.searchsorted(genes.start[own]) < ends.searchsorted(genes.end[own], "right")
    order = np.argsort(~is_cut, kind="stable").tolist()
    rows = (
        (index, np.diff(genes.exons[index].ravel(), prepend=genes.start[index]).tolist())
        for index in order
        if genes.exons[index].size
    )
    return first_that_fit(rows, budget)
