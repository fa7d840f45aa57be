import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from seqcna.cli import app

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_holds_an_example_that_parses(name):
    shown = CliRunner().invoke(app, [name, "--help"])
    assert shown.exit_code == 0
    example = re.search(rf"Example: seqcna {name} (.+?)\n\n", shown.output, re.DOTALL)
    assert example
    COMMANDS[name].make_context(name, shlex.split(example[1]))  # raises if an option is unknown or missing


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("seqcna ca", ["call"]),
        ("seqcna call case.bam --cy", ["--cytobands"]),
        ("seqcna array --method p", ["published"]),
        ("seqcna call --genes ref", []),  # left to the shell, which completes file names
    ],
)
def test_completion_in_bash(typed, offered):
    script = """
        eval "$(seqcna --show-completion)"
        function=$(complete -p seqcna | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        "$function" seqcna && echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script, "bash", *typed.split()],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == offered
