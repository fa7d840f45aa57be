"""CRAM files as the same stream of records that a BAM gives.

Kernels decode just the data series that counting needs, and htslib reads the containers that they do not
cover. Bases, their qualities and names are decoded only for alleles, and only with the reference that the
user gives or the file holds: none is ever looked for.
"""

from seqcna.reads.cram.stream import read_header, read_records

__all__ = ["read_header", "read_records"]
