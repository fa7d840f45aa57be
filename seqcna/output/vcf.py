"""One sample's calls as bgzipped, indexed VCF 4.2, the latest version that every htsjdk reads."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from seqcna.model import Genome, Segment, Segments
from seqcna.model.segments import Known
from seqcna.output.tables import number, percent_encoded
from seqcna.version import __version__

BaseAt = Callable[[str, int], str]  # contig and 0-based position to the reference base
Fields = Iterable[tuple[str, str, str, str]]  # ID, Number, Type and Description

_TABIX_LIMIT = 2**29
_BAD_IN_CONTIG = re.compile(r"^[#*]|[^0-9A-Za-z!#$%&*+./:;?@^_|~-]")  # htsjdk also refuses "="
_BAD_IN_SAMPLE = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]|^ +$")
_BAD_IN_INFO = re.compile(r"[\x00-\x20\x7f\x85\u2028\u2029%,:;=]")
_LIST_FIELDS = ("detector", "genes", "exons", "targets")
_TEXT_FIELDS = (
    "detector",
    "parent",
    "excess_parent",
    "inheritance",
    "origin",
    "cytoband",
    "iscn",
    "genes",
    "exons",
    "targets",
)

# Annotators find the type by substring, so no subtype may hold del, dup, loss, gain, ins, inv or tra.
_ALLELES = {
    "loss": ("DEL", "Loss of copies"),
    "gain": ("DUP", "Gain of copies"),
    "cnloh": ("CNV:LOH", "Copy-neutral loss of heterozygosity, isodisomy included"),
    "heterodisomy": ("CNV:HETERODISOMY", "Uniparental heterodisomy"),
    "roh": ("CNV:ROH", "Run of homozygosity"),
    "imbalance": ("CNV:IMBALANCE", "Allelic imbalance of unknown type"),
}
PLACE_INFO = (
    ("IMPRECISE", "0", "Flag", "No junction reads fix the ends"),
    ("END", "1", "Integer", "Last base of the event"),
    ("SVTYPE", "1", "String", "Type of structural variant"),
    ("SVLEN", ".", "Integer", "Length of structural variant"),
    ("START", "1", "Integer", "First base of an event that has no base before it"),
)
_INFO = (
    *PLACE_INFO,
    ("SVCLAIM", "A", "String", "D for abundance, DJ for abundance and a junction"),
    ("CIPOS", "2", "Integer", "95% confidence interval around POS"),
    ("CIEND", "2", "Integer", "95% confidence interval around END"),
    ("DETECTOR", ".", "String", "Detectors that support the call"),
    ("PARENT", "1", "String", "Parent whose copy was lost, gained or doubled"),
    ("EXCESS_PARENT", "1", "String", "Parent whose alleles are over-represented"),
    ("INHERITANCE", "1", "String", "inherited or de_novo"),
    ("ORIGIN", "1", "String", "somatic or germline, by the matched normal"),
    ("TUMOUR_COPIES", "1", "Integer", "Copies in a tumour cell that has the event"),
    ("MAJOR", "1", "Integer", "Copies of the commoner haplotype in such a cell"),
    ("MINOR", "1", "Integer", "Copies of the other haplotype in such a cell"),
    ("CYTOBAND", "1", "String", "Chromosome bands of the event"),
    ("ISCN", "1", "String", "ISCN-style description"),
    ("GENES", ".", "String", "Genes that the event touches, by position; a very long list ends in a count"),
    ("EXONS", ".", "String", "For each gene, the exons that the event covers, and their transcript"),
    ("TARGETS", ".", "String", "Names of the targets that the event covers"),
)
_FORMAT = (
    ("GT", "1", "String", "Genotype"),
    ("CN", "1", "Float", "Mean copies per cell"),
    ("CF", "1", "Float", "Share of cells that carry the event"),
    ("LOG2", "1", "Float", "Log2 ratio of the total-copy signal"),
    ("BAFSHIFT", "1", "Float", "Shift of the B-allele frequency at heterozygous markers"),
    ("NMARKERS", "1", "Integer", "Bins, targets or SNPs in the event"),
)


def index_suffix(genome: Genome) -> str:
    return ".csi" if max(genome.lengths.values(), default=0) >= _TABIX_LIMIT else ".tbi"


def write_vcf(
    path: Path,
    sample: str,
    genome: Genome,
    calls: Segments,
    base_at: BaseAt | None,
    sources: Sequence[str] = (),
) -> None:
    """`calls` are sorted. The index goes to `path` plus `index_suffix(genome)`."""
    records = (_record(call, genome, base_at) for call in calls)
    info = [*_INFO, *(field for source in sources for field in _known_fields(source))]
    write_indexed(path, chain(header([sample], genome, _ALLELES.values(), info, _FORMAT), records), genome)


def write_indexed(path: Path, lines: Iterable[str], genome: Genome) -> None:
    import pysam

    plain = path.with_name(f".{path.name}.txt")  # no sample's file starts with a dot
    with plain.open("wb") as file:
        file.writelines(f"{line}\n".encode() for line in lines)
    pysam.tabix_compress(str(plain), str(path))
    plain.unlink()
    pysam.tabix_index(str(path), preset="vcf", csi=index_suffix(genome) == ".csi")


def header(
    samples: Iterable[str], genome: Genome, alleles: Iterable[tuple[str, str]], info: Fields, formats: Fields
) -> Iterator[str]:
    yield "##fileformat=VCFv4.2"
    yield f"##source=seqcna {__version__}"
    for name, length in genome.lengths.items():
        known_length = f",length={length}" if genome.exact else ""
        yield f"##contig=<ID={percent_encoded(name, _BAD_IN_CONTIG)}{known_length}>"
    for allele, description in alleles:
        yield f'##ALT=<ID={allele},Description="{description}">'
    yield '##FILTER=<ID=PASS,Description="All filters passed">'
    for section, fields in (("INFO", info), ("FORMAT", formats)):
        for key, count, kind, description in fields:
            yield f'##{section}=<ID={key},Number={count},Type={kind},Description="{description}">'
    names = "\t".join(percent_encoded(sample or " ", _BAD_IN_SAMPLE) for sample in samples)
    yield f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}"


def place(chrom: str, start: int, name: str, base_at: BaseAt | None) -> tuple[int, str]:
    """POS, which is the 1-based padding base or else base 1; and the columns from CHROM to REF."""
    position = max(start, 1)
    base = base_at(chrom, position - 1).upper() if base_at else "N"
    contig, label = percent_encoded(chrom, _BAD_IN_CONTIG), percent_encoded(name, _BAD_IN_INFO) or "."
    return position, f"{contig}\t{position}\t{label}\t{base if base in ('A', 'C', 'G', 'T') else 'N'}"


def _record(call: Segment, genome: Genome, base_at: BaseAt | None) -> str:
    position, start = place(call.chrom, call.start, "", base_at)
    measures = (call.copy_number, call.cell_fraction, call.log2, call.baf_shift)
    values = (_genotype(call), *(number(value, ".") for value in measures), str(call.n_markers))
    columns = (
        start,
        f"<{_ALLELES[call.type][0]}>",
        number(call.quality, "."),
        "PASS",
        ";".join(_info(call, position, genome.lengths[call.chrom])),
        ":".join(key for key, *_ in _FORMAT),
        ":".join(values),
    )
    return "\t".join(columns)


def _info(call: Segment, position: int, contig_length: int) -> Iterator[str]:
    kind = _ALLELES[call.type][0].partition(":")[0]
    if not call.exact_ends:
        yield "IMPRECISE"
    yield f"END={call.end};SVTYPE={kind};SVLEN={call.end - position}"
    yield "SVCLAIM=DJ" if call.exact_ends and kind != "CNV" else "SVCLAIM=D"  # CNV can claim only abundance
    if call.start == 0:
        yield "START=1"
    # Both or neither, because readers take an absent CIEND to equal CIPOS.
    if any(bound is not None for bound in (call.start_low, call.start_high, call.end_low, call.end_high)):
        yield f"CIPOS={_offsets(position, call.start_low, call.start_high, contig_length)}"
        yield f"CIEND={_offsets(call.end, call.end_low, call.end_high, contig_length)}"
    for field in _TEXT_FIELDS:
        if text := getattr(call, field):
            yield f"{field.upper()}={_encoded(text.split(',') if field in _LIST_FIELDS else [text])}"
    for field in ("tumour_copies", "major", "minor"):
        if (copies := getattr(call, field)) is not None:
            yield f"{field.upper()}={copies}"
    for known in call.known:
        texts = known.names, number(known.frequency), known.score
        for (key, count, *_), text in zip(_known_fields(known.source), texts, strict=True):
            if text:
                yield f"{key}={_encoded(text.split(',') if count == '.' else [text])}"


def _encoded(values: Iterable[str]) -> str:
    return ",".join(percent_encoded(value, _BAD_IN_INFO) or "." for value in values)


def _known_fields(source: str) -> Fields:
    """The prefix keeps a user's name apart from the keys that VCF reserves, such as AF."""
    names, frequency, score = (f"KNOWN_{title.upper()}" for title in Known.columns(source))
    return (
        (names, ".", "String", f"Entries of {source} that match the event, best first"),
        (frequency, "1", "Float", f"Highest frequency among the matches in {source}"),
        (score, "1", "String", f"Highest score among the matches in {source}"),
    )


def _offsets(position: int, low: int | None, high: int | None, contig_length: int) -> str:
    """An interval must span zero and stay on the contig."""
    if low is None or high is None:
        return ".,."
    return f"{min(max(low, 1) - position, 0)},{max(min(high, contig_length) - position, 0)}"


def _genotype(call: Segment) -> str:
    """An allele for each normal copy. Known only for a loss or gain of whole copies in all cells."""
    normal, copies = max(call.normal_copies, 1), call.carrier_copies
    change = copies[0] - call.normal_copies if len(copies) == 1 and not call.is_mosaic else 0
    if not change or not call.normal_copies:
        alleles = "." * normal
    elif change > 1:  # four copies may be 2 + 2 or 1 + 3
        alleles = "1".rjust(normal, ".")
    else:
        alleles = ("1" * abs(change)).rjust(normal, "0")
    return "/".join(alleles)
