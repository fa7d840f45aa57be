"""The QC table as MultiQC custom content."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from seqcna.output.tables import open_text


def write_multiqc(path: Path, rows: Mapping[str, Mapping[str, object]]) -> None:
    """`rows` maps each sample to its measures. MultiQC finds the file if its name ends in `_mqc.json`."""
    content = {
        "id": "seqcna",  # the same in every run, so that MultiQC joins them in one table
        "section_name": "seqcna",
        "description": "Quality measures and the number of copy-number calls of each sample.",
        "plot_type": "table",
        "pconfig": {"id": "seqcna_table", "title": "seqcna: sample quality"},
        "data": {sample: _measures(row) for sample, row in rows.items()},
    }
    with open_text(path) as file:
        file.write(json.dumps(content, indent=1, allow_nan=False) + "\n")


def _measures(row: Mapping[str, object]) -> dict[str, object]:
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in row.items()}
    return {
        key: value
        for key, value in plain.items()
        if key != "sample"
        and value not in (None, "")
        and (not isinstance(value, float) or math.isfinite(value))
    }
