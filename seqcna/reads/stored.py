"""Counts on disk, which stand in for the alignments that made them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from itertools import chain

import numpy as np

from seqcna.formats.archive import Archive, write_archive
from seqcna.formats.stored_targets import stored_targets, targets_arrays
from seqcna.model import Counts, Genome, Library, Mask, ReadFilters
from seqcna.model.excerpt import Excerpt
from seqcna.support.files import StrPath

KIND = "counts"
# Version 1 has no GC content or orphans, and its proper pairs are those that the aligner flagged.
# Version 3 has targets, and version 4 an excerpt. Since then a file's arrays show whether it has either.
VERSION = 5
MASKS = ("wanted", "focus", "sampled")  # of an excerpt


def write_counts(counts: Counts, path: StrPath) -> None:
    metadata = {
        "sample": counts.sample,
        "lengths": dict(counts.genome.lengths),
        "exact": counts.genome.exact,
        "bin_size": counts.bin_size,
        "unit": counts.unit,
        "filters": asdict(counts.filters) if counts.filters else None,
        "library": asdict(counts.library) if counts.library else None,
    }
    if excerpt := counts.excerpt:  # only the bins that were read are stored
        bins, ambiguous, gc = (
            excerpt.packed(own, counts.bin_size) for own in (counts.bins, counts.ambiguous, counts.gc)
        )
        counts = replace(counts, bins=bins, ambiguous=ambiguous, gc=gc)
    arrays = chain(
        ((f"bins/{name}", _narrowed(values)) for name, values in counts.bins.items()),
        ((f"junctions/{name}", rows) for name, rows in counts.junctions.items()),
        ((f"ambiguous/{name}", values) for name, values in counts.ambiguous.items()),
        ((f"alleles/{name}", rows) for name, rows in counts.alleles.items()),
        ((f"gc/{name}", values) for name, values in counts.gc.items()),
        ((f"orphans/{name}", bins) for name, bins in counts.orphans.items()),
        () if counts.targets is None else targets_arrays(counts.targets),
        _excerpt_arrays(excerpt) if excerpt else (),
    )
    write_archive(path, KIND, VERSION, metadata, arrays)


def _excerpt_arrays(excerpt: Excerpt) -> Iterator[tuple[str, np.ndarray]]:
    for mask in MASKS:
        for name, edges in getattr(excerpt, mask).edges.items():
            yield f"{mask}/{name}", edges


def read_counts(path: StrPath) -> Counts:
    """Read the description now, and each contig's arrays whenever they are asked for."""
    archive = Archive(path, KIND, VERSION)
    stored, parts = archive.metadata, {name.partition("/")[0] for name in archive}
    counts = Counts(
        sample=stored["sample"],
        genome=Genome(stored["lengths"], stored["exact"]),
        bins=_StoredBins(archive, "bins/"),
        bin_size=stored["bin_size"],
        unit=stored["unit"],
        filters=ReadFilters(**stored["filters"]) if stored["filters"] else None,
        library=Library(**stored["library"]) if stored["library"] else None,
        junctions=_StoredArrays(archive, "junctions/"),
        ambiguous=_StoredArrays(archive, "ambiguous/"),
        alleles=_StoredArrays(archive, "alleles/"),
        gc=_StoredArrays(archive, "gc/"),
        orphans=_StoredArrays(archive, "orphans/"),
        targets=stored_targets(archive, os.fspath(path)) if "targets" in parts else None,
    )
    if parts.isdisjoint(MASKS):
        return counts
    masks = (Mask(dict(_StoredArrays(archive, f"{mask}/"))) for mask in MASKS)
    return counts.scattered(Excerpt(counts.genome, *masks))


def _narrowed(values: np.ndarray) -> np.ndarray:
    return values.astype(np.min_scalar_type(values.max(initial=0))) if values.dtype.kind == "u" else values


class _StoredArrays(Mapping[str, np.ndarray]):
    def __init__(self, archive: Archive, prefix: str) -> None:
        self._archive = archive
        self._names = {key.removeprefix(prefix): key for key in archive if key.startswith(prefix)}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._archive[self._names[name]]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _StoredBins(_StoredArrays):
    def __getitem__(self, name: str) -> np.ndarray:
        values = super().__getitem__(name)
        if values.dtype.kind != "u":
            return values
        # Widened again, or a caller's sums would wrap around.
        return values.astype(np.promote_types(values.dtype, np.uint32))
