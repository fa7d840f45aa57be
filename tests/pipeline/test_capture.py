"""Exomes and panels from end to end, on simulated reads."""

from dataclasses import replace

import numpy as np
import pysam
import pytest

import seqcna
from seqcna.model import Pedigree, Person, Region
from seqcna.reads.stored import write_counts
from seqcna.simulate.bam import write_bam
from seqcna.simulate.design import Design
from seqcna.simulate.enrichment import Amplicons, Capture
from seqcna.simulate.population import Population
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Event, Sample
from seqcna.simulate.snps import Snps
from seqcna.simulate.tumour import Biopsy
from tests.workflow.test_snakemake import assert_same_results, run_in_process, statuses, table, write_sheet

LENGTHS = {"chr1": 3_400_000, "chr2": 2_400_000, "chr3": 2_000_000, "chr4": 1_200_000, "chrX": 400_000}
DESERT = Region("chr1", 1_800_000, 3_000_000)
DESIGN = Design.random(LENGTHS, deserts=[DESERT])
DEPTH = 80


def exons(gene, first, last, change, **options):
    return Event(*DESIGN.gene(gene).around(first, last), change, **options)


PLANTED = {
    "one exon lost": exons("GENE5", 6, 6, -1),
    "one exon gained": exons("GENE11", 4, 4, +1),
    "long introns": exons("GENE15", 3, 20, -1),
    "both copies lost": exons("GENE9", 4, 5, -1, homologs=(0, 1)),
    "chromosome": Event("chr4", 0, LENGTHS["chr4"], +1, junctions=False),
}
# It starts just after an exon that is kept, whose bait pulls down the junction.
CAPTURED = replace(exons("GENE6", 6, 9, -1), start=int(DESIGN.gene("GENE6").exons[4, 1]) + 12)
BETWEEN_TARGETS = Event("chr1", 2_000_000, 2_800_000, -1, junctions=False)
OF_MOTHER, DE_NOVO = exons("GENE6", 12, 24, -1), exons("GENE10", 5, 10, -1)
DISOMY = Event("chr3", 0, LENGTHS["chr3"], 0)  # the mother's copy, twice
CASE = Sample("case", list(PLANTED.values()), depth=DEPTH)
OTHER = Sample("other", [CAPTURED, BETWEEN_TARGETS], male=True, depth=DEPTH)
TRIO = (
    Sample("father", male=True, depth=DEPTH),
    Sample("mother", [OF_MOTHER], depth=DEPTH),
    Sample("child", [replace(OF_MOTHER, homologs=(1,)), DE_NOVO, DISOMY], depth=DEPTH),
)
PEDIGREE = Pedigree(
    {"child": Person("father", "mother"), "father": Person(sex="male"), "mother": Person(sex="female")}
)
NORMALS = [Sample(f"normal{number}", male=number % 2 == 1, depth=DEPTH) for number in range(1, 6)]
SOMATIC = (
    Event("chr2", 0, 1_300_000, -1),
    Event("chr3", 900_000, LENGTHS["chr3"], 0),
    Event("chr4", 0, LENGTHS["chr4"], +1, junctions=False),
)
BIOPSY = Biopsy("tumour", NORMALS[1], SOMATIC, purity=0.6, depth=DEPTH)


@pytest.fixture(scope="module")
def reference():
    return Reference.random(LENGTHS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, reference):
    """Everyone's BAM, and stored counts with alleles."""
    folder, rng = tmp_path_factory.mktemp("capture"), np.random.default_rng(0)
    population = replace(Population.random(LENGTHS, 300), linkage=10_000)
    snps, kit = Snps(reference, population.markers), Capture(reference, DESIGN)
    snps.write_vcf(folder / "sites.vcf.gz")
    DESIGN.write_bed(folder / "targets.bed")
    people = (CASE, OTHER, *TRIO, *NORMALS, BIOPSY.sample)
    haplotypes = {each.name: population.founder(rng) for each in people}
    haplotypes["child"] = np.array([haplotypes["father"][0], haplotypes["mother"][0]])
    haplotypes["tumour"] = haplotypes[BIOPSY.normal.name]
    for each in people:
        write_bam(
            bam := folder / f"{each.name}.bam", reference, snps.given_to(each, haplotypes[each.name]), kit=kit
        )
        counts = seqcna.count(bam, targets=folder / "targets.bed", snps=folder / "sites.vcf.gz", threads=1)
        write_counts(counts, bam.with_suffix(".counts"))
    return folder


def files(folder, samples, suffix="counts"):
    return [folder / f"{each.name}.{suffix}" for each in samples]


@pytest.fixture(scope="module")
def pool(folder):
    seqcna.pool(files(folder, NORMALS), folder / "normals.pool", threads=1)
    return folder / "normals.pool"


@pytest.fixture(scope="module")
def result(folder, pool):
    return seqcna.call(files(folder, [CASE, OTHER, *TRIO]), pool=pool, pedigree=PEDIGREE, threads=1)


def overlaps(call, event):
    return call.chrom == event.chrom and call.start < event.end and event.start < call.end


def call_at(result, sample, event):
    (call,) = (call for call in result.samples[sample].calls if overlaps(call, event))
    assert call.type == event.type
    return call


def assert_covers(call, event, design=DESIGN):
    covered = design.covered(event.chrom, event.start, event.end)
    assert design.covered(call.chrom, call.start, call.end).tolist() == covered.tolist()


def places(calls):
    return [(call.chrom, call.start, call.end, call.type) for call in calls]


@pytest.mark.parametrize("kind", PLANTED)
def test_events_have_their_targets_and_copies(result, kind):
    event = PLANTED[kind]
    call = call_at(result, "case", event)
    assert_covers(call, event)
    assert call.n_markers == len(DESIGN.covered(event.chrom, event.start, event.end))
    assert call.copy_number == pytest.approx(CASE.copy_number(event), abs=0.4)


@pytest.mark.parametrize("kind", ["one exon lost", "long introns", "both copies lost"])
def test_the_intervals_of_the_ends_hold_the_breakpoints(result, kind):
    event = PLANTED[kind]
    call = call_at(result, "case", event)
    assert call.start_low <= event.start <= call.start_high
    assert call.end_low <= event.end <= call.end_high


def test_a_call_names_its_targets(result):
    assert call_at(result, "case", PLANTED["both copies lost"]).targets == "GENE9_exon4,GENE9_exon5"


def test_a_captured_breakpoint_gives_exact_ends(result):
    call = call_at(result, "other", CAPTURED)
    assert (call.start, call.end) == pytest.approx((CAPTURED.start, CAPTURED.end), abs=3)  # microhomology
    assert call.junction_reads >= 5


def test_a_trio_tells_inherited_from_de_novo(result):
    inherited, new = (call_at(result, "child", event) for event in (OF_MOTHER, DE_NOVO))
    assert (inherited.inheritance, inherited.parent) == ("inherited", "mother")
    assert new.inheritance == "de_novo"


def test_covered_snps_show_uniparental_disomy(result):
    call = call_at(result, "child", DISOMY)
    assert call.length > 0.9 * LENGTHS["chr3"]
    assert call.parent == "mother"


def test_a_tumour_needs_only_its_matched_normal(folder):
    tumour, normal = files(folder, [BIOPSY.sample, BIOPSY.normal])
    result = seqcna.call(tumour, normal, pairs={"tumour": BIOPSY.normal.name}, threads=1)
    assert result.samples["tumour"].tumour.purity == pytest.approx(BIOPSY.purity, abs=0.07)
    for event in SOMATIC:
        assert call_at(result, "tumour", event).length > 0.8 * (event.end - event.start)


def test_a_cohort_of_normals_is_quiet(folder):
    result = seqcna.call(files(folder, NORMALS), cohort=True, threads=1)
    assert not result.failures
    assert not places(result.calls)
    assert [own.qc["sex"] for own in result.samples.values()] == ["male", "female"] * 2 + ["male"]


def test_alignments_give_the_calls_of_stored_counts_and_a_stored_pool(folder, result):
    options = {"targets": folder / "targets.bed", "snps": folder / "sites.vcf.gz", "threads": 1}
    direct = seqcna.call(folder / "case.bam", files(folder, NORMALS, "bam"), **options).calls
    stored = result.samples["case"].calls
    assert places(direct) == places(stored)
    copies = [[call.copy_number for call in calls] for calls in (direct, stored)]
    assert copies[0] == pytest.approx(copies[1], abs=0.01)


def test_a_cram_gives_the_calls_of_its_bam(folder, reference, pool, tmp_path):
    reference.write_fasta(fasta := tmp_path / "reference.fa")
    cram = tmp_path / "other.cram"
    arguments = ["-O", "cram,version=3.0,level=1", "-T", fasta, "-o", cram, folder / "other.bam"]
    pysam.view(*map(str, arguments), catch_stdout=False)
    ours, theirs = (seqcna.call(path, pool=pool, threads=1).calls for path in (cram, folder / "other.bam"))
    assert places(ours) == places(theirs) != []
    assert [call.junction_reads for call in ours] == [call.junction_reads for call in theirs]


def test_sites_are_genotyped(folder, pool, tmp_path):
    events = (PLANTED["both copies lost"], PLANTED["one exon gained"], OF_MOTHER)
    lines = (f"{each.chrom}\t{each.start}\t{each.end}\tsite{row}\n" for row, each in enumerate(events))
    (sites := tmp_path / "sites.bed").write_text("".join(lines))
    seqcna.genotype(files(folder, [CASE, *TRIO]), pool=pool, sites=sites, out=tmp_path / "out", threads=1)
    rows = sorted(table(tmp_path / "out" / "genotypes.tsv"), key=lambda row: row["name"])
    copies = {
        name: "".join(row["copy_number"] or "?" for row in rows if row["sample"] == name)
        for name in statuses(tmp_path / "out")
    }
    assert copies == {"case": "032", "father": "222", "mother": "221", "child": "221"}


AMPLIFIED = ("one exon lost", "both copies lost", "one exon gained", "long introns")


@pytest.fixture(scope="module", params=[False, True], ids=["unmarked", "marked as duplicates"])
def amplicons(tmp_path_factory, request):
    """The design, and the result of a case with the AMPLIFIED events."""
    folder, reference = tmp_path_factory.mktemp("amplicons"), Reference.random({"chr1": 700_000})
    design = Design.random(reference.lengths).as_amplicons()  # the same genes as at the start of chr1
    design.write_bed(folder / "amplicons.bed")
    people, kit = (
        [Sample("case", [PLANTED[kind] for kind in AMPLIFIED]), *NORMALS],
        Amplicons(reference, design),
    )
    for each, path in zip(people, paths := files(folder, people, "bam"), strict=True):
        write_bam(path, reference, replace(each, depth=300), kit=kit, marked=request.param)
    return design, seqcna.call(paths[0], paths[1:], targets=folder / "amplicons.bed", threads=1)


def test_amplicons_show_events_of_several_exons_and_nothing_false(amplicons):
    design, result = amplicons
    for event in (PLANTED["both copies lost"], PLANTED["long introns"]):
        assert_covers(call_at(result, "case", event), event, design)
    assert all(any(overlaps(call, PLANTED[kind]) for kind in AMPLIFIED) for call in result.calls)


@pytest.fixture(scope="module")
def both_ways(folder, tmp_path_factory):
    """The output folders of the workflow and of the single command."""
    own = tmp_path_factory.mktemp("workflow")
    rows = [(each.name, folder / f"{each.name}.bam", "case") for each in (CASE, OTHER)]
    rows += [(each.name, folder / f"{each.name}.counts", "normal") for each in NORMALS]
    options = {"targets": folder / "targets.bed", "report": False}
    run_in_process(write_sheet(own / "sheet.csv", *rows), own / "out", **options)
    cases = files(folder, [CASE, OTHER], "bam")
    seqcna.call(cases, files(folder, NORMALS), out=own / "single", threads=1, **options)
    return own / "out", own / "single"


@pytest.mark.parametrize("name", ["calls.tsv", "genotypes.tsv"])
def test_the_workflow_gives_the_events_of_the_single_command(both_ways, name):
    columns = ("sample", "chrom", "start", "end", "copy_number")
    ours, theirs = ([[row[column] for column in columns] for row in table(out / name)] for out in both_ways)
    assert ours == theirs
    assert len(ours) > len(PLANTED)


def test_off_target_reads_show_a_large_event_between_targets(result):
    call = call_at(result, "other", BETWEEN_TARGETS)
    assert (call.start, call.end) == pytest.approx((BETWEEN_TARGETS.start, BETWEEN_TARGETS.end), abs=150_000)
    assert call.copy_number == pytest.approx(1, abs=0.25)


def test_amplicons_show_the_loss_of_one_exon(amplicons):
    (design, result), event = amplicons, PLANTED["one exon lost"]
    assert_covers(call_at(result, "case", event), event, design)


def test_the_workflow_equals_the_single_command(both_ways):
    assert_same_results(*both_ways)


def test_nothing_else_is_called(result):
    for each in (CASE, OTHER, *TRIO):
        for call in result.samples[each.name].calls:
            assert any(overlaps(call, event) for event in each.events), call
