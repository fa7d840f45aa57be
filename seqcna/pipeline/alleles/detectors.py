"""The allele detectors by name: when each applies, and how it is called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from seqcna.model import Segments, UsageError
from seqcna.pipeline.alleles.study import Study


class Withheld(Exception):
    """The detector applies to the sample, but its data or its family's cannot be trusted for it."""


@dataclass(frozen=True)
class Detector:
    """`needs` says what a sample must have for `applies` to hold."""

    run: Callable[[Study, str], Segments]
    applies: Callable[[Study, str], bool] = lambda study, sample: True
    needs: str = ""


def _hmm(study: Study, sample: str) -> Segments:
    from seqcna.detectors.hmm.individual import detect

    return detect(study.load(sample), threads=study.threads)


def _cbs(study: Study, sample: str) -> Segments:
    from seqcna.detectors.allele_cbs import detect

    return detect(study.load(sample), threads=study.threads)


def _trios(study: Study, sample: str) -> list[str]:
    """The children of the complete trios that a sample is part of, its own first."""
    return [child for child in (sample, *study.children(sample)) if len(study.listed_parents(child)) == 2]


def _in_trio(study: Study, sample: str) -> bool:
    return bool(_trios(study, sample))


def _family_hmm(joint: bool, study: Study, sample: str) -> Segments:
    from seqcna.detectors.hmm.family import detect_joint, detect_posterior

    child = next((child for child in _trios(study, sample) if study.parents(child)), None)
    if child is None:
        raise Withheld("the genotypes contradict the pedigree")
    if (key := ("family hmm", joint, child)) not in study.shared:
        parents = study.parents(child)
        people = study.load(child), parents["father"], parents["mother"]
        calls = (detect_joint if joint else detect_posterior)(*people, threads=study.threads)
        study.shared[key] = {person.sample: rows for person, rows in zip(people, calls, strict=True)}
    return study.shared[key][sample]


_TRIO = "a child and both parents in the input and in --pedigree"
DETECTORS = {
    "hmm": Detector(_hmm),
    "hmm-posterior": Detector(partial(_family_hmm, False), _in_trio, _TRIO),
    "hmm-joint": Detector(partial(_family_hmm, True), _in_trio, _TRIO),
    "cbs": Detector(_cbs),
}


def require_known(names: Sequence[str]) -> None:
    for name in names:
        if name not in DETECTORS:
            raise UsageError(f"unknown detector {name!r}; choose from {', '.join(DETECTORS)}")


def choose(names: Sequence[str], study: Study, samples: Sequence[str]) -> list[str]:
    """The named detectors, each of which must apply to some sample; or else the defaults."""
    for name in names:
        if samples and not any(DETECTORS[name].applies(study, sample) for sample in samples):
            raise UsageError(f"--detector {name} applies to no sample; it needs {DETECTORS[name].needs}")
    return [name for name in DETECTORS if name in (names or ["hmm"])]
