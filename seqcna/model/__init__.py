"""The core types. Coordinates are 0-based and half-open everywhere."""

from seqcna.model.counts import BIN_SIZE, Counts, Library, ReadFilters
from seqcna.model.depth import Depth
from seqcna.model.errors import InputError, UsageError
from seqcna.model.genome import Genome, Region, canonical
from seqcna.model.mask import Mask
from seqcna.model.results import SampleResult, Track
from seqcna.model.segments import Segment, Segments

__all__ = [
    "BIN_SIZE",
    "Counts",
    "Depth",
    "Genome",
    "InputError",
    "Library",
    "Mask",
    "ReadFilters",
    "Region",
    "SampleResult",
    "Segment",
    "Segments",
    "Track",
    "UsageError",
    "canonical",
]
