"""Everything that a run found out about one sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from seqcna.model.evidence import Evidence
from seqcna.model.genes import Band, GeneTable
from seqcna.model.genome import Genome
from seqcna.model.markers import Markers
from seqcna.model.mask import Mask
from seqcna.model.segments import Segments
from seqcna.model.targets import SkippedTarget
from seqcna.model.tumour import Tumour

Platform = Literal["reads", "array"]
Qc = Mapping[str, str | int | float | None]


@dataclass(frozen=True, eq=False)
class Track:
    """A value per bin. Bin i of a contig covers [i, i + 1) * bin_size; NaN is masked.

    For targets, `spans` holds each bin's (start, end) instead, and `bin_size` is their mean distance.
    """

    bin_size: int
    values: Mapping[str, np.ndarray] = field(repr=False)
    spans: Mapping[str, np.ndarray] | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Survey:
    """All that was looked at in a sample, changed or not. `segments` are disjoint."""

    segments: Segments
    log2: Track
    callable: Mask
    evidence: Evidence | None = None
    skipped: Sequence[SkippedTarget] | None = None  # None unless the bins are targets


@dataclass(frozen=True, eq=False)
class Detection:
    """A detector's segments, with what else it found out about the sample.

    `qc` joins the sample's row. The arrays have a value per marker: each of `tracks` becomes a bigWig
    without its NaNs, and `table` holds the columns of one table. Without a `survey`, the markers give one.
    """

    segments: Segments
    qc: Qc = field(default_factory=dict)
    tracks: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    table: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    survey: Survey | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class SampleResult:
    """`segments` are disjoint and include neutral ones. `qc` is the sample's row of qc.tsv.

    A sample that failed has a `failure` message, and nothing else but `qc`.
    """

    sample: str
    genome: Genome = field(default_factory=lambda: Genome({}), repr=False)
    calls: Segments = field(default_factory=Segments)
    rejected: Segments = field(default_factory=Segments)
    segments: Segments = field(default_factory=Segments)
    qc: Qc = field(default_factory=dict)
    log2: Track | None = None
    callable: Mask | None = None
    skipped: Sequence[SkippedTarget] | None = field(default=None, repr=False)  # None unless on targets
    failure: str = ""
    markers: Markers | None = field(default=None, repr=False)
    detections: Mapping[str, Detection] = field(default_factory=dict, repr=False)  # each detector's own calls
    evidence: Evidence | None = field(default=None, repr=False)
    tumour: Tumour | None = field(default=None, repr=False)
    regions: Mask | None = field(default=None, repr=False)  # where calls were wanted, if not everywhere
    genes: GeneTable | None = field(default=None, repr=False)
    bands: Mapping[str, Sequence[Band]] = field(default_factory=dict, repr=False)  # by contig
    platform: Platform = "reads"
    warnings: tuple[str, ...] = ()  # for the reader of the report
