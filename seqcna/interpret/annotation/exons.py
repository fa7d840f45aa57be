"""A gene with its exons, and the words for those that a call covers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcna.model import InputError
from seqcna.support.files import StrPath

MAX_GENES = 5_000_000  # transcripts or BED rows, where a file gives those in place of genes
UNMARKED, PREDICTED = 3, 4  # ranks, after those of the transcripts that a file marks as chosen


class Transcript(NamedTuple):
    """`exons` are rows of (start, end), in order of position.

    name: empty for the rows of a BED, which may also be copies of one gene
    numbers: those of the exons; none if the strand is unknown
    rank: the lowest stands for its gene
    """

    name: str
    exons: np.ndarray
    numbers: Sequence[int]
    rank: int = UNMARKED

    @property
    def lacks_exons(self) -> bool:
        """Whether its numbers show that the file has only some of them, as a panel's BED may."""
        return len(set(self.numbers)) != max(self.numbers, default=0)

    def covered(self, start: int, end: int) -> range:
        """The rows of the exons that share a base with a span."""
        return range(self.exons[:, 1].searchsorted(start, "right"), self.exons[:, 0].searchsorted(end))

    def is_intronic(self, start: int, end: int) -> bool:
        rows = self.covered(start, end)
        return not rows and 0 < rows.start < len(self.exons)

    def describe(self, start: int, end: int) -> str:
        """Such as `exons 3-5 of 23 (NM_007294.4)`, `intron 2` or, without a strand, `3 of 23 exons`."""
        rows, numbers = self.covered(start, end), self.numbers
        if rows and numbers:
            own = numbers[rows.start : rows.stop]
            text = f"exon {own[0]}" if min(own) == max(own) else f"exons {min(own)}-{max(own)}"
            if not self.lacks_exons:
                text += f" of {max(numbers)}"
        elif rows:
            text = f"{len(rows)} of {len(self.exons)} exons"
        elif self.is_intronic(start, end):
            beside = sorted(numbers[rows.start - 1 : rows.start + 1])
            text = f"intron {beside[0]}" if beside and beside[1] == beside[0] + 1 else "an intron"
        else:
            text = "no exon"
        return f"{text} ({self.name})" if self.name else text


class Gene(NamedTuple):
    chrom: str
    start: int
    end: int
    name: str
    transcript: Transcript | None = None


def along(strand: str, count: int) -> range:
    """The numbers of so many exons, in order of position."""
    return {"+": range(1, count + 1), "-": range(count, 0, -1)}.get(strand, range(0))


def plain_rank(name: str) -> int:
    return PREDICTED if name.startswith(("XM_", "XR_")) else UNMARKED


def listable(name: str) -> str:
    return name.replace(",", ";")  # commas separate genes


def require_few(path: StrPath, count: int) -> None:
    if count > MAX_GENES:
        raise InputError(f"{path} has more than the limit of {MAX_GENES:,} genes; give one row per gene")


def joined(pieces: Sequence[Gene]) -> list[Gene]:
    """Those of one name that overlap, as one gene with the best of their transcripts.

    One name may stand at several places, as U6 does; the gaps between them are no gene.
    """
    genes: list[Gene] = []
    for piece in sorted(pieces, key=lambda gene: (gene.name, gene.chrom, gene.start)):
        last = genes[-1] if genes else None
        if last and (last.name, last.chrom) == (piece.name, piece.chrom) and piece.start < last.end:
            best = min(filter(None, (last.transcript, piece.transcript)), key=_preference, default=None)
            genes[-1] = last._replace(end=max(last.end, piece.end), transcript=best)
        else:
            genes.append(piece)
    return genes


def _preference(transcript: Transcript) -> tuple[int, int, str]:
    return transcript.rank, -int(np.diff(transcript.exons).sum()), transcript.name
