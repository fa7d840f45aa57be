"""A reference FASTA: its GC content per bin, and single bases."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from xopen import xopen

from seqcna.formats.htslib import contigs_of, local_name
from seqcna.formats.text import MAX_LINE_LENGTH, explained, local_file
from seqcna.model import Genome, InputError
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.excerpt import Excerpt, Scattered
from seqcna.model.genome import MAX_CONTIGS
from seqcna.support.files import StrPath
from seqcna.support.kernels import kernel

logger = logging.getLogger(__name__)

END_BASES = 1000
READ_SIZE, SPACE = 1 << 18, ord(" ")
_CODES = np.full(256, 4, np.uint8)
_CODES[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2


def read_sequences(path: StrPath) -> Iterator[tuple[str, np.ndarray]]:
    """Each contig's name and bases: 0 to 3 for A, C, G and T, and 4 for any other. Needs no index."""
    for name, pieces in _contigs(path):
        yield name, np.concatenate(list(pieces))


def _contigs(path: StrPath) -> Iterator[tuple[str, Iterator[np.ndarray]]]:
    """Those that have bases, in pieces. A whole chromosome at once costs more in page faults than in work."""
    for name, pieces in groupby(_pieces(local_file(path)), itemgetter(0)):
        yield name, map(itemgetter(1), pieces)


def _pieces(file: Path) -> Iterator[tuple[str, np.ndarray]]:
    seen: set[str] = set()
    name = ""
    with explained(file), xopen(file.absolute(), "rb", threads=0) as stream:
        while block := stream.read(READ_SIZE):
            block, start = block + stream.readline(MAX_LINE_LENGTH), 0  # so that no title is cut
            while start < len(block):
                if (title := block.find(b">", start)) < 0:
                    title = len(block)
                if name and (bases := _coded(np.frombuffer(block, np.uint8)[start:title])).size:
                    yield name, bases
                start = block.find(b"\n", title) + 1 or len(block)
                if title < len(block):
                    name = _new_name(file, block[title + 1 : start], seen)
    if not seen:
        raise InputError(f"{file} holds no sequence; give a FASTA file")


def _new_name(file: Path, title: bytes, seen: set[str]) -> str:
    if not (name := re.split(rb"[\s\0]", title, maxsplit=1)[0].decode(errors="replace")):
        # UTF-16 has a zero byte after the mark.
        raise InputError(f"{file} has a contig without a name; give a FASTA saved as plain text")
    if name in seen:
        raise InputError(f"{file} holds the contig {name} twice; keep one")
    seen.add(name)
    if len(seen) > MAX_CONTIGS:
        raise InputError(f"{file} has more than the limit of {MAX_CONTIGS:,} contigs")
    return name


@kernel
def _coded(letters: np.ndarray) -> np.ndarray:
    """Without spaces and line ends."""
    bases, found = np.empty(letters.size, np.uint8), np.uint64(0)
    for letter in letters:
        bases[found] = _CODES[letter]
        found += np.uint64(letter > SPACE)
    return bases[:found]


def read_gc(
    path: StrPath, bin_size: int, excerpt: Excerpt | None = None
) -> tuple[Genome, Mapping[str, np.ndarray]]:
    """The contigs, and the GC percentage of their bins: at least of those that an `excerpt` reads."""
    if excerpt and Path(f"{path}.fai").is_file():
        with suppress(OSError, ValueError):  # plain gzip, or the index of another file
            return _read_gc_in_parts(local_file(path), bin_size, excerpt)
    lengths: dict[str, int] = {}
    percentages = {}
    for name, pieces in _contigs(path):
        parts, rest, lengths[name] = [], np.zeros(0, np.uint8), 0
        for bases in pieces:
            lengths[name] += bases.size
            joined = np.concatenate([rest, bases])
            whole, rest = np.split(joined, [joined.size // bin_size * bin_size])
            parts.append(gc_percent(whole, bin_size))
        percentages[name] = np.concatenate([*parts, gc_percent(rest, bin_size)])
    return Genome(lengths), percentages


def _read_gc_in_parts(path: Path, bin_size: int, excerpt: Excerpt) -> tuple[Genome, Mapping[str, np.ndarray]]:
    import pysam

    packed = {}
    with pysam.FastaFile(local_name(path)) as fasta:
        genome = contigs_of(fasta)
        for name in filter(excerpt.covers, genome.lengths):
            # Through a stale index, the ends of a contig would hold a header, or lie beyond the file.
            ends = [(0, END_BASES), (max(genome.lengths[name] - END_BASES, 0), genome.lengths[name])]
            if not all(fasta.fetch(name, *span).isalpha() for span in ends):
                raise ValueError("the index does not fit")
            spans = excerpt.spans(name).tolist()
            letters = "".join(fasta.fetch(name, *span).ljust(span[1] - span[0], "N") for span in spans)
            bases = _coded(np.frombuffer(letters.encode(), np.uint8))
            packed[name] = gc_percent(bases, bin_size)
    return genome, Scattered(packed, excerpt, bin_size)


@kernel
def gc_percent(bases: np.ndarray, bin_size: int) -> np.ndarray:
    percent = np.empty(-(-bases.size // bin_size), np.uint8)
    for index in range(percent.size):
        part = bases[index * bin_size : (index + 1) * bin_size]
        strong = known = 0
        for offset in range(part.size):
            strong += (part[offset] == 1) | (part[offset] == 2)
            known += part[offset] < 4
        percent[index] = (200 * strong + known) // (2 * known) if 10 * known >= 9 * part.size else UNKNOWN_GC
    return percent


@contextmanager
def base_lookup(path: StrPath | None) -> Iterator[Callable[[str, int], str] | None]:
    """A function from contig and position to base, if the FASTA has an index."""
    if path is None or not Path(f"{path}.fai").is_file():
        yield None
        return
    import pysam

    try:
        fasta = pysam.FastaFile(local_name(local_file(path)))
    except OSError:  # as for plain gzip, which can be read only from its start
        logger.warning("%s cannot be read through its index, so REF is N in the VCF", path)
        yield None
        return
    with fasta:
        genome = contigs_of(fasta)

        def base_at(chrom: str, position: int) -> str:
            try:
                return fasta.fetch(name, position, position + 1) if (name := genome.find(chrom)) else "N"
            except (OSError, ValueError) as error:
                raise InputError(f"{path} does not match its index; run samtools faidx again") from error

        yield base_at
