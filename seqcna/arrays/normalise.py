"""From a batch of array signals to normalised samples."""

from collections.abc import Mapping
from pathlib import Path

from seqcna.arrays.signals import Batch
from seqcna.arrays.single import Design, normalise_alone
from seqcna.model import Cohort, InputError, Sex


def normalise(batch: Batch, scratch: Path, stated_sex: Mapping[str, Sex], threads: int) -> Cohort:
    design, failures, done = Design(batch.markers), dict(batch.failures), {}
    for sample in batch.samples:
        try:
            done[sample] = normalise_alone(design, sample, batch.load(sample), stated_sex.get(sample))
        except InputError as error:
            failures[sample] = str(error)
    qc = {sample: single.quality.row(stated_sex.get(sample)) for sample, single in done.items()}
    return Cohort(batch.markers, tuple(done), lambda sample: done[sample].alleles, qc, failures)
