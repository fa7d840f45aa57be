"""Opening a stored pool, of genomes or on targets."""

from seqcna.formats.archive import Archive
from seqcna.normalise.depth.pool import FORMAT_VERSION, Pool, stored_pool
from seqcna.support.files import StrPath


def read_pool(path: StrPath) -> Pool:
    archive = Archive(path, "pool", FORMAT_VERSION)
    if not archive.metadata.get("on_targets"):
        return stored_pool(archive)
    from seqcna.normalise.targets.pool import stored_target_pool

    return stored_target_pool(archive)
