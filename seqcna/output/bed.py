"""Calls, callable regions and the targets that are not callable, as BED."""

from collections.abc import Sequence
from pathlib import Path

from seqcna.model import Genome, Mask, Segments
from seqcna.model.targets import SkippedTarget
from seqcna.output.tables import all_percent_encoded, open_text, percent_encoded

SKIPPED_SUFFIX = ".not_callable.bed"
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
            # One format for all lines takes half the time of one for each.
            line = percent_encoded(chrom).replace("%", "%%") + "\t%d\t%d\n"
            edges = mask.intervals(chrom, length).ravel()
            bed.write(line * (edges.size // 2) % tuple(edges.tolist()))


def write_skipped_bed(path: Path, skipped: Sequence[SkippedTarget]) -> None:
    """Contig, start, end, name and reason. A missing name is a dot."""
    with open_text(path) as bed:
        if skipped:
            first, starts, ends, *last = zip(*skipped, strict=True)
            contigs, names, reasons = map(all_percent_encoded, (first, *last))
            rows = zip(contigs, starts, ends, names, reasons, strict=True)
            bed.writelines(
                f"{chrom}\t{start}\t{end}\t{name or '.'}\t{why}\n" for chrom, start, end, name, why in rows
            )
