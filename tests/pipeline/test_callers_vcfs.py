"""Families in VCFs as variant callers write them: shallow, or without reference sites."""

import numpy as np
import pytest

from seqcna import call
from seqcna.model import Pedigree, Person

SITES, CONTIGS, SPACING = 10_000, 4, 3000
HEADER = "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT "
PEOPLE = ("father", "mother", "child")
TRIO = Pedigree({"child": Person("father", "mother")})


def reads(depth, first_contig=(0.5, 0, 0.5, 0)):
    """REF and ALT by person. `first_contig` has the shares of the parents' four haplotypes in the child."""
    random, size = np.random.default_rng(0), SITES * CONTIGS
    haplotypes = random.random((6, size)) < random.uniform(0.05, 0.95, size)
    shares = dict(zip(("father", "mother", "stranger"), haplotypes.reshape(3, 2, -1).mean(1), strict=True))
    shares["child"] = haplotypes[[0, 2]].mean(0)
    shares["child"][:SITES] = np.array(first_contig) @ haplotypes[:4, :SITES]
    counts = {}
    for name, share in shares.items():
        total = random.poisson(depth, size)
        alt = random.binomial(total, share.clip(0.004, 0.996))
        counts[name] = np.column_stack([total - alt, alt])
    return counts


def write(path, counts, names, only_variants=False):
    lines = [HEADER + " ".join(names)]
    for site, row in enumerate(np.stack([counts[name] for name in names], 1).tolist()):
        if not only_variants or any(alt > 1 for _, alt in row):
            cells = " ".join(f"{int(not ref)}/{int(alt > 1)}:{ref},{alt}" for ref, alt in row)
            lines.append(f"{site // SITES + 1} {site % SITES * SPACING + 1} . A G . . . GT:AD {cells}")
    path.write_text("\n".join([*lines, ""]).replace(" ", "\t"))
    return path


def separate(folder, counts, names):
    return [write(folder / f"{name}.vcf", counts, [name], only_variants=True) for name in names]


def summary(result):
    return [(row.sample, row.chrom, row.type, row.parent) for row in result.calls]


@pytest.mark.parametrize("depth", [6, 8, 12])
def test_a_shallow_trio_has_its_one_event_and_its_parents(tmp_path, depth):
    path = write(tmp_path / "trio.vcf", reads(depth, (0.75, 0, 0.25, 0)), PEOPLE)
    result = call(path, pedigree=TRIO)
    assert summary(result) == [("child", "1", "cnloh", "father")]


@pytest.mark.parametrize("depth", [4, 8])
def test_a_shallow_stranger_is_no_father(tmp_path, depth):
    path = write(tmp_path / "pair.vcf", reads(depth), ("stranger", "child"))
    result = call(path, pedigree=Pedigree({"child": Person("stranger")}))
    assert "unrelated" in result.qc["child"]["family_problem"]
    assert not result.calls


@pytest.mark.parametrize(
    ("shares", "kind", "parent"),
    [((0, 0, 0.5, 0.5), "heterodisomy", "mother"), ((1, 0, 0, 0), "cnloh", "father")],
)
def test_separate_files_of_variants_show_a_disomy(tmp_path, shares, kind, parent):
    result = call(separate(tmp_path, reads(30, shares), PEOPLE), pedigree=TRIO)
    assert summary(result) == [("child", "1", kind, parent)]


def test_separate_files_of_variants_show_a_wrong_father(tmp_path):
    paths = separate(tmp_path, reads(30), ("stranger", "child"))
    result = call(paths, pedigree=Pedigree({"child": Person("stranger")}))
    assert "unrelated" in result.qc["child"]["family_problem"]


def test_zeros_that_fill_a_merged_file_are_no_deletions(tmp_path):
    counts = {name: own * (own[:, 1:] > 1) for name, own in reads(30).items()}
    assert not call(write(tmp_path / "merged.vcf", counts, PEOPLE, only_variants=True), pedigree=TRIO).calls


def test_a_sample_without_allele_depths_fails_alone(tmp_path):
    header, columns, *rows = write(tmp_path / "a.vcf", reads(30), ["child"]).read_text().splitlines()
    (tmp_path / "a.vcf").write_text(
        "\n".join([header, f"{columns}\tbare", *(f"{row}\t0/1" for row in rows), ""])
    )
    failures = call(tmp_path / "a.vcf").failures
    assert list(failures) == ["bare"]
    assert "no AD" in failures["bare"]
