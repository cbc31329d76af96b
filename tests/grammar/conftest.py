import pytest

from sgcore.grammar.learning import learn
from tests.grammar import rooms


@pytest.fixture(scope="session")
def grammar():
    return learn(rooms.training())
