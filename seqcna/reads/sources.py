"""Anything that gives a sample's Counts: BAM, CRAM, stored counts, other tools' tables, or Counts."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from seqcna.formats.file_types import FileType, file_type
from seqcna.formats.htslib import fasta_genome
from seqcna.formats.text import local_file
from seqcna.model import Counts, Genome, InputError, ReadFilters
from seqcna.model.excerpt import Excerpt
from seqcna.model.sites import Sites
from seqcna.model.targets import Targets
from seqcna.reads import bam, cram
from seqcna.reads.bam_index import read_index
from seqcna.reads.bam_regions import IndexMismatchError, Span, read_spans
from seqcna.reads.bgzf import DamageError
from seqcna.reads.cram import containers
from seqcna.reads.header import Header
from seqcna.reads.on_targets import counts_on, require_countable
from seqcna.reads.sampling import spans_to_read
from seqcna.reads.stored import read_counts
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A sample that is described, but not yet counted.

    `filters`, `targets` and `excerpt` are of earlier counts.
    `indexed_records` says about how many aligned reads the index lists; 0 without one.
    """

    label: str
    path: Path | None
    sample: str
    genome: Genome
    filters: ReadFilters | None
    is_alignment: bool
    _load: Callable[[ReadFilters, int, Sites | None, Targets | None, Excerpt | None], Counts] = field(
        repr=False
    )
    targets: Targets | None = None
    excerpt: Excerpt | None = None
    indexed_records: Callable[[], int] = field(default=lambda: 0, repr=False)

    def load(
        self,
        filters: ReadFilters,
        threads: int,
        sites: Sites | None = None,
        targets: Targets | None = None,
        excerpt: Excerpt | None = None,
    ) -> Counts:
        """Count alignments with `filters`, and their alleles at `sites`.

        Earlier counts keep their own sites. They are refused if made with other filters, or without sites.
        With `targets` from `laid_out`, the counts are on those bins, in this source's spelling.
        With an `excerpt`, alignments are read in its parts; but whole if they do not fit their index.
        """
        if self.filters is not None:
            self.filters.require_same(filters, self.label, "this run")
        if sites is not None:
            self.genome.require_same_build(sites.genome, self.label, sites.label)
        if targets is not None:
            self.require_whole("--targets")
            require_countable(targets, self.genome, self.targets, self.label)
        counts = self._load(filters, threads, sites, targets, excerpt)
        if sites is not None and not counts.alleles:
            raise InputError(
                f"{self.label} holds no allele counts; give the BAM or CRAM, "
                f"or count it again with seqcna count --snps {sites.label}"
            )
        if targets is None or counts.targets is not None:
            return counts
        return counts_on(targets, counts, self.label)

    def require_whole(self, purpose: str) -> None:
        if self.excerpt:
            raise InputError(
                f"{self.label} was counted with --region, but {purpose} needs the whole genome; "
                "count it again without"
            )


def open_source(item: StrPath | Counts, reference: StrPath | None = None) -> Source:
    """As `open_sources`, where only one sample will do."""
    first, *others = open_sources(item, reference)
    if others:
        raise InputError(
            f"{first.label} holds {len(others) + 1} samples ({first.sample}, {others[0].sample}"
            f"{', ...' if others[1:] else ''}), but one is needed here; give a table with only its column, "
            "or store each sample by itself with seqcna count"
        )
    return first


def open_sources(item: StrPath | Counts, reference: StrPath | None = None) -> list[Source]:
    """Recognise an input by its content. Of alignments and stored counts, only the header is read.

    A count matrix gives a source for each sample, and any other input gives one.
    A CRAM is checked against the contig lengths of `reference`, but needs it only for alleles.
    """
    if isinstance(item, Counts):
        return [_counted(item.sample, None, item)]
    label = os.fspath(item)
    path, kind = Path(label), file_type(label)
    if kind is FileType.BAM:
        records = partial(_bam_records, path)
        return [_alignments(label, path, bam.read_header(path), records, _bam_indexed_records)]
    if kind is FileType.CRAM:
        header = cram.read_header(path)
        if reference is not None:
            header.genome.require_same_build(fasta_genome(local_file(reference)), label, str(reference))
        records = partial(_cram_records, path, header.genome, reference)
        return [_alignments(label, path, header, records, containers.indexed_records)]
    if kind is FileType.STORED:
        return [_counted(label, path, read_counts(path))]
    if kind is FileType.EMPTY:
        raise InputError(f"{label} is empty; copy or make the file again")
    if kind is FileType.SAM:
        raise InputError(f"{label} is SAM text; convert it with samtools view -b")
    if kind is FileType.SNP_PILEUP:
        raise InputError(
            f"{label} is a pileup of SNPs, which holds its own normal; give it to call as a case"
        )
    from seqcna.reads.imported import read_imported

    return [_counted(label, path, counts) for counts in read_imported(path)]


def _counted(label: str, path: Path | None, counts: Counts) -> Source:
    return Source(
        label,
        path,
        counts.sample,
        counts.genome,
        counts.filters,
        False,
        lambda *_: counts,
        counts.targets,
        counts.excerpt,
    )


def _alignments(
    label: str,
    path: Path,
    header: Header,
    read_records: Callable[..., bam.Stream],
    count_indexed: Callable[[Path], int],
) -> Source:
    indexed_records = cache(partial(count_indexed, path))

    def load(
        filters: ReadFilters,
        threads: int,
        sites: Sites | None,
        targets: Targets | None,
        excerpt: Excerpt | None,
    ) -> Counts:
        # numba is slow to import
        from seqcna.reads.amplicons import are_amplicons, target_places
        from seqcna.reads.counting import count_records

        if excerpt and indexed_records():
            excerpt = excerpt.named_as(header.genome)
            batches = read_records(threads, sites, spans_to_read(excerpt))
            try:
                return count_records(path, header, batches, filters, sites, False, excerpt)
            except IndexMismatchError as error:
                logger.warning(
                    "%s does not fit its index (%s), so it is read whole; run samtools index on it",
                    label,
                    error,
                )
        is_amplicons = False
        if targets is not None:
            with closing(read_records(1, None)) as batches:
                is_amplicons = are_amplicons(batches, target_places(targets, header.genome))
        if is_amplicons:
            logger.info("%s: the reads are amplicons, so any that are marked as duplicates count too", label)
        return count_records(path, header, read_records(threads, sites), filters, sites, is_amplicons)

    return Source(
        label, path, header.sample, header.genome, None, True, load, indexed_records=indexed_records
    )


def _bam_indexed_records(path: Path) -> int:
    return index.placed if (index := read_index(path)) else 0


def _bam_records(
    path: Path, threads: int, _: Sites | None, spans: Sequence[Span] | None = None
) -> bam.Stream:
    return bam.read_records(path, threads) if spans is None else read_spans(path, spans, threads)


def _cram_records(
    path: Path,
    genome: Genome,
    reference: StrPath | None,
    threads: int,
    sites: Sites | None,
    spans: Sequence[Span] | None = None,
) -> bam.Stream:
    if sites is None:
        yield from cram.read_records(path, threads, regions=spans)
        return
    from seqcna.reads.cram.reference import REMEDY, decoding_reference

    with decoding_reference(path, genome, None if reference is None else Path(reference), sites) as link:
        try:
            yield from cram.read_records(path, threads, link, spans)
        except InputError as error:
            if reference is None or not isinstance(error.__cause__, DamageError):
                raise
            raise InputError(
                f"{path} cannot be decoded with {reference} ({error.__cause__}); {REMEDY}, with all its "
                "contigs. If this is that FASTA, the CRAM is damaged: copy or make it again"
            ) from error
