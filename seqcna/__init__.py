"""Copy-number changes and mosaic allelic imbalance from genomes, exomes, panels and SNP arrays.

Each public name is imported when first used, which keeps start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqcna.version import __version__

if TYPE_CHECKING:
    from seqcna.mappability.tracks import read_intervals, read_mask
    from seqcna.model import Counts, Genome, InputError, Mask, Segment, Segments, UsageError
    from seqcna.model.genotypes import Genotypes
    from seqcna.normalise.depth.pool import Pool
    from seqcna.normalise.pools import read_pool
    from seqcna.pipeline.arrays import array
    from seqcna.pipeline.calling import call
    from seqcna.pipeline.counting import count
    from seqcna.pipeline.genotyping import genotype
    from seqcna.pipeline.panel import panel
    from seqcna.pipeline.plotting import plot
    from seqcna.pipeline.pooling import pool
    from seqcna.pipeline.result import Result
    from seqcna.reads.stored import write_counts

_MODULES = {
    "normalise.depth.pool": ("Pool",),
    "normalise.pools": ("read_pool",),
    "mappability.tracks": ("read_intervals", "read_mask"),
    "model": ("Counts", "Genome", "InputError", "Mask", "Segment", "Segments", "UsageError"),
    "pipeline.arrays": ("array",),
    "pipeline.calling": ("call",),
    "pipeline.counting": ("count",),
    "pipeline.genotyping": ("genotype",),
    "model.genotypes": ("Genotypes",),
    "pipeline.pooling": ("pool",),
    "pipeline.panel": ("panel",),
    "pipeline.plotting": ("plot",),
    "pipeline.result": ("Result",),
    "reads.stored": ("write_counts",),
}
__all__ = [
    "Counts",
    "Genome",
    "Genotypes",
    "InputError",
    "Mask",
    "Pool",
    "Result",
    "Segment",
    "Segments",
    "UsageError",
    "__version__",
    "array",
    "call",
    "count",
    "genotype",
    "panel",
    "plot",
    "pool",
    "read_intervals",
    "read_mask",
    "read_pool",
    "write_counts",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"seqcna.{module}"), name)
    raise AttributeError(f"module 'seqcna' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
