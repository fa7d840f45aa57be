"""Containers decoded by htslib, in a child process because its converter takes over the output streams."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from seqcna.reads import bgzf
from seqcna.reads.bam import Stream, split_records
from seqcna.reads.bgzf import DamageError

DEPTH_FIELDS, ALL_FIELDS = 0x9FE, 0xFFF  # depth needs no QNAME, SEQ or QUAL
_PROGRAM = "import sys, pysam; pysam.view(*sys.argv[1:], catch_stdout=False)"
_SETTINGS = {
    "REF_PATH": os.devnull,
    # glibc would return each container's memory to the system, which doubles htslib's time.
    "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
}
_ERROR = re.compile(r"^\[E::\w+\] (.+)", re.MULTILINE)


def decode(pieces: Iterable[bytes], expected: int, threads: int, reference: Path | None) -> Stream:
    """The `expected` records of a CRAM that comes in `pieces`; with bases if given a `reference`.

    An error in making the pieces is raised once htslib has read those before it.
    """
    command = [sys.executable, "-P", "-c", _PROGRAM, "-u", "--no-PG", "-o", "/dev/stdout"]
    command += ["-@", str(min(threads, bgzf.MAX_THREADS) if threads > 1 else 0)]
    command += ["--input-fmt-option", f"required_fields={ALL_FIELDS if reference else DEPTH_FIELDS}"]
    command += ["-T", str(reference)] if reference else []
    command += ["--input-fmt-option", "decode_md=0", "-"]
    pipe, found = subprocess.PIPE, 0
    failure: BaseException | None = None
    with (
        TemporaryFile() as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=os.environ | _SETTINGS) as child,
        ThreadPoolExecutor(1) as feeder,
    ):
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            feeding = feeder.submit(_feed, pieces, child.stdin)
            for data, offsets in split_records(bgzf.inflate(child.stdout)):
                found += offsets.size
                yield data, offsets
            if child.wait():
                raise DamageError("a container cannot be decoded")
            # On threads, htslib takes some errors for the end of the file and reports success.
            if found != expected:
                raise DamageError(f"{expected - found:,} of its records cannot be decoded")
        except DamageError as error:
            failure = error
        finally:
            child.kill()
        log.seek(0)
        reason = _ERROR.search(log.read(1 << 16).decode(errors="replace"))
        if failure := feeding.exception() or failure:
            if reason and isinstance(failure, DamageError):
                raise DamageError(f"{failure} (htslib: {reason[1].strip()})")
            raise failure


def _feed(pieces: Iterable[bytes], pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.writelines(pieces)
