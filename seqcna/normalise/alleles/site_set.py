"""Allele counts at SNP sites, as markers and signals for the allele detectors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from seqcna.model import NO_CALL, Alleles, Counts, Genome, InputError, Markers, Mask, Region, canonical
from seqcna.model.sites import ALT, ALT_COUNT, FREQUENCY, POSITION, REF, REF_COUNT, UNKNOWN, Sites
from seqcna.normalise.alleles import read_shares
from seqcna.normalise.alleles.from_reads import thinned_sites
from seqcna.normalise.alleles.variant_sites import within
from seqcna.normalise.depth.territory import Territory
from seqcna.stats.spans import end_to_end

_LETTERS = np.array(list("ACGT"), "S1")


@dataclass(frozen=True, eq=False)
class SiteSet:
    """The unmasked sites of a run by contig, and the `markers` among them that share no reads."""

    rows: Mapping[str, np.ndarray]
    thinned: np.ndarray
    markers: Markers

    @classmethod
    def of(cls, sites: Sites, territory: Territory, kept: Mask) -> "SiteSet":
        rows = dict(_unmasked(sites, territory, kept))
        if not rows:
            raise InputError(f"no SNP of {sites.label} lies where depth is called; check regions and masks")
        flags = {
            chrom: thinned_sites(own[:, POSITION], np.minimum(own[:, FREQUENCY], 1000 - own[:, FREQUENCY]))
            for chrom, own in rows.items()
        }
        thinned = {chrom: own[flags[chrom]] for chrom, own in rows.items()}
        return cls(rows, np.concatenate(list(flags.values())), _markers(territory.genome, thinned))

    def counts(self, counts: Counts, callable_bases: Mask) -> np.ndarray:
        """Reads of REF and ALT at every site; -1 where the sample was not counted, or cannot be called."""
        pieces = []
        for chrom, own in self.rows.items():
            pieces.append(np.full((len(own), 2), -1, np.int32))
            theirs = counts.alleles.get(counts.genome.find(chrom) or "")
            if theirs is not None and len(theirs):
                theirs = theirs[
                    np.searchsorted(theirs[:, POSITION], own[:, POSITION]).clip(max=len(theirs) - 1)
                ]
                same = (theirs[:, [POSITION, REF, ALT]] == own[:, [POSITION, REF, ALT]]).all(1)
                same &= within(callable_bases, chrom, own[:, POSITION])
                pieces[-1][same] = theirs[same][:, [REF_COUNT, ALT_COUNT]]
        return np.concatenate(pieces)

    def unthinned(self, counts: np.ndarray, region: Region) -> Alleles | None:
        """A sample's alleles at all sites of a region, given its `counts`; None if the region has no site."""
        offset = 0
        for chrom, own in self.rows.items():
            first, last = np.searchsorted(own[:, POSITION], region[1:]).tolist()
            if chrom == region.chrom and first < last:
                markers = _markers(self.markers.genome, {chrom: own[first:last]})
                return _plain_alleles(markers, counts[offset + first : offset + last])
            offset += len(own)
        return None


def stored_sites(counts: Counts, label: str) -> Sites:
    rows = {chrom: own.copy() for chrom, own in counts.alleles.items()}
    for own in rows.values():
        own[:, [REF_COUNT, ALT_COUNT]] = 0
    return Sites(counts.genome, rows, label)


def _unmasked(sites: Sites, territory: Territory, kept: Mask) -> Iterator[tuple[str, np.ndarray]]:
    given = territory.genome.matched(sites.rows)
    for chrom in dict.fromkeys(stretch.region.chrom for stretch in territory.stretches):
        rows = given.get(canonical(chrom))
        if rows is None:
            continue
        positions, keep = rows[:, POSITION], np.zeros(len(rows), bool)
        for stretch in (each for each in territory.stretches if each.region.chrom == chrom):
            inside = slice(*np.searchsorted(positions, stretch.region[1:]))
            keep[inside] = territory.has_reads_at(stretch, positions[inside])
        if (keep := keep & within(kept, chrom, positions)).any():
            yield chrom, rows[keep]


def _markers(genome: Genome, sites: Mapping[str, np.ndarray]) -> Markers:
    rows = np.concatenate(list(sites.values()))
    frequency = np.where(rows[:, FREQUENCY] == UNKNOWN, np.nan, rows[:, FREQUENCY] / 1000)
    names = [
        np.char.add(f"{chrom}:".encode(), (own[:, POSITION] + 1).astype("S")) for chrom, own in sites.items()
    ]
    return Markers(
        genome,
        end_to_end(sites),
        np.ascontiguousarray(rows[:, POSITION]),
        np.concatenate(names),
        np.ones(len(rows), bool),
        "REF/ALT",
        frequency.astype(np.float32),
        bases=_LETTERS[rows[:, [REF, ALT]]],
    )


def _plain_alleles(markers: Markers, counts: np.ndarray) -> Alleles:
    """Uncorrected shares and genotypes, which are enough where every cell has the event."""
    reference, alt = counts.clip(0).T.astype(np.float32)
    depth, unknown = reference + alt, np.full(len(markers), np.nan, np.float32)
    genotype = read_shares.call_genotypes(alt, depth, read_shares.USUAL_ERROR)
    return Alleles(
        sample="",
        markers=markers,
        genotype=genotype,
        baf=np.where(genotype == NO_CALL, np.nan, alt / np.maximum(depth, 1)),
        heterozygous_sd=read_shares.heterozygous_sd(depth, read_shares.USUAL_CORRELATION),
        homozygous_sd=read_shares.homozygous_sd(depth, read_shares.USUAL_ERROR),
        log2=unknown,
        log2_sd=unknown,
        b_frequency=unknown if markers.b_frequency is None else markers.b_frequency,
    )
