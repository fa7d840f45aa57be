"""Families among the cases, and whether a depth call is inherited."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

import numpy as np

from seqcna.detectors.depth.noise import log_likelihood_ratio
from seqcna.detectors.inheritance import ABSENT, CARRIER, MOSAIC, OTHER
from seqcna.model import Pedigree, Segment, UsageError, canonical
from seqcna.pipeline.genomes.profile import Reading

EMPTY_RATIO = 0.03  # misplaced reads, and those that reach in from the flanks


def families(samples: Sequence[str], pedigree: Pedigree) -> list[list[str]]:
    """The samples that the pedigree connects, each child before its parents."""
    links: dict[str, list[str]] = {}
    for name in pedigree.people:
        for parent in pedigree.parents(name).values():
            links.setdefault(name, []).append(parent)
            links.setdefault(parent, []).append(name)
    present, seen, groups = set(samples), set(), []
    for sample in samples:
        if sample in seen:
            continue
        seen.add(sample)
        members = [sample]
        for member in members:
            new = [name for name in links.get(member, ()) if name not in seen]
            seen.update(new)
            members += new
        order = TopologicalSorter({name: pedigree.parents(name).values() for name in members}).static_order()
        groups.append([name for name in reversed(list(order)) if name in present])
    return groups


def require_unrelated(cases: Sequence[str], normals: Collection[str], pedigree: Pedigree) -> None:
    for case in cases:
        for role, parent in pedigree.parents(case).items():
            if parent in normals:
                raise UsageError(
                    f"{parent} is the {role} of {case}, and as a normal would hide what {case} inherited; "
                    "give parents as cases, and only unrelated people with --normal or in a pool"
                )


def with_inheritance(call: Segment, readings: Mapping[str, Reading]) -> Segment:
    """From the parents' depth in the call, by role. What that cannot tell stays empty."""
    if not readings:
        return call
    donors = list(OTHER)
    if call.normal_copies == 1:
        donors = ["father" if canonical(call.chrom) == "Y" else "mother"]
        call = replace(call, parent=donors[0])
    evidence = {role: _evidence(call, readings[role]) for role in donors if role in readings}
    carriers = [role for role, (whole, _) in evidence.items() if whole > CARRIER]
    absent = [role for role, (_, anything) in evidence.items() if anything < ABSENT]
    if carriers:
        both_copies = call.normal_copies == 2 and call.copy_number < 0.5
        sole = len(carriers) == 1 and not both_copies and (len(absent) == len(evidence) - 1)
        return with_parent(replace(call, inheritance="inherited"), carriers[0] if sole else call.parent)
    if absent and (len(absent) == len(donors) or call.parent in absent or call.cell_fraction < MOSAIC):
        return replace(call, inheritance="de_novo")
    return call


def with_parent(call: Segment, parent: str) -> Segment:
    excess = OTHER.get(parent, "") if call.type == "loss" else parent
    return replace(call, parent=parent, excess_parent=excess if call.normal_copies == 2 else "")


def _evidence(call: Segment, parent: Reading) -> tuple[float, float]:
    """Log likelihood ratios against no change: of whole copies in the call's direction, and of any change.

    The second also tries the child's own ratio, so that a shift that all share is never de novo.
    """
    observed, expected, variance, normal = parent
    if not (normal and expected > 0):
        return 0.0, 0.0
    copies = np.arange(normal) if call.type == "loss" else normal + np.arange(1, 3)
    ratios = [*(copies / normal), math.pow(2, call.log2)]
    scores = log_likelihood_ratio(observed, expected, variance, np.maximum(ratios, EMPTY_RATIO))
    return float(scores[:-1].max()), float(scores.max())
