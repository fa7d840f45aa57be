"""The default depth method where its assumptions are stretched."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

import seqcna
from benchmarks.simulated_counts import Planted, World
from seqcna.model import InputError, Mask
from tests.pipeline.test_default import near, planted, spans

pytestmark = pytest.mark.filterwarnings("error")
LENGTHS = {"chr1": 6_000_000, "chr2": 4_000_000, "chr3": 2_000_000, "chrX": 1_500_000, "chrY": 500_000}
WORLD = World.random(LENGTHS, repeat_share=0)
LOSS = Planted("chr1", 1_000_000, 1_005_000, 0.5)


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    return WORLD.write_fasta(tmp_path_factory.mktemp("world") / "reference.fa")


@pytest.fixture(scope="module")
def pool(fasta):
    return seqcna.pool([WORLD.sample(f"n{i}", male=i == 1) for i in range(3)], reference=fasta)


@pytest.mark.parametrize("regions", [(), "chr2"])
def test_an_amplification_may_hold_most_of_the_reads(pool, regions):
    events = [LOSS, Planted("chr2", 1_000_000, 2_000_000, 100)]
    result = seqcna.call(WORLD.sample("case", events), pool=pool, regions=regions)
    assert spans(result) == planted(*events[bool(regions) :])


def test_an_exome_with_reads_off_target_is_refused():
    case = WORLD.sample("case", depth=4)
    bins = {name: each * np.where(np.arange(each.size) % 100 < 3, 100, 1) for name, each in case.bins.items()}
    with pytest.raises(InputError, match="with --targets"):
        seqcna.call(replace(case, bins=bins))


@pytest.mark.parametrize(("unit", "scale"), [("reads", 2), ("depth", 0.2)])
def test_events_of_one_or_two_wide_bins(unit, scale):
    def imported(counts):
        bins = {name: values.reshape(-1, 10).sum(axis=1) * scale for name, values in counts.bins.items()}
        return seqcna.Counts(counts.sample, counts.genome, bins, 1000, unit=unit)

    events = [
        Planted("chr1", 2_000_000, 2_001_000, 0),
        Planted("chr1", 3_000_000, 3_001_000, 5),
        Planted("chr1", 5_000_000, 5_002_000, 0),
        Planted("chr1", 5_004_000, 5_006_000, 0),
    ]
    normals = [imported(WORLD.sample(f"n{index}")) for index in range(2)]
    assert spans(seqcna.call(imported(WORLD.sample("case", events)), normals)) == planted(*events, slack=0)


def test_a_mans_x_is_no_loss_beside_an_autosomal_region(pool):
    case = WORLD.sample("case", [LOSS], male=True)
    result = seqcna.call(case, pool=pool, regions=["chr1:900001-1100000", "chrX:1-90000"])
    assert spans(result) == planted(LOSS)


def test_a_stated_male_has_one_copy_in_a_region_on_x(pool):
    event = Planted("chrX", 100_000, 120_000, 2)
    case = WORLD.sample("case", [event], male=True)
    result = seqcna.call(case, pool=pool, regions="chrX:1-400000", sex="male")
    assert spans(result) == [near(*event[:3], 2)]


@pytest.mark.parametrize("use_reference", [True, False])
def test_a_cohort_of_two(fasta, use_reference):
    gain = Planted("chr2", 1_000_000, 1_030_000, 1.5)
    cases = [WORLD.sample("case", [LOSS]), WORLD.sample("n1", [gain], male=True)]
    result = seqcna.call(cases, cohort=True, reference=fasta if use_reference else None)
    assert spans(result) == planted(LOSS, gain)


def test_gc_bias_makes_no_call_without_a_reference():
    assert spans(seqcna.call(WORLD.sample("case", [LOSS]))) == planted(LOSS)


def test_a_pool_takes_a_plain_gzip_reference_with_an_index(pool, fasta, tmp_path):
    packed = tmp_path / "reference.fa.gz"
    packed.write_bytes(gzip.compress(fasta.read_bytes(), 1))
    (tmp_path / "reference.fa.gz.fai").write_text("chr1\t6000000\t6\t100\t101\n")
    assert spans(seqcna.call(WORLD.sample("case", [LOSS]), pool=pool, reference=packed)) == planted(LOSS)


def test_a_refusal_blames_no_normals_when_there_are_none():
    with pytest.raises(InputError, match="only beside gaps"):
        seqcna.call(WORLD.sample("case"), mask=Mask.from_intervals([("chr1", 5000, 5800)]))


def test_a_gc_track_must_cover_the_contigs_that_are_called(tmp_path):
    values = "\n".join(map(str, WORLD.gc["chr1"]))
    (track := tmp_path / "gc.wig").write_text(f"fixedStep chrom=chr1 start=1 step=100 span=100\n{values}\n")
    case = WORLD.sample("case", [LOSS])
    with pytest.raises(InputError, match="lacks chr2"):
        seqcna.call(case, gc=track)
    assert spans(seqcna.call(case, gc=track, regions="chr1")) == planted(LOSS)
