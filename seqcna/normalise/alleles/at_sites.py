"""What a sample's markers say about its copies at CNV sites."""

from collections.abc import Sequence

import numpy as np

from seqcna.model import Alleles
from seqcna.model.alleles import wave_variance
from seqcna.model.genotypes import CnvSite
from seqcna.model.karyotype import normal_copies
from seqcna.model.results import Qc
from seqcna.normalise.measurement import Measurement, by_contig
from seqcna.stats.chain import MarkerStretch, stretches
from seqcna.stats.emissions import Emissions, whole_states
from seqcna.stats.germline import HOMOZYGOUS
from seqcna.stats.spans import span_sums

MOST_COPIES = 4  # markers tell no more apart
HOMOZYGOUS_SHARE = 0.1  # of short stretches with two copies, those that have no heterozygote by descent
LEAST_Z = 2  # of the gain of one copy, for the markers to tell anything
# Mean log2 may miss that of whole copies by SDs, and by a share of the change: twice the markers' spread.
MOST_Z, RESPONSE_ERROR = 3, 0.3
OUTLYING = 4  # gains of one copy; a marker that is farther off counts as that far


def measure_markers(alleles: Alleles, sites: Sequence[CnvSite], qc: Qc) -> Measurement:
    markers, emissions = alleles.markers, Emissions.of(alleles)
    likelihoods = np.full((MOST_COPIES + 1, len(sites)), np.nan, np.float32)
    normal, places = np.zeros(len(sites), np.uint8), by_contig(sites, markers.genome)
    for chrom, (indices, spans) in places.items():
        normal[indices] = normal_copies(markers.genome, alleles.sex, chrom, spans.sum(axis=1) // 2)
    for stretch in stretches(alleles):
        if stretch.chrom in places and stretch.normal_copies[0] < MOST_COPIES:
            indices, spans = places[stretch.chrom]
            rows = np.searchsorted(markers.positions[stretch.rows], spans)
            if (inside := (rows[:, 0] < rows[:, 1]) & (normal[indices] == stretch.normal_copies[0])).any():
                likelihoods[:, indices[inside]] = _log_likelihoods(
                    emissions, stretch, rows[inside], spans[inside]
                )
    return Measurement(alleles.sample, normal, likelihoods=likelihoods, qc=qc)


def _log_likelihoods(
    emissions: Emissions, stretch: MarkerStretch, rows: np.ndarray, spans: np.ndarray
) -> np.ndarray:
    """`rows` are each site's first and last marker in the stretch."""
    alleles, (normal,) = emissions.alleles, stretch.normal_copies

    def sums(values: np.ndarray) -> np.ndarray:
        return span_sums(values, rows)

    states = [HOMOZYGOUS, *(state for copies in range(MOST_COPIES + 1) for state in whole_states(copies))]
    homozygous, *whole, balanced = map(sums, np.log(emissions.likelihoods(stretch.rows, states)))
    logs = np.array(whole)
    logs[2] = np.logaddexp(logs[2] + np.log(1 - HOMOZYGOUS_SHARE), homozygous + np.log(HOMOZYGOUS_SHARE))
    logs[4] = np.logaddexp(logs[4], balanced) - np.log(2)
    is_measured = np.isfinite(alleles.log2[stretch.rows] + alleles.log2_sd[stretch.rows])
    own = 1 / np.maximum(sums(np.where(is_measured, alleles.log2_sd[stretch.rows], np.inf) ** -2.0), 1e-9)
    shared = wave_variance(alleles.wave_sd_at(stretch.rows), alleles.wave_length, np.diff(spans).ravel())
    step = float(alleles.expected_log2(normal + 1) - alleles.expected_log2(normal))
    # Markers share their waves, so they are worth fewer independent ones.
    tempered = (logs - logs.max(axis=0)) * own / (own + shared)
    level, best = float(alleles.expected_log2(normal)), logs.argmax(axis=0)
    changes = (alleles.log2[stretch.rows] - level).clip(-OUTLYING * step, OUTLYING * step)
    change = own * sums(np.where(is_measured, changes * alleles.log2_sd[stretch.rows] ** -2.0, 0))
    expected = alleles.expected_log2(best) - level
    excess = np.where(best == MOST_COPIES, np.minimum(change - expected, 0), change - expected)
    allowed = MOST_Z * np.sqrt(own + shared) + RESPONSE_ERROR * np.maximum(np.abs(expected), step)
    is_whole = (best == 0) | (np.abs(excess) <= allowed)
    return np.where(is_whole & (step**2 >= LEAST_Z**2 * (own + shared)), tempered, np.nan)
