"""Match calls with the files of known variants that the user names."""

import re
from collections.abc import Mapping
from dataclasses import replace

from seqcna.formats.cnv_sites import read_cnv_sites
from seqcna.model import Genome, SampleResult, Segment, Segments, UsageError
from seqcna.model.segments import COLUMNS, Known
from seqcna.support.files import StrPath

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")


class KnownFiles:
    def __init__(self, files: Mapping[str, StrPath]) -> None:
        _require_usable_names(files)
        self._files = {name: (path, read_cnv_sites(path)) for name, path in files.items()}

    def require_fit(self, genome: Genome, label: str) -> None:
        for path, file in self._files.values():
            if file.genome.lengths:
                file.genome.require_same_build(genome, str(path), label)

    def added_to(self, result: SampleResult) -> SampleResult:
        if not self._files:
            return result

        def matched(call: Segment, source: str) -> Known:
            names = (
                site.name or "unnamed"
                for site in self._files[source][1].sites
                if result.genome.find(site.chrom) == call.chrom
                and 2 * (min(site.end, call.end) - max(site.start, call.start)) >= call.length
            )
            return Known(source, ",".join(names))

        calls = (
            replace(call, known=tuple(matched(call, name) for name in self._files)) for call in result.calls
        )
        return replace(result, calls=Segments(calls))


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
