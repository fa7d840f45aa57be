"""The sites of several files of allele depths as one set of markers."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from seqcna.arrays.builds import recognise
from seqcna.model import Genome, InputError, Markers, Mask, canonical
from seqcna.model.builds import Build
from seqcna.normalise.alleles.from_reads import thinned_sites
from seqcna.normalise.alleles.read_shares import USUAL_ERROR, call_genotypes
from seqcna.reads.allele_depths import AlleleDepths
from seqcna.stats.spans import end_to_end, in_spans


def join_sites(
    files: Sequence[AlleleDepths], genome: Genome, mask: Mask
) -> tuple[Markers, list[np.ndarray], Counter[str]]:
    """The markers; per file the row of its sites for each marker, or -1; and what was dropped, by reason.

    A position that has two records in a file, or two pairs of alleles among the files, is multi-allelic.
    """
    keys = [_keys(file, genome) for file in files]
    union = np.zeros(0, np.int64)
    for own in keys:
        union = np.sort(np.concatenate([union, own]), kind="stable")
        union = union[np.diff(union, prepend=-1) > 0]
    bases = np.zeros((union.size, 2), "S1")
    names = np.zeros(union.size, np.result_type(*(file.names for file in files)))
    preference = np.zeros(union.size, np.int64)
    covered, doubtful = np.zeros((2, union.size), bool)
    polymorphic = np.ones(union.size, bool)
    for file, own in zip(files, keys, strict=True):
        rows, sites = np.searchsorted(union, own), file.sites
        known = sites["bases"][:, 0] != b""
        doubtful[rows] |= known & (bases[rows, 0] != b"") & (bases[rows] != sites["bases"]).any(1)
        doubtful |= np.bincount(rows, minlength=union.size) > 1
        bases[rows[known]], names[rows] = sites["bases"][known], file.names
        preference[rows] += _heterozygotes(file) + sites["polymorphic"]
        polymorphic[rows] &= sites["polymorphic"]
        covered[rows] |= sites["covered"]
    dropped = sum((Counter(file.dropped) for file in files), Counter[str]())
    dropped["several alleles at one position"] = int(np.count_nonzero(doubtful))
    dropped["no reads"] = int(np.count_nonzero(~covered & ~doubtful))
    chosen = _chosen(genome, union, covered & ~doubtful, preference, mask, dropped)
    rows = np.concatenate(list(chosen.values()))
    slices, positions = end_to_end(chosen), union[rows] & 0xFFFFFFFF
    markers = Markers(genome, slices, positions, names[rows], polymorphic[rows], "REF/ALT", bases=bases[rows])
    reasons = Counter({reason: count for reason, count in dropped.items() if count})
    return markers, [_sources(union, own)[rows] for own in keys], reasons


def _keys(file: AlleleDepths, genome: Genome) -> np.ndarray:
    """Each site's contig and position as one number, which sorts in the genome's order."""
    number = {name: index for index, name in enumerate(genome.lengths)}
    contigs = np.array([number[genome.find(name) or name] for name in file.contigs])
    return contigs[file.sites["contig"]] << 32 | file.sites["position"]


def _heterozygotes(file: AlleleDepths) -> np.ndarray:
    """How many samples are heterozygous at each site: by the file's genotypes, or else by the reads."""
    if file.source.has_genotypes:
        return file.sites["heterozygotes"]
    count = np.zeros(len(file.sites), np.int32)
    for column in range(len(file.source.samples)):
        reference, alt = file.load(column)["reads"].T.astype(np.float32)
        count += call_genotypes(alt, reference + alt, USUAL_ERROR) == 1
    return count


def _sources(union: np.ndarray, keys: np.ndarray) -> np.ndarray:
    sources = np.full(union.size, -1, np.int32)
    sources[np.searchsorted(union, keys)] = np.arange(keys.size)
    return sources


def _chosen(
    genome: Genome,
    keys: np.ndarray,
    usable: np.ndarray,
    preference: np.ndarray,
    mask: Mask,
    dropped: Counter[str],
) -> dict[str, np.ndarray]:
    chosen, primary = {}, set(genome.primary)
    edges = np.searchsorted(keys, np.arange(len(genome.lengths) + 1) << 32)
    for name, first, last in zip(genome.lengths, edges, edges[1:], strict=False):
        count = int(np.count_nonzero(usable[first:last]))
        if name not in primary:
            dropped["not on a nuclear chromosome"] += count
        elif count:
            positions = keys[first:last] & 0xFFFFFFFF
            rows = np.flatnonzero(usable[first:last] & within(mask, name, positions))
            dropped["masked"] += count - rows.size
            if rows.size:
                chosen[name] = first + rows[thinned_sites(positions[rows], preference[first + rows])]
                dropped["sharing reads with a neighbour"] += rows.size - chosen[name].size
    if not chosen:
        raise InputError("no SNV on a chromosome is left to call; check the mask and the exclusions")
    return chosen


def within(mask: Mask, chrom: str, positions: np.ndarray) -> np.ndarray:
    return in_spans(positions, mask.intervals(chrom))


def joined_genome(files: Sequence[AlleleDepths], stated: Build | None = None) -> Genome:
    """Lengths come from the headers, else from a build that the positions show, else from the last sites."""
    headers = [file.source.declared for file in files]
    build = stated or next((header.build for header in headers if header.build), None)
    if not all(
        header.find(name) for file, header in zip(files, headers, strict=True) for name in file.contigs
    ):
        build = build or recognise(_positions(files))
    key = Genome(build.lengths).key if build else canonical
    declared: dict[str, int] = {}
    for file, header in zip(files, headers, strict=True):
        for name, length in header.lengths.items():
            if declared.setdefault(key(name), length) != length and key(name) != "MT":
                cause = f"{name} has another length in {file.source.path} than in an earlier file"
                raise InputError(f"{cause}; they come from different builds, so use files made for one")
    spellings: dict[str, str] = {}
    reach: Counter[str] = Counter()
    for file in files:
        for name, own in positions_by_contig(file):
            spellings.setdefault(key(name), name)
            reach[key(name)] = end = max(reach[key(name)], int(own.max()))
            if end > declared.get(key(name), end) and key(name) != "MT":
                raise InputError(f"{file.source.path} has sites past the end of {name}; check its build")
    if reach.keys() <= declared.keys():
        return Genome({spellings[name]: length for name, length in declared.items() if name in reach})
    known = {**(build.lengths if build else {}), **declared}
    lengths = {spellings[name]: max(known.get(name, 0), end) for name, end in reach.items()}
    return Genome(lengths, exact=reach.keys() <= known.keys())


def positions_by_contig(file: AlleleDepths) -> Iterator[tuple[str, np.ndarray]]:
    """Positions from 1."""
    order = np.argsort(file.sites["contig"], kind="stable")
    groups = np.split(file.sites["position"][order] + 1, np.bincount(file.sites["contig"]).cumsum()[:-1])
    return zip(file.contigs, groups, strict=True)


def _positions(files: Sequence[AlleleDepths]) -> dict[str, np.ndarray]:
    """One file's worth of sites, with each contig's last."""
    parts: dict[str, list[np.ndarray]] = {}
    for file in files:
        for name, own in positions_by_contig(file):
            parts.setdefault(canonical(name), []).extend((own[:: len(files)], own.max(keepdims=True)))
    return {name: np.sort(np.concatenate(own)) for name, own in parts.items()}


def flags_within(markers: Markers, regions: Mask) -> np.ndarray:
    return np.concatenate(
        [within(regions, chrom, markers.positions[rows]) for chrom, rows in markers.rows.items()]
    )
