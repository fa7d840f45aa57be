"""A digest of all that numba compiles into a kernel: its code, and the kernels and constants that it names.

Paths, file times, comments and line numbers are no part of it. Constants count by value.
"""

import hashlib
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher

_VERSIONED = ("builtins", "math", "numba", "numpy", "llvmlite")  # the cache's key holds their versions


def digest(value: object) -> bytes:
    """Of a kernel, a tuple of numba's types, or a constant."""
    return hashlib.sha256(repr(list(_parts(value, {}))).encode()).digest()


def _parts(value: Any, seen: dict[FunctionType, int]) -> Iterator[object]:
    """Values whose text describes `value`. An unknown object shows its address, and so stays cold."""
    if isinstance(value, Dispatcher):
        yield from _parts((value.py_func, value.targetoptions, value.locals), seen)
    elif isinstance(value, FunctionType):
        yield from _function_parts(value, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, getattr(value, "co_exceptiontable", b"")
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.strides, hashlib.sha256(_content(value)).digest()
    elif isinstance(value, types.BaseTuple):
        yield from _parts((getattr(value, "instance_class", tuple), *cast(Any, value).types), seen)
    elif isinstance(value, tuple | list):
        yield from _parts(type(value), seen)
        yield len(value)
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, Mapping):
        yield from _parts(sorted(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, type):
        yield value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
        yield list(getattr(value, "__members__", {}).items())
    elif hasattr(value, "_defn"):  # numba's intrinsic
        yield from _parts(value._defn, seen)
    else:
        yield type(value), str(value) if isinstance(value, types.Type) else value


def _content(array: np.ndarray) -> bytes:
    """Doubles are rounded to 12 digits: the last bit of numpy's powers and logarithms varies by processor."""
    if array.dtype == np.float64:
        array = (array.view(np.uint64) + np.uint64(1 << 11)) >> np.uint64(12)
    return array.tobytes()


def _function_parts(function: FunctionType, seen: dict[FunctionType, int]) -> Iterator[object]:
    yield function.__module__, function.__qualname__, seen.get(function)
    if function in seen or _is_versioned(function.__module__):
        return
    seen[function] = len(seen)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    named = list(_named(function.__globals__, sorted(_names(function.__code__)), set()))
    yield from _parts((function.__code__, function.__defaults__, cells, named), seen)


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _named(scope: Mapping[str, Any], names: list[str], modules: set[str]) -> Iterator[tuple[str, object]]:
    """What the names may stand for: globals, and attributes of the modules among them."""
    for name in names:
        if name in scope:
            yield name, (value := scope[name])
            if isinstance(value, ModuleType) and not (_is_versioned(value.__name__) or name in modules):
                yield from _named(vars(value), names, modules | {name})


def _is_versioned(module: str) -> bool:
    return module.partition(".")[0] in _VERSIONED
