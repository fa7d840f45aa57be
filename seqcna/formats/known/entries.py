"""One known variant or place, and the words and numbers that files use to describe it."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from math import isnan, nan
from typing import NamedTuple

from seqcna.formats.cells import MISSING, convert
from seqcna.model import Region, canonical
from seqcna.model.segments import TYPES

EITHER = ("loss", "gain")
_PASSED = ("PASS", "MULTIALLELIC", *MISSING)
_TYPE_WORDS = {
    **dict.fromkeys(("del", "deletion", "cn0"), ("loss",)),
    **dict.fromkeys(("dup", "duplication", "amp", "amplification"), ("gain",)),
    **dict.fromkeys(("cnv", "mcnv", "variation"), EITHER),
    **dict.fromkeys(("ins", "insertion", "inv", "inversion", "cpx", "complex", "alteration"), ()),
    **dict.fromkeys(("bnd", "ctx", "tra", "translocation"), ()),
    **{name: (name,) for name in TYPES},
}


class Kind(IntEnum):
    """What an entry is, which decides how a call must overlap it."""

    VARIANT = 0  # seen in people
    DOSAGE_GENE = 1
    DOSAGE_REGION = 2
    PLACE = 3  # of interest, whatever happens there


class Entry(NamedTuple):
    """`type` is that of the calls which it applies to; empty for all."""

    region: Region
    name: str
    kind: Kind
    type: str = ""
    frequency: float = nan
    score: str = ""


@lru_cache(1024)
def call_types(text: str) -> tuple[str, ...] | None:
    """From words such as `DEL:ME`, `gain+loss` and `copy_number_loss`. None if none of them is a type."""
    known = [_TYPE_WORDS[word] for word in re.findall(r"[a-z0-9]+", text.lower()) if word in _TYPE_WORDS]
    narrower = [types for types in known if types != EITHER] or known  # `CNV loss` is a loss
    return tuple(dict.fromkeys(each for types in narrower for each in types)) if known else None


def is_type(word: str) -> bool:
    return word.lower() in _TYPE_WORDS


def share(cell: str) -> float:
    """A frequency, as a number or a percentage. NaN if it is missing."""
    try:
        value = convert(cell.removesuffix("%").strip(), "number") / (100 if cell.endswith("%") else 1)
    except ValueError:
        value = -1
    if not (isnan(value) or 0 <= value <= 1):
        raise ValueError(f"the frequency {cell[:40]!r} is not from 0 to 1; give a share, or add a % sign")
    return float(value)


def by_copies(chrom: str, shares: Sequence[float]) -> dict[str, float]:
    """The frequencies of loss and gain, from the shares of people with 0, 1, 2 and more copies.

    Both sexes are counted together, so one X, and no Y, say nothing about a loss.
    """
    fewest_normal, most_normal = {"X": (1, 2), "Y": (0, 1)}.get(canonical(chrom), (2, 2))
    sums = {"loss": sum(shares[:fewest_normal]), "gain": sum(shares[most_normal + 1 :])}
    return {direction: min(total, 1) for direction, total in sums.items() if total != 0}


def variants(
    region: Region, name: str, frequencies: dict[str, float], failed: str = "", score: str = ""
) -> Iterator[Entry]:
    """One for each type. A variant that `failed` its file's filters is named so, and has no frequency."""
    for direction, frequency in frequencies.items():
        if failed in _PASSED:
            yield Entry(region, name, Kind.VARIANT, direction, frequency, score)
        else:
            yield Entry(region, f"{name or 'variant'} ({failed})", Kind.VARIANT, direction, nan, score)
