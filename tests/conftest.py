import os
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=1, help="how many times the usual number of damaged inputs to try")


@pytest.fixture(scope="session")
def rounds(request):
    return request.config.getoption("--rounds")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which cannot be part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data sets in ../shared, beside the checkout")
    return folder


@pytest.fixture(scope="session")
def missing():
    """Call with what to install. That skips the test, except under CI, which must have everything."""

    def report(what_to_install):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"install {what_to_install} to run this test")

    return report
