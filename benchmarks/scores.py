"""Measure the accuracy figures again, and print them beside those in the tables of docs/benchmarks.md.

A star marks a count that differs, or another figure that differs by over 0.01. Sections whose inputs are
absent are skipped. The exit status is 1 if a section stopped with an error.
"""

import argparse
import traceback
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from benchmarks.figures import Figure, Tables, differs, shown
from benchmarks.inputs import REAL_SCORER, ROOT, Input, real, simulated

WGS = simulated("wgs", "make_wgs.py FASTA", "case.bam.bai", *(f"normal{n}.bam.bai" for n in (1, 2, 3)))
POPULATION = simulated("population", "make_population.py FASTA", "person10.bam.bai", "child2.bam.bai")
ARRAYS = simulated("arrays", "make_arrays.py", "markers.pfb", "reads.vcf.gz.tbi")
TUMOURS = simulated("tumours", "make_tumours.py", "markers.pfb", "reads.vcf.gz.tbi")
FULL_GENOME = [
    Input(Path("full-genome"), ("truth.tsv",), "make it with python -m benchmarks.full_genome FOLDER")
]
HAPLOTYPES = [
    Input(Path("/usr/share/doc/shapeit4/examples/test"), remedy="install Debian's shapeit4-example")
]
HEALTHY_CHR1 = real("healthy-chr1", REAL_SCORER)
HEALTHY_ARRAYS = real("healthy-arrays", REAL_SCORER)
TARGETS = real("targets", REAL_SCORER)
NO_INPUT = [Input(ROOT)]

# A section is a function in this package, called once for each input with that and a scratch folder. It
# yields Figures. Sections with the same input share the scratch folder, so they can share work.
SECTIONS: dict[str, tuple[str, list[Input]]] = {
    "wgs": ("whole_genome:figures", WGS),
    "population": ("population:figures", POPULATION),
    "genotypes": ("genotypes:figures", POPULATION),
    "healthy-chr1": ("healthy:cohort_figures", HEALTHY_CHR1),
    "healthy-chr1-gc": ("healthy:cohort_figures_with_gc", HEALTHY_CHR1),
    "planted-chr1": ("healthy:planted_figures", HEALTHY_CHR1),
    "planted-chr1-gc": ("healthy:planted_figures_with_gc", HEALTHY_CHR1),
    "healthy-30x": ("healthy:deep_figures", real("healthy-30x")),
    "healthy-arrays": ("healthy_arrays:figures", HEALTHY_ARRAYS),
    "planted-arrays": ("healthy_arrays:planted_figures", HEALTHY_ARRAYS),
    "full-genome": ("full_genome:figures", FULL_GENOME),
    "targets": ("targets:figures", TARGETS),
    "planted-targets": ("targets:planted_figures", TARGETS),
    "common-targets": ("targets:common_figures", TARGETS),
    "quality-targets": ("targets:quality_figures", TARGETS),
    "segmentation": ("segmentation:figures", real("chr2-1kb")),
    "merged": ("arrays:merged_figures", ARRAYS),
    "hmm": ("arrays:hmm_figures", ARRAYS),
    "haplotypecn": ("arrays:haplotypecn_figures", ARRAYS[:1]),
    "pod": ("arrays:pod_figures", ARRAYS),
    "pod-published": ("arrays:published_pod_figures", ARRAYS[:1]),
    "jloh": ("arrays:jloh_figures", ARRAYS),
    "jloh-published": ("arrays:published_jloh_figures", ARRAYS[:1]),
    "reads-vcf": ("reads_vcf:figures", ARRAYS[:1]),
    "call-bias": ("call_bias:figures", NO_INPUT),
    "family-modes": ("family_modes:figures", NO_INPUT),
    "pod-null": ("pod_null:figures", NO_INPUT),
    "spike-in": ("pod_spike_in:figures", real("trio")),
    "tumours": ("tumours:figures", TUMOURS),
    "real-tumours": ("tumours:real_figures", real("tumours", REAL_SCORER)),
    "no-tumours": ("tumours:healthy_figures", real(".")),
    "dilution": ("dilution:figures", real("dilution")),
    "phasing": ("phasing:figures", HAPLOTYPES),
    "hapmap": ("hapmap:figures", real("hapmap")),
    "haplotypecn-simulation": ("haplotypecn_simulation:figures", real("hapmap")),
}


def report(figures: Iterable[Figure], tables: Tables, tally: Counter[str]) -> None:
    heading = None
    for figure in figures:
        if figure.heading != heading:
            heading = figure.heading
            print(f"  {'Measured':>9} {'Documented':>10}   Under the heading {heading}")
        cell = tables.documented(figure)
        marked = differs(figure.value, cell)
        tally.update(figures=1, differ=int(marked), undocumented=int(not cell))
        mark = "*" if marked else " "
        print(f"  {shown(figure.value):>9} {cell:>10} {mark} {figure.row} | {figure.column}", flush=True)


def run(names: Iterable[str], benchmarks: Path, tables: Tables) -> Counter[str]:
    tally: Counter[str] = Counter()
    with TemporaryDirectory() as temporary:
        for name in names:
            function, inputs = SECTIONS[name]
            for each in inputs:
                each = each._replace(folder=benchmarks / each.folder)
                if lack := each.lack():
                    print(f"{each.row(name)}: skipped: {lack}", flush=True)
                    tally["skipped"] += 1
                    continue
                print(f"{each.row(name)}:", flush=True)
                scratch = Path(temporary, each.folder.name)
                scratch.mkdir(exist_ok=True)
                try:
                    report(resolve_name(f"benchmarks.{function}")(each, scratch), tables, tally)
                except Exception:  # the other sections are still worth having
                    traceback.print_exc()
                    tally["failed"] += 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scores", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; default: all")
    parser.add_argument(
        "--benchmarks",
        type=Path,
        default=ROOT.parent / "benchmarks",
        metavar="FOLDER",
        help="holds the simulated folders; default: %(default)s",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    tables = Tables((ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8"))
    tally = run(dict.fromkeys(options.sections or SECTIONS), options.benchmarks.absolute(), tables)
    print(
        f"\nFigures: {tally['figures']}, of which {tally['differ']} differ (*) and {tally['undocumented']} "
        f"have no documented value. Skipped: {tally['skipped']}. Failed: {tally['failed']}."
    )
    raise SystemExit(1 if tally["failed"] else 0)


if __name__ == "__main__":
    main()
