"""What a contig's name says: its aliases, and whether it is a chromosome, an organelle or a spare piece."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from seqcna.model.builds import HUMAN_CHROMOSOMES, MOUSE_CHROMOSOMES

PLINK_NUMBERS = {"23": "X", "24": "Y", "25": "XY", "26": "MT"}  # in people

_MITOCHONDRION = re.compile(r"m|mt|mtdna|mito|(.*_)?mitochondri.*", re.IGNORECASE)
_PLASTID = re.compile(r"pt|cp|pltd|(.*_)?(chloroplast|plastid|apicoplast).*", re.IGNORECASE)
_NOT_THE_GENOME = re.compile(r"EBV|hs37d5|hs38d1|NC_007605.*|HLA-.*|.*_(alt|decoy|fix|hap\d+)")
_UNPLACED = re.compile(r"Un(_.*)?|(GL|KI|JH|KN|KQ|KV|KZ)\d{6}\.\d+|N[TW]_\d+\.\d+|.*_random")
_CHROMOSOME = re.compile(r"\d{1,3}[A-Za-z]?|[IVX]+|[A-F]\d?|[WYZ]")


def _numbered(prefix: str, numbers: Iterable[int], names: Iterable[str]) -> dict[str, str]:
    return {f"{prefix}{number:06}": name for number, name in zip(numbers, names, strict=True)}


# RefSeq's and GenBank's, without their versions.
_ACCESSIONS = {
    **_numbered("NC_", range(1, 25), HUMAN_CHROMOSOMES),
    **_numbered("CM", range(663, 687), HUMAN_CHROMOSOMES),
    **_numbered("NC_", range(60925, 60949), HUMAN_CHROMOSOMES),  # T2T-CHM13
    **_numbered("CP", (*range(68277, 68254, -1), 86569), HUMAN_CHROMOSOMES),
    **_numbered("NC_", range(67, 88), MOUSE_CHROMOSOMES),
    **_numbered("CM", range(994, 1015), MOUSE_CHROMOSOMES),
    **dict.fromkeys(("NC_012920", "NC_001807", "J01415", "CP068254", "NC_005089", "AY172335"), "MT"),
}


@lru_cache(4096)
def canonical(name: str) -> str:
    """The spelling that all aliases share: `chr1`, `1.0` and `NC_000001.11` give `1`; `chrM` gives `MT`."""
    if known := _ACCESSIONS.get(name.partition(".")[0]):
        return known
    bare = name[3:] if name[:3].lower() == "chr" and len(name) > 3 and name[3:6] != "omo" else name
    if bare in ("x", "y", "z", "w"):
        return bare.upper()
    if bare.endswith(".0") and bare[:-2].isdecimal():  # from a column of numbers with a missing value
        return bare[:-2]
    return "MT" if _MITOCHONDRION.fullmatch(bare) else bare


def organelles(names: Collection[str]) -> set[str]:
    """Among canonical names. C is the chloroplast, unless the chromosomes go by letters."""
    found = {name for name in names if name == "MT" or _PLASTID.fullmatch(name)}
    return found | {"C"} if "C" in names and "B" not in names else found


def worth_calling(lengths: Mapping[str, int]) -> set[str]:
    """Of a genome's canonical names. Unplaced pieces count only in a draft, which has little else."""
    nuclear = {name for name in lengths if not _NOT_THE_GENOME.fullmatch(name)} - organelles(lengths)
    placed = {name for name in nuclear if not _UNPLACED.fullmatch(name)}
    is_draft = 2 * sum(lengths[name] for name in placed) < sum(lengths[name] for name in nuclear)
    return nuclear if is_draft and not any(map(is_chromosome, placed)) else placed


def is_chromosome(name: str) -> bool:
    """Whether a canonical name is one that whole chromosomes get."""
    return _CHROMOSOME.fullmatch(name) is not None


def sex_chromosomes(names: Collection[str]) -> tuple[str, str] | None:
    """X and Y, or Z and W, if the canonical names hold either of a pair. After IX, X is just ten."""
    if ("X" in names and "IX" not in names and "XI" not in names) or "Y" in names:
        return "X", "Y"
    return ("Z", "W") if "Z" in names or "W" in names else None


def longest(lengths: Mapping[str, int], count: int) -> set[str]:
    """The names of so many contigs; among equals, the first."""
    return set(sorted(lengths, key=lambda name: -lengths[name])[:count])
