"""Add genes, bands and known variants to a sample's calls, and say what its signal could show."""

from collections.abc import Mapping
from dataclasses import replace

from seqcna.interpret.annotation.cytobands import Cytobands
from seqcna.interpret.annotation.gene_table import gene_table
from seqcna.interpret.annotation.genes import GeneMap, Genes
from seqcna.interpret.annotation.iscn import describe
from seqcna.interpret.annotation.known import KnownFiles
from seqcna.interpret.annotation.sensitivity import Sensitivity
from seqcna.model import Genome, SampleResult, Segment, Segments
from seqcna.normalise.study import Study
from seqcna.support.files import StrPath


class Annotator:
    """Reads its files at once, so that a bad one stops a run before the long work."""

    def __init__(self, genes: Genes | None, cytobands: StrPath | None, known: Mapping[str, StrPath]) -> None:
        self._genes = genes
        self._bands = None if cytobands is None else Cytobands(cytobands)
        self._known = KnownFiles(known)

    def require_fit(self, genome: Genome, label: str) -> None:
        """Refuse files of another build."""
        if self._genes:
            self._genes.require_fit(genome, label)
        if self._bands:
            self._bands.require_fit(genome, label)
        self._known.require_fit(genome, label)

    def __call__(self, result: SampleResult, study: Study) -> SampleResult:
        if result.failure:
            return result
        self.require_fit(result.genome, f"sample {result.sample}")
        sensitivity = Sensitivity(study, result)
        result = self._known.added_to(result, sensitivity.with_reach)
        if not sensitivity.has_depth:  # whose detector states its own
            result = replace(result, qc={**result.qc, "detection_limit": sensitivity.detection_limit()})
        if self._genes:
            result = _with_genes(result, self._genes.on(result.genome), sensitivity)
        return _with_bands(result, self._bands) if self._bands else result


def _with_genes(result: SampleResult, genes: GeneMap, sensitivity: Sensitivity) -> SampleResult:
    def named(call: Segment) -> Segment:
        names, exons = genes.touched(call)
        return replace(call, genes=names, exons=exons)

    return replace(
        result, calls=Segments(map(named, result.calls)), genes=gene_table(genes, result, sensitivity)
    )


def _with_bands(result: SampleResult, bands: Cytobands) -> SampleResult:
    technique = "arr" if result.platform == "array" else "seq"

    def described(call: Segment) -> Segment:
        keyed = replace(call, chrom=result.genome.key(call.chrom))
        return replace(call, cytoband=bands.touched(keyed), iscn=describe(keyed, bands, technique))

    return replace(result, calls=Segments(map(described, result.calls)), bands=bands.of(result.genome))
