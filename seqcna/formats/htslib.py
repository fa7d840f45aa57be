"""Opening local files with htslib, which would take some names for URLs or standard input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING

from seqcna.model import Genome, InputError

if TYPE_CHECKING:
    import pysam

_verbosity = Lock()  # htslib has one setting for the whole process


def local_name(path: Path) -> str:
    name = str(path.absolute())
    if "##idx##" in name:
        raise InputError(f"{path}: htslib takes what follows ##idx## for the address of an index; rename it")
    return name


@contextmanager
def open_quietly(path: Path) -> Iterator["pysam.AlignmentFile"]:
    """For a short look at a header or an index. Callers word the errors themselves."""
    import pysam

    with _verbosity:
        level = pysam.set_verbosity(0)
        try:
            with pysam.AlignmentFile(local_name(path), check_sq=False) as file:
                yield file
        finally:
            pysam.set_verbosity(level)


def index_paths(path: Path, *suffixes: str) -> list[Path]:
    """The indexes beside a file, named as either `a.bam.bai` or `a.bai`."""
    names = (f"{base}{suffix}" for suffix in suffixes for base in (path.name, path.stem))
    return [index for name in names if (index := path.with_name(name)).is_file()]


def contigs_of(fasta: "pysam.FastaFile") -> Genome:
    return Genome(dict(zip(fasta.references, fasta.lengths, strict=True)))


def fasta_genome(path: Path) -> Genome:
    """A FASTA's contigs. If it has no index, one is made elsewhere: its folder may be read-only."""
    import pysam

    try:
        with TemporaryDirectory() as folder:
            name = Path(local_name(path))
            if not Path(f"{name}.fai").is_file():
                (link := Path(folder, "reference")).symlink_to(name)
                name = link
            with pysam.FastaFile(str(name)) as fasta:
                return contigs_of(fasta)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as FASTA; give a plain or bgzip-compressed one") from error
