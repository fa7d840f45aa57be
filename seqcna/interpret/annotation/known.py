"""Give calls what the user's files of known variants have at their places."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from seqcna.formats.known.catalogue import Catalogue, read_known
from seqcna.interpret.annotation.matching import summarised
from seqcna.model import Genome, InputError, SampleResult, Segment, Segments, UsageError
from seqcna.model.segments import COLUMNS, Known
from seqcna.normalise.depth.polymorphisms import SAME_SITE
from seqcna.support.files import StrPath

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")


class KnownFiles:
    def __init__(self, files: Mapping[str, StrPath]) -> None:
        _require_usable_names(files)
        self._files = {name: read_known(path) for name, path in files.items()}

    def require_fit(self, genome: Genome, label: str) -> None:
        """Refuse files of another build."""
        for catalogues in self._files.values():
            _fitting(catalogues, genome, label)

    def added_to(
        self, result: SampleResult, with_reach: Callable[[Segment], Segment] = lambda call: call
    ) -> SampleResult:
        """Rejected candidates and the detectors' own calls too, where an empty cell would mean no match.

        `with_reach` gives a call as it is to be matched, with intervals for its ends.
        """
        if not self._files:
            return result
        label = f"sample {result.sample}"
        sources = [
            _Source(name, _fitting(catalogues, result.genome, label), result.genome)
            for name, catalogues in self._files.items()
        ]

        def known_at(call: Segment) -> tuple[Known, ...]:
            return tuple(source.at(call) for source in sources)

        def annotated(rows: Segments) -> Segments:
            return Segments(replace(row, known=known_at(with_reach(row))) for row in rows)

        detections = {
            name: replace(each, segments=annotated(each.segments)) for name, each in result.detections.items()
        }
        return replace(
            result, calls=annotated(result.calls), rejected=annotated(result.rejected), detections=detections
        )


class _Source:
    """A file's entries under a genome's names for the contigs, in which both 23 and X may be X."""

    def __init__(self, name: str, catalogue: Catalogue, genome: Genome) -> None:
        self._name, self._catalogue = name, catalogue
        self._contigs: dict[str | None, list[str]] = {}
        for contig in catalogue.contigs:
            self._contigs.setdefault(genome.find(contig), []).append(contig)

    def at(self, call: Segment) -> Known:
        entries = (
            entry
            for contig in self._contigs.get(call.chrom, ())
            for entry in self._catalogue.overlapping(
                call.region._replace(chrom=contig), SAME_SITE * call.length
            )
        )
        return summarised(self._name, call, entries)


def _fitting(catalogues: Sequence[Catalogue], genome: Genome, label: str) -> Catalogue:
    """Of a file's catalogues, the one for this genome."""
    path, builds = catalogues[0].path, " and ".join(each.build for each in catalogues)
    if genome.build and builds:
        name = genome.build.name
        if (own := next((each for each in catalogues if each.build == name), None)) is None:
            raise InputError(f"{path} is for {builds} but {label} is on {name}; give the file for {name}")
        if not own.genome.exact:  # its word stands, even if a row overruns a contig
            return own
    elif len(catalogues) > 1:
        raise InputError(f"{path} is for {builds}, and the build of {label} is unknown; name it with --build")
    else:
        own = catalogues[0]
    own.genome.require_same_build(genome, str(path), label)
    return own


def _require_usable_names(files: Mapping[str, StrPath]) -> None:
    """Each name makes column titles and VCF keys, which readers may compare in any letter case."""
    if not isinstance(files, Mapping):
        raise UsageError("annotate takes names with files, such as {'gnomad': 'sites.vcf.gz'}")
    taken = set(COLUMNS)
    for name in files:
        if not _NAME.fullmatch(name):
            raise UsageError(
                f"--annotate cannot use the name {name!r}; "
                "give up to 40 letters, digits and underscores, starting with a letter"
            )
        titles = Known.columns(name.lower())
        if clashing := taken.intersection(titles):
            raise UsageError(
                f"--annotate {name} would repeat the column {min(clashing)}; choose another name"
            )
        taken.update(titles)
