"""Numbers made small enough for a page."""

import base64
import json
import math

import numpy as np

from seqcna.support.numeric import quotient

Series = tuple[float, float, str]
_MISSING = 255


def series(values: np.ndarray, low: float, high: float) -> Series:
    """One byte per value, in equal steps from `low` to `high`; values beyond are drawn in."""
    codes = np.rint((np.clip(values, low, high) - low) * ((_MISSING - 1) / (high - low)))
    return low, high, packed(np.where(np.isnan(codes), _MISSING, codes))


def series_values(low: float, high: float, text: str) -> np.ndarray:
    """The reverse of `series`."""
    codes = np.frombuffer(base64.b64decode(text), np.uint8)
    return np.where(codes == _MISSING, np.nan, low + codes * ((high - low) / (_MISSING - 1)))


def packed(codes: np.ndarray) -> str:
    return base64.b64encode(codes.astype(np.uint8).tobytes()).decode()


def places(values: np.ndarray) -> str:
    """Two bytes per value."""
    return packed(values.astype("<u2").view(np.uint8))


def group_means(values: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """The mean of the finite values in each of `size` numbered groups; NaN where there are none."""
    present = np.isfinite(values)
    groups = groups[present]
    return quotient(np.bincount(groups, values[present], size), np.bincount(groups, minlength=size), np.nan)


def spread(size: int, limit: int) -> np.ndarray:
    """Evenly spaced indices, `limit` at most."""
    count = min(size, limit)
    return np.arange(count) * size // max(count, 1)


def cell(value: object) -> object:
    """A table's value as JSON holds it, with null for missing."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:.4g}" if abs(value) < 1000 else round(value)) if math.isfinite(value) else None
    return None if value == "" else value


def to_json(value: object) -> str:
    """ASCII without `<`, so that no text can end the script element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
