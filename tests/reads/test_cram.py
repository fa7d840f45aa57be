import gzip
import socket
from pathlib import Path

import pysam
import pytest

from seqcna.model import InputError
from seqcna.reads.cram import read_records
from seqcna.reads.records import POSITION, int32
from seqcna.reads.sources import open_source
from tests.reads.alignments import LENGTHS, count, even_reads, occupied, read, write


def write_fasta(path, lengths):
    path.write_text("".join(f">{name}\n{'A' * length}\n" for name, length in lengths.items()))
    return path


def write_cram(folder, reads, version="3.0"):
    """A CRAM of several containers, whose reference is gone."""
    fasta = write_fasta(folder / "gone.fa", LENGTHS)
    options = [f"reference={fasta}", "seqs_per_slice=500", f"version={version}"]
    cram = write(folder / "a.cram", reads, options=options)
    fasta.unlink()
    Path(f"{fasta}.fai").unlink()
    return cram


def container_offsets(cram):
    pysam.index(str(cram))
    with gzip.open(f"{cram}.crai") as index:
        return [int(line.split()[3]) for line in index]


@pytest.mark.parametrize("version", ["2.1", "3.0", "3.1"])
def test_same_counts_as_the_bam_without_the_reference(tmp_path, version):
    reads = [
        *even_reads(),
        read(100, "5S20M300D25M", 99, 2, mate=(2, 700), template=650, name="pair"),
        read(700, "50M", 147, 2, mate=(2, 100), template=-650, name="pair"),
        read(800, "1M1I" * 3000 + "1I1P" * 33_000 + "5M", contig=2),
    ]
    from_bam, from_cram = (
        count(write(tmp_path / "a.bam", reads)),
        count(write_cram(tmp_path, reads, version), 2),
    )
    assert occupied(from_cram) == occupied(from_bam)
    assert from_cram.library == from_bam.library


def test_a_cut_between_containers_is_refused(tmp_path):
    cram = write_cram(tmp_path, even_reads())
    cram.write_bytes(cram.read_bytes()[: container_offsets(cram)[3]])
    Path(f"{cram}.crai").unlink()
    with pytest.raises(InputError, match="end-of-file marker"):
        open_source(cram)


def test_a_lost_container_is_found_through_the_index(tmp_path):
    cram = write_cram(tmp_path, even_reads())
    whole, offsets = cram.read_bytes(), container_offsets(cram)
    assert count(cram).library.reads == 3000
    cram.write_bytes(whole[: offsets[2]] + whole[offsets[3] :])
    with pytest.raises(InputError, match="shorter than its index"):
        open_source(cram)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("byte", [6, 30])  # in the container's header, and in its first block
def test_a_damaged_container_is_refused(tmp_path, threads, byte):
    cram = write_cram(tmp_path, even_reads())
    damaged = bytearray(cram.read_bytes())
    damaged[container_offsets(cram)[3] + byte] ^= 1
    cram.write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        count(cram, threads)


def test_the_reference_is_compared_by_length(tmp_path):
    cram = write_cram(tmp_path, even_reads(10))
    assert open_source(cram, write_fasta(tmp_path / "same.fa", {"1": 30_050})).is_alignment
    assert not (tmp_path / "same.fa.fai").exists()
    with pytest.raises(InputError, match=r"30050 bases long.* 30000"):
        open_source(cram, write_fasta(tmp_path / "other.fa", {"chr1": 30_000}))


def test_no_reference_server_is_asked(tmp_path, monkeypatch):
    cram = write_cram(tmp_path, even_reads(10))
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("REF_PATH", f"{address}/%s")
        header = tmp_path / "header.sam"
        lines = (
            f"@SQ\tSN:{name}\tLN:{size}\tM5:{'0' * 32}\tUR:{address}/a.fa\n" for name, size in LENGTHS.items()
        )
        header.write_text("".join(lines))
        pysam.reheader("-i", "-P", str(header), str(cram))
        assert count(cram).library.reads == 10
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def positions_in(cram, regions):
    batches = read_records(cram, 1, regions=regions)
    return [int32(data, at + POSITION) for data, offsets in batches for at in offsets]


@pytest.mark.parametrize("index", ["none", "right", "of other reads", "without a line"])
def test_regions_give_their_containers_once_and_in_order(tmp_path, index):
    if index == "of other reads":
        container_offsets(write_cram(tmp_path, even_reads(6000)[:2900]))
    cram = write_cram(tmp_path, even_reads())
    if index in ("right", "without a line"):
        container_offsets(cram)
    if index == "without a line":
        lines = gzip.decompress(Path(f"{cram}.crai").read_bytes()).splitlines(keepends=True)
        Path(f"{cram}.crai").write_bytes(gzip.compress(b"".join(lines[:4] + lines[5:])))
    regions = [(0, 21_000, 21_100), (0, 6000, 7000), (0, 6500, 10_000), (2, 0, 8000)]
    assert positions_in(cram, regions) == [*range(5000, 10_000, 10), *range(20_000, 25_000, 10)]
    assert positions_in(cram, []) == []


def test_an_index_spares_the_containers_outside_the_regions(tmp_path):
    cram = write_cram(tmp_path, even_reads())
    damaged = bytearray(cram.read_bytes())
    damaged[container_offsets(cram)[3] + 6] ^= 1
    cram.write_bytes(damaged)
    assert len(positions_in(cram, [(0, 6000, 7000)])) == 500
    with pytest.raises(InputError, match="fails its checksum"):
        positions_in(cram, [(0, 16_000, 17_000)])
