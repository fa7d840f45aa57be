"""Where a sample has reads at all, and whether they are spread as a whole genome's are."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from seqcna.model import Counts, InputError, Region
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.depth import block_sums
from seqcna.model.ploidy import Role
from seqcna.normalise.depth.territory import Stretch, Territory, is_large, log_skipped, spelled
from seqcna.support.numeric import coverage, robust_sd, runs

MIN_FRAGMENTS = 100  # fewer do not give even the mean depth to 10%
WINDOW_FRAGMENTS = 20  # at this mean, a window of a whole genome is all but never empty
TARGETED_SPREAD = 8  # the 97th percentile of windows over their median; under 2 in whole genomes
SCATTERED_SHARE = 0.1  # of the highest windows, those after which the depth collapses
PIECE_WINDOW, LEAST_PIECE = 1000, 5  # bases, and windows: mates and exons make shorter pieces
MOST_MASKED = 0.1  # of a contig, in one run with ordinary depth; a human one has duplications of a few Mb
LEAST_MASKED = 100_000  # bases
STRAY_SHARE = 0.02  # of the sample's depth: a contig with less holds only misplaced reads


@dataclass(frozen=True, eq=False)
class Coverage:
    """A sample's fragments along a stretch. They are 0 where the bin is not `usable`."""

    stretch: Stretch
    observed: np.ndarray = field(repr=False)
    usable: np.ndarray = field(repr=False)

    @property
    def role(self) -> Role:
        return self.stretch.role


def read_coverage(counts: Counts, territory: Territory, bridged: int = 0) -> list[Coverage]:
    """The stretches that were sequenced. Y stays even if empty, since that tells the sex.

    Repeats of up to `bridged` bases are usable too.
    """
    coverages, targeted = _read(counts, territory, bridged, None)
    if targeted and territory.regions:
        coverages, targeted = _read(counts, territory, bridged, _cut_out(coverages))
    if counts.unit != "fragments":
        _scale_to_fragments(coverages)
    if (total := sum(float(part.observed.sum()) for part in coverages)) < MIN_FRAGMENTS:
        raise InputError(
            f"{counts.sample} has {total:.0f} usable fragments in all, too few to tell "
            "anything; check the file, the mask and the mapping qualities"
        )
    if targeted:
        raise InputError(
            f"the reads of {counts.sample} cover only scattered places, as in an exome, a panel or a cut-out "
            "file; give the kit's BED with --targets, or name the covered part with --region"
        )
    coverages = _sequenced(coverages, counts.sample)
    if not any((part.usable & territory.wanted_bins(part.stretch)).any() for part in coverages):
        raise InputError(f"{counts.sample} has no reads in or around the regions; check them and the file")
    return coverages


def _read(
    counts: Counts,
    territory: Territory,
    bridged: int,
    covered: Mapping[Region, np.ndarray] | None,
) -> tuple[list[Coverage], bool]:
    """Within the `covered` bins, if given. Also, whether most fragments lie on stretches that are uneven."""
    coverages, targeted = [], 0.0
    for stretch, (bins, values) in zip(territory.stretches, territory.counted(counts), strict=True):
        if stretch.role != "Y" and not values.any():
            continue
        present = bins.is_read if covered is None else bins.is_read & covered.get(stretch.region, False)
        usable = present & stretch.reachable(bridged)
        judged = values[_judged(stretch, present)]
        targeted += float(judged.sum()) * (1 if _is_uneven(judged) else -1)
        if territory.excerpt is None and is_large(territory.genome, stretch.region.chrom):
            _require_whole_annotations(territory, stretch, values, counts.filters is not None)
        if usable.any():
            coverages.append(Coverage(stretch, np.where(usable, values, np.float32(0)), usable))
    return coverages, targeted > 0


def _judged(stretch: Stretch, flags: np.ndarray) -> np.ndarray:
    """The flagged bins that stand for the contig, or all of them if none does."""
    representative = stretch.representative(flags)
    return representative if representative.any() else flags


def _cut_out(coverages: list[Coverage]) -> dict[Region, np.ndarray]:
    """Flags the bins of the pieces that a file was cut down to, with the deletions inside them."""
    if not coverages:
        return {}
    size = -(-PIECE_WINDOW // coverages[0].stretch.bins.size)
    windows = [block_sums(part.observed, size) for part in coverages]
    filled = np.sort(np.concatenate([own[own > 0] for own in windows]))
    typical = filled[np.searchsorted(np.cumsum(filled), filled.sum() / 2)]  # the window of the median read
    covered = {}
    for part, own in zip(coverages, windows, strict=True):
        pieces = runs(own >= typical / 4)
        lengths, holes = np.diff(pieces).ravel(), pieces.ravel()[1:-1].reshape(-1, 2)
        inner = holes[np.diff(holes).ravel() < lengths[1:] + lengths[:-1]]
        pieces = runs(coverage(np.concatenate([pieces, inner]), own.size) > 0)
        whole = pieces[np.diff(pieces).ravel() >= LEAST_PIECE] + np.array([1, -1])  # the ends are part empty
        covered[part.stretch.region] = coverage(whole * size, part.usable.size) > 0
    return covered


def _require_whole_annotations(
    territory: Territory, stretch: Stretch, values: np.ndarray, is_unique: bool
) -> None:
    """Where a file was cut short, reads are placed as well as anywhere, unlike in a repeat or a gap.

    Counts that are not `is_unique` fill repeats too, so for them a track is judged only at the contig's end.
    """
    least = max(MOST_MASKED * values.size, LEAST_MASKED / stretch.bins.size)
    if stretch.role == "Y" or values.size <= least:
        return
    usual = float(values[stretch.mappable > 0].mean())
    if not usual:
        return
    lacking = {}
    if stretch.gc is not None:
        lacking["the reference or GC track"] = runs(stretch.gc == UNKNOWN_GC)
    if territory.whole_track:
        masked = runs((stretch.mappable == 0) & (coverage(stretch.barred, values.size) == 0))
        lacking[territory.whole_track] = masked if is_unique else masked[masked[:, 1] >= values.size - 1]
    for file, spans in lacking.items():
        for first, last in spans[np.diff(spans).ravel() > least].tolist():
            ordinary = np.abs(_windows(values[first:last], usual / 5) / usual - 1) < 0.3
            region = stretch.bins.part(first, last).region
            if ordinary.mean() * (last - first) > least and territory.wants(region):
                raise InputError(
                    f"{file} has nothing for {spelled(region)}, where reads map well; "
                    "copy it again, or choose the parts to call with --region"
                )


def _windows(values: np.ndarray, bin_fragments: float) -> np.ndarray:
    """Mean values in windows that should hold WINDOW_FRAGMENTS."""
    size = int(min(max(WINDOW_FRAGMENTS / max(bin_fragments, 1e-9), 5), values.size))
    return block_sums(values[: values.size - values.size % size], size) / size


def _is_uneven(values: np.ndarray) -> bool:
    if not values.any():
        return False
    windows = _windows(values, float(values.mean()))
    middle, high = np.quantile(windows, [0.5, 0.97])
    if not middle:
        return True
    if high < TARGETED_SPREAD * middle:
        return False
    # An amplification is as high as a target, but goes on for many windows.
    following = windows[1:][windows[:-1] >= high]
    return bool(np.count_nonzero(following < high / 4) > max(SCATTERED_SHARE * following.size, 2))


def _sequenced(coverages: list[Coverage], sample: str) -> list[Coverage]:
    totals = np.array([part.observed.sum() for part in coverages], np.float64)
    means = totals / [part.usable.sum() for part in coverages]
    order = np.argsort(means)
    typical = order[np.searchsorted(np.cumsum(totals[order]), totals.sum() / 2)]
    # Medians, since one amplification may hold most of the reads.
    depths = [
        float(np.median(_windows(part.observed[_judged(part.stretch, part.usable)], means[typical])))
        for part in coverages
    ]
    keep = [
        part.role == "Y" or depth > STRAY_SHARE * depths[typical]
        for part, depth in zip(coverages, depths, strict=True)
    ]
    skipped = (part.stretch.region.chrom for part, kept in zip(coverages, keep, strict=True) if not kept)
    log_skipped(skipped, f"{sample} has no reads on most of each")
    if not any(keep):
        raise InputError(f"{sample} has no reads on most of each contig; name the covered part with --region")
    return [part for part, kept in zip(coverages, keep, strict=True) if kept]


def dispersion(observed: list[np.ndarray], expected: list[np.ndarray], bin_size: int) -> float:
    """Variance over mean, from the differences of neighbouring windows that are longer than a fragment."""
    scores = []
    for values, means in zip(observed, expected, strict=True):
        size = -(-500 // bin_size)
        while True:  # sparse counts are too discrete for a median
            sums, wanted = block_sums(values, size), block_sums(means, size)
            if size >= values.size or _is_dense(sums[wanted > 0]):
                break
            size *= 2
        total, share = sums[1:] + sums[:-1], wanted[1:] / np.maximum(wanted[1:] + wanted[:-1], 1e-30)
        fine = (total > 0) & (np.abs(share - 0.5) < 0.3)
        total, share = total[fine], share[fine]
        scores.append((sums[1:][fine] - share * total) / np.sqrt(total * share * (1 - share)))
    return robust_sd(np.concatenate(scores)) ** 2 if scores else 0.0


def _is_dense(sums: np.ndarray) -> bool:
    if not sums.any():
        return True
    low, middle = np.quantile(sums[sums > 0], [0.1, 0.5])
    return bool(low > 0.6 * middle or sums.size < 200)


def _scale_to_fragments(coverages: list[Coverage]) -> None:
    """Other tools count both mates, or give mean depth. Rescale so that the noise is Poisson."""
    if not coverages:
        return
    usable = [part.usable.astype(np.float32) for part in coverages]
    if spread := dispersion([part.observed for part in coverages], usable, coverages[0].stretch.bins.size):
        for part in coverages:
            np.divide(part.observed, spread, out=part.observed)
