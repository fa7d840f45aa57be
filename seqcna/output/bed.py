"""Calls and callable regions as BED."""

from pathlib import Path

from seqcna.model import Genome, Mask, Segments
from seqcna.output.tables import open_text, percent_encoded

_COLOURS = {"loss": "33,102,172", "gain": "178,24,43"}
_OTHER_COLOUR = "118,42,131"
_MAX_SCORE = 1000


def write_calls_bed(path: Path, calls: Segments, stem: str) -> None:
    """BED9. The track is named after the file's stem, which holds no quote or white space."""
    with open_text(path) as bed:
        bed.write(f'track name="{stem}" description="seqcna calls" itemRgb="On"\n')
        for call in calls:
            score = round(min(call.quality, _MAX_SCORE)) if call.quality > 0 else 0
            span, colour = f"{call.start}\t{call.end}", _COLOURS.get(call.type, _OTHER_COLOUR)
            bed.write(f"{percent_encoded(call.chrom)}\t{span}\t{call.type}\t{score}\t.\t{span}\t{colour}\n")


def write_mask_bed(path: Path, mask: Mask, genome: Genome) -> None:
    with open_text(path) as bed:
        for chrom, length in genome.lengths.items():
            name = percent_encoded(chrom)
            starts, ends = mask.intervals(chrom, length).T.tolist()
            bed.writelines(f"{name}\t{start}\t{end}\n" for start, end in zip(starts, ends, strict=True))
