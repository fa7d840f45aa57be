"""A sample's result, read anew if it is a tumour."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from seqcna.interpret.flags import flagged
from seqcna.interpret.tumour.calls import Found, as_call, is_same_event, rebased, reconcile
from seqcna.interpret.tumour.fitting import Fitted, fit_tumour, may_be_tumour
from seqcna.interpret.tumour.focal import focal_calls
from seqcna.interpret.tumour.scores import is_doubled, scores
from seqcna.model import Genome, InputError, Mask, SampleResult, Segment, Segments
from seqcna.model.results import Qc
from seqcna.model.tumour import AlleleCopies, Fit, Tumour
from seqcna.normalise.study import Study

NO_TUMOUR: Qc = {"purity": None, "ploidy": None, "doubled": None}
JLOH_SHARE = "jloh_tumour_share"
SHOWN_Z = 3  # at which a normal has the change of a tumour's call
MOST_IN_NORMAL = 0.2  # the purity from which a normal's genotypes and depth would hide a tumour's changes


def with_tumour(result: SampleResult, study: Study, normal: SampleResult | None) -> SampleResult:
    """`normal` is the result of the sample's matched normal. Raises InputError if that is a tumour."""
    result = replace(result, qc={**result.qc, **NO_TUMOUR})
    if normal is None and not may_be_tumour(result, study):
        return result
    flag = "" if normal is None else _tumour_in(normal, result.sample)
    focal = focal_calls(result, study)
    germline = [] if normal is None else list(_germline(result.sample, focal, study, normal))

    is_inborn, short = _among(germline), set(focal)
    calls = [call for call in result.calls if not is_inborn(call)]
    found = Found(
        [call for call in focal if not is_inborn(call)],
        [call for call in calls if call not in short],
        [call for call in germline if call.type in ("loss", "gain")],
    )
    result = replace(result, calls=Segments(calls))
    # Short events would bend the runs around them, and come back afterwards.
    left_out = Mask.from_intervals(call.region for call in (*found.inborn, *found.focal))
    fitted, limit = fit_tumour(study, result, left_out)
    if limit is not None:
        result = replace(result, qc={**result.qc, "purity_limit": limit})
    if fitted is not None:
        result = _with_fit(result, study, fitted, found)
    if normal is None:
        return result
    calls = [*(replace(call, origin="somatic") for call in result.calls), *germline]
    return replace(flagged(result, flag), calls=Segments(calls).sorted(result.genome.lengths))


def _tumour_in(normal: SampleResult, sample: str) -> str:
    """The flag for a normal that has a few tumour cells."""
    if normal.tumour is None:
        return ""
    if normal.tumour.purity >= MOST_IN_NORMAL:
        raise InputError(
            f"{normal.sample}, the normal of {sample}, is a tumour of purity {normal.tumour.purity:.2f}; "
            "check that the two are not swapped, or call it without a normal"
        )
    return f"its normal has {normal.tumour.purity:.0%} of tumour cells"


def _germline(sample: str, focal: Sequence[Segment], study: Study, normal: SampleResult) -> Iterator[Segment]:
    """What the normal has in all cells, by its own calls or by its signal at the tumour's short ones."""
    shows_copies = study.shows_copies(normal.sample)
    inborn = [call for call in normal.calls if call.type == "roh" or (call.in_all_cells and shows_copies)]
    for call in inborn:
        yield replace(call, sample=sample, origin="germline")
    is_called = _among(inborn)
    for call in focal if shows_copies else ():
        if call.type in ("loss", "gain") and not is_called(call):
            copies, error = study.copies_in(normal.sample, call.region)
            step = copies - call.normal_copies
            if abs(step) > max(SHOWN_Z * error, 0.5) and (step > 0) == (call.type == "gain"):
                whole = float(max(round(copies), 0))
                yield replace(call, copy_number=whole, cell_fraction=1.0, origin="germline", filter="")


def _among(inborn: Iterable[Segment]) -> Callable[[Segment], bool]:
    """A test of whether a tumour's call is one of these. A run of homozygosity hides no change of copies."""
    contigs: dict[str, list[Segment]] = {}
    for each in inborn:
        contigs.setdefault(each.chrom, []).append(each)
    return lambda call: any(
        is_same_event(call, each) and (each.type != "roh" or call.type == "roh")
        for each in contigs.get(call.chrom, ())
    )


def _with_fit(result: SampleResult, study: Study, fitted: Fitted, before: Found) -> SampleResult:
    sample, genome, level = result.sample, result.genome, fitted.mixture.level
    focal = set(before.focal)
    result = replace(result, rejected=Segments(call for call in result.rejected if call not in focal))
    found = reconcile(sample, fitted, before, study)
    doubled = is_doubled(found.copies, genome, fitted.fits[0].ploidy)
    tumour = Tumour(fitted.fits, doubled, tuple(_tiling(found.copies, genome)), fitted.landscape)
    qc = {
        **result.qc,
        **study.tumour_qc(sample, found.copies, 2 ** (-level / fitted.mixture.scale)),
        "purity": tumour.purity,
        "ploidy": tumour.ploidy,
        "doubled": int(doubled),
        "fit_probability": tumour.fits[0].probability,
        **scores(found.copies, genome, doubled),
    }
    if JLOH_SHARE in qc:
        qc[JLOH_SHARE] = tumour.purity

    def moved(calls: Segments) -> Segments:
        return Segments(rebased(call, fitted) for call in calls)

    return replace(
        flagged(replace(result, qc=qc), *_doubts(tumour, fitted.better)),
        tumour=tumour,
        calls=Segments(found.calls).sorted(genome.lengths),
        rejected=moved(result.rejected) + Segments(found.rejected),
        segments=Segments(_segments(result, found.copies, fitted, sample in study.profiles)),
        log2=result.log2
        and replace(
            result.log2, values={chrom: values - level for chrom, values in result.log2.values.items()}
        ),
        evidence=result.evidence and replace(result.evidence, level=level),
        detections={
            name: replace(own, segments=moved(own.segments)) for name, own in result.detections.items()
        },
    )


def _doubts(tumour: Tumour, better: Fit | None) -> Iterator[str]:
    if tumour.is_close_call:
        rival = tumour.fits[1]
        yield f"close call: purity {rival.purity:.2f} with ploidy {rival.ploidy:.1f} also fits"
    if better:
        yield f"purity {better.purity:.2f} with ploidy {better.ploidy:.1f} fits far better than what is given"


def _segments(
    result: SampleResult, copies: Sequence[AlleleCopies], fitted: Fitted, has_bins: bool
) -> Iterator[Segment]:
    """Each row with its markers, or with its share of the bins that the detector's segments count."""
    for chrom, rows in groupby(copies, lambda row: row.chrom):
        before = [each for each in result.segments if each.chrom == chrom]
        for row in rows:
            segment = as_call(result.sample, row, fitted)
            if result.markers and not has_bins:
                own = result.markers.between(*segment.region)
                yield replace(segment, n_markers=own.stop - own.start)
            else:
                bins = sum(each.n_markers * each.overlap(segment) / each.length for each in before)
                yield replace(segment, n_markers=math.ceil(bins))


def _tiling(copies: Sequence[AlleleCopies], genome: Genome) -> Iterator[AlleleCopies]:
    """Carry the rows to the middle of the gaps between them, and to the ends of their contigs."""
    for chrom, group in groupby(copies, lambda row: row.chrom):
        rows = list(group)
        middles = [(left.end + right.start) // 2 for left, right in pairwise(rows)]
        edges = [0, *middles, max(genome.lengths[chrom], rows[-1].end)]
        for row, (start, end) in zip(rows, pairwise(edges), strict=True):
            yield row._replace(start=start, end=end)
