import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of data sets and reference values that may not be redistributed."""
    if not SHARED.is_dir():
        stop = pytest.fail if os.environ.get("JARBES_NO_SKIPS") else pytest.skip
        stop("needs the folder ../shared, whose data may not be redistributed")
    return SHARED
