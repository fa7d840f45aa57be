"""The search where phase is in doubt: clear events from a path through the shifts, faint ones from a scan."""

import math

import numpy as np

from seqcna.detectors.jloh import states
from seqcna.detectors.jloh.signs import LONGEST_BLOCK, Signed
from seqcna.detectors.jloh.states import BLOCK, SCANNED, SHIFTS, WindowPrior
from seqcna.model import Alleles
from seqcna.stats.allele_levels import one_copy_changes
from seqcna.stats.chain import MarkerStretch, state_runs
from seqcna.stats.mosaic.scan import OctaveWindows, log2_scores
from seqcna.stats.mosaic.search import COMPLETE, COMPLETE_ERROR, Imbalance, ImbalanceSearch, deepest_fall
from seqcna.support.numeric import prefix_sums

CHANGE_COST = 15.0  # log odds against a change of state between two blocks
CLEAR = 0.04  # from this shift on, BAF needs no help from log2
CLEAR_REACH = 30 * BLOCK  # markers by which the ends of a clear event may move
LARGE = 2_000_000  # shorter events are often inherited, and say nothing about clones


class JlohSearch(ImbalanceSearch):
    """`scores` has the columns of `states.best_window` as rows. An event's evidence is its log odds."""

    MARKERS_PER_SCORE, INSIDE = BLOCK, 0.7
    prior: WindowPrior  # set before each scan

    def __init__(self, alleles: Alleles, stretch: MarkerStretch, signed: Signed) -> None:
        """Score the blocks and take the clear events."""
        super().__init__(alleles, stretch)
        self.signed, log2 = signed, log2_scores(alleles, stretch.rows)
        ratios = signed.log_ratios(SHIFTS, BLOCK)
        others = np.add.reduceat(np.vstack((signed.spread(), log2)), np.arange(0, log2.shape[1], BLOCK), 1)
        self.scores = np.vstack((ratios[:SCANNED], others))
        self._take_clear(ratios)

    def best_window(self) -> Imbalance | None:
        windows = OctaveWindows.of(self.alleles, self.positions, BLOCK)
        levels = self.alleles.expected_log2(states.COPIES)
        sums = np.zeros((self.scores.shape[1] + 1, len(self.scores)))
        np.cumsum(self.scores.T, 0, out=sums[1:])
        odds, first, last, shift = states.best_window(sums, windows, levels, self.prior)
        return self._in_markers(first, last, SHIFTS[shift])._replace(evidence=odds) if odds else None

    def event_in(self, window: Imbalance) -> Imbalance | None:
        event = self._unbroken(self.refined(self.fitted(window)))
        return event if event.overlaps(window) and self._is_split(event) else None

    def baf_ratios(self, shift: float, first: int, last: int) -> np.ndarray:
        return self._free_signed(first, last).log_ratios([shift], 1)[0]

    def same_type(self, left: Imbalance, right: Imbalance) -> bool:
        return abs(left.level - right.level) <= -self._half_loss(left)

    def fitted(self, event: Imbalance) -> Imbalance:
        """Fit the posterior mean and SD of the shift, from BAF and log2, under the likeliest type."""
        signed = self._free_signed(event.first, event.last)
        mean, error = self.alleles.mean_log2(self.rows(event))
        if not math.isfinite(mean):
            mean, error = 0.0, 1e3
        shift, reach = event.shift, min(0.8 * event.shift, 0.04)
        for _ in range(3):
            grid = np.linspace(max(shift - reach, SHIFTS[1] / 2), min(shift + reach, 0.5), 9)
            copies = [[change.copies for change in one_copy_changes(each)] for each in grid]
            levels = self.alleles.expected_log2(np.array(copies))
            totals = np.array([[states.level_ratio(mean, error**2, each) for each in row] for row in levels])
            baf = signed.log_ratios(grid, LONGEST_BLOCK).sum(1)
            kind = int((totals + baf[:, None]).max(0).argmax())
            # Where BAF is clear, log2 is the less exact and may fit no change of one copy.
            total = baf + totals[:, kind] if event.shift < CLEAR else baf
            weights = np.exp(total - total.max())
            shift = float(np.average(grid, weights=weights))
            sd = math.sqrt(np.average((grid - shift) ** 2, weights=weights) + (grid[1] - grid[0]) ** 2 / 12)
            reach = 4 * sd
        level = levels[total.argmax(), kind] if event.shift < CLEAR else self.clear_level(event)
        return event._replace(shift=shift, error=sd, level=float(level))

    def _free_signed(self, first: int, last: int) -> Signed:
        return self.signed.at(slice(first, last)).only(self.free[first:last])

    def _in_markers(self, first_block: int, last_block: int, shift: float) -> Imbalance:
        return Imbalance(first_block * BLOCK, min(last_block * BLOCK, self.free.size), shift)

    def _half_loss(self, event: Imbalance) -> float:
        """The log2 that lies between a loss and copy-neutral LOH of this shift."""
        return float(self.alleles.expected_log2(one_copy_changes(event.shift)[0].copies)) / 2

    def _take_clear(self, ratios: np.ndarray) -> None:
        """Take the events on the best path through the shifts that BAF shows without help from log2."""
        homozygous = []
        for first, last, state in state_runs(states.best_path(ratios, CHANGE_COST)):
            totals = ratios[:, first:last].sum(1)
            event = self._in_markers(first, last, SHIFTS[state])
            if event.shift > COMPLETE or (state >= SCANNED and totals[state] - totals[-1] < 2 * CHANGE_COST):
                homozygous.append(event)
            elif event.shift >= CLEAR:
                odds = totals[state] - states.noisier(*self.scores[-4:-2, first:last].sum(1)) - CHANGE_COST
                if odds > CHANGE_COST / 2:
                    self.take(event._replace(evidence=odds))
        rough, self.events = self.events, []
        for event in rough:
            self.free[event.first : event.last] = True
            self.take(self.refined(self.fitted(event), (event.first - CLEAR_REACH, event.last + CLEAR_REACH)))
        self.events = self.joined(self.events)
        for event in homozygous:
            losses = (each for each in self.events if each.level < self._half_loss(each))
            if not any(event.overlaps(loss) for loss in losses):
                self._take_complete(event.first, event.last)
        # What is left of short changes in copies would lend its log2 to every window around it.
        score, weight = (np.convolve(each, np.ones(3))[1:-1] for each in self.scores[-2:])
        variance = weight * (1 + weight * self.alleles.wave_sd**2)
        self.scores[-2:, score**2 > 20 * variance] = 0

    def _take_complete(self, first: int, last: int) -> None:
        """Take changes in all cells. Without heterozygotes, only log2 tells them from homozygous runs."""
        levels = self.alleles.expected_log2(np.array([2, 1, 3]))
        ratios = np.array([self.log2_ratios(level, first, last) for level in levels])
        for start, end, state in state_runs(states.best_path(ratios, CHANGE_COST)):
            odds = ratios[state, start:end].sum() - CHANGE_COST
            span = np.ptp(self.positions[first + start : first + end])
            # A short gain may simply hold no heterozygote.
            if odds > CHANGE_COST and (levels[state] < 0 or span >= LARGE):
                self.take(Imbalance(first + start, first + end, 0.5, COMPLETE_ERROR, odds, levels[state]))

    def _is_split(self, event: Imbalance) -> bool:
        """Whether BAF alone prefers these bands to balance, and to a run of homozygosity."""
        own, homozygous = (
            self._free_signed(event.first, event.last).log_ratios([event.shift, 0.5], LONGEST_BLOCK).sum(1)
        )
        beats_homozygosity = event.shift <= COMPLETE and own > homozygous + 2 * CHANGE_COST
        return bool(own > 0 and (event.shift < SHIFTS[SCANNED] or beats_homozygosity))

    def _unbroken(self, event: Imbalance) -> Imbalance:
        """Cut a faint event that bridges balanced markers to its stronger side. The other gets its turn."""
        while event.shift < CLEAR:
            sums = prefix_sums(self.ratios(event, event.first, event.last))
            falls = np.maximum.accumulate(sums) - sums
            end = int(falls.argmax())
            start = int(sums[: end + 1].argmax())
            left, right = sums[start], sums[-1] - sums[end]
            if falls[end] < deepest_fall(left + right) or max(left, right) <= 0:
                break
            middle = event.first + (start + end) // 2
            if left > right:
                event = self.refined(
                    event._replace(last=event.first + start), (event.first, min(middle, event.last - 1))
                )
            else:
                event = self.refined(
                    event._replace(first=event.first + end), (max(middle, event.first + 1), event.last)
                )
        return event
