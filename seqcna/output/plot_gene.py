"""The mark of the gene that a figure was asked for."""

from matplotlib.figure import Figure

from seqcna.model import Region


def mark_gene(figure: Figure, name: str, place: Region, in_bases: bool) -> None:
    """In the title; and, on an axis `in_bases`, by a line at each end. Targets have their names already."""
    for text in figure.texts:
        if text.get_text() == figure.get_suptitle():
            text.set_text(f"{text.get_text()}   {name}: {place.start + 1:,}-{place.end:,}")
    for axis in figure.axes if in_bases else ():
        for end in (place.start, place.end):
            axis.axvline(end, color="0.3", linewidth=0.8, linestyle=":")
