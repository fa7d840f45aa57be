"""Pictures of a region or of a whole tumour, from the evidence in an output folder."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from seqcna.model import Evidence, Genome, InputError, Region, SampleResult, Segment, UsageError
from seqcna.model.tumour import AlleleCopies
from seqcna.normalise.depth.territory import listed, spelled
from seqcna.output.evidence import read_sample
from seqcna.output.folder import COMPLETION_MARK
from seqcna.output.gene_table import GENES_FILE, read_places
from seqcna.output.target_axis import FLANK_TARGETS
from seqcna.pipeline.regions import is_place, named, unknown
from seqcna.support.files import StrPath, atomic_path, require_target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 130
FLANK_SHARE, FLANK_BINS, FLANK_MARKERS = 0.25, 20, 20  # on each side of a gene: of its length, and at least
# By format, the key of the metadata that names the maker, and the metadata that would hold the time.
_FORMATS = {"png": ("Software", ()), "svg": ("Creator", ("Date",)), "pdf": ("Creator", ("CreationDate",))}
_AFTER_GENE = re.compile(r"[ _.:|]|-2\d\d_")  # in a target's name: ATM.E50, BRCA1_exon3, RHD-201_4
_MAKER = "seqcna plot"
_MARK_REACH = 1 << 16  # bytes from either end of a picture within which its metadata lie


def plot(out: StrPath, sample: str, region: str | None = None) -> "Figure":
    """A sample's evidence and calls in `CONTIG` or `CONTIG:START-END`, 1-based and inclusive, or at a gene.

    A gene is one of genes.tsv, or the name of targets. It is drawn with its flanks.
    On targets, the picture also has the ten nearest on each side of the region.
    Without a region: a tumour's copies along the whole genome, and its fits of purity and ploidy.
    """
    folder, result = _stored(Path(out), sample)
    if region is None:
        return _whole_genome(result)
    if is_place(region, result.genome):
        return _region(result, result.genome.region(region), region)
    return _gene(result, region, folder / GENES_FILE)


def _gene(result: SampleResult, text: str, table: Path) -> "Figure":
    evidence, genome = result.evidence, result.genome
    assert evidence is not None
    places = read_places(table) if table.is_file() else []
    places = [(name, own._replace(chrom=genome.find(own.chrom) or own.chrom)) for name, own in places]
    if not any(name.casefold() == text.strip().casefold() for name, _ in places):
        places += _named_targets(evidence, genome)
    if not places:
        raise unknown(text, genome, ", and a gene's name needs a run with --genes")
    (name, place), *others = named(text, genome, places, f"of the run in {table.parent}")
    if others:
        some = ", ".join(spelled(own) for _, own in [(name, place), *others][:5])
        raise UsageError(f"{name} stands at {len(others) + 1} places; give one as the region, such as {some}")
    from seqcna.output.plot_gene import mark_gene

    chrom, start, end = place
    if in_bases := not evidence.has_targets(chrom):
        flank = max(int(FLANK_SHARE * (end - start)), FLANK_BINS * evidence.bin_size)
        start, end = max(start - flank, 0), min(end + flank, genome.lengths[chrom])
        if not evidence.bin_size:
            start, end = evidence.with_markers(chrom, start, end, FLANK_MARKERS)
    figure = _region(result, Region(chrom, start, end), name)
    mark_gene(figure, name, place, in_bases)
    return figure


def _named_targets(evidence: Evidence, genome: Genome) -> Iterator[tuple[str, Region]]:
    """On each contig, the span of all targets of one name, or of one gene."""
    for chrom in filter(evidence.has_targets, genome.lengths):
        view, spans = evidence.depth(chrom, 0, genome.lengths[chrom]), dict[str, Region]()
        assert view and view.targets
        for names, start, end in zip(view.targets.names, view.starts, view.targets.ends, strict=True):
            for name in {
                each for own in names.split(",") if own for each in (own, _AFTER_GENE.split(own)[0])
            }:
                spans[name] = Region(chrom, spans[name].start if name in spans else int(start), int(end))
        yield from spans.items()


def _whole_genome(result: SampleResult) -> "Figure":
    if result.tumour is None:
        raise UsageError(
            f"{result.sample} has no tumour fit, and only a tumour is drawn whole; "
            "give --region CONTIG or --region CONTIG:START-END"
        )
    from seqcna.output.plot_tumour import draw_genome

    return draw_genome(result.sample, result.tumour)


def _region(result: SampleResult, asked: Region, region: str) -> "Figure":
    assert result.evidence is not None
    sample = result.sample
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


def _stored(out: Path, sample: str) -> tuple[Path, SampleResult]:
    """With the folder that holds the sample."""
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
        some = listed(list(stems))
        raise UsageError(f"{out} has no results for sample {sample!r}; it has them for {some} (see qc.tsv)")
    if folders:
        return _stored(out / folders[sample], sample)
    path = out / "evidence" / f"{stems[sample]}.evidence"
    if not path.is_file():
        raise InputError(f"{path} is missing; copy the whole output folder, or run the analysis again")
    result = read_sample(path)
    if result.sample != sample:
        raise InputError(f"{path} is that of {result.sample!r}, not {sample!r}; use the files of one run")
    return out, result
