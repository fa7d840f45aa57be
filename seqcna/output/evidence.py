"""A sample's stored evidence: its signal, with the contigs, calls and tumour fit that a picture needs."""

from typing import Any

import numpy as np

from seqcna.formats.archive import Archive, write_archive
from seqcna.model import Evidence, Genome, SampleResult, Segment, Segments
from seqcna.model.tumour import AlleleCopies, Fit, Landscape, Tumour
from seqcna.support.files import StrPath

KIND, FORMAT_VERSION = "evidence", 4
# For files of earlier versions: 2 added tumours, 3 the columns of targets, and 4 the parents' depth.
_LATER_FIELDS: dict[str, Any] = {"level": 0.0, "tumour": None, "parent_bin_sizes": {}}


def write_evidence(path: StrPath, result: SampleResult) -> None:
    evidence = result.evidence
    if evidence is None:
        raise ValueError(f"{result.sample} has no evidence to write")
    metadata = {
        "sample": result.sample,
        "lengths": {name: int(length) for name, length in result.genome.lengths.items()},
        "exact_lengths": result.genome.exact,
        "calls": [_described(call) for call in result.calls],
        "bin_size": evidence.bin_size,
        "has_normals": evidence.has_normals,
        "has_track": evidence.has_track,
        "parents": dict(evidence.parents),
        "parent_bin_sizes": dict(evidence.parent_bin_sizes),
        "level": float(evidence.level),
        "tumour": result.tumour and _described_tumour(result.tumour),
    }
    write_archive(path, KIND, FORMAT_VERSION, metadata, evidence.arrays.items())


def _described(call: Segment) -> dict[str, object]:
    return {"chrom": call.chrom, "start": int(call.start), "end": int(call.end), "type": call.type}


def _described_tumour(tumour: Tumour) -> dict[str, object]:
    def plain(row: Fit | AlleleCopies) -> dict[str, object]:
        return {name: np.asarray(value).item() for name, value in row._asdict().items()}

    return {
        "fits": list(map(plain, tumour.fits)),
        "doubled": bool(tumour.doubled),
        "copies": list(map(plain, tumour.copies)),
        "landscape": {name: values.round(4).tolist() for name, values in tumour.landscape._asdict().items()},
    }


def _tumour(stored: dict[str, Any]) -> Tumour:
    return Tumour(
        tuple(Fit(**fit) for fit in stored["fits"]),
        stored["doubled"],
        tuple(AlleleCopies(**row) for row in stored["copies"]),
        Landscape(**{name: np.array(values) for name, values in stored["landscape"].items()}),
    )


def read_sample(path: StrPath) -> SampleResult:
    """The evidence, the genome, any tumour, and each call's place and type. Arrays are read when needed."""
    archive = Archive(path, KIND, FORMAT_VERSION)
    stored = _LATER_FIELDS | archive.metadata
    return SampleResult(
        stored["sample"],
        Genome(stored["lengths"], stored["exact_lengths"]),
        Segments(Segment(stored["sample"], **call) for call in stored["calls"]),
        evidence=Evidence(
            archive,
            stored["bin_size"],
            stored["has_normals"],
            stored["parents"],
            stored["has_track"],
            stored["level"],
            stored["parent_bin_sizes"],
        ),
        tumour=stored["tumour"] and _tumour(stored["tumour"]),
    )
