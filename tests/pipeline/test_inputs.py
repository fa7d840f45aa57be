from dataclasses import replace

import numpy as np
import pytest

import seqcna
from seqcna.model import InputError, Mask, ReadFilters
from seqcna.pipeline.setup import Setup
from tests.pipeline.samples import CASE, NORMALS, WORLD, assert_planted, spans, with_contigs, without_prefix

METHODS = pytest.mark.parametrize("method", ["default", "published"])


@pytest.fixture
def no_counting(monkeypatch):
    monkeypatch.setattr(Setup, "load", lambda *_: pytest.fail("a sample was counted"))


@METHODS
def test_names_with_and_without_chr(tmp_path, method):
    bed = tmp_path / "mask.bed"
    bed.write_text("1\t5000\t600000\n2\t0\t400000\n")
    mask = Mask.from_intervals([("chr1", 5000, 600_000), ("chr2", 0, 400_000)])
    matching = seqcna.call(CASE, NORMALS, mask=mask, method=method)
    mixed = seqcna.call(CASE, [without_prefix(NORMALS[0]), NORMALS[1]], mask=bed, method=method)
    assert_planted(mixed.calls)
    assert spans(mixed) == spans(matching)


def test_each_case_keeps_its_own_spelling():
    result = seqcna.call([NORMALS[0], without_prefix(CASE)], NORMALS[1])
    assert [row.chrom for row in result.samples["case"].calls] == ["1", "2"]


@pytest.mark.parametrize("role", ["normals", "reference", "mask"])
def test_other_builds_are_refused_before_counting(tmp_path, no_counting, role):
    (tmp_path / "ref.fa").write_text(">2\n" + "A" * 400_100)
    (tmp_path / "mask.bed").write_text("2\t0\t400100\n")
    others = {
        "normals": with_contigs(NORMALS[0], {"chr2": 400_100}),
        "reference": tmp_path / "ref.fa",
        "mask": tmp_path / "mask.bed",
    }
    with pytest.raises(InputError, match=r"400000 .* 400100 .* different builds"):
        seqcna.call(CASE, out=tmp_path / "out", **{role: others[role]})
    assert not (tmp_path / "out").exists()


def test_a_pool_must_match_the_case(tmp_path):
    seqcna.pool(NORMALS, pool := tmp_path / "normals.pool")
    assert_planted(seqcna.call(CASE, pool=pool).calls)
    for case, message in (
        (with_contigs(CASE, {"chr2": 400_100}), "different builds"),
        (replace(CASE, filters=ReadFilters(30)), "--min-mapping-quality"),
        (NORMALS[0], "its own normal"),
    ):
        with pytest.raises(InputError, match=message):
            seqcna.call(case, pool=pool)


def test_accessory_contigs_get_one_log_line(caplog):
    extra = {"HLA-A*01:01": 3000, "hs37d5": 50_000} | {f"chrUn_{n}_decoy": 2000 for n in range(3000)}
    normals = [with_contigs(normal, {"chrM": 16_571}) for normal in NORMALS]
    with caplog.at_level("INFO"):
        result = seqcna.call(with_contigs(CASE, extra | {"chrM": 16_569}), normals)
    assert_planted(result.calls)
    assert caplog.text.count("skipping") == caplog.text.count("skipping 3003 contigs") == 1


def test_other_filters_are_refused(tmp_path, no_counting):
    with pytest.raises(InputError, match="--min-mapping-quality 30"):
        seqcna.call(CASE, replace(NORMALS[0], filters=ReadFilters(30)))
    seqcna.write_counts(CASE, tmp_path / "a.counts")
    with pytest.raises(InputError, match="--min-mapping-quality 20"):
        seqcna.count(tmp_path / "a.counts", min_mapping_quality=30)


@METHODS
def test_the_case_is_not_its_own_normal(method):
    with pytest.raises(InputError, match="its own normal"):
        seqcna.call(CASE, [NORMALS[0], CASE], method=method)
    second_only = replace(CASE, bins={"chr2": CASE.bins["chr2"]})
    for case in (CASE, second_only):
        with pytest.raises(InputError, match="same reads"):
            seqcna.call(case, replace(case, sample="renamed"), method=method)


@METHODS
def test_a_case_without_reads_is_refused(method):
    with pytest.raises(InputError, match="0 usable fragments"):
        seqcna.call(replace(CASE, bins={}), NORMALS, method=method)


@pytest.mark.parametrize("options", [{}, {"method": "published"}, {"cohort": True}])
def test_bad_samples_fail_alone(tmp_path, options):
    seqcna.write_counts(replace(CASE, sample="cut"), cut := tmp_path / "cut.counts")
    cut.write_bytes(cut.read_bytes()[:-50])
    result = seqcna.call(
        [replace(CASE, sample="empty", bins={}), cut, CASE], NORMALS, out=tmp_path, **options
    )
    assert set(result.failures) == {"empty", str(cut)}
    assert_planted(result.calls)
    rows = [line.split("\t") for line in (tmp_path / "qc.tsv").read_text().splitlines()[1:]]
    assert {row[0]: row[1] for row in rows} == {"empty": "failed", str(cut): "failed", "case": "ok"}
    assert {path.name for path in tmp_path.glob("*.vcf.gz")} - {"cohort.vcf.gz"} == {"case.vcf.gz"}


def test_an_exome_needs_normals_and_targets(tmp_path):
    def captured(counts):
        bins = {name: values * (np.arange(values.size) % 100 < 10) for name, values in counts.bins.items()}
        return replace(counts, bins=bins)

    case, normals = captured(CASE), list(map(captured, NORMALS))
    targets = Mask.from_intervals(
        (name, at, at + 1000) for name, size in WORLD.genome.lengths.items() for at in range(0, size, 10_000)
    )
    for options in ({}, {"normals": normals}, {"mask": targets}, {"normals": normals, "mask": targets}):
        with pytest.raises(InputError, match="with --targets"):
            seqcna.call(case, **options)
    rows = ((name, *span) for name in WORLD.genome.lengths for span in targets.intervals(name))
    (bed := tmp_path / "targets.bed").write_text("".join("{}\t{}\t{}\n".format(*row) for row in rows))
    result = seqcna.call(
        captured(WORLD.sample("healthy")), [*normals, captured(WORLD.sample("third"))], targets=bed
    )
    assert not result.failures
    assert not result.calls


@METHODS
def test_imported_wig_counts(tmp_path, method):
    paths = [tmp_path / f"{counts.sample}.wig" for counts in (CASE, *NORMALS)]
    for path, counts in zip(paths, (CASE, *NORMALS), strict=True):
        with path.open("w") as wig:
            for name, values in counts.bins.items():
                wig.write(f"fixedStep chrom={name} start=1 step=1000 span=1000\n")
                wig.writelines(f"{2 * total}\n" for total in values.reshape(-1, 10).sum(axis=1))
    assert_planted(seqcna.call(paths[0], paths[1:], method=method, out=tmp_path / "out").calls)


@METHODS
def test_the_same_files_at_any_thread_count(tmp_path, method):
    reference, folders = WORLD.write_fasta(tmp_path / "ref.fa"), []
    for threads in (1, 3):
        out = tmp_path / str(threads)
        result = seqcna.call(
            CASE, NORMALS, out=out, reference=reference, mask=WORLD.mask(), method=method, threads=threads
        )
        folders.append({path.name: path.read_bytes() for path in out.iterdir() if path.is_file()})
    assert_planted(result.calls)
    assert folders[0] == folders[1]
