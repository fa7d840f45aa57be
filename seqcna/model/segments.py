"""The one result type of every detector."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from math import ceil, floor, isfinite, isnan, nan
from typing import TYPE_CHECKING, NamedTuple

from seqcna.model.genome import Region

if TYPE_CHECKING:
    import pandas as pd

    from seqcna.model.tumour import AlleleCopies

# An event is in all cells unless its share is under the first, or its whole 95% interval under the second.
MOSAIC_FRACTION, MOSAIC_UPPER_BOUND = 0.75, 0.9
WHOLE_COPY_TOLERANCE = 0.25  # copies; further from a whole number, both neighbours are named
_NO_COLUMN = {"column": False}
TYPES = ("loss", "gain", "cnloh", "heterodisomy", "roh", "imbalance", "neutral")
# ClinGen's scores, least concern first. 30 stands for a recessive disease, and 40 for no sensitivity.
DOSAGE_ORDER = ("", "40", "0", "30", "1", "2", "3")


class Known(NamedTuple):
    """What one file of known variants, which the user named `source`, has at a call."""

    source: str
    names: str = ""  # comma-separated; empty if nothing matches
    frequency: float = nan
    score: str = ""

    @staticmethod
    def columns(source: str) -> tuple[str, ...]:
        """The titles of the other fields."""
        return source, f"{source}_frequency", f"{source}_score"

    def cells(self) -> dict[str, object]:
        return dict(zip(self.columns(self.source), self[1:], strict=True))


@dataclass(frozen=True, slots=True)
class Segment:
    """One row of calls.tsv; docs/output.md explains the fields. Missing is NaN, None or "".

    No row can disagree with itself. Known copies decide between loss, gain and neutral, whichever of the
    first two was given; a copy-neutral type has the normal copies; and a share of cells that a later step
    has moved out of its interval loses that interval.
    """

    sample: str
    chrom: str
    start: int
    end: int
    type: str
    copy_number: float = nan
    cell_fraction: float = nan
    log2: float = nan
    baf_shift: float = nan
    n_markers: int = 0
    quality: float = nan
    parent: str = ""
    excess_parent: str = ""
    inheritance: str = ""
    detector: str = ""
    normal_copies: int = 2  # copies that a normal cell of this sample has here
    adjusted_log2: float = nan  # after the median-filter adjustment
    start_low: int | None = None  # 95% intervals of the two ends
    start_high: int | None = None
    end_low: int | None = None
    end_high: int | None = None
    cell_fraction_low: float = nan  # 95% interval
    cell_fraction_high: float = nan
    junction_reads: int | None = None  # fragments that span the junction
    phase_concordance: float = nan  # hapLOH's: 0.5 without imbalance
    haplotype1_copies: float = nan  # HaplotypeCN's: mean copies per cell of each phased haplotype
    haplotype2_copies: float = nan
    note: str = ""
    cytoband: str = ""  # such as 1q21.1q21.2
    iscn: str = ""
    genes: str = ""  # comma-separated, in order of position
    frequency: float = nan  # share of unrelated people who carry it
    origin: str = ""  # somatic or germline, by a matched normal
    tumour_copies: int | None = None  # in a tumour cell that has the event; and those of each haplotype
    major: int | None = None
    minor: int | None = None
    targets: str = ""  # the names of those that it covers, comma-separated
    exons: str = ""  # those that it covers, of each gene that it cuts
    known: tuple[Known, ...] = field(default=(), metadata=_NO_COLUMN)  # one for each file
    filter: str = ""  # why a candidate was dropped; empty for a call
    people: int = field(default=0, compare=False, metadata=_NO_COLUMN)  # those whom `frequency` is of
    source: str = field(default="", compare=False, metadata=_NO_COLUMN)  # the detector that gave its state
    exact_ends: bool = field(default=False, metadata=_NO_COLUMN)  # split reads agree on the bases

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end:
            raise ValueError(f"a segment needs 0 <= start < end, not {self.start} and {self.end}")
        if self.type not in TYPES:
            raise ValueError(f"unknown segment type {self.type!r}")
        if (
            self.cell_fraction < self.cell_fraction_low - 1e-6
            or self.cell_fraction > self.cell_fraction_high + 1e-6
        ):
            object.__setattr__(self, "cell_fraction_low", nan)
            object.__setattr__(self, "cell_fraction_high", nan)
        if isnan(self.copy_number):
            return
        if self.type in ("loss", "gain"):
            change = self.copy_number - self.normal_copies
            object.__setattr__(self, "type", "loss" if change < 0 else "gain" if change > 0 else "neutral")
        elif self.type in ("cnloh", "heterodisomy", "roh"):
            object.__setattr__(self, "copy_number", float(self.normal_copies))

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def region(self) -> Region:
        return Region(self.chrom, self.start, self.end)

    @property
    def is_mosaic(self) -> bool:
        """Whether some cells are known to lack the event."""
        upper = self.cell_fraction if isnan(self.cell_fraction_high) else self.cell_fraction_high
        return self.cell_fraction < MOSAIC_FRACTION or upper < MOSAIC_UPPER_BOUND

    @property
    def in_all_cells(self) -> bool:
        """False for a mosaic, and where the share of cells is unknown."""
        return not (self.is_mosaic or isnan(self.cell_fraction))

    @property
    def carrier_copies(self) -> tuple[int, ...]:
        """Whole copies in the cells that carry the event: one number, the two around it, or none if unknown.

        GT, ISCN and rawcnv all state these, whereas `copy_number` is a mean over all cells.
        """
        if self.type == "imbalance" or not isfinite(self.copy_number):
            return ()
        if self.type not in ("loss", "gain"):
            return (self.normal_copies,)
        step = abs(self.copy_number - self.normal_copies)
        if self.cell_fraction > 0:
            step /= self.cell_fraction
        whole = max(round(step), 1)
        # A mosaic's step is a ratio of two uncertain numbers, so it gets no tolerance.
        is_whole = self.is_mosaic or abs(step - whole) <= WHOLE_COPY_TOLERANCE
        steps = [whole] if is_whole else [floor(step), ceil(step)]
        direction = 1 if self.type == "gain" else -1
        return tuple(sorted({max(self.normal_copies + direction * each, 0) for each in steps}))

    def cells(self) -> dict[str, object]:
        """Its values under the titles that `columns` gives, in that order."""
        own = {name: getattr(self, name) for name in COLUMNS[:-1]}
        known = {title: value for each in self.known for title, value in each.cells().items()}
        return {**own, **known, "filter": self.filter}

    def overlap(self, other: "Segment | AlleleCopies") -> int:
        """Bases in common."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) if self.chrom == other.chrom else 0


def columns(sources: Iterable[str] = ()) -> tuple[str, ...]:
    """Those of rejected.tsv, with the files of known variants so named. calls.tsv lacks the last."""
    own = [each.name for each in fields(Segment) if each.metadata != _NO_COLUMN and each.name != "filter"]
    return (*own, "length", *(title for source in sources for title in Known.columns(source)), "filter")


COLUMNS = columns()


@dataclass(frozen=True, init=False)
class Segments:
    """An immutable sequence of Segment."""

    rows: tuple[Segment, ...]

    def __init__(self, rows: Iterable[Segment] = ()) -> None:
        object.__setattr__(self, "rows", tuple(rows))

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Segment:
        return self.rows[index]

    def __add__(self, other: "Segments") -> "Segments":
        return Segments(self.rows + other.rows)

    def sorted(self, contigs: Iterable[str]) -> "Segments":
        """In the order of the given contigs, then by start; an event comes before those inside it."""
        rank = {name: index for index, name in enumerate(contigs)}
        return Segments(sorted(self.rows, key=lambda row: (rank[row.chrom], row.start, -row.end)))

    def to_frame(self, sources: Iterable[str] = ()) -> "pd.DataFrame":
        """`sources` names files of known variants that get their columns even if there is no row."""
        import pandas as pd

        named = dict.fromkeys([*sources, *(each.source for row in self.rows for each in row.known)])
        return pd.DataFrame([row.cells() for row in self.rows], columns=columns(named))
