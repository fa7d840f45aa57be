"""Quantiles of log depths, some of which are missing or stand for no copy at all."""

import numpy as np

EMPTY_SHARE = 0.12  # of the others' depth; half of what a single copy of four gives


def quantiles(values: np.ndarray, share: float, skipped: np.ndarray | int = 0) -> np.ndarray:
    """Of each column, without NaN and the `skipped` lowest values. numpy's own takes them one at a time."""
    ordered, known = np.sort(values, axis=0), np.count_nonzero(np.isfinite(values), axis=0)
    places = skipped + share * (known - 1 - skipped).clip(0)
    below, above = (
        np.take_along_axis(ordered, rounded(places).astype(int)[None], 0)[0]
        for rounded in (np.floor, np.ceil)
    )
    return (below + above) / 2


def usual_log(logs: np.ndarray) -> np.ndarray:
    """For each column, the median of the values that have a copy, which most may lack."""
    return quantiles(logs, 0.5, np.count_nonzero(logs < quantiles(logs, 0.9) + np.log(EMPTY_SHARE), axis=0))
