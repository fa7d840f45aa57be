"""What a sheet of exomes or panels needs beyond one of genomes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from seqcna.formats.targets import read_targets
from seqcna.model import Counts, InputError, ReadFilters, UsageError
from seqcna.normalise.depth.territory import listed
from seqcna.normalise.pools import read_pool
from seqcna.normalise.targets.pool import TargetPool
from seqcna.normalise.targets.verdict import LEAST_NORMALS
from seqcna.reads.sources import Source, open_sources
from seqcna.workflow.sheet import Sheet


def has_baseline(sheet: Sheet, given: Mapping[str, Any]) -> bool:
    """Whether any case could be called and genotyped. A genome always can, and targets only against others.

    Without a baseline a tumour is still called against its matched normal. Other sheets are refused.
    """
    cases, normals = sheet.having("case"), sheet.having("normal")
    if "targets" in given:
        read_targets(given["targets"])  # a bad file must not fail each sample in turn
    elif (first := _first_case(sheet)) is None or first.targets is None:
        if (
            first
            and first.is_alignment
            and "pool" in given
            and isinstance(read_pool(given["pool"]), TargetPool)
        ):
            raise UsageError(
                f"{given['pool']} is on targets, and {first.label} must be counted on them; "
                "give the pool's BED as --targets"
            )
        return True
    if "pool" in given or len(normals) >= LEAST_NORMALS:
        return True
    if "cohort" in given and len(normals) + len(cases) > LEAST_NORMALS:
        return True
    remedy = "add rows with the role normal, or give --pool, or --cohort for a batch of unrelated cases"
    lack = f"on targets needs at least {LEAST_NORMALS} normals, but the sheet has {len(normals)}"
    if alone := [name for name in cases if name not in sheet.pairs]:
        matched = "; a matched normal can take the role normal" if alone[0] in sheet.pairs.values() else ""
        raise UsageError(f"calling {alone[0]} {lack}; {remedy}{matched}")
    if "sites" in given:
        raise UsageError(f"--sites {lack}; {remedy}")
    return False


def _first_case(sheet: Sheet) -> Source | None:
    """A file that cannot be read fails in its own job."""
    for sample in sheet.having("case"):
        with suppress(InputError, OSError):
            return open_sources(sheet.files[sample][0])[0]
    return None


def own_part(file: str, sample: str) -> str | Counts:
    """A sample's file, or its column where the file is a count matrix."""
    sources = {source.sample: source for source in open_sources(file)}
    if len(sources) == 1:
        return file
    if sample not in sources:
        raise InputError(
            f"{file} has no column named {sample!r}, only {listed(list(sources))}; use its title in the sheet"
        )
    return sources[sample].load(ReadFilters(), 1)
