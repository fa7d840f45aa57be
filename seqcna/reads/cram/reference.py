"""The reference with which htslib restores a CRAM's bases."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from seqcna.formats.htslib import local_name, open_quietly
from seqcna.model import Genome, InputError, canonical
from seqcna.model.sites import Sites

_PIECE = 1 << 24  # bases
REMEDY = "give the FASTA that it was written with as --reference"


@contextmanager
def decoding_reference(cram: Path, genome: Genome, fasta: Path, sites: Sites) -> Iterator[Path]:
    """A link to the FASTA, with an index that lists all of the CRAM's contigs under the CRAM's names.

    htslib would seek a contig that the index lacks wherever the CRAM's header points, so each such
    gets a stand-in of one base, with which its reads fail their checksum.
    """
    with TemporaryDirectory() as folder:
        link = Path(folder, "reference")
        link.symlink_to(local_name(fasta))
        for suffix in (".fai", ".gzi"):
            if (index := Path(f"{fasta}{suffix}")).is_file():
                Path(f"{link}{suffix}").write_bytes(index.read_bytes())
        _check_sequences(cram, fasta, link, genome.matched(sites.rows))
        index = Path(f"{link}.fai")
        entries = [line.split("\t") for line in index.read_text("utf-8").splitlines()]
        layouts = genome.matched({name: layout for name, *layout in entries})
        stand_in = ["1", *entries[0][2:]]
        lines = ("\t".join([name, *layouts.get(canonical(name), stand_in)]) for name in genome.lengths)
        index.write_text("\n".join(lines) + "\n", "utf-8")
        yield link


def _check_sequences(cram: Path, fasta: Path, link: Path, with_sites: Collection[str]) -> None:
    """Compare the contigs that have sites with their M5: slices of several contigs have no checksum."""
    import pysam

    with open_quietly(cram) as file:
        contigs = [line for line in file.header.to_dict()["SQ"] if canonical(line["SN"]) in with_sites]
    with pysam.FastaFile(str(link)) as sequences:
        own = Genome(dict(zip(sequences.references, sequences.lengths, strict=True)))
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
