"""Run a command and measure what it costs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

SEQCNA = (sys.executable, "-m", "seqcna")


class Cost(NamedTuple):
    cpu: float  # seconds, user and system, with the children that the command waited for
    wall: float  # seconds
    memory: float  # peak resident megabytes of the largest process

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s CPU, {self.wall:.2f} s wall, {self.memory:.0f} MB"


def repeated(option: str, values: Iterable[object]) -> list[object]:
    """The words that give an option once for each value."""
    return [word for value in values for word in (option, value)]


def measure(command: Sequence[object]) -> Cost:
    """Run `command` without its standard output; raise if it fails."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * bytes_per_unit / 1e6)
