import socket

import pytest

from tests.evaluation.data import write_data


@pytest.fixture(autouse=True)
def _just_imported(monkeypatch):
    """Editing the source while the suite runs must not switch off the store that these tests are about."""
    monkeypatch.setattr("scenescope.provenance._IMPORTED_AT", float("inf"))


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "toy")


@pytest.fixture
def deaf_address():
    """A port of our own, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"
