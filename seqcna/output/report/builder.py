"""report.html, and a page per sample if they do not all fit in it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from seqcna.model import SampleResult
from seqcna.output.report.calls import FILTERS
from seqcna.output.report.encoding import cell, series, to_json
from seqcna.output.report.landmarks import region_data
from seqcna.output.report.measures import MEANINGS, USUAL, kind_of, warnings
from seqcna.output.report.overview import Layout, Trace
from seqcna.output.report.page import write_page
from seqcna.output.report.sample import FREQUENCY_SIZE, sample_data
from seqcna.version import __version__

REPORT = "report.html"
BUDGET = 9_800_000  # bytes in a page, which leaves it under 10 MB
SPARE = 130_000  # bytes of those, for the scripts and a summary
HEAT_BINS = 700
MAX_HEAT_CALLS = 100
Summary = dict[str, object]


class _Held(NamedTuple):
    stem: str
    path: Path
    listed: list[int]
    parents: Mapping[str, str]


class Report:
    """`stage(name)` says where to write a file.

    The samples' data wait in `scratch`, since the calls' frequencies are known only at the end.
    """

    def __init__(self, stage: Callable[[str], Path], scratch: Path) -> None:
        self._stage, self._scratch = stage, scratch
        self._layout: Layout | None = None
        self._summaries: dict[str, Summary] = {}
        self._held: dict[str, _Held] = {}
        self._size = SPARE

    def add(self, result: SampleResult, stem: str) -> None:
        summary: Summary = {
            "sample": result.sample,
            "qc": {name: shown for name, value in result.qc.items() if (shown := cell(value)) is not None},
            "kind": kind_of(result),
            "warnings": list(warnings(result)),
        }
        if not result.failure:
            trace = Trace.of(result)
            summary |= {"calls": len(result.calls), **self._heat(trace, result)}
            if result.regions:
                summary["regions"] = region_data(result.regions, result.genome)
            text, listed = sample_data(result, trace, stem, BUDGET - SPARE)
            path, parents = self._scratch / str(len(self._held)), result.evidence and result.evidence.parents
            self._held[result.sample] = _Held(stem, path, listed, parents or {})
            self._size += path.write_text(text, "ascii") + FREQUENCY_SIZE * len(listed)
        self._summaries[result.sample] = summary
        self._size += len(to_json(summary))

    def finish(self, run: Mapping[str, object], results: Mapping[str, SampleResult]) -> None:
        """`results` have the calls that were added, in that order, with their frequencies."""
        blocks: dict[str, str] = {}
        is_split = self._size > BUDGET and len(self._summaries) > 1
        for index, (sample, summary) in enumerate(self._summaries.items()):
            if sample not in self._held:
                continue
            parents = self._held[sample].parents.items()
            summary["relatives"] = {role: name for role, name in parents if name in self._held}
            if is_split:
                name = f"reports/{self._held[sample].stem}.html"
                head = _head([summary], run, index=f"../{REPORT}")
                write_page(self._stage(name), {"report": head, **self._blocks(0, results[sample])})
                summary["page"] = quote(name)
            else:
                blocks |= self._blocks(index, results[sample])
        head = _head(list(self._summaries.values()), run, layout=self._layout and vars(self._layout))
        write_page(self._stage(REPORT), {"report": head, **blocks})

    def _blocks(self, index: int, result: SampleResult) -> dict[str, str]:
        _, path, listed, _ = self._held[result.sample]
        frequencies = [(cell(result.calls[each].frequency), result.calls[each].people) for each in listed]
        blocks = {f"sample-{index}": path.read_text("ascii"), f"frequencies-{index}": to_json(frequencies)}
        path.unlink()
        return blocks

    def _heat(self, trace: Trace | None, result: SampleResult) -> Summary:
        if trace is None:
            return {}
        self._layout = self._layout or Layout.of(trace, HEAT_BINS, room_for_y=result.regions is None)
        if self._layout is None:
            return {}
        large = sorted(self._layout.large_calls(trace, result.calls), key=lambda call: call[1] - call[2])
        heat: Summary = {"heat": series(self._layout.log2(trace), -1, 1), "large": large[:MAX_HEAT_CALLS]}
        return heat | {"target_room": trace.target_room} if trace.target_room else heat


def _head(summaries: list[Summary], run: Mapping[str, object], **more: object) -> str:
    words = {"meanings": MEANINGS, "usual": USUAL, "filters": FILTERS}
    made = {"version": __version__, "command": run.get("command")}
    return to_json({**made, **words, "samples": summaries, **more})
