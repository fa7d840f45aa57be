"""The default method at full size, from simulated counts: false calls, calibration, recall, time and memory.

python -m benchmarks.full_genome FOLDER [--share 1] [--depth 30] [--seed 0]

FOLDER needs about 4 GB. `--share` scales the chromosomes of GRCh38.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import seqcna
from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import Input
from benchmarks.simulated_counts import Planted, World
from benchmarks.timing import SEQCNA, Cost, measure
from seqcna.model.builds import named_build
from seqcna.output.bed import write_mask_bed

SITES = 10_000
NORMALS = {"normal1": False, "normal2": True, "normal3": False}
SIZES = np.array([300, 700, 1400, 2500, 4000, 7000, 15_000, 100_000])  # edges of the reported classes
KINDS = {0.0: "two-copy loss", 0.5: "loss", 1.5: "gain", 0.7: "loss in 60%", 1.3: "gain in 60%"}
BANDS = (0, 0.2, 0.5, 0.8, 0.95, 0.99, 1)  # edges of the classes of stated probability


def scattered_events(world: World, rng: np.random.Generator, spacing: int, scale: float) -> list[Planted]:
    """On autosomes, one event per `spacing`, in unique sequence. Lengths have a power-law tail."""
    events = []
    for chrom, length in world.genome.lengths.items():
        for start in range(spacing // 2, length - spacing // 2, spacing) if chrom[3:].isdigit() else ():
            start += int(rng.integers(spacing // 4))
            size = int(np.clip(2000 * rng.pareto(0.5), 0, 1e6) * scale)
            if not SIZES[0] * scale < size < SIZES[-1] * scale:
                continue
            if world.unique[chrom][(start - size) // 100 : (start + 2 * size) // 100].mean() >= 0.9:
                ratio = rng.choice(list(KINDS), p=[0.1, 0.3, 0.3, 0.15, 0.15])
                events.append(Planted(chrom, start, start + size, float(ratio)))
    return events


def simulate(folder: Path, share: float, depth: float, scale: float, seed: int) -> None:
    lengths = {f"chr{name}": int(length * share) for name, length in named_build("GRCh38").lengths.items()}
    world, rng = World.random(lengths, seed), np.random.default_rng(seed)
    world.write_fasta(folder / "reference.fa")
    write_mask_bed(folder / "unique.bed", world.mask(), world.genome)
    spacing = int(1e6 * max(scale / 10, 1))
    for name, male in {**NORMALS, "quiet": True, "case": True}.items():
        events = [] if name == "quiet" else scattered_events(world, rng, spacing, scale)
        seqcna.write_counts(world.sample(name, events, depth, male, seed), folder / f"{name}.counts")
    pd.DataFrame(events).to_csv(folder / "truth.tsv", sep="\t", index=False)


def matched(rows: pd.DataFrame, others: pd.DataFrame, share: float) -> np.ndarray:
    """Whether each row overlaps another of its type by more than `share` of the longer."""
    groups = dict(list(others.groupby(["chrom", "type"])))
    found = []
    for row in rows.itertuples():
        near = groups.get((row.chrom, row.type), others[:0])
        shared = np.minimum(near.end, row.end) - np.maximum(near.start, row.start)
        found.append((shared > share * np.maximum(near.end - near.start, row.end - row.start)).any())
    return np.array(found, bool)


def call_both(folder: Path, out: Path) -> dict[str, Cost]:
    """Pool the normals, and call the samples with and without events into folders of their names in `out`."""
    normals = [folder / f"{name}.counts" for name in NORMALS]
    known = ["--reference", folder / "reference.fa", "--mappability", folder / "unique.bed"]
    costs = {"pool": measure([*SEQCNA, "pool", *normals, *known, "-o", out / "pool"])}
    for name in ("quiet", "case"):
        arguments = [folder / f"{name}.counts", "--pool", out / "pool", "-o", out / name]
        costs[f"call {name}"] = measure([*SEQCNA, "call", *arguments])
    return costs


def genotyping_cost(folder: Path) -> Cost:
    """Of the case against the pool, at sites of 1 to 50 kb that are spread evenly."""
    lengths, rng = seqcna.read_pool(folder / "pool").genome.lengths, np.random.default_rng(0)
    step = sum(lengths.values()) // SITES
    starts = [
        (chrom, at) for chrom, length in lengths.items() for at in range(step // 2, length - 50_000, step)
    ]
    rows = (f"{chrom}\t{at}\t{at + round(1000 * 50 ** rng.random())}\n" for chrom, at in starts)
    (folder / "sites.bed").write_text("".join(rows))
    arguments = [folder / "case.counts", "--pool", folder / "pool", "--sites", folder / "sites.bed"]
    return measure([*SEQCNA, "genotype", *arguments, "-o", folder / "genotypes"])


def coverage(calls: pd.DataFrame, truth: pd.DataFrame) -> float:
    """Of the 95% intervals of the share of cells, at true events where two copies are normal."""
    mosaics = calls[calls.cell_fraction_low.notna() & (calls.normal_copies == 2)]
    pairs = mosaics.merge(truth, on="chrom", suffixes=("", "_true"))
    pairs = pairs[(pairs.start < pairs.end_true) & (pairs.start_true < pairs.end)]
    return float(
        (2 * pairs.ratio - 2).abs().between(pairs.cell_fraction_low, pairs.cell_fraction_high).mean()
    )


def accuracy(folder: Path, out: Path) -> tuple[dict, pd.DataFrame, pd.DataFrame]:
    """The totals, the events with whether each was found, and the calibration by class of probability."""
    truth = pd.read_csv(folder / "truth.tsv", sep="\t")
    truth = truth.assign(type=np.where(truth.ratio < 1, "loss", "gain"))
    calls, rejected = (pd.read_csv(out / "case" / f"{name}.tsv", sep="\t") for name in ("calls", "rejected"))
    truth["found"] = matched(truth, calls, 0.4999)
    totals = {
        "Events": len(truth),
        "Recall": float(truth.found.mean()),
        "False calls": int((~matched(calls, truth, 0)).sum()),
        "Calls in a normal sample": len(pd.read_csv(out / "quiet" / "calls.tsv", sep="\t")),
        "Mosaics' intervals that hold the truth": coverage(calls, truth),
    }
    judged = pd.concat([calls, rejected[rejected["filter"] == "low_quality"]], ignore_index=True)
    judged = judged.assign(true=matched(judged, truth, 0), stated=1 - 10 ** (-judged.quality / 10))
    classes = pd.cut(judged.stated, BANDS, labels=[f"To {edge}" for edge in BANDS[1:]])
    bands = judged.groupby(classes, observed=False)
    return (
        totals,
        truth,
        bands.agg(candidates=("true", "size"), stated=("stated", "mean"), true=("true", "mean")),
    )


def figures(genome: Input, scratch: Path) -> Iterator[Figure]:
    call_both(genome.folder, scratch)
    totals, _, bands = accuracy(genome.folder, scratch)
    rows = {"Default": totals, "Mean": bands.stated.to_dict(), "Share that is true": bands.true.to_dict()}
    for row, values in rows.items():
        yield from row_figures("Full-size genome", row, values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1)
    parser.add_argument("--depth", type=float, default=30)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the events' lengths")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = options.folder
    if not (folder / "truth.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
            apart.submit(simulate, folder, options.share, options.depth, options.scale, options.seed).result()
    for step, cost in call_both(folder, folder).items():
        print(f"{step}: {cost}")
    print(f"genotype {SITES:,} sites: {genotyping_cost(folder)}")
    totals, truth, bands = accuracy(folder, folder)
    print(*(f"{name}: {value:g}" for name, value in totals.items()), sep="; ")
    truth = truth.assign(
        kind=truth.ratio.map(KINDS), size=pd.cut(truth.end - truth.start, SIZES * options.scale)
    )
    print(truth.pivot_table("found", "kind", "size", observed=True).round(2).to_string())
    print(bands.round(3))


if __name__ == "__main__":
    main()
