"""Let the demo replace its own files, and no others."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqcna.model import UsageError
from seqcna.support.files import atomic_path

MANIFEST = ".seqcna-demo"


@contextmanager
def replacing_own_files(out: Path, *folders: Path) -> Iterator[None]:
    """Empty the folders of what an earlier demo left unchanged, and record what the block writes."""
    for folder in (out, *folders):
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file, where the demo needs a folder; choose another folder")
    manifest = out / MANIFEST
    recorded = set(manifest.read_bytes().splitlines()) if manifest.exists() else set()
    earlier = _files(folders)
    for path in earlier:
        if not path.is_file() or _entry(out, path) not in recorded:
            raise UsageError(f"{path} is not as an earlier demo left it; move it or choose another folder")
    for path in earlier:
        path.unlink()
    try:
        yield
    finally:  # an interrupted demo can be run again too
        with atomic_path(manifest) as temporary:
            temporary.write_bytes(b"\n".join(_entry(out, path) for path in _files(folders)))


def _files(folders: tuple[Path, ...]) -> list[Path]:
    """Hidden files, which editors and file managers leave, are never in the demo's way."""
    return sorted(
        path for folder in folders for path in folder.rglob("[!.]*") if path.is_symlink() or path.is_file()
    )


def _entry(out: Path, path: Path) -> bytes:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return json.dumps([path.relative_to(out).as_posix(), digest]).encode()
