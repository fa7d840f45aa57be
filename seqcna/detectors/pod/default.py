"""Parent-of-origin detection from the signed BAF shift of every marker, and from log2."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from seqcna.detectors.pod.duplications import with_duplications
from seqcna.detectors.pod.gametes import Gametes, gametes
from seqcna.detectors.pod.search import PodSearch, calibrate
from seqcna.detectors.pod.streaks import empty_runs, streaks
from seqcna.detectors.pod.transmitted import haplotype, received
from seqcna.detectors.pod.trisomy import WHOLE, homologue_gain
from seqcna.model import Alleles, Segment, Segments
from seqcna.stats.allele_levels import b_frequencies, measured, one_copy_changes
from seqcna.stats.chain import MarkerStretch, stretches
from seqcna.stats.mosaic.fraction import Z95, with_fraction
from seqcna.stats.mosaic.parameters import MosaicParameters
from seqcna.stats.mosaic.search import COMPLETE, FAINT, Imbalance
from seqcna.stats.origin import OTHER, completed, parent_of_origin
from seqcna.stats.quality import quality_of_z
from seqcna.support.threads import ordered_map

DETECTOR = "pod"
FEW_HETEROZYGOTES = 0.03  # share of markers, in a parent who has lost heterozygosity
# The type and copies of each kind of event that the genotypes settle.
IN_ALL_CELLS = {"empty": ("loss", 0.0), "loss": ("loss", 1.0), "heterodisomy": ("heterodisomy", 2.0)}
DEFAULTS = MosaicParameters()


def detect(
    child: Alleles, parents: Mapping[str, Alleles], parameters: MosaicParameters = DEFAULTS, threads: int = 1
) -> Segments:
    """Find the child's events. `parents` has "father", "mother" or both, whose kinship is checked."""
    if not parents or not set(parents) <= set(OTHER):
        raise ValueError('parents needs "father", "mother" or both')

    def prepare(stretch: MarkerStretch) -> tuple[PodSearch, tuple[Gametes, Gametes]]:
        frequency = b_frequencies(child, stretch.rows)
        father, mother = (gametes(parents.get(role), stretch.rows, frequency) for role in OTHER)
        return PodSearch(child, stretch, father.b, mother.b), (father, mother)

    def call(job: tuple[PodSearch, tuple[Gametes, Gametes]]) -> list[Segment]:
        search, pair = job
        return [_child_segment(search, event, parents) for event in _child_events(search, pair)]

    pieces = list(stretches(child))
    jobs = list(ordered_map(prepare, (each for each in pieces if each.normal_copies == (2,)), threads))
    calibrate([search for search, _ in jobs], parameters.false_call_rate)
    calls = [segment for segments in ordered_map(call, jobs, threads) for segment in segments]
    for stretch in (each for each in pieces if each.normal_copies == (1,)):
        for event in empty_runs(child, stretch.rows):
            segment = _segment(child, stretch, event)
            calls.append(replace(segment, parent=parent_of_origin(segment, child, parents).parent))
    return Segments(calls).sorted(child.markers.rows)


def detect_in_parent(
    parent: Alleles,
    role: str,
    children: Sequence[tuple[Alleles, Alleles | None]],
    parameters: MosaicParameters = DEFAULTS,
    threads: int = 1,
) -> Segments:
    """A parent's mosaic events. Each child comes with its other parent, if known.

    The children give only the phase, so no event of theirs can shift the evidence.
    """
    if role not in OTHER or not children:
        raise ValueError('needs the role "father" or "mother", and a child')

    def prepare(stretch: MarkerStretch) -> PodSearch:
        rows, frequency = stretch.rows, b_frequencies(parent, stretch.rows)
        signs = [received(child, other, rows) for child, other in children]
        return PodSearch(parent, stretch, haplotype(parent, rows, signs, frequency), frequency)

    def call(search: PodSearch) -> list[Segment]:
        search.scan()
        events = [each._replace(kind="unphased") for each in search.events + streaks(search, None)]
        return [_segment(search.alleles, search.stretch, event) for event in search.joined(events)]

    diploid = (each for each in stretches(parent) if each.normal_copies == (2,))
    searches = list(ordered_map(prepare, diploid, threads))
    calibrate(searches, parameters.false_call_rate)
    calls = (segment for segments in ordered_map(call, searches, threads) for segment in segments)
    return Segments(calls).sorted(parent.markers.rows)


def _child_events(search: PodSearch, parents: tuple[Gametes, Gametes]) -> list[Imbalance]:
    if trisomy := homologue_gain(search, parents, 0, search.free.size):
        search.take(trisomy)
    else:
        search.scan()
    found, events = search.joined(search.events + streaks(search, parents)), []
    for event in found if trisomy else with_duplications(search, found, parents):
        explained = event.kind or event.note
        gain = None if explained else homologue_gain(search, parents, event.first, event.last)
        events.append(gain or event)
    return events


def _segment(alleles: Alleles, stretch: MarkerStretch, event: Imbalance) -> Segment:
    rows, z = stretch.part(event.first, event.last), math.sqrt(2 * event.evidence)
    segment = replace(
        measured(alleles, stretch.chrom, rows, DETECTOR), quality=quality_of_z(z), note=event.note
    )
    if event.kind in IN_ALL_CELLS:
        kind, copies = IN_ALL_CELLS[event.kind]
        low = one_copy_changes(max(0.5 - Z95 * event.error, 0))[0].cell_fraction
        return replace(
            segment,
            type=kind,
            copy_number=copies,
            baf_shift=segment.baf_shift if copies else math.nan,  # with no copy, BAF is noise
            cell_fraction=1.0,
            cell_fraction_low=low,
            cell_fraction_high=1.0,
        )
    segment = with_fraction(segment, alleles, rows, abs(event.shift), event.error)
    return replace(segment, filter="flawed_sample") if alleles.flaw and abs(event.shift) < FAINT else segment


def _child_segment(search: PodSearch, event: Imbalance, parents: Mapping[str, Alleles]) -> Segment:
    chrom, rows = search.stretch.chrom, search.rows(event)
    segment = _segment(search.alleles, search.stretch, event)
    if event.kind == "empty":
        return segment
    excess = "father" if event.shift > 0 else "mother"
    segment = replace(segment, parent=completed(segment, excess=excess).parent, excess_parent=excess)
    if segment.type == "gain" and not event.note and event.size >= WHOLE * search.free.size:
        is_whole_contig = search.alleles.markers.rows[chrom] == search.stretch.rows
        if is_whole_contig and excess in parents:
            return replace(segment, note="mitotic, or meiosis II without a crossover")
        return segment
    if (
        segment.type != "loss"
        and abs(event.shift) > COMPLETE
        and _lacks_heterozygotes(parents.get(OTHER[excess]), rows)
    ):
        return replace(segment, filter="parent_event")
    return segment


def _lacks_heterozygotes(parent: Alleles | None, rows: slice) -> bool:
    """Say whether a parent has lost heterozygosity, which gives the errors of a child's disomy."""
    if parent is None or parent.normal_copies[rows.start] != 2:
        return False
    return bool(np.mean(parent.genotype[rows] == 1) < FEW_HETEROZYGOTES)
