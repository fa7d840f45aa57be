"""A panel's SNPs as the panel itself codes them, and their pairing with markers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqcna.model import Genome, InputError, Markers, canonical
from seqcna.support.numeric import name_hashes

MIN_SITES = 20
MIN_OVERLAP = 0.2  # a dense panel of another build has a SNP at a few percent of positions by chance
MAX_MOVED = 0.1  # versions of a manifest move few markers; another build moves nearly all
MAX_SHIFT = 1000  # bases; a name further off would put its site among the wrong neighbours
_POSITION_BITS = 32


@dataclass(frozen=True, eq=False)
class PanelSites:
    """One SNP a position, in order of `places`: the number of the contig, then the 0-based position.

    `lengths` are those that the panel declares. `bases` has REF and ALT. `alleles` is packed, 1 for ALT.
    `b_allele` is the B of the array marker in `names`, as its manifest gave it: 0 REF, 1 ALT, -1 unknown.
    """

    contigs: list[str]
    lengths: Mapping[str, int]
    haplotypes: int
    places: np.ndarray
    names: np.ndarray
    bases: np.ndarray
    b_allele: np.ndarray
    alleles: np.ndarray

    @cached_property
    def rows(self) -> dict[str, slice]:
        edges = np.searchsorted(self.places, place(np.arange(len(self.contigs) + 1), 0)).tolist()
        spans = zip(self.contigs, edges, edges[1:], strict=False)
        return {name: slice(start, stop) for name, start, stop in spans if start < stop}

    @property
    def positions(self) -> np.ndarray:
        return self.places & ((1 << _POSITION_BITS) - 1)


def place(contigs: np.ndarray, positions: np.ndarray | int) -> np.ndarray:
    return (contigs.astype(np.int64) << _POSITION_BITS) + positions


def contig_of(places: np.ndarray) -> np.ndarray:
    return places >> _POSITION_BITS


def panel_contig(name: str, genome: Genome | None = None) -> str:
    """A contig's canonical name. PLINK puts pseudoautosomal sites on XY, at their positions on X."""
    bare = genome.key(name) if genome else canonical(name)
    return "X" if bare == "XY" else bare


def marker_places(markers: Markers, contigs: list[str]) -> np.ndarray:
    """Each marker's place; negative if it has no alleles or lies on another contig."""
    numbers = {name: number for number, name in enumerate(contigs)}
    codes = np.array([numbers.get(panel_contig(chrom, markers.genome), -1) for chrom in markers.rows])
    sizes = [rows.stop - rows.start for rows in markers.rows.values()]
    return np.where(markers.polymorphic, place(np.repeat(codes, sizes), markers.positions), -1)


def find(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index of each wanted value, or -1."""
    if not ordered.size:
        return np.full(wanted.size, -1)
    index = np.searchsorted(ordered, wanted).clip(max=ordered.size - 1)
    return np.where(ordered[index] == wanted, index, -1)


class NameIndex:
    """Finds names by 64-bit digests, which sort far faster than text."""

    def __init__(self, names: np.ndarray) -> None:
        self._names = names
        digests = name_hashes(names)
        self._order = np.argsort(digests, kind="stable")
        self._digests = digests[self._order]

    def find(self, names: np.ndarray) -> np.ndarray:
        rows = self._order[find(self._digests, name_hashes(names))]
        return np.where((self._names[rows] == names) & (names != b"."), rows, -1)


def require_same_lengths(lengths: Mapping[str, int], markers: Markers, label: str) -> None:
    if shared := {name: length for name, length in lengths.items() if markers.genome.find(name)}:
        Genome(shared).require_same_build(markers.genome, label, "the markers")


def pair(sites: PanelSites, markers: Markers, label: str) -> np.ndarray:
    """Each marker's site, or -1: the one at its position, else the one of its name close by."""
    places = marker_places(markers, sites.contigs)
    paired = find(sites.places, places)
    rest = np.flatnonzero((paired < 0) & (places >= 0))
    if rest.size and sites.places.size:
        named = NameIndex(sites.names).find(markers.names[rest])
        moved = (named >= 0) & (contig_of(sites.places[named]) == contig_of(places[rest]))
        paired[rest[moved]] = named[moved]
        if moved.sum() > MAX_MOVED * np.count_nonzero(paired >= 0):
            row = rest[moved.argmax()]
            raise InputError(
                f"{label} has {moved.sum():,} of the markers at other positions, such as "
                f"{markers.names[row].decode(errors='replace')!r} at {sites.positions[paired[row]] + 1:,} "
                f"in place of {markers.positions[row] + 1:,}; give a panel of the markers' genome build"
            )
        paired[rest[np.abs(sites.places[named] - places[rest]) > MAX_SHIFT]] = -1
    return paired


def count_within(places: np.ndarray, bounds: np.ndarray) -> int:
    """How many places lie between the first and last of the ordered `bounds` on their contig."""
    if not bounds.size:
        return 0
    before = (np.searchsorted(bounds, places, "right") - 1).clip(min=0)
    after = np.searchsorted(bounds, places).clip(max=bounds.size - 1)
    low, high = bounds[before], bounds[after]
    return int(np.count_nonzero((low <= places) & (places <= high) & (contig_of(low) == contig_of(high))))


def require_overlap(found: int, markers: int, snps: int, label: str) -> None:
    """Refuse too few shared SNPs. `markers` and `snps` count each side where both reach."""
    if found < max(MIN_SITES, MIN_OVERLAP * min(markers, snps)):
        raise InputError(
            f"{label} has a usable SNP at only {found:,} of the {markers:,} markers in the regions that it "
            "covers; give a panel of the markers' genome build and chromosomes"
        )


def allele_frequency(alleles: np.ndarray, haplotypes: int) -> np.ndarray:
    """The share of set bits in each row."""
    ones = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1, dtype=np.uint8)
    counts = np.empty(len(alleles), np.float32)
    for start in range(0, len(alleles), 4096):
        rows = slice(start, start + 4096)
        counts[rows] = ones.take(alleles[rows]).sum(axis=1, dtype=np.uint32)
    return counts / np.float32(haplotypes)
