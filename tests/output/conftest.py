import shutil
from pathlib import Path

import pytest

from tests.conftest import required
from tests.output import browsers
from tests.output.annotated import annotated
from tests.output.reports import write


def started(launch, names, folders):
    program = next(filter(None, map(shutil.which, names)), names[0])
    required(Path(program), "install it, and put it on PATH")
    return launch(program, folders.mktemp("profile"), folders.mktemp("downloads"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with started(browsers.chromium, ["chromium", "chromium-browser"], tmp_path_factory) as tab:
        yield tab


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started(browsers.firefox, ["firefox-esr", "firefox"], tmp_path_factory) as tab:
        yield tab


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return write(tmp_path_factory.mktemp("report"), [annotated()])
