"""A small case with one loss and one gain, and two normals."""

from dataclasses import replace

from benchmarks.simulated_counts import Planted, World
from seqcna.model import Genome

WORLD = World.random({"chr1": 600_000, "chr2": 400_000}, repeat_share=0.002)
EVENTS = [Planted("chr1", 200_000, 215_000, 0.5), Planted("chr2", 100_000, 120_000, 1.5)]
CASE = WORLD.sample("case", EVENTS)
NORMALS = [WORLD.sample("first"), WORLD.sample("second")]


def assert_planted(calls, events=EVENTS):
    assert [(call.chrom, call.type) for call in calls] == [
        (event.chrom, "gain" if event.ratio > 1 else "loss") for event in events
    ]
    for call, event in zip(calls, events, strict=True):
        assert abs(call.start - event.start) <= 2000
        assert abs(call.end - event.end) <= 2000


def spans(result):
    return [(row.chrom.removeprefix("chr"), row.start, row.end, row.log2) for row in result.calls]


def with_contigs(counts, lengths):
    return replace(counts, genome=Genome({**counts.genome.lengths, **lengths}))


def without_prefix(counts):
    lengths, bins = (
        {name[3:]: v for name, v in part.items()} for part in (counts.genome.lengths, counts.bins)
    )
    return replace(counts, genome=Genome(lengths), bins=bins)
