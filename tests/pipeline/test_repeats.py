"""Repeats, gaps and common variants: copies are counted against the reference, with no set-up."""

from dataclasses import replace

import numpy as np
import pytest

import seqcna
from benchmarks.simulated_counts import Planted
from seqcna import Counts, Genome, Mask
from seqcna.model import Library, ReadFilters
from seqcna.model.junctions import SPLIT
from seqcna.normalise.depth.bias import _score_shift
from seqcna.normalise.depth.coverage import read_coverage
from seqcna.normalise.depth.territory import Annotations, build_territory

pytestmark = pytest.mark.filterwarnings("error")
LENGTH, RATE = 3_000_000, 10  # fragments per bin, as at 30x
GENOME = Genome({"chr1": LENGTH})
START, END = 1_000_000, 1_012_000
INSIDE = slice(START // 100, END // 100)


def person(name, events=(), unique=1.0, other_copies=None, junction_reads=0):
    """Between START and END, a share `unique` is placed. The rest is shared with `other_copies` elsewhere."""
    rng = np.random.default_rng(list(name.encode()))
    copies, share = np.full(LENGTH // 100, 2.0), np.ones(LENGTH // 100)
    for _, start, end, ratio in events:
        copies[start // 100 : end // 100] *= ratio
    share[INSIDE] = unique
    pooled = copies if other_copies is None else (copies + other_copies[0]) / other_copies[1] * 2
    ambiguous = rng.poisson(RATE * pooled / 2 * (1 - share)).astype(np.uint8)
    ambiguous[-1] = 1
    rows = [(START, END, SPLIT, origin) for origin in range(junction_reads)] + [(5, 90_000, 0, 0)]
    return Counts(
        name,
        GENOME,
        {"chr1": rng.poisson(RATE * copies / 2 * share).astype(np.uint32)},
        filters=ReadFilters(),
        library=Library(1, 1, read_length=150, fragment_length=400),
        junctions={"chr1": np.array(sorted(rows), np.int32)},
        ambiguous={"chr1": ambiguous},
    )


def with_copies(copies, start=START, end=END):
    return [Planted("chr1", start, end, copies / 2)]


def calls(case, normals=(), **options):
    return [
        (round(row.start, -3), round(row.end, -3), row.copy_number)
        for row in seqcna.call(case, normals, **options).calls
    ]


NORMALS = [person(f"normal{number}") for number in range(3)]


@pytest.mark.parametrize("unique", [0, 0.5, 0.8])
@pytest.mark.parametrize("normals", [[], NORMALS])
def test_reads_that_lose_their_mapping_quality_are_no_deletion(unique, normals):
    assert calls(person("case", unique=unique), normals) == []


def young_repeat():
    """Only fragments that reach in from the flanks are placed."""
    share = np.zeros((END - START) // 100)
    share[:2] = share[-2:] = 0.8
    return share


@pytest.mark.parametrize(("copies", "junction_reads"), [(1, 16), (0, 33)])
def test_an_absent_copy_of_a_repeat_is_called_from_its_flanks(copies, junction_reads):
    case = person("case", with_copies(copies), young_repeat(), (78, 80), junction_reads)
    assert calls(case) == [(START, END, copies)]
    assert calls(case, exclude=Mask.from_arrays("chr1", START, END)) == []


def paralog():
    return np.resize([1, 1, 1, 1, 1, 1, 0.5, 0, 0, 0, 0.5], (END - START) // 100)


@pytest.mark.parametrize("copies", [0, 1])
def test_a_paralog_is_judged_by_its_unique_bins(copies):
    ((start, end, called),) = calls(person("case", with_copies(copies), paralog(), (2, 4)))
    assert (start, end, called) == (pytest.approx(START, abs=2000), pytest.approx(END, abs=2000), copies)
    assert calls(person("case", (), paralog(), (copies, 4))) == []  # the other copy's loss is not this one's


@pytest.mark.parametrize("normals", [[], NORMALS])
def test_an_insertion_or_a_retrocopy_is_no_deletion(normals):
    assert calls(person("case", with_copies(0, START, START + 300)), normals) == []
    assert calls(person("case", junction_reads=15), normals) == []


def test_an_empty_stretch_is_a_gap_unless_a_junction_or_another_person_shows_otherwise():
    empty = person("case", with_copies(0))
    assert calls(empty) == []
    assert calls([empty, person("other", with_copies(0))]) == []
    assert calls([empty, person("other")]) == [(START, END, 0)]
    assert calls(person("case", with_copies(0), junction_reads=30)) == [(START, END, 0)]


@pytest.mark.parametrize("own", [0, 1, 2, 3])
@pytest.mark.parametrize("theirs", [(0, 0, 1), (1, 1, 0), (4, 4, 3), (1, 3, 5)])
def test_copies_are_against_the_reference_whatever_the_normals_carry(own, theirs):
    normals = [person(f"normal{number}", with_copies(copies)) for number, copies in enumerate(theirs)]
    assert calls(person("case", with_copies(own)), normals) == ([] if own == 2 else [(START, END, own)])


def test_a_place_that_every_normal_lacks_says_so_unless_the_case_fills_it():
    normals = [person(f"normal{number}", with_copies(0)) for number in range(3)]
    result = seqcna.call(person("case", with_copies(0)), normals).samples["case"]
    assert [(row.type, row.filter) for row in result.rejected if row.length > 10_000] == [
        ("loss", "unknown_baseline")
    ]
    assert (len(result.calls), result.callable.kept_bases("chr1", [START, END])[0]) == (0, 0)
    assert calls(person("case", with_copies(1)), normals) == [(START, END, 1)]
    assert calls(person("case", with_copies(0)), normals, mask=Mask.everything()) == [(START, END, 0)]


@pytest.mark.parametrize("junction_reads", [0, 16])
@pytest.mark.parametrize("steps", [(1, 0), (3, 5), (1, 3)])
def test_an_event_with_steps_is_not_averaged(steps, junction_reads):
    middle = (START + END) // 2
    events = with_copies(steps[0], START, middle) + with_copies(steps[1], middle, END)
    found = seqcna.call(person("case", events, junction_reads=junction_reads), NORMALS).segments
    at = [
        next(row.copy_number for row in found if row.start < place < row.end)
        for place in (START + 3000, END - 3000)
    ]
    assert at == list(steps)


def test_a_mosaic_keeps_its_fraction():
    (row,) = seqcna.call(person("case", with_copies(1.5, START, START + 40_000)), NORMALS).calls
    assert (row.copy_number, row.cell_fraction) == pytest.approx((1.5, 0.5), abs=0.08)


def test_a_trisomy_in_megabase_bins_outlasts_the_masked_ones():
    lengths, rng = {f"chr{number}": 60_000_000 for number in range(1, 11)}, np.random.default_rng(0)
    bins = {
        name: rng.poisson(np.full(60, 5000 * (1.5 if name == "chr3" else 1))).astype(float)
        for name in lengths
    }
    holes = Mask.from_intervals(
        (name, at, at + 1_000_000) for name in lengths for at in range(2_000_000, 60_000_000, 3_000_000)
    )
    (row,) = seqcna.call(Counts("case", Genome(lengths), bins, 1_000_000, "reads"), mask=~holes).calls
    assert (row.chrom, row.copy_number, row.length > 55_000_000) == ("chr3", 3, True)


def test_a_track_of_window_means_gives_weights(tmp_path):
    means = np.random.default_rng(0).uniform(0.6, 1, LENGTH // 10_000).round(3)
    (tmp_path / "map.wig").write_text(
        "fixedStep chrom=chr1 start=1 step=10000 span=10000\n" + "".join(f"{each}\n" for each in means)
    )
    events = [Planted("chr1", 10_000 * index, 10_000 * (index + 1), mean) for index, mean in enumerate(means)]
    case = replace(person("case", events + with_copies(1)), ambiguous={})
    assert calls(case, mask=tmp_path / "map.wig") == [(START, END, 1)]


@pytest.mark.parametrize("k", [0, 100, 200])
def test_scores_are_centred_on_the_reads_that_they_describe(k):
    """A k of 0 stands for a track that is centred already."""
    rng = np.random.default_rng(0)
    starts = np.arange(2000, LENGTH - 2000, 2000) + rng.integers(0, 100, LENGTH // 2000 - 2)
    repeats = Mask.from_arrays("chr1", starts, starts + 150)
    lost = np.convolve(
        repeats.weights("chr1", np.arange(0, LENGTH + 1, 100)), [0.125, 0.25, 0.25, 0.25, 0.125], "same"
    )
    case = replace(person("case"), bins={"chr1": rng.poisson(100 * (1 - lost))})
    track = ~Mask.from_arrays("chr1", starts - k // 2, starts + 150 - k // 2)
    territory = build_territory(GENOME, 100, [], Annotations(track))
    assert _score_shift(read_coverage(case, territory, 400), 4) == k / 200


@pytest.mark.parametrize(
    ("father", "junction_reads", "normal", "inheritance"),
    [(2, 0, 2, "de_novo"), (2, 12, 2, "inherited"), (3, 0, 2, ""), (2, 0, 3, "")],
)
def test_a_parents_other_allele_may_hide_a_loss(tmp_path, father, junction_reads, normal, inheritance):
    (tmp_path / "trio.ped").write_text("f father 0 0 1 0\nf mother 0 0 2 0\nf child father mother 0 0\n")
    trio = [
        person("child", with_copies(1), junction_reads=14),
        person("father", with_copies(father), junction_reads=junction_reads),
        person("mother"),
    ]
    result = seqcna.call(
        trio, [*NORMALS, person("carrier", with_copies(normal))], pedigree=tmp_path / "trio.ped"
    )
    assert [row.inheritance for row in result.samples["child"].calls] == [inheritance]
