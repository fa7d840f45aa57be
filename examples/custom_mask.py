"""Call the demo's case through a custom mask.

    seqcna demo demo-output
    python examples/custom_mask.py demo-output/inputs

A mask is the set of bases that the analysis may use. Coordinates are 0-based and half-open.
"""

import argparse
from pathlib import Path

import pandas as pd

import seqcna

parser = argparse.ArgumentParser(description="Call the demo's case through a custom mask.")
parser.add_argument("inputs", type=Path, help="the inputs folder that `seqcna demo` made")
inputs = parser.parse_args().inputs

mappable = seqcna.read_mask(inputs / "mappability.bw")

# Common variants that a laboratory does not report, as a table.
common = pd.DataFrame({"chrom": ["chr1", "chr2"], "start": [115_000, 210_000], "end": [135_000, 235_000]})

# The contigs of interest, as arrays.
autosomes = seqcna.Mask.from_arrays(["chr1", "chr2"], start=[0, 0], end=[1_000_000, 800_000])

mask = mappable & autosomes & ~seqcna.Mask.from_frame(common)

result = seqcna.call(
    inputs / "case.bam",
    normals=sorted(inputs.glob("normal*.bam")),
    reference=inputs / "reference.fa",
    mask=mask,
)
print(result.calls.to_frame()[["chrom", "start", "end", "type", "copy_number"]].to_string(index=False))
