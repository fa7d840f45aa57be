"""The targets that are not callable: all are counted, and as many are listed as keep a page small."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from seqcna.model.targets import SkippedTarget

MAX_LISTED = 500
MAX_NAME = 100  # characters


def skipped_data(skipped: Sequence[SkippedTarget]) -> dict[str, object]:
    """A row's reason is an index into `reasons`, which has the count of each."""
    reasons = Counter([row.reason for row in skipped]).most_common()
    numbers = {reason: number for number, (reason, _) in enumerate(reasons)}
    rows = [
        (chrom, int(start), int(end), name[:MAX_NAME], numbers[reason])
        for chrom, start, end, name, reason in islice(skipped, MAX_LISTED)
    ]
    return {"count": len(skipped), "reasons": reasons, "rows": rows}
