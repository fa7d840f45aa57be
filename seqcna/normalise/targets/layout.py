"""The territory of a run on targets. Its bins lie end to end in flat arrays, as a pool holds them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from seqcna.model import Bins, Counts, Genome, InputError, Karyotype, Mask, Region, Sex, canonical
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.karyotype import OTHER_SEX, is_pseudoautosomal
from seqcna.model.ploidy import Role
from seqcna.model.targets import Targets
from seqcna.normalise.alleles.variant_sites import within
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.territory import Stretch, Territory, log_skipped
from seqcna.stats.spans import end_to_end
from seqcna.support.numeric import runs, thinned

COVERED_MARGIN = 100  # bases beside a target, whose SNPs still have reads
LOCUS_GAP, LOCUS_BINS = 500_000, 12  # bases, which no intron that matters exceeds
FEW_LOCI = 5
LEAST_KEPT = 0.5  # of a bin's bases; the normals show what a partly masked one gives
LONGEST_STEP = 100_000  # bases between bins; the gaps of a panel say nothing about its bins' reach


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout(Territory):
    """`gc` holds a percentage for each flat bin, or UNKNOWN_GC."""

    targets: Targets = field()
    gc: np.ndarray = field(repr=False)

    @cached_property
    def rows(self) -> dict[str, slice]:
        return end_to_end(self.targets.spans)

    @cached_property
    def spans(self) -> np.ndarray:
        return np.concatenate(list(self.targets.spans.values()))

    @cached_property
    def on_target(self) -> np.ndarray:
        return np.concatenate(list(self.targets.is_target.values()))

    def parts(self) -> Iterator[tuple[Stretch, slice]]:
        return ((stretch, self.rows[stretch.region.chrom]) for stretch in self.stretches)

    def _flat(self, pieces: Iterator[np.ndarray], kind: type) -> np.ndarray:
        """From an array for each stretch; 0 on other contigs."""
        flat: np.ndarray = np.zeros(len(self.spans), kind)
        for (_, rows), piece in zip(self.parts(), pieces, strict=True):
            flat[rows] = piece
        return flat

    @cached_property
    def is_kept(self) -> np.ndarray:
        return self._flat((stretch.mappable > 0 for stretch in self.stretches), bool)

    @cached_property
    def is_wanted(self) -> np.ndarray:
        return self._flat(map(self.wanted_bins, self.stretches), bool)

    @cached_property
    def normal_shares(self) -> dict[Sex, np.ndarray]:
        """Each sex's normal copies, relative to an autosome's."""
        return {
            sex: self._flat(
                (Copies(self.genome, 1, Karyotype(sex)).normal(each.bins) for each in self.stretches),
                np.float32,
            )
            / np.float32(self.genome.ploidy.autosomes)
            for sex in OTHER_SEX
        }

    @cached_property
    def only_on(self) -> dict[Role, np.ndarray]:
        """Flags the kept bins of each kind of chromosome, without the pseudoautosomal ones."""

        def flags(stretch: Stretch, role: Role) -> np.ndarray:
            is_shared = is_pseudoautosomal(self.genome, stretch.region.chrom, stretch.bins.starts)
            return (stretch.mappable > 0) & ~is_shared & (stretch.role == role)

        roles: tuple[Role, ...] = ("autosome", "X", "Y")
        return {role: self._flat((flags(each, role) for each in self.stretches), bool) for role in roles}

    @cached_property
    def loci(self) -> np.ndarray:
        """A number that targets share unless a long gap parts them. In a panel, it is their gene's."""
        is_new = np.zeros(len(self.spans), bool)
        for rows in self.rows.values():
            bins = rows.start + np.flatnonzero(self.on_target[rows])
            is_new[bins] = np.diff(self.spans[bins, 0], prepend=-2 * LOCUS_GAP) > LOCUS_GAP
        return np.cumsum(is_new)

    @cached_property
    def is_small(self) -> bool:
        """Whether one event may hold most of the targets that set a library's level."""
        flags = self.on_target & self.only_on["autosome"]
        return np.unique(self.loci[flags if flags.any() else self.on_target & self.is_kept]).size <= FEW_LOCI

    def spread(self, flags: np.ndarray) -> np.ndarray:
        """Some flagged bins, about equally many of each locus, so that one long gene decides nothing."""
        bins = np.flatnonzero(flags)
        parts = np.split(bins, np.flatnonzero(np.diff(self.loci[bins])) + 1)
        most = max(LOCUS_BINS, bins.size // 100)
        return np.concatenate([thinned(part, most) for part in parts])

    @cached_property
    def sexual(self) -> np.ndarray:
        """The bins whose normal copies depend on the sex."""
        return np.flatnonzero(self.only_on["X"] | self.only_on["Y"])

    def flattened(self, counts: Counts, values: Mapping[str, np.ndarray], missing: float) -> np.ndarray:
        """One of a sample's mappings, in flat bins."""
        flat = np.full(len(self.spans), missing, np.float32)
        for chrom, rows in self.rows.items():
            if (name := counts.genome.find(chrom)) is not None and name in values:
                flat[rows] = values[name]
        return flat

    def counted(self, counts: Counts) -> Iterator[tuple[Bins, np.ndarray]]:
        for stretch in self.stretches:
            values = counts.bins[counts.genome.find(stretch.region.chrom) or ""].astype(np.float32)
            yield replace(stretch.bins, read=np.isfinite(values)), np.nan_to_num(values)

    def wanted_bins(self, stretch: Stretch) -> np.ndarray:
        return _kept_shares(self.wanted, stretch.region.chrom, self.targets.spans[stretch.region.chrom]) > 0

    def has_reads_at(self, stretch: Stretch, positions: np.ndarray) -> np.ndarray:
        chrom = stretch.region.chrom
        covered = self.bases(self.on_target & self.is_kept, COVERED_MARGIN, [(stretch, self.rows[chrom])])
        return within(covered, chrom, positions)

    def bases(self, flags: np.ndarray, margin: int = 0, parts: Iterable[tuple[Stretch, slice]] = ()) -> Mask:
        """Those of the flagged bins, and `margin` more on each side."""
        edges: dict[str, np.ndarray] = {}
        for stretch, rows in parts or self.parts():
            spans = self.spans[rows][flags[rows]] + np.array([-margin, margin])
            edges |= Mask.from_arrays(stretch.region.chrom, *spans.clip(0, stretch.region.end).T).edges
        return Mask(edges)

    @property
    def shows_gaps(self) -> bool:
        return True


def build_layout(
    genome: Genome,
    targets: Targets,
    regions: Sequence[Region],
    kept: Mask,
    gc: Mapping[str, np.ndarray] | None,
    has_track: bool,
) -> Layout:
    """`targets` are spelled as in `genome`. `gc` has a percentage for each bin, by canonical contig name."""
    names = {*genome.primary, *(region.chrom for region in regions)}
    steps = np.concatenate([np.diff(spans[:, 0]) for spans in targets.spans.values()] + [[1000]])
    size = round(float(steps.clip(max=LONGEST_STEP).mean()))
    stretches = []
    for chrom in (name for name in genome.lengths if name in names and name in targets.spans):
        spans = targets.spans[chrom]
        is_kept = _kept_shares(kept, chrom, spans) >= LEAST_KEPT
        bins = Bins(Region(chrom, 0, genome.lengths[chrom]), size, spans, on_target=targets.is_target[chrom])
        stretches.append(Stretch(bins, is_kept * np.uint8(100), None, runs(~is_kept), genome.role(chrom)))
    log_skipped((chrom for chrom in targets.spans if chrom not in names), "accessory")
    percent = [
        (gc or {}).get(canonical(chrom), np.full(len(spans), UNKNOWN_GC, np.uint8))
        for chrom, spans in targets.spans.items()
    ]
    asked = Mask.from_intervals(regions) if regions else None
    layout = Layout(
        genome, size, tuple(stretches), has_track, asked, targets=targets, gc=np.concatenate(percent)
    )
    if not (layout.is_wanted & layout.is_kept & layout.on_target).any():
        raise InputError(
            "no target is left to call; check the regions, the mappability track and the excluded intervals"
        )
    return layout


def _kept_shares(mask: Mask, chrom: str, spans: np.ndarray) -> np.ndarray:
    return mask.kept_bases(chrom, spans.ravel())[::2] / np.diff(spans).ravel()
