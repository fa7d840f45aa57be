"""The command that compiles every kernel ahead of use."""

from typing import Annotated

from typer import Option


def warm(
    cpu: Annotated[
        str | None,
        Option(
            metavar="LEVEL",
            help="The oldest processors to serve: generic, x86-64-v3 (AVX2) or x86-64-v4 (AVX-512). "
            "Default: x86-64-v3 if this one has it, else generic.",
        ),
    ] = None,
) -> None:
    """Compile every kernel now, for a container image or a shared install.

    Later runs use the kernels even if they cannot write, or are another user's or on another processor.

    \b
    Example: seqcna warm --cpu x86-64-v3
    """
    from seqcna.demo.warming import warm_kernels

    warm_kernels(cpu)
