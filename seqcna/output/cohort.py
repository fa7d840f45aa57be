"""The files of a cohort: genotypes as a table and as one VCF, the sites' checks, and relatives."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from seqcna.model import Genome
from seqcna.model.genotypes import UNKNOWN, Genotypes, Pair
from seqcna.output import vcf
from seqcna.output.tables import append_rows, cell, number, open_text

VCF = "cohort.vcf.gz"
FILES = ("genotypes.tsv", "sites.tsv", "relatedness.tsv", VCF, f"{VCF}.tbi", f"{VCF}.csi")
_ALLELES = (
    ("DEL", "Loss of a copy"),
    ("DUP", "Gain of a copy"),
    ("CNV", "Site with several alleles, or none seen"),
)
_CHECKS = {
    "call_rate": ("CALL_RATE", "1", "Float", "Share of samples with a copy number"),
    "unrelated": ("UNRELATED", "1", "Integer", "Unrelated samples with a copy number"),
    "loss_frequency": ("LOSS_FREQUENCY", "1", "Float", "Share of those with fewer than their normal copies"),
    "gain_frequency": ("GAIN_FREQUENCY", "1", "Float", "Share of those with more"),
    "hardy_weinberg_p": (
        "HWE_P",
        "1",
        "Float",
        "P-value of Hardy-Weinberg equilibrium in unrelated diploids",
    ),
    "trios": ("TRIOS", "1", "Integer", "Children with a copy number, as their parents have"),
    "mendelian_errors": (
        "MENDELIAN_ERRORS",
        "1",
        "Integer",
        "Children whose copies their parents cannot give",
    ),
}
_FORMAT = (
    ("GT", "1", "String", "Genotype"),
    ("CN", "1", "Integer", "Copy number"),
    ("CNQ", "1", "Float", "Phred-scaled chance that the copy number is wrong"),
)


def write_cohort(
    stage: Callable[[str], Path],
    genotypes: Genotypes,
    pairs: Sequence[Pair] | None,
    base_at: vcf.BaseAt | None,
) -> None:
    """`stage` gives the path for each file's name."""
    kinds, _ = genotypes.alleles
    _write_genotypes(stage("genotypes.tsv"), genotypes)
    checks = zip(*(values.tolist() for values in genotypes.checks.values()), strict=True)
    rows = (
        (*site[:3], site.label, kind, *own)
        for site, kind, own in zip(genotypes.sites, kinds, checks, strict=True)
    )
    append_rows(
        stage("sites.tsv"), chain([("chrom", "start", "end", "name", "allele", *genotypes.checks)], rows)
    )
    genome = _with_all_contigs(genotypes)
    stage(VCF + vcf.index_suffix(genome))
    header = vcf.header(genotypes.samples, genome, _ALLELES, (*vcf.PLACE_INFO, *_CHECKS.values()), _FORMAT)
    vcf.write_indexed(stage(VCF), chain(header, _records(genotypes, base_at)), genome)
    if pairs is not None:
        columns = "sample1", "sample2", "kinship", "opposite_homozygotes", "markers", "relationship"
        append_rows(stage("relatedness.tsv"), [columns, *pairs])


def _with_all_contigs(genotypes: Genotypes) -> Genome:
    genome = genotypes.genome
    others = {site.chrom: site.end for site in genotypes.sites if site.chrom not in genome.lengths}
    return Genome({**genome.lengths, **others}, exact=False) if others else genome


@cache
def _quality(tenths: int, missing: str) -> str:
    return missing if tenths < 0 else number(tenths / 10)


def _tenths(quality: np.ndarray) -> list[int]:
    tenths: list[int] = np.rint(np.nan_to_num(10 * quality, nan=-1)).astype(int).tolist()
    return tenths


def _write_genotypes(path: Path, genotypes: Genotypes) -> None:
    places = ["\t".join(map(cell, (*site[:3], site.label))) for site in genotypes.sites]
    with open_text(path) as table:
        table.write("sample\tchrom\tstart\tend\tname\tcopy_number\tquality\n")
        for column, sample in enumerate(map(cell, genotypes.samples)):
            own = zip(
                places,
                genotypes.copies[:, column].tolist(),
                _tenths(genotypes.quality[:, column]),
                strict=True,
            )
            table.writelines(
                f"{sample}\t{place}\t{'' if copies == UNKNOWN else copies}\t{_quality(tenths, '')}\n"
                for place, copies, tenths in own
            )


def _records(genotypes: Genotypes, base_at: vcf.BaseAt | None) -> Iterator[str]:
    kinds, others = genotypes.alleles
    is_variable = (genotypes.changes * ~others).any(axis=1)
    for row, (site, kind) in enumerate(zip(genotypes.sites, kinds, strict=True)):
        position, start = vcf.place(site.chrom, site.start, site.label, base_at)
        info = [] if site.precise else ["IMPRECISE"]
        info.append(f"END={site.end};SVTYPE={kind};SVLEN={site.end - position}")
        if site.start == 0:
            info.append("START=1")
        checks = ((_CHECKS[name][0], float(values[row])) for name, values in genotypes.checks.items())
        info += [f"{key}={number(value)}" for key, value in checks if not math.isnan(value)]
        has_alleles = ~others[row] & (kind != "CNV" or not is_variable[row])
        own = (
            genotypes.copies[row].tolist(),
            genotypes.normal_copies[row].tolist(),
            has_alleles.tolist(),
            _tenths(genotypes.quality[row]),
        )
        cells = "\t".join(
            f"{_genotype(copies, normal, is_told)}:{_quality(tenths, '.')}"
            for copies, normal, is_told, tenths in zip(*own, strict=True)
        )
        yield f"{start}\t<{kind}>\t.\tPASS\t{';'.join(info)}\tGT:CN:CNQ\t{cells}"


@cache
def _genotype(copies: int, normal: int, has_alleles: bool) -> str:
    """GT and CN. With several alleles at a site, a total does not say which a person has."""
    is_known = copies != UNKNOWN
    alleles = (
        ("1" * abs(copies - normal)).rjust(normal, "0") if is_known and has_alleles else "." * max(normal, 1)
    )
    return f"{'/'.join(alleles)}:{copies if is_known else '.'}"
