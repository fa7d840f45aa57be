"""The QC table as MultiQC custom content."""

import html
import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from seqcna.output.report.measures import MEANINGS
from seqcna.output.tables import number, open_text

_OWN_MEANINGS = {
    "sample_id": "The name in seqcna's results. MultiQC shortens row names, unless given --fullnames.",
    "status": "ok, or failed if the sample has no results.",
    "message": "Why the sample failed.",
    "calls": "Rows in calls.tsv.",
}
_FORMAT = "{:,.10g}"  # MultiQC's default of one decimal would show most measures as 0.0 or 0.1


def write_multiqc(path: Path, rows: Mapping[str, Mapping[str, object]]) -> None:
    """`rows` maps each sample to its measures. MultiQC finds the file if its name ends in `_mqc.json`."""
    # MultiQC joins the files of one id in one table, under the last one's headers; so no run leaves any out.
    headers = {
        name: {"description": html.escape(meaning), "format": _FORMAT}
        for name, meaning in (_OWN_MEANINGS | MEANINGS).items()
    }
    content = {
        "id": "seqcna",
        "section_name": "seqcna",
        "description": "Quality measures and the number of copy-number calls of each sample.",
        "plot_type": "table",
        "pconfig": {"id": "seqcna_table", "title": "seqcna: sample quality", "only_defined_headers": False},
        "headers": headers,
        "data": {_row_name(sample): _measures({**row, "sample_id": sample}) for sample, row in rows.items()},
    }
    with open_text(path) as file:
        file.write(json.dumps(content, indent=1, allow_nan=False) + "\n")


def _row_name(sample: str) -> str:
    """MultiQC keeps only what follows a slash, which would join `a/tumour` and `b/tumour` in one row."""
    return html.escape(sample, quote=False).replace("/", "&#47;")


def _measures(row: Mapping[str, object]) -> dict[str, object]:
    shown = {key: _shown(value) for key, value in row.items() if key != "sample"}
    return {key: value for key, value in shown.items() if value not in (None, "")}


def _shown(value: object) -> object:
    """Numbers as in qc.tsv. Text is escaped, because MultiQC puts it into its page as HTML."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(number(value)) if math.isfinite(value) else None
    return html.escape(value, quote=False) if isinstance(value, str) else value
