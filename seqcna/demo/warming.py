"""`seqcna warm`: fill one folder with portable kernels."""

import logging
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from seqcna.model import UsageError
from seqcna.support.kernel_places import GENERIC, WARMING, cache_folders, portable_levels

logger = logging.getLogger(__name__)

USUAL_LEVEL = "x86-64-v3"  # Intel since 2013, AMD since 2015


def warm_kernels(cpu: str | None = None) -> None:
    """Use every feature once, in a process of its own, since numba fixes its processor as it starts."""
    level, folder = _level(cpu), _writable_folder()
    logger.info("compiling the kernels for %s into %s, which takes a minute or two", level, folder)
    settings = {WARMING: str(folder), "NUMBA_CPU_NAME": level, "NUMBA_CPU_FEATURES": ""}
    with TemporaryDirectory(prefix="seqcna-warm-") as scratch:
        command = [sys.executable, "-P", "-m", "seqcna.demo.every_feature", scratch]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise OSError(f"the kernels in {folder} are incomplete: {cause}")
    logger.info("the kernels are ready")


def _level(cpu: str | None) -> str:
    from numba.core.codegen import get_host_cpu_features

    levels = portable_levels(get_host_cpu_features())
    if cpu is None:
        return USUAL_LEVEL if USUAL_LEVEL in levels else GENERIC
    if cpu not in levels:
        raise UsageError(
            f"--cpu {cpu} is no level that this processor can run; choose from {', '.join(levels)}"
        )
    return cpu


def _writable_folder() -> Path:
    folders = cache_folders()
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            return folder.absolute()
    raise UsageError(
        f"cannot write to {' or '.join(map(str, folders))}; run this as the user who installed seqcna, "
        "or set NUMBA_CACHE_DIR, now and for later runs"
    )
