"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from seqcna.detectors import registry
from seqcna.model import UsageError


class MethodName(StrEnum):
    default = "default"
    published = "published"


def _detector_help(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}. Repeatable. Default: all that add."


def named_files(values: list[str] | None) -> dict[str, Path] | None:
    """The values of --annotate. Some shells leave a ~ after the = as it is."""
    files: dict[str, Path] = {}
    for value in values or ():
        name, _, path = value.partition("=")
        if not (name and path):
            raise UsageError(f"--annotate takes NAME=FILE, such as gnomad=sites.vcf.gz, not {value!r}")
        if name in files:
            raise UsageError(f"--annotate has the name {name!r} twice; give each file its own")
        files[name] = Path(path).expanduser() if path.startswith("~/") else Path(path)
    return files or None


ReadDetectors = Annotated[
    list[str] | None, Option(metavar="NAME", help=_detector_help(registry.names_for(registry.READS)))
]
ArrayDetectors = Annotated[
    list[str] | None, Option(metavar="NAME", help=_detector_help(registry.names_for(registry.ARRAYS)))
]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="OUT", help="Folder for the results.")]
OutputFile = Annotated[Path, Option("--output", "-o", metavar="FILE", help="File to write.")]
Threads = Annotated[int | None, Option(metavar="N", help="Threads. Default: the cores available.")]
Method = Annotated[MethodName, Option(help="seqcna's own method, or the paper's step for step.")]
Reference = Annotated[Path | None, Option(metavar="FASTA", help="The reference, for GC correction.")]
Gc = Annotated[
    Path | None,
    Option("--gc", metavar="TRACK", help="GC content as WIG, bedGraph or bigWig, in place of --reference."),
]
Mappability = Annotated[
    Path | None,
    Option(metavar="TRACK", help="Scores from 0 to 1 as bigWig, bedGraph or WIG, or a BED of unique bases."),
]
Targets = Annotated[
    Path | None,
    Option("--targets", metavar="BED", help="An exome's or a panel's targets, as BED or interval list."),
]
Exclude = Annotated[list[Path] | None, Option(metavar="BED", help="Intervals to leave out. Repeatable.")]
MappingQuality = Annotated[
    int | None, Option(metavar="N", help="Reads below this mapping quality do not count. Default: 20.")
]
Snps = Annotated[Path | None, Option(metavar="SITES", help="A VCF of SNPs at which to count alleles too.")]
Pedigree = Annotated[Path | None, Option(metavar="PED", help="PLINK .ped or .fam, or a table with a header.")]
Panel = Annotated[
    Path | None, Option("--panel", metavar="PANEL", help="A phased VCF, or a fit from `seqcna panel`.")
]
GeneticMap = Annotated[Path | None, Option(metavar="FILE", help="For a phased VCF. Default: 1 cM per Mb.")]
Build = Annotated[
    str | None, Option(metavar="NAME", help="Such as GRCh38, T2T-CHM13 or GRCm39. Default: inferred.")
]
Ploidy = Annotated[int | None, Option(metavar="N", help="Copies of a normal autosome. Default: 2.")]
AnyPloidy = Annotated[
    float | None,
    Option(
        "--ploidy", metavar="N", help="Copies of a normal autosome (default: 2), or a tumour's mean copies."
    ),
]
Tumour = Annotated[bool, Option("--tumour", help="Fit purity and ploidy, however little is altered.")]
Pairs = Annotated[
    Path | None,
    Option(metavar="TSV", help="Matched normals, in the columns tumour and normal. Implies --tumour."),
]
Purity = Annotated[float | None, Option(metavar="P", help="The share of tumour cells. Default: fitted.")]
PloidyFile = Annotated[
    Path | None, Option(metavar="FILE", help="Each sex's copies by region, in bcftools' format.")
]
Normals = Annotated[
    list[Path] | None, Option(metavar="FILE", help="A normal's BAM, CRAM or counts. Repeatable.")
]
Pool = Annotated[Path | None, Option("--pool", metavar="POOL", help="Normals from `seqcna pool`.")]
Cohort = Annotated[bool, Option("--cohort", help="Use the other cases as each one's normals.")]
Sex = Annotated[str | None, Option("--sex", metavar="SEX", help="male or female. Default: inferred.")]
Markers = Annotated[
    Path | None, Option(metavar="FILE", help="Positions by marker name: SNP_Map, manifest, PFB or a table.")
]
SITES = Option(metavar="FILE", help="Where to genotype: a BED, a VCF of CNVs or a calls.tsv. Repeatable.")
Sites = Annotated[list[Path] | None, SITES]
Genes = Annotated[
    Path | None,
    Option(metavar="FILE", help="GTF, GFF or BED, for genes.tsv and each call's genes and exons."),
]
Cytobands = Annotated[Path | None, Option(metavar="FILE", help="A band table, for ISCN-style descriptions.")]
Annotate = Annotated[
    list[str] | None,
    Option(metavar="NAME=FILE", help="Known variants, as from ClinGen, gnomAD or DGV. Repeatable."),
]
NoReport = Annotated[bool, Option("--no-report", help="Do not write report.html.")]
