"""The grid search, EM, and averaging over fits of the clusters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from seqcna.detectors.jloh.published import emissions
from seqcna.detectors.jloh.published.emissions import ORDERS, STATES, Estimate, Observed, Sums
from seqcna.detectors.jloh.published.forward_backward import Chain, posteriors, unlinked_posteriors
from seqcna.model import Alleles, ClusterFit, Panel
from seqcna.support.threads import ordered_map

# The paper's grid, 6 to 30%, and beyond it on both sides.
GRID = (0.02, 0.03, 0.04, 0.05, *(step / 50 for step in range(3, 16)), 0.4, 0.5, 0.6, 0.8)
TOLERANCE = 0.005  # EM stops when the share and the noise change by less than this part of themselves
MIN_CHANCE = 1e-3  # of an allele in a cluster, so that a wrong genotype is not impossible
MIN_WEIGHT = 1e-5


@dataclass(frozen=True)
class PublishedJlohParameters:
    event_markers: float = 600  # the mean length of an event
    aberrant_share: float = 0.1  # of the genome, a priori
    unlinked_iterations: int = 15  # the most, with K = 1
    iterations: int = 4  # the most with haplotypes, after those
    min_markers: int = 10
    min_quality: float = 10  # of a call
    min_sample_quality: float = 50  # of the best call, or else nothing is detected


def _diploid_runs(alleles: Alleles) -> Iterator[tuple[str, slice]]:
    for chrom, rows in alleles.markers.rows.items():
        edges = np.flatnonzero(np.diff(alleles.normal_copies[rows] == 2, prepend=False, append=False))
        for start, stop in (edges + rows.start).reshape(-1, 2).tolist():
            yield chrom, slice(start, stop)


def _centred_gc(alleles: Alleles) -> np.ndarray:
    gc = alleles.markers.gc
    if gc is None or np.isnan(gc).all():
        return np.zeros(len(alleles.markers))
    return np.nan_to_num(gc - np.nanmean(gc, dtype=float))


class JointModel:
    """One sample's chains. Where a method takes a fit of the clusters, None means K = 1."""

    def __init__(
        self, alleles: Alleles, panel: Panel | None, parameters: PublishedJlohParameters, threads: int
    ) -> None:
        self._panel, self._parameters, self._threads = panel, parameters, threads
        self._scale = alleles.log2_scale
        gc, runs = _centred_gc(alleles), list(_diploid_runs(alleles))
        self.contigs = [chrom for chrom, _ in runs]
        self.runs = [emissions.observe(alleles, rows, gc) for _, rows in runs]
        weights = parameters.aberrant_share * ORDERS / ORDERS[1:].sum()
        weights[0] = 1 - parameters.aberrant_share
        self._weights = weights.astype(np.float32)
        # An event ends with a jump that lands on the normal state.
        self._jump = np.float32(1 / (parameters.event_markers * weights[0]))

    def _posterior(self, run: Observed, estimate: Estimate, fit: ClusterFit | None) -> np.ndarray:
        density = emissions.densities(run, estimate)
        sites = self._panel.sites(run.rows) if self._panel else slice(0, 0)
        if fit is None or self._panel is None or sites.start == sites.stop:
            out = np.empty_like(density)
            unlinked_posteriors(density, self._jump, self._weights, out, True)
            return out
        # Between the panel's sites, the clusters stay and favour neither allele.
        shape, rows = (run.genotype.size, fit.weights.shape[1]), self._panel.rows[sites] - run.rows.start
        frequency, weights = np.full(shape, 0.5, np.float32), np.ones(shape, np.float32)
        frequency[rows] = fit.b_frequency[sites].clip(MIN_CHANCE, 1 - MIN_CHANCE)
        weights[rows] = fit.weights[sites].clip(MIN_WEIGHT)
        weights /= weights.sum(1, keepdims=True)
        jump = np.zeros(shape[0], np.float32)
        jump[rows] = fit.jump[sites].clip(MIN_WEIGHT)
        jump[rows[0]] = 1
        return posteriors(Chain(run.genotype, frequency, weights, jump, density, self._jump, self._weights))

    def grid_search(self) -> Estimate:
        starts = [Estimate(share, self._scale) for share in GRID]

        def log_likelihoods(run: Observed) -> np.ndarray:
            out = np.empty((2, run.genotype.size, len(STATES)), np.float32)
            densities = (emissions.densities(run, start) for start in starts)
            return np.array(
                [unlinked_posteriors(d, self._jump, self._weights, out, False) for d in densities]
            )

        return starts[np.argmax(sum(ordered_map(log_likelihoods, self.runs, self._threads)))]

    def iterate(self, estimate: Estimate, fit: ClusterFit | None) -> Estimate:
        """One iteration of EM."""

        def expect(run: Observed) -> Sums:
            return emissions.sums(run, estimate, self._posterior(run, estimate, fit))

        parts = zip(*ordered_map(expect, self.runs, self._threads), strict=True)
        return emissions.maximise(Sums._make(map(sum, parts)), self._scale)

    def _converge(self, estimate: Estimate, fit: ClusterFit | None, iterations: int) -> Estimate:
        for _ in range(iterations):
            old, estimate = estimate, self.iterate(estimate, fit)
            watched = [(each.share, each.baf_noise, each.log2_noise) for each in (old, estimate)]
            if np.allclose(watched[0], watched[1], rtol=TOLERANCE):
                break
        return estimate

    def estimate(self) -> Estimate:
        """K = 1 is cheap and gets close; the first fit of the clusters finishes."""
        estimate = self._converge(self.grid_search(), None, self._parameters.unlinked_iterations)
        if self._panel and self._panel.fits:
            estimate = self._converge(estimate, self._panel.fits[0], self._parameters.iterations)
        return estimate

    def posteriors(self, estimate: Estimate) -> list[np.ndarray]:
        """For each run, the mean over the fits."""
        fits = self._panel.fits if self._panel and self._panel.fits else [None]
        means = [np.zeros((2, run.genotype.size, len(STATES)), np.float32) for run in self.runs]
        for fit in fits:
            work = partial(self._posterior, estimate=estimate, fit=fit)
            for mean, posterior in zip(means, ordered_map(work, self.runs, self._threads), strict=True):
                mean += posterior / len(fits)
        return means
