"""Known variants from a VCF, such as gnomAD's, dbVar's and those of the 1000 Genomes Project."""

from collections.abc import Iterator
from math import nan

from seqcna.formats.known.entries import EITHER, Entry, by_copies, call_types, share, variants
from seqcna.formats.sv_records import CopyRecord, copy_records, info_value
from seqcna.formats.vcf import Vcf
from seqcna.model import InputError, Region


def vcf_entries(vcf: Vcf) -> Iterator[Entry]:
    # gnomAD's exome CNVs have a site frequency, and their filter says only whether that is under 1%.
    declared = vcf.declared("INFO")
    of_exomes = "SF" in declared and "AF" not in declared
    for record in copy_records(vcf):
        try:
            frequencies = _frequencies(record, "SF" if of_exomes else "AF")
        except ValueError as error:
            raise InputError(f"{vcf.path}, at {record.chrom}:{record.start}: {error}") from None
        region = Region(record.chrom, record.start, record.end)
        yield from variants(region, record.name, frequencies, "" if of_exomes else record.filter)


def _frequencies(record: CopyRecord, key: str) -> dict[str, float]:
    """Of each direction, summed over the alleles."""
    if record.types == ["CNV"] and (listed := info_value(record.info, "CN_FREQ")):
        return by_copies(record.chrom, list(map(share, listed.split(","))))
    shares = list(map(share, info_value(record.info, key).split(",")))
    if len(shares) != len(record.types):
        shares = [nan] * len(record.types)
    if record.types[0] == "CN=0":  # in gnomAD-SV 2.1 the alleles stand for a person's copies
        return by_copies(record.chrom, shares)
    frequencies: dict[str, float] = {}
    for allele, frequency in zip(record.types, shares, strict=True):
        for direction in _directions(allele):
            frequencies[direction] = min(frequencies.get(direction, 0) + frequency, 1)
    return frequencies


def _directions(allele: str) -> tuple[str, ...]:
    if allele.startswith("CN") and (copies := allele[2:]).isdecimal():  # on one haplotype
        return () if int(copies) == 1 else ("gain",) if int(copies) else ("loss",)
    return call_types(allele.partition(":")[0]) or (EITHER if allele.startswith("CN") else ())
