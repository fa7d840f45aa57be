"""A phased VCF or a stored fit, as a Panel at a run's markers."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from seqcna.formats.archive import Archive
from seqcna.formats.file_types import FileType, file_type
from seqcna.haplotypes import clusters, orientation, sites
from seqcna.haplotypes.genetic_map import genetic_positions, read_genetic_map
from seqcna.haplotypes.phased_vcf import open_phased, read_sites
from seqcna.haplotypes.stored import KIND, VERSION, FittedPanel, read_reference
from seqcna.model import InputError, Markers
from seqcna.model.panel import ClusterFit, Panel
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)

MIN_ORIENTED = 0.5  # of the shared SNPs; A/T and C/G SNPs are a sixth of all
FrequencyReader = Callable[[], np.ndarray]


def require_panel(path: StrPath, genetic_map: StrPath | None) -> None:
    """Before long work: refuse a panel whose header is unusable, or a map that cannot be read."""
    if file_type(path) is FileType.STORED:
        Archive(path, KIND, VERSION)
    else:
        open_phased(path)
    if genetic_map is not None:
        read_genetic_map(genetic_map)


def open_panel(
    path: StrPath,
    markers: Markers,
    genetic_map: StrPath | None = None,
    threads: int = 1,
    evidence: FrequencyReader | None = None,
) -> Panel:
    """Read a stored or phased panel, and orient its haplotypes to the markers' B alleles.

    `evidence` gives each marker's B frequency, NaN where unknown; by default, the markers' own.
    It is called only if some markers' bases are unknown. Fits are read or computed when first asked for.
    """
    if file_type(path) is FileType.STORED:
        reference = _stored_reference(path, markers, genetic_map)
    else:
        reference = vcf_reference(path, markers, genetic_map, threads)
    rows, paired, b_is_ref = _usable(reference.sites, markers, evidence, str(path))
    haplotypes = reference.sites.haplotypes
    alleles = reference.sites.alleles.take(paired, axis=0)
    np.bitwise_xor(alleles, np.packbits(np.ones(haplotypes, bool)), out=alleles, where=b_is_ref[:, None])
    centimorgans, first = reference.centimorgans[paired], np.zeros(rows.size, bool)
    for span in markers.rows.values():
        own = slice(*np.searchsorted(rows, (span.start, span.stop)))
        first[own][:1] = True
        centimorgans[own] = np.maximum.accumulate(centimorgans[own])
    count, fit = reference.fits, reference.fit
    fits = _LazyFits(count, lambda number: clusters.at_markers(fit(number), paired, first, b_is_ref))
    return Panel(rows, haplotypes, alleles, centimorgans, fits)


def vcf_reference(path: StrPath, markers: Markers, genetic_map: StrPath | None, threads: int) -> FittedPanel:
    distances = None if genetic_map is None else read_genetic_map(genetic_map)  # before the long read
    found = read_sites(path, markers)
    centimorgans = genetic_positions(found, distances)
    fit = partial(clusters.fit_clusters, found, centimorgans, threads=threads)
    return FittedPanel(found, centimorgans, clusters.FITS, fit)


def labelled(found: sites.PanelSites, markers: Markers, label: str) -> sites.PanelSites:
    """The sites under their markers' names, with what a manifest says of B, for later runs that lack it."""
    _usable(found, markers, None, label)
    paired = sites.pair(found, markers, label)
    own, rows = np.unique(paired, return_index=True)
    own, rows = own[own >= 0], rows[own >= 0]
    names, b_allele = found.names.astype(np.result_type(found.names, markers.names)), found.b_allele.copy()
    if markers.coding == "A/B":
        names[own] = markers.names[rows]
        if markers.bases is not None:
            b_allele[own] = orientation.by_bases(markers.bases[rows], found.bases[own])
    return replace(found, names=names, b_allele=b_allele)


def _stored_reference(path: StrPath, markers: Markers, genetic_map: StrPath | None) -> FittedPanel:
    reference = read_reference(path)
    sites.require_same_lengths(reference.sites.lengths, markers, str(path))
    if genetic_map is None:
        return reference
    return reference._replace(centimorgans=genetic_positions(reference.sites, read_genetic_map(genetic_map)))


def _usable(
    found: sites.PanelSites, markers: Markers, evidence: FrequencyReader | None, label: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The markers that have an oriented site, those sites, and where B is REF."""
    paired = sites.pair(found, markers, label)
    rows = np.flatnonzero(paired >= 0)
    places = np.sort(sites.marker_places(markers, found.contigs), kind="stable")
    covered, snps = sites.count_within(places, found.places), sites.count_within(found.places, places)
    sites.require_overlap(rows.size, covered, snps, label)
    b_allele = orientation.orient(found, markers, rows, paired[rows], evidence, label)
    kept = rows[b_allele != orientation.UNKNOWN]
    if kept.size < MIN_ORIENTED * rows.size:
        raise InputError(
            f"only {kept.size:,} of the {rows.size:,} markers in {label} can be oriented: the others are A/T "
            "or C/G SNPs, or have other alleles there; give a panel and a manifest of one genome build"
        )
    counts = found.haplotypes, kept.size, markers.polymorphic.sum() - rows.size, rows.size - kept.size
    logger.info(
        "the panel has %s haplotypes at %s markers; left out %s that it lacks and %s that cannot be oriented",
        *(f"{count:,}" for count in counts),
    )
    return kept, paired[kept], b_allele[b_allele != orientation.UNKNOWN] == 0


class _LazyFits(Sequence[ClusterFit]):
    """Each fit is made once, whichever thread asks first."""

    def __init__(self, count: int, make: Callable[[int], ClusterFit]) -> None:
        self._count, self._make = count, make
        self._made: dict[int, ClusterFit] = {}
        self._lock = Lock()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        number = range(self._count)[index]
        if isinstance(number, range):
            return [self[each] for each in number]
        with self._lock:
            if number not in self._made:
                self._made[number] = self._make(number)
            return self._made[number]
