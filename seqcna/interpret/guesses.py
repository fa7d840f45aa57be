"""In a genome that nothing describes, withhold the calls that may be its normal state."""

from dataclasses import replace

import numpy as np

from seqcna.detectors.registry import DETECTORS
from seqcna.interpret.flags import flagged
from seqcna.interpret.merge.events import DISTINCT_SHIFT
from seqcna.model import Genome, SampleResult, Segment, Segments
from seqcna.model.contigs import is_chromosome
from seqcna.normalise.study import Study
from seqcna.stats.allele_levels import lacks_heterozygotes
from seqcna.stats.partition import partition

FILTER = "unknown_ploidy"
WHOLE = 0.5  # of a contig's length; the rest may be pseudoautosomal, or joined to it by mistake
NEAR_WHOLE = 0.3  # copies; reads of Y raise the depth of a single X
# Of a sex chromosome: the reach of the gap at its end, and the longest pseudoautosomal region in mammals.
END_GAP, LONGEST_SHARED = 0.01, 0.1
HUMAN_AUTOSOMES, FEWEST_AUTOSOMES = 22, 18  # the pig has fewest among the species that have arrays
SHIFTED_LEVEL = 0.12  # log2; against clusters of both sexes, an array puts X about 0.2 above or below 0
ORGANELLE_RATIO = 3  # times the autosomes' copies


def without_guesses(result: SampleResult, study: Study) -> SampleResult:
    """Move such calls to `rejected`, and flag the sample."""
    genome = result.genome
    if result.failure or not genome.is_guessed:
        return result
    numbered = _may_be_numbered_sex_chromosomes(genome)
    unnamed = {
        chrom
        for chrom in genome.primary
        if genome.role(chrom) == "autosome" and (chrom in numbered or not is_chromosome(genome.key(chrom)))
    }
    called = unnamed.intersection(call.chrom for call in result.calls)
    linked = {chrom for chrom in called if _looks_sex_linked(result, chrom)}
    if called:
        linked |= study.once(_single_in_anyone, lambda: _single_in_anyone(study, unnamed))

    def is_sure(call: Segment) -> bool:
        if call.chrom in linked:
            return call.type == "neutral"
        return not _may_be_normal(call, genome, unnamed)

    guesses = [replace(call, filter=FILTER) for call in result.calls if not is_sure(call)]
    if not guesses:
        return result
    others = f" and {len(guesses) - 1} more" if len(guesses) > 1 else ""
    flag = f"calls on {guesses[0].chrom}{others} may be normal for this genome, and need --ploidy-file"
    return replace(
        flagged(result, flag),
        calls=Segments(filter(is_sure, result.calls)),
        rejected=result.rejected + Segments(guesses),
        segments=Segments(filter(is_sure, result.segments)),
        detections={
            name: replace(found, segments=Segments(filter(is_sure, found.segments)))
            for name, found in result.detections.items()
        },
        warnings=(*result.warnings, f"Flagged: {flag}"),
    )


def _may_be_numbered_sex_chromosomes(genome: Genome) -> set[str]:
    """PLINK numbers X, Y and their shared part after a species' autosomes."""
    numbers = {int(key): name for name in genome.primary if (key := genome.key(name)).isdecimal()}
    last = max(numbers, default=0)
    if genome.ploidy.rules or last <= FEWEST_AUTOSOMES or last == HUMAN_AUTOSOMES or len(numbers) < last - 2:
        return set()
    return {name for number, name in numbers.items() if number > max(last - 3, FEWEST_AUTOSOMES)}


def _is_whole(call: Segment) -> bool:
    in_most_cells = not call.is_mosaic or (call.type == "loss" and call.cell_fraction > 1 - NEAR_WHOLE)
    return in_most_cells and not call.junction_reads and call.type in ("loss", "gain", "roh")


def _looks_sex_linked(result: SampleResult, chrom: str) -> bool:
    """Whether most of a contig is lost or homozygous, or its markers have a level that no event explains."""
    calls, most = [call for call in result.calls if call.chrom == chrom], WHOLE * result.genome.lengths[chrom]
    single = [call for call in calls if _is_whole(call) and call.type != "gain"]
    if _covered(single) >= most:
        return True
    if result.log2 is None or any(DETECTORS[name].basis == "read depth" for name in result.detections):
        return False
    imbalanced = [call for call in calls if call.baf_shift > DISTINCT_SHIFT and call not in single]
    return _covered(imbalanced) < most and abs(np.nanmedian(result.log2.values[chrom])) > SHIFTED_LEVEL


def _single_in_anyone(study: Study, contigs: set[str]) -> set[str]:
    """Those that have a low level and no heterozygotes in some sample of the run."""
    found = set()
    for alleles in map(study.alleles, filter(study.has_alleles, study.samples)):
        for chrom in contigs.intersection(alleles.markers.rows):
            rows = alleles.markers.rows[chrom]
            if lacks_heterozygotes(alleles.genotype[rows]) and alleles.mean_log2(rows)[0] < -SHIFTED_LEVEL:
                found.add(chrom)
    return found


def _covered(calls: list[Segment]) -> int:
    pieces = partition(calls, (0, max((call.end for call in calls), default=0)))
    return sum(end - start for start, end, call in pieces if call)


def _may_be_normal(call: Segment, genome: Genome, unnamed: set[str]) -> bool:
    """As an organelle or a pseudoautosomal region."""
    if not _is_whole(call):
        return False
    length, autosomes, role = genome.lengths[call.chrom], genome.ploidy.autosomes, genome.role(call.chrom)
    if role == "autosome":
        is_many = call.copy_number >= ORGANELLE_RATIO * autosomes
        return call.chrom in unnamed and is_many and call.length >= WHOLE * length
    at_end = min(call.start, length - call.end) <= END_GAP * length and call.length <= LONGEST_SHARED * length
    shared_copies = autosomes if role == "X" else 0  # a reference that masks Y's copy
    return at_end and call.normal_copies < autosomes and abs(call.copy_number - shared_copies) < 0.5
