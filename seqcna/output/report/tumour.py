"""A tumour's part of its page. assets/tumour.js draws it."""

from seqcna.model.tumour import AlleleCopies, Tumour
from seqcna.output import tumour_drawing as marks
from seqcna.output.report.encoding import series
from seqcna.output.report.overview import Placer


def tumour_data(tumour: Tumour, span: Placer | None) -> dict[str, object]:
    landscape = tumour.landscape
    return {
        "doubled": bool(tumour.doubled),
        "is_close_call": bool(tumour.is_close_call),
        "fits": marks.fit_table(tumour),
        "profile": span and _profile(tumour, span),
        "landscape": {
            "purity_edges": marks.cell_edges(landscape.purities).round(4).tolist(),
            "ploidy_edges": marks.cell_edges(landscape.ploidies).round(4).tolist(),
            "ploidy_range": marks.ploidy_range(tumour),
            "shades": series(marks.shades(landscape).ravel(), 0, 1),
            "odds": marks.SHADED_ODDS,
            "colour": marks.LANDSCAPE_COLOUR,
        },
    }


def _profile(tumour: Tumour, span: Placer) -> dict[str, object]:
    def place(row: AlleleCopies) -> marks.Span | None:
        """In whole bins, so that any number of short rows make a bounded number of bars."""
        ends = span(row.chrom, row.start, row.end)
        return ends and (round(ends[0]), round(ends[1]))

    return {
        **marks.CopyProfile.of(tumour.copies, place)._asdict(),
        "colours": {**marks.COPY_COLOURS, "step": marks.STEP_COLOUR, "share": marks.SHARE_COLOUR},
        "offsets": marks.OFFSETS,
    }
