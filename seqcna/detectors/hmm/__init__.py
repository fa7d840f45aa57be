"""Hidden Markov models of germline copy number, for one person and for trios."""

from typing import TYPE_CHECKING

from seqcna.detectors.entry import Detector, share_of_trio
from seqcna.model import Segments

if TYPE_CHECKING:
    from seqcna.normalise.study import Study


def _alone(study: "Study", sample: str) -> Segments:
    from seqcna.detectors.hmm.individual import detect

    return detect(study.alleles(sample), threads=study.threads)


def _posterior(study: "Study", sample: str) -> Segments:
    from seqcna.detectors.hmm.family import detect_posterior

    return share_of_trio(detect_posterior, study, sample)


def _joint(study: "Study", sample: str) -> Segments:
    from seqcna.detectors.hmm.family import detect_joint

    return share_of_trio(detect_joint, study, sample)


def _settings(published: bool) -> object:
    from seqcna.detectors.hmm.individual import DEFAULTS

    return DEFAULTS


def _family_settings(published: bool) -> object:
    from seqcna.detectors.hmm.family import DEFAULTS

    return DEFAULTS


ENTRY = Detector(
    name="hmm",
    finds="copy-number states in this person alone",
    run=_alone,
    settings=_settings,
    finds_short_losses=True,
    basis="copy states",
    by_default=True,
)
POSTERIOR_ENTRY = Detector(
    name="hmm-posterior",
    finds="copy-number states, weighed again within the trio",
    run=_posterior,
    settings=_family_settings,
    finds_short_losses=True,
    parents=2,
)
JOINT_ENTRY = Detector(
    name="hmm-joint",
    finds="copy-number states of the whole trio at once",
    run=_joint,
    settings=_family_settings,
    finds_short_losses=True,
    parents=2,
)
