"""A file's genes, laid out on a sample's genome."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from seqcna.interpret.annotation.exons import Gene
from seqcna.interpret.annotation.gene_files import read_genes
from seqcna.model import Genome, InputError, Region, Segment
from seqcna.model.karyotype import is_pseudoautosomal
from seqcna.support.files import StrPath
from seqcna.support.numeric import prefix_sums, touches

MAX_LIST_LENGTH = 32_000  # characters; a spreadsheet's cell holds 32,767
MOST_WHOLE_GENES = 20  # a call with more names the exons only of the genes that it cuts
_NO_EXONS = np.zeros((0, 2), np.int32)


class ContigGenes:
    """In order of start."""

    def __init__(self, genes: Sequence[Gene]) -> None:
        self.genes = sorted(genes, key=lambda gene: gene[1:4])
        self.starts, self.ends = np.array([gene[1:3] for gene in self.genes], np.int64).reshape(-1, 2).T
        self.exons = [gene.transcript.exons if gene.transcript else _NO_EXONS for gene in self.genes]
        self.exon_counts = np.array(list(map(len, self.exons)))

    def missed_exons(self, spans: np.ndarray) -> np.ndarray:
        """How many of each gene's exons share no base with the disjoint `spans`."""
        is_missed = ~touches(np.concatenate(self.exons), spans)
        return np.diff(prefix_sums(is_missed)[np.append(0, self.exon_counts.cumsum())]).astype(int)

    def within(self, start: int, end: int) -> list[int]:
        """The rows of those that share a base with a span."""
        return np.flatnonzero((self.starts < end) & (self.ends > start)).tolist()


class GeneMap:
    """`contigs` are spelled as in the genome, and in its order. Those that it lacks come last.

    `listed` lack the second copies of genes: on alternate contigs, and in Y's pseudoautosomal regions.
    """

    def __init__(self, genes: Sequence[Gene], genome: Genome) -> None:
        spelled = {
            chrom: genome.find(chrom) or chrom for chrom in dict.fromkeys(gene.chrom for gene in genes)
        }
        by_contig: dict[str, list[Gene]] = defaultdict(list)
        for gene in genes:
            by_contig[spelled[gene.chrom]].append(gene)
        order = dict.fromkeys([*(chrom for chrom in genome.lengths if chrom in by_contig), *by_contig])
        self.contigs = {chrom: ContigGenes(by_contig[chrom]) for chrom in order}
        self.listed = dict(self._without_copies(genome))

    def _without_copies(self, genome: Genome) -> Iterator[tuple[str, ContigGenes]]:
        main = {chrom for chrom in genome.primary if chrom in self.contigs and genome.role(chrom) != "Y"}
        names = {gene.name for chrom in main for gene in self.contigs[chrom].genes}
        for chrom, own in self.contigs.items():
            if chrom in main:
                yield chrom, own
                continue
            if genome.role(chrom) == "Y":
                may_be_copy = is_pseudoautosomal(genome, chrom, own.starts)
            else:
                may_be_copy = np.ones(len(own.genes), bool)
            pairs = zip(own.genes, may_be_copy, strict=True)
            if kept := [gene for gene, flag in pairs if not (flag and gene.name in names)]:
                yield chrom, ContigGenes(kept)

    def places(self) -> Iterator[tuple[str, Region]]:
        for chrom, own in self.listed.items():
            yield from ((gene.name, Region(chrom, gene.start, gene.end)) for gene in own.genes)

    def touched(self, call: Segment) -> tuple[str, str]:
        """The call's `genes` and `exons`."""
        if (contig := self.contigs.get(call.chrom)) is None:
            return "", ""
        near = map(contig.genes.__getitem__, contig.within(call.start, call.end))
        genes = [gene for gene in near if not _is_between_rows(gene, call)]
        cut = [gene for gene in genes if gene.start < call.start or gene.end > call.end]
        exons = [
            f"{gene.name} {gene.transcript.describe(call.start, call.end)}"
            for gene in (cut if len(genes) > MOST_WHOLE_GENES else genes)
            if gene.transcript
        ]
        return _list([gene.name for gene in genes]), _list(exons)


def _is_between_rows(gene: Gene, call: Segment) -> bool:
    """A BED does not say that its rows of one name are one gene."""
    own = gene.transcript
    return own is not None and not own.name and not own.covered(call.start, call.end)


def _list(texts: Sequence[str]) -> str:
    """The distinct ones. A list too long for a spreadsheet ends in a count, such as `512_more`."""
    texts = list(dict.fromkeys(texts))
    kept = sum(length <= MAX_LIST_LENGTH for length in accumulate(len(text) + 1 for text in texts))
    return ",".join(texts if kept == len(texts) else [*texts[:kept], f"{len(texts) - kept}_more"])


class Genes:
    def __init__(self, path: StrPath) -> None:
        self.path = path
        self._genes, self._stated_build = read_genes(path)
        reach: dict[str, int] = {}
        for gene in self._genes:
            reach[gene.chrom] = max(reach.get(gene.chrom, 0), gene.end)
        self._genome = Genome(reach, exact=False)
        self._recent: tuple[Genome, GeneMap] | None = None

    def require_fit(self, genome: Genome, label: str) -> None:
        """Refuse a genome of another build than the header names, or one that the genes overrun."""
        if self._stated_build and genome.build and self._stated_build != genome.build.name:
            raise InputError(
                f"{self.path} is for {self._stated_build} but {label} is on {genome.build.name}; "
                f"give genes for {genome.build.name}"
            )
        self._genome.require_same_build(genome, str(self.path), label)

    def on(self, genome: Genome) -> GeneMap:
        """The samples of a run nearly always share one."""
        if self._recent is None or self._recent[0] != genome:
            self._recent = genome, GeneMap(self._genes, genome)
        return self._recent[1]
