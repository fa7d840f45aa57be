"""Tracks and BED files to a Mask, tracks of GC content, and the uniqueness of k-mers."""
