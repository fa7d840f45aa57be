"""Use every feature on simulated inputs, so that each kernel meets the types that real runs give it."""

import sys
from pathlib import Path

import numpy as np
import pysam
import pysam.bcftools

from seqcna.demo import exomes, families, tumour
from seqcna.demo.inputs import CASE, FASTA, LENGTHS, MAPPABILITY, NORMALS, bam_path
from seqcna.demo.run import run_demo
from seqcna.detectors import registry
from seqcna.formats.vcf import open_vcf
from seqcna.pipeline.arrays import array
from seqcna.pipeline.calling import call
from seqcna.pipeline.counting import count_into
from seqcna.pipeline.genotyping import genotype
from seqcna.pipeline.mappability import write_mappability
from seqcna.pipeline.panel import panel
from seqcna.pipeline.pooling import pool
from seqcna.pipeline.segmenting import segment_table
from seqcna.reads.cram.warming import use_rare_kernels
from seqcna.simulate.tables import tab_separated
from seqcna.stats.cbs.segmentation import CbsParameters

# Between them they hold htslib's codecs, its three ways to store bases, and slices of several contigs.
CRAM_OPTIONS = (
    "version=3.0",
    "version=3.0,embed_ref=1,use_bzip2=1",
    "version=3.1,seqs_per_slice=100000,bases_per_slice=20000000",
    "version=3.1,multi_seq_per_slice=1",
    "version=3.1,archive,no_ref=1",
)
THREADS = 1  # numba compiles one kernel at a time
CRAM_REGIONS = ("chr1:1-200000", "chr2:1-100000")
STORED_PANEL, READS_VCF, SMALL_REGION = "stored.panel", "reads.vcf", "chr1:100001-200000"


def use_every_feature(folder: Path) -> None:
    run_demo(folder, THREADS)
    inputs = folder / "inputs"
    for step in (_alignments, _genomes, _targets, _panels, _arrays, _variants, _tools):
        step(inputs)


def _alignments(inputs: Path) -> None:
    bam, fasta, sites = bam_path(inputs, CASE), inputs / FASTA, inputs / families.SITES
    files = [bam]
    use_rare_kernels()
    for number, options in enumerate(CRAM_OPTIONS):
        files.append(cram := inputs / f"case{number}.cram")
        words = "-O", f"cram,{options}", "-T", fasta, "--write-index", "-o", cram, bam, *CRAM_REGIONS
        pysam.view(*map(str, words), catch_stdout=False)
    for file in files:
        for snps in (None, sites):
            for targets in (None, inputs / exomes.FOLDER / exomes.TARGETS):
                count_into([file], inputs / "counted", None, THREADS, snps, fasta, targets)


def _genomes(inputs: Path) -> None:
    fasta, track, counts = inputs / FASTA, inputs / MAPPABILITY, inputs / "counts"
    bams = [bam_path(inputs, sample) for sample in (CASE, *NORMALS)]
    count_into(bams, counts, None, THREADS)
    case, *normals = (counts / bam.with_suffix(".counts").name for bam in bams)
    stored, sites = inputs / "normals.pool", inputs.parent / "results" / "calls.tsv"
    pool(normals, stored, reference=fasta, mask=track, threads=THREADS)
    call([case], pool=stored, reference=fasta, mask=track, threads=THREADS)
    call([case], threads=THREADS)
    call([case, *normals], cohort=True, threads=THREADS)
    call([case], normals, mask=track, method="published", threads=THREADS)
    call(bams[:1], bams[1:], reference=fasta, mask=track, regions=[SMALL_REGION], threads=THREADS)
    genotype(bams[:1], bams[1:], sites=[sites], reference=fasta, mask=track, threads=THREADS)


def _targets(inputs: Path) -> None:
    folder = inputs / exomes.FOLDER
    case, *normals = (folder / f"{sample.name}.counts" for sample in exomes.batch())
    pool(normals, folder / "normals.pool", reference=inputs / FASTA, threads=THREADS)
    call([case], pool=folder / "normals.pool", reference=inputs / FASTA, threads=THREADS)


def _panels(inputs: Path) -> None:
    text, binary = inputs / families.PANEL, inputs / "panel.bcf"
    pysam.bcftools.view("-Ob", "-o", str(binary), str(text), catch_stdout=False)
    for phased in (text, binary):
        panel(phased, markers=inputs / families.MARKERS, out=inputs / STORED_PANEL, threads=THREADS)


def _arrays(inputs: Path) -> None:
    report, markers, pedigree = (
        inputs / name for name in (families.REPORT, families.MARKERS, families.PEDIGREE)
    )
    for method in ("default", "published"):
        array(
            report,
            markers=markers,
            pedigree=pedigree,
            panel=inputs / STORED_PANEL,
            detectors=[name for name in registry.names_for(registry.ARRAYS) if name != "whole-y"],
            samples=list(families.ARRAY_TRIO),
            method=method,
            threads=THREADS,
        )
    array(report, samples=["array_child"], tumour=True, threads=THREADS)


def _variants(inputs: Path) -> None:
    trio, single = inputs / READS_VCF, inputs / "single.bcf"
    _write_reads_vcf(trio, inputs / families.PANEL)
    pysam.bcftools.view("-Ob", "-s", "child", "-o", str(single), str(trio), catch_stdout=False)
    call([trio], pedigree=inputs / families.PEDIGREE, threads=THREADS)
    call([trio], tumour=True, threads=THREADS)
    call([single], panel=inputs / families.PANEL, regions=["chr1"], threads=THREADS)
    pair = inputs / tumour.FOLDER
    call([bam_path(pair, tumour.TUMOUR.sample)], snps=pair / families.SITES, tumour=True, threads=THREADS)


def _write_reads_vcf(path: Path, phased: Path) -> None:
    """The panel's first two people, and their child with a mosaic gain of chr2. The father is phased."""
    random, vcf = np.random.default_rng(0), open_vcf(phased)
    parents = np.concatenate([records.alleles[:, :2] for records in vcf.records({})])
    people = np.concatenate([parents, parents[:, None, :, 0]], axis=1)
    rows: list[list[str]] = [
        *([line] for line in vcf.header[:-1]),
        ['##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads of each allele">'],
        [*vcf.header[-1].split("\t")[:9], *(sample.name for sample in families.TRIO)],
    ]
    for site, alleles in zip(vcf.sites(), people, strict=True):
        reads = random.poisson([[20, 20], [20, 20], [20, 35 if site[0] == "chr2" else 20]])
        alts = (reads * alleles).sum(axis=1)
        calls = zip(alleles, "|//", reads.sum(axis=1) - alts, alts, strict=True)
        rows.append([*site, "GT:AD", *(f"{a}{bar}{b}:{ref},{alt}" for (a, b), bar, ref, alt in calls)])
    path.write_text(tab_separated(rows), encoding="utf-8")


def _tools(inputs: Path) -> None:
    for length in (24, 100):
        write_mappability(inputs / FASTA, length, inputs / f"k{length}.bw", THREADS)
    # Faint steps, in short and long contigs, so that every test of a split is needed.
    random = np.random.default_rng(0)
    rows: list[tuple[object, ...]] = [("chrom", "start", "end", "log2")]
    for chrom, bins in zip(LENGTHS, (20_000, 2_000, 150), strict=True):
        log2 = np.repeat(random.normal(0, 0.6, bins // 25), 25) + random.normal(0, 1, bins)
        rows += [(chrom, 10 * row, 10 * row + 10, f"{value:.3f}") for row, value in enumerate(log2)]
    (inputs / "log2.tsv").write_text(tab_separated(rows), encoding="utf-8")
    segment_table(inputs / "log2.tsv", inputs / "segments.tsv", CbsParameters(), THREADS)


if __name__ == "__main__":
    use_every_feature(Path(sys.argv[1]))
