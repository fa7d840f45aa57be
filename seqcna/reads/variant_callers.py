"""What variant callers mean by their records: which are germline SNVs, and where the reads are counted."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from seqcna.formats.vcf import Records, SiteText, Vcf
from seqcna.model import InputError

# The FORMAT fields that count reads, with their most values. A second ALT is a gVCF's symbolic allele.
_FIELDS = {"AD": 2, "RD": 2, "RO": 2, "AO": 2, "NR": 2, "NV": 2, "ADF": 2, "ADR": 2, "DP4": 4}
KNOWN_FIELDS = "the FORMAT field AD, nor in RD and AD, RO and AO, NR and NV, ADF and ADR, or DP4"

# Filters by which Mutect2, DeepSomatic and ClairS mark inherited variants; and those that such variants
# also get, for being in a normal or beside one another.
_GERMLINE = "(?i:germline|germline_risk|nonsomatic)"
_ALSO_GERMLINE = (
    "(?i:normal_artifact|artifact_in_normal|alt_allele_in_normal|panel_of_normals|pon|haplotype"
    "|clustered_events)"
)
_SOMATIC_CALLER = re.compile(
    rf"##FILTER=<ID={_GERMLINE},|##(source=|GATKCommandLine.*?ID=)(?i:mutect|FilterMutectCalls)"
)
_INHERITED = re.compile(rf"(?:{_ALSO_GERMLINE};)*{_GERMLINE}(?:;{_GERMLINE}|;{_ALSO_GERMLINE})*".encode())
_PASSING = (b"PASS", b".")
_GVCF_ALTS = [f"{base},{symbolic}".encode() for base in "ACGTacgt" for symbolic in ("<NON_REF>", "<*>")]
NO_SNV, _SOMATIC = "not a biallelic SNV", "somatic"  # reasons to drop a record


def _are_substitutions(bases: np.ndarray) -> np.ndarray:
    is_base = bases.view(np.uint8) > 0
    return is_base[:, 0] & is_base[:, 1]


class GermlineSieve:
    """Flags the sound, inherited, biallelic SNVs. `dropped` counts by reason.

    A somatic caller passes mutations, whose share of reads says nothing of the two haplotypes.
    """

    def __init__(self, vcf: Vcf) -> None:
        self._path = vcf.path
        self.dropped: Counter[str] = Counter()
        self._is_somatic = any(map(_SOMATIC_CALLER.match, vcf.header))

    def preselect(self, records: Records) -> np.ndarray:
        """Drop what the bases alone rule out, such as reference blocks, before a BCF is turned into text."""
        kept = _are_substitutions(records.bases)
        self.dropped[NO_SNV] += kept.size - int(np.count_nonzero(kept))
        return kept

    def __call__(self, sites: SiteText) -> np.ndarray:
        kept: np.ndarray = _are_substitutions(sites.bases) & (sites.widths("REF") == 1)
        rows = np.flatnonzero(kept & (sites.widths("ALT") > 1))
        kept[rows] = np.isin(sites.cells("ALT", rows), _GVCF_ALTS)
        self.dropped[NO_SNV] += kept.size - int(np.count_nonzero(kept))
        rows = np.flatnonzero(kept)
        filters = sites.cells("FILTER", rows)
        passed = np.isin(filters, _PASSING)
        if self._is_somatic:
            inherited = [each for each in set(filters.tolist()) if _INHERITED.fullmatch(each)]
            steps = [(_SOMATIC, passed), ("filtered", ~np.isin(filters, np.array(inherited, "S")))]
        else:
            steps = [("filtered", ~passed), (_SOMATIC, sites.flagged(b"SOMATIC")[rows])]
        for reason, fails in steps:
            self.dropped[reason] += int(np.count_nonzero(kept[rows[fails]]))
            kept[rows[fails]] = False
        return kept

    def require_germline(self, kept: int) -> None:
        """People inherit far more SNVs than tumours gain. Fewer are those that nearly passed for somatic."""
        if kept < (somatic := self.dropped[_SOMATIC]):
            raise InputError(
                f"{self._path} is a somatic caller's, with {somatic:,} somatic SNVs and only {kept:,} marked "
                "as germline; give a germline caller's VCF, or run Mutect2 with --genotype-germline-sites "
                "and keep all that FilterMutectCalls writes"
            )
        if not kept:
            raise InputError(f"{self._path} has no biallelic SNV whose FILTER is PASS or '.'; check the file")


def read_fields(vcf: Vcf) -> dict[str, int]:
    """The fields to ask `Vcf.records` for. A header that declares none may hide any."""
    numeric = vcf.declared("FORMAT", "Type=Integer") | {"AD"} if vcf.declared("FORMAT") else _FIELDS
    return {key: count for key, count in _FIELDS.items() if key in numeric}


def allele_reads(values: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Reads of REF and of ALT, from the first fields that give both; elsewhere one is NaN or negative."""
    readings = _readings(values)
    reference, alt = next(readings)
    for other_reference, other_alt in readings:
        known = (reference >= 0) & (alt >= 0)
        reference, alt = np.where(known, reference, other_reference), np.where(known, alt, other_alt)
    return reference, alt


def _readings(values: Mapping[str, np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    first = {key: own[..., 0] for key, own in values.items()}
    yield first["AD"], values["AD"][..., 1]
    if "RD" in values:  # VarScan, whose AD is of ALT alone. VarDict's RD has a value for each strand.
        yield np.where(np.isnan(values["RD"][..., 1]), first["RD"], np.nan), first["AD"]
    if {"RO", "AO"} <= values.keys():  # FreeBayes
        yield first["RO"], first["AO"]
    if {"NR", "NV"} <= values.keys():  # Platypus: all reads, and those of the variant
        yield first["NR"] - first["NV"], first["NV"]
    if {"ADF", "ADR"} <= values.keys():  # by strand
        yield first["ADF"] + first["ADR"], values["ADF"][..., 1] + values["ADR"][..., 1]
    if "DP4" in values:  # samtools: REF and then ALT, by strand
        yield values["DP4"][..., :2].sum(-1), values["DP4"][..., 2:].sum(-1)
