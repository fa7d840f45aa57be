"""What a sample shows of each gene, and the chromosome bands beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The gravest first: a gene takes the first that holds. docs/genes.md explains them.
STATUSES = (
    "loss and gain",
    "loss",
    "gain",
    "possible loss",
    "possible gain",
    "imbalance",
    "cnloh",
    "heterodisomy",
    "intronic loss",
    "intronic gain",
    "roh",
    "not callable",
    "partly callable",
    "normal",
)
GENE_COLUMNS = (
    "gene",
    "chrom",
    "start",
    "end",
    "copy_number",
    "status",
    "callable_share",
    "detection_limit",
    "affected_share",
    "tumour_copies",
    "note",
)


class Band(NamedTuple):
    start: int
    end: int
    name: str
    stain: str


@dataclass(frozen=True, eq=False)
class GeneTable:
    """The columns of genes.tsv, in the order of the sample's contigs and then by start. Missing is NaN.

    The genes of contigs that the sample lacks come last.

    status: one of STATUSES
    exons: for each gene, rows of (start, end) in order of position; none if the gene file has none
    """

    chrom: Sequence[str]
    start: np.ndarray
    end: np.ndarray
    gene: Sequence[str]
    exons: Sequence[np.ndarray]
    copy_number: np.ndarray
    status: Sequence[str]
    callable_share: np.ndarray
    detection_limit: np.ndarray
    affected_share: np.ndarray
    tumour_copies: np.ndarray
    note: Sequence[str]
