"""Tracks and BED files to a Mask."""
