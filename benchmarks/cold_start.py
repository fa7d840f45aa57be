"""Time `seqcna count` from a copy of the package that can keep no new kernels: cold, and with warm ones.

    seqcna warm; python -m benchmarks.cold_start BAM...

The copy lies at another path, with new file times and no home, and is read-only. Root is made to obey that.
"""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path
from py_compile import PycInvalidationMode
from tempfile import TemporaryDirectory

import seqcna
from benchmarks.timing import measure


def read_only_copy(folder: Path, warm: bool) -> None:
    source, copy = Path(seqcna.__file__).parent, folder / "seqcna"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(copy, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    if warm:
        shutil.copytree(source / "__pycache__" / "kernels", copy / "__pycache__" / "kernels")
    for path in copy.rglob("*"):
        os.utime(path, (0, 0))
    subprocess.run(["chmod", "-R", "a-w", copy], check=True)


if __name__ == "__main__":
    obey = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    print("| File | Kernels | CPU s | MB |\n|---|---|---|---|")
    for state in ("cold", "warm"):
        with TemporaryDirectory() as scratch:
            read_only_copy(Path(scratch), state == "warm")
            settings = ["env", "-i", f"PYTHONPATH={scratch}", f"HOME={os.devnull}"]
            for file in sys.argv[1:]:
                count = [sys.executable, "-P", "-m", "seqcna", "count", file, "-o", f"{scratch}/counts"]
                cost = min(measure([*obey, *settings, *count, "--threads", 1]) for _ in range(2))
                print(f"| {Path(file).name} | {state} | {cost.cpu:.2f} | {cost.memory:.0f} |", flush=True)
