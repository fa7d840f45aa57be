import math
from dataclasses import asdict, dataclass, replace

import numpy as np
import pytest

from seqcna.detectors import registry
from seqcna.interpret.merge.rows import merge
from seqcna.model import Pedigree, Person, Segment, Segments
from seqcna.output.rawcnv import append_rawcnv
from seqcna.simulate.population import Change, Population

MB = 1_000_000
POPULATION = Population.random({"1": 30 * MB, "2": 30 * MB, "3": 30 * MB})


def person(*changes):
    rng = np.random.default_rng(1)
    return POPULATION.measure("s", POPULATION.founder(rng), rng, [Change("1", *each) for each in changes])


def call(detector, start, end, kind="loss", fraction=1.0, **more):
    copies = {"loss": 2 - fraction, "gain": 2 + fraction, "cnloh": 2.0, "roh": 2.0}.get(kind, math.nan)
    if detector in ("pod", "jloh"):
        shift = fraction / 2 / (1 if kind in ("cnloh", "imbalance") else copies)
        interval = {"cell_fraction_low": 0.9 * fraction, "cell_fraction_high": min(1.1 * fraction, 1)}
        more = {"baf_shift": shift, "quality": 100, **interval, **more}
    return Segment(
        "s",
        "1",
        int(start),
        int(end),
        kind,
        copies,
        fraction,
        detector=detector,
        source=detector.split(",")[0],
        **more,
    )


def merged(alleles, *calls):
    return merge(calls, alleles)


def outline(rows):
    return [(row.start / MB, row.end / MB, row.type, row.detector) for row in rows]


def test_one_detector_passes_through():
    own = Segments([call("hmm", 0, 9 * MB, fraction=0.4), call("hmm", MB, 2 * MB, fraction=0.4)])
    assert merge(own, person()) == own


@pytest.mark.parametrize("overhang", [20_000, 400_000])
def test_depth_gives_the_ends_and_others_the_parent(overhang):
    depth = call("depth,junction", 5 * MB, 5.1 * MB, junction_reads=9)
    pod = call("pod", 5 * MB - overhang, 5.11 * MB, parent="father", excess_parent="mother")
    (row,) = merged(person((5 * MB, 5_100_000, 0, 1)), pod, depth)
    assert outline([row]) == [(5, 5.1, "loss", "depth,junction,pod")]
    assert (row.parent, row.excess_parent, row.junction_reads) == ("father", "mother", 9)


def test_fragments_are_absorbed_and_real_events_inside_stay():
    alleles = person((0, 20 * MB, 0, 1, 0.4), (8 * MB, 8_100_000, 1, 0))
    fragment, real = call("hmm", 2 * MB, 2.1 * MB), call("hmm", 8 * MB, 8.1 * MB)
    between_markers = call("depth", 12 * MB, 12.002 * MB)
    rows = merged(alleles, fragment, real, call("pod", 0, 20 * MB, fraction=0.4), between_markers)
    assert outline(rows) == [
        (0, 20, "loss", "hmm,pod"),
        (8, 8.1, "loss", "hmm"),
        (12, 12.002, "loss", "depth"),
    ]
    assert rows[0].cell_fraction == 0.4


def test_a_fragment_does_not_speak_for_the_event():
    alleles = person((0, 20 * MB, 0, 1, 0.8), (2 * MB, 2_100_000, 0, 1))
    (row,) = merged(alleles, call("hmm", 2 * MB, 2.1 * MB), call("pod", 0, 20 * MB, fraction=0.8))
    assert (row.cell_fraction, row.length, row.detector) == (0.8, 20 * MB, "hmm,pod")


def test_arms_join_and_baf_sharpens_the_fraction_from_depth():
    interval = {"cell_fraction_low": 0.1, "cell_fraction_high": 0.4}
    arms = [call("depth", a * MB, b * MB, "gain", 0.25, **interval) for a, b in ((0, 8), (10, 22))]
    (row,) = merged(person((0, 30 * MB, 2, 1, 0.2)), *arms, call("pod", 0, 30 * MB, "gain", 0.2))
    assert outline([row]) == [(0, 30, "gain", "depth,pod")]
    assert 0.18 < row.cell_fraction_low < 0.2 < row.cell_fraction_high < 0.22


def test_two_small_depth_calls_stay_apart_under_one_of_hmm():
    alleles = person((5 * MB, 5_040_000, 0, 1), (5_042_000, 5_100_000, 0, 1))
    parts = call("depth", 5 * MB, 5.04 * MB), call("depth", 5.042 * MB, 5.1 * MB)
    rows = merged(alleles, call("hmm", 5 * MB, 5.1 * MB), *parts)
    assert outline(rows) == [(5, 5.04, "loss", "depth,hmm"), (5.042, 5.1, "loss", "depth,hmm")]


def test_a_run_of_homozygosity_yields_to_a_disomy_but_not_to_a_small_deletion():
    alleles = person((0, 10 * MB, 2, 0), (3 * MB, 3_100_000, 1, 0))
    roh, deletion = call("hmm", 0, 10.1 * MB, "roh", math.nan), call("depth", 3 * MB, 3.1 * MB)
    assert [row.type for row in merged(alleles, roh, deletion)] == ["roh", "loss"]
    assert outline(merged(alleles, roh, call("pod", 0, 10 * MB, "cnloh"))) == [(0, 10, "cnloh", "hmm,pod")]


@pytest.mark.parametrize(("end", "fraction", "kind"), [(20 * MB, 0.3, "loss"), (100_000, 0.02, "imbalance")])
def test_a_disputed_type_needs_evidence(end, fraction, kind):
    pod = call("pod", 0, end, "loss", fraction, parent="father", excess_parent="mother")
    jloh = call(
        "jloh", 0, end, "cnloh", 2 * pod.baf_shift, quality=200, parent="mother", excess_parent="mother"
    )
    (row,) = merged(person((0, end, 0, 1, fraction)), pod, jloh)
    assert (row.type, row.parent, row.excess_parent) == (kind, "father" if kind == "loss" else "", "mother")
    assert merged(None, pod, jloh)[0].type == "imbalance"


def test_a_family_mode_is_always_named():
    alleles = person((5 * MB, 5_100_000, 0, 1))
    rows = merged(alleles, call("hmm", 5 * MB, 5.1 * MB), call("hmm-joint", 5 * MB, 5.11 * MB))
    assert outline(rows) == [(5, 5.1, "loss", "hmm,hmm-joint")]


def test_depth_alone_gains_a_baf_shift():
    (row,) = merged(person((5 * MB, 6 * MB, 2, 1)), call("depth", 5 * MB, 6 * MB, "gain"))
    assert row.baf_shift == pytest.approx(1 / 6, abs=0.02)


def test_rawcnv_takes_only_calls_with_markers_and_copies(tmp_path):
    markers = POPULATION.markers
    first, second = markers.positions[:2]
    rows = [call("depth", first + 1, second), replace(call("pod", 0, MB), copy_number=math.nan)]
    rows.append(call("depth,hmm", first, second + 1, n_markers=70))
    append_rawcnv(tmp_path / "calls", Segments(rows), markers)
    assert [line.split()[1] for line in (tmp_path / "calls").read_text().splitlines()] == ["numsnp=2"]


@pytest.mark.parametrize("junction_reads", [None, 9])
def test_smeared_markers_do_not_move_the_ends_from_depth(junction_reads):
    depth = call("depth", 5 * MB, 5.1 * MB, junction_reads=junction_reads, exact_ends=bool(junction_reads))
    (row,) = merged(person((4_960_000, 5_140_000, 0, 1)), call("hmm", 4.96 * MB, 5.14 * MB), depth)
    assert row == replace(depth, detector="depth,hmm")


def test_a_column_that_merging_does_not_know_is_kept():
    @dataclass(frozen=True)
    class Wider(Segment):
        major: int | None = None

    depth, hmm = (Wider(**asdict(call(name, 5 * MB, 5.1 * MB))) for name in ("depth", "hmm"))
    (row,) = merged(person((5 * MB, 5_100_000, 0, 1)), depth, replace(hmm, major=1, phase_concordance=0.7))
    assert (row.major, row.phase_concordance, row.source) == (1, 0.7, "depth")


def test_the_inputs_choose_the_detectors():
    def chosen(pedigree, published=False):
        return [
            entry.name for entry in registry.by_default(registry.ARRAYS, pedigree, ["s"], published, False)
        ]

    trio = Pedigree({"s": Person("f", "m")})
    assert chosen(trio) == ["hmm", "pod", "jloh", "whole-y"]
    assert chosen(Pedigree()) == ["hmm", "jloh", "whole-y"]
    assert chosen(trio, published=True) == ["hmm", "pod"]
