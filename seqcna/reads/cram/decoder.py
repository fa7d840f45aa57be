"""Who decodes a container: the kernels where they can, and else htslib."""

import logging
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from seqcna.reads import bgzf
from seqcna.reads.bam import Records, Stream
from seqcna.reads.bgzf import DamageError
from seqcna.reads.cram import htslib
from seqcna.reads.cram.containers import END_CONTAINERS, Container, CramFile
from seqcna.reads.cram.fields import UndecodableError, require
from seqcna.reads.cram.reference import Reference
from seqcna.reads.cram.series import Slice, read_slices
from seqcna.reads.cram.slices import decode_slice
from seqcna.support.threads import ordered_map

logger = logging.getLogger(__name__)

# Starting htslib costs as much as a hundred containers, so it is handed so many times more each time.
GROWTH = 8


@dataclass(frozen=True)
class Decoder:
    file: CramFile
    contig_count: int
    reference: Reference | None
    threads: int

    def records(self, containers: list[Container]) -> Stream:
        done, handed = 0, 1
        while done < len(containers):
            decoded = ordered_map(self._with_kernels, containers[done:], min(self.threads, bgzf.MAX_THREADS))
            try:
                with closing(decoded):  # type: ignore[type-var]
                    for batches in decoded:
                        yield from batches
                        done += 1
            except (UndecodableError, DamageError) as reason:
                logger.debug("htslib reads the container at byte %d: %s", containers[done].offset, reason)
                yield from self._with_htslib(containers[done : done + handed])
                done, handed = done + handed, handed * GROWTH

    def _slices(self, container: Container) -> list[Slice]:
        slices = read_slices(self.file.body(container), self.file.has_checksums)
        if self.reference and any(part.needs_reference for part in slices):
            self.reference.require_given()
        return slices

    def _with_kernels(self, container: Container) -> list[Records]:
        slices = self._slices(container)
        require(sum(part.records for part in slices) == container.records, "the number of records")
        return [decode_slice(part, self.contig_count, self.reference) for part in slices]

    def _with_htslib(self, containers: list[Container]) -> Stream:
        records = sum(each.records for each in containers)
        fasta = self.reference.path if self.reference else None
        return htslib.decode(self._as_file(containers), records, self.threads, fasta)

    def _as_file(self, containers: list[Container]) -> Iterator[bytes]:
        """htslib verifies only the blocks that it uses. It is shown damage too, so that it can say why."""
        yield self.file.read(0, self.file.header_end)
        for container in containers:
            whole = self.file.read(container.offset, container.end)
            try:
                with suppress(UndecodableError):
                    self._slices(container)
            except DamageError:
                yield whole
                raise
            yield whole
        yield END_CONTAINERS[self.file.has_checksums]
