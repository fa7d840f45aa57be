"""Real counts of exomes and panels, as they are and as a laboratory might spoil them."""

import numpy as np
import pandas as pd
import pytest

import seqcna
from seqcna import InputError, Mask, UsageError

FIRST_SAMPLE = 5  # column


def read(data, name):
    return pd.read_csv(data / "targets" / f"{name}.counts.tsv.gz", sep="\t", dtype={"chrom": str})


def saved(table, folder, name="counts"):
    table.to_csv(path := folder / f"{name}.tsv", sep="\t", index=False)
    return path


def call(table, folder, **options):
    return seqcna.call(saved(table, folder), cohort=True, threads=1, **options)


def copies(result, chrom, position):
    return {
        call.sample: call.copy_number
        for call in result.calls
        if call.chrom == chrom and call.start <= position < call.end
    }


@pytest.fixture
def panel(data):
    """Twenty controls of the cardiac panel, without TTN's repeats."""
    table = (
        read(data, "cardiac").drop(columns="Sample1").iloc[:, : FIRST_SAMPLE + 20].drop(columns="Control17")
    )
    return table[~((table.chrom == "2") & table.start.between(179_510_000, 179_530_000))].reset_index(
        drop=True
    )


def thin(table, rows, sample, share):
    table.loc[rows, sample] = np.random.default_rng(0).binomial(table.loc[rows, sample], share)


def test_the_cardiac_case_has_its_three_events_and_the_controls_few(data):
    result = seqcna.call(data / "targets" / "cardiac.counts.tsv.gz", cohort=True, threads=1)
    found = {call.targets: call for call in result.samples["Sample1"].calls}
    assert [found[name].copy_number for name in ("LMNA", "DSP", "DSC2,DSG2")] == [1, 3, 1]
    exon = found["LMNA"]
    assert (exon.start_low, exon.start, exon.end, exon.end_high) == (
        156_104_787,
        156_104_958,
        156_105_124,
        156_105_672,
    )
    assert exon.n_markers == 1
    assert len(result.calls) <= 12
    assert ("TTN", "normals vary") in {each[3:] for each in result.samples["Control01"].skipped}


def test_common_deletions_of_four_exomes_have_absolute_copies_and_agreeing_genotypes(data):
    result = seqcna.call(data / "targets" / "exomes.counts.tsv.gz", cohort=True, threads=1)
    assert copies(result, "1", 25_617_200) == {"Exome1": 0, "Exome2": 1, "Exome3": 1}
    assert copies(result, "1", 110_231_700) == {"Exome2": 0, "Exome3": 0, "Exome4": 1}
    genotypes = result.genotypes.to_frame()
    assert genotypes[genotypes.start == 110_230_473].copy_number.tolist() == [2, 0, 0, 1]


def test_a_failed_library_fails_and_changes_nobody_elses_calls(data, tmp_path):
    table = read(data, "cancer-panel")
    result, without = call(table, tmp_path), call(table.drop(columns="SAMPLE5"), tmp_path)
    assert list(result.failures) == ["SAMPLE5"] and "times the normals' noise" in result.failures["SAMPLE5"]
    assert result.calls.to_frame().equals(without.calls.to_frame())
    found = [(call.sample, call.targets, call.copy_number) for call in result.calls]
    assert [each for each in found if "PMS2" not in each[1]] == [("SAMPLE1", "ATM.E62,ATM.E63", 3)]
    assert len(found) <= 4


def test_a_deletion_that_follows_the_batches_is_called_in_its_carriers_alone(data):
    result = seqcna.call(data / "targets" / "common.counts.tsv.gz", cohort=True, threads=1)
    truth = pd.read_csv(data / "targets" / "common.truth.tsv.gz", sep="\t")
    assert copies(result, "20", 1_600_000) == dict.fromkeys(truth["sample"], 1)


def test_controls_stay_quiet_in_any_order(panel, tmp_path):
    result = call(panel, tmp_path)
    turned = call(panel[[*panel.columns[:FIRST_SAMPLE], *panel.columns[: FIRST_SAMPLE - 1 : -1]]], tmp_path)
    assert not result.calls and not result.failures
    assert {name: own.qc for name, own in result.samples.items()} == {
        name: own.qc for name, own in turned.samples.items()
    }


def test_a_whole_chromosome_is_one_call(panel, tmp_path):
    thin(panel, rows := panel.chrom == "18", "Control02", 0.5)
    (found,) = call(panel, tmp_path).calls
    assert (found.sample, found.copy_number, found.n_markers) == ("Control02", 1, rows.sum())


def test_dmd_is_lost_in_a_man_and_carried_by_a_woman(panel, tmp_path):
    rows = panel.index[panel.gene == "DMD"][20:26]
    thin(panel, rows, "Control02", 0)
    thin(panel, rows, "Control01", 0.5)
    found = {
        each.sample: (each.copy_number, each.normal_copies, each.n_markers)
        for each in call(panel, tmp_path).calls
    }
    assert found == {"Control01": (1, 2, 6), "Control02": (0, 1, 6)}


@pytest.mark.parametrize(
    ("spoil", "cause"), [(0, "too few to tell anything"), ("1", "part of the file is missing")]
)
def test_an_empty_or_cut_library_fails_alone(panel, tmp_path, spoil, cause):
    thin(panel, panel.chrom == spoil if spoil else panel.index, "Control03", 0)
    result = call(panel, tmp_path)
    assert list(result.failures) == ["Control03"] and cause in result.failures["Control03"]
    assert not result.calls


def test_missing_values_and_excluded_targets_are_listed_and_are_no_loss(panel, tmp_path):
    table = panel.astype({"Control03": "Int64"})
    table.loc[100:104, "Control03"] = pd.NA
    result = call(table, tmp_path, exclude=Mask.from_intervals([tuple(panel.iloc[200, :3])]))
    reasons = {each.start: each.reason for each in result.samples["Control03"].skipped}
    assert [reasons[start] for start in panel.start[[100, 104, 200]]] == ["no value", "no value", "masked"]
    assert not result.calls


def test_too_few_normals_are_refused_with_the_remedy(panel, tmp_path):
    three = saved(panel.iloc[:, : FIRST_SAMPLE + 3], tmp_path)
    with pytest.raises(UsageError, match=r"at least 3 .* there are 2; give them with --normal"):
        seqcna.call(three, cohort=True)
    with pytest.raises(UsageError, match="there are 0"):
        seqcna.call(three)


def test_a_pool_of_another_kit_is_refused(panel, data, tmp_path):
    pool = seqcna.pool(saved(panel, tmp_path), threads=1)
    with pytest.raises(InputError, match="counted on other targets"):
        seqcna.call(data / "targets" / "cancer-panel.counts.tsv.gz", pool=pool)


def test_a_list_of_targets_as_mappability_names_the_option(demo_inputs, tmp_path):
    (bed := tmp_path / "targets.bed").write_text(
        "".join(f"chr1\t{at}\t{at + 200}\n" for at in range(5000, 900_000, 5000))
    )
    with pytest.raises(InputError, match="give it with --targets"):
        seqcna.call(demo_inputs / "case.bam", demo_inputs / "normal1.bam", mask=bed)


def test_the_uneven_depth_of_an_exomes_vcf_is_no_gain(data):
    normal = seqcna.call(data / "tumours" / "stomach.vcf.gz", threads=1).samples["normal"]
    assert not [call for call in normal.calls if call.type == "gain"]
    assert "flawed_sample" in {call.filter for call in normal.rejected}


def scale(table, rows, samples, factor):
    for sample in samples:
        table.loc[rows, sample] = (
            np.random.default_rng(0).binomial(table.loc[rows, sample], factor % 1)
            + int(factor) * table.loc[rows, sample]
        )


def events(result, gene=""):
    assert not result.failures
    return {
        (call.sample, call.targets, round(call.copy_number)) for call in result.calls if gene in call.targets
    }


def people(table, count):
    return table.iloc[:, : FIRST_SAMPLE + count].copy()


@pytest.mark.parametrize("factor", [4, 5, 20])
def test_an_amplification_is_no_loss_in_the_others(panel, tmp_path, factor):
    scale(panel, panel.gene == "DSP", ["Control02"], factor)
    (found,) = call(panel, tmp_path).calls
    assert found.sample == "Control02" and found.copy_number == pytest.approx(2 * factor, rel=0.1)


def test_a_woman_with_one_x_gives_the_others_no_call(panel, tmp_path):
    on_x = panel[panel.chrom == "X"].iloc[:, FIRST_SAMPLE:].sum() / panel.iloc[:, FIRST_SAMPLE:].sum()
    table = panel.drop(columns=on_x.index[on_x < 0.045])
    scale(table, table.chrom == "X", ["Control01"], 0.5)
    found = call(table, tmp_path, sex="female").calls
    assert [(each.sample, each.chrom, each.copy_number) for each in found] == [("Control01", "X", 1)]


@pytest.mark.parametrize(("count", "carriers"), [(6, 2), (16, 8)])
def test_a_long_deletion_that_several_have_is_theirs_alone(panel, tmp_path, count, carriers):
    table = people(panel, count)
    scale(table, table.gene == "RYR2", names := table.columns[FIRST_SAMPLE:][:carriers], 0.5)
    assert events(call(table, tmp_path), "RYR2") == {(name, "RYR2", 1) for name in names}


def test_a_duplication_of_two_people_in_a_small_batch_is_found(panel, tmp_path):
    table = people(panel, 6)
    scale(table, table.index[table.gene == "DSP"][3:8], names := ["Control01", "Control02"], 1.5)
    assert events(call(table, tmp_path), "DSP") == {(name, "DSP", 3) for name in names}


def test_a_gain_of_nearly_half_of_an_exome_is_no_loss_in_the_others(data, tmp_path):
    table = read(data, "exomes")
    scale(table, table.start > 145e6, ["Exome1"], 1.5)
    large = [(each.sample, each.copy_number) for each in call(table, tmp_path).calls if each.length > 5e6]
    assert large == [("Exome1", 3)]


def test_an_empty_gene_does_not_take_in_the_far_one_before_it(panel, tmp_path):
    scale(panel, panel.gene == "TTN", ["Control02"], 0)
    assert events(call(panel, tmp_path)) == {("Control02", "TTN", 0)}


@pytest.mark.parametrize(("factor", "expected"), [(0, 0), (0.5, 1), (1.5, 3)])
def test_the_larger_gene_of_two_may_change(panel, tmp_path, factor, expected):
    table = panel[panel.gene.isin(["DSP", "PKP2"])].copy()
    scale(table, table.gene == "DSP", ["Control02"], factor)
    result = call(table, tmp_path)
    assert events(result) == {("Control02", "DSP", expected)}
    assert "uncertain which part" in result.samples["Control02"].qc["flags"]


def test_several_carriers_on_a_panel_of_two_genes_do_not_hide_each_other(panel, tmp_path):
    table = panel[panel.gene.isin(["MYH7", "MYBPC3"])].copy()
    planted = {("Control01", "MYH7", 1), ("Control02", "MYH7", 3), ("Control03", "MYBPC3", 1)}
    for sample, gene, copies in planted:
        scale(table, table.gene == gene, [sample], copies / 2)
    assert events(call(table, tmp_path)) == planted


def test_a_change_of_all_of_dmd_is_no_change_of_sex(panel, tmp_path):
    scale(panel, panel.gene == "DMD", ["Control01"], 0.5)
    scale(panel, panel.gene == "DMD", ["Control02"], 2)
    assert events(call(panel, tmp_path)) == {("Control01", "DMD", 1), ("Control02", "DMD", 2)}


def test_a_panel_of_dmd_alone_shows_a_boys_long_deletion_and_says_what_it_assumed(panel, tmp_path):
    table = panel[panel.gene == "DMD"].copy()
    scale(table, table.index[10:60], ["Control02"], 0)
    result = call(table, tmp_path)
    assert events(result) == {("Control02", "DMD", 0)}
    assert "X is assumed to have two copies" in result.samples["Control02"].qc["flags"]
