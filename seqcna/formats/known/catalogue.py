"""A file's entries in compact columns, indexed by place."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from seqcna.formats.file_types import is_variant_file, require_end_marker
from seqcna.formats.known.entries import Entry, Kind
from seqcna.formats.known.records import vcf_entries
from seqcna.formats.known.tables import find_layouts
from seqcna.formats.stated_build import stated_build
from seqcna.formats.text import local_file
from seqcna.formats.vcf import open_vcf
from seqcna.model import Genome, InputError, Region, canonical
from seqcna.model.genome import MAX_CONTIGS
from seqcna.support.files import StrPath

MAX_ENTRIES = 20_000_000
MAX_NAME_LENGTH = 200  # characters; dbVar names a variant by every call that it was seen in
_POSITION_BITS = 31
_LENGTH_CLASSES = np.arange(_POSITION_BITS + 1)  # class n holds the lengths of n bits


def read_known(path: StrPath) -> list["Catalogue"]:
    """One for each build that the file has positions for."""
    require_end_marker(local_file(path))
    if is_variant_file(path):
        vcf = open_vcf(path)
        return [Catalogue(path, vcf_entries(vcf), stated_build(vcf.header), Genome(vcf.contig_lengths()))]
    return [Catalogue(path, layout.entries(), layout.build, Genome({})) for layout in find_layouts(path)]


class Catalogue:
    """`build` is the one that the file names, if any. `genome` has its header's lengths, or else its reach.

    Entries are sorted by contig, class of length and start. Within a class, those that reach a position
    start at most the class's longest length before it, so long entries do not slow the search for short ones.
    """

    def __init__(self, path: StrPath, entries: Iterable[Entry], build: str, stated: Genome) -> None:
        self.path, self.build = path, build
        self._contigs: dict[str, int] = {}
        self._names = bytearray()
        numbers, frequencies, name_ends = self._gather(entries)
        if not frequencies.size:
            raise InputError(f"{path} holds no losses, gains or regions; check that it is the right file")
        contigs, self._starts, self._ends, self._traits = numbers.T
        self._frequencies, self._name_ends = frequencies, name_ends
        keys = _keys(contigs, np.frexp(self._ends - self._starts)[1], self._starts)
        self._order = keys.argsort(kind="stable").astype(np.int32)
        self._keys = keys[self._order]
        reach = np.zeros(len(self._contigs), np.int32)
        np.maximum.at(reach, contigs, self._ends)
        lengths = dict(zip(self._contigs, reach.tolist(), strict=True))
        self.genome = stated if stated.lengths else Genome(lengths, exact=False)

    def _gather(self, entries: Iterable[Entry]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        numbers, frequencies, name_ends = array("i"), array("d"), array("q", [0])
        traits: dict[tuple[Kind, str, str], int] = {}
        for (chrom, start, end), name, kind, direction, frequency, score in entries:
            contig = self._contigs.setdefault(canonical(chrom), len(self._contigs))
            numbers.extend((contig, start, end, traits.setdefault((kind, direction, score), len(traits))))
            frequencies.append(frequency)
            self._names += name[:MAX_NAME_LENGTH].encode()
            name_ends.append(len(self._names))
            if len(frequencies) > MAX_ENTRIES or contig >= MAX_CONTIGS:
                raise InputError(
                    f"{self.path} passes the limit of {MAX_ENTRIES:,} entries or {MAX_CONTIGS:,} contigs; "
                    "keep only those that you need"
                )
        self._trait_values = list(traits)
        self._is_variant = np.array([kind == Kind.VARIANT for kind, _, _ in traits])
        return np.asarray(numbers).reshape(-1, 4), np.asarray(frequencies), np.asarray(name_ends)

    @property
    def contigs(self) -> Iterable[str]:
        """Canonical names."""
        return self._contigs.keys()

    def overlapping(self, region: Region, least_variant: float = 0) -> Iterator[Entry]:
        """In the file's order, without variants that share under `least_variant` bases with the region."""
        contig = np.int64(self._contigs[region.chrom])
        firsts = _keys(contig, _LENGTH_CLASSES, (region.start - 2**_LENGTH_CLASSES).clip(0))
        lasts = _keys(contig, _LENGTH_CLASSES, np.int64(region.end))
        bounds = zip(self._keys.searchsorted(firsts), self._keys.searchsorted(lasts), strict=True)
        rows = np.sort(np.concatenate([self._order[first:last] for first, last in bounds]))
        shared = self._ends[rows].clip(max=region.end) - self._starts[rows].clip(region.start)
        wanted = (shared > 0) & ((shared >= least_variant) | ~self._is_variant[self._traits[rows]])
        for row in rows[wanted].tolist():
            kind, direction, score = self._trait_values[self._traits[row]]
            own = Region(region.chrom, int(self._starts[row]), int(self._ends[row]))
            name = self._names[self._name_ends[row] : self._name_ends[row + 1]].decode()
            yield Entry(own, name, kind, direction, float(self._frequencies[row]), score)


def _keys(contigs: np.ndarray | np.int64, classes: np.ndarray, starts: np.ndarray | np.int64) -> np.ndarray:
    return ((contigs.astype(np.int64) * _LENGTH_CLASSES.size + classes) << _POSITION_BITS) + starts
