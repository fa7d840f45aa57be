"""The files that describe the reference: tracks, exclusions and the FASTA."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from pathlib import Path

from seqcna.formats.fasta import read_sequences
from seqcna.formats.htslib import fasta_genome
from seqcna.mappability.tracks import read_intervals, read_mask
from seqcna.model import Genome, InputError, Mask
from seqcna.model.excerpt import Excerpt
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Masks:
    """The files are read when first needed, after the checks that cost nothing."""

    mappability: Mask | StrPath | None
    exclusions: Iterable[Mask | StrPath]
    gc: StrPath | None = None
    excerpt: Excerpt | None = None  # where the track is needed, if not everywhere

    @cached_property
    def track(self) -> Mask | None:
        given = self.mappability
        return given if given is None or isinstance(given, Mask) else read_mask(given, self.excerpt)

    @cached_property
    def excluded(self) -> Mask:
        masks = (each if isinstance(each, Mask) else read_intervals(each) for each in self.exclusions)
        return reduce(or_, masks, Mask())

    @cached_property
    def kept(self) -> Mask:
        return (Mask.everything() if self.track is None else self.track) & ~self.excluded

    def named_as(self, genome: Genome) -> "Masks":
        return Masks(self.track and self.track.named_as(genome), [self.excluded.named_as(genome)], self.gc)

    def require_fit(self, genome: Genome, label: str) -> None:
        """Refuse files of another build. Exclusions may name other contigs altogether."""
        for file, contigs in self.track.sources if self.track else ():
            genome.require_same_build(contigs, label, file)
        for file, contigs in self.excluded.sources:
            if not any(map(genome.find, contigs.lengths)):
                logger.warning("%s names no contig of %s, so it excludes nothing", file, label)
            elif genome.exact:
                genome.require_same_build(contigs, label, file)


def reference_genome(reference: StrPath) -> Genome:
    """A FASTA's contigs, from its index if it has one that can be used."""
    if Path(f"{reference}.fai").is_file():
        with suppress(InputError):  # plain gzip cannot be opened through an index
            return fasta_genome(Path(reference))
    return Genome({name: bases.size for name, bases in read_sequences(reference)})
