"""The simulator of exomes and panels, judged by what pysam reads."""

from collections import Counter

import numpy as np
import pysam
import pytest

from seqcna.model import Region
from seqcna.simulate.bam import write_bam
from seqcna.simulate.design import Design
from seqcna.simulate.enrichment import PANEL, Amplicons, Capture
from seqcna.simulate.population import Population
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample
from seqcna.simulate.snps import Snps

LENGTHS = {"chr1": 900_000, "chr2": 50_000}
DESIGN = Design.random(LENGTHS, deserts=[Region("chr2", 0, 50_000)])
BAITS = DESIGN.probes["chr1"]


@pytest.fixture(scope="module")
def reference():
    return Reference.random(LENGTHS)


def reads_of(folder, kit, sample, **options):
    write_bam(folder / "reads.bam", kit.reference, sample, kit=kit, **options)
    with pysam.AlignmentFile(folder / "reads.bam") as bam:
        return list(bam)


def middles(reads):
    forward = (read for read in reads if read.reference_id == 0 and read.is_proper_pair and read.is_forward)
    return np.sort([read.reference_start + read.template_length // 2 for read in forward])


def between(positions, start, end):
    return np.searchsorted(positions, end) - np.searchsorted(positions, start)


def test_the_bed_names_each_exon_and_spares_the_desert(tmp_path):
    DESIGN.write_bed(tmp_path / "targets.bed", padding=100)
    rows = [line.split("\t") for line in (tmp_path / "targets.bed").read_text().splitlines()[2:]]
    exons = [
        ["chr1", str(start - 100), str(end + 100), f"{gene.name}_exon{number}"]
        for gene in DESIGN.genes
        for number, (start, end) in enumerate(gene.exons, 1)
    ]
    assert rows == exons
    assert 100 < np.median(np.diff(BAITS)) < 180


def test_depth_follows_the_copies_on_and_off_target(reference, tmp_path):
    events = [
        Event("chr1", 0, 200_000, -1),
        Event("chr1", 200_000, 400_000, +2, junctions=False),
        Event("chr1", 400_000, 600_000, +1, homologs=(1,)),
    ]
    kit = Capture(reference, DESIGN, PANEL._replace(gc_slope=0), off_target=0.4)
    case, normal = (
        middles(reads_of(tmp_path, kit, Sample("a", own, depth=80))) for own in (events, ())
    )  # one name, and so one library
    on_target = [
        np.searchsorted(np.maximum.accumulate((BAITS + np.array([-150, 150])).ravel()), each) % 2 == 1
        for each in (case, normal)
    ]
    assert on_target[1].mean() == pytest.approx(0.65, abs=0.1)
    for wanted in (True, False):
        ours, theirs = case[on_target[0] == wanted], normal[on_target[1] == wanted]
        edges = np.array([0, 200_000, 400_000, 600_000, 900_000])
        ratios = between(ours, edges[:-1], edges[1:]) / between(theirs, edges[:-1], edges[1:])
        assert ratios == pytest.approx([0.5, 2, 1.5, 1], rel=0.1)


def test_libraries_share_efficiencies_and_differ_beyond_counting_noise(reference, tmp_path):
    kit = Capture(reference, DESIGN, off_target=0)
    first, second = (
        between(middles(reads_of(tmp_path, kit, Sample(name, depth=200))), *BAITS.T) for name in "ab"
    )
    assert np.corrcoef(np.log(first), np.log(second))[0, 1] > 0.9
    assert np.var(np.log(first / second)) > 1.3 * np.mean(1 / first + 1 / second)


def test_only_a_breakpoint_near_a_bait_is_read(reference, tmp_path):
    gaps = np.flatnonzero(BAITS[1:, 0] - BAITS[:-1, 1] > 3_000)
    deep = BAITS[gaps, 1] + 1_500
    events = [Event("chr1", deep[0], deep[1], -1), Event("chr1", BAITS[gaps[3], 1] - 10, deep[4], -1)]
    reads = reads_of(tmp_path, Capture(reference, DESIGN, off_target=0), Sample("a", events, depth=60))
    assert {read.reference_end for read in reads if read.cigarstring[-1] in "SH"} == {events[1].start}


def test_alleles_follow_the_haplotypes(reference, tmp_path):
    markers = Population.random(LENGTHS, 500).markers
    haplotypes = np.array([[0], [1]]).repeat(len(markers), axis=1)
    snps, sample = Snps(reference, markers), Sample("a", [Event("chr1", 0, 900_000, +1, junctions=False)])
    write_bam(
        tmp_path / "a.bam", reference, snps.given_to(sample, haplotypes), kit=Capture(reference, DESIGN)
    )
    with pysam.AlignmentFile(tmp_path / "a.bam") as bam:
        bases = np.array(bam.count_coverage("chr1"))
    rows = markers.rows["chr1"]
    ref, alt = bases[snps.bases[:, rows], markers.positions[rows]].sum(axis=1)
    assert ref / alt == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize("marked", [False, True])
def test_amplicons_have_fixed_ends(reference, tmp_path, marked):
    design = DESIGN.as_amplicons()
    amplicons = design.probes["chr1"]
    lost = Event("chr1", amplicons[0, 0] - 500, amplicons[0, 0] + 5, -1, homologs=(0, 1))
    reads = reads_of(tmp_path, Amplicons(reference, design), Sample("a", [lost], depth=60), marked=marked)
    kept = (read for read in reads if read.is_forward and not read.is_duplicate)
    spans = Counter((read.reference_start, read.reference_start + read.template_length) for read in kept)
    assert set(spans) == set(map(tuple, amplicons[1:].tolist()))
    assert (max(spans.values()) == 1) == marked
    assert all(design.covered("chr1", start, end).min() < start for start, end in BAITS)
