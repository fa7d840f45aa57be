"""Type, parent of origin and inheritance of a region."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seqcna.detectors.pod.published.baselines import MarkerEvidence, deletion_level
from seqcna.detectors.pod.published.informative import AB
from seqcna.detectors.pod.published.parameters import MIN_LOG2
from seqcna.detectors.pod.published.regions import AbnormalRegion, median_error
from seqcna.detectors.pod.published.significance import upper_tail
from seqcna.model import NO_CALL, Alleles, Segment
from seqcna.stats.missing import finite_median
from seqcna.stats.origin import completed
from seqcna.stats.quality import quality_of_p

ROLES = {1: "father", -1: "mother", 0: ""}
HOMOZYGOUS_SHARE, ISODISOMY_SHIFT, ISODISOMY_LOG2 = 0.9, 0.05, 0.05
MATCH_LEVEL = 0.001


def copy_state(alleles: Alleles, rows: slice, level: float) -> str:
    """HD, loss, gain or nothing, from a median log2; that of a few markers must also stand above noise."""
    if level <= deletion_level(alleles):
        return "HD"
    if abs(level) < max(MIN_LOG2, 2.5 * median_error(alleles, rows)):
        return ""
    return "gain" if level > 0 else "loss"


def _shift(region: AbnormalRegion, evidence: MarkerEvidence) -> float:
    """The median shift of BAF, towards the favoured haplotype where that is known: folding inflates it."""
    rows, subject = region.rows, evidence.subject
    shifts, sides = subject.alleles.baf[rows] - 0.5, subject.b_side[rows] * region.sign
    used = evidence.mixed[rows] | (evidence.errors[rows] != 0)
    if (phased := used & (sides != 0)).any():
        return max(finite_median((shifts * sides)[phased]), 0)
    return finite_median(np.abs(shifts[used])) if used.any() else math.nan


def _homozygous(alleles: Alleles, rows: slice) -> bool:
    genotypes = alleles.genotype[rows]
    return bool(np.mean((genotypes != AB) & (genotypes != NO_CALL)) >= HOMOZYGOUS_SHARE)


def describe(region: AbnormalRegion, chrom: str, evidence: MarkerEvidence) -> Segment:
    """What one person's own data say."""
    alleles, rows = evidence.subject.alleles, region.rows
    level, shift = finite_median(evidence.log2[rows]), _shift(region, evidence)
    state = copy_state(alleles, rows, level)
    if state == "HD":
        kind, copies, fraction, shift = "loss", 0.0, 1.0, math.nan
    elif state == "loss":
        fraction = 4 * shift / (1 + 2 * shift) if shift > 0 else min(2 - alleles.copies(level), 1)
        kind, copies = "loss", 2 - fraction
    elif state == "gain":
        fraction = min(4 * shift / max(1 - 2 * shift, 1e-9) if shift > 0 else alleles.copies(level) - 2, 1)
        kind, copies = "gain", 2 + fraction
    elif _homozygous(alleles, rows) or (shift > ISODISOMY_SHIFT and abs(level) < ISODISOMY_LOG2):
        kind, copies, fraction = "cnloh", 2.0, 2 * shift
    else:
        kind, copies, fraction = "imbalance", math.nan, math.nan
    return Segment(
        alleles.sample,
        chrom,
        *alleles.markers.span(rows),
        kind,
        copy_number=copies,
        cell_fraction=fraction,
        log2=level,
        baf_shift=shift,
        n_markers=len(region),
        quality=quality_of_p(region.p_value),
        detector="pod",
        note=region.route,
    )


def _heterodisomy(child: Alleles, parent: Alleles, region: AbnormalRegion, error_rate: float) -> bool:
    """The child has the parent's genotypes, up to errors; a mosaic's genotypes would fit both parents."""
    own, theirs = child.genotype[region.rows], parent.genotype[region.rows]
    called = (own != NO_CALL) & (theirs != NO_CALL)
    p_value = upper_tail(int(np.sum(called & (own != theirs))), int(called.sum()), error_rate)
    return (
        p_value > MATCH_LEVEL
        and not _homozygous(child, region.rows)
        and bool(np.any(child.genotype[region.support] != AB))
    )


def with_origin(
    call: Segment, region: AbnormalRegion, child: Alleles, parents: Mapping[str, Alleles], error_rate: float
) -> Segment:
    """Add what the parents' data say to a child's call."""
    rows, excess = region.rows, ROLES[region.sign]
    states = {}
    for role, parent in parents.items():
        usual = float(parent.expected_log2(float(parent.normal_copies[rows.start])))
        states[role] = copy_state(parent, rows, finite_median(parent.log2[rows]) - usual)
    if call.copy_number == 0:
        inherited = all(state in ("HD", "loss") for state in states.values())
        return _inherited(call, set(states.values()) == {"loss"}) if inherited else call
    if call.type in ("cnloh", "imbalance"):
        if excess and _heterodisomy(child, parents[excess], region, error_rate):
            call = replace(call, type="heterodisomy", copy_number=2.0, cell_fraction=1.0, baf_shift=math.nan)
        if call.type == "imbalance" or not excess:
            return replace(call, excess_parent=excess)
        return replace(call, parent=excess, excess_parent=excess, inheritance="de_novo")
    giver = completed(call, excess=excess).parent
    call = replace(call, parent=giver, excess_parent=excess)
    carriers = [
        role for role in states if states[role] == call.type or (states[role], call.type) == ("HD", "loss")
    ]
    if giver in carriers or (carriers and not giver):
        return _inherited(call, states.get(giver) == "HD")
    return call


def _inherited(call: Segment, other_copy_number: bool) -> Segment:
    note = f"{call.note}; INH-CN" if other_copy_number else call.note
    return replace(call, inheritance="inherited", note=note)
