"""BAM, CRAM and count files to Counts; VCFs and pileups to the reads of each allele."""
