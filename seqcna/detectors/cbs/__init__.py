"""Circular binary segmentation of LRR and BAF."""

from typing import TYPE_CHECKING

from seqcna.detectors.entry import Detector
from seqcna.model import Segments

if TYPE_CHECKING:
    from seqcna.normalise.study import Study


def _run(study: "Study", sample: str) -> Segments:
    from seqcna.detectors.cbs.default import detect

    return detect(study.alleles(sample), threads=study.threads)


def _settings(published: bool) -> object:
    from seqcna.detectors.cbs.default import AlleleCbsParameters

    return AlleleCbsParameters()


ENTRY = Detector(
    name="cbs", finds="steps in LRR and BAF", run=_run, settings=_settings, finds_short_losses=True
)
