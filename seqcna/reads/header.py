"""What the header of a BAM or CRAM says: the contigs and the sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from seqcna.model import Genome, InputError


@dataclass(frozen=True)
class Header:
    sample: str
    genome: Genome


def make_header(path: Path, text: str, contigs: Iterable[tuple[str, int]]) -> Header:
    lengths: dict[str, int] = {}
    for name, length in contigs:
        if name in lengths:
            raise InputError(f"{path} lists contig {name} twice; repair its header with samtools reheader")
        lengths[name] = length
    if not lengths:
        raise InputError(f"{path} names no contigs, so its reads are not aligned; align them first")
    try:
        genome = Genome(lengths)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Header(_sample(path, text), genome)


def _sample(path: Path, text: str) -> str:
    groups = (line.split("\t") for line in text.rstrip("\0").split("\n") if line.startswith("@RG\t"))
    names = {field[3:].strip() for fields in groups for field in fields if field.startswith("SM:")}
    samples = sorted(names - {""})
    if len(samples) > 1:
        raise InputError(
            f"{path} holds reads of {len(samples)} samples ({', '.join(samples[:3])}); separate them with "
            "samtools split, or give all read groups one SM with samtools reheader"
        )
    return samples[0] if samples else path.stem
