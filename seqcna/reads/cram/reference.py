"""The reference from which a CRAM's bases are restored."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from seqcna.formats.htslib import contigs_of, local_name, open_quietly
from seqcna.model import Genome, InputError, canonical
from seqcna.model.sites import Sites
from seqcna.reads.cram.fields import UndecodableError

_PIECE = 1 << 24  # bases
# An offset, and a line's bases and bytes. The length must be the true one: htslib cuts reads off at it.
_STAND_IN = str(1 << 40), "60", "61"
REMEDY = "give the FASTA that it was written with as --reference"


class Reference:
    """The bases of a CRAM's contigs, for several threads. htslib takes the FASTA at `path`."""

    def __init__(self, cram: Path, path: Path, names: list[str | None], is_given: bool) -> None:
        """`names` are the CRAM's contigs, with None for each that the FASTA lacks."""
        import pysam

        self.path, self._cram, self._names, self._is_given = path, cram, names, is_given
        self._fasta, self._lock = pysam.FastaFile(str(path)), Lock()

    def require_given(self) -> None:
        if not self._is_given:
            raise InputError(
                f"{self._cram} is a CRAM, whose alleles cannot be read without its reference; {REMEDY}"
            )

    def fetch(self, contig: int, start: int, end: int) -> bytes:
        """In upper case, and no further than the contig's end."""
        if (name := self._names[contig]) is None:
            raise UndecodableError("the FASTA lacks a contig")
        try:
            with self._lock:
                return self._fasta.fetch(name, start, end).encode().upper()
        except (OSError, ValueError) as error:
            raise UndecodableError("the FASTA does not match its index") from error

    def close(self) -> None:
        self._fasta.close()


@contextmanager
def decoding_reference(cram: Path, genome: Genome, fasta: Path | None, sites: Sites) -> Iterator[Reference]:
    """A link to the FASTA, with an index that lists all of the CRAM's contigs under the CRAM's names.

    htslib would seek a contig that the index lacks wherever the CRAM's header points, so each such
    gets a stand-in beyond the FASTA's end, which cannot be read. Without a FASTA all are stand-ins,
    which serves a CRAM that holds its own bases.
    """
    with TemporaryDirectory() as folder:
        link, index = Path(folder, "reference"), Path(folder, "reference.fai")
        if fasta is None:
            link.write_text(">none\nN\n")
            layouts = {}
        else:
            link.symlink_to(local_name(fasta))
            for suffix in (".fai", ".gzi"):
                if (given := Path(f"{fasta}{suffix}")).is_file():
                    Path(f"{link}{suffix}").write_bytes(given.read_bytes())
            _check_sequences(cram, fasta, link, genome.matched(sites.rows))
            entries = [line.split("\t") for line in index.read_text("utf-8").splitlines()]
            layouts = genome.matched({name: layout for name, *layout in entries})
        lines = (
            "\t".join([name, *layouts.get(canonical(name), [str(length), *_STAND_IN])])
            for name, length in genome.lengths.items()
        )
        index.write_text("\n".join(lines) + "\n", "utf-8")
        names = [name if canonical(name) in layouts else None for name in genome.lengths]
        with closing(Reference(cram, link, names, fasta is not None)) as reference:
            yield reference


def _check_sequences(cram: Path, fasta: Path, link: Path, with_sites: Collection[str]) -> None:
    """Compare the contigs that have sites with their M5: slices of several contigs have no checksum."""
    import pysam

    with open_quietly(cram) as file:
        contigs = [line for line in file.header.to_dict()["SQ"] if canonical(line["SN"]) in with_sites]
    with pysam.FastaFile(str(link)) as sequences:
        own = contigs_of(sequences)
        for contig in contigs:
            if (name := own.find(contig["SN"])) is None:
                raise InputError(f"{fasta} lacks {contig['SN']}, which {cram} needs; {REMEDY}")
            digest = hashlib.md5(usedforsecurity=False)
            try:
                for start in range(0, own.lengths[name], _PIECE):
                    digest.update(sequences.fetch(name, start, start + _PIECE).encode().upper())
            except (OSError, ValueError) as error:
                raise InputError(f"{fasta} does not match its index; run samtools faidx again") from error
            if "M5" in contig and contig["M5"].lower() != digest.hexdigest():
                raise InputError(f"{cram} was written with other bases for {name} than {fasta} has; {REMEDY}")
