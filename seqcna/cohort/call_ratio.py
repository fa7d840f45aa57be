"""The log call ratio: how many more calls children have than their parents.

From "Inheritance model introduces differential bias in CNV calls between parents and offspring".
"""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from seqcna.model import Pedigree

_Z_SQUARED = 1.959964**2  # 95%


class CallRatio(NamedTuple):
    """`parent_calls` sums, over children, the mean of their parents. `low` and `high` are a 95% interval."""

    families: int
    children: int
    child_calls: float
    parent_calls: float
    log2_ratio: float
    low: float
    high: float


def call_ratio(calls: Mapping[str, float], pedigree: Pedigree) -> CallRatio:
    """log2(n_child / ((n_father + n_mother) / 2)), over all children.

    `calls` counts the calls of everyone who was tested, zeros included. A child with one tested parent is
    compared with that one, and a child with none is left out.
    """
    parents = {
        name: [one for one in pedigree.parents(name).values() if one in calls] for name in sorted(calls)
    }
    children = [name for name, own in parents.items() if own]
    family = _families(children, pedigree)
    child = np.bincount(family, [calls[name] for name in children])
    parent = np.bincount(
        family, [sum(calls[one] for one in parents[name]) / len(parents[name]) for name in children]
    )
    child_calls, parent_calls = float(child.sum()), float(parent.sum())
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log2([np.divide(child_calls, parent_calls), *_interval(child, parent)])
    return CallRatio(len(child), len(children), child_calls, parent_calls, *logs.tolist())


def _families(children: Collection[str], pedigree: Pedigree) -> np.ndarray:
    """A number per child, shared by all whom the pedigree connects."""
    links: dict[str, str] = {}

    def root(name: str) -> str:
        while (up := links.get(name, name)) != name:
            links[name] = links.get(up, up)  # halves the path
            name = links[name]
        return name

    for name in pedigree.people:
        for parent in pedigree.parents(name).values():
            links[root(name)] = root(parent)
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(root(name), len(numbers)) for name in children], np.int64)


def _interval(child: np.ndarray, parent: np.ndarray) -> tuple[float, float]:
    """The ratios R that a score test on families accepts, after Fieller.

    Relatives share calls and batches, so only families are independent. With d = child - R parent in each,
    R is accepted if (sum d)^2 <= z^2 (sum d^2 + R). The last term is the variance of one more call; without
    it, a handful of calls that all fall in parents would be significant too often.
    """
    square = parent.sum() ** 2 - _Z_SQUARED * (parent @ parent)
    linear = 2 * child.sum() * parent.sum() - _Z_SQUARED * (2 * child @ parent - 1)
    constant = child.sum() ** 2 - _Z_SQUARED * (child @ child)
    if square <= 0 and constant <= 0:
        return 0.0, math.inf
    far = linear + math.sqrt(max(linear**2 - 4 * square * constant, 0))
    return 2 * constant / far if constant > 0 else 0.0, far / (2 * square) if square > 0 else math.inf
