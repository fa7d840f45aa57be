"""Whether a sample holds tumour cells, and the fit of one that does."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from seqcna.detectors.registry import DETECTORS
from seqcna.interpret.merge.events import is_phased
from seqcna.interpret.tumour.scores import LEAST_DOUBLED_PLOIDY
from seqcna.model import Genome, Mask, SampleResult, Segment
from seqcna.model.segments import MOSAIC_UPPER_BOUND
from seqcna.model.tumour import Fit, Landscape
from seqcna.normalise.study import Study
from seqcna.normalise.tiles import tiles_of
from seqcna.stats.tumour.decode import FAINT_PURITY, Decoded, decode, with_living_x
from seqcna.stats.tumour.likelihood import Mixture
from seqcna.stats.tumour.measures import Measures, detection_limit
from seqcna.stats.tumour.pieces import TileNoise, cut_into_pieces, grouped
from seqcna.stats.tumour.search import Search
from seqcna.stats.tumour.sharpen import calibrated, sharpened
from seqcna.stats.tumour.tiles import Tiles

LARGE = 1_000_000  # bases; healthy people's own variants are shorter
CHANGES = ("loss", "gain", "cnloh", "imbalance")
# Unasked, a sample is fitted if this share of its autosomes is changed, on so many of them. On one fewer it
# takes twice the share, and changes that some cells lack: a person may be born with two trisomies.
MUCH, LEAST_CONTIGS = 0.05, 3
LEAST_CHANGED = 10_000_000  # bases, in a sample that is said to be a tumour
# For tumour cells. Healthy people's reach 6 on a wavy chromosome, and 19 on one array with high waves.
FOUND_LOG_ODDS, CALM_LOG_ODDS, WAVY_LOG_ODDS = 3, 10, 30
HIDDEN_IN_NOISE = 0.04  # a BAF shift of about the noise of one marker
LEAST_DOUBLED_PURITY = 0.07  # below this, states lie closer than the errors, and only the prior could tell
SAME_FRACTION = 0.25  # as a share of the larger
SAME_LEVEL = 0.03  # log2; a baseline that moved less leaves the detectors' readings as they are
FAR_BETTER = 30  # log odds of the free fit over one that the user confined


@dataclass(frozen=True)
class Fitted:
    """`mixture` and `runs` are those of the first of `fits`.

    nominal_scale: the `log2_scale` that the detectors took
    better: the free fit, if it is far better than what the user stated
    """

    fits: tuple[Fit, ...]
    mixture: Mixture
    runs: Sequence[Decoded]
    landscape: Landscape
    nominal_scale: float
    better: Fit | None

    @property
    def is_rebased(self) -> bool:
        """Whether the detectors took another level for two copies."""
        return abs(self.mixture.level) >= SAME_LEVEL * self.nominal_scale


def may_be_tumour(result: SampleResult, study: Study) -> bool:
    """Whether the sample is said to be a tumour, or has much of its genome changed."""
    if study.tumours.includes(result.sample):
        return True
    calls = _large_changes(result.calls, result.genome)
    share = _changed(calls, result) / max(_seen(result), 1)
    if len({call.chrom for call in calls}) >= LEAST_CONTIGS:
        return share >= MUCH
    mosaic = {call.chrom for call in calls if not call.cell_fraction > MOSAIC_UPPER_BOUND}
    return len(mosaic) >= LEAST_CONTIGS - 1 and share >= 2 * MUCH


def fit_tumour(study: Study, result: SampleResult, left_out: Mask) -> tuple[Fitted | None, float | None]:
    """The fit, if the sample has tumour cells; and, if it is said to be a tumour, its detection limit."""
    sample, stated = result.sample, study.tumours
    alleles = study.alleles(sample) if study.has_alleles(sample) else None
    tiles = tiles_of(result.genome, study.profiles.get(sample), alleles, left_out)
    if not any(stretch.is_autosome for stretch in tiles.stretches):
        return None, None
    large = _large_changes(result.calls, result.genome)
    known = _known_boundaries(tiles, large)
    pieces, noise = cut_into_pieces(tiles, known)
    if alleles is not None:
        tiles = sharpened(calibrated(tiles, pieces), pieces, alleles, _phased(result))
    limit = detection_limit(tiles, noise) if stated.includes(sample) else None
    autosomal = pieces.at(pieces.are_autosomal(tiles))
    search = Search.of(
        Measures.of(tiles, autosomal, noise, grouped(tiles, autosomal, noise)), tiles.log2_scale
    )
    free, landscape = search.free_peaks(_usual_fraction(large))
    if free[0].mixture.purity < LEAST_DOUBLED_PURITY and free[0].ploidy > LEAST_DOUBLED_PLOIDY:
        free = search.confined_peaks(None, 2)
    if search.against_no_tumour(free[0]) < _least_log_odds(result, noise, free[0].mixture.purity):
        return None, limit
    peaks = free
    if stated.includes(sample) and (stated.purity or stated.ploidy):
        peaks = search.confined_peaks(stated.purity, stated.ploidy)
    if tiles.is_array and alleles is not None and not alleles.is_matched:
        tiles = with_living_x(tiles, pieces, peaks[0].mixture)
    runs = decode(tiles, pieces, noise, peaks, known)
    if not stated.includes(sample) and _is_inborn_ploidy(runs, study, sample):
        return None, limit
    better = free[0].fit if free[0].log_odds - peaks[0].log_odds > FAR_BETTER else None
    fits = tuple(peak.fit for peak in peaks)
    return Fitted(fits, peaks[0].mixture, runs, landscape, tiles.log2_scale, better), limit


def _least_log_odds(result: SampleResult, noise: TileNoise, purity: float) -> float:
    """How far the fit must beat a sample without tumour cells, given what the detectors found."""
    least = min(LEAST_CHANGED, 2 * MUCH * _seen(result))
    # A mosaic that rests on copy states alone may be a wave.
    sure = (
        call
        for name, found in result.detections.items()
        for call in found.segments
        if not (call.is_mosaic and DETECTORS[name].basis == "copy states")
    )
    found = _large_changes(sure, result.genome)
    if _changed(found, result) >= least:
        # Waves may set a faint purity, unless the calls' own shares of cells bear it out.
        is_borne_out = math.isclose(purity, _usual_fraction(found) or 0, rel_tol=SAME_FRACTION)
        return FOUND_LOG_ODDS if purity >= FAINT_PURITY or is_borne_out else CALM_LOG_ODDS
    if noise.is_calm:  # many faint levels add up to more than a detector sees in each
        return CALM_LOG_ODDS
    return (
        WAVY_LOG_ODDS if _changed(_large_changes(result.calls, result.genome), result) >= least else math.inf
    )


def _large_changes(calls: Iterable[Segment], genome: Genome) -> list[Segment]:
    autosomal = (call for call in calls if genome.role(call.chrom) == "autosome")
    return [call for call in autosomal if call.type in CHANGES and call.length >= LARGE]


def _changed(calls: Iterable[Segment], result: SampleResult) -> int:
    return _autosomal_bases(Mask.from_intervals(call.region for call in calls), result.genome)


def _autosomal_bases(mask: Mask, genome: Genome) -> int:
    autosomes = (chrom for chrom in genome.primary if genome.role(chrom) == "autosome")
    return sum(int(np.diff(mask.intervals(chrom)).sum()) for chrom in autosomes)


def _seen(result: SampleResult) -> int:
    """Targets stand for the stretches that they lie in, which the segments span."""
    if result.skipped is not None:
        return _changed(result.segments, result)
    return _autosomal_bases(result.callable or Mask({}), result.genome)


def _is_inborn_ploidy(runs: Sequence[Decoded], study: Study, sample: str) -> bool:
    """Whether nearly all autosomes share one state, as in a triploid or a chimera."""
    rows = [run.copies for run in runs if study.genome.role(run.copies.chrom) == "autosome"]
    states: Counter[object] = Counter()
    for row in rows:
        states[row.state] += row.length
    ((usual, _),) = states.most_common(1)
    unusual = {row.chrom for row in rows if row.state != usual and row.length >= LARGE}
    is_triploid = study.cohort is not None and study.cohort.usual_copies.get(sample) == 3
    return len(unusual) < (LEAST_CONTIGS if is_triploid else LEAST_CONTIGS - 1)


def _usual_fraction(calls: Sequence[Segment]) -> float | None:
    fractions = [call.cell_fraction for call in calls if call.cell_fraction > 0]
    return float(np.median(fractions)) if fractions else None


def _phased(result: SampleResult) -> list[Segment]:
    calls = (call for found in result.detections.values() for call in found.segments)
    return [call for call in calls if is_phased(call) and 0 < call.baf_shift < HIDDEN_IN_NOISE]


def _known_boundaries(tiles: Tiles, calls: Sequence[Segment]) -> set[int]:
    """The ends of faint calls, which the detectors place better, since they follow haplotypes and parents."""
    known = set()
    faint = [call for call in calls if call.baf_shift < HIDDEN_IN_NOISE]
    for stretch in tiles.stretches:
        ends = [at for call in faint if call.chrom == stretch.chrom for at in (call.start, call.end)]
        known.update(
            (stretch.first + np.searchsorted(tiles.starts[stretch.first : stretch.last], ends)).tolist()
        )
    return known
