"""The tracks and QC that both depth methods make alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from seqcna.model import Counts, Mask, Region, Track, canonical
from seqcna.model.results import Qc
from seqcna.normalise.depth.copies import Copies
from seqcna.normalise.depth.territory import Territory
from seqcna.support.numeric import appended, robust_sd, runs

Piece = tuple[Region, np.ndarray]


def track(pieces: Iterable[Piece], bin_size: int) -> Track:
    """Values along regions that are in order; NaN before and between them."""
    contigs: dict[str, np.ndarray] = {}
    for (chrom, start, _), values in pieces:
        contigs[chrom] = appended(contigs.get(chrom), start // bin_size, values.astype(np.float32), np.nan)
    return Track(bin_size, contigs)


def flagged_bases(pieces: Iterable[Piece], bin_size: int) -> Mask:
    """The bases of the bins that are true."""
    rows = defaultdict(list)
    for (chrom, start, end), flags in pieces:
        rows[canonical(chrom)].append(np.minimum(start + runs(flags) * bin_size, end))
    return Mask(
        {name: Mask.from_arrays(name, *np.concatenate(own).T).edges[name] for name, own in rows.items()}
    )


def sample_qc(counts: Counts, copies: Copies, territory: Territory, log2: Track, callable_bases: Mask) -> Qc:
    wanted, seen = (
        sum(int(mask.kept_bases(chrom, [0, length])[0]) for chrom, length in territory.genome.lengths.items())
        for mask in (territory.wanted, territory.wanted & callable_bases)
    )
    steps = np.concatenate([np.diff(values[np.isfinite(values)]) for values in log2.values.values()])
    return {
        **copies.karyotype.qc,
        "log2_noise": robust_sd(steps) / 2**0.5,
        "callable_share": seen / wanted,
        "masked": "yes" if territory.has_track else "no",
        **dict(library_qc(counts, copies.level / territory.bin_size)),
        "flags": copies.karyotype.doubt,
    }


def library_qc(counts: Counts, fragments_per_base: float) -> Iterator[tuple[str, str | int | float]]:
    library = counts.library
    if library is None or not library.reads:
        yield "layout", f"imported {counts.unit}"
        return
    paired = library.paired > library.reads / 2
    yield "layout", "paired" if paired else "long reads" if library.read_length > 1000 else "single-end"
    yield "fragments_per_kb", 1000 * fragments_per_base
    yield "reads", library.reads
    yield "read_length", library.read_length
    yield "fragment_length", library.fragment_length
    yield "duplicates_marked", "yes" if library.duplicates else "no"
    for name in ("duplicates", "unmapped", "low_quality", "improper"):
        yield f"{name}_share", getattr(library, name) / library.reads
