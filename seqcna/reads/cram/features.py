"""How a slice's reads differ from the reference (CRAM specification, section 10.6)."""

from typing import NamedTuple

import numpy as np

from seqcna.reads.cram.fields import UndecodableError, require
from seqcna.reads.cram.series import Arrays, Slice

SUBSTITUTION, BASE_AND_QUALITY, INSERTED_BASE, QUALITY = b"XBiQ"
# The series that gives each kind of feature its bases, or else its size.
BASES_OF = {ord("I"): b"IN", ord("S"): b"SC", ord("b"): b"BB"}
_SIZE_OF = {ord("D"): b"DL", ord("N"): b"RS", ord("H"): b"HC", ord("P"): b"PD"}
QUALITIES_ALONE = b"Qq"


class Features(NamedTuple):
    counts: np.ndarray  # for each mapped read
    codes: np.ndarray
    steps: np.ndarray  # in the read, from the feature before
    sizes: np.ndarray  # bases
    by_code: np.ndarray  # how many there are of each
    bases: dict[int, Arrays]  # for the codes of BASES_OF


def read_features(part: Slice, mapped: int) -> Features:
    counts = part.integers(b"FN", mapped)
    require(counts.min(initial=0) >= 0, "a negative number of features")
    total = int(counts.sum())
    codes, steps, sizes = part.letters(b"FC", total), part.integers(b"FP", total), np.ones(total, np.int32)
    by_code, bases = np.bincount(codes, minlength=256), {}
    for code in by_code.nonzero()[0].tolist():
        if code in BASES_OF:
            bases[code] = part.arrays(BASES_OF[code], int(by_code[code]))
            sizes[codes == code] = bases[code].sizes
        elif code in _SIZE_OF:
            sizes[codes == code] = part.integers(_SIZE_OF[code], int(by_code[code]))
        elif code in QUALITIES_ALONE:
            sizes[codes == code] = 0
        elif code not in (SUBSTITUTION, BASE_AND_QUALITY, INSERTED_BASE):
            raise UndecodableError(f"feature {code}")
    return Features(counts, codes, steps, sizes, by_code, bases)
