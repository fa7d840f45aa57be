"""The loader of VCFs with allele depths, and of SNP pileups: every sample in them is called."""

import logging
import os
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from seqcna.formats.file_types import is_snp_pileup
from seqcna.model import Genome, InputError, Markers, Mask, gaps
from seqcna.model.phase import UNPHASED
from seqcna.normalise.alleles.from_reads import ReadSignals, cohort_from_reads
from seqcna.normalise.alleles.variant_sites import (
    flags_within,
    join_sites,
    joined_genome,
    positions_by_contig,
    within,
)
from seqcna.normalise.study import Study
from seqcna.pipeline.genome import described
from seqcna.pipeline.joint import people_of
from seqcna.pipeline.loader import Inputs, one_study, study_of_alleles
from seqcna.pipeline.masks import Masks, reference_genome
from seqcna.pipeline.regions import located
from seqcna.pipeline.request import Request
from seqcna.reads.allele_depths import AlleleDepths, AlleleFile
from seqcna.reads.snp_pileup import open_snp_pileup
from seqcna.reads.vcf_depths import open_vcf_depths
from seqcna.support.files import StrPath
from seqcna.support.limits import require_few_samples

logger = logging.getLogger(__name__)


def open_variants(
    paths: Sequence[StrPath], masks: Masks, regions: Sequence[str], request: Request, scratch: Path
) -> Inputs:
    files = _open_files(paths)
    places = _places(files)
    implied = {tumour: normal for file in files for tumour, normal in file.pairs.items()}
    tumours = request.tumours.among(places, {} if request.published else implied)
    reference = None if request.reference is None else reference_genome(request.reference)
    markers: dict[str, object] = {}

    def require_fit(genome: Genome, label: str) -> None:
        masks.require_fit(genome, label)
        if reference is not None:
            genome.require_same_build(reference, label, str(request.reference))

    @cache
    def study() -> Study:
        """All sites are called, since an event may fill a region, and a tumour's fit needs them."""
        depths = [file.read(scratch / str(index)) for index, file in enumerate(files)]
        genome = described(joined_genome(depths, request.genome.build), request.genome, os.fspath(paths[0]))
        require_fit(genome, os.fspath(paths[0]))  # a header need not declare its contigs
        kept = masks.kept.named_as(genome)
        wanted = (
            Mask.from_intervals(located(regions, genome, request.gene_list)) if regions else Mask.everything()
        )
        for file in depths:
            _require_whole(file, genome, (kept, wanted))
        sites, rows, dropped = join_sites(depths, genome, kept)
        for reason, count in dropped.items():
            logger.info("left out %s sites: %s", f"{count:,}", reason)
        expected, unfit = flags_within(sites, wanted), {}
        if not expected.any():
            raise InputError("the regions hold no usable SNV; widen them")

        def load(sample: str) -> ReadSignals:
            index, column = places[sample]
            calls = depths[index].load(column)[rows[index]]
            calls[rows[index] < 0] = (-1, -1), UNPHASED, 0
            if fault := _fault(sample, calls, sites, expected):
                unfit[sample] = f"{paths[index]} {fault}"
                raise InputError(unfit[sample])
            return ReadSignals(calls["reads"], phase=calls["phase"] if calls["phase"].max() >= 0 else None)

        sexes = {name: request.stated_sex(name) for name in places}
        cohort = cohort_from_reads(sites, list(places), load, scratch, sexes, request.threads, tumours.pairs)
        if len(unfit) == len(places):
            raise InputError(unfit[next(iter(places))])
        markers.update(used=len(cohort.markers), dropped=dict(dropped))
        return study_of_alleles(cohort, request, tumours, wanted if regions else None)

    genomes = {str(file.path): file.declared for file in files if file.declared.lengths}
    for label, genome in genomes.items():
        require_fit(genome, label)
    return Inputs(
        platform="reads",
        signals=("alleles",),
        samples=list(places),
        wanted=list(places),
        studies=one_study(study),
        people=None if request.published else lambda: people_of(study()),
        genomes=genomes,
        parameters={"regions": list(regions), "sex": request.sex},
        record={"markers": markers},
    )


def _open_files(paths: Sequence[StrPath]) -> list[AlleleFile]:
    are_pileups = list(map(is_snp_pileup, paths))
    return [
        open_snp_pileup(path, named_by_file=sum(are_pileups) > 1) if is_pileup else open_vcf_depths(path)
        for path, is_pileup in zip(paths, are_pileups, strict=True)
    ]


def _require_whole(file: AlleleDepths, genome: Genome, masks: Sequence[Mask]) -> None:
    """Refuse a file that was cut at a line break or has a hole, unless the masks leave out what it lacks."""
    header = file.source.declared
    whole = Genome(genome.build.lengths) if genome.build else header
    runs = gaps.contig_runs(file.contigs, file.sites["contig"], file.sites["position"])
    ends = [end] if (end := gaps.lost_end(runs, whole if whole.lengths else None)) else []
    holes = gaps.holes({name: np.sort(own) for name, own in positions_by_contig(file)}, whole)
    for lost in chain(ends, holes):
        chrom = genome.find(lost.chrom) or header.find(lost.chrom) or lost.chrom
        places = np.linspace(lost.start, lost.end, 100)[1:-1]
        if np.logical_and.reduce([within(mask, chrom, places) for mask in masks]).any():
            raise InputError(
                f"{file.source.path} is {'cut short' if lost in ends else 'incomplete'}: it has no SNV in "
                f"{gaps.named(lost._replace(chrom=chrom))}; copy or make it again or, if it is meant as a "
                "subset, name what it covers with --region or what it lacks with --exclude"
            )


def _fault(sample: str, calls: np.ndarray, sites: Markers, expected: np.ndarray) -> str:
    """Why a sample's calls are not the read counts of the run's genome; empty if they are."""
    reference, alt = calls["reads"].T
    if (reference < 0).all():
        return f"gives no AD for {sample}; call its variants again with AD"
    # Two alleles prove nothing, since callers write them unless they are told otherwise.
    copies = sites.genome.ploidy.autosomes
    ploidies = calls["ploidy"][sites.autosomal & (sites.normal_copies(None) == copies)]
    if (usual := int(np.bincount(ploidies[ploidies > 0], minlength=1).argmax())) not in (0, 2, copies):
        kind = "haploid genotypes" if usual == 1 else f"genotypes of {usual} alleles"
        return f"gives {sample} {kind} on the autosomes; if the genome is so, give --ploidy {usual}"
    if gap := gaps.long_gap(sites, reference + alt > 0, expected):
        return (
            f"has no reads for {sample} in {gaps.named(gap)}, where the other samples have; "
            "give its whole genome, or call only what all have with --region"
        )
    return ""


def _places(files: Sequence[AlleleFile]) -> dict[str, tuple[int, int]]:
    """Each sample's file and column."""
    places: dict[str, tuple[int, int]] = {}
    for index, file in enumerate(files):
        for column, sample in enumerate(file.samples):
            if sample in places:
                raise InputError(
                    f"sample {sample} is in both {files[places[sample][0]].path} and {file.path}; "
                    "give each sample once: join VCFs of single chromosomes with bcftools concat, "
                    "and give pileups distinct file names"
                )
            places[sample] = index, column
    require_few_samples(len(places), "the input")
    return places
