"""The QC measures in plain words, and the warnings that they call for."""

from collections.abc import Iterator

from seqcna.detectors.registry import DETECTORS
from seqcna.model import SampleResult
from seqcna.model.tumour import CLOSE_CALL
from seqcna.normalise.alleles.from_reads import ReadQuality
from seqcna.normalise.alleles.quality import (
    LOW_CALL_RATE,
    MAX_CONTAMINATION,
    MAX_DYE_BIAS,
    MAX_WAVINESS,
    Quality,
)
from seqcna.normalise.depth.verdict import NOISIER, NOISY

MEANINGS = {
    "purity": "Share of the sample's cells that are tumour cells. Empty if none were found.",
    "ploidy": "Mean copies of an autosome in a tumour cell.",
    "doubled": "1 if the tumour's genome has doubled, and 0 if not.",
    "fit_probability": f"Probability of the best fit among its rivals. Under {CLOSE_CALL} is a close call.",
    "purity_limit": "Purity at which the loss of one copy over 30 Mb would show. Less tumour may be missed.",
    "altered_share": "Share of the autosomes where the main clone is not 1+1 copies, or 2+2 once doubled.",
    "loh_share": "Share of the autosomes where the main clone has lost heterozygosity (LOH).",
    "hrd_loh": "Regions of LOH over 15 Mb that are less than a whole chromosome.",
    "hrd_telomeric_imbalance": "Regions of allelic imbalance over 11 Mb, in one arm and at its telomere.",
    "hrd_large_transitions": "Steps in copies within an arm, between two regions of at least 10 Mb.",
    "hrd_sum": "Sum of the three scars of homologous recombination deficiency (HRD). Not a clinical test.",
    "sex": "As the data show it, unless it was stated. Calls on X and Y are relative to this sex.",
    "x_copies": "Mean copies of X per cell: about 2 in a woman and 1 in a man.",
    "y_copies": "Mean copies of Y per cell. Well under 1 in a man means that some cells have lost Y.",
    "log2_noise": "Scatter (SD) of the log2 ratio between neighbouring bins. Lower is better.",
    "callable_share": "Share of the genome, the targets or the chosen regions in which a call was possible.",
    "masked": "Whether a mappability track kept repeats from being called.",
    "layout": "The kind of reads or imported counts.",
    "fragments_per_kb": "Counted fragments per 1,000 bases. More fragments reveal shorter events.",
    "reads": "Reads seen in the file.",
    "read_length": "Typical length of a read, in bases.",
    "fragment_length": "Typical length of a sequenced fragment, in bases.",
    "duplicates_marked": "Whether any read is marked as a duplicate. Unmarked duplicates add noise.",
    "duplicates_share": "Share of reads left out as duplicates.",
    "unmapped_share": "Share of reads left out as unmapped.",
    "low_quality_share": "Share of reads left out for low mapping quality, mostly in repeats.",
    "improper_share": "Share of reads left out as improperly paired.",
    "normals": "Normal samples that this one was compared with. With none, more bias is left.",
    "depth": "Reads over each base of a normal autosome (x), without duplicates and ambiguous reads.",
    "noise_ratio": (
        "Scatter of depth against an ordinary library this deep, or on targets against the normals."
    ),
    "bin_size": "Bases in the finest bin. It grows as depth falls.",
    "detection_limit": "Length in bases at which half of one-copy losses are found without junction reads.",
    "targets": "Targets of the exome or panel.",
    "callable_targets": "Targets at which a call was possible. A sample's page lists the others.",
    "target_noise": "Scatter (SD) of a typical target's relative depth. Losing one copy moves it by 0.5.",
    "single_target_share": "Share of targets at which losing one copy of that target alone would be called.",
    "off_target_share": "Share of counted fragments that lie outside the targets. They reveal long events.",
    "markers": "Markers that have a total-copy signal (LRR).",
    "call_rate": "Share of genotypes called on balanced autosomes. A low rate points to poor DNA.",
    "lrr_sd": "Scatter (SD) of the total-copy signal. The higher it is, the more short events are missed.",
    "baf_sd": "Scatter (SD) of BAF at heterozygous markers. The higher it is, the more mosaics are missed.",
    "allele_depth": "Typical number of reads at a SNP. More reads reveal fainter mosaics.",
    "overdispersion": "Scatter of allele counts beyond that of sampling (a correlation). Near 0 is good.",
    "dye_bias": "How far heterozygous BAF lay from 0.5 before correction (in reads, reference bias).",
    "waviness": "Slow drift (SD) left in the mean LRR of a megabase. Waves can mimic faint, long events.",
    "contamination": "Estimated share of DNA from another person, which can mimic mosaic imbalance.",
    "batch_samples": "Unrelated samples of the batch that were used to correct this one.",
    "flaw": "Why calls that rest on a faint BAF shift were stopped.",
    "flags": "Warnings about this sample.",
    "mendelian_errors": "Share of genotypes that conflict with the parents'. Near 0 in a true family.",
    "family_problem": "Why the parents' data were not used, such as a swapped or unrelated sample.",
    "jloh_detection_limit": "Cell fraction at which half of the copy-neutral LOH of 30 Mb is found.",
    "jloh_tumour_share": "The same value as purity.",
    **{entry.column: f"Outcome of the search for {entry.finds}." for entry in DETECTORS.values()},
}

_OF_MARKERS = {
    "call_rate": f"over 99%; flagged under {LOW_CALL_RATE:.0%}",
    "contamination": f"under 2%; flagged over {MAX_CONTAMINATION:.1%}",
    "waviness": f"under 0.04; flagged over {MAX_WAVINESS}",
    "dye_bias": f"within 0.04; flagged beyond {MAX_DYE_BIAS}",
}
# By kind of sample. The ranges are those of the healthy, real samples that docs/benchmarks.md names.
USUAL = {
    "genome": {
        **_OF_MARKERS,
        "detection_limit": "1.3 kb at 30x, 4 kb at 7x",
        "noise_ratio": f"0.7 to 1.8; flagged from {NOISY}",
        "callable_share": "about 90% in people",
    },
    "targets": {
        **_OF_MARKERS,
        "single_target_share": "over 85% of a deep panel",
        "target_noise": "0.05 on panels, to 0.25 on exomes",
        "noise_ratio": f"0.9 to 1.3; flagged over {NOISIER}",
        "callable_share": "99% of a panel, 75% of an exome",
    },
    "array": {
        **_OF_MARKERS,
        "detection_limit": "10 to 40 kb, by the markers' density",
        "lrr_sd": f"0.10 to 0.15; flagged over {Quality.high_lrr_sd}",
        "baf_sd": "0.04 to 0.06",
    },
    "variants": {**_OF_MARKERS, "lrr_sd": f"under 0.45; flagged over {ReadQuality.high_lrr_sd}"},
}


def kind_of(result: SampleResult) -> str:
    """A key of USUAL."""
    if result.platform == "array":
        return "array"
    if result.skipped is not None:
        return "targets"
    return "variants" if result.evidence and not result.evidence.bin_size else "genome"


def warnings(result: SampleResult) -> Iterator[str]:
    if result.failure:
        yield f"Failed, so there are no results: {result.failure}"
    yield from result.warnings
