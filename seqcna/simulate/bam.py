"""Write a simulated sample as a sorted, indexed BAM (SAM specification, section 4)."""

import struct
from collections.abc import Iterator
from pathlib import Path

import deflate
import numpy as np
import pysam

from seqcna.simulate.enrichment import Kit
from seqcna.simulate.reference import READ_LENGTH, Reference
from seqcna.simulate.sample import Sample
from seqcna.simulate.sequencing import REVERSE, SUPPLEMENTARY, WholeGenome, mark_duplicates, sequence
from seqcna.support.files import StrPath

SHORTEST_SUPPLEMENTARY = 30  # bases; a shorter part is only clipped
_NAME_DIGITS = 9
_BASE_QUALITY = 37
_BLOCK_BYTES = 0xFF00
_BLOCK_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
_END_OF_FILE = _BLOCK_HEADER + bytes.fromhex("1b0003000000000000000000")
_READ_GROUP = b"RGZ1\0"
_CORE = np.dtype(
    [
        ("size", "<i4"),
        ("contig", "<i4"),
        ("position", "<i4"),
        ("name_length", "u1"),
        ("quality", "u1"),
        ("bin", "<u2"),
        ("operations", "<u2"),
        ("flag", "<u2"),
        ("length", "<i4"),
        ("mate_contig", "<i4"),
        ("mate_position", "<i4"),
        ("template_length", "<i4"),
        ("name", "u1", _NAME_DIGITS + 1),
    ]
)

Cigar = list[tuple[int, str]]


def write_bam(
    path: StrPath,
    reference: Reference,
    sample: Sample,
    seed: int = 0,
    *,
    kit: Kit | None = None,
    marked: bool = False,
) -> None:
    """Write `path` and `path`.bai. Samples with different names get independent reads from one seed.

    Without a `kit` the whole genome is read. If `marked`, pairs at one place are flagged as duplicates.
    """
    sample.require_fit(reference)
    rng = np.random.default_rng([seed, *sample.name.encode()])
    selection = kit.library(sample, rng) if kit else WholeGenome(sample)
    with Path(path).open("wb") as bam:
        bam.writelines(_blocks(_header(reference, sample.name)))
        fragments = 0
        for contig, chrom in enumerate(reference.lengths):
            pairs = sequence(reference, sample, selection, chrom, rng)
            if marked:
                mark_duplicates(pairs, rng)
            bam.writelines(_blocks(_records(pairs.ravel(), contig, chrom, fragments)))
            fragments += len(pairs)
        bam.write(_END_OF_FILE)
    pysam.index(str(Path(path).absolute()))


def _header(reference: Reference, sample: str) -> bytes:
    lines = [
        "@HD\tVN:1.6\tSO:coordinate",
        *(f"@SQ\tSN:{chrom}\tLN:{length}" for chrom, length in reference.lengths.items()),
        f"@RG\tID:1\tSM:{sample}\tPL:ILLUMINA\n",
    ]
    text = "\n".join(lines).encode()
    header = b"BAM\1" + struct.pack("<i", len(text)) + text + struct.pack("<i", len(reference.lengths))
    for chrom, length in reference.lengths.items():
        name = chrom.encode() + b"\0"
        header += struct.pack("<i", len(name)) + name + struct.pack("<i", length)
    return header


def _blocks(data: bytes) -> Iterator[bytes]:
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES]
        body = deflate.deflate_compress(block, 1) + struct.pack("<II", deflate.crc32(block), len(block))
        yield _BLOCK_HEADER + struct.pack("<H", len(_BLOCK_HEADER) + len(body) + 1) + body


def _records(reads: np.ndarray, contig: int, chrom: str, first_fragment: int) -> bytes:
    """Whole reads share one layout and are encoded at once; the few split ones are spliced in."""
    fragments = first_fragment + np.arange(reads.size, dtype=np.uint32) // 2
    core = np.zeros(reads.size, _CORE)
    for name in ("position", "quality", "flag", "mate_position", "template_length"):
        core[name] = reads[name]
    core["contig"] = core["mate_contig"] = contig
    core["name_length"] = _NAME_DIGITS + 1
    core["name"][:, :-1] = (
        fragments[:, None] // 10 ** np.arange(_NAME_DIGITS, dtype=np.uint32)[::-1] % 10 + 48
    )
    whole = np.flatnonzero(reads["clipped"] == 0)
    whole = whole[np.argsort(reads["position"][whole], kind="stable")]
    records = _encoded(core.take(whole), reads["bases"][whole], [(READ_LENGTH, "M")])
    split = sorted(
        record
        for index in np.flatnonzero(reads["clipped"])
        for record in _split_records(reads[index], core[index : index + 1], chrom)
    )
    runs = np.split(records, np.searchsorted(reads["position"][whole], [position for position, _ in split]))
    parts = [runs[0].ravel().data]
    for (_, record), run in zip(split, runs[1:], strict=True):
        parts += [memoryview(record), run.ravel().data]
    return b"".join(parts)


def _split_records(read: np.void, core: np.ndarray, chrom: str) -> Iterator[tuple[int, bytes]]:
    """The position and bytes of a soft-clipped record, then those of its hard-clipped supplement."""
    short = abs(int(read["clipped"]))
    direction = int(np.sign(read["clipped"]))
    primary = [(READ_LENGTH - short, "M"), (short, "S")][::direction]
    position, other_position = int(read["position"]), int(read["clipped_position"])

    def supplementary(clip: str) -> Cigar:
        return [(READ_LENGTH - short, clip), (short, "M")][::direction]

    def link(start: int, cigar: Cigar) -> bytes:
        strand = "-" if read["flag"] & REVERSE else "+"
        text = "".join(f"{length}{operation}" for length, operation in cigar)
        return f"SAZ{chrom},{start + 1},{strand},{text},{read['quality']},0;\0".encode()

    linked = short >= SHORTEST_SUPPLEMENTARY
    tags = link(other_position, supplementary("S")) if linked else b""
    yield position, _encoded(core, read["bases"][None], primary, tags).tobytes()
    if linked:
        core = core.copy()
        core["position"] = other_position
        core["flag"] |= SUPPLEMENTARY
        bases = read["bases"][None, -short:] if direction > 0 else read["bases"][None, :short]
        yield other_position, _encoded(core, bases, supplementary("H"), link(position, primary)).tobytes()


def _encoded(core: np.ndarray, bases: np.ndarray, cigar: Cigar, tags: bytes = b"") -> np.ndarray:
    """One row of bytes for each record. Fills in the fields of `core` that depend on the layout."""
    length = bases.shape[1]
    packed = np.uint8(16) << bases[:, ::2]  # A, C, G and T are 1, 2, 4 and 8; two bases to a byte
    packed[:, : length // 2] |= np.uint8(1) << bases[:, 1::2]
    operations = b"".join(struct.pack("<I", size << 4 | "MIDNSH".index(code)) for size, code in cigar)
    tail = bytes([_BASE_QUALITY] * length) + _READ_GROUP + tags
    core["size"] = _CORE.itemsize - 4 + len(operations) + packed.shape[1] + len(tail)
    core["length"], core["operations"] = length, len(cigar)
    first = core["position"]
    last = first + sum(size for size, code in cigar if code == "M") - 1
    for level in range(6):  # the finest bin that holds the whole alignment
        shift = 29 - 3 * level
        core["bin"] = np.where(first >> shift == last >> shift, 8**level // 7 + (first >> shift), core["bin"])

    def repeated(data: bytes) -> np.ndarray:
        return np.broadcast_to(np.frombuffer(data, np.uint8), (core.size, len(data)))

    fields = core.view(np.uint8).reshape(-1, _CORE.itemsize)
    return np.hstack([fields, repeated(operations), packed, repeated(tail)])
