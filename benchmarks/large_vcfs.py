"""Time `seqcna panel` and `seqcna call` on simulated slices of large VCFs, beside bcftools.

    python -m benchmarks.large_vcfs FOLDER [panel] [calls] [stored]

panel: 3,202 phased samples at 60,000 sites, most of them rare, with a marker at one site in 100.
calls: a gVCF of 3 million lines, also as BCF, a VCF of 1 million variants, and a VCF of 200 samples.
stored: `call --panel` on the second, with a stored panel of 6,404 haplotypes at 100,000 of its sites.

FOLDER keeps the inputs, about 200 MB. Run `seqcna warm` first.
"""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pysam

from benchmarks.timing import SEQCNA, measure
from seqcna.haplotypes import sites, stored
from seqcna.model.panel import ClusterFit

PEOPLE, PANEL_SITES, SITES_PER_MARKER, STORED_SITES = 3202, 60_000, 100, 100_000
CONTIGS, LENGTH = [f"chr{number}" for number in range(1, 11)], 150_000_000
ANNOTATIONS = (
    "BaseQRankSum=-0.524;DP={0};ExcessHet=0.0000;MLEAC=1,0;MLEAF=0.500,0.00;MQRankSum=0.000;"
    "RAW_MQandDP=108000,{0}"
)
GROUPS = [f"{key}_{group}" for key in ("AF", "AC", "AN", "AC_Het", "HWE") for group in "ABCDEFGHIJ"]


def write_vcf(path: Path, samples: list[str], lines: Iterable[bytes]) -> None:
    info = [*GROUPS, *(pair.split("=")[0] for pair in ANNOTATIONS.split(";"))]
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name},length={LENGTH}>" for name in CONTIGS),
        '##FILTER=<ID=LowQual,Description="">',
        '##INFO=<ID=END,Number=1,Type=Integer,Description="">',
        *(f'##INFO=<ID={key},Number=.,Type=Float,Description="">' for key in info),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        *(
            f'##FORMAT=<ID={key},Number=.,Type=Integer,Description="">'
            for key in ("AD", "DP", "GQ", "MIN_DP", "PL")
        ),
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *samples]) + "\n",
    ]
    with pysam.BGZFile(str(path), "wb", None) as file:
        file.write("\n".join(header).encode())
        for line in lines:
            file.write(line)


def panel_lines() -> Iterator[bytes]:
    """Allele counts are log-uniform, as at neutral sites, and squared towards rare ones, as after growth."""
    random = np.random.default_rng(0)
    calls = np.frombuffer(b"0|0\t" * PEOPLE, np.uint8).copy()
    calls[-1] = ord("\n")
    for row in range(PANEL_SITES):
        is_marker = row % SITES_PER_MARKER == 0
        count = int(PEOPLE ** (random.uniform(0.7, 1) if is_marker else random.random() ** 2))
        calls[::2] = ord("0")
        calls[2 * random.integers(0, 2 * PEOPLE, count)] = ord("1")
        info = ";".join(
            f"{key}={count * share:.3g}" for key, share in zip(GROUPS, random.random(50), strict=True)
        )
        yield f"chr1\t{40 * row + 1}\trs{row}\tA\tG\t.\tPASS\t{info}\tGT\t".encode() + calls.tobytes()


def called_lines(variants: int, blocks: int, samples: int) -> Iterator[bytes]:
    """As GATK writes them, with `blocks` reference blocks after each variant. A seventh are indels."""
    random, each = np.random.default_rng(0), variants // len(CONTIGS)
    step, symbolic = LENGTH // each, ",<NON_REF>" if blocks else ""
    symbolic_depth = ",0" if blocks else ""
    genotypes = [1, 1, 2, 0, 0, 0, 0] if samples > 1 else [1, 1, 2]
    for chrom in CONTIGS:
        copies = random.choice(genotypes, (each, samples))
        depths = random.poisson(30, copies.shape)
        alts = random.binomial(depths, copies / 2)
        for row, people in enumerate(np.stack([copies, depths, alts], -1).tolist()):
            at, alt, verdict = row * step + 1, "G" if row % 7 else "AT", "PASS" if row % 31 else "LowQual"
            calls = "\t".join(
                f"{('0/0', '0/1', '1/1')[n]}:{d - a},{a}{symbolic_depth}:{d}:99:{31 * a},0,{29 * (d - a)}"
                for n, d, a in people
            )
            info = ANNOTATIONS.format(depth := people[0][1])
            text = f"{chrom}\t{at}\t.\tA\t{alt}{symbolic}\t{depth * 17}.64\t{verdict}\t{info}"
            text += f"\tGT:AD:DP:GQ:PL\t{calls}\n"
            for block in range(blocks):
                start, own = at + 1 + block * (step // blocks), depth + (row * block) % 11
                text += f"{chrom}\t{start}\t.\tC\t<NON_REF>\t.\t.\tEND={start + step // blocks - 2}"
                text += f"\tGT:DP:GQ:MIN_DP:PL\t0/0:{own}:{2 * own}:{own - 2}:0,{2 * own},{30 * own}\n"
            yield text.encode()


def made(path: Path, samples: int, lines: Iterable[bytes]) -> Path:
    if not path.exists():
        write_vcf(path, [f"person{number}" for number in range(samples)], lines)
    return path


def as_bcf(path: Path) -> Path:
    if not (binary := path.with_name(path.name.replace(".vcf.gz", ".bcf"))).exists():
        subprocess.run(["bcftools", "view", "-Ob", "-o", binary, path], check=True)
    return binary


def show(job: str, ours: list[object], peer: list[object]) -> None:
    cost = measure([*SEQCNA, *ours, "--threads", 1])
    beside = f"{measure(peer).cpu:.2f} ({' '.join(map(str, peer[:2]))})" if peer else ""
    print(f"| {job} | {cost.cpu:.2f} | {cost.memory:.0f} | {beside} |", flush=True)


def time_panel(folder: Path) -> None:
    text, markers = made(folder / "panel.vcf.gz", PEOPLE, panel_lines()), folder / "markers.tsv"
    rows = (f"rs{row}\tchr1\t{40 * row + 1}\n" for row in range(0, PANEL_SITES, SITES_PER_MARKER))
    markers.write_text("Name\tChr\tPosition\n" + "".join(rows))
    for path in (text, as_bcf(text)):
        ours = ["panel", path, "--markers", markers, "-o", f"{path}.panel"]
        show(f"panel {path.name}", ours, ["bcftools", "view", "-Ou", path])


def single_vcf(folder: Path) -> Path:
    return made(folder / "single.vcf.gz", 1, called_lines(1_000_000, 0, 1))


def time_calls(folder: Path) -> None:
    blocks = made(folder / "blocks.g.vcf.gz", 1, called_lines(150_000, 19, 1))
    joint = made(folder / "joint.vcf.gz", 200, called_lines(10_000, 0, 200))
    single, region = single_vcf(folder), ["--region", "chr2:1000001-6000000"]
    for path, options in ((blocks, []), (as_bcf(blocks), []), (single, []), (single, region), (joint, [])):
        ours = ["call", path, *options, "--no-report", "-o", folder / "out"]
        peer = ["bcftools", "query", "-f", r"%CHROM %POS[ %GT %AD]\n", path]
        show(" ".join(["call", path.name, *options]), ours, peer)


def time_stored(folder: Path) -> None:
    """The haplotypes are random, and the clusters flat: only their size matters here."""
    if not (path := folder / "large.panel").exists():
        random, each = np.random.default_rng(0), STORED_SITES // len(CONTIGS)
        positions = np.tile(np.arange(each) * (LENGTH // each), len(CONTIGS))
        found = sites.PanelSites(
            [name.removeprefix("chr") for name in CONTIGS],
            dict.fromkeys(CONTIGS, LENGTH),
            2 * PEOPLE,
            sites.place(np.arange(STORED_SITES) // each, positions),
            np.full(STORED_SITES, b"."),
            np.tile(np.array([b"A", b"G"]), (STORED_SITES, 1)),
            np.full(STORED_SITES, -1, np.int8),
            np.packbits(random.integers(0, 2, (STORED_SITES, 2 * PEOPLE), bool), axis=1),
        )
        tables = (np.full((STORED_SITES, 10), value, np.float16) for value in (0.5, 0.1))
        fit = ClusterFit(*tables, np.where(positions, 0.01, 1).astype(np.float32))
        stored.write_reference(path, stored.FittedPanel(found, positions / 1e6, 2, lambda number: fit))
    show(
        "call --panel", ["call", single_vcf(folder), "--panel", path, "--no-report", "-o", folder / "out"], []
    )


if __name__ == "__main__":
    parts = {"panel": time_panel, "calls": time_calls, "stored": time_stored}
    (place := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    print("| Job | CPU s | MB | Peer's CPU s |\n|---|---|---|---|")
    for part in sys.argv[2:] or parts:
        parts[part](place)
