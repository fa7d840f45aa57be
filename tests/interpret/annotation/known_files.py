"""Made-up rows in the layouts in which ClinGen, gnomAD, DGV, DECIPHER and dbVar publish theirs.

Each population file holds `Variant`s, whose places are 0-based and half-open.
"""

from typing import NamedTuple

from seqcna.model.builds import named_build


class Variant(NamedTuple):
    name: str
    start: int
    end: int
    is_loss: bool
    carriers: int
    tested: int = 1000

    @property
    def frequency(self):
        return self.carriers / self.tested

    def word(self, loss, gain):
        return loss if self.is_loss else gain

    @property
    def losses(self):
        return self.word(self.carriers, 0)

    @property
    def gains(self):
        return self.word(0, self.carriers)


def tabbed(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def vcf(*records, keys=("AF",), build="GRCh38"):
    """A record is CHROM, POS, ID, ALT, FILTER and INFO."""
    header = ["##fileformat=VCFv4.2", f"##contig=<ID=chr1,length={named_build(build).lengths['1']}>"]
    header += [f'##INFO=<ID={key},Number=A,Type=Float,Description="">' for key in keys]
    header += ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    rows = ((*record[:3], "N", record[3], 999, *record[4:]) for record in records)
    return "\n".join(header) + "\n" + tabbed(*rows)


def gnomad_vcf(variants):
    def records(each):
        kind = each.word("DEL", "DUP")
        info = f"ALGORITHMS=depth;END2=9;END={each.end};GRPMAX_AF=0.9;AF={each.frequency};AF_afr=0.8"
        yield "chr1", each.start, each.name, f"<{kind}>", "PASS", f"{info};SVTYPE={kind}"
        for other in ("INV", "CPX", "BND", "INS:ME:ALU"):
            yield "chr1", each.start, other, f"<{other}>", "PASS", f"{info};SVTYPE={other[:3]}"

    return vcf(*(record for each in variants for record in records(each)))


def gnomad_exomes(variants):
    records = (
        (
            *("chr1", each.start, each.name, each.word("<DEL>", "<DUP>"), "FAIL"),
            f"END={each.end};POSMIN=1;ENDMAX=9999999;afr_SF=0.9;SF={each.frequency}",
        )
        for each in variants
    )
    return vcf(*records, keys=("SF",))


def gnomad_bed(variants):
    header = "#chrom start end name svtype ALGORITHMS END SVTYPE AN AF CN_FREQ AF_afr FILTER"
    rows = (
        (
            *("chr1", each.start, each.end, each.name, kind, "depth,manta", each.end + 5, kind[:3]),
            *(2000, each.frequency, "NA", 0.9, "PASS"),
        )
        for each in variants
        for kind in (each.word("DEL:ME:LINE1", "DUP"), "INV", "INS:ME:ALU")
    )
    return tabbed(header.split(), *rows)


def dgv(variants):
    header = (
        "variantaccession chr start end varianttype variantsubtype reference pubmedid method platform "
        "mergedvariants supportingvariants mergedorsample frequency samplesize observedgains observedlosses "
        "cohortdescription genes samples"
    )
    rows = (
        (
            *(each.name, chrom, each.start + 1, each.end, "CNV", kind, "A_et_al", 1, "Oligo aCGH,PCR"),
            *("", "", "nssv1,nssv2", "M", "", each.tested, each.gains, each.losses, "", '""', "A,B"),
        )
        for each in variants
        for chrom, kind in (
            (1, each.word("loss", "tandem duplication")),
            (1, "mobile element insertion"),
            ("", "deletion"),
        )
    )
    return tabbed(header.split(), *rows)


def dgv_merged(variants):
    rows = (
        (
            *(585, "chr1", each.start, each.end, each.name, 0, "+", each.start, each.start, 200),
            *(each.word("Loss", "Gain"), "A et al", 1, "PCR", "", "", "nssv1", each.tested),
            *(each.gains, each.losses, "", "", "A,B"),
        )
        for each in variants
    )
    return tabbed(*rows)


def dgv_merged_titled(variants):
    header = (
        "#bin chrom chromStart chromEnd name score strand thickStart thickEnd itemRgb varType reference "
        "pubMedId method platform mergedVariants supportingVariants sampleSize observedGains observedLosses "
        "cohortDescription genes samples"
    )
    return tabbed(header.split()) + dgv_merged(variants)


def dgv_gold(variants):
    def rows(each):
        first, last = each.start + 1, each.end
        attributes = (
            f"ID={each.name};Name={each.name};variant_type=CNV;variant_sub_type={each.word('Loss', 'Gain')};"
            f"outer_start=1;inner_start={first};inner_end={last};outer_end={last + 900_000};"
            f"Frequency={100 * each.frequency:.2f}%;PopulationSummary=African 1:Asian 2;"
            f"num_unique_samples_tested={each.tested}"
        )
        for span in ((1, 1), (first, last), (last + 900_000, last + 900_000)):
            yield "chr1", "CNV", "copy_number_variation_region", *span, ".", ".", ".", attributes

    return tabbed(*(row for each in variants for row in rows(each)))


def decipher(variants):
    header = (
        "#population_cnv_id chr start end deletion_observations deletion_frequency deletion_standard_error "
        "duplication_observations duplication_frequency duplication_standard_error observations frequency "
        "standard_error type sample_size study"
    )
    rows = (
        (
            *(each.name, 1, each.start + 1, each.end, each.losses, each.losses / each.tested, 1),
            *(each.gains, each.gains / each.tested, 1, each.carriers, each.frequency, 1),
            *(each.word(-1, 1), each.tested, "DDD"),
        )
        for each in variants
    )
    return tabbed(header.split(), *rows)


def own_table(variants):
    rows = (
        (each.name, each.word("del", "dup"), "NC_000001.11", each.start, each.end, each.frequency)
        for each in variants
    )
    return tabbed(["ID", "Type", "Chromosome", "Start", "Stop", "Frequency"], *rows)


def dbvar(variants):
    header = "#chr outermost_start outermost_stop variant_count variant_type method variant"
    rows = (
        (1, each.start + 1, each.end, 2, each.word("copy_number_loss", "duplication"), "x", each.name)
        for each in variants
    )
    return "#NR_SVs GRCh38\n" + tabbed(header.split(), *rows)


def clingen_list(*rows, regions=False, build="GRCh38 (hg38)"):
    """A row is a name, a location, and the two scores."""
    header = ["#ISCA ID", "ISCA Region Name"] if regions else ["#Gene Symbol", "Gene ID"]
    header += ["cytoBand", "Genomic Location"]
    for side in ("Haploinsufficiency", "Triplosensitivity"):
        header += [f"{side} Score", f"{side} Description", f"{side} PMID1"]
    cells = (
        (*(("ISCA-1", name) if regions else (name, 7)), "1p1", place, loss, "text", "", gain, "text", "")
        for name, place, loss, gain in rows
    )
    preamble = f"#ClinGen Curation Results\n#01 Jan,2026\n#Genomic Locations are reported on {build}: GCF_1\n"
    return preamble + tabbed(header, *cells)


def clingen_csv(*rows, positions=("GRCh37", "GRCh38")):
    titles = ("GENE/REGION", "HGNC/ISCA", *positions, "HAPLOINSUFFICIENCY", "TRIPLOSENSITIVITY")
    rule = ["+++++"] * len(titles)
    lines = (["CLINGEN DOSAGE SENSITIVITY CURATIONS (FULL)", ""], rule, titles, rule, *rows)
    return "".join(",".join(f'"{cell}"' for cell in line) + "\r\n" for line in lines)
