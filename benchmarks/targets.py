"""Exomes and gene panels: real counts as they are, and with events planted in them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import seqcna
from benchmarks.figures import Figure, row_figures
from benchmarks.inputs import REAL_SCORER, Input, complete, score

HEADING = "Exomes and panels"
PLANTED = "Events planted in targets"
COMMON = "Common deletions planted in targets"
QUALITY = "Quality on targets"
ANNOTATIONS = 5  # columns before the samples'
SIZES = 1, 2, 3, 5, 10  # targets
LEAST_READS, LONGEST = 30, 300_000  # of the targets that get an event, and its bases
# The set, and the events for each of its people.
SETS = {"Cardiac panel": ("cardiac", 2), "Four exomes": ("exomes", 50), "90 exomes": ("common", 2)}
TUNED, UNTUNED = 1, 201
DELETIONS = {"RHD": ("1", 25_599_040, 25_655_628), "GSTM1": ("1", 110_230_473, 110_236_368)}


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.tsv.gz", sep="\t", dtype={"chrom": str})


def call(table: Path, out: Path | None = None) -> "seqcna.Result":
    return seqcna.call(table, cohort=True, out=out, report=False, threads=1)


def touching(calls: pd.DataFrame, sample: str, chrom: str, start: int, end: int, kind: str) -> pd.DataFrame:
    own = calls[(calls["sample"] == sample) & (calls.chrom == chrom) & (calls.type == kind)]
    return own[(own.start < end) & (own.end > start)]


def matched(calls: pd.DataFrame, truth: pd.DataFrame) -> tuple[list[bool], pd.DataFrame]:
    """Whether a call touches each event, and the calls that touch none."""
    found = [touching(calls, *event) for event in truth.iloc[:, :5].itertuples(index=False)]
    return [not own.empty for own in found], calls.drop(index=[row for own in found for row in own.index])


def figures(given: Input, scratch: Path) -> Iterator[Figure]:
    folder, out = given.folder, scratch / "spiked"
    complete(call(folder / "cardiac.spiked.counts.tsv.gz", out))
    scored = score(REAL_SCORER, "targets", out, folder / "cardiac.spiked.truth.tsv.gz")
    values = {"Found": round(scored["recall"] * scored["events"]), "Other calls": scored["other_calls"]}
    yield from row_figures(HEADING, "Cardiac panel, spiked", values)
    truths = {
        "Cardiac panel": ("cardiac", read(folder, "cardiac.truth")),
        "Cancer panel": ("cancer-panel", pd.DataFrame([("SAMPLE1", "11", 108_235_778, 108_236_266, "gain")])),
        "90 exomes": ("common", read(folder, "common.truth")),
        "Four exomes": (
            "exomes",
            pd.DataFrame(
                (sample, *DELETIONS[gene], "loss")
                for sample, gene in (("Exome1", "RHD"), ("Exome2", "GSTM1"), ("Exome3", "GSTM1"))
            ),
        ),
    }
    for row, (name, truth) in truths.items():
        result = call(folder / f"{name}.counts.tsv.gz")
        found, others = matched(result.calls.to_frame(), truth)
        values = {"Found": sum(found), "Other calls": len(others), "Failed": len(result.failures)}
        yield from row_figures(HEADING, row, values)


def places(table: pd.DataFrame, size: int, taken: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows of some autosomal targets in a row that have reads, with those that overlap them."""
    is_fit = (table.iloc[:, ANNOTATIONS:].median(axis=1) >= LEAST_READS) & (table.chrom != "X") & ~taken
    chrom, start, end = (table[name].to_numpy() for name in ("chrom", "start", "end"))
    firsts = np.flatnonzero(np.convolve(is_fit, np.ones(size), "valid") == size)
    firsts = firsts[
        (chrom[firsts] == chrom[firsts + size - 1]) & (end[firsts + size - 1] - start[firsts] < LONGEST)
    ]
    first = rng.choice(firsts)
    return np.flatnonzero((chrom == chrom[first]) & (start < end[first + size - 1]) & (end > start[first]))


def change(table: pd.DataFrame, rows: np.ndarray, sample: str, copies: int, rng: np.random.Generator) -> None:
    counts = table.loc[rows, sample].to_numpy()
    table.loc[rows, sample] = counts * (copies // 2) + rng.binomial(counts, 0.5) * (copies % 2)


def controls(folder: Path, name: str) -> pd.DataFrame:
    return read(folder, f"{name}.counts").drop(columns="Sample1", errors="ignore")


def called(table: pd.DataFrame, scratch: Path) -> pd.DataFrame:
    table.to_csv(scratch / "planted.tsv", sep="\t", index=False)
    return complete(call(scratch / "planted.tsv")).calls.to_frame()


def planted(table: pd.DataFrame, each: int, rng: np.random.Generator) -> pd.DataFrame:
    """Change the table in place, and give the truth. No two events of one person touch."""
    events = []
    for sample in table.columns[ANNOTATIONS:]:
        taken = np.zeros(len(table), bool)
        for _ in range(each):
            size, is_gain = SIZES[len(events) // 2 % len(SIZES)], len(events) % 2
            rows = places(table, size, taken, rng)
            taken[max(rows[0] - 1, 0) : rows[-1] + 2] = True
            change(table, rows, sample, 1 + 2 * is_gain, rng)
            span = table.chrom[rows[0]], table.start[rows[0]], table.end[rows].max()
            events.append((sample, *span, "gain" if is_gain else "loss", size))
    return pd.DataFrame(events, columns=["sample", "chrom", "start", "end", "type", "targets"])


def planted_figures(given: Input, scratch: Path) -> Iterator[Figure]:
    for label, (name, each) in SETS.items():
        before = called(controls(given.folder, name), scratch)
        for row, state in ((label, TUNED), (f"{label}, second replicate", UNTUNED)):
            table = controls(given.folder, name)
            truth = planted(table, each, np.random.default_rng(state))
            found, others = matched(called(table, scratch), truth)
            shares = pd.Series(found).groupby(pd.cut(truth.targets, [0, 1, 3, 10]), observed=True).mean()
            values = dict(zip(("One target", "Two or three", "Five or ten"), shares, strict=True))
            yield from row_figures(PLANTED, row, values | {"Other calls": len(others), "Before": len(before)})


def common_figures(given: Input, scratch: Path) -> Iterator[Figure]:
    """Deletions of six targets, whose alleles everyone draws at random. Each frequency has two sites."""
    for label, name in (("Cardiac panel", "cardiac"), ("90 exomes", "common")):
        table, rng = controls(given.folder, name), np.random.default_rng(101)
        samples, taken, sites = table.columns[ANNOTATIONS:], np.zeros(len(table), bool), []
        for frequency in (0.05, 0.2, 0.4, 0.7) * 2:
            rows, copies = places(table, 6, taken, rng), rng.binomial(2, 1 - frequency, len(samples))
            taken[max(rows[0] - 5, 0) : rows[-1] + 6] = True
            for sample, own in zip(samples, copies, strict=True):
                change(table, rows, sample, own, rng)
            sites.append((frequency, table.chrom[rows[3]], table.start[rows[3]], copies))
        calls, right = called(table, scratch), {}
        for frequency, chrom, position, copies in sites:
            own = calls[(calls.chrom == chrom) & (calls.start <= position) & (calls.end > position)]
            found = own.groupby("sample").copy_number.first().reindex(samples, fill_value=2)
            right.setdefault(f"{frequency:.0%}", []).extend(found.round() == copies)
        yield from row_figures(COMMON, label, {column: float(np.mean(own)) for column, own in right.items()})


def quality_figures(given: Input, scratch: Path) -> Iterator[Figure]:
    """In the 90 exomes, which have no known CNV but the common one, any other call counts as false."""
    parts = []
    for state in range(101, 105):
        table = controls(given.folder, "common")
        truth = pd.concat(
            [planted(table, 2, np.random.default_rng(state)), read(given.folder, "common.truth")]
        )
        calls = called(table, scratch)
        parts.append(
            calls.assign(is_true=~calls.index.isin(matched(calls, truth.astype({"chrom": str}))[1].index))
        )
    calls = pd.concat(parts)
    bands = calls.groupby(
        pd.cut(calls.quality, [0, 10, 20, np.inf], labels=["3 to 10", "10 to 20", "Over 20"]), observed=False
    )
    yield from row_figures(QUALITY, "Calls", {band: len(own) for band, own in bands})
    yield from row_figures(
        QUALITY,
        "Share that quality promises",
        {band: 1 - (10 ** (-own.quality / 10)).mean() for band, own in bands},
    )
    yield from row_figures(QUALITY, "Share that is true", {band: own.is_true.mean() for band, own in bands})
