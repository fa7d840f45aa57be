"""Array signals in a VCF or BCF with the FORMAT fields BAF and LRR, as gtc2vcf writes them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seqcna.arrays.marker_table import MarkerTable
from seqcna.arrays.reports.roster import MAX_ARRAY_MARKERS
from seqcna.formats.text import Labels
from seqcna.formats.vcf import KEPT_ALLELES, PhaseReader, Records, Vcf, open_vcf
from seqcna.model import NO_CALL, InputError
from seqcna.support.files import StrPath
from seqcna.support.limits import require_few_samples

_FIELDS = {"BAF": 1, "LRR": 1}
_ALLELES = ("ALLELE_A", "ALLELE_B")
_ENOUGH_HOMOZYGOTES = 2000  # markers, to tell whether BAF is the share of ALT
_MAX_CONTRARY = 0.05  # an array's B is REF at about half of the markers


def read_vcf(path: StrPath) -> tuple[MarkerTable, list[str], Iterator[tuple[slice, dict[str, np.ndarray]]]]:
    """The markers, the samples, and blocks of markers x samples under the names of Signals' fields.

    BAF stays as written, and genotype, phase and bases follow its allele: INFO/ALLELE_B, or else ALT.
    Where BAF proves to be of neither, the homozygotes orient the genotypes, and phase and bases are unknown.
    """
    vcf = open_vcf(path)
    if lacking := sorted(_FIELDS.keys() - vcf.declared("FORMAT")):
        raise InputError(f"{path} declares no FORMAT field {' or '.join(lacking)}; export both BAF and LRR")
    if not vcf.samples:
        raise InputError(f"{path} has no samples; give a VCF with each sample's BAF and LRR")
    require_few_samples(len(vcf.samples), path)
    table = read_site_table(vcf)
    oriented = table.coding == "A/B" or _baf_is_of_alt(vcf)
    if not oriented:
        table = replace(table, coding="A/B", bases=None)
    return table, vcf.samples, _blocks(vcf, oriented)


def _indices(records: Records) -> np.ndarray:
    """The allele numbers of A and B, as two columns. gtc2vcf gives -1 for one that it could not place."""
    stated = np.column_stack([records.info[key] for key in _ALLELES])
    return np.where(np.isnan(stated), (0, 1), stated.clip(-1, 127)).astype(np.int8)


def read_site_table(vcf: Vcf) -> MarkerTable:
    chroms, parts, count, stated = [], [], 0, False
    for records in vcf.records(info=(*_ALLELES, "GC", "INTENSITY_ONLY")):
        if (count := count + len(records)) > MAX_ARRAY_MARKERS:
            raise InputError(f"{vcf.path} has more than the limit of {MAX_ARRAY_MARKERS:,} markers")
        stated |= bool(np.isfinite(records.info["ALLELE_B"]).any())
        indices = _indices(records)
        bases = np.take_along_axis(records.bases, indices.clip(0, KEPT_ALLELES - 1), axis=1)
        bases[((indices < 0) | (indices >= KEPT_ALLELES) | (bases == b"")).any(axis=1)] = b""
        chroms.append(records.chroms)
        gc, intensity_only = records.info["GC"].astype(np.float32), records.info["INTENSITY_ONLY"] > 0
        parts.append((_names(records), records.positions, gc, bases, intensity_only))
    if not count:
        raise InputError(f"{vcf.path} has no records; check that it is the right file")
    names, positions, gc, bases, intensity_only = map(np.concatenate, zip(*parts, strict=True))
    return MarkerTable(
        names,
        Labels.joined(chroms),
        positions,
        gc=gc if np.isfinite(gc).any() else None,
        bases=bases,
        intensity_only=intensity_only,
        coding="A/B" if stated else "REF/ALT",
    )


def _names(records: Records) -> np.ndarray:
    """A record without an ID is named CHROM:POS:REF:ALT."""
    unnamed = records.names == b"."
    if not unnamed.any():
        return records.names
    made = np.char.encode(records.chroms.names, "utf-8")[records.chroms.codes]
    for part in (records.positions.astype(f"S{len(str(records.positions.max()))}"), *records.bases.T[:2]):
        made = np.char.add(np.char.add(made, b":"), part)
    return np.where(unnamed, made, records.names)


def _genotypes(records: Records) -> tuple[np.ndarray, np.ndarray]:
    """Copies of B, and 1 where the second allele is B."""
    a, b = _indices(records).T[:, :, None]
    first, second = records.alleles[..., 0], records.alleles[..., 1]
    called = ((first == a) | (first == b)) & ((second == a) | (second == b)) & (first >= 0) & (second >= 0)
    on_second = (second == b).view(np.int8)
    genotype = np.where(called, on_second + (first == b), np.int8(NO_CALL))
    return genotype, on_second


def _agreement(genotype: np.ndarray, baf: np.ndarray) -> np.ndarray:
    """Per marker: positive if the homozygotes' BAF is on the side of their genotype, negative if not."""
    agreement: np.ndarray = np.nansum(np.where(genotype == NO_CALL, 0, genotype - 1) * (baf - 0.5), axis=1)
    return agreement


def _baf_is_of_alt(vcf: Vcf) -> bool:
    informative = contrary = 0
    for records in vcf.records(_FIELDS, _ALLELES):
        agreement = _agreement(_genotypes(records)[0], records.values["BAF"][..., 0])
        informative += int(np.count_nonzero(agreement))
        contrary += int(np.count_nonzero(agreement < 0))
        if informative >= _ENOUGH_HOMOZYGOTES:
            break
    return contrary <= _MAX_CONTRARY * informative


def _blocks(vcf: Vcf, oriented: bool) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
    start, genotyped = 0, "GT" in vcf.declared("FORMAT")
    phase = PhaseReader(len(vcf.samples))
    for records in vcf.records(_FIELDS, _ALLELES):
        block = {key.lower(): records.values[key][..., 0] for key in _FIELDS}
        if genotyped:
            block["genotype"], on_second = _genotypes(records)
            if oriented:
                block["phase"] = phase(records, block["genotype"] == 1, on_second)
            else:
                genotype = block["genotype"]
                flipped = (_agreement(genotype, block["baf"]) < 0)[:, None] & (genotype != NO_CALL)
                genotype[flipped] = 2 - genotype[flipped]
        yield slice(start, start + len(records)), block
        start += len(records)
