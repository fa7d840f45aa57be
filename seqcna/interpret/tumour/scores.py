"""What oncologists read off a tumour's copies. Only the autosomes and the main clone count.

The three scars of homologous recombination deficiency (HRD) are as Telli et al. 2016 sum them: loss of
heterozygosity (Abkevich et al. 2012), telomeric allelic imbalance (Birkbak et al. 2012), and large-scale
state transitions (Popova et al. 2012).
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from seqcna.model import Genome
from seqcna.model.results import Qc
from seqcna.model.tumour import AlleleCopies

LEAST_DOUBLED_PLOIDY = 2.6  # of TCGA's doubled tumours, 95% have more
SMOOTHED, LEAST_LOH, LEAST_TELOMERIC, LEAST_BESIDE_TRANSITION = 3e6, 15e6, 11e6, 10e6  # bases


class _Span(NamedTuple):
    start: int
    end: int
    major: int
    minor: int

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def state(self) -> tuple[int, int]:
        return self.major, self.minor

    @property
    def has_loh(self) -> bool:
        return self.minor == 0 and self.major > 0


def is_doubled(copies: Sequence[AlleleCopies], genome: Genome, ploidy: float) -> bool:
    """Whether the major haplotype has two copies or more in over half of the genome (Bielski et al. 2018)."""
    share = _share(copies, genome, lambda row: None if row.major is None else row.major >= 2)
    return ploidy >= LEAST_DOUBLED_PLOIDY if share is None else share > 0.5


def scores(copies: Sequence[AlleleCopies], genome: Genome, doubled: bool) -> Qc:
    """`copies` reach only as far as the data. Two of the scars need the centromeres, and all need alleles."""
    usual = 2 if doubled else 1
    altered = _share(copies, genome, lambda row: row.copies != 2 * usual or row.minor not in (None, usual))
    loh = _share(copies, genome, lambda row: None if row.minor is None else row.minor == 0)
    qc: dict[str, float | None] = {"altered_share": altered, "loh_share": loh}
    if loh is None:
        return qc
    contigs: dict[str, list[_Span]] = {}
    for row in copies:
        if genome.role(row.chrom) == "autosome" and row.major is not None and row.minor is not None:
            contigs.setdefault(row.chrom, []).append(_Span(row.start, row.end, row.major, row.minor))
    scars = {"hrd_loh": sum(map(_long_loh, contigs.values()))}
    arms = [(spans, gap) for chrom, spans in contigs.items() if (gap := genome.centromere(chrom))]
    if arms:
        scars["hrd_telomeric_imbalance"] = sum(_telomeric_imbalance(*each) for each in arms)
        scars["hrd_large_transitions"] = sum(_large_transitions(*each) for each in arms)
        scars["hrd_sum"] = sum(scars.values())
    return qc | scars


def _share(
    copies: Sequence[AlleleCopies], genome: Genome, has: Callable[[AlleleCopies], bool | None]
) -> float | None:
    """Of the autosomes' bases for which `has` is known."""
    known = [row for row in copies if genome.role(row.chrom) == "autosome" and has(row) is not None]
    return sum(row.length for row in known if has(row)) / sum(row.length for row in known) if known else None


def _joined(spans: Iterable[_Span], key: Callable[[_Span], Hashable]) -> list[_Span]:
    groups = (list(group) for _, group in groupby(spans, key))
    return [group[0]._replace(end=group[-1].end) for group in groups]


def _smoothed(spans: Sequence[_Span]) -> list[_Span]:
    """Drop the shortest span and join like neighbours, until all are long."""
    spans = _joined(spans, lambda span: span.state)
    while spans and (shortest := min(spans, key=lambda span: span.length)).length < SMOOTHED:
        spans = _joined((span for span in spans if span is not shortest), lambda span: span.state)
    return spans


def _long_loh(spans: Sequence[_Span]) -> int:
    """Regions of LOH that are long, but less than the whole chromosome."""
    regions = _joined(_smoothed(spans), lambda span: span.has_loh)
    if len(regions) < 2:
        return 0
    return sum(span.has_loh and span.length > LEAST_LOH for span in regions)


def _telomeric_imbalance(spans: Sequence[_Span], centromere: tuple[int, int]) -> int:
    """Long regions of imbalance that reach an end of the chromosome, and do not cross its centromere."""
    regions = _joined(_smoothed(spans), lambda span: span.major != span.minor)
    if len(regions) < 2:
        return 0
    first, last = regions[0], regions[-1]
    ends = [first] if first.end <= centromere[1] else []
    if last.start >= centromere[0]:
        ends.append(last)
    return sum(span.major != span.minor and span.length > LEAST_TELOMERIC for span in ends)


def _large_transitions(spans: Sequence[_Span], centromere: tuple[int, int]) -> int:
    """Steps within an arm between two long neighbours."""
    count = 0
    for low, high in ((0, centromere[0]), (centromere[1], spans[-1].end)):
        clipped = (span._replace(start=max(span.start, low), end=min(span.end, high)) for span in spans)
        count += sum(
            min(left.length, right.length) >= LEAST_BESIDE_TRANSITION and right.start - left.end < SMOOTHED
            for left, right in pairwise(_smoothed([span for span in clipped if span.length > 0]))
        )
    return count
