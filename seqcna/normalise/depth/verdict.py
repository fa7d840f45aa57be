"""Whether a sequenced sample can be trusted: its depth, its noise, and the parts that it lacks."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from seqcna.model import Counts, InputError, Region
from seqcna.model.contigs import is_chromosome
from seqcna.model.results import Qc
from seqcna.normalise.depth.baseline import Baseline
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.pool import GridPool
from seqcna.normalise.depth.territory import Stretch, Territory, is_large, listed, spelled
from seqcna.stats.depth.events import EMPTY, MAX_EMPTY_LENGTH
from seqcna.stats.depth.noise import fit_noise
from seqcna.stats.depth.search import Findings
from seqcna.support.numeric import runs

# What other tools count for one fragment of short reads: both mates, or their bases.
UNITS_PER_FRAGMENT = {"fragments": 1, "reads": 2, "depth": 300}
# By window in bases, the relative SD beyond counting in an ordinary library. See docs/benchmarks.md.
USUAL_SD = {1000: 0.05, 10_000: 0.03, 100_000: 0.02}
LEAST_WINDOWS = 200  # among fewer, a sample's own events would pass for noise
NOISY = 3  # times the usual SD
LEAST_FRAGMENTS_PER_KB = 5  # with fewer, even 30 kb hold too few to show the loss of one copy
LEAST_ABSENT = 10_000  # unmasked bases; fewer may lack reads by chance
LEAST_LOST = 100_000  # bases; pipelines split a genome into longer parts, and filters orphan reads in shorter
LEAST_ORPHANED_BINS, FEW_ORPHANS = 2, 50  # a file with many was filtered read by read
END_DOUBT = 2000  # bases
MOST_UNLISTED = 0.2  # of a contig
NEAR_CENTROMERE = 3_000_000  # bases
LEAST_Z = 5  # of a lost copy of the longest contig
# A normal is left out only if the others are much better, since some kinds of library are all alike.
SHALLOWER, NOISIER = 5, 2


class LibraryQuality(NamedTuple):
    """`depth` is in x, where the counts tell. `noise_ratio` is the SD of windows over that of an ordinary
    library of this depth. `whole_z` is how clearly a lost copy of the longest contig would show."""

    depth: float | None
    fragments_per_kb: float
    noise_ratio: float
    whole_z: float

    @property
    def shallowness(self) -> str:
        if self.fragments_per_kb >= LEAST_FRAGMENTS_PER_KB:
            return ""
        amount = (
            f"{self.fragments_per_kb:.2g} fragments per kb" if self.depth is None else f"{self.depth:.2g}x"
        )
        return f"shallow ({amount})"

    @property
    def noisiness(self) -> str:
        return f"{self.noise_ratio:.1f} times the usual noise" if self.noise_ratio >= NOISY else ""

    def qc(self, flags: Sequence[str]) -> Qc:
        return {"depth": self.depth, "noise_ratio": self.noise_ratio, "flags": "; ".join(flags)}


def measure(counts: Counts, baseline: Baseline) -> LibraryQuality:
    depths = [part.weighted(baseline.factor) for part in baseline.parts]
    size = depths[0].bins.size
    noise = fit_noise(depths, max(max(USUAL_SD) // size, 1), "contrast")
    per_base = _units_per_base(counts, baseline)
    fragments = per_base / UNITS_PER_FRAGMENT[counts.unit]

    def variance(bins: float) -> float:
        return 1 / (noise.depth * bins) + float(noise.at(bins))

    usable = [int(np.count_nonzero(depth.expected)) for depth in depths]
    widths = {max(bases // size, 1): usual for bases, usual in USUAL_SD.items()}
    ratios = [
        variance(bins) / (1 / (fragments * bins * size) + usual**2)
        for bins, usual in widths.items()
        if sum(usable) >= LEAST_WINDOWS * bins or bins == min(widths)
    ]
    whole_z = 0.5 / math.sqrt(variance(max(usable)))
    return LibraryQuality(_in_x(counts, per_base), 1000 * fragments, math.sqrt(max(ratios)), whole_z)


def _units_per_base(counts: Counts, baseline: Baseline) -> float:
    """The normal depth of the longest autosome, or else contig, in the units that the counts came in."""
    part = max(
        baseline.parts, key=lambda part: (part.stretch.role == "autosome", np.count_nonzero(part.expected))
    )
    usable = part.expected > 0
    ((bins, given),) = counts.along([part.stretch.bins])
    scale = float(given[usable].sum(dtype=np.float64) / (part.observed[usable].sum(dtype=np.float64) or 1))
    return (scale or 1) * float(part.expected[usable].mean(dtype=np.float64)) / bins.size


def _in_x(counts: Counts, per_base: float) -> float | None:
    if (library := counts.library) and library.reads:
        return per_base * library.read_length * (1 + library.paired / library.reads)
    return per_base if counts.unit == "depth" else None


def of_library(sample: str, library: LibraryQuality, copies: Copies, territory: Territory) -> list[str]:
    """The flags. Raises InputError if no call could be trusted."""
    flaws = [text for text in (library.shallowness, library.noisiness) if text]
    if flaws and library.whole_z < LEAST_Z:
        raise InputError(
            f"{sample} is too poor to call: {' and '.join(flaws)}, so that even a lost chromosome would not "
            "show; sequence it again"
        )
    flags = [*flaws, copies.karyotype.doubt] if copies.karyotype.doubt else flaws
    wants_x = any(each.role == "X" and territory.wants(each.region) for each in territory.stretches)
    if copies.splits_shared and wants_x:
        flags.append("no calls in the pseudoautosomal regions, which the reference does not mask on Y")
    return flags


def absent_contigs(territory: Territory, present: Iterable[Stretch]) -> Iterator[Stretch]:
    """The wanted chromosomes that a sample has no reads on. Anyone may lack Y."""
    read = {stretch.region for stretch in present}
    for stretch in territory.stretches:
        region = stretch.region
        if region not in read and stretch.role != "Y" and is_large(territory.genome, region.chrom):
            wanted = np.count_nonzero(stretch.mappable[territory.wanted_bins(stretch)])
            if wanted * territory.bin_size >= LEAST_ABSENT:
                yield stretch


def unread(
    counts: Counts, stretches: Sequence[Stretch], findings: Sequence[Findings], fragment_length: int
) -> Iterator[Region]:
    """The empty stretches among the candidates that are no deletion."""
    for stretch, found in zip(stretches, findings, strict=True):
        if stretch.role == "Y":
            continue
        for event in (*found.levels, *found.small):
            region = found.depth.bins.part(*event.span).region
            callable_bases = event.width * found.depth.bins.size  # a few bins may frame an assembly gap
            reach = 2 * fragment_length + found.depth.bins.size
            if (
                event.ratio < EMPTY
                and not event.junction
                and is_lost_part(counts, region, callable_bases, reach)
            ):
                yield region


def is_lost_part(counts: Counts, empty: Region, callable_bases: int, reach: int) -> bool:
    """Whether an empty region is too long to survive, or has orphaned reads within `reach` of an end."""
    name = counts.genome.find(empty.chrom) or ""
    orphans = counts.orphans.get(name, np.zeros(0))
    near = np.abs(orphans[:, None] * counts.bin_size - np.array(empty[1:])) < reach
    is_filtered = orphans.size > FEW_ORPHANS + counts.genome.lengths.get(name, 0) / LEAST_LOST
    is_orphaned = (
        not is_filtered and callable_bases >= LEAST_LOST and near.sum(axis=0).max() >= LEAST_ORPHANED_BINS
    )
    return bool(is_orphaned or callable_bases > MAX_EMPTY_LENGTH)


def unseen(
    counts: Counts, baseline: Baseline, territory: Territory, pool: GridPool | None
) -> Iterator[Region]:
    """Missing stretches that make no candidate: rows that a table lacks, and holes that pass for gaps."""
    if counts.unit == "fragments" and (pool or territory.shows_gaps):
        return
    parts = [part for part in baseline.parts if part.stretch.role != "Y"]
    for part, (bins, values) in zip(parts, counts.along(part.stretch.bins for part in parts), strict=True):
        chrom, effect = bins.region.chrom, pool.read("effect", part.stretch) if pool else None
        is_vouched = pool is not None or territory.has_track
        empty = runs(~bins.is_read if is_vouched or territory.shows_gaps else (values == 0) & bins.is_read)
        for first, last in empty[np.diff(empty).ravel() * bins.size >= LEAST_LOST].tolist():
            region = bins.part(first, last).region
            if is_vouched:
                known = (part.stretch.mappable if effect is None else effect)[first:last]
                bases = int(np.count_nonzero(known)) * bins.size
                is_lost = bases > min(MAX_EMPTY_LENGTH, MOST_UNLISTED * bins.region.end)
            else:  # the long gaps of human assemblies all lie at centromeres
                centromere = territory.genome.centromere(chrom) or (0, bins.region.end)
                may_be_gap = (
                    region.start - NEAR_CENTROMERE < centromere[1]
                    and centromere[0] < region.end + NEAR_CENTROMERE
                )
                bases = min(region.end - region.start, MAX_EMPTY_LENGTH if may_be_gap else region.end)
                is_lost = bool(bins.is_read[first]) and is_lost_part(
                    counts, region, bases, 2 * baseline.fragment_length + bins.size
                )
            if is_lost:
                yield region


def of_missing(
    counts: Counts,
    territory: Territory,
    pool: GridPool | None,
    present: Sequence[Stretch],
    lost: Sequence[Region],
) -> list[str]:
    """The flags for what a sample lacks. Raises InputError if the other inputs have it."""
    absent = list(absent_contigs(territory, present))
    empty = [region for region in lost if territory.wants(region, END_DOUBT + 2 * territory.bin_size)]
    places = [each.region.chrom for each in absent] + [spelled(region) for region in empty]
    # Other tools are often told to count the autosomes alone.
    needed = [
        each
        for each in absent
        if everyone_has(territory, each)
        and (each.role == "autosome" or counts.genome.find(each.region.chrom))
    ]
    is_expected = pool.has_any(needed) if pool else bool(needed) and territory.shows_gaps
    if is_expected or (empty and (pool or territory.has_track or counts.filters)):
        raise InputError(
            f"{counts.sample} has no reads on {listed(places)}, so part of the file is missing; "
            "make it again, or leave that part out with --region or --exclude"
        )
    flags = [f"no reads on {listed(places)}"] if places else []
    if territory.lacking:
        flags.append(f"no calls on {listed(territory.lacking)}, which a track or the pool lacks")
    return flags


def everyone_has(territory: Territory, stretch: Stretch) -> bool:
    """A scaffold of an unknown genome may be part of Y."""
    return not territory.genome.is_guessed or is_chromosome(territory.genome.key(stretch.region.chrom))


def flawed_normals(
    libraries: Mapping[str, LibraryQuality], absent: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """The flaws of the normals that fall far short of the others. `absent` holds their missing contigs."""
    fragments = np.quantile([each.fragments_per_kb for each in libraries.values()], 0.75, method="higher")
    noise = np.quantile([each.noise_ratio for each in libraries.values()], 0.25, method="lower")
    flaws = {}
    for sample, library in libraries.items():
        own = [
            name
            for name in absent[sample]
            if 2 * sum(name in each for each in absent.values()) <= len(absent)
        ]
        reasons = (
            library.shallowness if SHALLOWER * library.fragments_per_kb < fragments else "",
            library.noisiness if library.noise_ratio > NOISIER * noise else "",
            f"no reads on {listed(own)}" if own else "",
        )
        if any(reasons):
            flaws[sample] = " and ".join(filter(None, reasons))
    return flaws if len(flaws) < len(libraries) else {}
