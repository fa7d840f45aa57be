"""The kernels against htslib, record by record."""

import struct
import zlib
from contextlib import nullcontext, suppress

import numpy as np
import pysam
import pytest

from seqcna.model import InputError
from seqcna.reads import records
from seqcna.reads.cram import codecs, columns, htslib, rans, read_header, read_records
from seqcna.reads.cram.containers import CramFile
from seqcna.reads.cram.fields import UndecodableError
from seqcna.reads.cram.reference import decoding_reference
from seqcna.reads.cram.series import block_table, read_slices
from seqcna.reads.cram.slices import decode_slice
from seqcna.reads.cram.warming import use_rare_kernels
from tests.reads.alignments import count, occupied, read, write
from tests.reads.test_pileup import fast, make_sites

LENGTHS = {"chr1": 40_000, "tiny": 400, "small": 500, "chr2": 9_000}
SITES = make_sites({"chr1": list(range(5, 40_000, 37))})
WRITERS = [
    "version=2.1",
    "version=3.0",
    "version=3.1",
    "version=3.0 use_bzip2=1 use_lzma=1 use_rans=0 level=9",
    "version=3.1 level=9 slices_per_container=3 seqs_per_slice=300",
    "version=3.1 level=1 multi_seq_per_slice=1",
    "version=3.0 embed_ref=1",
    "version=3.1 embed_ref=2",
    "version=3.1 no_ref=1",
    "version=3.0 unsorted",
]


def random_read(random, genome, contig, position, flag, name):
    """Mostly plain, and else with any operations, odd bases, no bases or an SA tag."""
    operations = [(int(random.choice([50, 50, 50, 31])), "M")]
    while random.random() < 0.15:
        operations += [(int(random.choice([1, 2, 250])), random.choice(list("IDNP"))), (20, "M")]
    for side in (0, len(operations) + 1):
        if random.random() < 0.1:
            operations.insert(side, (int(random.integers(1, 30)), random.choice(list("SH"))))
    letters, at = [], position
    for length, operation in operations:
        if operation in "MIS":
            letters += genome[contig][at : at + length].ljust(length, "A")
        at += length * (operation in "MDN")
    for place in random.integers(len(letters), size=random.poisson(0.7)):
        letters[place] = random.choice(list("ACGTACGTNR"))
    cigar = None if flag & 4 else "".join(f"{length}{operation}" for length, operation in operations)
    tags = [("NM", 1), ("XZ", "SAZ")][: random.integers(3)]
    tags += [("SA", f"chr1,{position + 900},+,30S20M,60,0;")] * (random.random() < 0.05)
    quality = 0 if flag & 4 else int(random.choice([0, 37, 60, 60, 60]))
    record = read(position, cigar, flag, contig, quality, name=name, tags=tags)
    record.query_sequence = "".join(letters) if random.random() < 0.98 else None
    if record.query_sequence and random.random() < 0.98:
        record.query_qualities = random.choice(
            [2, 11, 25, 37], len(letters), p=[0.02, 0.08, 0.1, 0.8]
        ).tolist()
    return record


def random_fragment(random, genome, number):
    """Pairs that start or end together, lie apart, are unmapped or give odd lengths; and single reads."""
    name = f"A{number % 3}:x_{number // 7:05}:{random.integers(3000)}:{number}"
    contig = int(random.choice(4, p=[0.8, 0.01, 0.01, 0.18]))
    position = int(random.integers(len(genome[contig]) - 10))
    if random.random() < 0.1:
        return [random_read(random, genome, contig, position, int(random.choice([0, 16, 256, 1024])), name)]
    flags = [int(each) for each in random.permutation([65, 129])]
    flags = [
        flag | 16 * (random.random() < share) | 4 * (random.random() < 0.03)
        for flag, share in zip(flags, (0.1, 0.9), strict=True)
    ]
    other = min(position + int(random.choice([0, 19, 200, 230, 260, 3000])), len(genome[contig]) - 1)
    places = [(contig, position), (contig, other) if random.random() < 0.97 else (3, 77)]
    pair = [
        random_read(random, genome, *place, flag, name) for place, flag in zip(places, flags, strict=True)
    ]
    length = max(each.reference_end or 0 for each in pair) - position + (random.random() < 0.05)
    length *= int(random.choice([1, -1]) if other == position else 1)
    for own, mate, sign in ((*pair, 1), (*pair[::-1], -1)):
        own.next_reference_id, own.next_reference_start = mate.reference_id, mate.reference_start
        own.mate_is_reverse, own.mate_is_unmapped = mate.is_reverse, mate.is_unmapped
        is_together = own.reference_id == mate.reference_id and not (own.flag | mate.flag) & 4
        own.template_length = sign * length * is_together
    return pair


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    random = np.random.default_rng(0)
    genome = [
        "".join(random.choice(list("ACGTN"), size, p=[0.45, 0.45, 0.05, 0.04, 0.01]))
        for size in LENGTHS.values()
    ]
    fasta = tmp_path_factory.mktemp("reference") / "a.fa"
    fasta.write_text(
        "".join(
            f">{name}\n{text[:99].lower()}{text[99:]}\n" for name, text in zip(LENGTHS, genome, strict=True)
        )
    )
    reads = [each for number in range(2500) for each in random_fragment(random, genome, number)]
    return fasta, [*reads, random_read(random, genome, -1, -1, 4, "unplaced")]


def written(folder, sample, writer):
    (fasta, reads), options = sample, writer.split()
    if "unsorted" in options:
        options.remove("unsorted")
    else:
        reads = sorted(reads, key=lambda each: (each.reference_id % 99, each.reference_start))
    options = [f"reference={fasta}", "seqs_per_slice=2000", *options]
    return write(folder / "a.cram", reads, LENGTHS, options=options)


def fields_of(batches, has_bases, has_names=True):
    """Each record without its bin and its tags other than SA."""
    found = []
    for data, offsets in batches:
        for at in offsets.tolist():
            _, *fixed, size, quality, _bin, operations, flag, bases = struct.unpack_from(
                "<IiiBBHHHI", data, at
            )
            name_end = at + records.NAME + size
            sequence = name_end + 4 * operations
            first, last = records.cigar_range(data, at)
            start, stop = records.tag_range(data, at, records.SA_TAG)
            row = [*fixed, quality, flag, struct.unpack_from("<3i", data, at + records.MATE_CONTIG)]
            row += [bytes(data[first:last]), bytes(data[start:stop])]
            if has_bases:
                qualities = sequence + (bases + 1) // 2
                row += [
                    bytes(data[sequence:qualities]).hex()[:bases],
                    bytes(data[qualities : qualities + bases]),
                ]
                row += [bytes(data[at + records.NAME : name_end])] * has_names
            found.append(row)
    return found


def by_htslib(cram, reference):
    with pysam.AlignmentFile(cram, format_options=["required_fields=2"]) as file:
        expected = sum(1 for _ in file.fetch(until_eof=True))
    batches = htslib.decode([cram.read_bytes()], expected, 1, reference and reference.path)
    return fields_of(batches, bool(reference))


def reference_of(cram, fasta):
    return decoding_reference(cram, read_header(cram).genome, fasta, SITES)


@pytest.mark.parametrize("has_bases", [False, True])
@pytest.mark.parametrize("writer", WRITERS)
def test_the_kernels_alone_give_htslibs_records(tmp_path, monkeypatch, sample, writer, has_bases):
    if "embed_ref=2" in writer:  # there htslib does not read back what it wrote past a contig's end
        sizes = [*LENGTHS.values(), 0]
        sample = (
            sample[0],
            [each for each in sample[1] if (each.reference_end or 0) <= sizes[each.reference_id]],
        )
    cram = written(tmp_path, sample, writer)
    with reference_of(cram, sample[0]) if has_bases else nullcontext() as reference:
        expected = by_htslib(cram, reference)
        monkeypatch.delattr(htslib, "decode")
        found = fields_of(read_records(cram, 2, reference), has_bases)
    assert len(found) == len(sample[1])
    for own, right in zip(found, expected, strict=True):
        assert own == right


@pytest.mark.parametrize("version", ["3.0", "3.1"])
def test_long_reads_give_htslibs_records(tmp_path, monkeypatch, sample, version):
    cigars = ["9S" + "40M1I30M2D" * 300 + "5M", "1M1I" * 3000 + "1I1P" * 33_000 + "5M"]
    reads = [read(number, cigar, tags=[("SA", "chr1,9,+,5M,60,0;")]) for number, cigar in enumerate(cigars)]
    cram = written(tmp_path, (sample[0], reads), f"version={version}")
    with reference_of(cram, sample[0]) as reference:
        expected = by_htslib(cram, None), by_htslib(cram, reference)
        monkeypatch.delattr(htslib, "decode")
        assert fields_of(read_records(cram, 1), False) == expected[0]
        assert fields_of(read_records(cram, 1, reference), True) == expected[1]


@pytest.mark.parametrize("name", ["v3.0.cram", "v3.1.cram"])
def test_real_files_give_htslibs_records(data, name):
    cram = data / "formats" / name
    assert fields_of(read_records(cram, 1), False) == by_htslib(cram, None)
    with reference_of(cram, None) as reference:
        assert fields_of(read_records(cram, 1, reference), True) == by_htslib(cram, reference)


@pytest.mark.parametrize(
    "writer",
    [
        "version=3.1",
        "version=3.0 lossy_names=1",
        "version=3.0 embed_ref=2",
        "version=3.1 use_arith=1 use_fqz=1 level=9 seqs_per_slice=400",
    ],
)
def test_same_counts_junctions_and_alleles_as_the_bam(tmp_path, sample, writer):
    cram = written(tmp_path, sample, writer)
    bam = write(tmp_path / "a.bam", sample[1], LENGTHS)
    from_cram, from_bam = count(cram, 2), count(bam)
    assert occupied(from_cram) == occupied(from_bam)
    assert from_cram.library == from_bam.library
    assert len(from_bam.junctions["chr1"]) > 100
    assert from_cram.junctions["chr1"].tolist() == from_bam.junctions["chr1"].tolist()
    assert fast(cram, SITES, reference=sample[0]) == fast(bam, SITES)


def test_htslib_reads_what_the_kernels_refuse_in_its_place(tmp_path, monkeypatch, sample):
    cram = written(tmp_path, sample, "version=3.0 seqs_per_slice=200")

    def choosy(part, *others):
        if part.first_record in (400, 1000):
            raise UndecodableError("not this one")
        return decode_slice(part, *others)

    expected, handed, decode = by_htslib(cram, None), [], htslib.decode
    monkeypatch.setattr("seqcna.reads.cram.decoder.decode_slice", choosy)
    monkeypatch.setattr(htslib, "decode", lambda *given: handed.append(given[1]) or decode(*given))
    assert fields_of(read_records(cram, 2), False) == expected
    assert handed == [200, 1600]


@pytest.mark.parametrize("writer", ["embed_ref=1", "no_ref=1", "version=3.1 embed_ref=1 use_arith=1 level=9"])
def test_a_cram_that_holds_its_bases_needs_no_reference(tmp_path, sample, writer):
    cram = written(tmp_path, sample, writer)
    assert fast(cram, SITES) == fast(write(tmp_path / "a.bam", sample[1], LENGTHS), SITES)


def first_body(cram):
    with cram.open("rb") as opened:
        file = CramFile(cram, opened)
        container = file.containers()[0]
        body = np.array(file.body(container))
    return container, body, block_table(body, 4)[0]


@pytest.mark.parametrize("writer", ["version=3.0", "version=3.1 use_arith=1 level=9"])
@pytest.mark.parametrize(("block", "reason"), [(12, "fails its checksum"), (15, "checksum.*htslib: .*CRC32")])
def test_damage_is_refused_in_used_and_unused_blocks(tmp_path, sample, writer, block, reason):
    """htslib numbers the block of qualities 12, and that of flags 15."""
    cram = written(tmp_path, sample, writer)
    (container, _, table), damaged = first_body(cram), bytearray(cram.read_bytes())
    damaged[container.body + table[table[:, columns.CONTENT_ID] == block][0, columns.DATA] + 20] ^= 1
    cram.write_bytes(damaged)
    with pytest.raises(InputError, match=reason):
        count(cram)


@pytest.mark.parametrize("writer", ["version=3.0 level=0", "version=3.0", "version=3.1 level=9"])
def test_damage_under_a_right_checksum_gives_sound_records_or_none(tmp_path, sample, writer):
    cram = written(tmp_path, sample, f"{writer} seqs_per_slice=600")
    (_, body, table), random, refused = first_body(cram), np.random.default_rng(0), 0
    ends = table[:, columns.DATA] + table[:, columns.COMPRESSED_SIZE]
    starts = np.append(0, ends[:-1] + 4)
    with reference_of(cram, sample[0]) as reference:
        for block in random.integers(len(table), size=600):
            damaged, start, end = body.copy(), starts[block], ends[block]
            if (size := table[block, columns.COMPRESSED_SIZE]) == 0:
                continue
            damaged[end - size + random.integers(min(size, random.choice([30, size])))] = random.integers(256)
            damaged[end : end + 4] = list(zlib.crc32(damaged[start:end]).to_bytes(4, "little"))
            refused += 1
            with suppress(UndecodableError):
                data, offsets = decode_slice(read_slices(damaged.data, True)[0], len(LENGTHS), reference)
                assert records.find_records(data, len(LENGTHS), offsets.copy()) == (offsets.size, data.size)
                refused -= 1
    assert refused > 100


def test_stripes_and_packed_bits_follow_the_specification():
    stored, packed = b"\x30abc", b"\xb0\x02xy\x01\x02"  # no size, and not compressed
    striped = bytes([8, 5, 2, len(stored), len(packed)]) + stored + packed
    assert codecs.decompress(5, memoryview(striped), 5).tobytes() == b"axbyc"


def test_arrays_may_follow_their_sizes_in_one_block():
    block = np.frombuffer(bytearray(b"\x02ab\x00\x80\x81" + b"c" * 129), np.uint8)
    starts, sizes = np.empty((2, 3), np.int32)
    assert columns.split_after_sizes(block, starts, sizes)
    assert (starts.tolist(), sizes.tolist()) == ([1, 4, 6], [2, 0, 129])
    assert not columns.split_after_sizes(block[:-1], starts, sizes)


def test_warming_compiles_the_rare_kernels(monkeypatch):
    used = []
    for module, name in ((rans, "decode_32"), (columns, "split_bits"), (columns, "split_after_sizes")):
        kernel = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *given, kernel=kernel: used.append(kernel(*given)) or used[-1]
        )
    use_rare_kernels()
    assert used == [True] * 3
