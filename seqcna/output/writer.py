"""The results of a run, written sample by sample and published together."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Self

import numpy as np

from seqcna.formats.bigwig import write_bigwig
from seqcna.model import Detection, InputError, SampleResult, Segments
from seqcna.model.genotypes import Genotypes, Pair
from seqcna.model.segments import columns
from seqcna.model.tumour import AlleleCopies, Fit
from seqcna.output import cohort
from seqcna.output.bed import SKIPPED_SUFFIX, write_calls_bed, write_mask_bed, write_skipped_bed
from seqcna.output.evidence import write_evidence
from seqcna.output.folder import COMPLETION_MARK, OutputFolder, folded
from seqcna.output.gene_table import GENES_FILE, GeneRows
from seqcna.output.marker_tables import write_marker_table, write_marker_track
from seqcna.output.multiqc import write_multiqc
from seqcna.output.rawcnv import append_rawcnv
from seqcna.output.report.builder import REPORT, Report
from seqcna.output.tables import append_rows, open_text, percent_encoded
from seqcna.output.vcf import BaseAt, index_suffix, write_vcf
from seqcna.support.files import StrPath, file_stem
from seqcna.version import __version__

_SEG_COLUMNS = ("ID", "chrom", "loc.start", "loc.end", "num.mark", "seg.mean")
_QC_COLUMNS = ("sample", "status", "message")
_MULTIQC = "seqcna_mqc.json"
_SAMPLE_SUFFIXES = (
    ".vcf.gz",
    ".vcf.gz.tbi",
    ".vcf.gz.csi",
    ".bed",
    ".log2.bw",
    ".callable.bed",
    SKIPPED_SUFFIX,
)


class ResultWriter:
    """A context manager that `add`s samples. Earlier results stay as they are until `finish`.

    `base_at(contig, position)` gives the reference base at a 0-based position, for the VCF's REF.
    `sources` are the names of the files of known variants.
    """

    def __init__(
        self, out: StrPath, base_at: BaseAt | None = None, report: bool = False, sources: Sequence[str] = ()
    ) -> None:
        self._folder = OutputFolder(out)
        self._base_at = base_at
        self._sources = sources
        self._rejected_columns = columns(sources)
        self._call_columns = tuple(title for title in self._rejected_columns if title != "filter")
        self._stems: dict[str, str] = {}
        self._taken: set[str] = set()  # folded file names
        self._qc: dict[str, dict[str, object]] = {}
        self._rows: dict[str, SampleResult] = {}  # without their tracks
        self._expected: list[str] = []
        self._samples_begun = 0
        self._with_report = report
        self._report: Report | None = None

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self._folder)
            for name in ("qc.tsv", _MULTIQC, COMPLETION_MARK):
                self._folder.require_free(name)
            if self._with_report:
                self._folder.require_free(REPORT)
                self._report = Report(self.stage, Path(cleanup.enter_context(TemporaryDirectory())))
            append_rows(self.stage("calls.tsv"), [self._call_columns])
            append_rows(self.stage("rejected.tsv"), [self._rejected_columns])
            append_rows(self.stage("segments.seg"), [_SEG_COLUMNS])
            append_rows(self.stage("allele_copies.tsv"), [("sample", *AlleleCopies._fields)])
            append_rows(self.stage("fits.tsv"), [("sample", *Fit._fields)])
            self._genes = GeneRows(cleanup.enter_context(TemporaryFile()))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def stage(self, name: str) -> Path:
        """Where to write a further file, such as `calls.rawcnv`, to have it published with the rest."""
        return self._folder.stage(name)

    def stem(self, sample: str) -> str:
        """The start of a sample's file names, distinct from all others' on any file system."""
        if sample not in self._stems:
            stem = file_stem(sample)
            while (names := {folded(stem + suffix) for suffix in _SAMPLE_SUFFIXES}) & self._taken:
                stem += "-" + hashlib.sha256(stem.encode()).hexdigest()[:8]
            self._taken |= names
            self._stems[sample] = stem
        return self._stems[sample]

    def expect(self, samples: Iterable[str], with_cohort: bool = False, with_genes: bool = False) -> None:
        """Set the order of the tables. Refuse now if a user's file has a name that these samples need."""
        self._expected = list(samples)
        if with_genes:
            self._folder.require_free(GENES_FILE)
        for name in cohort.FILES if with_cohort else ():
            self._folder.require_free(name)
            self._taken.add(folded(name))
        for sample in self._expected:
            for suffix in _SAMPLE_SUFFIXES:
                self._folder.require_free(self.stem(sample) + suffix)

    def add(self, result: SampleResult) -> None:
        if result.sample in self._qc:
            raise InputError(f"two samples are named {result.sample!r}; give each its own name")
        self._samples_begun += 1
        if not result.failure:
            self._write_sample_files(result, result.calls.sorted(result.genome.lengths))
            self._write_marker_files(result)
            calls_alone = {name: Detection(each.segments) for name, each in result.detections.items()}
            self._rows[result.sample] = dataclasses.replace(
                result,
                log2=None,
                callable=None,
                skipped=None,
                evidence=None,
                genes=None,
                detections=calls_alone,
            )
        if self._report:
            self._report.add(result, self.stem(result.sample))
        self._qc[result.sample] = qc_row(result)

    def add_cohort(
        self, results: Iterable[SampleResult], genotypes: Genotypes | None, pairs: Sequence[Pair] | None
    ) -> None:
        """The `results` were added before, and their calls have since got frequencies."""
        for result in results:
            if result.sample in self._rows:
                self._rows[result.sample] = dataclasses.replace(self._rows[result.sample], calls=result.calls)
        if genotypes is not None:
            cohort.write_cohort(self.stage, genotypes, pairs, self._base_at)

    def finish(self, run: Mapping[str, object]) -> None:
        """Write the tables and run.json, then replace the earlier results."""
        if self._samples_begun != len(self._qc):
            raise RuntimeError("a sample was only partly written, so the results cannot be published")
        order = [sample for sample in dict.fromkeys([*self._expected, *self._qc]) if sample in self._qc]
        self._qc = {sample: self._qc[sample] for sample in order}
        for sample in order:
            if sample in self._rows:
                self._append_to_tables(self._rows[sample])
        if self._genes:
            self._genes.write(self.stage(GENES_FILE), order)
        write_qc(self.stage("qc.tsv"), self._qc.values())
        stems = {sample: self.stem(sample) for sample, row in self._qc.items() if row["status"] == "ok"}
        call_counts = {sample: len(result.calls) for sample, result in self._rows.items()}
        rows = {sample: {**row, "calls": call_counts.get(sample)} for sample, row in self._qc.items()}
        write_multiqc(self.stage(_MULTIQC), rows)
        if self._report:
            self._report.finish(run, self._rows)
        write_record(self.stage(COMPLETION_MARK), {**run, "file_stems": stems})
        self._folder.publish()

    def _append_to_tables(self, result: SampleResult) -> None:
        contigs = result.genome.lengths
        tables = {
            "calls.tsv": (self._call_columns, result.calls),
            "rejected.tsv": (self._rejected_columns, result.rejected),
        }
        for name, detection in result.detections.items():
            tables[f"detectors/{name}.tsv"] = self._call_columns, detection.segments
        for name, (titles, rows) in tables.items():
            if not (path := self.stage(name)).exists():
                append_rows(path, [titles])
            append_rows(path, (map(row.cells().get, titles) for row in rows.sorted(contigs)))
        if result.tumour:
            append_rows(
                self.stage("allele_copies.tsv"), ((result.sample, *row) for row in result.tumour.copies)
            )
            append_rows(self.stage("fits.tsv"), ((result.sample, *fit) for fit in result.tumour.fits))
        if result.platform == "array" and result.markers:
            append_rawcnv(self.stage("calls.rawcnv"), result.calls, result.markers)
        sample = percent_encoded(result.sample)  # IGV and GISTIC know no quoting
        segments = (
            (sample, percent_encoded(row.chrom), row.start + 1, row.end, row.n_markers, row.log2)
            for row in result.segments.sorted(contigs)
            if math.isfinite(row.log2)
        )
        append_rows(self.stage("segments.seg"), segments)

    def _write_marker_files(self, result: SampleResult) -> None:
        stem, markers = self.stem(result.sample), result.markers
        if markers is None:
            return
        for name, detection in result.detections.items():
            if detection.table:
                write_marker_table(self.stage(f"{stem}.{name}.tsv.gz"), markers, detection.table)
            for track, values in detection.tracks.items():
                write_marker_track(self.stage(f"{stem}.{track}.bedgraph"), markers, values)

    def _write_sample_files(self, result: SampleResult, calls: Segments) -> None:
        stem, genome = self.stem(result.sample), result.genome
        self.stage(f"{stem}.vcf.gz{index_suffix(genome)}")
        write_vcf(self.stage(f"{stem}.vcf.gz"), result.sample, genome, calls, self._base_at, self._sources)
        write_calls_bed(self.stage(f"{stem}.bed"), calls, stem)
        if result.log2 is not None:
            write_bigwig(self.stage(f"{stem}.log2.bw"), result.log2, genome.lengths)
        if result.evidence is not None:
            write_evidence(self.stage(f"evidence/{stem}.evidence"), result)
        if result.genes is not None:
            self._genes.add(result.sample, result.genes)
        if result.callable is not None:
            write_mask_bed(self.stage(f"{stem}.callable.bed"), result.callable, genome)
        if result.skipped is not None:
            write_skipped_bed(self.stage(stem + SKIPPED_SUFFIX), result.skipped)


def qc_row(result: SampleResult) -> dict[str, object]:
    own = (result.sample, "failed" if result.failure else "ok", result.failure)
    return {**result.qc, **dict(zip(_QC_COLUMNS, own, strict=True))}


def write_qc(path: Path, rows: Collection[Mapping[str, object]]) -> None:
    titles = dict.fromkeys([*_QC_COLUMNS, *(key for row in rows for key in row)])
    append_rows(path, [titles, *(map(row.get, titles) for row in rows)])


def write_record(path: Path, run: Mapping[str, object]) -> None:
    with open_text(path) as file:
        file.write(json.dumps(_plain({"version": __version__, **run}), indent=2, ensure_ascii=False) + "\n")


def _plain(value: object) -> object:
    """As strict JSON holds it: no NaN or infinity, and paths and the like as text."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
