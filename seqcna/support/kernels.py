"""The one place for compiler settings."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from seqcna.support.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = KernelCache(compiled)  # where `cache=True` puts numba's own
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that its loops use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})
