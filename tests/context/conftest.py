import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started
