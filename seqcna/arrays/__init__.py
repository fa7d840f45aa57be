"""SNP-array files to normalised Alleles."""
