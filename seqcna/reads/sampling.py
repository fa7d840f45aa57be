"""Which parts of indexed files to read for some regions or sites."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from seqcna.model import Counts, Genome, Mask, Region, canonical
from seqcna.model.excerpt import STEP, Excerpt, bases_in, regions_of
from seqcna.reads.bam_index import TILE_SHIFT
from seqcna.reads.bam_regions import Span

# Bases on each side. Waves are fitted, and told from noise, only along unbroken sequence: with 50 kb alone,
# calls in the healthy genomes had half of their quality. Several regions share the first length.
FLANK, LEAST_FLANK = 250_000, 50_000
MATE_REACH = 1100  # bases; a fragment counts at its middle, up to a kilobase from the read that speaks for it
WINDOW = 20_000  # bases: two blocks of a pool, and little more than an index can point to
WINDOWS = 20  # on the autosomes. With waves of 3%, they give the level to 0.7%
LEAST_RECORDS = 50_000  # in those windows, so that counting adds little to that
# A median of so many stands two gaps or events. Over half of a human Y is gaps and satellites.
CONTIG_WINDOWS, Y_WINDOWS = 6, 12
AUTOSOMES = 7  # a median of so many stands three aneuploidies; a stored pool is read by whole contigs
SAMPLED_SHARE = 0.5  # of the focus' longest part: longer events are fainter, and need a surer level
MOST_READ = 1 / 3  # of the genome; beyond, little is saved and the whole file gives the better baseline
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly however many are taken
NEARBY_STEPS = 5
LEAST_ENRICHMENT = 3  # capture gives tens or more; a genome's gaps, X and Y in the windows give up to 2
LEAST_FILLED = 0.5  # of the windows' steps; gaps leave a tenth of a human genome empty


def flanked(wanted: Mask, genome: Genome, flank: int) -> Mask:
    return Mask.from_intervals(
        (
            chrom,
            max(start - flank, 0) // STEP * STEP,
            min(-(-(end + flank) // STEP) * STEP, genome.lengths[chrom]),
        )
        for chrom, start, end in regions_of(wanted, genome)
    )


def around(regions: Mask, genome: Genome) -> Mask:
    """The regions with the flanks that calling needs."""
    count = len(list(regions_of(regions, genome)))
    return flanked(regions, genome, max(FLANK // max(count, 1), LEAST_FLANK))


def plan(genome: Genome, wanted: Mask, focus: Mask, records: int) -> Excerpt | None:
    """For files of at least so many `records`. None if they are better read whole.

    The windows for shallower files include those for deeper ones, so stored counts fit together.
    """
    total = sum(genome.lengths[name] for name in genome.primary)
    parts = list(regions_of(focus, genome))
    longest = max((end - start for _, start, end in parts), default=0)
    bases = max(LEAST_RECORDS * total / max(records, 1), SAMPLED_SHARE * longest)
    scale = 2 ** max(math.ceil(math.log2(max(bases, 1) / (WINDOWS * WINDOW))), 0)
    if not parts or scale * WINDOWS * WINDOW > MOST_READ * total:
        return None
    sampled = Mask.from_intervals(_sample(genome, {part.chrom for part in parts}, scale))
    excerpt = Excerpt(genome, wanted, focus, sampled)
    return excerpt if bases_in(regions_of(excerpt.read, genome)) <= MOST_READ * total else None


def is_unenriched(counts: Counts) -> bool:
    """Whether the wanted places of an excerpt are about as deep as its windows."""
    if (excerpt := counts.excerpt) is None or not is_representative(counts):
        return False
    on, off = (_mean_depth(counts, mask) for mask in (excerpt.wanted, excerpt.sampled & ~excerpt.focus))
    return on < LEAST_ENRICHMENT * off


def _mean_depth(counts: Counts, mask: Mask) -> float:
    fragments = bins = 0
    for name, values in counts.bins.items():
        ranges = (mask.intervals(name) + np.array([0, counts.bin_size - 1])) // counts.bin_size
        fragments += sum(int(values[first:last].sum()) for first, last in ranges.tolist())
        bins += int(np.diff(ranges).sum())
    return fragments / max(bins, 1)


def is_representative(counts: Counts) -> bool:
    """Whether most of the windows, if any, have reads, unlike in a panel or a cut-out file."""
    if (excerpt := counts.excerpt) is None:
        return True
    filled, step = [], STEP // counts.bin_size
    for chrom, windows in groupby(regions_of(excerpt.sampled, excerpt.genome), attrgetter("chrom")):
        if excerpt.genome.role(chrom) == "Y":
            continue
        values = counts.bins.get(counts.genome.find(chrom) or "", np.zeros(0))
        for _, start, end in windows:
            firsts = range(start // counts.bin_size, end // counts.bin_size, step)
            filled += [bool(values[first : first + step].any()) for first in firsts]
    return filled.count(True) > LEAST_FILLED * len(filled)


def spans_to_read(excerpt: Excerpt) -> list[Span]:
    """Where a file of its genome has the reads that count in it. Parts lie a STEP or more apart."""
    return [
        (number, max(start - MATE_REACH, 0), end + MATE_REACH)
        for number, name in enumerate(excerpt.genome.lengths)
        if excerpt.covers(name)
        for start, end in excerpt.spans(name).tolist()
    ]


def _sample(genome: Genome, wanted: set[str], scale: int) -> Iterator[Region]:
    autosomes = _longest([name for name in genome.primary if genome.role(name) == "autosome"], genome, scale)
    total = sum(genome.lengths[name] for name in autosomes)
    counts = {name: math.ceil(scale * WINDOWS * genome.lengths[name] / total) for name in autosomes}
    for role, count in (("X", CONTIG_WINDOWS), ("Y", Y_WINDOWS)):
        names = [name for name in genome.primary if genome.role(name) == role]
        counts |= dict.fromkeys(_longest(names, genome, 1), count * max(scale // 4, 1))
    for name in wanted:
        counts[name] = max(counts.get(name, 0), CONTIG_WINDOWS)
    for name, count in counts.items():
        shares = [(0.5 + GOLDEN * number) % 1 for number in range(count)]
        middles = [share * genome.lengths[name] for share in shares]
        if genome.build:  # they show whether the reference holds these regions twice
            middles += [sum(span) / 2 for span in genome.build.pseudoautosomal.get(genome.key(name), ())[:1]]
        yield from (_window(name, middle, genome.lengths[name]) for middle in middles)


def _longest(names: Sequence[str], genome: Genome, scale: int) -> list[str]:
    """A few contigs; or of a fragmented assembly, enough to leave room between the windows."""
    names = sorted(names, key=lambda name: (-genome.lengths[name], canonical(name)))
    lengths = np.cumsum([genome.lengths[name] for name in names])
    return names[: max(AUTOSOMES, int(lengths.searchsorted(scale * WINDOWS * WINDOW / MOST_READ)))]


def _window(chrom: str, middle: float, length: int) -> Region:
    """Of the starts nearby, the one with the fewest reads between it and an entry of a BAM's index."""
    latest = max(length - WINDOW, 0) // STEP
    nearest = int(middle - WINDOW / 2) // STEP - NEARBY_STEPS // 2
    starts = (STEP * min(max(nearest + step, 0), latest) for step in range(NEARBY_STEPS))
    start = min(starts, key=lambda start: (start - MATE_REACH) % (1 << TILE_SHIFT))
    return Region(chrom, start, min(start + WINDOW, length))
