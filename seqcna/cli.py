"""The command-line app and its one error handler."""

import atexit
import errno
import gc
import logging
import os
import sys
import tempfile
from typing import Annotated

import typer

# Before numpy loads, with the commands. --threads alone decides, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from seqcna.commands import arrays, burden, demo, genomes, genotype, mappability, panel, plot, warm, workflow
from seqcna.model.errors import InputError, UsageError
from seqcna.support.stopping import stopped_by_signals
from seqcna.version import __version__

logger = logging.getLogger("seqcna")

app = typer.Typer(
    name="seqcna",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    demo.demo,
    genomes.call,
    genotype.genotype,
    genomes.count,
    genomes.pool,
    genomes.segment,
    mappability.mappability,
    arrays.array,
    panel.panel,
    burden.burden,
    plot.plot,
    workflow.workflow,
    warm.warm,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"seqcna {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Copy-number changes and mosaic allelic imbalance from genomes, exomes, panels and SNP arrays."""


def main() -> None:
    """Settings for the whole process, which the library leaves to its caller."""
    # Imports make some 400,000 objects that never die. Spare the collector walking them, now and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("seqcna: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    with stopped_by_signals() as received:
        run(sys.argv[1:])
    logger.error("stopped by %s; run the command again to finish", received[0].name)
    sys.exit(128 + received[0])


def run(arguments: list[str]) -> None:
    """Exit 0 if no sample failed, 1 for bad data, 2 for bad usage. SEQCNA_DEBUG=1 shows tracebacks."""
    try:
        app(arguments, prog_name="seqcna")
    except (InputError, UsageError, OSError, MemoryError) as error:
        if os.environ.get("SEQCNA_DEBUG"):
            raise
        logger.error("error: %s", _message(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; give the job more, or use fewer threads"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        scratch = f"the temporary folder {tempfile.tempdir} (TMPDIR moves it)"
        places = f"the output folder or in {scratch}" if tempfile.tempdir else "the output folder"
        return f"cannot write: {error.strerror}; make room in {places}, and run the command again"
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}; check the path, its permissions and the free space"
    if isinstance(error, OSError):  # htslib and numpy do not pass on why a write failed
        return f"{error}; check the free space in the output folder and the temporary folder"
    return str(error)
