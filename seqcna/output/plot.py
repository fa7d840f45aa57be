"""A figure of one sample's evidence in one region."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from seqcna.model import Evidence, Region, Segment
from seqcna.model.evidence import AlleleView, DepthView
from seqcna.model.tumour import AlleleCopies
from seqcna.output import plot_panels as panels
from seqcna.output import plot_targets, target_axis
from seqcna.output.drawing import TYPE_COLOURS, junctions_to_draw
from seqcna.output.plot_tumour import region_copies
from seqcna.output.target_axis import Strip

WIDTH, MARGINS = 10, 0.9  # inches; the margins hold the title and the axis
Panel = tuple[float, Callable[[Axes], None]]  # its height in inches, and what draws it


def draw(
    sample: str,
    region: Region,
    evidence: Evidence,
    calls: Sequence[Segment],
    copies: Sequence[AlleleCopies] = (),
) -> Figure | None:
    """None if the region holds no evidence. `calls` and a tumour's `copies` are those that overlap it."""
    depth, alleles, frame, strip = evidence.depth(*region), evidence.alleles(*region), region, None
    if depth and depth.targets:
        strip = Strip(depth, region, panels.MAX_BINS)
        rows, frame = _target_panels(sample, strip, calls), region._replace(start=0, end=target_axis.WIDTH)
        alleles = alleles and alleles._replace(positions=strip.place(alleles.positions))
        calls = [replace(call, **_ends(strip, call)) for call in calls]
        copies = [row._replace(**_ends(strip, row)) for row in copies]
    else:
        rows = _depth_panels(sample, region, depth, evidence.has_track) if depth else []
    for role, parent in evidence.parent_depths.items():
        if depth and (own := parent.depth(*region)):
            rows += _parent_panels(role, evidence.parents[role], region, own)
    if alleles:
        rows += _allele_panels(sample, alleles)
    if not rows:
        return None
    if copies:
        rows.append((1.9, partial(region_copies, rows=copies, region=frame)))
    figure = _stacked(rows, frame, calls)
    if strip:
        plot_targets.label_positions(figure.axes[-1], strip, region.chrom)
    else:
        _label_positions(figure.axes[-1], region)
    title = f"{sample}   {region.chrom}:{region.start + 1:,}-{region.end:,}"
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, **panels.PLAIN)
    return figure


def _ends(strip: Strip, row: Segment | AlleleCopies) -> dict[str, Any]:
    return dict(zip(("start", "end"), strip.span(row.start, row.end), strict=True))


def _stacked(rows: Sequence[Panel], frame: Region, calls: Sequence[Segment]) -> Figure:
    heights = [height for height, _ in rows]
    figure = Figure(figsize=(WIDTH, sum(heights) + MARGINS), layout="constrained")
    axes = figure.subplots(len(rows), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    types = [kind for kind in TYPE_COLOURS if any(call.type == kind for call in calls)]
    for axis, (_, fill) in zip(axes, rows, strict=True):
        panels.set_frame(axis, frame.start, frame.end)
        for kind in types:
            spans = [(call.start, call.length) for call in calls if call.type == kind]
            # The edge keeps a call in sight that is narrower than a pixel.
            axis.broken_barh(spans, (0, 1), transform=axis.get_xaxis_transform(), zorder=0, **_shade(kind))
        fill(axis)
    if types:
        handles = [Patch(label=f"{kind} call", **_shade(kind)) for kind in types]
        figure.legend(handles=handles, loc="upper right", ncols=len(types), **panels.LEGEND)
    figure.align_ylabels()
    return figure


def _shade(kind: str) -> panels.Style:
    return {"color": TYPE_COLOURS[kind], "alpha": 0.13, "linewidth": 1}


def _target_panels(sample: str, strip: Strip, calls: Sequence[Segment]) -> list[Panel]:
    rows: list[Panel] = [
        (2.6, partial(plot_targets.copies, strip=strip, top=strip.top(calls), sample=sample))
    ]
    if names := strip.names():
        rows.append((plot_targets.names_height(names), partial(plot_targets.target_names, names=names)))
    if (arcs := strip.junctions(panels.MAX_ARCS)).size:
        rows.insert(0, (0.7, partial(panels.junctions, rows=arcs)))
    return rows


def _depth_panels(sample: str, region: Region, view: DepthView, has_track: bool) -> list[Panel]:
    bins = panels.coarse(view)
    rows: list[Panel] = [
        (1.5, partial(panels.depth, view=bins, sample=sample)),
        (1.5, partial(panels.ratio, view=bins)),
    ]
    if has_track:
        rows.append((0.6, partial(panels.mappability, view=bins)))
    if (arcs := junctions_to_draw(view.junctions, region.end - region.start, panels.MAX_ARCS)).size:
        rows.insert(0, (0.7, partial(panels.junctions, rows=arcs)))
    return rows


def _parent_panels(role: str, sample: str, region: Region, view: DepthView) -> list[Panel]:
    label = f"{role}: {sample}"
    rows: list[Panel]
    if view.targets:
        strip = Strip(view, region, panels.MAX_BINS)
        rows = [(1.3, partial(plot_targets.copies, strip=strip, top=strip.top([]), sample=label))]
        arcs = strip.junctions(panels.MAX_ARCS)
    else:
        rows = [(1.1, partial(panels.ratio, view=panels.coarse(view), label=label))]
        arcs = junctions_to_draw(view.junctions, region.end - region.start, panels.MAX_ARCS)
    if arcs.size:
        rows.append((0.6, partial(panels.junctions, rows=arcs, label=f"{role}'s reads")))
    return rows


def _allele_panels(sample: str, view: AlleleView) -> list[Panel]:
    at = view.positions
    rows: list[Panel] = [
        (1.2, partial(panels.lrr, positions=at, values=view.log2, label=sample)),
        (1.6, partial(panels.sided_baf, view=view, label=sample)),
    ]
    for role, parent in view.parents.items():
        label = f"{role}: {parent.sample}"
        rows.append((0.7, partial(panels.lrr, positions=at, values=parent.log2, label=label)))
        rows.append((0.8, partial(panels.baf, positions=at, values=parent.baf, label=label)))
    return rows


def _label_positions(axis: Axes, region: Region) -> None:
    length = region.end - region.start
    size, unit = (10**6, "Mb") if length >= 500_000 else (1000, "kb") if length >= 5000 else (1, "bp")
    axis.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True))
    axis.xaxis.set_major_formatter(FuncFormatter(lambda position, _: f"{position / size:,.10g}"))
    axis.set_xlabel(f"position on {region.chrom} ({unit})", fontsize=panels.FONT_SIZE, **panels.PLAIN)
