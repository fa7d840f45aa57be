"""Arguments that the library's entry points treat alike."""

import os
from typing import Any, Literal

from seqcna.model import Counts, Mask, UsageError

Method = Literal["default", "published"]


def listed(items: Any) -> list[Any]:
    """One path, name, mask or Counts stands for a list of one."""
    return [items] if isinstance(items, str | os.PathLike | Counts | Mask) else list(items)


def is_published(method: str) -> bool:
    if method not in ("default", "published"):
        raise UsageError(f"unknown method {method!r}; choose default or published")
    return method == "published"


def label(item: object) -> str | None:
    """An input as run.json records it."""
    if isinstance(item, str | os.PathLike):
        return os.fspath(item)
    return None if item is None else item.sample if isinstance(item, Counts) else f"({type(item).__name__})"
