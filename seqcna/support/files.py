"""Safe file names and all-or-nothing writes."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


def file_stem(sample: str) -> str:
    """A sample's name as a file name. A name that had to change gets a digest, to stay distinct."""
    safe = re.sub(r"^[.-]|[^\w.+-]", "_", sample).encode()[:150].decode(errors="ignore")
    if safe == sample and safe:
        return safe
    return f"{safe}-{hashlib.sha256(sample.encode(errors='surrogatepass')).hexdigest()[:8]}"


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".seqcna-{secrets.token_hex(6)}.partial")
    try:
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
