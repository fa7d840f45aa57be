"""Phased VCFs to reference haplotypes and their cluster fits; phasing a sample against them."""
