"""Regions and sites that are read through the index give what the whole files give."""

import numpy as np
import pysam
import pytest

import seqcna
from seqcna.formats.fasta import read_gc
from seqcna.model import Genome, InputError, Mask
from seqcna.model.excerpt import Excerpt
from seqcna.reads.stored import write_counts
from seqcna.simulate.bam import write_bam
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample

LENGTHS = {"chr1": 4_000_000, "chr2": 2_000_000, "chrX": 1_000_000}
SHORT = Event("chr1", 521_340, 529_710, -1)
LONG = Event("chr1", 1_300_000, 1_950_000, -1, junctions=False)
EMPTY = Event("chr1", 3_000_000, 3_600_000, -1, homologs=(0, 1))
GAIN = Event("chr1", 2_419_560, 2_431_890, +1)
ON_X = Event("chrX", 100_000, 260_000, -1, junctions=False)
IN_NORMAL = Event("chr1", 560_000, 575_000, -1)
REGION = "chr1:500001-600000"
ONLY_NEARBY = Mask.from_intervals([("chr1", 0, 1_200_000)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, reference = tmp_path_factory.mktemp("regions"), Reference.random(LENGTHS)
    reference.write_fasta(folder / "reference.fa")
    reference.write_mappability(folder / "track.bw")
    write_bam(folder / "case.bam", reference, Sample("case", (SHORT, LONG, GAIN, EMPTY, ON_X)))
    write_bam(folder / "normal.bam", reference, Sample("normal", (IN_NORMAL,), male=True))
    return folder


@pytest.fixture(scope="module")
def files(folder):
    return {"reference": folder / "reference.fa", "mask": folder / "track.bw", "threads": 1}


@pytest.fixture(scope="module")
def whole(folder, files):
    return seqcna.call(folder / "case.bam", folder / "normal.bam", **files).samples["case"]


def assert_calls(result, *events):
    assert [(row.chrom, row.type) for row in result.calls] == [(each.chrom, each.type) for each in events]
    for row, event in zip(result.calls, events, strict=True):
        assert row.start_low - 500 <= event.start <= row.start_high + 500 < row.start + 5000
        assert row.end - 5000 < row.end_low - 500 <= event.end <= row.end_high + 500


def share_read(result, whole):
    return result.samples["case"].qc["reads"] / whole.qc["reads"]


def test_regions_agree_with_the_whole_run(folder, files, whole):
    regions = [REGION, "chr1:2400001-2450000"]
    result = seqcna.call(folder / "case.bam", folder / "normal.bam", regions=regions, **files)
    own = result.samples["case"]
    assert_calls(result, SHORT, GAIN)
    assert {(*row.region, row.copy_number) for row in own.calls} < {
        (*row.region, row.copy_number) for row in whole.calls
    }
    assert share_read(result, whole) < 0.3
    assert own.qc["sex"] == "female" and own.qc["depth"] == pytest.approx(whole.qc["depth"], rel=0.03)
    for first, last in ((500, 600), (2400, 2450)):
        ours, theirs = (each.log2.values["chr1"][first:last] for each in (own, whole))
        assert np.nanmax(np.abs(ours - theirs)) < 0.25
    assert own.callable.kept_bases("chr1", [0, 500_000, 600_000, 2_400_000])[[0, 2]].tolist() == [0, 0]


@pytest.mark.parametrize("has_files", [True, False])
@pytest.mark.parametrize("event", [LONG, EMPTY, ON_X])
def test_a_region_inside_a_deletion_gives_all_of_it(folder, files, event, has_files):
    middle = (event.start + event.end) // 2
    options = {"normals": folder / "normal.bam", **files} if has_files else {}
    result = seqcna.call(folder / "case.bam", regions=f"{event.chrom}:{middle}-{middle + 5000}", **options)
    assert_calls(result, event)
    assert result.calls[0].copy_number == 2 - len(event.homologs)


def test_reading_on_stops_at_the_end_of_the_event(folder, files, whole):
    result = seqcna.call(folder / "case.bam", regions="chr1:1300001-1310000", **files)
    assert_calls(result, LONG)
    assert share_read(result, whole) < 0.35


def test_a_stored_pool_serves_a_region(folder, files, whole, tmp_path):
    seqcna.pool(folder / "normal.bam", tmp_path / "pool", **files)
    result = seqcna.call(folder / "case.bam", pool=tmp_path / "pool", regions=REGION)
    assert_calls(result, SHORT)
    assert share_read(result, whole) < 0.3


@pytest.mark.parametrize("header", ["", " a description, which makes the index stale"])
def test_a_reference_gives_the_same_gc_in_parts(folder, tmp_path, header):
    path, genome = tmp_path / "reference.fa", Genome(LENGTHS)
    path.write_text((folder / "reference.fa").read_text().replace(">chr1", f">chr1{header}"))
    (tmp_path / "reference.fa.fai").symlink_to(folder / "reference.fa.fai")
    parts = Mask.from_intervals([("chr1", 10_000, 30_000), ("chr2", 1_990_000, 2_000_000)])
    own, whole = read_gc(path, 100, Excerpt(genome, parts, parts, Mask()))[1], read_gc(path, 100)[1]
    assert (own["chr1"][100:300] == whole["chr1"][100:300]).all()
    assert (own["chr2"][-100:] == whole["chr2"][-100:]).all()
    assert ("chrX" in own) == bool(header)


def test_a_file_without_an_index_is_read_whole(folder, whole, tmp_path):
    (tmp_path / "case.bam").symlink_to(folder / "case.bam")
    result = seqcna.call(tmp_path / "case.bam", regions=REGION)
    assert_calls(result, SHORT)
    assert share_read(result, whole) == 1


def test_a_file_of_one_chromosome_is_judged_whole(folder, tmp_path):
    path = str(tmp_path / "case.bam")
    pysam.view("-1", "-o", path, str(folder / "case.bam"), "chr1:1-2300000", catch_stdout=False)
    pysam.index(path)
    assert_calls(seqcna.call(path, regions=REGION), SHORT)


def test_sites_are_genotyped_through_the_index(folder, files, tmp_path, monkeypatch):
    monkeypatch.setattr("seqcna.reads.bam.read_records", lambda *_: pytest.fail("read whole"))
    sites = tmp_path / "sites.bed"
    sites.write_text(
        "".join(f"{each.chrom}\t{each.start}\t{each.end}\n" for each in (SHORT, IN_NORMAL, GAIN))
    )
    cases = [folder / "case.bam", folder / "normal.bam"]
    seqcna.genotype(cases, sites=sites, out=tmp_path / "both", **files)
    seqcna.call(cases[0], cases[1], regions=REGION, sites=sites, out=tmp_path / "one", report=False, **files)
    assert copies(tmp_path / "both") == {"case": ["1", "2", "3"], "normal": ["2", "1", "2"]}
    assert copies(tmp_path / "one") == {"case": ["1", "2", "3"]}


def test_a_panel_on_whole_genomes_is_read_through_the_index(folder, tmp_path, monkeypatch):
    normals, reference = [folder / "normal.bam"], Reference.random(LENGTHS)
    for name in ("second", "third"):
        write_bam(tmp_path / f"{name}.bam", reference, Sample(name))
        normals.append(tmp_path / f"{name}.bam")
    genes = (505_000, 800_000, 1_500_000, 2_100_000, 2_600_000, 3_800_000)
    exons = [(start + 3000 * exon, start) for start in genes for exon in range(12)]
    (tmp_path / "panel.bed").write_text("".join(f"chr1\t{at}\t{at + 400}\tg{gene}\n" for at, gene in exons))
    monkeypatch.setattr("seqcna.reads.bam.read_records", lambda *_: pytest.fail("read whole"))
    result = seqcna.call(folder / "case.bam", normals, targets=tmp_path / "panel.bed")
    found = [(row.start, row.end, row.copy_number) for row in result.calls if row.start < 2_000_000]
    assert found[0] == (SHORT.start, SHORT.end, 1)
    assert LONG.start <= found[1][0] <= 1_500_000 < 1_533_400 <= found[1][1] <= LONG.end


def copies(folder):
    found = {}
    for line in (folder / "genotypes.tsv").read_text().splitlines()[1:]:
        sample, *_, number, _ = line.split("\t")[:7]
        found.setdefault(sample, []).append(number)
    return found


def test_counts_of_regions_know_what_was_read(folder, files, tmp_path):
    for name in ("case", "normal"):
        counts = seqcna.count(folder / f"{name}.bam", regions=[REGION, "chr1:1620001-1630000"])
        write_counts(counts, tmp_path / name)
    case, normal, sites = tmp_path / "case", tmp_path / "normal", tmp_path / "sites.bed"
    for other in (normal, folder / "normal.bam"):
        result = seqcna.call(case, other, **files)
        assert_calls(result, SHORT, Event("chr1", 1_490_000, 1_760_000, -1))
        assert "may go on past chr1:1490000, chr1:1760000" in result.samples["case"].qc["flags"]
    sites.write_text(f"chr1\t{SHORT.start}\t{SHORT.end}\nchr1\t{GAIN.start}\t{GAIN.end}\n")
    seqcna.genotype(case, normal, sites=sites, out=tmp_path / "out", **files)
    assert copies(tmp_path / "out") == {"case": ["1", ""]}
    with pytest.raises(InputError, match="lacks chr2:1-1000;"):
        seqcna.call(case, regions="chr2:1-1000")
    with pytest.raises(InputError, match="a pool needs the whole genome"):
        seqcna.pool(normal)
    with pytest.raises(InputError, match="a tumour's fit needs the whole genome"):
        seqcna.call(case, tumour=True)
    with pytest.raises(InputError, match=r"all of .*case\.bam needs the whole genome"):
        seqcna.call(folder / "case.bam", normal)
    with pytest.raises(InputError, match="masked or excluded; count again"):
        seqcna.call(case, regions=REGION, mask=ONLY_NEARBY)


def test_a_long_deletion_that_the_only_normal_shares_is_called(folder, files, tmp_path):
    write_bam(tmp_path / "carrier.bam", Reference.random(LENGTHS), Sample("carrier", (LONG,)))
    region = "chr1:1620001-1630000"
    assert_calls(seqcna.call(folder / "case.bam", tmp_path / "carrier.bam", regions=region, **files), LONG)


def test_masked_windows_lead_to_the_whole_file(folder, whole):
    result = seqcna.call(folder / "case.bam", regions=REGION, mask=ONLY_NEARBY)
    assert_calls(result, SHORT)
    assert share_read(result, whole) == 1
