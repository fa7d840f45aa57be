"""The smallest cell fraction at which each method finds an event added to a real child.

    python -m benchmarks.pod_spike_in DATA [REPLICATES]

DATA/trio holds father.txt, mother.txt and offspring.txt. Events go into the child's raw BAF and LRR, one on
each autosome, before normalising. Where all three are heterozygous the phase is unknown, and is drawn at
random. An event is found if calls with the right parent in excess cover half of it. The figure is the
smallest fraction from which on at least half of the events are found.
"""

import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.figures import row_figures
from seqcna.arrays.reading import read_batch
from seqcna.detectors.pod import default
from seqcna.detectors.pod.published import trio
from seqcna.detectors.pod.published.parameters import PublishedPodParameters
from seqcna.normalise.arrays.cohort import normalise
from seqcna.normalise.arrays.sex_chromosomes import LOG2_SCALE

FRACTIONS = (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5)
SIZES = {"2 Mb": 2e6, "10 Mb": 10e6, "30 Mb": 30e6, "arm": None}
COPIES = {"loss": (1, 0), "gain": (2, 1), "cnloh": (2, 0)}  # of the favoured haplotype, and of the other
ROWS = {"loss": "Loss", "gain": "Gain", "cnloh": "Copy-neutral LOH"}
NO_STOP = PublishedPodParameters(max_no_calls=1)  # so many events at once leave many markers uncalled
METHODS = {
    "default": lambda father, mother, child: default.detect(child, {"father": father, "mother": mother}),
    "published": lambda father, mother, child: trio.detect(child, father, mother, NO_STOP)[0],
}


def place(markers, chrom, size, rng):
    """On the long arm."""
    start, end = markers.genome.centromere(chrom)[1], markers.span(markers.rows[chrom])[1]
    if size and size < end - start:
        start = int(rng.uniform(start, end - size))
        end = start + int(size)
    return markers.between(chrom, start, end)


def spiked(signals, events, copies, fraction, rng):
    father, mother, child = signals
    known = [np.where(each.genotype >= 0, each.genotype - 1, 0) for each in (father, mother)]
    paternal_b = np.sign(known[0] - known[1])
    paternal_b = np.where(paternal_b == 0, rng.choice((-1, 1), paternal_b.size), paternal_b)
    major, minor = 1 + fraction * (np.array(copies) - 1)
    baf, lrr, genotype = child.baf.copy(), child.lrr.copy(), child.genotype.copy()
    for rows, excess in events.values():
        sign = paternal_b[rows] * (1 if excess == "father" else -1) * (child.genotype[rows] == 1)
        baf[rows] = (baf[rows] + sign * (major / (major + minor) - 0.5)).clip(0, 1)
        lrr[rows] += LOG2_SCALE * np.log2((major + minor) / 2)
        genotype[rows][(sign != 0) & (np.abs(baf[rows] - 0.5) > 0.25)] = -1
    return child._replace(baf=baf, lrr=lrr, genotype=genotype)


def found(calls, markers, chrom, rows, excess):
    start, end = markers.span(rows)
    right = [c for c in calls if c.chrom == chrom and c.excess_parent == excess and not c.filter]
    return sum(max(min(c.end, end) - max(c.start, start), 0) for c in right) >= (end - start) / 2


def trial(batch, size, kind, fraction, rng):
    """Per method, whether each event was found."""
    markers, signals = batch.markers, [batch.load(sample) for sample in batch.samples]
    chroms = [chrom for chrom, rows in markers.rows.items() if markers.autosomal[rows.start]]
    events = {chrom: (place(markers, chrom, size, rng), rng.choice(["father", "mother"])) for chrom in chroms}
    signals[2] = spiked(signals, events, COPIES[kind], fraction, rng)
    with tempfile.TemporaryDirectory() as scratch:
        changed = replace(batch, load=dict(zip(batch.samples, signals, strict=True)).__getitem__)
        cohort = normalise(changed, Path(scratch), {}, 1)
        people = [cohort.load(sample) for sample in batch.samples]
        calls = {name: method(*people) for name, method in METHODS.items()}
    return {name: [found(calls[name], markers, chrom, *events[chrom]) for chrom in chroms] for name in calls}


def limit(shares):
    """In whole percent; None if even the largest fraction is missed."""
    failed = [index for index, share in enumerate(shares) if share < 0.5]
    first = failed[-1] + 1 if failed else 0
    return round(100 * FRACTIONS[first]) if first < len(FRACTIONS) else None


def found_shares(folder, labels, replicates=1):
    """Yields each size and type, with each method's share of events found at every fraction."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [folder / f"{name}.txt" for name in ("father", "mother", "offspring")]
        batch = read_batch(paths, Path(scratch))
        for label, kind in product(labels, COPIES):
            trials = [
                [trial(batch, SIZES[label], kind, f, rng) for _ in range(replicates)] for f in FRACTIONS
            ]
            shares = {name: [np.mean([each[name] for each in row]) for row in trials] for name in METHODS}
            yield label, kind, shares


def figures(data, scratch):
    for label, kind, shares in found_shares(data.folder, [label for label, size in SIZES.items() if size]):
        limits = {label: limit(shares["default"]), f"{label}, published": limit(shares["published"])}
        yield from row_figures("Mosaics in trios", ROWS[kind], limits)


def main(data, replicates=1):
    print("size", "type", *(f"{name}, %" for name in METHODS), "default finds at 3%", sep="\t")
    for label, kind, shares in found_shares(Path(data, "trio"), SIZES, int(replicates)):
        at_three = f"{shares['default'][FRACTIONS.index(0.03)]:.2f}"
        print(label, kind, *map(limit, shares.values()), at_three, sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
