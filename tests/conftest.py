from pathlib import Path

import pytest
from hypothesis import settings

from jarbes_py.errors import SamplerError
from jarbes_py.sampling.backends.locating import find_jags

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_SHARED = "needs the folder ../shared, whose data may not be redistributed"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that skips.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        reason = str(report.longrepr)
        if NO_SHARED not in reason:
            report.outcome, report.longrepr = "failed", f"No test may skip here: {reason}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of data sets and reference values that may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


@pytest.fixture(scope="session")
def jags_program():
    try:
        return find_jags()[0]
    except SamplerError as error:
        pytest.skip(str(error))
