"""SNP-array files to markers and each sample's raw signals."""
