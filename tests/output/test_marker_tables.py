import numpy as np
import pandas as pd

from seqcna.model import Genome, Markers
from seqcna.output.marker_tables import write_marker_table, write_marker_track

MARKERS = Markers(
    Genome({"1": 100, "X": 100}),
    {"1": slice(0, 3), "X": slice(3, 4)},
    np.array([0, 7, 7, 50], np.int32),
    np.array([b"rs1", b"=1+1", b'a"b', "é".encode()]),
    np.ones(4, bool),
)


def test_a_table_keeps_names_as_text(tmp_path):
    columns = {
        "share": np.array([0.123456, np.nan, -1e-9, 2], np.float32),
        "allele": np.array([b"A", b"B", b"", b"AB"]),
    }
    write_marker_table(tmp_path / "a.tsv.gz", MARKERS, columns)
    table = pd.read_csv(tmp_path / "a.tsv.gz", sep="\t", dtype=str, keep_default_na=False)
    assert table.to_numpy().tolist() == [
        ["rs1", "1", "1", "0.1235", "A"],
        ["'=1+1", "1", "8", "", "B"],
        ['a"b', "1", "8", "0", ""],
        ["é", "X", "51", "2", "AB"],
    ]


def test_a_track_has_one_value_per_base(tmp_path):
    write_marker_track(tmp_path / "a.bedgraph", MARKERS, np.array([np.nan, 0.25, 0.5, np.nan]))
    assert (tmp_path / "a.bedgraph").read_text() == "1\t7\t8\t0.25\n"
