import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real public data. CI must have it."""
    folder = Path(os.environ.get("SEQCNA_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"no test data in {folder}; set SEQCNA_TEST_DATA"
        )
    return folder
