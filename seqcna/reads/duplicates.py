"""Whether the reads that are not marked as duplicates still follow copies."""

import numpy as np

from seqcna.model import InputError, Library

# Marking by position leaves a read or two of each amplicon, however many copies there were.
MOST_DUPLICATES = 0.9  # of the duplicates and the reads counted on targets
LEAST_DISTINCT = 100  # pairs on the usual target: so many different ends come from shearing, not primers


def require_unsaturated(library: Library, on_targets: np.ndarray, label: str) -> None:
    """Refuse fragments per target that are what duplicate marking has left of amplicons."""
    is_paired = 2 * library.paired > library.reads
    counted = int(on_targets.sum()) * (2 if is_paired else 1)
    if not counted or library.duplicates <= MOST_DUPLICATES * (library.duplicates + counted):
        return
    if not is_paired or np.median(on_targets) < LEAST_DISTINCT:
        raise InputError(
            f"{label}: {library.duplicates / library.reads:.0%} of the reads are marked as duplicates, and "
            "the rest no longer follow copies. For amplicons, give the sorted BAM with --targets, or one "
            "without duplicate marks; any other such library holds too few molecules, so make it again"
        )
