"""HaplotypeCN, after Lin et al. 2014: phased alleles and the copies of each haplotype, from a cohort."""

from typing import TYPE_CHECKING

from seqcna.detectors.entry import Detector
from seqcna.model import Detection

if TYPE_CHECKING:
    from seqcna.detectors.haplotypecn.cohort import Fit
    from seqcna.normalise.study import Study


def _fit(study: "Study") -> "Fit":
    """One fit serves the whole batch. Raises InputError for too small a one."""
    from seqcna.detectors.haplotypecn.cohort import fit

    cohort = study.cohort
    assert cohort is not None
    return study.once(fit, lambda: fit(cohort, study.published, study.threads))


def _run(study: "Study", sample: str) -> Detection:
    from seqcna.detectors.haplotypecn.cohort import detect

    return detect(_fit(study), sample)


def _settings(published: bool) -> object:
    from seqcna.detectors.haplotypecn.cohort import MIN_SAMPLES

    return {"min_samples": MIN_SAMPLES}


ENTRY = Detector(
    name="haplotypecn",
    finds_short_losses=True,
    finds="fractional copies of each haplotype",
    run=_run,
    settings=_settings,
    signal="intensities",
    prepare=_fit,
    matrix=("a_copies", "b_copies"),
)
