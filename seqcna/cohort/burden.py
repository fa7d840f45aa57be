"""Children's calls against their parents', from the results of a run."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqcna.cohort.call_ratio import CallRatio, call_ratio
from seqcna.detectors.registry import DETECTORS
from seqcna.formats import text
from seqcna.formats.cells import unguarded
from seqcna.formats.pedigree import read_pedigree
from seqcna.model import InputError, Pedigree, canonical
from seqcna.model.segments import TYPES
from seqcna.support.files import StrPath

logger = logging.getLogger(__name__)

SEX_CHROMOSOMES = ("X", "Y", "XY", "Z", "W")
SIZES = {  # in markers
    "all": (0, math.inf),
    "1-4": (1, 4),
    "5-9": (5, 9),
    "10-19": (10, 19),
    "20-49": (20, 49),
    "50+": (50, math.inf),
}
# Detectors that call each person's gains and losses without any relative, the finest first.
COUNTED = [name for name, entry in DETECTORS.items() if entry.basis in ("read depth", "copy states")]
_BIAS = (
    "a family mode favours calls that a parent and a child share, so it calls the two generations at "
    "different rates even where they do not differ"
)


def burden(calls: StrPath, pedigree: StrPath) -> dict[str, CallRatio]:
    """The log call ratio for each class of SIZES, from the autosomal losses and gains of one detector."""
    path, families = Path(calls), read_pedigree(pedigree)
    sizes = _call_sizes(path)
    tested = _tested(path, families, set(sizes))
    if not any(parent in tested for name in tested for parent in families.parents(name).values()):
        raise InputError(
            f"{pedigree} has no child who was called together with a parent in {calls}; "
            "check that its IDs are the samples' names"
        )
    return {
        label: call_ratio(
            {name: sum(low <= n <= high for n in sizes.get(name, ())) for name in tested}, families
        )
        for label, (low, high) in SIZES.items()
    }


def _rows(path: Path, *titles: str) -> Iterator[tuple[Any, ...]]:
    """The sample, without the apostrophe that shields it from spreadsheets, and the columns `titles`."""
    titles = ("sample", *titles)
    expected = f"header with the columns {', '.join(titles)}"
    table = text.find_table(
        path, lambda cells: set(titles) <= set(map(str.lower, cells)), expected, comments=()
    )
    if table is None:
        raise InputError(f"{path} is empty; give a table that seqcna wrote")
    header = [cell.lower() for cell in table.cells]
    kinds: text.Columns = {
        header.index(title): "number" if title == "n_markers" else "label" for title in titles
    }
    for batch in table.batches(kinds, header=True, comments=()):
        columns = (
            [batch[column].names[code] for code in batch[column].codes]
            if kind == "label"
            else batch[column].tolist()
            for column, kind in kinds.items()
        )
        for sample, *cells in zip(*columns, strict=True):
            yield unguarded(sample), *cells


def _table_of_own_calls(path: Path) -> tuple[Path, str]:
    """The table that holds one detector's unmerged calls, and that detector."""
    supports = {frozenset(cell.split(",")).intersection(DETECTORS) for (_, cell) in _rows(path, "detector")}
    seen = {name for names in supports for name in names}
    if biased := sorted(name for name in seen if DETECTORS[name].parents == 2):
        logger.warning("calls of %s are not counted: %s", " and ".join(biased), _BIAS)
    # Merging lets other detectors change a call's size. A table by another name is the user's own selection.
    for name in COUNTED if path.name == "calls.tsv" else ():
        if (own := path.parent / "detectors" / f"{name}.tsv").is_file():
            logger.info("counting the calls in %s", own)
            return own, name
    name = next((name for name in COUNTED if name in seen), COUNTED[-1])
    if seen and name not in seen:
        reason = _BIAS if biased else f"only calls of {' or '.join(COUNTED)} are counted"
        raise InputError(
            f"{path} has only calls of {', '.join(sorted(seen))}: {reason}; call with --detector {name}"
        )
    if any(name not in names and not names.isdisjoint(COUNTED) for names in supports):
        raise InputError(
            f"{path} mixes calls of {' and '.join(COUNTED)}; give the calls of genomes and of arrays apart"
        )
    if any(name in names and len(names) > 1 for names in supports):
        raise InputError(
            f"{path} has merged calls, whose number and size depend on which relatives each person has in "
            f"the run; give detectors/{name}.tsv of a single run, or call with --detector {name}"
        )
    return path, name


def _call_sizes(calls: Path) -> dict[str, list[float]]:
    """Each sample's calls, in markers or bins. X and Y are left out: generations differ in their sexes."""
    sizes: dict[str, list[float]] = {}
    path, detector = _table_of_own_calls(calls)
    for sample, chrom, kind, size, support in _rows(path, "chrom", "type", "n_markers", "detector"):
        own_sizes = sizes.setdefault(sample, [])
        if kind.lower() not in TYPES:
            raise InputError(
                f"{path}: {sample!r} has a call of type {kind!r}; write one of {', '.join(TYPES)}"
            )
        if (
            detector in support.split(",")
            and kind.lower() in ("loss", "gain")
            and canonical(chrom) not in SEX_CHROMOSOMES
        ):
            if not size >= 1:
                raise InputError(
                    f"{path}: a call of {sample} has no n_markers; give the table as seqcna wrote it"
                )
            own_sizes.append(size)
    return sizes


def _tested(calls: Path, pedigree: Pedigree, called: set[str]) -> set[str]:
    """The people for whom no call means none."""
    folder = calls.parent.parent if calls.parent.name == "detectors" else calls.parent
    if (qc := folder / "qc.tsv").is_file():
        statuses = dict(_rows(qc, "status"))
        if strangers := called - statuses.keys():
            raise InputError(
                f"{qc} lacks {min(strangers)}, who has calls in {calls}; use the files of one run"
            )
        return {sample for sample, status in statuses.items() if status == "ok"}
    if called and called.isdisjoint(pedigree.people):
        return set()
    if silent := pedigree.people.keys() - called:
        logger.warning(
            "%d people, such as %s, count as having no call; put the run's qc.tsv beside %s to leave out any "
            "who failed or were not run",
            len(silent),
            min(silent),
            calls,
        )
    return set(pedigree.people)
