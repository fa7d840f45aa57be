"""BAM, CRAM and count files to Counts."""
