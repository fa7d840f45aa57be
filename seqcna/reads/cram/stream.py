"""A CRAM's header, and its records container by container."""

import os
from contextlib import closing
from pathlib import Path

from seqcna.formats.htslib import local_name, open_quietly
from seqcna.reads.bam import Stream, reporting_damage
from seqcna.reads.bgzf import DamageError
from seqcna.reads.cram.containers import END_CONTAINERS, CramFile, Regions, indexed_size
from seqcna.reads.cram.reference import Reference
from seqcna.reads.header import Header, make_header
from seqcna.support.progress import progress

END_MARKERS = tuple(container[9:] for container in END_CONTAINERS)  # early writers differ before that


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
    return make_header(path, *_text_and_contigs(path))


def _text_and_contigs(path: Path) -> tuple[str, list[tuple[str, int]]]:
    with reporting_damage(path):
        try:
            with open_quietly(path) as cram:
                return str(cram.header), list(zip(cram.references, cram.lengths, strict=True))
        except (OSError, ValueError) as error:
            raise DamageError("its header cannot be read") from error


def read_records(
    path: Path, threads: int, reference: Reference | None = None, regions: Regions | None = None
) -> Stream:
    """With names, bases and qualities, if given a `reference` from `decoding_reference`.

    With `regions`, only the containers that may overlap one are read, each once and in the file's order.
    """
    from seqcna.reads.cram.decoder import Decoder  # numba is slow to import

    contig_count = len(_text_and_contigs(path)[1])
    with reporting_damage(path), path.open("rb") as opened:
        file = CramFile(path, opened)
        containers = file.containers(regions)
        with (
            progress(f"Counting {path.name}", sum(each.records for each in containers)) as advance,
            closing(Decoder(file, contig_count, reference, threads).records(containers)) as batches,
        ):
            for data, offsets in batches:
                advance(offsets.size)
                yield data, offsets
