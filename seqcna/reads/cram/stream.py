"""A CRAM's header, and its records container by container."""

import os
from collections.abc import Iterator
from pathlib import Path

from seqcna.formats.htslib import local_name, open_quietly
from seqcna.reads.bam import Stream, reporting_damage
from seqcna.reads.bgzf import DamageError
from seqcna.reads.cram import htslib
from seqcna.reads.cram.containers import Container, CramFile, Regions, indexed_size
from seqcna.reads.header import Header, make_header
from seqcna.support.progress import progress

# The end-of-file containers of CRAM 2.1 and 3 (CRAM specification, section 9). Early writers differ in
# the first nine bytes.
END_CONTAINERS = (
    bytes.fromhex("0b000000ffffffff0fe0454f460000000001000001000606010001000100"),
    bytes.fromhex("0f000000ffffffff0fe0454f4600000000010005bdd94f0001000606010001000100ee63014b"),
)
END_MARKERS = tuple(container[9:] for container in END_CONTAINERS)


def read_header(path: Path) -> Header:
    local_name(path)  # here its refusal is not mistaken for damage
    with reporting_damage(path):
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 64, 0))
            if not file.read().endswith(END_MARKERS):
                raise DamageError("its end-of-file marker is missing")
        if indexed_size(path) > size:
            raise DamageError("it is shorter than its index says (if it was rewritten, run samtools index)")
        try:
            with open_quietly(path) as cram:
                text, contigs = str(cram.header), list(zip(cram.references, cram.lengths, strict=True))
        except (OSError, ValueError) as error:
            raise DamageError("its header cannot be read") from error
    return make_header(path, text, contigs)


def read_records(
    path: Path, threads: int, reference: Path | None = None, regions: Regions | None = None
) -> Stream:
    """With bases, if given a `reference` from `decoding_reference`.

    With `regions`, only the containers that may overlap one are read, each once and in the file's order.
    """
    with reporting_damage(path), path.open("rb") as opened:
        file = CramFile(path, opened)
        containers = file.containers(regions)
        expected = sum(each.records for each in containers)
        with progress(f"Counting {path.name}", expected) as advance:
            for data, offsets in htslib.decode(_as_file(file, containers), expected, threads, reference):
                advance(offsets.size)
                yield data, offsets


def _as_file(file: CramFile, containers: list[Container]) -> Iterator[bytes]:
    yield file.read(0, file.header_end)
    for container in containers:
        yield file.read(container.offset, container.end)
    yield END_CONTAINERS[file.has_checksums]
