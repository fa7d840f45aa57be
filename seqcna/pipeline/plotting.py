"""Pictures of a region or of a whole tumour, from the evidence in an output folder."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from seqcna.model import InputError, Region, SampleResult, Segment, UsageError
from seqcna.model.tumour import AlleleCopies
from seqcna.output.evidence import read_sample
from seqcna.output.folder import COMPLETION_MARK
from seqcna.output.target_axis import FLANK_TARGETS
from seqcna.support.files import StrPath, atomic_path, require_target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 130
# By format, the key of the metadata that names the maker, and the metadata that would hold the time.
_FORMATS = {"png": ("Software", ()), "svg": ("Creator", ("Date",)), "pdf": ("Creator", ("CreationDate",))}
_MAKER = "seqcna plot"
_MARK_REACH = 1 << 16  # bytes from either end of a picture within which its metadata lie


def plot(out: StrPath, sample: str, region: str | None = None) -> "Figure":
    """A sample's evidence and calls in `CONTIG` or `CONTIG:START-END`, 1-based and inclusive.

    On targets, the picture also has the ten nearest on each side of the region.
    Without a region: a tumour's copies along the whole genome, and its fits of purity and ploidy.
    """
    result = _stored(Path(out), sample)
    return _whole_genome(result) if region is None else _region(result, region)


def _whole_genome(result: SampleResult) -> "Figure":
    if result.tumour is None:
        raise UsageError(
            f"{result.sample} has no tumour fit, and only a tumour is drawn whole; "
            "give --region CONTIG or --region CONTIG:START-END"
        )
    from seqcna.output.plot_tumour import draw_genome

    return draw_genome(result.sample, result.tumour)


def _region(result: SampleResult, region: str) -> "Figure":
    assert result.evidence is not None
    sample, asked = result.sample, result.genome.region(region)
    place = Region(asked.chrom, *result.evidence.with_targets(*asked, FLANK_TARGETS))

    def in_view(row: Segment | AlleleCopies) -> bool:
        return row.chrom == place.chrom and row.start < place.end and row.end > place.start

    calls = list(filter(in_view, result.calls))
    copies = list(filter(in_view, result.tumour.copies)) if result.tumour else []
    from seqcna.output.plot import draw

    if (figure := draw(sample, place, result.evidence, calls, copies)) is None:
        raise UsageError(f"{sample} has no bin or marker in {region}; choose a wider region, or another")
    return figure


def save_plot(out: StrPath, sample: str, region: str | None, picture: StrPath) -> None:
    """Write `plot` in the format that the suffix names. Only an earlier picture of ours is replaced."""
    kind = Path(picture).suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise UsageError(f"cannot tell the format of {picture}; end its name with .png, .svg or .pdf")
    require_target(picture, "picture", _is_ours)
    figure = plot(out, sample, region)
    maker, times = _FORMATS[kind]
    with atomic_path(picture) as temporary:
        figure.savefig(temporary, format=kind, dpi=DPI, metadata={maker: _MAKER, **dict.fromkeys(times)})


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_MARK_REACH)
        file.seek(max(path.stat().st_size - _MARK_REACH, 0))
        ends = head + file.read()
    marks = (f"Software\0{_MAKER}", f"<dc:title>{_MAKER}<", f"/Creator ({_MAKER})")
    return head.startswith((b"\x89PNG", b"<?xml", b"%PDF")) and any(mark.encode() in ends for mark in marks)


def _stored(out: Path, sample: str) -> SampleResult:
    record = out / COMPLETION_MARK
    if not record.is_file():
        raise InputError(
            f"{out} has no {COMPLETION_MARK}, so it holds no finished run; "
            "give the output folder of seqcna call or seqcna array, or run that again"
        )
    try:
        run = json.loads(record.read_bytes())
        # A cohort from the workflow keeps each sample in the folder of its job.
        folders = {each: name for name, samples in run.get("folders", {}).items() for each in samples}
        stems = folders if "folders" in run else dict(run["file_stems"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{record} is damaged or not seqcna's; run the analysis again") from error
    if sample not in stems:
        listed = ", ".join(list(stems)[:5]) + (", ..." if len(stems) > 5 else "")
        raise UsageError(f"{out} has no results for sample {sample!r}; it has them for {listed} (see qc.tsv)")
    if folders:
        return _stored(out / folders[sample], sample)
    path = out / "evidence" / f"{stems[sample]}.evidence"
    if not path.is_file():
        raise InputError(f"{path} is missing; copy the whole output folder, or run the analysis again")
    result = read_sample(path)
    if result.sample != sample:
        raise InputError(f"{path} is that of {result.sample!r}, not {sample!r}; use the files of one run")
    return result
