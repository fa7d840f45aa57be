"""The processor's hint to load memory early, for kernels. It never faults, even outside the array."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload


def prefetch(data: np.ndarray, at: int) -> None:
    """Start to bring byte `at` of `data` into the cache. Interpreted, it does nothing."""


@intrinsic
def _hint(_context: Any, address: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        values = builder.inttoptr(arguments[0], cgutils.voidptr_t), for_reading, keep_close, is_data
        signature = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], signature), values
        )

    return types.void(types.intp), generate


@overload(prefetch, strict=False)
def _compiled(data: Any, at: Any) -> Any:
    return lambda data, at: _hint(np.intp(data.ctypes.data) + at)  # type: ignore[call-arg]
