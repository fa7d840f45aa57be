"""Whether the detection limits of genes.tsv hold: one-copy losses of about that length, planted in real data.

Run it with `python -m benchmarks.gene_limits [ROW]...`.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import seqcna
from benchmarks import healthy, targets
from benchmarks.inputs import DATA
from benchmarks.planting import plant
from benchmarks.simulated_counts import Planted
from seqcna.model import SampleResult

FACTORS = 0.5, 1, 2  # of a gene's limit
TRIO = "father", "mother", "offspring"


class Case(NamedTuple):
    """`call` plants losses and calls the sample. So few come `at_once` that they do not change its priors."""

    genes: pd.DataFrame
    call: Callable[[list[Planted], Path | None], SampleResult]
    at_once: int
    runs: int
    anchors: pd.DataFrame | None = None


def tiles(chrom: str, start: int, end: int, length: int) -> pd.DataFrame:
    """Stand-ins for genes, with as much room between them."""
    starts = np.arange(start, end - length, 2 * length)
    names = [f"{chrom}_{start}" for start in starts]
    return pd.DataFrame({"chrom": chrom, "start": starts, "end": starts + length, "gene": names})


def shallow_genomes(scratch: Path, random: np.random.Generator) -> Iterator[Case]:
    folder = DATA / "healthy-chr1"
    everyone, gc = list(healthy.people(folder).values()), folder / healthy.GC_TRACK
    pool = seqcna.pool(everyone[4:], scratch / "pool", gc=gc, threads=1)
    for person in everyone[:4]:

        def call(losses: list[Planted], genes: Path | None, person: seqcna.Counts = person) -> SampleResult:
            return seqcna.call(plant(person, losses), pool=pool, genes=genes, threads=1).samples[
                person.sample
            ]

        yield Case(tiles("chr1", 0, 248_000_000, 200_000), call, 40, 1)


def deep_genomes(scratch: Path, random: np.random.Generator) -> Iterator[Case]:
    everyone = [seqcna.count(path) for path in sorted((DATA / "healthy-30x").glob("*.tsv.gz"))]
    genes = pd.concat(
        [tiles("chr21", 25_000_000, 26_000_000, 20_000), tiles("chr22", 30_000_000, 31_000_000, 20_000)]
    )
    for person in everyone:

        def call(losses: list[Planted], genes: Path | None, person: seqcna.Counts = person) -> SampleResult:
            bins = {chrom: np.array(own) for chrom, own in person.bins.items()}
            for chrom, start, end, ratio in losses:
                rows = slice(round(start / person.bin_size), round(end / person.bin_size))
                bins[chrom][rows] = random.binomial(bins[chrom][rows].astype(int), ratio)
            others = [each for each in everyone if each is not person]
            return seqcna.call(replace(person, bins=bins), others, genes=genes, threads=1).samples[
                person.sample
            ]

        yield Case(genes, call, 2, 15)


def arrays(scratch: Path, random: np.random.Generator) -> Iterator[Case]:
    """A lost marker takes the signal of one from the trio's documented one-copy deletions."""
    tables = {name: pd.read_csv(DATA / "trio" / f"{name}.txt", sep="\t", dtype={"Chr": str}) for name in TRIO}
    lost = []
    for line in (DATA / "trio" / "documented_calls.hg18.rawcnv").read_text().splitlines():
        place, _, _, state, file, *_ = line.split()
        chrom, start, end = place.removeprefix("chr").replace("-", ":").split(":")
        table = tables[file.removesuffix(".txt")]
        if state.endswith("cn=1"):
            lost.append(
                table[(table.Chr == chrom) & table.Position.between(int(start), int(end))].iloc[:, 3:]
            )
    donors = np.concatenate(lost)
    genes = pd.concat([tiles("3", 0, 199_000_000, 100_000), tiles("11", 0, 134_000_000, 100_000)])
    for table in tables.values():

        def call(losses: list[Planted], genes: Path | None, table: pd.DataFrame = table) -> SampleResult:
            table, on = table.copy(), {chrom: (table.Chr == chrom).to_numpy() for chrom in ("3", "11")}
            for chrom, start, end, _ in losses:
                rows = np.flatnonzero(on[chrom] & table.Position.between(start + 1, end))
                drawn = donors[random.integers(len(donors), size=rows.size)]
                is_b, distance = random.random(rows.size) < table.iloc[rows, 5], 0.5 - abs(drawn[:, 2] - 0.5)
                table.iloc[rows, 3] = np.where(is_b, "BB", "AA")
                table.iloc[rows, 4] = drawn[:, 1].astype(float)
                table.iloc[rows, 5] = np.where(is_b, 1 - distance, distance).astype(float)
            table.to_csv(scratch / "report.txt", sep="\t", index=False)
            result = seqcna.array(scratch / "report.txt", detectors="hmm", genes=genes, threads=1)
            return next(iter(result.samples.values()))

        yield Case(genes, call, 100, 1)


def exomes(scratch: Path, random: np.random.Generator) -> Iterator[Case]:
    table = targets.read(DATA / "targets", "exomes.counts")
    places, people = list(table.columns[: targets.ANNOTATIONS]), list(table.columns[targets.ANNOTATIONS :])
    named = table.assign(gene=table.gene.str.replace(r"(-\d+)?_\d+$", "", regex=True)).groupby("gene")
    genes = named.agg(chrom=("chrom", "first"), start=("start", "min"), end=("end", "max"))[named.size() >= 8]
    genes = genes[genes.end - genes.start < targets.LONGEST].reset_index()[["chrom", "start", "end", "gene"]]
    for person in people:
        table[[*places, *(each for each in people if each != person)]].to_csv(
            scratch / "normals.tsv", sep="\t", index=False
        )
        pool = seqcna.pool(scratch / "normals.tsv", scratch / f"{person}.pool", threads=1)

        def call(
            losses: list[Planted], genes: Path | None, person: str = person, pool: object = pool
        ) -> SampleResult:
            own, middles = table[[*places, person]].copy(), (table.start + table.end) / 2
            for _, start, end, ratio in losses:
                rows = middles.between(start, end)
                own.loc[rows, person] = random.binomial(own.loc[rows, person], ratio)
            own.to_csv(scratch / "case.tsv", sep="\t", index=False)
            return seqcna.call(scratch / "case.tsv", pool=pool, genes=genes, threads=1).samples[person]

        yield Case(genes, call, 10, 4, table)


def losses_in(
    case: Case, genes: pd.DataFrame, factor: float, random: np.random.Generator
) -> Iterator[Planted]:
    for gene in genes.sample(case.at_once, random_state=random).itertuples():
        length = int(factor * gene.limit)
        if case.anchors is None:
            start = random.integers(gene.start, gene.end - length + 1)
        else:
            starts = case.anchors.start[case.anchors.start.between(gene.start, gene.end)]
            start = min(random.choice(starts), gene.end - length)
        yield Planted(gene.chrom, int(start), int(start) + length, 0.5)


def outcomes(case: Case, scratch: Path, random: np.random.Generator) -> Iterator[tuple[float, float, bool]]:
    """For each loss: its factor, its gene's limit, and whether a call of a loss touches it."""
    case.genes.to_csv(scratch / "genes.bed", sep="\t", index=False, header=False)
    table = case.call([], scratch / "genes.bed").genes
    columns = {name: getattr(table, name) for name in ("chrom", "start", "end", "status")}
    genes = pd.DataFrame({**columns, "limit": table.detection_limit})
    genes = genes[(genes.status == "normal") & (max(FACTORS) * genes.limit <= genes.end - genes.start)]
    for factor in FACTORS * case.runs:
        losses = list(losses_in(case, genes, factor, random))
        calls = [call for call in case.call(losses, None).calls if call.type == "loss"]
        for chrom, start, end, _ in losses:
            is_found = any(call.chrom == chrom and call.start < end and start < call.end for call in calls)
            yield factor, (end - start) / factor, is_found


ROWS = {each.__name__: each for each in (shallow_genomes, deep_genomes, arrays, exomes)}


def main(names: list[str]) -> None:
    for name in names or ROWS:
        random = np.random.default_rng(1)
        with TemporaryDirectory() as folder:
            cases = ROWS[name](Path(folder), random)
            rows = [row for case in cases for row in outcomes(case, Path(folder), random)]
        found = pd.DataFrame(rows, columns=["factor", "limit", "found"])
        shares = ", ".join(f"{own.mean():.0%} at {each}x" for each, own in found.groupby("factor").found)
        count = len(rows) // len(FACTORS)
        print(f"{name}: median limit {found.limit.median():,.0f}; of {count} losses, {shares}")


if __name__ == "__main__":
    main(sys.argv[1:])
