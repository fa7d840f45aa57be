"""Fill the `genes`, `cytoband`, `iscn` and `known` fields of a sample's calls."""

from collections.abc import Mapping
from dataclasses import replace

from seqcna.interpret.annotation.cytobands import Cytobands
from seqcna.interpret.annotation.genes import Genes
from seqcna.interpret.annotation.iscn import describe
from seqcna.interpret.annotation.known import KnownFiles
from seqcna.model import Genome, SampleResult, Segments
from seqcna.support.files import StrPath


class Annotator:
    """Reads its files at once, so that a bad one stops a run before the long work."""

    def __init__(
        self, genes: StrPath | None, cytobands: StrPath | None, known: Mapping[str, StrPath]
    ) -> None:
        self._genes = None if genes is None else Genes(genes)
        self._bands = None if cytobands is None else Cytobands(cytobands)
        self._known = KnownFiles(known)

    def require_fit(self, genome: Genome, label: str) -> None:
        """Refuse files of another build."""
        if self._genes:
            self._genes.require_fit(genome, label)
        if self._bands:
            self._bands.require_fit(genome, label)
        self._known.require_fit(genome, label)

    def __call__(self, result: SampleResult) -> SampleResult:
        if result.failure:
            return result
        self.require_fit(result.genome, f"sample {result.sample}")
        result = self._known.added_to(result)
        calls = [replace(call, chrom=result.genome.key(call.chrom)) for call in result.calls]
        if self._genes:
            genes = self._genes.keyed_by(result.genome)
            calls = [replace(call, genes=genes.touched(call)) for call in calls]
        if bands := self._bands:
            technique = "arr" if result.platform == "array" else "seq"
            calls = [
                replace(call, cytoband=bands.touched(call), iscn=describe(call, bands, technique))
                for call in calls
            ]
        spelled = (replace(call, chrom=own.chrom) for call, own in zip(calls, result.calls, strict=True))
        return replace(result, calls=Segments(spelled), bands=bands.of(result.genome) if bands else {})
