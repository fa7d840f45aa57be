"""The template, styles, scripts and data joined into one file."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from seqcna.model import evidence, segments
from seqcna.output import drawing, target_axis
from seqcna.output.report import signal
from seqcna.output.report.encoding import to_json

# Constants that the scripts get from their owners, so that the page and the figures agree.
_SHARED = {
    name: getattr(owner, name)
    for owner, names in (
        (evidence, ["LOWEST_LOG2"]),
        (segments, ["DOSAGE_ORDER"]),
        (drawing, ["TYPE_COLOURS", "ALL_JUNCTIONS"]),
        (target_axis, ["FLANK_TARGETS", "ERROR_BAR", "MAX_NAMES", "LEAST_TOP", "GAP_ROOM"]),
        (signal, ["FLANK_VALUES", "MARKER_REACH"]),
    )
    for name in names
}
# One script is made of them, in this order. The last starts the page.
_SCRIPTS = (
    *("common", "encoding", "plot", "table", "address", "places", "query", "signal", "calls", "wording"),
    *("frame", "depth", "alleles", "targets", "skipped", "lanes", "evidence", "export", "filters", "verdict"),
    *("overview", "heat", "tumour", "sample", "cohort", "page"),
)


def write_page(path: Path, blocks: Mapping[str, str]) -> None:
    """`blocks` maps element IDs to the results of `to_json`."""
    style, script = _asset("page.css"), _script()
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'"
    )
    data = "\n".join(
        f'<script type="application/json" id="{name}">{text}</script>' for name, text in blocks.items()
    )
    page = Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, data=data)
    path.write_bytes(page.encode())


@cache
def _script() -> str:
    constants = (f"const {name} = {to_json(value)};" for name, value in _SHARED.items())
    return "\n".join(['"use strict";', *constants, *(_asset(f"{name}.js") for name in _SCRIPTS)])


@cache
def _asset(name: str) -> str:
    return (files("seqcna.output.report") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
