"""Whole genomes: from alignments or counts to calls."""
