"""The HapMap scans: sex and agreement of replicates for hmm and haplotypecn, and phase against trios.

python -m benchmarks.hapmap DATA
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

import seqcna
from seqcna.model import Detection, Markers

Detections = Mapping[str, Detection]


def _alleles(detection: Detection) -> np.ndarray:
    return np.array([detection.table["a_copies"], detection.table["b_copies"]])


def copies_of_x(found: Detections, markers: Markers, scans: pd.DataFrame) -> str:
    specific = (markers.normal_copies("male") == 1) & (markers.normal_copies("female") == 2)
    copies = pd.Series({scan: np.nanmean(_alleles(each).sum(0)[specific]) for scan, each in found.items()})
    men, women = (copies[scans.sex == sex] for sex in "MF")
    return (
        f"copies of X: {len(men)} male scans {men.min():.2f} to {men.max():.2f}, {len(women)} female scans "
        f"{women.min():.2f} to {women.max():.2f}; {'separate' if men.max() < women.min() else 'overlap'}"
    )


def replicate_pairs(found: Detections, scans: pd.DataFrame) -> list[list[Detection]]:
    return [
        [found[scan] for scan in own[:2]]
        for own in scans.groupby("CoriellID").groups.values()
        if len(own) > 1
    ]


def recurrence(pairs: list[list[Detection]]) -> str:
    repeated = [
        any(call.overlap(other) and call.type == other.type for other in second.segments)
        for pair in pairs
        for first, second in (pair, pair[::-1])
        for call in first.segments
    ]
    return f"replicates: {len(pairs)} pairs; {sum(repeated)} of {len(repeated)} calls recur"


def replicates(found: Detections, markers: Markers, scans: pd.DataFrame) -> str:
    pairs = replicate_pairs(found, scans)
    # By replicate, allele and marker of all people.
    copies = np.concatenate([np.array([*map(_alleles, pair)])[..., markers.autosomal] for pair in pairs], -1)
    copies = copies[..., np.isfinite(copies).all((0, 1))]
    totals = copies.sum(1)
    return (
        f"{recurrence(pairs)}; autosomal "
        f"markers round to the same total at {np.equal(*totals.round()).mean():.1%} and to the same "
        f"allele copies at {np.equal(*copies.round()).all(0).mean():.1%}; "
        f"SD of the totals' difference {np.subtract(*totals).std():.3f}"
    )


def switch_errors(
    found: Detections, markers: Markers, scans: pd.DataFrame, genotypes: pd.DataFrame, trios: pd.DataFrame
) -> str:
    """Between neighbouring autosomal heterozygotes of a child that the parents' genotypes phase."""
    first_scan = dict(zip(scans.CoriellID[::-1], scans.index[::-1], strict=True))
    contig = np.repeat(
        np.arange(len(markers.rows)), [rows.stop - rows.start for rows in markers.rows.values()]
    )
    switches = []
    for trio in trios[["child", "father", "mother"]].to_numpy():
        if not set(trio) <= set(first_scan):
            continue
        child, father, mother = (genotypes[first_scan[person]].to_numpy() for person in trio)
        table = found[first_scan[trio[0]]].table
        phased = np.char.add(table["haplotype1"], table["haplotype2"])
        used = markers.autosomal & (child == 1) & (np.abs(father - mother) > 0)
        used &= np.isin(phased, [b"AB", b"BA"])
        paternal_first = ((phased == b"BA") == (father > mother))[used]
        switches.append(np.diff(paternal_first)[np.diff(contig[used]) == 0])
    every = np.concatenate(switches)
    return (
        f"switch errors: {every.mean():.1%} of {every.size} steps in {len(switches)} children (chance: 50%)"
    )


def read_scans(folder: Path, platform: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{platform}_scan_annot.tsv.gz", sep="\t", dtype=str).set_index("scanID")


def germline_report(folder: Path, platform: str) -> list[str]:
    result = seqcna.array(folder / f"{platform}_long.tsv.gz", detectors="hmm", threads=1)
    found = {scan: each.detections["hmm"] for scan, each in result.samples.items()}
    scans = read_scans(folder, platform).loc[list(found)]
    right = sum(
        result.qc[scan]["sex"] == {"M": "male", "F": "female"}[sex] for scan, sex in scans.sex.items()
    )
    return [f"sex is right for {right} of {len(scans)} scans", recurrence(replicate_pairs(found, scans))]


def report(folder: Path, platform: str, method: str) -> list[str]:
    path = folder / f"{platform}_long.tsv.gz"
    result = seqcna.array(path, detectors="haplotypecn", method=method, threads=1)
    samples = {scan: each for scan, each in result.samples.items() if not each.failure}
    found = {scan: each.detections["haplotypecn"] for scan, each in samples.items()}
    markers = next(iter(samples.values())).markers
    scans = read_scans(folder, platform).loc[list(found)]
    table = pd.read_csv(path, sep="\t", dtype=str, usecols=["scanID", "rsID", "gtype"])
    table["copies"] = table.gtype.map({"AA": 0, "AB": 1, "BB": 2})
    genotypes = table.pivot(index="rsID", columns="scanID", values="copies").loc[markers.names.astype(str)]
    trios = pd.read_csv(folder / f"{platform}_trios.tsv", sep="\t")
    return [
        f"{len(found)} of {len(result.samples)} scans called, {len(result.calls)} calls",
        copies_of_x(found, markers, scans),
        *([replicates(found, markers, scans)] if platform == "illumina" else []),
        switch_errors(found, markers, scans, genotypes, trios),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    for platform in ("illumina", "affy"):
        print(f"{platform}, hmm", *germline_report(options.data / "hapmap", platform), sep="\n  ")
        for method in ("default", "published"):
            print(f"{platform}, {method}", *report(options.data / "hapmap", platform, method), sep="\n  ")


if __name__ == "__main__":
    main()
