"""SNP sites, and the reads that show each of their two alleles.

A contig's sites are int32 rows with the columns below, sorted by position, one row per position.

POSITION: 0-based
REF, ALT: 0 to 3 for A, C, G and T
FREQUENCY: of ALT in the population, in thousandths; UNKNOWN if the file gave none
REF_COUNT, ALT_COUNT: fragments that show the allele
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from seqcna.model.genome import Genome

POSITION, REF, ALT, FREQUENCY, REF_COUNT, ALT_COUNT = range(6)
COLUMNS = 6
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Sites:
    """Where to count alleles: `rows` by contig, with zero counts. `label` names their file in messages."""

    genome: Genome
    rows: Mapping[str, np.ndarray] = field(repr=False)
    label: str = "the SNP sites"
