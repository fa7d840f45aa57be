"""The cohort's report.html: a heat map and a QC table that link to the pages in the jobs' folders."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from seqcna.model import SampleResult, canonical
from seqcna.output.report.builder import HEAT_BINS, REPORT
from seqcna.output.report.encoding import group_means, series, series_values, to_json
from seqcna.output.report.measures import warnings
from seqcna.output.report.overview import Layout
from seqcna.output.report.page import write_page

MAX_HEAT_CELLS = 1_500_000  # so that a large cohort's map is coarser, and still quick to draw
_HEAD = re.compile(rb'<script type="application/json" id="report">([^<]*)</script>')


def write_index(
    path: Path, out: Path, folders: Mapping[str, Sequence[str]], failures: Mapping[str, str]
) -> None:
    """`folders` gives the samples of each. One whose page has been removed is left out."""
    head: dict[str, Any] = {"meanings": {}, "usual": {}}
    found: list[tuple[dict[str, Any], Layout | None]] = []
    for folder, samples in folders.items():
        page = out / folder / REPORT
        if not (match := page.is_file() and _HEAD.search(page.read_bytes())):
            continue
        head, listed = json.loads(match[1]), set(samples)
        own = head["layout"] and Layout(head["layout"]["step"], tuple(map(tuple, head["layout"]["contigs"])))
        for summary in head["samples"]:
            if summary["sample"] in listed:
                summary["page"] = f"{folder}/{summary.get('page', REPORT)}"
                found.append((summary, own))
    layout = _spanning((own for _, own in found if own), min(HEAT_BINS, MAX_HEAT_CELLS // (len(found) + 1)))
    summaries = [_moved(summary, own, layout) if own and layout else summary for summary, own in found]
    for sample, reason in failures.items():
        said = list(warnings(SampleResult(sample, failure=reason)))
        summaries.append({"sample": sample, "qc": {}, "warnings": said})
    head |= {"samples": summaries, "layout": layout and vars(layout), "command": "workflow"}
    write_page(path, {"report": to_json(head)})


def _spanning(layouts: Iterable[Layout], bins: int) -> Layout | None:
    """About `bins` bins over all that the layouts cover, and no finer than any of them."""
    spans: dict[str, tuple[str, int, int]] = {}
    step = 0
    for layout in dict.fromkeys(layouts):
        step = max(step, layout.step)
        for name, start, size in layout.contigs:
            end = start + size * layout.step
            name, first, last = spans.get(canonical(name), (name, start, end))
            spans[canonical(name)] = name, min(first, start), max(last, end)
    if not spans:
        return None
    step = max(step, sum(end - start for _, start, end in spans.values()) // bins)
    return Layout(
        step, tuple((name, start, -(-(end - start) // step)) for name, start, end in spans.values())
    )


def _moved(summary: dict[str, Any], old: Layout, new: Layout) -> dict[str, Any]:
    """With its row of the heat map in the bins of `new`."""
    if "heat" not in summary:
        return summary
    origins, size = {}, 0  # where each contig's base 0 would lie
    for name, start, bins in new.contigs:
        origins[canonical(name)] = size - start / new.step
        size += bins
    scale = old.step / new.step
    lefts = np.concatenate(
        [
            origins[canonical(name)] + start / new.step + np.arange(bins) * scale
            for name, start, bins in old.contigs
        ]
    )
    low, high, packed = summary["heat"]
    large = []
    for kind, start, end in summary["large"]:
        inside = min(int((start + end) / 2), lefts.size - 1)  # an end may lie on the border of two contigs
        large.append((kind, *(round(lefts[inside] + (each - inside) * scale, 1) for each in (start, end))))
    means = group_means(series_values(low, high, packed), (lefts + scale / 2).astype(int), size)
    return {**summary, "heat": series(means, low, high), "large": large}
