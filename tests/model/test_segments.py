from dataclasses import replace

import pytest

from seqcna.model.segments import COLUMNS, Segment, Segments


def loss(chrom, start, end):
    return Segment("s", chrom, start, end, "loss")


def test_overlap():
    others = [loss("1", 5, 20), loss("1", 12, 20), loss("2", 0, 10)]
    assert [loss("1", 0, 10).overlap(other) for other in others] == [5, 0, 0]


def test_sorting_follows_the_contigs_and_puts_outer_events_first():
    rows = [loss("2", 7, 9), loss("10", 0, 50), loss("10", 0, 5), loss("10", 3, 4)]
    assert list((Segments(rows[:1:-1]) + Segments(rows[1::-1])).sorted(["2", "10"])) == rows


def test_frames_have_every_column_even_when_empty():
    assert tuple(Segments().to_frame().columns) == COLUMNS
    assert Segments([loss("1", 2, 3)]).to_frame()["end"].tolist() == [3]


@pytest.mark.parametrize("fields", [(5, 5, "loss"), (-1, 5, "loss"), (0, 5, "deletion")])
def test_impossible_segments(fields):
    with pytest.raises(ValueError):
        Segment("s", "1", *fields)


def test_a_share_of_cells_that_leaves_its_interval_loses_it():
    mosaic = Segment("a", "1", 0, 9, "loss", 1.3, 0.7, cell_fraction_low=0.6, cell_fraction_high=0.8)
    assert replace(mosaic, cell_fraction=0.75).cell_fraction_high == 0.8
    assert replace(mosaic, copy_number=1.0, cell_fraction=1.0).in_all_cells
