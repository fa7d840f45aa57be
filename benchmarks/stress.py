"""Time and peak memory at the usual size and at ten times that, with the recall of planted events.

python -m benchmarks.stress FOLDER [--only markers|samples|normals|haplotypes]
    [--batch-markers 550000] [--megabases 24]

markers: a trio with 500,000 and 5,000,000 markers, default detectors
samples: 15 and 150 unrelated samples in one wide report, --detector hmm
normals: a pool of 10 and of 100 normals, and one case called against each
haplotypes: 27 and 270 samples, --detector haplotypecn

FOLDER needs about 8 GB. Run it twice after an install, because the first run compiles the kernels.
"""

import argparse
import csv
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as arrow
from pyarrow import csv as arrow_csv

import seqcna
from benchmarks.full_genome import scattered_events
from benchmarks.simulated_counts import World
from benchmarks.timing import SEQCNA, Cost, measure
from seqcna.model import Alleles
from seqcna.model.builds import named_build
from seqcna.output.bed import write_mask_bed
from seqcna.simulate.population import Change, Population

AUTOSOMES = {name: length for name, length in named_build("GRCh38").lengths.items() if name.isdigit()}
CHANGES = [Change("2", 30_000_000, 32_000_000, 0, 1), Change("7", 90_000_000, 93_000_000, 1, 2)]
Span = tuple[str, str, int, int, str]  # sample, contig, start, end and type


def write_report(path: Path, samples: Sequence[Alleles]) -> None:
    markers = samples[0].markers
    sizes = [rows.stop - rows.start for rows in markers.rows.values()]
    columns = {
        "Name": arrow.array(markers.names.tolist()),
        "Chr": np.repeat(list(map(int, markers.rows)), sizes),
        "Position": markers.positions + 1,
    }
    for each in samples:
        columns[f"{each.sample}.GType"] = arrow.array(["AA", "AB", "BB", "NC"]).take(each.genotype % 4)
        columns[f"{each.sample}.B Allele Freq"] = each.baf.round(4)
        columns[f"{each.sample}.Log R Ratio"] = each.log2.round(4)
    options = arrow_csv.WriteOptions(delimiter="\t", quoting_style="none")
    arrow_csv.write_csv(arrow.table(columns), path, options)


def write_truth(folder: Path, spans: Sequence[Span]) -> None:
    with (folder / "truth.csv").open("w") as file:
        csv.writer(file).writerows(spans)


def simulate_arrays(folder: Path, markers: int, strangers: int) -> None:
    """A trio if there are no strangers. The child, or every tenth stranger, carries CHANGES."""
    population = Population.random(AUTOSOMES, sum(AUTOSOMES.values()) // markers)
    rng = np.random.default_rng(0)
    people = {f"s{index}": population.founder(rng) for index in range(strangers or 2)}
    carriers = list(people)[::10] if strangers else ["child"]
    if not strangers:
        people["child"] = population.child(people["s0"], people["s1"], rng)
        (folder / "trio.fam").write_text("f s0 0 0 0 0\nf s1 0 0 0 0\nf child s0 s1 0 0\n")
    samples = [
        population.measure(name, haplotypes, rng, CHANGES if name in carriers else ())
        for name, haplotypes in people.items()
    ]
    write_report(folder / "report.txt", samples)
    kinds = {1: "loss", 3: "gain"}
    write_truth(
        folder,
        [(name, *each[:3], kinds[each.paternal + each.maternal]) for name in carriers for each in CHANGES],
    )


def simulate_genomes(folder: Path, megabases: int) -> None:
    """Everyone has events of their own, so that the pool must set the normals' aside."""
    world = World.random({"chr1": megabases * 600_000, "chr2": megabases * 400_000})
    rng = np.random.default_rng(0)
    world.write_fasta(folder / "reference.fa")
    write_mask_bed(folder / "unique.bed", world.mask(), world.genome)
    for index in range(100):
        normal = world.sample(f"normal{index}", scattered_events(world, rng, 1_000_000, 1))
        seqcna.write_counts(normal, folder / f"normal{index}.counts")
    events = scattered_events(world, rng, 150_000, 1)
    seqcna.write_counts(world.sample("case", events), folder / "case.counts")
    write_truth(folder, [("case", *each[:3], "loss" if each.ratio < 1 else "gain") for each in events])


def prepared(folder: Path, simulate: Callable[..., None], *sizes: int) -> Path:
    if not (folder / "truth.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
            apart.submit(simulate, folder, *sizes).result()
    return folder


def accuracy(folder: Path, out: Path) -> str:
    def same(call: Mapping[str, str], span: list[str]) -> bool:
        sample, chrom, start, end, kind = span
        alike = (call["sample"], call["chrom"], call["type"]) == (sample, chrom, kind)
        return alike and int(call["start"]) < int(end) and int(start) < int(call["end"])

    truth = list(csv.reader((folder / "truth.csv").read_text().splitlines()))
    calls = list(csv.DictReader((out / "calls.tsv").read_text().splitlines(), delimiter="\t"))
    found = sum(any(same(call, span) for call in calls) for span in truth)
    false = sum(not any(same(call, span) for span in truth) for call in calls)
    return f"found {found} of {len(truth)}, {false} other calls"


def timed(*arguments: object) -> Cost:
    return measure([*SEQCNA, *arguments])


def stress_arrays(root: Path, markers: int, strangers: int, detector: str = "hmm") -> None:
    folder = prepared(root / f"arrays-{markers}-{strangers}", simulate_arrays, markers, strangers)
    options = ["--detector", detector] if strangers else ["--pedigree", folder / "trio.fam"]
    cost = timed("array", folder / "report.txt", *options, "-o", folder / "out")
    print(f"{strangers or 3} samples, {markers:,} markers: {cost}; {accuracy(folder, folder / 'out')}")


def stress_pool(root: Path, megabases: int, count: int) -> None:
    folder = prepared(root / f"genomes-{megabases}", simulate_genomes, megabases)
    normals = [folder / f"normal{index}.counts" for index in range(count)]
    known = ["--reference", folder / "reference.fa", "--mappability", folder / "unique.bed"]
    pool, out = folder / f"{count}.pool", folder / f"out{count}"
    print(f"pool of {count} normals, {megabases} Mb:", timed("pool", *normals, *known, "-o", pool))
    cost = timed("call", folder / "case.counts", "--pool", pool, "-o", out)
    print(f"call against it: {cost}; {accuracy(folder, out)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["markers", "samples", "normals", "haplotypes"])
    parser.add_argument("--batch-markers", type=int, default=550_000)
    parser.add_argument("--megabases", type=int, default=24)
    options = parser.parse_args()
    jobs = {
        "markers": lambda scale: stress_arrays(options.folder, 500_000 * scale, 0),
        "samples": lambda scale: stress_arrays(options.folder, options.batch_markers, 15 * scale),
        "normals": lambda scale: stress_pool(options.folder, options.megabases, 10 * scale),
        "haplotypes": lambda scale: stress_arrays(
            options.folder, options.batch_markers, 27 * scale, "haplotypecn"
        ),
    }
    for name in [options.only] if options.only else jobs:
        for scale in (1, 10):
            jobs[name](scale)


if __name__ == "__main__":
    main()
