"""The warnings that interpreting a sample adds to its row of qc.tsv."""

from dataclasses import replace

from seqcna.model import SampleResult


def flagged(result: SampleResult, *flags: str) -> SampleResult:
    """With these flags after those that it has. Empty ones are passed over."""
    joined = "; ".join(filter(None, (str(result.qc.get("flags") or ""), *flags)))
    return replace(result, qc={**result.qc, "flags": joined})
