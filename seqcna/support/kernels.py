"""The one place for compiler settings."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    decorate = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, decorate(cache=True)(function))
    except RuntimeError:  # neither the install folder nor the home folder can hold a cache
        return cast(Function, decorate()(function))


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that its loops use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})
