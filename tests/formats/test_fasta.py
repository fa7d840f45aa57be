import gzip

import numpy as np
import pysam
import pytest

from seqcna.formats.fasta import base_lookup, gc_percent, read_gc, read_sequences
from seqcna.model import InputError
from seqcna.model.counts import UNKNOWN_GC

RNG = np.random.default_rng(0)
CONTIGS = {
    name: "".join(RNG.choice(list("ACGTacgtNR"), size, p=[0.115] * 8 + [0.04] * 2))
    for name, size in (("chr1", 200_003), ("HLA-A*01:01", 1), ("chr2", 700))
}
TEXT = "".join(
    f">{name} a description\n" + "".join(f"{bases[at : at + 60]}\n" for at in range(0, len(bases), 60))
    for name, bases in CONTIGS.items()
).encode()


def slow_gc(bases, size):
    for start in range(0, len(bases), size):
        part = bases[start : start + size].upper()
        known = sum(map(part.count, "ACGT"))
        yield (
            int(100 * sum(map(part.count, "GC")) / known + 0.5) if 10 * known >= 9 * len(part) else UNKNOWN_GC
        )


def saved(folder, content):
    (folder / "ref.fa").write_bytes(content)
    return folder / "ref.fa"


SAVED = {
    "clean": TEXT,
    "crlf": TEXT.replace(b"\n", b"\r\n"),
    "bom": b"\xef\xbb\xbf" + TEXT,
    "gzip": gzip.compress(TEXT),
    "blank lines": TEXT.replace(b"\n>", b"\n\n>").replace(b"\n", b"\r\n"),
    "trailing blanks": TEXT.replace(b"\n", b" \n"),
    "no last break": TEXT[:-1],
}
BAD = {
    "empty": b"",
    "bed": b"chr1\t0\t100\n",
    "twice": TEXT + TEXT,
    "cut gzip": SAVED["gzip"][:50_000],
    "utf-16": TEXT.decode().encode("utf-16"),
}


@pytest.mark.parametrize("way", SAVED)
def test_agrees_with_the_slow_twin_however_saved(tmp_path, way):
    genome, percent = read_gc(saved(tmp_path, SAVED[way]), 100)
    assert genome.lengths == {name: len(bases) for name, bases in CONTIGS.items()}
    for name, bases in CONTIGS.items():
        assert percent[name].tolist() == list(slow_gc(bases, 100))
    assert [path.name for path in tmp_path.iterdir()] == ["ref.fa"]


@pytest.mark.parametrize("way", BAD)
def test_bad_files_are_refused(tmp_path, way):
    with pytest.raises(InputError, match=r"ref\.fa"):
        read_gc(saved(tmp_path, BAD[way]), 100)


def test_single_bases_need_an_index_that_works(tmp_path):
    path = saved(tmp_path, SAVED["crlf"])
    with base_lookup(path) as base_at:
        assert base_at is None
    pysam.faidx(str(path))
    with base_lookup(path) as base_at:
        assert [base_at("2", 699), base_at("3", 0)] == [CONTIGS["chr2"][699], "N"]
    saved(tmp_path, TEXT)
    with base_lookup(path) as base_at, pytest.raises(InputError, match="does not match its index"):
        base_at("2", 699)
    saved(tmp_path, SAVED["gzip"])
    with base_lookup(path) as base_at:
        assert base_at is None


@pytest.mark.parametrize("read_size", [1, 7, 1000])
@pytest.mark.parametrize("width", [3, 60, 10_000])
def test_pieces_of_any_size_give_the_bases_and_gc_of_the_whole(tmp_path, monkeypatch, read_size, width):
    monkeypatch.setattr("seqcna.formats.fasta.READ_SIZE", read_size)
    rng = np.random.default_rng(width)
    contigs = {
        name: "".join(rng.choice(list("ACGTacgt" * 9 + "N"), size))
        for name, size in (("a", 950), ("b", 1), ("c", 300))
    }
    lines = [
        "\r\n".join([f">{name} A>G", *(text[at : at + width] for at in range(0, len(text), width))])
        for name, text in contigs.items()
    ]
    (path := tmp_path / "ref.fa").write_text("\r\n".join([*lines[:2], ">empty", lines[2]]))
    codes = {name: ["ACGTN".index(letter) for letter in text.upper()] for name, text in contigs.items()}
    assert {name: bases.tolist() for name, bases in read_sequences(path)} == codes
    genome, percent = read_gc(path, 100)
    assert genome.lengths == {name: len(text) for name, text in contigs.items()}
    for name, own in codes.items():
        assert percent[name].tolist() == gc_percent(np.array(own, np.uint8), 100).tolist()
