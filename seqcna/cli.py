"""The command-line app and its one error handler."""

import logging
import os
import signal
import sys
from typing import Annotated

import typer

from seqcna.commands import demo, genomes
from seqcna.version import __version__

app = typer.Typer(
    name="seqcna",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (demo.demo, genomes.call, genomes.count, genomes.pool, genomes.segment):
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
    """Copy-number changes and mosaic allelic imbalance from whole genomes and SNP arrays."""


def main() -> None:
    """Exit 0 if no sample failed, 1 for bad data, 2 for bad usage. SEQCNA_DEBUG=1 shows tracebacks."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # --threads alone decides; idle BLAS threads spin
    from seqcna.model.errors import InputError, UsageError

    logger = logging.getLogger("seqcna")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("seqcna: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    signal.signal(
        signal.SIGTERM, lambda number, _: sys.exit(128 + number)
    )  # so that partial files are removed
    try:
        app()
    except (InputError, UsageError, OSError, MemoryError) as error:
        if os.environ.get("SEQCNA_DEBUG"):
            raise
        logger.error("error: %s", _message(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; give the job more, or use fewer threads"
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}; check the path, its permissions and the free space"
    return str(error)
