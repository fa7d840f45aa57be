"""The panels of a figure whose bins are targets. Their x axis is a Strip's."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from seqcna.output.plot_panels import (
    CASE,
    FONT_SIZE,
    MEDIAN,
    NORMALS,
    PLAIN,
    Style,
    set_label,
    set_legend,
    shortened,
)
from seqcna.output.target_axis import WIDTH, Points, Strip

SKIPPED = "#cc79a7"
TICKS = 6
LINE_CHARACTERS, COLUMN_LINES = 130, 75  # of a name's font across a panel: lying, and side by side upright
MAX_NAME = 22  # characters of an upright name
CHARACTER = 0.06  # inches
FEW_POINTS = 150  # more get small marks


def copies(axis: Axes, strip: Strip, top: int, sample: str) -> None:
    targets = strip.targets
    axis.set_ylim(-0.06 * top, 1.03 * top)
    axis.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axis.grid(axis="y", color="#e6e6e6", linewidth=0.6)
    axis.set_axisbelow(True)
    keys: list[tuple[Artist, str]] = []
    for points, label, alpha in ((strip.off_target, "off-target bins", 0.25), (targets, sample, 1)):
        if np.isfinite(points.copies).any():
            keys.insert(0, (_points(axis, points, top, alpha), label))
    known = np.isfinite(targets.copies)
    if known.any():
        places, normal = targets.places[known], targets.normal_copies[known]
        (line,) = axis.step(
            places, normal, where="mid", color=MEDIAN, linewidth=0.7, linestyle="--", zorder=4
        )
        keys.append((line, "normal copies"))
    if not known.all():
        places = targets.places[~known]
        (marks,) = axis.plot(places, np.full(places.size, -0.03 * top), "x", color=SKIPPED, ms=5)
        keys.append((marks, "not callable"))
    joined = f"\nmeans of {targets.joined:,} targets" if targets.joined > 1 else ""
    set_label(axis, f"copies, with 95% bars{joined}")
    set_legend(axis, [mark for mark, _ in keys], [label for _, label in keys])


def _points(axis: Axes, points: Points, top: int, alpha: float) -> Artist:
    """A point beyond the axis is a triangle at its top."""
    is_few, beyond = points.places.size <= FEW_POINTS, points.copies > top
    low, high = (np.maximum(points.copies + sign * points.bars, 0) for sign in (-1, 1))
    width, size = (1.1, 4.5) if is_few else (0.4, 1.8)
    axis.vlines(points.places, low, high, CASE, linewidth=width, alpha=alpha * (0.7 if is_few else 0.3))
    style: Style = {"color": CASE, "alpha": alpha, "mew": 0, "zorder": 3}
    axis.plot(points.places[beyond], np.full(beyond.sum(), top), "^", ms=5, **style)
    return axis.plot(points.places[~beyond], points.copies[~beyond], "o", ms=size, **style)[0]


def names_height(names: list[tuple[str, int, int]]) -> float:
    """In inches."""
    upright = [min(len(name), MAX_NAME) for name, left, right in names if not _lies(name, left, right)]
    return 0.2 + CHARACTER * max(upright, default=0)


def target_names(axis: Axes, names: list[tuple[str, int, int]]) -> None:
    """A name lies under its targets if it fits there. Otherwise it stands, if there is room."""
    axis.set_ylim(0, 1)
    axis.set_yticks(())
    axis.spines["left"].set_visible(False)
    free, half_line = 0.0, WIDTH / COLUMN_LINES / 2
    for name, left, right in names:
        middle, lies = (left + right) / 2, _lies(name, left, right)
        margin = min((right - left) / 8, WIDTH / 400)
        axis.plot([left + margin, right - margin], [1, 1], color=NORMALS, linewidth=2)
        if lies or middle - half_line >= free:
            text = shortened(name, len(name) if lies else MAX_NAME)
            style: Style = {"ha": "center", "va": "top", "size": FONT_SIZE - 1, "rotation": 0 if lies else 90}
            axis.annotate(text, (middle, 1), (0, -3), textcoords="offset points", **style | PLAIN)
            free = right if lies else middle + half_line


def _lies(name: str, left: int, right: int) -> bool:
    return (len(name) + 1) * WIDTH <= (right - left) * LINE_CHARACTERS


def label_positions(axis: Axes, strip: Strip, chrom: str) -> None:
    ticks = strip.ticks(TICKS)
    axis.set_xticks([place for place, _ in ticks], [f"{start:,}" for _, start in ticks])
    axis.set_xlabel(f"start on {chrom} (bp); targets are evenly spaced", fontsize=FONT_SIZE, **PLAIN)
