"""VCF and BCF files, read from start to end as blocks of arrays."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np

from seqcna.formats import text, vcf_records
from seqcna.formats.bcf_sites import BcfSites, selected_files
from seqcna.formats.byte_blocks import Lines, lines_from
from seqcna.formats.file_types import FileType, file_type, require_end_marker
from seqcna.formats.text import Block, Labels
from seqcna.model import phase
from seqcna.model.errors import InputError
from seqcna.support.files import StrPath

MAX_NAME_LENGTH = 255  # bytes of a contig name or an ID that are kept
KEPT_ALLELES = 4
_SITE_LENGTH, _SAMPLE_LENGTH = 100, 4  # least usual characters, to size the blocks of a BCF
_SELECTING_FACTOR = 4  # longer blocks, where few of their records will be parsed
_TITLES = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
_CONTIG_LINE = re.compile(r"##contig=<(?=(?:.*?,)??ID=([^,>]+))(?=(?:.*?,)??length=([1-9]\d{0,17})\b)")
_FAULTS = {
    vcf_records.BAD_COLUMNS: "its tab-separated columns do not match the header",
    vcf_records.BAD_POSITION: "POS is not a whole number",
    vcf_records.BAD_GENOTYPE: "a GT is not a genotype",
    vcf_records.BAD_NUMBER: "a sample's value is not a number",
}


@dataclass(frozen=True, eq=False)
class Records:
    """Consecutive records. Missing numbers are NaN.

    positions: 1-based
    names: the IDs as bytes; `.` where there is none
    bases: rows x KEPT_ALLELES of S1, REF first; empty for an allele that is absent or is not one base
    info: the first value of each key; 1 for a flag that is set
    alleles: int8 rows x samples x 2, -1 where missing; a haploid call fills both
    phased: rows x samples
    ploidies: int8 rows x samples, the number of alleles in GT; 0 where it is missing
    phase_sets: int32 rows x samples, equal within a phase set; 0 for the set that has no name
    values: float32 rows x samples x the number of values that was asked for
    """

    chroms: Labels
    positions: np.ndarray
    names: np.ndarray
    bases: np.ndarray
    info: Mapping[str, np.ndarray]
    alleles: np.ndarray
    phased: np.ndarray
    ploidies: np.ndarray
    phase_sets: np.ndarray
    values: Mapping[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.positions)


class SiteText(NamedTuple):
    """Records as text. `columns` has the fixed ones' starts in `content`; `bases` are as in Records."""

    content: bytearray
    columns: np.ndarray
    bases: np.ndarray

    def cells(self, title: str, rows: np.ndarray) -> np.ndarray:
        """One column's text in some rows, as bytes."""
        data = np.frombuffer(self.content, np.uint8)
        return _cells(data, self.columns.take(rows, axis=0), _TITLES.index(title))

    def widths(self, title: str) -> np.ndarray:
        column = _TITLES.index(title)
        return self.columns[:, column + 1] - self.columns[:, column] - 1

    def flagged(self, key: bytes) -> np.ndarray:
        """Which records have this flag in INFO."""
        starts, stops = self.columns[:, 7], self.columns[:, 8]
        flags, span = np.zeros(len(starts), bool), (int(starts[0]), int(stops[-1]))
        if self.content.find(key, *span) >= 0:
            pattern = re.compile(rb"%b(?<=[;\t]%b)[;\t]" % (key, key))
            places = np.array([match.start() for match in pattern.finditer(self.content, 0, span[1])], int)
            rows = np.searchsorted(starts, places, "right") - 1
            flags[rows[(rows >= 0) & (places < stops[rows])]] = True
        return flags


Selector = Callable[[Records], np.ndarray]
Sieve = Callable[[SiteText], np.ndarray]


class PhaseReader:
    """Gives the phase of one file's records, block after block, as `model/phase.py` packs it."""

    def __init__(self, samples: int) -> None:
        self._last = np.zeros((samples, 2), np.int64)

    def __call__(self, records: Records, heterozygous: np.ndarray, b_on_second: np.ndarray) -> np.ndarray:
        phased, numbers = heterozygous & records.phased, np.empty(heterozygous.shape, np.int64)
        if not phased.any():
            return np.full(phased.shape, phase.UNPHASED, np.int8)
        vcf_records.number_blocks(records.phase_sets, phased, self._last, numbers)
        return phase.packed(phased, b_on_second, numbers)


@dataclass(frozen=True)
class Vcf:
    """`header` holds the lines up to and including #CHROM."""

    path: Path
    header: list[str]
    samples: list[str]
    binary: bool

    def declared(self, kind: str, having: str = "") -> set[str]:
        """The IDs of the header's FORMAT, INFO, FILTER or contig lines that hold the text `having`."""
        pattern = re.compile(rf"##{kind}=<(?:.*?,)??ID=([^,>]+)")
        return {match[1] for line in self.header if (match := pattern.match(line)) and having in line}

    def contig_lengths(self) -> dict[str, int]:
        """The lengths that the header's contig lines give."""
        return {match[1]: int(match[2]) for line in self.header if (match := _CONTIG_LINE.match(line))}

    def sites(self) -> Iterator[list[str]]:
        """The eight fixed columns of each record, as text. For files of few records."""
        if self.binary:
            with _through_htslib(self.path, drop_samples=True) as variants:
                yield from (str(record).rstrip("\n").split("\t")[:8] for record in variants)
            return
        for number, line in islice(enumerate(text.read_lines(self.path), 1), len(self.header), None):
            if len(cells := line.split("\t", 8)[:8]) == 8:
                yield cells
            elif line.strip():
                raise text.line_error(self.path, number, "a record needs 8 columns between tabs; mend it")

    def records(
        self,
        fields: Mapping[str, int] | None = None,
        info: Sequence[str] = (),
        select: Selector | None = None,
        sift: Sieve | None = None,
    ) -> Iterator[Records]:
        """Read the records in blocks.

        `fields` gives the number of values to read of each FORMAT field beside GT, as in {"AD": 2}.
        Without it, the samples are not read.
        `select` sees every record once, without INFO or samples, and flags those to read in full.
        `sift` does the same by the text of the fixed columns, which is dear for a BCF of many samples.
        """
        samples = 0 if fields is None else len(self.samples)
        length = text.BLOCK_LENGTH * (_SELECTING_FACTOR if select else 1)
        if not self.binary:
            blocks = lines_from(self.path, len(self.header) + 1, length)
        elif select:
            blocks, select = _selected_blocks(self, samples, select, length), None
        else:
            blocks = _binary_blocks(self, samples)
        for block in blocks:
            if records := _parse(block, samples, fields or {}, info, select, sift):
                yield records


def open_vcf(path: StrPath) -> Vcf:
    """Read the header of a local VCF, plain or compressed, or BCF."""
    file = text.local_file(path)
    require_end_marker(file)
    binary = file_type(file) is FileType.BCF
    if binary:
        with _through_htslib(file, drop_samples=False) as variants:
            lines = iter(str(variants.header).split("\n"))
    else:
        lines = text.header_lines(file)
    header = []
    for line in lines:
        header.append(line)
        if line.strip() and not line.startswith("##"):
            break
    if not header or not header[-1].startswith("#CHROM\tPOS\t"):
        raise InputError(f"{file} has no tab-separated #CHROM line; check that it is a VCF or BCF file")
    samples = header[-1].rstrip().split("\t")[9:]
    if repeated := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(f"{file} has two samples named {repeated[0]}; rename one with bcftools reheader")
    return Vcf(file, header, samples, binary)


@contextmanager
def _through_htslib(path: Path, drop_samples: bool, part: IO[bytes] | None = None) -> Iterator[Any]:
    """Open a BCF with pysam. It gets an open file, so htslib sees no name to take for a URL or stdin."""
    import pysam

    try:
        with part or path.open("rb") as file, pysam.VariantFile(file, drop_samples=drop_samples) as variants:
            yield variants
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise text.damaged(path, error) from None


def _binary_blocks(vcf: Vcf, samples: int, part: IO[bytes] | None = None) -> Iterator[Lines]:
    """Turn the records of a BCF, or of a part of it, into text."""
    first_line = len(vcf.header) + 1
    size = max(text.BLOCK_LENGTH // (_SITE_LENGTH + _SAMPLE_LENGTH * samples), 1)
    with _through_htslib(vcf.path, drop_samples=not samples, part=part) as variants:
        while batch := list(islice(variants, size)):
            yield Lines.of(Block(vcf.path, first_line, "".join(map(str, batch))))
            first_line += len(batch)


def _selected_blocks(vcf: Vcf, samples: int, select: Selector, length: int) -> Iterator[Lines]:
    """The samples are most of a BCF's cost, so htslib sees only the selected records."""
    with _through_htslib(vcf.path, drop_samples=True) as variants:
        contigs = {contig.id: name for name, contig in variants.header.contigs.items()}

    def chosen(sites: BcfSites) -> np.ndarray:
        numbers, codes = _distinct(sites.contigs)
        if not contigs.keys() >= set(numbers):
            raise text.damaged(vcf.path, "a record's contig is not in the header")
        chroms = Labels([contigs[number] for number in numbers], codes)
        names = _gathered(sites.data, *sites.names.T.copy())
        names[names == b""] = b"."
        return select(_sites_alone(chroms, sites.positions, names, sites.bases))

    for content in selected_files(vcf.path, chosen, KEPT_ALLELES, length):
        with TemporaryFile() as part:
            part.write(content)
            part.seek(0)
            yield from _binary_blocks(vcf, samples, part)


def _sites_alone(chroms: Labels, positions: np.ndarray, names: np.ndarray, bases: np.ndarray) -> Records:
    return Records(chroms, positions, names, bases.view("S1"), {}, *_genotype_arrays(len(names), 0), {})


def _parse(
    block: Lines,
    samples: int,
    fields: Mapping[str, int],
    info: Sequence[str],
    select: Selector | None,
    sift: Sieve | None,
) -> Records | None:
    data, sizes = np.frombuffer(block.content, np.uint8), np.diff(block.edges)
    lines = np.flatnonzero(sizes > 1)
    if not (count := len(lines)):
        return None

    def check(fault: int, row: int) -> None:
        if fault:
            raise block.error(int(lines[row]), f"{_FAULTS[fault]}; mend the record, or make the file again")

    columns = np.empty((count, 10), np.int64)
    columns[:, 0] = block.edges[lines]
    positions, bases = np.empty(count, np.int64), np.zeros((count, KEPT_ALLELES), np.uint8)
    numbers = np.full((count, len(info)), np.nan)
    check(*vcf_records.parse_sites(data, columns, positions, bases, _keys(info), numbers))
    kept = sift(SiteText(block.content, columns, bases.view("S1"))) if sift else np.ones(count, bool)
    if (short := kept & (sizes[lines] <= samples)).any():  # before the arrays are sized by such lines
        check(vcf_records.BAD_COLUMNS, int(short.argmax()))
    if select:
        chroms, names = _contigs(_cells(data, columns, 0)), _cells(data, columns, 2)
        kept &= select(_sites_alone(chroms, positions, names, bases))
    rows = np.flatnonzero(kept)
    if not (count := len(rows)):
        return None
    lines, columns, positions = lines[rows], columns.take(rows, axis=0), positions[rows]
    bases, numbers = bases.take(rows, axis=0), numbers[rows]
    slots = np.cumsum([0, *fields.values()])
    genotypes = _genotype_arrays(count, samples)
    values = np.full((slots[-1], count, samples), np.nan, np.float32)
    if samples:
        keys = _keys([*vcf_records.GENOTYPE_KEYS, *fields])
        check(*vcf_records.parse_samples(data, columns, keys, slots, *genotypes, values))
    return Records(
        _contigs(_cells(data, columns, 0)),
        positions,
        _cells(data, columns, 2),
        bases.view("S1"),
        dict(zip(info, numbers.T, strict=True)),
        *genotypes,
        {
            key: np.moveaxis(values[slots[index] : slots[index + 1]], 0, -1)
            for index, key in enumerate(fields)
        },
    )


def _genotype_arrays(count: int, samples: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Alleles, phased, ploidies and phase sets, all missing."""
    shape = count, samples
    alleles = np.full((*shape, 2), vcf_records.MISSING_ALLELE, np.int8)
    return alleles, np.zeros(shape, bool), np.zeros(shape, np.int8), np.zeros(shape, np.int32)


def _keys(names: Sequence[str]) -> np.ndarray:
    width = max(map(len, names), default=0) + 1
    return np.array(names, f"S{width}").view(np.uint8).reshape(len(names), width)


def _cells(data: np.ndarray, columns: np.ndarray, column: int) -> np.ndarray:
    return _gathered(data, columns[:, column].copy(), columns[:, column + 1] - columns[:, column] - 1)


def _gathered(data: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    cells = np.zeros((len(sizes), min(sizes.max(initial=1), MAX_NAME_LENGTH)), np.uint8)
    vcf_records.gather(data, starts, sizes, cells)
    return cells.view(f"S{cells.shape[1]}")[:, 0]


def _distinct(cells: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The values in order of appearance, and each cell's index among them. Fast for long runs."""
    starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
    numbers: dict[Any, int] = {}
    runs = np.array([numbers.setdefault(name, len(numbers)) for name in cells[starts].tolist()], np.int32)
    return list(numbers), np.repeat(runs, np.diff(starts, append=len(cells)))


def _contigs(cells: np.ndarray) -> Labels:
    names, codes = _distinct(cells)
    return Labels([name.decode(errors="replace") for name in names], codes)
