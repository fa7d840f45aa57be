"""A population's SNPs on a reference: the bases that people carry, and a VCF of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pysam

from seqcna.model import Markers
from seqcna.simulate.reference import Reference
from seqcna.simulate.sample import Sample
from seqcna.simulate.tables import tab_separated


@dataclass(frozen=True, eq=False)
class Snps:
    reference: Reference
    markers: Markers

    @cached_property
    def bases(self) -> np.ndarray:
        """Rows of REF and ALT, which differ by a transition."""
        positions, contigs = self.markers.positions, self.reference.bases
        own = np.concatenate([contigs[chrom][positions[rows]] for chrom, rows in self.markers.rows.items()])
        return np.array([own, own ^ 2])

    def given_to(self, sample: Sample, haplotypes: np.ndarray) -> Sample:
        """`haplotypes` has a row for each homolog, of 0 for REF and 1 for ALT."""
        carried, positions = np.where(haplotypes, self.bases[1], self.bases[0]), self.markers.positions
        snps = {chrom: (positions[rows], carried[:, rows]) for chrom, rows in self.markers.rows.items()}
        return replace(sample, snps=snps)

    def described(self) -> Iterator[tuple[str, int, str, str, str]]:
        """Each SNP's contig, 1-based position, name, REF and ALT."""
        markers = self.markers
        for chrom, rows in markers.rows.items():
            columns = markers.positions[rows].tolist(), markers.names[rows], *self.bases[:, rows].tolist()
            for position, name, ref, alt in zip(*columns, strict=True):
                yield chrom, position + 1, name.decode(), "ACGT"[ref], "ACGT"[alt]

    def write_vcf(self, path: Path, people: Sequence[np.ndarray] = ()) -> None:
        """The sites; with the haplotypes of `people`, a phased panel."""
        assert self.markers.b_frequency is not None
        names = ["FORMAT", *(f"panel{number + 1}" for number in range(len(people)))] if people else []
        rows: list[Sequence[object]] = [
            ["##fileformat=VCFv4.2"],
            *([f"##contig=<ID={chrom},length={size}>"] for chrom, size in self.reference.lengths.items()),
            ['##INFO=<ID=AF,Number=A,Type=Float,Description="Frequency of ALT">'],
            ['##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'],
            ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", *names],
        ]
        codes = np.array([2 * first + second for first, second in people], int).reshape(-1, len(self.markers))
        genotypes = np.array(["0|0", "0|1", "1|0", "1|1"])[codes.T].tolist()
        for snp, frequency, own in zip(self.described(), self.markers.b_frequency, genotypes, strict=True):
            fixed = [*snp, ".", "PASS", f"AF={frequency:.3f}"]
            rows.append([*fixed, "GT", *own] if own else fixed)
        with pysam.BGZFile(str(path), "wb", None) as file:
            file.write(tab_separated(rows).encode())
