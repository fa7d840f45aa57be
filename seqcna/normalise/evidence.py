"""A sample's evidence, from its depth and from its alleles."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqcna.model import Alleles, Counts, Detection, Evidence, canonical
from seqcna.model.depth import block_sums
from seqcna.model.evidence import B_FIRST, B_SECOND, BAF, DEPTH_LOG2, LOG2, MISSING, PRECISION_LOG2
from seqcna.model.junctions import COLUMNS, ORIGIN
from seqcna.model.names import packed_names
from seqcna.normalise.depth.territory import Stretch
from seqcna.support.numeric import appended

OTHER_ALLELE = 0.15  # the least share of an allele that a child is taken to carry
LIKELY = 2 / 3  # the least chance at which a marker is put on a haplotype


class Signal(NamedTuple):
    """Along a stretch: depths that are 1 at two normal copies, and weights that are 0 where masked.

    On targets, a weight is the precision (one over the variance) of case over normals.
    """

    stretch: Stretch
    case: np.ndarray
    normals: np.ndarray
    weight: np.ndarray


def depth_evidence(
    counts: Counts,
    signals: Iterable[Signal],
    factor: int,
    has_normals: bool,
    has_track: bool,
    names: Mapping[str, Sequence[str]] | None = None,
) -> Evidence:
    """In bins of `factor` grid bins. Only one of the `signals` is held at a time.

    Targets are never joined, so their `factor` is 1. `names` has the name of each of their bins, by contig.
    """
    arrays: dict[str, np.ndarray] = {}
    bin_size = 0
    for signal in signals:
        chrom, bin_size = signal.stretch.region.chrom, signal.stretch.bins.size * factor
        columns = {"first_bin": np.array([0])}
        if counts.filters:  # imported counts have no reads, which is not the same as none at a junction
            columns["junctions"] = _junctions(counts, chrom)
        encoded, prefix = _encoded(signal, factor), f"{canonical(chrom)}/"
        if signal.stretch.bins.on_target is not None:
            columns |= encoded | _target_columns(signal, (names or {}).get(chrom))
        else:  # regions may give a contig in several parts
            first = signal.stretch.region.start // bin_size
            columns["first_bin"] = arrays.get(f"{prefix}first_bin", np.array([first]))
            for name, values in encoded.items():
                place, filling = first - int(columns["first_bin"][0]), 0 if name == "mappable" else MISSING
                columns[name] = appended(arrays.get(prefix + name), place, values, filling)
        arrays |= {prefix + name: values for name, values in columns.items()}
    return Evidence(arrays, bin_size, has_normals, has_track=has_track)


def _junctions(counts: Counts, chrom: str) -> np.ndarray:
    rows = counts.junctions.get(counts.genome.find(chrom) or "", np.zeros((0, COLUMNS), np.int32))
    distinct = np.diff(rows, axis=0, prepend=-1).any(axis=1)  # without unmarked duplicates
    return rows[distinct, :ORIGIN]


def _target_columns(signal: Signal, names: Sequence[str] | None) -> dict[str, np.ndarray]:
    bins = signal.stretch.bins
    assert bins.targets is not None and bins.on_target is not None
    judged = signal.weight > 0
    return {
        "case": np.where(judged, np.minimum(signal.case, np.finfo(np.float16).max), np.nan).astype(
            np.float16
        ),
        "span_steps": np.diff(bins.targets.ravel(), prepend=0).astype(np.int32),
        "on_target": bins.on_target.astype(bool),
        "names": packed_names([""] * len(bins) if names is None else names),
        "precision": PRECISION_LOG2.encode(np.log2(np.where(judged, signal.weight, np.nan))),
    }


def _encoded(signal: Signal, factor: int) -> dict[str, np.ndarray]:
    stretch, case, normals, weight = signal
    mappable = stretch.mappable

    def sums(values: np.ndarray) -> np.ndarray:
        return block_sums(values, factor)

    with np.errstate(divide="ignore", invalid="ignore"):
        if factor > 1:
            total = sums(weight)
            case, normals, weight = sums(case * weight) / total, sums(normals * weight) / total, total
            mappable = np.rint(sums(mappable) / sums(np.ones_like(mappable))).astype(np.uint8)
        masked = (weight == 0) * np.uint8(MISSING)
        case, normals = (DEPTH_LOG2.encode(np.log2(values)) | masked for values in (case, normals))
    return {"case": case, "normals": normals, "mappable": mappable}


def with_parent(evidence: Evidence, role: str, sample: str, parent: Evidence) -> Evidence:
    """Both are evidence of depth alone."""
    arrays = dict(evidence.arrays)
    for name, values in parent.arrays.items():
        chrom, _, column = name.rpartition("/")
        arrays[f"{chrom}/{role}_{column}"] = values
    return replace(
        evidence,
        arrays=arrays,
        parents={**evidence.parents, role: sample},
        parent_bin_sizes={**evidence.parent_bin_sizes, role: parent.bin_size},
    )


def with_alleles(
    evidence: Evidence | None,
    alleles: Alleles,
    parents: Mapping[str, Alleles],
    detections: Mapping[str, Detection],
) -> Evidence:
    """`evidence` is that from depth, if there is any."""
    markers = alleles.markers
    columns = {"side": _parent_sides(alleles, parents) if parents else _haplotype_sides(alleles, detections)}
    unmeasured = ~markers.polymorphic * np.uint8(MISSING)
    for prefix, person in {"": alleles, **{f"{role}_": parent for role, parent in parents.items()}}.items():
        columns[f"{prefix}baf"] = BAF.encode(person.baf) | unmeasured
        columns[f"{prefix}log2"] = LOG2.encode(person.log2)
    evidence = evidence or Evidence({})
    arrays = dict(evidence.arrays)
    for chrom, rows in markers.rows.items():
        own = {name: values[rows] for name, values in columns.items()}
        own["steps"] = np.diff(markers.positions[rows], prepend=0).astype(np.int32)
        arrays |= {f"{canonical(chrom)}/{name}": values for name, values in own.items()}
    names = {role: each.sample for role, each in parents.items()}
    return replace(evidence, arrays=arrays, parents={**evidence.parents, **names})


def _parent_sides(child: Alleles, parents: Mapping[str, Alleles]) -> np.ndarray:
    """An allele that one parent lacks came from the other.

    Opposite homozygotes count whatever the child shows, so that a lost or doubled copy keeps its colour.
    """
    unknown = np.full(len(child.markers), -1, np.int8)
    father, mother = (parents[role].genotype if role in parents else unknown for role in ("father", "mother"))
    has_b = (child.baf > OTHER_ALLELE) & (child.genotype != 0)
    has_a = (child.baf < 1 - OTHER_ALLELE) & (child.genotype != 2)

    def gave_b(giver: np.ndarray, other: np.ndarray) -> np.ndarray:
        only_giver_has_b, only_other_has_a = (other == 0) & (giver != 0), (giver == 2) & (other != 2)
        return (only_giver_has_b & (has_b | only_other_has_a)) | (only_other_has_a & has_a)

    return _sides(gave_b(father, mother), gave_b(mother, father))


def _haplotype_sides(alleles: Alleles, detections: Mapping[str, Detection]) -> np.ndarray:
    for found in detections.values():
        if (chance := found.tracks.get("b_excess")) is not None:
            return _sides(chance > LIKELY, chance < 1 - LIKELY)
    return np.zeros(len(alleles.markers), np.uint8)


def _sides(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first * np.uint8(B_FIRST) + second * np.uint8(B_SECOND)
