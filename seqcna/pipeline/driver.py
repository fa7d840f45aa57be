"""The one way through a run: check, load, normalise, karyotype, detect, merge, interpret, write."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from seqcna.cohort.frequency import Call, frequency
from seqcna.cohort.sites import candidates, sighted
from seqcna.detectors import registry
from seqcna.detectors.entry import Detector
from seqcna.formats.fasta import base_lookup
from seqcna.interpret.annotation.annotator import Annotator
from seqcna.interpret.guesses import without_guesses
from seqcna.model import InputError, Pedigree, SampleResult, Segment, Segments
from seqcna.normalise.depth.territory import listed
from seqcna.normalise.study import Study
from seqcna.output.haplotype_matrix import with_matrix
from seqcna.output.writer import ResultWriter
from seqcna.pipeline.arguments import require_files
from seqcna.pipeline.joint import GivenSites, conclude, measure
from seqcna.pipeline.loader import Inputs
from seqcna.pipeline.request import Request
from seqcna.pipeline.result import Result, collect, respelled, within
from seqcna.pipeline.sample import analyse
from seqcna.support.progress import progress

logger = logging.getLogger(__name__)


def run(request: Request, open_inputs: Callable[[Request, Path], Inputs]) -> Result:
    """`open_inputs` is the loader of one kind of input. It gets a scratch folder."""
    require_files(request.reference)
    if request.panel is not None:
        from seqcna.haplotypes.opening import require_panel

        require_panel(request.panel, request.genetic_map)
    annotate = Annotator(request.gene_list, request.cytobands, request.annotate)
    given, sources = GivenSites.read(request.sites), tuple(request.annotate)
    with (
        base_lookup(request.reference) as base_at,
        nullcontext()
        if request.out is None
        else ResultWriter(request.out, base_at, request.report, sources) as writer,
        TemporaryDirectory() as scratch,
    ):
        inputs = open_inputs(request, Path(scratch))
        for label, genome in inputs.genomes.items():
            annotate.require_fit(genome, label)
            given.require_fit(genome, label)
        detectors = _checked_detectors(request, inputs)
        results = _results(request, inputs, detectors, annotate)
        wanted = [*inputs.wanted, *inputs.unreadable]
        if writer is None:
            return replace(
                _with_cohort(collect(results, wanted, None), request, inputs, given), sources=sources
            )
        writer.expect(inputs.wanted, with_cohort=_is_joint(inputs, given), with_genes=bool(request.genes))
        stream: Iterator[SampleResult] = results
        for entry in detectors:
            if entry.matrix and inputs.markers:
                path = writer.stage(f"{entry.name}.matrix.tsv")
                stream = with_matrix(stream, entry, inputs.markers, Path(scratch), path)
        result = _with_cohort(collect(stream, wanted, writer), request, inputs, given)
        writer.add_cohort(result.samples.values(), result.genotypes, result.relatives)
        writer.finish(_record(request, inputs, detectors))
        logger.info("wrote %s", request.out)
        return replace(result, sources=sources)


def _is_joint(inputs: Inputs, given: GivenSites) -> bool:
    return inputs.people is not None and (len(inputs.samples) > 1 or bool(given.genomes))


def _with_cohort(result: Result, request: Request, inputs: Inputs, given: GivenSites) -> Result:
    """Genotype everyone at everyone's calls, and give each call its frequency."""
    if inputs.people is None:
        return result
    people = inputs.people()
    carriers = None
    if _is_joint(inputs, given):
        given.require_fit(people.genome, "the samples")
        found = candidates(given.sites, [*given.calls, *sighted(result.calls)], people.genome)
        sound = [name for name in (*inputs.samples, *people.normals) if name not in result.failures]
        measured = measure(people, sound, [each.site for each in found], request.threads)
        for sample in measured.failures.keys() & set(inputs.wanted):
            logger.warning("%s gets no genotypes: %s", sample, measured.failures[sample])
        if measured.samples:
            calls = (Call(call.sample, call.region, call.type) for call in result.calls)
            joint = conclude(found, measured, inputs.wanted, request.pedigree, people, calls)
            result = replace(result, genotypes=joint.genotypes, relatives=joint.pairs)
            carriers = joint.carriers

    def counted(call: Segment) -> Segment:
        pool = people.own_pools.get(call.sample, people.pool)
        found = frequency(Call(call.sample, call.region, call.type), pool, carriers)
        return replace(call, frequency=found.share, people=found.people)

    samples = result.samples.items()
    return replace(
        result, samples={name: replace(own, calls=Segments(map(counted, own.calls))) for name, own in samples}
    )


def _checked_detectors(request: Request, inputs: Inputs) -> Sequence[Detector]:
    """The detectors to run, once the pedigree and the named ones are known to fit the samples."""
    request.require_fit(inputs.samples)
    parents = {name for sample in inputs.samples for name in request.pedigree.parents(sample).values()}
    if absent := sorted(parents.difference(inputs.samples)):
        logger.info("the pedigree names parents that are not in this run: %s", listed(absent))
    pedigree = request.pedigree.among(inputs.samples)
    for entry in request.detectors:
        registry.require_applicable(entry, pedigree, inputs.wanted, request.published)
    has_panel = request.panel is not None
    return request.detectors or registry.by_default(
        inputs.signals, pedigree, inputs.wanted, request.published, has_panel
    )


def _results(
    request: Request, inputs: Inputs, detectors: Sequence[Detector], annotate: Annotator
) -> Iterator[SampleResult]:
    """Study by study. Bad data fails its own sample and no other."""
    wanted, stated = set(inputs.wanted), request.pedigree.among(inputs.samples)
    for study in inputs.studies:
        for entry in detectors:
            if entry.prepare and len(study.failures) < len(study.samples):
                entry.prepare(study)
        samples, pairs = [sample for sample in study.samples if sample in wanted], study.tumours.pairs
        needed = {pairs[sample] for sample in samples if sample in pairs}
        samples = [
            *(name for name in study.samples if name in needed),
            *(name for name in samples if name not in needed),
        ]
        normals: dict[str, SampleResult] = {}
        with closing(study), progress("calling", len(samples)) as advance:
            for sample in samples:
                try:
                    _require_relatives(request, stated, study, sample)
                    normal = normals[pairs[sample]] if sample in pairs else None
                    result = analyse(study, sample, detectors, bool(request.detectors), normal)
                except InputError as error:
                    qc = study.profiles[sample].qc if sample in study.profiles else {}
                    result = SampleResult(sample, qc=qc, failure=str(error))
                result = without_guesses(result, study)
                if sample in needed:
                    normals[sample] = SampleResult(
                        sample, calls=result.calls, tumour=result.tumour, failure=result.failure
                    )
                advance(1)
                if sample not in wanted:
                    continue
                if study.regions:
                    result = within(result, study.regions)
                if sample in inputs.spellings:
                    result = respelled(result, inputs.spellings[sample])
                yield annotate(replace(result, platform=inputs.platform), study)
    for path, reason in inputs.unreadable.items():
        yield SampleResult(path, failure=reason)


def _require_relatives(request: Request, stated: Pedigree, study: Study, sample: str) -> None:
    """Fail a sample for which no named detector can run because its relatives failed."""
    meant = [entry for entry in request.detectors if entry.applies(stated, [sample], request.published)]
    possible = (entry.applies(study.genotyped_pedigree, [sample], request.published) for entry in meant)
    if meant and study.has_alleles(sample) and not any(possible):
        raise InputError(
            f"--detector {meant[0].name} needs relatives of {sample} who have no alleles in this run; "
            "mend their files, or name another detector"
        )


def _record(request: Request, inputs: Inputs, detectors: Sequence[Detector]) -> dict[str, object]:
    """The contents of run.json."""
    names = [entry.name for entry in detectors]
    return {
        "command": request.command,
        "inputs": request.recorded_inputs(),
        "parameters": {
            "method": request.method,
            "detectors": names,
            "ploidy": request.genome.autosomes,
            **({"tumours": request.tumours} if request.tumours else {}),
            **inputs.parameters,
        },
        "settings": {entry.name: entry.settings(request.published) for entry in detectors},
        **inputs.record,
    }
