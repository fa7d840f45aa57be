"""Depth of exomes and gene panels: their pool, their baseline and their `Profile`."""
