"""The SAM-style header above Picard's interval lists and GATK's tables."""

import re

from seqcna.formats.text import Table, line_error, split
from seqcna.model import Genome


def sam_header(table: Table) -> tuple[str, Genome | None]:
    """The sample, or an empty name, and the contigs."""
    sample, lengths = "", {}
    for number, line in enumerate(table.preamble, 1):
        record, *cells = split(line, "\t" if "\t" in line else table.delimiter) or [""]
        tags = {cell[:2]: cell[3:] for cell in cells if cell[2:3] == ":"}
        if record == "@RG":
            sample = tags.get("SM") or sample
        elif record.startswith("@SQ"):
            if "SN" not in tags or not re.fullmatch(r"[1-9]\d{0,9}", tags.get("LN", "")):
                raise line_error(table.path, number, "@SQ needs SN: and LN:, between tabs")
            lengths[tags["SN"]] = int(tags["LN"])
    return sample, Genome(lengths) if lengths else None
