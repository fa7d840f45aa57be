"""Where compiled kernels are kept, and which processors can run them."""

import os
from contextlib import suppress
from pathlib import Path

WARMING = "SEQCNA_WARMING"  # names the one folder that `seqcna warm` fills
GENERIC = "generic"  # any processor of the architecture
# The levels of the x86-64 psABI, best first, with their features as LLVM names them.
_V2 = "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3"
_V3 = f"{_V2} avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
_V4 = f"{_V3} avx512bw avx512cd avx512dq avx512f avx512vl"
PORTABLE = {"x86-64-v4": _V4.split(), "x86-64-v3": _V3.split(), GENERIC: []}


def portable_levels(features: str) -> list[str]:
    """Those that a processor can run, best first. `features` reads like "+avx,-avx2"."""
    present = {name[1:] for name in features.split(",") if name.startswith("+")}
    return [level for level, needed in PORTABLE.items() if all(name in present for name in needed)]


def cache_folders() -> list[Path]:
    """All are read, in this order. A new kernel goes to the first that takes it."""
    if only := os.environ.get(WARMING):
        return [Path(only)]
    folders = [Path(__file__).parents[1] / "__pycache__" / "kernels"]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders.insert(0, Path(chosen) / "seqcna")
    with suppress(RuntimeError):  # a user whom the image does not know has no home
        user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folders.append(user_cache / "seqcna" / "kernels")
    return folders
