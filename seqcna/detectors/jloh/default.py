"""Mosaic losses, gains and copy-neutral LOH, each with its own cell fraction, from haplotypes and log2."""

import math
from dataclasses import replace

import numpy as np

from seqcna.detectors.jloh import states
from seqcna.detectors.jloh.event_types import among_clones, checked_neutral
from seqcna.detectors.jloh.search import LARGE, JlohSearch
from seqcna.detectors.jloh.signs import LONGEST_BLOCK, Signed
from seqcna.detectors.jloh.states import WindowPrior
from seqcna.model import Alleles, Segment, Segments
from seqcna.model.phase import Phase
from seqcna.model.results import Detection
from seqcna.stats.allele_levels import measured
from seqcna.stats.chain import stretches
from seqcna.stats.mosaic.bands import T5_WIDTH, HaplotypeBands
from seqcna.stats.mosaic.fraction import with_fraction
from seqcna.stats.mosaic.parameters import MosaicParameters
from seqcna.stats.mosaic.scan import WIDTHS
from seqcna.stats.mosaic.search import FAINT, Imbalance
from seqcna.stats.quality import quality_of_odds
from seqcna.support.threads import ordered_map

DETECTOR = "jloh"
MIXED = 0.5  # share of a flawed sample's markers in copy-neutral events, beyond which the flaw is their cause
FOREIGN = 0.23  # how far foreign DNA moves homozygotes, before it shows as events everywhere
CLONE_ROUNDS = 3
NOISE_BLOCK, LEAST_NOISE_BLOCKS = 1000, 20
LIMIT_LENGTH, LIMIT_HETEROZYGOTES = 30e6, 20_000
DEFAULTS = MosaicParameters()


def detect(
    alleles: Alleles,
    phase: Phase | None,
    parameters: MosaicParameters = DEFAULTS,
    threads: int = 1,
) -> Detection:
    """Find events from a phase that did not come from BAF. Without one, every heterozygote stands alone."""
    count = len(alleles.markers)
    haplotype, switch = phase or (np.full(count, -1, np.int8), np.full(count, 0.5, np.float32))
    pieces = [each for each in stretches(alleles) if each.normal_copies == (2,)]
    signed = _calibrated([Signed.of(alleles, each.rows, haplotype, switch) for each in pieces])
    jobs = zip(pieces, signed, strict=True)
    searches = list(ordered_map(lambda job: JlohSearch(alleles, *job), jobs, threads))
    prior = _search(searches, parameters.false_call_rate, threads)
    events = [(search, event) for search in searches for event in search.joined(search.events)]
    alone = [_segment(*each) for each in events]
    if alleles.flaw:
        alone = _without_mixture(alone, sum(search.free.size for search in searches))
    typed = [each for each in _clonal(alone) if each.type != "imbalance"]
    calls, b_excess = [], np.full(len(alleles.markers), np.nan, np.float32)
    for (search, event), segment in zip(events, alone, strict=True):
        calls.append(among_clones(segment, search.alleles, search.rows(event), typed))
        if not segment.filter:
            _fill_excess(b_excess, search, event)
    qc = {
        "jloh_detection_limit": _detection_limit(searches, prior),
        "jloh_tumour_share": None,  # the purity, if the sample turns out to be a tumour
    }
    return Detection(Segments(calls).sorted(alleles.markers.rows), qc, {"b_excess": b_excess})


def _calibrated(pieces: list[Signed]) -> list[Signed]:
    """Scale the noise so that a typical stretch of the genome looks neither split nor narrowed."""
    sums = [np.add.reduceat(each.spread(), np.arange(0, each.sign.size, NOISE_BLOCK), 1) for each in pieces]
    score, variance = np.concatenate([np.empty((2, 0)), *sums], axis=1)
    added = score[variance > 0] / variance[variance > 0]
    added = added[added < 2 * states.MOST_SPREAD]
    if added.size < LEAST_NOISE_BLOCKS:
        return pieces
    factor = np.float32(1 + T5_WIDTH**2 * np.clip(np.median(added), -states.MOST_SPREAD, states.MOST_SPREAD))
    return [each._replace(bands=each.bands._replace(mixed=each.bands.mixed * factor)) for each in pieces]


def _search(searches: list[JlohSearch], rate: float, threads: int) -> WindowPrior:
    """Scan at the stated rate, and then for more events of the clones that were found."""
    markers = sum(search.free.size for search in searches)

    def scan(prior: WindowPrior) -> bool:
        for search in searches:
            search.prior = prior
        return any(list(ordered_map(JlohSearch.scan, searches, threads)))

    strict = WindowPrior.of(markers, rate, [])
    scan(strict)
    for _ in range(CLONE_ROUNDS):
        calls = [_segment(search, event) for search in searches for event in search.joined(search.events)]
        fractions = [each.cell_fraction for each in _clonal(calls)]
        if not fractions or not scan(WindowPrior.of(markers, rate, fractions)):
            break
    return strict


def _segment(search: JlohSearch, event: Imbalance) -> Segment:
    alleles, rows = search.alleles, search.rows(event)
    segment = with_fraction(
        measured(alleles, search.stretch.chrom, rows, DETECTOR), alleles, rows, event.shift, event.error
    )
    if segment.type == "cnloh":
        segment = checked_neutral(segment, alleles, rows)
    doubtful = event.shift < FAINT or (event.shift > 0.5 - FAINT and segment.type != "loss")
    return replace(
        segment,
        quality=quality_of_odds(event.evidence),
        phase_concordance=search.signed.at(slice(event.first, event.last)).concordance(),
        filter="flawed_sample" if alleles.flaw and doubtful else "",
    )


def _without_mixture(calls: list[Segment], markers: int) -> list[Segment]:
    """Filter the calls that foreign DNA explains.

    It leaves log2 alone, but splits runs of homozygosity and, if there is much, every band.
    """
    unchanged = ("cnloh", "imbalance")
    everywhere = sum(each.n_markers for each in calls if each.type in unchanged) > MIXED * markers
    return [
        replace(each, filter="flawed_sample")
        if each.type in unchanged and (everywhere or each.length < LARGE or each.baf_shift > 0.5 - FOREIGN)
        else each
        for each in calls
    ]


def _fill_excess(b_excess: np.ndarray, search: JlohSearch, event: Imbalance) -> None:
    signed, rows = search.signed.at(slice(event.first, event.last)), search.rows(event)
    bands, leaning = signed.bands, signed.leaning(event.shift)
    # Heterozygotes are told by BAF, since genotype calls fail where the bands have moved far.
    heterozygous = (1 - bands.second) * bands.band(0.5 - event.shift) > 2 * bands.second * bands.band(0)
    heterozygous &= (bands.present > 0) & (event.shift < 0.5)
    chance = np.where(search.alleles.baf[rows] > 0.5, leaning, 1 - leaning)
    b_excess[rows] = np.where(heterozygous, chance, np.nan)


def _clonal(calls: list[Segment]) -> list[Segment]:
    return [each for each in calls if each.length >= LARGE and not each.filter]


def _detection_limit(searches: list[JlohSearch], prior: WindowPrior) -> float | None:
    """The cell fraction at which half of the copy-neutral LOH of 30 Mb is found.

    It comes from events that are simulated with the sample's own noise and switch errors.
    """
    chosen = [search.signed.at(search.alleles.genotype[search.stretch.rows] == 1) for search in searches]
    count = sum(each.sign.size for each in chosen)
    if not count:
        return None
    share = min(LIMIT_LENGTH / sum(np.ptp(search.positions) + 1.0 for search in searches), 1)
    markers = share * sum(search.free.size for search in searches)
    octave = int(np.clip(math.log2(markers / (states.BLOCK * WIDTHS[0])), 0, prior.windows.size - 1))
    by_stretch = ((*each.bands.columns, each.sign, each.switch) for each in chosen)
    columns = map(np.concatenate, zip(*by_stretch, strict=True))
    *bands, sign, switch = (np.resize(each, LIMIT_HETEROZYGOTES) for each in columns)
    template = Signed(HaplotypeBands.from_columns(bands, chosen[0].bands.clipped), np.abs(sign), switch)
    shifts, scale = states.SHIFTS[1 : states.SCANNED], share * count / LIMIT_HETEROZYGOTES
    odds = []
    for shift in shifts:
        signed = template.simulated(shift, np.random.default_rng(0))
        null = states.noisier(*(scale * signed.spread().sum(1, dtype=float)))
        odds.append(
            scale * signed.log_ratios([shift], LONGEST_BLOCK).sum()
            - null
            + prior.windows[octave]
            + prior.fresh
        )
    limit = float(np.interp(0, np.maximum.accumulate(odds), 2 * shifts, right=1.0))
    return max(limit, 2 * FAINT) if searches[0].alleles.flaw else limit
