"""The first look at normals on targets: their depths, their sexes, and the usual depth of each bin."""

from collections.abc import Sequence

import numpy as np

from seqcna.model import Sex
from seqcna.model.karyotype import OTHER_SEX
from seqcna.normalise.targets.baseline import FITTED_COUNT
from seqcna.normalise.targets.layout import Layout
from seqcna.stats.targets.medians import quantiles, usual_log
from seqcna.support.numeric import thinned

USUAL_FRAGMENT = 200  # bases, by which a target's reach exceeds its length
# Reads per base of target against the autosomes': between one X and two; above a woman's stray reads on Y.
ONE_X_DENSITY, Y_DENSITY = 0.7, 0.12
LEAST_SEX_GAP = 0.35  # log depth on X between two groups of people: half of that between one copy and two
CHUNK = 20_000  # bins at a time


def centre(logs: np.ndarray, layout: Layout, stated: Sequence[Sex | None]) -> tuple[np.ndarray, list[Sex]]:
    """Turn the log counts of the normals into log depths against a reference, in place. Give that, and sexes.

    A normal's value is NaN where the person has no copy, or the file no value.
    """
    for flags in (layout.on_target, ~layout.on_target):
        if (rows := _typical(logs, flags & layout.is_kept, layout)).size:
            levels = usual_log((logs[:, rows] - usual_log(logs[:, rows])).T)
            for own, level in zip(logs, np.nan_to_num(levels), strict=True):
                own[flags] -= level
    sexes = _sexes(logs, layout, stated)
    for own, sex in zip(logs, sexes, strict=True):
        shares = layout.normal_shares[sex]
        own -= np.log(np.where(shares > 0, shares, np.nan))
    reference = np.concatenate([usual_log(logs[:, at : at + CHUNK]) for at in range(0, logs.shape[1], CHUNK)])
    logs -= reference
    return reference, sexes


def _typical(logs: np.ndarray, flags: np.ndarray, layout: Layout) -> np.ndarray:
    """Some bins with reads, on autosomes if there are any."""
    autosomal = flags & layout.only_on["autosome"]
    rows = thinned(np.flatnonzero(autosomal if autosomal.any() else flags), CHUNK)
    return rows[quantiles(logs[:, rows], 0.5) >= np.log(FITTED_COUNT / 2)]


def _sexes(logs: np.ndarray, layout: Layout, stated: Sequence[Sex | None]) -> list[Sex]:
    """Only enough to scale X and Y. `Karyotype.decide` has the last word, once there is a reference."""
    with_y = layout.genome.ploidy.heterogametic
    autosomes, x, y = (layout.spread(layout.on_target & flags) for flags in layout.only_on.values())
    if not autosomes.size:
        return [OTHER_SEX[with_y]] * len(logs)
    reach = np.log(np.diff(layout.spans).ravel() + USUAL_FRAGMENT)

    def density(rows: np.ndarray) -> np.ndarray:
        rows = thinned(rows, CHUNK)
        return quantiles((logs[:, rows] - reach[rows]).T, 0.6)

    usual = density(autosomes)
    is_single = np.zeros(len(logs), bool)
    if y.size:
        is_single = density(y) - usual > np.log(Y_DENSITY)
    elif x.size:
        own = quantiles((logs[:, x] - quantiles(logs[:, x], 0.5)).T, 0.5)
        middle = (np.nanquantile(own, 0.75, method="higher") + np.nanquantile(own, 0.25, method="lower")) / 2
        ordered = np.sort(own[np.abs(own - middle) < 1])  # further off lies a failed library
        gaps, said = np.diff(ordered), [sex == with_y for sex in stated if sex]
        if gaps.size and gaps.max() > LEAST_SEX_GAP:
            is_single = own <= ordered[gaps.argmax()]
        else:
            are_single = (
                np.mean(said) > 0.5 if said else np.nanmedian(density(x) - usual) < np.log(ONE_X_DENSITY)
            )
            is_single = np.full(len(logs), are_single)
    return [with_y if single else OTHER_SEX[with_y] for single in is_single]
