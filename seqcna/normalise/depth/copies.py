"""The depth of two copies, and the copies of X and Y."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from seqcna.model import Bins, Genome, Karyotype, Region, Sex, StatedSex
from seqcna.model.depth import block_sums
from seqcna.model.karyotype import OTHER_SEX, is_pseudoautosomal, normal_copies, usual_normal_copies
from seqcna.normalise.depth.coverage import Coverage
from seqcna.stats import two_copy_level

# Of two copies' depth in the pseudoautosomal regions: on Y, where a masked reference has no read at all; and
# on X, where nobody lives with less.
MOST_SHARED_ON_Y, LEAST_SHARED_ON_X = 0.05, 0.2
ONE_SHARED = 0.75
# Bases. Satellites lie around Y's centromere, and from here on in every human build.
Y_MARGIN, Y_EUCHROMATIN = 1_500_000, 26_000_000
MAX_WINDOWS, MIN_WINDOWS, WINDOW_FRAGMENTS = 3000, 40, 1000  # 1,000 fragments tell a level to 3%

Pairs = list[tuple[np.ndarray, np.ndarray]]  # observed fragments, and the shape that is expected


@dataclass(frozen=True)
class Copies:
    """`level` is the depth of two copies. Without a sex, it is the usual depth of whatever was read.

    `splits_shared` says that the reference holds the pseudoautosomal regions twice, so reads go to either.
    """

    genome: Genome
    level: float
    karyotype: Karyotype = field(default_factory=Karyotype)
    splits_shared: bool = False

    def normal(self, bins: Bins) -> np.ndarray:
        """The copies whose reads each bin holds in a normal cell; 0 where they change within the bin."""
        chrom, sex = bins.region.chrom, self.sex_on(bins.region.chrom)
        if self.genome.key(chrom) not in self.genome.ploidy.rules:
            return np.full(len(bins), self.genome.ploidy.autosomes, np.uint8)
        firsts, lasts = bins.starts, bins.ends - 1
        copies = normal_copies(self.genome, sex, chrom, firsts)
        copies *= copies == normal_copies(self.genome, sex, chrom, lasts)
        if self.genome.role(chrom) == "Y" or self.splits_shared:  # otherwise, their reads are all on X
            for ends in (firsts, lasts):
                copies[is_pseudoautosomal(self.genome, chrom, ends)] = 0
        return copies

    def normal_in(self, region: Region) -> int:
        """The normal copies of most of a region."""
        return usual_normal_copies(self.genome, self.sex_on(region.chrom), region)

    def normal_at_middles(self, chrom: str, spans: np.ndarray) -> np.ndarray:
        """The normal copies in the middle of each row of (start, end)."""
        return normal_copies(self.genome, self.sex_on(chrom), chrom, spans.sum(axis=1) // 2)

    def sex_on(self, chrom: str) -> Sex:
        """Without one, X is taken to be in two copies, and Y in one."""
        with_y = self.genome.ploidy.heterogametic
        return self.karyotype.sex or (with_y if self.genome.role(chrom) == "Y" else OTHER_SEX[with_y])


def infer_copies(
    coverages: Sequence[Coverage],
    shapes: Sequence[np.ndarray],
    genome: Genome,
    stated: StatedSex,
    normals_have_y: bool = False,
    usual_ratio: float = 1.0,
) -> Copies:
    """`shapes` hold the relative depth that each bin would have at two copies.

    `usual_ratio` is that of most autosomes to their normal copies: 1.5 where alleles showed a triploid.
    """
    if not any(part.role == "autosome" for part in coverages):
        return _without_autosomes(coverages, shapes, genome, stated)
    groups: dict[str, Pairs] = {"autosome": [], "X": [], "Y": []}
    shared: dict[str, Pairs] = {"X": [], "Y": []}
    for part, shape in zip(coverages, shapes, strict=True):
        bins = part.stretch.bins
        if part.role != "autosome":
            first, last = (
                is_pseudoautosomal(genome, bins.region.chrom, bins.starts + at) for at in (0, bins.size - 1)
            )
            is_shared = first & last
            shared[part.role].append((part.observed[is_shared], part.usable[is_shared].astype(np.float32)))
            shape = shape * ~(first | last) * _is_telling(genome, bins)
        else:
            shape = _at_normal_copies(shape, Copies(genome, 1).normal(bins))
        groups[part.role].append((part.observed, shape))
    level = two_copy_level.from_depth_alone(_window_ratios(groups["autosome"])) / usual_ratio
    x_ratios, y_ratios = (_window_ratios(groups[name], level) / level for name in "XY")
    x = 2 * float(np.median(x_ratios)) if x_ratios.size else None
    autosomes = groups["autosome"]
    usual = (
        level
        * sum(float(shape.sum()) for _, shape in autosomes)
        / sum(np.count_nonzero(shape) for _, shape in autosomes)
    )
    on_x, on_y = (_window_ratios(shared[name], usual) / usual for name in "XY")
    # An empty Y is lost, and not just left out of the alignment, if its share of the shared regions is gone.
    lacks_share = on_x.size and LEAST_SHARED_ON_X < np.median(on_x) < ONE_SHARED
    y = None
    if y_ratios.size and (
        normals_have_y or lacks_share or any(observed[shape > 0].any() for observed, shape in groups["Y"])
    ):
        # Without a mask, most of Y is empty in a man too.
        y = 2 * float(np.median(y_ratios[y_ratios >= np.quantile(y_ratios, 0.85) / 2]))
    splits_shared = (on_y.size and np.median(on_y) > MOST_SHARED_ON_Y) or (
        on_x.size and np.quantile(on_x, 0.75) < LEAST_SHARED_ON_X
    )
    return Copies(genome, level, Karyotype.decide(genome, x, y, stated), bool(splits_shared))


def _is_telling(genome: Genome, bins: Bins) -> np.ndarray:
    """Flags the bins of a sex chromosome that count for the sex. Parts of a human Y draw a woman's reads."""
    starts, build = bins.starts, genome.build
    if not (build and build.species == "human" and genome.role(bins.region.chrom) == "Y"):
        return np.ones(starts.size, bool)
    low, high = build.centromeres["Y"]
    spans = [
        (low - Y_MARGIN, high + Y_MARGIN),
        (Y_EUCHROMATIN, bins.region.end),
        build.transposed.get("Y", (0, 0)),
    ]
    return ~np.any([(starts < end) & (starts + bins.size > start) for start, end in spans], axis=0)


def _at_normal_copies(shape: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return shape if (normal == 2).all() else shape * normal / np.float32(2)


def _without_autosomes(
    coverages: Sequence[Coverage], shapes: Sequence[np.ndarray], genome: Genome, stated: StatedSex
) -> Copies:
    """Nothing shows the sex, so the usual depth is two copies unless the sample is said to be male."""

    def ratios(copies: Copies) -> np.ndarray:
        return _window_ratios(
            [
                (part.observed, _at_normal_copies(shape, copies.normal(part.stretch.bins)))
                for part, shape in zip(coverages, shapes, strict=True)
            ]
        )

    copies = Copies(genome, 1, Karyotype.decide(genome, None, None, stated))
    if copies.karyotype.sex != genome.ploidy.heterogametic or not ratios(copies).any():
        copies = Copies(genome, 1)
    return replace(copies, level=two_copy_level.from_depth_alone(ratios(copies)))


def _window_ratios(pairs: Pairs, level: float | None = None) -> np.ndarray:
    """Observed over shape, in windows of equally many usable bins."""
    bins = sum(int(np.count_nonzero(shape)) for _, shape in pairs)
    if not bins:
        return np.zeros(0)
    fragments = sum(
        float(found @ (shape > 0)) if level is None else level * float(shape.sum()) for found, shape in pairs
    )
    size = -(-bins // int(np.clip(fragments / WINDOW_FRAGMENTS, MIN_WINDOWS, MAX_WINDOWS)))
    ratios = []
    for observed, shape in pairs:
        keep = shape > 0
        ratios.append(block_sums(observed[keep], size) / block_sums(shape[keep], size))
    return np.concatenate(ratios)
