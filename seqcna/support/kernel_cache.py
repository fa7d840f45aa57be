"""Compiled kernels on disk, in place of numba's cache.

That one is not read where it cannot be written, goes by path and exact processor, misses changes in other
files, trusts its bytes, and has an index that two jobs can write at once. Here each kernel, signature and
processor has one file, which is replaced whole. It starts with a checksum over its name, the kernel's digest
and its content, so a stale file and a damaged one are both passed over, and written anew.
"""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from functools import cached_property
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite.binding import address_of_symbol
from numba.core import config, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from seqcna.support.files import atomic_path
from seqcna.support.kernel_digest import digest
from seqcna.support.kernel_places import WARMING, cache_folders, portable_levels
from seqcna.version import __version__

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "USING_SVML")
_VERSIONS = __version__, numba.__version__, llvmlite.__version__, np.__version__, sys.implementation.cache_tag

Target = tuple[str, str, str]  # LLVM's triple, processor and features


class KernelCache(NullCache):
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    @cached_property
    def _digest(self) -> bytes:
        """Taken at the first call, when every name that the kernel uses has its value."""
        return digest(self._kernel)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for target in _runnable(target_context.codegen().magic_tuple()):
            name = self._file_name(sig, target)
            for folder in cache_folders():
                with suppress(OSError):
                    stored = (folder / name).read_bytes()
                    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
                    if checksum == self._checksum(name, content):
                        return _rebuilt(content, target_context)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses, which hold only in this process
            return
        name = self._file_name(sig, cres.codegen.magic_tuple())
        content = serialize.dumps((_outside_symbols(cres.library), cres._reduce()))
        for folder in cache_folders():
            try:
                with atomic_path(folder / name) as path:
                    path.write_bytes(self._checksum(name, content) + content)
                return
            except OSError:
                if os.environ.get(WARMING):
                    raise

    def _file_name(self, sig: Any, target: Target) -> str:
        function, settings = self._kernel.py_func, [repr(getattr(config, name, None)) for name in _SETTINGS]
        key = digest((sigutils.normalize_signature(sig), target, _VERSIONS, settings))
        return f"{function.__module__}.{function.__name__}.{key.hex()[:24]}"

    def _checksum(self, name: str, content: bytes) -> bytes:
        return hashlib.sha256(name.encode() + self._digest + content).digest()


def _runnable(own: Target) -> list[Target]:
    """This processor's code, and then portable code. If a processor was named, its code alone."""
    triple, _, features = own
    levels = portable_levels(features) if getattr(config, "CPU_NAME", None) is None else []
    return [own, *((triple, level, "") for level in levels)]


def _outside_symbols(library: Any) -> list[str]:
    module = library._final_module
    names = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    return [name for name in names if not name.startswith("llvm.") and address_of_symbol(name)]


def _rebuilt(content: bytes, context: Any) -> Any:
    """numba would first import its whole compiler, at 0.2 CPU s. Few kernels need any of it."""
    symbols, reduced = pickle.loads(content)
    rtsys.initialize(context)
    if not all(map(address_of_symbol, symbols)):
        context.refresh()
    return CompileResult._rebuild(context, *reduced)
