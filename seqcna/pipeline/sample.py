"""One sample of a study: detect, merge, interpret."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from seqcna.detectors.entry import Detector, Withheld
from seqcna.interpret.inheritance import Parents, with_inheritance
from seqcna.interpret.marker_survey import marker_survey
from seqcna.interpret.merge.rows import merge
from seqcna.interpret.targets import with_targets
from seqcna.interpret.tumour.result import with_tumour
from seqcna.interpret.whole_y import split_whole_y
from seqcna.model import Detection, InputError, SampleResult, Segment, Segments
from seqcna.model.results import Qc
from seqcna.normalise.evidence import with_alleles, with_parent
from seqcna.normalise.study import Study


def analyse(
    study: Study, sample: str, detectors: Sequence[Detector], named: bool, normal: SampleResult | None
) -> SampleResult:
    """The `detectors` are `named` if the user chose them. Raises InputError if the sample fails.

    `normal` is the result of a tumour's matched normal.
    """
    if normal and normal.failure:
        raise InputError(f"its normal {normal.sample} failed: {normal.failure}")
    _require_signals(study, sample, detectors)
    qc, warnings = dict(_signal_qc(study, sample)), []
    detections, rejected = {}, Segments()
    for entry in detectors:
        try:
            found = _detect(study, sample, entry)
        except Withheld as reason:
            qc[entry.column] = f"withheld: {reason}"
            warnings.append(f"Calls of {entry.name} were withheld: {reason}")
            continue
        if found is None:
            qc[entry.column] = "not applicable"
            continue
        calls = Segments(row for row in found.segments if not row.filter)
        rejected += Segments(row for row in found.segments if row.filter)
        detections[entry.name] = replace(found, segments=calls)
        qc |= {entry.column: "detected" if calls else "not detected", **found.qc}

    alleles = study.alleles(sample) if study.has_alleles(sample) else None
    readings = {role: profile.reading for role, profile in study.parent_profiles(sample).items()}
    parents = Parents(study.genome, alleles, study.parents(sample), readings, study.unthinned)
    survey = next((found.survey for found in detections.values() if found.survey), None)
    whole_y, others = split_whole_y(
        _to_merge(detections, detectors, named), study.genome, survey.callable if survey else None
    )
    calls = with_inheritance(merge(others, alleles) + whole_y, parents)

    if survey is None:
        survey = marker_survey(study.alleles(sample), calls)
    evidence = survey.evidence
    for role, parent in study.parent_profiles(sample).items():
        evidence = evidence and with_parent(evidence, role, parent.counts.sample, parent.evidence)
    if alleles:
        evidence = with_alleles(evidence, alleles, parents.alleles, detections)
    own = {
        name: replace(found, segments=with_inheritance(found.segments, parents), survey=None)
        for name, found in detections.items()
    }
    result = SampleResult(
        sample,
        study.genome,
        calls=calls.sorted(study.genome.lengths),
        rejected=rejected,
        segments=survey.segments,
        qc=qc,
        log2=survey.log2,
        callable=survey.callable,
        skipped=survey.skipped,
        markers=alleles.markers if alleles else None,
        detections=own,
        evidence=evidence,
    )
    if not study.published and study.genome.ploidy.autosomes == 2:
        result = with_tumour(result, study, normal)
    if (profile := study.profiles.get(sample)) and profile.on_targets:
        result = with_targets(result, profile.on_targets.targets)
    return replace(result, warnings=(*_warnings(study, sample, result.qc), *warnings))


def _require_signals(study: Study, sample: str, detectors: Sequence[Detector]) -> None:
    if failure := study.failures.get(sample):
        raise InputError(failure)
    on_alleles = [entry.signal != "depth" for entry in detectors]
    if any(on_alleles) and not study.has_alleles(sample):
        failure = study.cohort.failures.get(sample) if study.cohort else None
        if failure or all(on_alleles):
            reason = failure or f"{sample} has no allele counts; count it with --snps"
            raise InputError(f"{reason}, or use --detector depth")


def _signal_qc(study: Study, sample: str) -> Qc:
    """What normalising and the family check measured. Alleles keep depth's sex, if it found one."""
    qc = dict(study.profiles[sample].qc) if study.profiles else {}
    if study.cohort:
        qc |= {**study.cohort.qc.get(sample, {}), "flags": study.flags(sample)}
    if check := study.check(sample):
        qc |= {"mendelian_errors": check.mendelian_errors, "family_problem": check.problem}
    return qc


def _warnings(study: Study, sample: str, qc: Qc) -> Iterator[str]:
    if flags := qc.get("flags"):
        yield f"Flagged: {flags}"
    if problem := study.family_problem(sample):
        yield f"Family problem: {problem}"
    if study.unmasked:
        yield "Unmasked: no mappability track was given, so calls in repeats may be false."


def _detect(study: Study, sample: str, entry: Detector) -> Detection | None:
    """None if the detector does not apply to the sample."""
    if entry.signal != "depth" and not study.has_alleles(sample):
        return None
    if not entry.applies(study.genotyped_pedigree, [sample], study.published):
        return None
    found = entry.run(study, sample)
    if isinstance(found, Segments):
        found = Detection(found)
    rows = [replace(row, source=entry.name) for row in found.segments]
    if entry.basis == "copy states" and study.has_capture_bias(sample):
        rows = [replace(row, filter="flawed_sample") if row.type in ("loss", "gain") else row for row in rows]
    return replace(found, segments=Segments(rows))


def _to_merge(
    detections: Mapping[str, Detection], detectors: Sequence[Detector], named: bool
) -> Iterator[Segment]:
    """Beside read depth, copy states at markers see the same gains and losses, less well."""
    has_depth = any(entry.basis == "read depth" for entry in detectors)
    for entry in detectors:
        redundant = ("gain", "loss") if has_depth and entry.basis == "copy states" and not named else ()
        if entry.name in detections:
            yield from (row for row in detections[entry.name].segments if row.type not in redundant)
