"""Text reports of SNP arrays."""
