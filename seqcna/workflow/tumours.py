"""The sheet's tumours, as the options of the jobs that call them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from seqcna.model import UsageError
from seqcna.model.tumour import StatedTumours
from seqcna.pipeline.tumours import Stated, stated_tumours
from seqcna.workflow.sheet import Sheet


def of_sheet(sheet: Sheet, options: Mapping[str, Any]) -> Stated:
    """A sheet that marks tumours confines --purity and --ploidy to them, as --pairs does."""
    pairs = sheet.pairs if sheet.pairs or sheet.tumours else None
    return stated_tumours(options.get("tumour", False), pairs, options.get("purity"), options.get("ploidy"))


def for_job(
    sheet: Sheet, stated: StatedTumours, samples: Sequence[str], cohort: bool = False
) -> dict[str, Any]:
    """Keywords of `seqcna.call` and `seqcna.array`; none for a job without a tumour."""
    tumours = [name for name in samples if name in sheet.tumours or stated.includes(name)]
    if not tumours:
        return {}
    pairs = {name: stated.pairs[name] for name in tumours if name in stated.pairs}
    alone = [name for name in tumours if name not in pairs]
    if alone and (healthy := sorted(set(samples).difference(tumours, pairs.values()))):
        if cohort:
            raise UsageError(
                f"{alone[0]} is a tumour without a normal, so --cohort would fit {healthy[0]} as a tumour "
                "too; name its normal, or give the healthy samples the role normal"
            )
        raise UsageError(
            f"{alone[0]} is a tumour without a normal, so its relative {healthy[0]} would be fitted as a "
            "tumour too; name its normal, give --tumour, or take the relation out of the sheet"
        )
    return {"tumour": bool(alone), "pairs": pairs, "purity": stated.purity, "ploidy": stated.ploidy}


def without(options: Mapping[str, Any], failed: Collection[str]) -> dict[str, Any]:
    """A job's options, less the pairs of tumours that have failed."""
    if "pairs" not in options:
        return dict(options)
    return {**options, "pairs": {name: own for name, own in options["pairs"].items() if name not in failed}}


def of_job(options: Mapping[str, Any]) -> Stated:
    return stated_tumours(options.get("tumour", False), *map(options.get, ("pairs", "purity", "ploidy")))
