"""The places that --region names: contigs, spans and genes."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

from seqcna.model import Genome, Region, UsageError

if TYPE_CHECKING:
    from seqcna.interpret.annotation.genes import Genes

Place = tuple[str, Region]  # with its name


def located(texts: Iterable[str], genome: Genome, genes: "Genes | None") -> list[Region]:
    """A gene that stands at several places gives them all."""
    regions = []
    for text in texts:
        if is_place(text, genome):
            regions.append(genome.region(text))
        elif genes is None:
            raise unknown(text, genome, ", and a gene's name needs --genes")
        else:
            genes.require_fit(genome, "the input")
            found = named(text, genome, list(genes.on(genome).places()), f"in {genes.path}")
            regions += (place for _, place in found)
    return regions


def is_place(text: str, genome: Genome) -> bool:
    """Whether it is meant as a contig or a span. A contig's name wins over a gene's."""
    return genome.find(text) is not None or re.search(r":[\d\s,.]*([-\u2013].*)?$", text) is not None


def named(text: str, genome: Genome, places: Sequence[Place], source: str) -> list[Place]:
    """The places of that name. Letter case counts only where two names differ in nothing else."""
    wanted = text.strip()
    alike = [(name, place) for name, place in places if name.casefold() == wanted.casefold()]
    found = [(name, place) for name, place in alike if name == wanted] or alike
    if not found:
        names = {name.casefold(): name for name, _ in places}
        close = " or ".join(names[each] for each in get_close_matches(wanted.casefold(), names, 3, 0.7))
        hint = f" (did you mean {close}?)" if close else ""
        raise unknown(text, genome, f" and no gene {source}{hint}")
    present = [(name, own) for name, own in found if own.start < genome.lengths.get(own.chrom, 0)]
    if not present:
        name, place = found[0]
        raise UsageError(
            f"{name} lies on {place.chrom}, and the input has no data there; choose another region"
        )
    return [(name, own._replace(end=min(own.end, genome.lengths[own.chrom]))) for name, own in present]


def unknown(text: str, genome: Genome, of_genes: str) -> UsageError:
    return UsageError(
        f"region {text!r} names no contig of the input{of_genes}; write GENE, CONTIG or CONTIG:START-END, "
        f"with a contig such as {next(iter(genome.lengths), 'chr1')}"
    )
