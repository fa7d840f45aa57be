"""The limit on samples, which every kind of input shares."""

from seqcna.model.errors import InputError

MAX_SAMPLES = 20_000


def require_few_samples(count: int, holder: object) -> None:
    if count > MAX_SAMPLES:
        raise InputError(f"{holder} has more samples than the limit of {MAX_SAMPLES:,} in one run; split it")
