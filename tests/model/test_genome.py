import pandas as pd
import pytest

from seqcna.model.builds import BUILDS, CHROMOSOMES
from seqcna.model.errors import InputError, UsageError
from seqcna.model.genome import Genome, canonical


def table(data, name):
    return pd.read_csv(data / "genomes" / f"{name}.tsv.gz", sep="\t", dtype={"chrom": str})


def ucsc_genome(data, alias):
    sizes = table(data, f"{alias}.chromsizes")
    return Genome(dict(zip(sizes["chrom"], sizes["end"].tolist(), strict=True)))


@pytest.mark.parametrize("build", BUILDS, ids=lambda build: build.name)
def test_builds_match_the_published_tables(data, build):
    (alias,) = build.aliases
    genome = ucsc_genome(data, alias)
    assert genome.build is build
    assert build.lengths == {name: genome.lengths[f"chr{name}"] for name in CHROMOSOMES}
    assert {canonical(name) for name in genome.primary} == set(CHROMOSOMES)
    for _, name, left, right in table(data, f"gwastools_centromeres.{alias}").to_numpy():
        assert genome.centromere(name) == (left // 1000 * 1000, right // 1000 * 1000)
    regions = table(data, f"gwastools_pseudoautosomal.{alias}").to_numpy()
    for name in "XY":
        expected = tuple((row[3] - 1, row[4]) for row in regions if row[1] == name and row[2] != "XTR")
        assert genome.pseudoautosomal(f"chr{name}") == expected


def test_other_species_have_no_build(data):
    mouse = ucsc_genome(data, "mm10")
    assert (mouse.build, mouse.centromere("chr1"), mouse.pseudoautosomal("chrX")) == (None, None, ())
    assert len(mouse.primary) == 21


def test_aliases_and_accessory_contigs():
    genome = Genome(
        dict.fromkeys(["chr1", "chrM", "HLA-A*01:01", "GL000207.1", "chr1_KI270706v1_random"], 99)
    )
    assert [genome.find(name) for name in ("1", "MT", "2")] == ["chr1", "chrM", None]
    assert genome.primary == ("chr1",)


def test_build_comparison():
    genome = Genome({"1": 1000, "MT": 16569})
    genome.require_same_build(Genome({"chr1": 1000, "chrM": 16571}), "a", "b")
    genome.require_same_build(Genome({"chr1": 900}, exact=False), "a", "b")
    for other in (Genome({"chr1": 900}), Genome({"chr1": 1100}, exact=False)):
        with pytest.raises(InputError, match=f"1000 bases long in a but {other.lengths['chr1']} in b"):
            genome.require_same_build(other, "a", "b")
    with pytest.raises(InputError, match="no contig in common"):
        genome.require_same_build(Genome({"2": 5}), "a", "b")


def test_regions():
    genome = Genome({"chr1": 5000, "HLA-A*01:01": 70})
    assert genome.region("1:1,001-9,000") == ("chr1", 1000, 5000)
    assert genome.region("HLA-A*01:01") == ("HLA-A*01:01", 0, 70)
    assert genome.region("HLA-A*01:01:2-3") == ("HLA-A*01:01", 1, 3)
    for text in ("chr2", "chr1:9-5", "chr1:6000-7000"):
        with pytest.raises(UsageError):
            genome.region(text)
