"""The default method at full size, from simulated counts: false calls, calibration, recall, time and memory.

full_genome.py FOLDER [--share 1] [--depth 30] [--seed 0]

FOLDER needs about 4 GB. `--share` scales the chromosomes of GRCh38.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_counts import Planted, World
from timing import measure

import seqcna
from seqcna.model.builds import BUILDS
from seqcna.output.bed import write_mask_bed

NORMALS = {"normal1": False, "normal2": True, "normal3": False}
SIZES = np.array([300, 700, 1400, 2500, 4000, 7000, 15_000, 100_000])  # edges of the reported classes
KINDS = {0.0: "two-copy loss", 0.5: "loss", 1.5: "gain", 0.7: "loss in 60%", 1.3: "gain in 60%"}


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
    lengths = {f"chr{name}": int(length * share) for name, length in BUILDS[-1].lengths.items()}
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


def report_accuracy(folder: Path, scale: float) -> None:
    truth = pd.read_csv(folder / "truth.tsv", sep="\t")
    truth = truth.assign(
        type=np.where(truth.ratio < 1, "loss", "gain"), size=pd.cut(truth.end - truth.start, SIZES * scale)
    )
    calls, rejected = (
        pd.read_csv(folder / "case" / f"{name}.tsv", sep="\t") for name in ("calls", "rejected")
    )
    truth["found"] = matched(truth, calls, 0.4999)
    false = (~matched(calls, truth, 0)).sum()
    print(f"case: {len(truth)} events, recall {truth.found.mean():.3f}, {false} false")
    print(
        truth.assign(kind=truth.ratio.map(KINDS))
        .pivot_table("found", "kind", "size", observed=True)
        .round(2)
        .to_string()
    )
    judged = pd.concat([calls, rejected[rejected["filter"] == "low_quality"]], ignore_index=True)
    judged = judged.assign(true=matched(judged, truth, 0), stated=1 - 10 ** (-judged.quality / 10))
    bands = judged.groupby(pd.cut(judged.stated, [0, 0.2, 0.5, 0.8, 0.95, 0.99, 1]), observed=True)
    print(bands.agg(candidates=("true", "size"), stated=("stated", "mean"), true=("true", "mean")).round(3))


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
    normals = [folder / f"{name}.counts" for name in NORMALS]
    known = ["--reference", folder / "reference.fa", "--mappability", folder / "unique.bed"]
    print("pool:", measure(["seqcna", "pool", *normals, *known, "-o", folder / "pool"]))
    for name in ("quiet", "case"):
        command = [
            "seqcna",
            "call",
            folder / f"{name}.counts",
            "--pool",
            folder / "pool",
            "-o",
            folder / name,
        ]
        print(f"call {name}:", measure(command))
    print("false calls in the normal sample:", len(pd.read_csv(folder / "quiet" / "calls.tsv", sep="\t")))
    report_accuracy(folder, options.scale)


if __name__ == "__main__":
    main()
