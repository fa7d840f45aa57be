"""Rows of another tool's table that are an exome's or a panel's targets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqcna.formats.targets import joined, names_over
from seqcna.model import Counts, Genome, InputError
from seqcna.model.counts import UNKNOWN_GC
from seqcna.model.targets import Targets
from seqcna.reads.count_columns import CountColumns, only_antitargets

_BETWEEN_TARGETS = ("Antitarget", "Background")  # CNVkit's names
MOST_CONFLICTS = 0.25  # of the rows: those that repeat the place of the one before, with other counts


class Windows(NamedTuple):
    """One contig's rows, sorted by start. `values` has a column for each sample; `name` numbers a name."""

    start: np.ndarray
    end: np.ndarray
    values: np.ndarray
    name: np.ndarray | None = None
    gc: np.ndarray | None = None


def counts_of_targets(
    file: Path, windows: dict[str, Windows], names: list[str], columns: CountColumns, genome: Genome
) -> list[Counts]:
    """Overlapping rows become one target, at their mean density. This empties `windows`."""
    _require_one_row_each(file, windows)
    places = tuple((genome.find(name) or name, _places(rows)) for name, rows in windows.items())
    targets = replace(_targets(places, "\0".join(names)), label=str(file))
    if not any(flags.any() for flags in targets.is_target.values()):
        raise only_antitargets(file)
    gc = dict(_percentages(windows, list(targets.spans)))
    values = {
        own: _joined_values(windows.pop(name)) for own, name in zip(targets.spans, list(windows), strict=True)
    }
    return [
        Counts(
            sample,
            genome,
            {name: rows[index] for name, rows in values.items()},
            unit=columns.unit,
            gc=gc,
            targets=targets,
        )
        for index, sample in enumerate(columns.samples.values())
    ]


def _places(rows: Windows) -> bytes:
    name = np.zeros_like(rows.start) if rows.name is None else rows.name
    return np.array([rows.start, rows.end, name], np.int32).tobytes()


@lru_cache(2)
def _targets(places: tuple[tuple[str, bytes], ...], all_names: str) -> Targets:
    """From hashable rows, so that the files of a batch share one copy and the work of making it."""
    known = np.array(all_names.split("\0"), object)
    spans, is_target, names = {}, {}, {}
    for contig, rows in places:
        start, end, name = np.frombuffer(rows, np.int32).reshape(3, -1)
        spans[contig], _ = joined(start, end)
        labels = names_over(spans[contig], start, end, known[name])
        is_target[contig] = np.array([label not in _BETWEEN_TARGETS for label in labels])
        names[contig] = ["" if label in _BETWEEN_TARGETS else label for label in labels]
    return Targets(spans, is_target, names)


def _joined_values(rows: Windows) -> np.ndarray:
    """A row for each sample. A target is missing if any of its rows is."""
    spans, firsts = joined(rows.start, rows.end)
    if firsts.size == rows.start.size:
        return np.ascontiguousarray(rows.values.T)
    scale = np.diff(spans).ravel() / np.add.reduceat(rows.end - rows.start, firsts, dtype=np.int64)
    return np.ascontiguousarray(np.add.reduceat(rows.values, firsts).T * scale, np.float32)


def _percentages(windows: dict[str, Windows], spellings: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """The table has shares unless some value is above 1. HMMcopy writes -1 where it does not know."""
    highest = max(
        (np.nan_to_num(rows.gc).max() for rows in windows.values() if rows.gc is not None), default=0
    )
    for name, (start, end, _, _, gc) in zip(spellings, windows.values(), strict=True):
        if gc is not None and highest > 0:
            _, firsts = joined(start, end)
            weights = np.where(gc >= 0, end - start, 0.0)
            total, bases = (np.add.reduceat(each, firsts) for each in (np.nan_to_num(gc) * weights, weights))
            # Shares and percentages differ in their last digits, and must round alike.
            percent = np.round(total / np.maximum(bases, 1) * (1 if highest > 1 else 100), 6)
            yield name, np.where(bases > 0, np.floor(percent + 0.5), UNKNOWN_GC).astype(np.uint8)


def _require_one_row_each(file: Path, windows: dict[str, Windows]) -> None:
    """Samples below each other would be averaged. An exon that several transcripts list has one count."""
    conflicts = 0
    for start, end, values, *_ in windows.values():
        again = np.flatnonzero((start[1:] == start[:-1]) & (end[1:] == end[:-1]))
        conflicts += int((abs(values[again] - values[again + 1]) > 0).any(axis=1).sum())
    if conflicts > max(MOST_CONFLICTS * sum(rows.start.size for rows in windows.values()), 1):
        raise InputError(
            f"{file} lists its targets several times, with different counts; "
            "give each sample a column or a file of its own"
        )
