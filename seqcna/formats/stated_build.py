"""The genome build that the header of a file of genes or known variants names."""

import re
from collections.abc import Iterable

from seqcna.model.builds import BUILDS

_BUILDS = {alias.lower(): build.name for build in BUILDS for alias in (build.name, *build.aliases)}
_NAME = re.compile(rf"(?<![a-z0-9])(?<!from )({'|'.join(map(re.escape, _BUILDS))})(?![a-z0-9])")
_LINE = re.compile(r'[#!" ]*(track\s|description|genomic locations|nr_svs|genome-build|reference=)')


def stated_build(header: Iterable[str]) -> str:
    """The last that is named on a line which is meant to name one, as in `(GRCh38), mapped to GRCh37`."""
    lines = (line for line in map(str.lower, header) if _LINE.match(line))
    names = _NAME.findall(" ".join(lines))
    return _BUILDS[names[-1]] if names else ""
