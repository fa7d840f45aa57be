"""What the report and the figures share, so that they show a region alike."""

import numpy as np

from seqcna.model.junctions import END, GAIN, KIND, START

# Okabe and Ito's palette.
TYPE_COLOURS = {
    "loss": "#0072b2",
    "gain": "#d55e00",
    "cnloh": "#009e73",
    "heterodisomy": "#cc79a7",
    "roh": "#e69f00",
    "imbalance": "#1b2026",
}
ALL_JUNCTIONS = 100_000  # bases; in a longer region, lone fragments would hide the rest
JUNCTION_SCATTER = 500  # bases over which the pairs of one junction end


def by_company(rows: np.ndarray) -> tuple[np.ndarray, int]:
    """Fragments, with those first that most others agree with; and how many are not alone."""
    starts, ends = (rows[:, side].astype(np.int64) // JUNCTION_SCATTER for side in (START, END))
    cells = starts << 32 | ends << 1 | rows[:, KIND] & GAIN
    _, cell, fragments = np.unique(cells, return_inverse=True, return_counts=True)
    company = fragments[cell]
    return rows[np.argsort(-company, kind="stable")], int(np.count_nonzero(company > 1))


def junctions_to_draw(rows: np.ndarray, length: int, limit: int) -> np.ndarray:
    """At most `limit` fragments in a region of `length` bases."""
    rows, supported = by_company(rows)
    return rows[: limit if length <= ALL_JUNCTIONS else min(limit, supported)]
