"""report.html, and a page per sample once they no longer fit in it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from seqcna.model import SampleResult, Segments
from seqcna.output.report.encoding import cell, series, to_json
from seqcna.output.report.measures import MEANINGS, warnings
from seqcna.output.report.overview import Layout, Trace
from seqcna.output.report.page import write_page
from seqcna.output.report.sample import sample_data
from seqcna.version import __version__

REPORT = "report.html"
BUDGET = 9_500_000  # bytes of data in a page, which leaves it under 10 MB
SPARE = 70_000  # bytes of those, for the scripts, a summary and notes
HEAT_BINS = 700
MAX_HEAT_CALLS = 100
Summary = dict[str, object]


class Report:
    """`stage(name)` says where to write a file. Memory holds one page, and about 3 kB per sample."""

    def __init__(self, stage: Callable[[str], Path]) -> None:
        self._stage = stage
        self._layout: Layout | None = None
        self._summaries: list[Summary] = []
        self._held: dict[int, tuple[str, str]] = {}  # by index: the stem and data of samples not yet written
        self._size = 0

    def add(self, result: SampleResult, stem: str) -> None:
        summary: Summary = {
            "sample": result.sample,
            "qc": {name: shown for name, value in result.qc.items() if (shown := cell(value)) is not None},
            "warnings": list(warnings(result)),
        }
        if not result.failure:
            trace = Trace.of(result)
            summary |= {"calls": len(result.calls), **self._heat(trace, result.calls)}
            data = sample_data(result, trace, stem, BUDGET - SPARE)
            self._held[len(self._summaries)] = stem, data
            self._size += len(data)
        self._summaries.append(summary)
        self._size += len(to_json(summary))
        if self._size > BUDGET and len(self._summaries) > 1:
            self._write_held()

    def finish(self, run: Mapping[str, object]) -> None:
        blocks = {f"sample-{index}": data for index, (_, data) in self._held.items()}
        head = _head(self._summaries, layout=self._layout and vars(self._layout), command=run.get("command"))
        write_page(self._stage(REPORT), {"report": head, **blocks})

    def _heat(self, trace: Trace | None, calls: Segments) -> Summary:
        if trace is None:
            return {}
        self._layout = self._layout or Layout.of(trace, HEAT_BINS, room_for_y=True)
        if self._layout is None:
            return {}
        large = sorted(self._layout.large_calls(trace, calls), key=lambda call: call[1] - call[2])
        heat: Summary = {"heat": series(self._layout.log2(trace), -1, 1), "large": large[:MAX_HEAT_CALLS]}
        return heat | {"target_room": trace.target_room} if trace.target_room else heat

    def _write_held(self) -> None:
        for index, (stem, data) in self._held.items():
            name, summary = f"reports/{stem}.html", self._summaries[index]
            write_page(
                self._stage(name), {"report": _head([summary], index=f"../{REPORT}"), "sample-0": data}
            )
            summary["page"] = quote(name)
        self._held.clear()


def _head(summaries: list[Summary], **more: object) -> str:
    return to_json({"version": __version__, "meanings": MEANINGS, "samples": summaries, **more})
