"""Circular binary segmentation, and the detector that runs it on alleles."""
