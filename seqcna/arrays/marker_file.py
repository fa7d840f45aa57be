"""The columns of marker files: SNP maps, manifests, PFB and GC model files, PLINK maps and plain tables."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from seqcna.arrays.reports.roster import MAX_ARRAY_MARKERS
from seqcna.formats import text
from seqcna.formats.text import Block, Kind, Labels, Table
from seqcna.model import InputError, canonical

# Headers in lower case without punctuation, best first.
_NAMES = "name snpname markername probesetid probeid rsid dbsnprsid marker markerid snpid id snp probe"
_HEADERS = {
    "chrom": "chr chromosome chrom chrid chrname contig seqnames",
    "position": "position pos mapinfo physicalposition bp basepair coordinate location start",
    "pfb": "pfb populationbfrequency",
    "gc": "gc gccontent gcpercent",
    "intensity_only": "intensityonly",
    "alleles": "snp",
    "strand": "refstrand",
}
_KINDS: dict[str, Kind] = {"position": "position", "pfb": "number", "gc": "number"}
_CHROMOSOME = re.compile(r"\d\d?|X|Y|XY|MT", re.IGNORECASE)
# Strands, alleles, genotypes, frequencies, bands and places.
_NO_CONTIG = re.compile(
    r"[+-]|TOP|BOT|PLUS|MINUS|[ACGT]|\[?[ABCGT]/?[ABCGT]\]?|-?\d*[.,]\d+|(\d+|X|Y)([pq]\d.*|:\d.*)"
)
_MOSTLY = 0.9
_FEW_MARKERS, _MOST_CHROMOSOMES = 3, 50  # more contigs than this, of fewer markers, are names or positions
_CONTROLS = re.compile(r'(?mi)^"?\[Controls\]')
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def read_columns(path: Path) -> dict[str, Any]:
    """The fields of a MarkerTable."""
    plink = bool({".bim", ".map"} & {suffix.lower() for suffix in path.suffixes[-2:]})
    expected = "header with a marker name, a chromosome and a position, nor the rows of a PLINK map"
    table = text.find_table(path, lambda cells: bool(_titled(cells) or _untitled(cells, plink)), expected)
    parts: dict[str, list[Any]] = {}
    count = 0
    if table:
        roles = _titled(table.cells) or _untitled(table.cells, plink)
        for block in _body(table):
            for role, values in _parse(block, table, roles).items():
                parts.setdefault(role, []).append(values)
            if (count := count + len(parts["name0"][-1])) > MAX_ARRAY_MARKERS:
                raise InputError(f"{path} has more than the limit of {MAX_ARRAY_MARKERS:,} markers")
    if not count:
        raise InputError(f"{path} lists no markers; check that it is the right file")
    fields = _fields(parts)
    if "chroms" in fields:
        require_contigs(fields["chroms"], path)
    return fields


def require_contigs(chroms: Labels, path: Path) -> None:
    """Refuse a chromosome column that holds something else."""
    counts = np.bincount(chroms.codes, minlength=len(chroms.names))
    foreign = lone = (counts > 0) & (counts < _FEW_MARKERS)
    if np.count_nonzero(lone) <= _MOST_CHROMOSOMES or 2 * counts[lone].sum() <= counts.sum():
        foreign = np.array([_NO_CONTIG.fullmatch(canonical(name)) is not None for name in chroms.names])
        if counts[foreign].sum() <= _MOSTLY * counts.sum():
            return
    examples = ", ".join(repr(chroms.names[code][:40]) for code in np.flatnonzero(foreign)[:3])
    raise InputError(
        f"the chromosome column of {path} holds no chromosomes, but values such as {examples}; "
        "check that each column stands under its own title"
    )


def _titled(cells: list[str]) -> dict[str, int]:
    """The column of each role in a header. Columns of names are `name0`, `name1` and so on."""
    titles = [re.sub(r"\(.*\)|[^a-z0-9]", "", cell.lower()) for cell in cells]
    names = [titles.index(title) for title in _NAMES.split() if title in titles]
    roles = text.titled_columns(titles, _HEADERS)
    if len(names) > 1 and roles.get("alleles") in names:  # beside a name, Illumina's SNP holds [A/G]
        names.remove(roles["alleles"])
    elif roles.get("alleles") in names:
        del roles["alleles"]
    for pair in ({"alleles", "strand"}, {"chrom", "position"}):
        if not pair <= roles.keys():
            roles = {role: column for role, column in roles.items() if role not in pair}
    if not names or not roles.keys() & {"position", "pfb", "gc"}:
        return {}
    return roles | {f"name{index}": column for index, column in enumerate(names)}


def _untitled(cells: list[str], plink: bool) -> dict[str, int]:
    """The roles in a first row: PLINK's chromosome, name, [cM,] position, or name, chromosome, position."""
    if len(cells) in (3, 4, 6) and (plink or _CHROMOSOME.fullmatch(canonical(cells[0]))):
        position = min(len(cells) - 1, 3)
        is_row = text.is_a(cells[2], "number") and text.is_a(cells[position], "whole")
        if is_row and (plink or not text.is_a(cells[1], "number")):  # a BED row has a number there
            return {"chrom": 0, "name0": 1, "position": position}
    elif len(cells) == 3 and _CHROMOSOME.fullmatch(canonical(cells[1])) and text.is_a(cells[2], "whole"):
        return {"name0": 0, "chrom": 1, "position": 2}
    return {}


def _body(table: Table) -> Iterator[Block]:
    """The lines of markers, up to a manifest's section of controls."""
    first_line = len(table.preamble) + 1 + bool(_titled(table.cells))
    for block in text.blocks_from(table.path, first_line):
        if "[C" in block.text and (controls := _CONTROLS.search(block.text)):
            yield block._replace(text=block.text[: controls.start()]).without(("#",))
            return
        yield block.without(("#",))


def _parse(block: Block, table: Table, roles: dict[str, int]) -> dict[str, Any]:
    kinds: dict[int, Kind] = {
        column: "name" if role.startswith("name") else _KINDS.get(role, "label")
        for role, column in roles.items()
    }
    batch = text.parse(block, table.delimiter, kinds, len(table.cells))
    columns = {role: batch[column] for role, column in roles.items()}
    if "pfb" in columns:
        batch.require(
            ~((columns["pfb"] < 0) | (columns["pfb"] > 2)), "PFB must be 0 to 1, or 2 if intensity-only"
        )
    if "gc" in columns:
        batch.require(~((columns["gc"] < 0) | (columns["gc"] > 100)), "GC must be a share or a percentage")
    return columns


def _fields(parts: dict[str, list[Any]]) -> dict[str, Any]:
    columns: dict[str, Any] = {
        role: Labels.joined(part) if isinstance(part[0], Labels) else np.concatenate(part)
        for role, part in parts.items()
    }
    names, *others = (values for role, values in columns.items() if role.startswith("name"))
    fields = {"names": names, "other_names": tuple(others), "intensity_only": np.zeros(len(names), bool)}
    if "position" in columns:
        fields |= {"chroms": columns["chrom"], "positions": columns["position"]}
    if flags := columns.get("intensity_only"):
        is_set = np.isin(np.char.lower(flags.names), ("1", "1.0", "true", "yes"))
        fields["intensity_only"] |= is_set[flags.codes]
    if (pfb := columns.get("pfb")) is not None:
        fields["intensity_only"] |= pfb > 1
        fields["b_frequency"] = np.where(pfb > 1, np.nan, pfb).astype(np.float32)
    if (gc := columns.get("gc")) is not None:
        fields["gc"] = (gc / 100 if (gc > 1).any() else gc).astype(np.float32)
    if "strand" in columns:
        fields["bases"] = _bases(columns["alleles"], columns["strand"])
    return fields


def _bases(alleles: Labels, strands: Labels) -> np.ndarray:
    """A manifest's [A/B] is on the probe's strand; RefStrand says which strand of the reference that is."""
    pairs = np.zeros((len(alleles.names), len(strands.names)), "S2")
    for row, cell in enumerate(alleles.names):
        if match := re.fullmatch(rb"\[([ACGT])/([ACGT])\]", cell.upper().encode()):
            pair = match[1] + match[2]
            pairs[row] = [
                {"+": pair, "-": pair.translate(_COMPLEMENT)}.get(sign, b"") for sign in strands.names
            ]
    return pairs[alleles.codes, strands.codes].view("S1").reshape(-1, 2)
