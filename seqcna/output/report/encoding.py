"""Numbers made small enough for a page."""

import base64
import json
import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from seqcna.support.numeric import quotient

Item = TypeVar("Item")
Series = tuple[float, float, str]
Wholes = tuple[int, str, list[int]]
CHARACTERS_PER_BYTE = 4 / 3  # of base64
_MISSING = 255
_ARCSINH_REACH = 3.6  # a log2 of 9, the most that stored evidence holds
_SHARE_LISTED = 0.25  # of whole numbers; with more, a second byte for each is shorter than their list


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


def log2_series(values: np.ndarray) -> Series:
    """Steps of 0.014 near zero, which widen to 3% of the value: a mosaic and an amplification both fit."""
    return series(np.arcsinh(2 * values), -_ARCSINH_REACH, _ARCSINH_REACH)


def wholes(values: np.ndarray) -> Wholes:
    """One or two bytes for each whole number, and a list of those that are too large or negative."""
    width = 1 if np.count_nonzero(values >= 255) < values.size * _SHARE_LISTED else 2
    listed = 256**width - 1
    is_listed = (values >= listed) | (values < 0)
    codes = np.where(is_listed, listed, values).astype(f"<u{width}")
    return width, packed(codes.view(np.uint8)), values[is_listed].tolist()


def positions(values: np.ndarray) -> Wholes:
    """As steps from one to the next, which are small."""
    return wholes(np.diff(values, prepend=0))


def rounded(values: np.ndarray, unit: float) -> tuple[float, Wholes]:
    """Values of zero or more, as whole units. Each is stored as one more, so that 0 can stand for NaN."""
    return unit, wholes(np.nan_to_num(np.rint(values / unit) + 1).astype(np.int64))


def choices(texts: Sequence[str]) -> tuple[list[str], Wholes]:
    """The distinct texts, and each one's index among them."""
    indices = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    return list(indices), wholes(np.array([indices[text] for text in texts], np.int64))


def group_means(values: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """The mean of the finite values in each of `size` numbered groups; NaN where there are none."""
    present = np.isfinite(values)
    groups = groups[present]
    return quotient(np.bincount(groups, values[present], size), np.bincount(groups, minlength=size), np.nan)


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


def first_that_fit(items: Iterable[Item], budget: float) -> list[Item]:
    kept = []
    for item in items:
        budget -= len(to_json(item)) + 1
        if budget < 0:
            break
        kept.append(item)
    return kept
