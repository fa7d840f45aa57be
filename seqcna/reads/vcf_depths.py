"""The reads of each allele at the SNVs of a VCF or BCF."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from seqcna.formats.vcf import PhaseReader, Vcf, open_vcf
from seqcna.model import Genome, InputError
from seqcna.model.genome import MAX_CONTIG_LENGTH
from seqcna.reads.allele_depths import CALL, AlleleDepths, AlleleFile, SiteBlock, gather, stored_reads
from seqcna.reads.variant_callers import KNOWN_FIELDS, GermlineSieve, allele_reads, read_fields
from seqcna.support.files import StrPath
from seqcna.support.limits import require_few_samples

LEAST_HOMOZYGOTES = 20  # to judge whether the reads bear out the genotypes
HOMOZYGOUS_SHARE = 0.75  # of ALT: midway between one copy of two and both


def open_vcf_depths(path: StrPath) -> AlleleFile:
    vcf = open_vcf(path)
    return AlleleFile(
        path=vcf.path,
        samples=vcf.samples,
        declared=Genome(vcf.contig_lengths()),
        has_genotypes=True,
        reader=partial(_read, vcf),
    )


def _read(vcf: Vcf, file: AlleleFile, spill: Path) -> AlleleDepths:
    if not vcf.samples:
        raise InputError(f"{vcf.path} has no samples; give a VCF with GT and AD for each")
    require_few_samples(len(vcf.samples), vcf.path)
    sieve, phase = GermlineSieve(vcf), PhaseReader(len(vcf.samples))
    homozygotes = np.zeros(2, np.int64)

    def blocks() -> Iterator[SiteBlock]:
        preselect = sieve.preselect if vcf.binary else None
        for records in vcf.records(read_fields(vcf), select=preselect, sift=sieve):
            if not 0 < records.positions.min() <= records.positions.max() <= MAX_CONTIG_LENGTH:
                raise InputError(
                    f"{vcf.path} has an SNV whose POS is not 1 to {MAX_CONTIG_LENGTH:,}; mend it"
                )
            first, second = records.alleles[..., 0], records.alleles[..., 1]
            mixed = (np.minimum(first, second) == 0) & (np.maximum(first, second) == 1)
            calls = np.empty(mixed.shape, CALL)
            calls["reads"], calls["ploidy"] = stored_reads(*allele_reads(records.values)), records.ploidies
            calls["phase"] = phase(records, mixed, second)
            homozygotes[:] += _homozygote_tally(calls["reads"][(first == 1) & (second == 1)])
            yield SiteBlock(
                records.chroms, records.positions, records.names, records.bases[:, :2], calls, mixed.sum(1)
            )

    depths = gather(file, blocks(), sieve.dropped, spill)
    sieve.require_germline(len(depths.sites))
    _require_reads(vcf, depths.sites, *homozygotes)
    return depths


def _homozygote_tally(reads: np.ndarray) -> tuple[int, int]:
    """Of the calls of ALT alone: those with reads, and those whose reads say otherwise."""
    reference, alt = reads[reads[:, 0] + reads[:, 1] > 0].T
    return alt.size, int(np.count_nonzero(alt < HOMOZYGOUS_SHARE * (reference + alt)))


def _require_reads(vcf: Vcf, sites: np.ndarray, homozygotes: int, contrary: int) -> None:
    remedy = "call variants again with AD (bcftools mpileup -a AD)"
    if not sites["covered"].any():
        raise InputError(
            f"{vcf.path} gives no reads of both REF and ALT in {KNOWN_FIELDS}; {remedy}, "
            "or give array signals to seqcna array"
        )
    if homozygotes >= LEAST_HOMOZYGOTES and 2 * contrary > homozygotes:
        raise InputError(
            f"{vcf.path}: AD does not hold the reads of REF and then of ALT, since it contradicts "
            f"{contrary:,} of the {homozygotes:,} genotypes 1/1; {remedy}"
        )
