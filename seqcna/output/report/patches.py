"""A sample's signal along one region, as assets/signal.js reads it. `factor` values become one."""

from collections.abc import Sequence
from itertools import groupby
from typing import Protocol

import numpy as np

from seqcna.model import Region
from seqcna.model.depth import block_sums
from seqcna.model.evidence import DepthView, Evidence
from seqcna.model.junctions import END, GAIN, KIND, START
from seqcna.output.drawing import by_company
from seqcna.output.report.encoding import log2_series, packed, positions, series
from seqcna.support.numeric import quotient

Patch = dict[str, object]
MAX_NAME = 60  # characters of a target's name
BINS_PER_JUNCTION, LEAST_JUNCTIONS = 50, 60  # a patch's fragments then take about a quarter of its room


class Source(Protocol):
    """Depth or alleles. A patch that is `detailed` also has what explains the signal."""

    def count(self, region: Region) -> int: ...

    def bytes_per_value(self, detailed: bool) -> float: ...

    def patch(self, region: Region, factor: int, detailed: bool) -> Patch: ...


class Depths:
    """The sample's bins, and those of any parents who were sequenced."""

    def __init__(self, evidence: Evidence, contigs: Sequence[str]) -> None:
        self._people = {"": evidence, **evidence.parent_depths}
        self._on_targets = any(map(evidence.has_targets, contigs))
        self._with_reads = {
            role for role, person in self._people.items() if any(map(person.has_reads, contigs))
        }

    def count(self, region: Region) -> int:
        return self._people[""].count_bins(*region)

    def bytes_per_value(self, detailed: bool) -> float:
        if self._on_targets:
            return 8 + 3 * len(self._people)
        return len(self._people) + 0.25 * len(self._with_reads) + 2 * detailed

    def patch(self, region: Region, factor: int, detailed: bool) -> Patch:
        people = []
        for role, person in self._people.items():
            if (view := person.depth(*region)) is None:
                continue
            if view.targets:
                track = _targets(view, factor) if role else _targets(view, factor) | _layout(view, factor)
            else:  # a parent of another depth has bins of another size
                own_factor = -(-factor * self._people[""].bin_size // view.bin_size)
                track = _grid(view, own_factor, detailed and not role)
            if role in self._with_reads:
                limit = max(view.starts.size // (factor * BINS_PER_JUNCTION), LEAST_JUNCTIONS)
                track["junctions"] = _junctions(view.junctions, limit)
            people.append({"role": role, **track})
        return {**region._asdict(), "factor": factor, "people": people}


def _sums(values: np.ndarray, factor: int) -> np.ndarray:
    return block_sums(np.where(np.isnan(values), np.float32(0), values), factor)


def _log2(ratios: np.ndarray) -> object:
    with np.errstate(divide="ignore"):
        return log2_series(np.log2(ratios))


def _grid(view: DepthView, factor: int, detailed: bool) -> Patch:
    case, normals = _sums(view.case, factor), _sums(view.normals, factor)
    track: Patch = {
        "first": int(view.starts[0]),
        "step": factor * view.bin_size,
        "log2": _log2(quotient(case, normals, np.nan)),
    }
    if detailed:
        track["normals"] = _log2(quotient(normals, block_sums(~np.isnan(view.normals), factor), np.nan))
        if (known := ~np.isnan(view.mappability)).any():
            means = quotient(_sums(view.mappability, factor), block_sums(known, factor), np.nan)
            track["mappability"] = series(means, 0, 1)
    return track


def _targets(view: DepthView, factor: int) -> Patch:
    """Bins are weighted by their precision."""
    assert view.targets is not None
    weights = quotient(np.ones(view.starts.size), view.targets.error**2, np.nan)
    total = _sums(weights, factor)
    case, normals = (
        quotient(_sums(each * weights, factor), total, np.nan) for each in (view.case, view.normals)
    )
    return {
        "log2": _log2(quotient(case, normals, np.nan)),
        "normals": _log2(normals),
        "error": _log2(np.sqrt(quotient(np.ones(total.size), total, np.nan))),
    }


def _layout(view: DepthView, factor: int) -> Patch:
    assert view.targets is not None
    firsts = np.arange(0, view.starts.size, factor)
    spans = np.column_stack([view.starts[firsts], np.maximum.reduceat(view.targets.ends, firsts)])
    runs = [(name[:MAX_NAME], len(list(run))) for name, run in groupby(view.targets.names[::factor])]
    return {
        "spans": positions(spans.ravel()),
        "on_target": packed(block_sums(view.targets.on_target, factor) > 0),
        "names": [name for name, _ in runs],
        "name_runs": [length for _, length in runs],
    }


def _junctions(rows: np.ndarray, limit: int) -> Patch:
    rows, supported = by_company(rows)
    kept = rows[:limit]
    return {
        "rows": np.column_stack(
            [kept[:, START], kept[:, END] - kept[:, START], kept[:, KIND] & GAIN]
        ).tolist(),
        "supported": supported,
        "are_all": len(rows) <= limit,
    }


class Markers:
    """The sample's and any parents' signal at markers, which are thinned: a mean BAF says nothing."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def count(self, region: Region) -> int:
        return self._evidence.count_markers(*region)

    def bytes_per_value(self, detailed: bool) -> float:
        return 5 + 2 * len(self._evidence.parents)

    def patch(self, region: Region, factor: int, detailed: bool) -> Patch:
        view = self._evidence.alleles(*region)
        assert view is not None
        kept = slice(None, None, factor)
        signals = {
            "": (view.baf, view.log2),
            **{role: (own.baf, own.log2) for role, own in view.parents.items()},
        }
        return {
            **region._asdict(),
            "factor": factor,
            "positions": positions(view.positions[kept]),
            "side": packed(view.side[kept]),
            "sides": view.sides,
            "people": [
                {"role": role, "baf": series(baf[kept], 0, 1), "log2": log2_series(log2[kept])}
                for role, (baf, log2) in signals.items()
            ],
        }
