"""The exports, read by the programs that they are for: bcftools, truvari and MultiQC; and the rules of SEG.

python -m benchmarks.consumers [--keep FOLDER]

The three programs must be on PATH. Runs the demo's genome, trio and arrays, the arrays under odd sample
names, with genes and bands. Prints a line for each check, and exits 1 if any failed.
"""

import argparse
import csv
import html
import json
import math
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import pysam

from benchmarks.timing import SEQCNA, repeated

ODD_NAMES = {
    "array_father": "<script>alert(1)</script>",
    "array_child": "é b/c",
    **{f"control{n}": name for n, name in enumerate(("001", "NA", "=1+1", "#a", "O'x", "a&b", "s.bam"), 1)},
}
Row = dict[str, str]


def run(*command: object) -> str:
    """A warning from htslib counts as a failure."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode or re.search(r"\[[WE]::", done.stderr):
        sys.exit(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [{**row, "sample": unguarded(row["sample"])} for row in csv.DictReader(file, delimiter="\t")]


def unguarded(name: str) -> str:
    return re.sub(r"^'(?=['\s]*[=+@-])", "", name)


def make_runs(folder: Path) -> list[Path]:
    from seqcna.demo.families import write_families
    from seqcna.demo.inputs import write_inputs

    write_inputs(folder)
    write_families(folder)
    with pysam.FastaFile(str(folder / "reference.fa")) as fasta:
        lengths = dict(zip(fasta.references, fasta.lengths, strict=True))
    genes, bands = folder / "genes.bed", folder / "bands.txt"
    starts = ((chrom, at) for chrom, length in lengths.items() for at in range(0, length - 5000, 10_000))
    genes.write_text("".join(f"{chrom}\t{at}\t{at + 5000}\tG {at};a=%\n" for chrom, at in starts))
    arms = "{0}\t0\t{1}\tp11\tgneg\n{0}\t{1}\t{2}\tq11\tgneg\n"
    bands.write_text("".join(arms.format(chrom, length // 2, length) for chrom, length in lengths.items()))
    header, rows = (folder / "report.txt").read_text().split("\n", 1)
    header = re.sub(r"\t(\w+)\.", lambda match: f"\t{ODD_NAMES.get(match[1], match[1])}.", header)
    (folder / "odd.txt").write_text(f"{header}\n{rows}", encoding="utf-8")

    normals = repeated("--normal", (folder / f"normal{number}.bam" for number in (1, 2, 3)))
    trio = [folder / f"{name}.bam" for name in ("father", "mother", "child")]
    masked = "--mappability", folder / "mappability.bw"
    family = "--snps", folder / "sites.vcf.gz", "--pedigree", folder / "families.ped"
    commands = {
        "genome": ("call", folder / "case.bam", *normals, *masked),
        "trio": ("call", *trio, *family, *masked),
        "arrays": ("array", folder / "odd.txt"),
    }
    common = "--reference", folder / "reference.fa", "--genes", genes, "--cytobands", bands, "--threads", 1
    for name, command in commands.items():
        run(*SEQCNA, *command, *common, "-o", folder / name)
    return [folder / name for name in commands]


def vcfs(out: Path) -> Iterator[tuple[str, Path, list[Row]]]:
    calls = table(out / "calls.tsv")
    for sample, stem in json.loads((out / "run.json").read_bytes())["file_stems"].items():
        yield sample, out / f"{stem}.vcf.gz", [call for call in calls if call["sample"] == sample]


def check_bcftools(out: Path) -> Iterator[tuple[str, bool]]:
    files, reference = list(vcfs(out)), out.parent / "reference.fa"
    names = fields = found = True
    for sample, vcf, calls in files:
        # BCF refuses what the header does not declare, and norm a REF that is not the reference's.
        bcf = out.parent / "one.bcf"
        run("bcftools", "norm", "--check-ref", "e", "-f", reference, "-Ob", "-o", bcf, vcf)
        names &= run("bcftools", "query", "-l", bcf) == f"{sample}\n"
        lines = run("bcftools", "query", "-f", r"%CHROM\t%POS\t%END\t%CYTOBAND\t%ISCN\t%GENES\n", bcf)
        read = [[unquote(cell) for cell in line.split("\t")] for line in lines.splitlines()]
        fields &= read == [
            [call["chrom"], str(max(int(call["start"]), 1)), call["end"]]
            + [call[column] or "." for column in ("cytoband", "iscn", "genes")]
            for call in calls
        ]
        for call in calls:
            last = f"{call['chrom']}:{call['end']}"
            found &= f"END={call['end']};" in run("bcftools", "view", "-H", "-r", last, vcf)
    count = sum(len(calls) for *_, calls in files)
    yield f"bcftools reads {len(files)} sample names", names
    yield f"bcftools reads {count} calls as calls.tsv has them", fields and count > 0
    yield "bcftools finds each call by its last base", found
    if len(files) > 1:
        merged = run("bcftools", "merge", *(vcf for _, vcf, _ in files))
        samples = re.search(r"^#CHROM.*", merged, re.MULTILINE)[0].split("\t")[9:]
        yield "bcftools merges the samples", samples == [sample for sample, *_ in files]


def check_truvari(out: Path) -> Iterator[tuple[str, bool]]:
    """Against the planted events, in a VCF that seqcna's writer has no part in."""
    folder = out.parent
    planted = [row for row in table(folder / "truth.tsv") if row["sample"] == "case"]
    contigs = (line.split("\t") for line in (folder / "reference.fa.fai").read_text().splitlines())
    lines = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={chrom},length={length}>" for chrom, length, *_ in contigs),
        *(f'##INFO=<ID={key},Number=1,Type=Integer,Description="">' for key in ("END", "SVLEN")),
        '##INFO=<ID=SVTYPE,Number=1,Type=String,Description="">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ttruth",
    ]
    for row in planted:
        kind = {"loss": "DEL", "gain": "DUP"}[row["type"]]
        info = f"END={row['end']};SVLEN={int(row['end']) - int(row['start'])};SVTYPE={kind}"
        lines.append(f"{row['chrom']}\t{row['start']}\t.\tN\t<{kind}>\t.\tPASS\t{info}\tGT\t0/1")
    (folder / "truth.vcf").write_text("\n".join(lines) + "\n")
    truth = pysam.tabix_index(str(folder / "truth.vcf"), preset="vcf")
    summary = bench(truth, out / "case.vcf.gz", folder / "truvari")
    words = f"truvari matches {summary['TP-base']} of {len(planted)} planted events, {summary['FP']} false"
    yield words, (summary["TP-base"], summary["FP"]) == (len(planted), 0)


def check_truvari_reads_all(out: Path) -> Iterator[tuple[str, bool]]:
    """Each VCF against itself, for the types and names that the planted events lack."""
    matched, count, step = 0, 0, ""
    for _, vcf, calls in vcfs(out):
        if not calls:
            continue
        if "length=" not in run("bcftools", "view", "-h", vcf):  # arrays of no known build; truvari refuses
            bare, vcf, step = vcf, out.parent / vcf.name, ", after bcftools reheader --fai"
            run("bcftools", "reheader", "--fai", out.parent / "reference.fa.fai", "-o", vcf, bare)
            run("bcftools", "index", "-t", vcf)
        matched += bench(vcf, vcf, out.parent / f"truvari-{vcf.name}")["TP-comp"]
        count += len(calls)
    yield f"truvari matches {matched} of {count} calls to themselves{step}", matched == count > 0


def bench(base: object, comparison: Path, out: Path) -> dict[str, int]:
    """Symbolic alleles have no sequence to compare, and truvari leaves out events over 50 kb by default."""
    run("truvari", "bench", "-b", base, "-c", comparison, "-o", out, "--pctseq", 0, "--sizemax", -1)
    return json.loads((out / "summary.json").read_text())


def check_multiqc(outs: list[Path]) -> Iterator[tuple[str, bool]]:
    report = outs[0].parent / "multiqc"
    run("multiqc", "--strict", "--no-version-check", "--no-ai", "-o", report, *outs)
    page = (report / "multiqc_report.html").read_text(encoding="utf-8")
    rows = re.findall(r"<tr data-sample-group.*?</tr>", page, re.DOTALL)
    shown = [
        [html.unescape(re.sub(r"<[^>]*>", "", cell)) for cell in re.findall(r"<td.*?</td>", row, re.DOTALL)]
        for row in rows
    ]
    samples = [row for out in outs for row in table(out / "qc.tsv")]
    wanted = [{row["sample"], row.get("log2_noise") or row["lrr_sd"]} for row in samples]
    count = sum(any(cells <= set(row) for row in shown) for cells in wanted)
    yield (
        f"multiqc --strict shows {count} of {len(samples)} names, each with its noise",
        count == len(samples),
    )
    yield "multiqc's page holds no sample name as markup", "<script>alert(1)" not in page


def check_seg(out: Path) -> Iterator[tuple[str, bool]]:
    """As IGV and GISTIC read it: split at tabs, with no quoting."""
    _, *rows = (line.split("\t") for line in (out / "segments.seg").read_text(encoding="utf-8").splitlines())
    spans = defaultdict(list)
    for sample, chrom, start, end, *_ in rows:
        spans[unquote(unguarded(sample)), chrom].append((int(start), int(end)))
    numeric = all(len(row) == 6 and int(row[4]) > 0 and math.isfinite(float(row[5])) for row in rows)
    yield f"SEG has {len(rows)} rows that end in a marker count and a number", numeric and bool(rows)
    pairs = (pair for own in spans.values() for pair in pairwise([(0, 0), *own]))
    yield "SEG is 1-based and has no overlaps", all(a[1] < b[0] <= b[1] for a, b in pairs)
    samples = {sample for sample, *_ in vcfs(out)}
    yield "SEG has every sample, with calls or not", {sample for sample, _ in spans} == samples
    yield "SEG has a negative value, which IGV takes for log2", any(float(row[5]) < 0 for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--keep", type=Path, help="A new folder to work in.")
    keep, failed = parser.parse_args().keep, 0
    print(run("bcftools", "--version").split("\n")[0], run("truvari", "version").strip(), sep="; ", end="; ")
    print(run("multiqc", "--version").strip())
    with TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch, "work")).mkdir()
        outs = make_runs(folder)
        checks = (check_bcftools, check_truvari_reads_all, check_seg)
        groups = [(out.name, check(out)) for out in outs for check in checks]
        for name, results in [*groups, ("genome", check_truvari(outs[0])), ("all", check_multiqc(outs))]:
            for words, passed in results:
                print(f"{'ok' if passed else 'FAILED':<7}{name:<7}{words}", flush=True)
                failed += not passed
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
