"""Time per EM iteration and peak memory of the published J-LOH model.

    python -m benchmarks.jloh_published REPORT PANEL [--markers FILE] [--threads N]

The paper took 20 s an iteration on 12 cores, with 319,000 markers and 10 clusters.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqcna.arrays.reading import read_batch
from seqcna.detectors.jloh.published.detect import detect
from seqcna.detectors.jloh.published.emissions import Estimate
from seqcna.detectors.jloh.published.fitting import JointModel, PublishedJlohParameters
from seqcna.haplotypes.opening import open_panel
from seqcna.normalise.arrays.cohort import normalise


@contextmanager
def timed(label: str) -> Iterator[None]:
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    print(
        f"{label}: {time.process_time() - cpu:.1f} s CPU, {time.perf_counter() - wall:.1f} s wall", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("panel", type=Path)
    parser.add_argument("--markers", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        batch = read_batch([options.report], Path(folder), options.markers)
        cohort = normalise(batch, Path(folder), {}, options.threads)
        alleles, panel = cohort.load(cohort.samples[0]), open_panel(options.panel, cohort.markers)
        fit = panel.fits[0]
        print(f"{len(alleles.markers):,} markers, {len(panel.fits)} fits of {fit.weights.shape[1]} clusters")
        with timed("whole sample"):  # first, so that the iterations below include no compiling
            detect(alleles, panel, threads=options.threads)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"peak memory, with reading: {peak / (1e6 if sys.platform == 'darwin' else 1e6 / 1024):.0f} MB")
        model = JointModel(alleles, panel, PublishedJlohParameters(), options.threads)
        for label, clusters in ("K = 1", None), ("full model", fit):
            with timed(f"one EM iteration, {label}"):
                model.iterate(Estimate(0.05, alleles.log2_scale), clusters)


if __name__ == "__main__":
    main()
