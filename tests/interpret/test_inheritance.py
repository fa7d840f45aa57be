"""An event is inherited only from a parent who has it, on any chromosome."""

import numpy as np
import pandas as pd
import pytest

import seqcna
from benchmarks.simulated_counts import Planted, World
from seqcna.interpret.inheritance import Parents, with_inheritance
from seqcna.model import Pedigree, Person, Segment
from seqcna.simulate.population import Change, Population, write_report

MB = 1_000_000
DUPLICATIONS = [("3", 60 * MB, 61 * MB), ("3", 140 * MB, 145 * MB), ("11", 20 * MB, 20_300_000)]


def with_extra_copy(table, rows, extra, rng):
    """A third allele in a real sample's signal, which keeps its own noise."""
    calls, lrr, baf = table.columns[3:]
    genotype = table.loc[rows, calls].map({"AA": 0, "AB": 1, "BB": 2})
    share = (genotype + extra) / 3
    mixed = share.index[(share > 0) & (share < 1)]
    noise = (table.loc[mixed, baf] - 0.5).where(genotype[mixed] == 1, rng.normal(0, 0.03, mixed.size))
    table.loc[mixed, baf], table.loc[mixed, calls] = share[mixed] + noise, "AB"
    table.loc[rows, lrr] += 0.37


def test_a_duplication_with_unlike_alleles_is_one_row_from_its_carrier(data, tmp_path):
    rng, reports = np.random.default_rng(1), [data / "trio/mother.txt"]
    tables = [
        pd.read_csv(data / f"trio/{name}.txt", sep="\t", dtype={"Chr": str})
        for name in ("father", "offspring")
    ]
    for chrom, start, end in DUPLICATIONS:
        rows = (tables[0].Chr == chrom) & tables[0].Position.between(start, end)
        extra = rng.integers(2, size=rows.sum())
        for table in tables:
            with_extra_copy(table, rows, extra, rng)
    for index, table in enumerate(tables):
        reports.append(tmp_path / f"{index}.txt")
        table.to_csv(reports[-1], sep="\t", index=False)
    child = seqcna.array(reports, pedigree=data / "trio/trio.ped", samples="99HI0700A").samples["99HI0700A"]
    for calls in (child.calls, child.detections["pod"].segments):
        gains = [call for call in calls if call.type != "loss"]
        assert [(call.type, call.inheritance, call.parent) for call in gains] == [
            ("gain", "inherited", "father")
        ] * 3
        for call, (_, start, end) in zip(gains, DUPLICATIONS, strict=True):
            assert (call.start, call.end) == pytest.approx((start, end), abs=30_000)


@pytest.mark.parametrize(
    ("copies", "claimed", "father", "mother", "expected"),
    [
        (3, "mother", (2, 1), (1, 1), ("inherited", "father")),
        (3, "mother", (2, 1), None, ("", "mother")),
        (3, "mother", (2, 1), (2, 1), ("inherited", "mother")),
        (3, "mother", (0, 1), (1, 1), ("de_novo", "mother")),
        (4, "mother", (2, 1), (2, 1), ("inherited", "")),
        (0, "", (0, 1), (0, 1), ("inherited", "")),
        (0, "", (0, 1), (1, 1), ("", "")),
    ],
)
def test_a_claimed_parent_must_be_a_carrier(copies, claimed, father, mother, expected):
    population, rng = Population.random({"1": 5 * MB}), np.random.default_rng(0)
    alleles = {
        role: population.measure(role, population.founder(rng), rng, [Change("1", MB, 2 * MB, *state)])
        for role, state in (("child", (1, 1)), ("father", father), ("mother", mother))
        if state
    }
    call = Segment("child", "1", MB, 2 * MB, "gain", copies, 1.0, parent=claimed, source="pod")
    (call,) = with_inheritance(
        [call], Parents(alleles["child"].markers.genome, alleles.pop("child"), alleles)
    )
    assert (call.inheritance, call.parent) == expected


@pytest.mark.parametrize("detector", ["hmm", "hmm-joint", "pod"])
def test_a_hen_has_her_z_from_her_father_and_her_w_from_her_mother(tmp_path, detector):
    population = Population.random({"1": 30 * MB, "Z": 10 * MB, "W": 3 * MB})
    rng, markers = np.random.default_rng(0), population.markers
    father, mother = population.founder(rng), population.founder(rng)
    child = population.child(father, mother, rng)
    child[1, markers.rows["Z"]] = father[0, markers.rows["Z"]]  # a single copy is the second haplotype
    on_z, on_w = Change("Z", 2 * MB, 2_300_000, 0, 0), Change("W", MB, 1_300_000, 0, 0)
    people = (
        population.measure("f", father, rng, [on_z._replace(maternal=1)], "male"),
        population.measure("m", mother, rng, [on_w]),
        population.measure("c", child, rng, [on_z, Change("Z", 6 * MB, 6_300_000, 0, 0), on_w]),
    )
    report = write_report(tmp_path / "birds.txt", *people)
    pedigree = Pedigree({"c": Person("f", "m", "female")})
    calls = seqcna.array(report, pedigree=pedigree, samples="c", detectors=detector).calls
    assert [(call.chrom, call.inheritance, call.parent) for call in calls] == [
        ("W", "inherited", "mother"),
        ("Z", "inherited", "father"),
        ("Z", "de_novo", "father"),
    ]


@pytest.mark.parametrize("giver", ["father", "mother"])
def test_a_mans_second_x_may_be_either_parents(giver):
    population, rng = Population.random({"1": 5 * MB, "X": 20 * MB}), np.random.default_rng(0)
    father, mother = population.founder(rng), population.founder(rng)
    extra = Change("X", 0, 20 * MB, *((1, 1) if giver == "father" else (0, 2)))
    son = population.measure("c", population.child(father, mother, rng), rng, [extra], "male")
    parents = {
        "father": population.measure("f", father, rng, sex="male"),
        "mother": population.measure("m", mother, rng),
    }
    call = Segment("c", "X", 0, 20 * MB, "gain", 2.0, 1.0, normal_copies=1, source="hmm")
    (call,) = with_inheritance([call], Parents(son.markers.genome, son, parents))
    assert (call.inheritance, call.parent) == ("de_novo", giver)


def test_mosaic_loss_of_y_is_not_inherited():
    world = World.random({"chr1": 12 * MB, "chrX": 2 * MB, "chrY": 6 * MB}, repeat_share=0.002)
    men = [world.sample(name, [Planted("chrY", 0, 6 * MB, 0.4)], male=True) for name in ("father", "son")]
    pedigree = Pedigree({"son": Person("father", sex="male"), "father": Person(sex="male")})
    result = seqcna.call(men, normals=[world.sample(name, male=True) for name in "ab"], pedigree=pedigree)
    (loss,) = result.samples["son"].calls
    assert (loss.chrom, loss.is_mosaic, loss.inheritance) == ("chrY", True, "")
