"""A cohort from a sample sheet, as jobs that Snakemake spreads over cores or a cluster."""

from pathlib import Path

SNAKEFILE = Path(__file__).with_name("Snakefile")
