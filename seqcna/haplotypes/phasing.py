"""Statistical phasing of one sample against a reference panel.

The sample's two haplotypes are imperfect mosaics of the panel's. The phase of neighbouring heterozygotes is
summed exactly over pairs of the likeliest panel haplotypes, which are chosen anew as the phase improves.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from seqcna.haplotypes.phasing_neighbours import BIT_COUNTS, BLOCK, neighbours, pack, panel_words
from seqcna.haplotypes.phasing_pairs import Steps, backward, forward
from seqcna.model import NO_CALL, Markers
from seqcna.model.panel import Panel
from seqcna.model.phase import UNPHASED, Phase
from seqcna.support.threads import ordered_map

ROUNDS = (16, 64)  # haplotypes copied from, in each round
CORE, FLANK = 800, 40  # heterozygotes that a window phases, and that it reads on either side
REACH = 128  # sites; a homozygote further from any heterozygote says nothing about phase
STEP_CENTIMORGANS = 0.03  # sites this close may share a step
DOUBT = 0.5  # a heterozygote is left unphased if it is likelier than this to be an error or a mutation
PROBES = 4  # windows on which the parameters are fitted
POPULATION_SIZE = 15_000  # effective; only where the fit starts
RATE_FACTORS = 2.0 ** np.arange(-6, 7)
ERRORS = (0.0003, 0.001, 0.003, 0.01, 0.03)
MIN_JUMP, MIN_MATCH = 1e-7, 1e-5  # keep products within float32
# A few chosen haplotypes are surer of a phase than the whole panel is; the log odds are shrunk by this.
TEMPER = 0.8
MIN_SWITCH = 2e-4


class Copying(NamedTuple):
    rate: float  # jumps per centimorgan
    error: float  # chance that a copied allele differs, by mutation or a wrong genotype


class Window:
    """Consecutive sites of one contig, grouped into the steps of `phasing_pairs`."""

    def __init__(self, sites: np.ndarray, genotype: np.ndarray, panel: Panel) -> None:
        self.genotype = genotype[panel.rows[sites]]
        self.words = panel_words(panel.alleles, sites, panel.haplotypes)
        self.heterozygotes = np.flatnonzero(self.genotype == 1)
        self.homozygous, self.b_alleles = pack(self.genotype != 1), pack(self.genotype == 2)
        centimorgans = panel.centimorgans[sites].astype(np.float64)
        first = np.diff(centimorgans // STEP_CENTIMORGANS, prepend=-np.inf) > 0
        first[::BLOCK] = True
        # Part two heterozygotes of one step at the widest gap between them.
        gaps = np.diff(centimorgans, prepend=centimorgans[0])
        between = np.cumsum(np.append(0, self.genotype[:-1] == 1))
        widest = np.lexsort((-gaps, between))[self.heterozygotes[:-1] + 1]
        first[widest[np.diff(np.cumsum(first)[self.heterozygotes]) == 0]] = True
        starts = np.flatnonzero(first)
        bits = (1 << np.arange(sites.size) % BLOCK).astype(np.uint16)
        self.blocks = starts // BLOCK
        self.step_sites = np.bitwise_or.reduceat(bits, starts)
        middles = np.add.reduceat(centimorgans, starts) / np.diff(starts, append=sites.size)
        self.distances = np.diff(middles, prepend=-np.inf)

    def choose(self, crossed: np.ndarray, count: int) -> np.ndarray:
        """The haplotypes to copy from, given the phase so far."""
        known = np.isfinite(crossed)
        guess, phased = self.genotype == 2, np.zeros(self.genotype.size, bool)
        guess[self.heterozygotes], phased[self.heterozygotes] = np.cumsum(crossed > 0.5) % 2, known
        return neighbours(self.words, pack(guess), self.homozygous, pack(phased), count)

    def steps(self, chosen: np.ndarray, copying: Copying) -> Steps:
        count, error = chosen.shape[1], copying.error
        words = np.take_along_axis(self.words, chosen, 1)[self.blocks]
        homozygous = self.step_sites & self.homozygous[self.blocks]
        heterozygous = self.step_sites ^ homozygous
        mismatches = BIT_COUNTS.take((words ^ self.b_alleles[self.blocks, None]) & homozygous[:, None])
        by_count = np.maximum((error / (1 - error)) ** np.arange(BLOCK + 1), MIN_MATCH).astype(np.float32)
        match = by_count.take(mismatches)
        match *= ((1 - error) ** BIT_COUNTS[homozygous].astype(np.float32))[:, None]
        carries = ((words & heterozygous[:, None]) > 0) * np.float32(1 - 2 * error) + np.float32(error)
        leave = np.maximum(-np.expm1(-copying.rate * self.distances), MIN_JUMP * count)
        leave = leave.clip(max=1).astype(np.float32)
        columns = chosen[self.blocks]
        stay = (columns == np.roll(columns, 1, 0)) * (1 - leave[:, None])
        return stay, leave / np.float32(count), match, carries, heterozygous > 0

    def solve(self, copying: Copying, rounds: tuple[int, ...]) -> np.ndarray:
        """Give each heterozygote's chance of a change of haplotype, by `phasing_pairs.forward`."""
        crossed = np.full(self.heterozygotes.size, np.nan, np.float32)
        for count in rounds:
            steps = self.steps(self.choose(crossed, count), copying)
            crossed = forward(steps, backward(steps)[0], copying.error, DOUBT)
        return crossed


def phase(genotype: np.ndarray, markers: Markers, panel: Panel, threads: int = 1) -> Phase:
    """Phase the heterozygotes at the panel's sites, except those that the panel cannot account for."""
    result = Phase(np.full(len(markers), UNPHASED, np.int8), np.full(len(markers), np.nan, np.float32))
    contigs = [list(_windows(genotype, panel, rows)) for rows in markers.rows.values()]
    windows = [sites for contig in contigs for sites, _ in contig]
    if not windows:
        return result
    probes = windows[len(windows) // (2 * PROBES) :: -(-len(windows) // PROBES)]
    copying = _fit([Window(sites, genotype, panel) for sites in probes], panel.haplotypes)

    def solve(contig: list[tuple[np.ndarray, slice]]) -> tuple[np.ndarray, np.ndarray]:
        rows, chances = [], []
        for sites, core in contig:
            window = Window(sites, genotype, panel)
            rows.append(panel.rows[sites[window.heterozygotes[core]]])
            chances.append(window.solve(copying, ROUNDS)[core])
        return np.concatenate(rows), np.concatenate(chances)

    for rows, crossed in ordered_map(solve, filter(None, contigs), threads):
        rows, crossed = rows[np.isfinite(crossed)], crossed[np.isfinite(crossed)]
        crossed[:1] = 0.5
        result.haplotype[rows] = np.cumsum(crossed > 0.5) % 2
        odds = (np.minimum(crossed, 1 - crossed) / np.maximum(crossed, 1 - crossed)) ** TEMPER
        result.switch[rows] = np.maximum(odds / (1 + odds), MIN_SWITCH)
    return result


def _windows(genotype: np.ndarray, panel: Panel, rows: slice) -> Iterator[tuple[np.ndarray, slice]]:
    """Each window's sites, and which of its heterozygotes it phases."""
    span = panel.sites(rows)
    sites = span.start + np.flatnonzero(genotype[panel.rows[span]] != NO_CALL)
    seen = np.append(0, np.cumsum(genotype[panel.rows[sites]] == 1))
    index = np.arange(sites.size)
    sites = sites[seen[np.minimum(index + REACH + 1, sites.size)] > seen[np.maximum(index - REACH, 0)]]
    heterozygotes = np.flatnonzero(genotype[panel.rows[sites]] == 1)
    for start in range(0, heterozygotes.size, CORE):
        first, stop = max(start - FLANK, 0), start + CORE + FLANK
        left = heterozygotes[first] if first else 0
        right = heterozygotes[stop] if stop < heterozygotes.size else sites.size
        yield sites[left:right], slice(start - first, start - first + CORE)


def _fit(windows: list[Window], haplotypes: int) -> Copying:
    """The likeliest rate, then error, on a grid around the coalescent's 4 N r / haplotypes."""
    start = Copying(4 * POPULATION_SIZE / 100 / haplotypes, ERRORS[len(ERRORS) // 2])
    chosen = [window.choose(window.solve(start, ROUNDS[:-1]), ROUNDS[-1]) for window in windows]

    @cache
    def likelihood(copying: Copying) -> float:
        total = 0.0
        for window, each in zip(windows, chosen, strict=True):
            # Jumps may land anywhere in the panel, or else the choice of haplotypes would inflate the rate.
            stay, jump, match, carries, heterozygous = window.steps(each, copying)
            jump *= each.shape[1] / haplotypes
            total += backward((stay, jump, match, carries, heterozygous))[1]
        return total

    best = _climb([start._replace(rate=start.rate * factor) for factor in RATE_FACTORS.tolist()], likelihood)
    return _climb([best._replace(error=error) for error in ERRORS], likelihood)


def _climb(grid: list[Copying], likelihood: Callable[[Copying], float]) -> Copying:
    """The peak that is reached from the grid's middle."""
    index = len(grid) // 2
    for direction in (1, -1):
        following = index + direction
        while 0 <= following < len(grid) and likelihood(grid[following]) > likelihood(grid[index]):
            index, following = following, following + direction
    return grid[index]
