"""The panels of a figure. Each draws a bounded number of marks, however long the region."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.lib.stride_tricks import sliding_window_view

from seqcna.model.depth import block_sums
from seqcna.model.evidence import B_FIRST, B_SECOND, LOWEST_LOG2, UNKNOWN, AlleleView, DepthView
from seqcna.model.junctions import END, GAIN, KIND, START
from seqcna.output.drawing import TYPE_COLOURS
from seqcna.support.numeric import quotient

Style = dict[str, Any]

MAX_BINS, MAX_MARKERS, MAX_ARCS = 1500, 20_000, 300
MEDIAN_WINDOWS = 60  # the running median's window is this part of the values in view
MIN_REACH = 4  # values on each side of a median's centre
FONT_SIZE = 8
MAX_LABEL = 32  # characters; the title has the whole name
PLAIN: Style = {"parse_math": False, "usetex": False}
LEGEND: Style = {"frameon": False, "fontsize": FONT_SIZE}
CASE, NORMALS, POINTS, MEDIAN = "#0072b2", "#8b949e", "#9a9a9a", "#111111"
SIDE_COLOURS = {UNKNOWN: POINTS, B_FIRST: "#0072b2", B_SECOND: "#e69f00"}


def coarse(view: DepthView) -> DepthView:
    """At most MAX_BINS bins, each the mean of its unmasked parts."""
    factor = -(-view.starts.size // MAX_BINS)
    if factor == 1:
        return view

    def means(values: np.ndarray) -> np.ndarray:
        return quotient(
            block_sums(np.nan_to_num(values), factor), block_sums(~np.isnan(values), factor), np.nan
        )

    case, normals = means(view.case), means(view.normals)
    return view._replace(
        starts=view.starts[::factor],
        bin_size=view.bin_size * factor,
        case=case,
        normals=normals,
        log2=np.log2(np.maximum(quotient(case, normals, np.nan), 2**LOWEST_LOG2)),
        mappability=means(view.mappability),
    )


def running_median(values: np.ndarray) -> np.ndarray:
    """Over the values that are present; NaN where one is missing."""
    present, medians = np.flatnonzero(np.isfinite(values)), np.full(values.size, np.nan)
    if present.size:
        reach = max(present.size // (2 * MEDIAN_WINDOWS), MIN_REACH)
        windows = sliding_window_view(np.pad(values[present], reach, "reflect"), 2 * reach + 1)
        stride = -(-present.size // MAX_BINS)
        medians[present] = np.interp(present, present[::stride], np.median(windows[::stride], axis=1))
    return medians


def depth(axis: Axes, view: DepthView, sample: str) -> None:
    lines = [
        axis.stairs(values, _edges(view), baseline=None, color=colour, linewidth=1)
        for values, colour in ((view.normals, NORMALS), (view.case, CASE))
    ]
    axis.set_ylim(0, 1.05 * np.nanmax(np.r_[view.case, view.normals, 1.5]))
    set_label(axis, f"relative depth\n{view.bin_size:,} bp bins")
    set_legend(axis, lines[::-1], [sample, "normals" if view.has_normals else "expected (no normals)"])


def ratio(axis: Axes, view: DepthView, label: str = "running median") -> None:
    line = _with_median(axis, view.starts + view.bin_size / 2, view.log2)
    set_label(axis, "log2 ratio")
    set_legend(axis, [line], [label])


def mappability(axis: Axes, view: DepthView) -> None:
    axis.stairs(view.mappability, _edges(view), fill=True, color="#c4c4c4")
    axis.set(ylim=(0, 1.05), yticks=(0, 1))
    set_label(axis, "mappability")


def junctions(axis: Axes, rows: np.ndarray, label: str = "reads") -> None:
    angles = np.linspace(0, np.pi, 33)
    x = rows[:, [START]] + (rows[:, [END]] - rows[:, [START]]) * (1 - np.cos(angles)) / 2
    # Heights differ, so that fragments with the same ends can be counted.
    y = np.linspace(1, 0.4, len(rows))[:, None] * np.sin(angles)
    curves, is_gain = np.stack((x, y), axis=2), rows[:, KIND] & GAIN > 0
    kinds = {kind: curves[own] for kind, own in (("loss", ~is_gain), ("gain", is_gain)) if own.any()}
    for kind, own in kinds.items():
        axis.add_collection(LineCollection(list(own), colors=TYPE_COLOURS[kind], linewidths=0.6, alpha=0.7))
    axis.set(ylim=(0, 1.05), yticks=())
    set_label(axis, "junction\nreads")
    lines = [Line2D([], [], color=TYPE_COLOURS[kind]) for kind in kinds]
    set_legend(axis, lines, [f"{label} across a {kind}" for kind in kinds])


def lrr(axis: Axes, positions: np.ndarray, values: np.ndarray, label: str) -> None:
    _with_median(axis, positions, values)
    set_label(axis, "LRR")
    set_legend(axis, [Line2D([], [], color=MEDIAN)], [label])


def baf(axis: Axes, positions: np.ndarray, values: np.ndarray, label: str) -> None:
    _points(axis, positions, values, positions.size)
    _baf_frame(axis)
    set_legend(axis, [_dot(POINTS)], [label])


def sided_baf(axis: Axes, view: AlleleView, label: str) -> None:
    unknown, count = view.side == UNKNOWN, view.positions.size
    stride = -(-count // MAX_MARKERS)
    _points(axis, view.positions[unknown], view.baf[unknown], count)
    # One collection in order of position, so that neither side covers the other.
    known = np.flatnonzero(~unknown)[::stride]
    colours = [SIDE_COLOURS[side] for side in view.side[known].tolist()]
    size = _point_size(count) ** 2
    axis.scatter(
        view.positions[known], view.baf[known], size, colours, linewidths=0, zorder=3, rasterized=True
    )
    _baf_frame(axis)
    sides = [side for side in (B_FIRST, B_SECOND) if (view.side == side).any()]
    dots = [_dot(SIDE_COLOURS[side]) for side in (UNKNOWN, *sides)]
    set_legend(axis, dots, [label, *(view.sides[side].replace(" on the ", " on\nthe ") for side in sides)])


def _baf_frame(axis: Axes) -> None:
    axis.axhline(0.5, color=MEDIAN, linewidth=0.4)
    axis.set(ylim=(-0.05, 1.05), yticks=(0, 0.5, 1))
    set_label(axis, "BAF")


def _with_median(axis: Axes, positions: np.ndarray, values: np.ndarray) -> Line2D:
    """The scale holds the median and all but stray values."""
    medians, present = running_median(values), np.isfinite(values)
    _points(axis, positions, values, positions.size)
    axis.axhline(0, color=MEDIAN, linewidth=0.4)
    stride = -(-positions.size // MAX_MARKERS)
    shown = np.flatnonzero(present)[::stride]
    # No line is drawn across a gap, such as a centromere.
    gaps = np.flatnonzero(
        np.diff(positions[shown]) > np.ptp(axis.get_xlim()) * max(0.02, 8 / (shown.size + 1))
    )
    x, y = (np.insert(each[shown].astype(float), gaps + 1, np.nan) for each in (positions, medians))
    (line,) = axis.plot(x, y, color=MEDIAN, linewidth=1, zorder=4)
    bulk = np.quantile(values[present], (0.002, 0.998)) if present.any() else ()
    held = np.r_[bulk, medians[present], -1, 1]
    axis.set_ylim(1.1 * held.min(), 1.1 * held.max())
    return line


def _points(axis: Axes, positions: np.ndarray, values: np.ndarray, count: int) -> None:
    """`count` is that of all markers in the panel, which are thinned alike."""
    stride, size = -(-count // MAX_MARKERS), _point_size(count)
    axis.plot(positions[::stride], values[::stride], "o", color=POINTS, ms=size, mew=0, rasterized=True)


def _point_size(count: int) -> float:
    return float(np.clip(90 / np.sqrt(count), 1.3, 4))


def _edges(view: DepthView) -> np.ndarray:
    return np.append(view.starts, view.starts[-1] + view.bin_size)


def _dot(colour: str) -> Line2D:
    return Line2D([], [], color=colour, marker="o", markersize=4, linestyle="")


def set_frame(axis: Axes, start: float, end: float) -> None:
    axis.set_xlim(start, end)
    axis.spines[["top", "right"]].set_visible(False)
    axis.tick_params(labelsize=FONT_SIZE)


def set_label(axis: Axes, text: str) -> None:
    axis.set_ylabel(text, fontsize=FONT_SIZE)


def set_legend(axis: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Labels are set afterwards, since a legend drops those that start with an underscore."""
    legend = axis.legend(
        handles, ["-"] * len(labels), loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0, **LEGEND
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=shortened(label, MAX_LABEL), **PLAIN)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "\u2026"
