"""From many people's calls to one site for each variant."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import median_low
from typing import NamedTuple

import numpy as np

from seqcna.formats.cnv_sites import Sighted
from seqcna.model import Genome, Segment
from seqcna.model.genotypes import UNKNOWN, CnvSite, Genotypes
from seqcna.normalise.depth.polymorphisms import SAME_SITE

SAME_JUNCTION = 500  # bases by which the ends that read pairs give for one junction may differ
PRECISE = 20  # bases of doubt at both ends together
SURE_QUALITY = 10
MOST_DISCORD = 0.25  # of the carriers at two overlapping sites, for them to be one variant
LEAST_CORRELATION = 0.9  # of their copies, to the same end


class Candidate(NamedTuple):
    """`support` ranks the sites that may be one variant: those that the user gave, then by their calls."""

    site: CnvSite
    support: tuple[bool, bool, int]

    @property
    def is_given(self) -> bool:
        return self.support[0]

    @property
    def has_junction(self) -> bool:
        return self.support[1]


def sighted(calls: Iterable[Segment]) -> Iterator[Sighted]:
    for call in calls:
        if call.type in ("loss", "gain"):
            ends = [
                end
                for end in (call.start_low, call.start_high, call.end_low, call.end_high)
                if end is not None
            ]
            doubt = ends[1] - ends[0] + ends[3] - ends[2] if len(ends) == 4 else None
            yield Sighted(call.chrom, call.start, call.end, doubt, bool(call.junction_reads))


def candidates(given: Iterable[CnvSite], calls: Iterable[Sighted], genome: Genome) -> list[Candidate]:
    """In the genome's order and spelling. Sites on other contigs come last."""
    rank = {name: index for index, name in enumerate(genome.lengths)}
    found = [
        Candidate(site._replace(chrom=genome.find(site.chrom) or site.chrom), (True, False, 0))
        for site in given
    ]
    found = list(dict.fromkeys(found))
    spelled = (call._replace(chrom=genome.find(call.chrom) or call.chrom) for call in calls)
    for _, own in groupby(
        sorted(spelled, key=lambda call: (call.chrom, *_order(call))), lambda call: call.chrom
    ):
        found += map(_candidate, _variants(list(own)))
    return sorted(
        found, key=lambda each: (rank.get(each.site.chrom, len(rank)), each.site, not each.is_given)
    )


def _order(call: Sighted) -> tuple[bool, float, int, int]:
    """The best ends first."""
    return not call.has_junction, np.inf if call.doubt is None else call.doubt, call.start, call.end


def _variants(calls: Sequence[Sighted]) -> list[list[Sighted]]:
    """Of one contig's calls, each joins the variant whose first call it overlaps best, or starts one."""
    variants: list[list[Sighted]] = []
    starts, ends = np.zeros((2, len(calls)), np.int64)
    for call in calls:
        first, last = starts[: len(variants)], ends[: len(variants)]
        shared = np.minimum(last, call.end) - np.maximum(first, call.start)
        fits = shared / np.maximum(last - first, call.end - call.start)
        if call.has_junction:  # another junction is another variant
            fits[np.maximum(np.abs(first - call.start), np.abs(last - call.end)) > SAME_JUNCTION] = 0
        if variants and fits.max() >= SAME_SITE:
            variants[int(fits.argmax())].append(call)
        else:
            starts[len(variants)], ends[len(variants)] = call.start, call.end
            variants.append([call])
    return variants


def _candidate(calls: Sequence[Sighted]) -> Candidate:
    """The middle of the best ends: those of split reads, else of read pairs, else all."""
    precise = [
        call for call in calls if call.has_junction and call.doubt is not None and call.doubt <= PRECISE
    ]
    best = precise or [call for call in calls if call.has_junction] or calls
    start, end = median_low(call.start for call in best), median_low(call.end for call in best)
    site = CnvSite(calls[0].chrom, start, end, precise=bool(precise))
    return Candidate(site, (False, calls[0].has_junction, len(calls)))


def distinct(found: Sequence[Candidate], genotypes: Genotypes) -> list[int]:
    """The candidates to keep: all that were given, and one for each variant that may have carriers.

    A call that is only a piece of a variant gives a site with the same carriers as the whole.
    """
    changes = genotypes.changes
    is_sure = (genotypes.copies != UNKNOWN) & (genotypes.quality >= SURE_QUALITY)
    is_quiet = ~changes.any(axis=1) & (genotypes.copies != UNKNOWN).any(axis=1)
    kept: list[int] = []
    for _, group in groupby(range(len(found)), lambda index: found[index].site.chrom):
        ranked = sorted(
            group, key=lambda index: (found[index].support, found[index].site.length), reverse=True
        )
        own: list[int] = []
        spans = np.zeros((len(ranked), 2), np.int64)
        for index in ranked:
            site, (starts, ends) = found[index].site, spans[: len(own)].T
            if not found[index].is_given:
                shared = np.minimum(ends, site.end) - np.maximum(starts, site.start)
                rivals = [
                    own[at]
                    for at in np.flatnonzero(shared >= SAME_SITE * np.minimum(ends - starts, site.length))
                ]
                if is_quiet[index] or any(
                    _is_same(changes[[index, other]], is_sure[[index, other]], found[index].has_junction)
                    for other in rivals
                ):
                    continue
            spans[len(own)] = site.start, site.end
            own.append(index)
        kept += own
    return sorted(kept)


def _is_same(changes: np.ndarray, is_sure: np.ndarray, has_junction: bool) -> bool:
    """Whether a site tells nothing beyond its rival. Both arrays have a row for each of the two."""
    own, rival = changes[:, is_sure.all(axis=0)]
    carriers = (own != 0) | (rival != 0)
    if not carriers.any():
        return bool((changes[0] * changes[1] > 0).any() or not changes[0].any())
    if has_junction:  # a variant of its own, however rare
        return bool((own == rival).all())
    # Where a paralog's reads land, a piece's depth follows the whole's on another scale.
    follows = own.std() * rival.std() > 0 and np.corrcoef(own, rival)[0, 1] >= LEAST_CORRELATION
    return bool(follows or (np.sign(own) != np.sign(rival))[carriers].mean() <= MOST_DISCORD)
