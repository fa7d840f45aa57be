"""The demo command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from seqcna.commands import options


def demo(
    out: Annotated[Path, Argument(metavar="OUT", help="Folder for the inputs and results.")],
    threads: options.Threads = None,
) -> None:
    """Simulate small inputs, run the pipeline, and print found against planted.

    \b
    Example: seqcna demo demo-output
    """
    from seqcna.demo.run import run_demo

    echo(run_demo(out, threads))
