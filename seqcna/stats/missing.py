"""Summaries of values of which some are missing."""

import numpy as np


def finite_median(values: np.ndarray) -> float:
    """The median of the values that are present; 0 if none is."""
    present = values[np.isfinite(values)]
    return float(np.median(present)) if present.size else 0.0
